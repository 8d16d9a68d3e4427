"""Format 1's index graph and header, in which the engine kept its own bookkeeping."""

from typing import Any, cast

from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple


def take(index: Graph, subject: Term | None, predicate: Term | None = None, value: Term | None = None) -> list[Triple]:
    """Remove and return the entries that match. Whatever is left at the end has not been understood."""
    return list(filter(index.remove, list(index.match(subject, predicate, value))))


def old_header(journal: Journal) -> dict[str, Any]:
    """Return the header, which still has the keys that only format 1 knew. Whoever converts one removes it."""
    return cast(dict[str, Any], journal.header)
