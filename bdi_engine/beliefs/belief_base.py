"""Writes beliefs to the record and reads them back.

A belief is only ever begun or cut short, so what was known when is never lost.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import count, islice
from operator import itemgetter
from typing import Any

from bdi_engine.beliefs.belief import NEVER, Belief, Origin, State
from bdi_engine.beliefs.naming import Namespaces
from bdi_engine.journal.schema import WorldStateRow
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import RDF, RDFS, TRUE, Term, Triple, json_literal, literal, text_of, time_literal, time_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import BDI, ENG

Supports = dict[Term, dict[Term, list[Belief]]]  # by predicate, then value

_SUBJECT = itemgetter(0)
_CACHED_BELIEFS = 200_000
_INDEX_BY_STATEMENT_ABOVE = 32  # live beliefs, beyond which those about a subject are also indexed by statement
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
    """The stored beliefs, with caches and an index by subject and by source.

    A belief is *live* while some statement of it is, or will be, its source's report. Only live ones are indexed.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._namespaces = Namespaces(record)
        self._beliefs: dict[Term, Belief] = {}
        self._states: dict[Term, State] = {}
        self._supports: dict[Term, Supports] = {}
        self._processes: dict[tuple[Term, datetime, bool], Term] = {}
        # By source. Cached, because a scan of the index is slowed by all that the store has deleted lately.
        self._live: dict[Term, dict[Term, None]] = {}
        self._notes: dict[Term, str] = {}
        record.before_commit.append(self._trim_caches)

    def new_state(self, origin: Origin, source: str, sequence: int, **fields: Any) -> State:
        """Record a world state, with these further fields of its row."""
        row = WorldStateRow(iri := self._record.new_node("state"), source, origin, sequence, self._record.now, **fields)
        self._record.journal.world_states.put(row)
        if row.note:
            self._notes[iri] = row.note
        snapshot = row.mode == "snapshot"
        state = self._states[iri] = State(iri, origin, source, source_key(origin, source), sequence, snapshot)
        return state

    def state(self, iri: Term) -> State:
        if iri not in self._states:
            origin: Any
            origin, source, sequence = (
                text_of(self._record.get(iri, p)) for p in (ENG.origin, ENG.source, ENG.sequence)
            )
            snapshot = self._record.text(iri, ENG.mode) == "snapshot"
            self._states[iri] = State(iri, origin, source, source_key(origin, source), int(sequence), snapshot)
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
    ) -> Belief:
        """Record and index a new belief. `given` has its literals' original forms."""
        record = self._record
        description: Description = {
            ENG.about: (about,),
            BDI.isGeneratedBy: (self._process(state, start, overrides=state.origin == "effect"),),
            BDI.hasValidity: (record.interval(start),),
        }
        description |= {ENG.inGraph: graphs, RDFS.comment: (literal(note),) if note else ()}
        if given:
            note_forms(record, given)
            description[ENG.asGiven] = (json_literal([[*triple, form] for triple, form in given.items()]),)
        iri = record.create("belief", BDI.Belief, description)
        record.journal.said.add(iri, statements)
        self._namespaces.note(about)
        if state.source_key in self._live:
            self._live[state.source_key][iri] = None
        belief = self._beliefs[iri] = Belief(iri, about, state, start, tuple(statements), given)
        for subject in set(map(_SUBJECT, statements)):
            known = record.index.has_subject(subject)
            if known:
                record.index.add((subject, state.source_key, iri))
            else:
                record.index.create(subject, {state.source_key: (iri,)})
            if known and self._is_indexed_by_statement(subject):
                self._index_statements(subject, belief)
            elif known and sum(map(len, record.index.describe(subject).values())) > _INDEX_BY_STATEMENT_ABOVE:
                record.index.add((subject, ENG.isBusy, TRUE))
                self._supports.pop(subject, None)
                for live in self.live_about(subject):
                    self._index_statements(subject, self.belief(live))
            elif subject in self._supports:
                self._add_supports(self._supports[subject], subject, belief)
        return belief

    def end(
        self, belief: Belief, statements: Collection[Triple], time: datetime, cause: State, *, overrides: bool = False
    ) -> None:
        """End some of a belief's statements. If others go on, the ended ones are recorded as a *part* of the belief."""
        graph = self._record.graph
        process = self._process(cause, time, overrides=overrides or cause.origin == "effect")
        belief.cut(statements, time, overrides=overrides)
        if belief.last_end(belief.statements, as_reported=not overrides) <= time:
            graph.add((belief.iri, BDI.isSuppressedBy, process))
            belief.cut(belief.statements, time, overrides=overrides)
        else:
            graph.add((self._part(belief, statements), BDI.isModifiedBy, process))
            graph.add((belief.iri, BDI.isModifiedBy, process))
        for node in (belief.iri, *graph.objects(belief.iri, BDI.hasPart)):
            said = belief.statements if node == belief.iri else self._record.journal.said.read(node)
            if (last := belief.last_end(said)) != NEVER:
                graph.replace(node, BDI.hasValidity, self._record.interval(belief.start, max(last, belief.start)))
        self.retire_if_over(belief)

    def retire_if_over(self, belief: Belief) -> None:
        """Take out of the index the statements that are no longer reported, and with the last of them the belief."""
        if not belief.until:
            return
        over = [statement for statement in belief.until if self._is_over(belief, statement)]
        if len(over) == len(belief.statements):
            self._live.get(belief.state.source_key, {}).pop(belief.iri, None)
            for subject in {statement[0] for statement in over}:
                self._record.index.remove((subject, belief.state.source_key, belief.iri))
        for subject, predicate, value in over:
            if self._is_indexed_by_statement(subject):
                self._record.index.remove((_key(subject, predicate), _key(value), belief.iri))
            values = self._supports.get(subject, {}).get(predicate, {})
            if belief in values.get(value, ()):
                values[value].remove(belief)
                if not values[value]:
                    del values[value]

    def values(self, subject: Term, predicate: Term) -> dict[Term, list[Belief]]:
        """Return, by value, the live beliefs about a subject's property. Do not change the result."""
        if subject not in self._supports:
            supports: Supports = {}
            if self._is_indexed_by_statement(subject):
                iris = {iri for _, _, iri in self._record.index.match(_key(subject, predicate), None, None)}
                for iri in sorted(iris, key=number_of):
                    self._add_supports(supports, subject, self.belief(iri))
                return supports.get(predicate, {})
            for iri in self.live_about(subject):
                self._add_supports(supports, subject, self.belief(iri))
            self._supports[subject] = supports
        return self._supports[subject].get(predicate, {})

    def supports(self, statement: Triple) -> Sequence[Belief]:
        """Return the live beliefs that say a statement, whether or not they are valid now."""
        subject, predicate, value = statement
        if (known := self._supports.get(subject)) is not None:
            return known[predicate].get(value, ()) if predicate in known else ()
        if self._is_indexed_by_statement(subject):
            return [self.belief(iri) for iri in self.may_support(statement)]
        return self.values(subject, predicate).get(value, ())

    def may_support(self, statement: Triple) -> list[Term]:
        """Return the IRIs of a few live beliefs, including all that say a statement, without reading any."""
        subject, predicate, value = statement
        if self._is_indexed_by_statement(subject):
            return sorted(self._record.index.objects(_key(subject, predicate), _key(value)), key=number_of)
        return self.live_about(subject)

    def is_said_widely(self, statement: Triple, most: int) -> bool:
        """Return whether more than `most` live beliefs say a statement, without reading them all."""
        subject, predicate, value = statement
        if not self._is_indexed_by_statement(subject):
            return len(self.supports(statement)) > most
        return any(islice(self._record.index.match(_key(subject, predicate), _key(value), None), most, None))

    def live_about(self, subject: Term) -> list[Term]:
        """Return the IRIs of the live beliefs with a statement about a subject, oldest first."""
        sources = self._record.index.describe(subject).items()
        iris = [iri for key, iris in sources if key.startswith("<urn:bdi-engine:source/") for iri in iris]
        return sorted(iris, key=number_of) if len(iris) > 1 else iris

    def live_from(self, key: Term) -> list[Belief]:
        """Return the live beliefs of the source with this `source_key`, oldest first."""
        if key not in self._live:
            iris = {iri for _, _, iri in self._record.index.match(None, key, None)}
            self._live[key] = dict.fromkeys(sorted(iris, key=number_of))
        return [self.belief(iri) for iri in self._live[key]]

    def generated_for(self, state: Term) -> Iterator[Term]:
        """Yield the IRIs of the beliefs that a world state began, without their parts."""
        graph = self._record.graph
        for process in graph.subjects(BDI.isTriggeredBy, state):
            if graph.value(process, RDF.type) == BDI.BeliefProcess:
                yield from (iri for iri in graph.subjects(BDI.isGeneratedBy, process) if not is_part(iri))

    def ended_by(self, state: Term) -> Iterator[tuple[Belief, Triple]]:
        """Yield each belief and statement that a world state ended, leaving out those that had ended before."""
        record = self._record
        for process in record.graph.subjects(BDI.isTriggeredBy, state):
            parts = list(filter(is_part, record.graph.subjects(BDI.isModifiedBy, process)))
            # A belief can have thousands of parts. Once these are committed, the store finds those that overlap them.
            near = {
                name for part in parts for s in record.journal.said.read(part) for name in record.journal.said.saying(s)
            }
            for iri in sorted({*record.graph.subjects(BDI.isSuppressedBy, process), *map(whole_of, parts)}):
                belief, time = self.belief(iri), time_of(record.get(process, ENG.effectiveAt))
                own: set[Triple] = set()
                earlier: set[Triple] = set()
                is_whole = (iri, BDI.isSuppressedBy, process) in record.graph or not near.issuperset(parts)
                overlapping = None if is_whole else [name for name in near if name.startswith(f"{iri[:-1]}.")]
                for other, statements in self.endings(belief, overlapping):
                    if other == process:
                        own.update(statements)
                    elif number_of(other) < number_of(process) and time_of(record.get(other, ENG.effectiveAt)) <= time:
                        earlier.update(statements)
                yield from ((belief, statement) for statement in sorted(own - earlier))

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
        record = self._record
        generator = record.get(iri, BDI.isGeneratedBy)
        state = self.state(record.get(generator, BDI.isTriggeredBy))
        given = {(s, p, o): form for s, p, o, form in record.data(iri, ENG.asGiven) or ()}
        start = time_of(record.get(generator, ENG.effectiveAt))
        belief = Belief(
            iri, record.get(iri, ENG.about), state, start, tuple(only or record.journal.said.read(iri)), given
        )
        for process, statements in sorted(self.endings(belief), key=lambda ending: number_of(ending[0])):
            if known_at is None or record.time(process) <= known_at:
                overrides = state.origin == "load" and bool(record.graph.value(process, ENG.overrides))
                belief.cut(statements, time_of(record.get(process, ENG.effectiveAt)), overrides=overrides)
        return belief

    def endings(self, belief: Belief, parts: Iterable[Term] | None = None) -> Iterator[tuple[Term, Sequence[Triple]]]:
        """Yield each process that cut a belief short, with the statements that it cut. `parts` limits the search."""
        graph = self._record.graph
        yield from ((process, belief.statements) for process in graph.objects(belief.iri, BDI.isSuppressedBy))
        for part in graph.objects(belief.iri, BDI.hasPart) if parts is None else parts:
            yield from (
                (process, self._record.journal.said.read(part)) for process in graph.objects(part, BDI.isModifiedBy)
            )

    def _is_indexed_by_statement(self, subject: Term) -> bool:
        """Return whether a subject has so many live beliefs that they are also indexed by statement."""
        return bool(self._record.index.objects(subject, ENG.isBusy))

    def _is_over(self, belief: Belief, statement: Triple) -> bool:
        return statement in belief.until and belief.until[statement] <= max(self._record.now, belief.start)

    def _add_supports(self, supports: Supports, subject: Term, belief: Belief) -> None:
        for statement in belief.statements:
            if statement[0] == subject and not (belief.until and self._is_over(belief, statement)):
                if statement[1] in supports:
                    supports[statement[1]].setdefault(statement[2], []).append(belief)
                else:
                    supports[statement[1]] = {statement[2]: [belief]}

    def _index_statements(self, subject: Term, belief: Belief) -> None:
        for statement in belief.statements:
            if statement[0] == subject and not self._is_over(belief, statement):
                self._record.index.add((_key(subject, statement[1]), _key(statement[2]), belief.iri))

    def _part(self, belief: Belief, statements: Collection[Triple]) -> Term:
        record = self._record
        parts = record.graph.objects(belief.iri, BDI.hasPart)
        for part in parts:
            if set(record.journal.said.read(part)) == set(statements):
                return part
        part = next(name for n in count(1) if (name := f"{belief.iri[:-1]}.{n}>") not in parts)
        whole = record.graph.describe(belief.iri)
        record.graph.create(part, {name: whole[name] for name in (ENG.about, BDI.isGeneratedBy, BDI.hasValidity)})
        record.graph.add((belief.iri, BDI.hasPart, part))
        record.journal.said.add(part, list(statements))
        return part

    def _process(self, state: State, effective: datetime, *, overrides: bool) -> Term:
        key = (state.iri, effective, overrides)
        if key not in self._processes:
            description: Description = {BDI.isTriggeredBy: (state.iri,), ENG.effectiveAt: (time_literal(effective),)}
            reason = self._notes.get(state.iri) or _REASONS[state.origin].format(source=state.source)
            if overrides:
                description[ENG.overrides] = (TRUE,)
                if state.origin == "load":
                    reason = f"{state.source} had not yet seen the agent's own work."
            self._processes[key] = self._record.process(BDI.BeliefProcess, reason, description)
        return self._processes[key]

    def _trim_caches(self) -> None:
        self._processes = {}
        if len(self._beliefs) > _CACHED_BELIEFS:
            self._beliefs, self._supports, self._states = {}, {}, {}


