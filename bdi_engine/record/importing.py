"""Turns the quads of a projection back into a journal's rows and statements, for restoring a backup."""

from collections.abc import Iterable

from bdi_engine.errors import RecordError
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.mapping import kind_of, rows_of
from bdi_engine.record.projection import GRAPH_NAMES
from bdi_engine.record.vocabulary import GRAPHS, RECORD


class ImportedRdf:
    """The world, the record and the beliefs' statements, gathered in memory."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        self.record = Graph()
        self.graphs: dict[Term | None, list[Triple]] = {}  # all but the record
        for subject, predicate, value, name in quads:
            if name == RECORD:
                self.record.add((subject, predicate, value))
            else:
                self.graphs.setdefault(name, []).append((subject, predicate, canonical(value)))

    def fill(self, journal: Journal) -> None:
        """Add it all to an empty journal. Raises RecordError if the record has something that no row can hold."""
        for graph, name in GRAPH_NAMES.items():
            for triple in self.graphs.get(name, ()):
                journal.graphs[graph].add(triple)
        for name, statements in self.graphs.items():
            if name and name not in GRAPHS:
                journal.said.add(name, statements)
        for node, said in self.record.new.items():
            if kind_of(node, journal.namespace) not in ("interval", "instant"):
                try:
                    for table, row in rows_of(node, said, journal.namespace):
                        journal.table(table).put(row)
                except ValueError as error:
                    raise RecordError(f"The record is broken at {node}: {error}.") from None
