"""An agent on a store that a server may have."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bdi_engine.agent import Agent
from bdi_engine.beliefs.loading import Loaded
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import StoreError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.live import snapshots
from bdi_engine.live.events import Event, decision_event, load_events, run_events
from bdi_engine.live.link import Link, remove_address
from bdi_engine.live.minds import VisitingMind
from bdi_engine.mind import Mind
from bdi_engine.record.clock import Clock

_EVENTS_IN_A_LINE = 100


class VisitingAgent(Agent):
    """Has the server's clock. With `hold`, nobody else writes from its first write until it is closed."""

    def __init__(self, agent_file: Path | None, link: Link, *, hold: bool, **options: Any) -> None:
        self.link, self._hold, self._is_heard = link, hold, False
        try:
            super().__init__(agent_file, **options)
        except BaseException:
            link.close()
            raise

    def _open_mind(self, folder: Path | None, clock: Clock, file: AgentFile | None, file_name: str) -> Mind:
        assert folder is not None
        return VisitingMind(folder, file, file_name, self.link, hold=self._hold)

    def load(self, *inputs: Any, **options: Any) -> list[Loaded]:
        loaded = super().load(*inputs, **options)
        if not self._mind.rehearsing:
            self._tell(load_events(loaded))
        return loaded

    def run(self, **options: Any) -> RunReport:
        if not self._is_heard:
            self._is_heard = True
            self.listen(lambda decision: self._tell([decision_event(decision)]))
        report = super().run(**options)
        if not report.dry_run:
            self._tell(run_events(report))
        return report

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.link.close()

    def _tell(self, events: Sequence[Event]) -> None:
        with suppress(StoreError):
            for start in range(0, len(events), _EVENTS_IN_A_LINE):
                self.link.ask("tell", events=events[start : start + _EVENTS_IN_A_LINE])


def visit(folder: Path, agent_file: Path | None = None, *, hold: bool = False, **options: Any) -> Agent:
    """Through the store's server if it has one. `options` are those of `Agent`."""
    if link := Link.to(folder):
        return VisitingAgent(agent_file, link, hold=hold, store=folder, **options)
    agent = Agent(agent_file, store=folder, **options)
    if remove_address(folder):  # its server was killed
        snapshots.withdraw(folder)
    return agent
