"""The contents of a format 1 store. It kept its bookkeeping in an index graph, one entry of which was its header."""

from sys import intern
from typing import Any

import pyoxigraph as ox

from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple, json_of
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.vocabulary import ENG, GRAPHS


class OldStore(ImportedRdf):
    """A format 1 store. Converters remove what they convert, so whatever is left has not been understood.

    `header` becomes the journal's own, once the keys that only format 1 knew are gone.
    """

    def __init__(self, store: ox.Store) -> None:
        super().__init__(store)
        self.index = Graph()
        for subject, predicate, value in self.statements(GRAPHS.index):
            self.index.add((intern(subject), intern(predicate), intern(value)))
        self.header: Any = next((json_of(text) for _, _, text in self.take(ENG.store, ENG.header)), {})

    def take(self, subject: Term | None, predicate: Term | None = None, value: Term | None = None) -> list[Triple]:
        """Remove and return the entries of the index that match."""
        return list(filter(self.index.remove, list(self.index.match(subject, predicate, value))))

    def take_under(self, kind: str, predicate: Term | None = None) -> list[tuple[str, Term, Term]]:
        """Like `take`, for all subjects named `eng:kind/name`. Each entry begins with just that name."""
        prefix = ENG[f"{kind}/"][:-1]
        subjects = [subject for subject in self.index.new if subject.startswith(prefix)]
        return [(name_in(s), p, o) for subject in subjects for s, p, o in self.take(subject, predicate)]


def name_in(node: Term) -> str:
    """Return the last part of `eng:kind/name`, which is usually a digest."""
    return node[:-1].rpartition("/")[2]
