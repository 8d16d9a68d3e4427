"""What the store remembers of each source."""

from dataclasses import asdict, dataclass, field
from datetime import datetime

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.beliefs.belief_base import BeliefBase, source_key
from bdi_engine.beliefs.timeline import Load
from bdi_engine.rdf.terms import Term, json_literal, json_of, literal, time_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


@dataclass
class Source:
    """The summary of one source's loads. It is stored in the index as JSON."""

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
    files: list[str] | None = None  # the paths that its last load was read from, if those are known
    moved: bool = False  # its file was found under another name than the source's
    empty_files: list[str] = field(default_factory=list)  # those of its last load that had no statements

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
        self._record = record
        self._belief_base = belief_base

    def named(self, name: str) -> Source:
        """Return the source of this name, or a new, unsaved one."""
        return self.with_key(source_key("load", name)) or Source(name)

    def with_key(self, key: Term) -> Source | None:
        stored = self._record.index.value(key, ENG.summary)
        return Source(**json_of(stored)) if stored else None

    def stands_by(self, belief: Belief) -> bool:
        """Return whether a belief is a source's report, and that source has not been forgotten since."""
        return belief.state.origin == "load" and belief.state.sequence > self.named(belief.state.source).forgotten_at

    def says_anything(self, source: Source) -> bool:
        return not source.forgotten and bool(source.loads and self._belief_base.live_from(source.key))

    def all(self) -> list[Source]:
        stored = (Source(**json_of(summary)) for _, _, summary in self._record.index.match(None, ENG.summary, None))
        return sorted(stored, key=lambda source: source.name)

    def save(self, source: Source) -> None:
        self._record.index.replace(source.key, ENG.summary, json_literal(asdict(source)))

    def loads(self, name: str, after: int = 0) -> list[Load]:
        """Return a source's loads after a commit sequence number, in the order of their validity."""
        record, found = self._record, []
        for iri in record.graph.subjects(ENG.source, literal(name)):
            if (start := record.graph.value(iri, ENG.validFrom)) and self._belief_base.state(iri).sequence > after:
                until = record.graph.value(iri, ENG.validUntil)
                found.append(Load(self._belief_base.state(iri), time_of(start), time_of(until) if until else NEVER))
        return sorted(found, key=lambda load: (load.start, load.state.sequence))
