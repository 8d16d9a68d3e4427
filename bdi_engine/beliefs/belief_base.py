"""Writes beliefs to the record and reads them back.

A belief is only ever begun or cut short, so what was known when is never lost.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import count, islice
from typing import Any

from bdi_engine.beliefs.belief import NEVER, Belief, State
from bdi_engine.beliefs.live_index import LiveIndex
from bdi_engine.beliefs.naming import Namespaces
from bdi_engine.journal.columns import Json
from bdi_engine.journal.node_names import is_part, number_of, whole_of
from bdi_engine.journal.schema import (
    BeliefRow,
    ModificationRow,
    Origin,
    PartRow,
    ProcessRow,
    PropertyRow,
    SuppressionRow,
    WorldStateRow,
)
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

_CACHED_BELIEFS = 30_000  # more are dropped at a commit, unless it wrote most of them
_CACHED_STATES = 5000
_READ_AT_ONCE = 5000  # beliefs
_REASONS = {
    "load": "{source} reported it.",
    "effect": "The agent brought it about by carrying out a task.",
    "inference": "It follows from other beliefs.",
}


@lru_cache(maxsize=4096)
def source_key(origin: Origin, source: str) -> Term:
    """Return the IRI by which the index knows a source."""
    return ENG[f"source/{digest(origin, source)}"]


class BeliefBase:
    """The stored beliefs, with a cache and an index of the live ones.

    A belief is *live* while some statement of it is, or will be, its source's report.
    """

    def __init__(self, record: Record) -> None:
        self._record, self._journal = record, record.journal
        self._namespaces = Namespaces(record)
        self._live = LiveIndex(record, self.belief)
        self._beliefs: dict[Term, Belief] = {}
        self._most_cached = _CACHED_BELIEFS
        self._states: dict[Term, State] = {}
        self._processes: dict[tuple[Term, datetime, bool], Term] = {}
        self.respelt: set[Term] = set(record.journal.respelt_properties.all_keys())
        record.before_commit.append(self._trim_caches)

    def new_state(self, origin: Origin, source: str, sequence: int, **fields: Any) -> State:
        """Record a world state, with these further fields of its row."""
        iri = self._record.new_node("state")
        self._journal.world_states.put(WorldStateRow(iri, source, origin, sequence, self._record.now, **fields))
        return self.state(iri)

    def state(self, iri: Term) -> State:
        if iri not in self._states:
            row = self._journal.world_states[iri]
            key = source_key(row.origin, row.source)
            self._states[iri] = State(iri, row.origin, row.source, key, row.sequence, row.mode == "snapshot")
        return self._states[iri]

    def begin(
        self,
        state: State,
        start: datetime,
        about: Term,
        statements: Sequence[Triple],
        given: dict[Triple, Term],
        graphs: tuple[Term, ...] = (),
        note: str | None = None,
        rows: str | None = None,
    ) -> Belief:
        """Record and index a new belief. `given` has its literals' original forms."""
        process = self._process(state, start, overrides=state.origin == "effect")
        belief = Belief(iri := self._record.new_node("belief"), about, state, start, tuple(statements), given, process)
        forms = None
        if given:
            self.note_respelt(given)
            forms = Json.of([(*triple, form) for triple, form in given.items()])
        row = BeliefRow(iri, about, process, start, given=forms, graphs=graphs, note=note or None, rows=rows)
        self._journal.beliefs.put(row)
        self._journal.said.add(iri, belief.statements)
        self._namespaces.note(about)
        self._beliefs[iri] = belief
        self._live.add(belief)
        return belief

    def note_respelt(self, statements: Iterable[Triple]) -> None:
        """Add to `respelt` the properties of statements whose literals were given in another form than the store's."""
        for _, predicate, _ in statements:
            if predicate not in self.respelt:
                self.respelt.add(predicate)
                self._journal.respelt_properties.put(PropertyRow(predicate))

    def end(
        self, belief: Belief, statements: Collection[Triple], time: datetime, cause: State, *, overrides: bool = False
    ) -> None:
        """End some of a belief's statements. If others go on, the ended ones are recorded as a *part* of the belief."""
        journal = self._journal
        process = self._process(cause, time, overrides=overrides or cause.origin == "effect")
        belief.cut(statements, time, overrides=overrides)
        may_all_end = len(belief.until) + len(belief.overridden) >= len(belief.statements)
        if may_all_end and belief.last_end(belief.statements, as_reported=not overrides) <= time:
            journal.suppressions.put(SuppressionRow(belief.iri, process))
            belief.cut(statements := belief.statements, time, overrides=overrides)
        else:
            journal.modifications.put(ModificationRow(self._part(belief, statements), process))
            journal.modifications.put(ModificationRow(belief.iri, process))
        for part in belief.parts_with(statements):
            journal.beliefs.update(part, end=max(belief.last_end(journal.said.read(part)), belief.start))
        if may_all_end and (last := belief.last_end(belief.statements)) != NEVER:
            journal.beliefs.update(belief.iri, end=max(last, belief.start))
        self._live.retire(belief, statements)

    def retire_if_over(self, belief: Belief) -> None:
        """Take out of the index the statements that are no longer reported, and with the last of them the belief."""
        self._live.retire(belief, belief.until)

    def values(self, subject: Term, predicate: Term) -> dict[Term, list[Belief]]:
        """Return, by value, the live beliefs about a subject's property."""
        found: dict[Term, list[Belief]] = {}
        for belief in map(self.belief, self._live.about(subject, predicate=predicate)):
            for value in belief.values(subject, predicate):
                if not (belief.until and belief.is_over((subject, predicate, value), self._record.now)):
                    found.setdefault(value, []).append(belief)
        return found

    def supports(self, statement: Triple) -> Sequence[Belief]:
        """Return the live beliefs that say a statement, whether or not they are valid now."""
        found = []
        for iri in self.may_support(statement):
            belief = self._beliefs.get(iri) or self.belief(iri)
            if belief.says(statement) and not (belief.until and belief.is_over(statement, self._record.now)):
                found.append(belief)
        return found

    def may_support(self, statement: Triple) -> Sequence[Term]:
        """Return the IRIs of a few live beliefs, including all that say a statement, without reading any."""
        few = self._live.few_about(statement[0])
        return sorted(self._live.saying(statement), key=number_of) if few is None else few

    def is_said_widely(self, statement: Triple, most: int) -> bool:
        """Return whether more than `most` live beliefs say a statement, without reading them all."""
        if self._live.few_about(statement[0]) is None:
            return any(islice(self._live.saying(statement), most, None))
        return len(self.supports(statement)) > most

    def live_about(self, subject: Term) -> list[Term]:
        """Return the IRIs of the live beliefs with a statement about a subject, oldest first."""
        return list(self._live.about(subject))

    def live_from(self, key: Term) -> list[Belief]:
        """Return the live beliefs of the source with this `source_key`, oldest first."""
        iris, journal = self._live.from_source(key), self._journal
        for unread in in_batches((iri for iri in iris if iri not in self._beliefs), _READ_AT_ONCE):
            with journal.beliefs.prefetching(unread), journal.parts.prefetching(unread) as links:
                parts = [link.part for link in links]
                with (
                    journal.said.prefetching([*unread, *parts]),
                    journal.suppressions.prefetching(unread),
                    journal.modifications.prefetching(parts),
                ):
                    self._beliefs.update((iri, self.read(iri)) for iri in unread)
        return list(map(self.belief, iris))

    def generated_for(self, state: Term) -> Iterator[Term]:
        """Yield the IRIs of the beliefs that a world state began, without their parts."""
        for process in self._journal.processes.where(trigger=state):
            yield from (row.iri for row in self._journal.beliefs.where(process=process.iri) if not is_part(row.iri))

    def ended_by(self, state: Term) -> Iterator[tuple[Belief, Triple]]:
        """Yield each belief and statement that a world state ended, leaving out those that had ended before."""
        journal = self._journal
        for process in journal.processes.where(trigger=state):
            ended: dict[Term, set[Triple]] = {}
            for part in (row.belief for row in journal.modifications.where(process=process.iri) if is_part(row.belief)):
                ended.setdefault(whole_of(part), set()).update(journal.said.read(part))
            for row in journal.suppressions.where(process=process.iri):
                ended[row.belief] = set(self.belief(row.belief).statements)
            for iri, own in sorted(ended.items()):
                belief = self.belief(iri)
                for other, statements in self.endings(belief, belief.parts_with(own)):
                    if number_of(other) < number_of(process.iri) and _time(journal.processes[other]) <= _time(process):
                        own.difference_update(statements)
                yield from ((belief, statement) for statement in sorted(own))

    def belief(self, iri: Term, statements: Sequence[Triple] = ()) -> Belief:
        """Return a belief, from the cache if possible. Pass its `statements`, if you have them all, to save a read."""
        if iri not in self._beliefs:
            self._beliefs[iri] = self.read(iri, only=statements)
        return self._beliefs[iri]

    def is_cached(self, iri: Term) -> bool:
        return iri in self._beliefs

    def read(self, iri: Term, known_at: datetime | None = None, only: Sequence[Triple] = ()) -> Belief:
        """Read a belief past the cache, with the ends that were known at a time.

        `only` limits it to those statements.
        """
        journal, row = self._journal, self._journal.beliefs[iri]
        state = self.state(journal.processes[row.process].trigger or "")
        belief = Belief(
            iri, row.about, state, row.start, tuple(only or journal.said.read(iri)), given_in(row), row.process
        )
        parts = {link.part: journal.said.read(link.part) for link in journal.parts.where(belief=iri)}
        for part, statements in parts.items():
            belief.add_part(part, statements)
        endings = list(self._endings(belief, parts)) if parts or row.end else []
        for name, statements in sorted(endings, key=lambda ending: number_of(ending[0])):
            process = journal.processes[name]
            if known_at is None or process.at <= known_at:
                belief.cut(statements, _time(process), overrides=state.origin == "load" and process.overrides)
        return belief

    def endings(self, belief: Belief, parts: Iterable[Term] | None = None) -> Iterator[tuple[Term, Sequence[Triple]]]:
        """Yield each process that cut a belief short, with the statements that it cut. `parts` limits the search."""
        if parts is None:
            parts = (row.part for row in self._journal.parts.where(belief=belief.iri))
        return self._endings(belief, {part: self._journal.said.read(part) for part in parts})

    def _endings(self, belief: Belief, parts: dict[Term, Sequence[Triple]]) -> Iterator[tuple[Term, Sequence[Triple]]]:
        yield from ((row.process, belief.statements) for row in self._journal.suppressions.where(belief=belief.iri))
        for part, statements in parts.items():
            yield from ((row.process, statements) for row in self._journal.modifications.where(belief=part))

    def _part(self, belief: Belief, statements: Collection[Triple]) -> Term:
        """Return the part of a belief that has just these statements. It is made if there is none."""
        journal = self._journal
        for part in belief.parts_with(statements):
            if set(journal.said.read(part)) == set(statements):
                return part
        names = (f"{belief.iri[:-1]}.{number}>" for number in count(belief.part_count + 1))
        # Erasing leaves gaps, so the next number may be taken.
        part = next(name for name in names if not belief.part_count or name not in journal.beliefs)
        journal.beliefs.put(BeliefRow(part, belief.about, belief.process, belief.start))
        journal.parts.put(PartRow(belief.iri, part))
        journal.said.add(part, list(statements))
        belief.add_part(part, statements)
        return part

    def _process(self, state: State, effective: datetime, *, overrides: bool) -> Term:
        key = (state.iri, effective, overrides)
        if key not in self._processes:
            reason = self._journal.world_states[state.iri].note or _REASONS[state.origin].format(source=state.source)
            if overrides and state.origin == "load":
                reason = f"{state.source} had not yet seen the agent's own work."
            self._processes[key] = self._record.new_process("belief", reason, state.iri, effective, overrides)
        return self._processes[key]

    def _trim_caches(self) -> None:
        self._processes = {}
        if self._journal.uncommitted:  # a run needs the beliefs that the load before it has written
            self._most_cached = max(_CACHED_BELIEFS, 2 * len(self._journal.said.changed))
        self._live.trim_cache(self._most_cached)
        if len(self._beliefs) > self._most_cached:
            self._beliefs = {}
        if len(self._states) > _CACHED_STATES:
            self._states = {}


def given_in(row: BeliefRow) -> dict[Triple, Term]:
    """Return the forms of a belief's literals that were given in another than the store's."""
    return {(s, p, o): form for s, p, o, form in row.given.read()} if row.given else {}


def background_key(statement: Triple) -> Term:
    """Return the key of a background statement in the table `background_forms`."""
    return ENG[f"background/{digest(*statement)}"]


def all_belief_iris(record: Record) -> list[Term]:
    """Return the IRI of every belief, live or ended, oldest first and without parts."""
    return sorted((iri for iri in record.journal.beliefs.all_keys() if not is_part(iri)), key=number_of)


def by_belief(pairs: Iterable[tuple[Belief, Triple]]) -> dict[Belief, list[Triple]]:
    grouped: dict[Belief, list[Triple]] = {}
    for belief, statement in pairs:
        grouped.setdefault(belief, []).append(statement)
    return grouped


def _time(process: ProcessRow) -> datetime:
    """Return when the beliefs that a process began or ended do so."""
    return process.effective_at or process.at
