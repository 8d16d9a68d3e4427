"""Rebuilds the world of an earlier time. Unlike a question about the present, this reads every belief."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, tzinfo

from bdi_engine.beliefs.belief import Belief, State, prevailing
from bdi_engine.beliefs.belief_base import BeliefBase, all_belief_iris, source_key
from bdi_engine.beliefs.inference.closure import consequences
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Triples
from bdi_engine.beliefs.inference.forms import forms_of
from bdi_engine.beliefs.inference.recording import INFERENCE
from bdi_engine.beliefs.inference.schema import Schema
from bdi_engine.beliefs.inference.truth_maintenance import rules_at, theory_of
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.patterns.unknown import UnknownStatements
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

_HINDSIGHT = State(ENG.hindsight, "inference", INFERENCE, source_key("inference", INFERENCE), 0)


class PastWorld(dict[Triple, list[Belief]]):
    """Each statement that held, with the beliefs that supported it. The background has none."""

    unknown: UnknownStatements  # what bad values left neither true nor false


def beliefs_known_at(record: Record, belief_base: BeliefBase, known_at: datetime | None) -> Iterator[Belief]:
    """Yield the beliefs from loads and effects that were recorded by a time, with the ends known then."""
    for iri in all_belief_iris(record):
        process = record.get(iri, BDI.isGeneratedBy)
        derived = belief_base.state(record.get(process, BDI.isTriggeredBy)).origin == "inference"
        if not derived and (known_at is None or record.time(process) <= known_at):
            yield belief_base.read(iri, known_at)


def world_at(
    record: Record, belief_base: BeliefBase, at: datetime, known_at: datetime | None, zone: tzinfo
) -> PastWorld:
    """Return the world of a time, with its consequences drawn anew by the rules and background of that time.

    The stored ones would miss a file that arrived late. The beliefs of the new ones are not nodes of the record.
    """
    definitions = PastDefinitions(record)
    time = definitions.time_for(at, known_at)
    supports = _given_at(record, belief_base, at, known_at, definitions.background(time))
    rules, doubts = rules_at(record, time), Doubts()
    doubts.note_ill_formed(supports, Overlay(Triples(), supports))
    derived = consequences(supports, theory_of(record, Schema(Triples(), ()), rules), at, zone, doubts)

    def as_given(statement: Triple) -> Triple:
        latest = max(supports[statement], key=lambda belief: belief.rank, default=None)
        return latest.as_given(statement) if latest else statement

    hindsight = Belief(_HINDSIGHT.iri, ENG.world, _HINDSIGHT, at, tuple(derived), forms_of(derived, rules, as_given))
    world = PastWorld(supports | {statement: [hindsight] for statement in derived})
    world.unknown = doubts.unknown
    return world


def _given_at(
    record: Record, belief_base: BeliefBase, at: datetime, known_at: datetime | None, background: set[Triple]
) -> dict[Triple, list[Belief]]:
    supports: dict[Triple, list[Belief]] = {triple: [] for triple in sorted(background)}
    for belief in beliefs_known_at(record, belief_base, known_at):
        for statement in belief.statements:
            if belief.valid(statement, at):
                supports.setdefault(statement, []).append(belief)
    functional = {s for s, p, o in supports if p == RDF.type and o == OWL.FunctionalProperty}
    rivals: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
    for subject, predicate, value in supports:
        if predicate in functional:
            rivals[subject, predicate].append(value)
    for (subject, predicate), values in rivals.items():
        winners = prevailing((value, belief) for value in values for belief in supports[subject, predicate, value])
        for value in set(values) - set(winners or values):
            del supports[subject, predicate, value]
    return supports
