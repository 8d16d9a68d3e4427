"""An agent on a store that a server may have."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bdi_engine.agent import Agent, PathLike
from bdi_engine.beliefs.loading import Loaded
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import StoreError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.live.events import Event, decision_event, load_events, run_events
from bdi_engine.live.status import ServedReader
from bdi_engine.mind import Mind
from bdi_engine.rdf.graph import in_batches
from bdi_engine.record.clock import Clock
from bdi_engine.sharing.minds import VisitingMind, open_mind

_EVENTS_IN_A_LINE = 100


class VisitingAgent(Agent, ServedReader):
    """An agent that also works on a served store, with the server's clock and with events to its listeners.

    With `hold`, nobody else writes from its first write until it is closed.
    """

    def __init__(
        self, agent_file: PathLike | None = None, *, store: PathLike, hold: bool = False, **options: Any
    ) -> None:
        self._hold = hold
        super().__init__(agent_file, store=store, **options)
        if isinstance(self._mind, VisitingMind):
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
        if isinstance(self._mind, VisitingMind):
            self._interpreter.broadcast.close()  # while there is still a link to tell the last decisions by
        super().close()

    def _open_mind(self, folder: Path | None, clock: Clock, file: AgentFile | None, file_name: str) -> Mind:
        assert folder is not None
        return open_mind(folder, clock, file, file_name, hold=self._hold)

    def _tell(self, events: Iterable[Event]) -> None:
        if isinstance(self._mind, VisitingMind) and not self._mind.rehearsing:
            with suppress(StoreError):
                for some in in_batches(events, _EVENTS_IN_A_LINE):
                    self._mind.link.ask("tell", events=some)
