"""Converts between the engine's terms and rdflib's. Importing this imports rdflib."""

from collections.abc import Iterator
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.term import Node

from bdi_engine.rdf.terms import XSD, Term, datatype_of, literal, text_of


def to_rdflib(term: Term) -> rdflib.URIRef | rdflib.BNode | rdflib.Literal:
    """Convert a term. A literal keeps its lexical form."""
    if term[0] == "<":
        return rdflib.URIRef(term[1:-1])
    if term[0] == "_":
        return rdflib.BNode(term[2:])
    if term[-1] not in '">':
        return rdflib.Literal(text_of(term), lang=term.rpartition("@")[2])
    datatype = datatype_of(term)
    return rdflib.Literal(text_of(term), datatype=None if datatype == XSD.string else datatype[1:-1], normalize=False)


def from_rdflib(node: Node) -> Term:
    """The inverse of `to_rdflib`. It checks nothing."""
    if isinstance(node, rdflib.Literal):
        if node.language:
            return f"{literal(str(node))}@{node.language.lower()}"
        return literal(str(node), f"<{node.datatype}>" if node.datatype else None)
    return f"_:{node}" if isinstance(node, rdflib.BNode) else f"<{node}>"


def quads_of(graph: rdflib.Graph) -> Iterator[ox.Quad]:
    """Yield a graph's or dataset's quads. Raises ValueError for what rdflib allows and RDF does not."""
    blanks: dict[Node, ox.BlankNode] = {}

    def convert(node: Any) -> Any:
        if isinstance(node, rdflib.BNode):
            return blanks.setdefault(node, ox.BlankNode(f"n{len(blanks)}"))
        if isinstance(node, rdflib.URIRef):
            return ox.NamedNode(str(node))
        if isinstance(node, rdflib.Literal):
            datatype = ox.NamedNode(str(node.datatype)) if node.datatype else None
            return ox.Literal(str(node), datatype=datatype, language=node.language)
        raise TypeError

    parts = graph.store.contexts() if isinstance(graph, rdflib.ConjunctiveGraph) else [graph]
    for part in parts:
        named = part is not graph and part.identifier != DATASET_DEFAULT_GRAPH_ID
        for triple in part:
            try:
                subject, predicate, value = map(convert, triple)
                yield ox.Quad(subject, predicate, value, convert(part.identifier) if named else None)
            except (TypeError, ValueError) as error:
                cause = error if isinstance(error, ValueError) else "a term is of the wrong kind for its place"
                raise ValueError(f"{' '.join(map(str, triple))} is not an RDF statement: {cause}") from None
