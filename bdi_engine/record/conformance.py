"""Checks a list of statements against a shipped shapes file: with pyshacl, or `shapes.py` where that is too slow."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, TypeAlias

from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import SH, Term, Triple, local_name
from bdi_engine.record.ontology import read_shipped
from bdi_engine.record.screening import Batch
from bdi_engine.record.shapes import Shapes
from bdi_engine.record.violations import Violation

ShapesFile: TypeAlias = Literal["record", "bdi"]

PYSHACL_UP_TO = 20_000  # statements


def shape_faults(triples: Sequence[Triple], name: ShapesFile) -> Iterator[tuple[Term, str]]:
    """Each node in breach, with what is wrong with it."""
    check = by_pyshacl if len(triples) <= PYSHACL_UP_TO else by_compiled_shapes
    return ((violation.node, _compiled(name).message(violation)) for violation in check(triples, name))


def by_compiled_shapes(triples: Iterable[Triple], name: ShapesFile) -> Iterator[Violation]:
    graph = graph_of(triples)
    return _compiled(name).violations(Batch(graph, graph.new.items()))


def by_pyshacl(triples: Iterable[Triple], name: ShapesFile) -> Iterator[Violation]:
    import pyshacl
    import rdflib

    from bdi_engine.rdf.rdflib_terms import from_rdflib, to_rdflib

    data, shapes = rdflib.Graph(), rdflib.Graph()
    for graph, statements in (
        (data, triples),
        (shapes, read_shipped(f"shapes/{name}.ttl")),
    ):
        for subject, predicate, value in statements:
            graph.add((to_rdflib(subject), to_rdflib(predicate), to_rdflib(value)))
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes, inplace=True)
    for result in report.objects(None, rdflib.SH.result):
        said = {from_rdflib(predicate): from_rdflib(value) for predicate, value in report.predicate_objects(result)}
        component = local_name(said[SH.sourceConstraintComponent]).removesuffix("ConstraintComponent")
        constraint = SH[component[0].lower() + component[1:]]
        yield Violation(said[SH.focusNode], said[SH.sourceShape], constraint, said.get(SH.value))


def graph_of(triples: Iterable[Triple]) -> Graph:
    """Return a graph of these statements. It is never committed, so its literals stay as they were written."""
    graph = Graph()
    for triple in triples:
        graph.add(triple)
    return graph


@cache
def _compiled(name: ShapesFile) -> Shapes:
    return Shapes(read_shipped(f"shapes/{name}.ttl"))
