"""An agent on a store that a server may have."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from bdi_engine.agent import Agent, PathLike
from bdi_engine.beliefs.loading import Loaded
from bdi_engine.errors import StoreError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.journal.sharing import refusals_of
from bdi_engine.live.events import Event, decision_event, load_events, run_events
from bdi_engine.live.link import Link
from bdi_engine.rdf.graph import in_batches

_EVENTS_IN_A_LINE = 100


class VisitingAgent(Agent):
    """An agent that also works on a served store, with the server's clock and with events to its listeners.

    With `hold`, nobody else writes from its first write until it is closed.
    """

    def __init__(
        self, agent_file: PathLike | None = None, *, store: PathLike, hold: bool = False, **options: Any
    ) -> None:
        self._if_served = "hold" if hold else "visit"
        self._link: Link | None = None
        super().__init__(agent_file, store=store, **options)
        if not options.get("read_only"):
            self._link = Link.to(self._mind.server)
        if self._link:
            self.listen(lambda decision: self._tell([decision_event(decision)]))

    def load(self, *inputs: Any, **options: Any) -> list[Loaded]:
        loaded = super().load(*inputs, **options)
        self._tell(load_events(loaded))
        return loaded

    def load_from(self, *remote: Any, **options: Any) -> Loaded:
        loaded = super().load_from(*remote, **options)
        self._tell(load_events([loaded]))
        return loaded

    def accept(self, *reading: Any, **options: Any) -> Loaded:
        loaded = super().accept(*reading, **options)
        self._tell(load_events([loaded]))
        return loaded

    def run(self, **options: Any) -> RunReport:
        report = super().run(**options)
        self._tell(() if report.dry_run else run_events(report))
        return report

    def close(self) -> None:
        super().close()
        if link := self._link:
            self._link = None
            with suppress(StoreError):
                if self._mind.folder and refusals_of(self._mind.folder):  # it may have dealt with one
                    link.ask("catch_up")
            link.close()

    def _tell(self, events: Iterable[Event]) -> None:
        if (link := self._link) and not self._mind.rehearsing:
            with suppress(StoreError):
                for some in in_batches(events, _EVENTS_IN_A_LINE):
                    link.ask("tell", events=some)
