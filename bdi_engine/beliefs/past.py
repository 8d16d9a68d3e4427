"""The world as it was, or as the agent took it to be. Unlike the present, this reads every belief."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from bdi_engine.beliefs.belief import Belief, prevailing
from bdi_engine.beliefs.ledger import Ledger, is_part, number_of
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI


def beliefs_known_at(record: Record, ledger: Ledger, known_at: datetime | None) -> Iterator[Belief]:
    for iri in sorted(record.graph.subjects(RDF.type, BDI.Belief), key=number_of):
        if not is_part(iri) and (known_at is None or record.time(record.get(iri, BDI.isGeneratedBy)) <= known_at):
            yield ledger.read(iri, known_at)


def world_at(record: Record, ledger: Ledger, at: datetime, known_at: datetime | None) -> dict[Triple, list[Belief]]:
    """Each statement that held, with the beliefs that supported it. The background has none."""
    supports: dict[Triple, list[Belief]] = {triple: [] for triple in record.background.match(None, None, None)}
    for belief in beliefs_known_at(record, ledger, known_at):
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
