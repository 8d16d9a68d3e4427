"""The agent of a server."""

from pathlib import Path
from typing import Any, TypeAlias

from bdi_engine.agent import Agent
from bdi_engine.beliefs.inputs import read_inputs
from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.rdf.files import Content

Sources: TypeAlias = dict[str, list[Content]]


class HostedAgent(Agent):
    """An agent whose host takes and releases the writer's lock. It opens with the lock, unless it is opened `again`."""

    def __init__(self, agent_file: Path | None, *, store: Path, again: bool, **options: Any) -> None:
        self._if_served = "visit" if again else "refuse"
        super().__init__(agent_file, store=store, **options)
        assert self._mind.writer_lock
        self.folder, self.lock = store, self._mind.writer_lock

    @property
    def acts(self) -> bool:
        """Whether it has an agent file. Without one, it only loads and answers."""
        return self._file is not None

    @property
    def version(self) -> tuple[object, ...]:
        """The version of the agent file that the store last ran under."""
        header = self._mind.journal.committed().header
        return header.get("definition"), header.get("background")

    def begin(self) -> None:
        """Commit once, which keeps a new store on disk, or raises if the clock is behind an existing store's."""
        with self._mind.writing():
            self._mind.access.is_new = False

    def read_file(self, file: Path) -> Sources:
        return read_inputs([file], self._home)

    def load_read(self, sources: Sources) -> list[Loaded]:
        """Load what `read_file` returned."""
        with self._mind.writing():
            return self._load_sources(sources, LoadOptions())
