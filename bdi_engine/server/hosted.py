"""The agent of a server: it publishes snapshots, and lends its store to commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from bdi_engine.agent import Agent
from bdi_engine.beliefs.inputs import read_inputs
from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.definition.model import AgentFile
from bdi_engine.journal.folder import open_store
from bdi_engine.mind import Mind
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.store import Store
from bdi_engine.record.clock import Clock
from bdi_engine.sharing import snapshots
from bdi_engine.sharing.minds import SharingMind

Sources: TypeAlias = dict[str, list[Content]]


class HostedAgent(Agent):
    """An agent that can publish snapshots, and close and reopen its store."""

    _mind: SharingMind

    def _open_mind(self, folder: Path | None, clock: Clock, file: AgentFile | None, file_name: str) -> Mind:
        assert folder is not None
        self.folder = folder
        return SharingMind(folder, clock, file, file_name)

    @property
    def acts(self) -> bool:
        """Whether it has an agent file. Without one, it only loads and answers."""
        return self._file is not None

    @property
    def has_unpublished(self) -> bool:
        return self._mind.store.was_written

    @property
    def version(self) -> tuple[object, ...]:
        """The version of the agent file that the store last ran under."""
        header = self._mind.record.header
        return header.get("definition"), header.get("background")

    def begin(self) -> None:
        """Commit once, which keeps a new store on disk, or raises if the clock is behind an existing store's."""
        with self._mind.writing():
            self._mind.is_new = False
        snapshots.withdraw(self.folder)

    def publish(self, refused: Sequence[str] = ()) -> None:
        snapshots.publish(self.folder, self._mind.store, self._mind.clock, refused)
        self._mind.store.was_written = False  # a snapshot flushes, which leaves nothing for closing to do

    def release_store(self) -> None:
        self._mind.use(Store())

    def reclaim(self) -> None:
        self._mind.use(open_store(self.folder))

    def read_file(self, file: Path) -> Sources:
        return read_inputs([file], self._home)

    def load_read(self, sources: Sources) -> list[Loaded]:
        """Load what `read_file` returned."""
        with self._mind.writing():
            return self._load_sources(sources, LoadOptions())
