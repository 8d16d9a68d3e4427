"""What the store remembers of each source."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from msgspec import convert
from msgspec.structs import asdict

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.beliefs.belief_base import BeliefBase, source_key
from bdi_engine.beliefs.timeline import Load
from bdi_engine.journal.node_names import is_part
from bdi_engine.journal.schema import SourceRow, WorldStateRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record


@dataclass
class Source:
    """The summary of one source's loads. Its times are ISO 8601 texts, or empty."""

    name: str
    loads: int = 0
    last_loaded: str = ""  # when the agent last heard from it
    valid_from: str = ""  # of its latest load by validity
    digest: str = ""  # of that load, if loading the same bytes again is sure to bring no news
    expires: bool = False  # whether any of its loads had an end
    forgotten: bool = False
    forgotten_at: int = 0  # in the order of commit; later loads are not compared with those before
    was_erased: bool = False  # when it was last forgotten
    statements: int = 0  # in its last whole load, if that is known
    files: tuple[str, ...] = ()  # the paths that its last load was read from
    moved: bool = False  # its file was found under another name than the source's
    empty_files: tuple[str, ...] = ()  # those of its last load that had no statements
    is_text: bool = False  # a model has read a text as this source

    @property
    def erased(self) -> bool:
        """Whether its history was erased, and it has not been loaded since."""
        return self.forgotten and self.was_erased

    @property
    def key(self) -> Term:
        return source_key("load", self.name)

    def has_load_after(self, time: datetime) -> bool:
        return bool(self.valid_from) and datetime.fromisoformat(self.valid_from) > time


class Sources:
    """Reads and writes the `Source` summaries."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._journal = record.journal
        self._belief_base = belief_base

    def named(self, name: str) -> Source:
        """Return the source of this name, or a new, unsaved one."""
        return _source_of(row) if (row := self._journal.sources.get(name)) else Source(name)

    def stands_by(self, belief: Belief) -> bool:
        """Return whether a belief is a source's report, and that source has not been forgotten since."""
        row = self._journal.sources.get(belief.state.source)
        return belief.state.origin == "load" and belief.state.sequence > (row.forgotten_at if row else 0)

    def says_anything(self, source: Source) -> bool:
        return not source.forgotten and bool(source.loads and self._belief_base.live_from(source.key))

    def all(self) -> list[Source]:
        return list(map(_source_of, self._journal.sources.ordered("name")))

    def save(self, source: Source) -> None:
        fields = vars(source) | {"last_loaded": source.last_loaded or None, "valid_from": source.valid_from or None}
        self._journal.sources.put(convert(fields, SourceRow))

    def loads_after(self, source: Source, time: datetime) -> list[Load]:
        """Return a source's loads that are valid from after a time, in the order of their validity."""
        loads = (
            Load(self._belief_base.state(row.iri), row.valid_from, row.valid_until or NEVER)
            for row in self._states_after(source, time)
            if row.valid_from and row.valid_from > time
        )
        return sorted(loads, key=lambda load: (load.start, load.state.sequence))

    def ended_after(self, source: Source, time: datetime) -> list[Belief]:
        """Return a few of a source's beliefs, including all in which its loads ended something after a time."""
        journal = self._journal
        iris = {
            ending.belief
            for state in self._states_after(source, time)
            for process in journal.processes.where(trigger=state.iri)
            for endings in (journal.suppressions, journal.modifications)
            for ending in endings.where(process=process.iri)
        }
        beliefs = (self._belief_base.belief(iri) for iri in iris if not is_part(iri))
        return [b for b in beliefs if b.state.source_key == source.key and self.stands_by(b)]

    def _states_after(self, source: Source, time: datetime) -> list[WorldStateRow]:
        """Return the loads that begin or end anything after a time, leaving out those that were forgotten."""
        rows = self._journal.load_times.ordered("at", reverse=True, source=source.name)
        iris = {row.state for row in takewhile(lambda row: row.at > time, rows)}
        return [state for iri in iris if (state := self._journal.world_states[iri]).sequence > source.forgotten_at]


def _source_of(row: SourceRow) -> Source:
    last_loaded, valid_from = (time.isoformat() if time else "" for time in (row.last_loaded, row.valid_from))
    return convert(asdict(row) | {"last_loaded": last_loaded, "valid_from": valid_from}, Source)
