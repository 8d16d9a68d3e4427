"""The world of another time. It is matched like any graph, and reads only the beliefs that a pattern asks for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from bdi_engine.beliefs.belief import Belief, State, prevailing
from bdi_engine.beliefs.belief_base import BeliefBase, source_key
from bdi_engine.beliefs.inference.axioms import KINDS, KINDS_OF_PROPERTY, TYPE, inferences_of
from bdi_engine.beliefs.inference.closure import consequences
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Triples
from bdi_engine.beliefs.inference.forms import forms_of
from bdi_engine.beliefs.inference.recording import INFERENCE
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.truth_maintenance import rules_at, theory_of
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.definition.model import Rule
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.unknown import UnknownStatements
from bdi_engine.rdf.patterns.values import is_bad
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, canonical
from bdi_engine.record.function_results import FunctionResults
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_Form = tuple[Term | None, Term | None]  # a property and a value, with None for any
_Values = dict[Term, list[Belief]]

_HINDSIGHT = State(ENG.hindsight, "inference", INFERENCE, source_key("inference", INFERENCE), 0)
_AXIOMS: list[_Form] = [*((name, None) for name in KINDS), *((TYPE, kind) for kind in KINDS_OF_PROPERTY)]
_LISTS: list[_Form] = [(RDF.first, None), (RDF.rest, None)]
_FEW_LOADS = 16


def world_at(
    record: Record, belief_base: BeliefBase, at: datetime, known_at: datetime | None, zone: tzinfo
) -> "PastWorld":
    """Return the world of a time, with the rules and background of that time. Use it before the store changes."""
    definitions = PastDefinitions(record)
    time = definitions.time_for(at, known_at)
    given = _Given(record, belief_base, at, known_at, definitions.background(time))
    return PastWorld(record, given, rules_at(record, time), at, zone)


class _Given(Statements):
    """What held at a time without inference: the background, and what loads and effects had said."""

    def __init__(
        self, record: Record, belief_base: BeliefBase, at: datetime, known_at: datetime | None, background: set[Triple]
    ) -> None:
        self._journal, self._belief_base, self._at, self._known_at = record.journal, belief_base, at, known_at
        self._said, self._background = record.journal.said.at(at, known_at), Triples(sorted(background))
        self._beliefs: dict[Term, Belief | None] = {}
        self._slots: dict[tuple[Term, Term], _Values] = {}
        self._functional: dict[Term, bool] = {}

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        for s, p in self.slots(subject, predicate, value):
            yield from ((s, p, found) for found in self._objects(s, p, value) if value in (None, found))

    def slots(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[tuple[Term, Term]]:
        """Yield, once each, the subjects and properties that may have a statement which fits a pattern."""
        yield from (first := dict.fromkeys(found[:2] for found in self._background.match(subject, predicate, value)))
        yield from (slot for slot in self._said.slots(subject, predicate, value) if slot not in first)

    def values(self, subject: Term, predicate: Term, value: Term | None = None, *, every: bool = False) -> _Values:
        """Return a property's values with their beliefs, oldest first. Given a `value`, it may leave out the others.

        Only with `every` do the values of a functional property come with the beliefs that later ones outrank.
        """
        if (known := self._slots.get((subject, predicate))) is not None and not every:
            return known
        is_functional = self._is_functional(predicate)
        valid = self._valid(subject, predicate, None if is_functional else value)
        supports = dict.fromkeys(self._contenders(valid) if is_functional and not every else valid)
        found: _Values = {each: [] for each in self._background.objects(subject, predicate)}
        for each, belief in sorted(supports, key=lambda pair: number_of(pair[1].iri)):
            found.setdefault(each, []).append(belief)
        if is_functional and supports:
            winners = set(prevailing(supports))
            found = {each: beliefs for each, beliefs in found.items() if each in winners}
        if is_functional or not value:
            self._slots[subject, predicate] = found
        return found

    def _objects(self, subject: Term, predicate: Term, value: Term | None) -> Iterator[Term]:
        """Yield the keys of `values`, without reading all of many before the first."""
        if self._is_functional(predicate):
            yield from self.values(subject, predicate)
            return
        yield from (seen := dict.fromkeys(self._background.objects(subject, predicate)))
        for found, _ in self._valid(subject, predicate, value):
            if found not in seen:
                seen[found] = None
                yield found

    def _is_functional(self, predicate: Term) -> bool:
        if predicate not in self._functional:
            axiom = predicate, TYPE, OWL.FunctionalProperty
            self._functional[predicate] = any(self._background.match(*axiom)) or any(self._valid(*axiom))
        return self._functional[predicate]

    def _valid(self, subject: Term, predicate: Term, value: Term | None) -> Iterator[tuple[Term, Belief]]:
        """Yield each value with each belief that supports it, latest start first."""
        for found, iri in self._said.values(subject, predicate, value):
            if iri not in self._beliefs:
                self._beliefs[iri] = self._read(iri)
            if (belief := self._beliefs[iri]) and belief.valid((subject, predicate, found), self._at):
                yield found, belief

    def _read(self, iri: Term) -> Belief | None:
        """Return a belief as it was known. None if it was not, or was derived."""
        journal, known_at = self._journal, self._known_at
        process = journal.processes[journal.beliefs[iri].process]
        if (known_at and process.at > known_at) or journal.world_states[process.trigger].origin == "inference":
            return None
        return self._belief_base.read(iri, known_at)

    def _contenders(self, valid: Iterator[tuple[Term, Belief]]) -> Iterator[tuple[Term, Belief]]:
        """Yield the supports of a functional property, until none can follow that `prevailing` would keep."""
        latest: list[Belief] = []
        earliest = None
        for value, belief in valid:
            if not latest or belief.start == latest[0].start:
                latest.append(belief)
            elif belief.start < (earliest := earliest or min(map(self._earliest_companion, latest))):
                return
            yield value, belief

    def _earliest_companion(self, belief: Belief) -> datetime:
        """Return a time before which nothing began that may hold beside a belief, because its file says both."""
        if not belief.state.snapshot:
            return belief.start
        loads = list(islice(self._journal.world_states.where(source=belief.state.source), _FEW_LOADS + 1))
        if len(loads) > _FEW_LOADS:
            return datetime.min.replace(tzinfo=belief.start.tzinfo)
        return min(load.valid_from or load.at for load in loads)


class _Inferred(NamedTuple):
    """All that followed at a time."""

    statements: Triples
    belief: Belief
    unknown: UnknownStatements


class PastWorld(Mapping[Triple, list[Belief]], Statements):
    """Each statement that held, with the beliefs that supported it. The background has none.

    Consequences are drawn anew, since the stored ones would miss a file that arrived late. That waits until a pattern
    could match one, and then reads all that the rules and axioms read. Their belief is no node of the record.
    """

    def __init__(self, record: Record, given: _Given, rules: Sequence[Rule], at: datetime, zone: tzinfo) -> None:
        self._record, self._given, self._rules, self._at, self._zone = record, given, rules, at, zone
        self._axioms = [axiom for form in _AXIOMS for axiom in given.match(None, *form)]
        inferences = [inference for axiom in self._axioms for inference in inferences_of(axiom, given)]
        atoms = [(str(atom.predicate), atom.value) for rule in rules for atom in rule.then.atoms]
        self._concluded: set[_Form] = {(_constant(name), _constant(value)) for name, value in atoms}
        self._concluded.update(inference.target for inference in inferences)
        self._premises: list[_Form] = [(name, None) for rule in rules for name, _ in rule.when.predicates]
        self._premises += (form for inference in inferences for form in inference.sources)
        self._concluded_names = {name for name, _ in self._concluded}
        if any(self.may_be_derived(*form) for form in (*_AXIOMS, *_LISTS)):  # a new axiom can lead anywhere
            self._concluded, self._concluded_names, self._premises = {(None, None)}, {None}, [(None, None)]

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        yield from self._given.match(subject, predicate, value)
        if self.may_be_derived(predicate, value):
            yield from self._inferred.statements.match(subject, predicate, value)

    def __getitem__(self, statement: Triple) -> list[Belief]:
        if (supports := self._given.values(*statement).get(statement[2])) is not None:
            return supports
        if self.may_be_derived(*statement[1:]) and any(self._inferred.statements.match(*statement)):
            return [self._inferred.belief]
        raise KeyError(statement)

    def __iter__(self) -> Iterator[Triple]:
        return self.match(None, None, None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def whole(self) -> dict[Triple, list[Belief]]:
        """Return every statement with every belief that supported it, even one that a later belief outranks."""
        slots = self._given.slots(None, None, None)
        given = {(*slot, o): beliefs for slot in slots for o, beliefs in self._given.values(*slot, every=True).items()}
        return given | {statement: [self._inferred.belief] for statement in self._inferred.belief.statements}

    def may_be_derived(self, predicate: Term | None, value: Term | None) -> bool:
        """Return False if no rule or axiom can conclude a statement with this property and value. None is any."""
        names = (predicate, None) if predicate else self._concluded_names
        if value:
            return any((name, each) in self._concluded for name in names for each in (value, None))
        return not self._concluded_names.isdisjoint(names)

    @cached_property
    def unknown(self) -> UnknownStatements:
        """What bad values left neither true nor false. To know it, the rules must be applied."""
        unknown = self._inferred.unknown if self._rules else UnknownStatements()
        unknown.ill_formed = _IllFormed(self)
        return unknown

    @cached_property
    def _inferred(self) -> _Inferred:
        given, doubts = self._given, Doubts()
        forms = dict.fromkeys([(None, None)] if (None, None) in self._premises else (*_LISTS, *self._premises))
        read = dict.fromkeys([*self._axioms, *(statement for form in forms for statement in given.match(None, *form))])
        doubts.note_ill_formed(read, Overlay(Triples(), read))
        theory = theory_of(self._record, Schema(Triples(), ()), self._rules)
        found = consequences(read, theory, self._at, self._zone, doubts, FunctionResults(self._record).at(self._at))
        derived = {statement: how for statement, how in found.items() if not any(given.match(*statement))}

        def as_given(statement: Triple) -> Triple:
            supports = given.values(*statement).get(statement[2], ())
            latest = max(supports, key=lambda belief: belief.rank, default=None)
            return latest.as_given(statement) if latest else statement

        forms_given = forms_of(derived, self._rules, as_given)
        hindsight = Belief(_HINDSIGHT.iri, ENG.world, _HINDSIGHT, self._at, tuple(derived), forms_given)
        return _Inferred(Triples(derived), hindsight, doubts.unknown)


class _IllFormed(dict[Term, dict[Term, None]]):
    """By property, the subjects that have an ill-formed value. They are looked for when a pattern asks."""

    def __init__(self, world: Statements) -> None:
        self._world = world

    def get(self, predicate: Term, default: object = None) -> Collection[Term]:  # type: ignore[override]
        if predicate not in self:
            self[predicate] = {s: None for s, _, value in self._world.match(None, predicate, None) if is_bad(value)}
        return self[predicate]


def _constant(slot: str) -> Term | None:
    return None if is_variable(slot) else canonical(slot)
