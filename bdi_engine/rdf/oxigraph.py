"""Moves the engine's terms into and out of an Oxigraph store."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

import pyoxigraph as ox

from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.terms import Term, Triple, is_literal, to_oxigraph

Quad: TypeAlias = tuple[Term, Term, Term, Term | None]

_node = lru_cache(maxsize=4096)(to_oxigraph)


def oxigraph_name(graph: Term | None) -> ox.NamedNode | ox.DefaultGraph:
    return ox.NamedNode(graph[1:-1]) if graph else ox.DefaultGraph()


def graph_in(store: ox.Store, name: Term | None) -> Graph:
    """Return one graph of a store, for reading. None names the default graph."""
    graph = oxigraph_name(name)

    def stored(subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if (subject and is_literal(subject)) or (predicate and predicate[0] != "<"):
            return
        terms: Any = subject and to_oxigraph(subject), predicate and _node(predicate), value and to_oxigraph(value)
        for quad in store.quads_for_pattern(terms[0], terms[1], terms[2], graph):
            yield subject or str(quad.subject), predicate or str(quad.predicate), value or str(quad.object)

    return Graph(stored)


def parsed(quads: Iterable[Quad]) -> Iterator[ox.Quad]:
    """Convert the engine's quads to Oxigraph's, without validating them."""
    texts = ("".join([f"{s} {p} {o} {g or ''} .\n" for s, p, o, g in some]) for some in in_batches(quads, 1000))
    return chain.from_iterable(ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True) for text in texts)


def unparsed(quads: Iterable[ox.Quad]) -> Iterator[Quad]:
    """Convert Oxigraph's quads to the engine's."""
    for quad in quads:
        graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
        yield str(quad.subject), str(quad.predicate), str(quad.object), graph
