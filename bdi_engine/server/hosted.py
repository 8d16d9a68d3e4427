"""The agent of a server."""

from pathlib import Path
from typing import Any, TypeAlias

from bdi_engine.agent import Agent
from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.formats import format_of
from bdi_engine.tables.finding import Mappings

Sources: TypeAlias = dict[str, list[Content]]


class HostedAgent(Agent):
    """An agent whose host takes and releases the writer's lock. It opens with the lock, unless it is opened `again`."""

    def __init__(
        self, agent_file: Path | None, *, store: Path, again: bool, mapping: Path | None = None, **options: Any
    ) -> None:
        self._mapping = mapping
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

    def load(self, *inputs: Any, is_table: bool = False, **options: Any) -> list[Loaded]:
        """Load for a client, whose `map` is the name of one of the server's mappings, and never a path."""
        name = options.pop("map", None)
        return super().load(*inputs, map=self._mappings().called(name) if is_table else None, **options)

    def _mappings(self) -> Mappings:
        return Mappings(lambda: self._file.mappings if self._file else (), self._mapping)

    def mapping_for(self, file: Path) -> Path | None:
        return self._mappings().for_file(file)

    def is_loadable(self, file: Path) -> bool:
        """Whether a file is RDF, or a table that has a mapping."""
        try:
            return bool(self.mapping_for(file) or (format_of(file) and not self._mappings().is_mapping(file)))
        except InputError:
            return True  # loading says what is wrong

    def read_file(self, file: Path) -> Sources:
        return self._read_inputs([file])

    def load_read(self, sources: Sources) -> list[Loaded]:
        """Load what `read_file` returned."""
        with self._mind.writing():
            return self._load_sources(sources, LoadOptions())
