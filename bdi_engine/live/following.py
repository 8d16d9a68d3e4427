"""The reader of a worker process, which follows a store from commit to commit for as long as the process lives."""

import os
from pathlib import Path

from bdi_engine.agent import Agent
from bdi_engine.errors import StoreError
from bdi_engine.journal.folder import JOURNAL
from bdi_engine.journal.sharing import server_of
from bdi_engine.progress import Progress
from bdi_engine.record.clock import Clock


class Follower:
    """Keeps a reader open. It opens another if a server has come or gone, or the store was replaced."""

    def __init__(self, folder: Path, clock: Clock, progress: Progress) -> None:
        self._folder, self._clock, self._progress = folder, clock, progress
        self._agent: Agent | None = None
        self._inode = 0

    def reader(self, awaited: float) -> Agent:
        """Return the reader for one read, which leaves it to the projector to reach the commit `awaited`."""
        try:
            inode = os.stat(self._folder / JOURNAL).st_ino
        except OSError as error:
            raise StoreError(f"The store {self._folder} cannot be read: {error.strerror}.") from None
        if not (self._agent and inode == self._inode and self._agent.mind.server == server_of(self._folder)):
            self.close()
            self._agent = Agent(store=self._folder, now=self._clock.held, timezone=self._clock.zone, read_only=True)
            self._agent.mind.projection.only_snapshots = True  # being killed would spoil the shared one
            self._agent.mind.projection.progress = self._progress
            self._inode = inode
        mind = self._agent.mind
        # With no server, another writer may keep the shared projection from the projector.
        mind.projection.awaited = awaited if mind.server or not (mind.writer_lock and mind.writer_lock.is_taken) else 0
        return self._agent

    def close(self) -> None:
        if self._agent:
            self._agent.close()
        self._agent = None
