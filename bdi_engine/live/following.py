"""The reader of a worker process, which follows a store from commit to commit for as long as the process lives."""

from contextlib import suppress
from pathlib import Path

from bdi_engine.agent import Agent
from bdi_engine.errors import StoreError
from bdi_engine.journal.sharing import server_of
from bdi_engine.progress import Progress
from bdi_engine.record.clock import Clock


class Follower:
    """Keeps a reader open. It opens another if a server has come or gone, or the store was replaced."""

    def __init__(self, folder: Path, clock: Clock, progress: Progress) -> None:
        self._folder, self._clock, self._progress = folder, clock, progress
        self._agent: Agent | None = None
        self.is_checked = False  # until this is reset, it takes the reader to be the right one

    def reader(self, awaited: float) -> Agent:
        """Return the reader for one read, which leaves it to the projector to reach the commit `awaited`."""
        if not (self._agent and (self.is_checked or self._is_right(self._agent))):
            self.close()
            zone, now = self._clock.given
            self._agent = Agent(store=self._folder, now=now, timezone=zone, read_only=True)
            self._agent.mind.projection.only_snapshots = True  # being killed would spoil the shared one
            self._agent.mind.projection.progress = self._progress
        mind, self.is_checked = self._agent.mind, True
        # With no server, another writer may keep the shared projection from the projector.
        mind.projection.awaited = awaited if mind.server or not (mind.writer_lock and mind.writer_lock.is_taken) else 0
        return self._agent

    def close(self) -> None:
        if self._agent:
            self._agent.close()
        self._agent = None

    def _is_right(self, agent: Agent) -> bool:
        with suppress(StoreError):
            agent.mind.journal.database.check_in_place()
            return agent.mind.server == server_of(self._folder)
        return False
