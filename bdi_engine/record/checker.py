"""Checks nodes of the record against the shipped shapes, before they are written as RDF."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import compress

from bdi_engine.errors import RecordError
from bdi_engine.rdf.graph import Description, Graph, Statements
from bdi_engine.rdf.terms import RDF, Term, Triple
from bdi_engine.record.ontology import read_shipped
from bdi_engine.record.screening import Batch
from bdi_engine.record.shapes import Shapes
from bdi_engine.record.views import NEVER_STORED, Route, routes
from bdi_engine.record.violations import name_of

_TYPE = RDF.type


def check_nodes(record_graph: Statements, definition_graph: Graph, nodes: Iterable[tuple[Term, Description]]) -> None:
    """Raise RecordError if one of these nodes is in breach of the shapes."""
    for node, fault in faults(record_graph, definition_graph, nodes):
        raise RecordError(f"The record is broken, and cannot be written as RDF: {name_of(node)} {fault}.")


def faults(
    record_graph: Statements, definition_graph: Graph, nodes: Iterable[tuple[Term, Description]]
) -> Iterator[tuple[Term, str]]:
    """What is wrong with these nodes of a stored record."""
    shapes, batch = _stored_shapes(), Batch(_Typed(record_graph, definition_graph), nodes)
    for violation in shapes.violations(batch):
        yield violation.node, shapes.message(violation)
    # The compiled checks look for a fact only where the engine stores it, so it may be nowhere else.
    for members in batch.by_types.values():
        for predicate in sorted(NEVER_STORED & members.properties):
            misplaced = compress(members.nodes, members.column(predicate))
            yield from ((node, f"stores {name_of(predicate)}, which is only ever shown") for node in misplaced)


class _Typed:
    """The record, in which the agent, goals, plans and tasks have the classes that the definition gives them."""

    def __init__(self, record_graph: Statements, definition_graph: Graph) -> None:
        self._record = record_graph
        self._definition = definition_graph

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        values = self._record.objects(subject, predicate)
        return values if values or predicate != _TYPE else self._definition.objects(subject, predicate)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        return self._record.match(subject, predicate, value)


@cache
def _stored_shapes() -> Shapes:
    def stored_routes(predicate: Term) -> list[Route]:
        return [route for route in routes(predicate) if NEVER_STORED.isdisjoint(step.predicate for step in route.steps)]

    return Shapes(read_shipped("shapes/record.ttl"), stored_routes)