def note_forms(record: Record, statements: Iterable[Triple]) -> None:
    """Note in the header that these statements' properties have literals in another form than the store's."""
    if (noted := record.header.get("respelt")) is not None:
        noted += {_short_digest(predicate) for _, predicate, _ in statements}.difference(noted)


def may_have_forms(record: Record, predicate: Term | None) -> bool:
    """Return False if no literal of a property (of any, for None) was given in another form than the store's."""
    noted = record.header.get("respelt")
    return noted is None or (bool(noted) and (predicate is None or _short_digest(predicate) in noted))


@lru_cache(maxsize=4096)
def _short_digest(predicate: Term) -> str:
    """Return a digest so short that the header stays small, and holds nothing that `erase` would have to remove."""
    return digest(predicate)[:3]


def background_key(statement: Triple) -> Term:
    """Return the index node that has the given form of a background statement's literal."""
    return ENG[f"background/{digest(*statement)}"]


def all_belief_iris(record: Record) -> list[Term]:
    """Return the IRI of every belief, live or ended, oldest first and without parts."""
    return sorted((iri for iri in record.graph.subjects(RDF.type, BDI.Belief) if not is_part(iri)), key=number_of)


def number_of(node: Term) -> float:
    """Return the number at the end of a record node's IRI, which orders the nodes of one kind."""
    return float(node[node.rindex("-") + 1 : -1])


def is_part(belief: Term) -> bool:
    """Return whether an IRI names a part of a belief, such as belief-7.1."""
    return "." in belief[belief.rindex("-") :]


def whole_of(belief: Term) -> Term:
    """Return the belief that a part belongs to, or a whole belief itself."""
    return belief[: belief.rindex(".")] + ">" if is_part(belief) else belief


def by_belief(pairs: Iterable[tuple[Belief, Triple]]) -> dict[Belief, list[Triple]]:
    grouped: dict[Belief, list[Triple]] = {}
    for belief, statement in pairs:
        grouped.setdefault(belief, []).append(statement)
    return grouped


def _key(*terms: Term) -> Term:
    return ENG[f"key/{digest(*terms)}"]
