"""Converts between a journal and the quads that it stands for, a whole store at a time."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyoxigraph as ox

from bdi_engine.errors import RecordError
from bdi_engine.journal.journal import Journal
from bdi_engine.progress import Progress, no_progress
from bdi_engine.rdf.graph import Description, in_batches
from bdi_engine.rdf.oxigraph import Quad, graph_in, statements_in
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.mapping import describe_time, kind_of, rows_of
from bdi_engine.record.projecting import GRAPH_NAMES, quads_of
from bdi_engine.record.vocabulary import GRAPHS, RECORD

_BATCH = 20_000  # nodes or statements that are held in memory at once


def stored_quads(journal: Journal) -> Iterator[Quad]:
    """Yield the committed world, definition, background, record and beliefs. Times may come more than once."""
    for graph, name in GRAPH_NAMES.items():
        yield from ((s, p, o, name) for s, p, o in journal.graphs[graph].match(None, None, None))
    record = RecordGraph(journal)
    for described in record.describe_committed(record.nodes()):
        yield from quads_of(described.items())
    yield from journal.said.committed(journal.beliefs.all_keys())


class ImportedRdf:
    """The world, the record and the beliefs in an Oxigraph store. Changes to `record` are made only in the journal."""

    def __init__(self, store: ox.Store) -> None:
        self.store = store
        self.record = graph_in(store, RECORD)

    def statements(self, graph: Term | None) -> Iterator[Triple]:
        """Yield the statements of a belief, or of another graph."""
        return statements_in(self.store, graph)

    def beliefs(self) -> Iterator[Term]:
        return (name for name in map(str, self.store.named_graphs()) if name not in GRAPHS)

    def quads(self) -> Iterator[Quad]:
        """Yield those of the store's quads that `stored_quads` yields of a journal."""
        names = chain(GRAPH_NAMES.values(), [RECORD], self.beliefs())
        return ((s, p, o, name) for name in names for s, p, o in self.statements(name))

    def fill(self, journal: Journal, progress: Progress = no_progress) -> None:
        """Write it all to an empty journal, inside `Database.transaction`. Raises RecordError if no row can hold it."""

        def save() -> None:
            journal.renew_projection()
            journal.commit()

        progress("Copying the world", 0, 0)
        for graph, name in GRAPH_NAMES.items():
            for statements in in_batches(self.statements(name), _BATCH):
                for statement in statements:
                    journal.graphs[graph].add(statement)
                save()
        progress("Copying the beliefs", 0, 0)
        for beliefs in in_batches(self.beliefs(), _BATCH):
            for belief in beliefs:
                journal.said.add(belief, list(self.statements(belief)))
            save()
        found: Any = self.store.query(f"SELECT DISTINCT ?node {{ GRAPH {RECORD} {{ ?node ?property ?value }} }}")
        changed = {**self.record.added, **self.record.new}
        nodes = list(dict.fromkeys(chain((str(node) for (node,) in found), changed)))
        for start in range(0, len(nodes), _BATCH):
            progress("Copying the record", start, len(nodes))
            stored = graph_in(self.store, RECORD)  # with a cache for this batch only
            for node in nodes[start : start + _BATCH]:
                _put(journal, node, (self.record if node in changed else stored).describe(node))
            save()
        save()


def _put(journal: Journal, node: Term, said: Description) -> None:
    try:
        if kind_of(node, journal.namespace) not in ("interval", "instant"):
            for table, row in rows_of(node, said, journal.namespace):
                journal.table(table).put(row)
        elif said != describe_time(node, journal.namespace):
            raise ValueError("it is not the time that its name says")
    except ValueError as error:
        raise RecordError(f"The record is broken at {node}: {error}.") from None
