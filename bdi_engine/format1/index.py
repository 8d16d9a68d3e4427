"""Format 1's index graph, in which the engine kept its own bookkeeping."""

from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple


def take(index: Graph, subject: Term | None, predicate: Term | None = None, value: Term | None = None) -> list[Triple]:
    """Remove and return the entries that match. Whatever is left at the end has not been understood."""
    return list(filter(index.remove, list(index.match(subject, predicate, value))))
