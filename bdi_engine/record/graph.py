"""The rows of the record, read as a graph. It serves code that handles every kind of node alike."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import Any

from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Description, in_batches
from bdi_engine.rdf.terms import RDF, Term, Triple
from bdi_engine.record.mapping import KINDS, MAPPINGS, PREDICATES, TIME_LINKS, TableMapping, describe_time, kind_of

_BATCH = 5000  # nodes that are described at once
_REMEMBERED_TIMES = 200_000


def agent_of(journal: Journal) -> Term:
    """Return the agent's IRI. Until an agent file names the agent, the store has a nameless one."""
    return str(journal.header.get("agent") or f"<{journal.namespace}agent>")


class RecordGraph:
    """Shows the triples of `mapping.py`, with uncommitted changes.

    A search by value goes through a whole table unless its field has an index, and finds no intervals or instants.
    Nodes that are `known` need not be looked up.
    """

    def __init__(self, journal: Journal, known: dict[Term, Description] | None = None) -> None:
        self._journal, self._namespace, self._known = journal, journal.namespace, known or {}

    def describe(self, subject: Term) -> Description:
        """Return all that is said of a node."""
        return self._described(subject, None)

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        return self._described(subject, predicate).get(predicate, ())

    def value(self, subject: Term, predicate: Term) -> Term | None:
        """Return one value of a property, or None if it has none."""
        return next(iter(self.objects(subject, predicate)), None)

    def has_subject(self, subject: Term) -> bool:
        return bool(self.objects(subject, RDF.type))

    def subjects(self, predicate: Term, value: Term) -> Iterator[Term]:
        return (subject for subject, _, _ in self.match(None, predicate, value))

    def __contains__(self, triple: Triple) -> bool:
        return triple[2] in self.objects(triple[0], triple[1])

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if subject is not None:
            yield from _matching(subject, self._described(subject, predicate), predicate, value)
            return
        agent = agent_of(self._journal)
        for mapping in MAPPINGS:
            if predicate is None or predicate in mapping.predicates:
                for row in self._candidates(mapping, predicate, value):
                    said: Description = {}
                    mapping.describe(row, said, agent, self._namespace)
                    yield from _matching(mapping.node_of(row), said, predicate, value)

    def nodes(self) -> Iterator[Term]:
        """Yield every node that has a row.

        All kinds advance at the same pace, oldest first, so most of what a node refers to comes near it.
        """
        tables = [self._journal.table(first.table) for first, *_ in KINDS.values()]
        paces = [1 / max(1, sum(1 for _ in table.all_keys())) for table in tables]
        kinds = (zip(count(0, pace), table.all_keys(by_age=True)) for table, pace in zip(tables, paces, strict=True))
        return (node for _, node in heapq.merge(*kinds))

    def describe_committed(self, nodes: Iterable[Term]) -> Iterator[dict[Term, Description]]:
        """Describe many nodes as they were committed, a batch at a time.

        An interval or instant comes with the first batch that refers to it, and in a very long record also later.
        """
        seen = set[Term]()
        for batch in map(self._committed, in_batches(nodes, _BATCH)):
            if len(seen) > _REMEMBERED_TIMES:
                seen.clear()
            for link in TIME_LINKS:
                times = {time for said in batch.values() for time in said.get(link, ())} - seen
                batch |= self._committed(sorted(times))
                seen |= times
            yield batch

    def referred_to(self, batch: dict[Term, Description], links: Collection[Term]) -> dict[Term, Description]:
        """Describe, as they were committed, the nodes outside a batch that it refers to by these properties."""
        values = {value for said in batch.values() for link in said if link in links for value in said[link]}
        return self._committed(value for value in values.difference(batch) if value.startswith(self._namespace, 1))

    def around(self, batch: dict[Term, Description]) -> "RecordGraph":
        """Return the committed record, with a batch and all that it refers to at hand."""
        # A journal keeps each row that it looks up, so every batch gets its own.
        return RecordGraph(self._journal.committed(), batch | self.referred_to(batch, PREDICATES))

    def _committed(self, nodes: Iterable[Term]) -> dict[Term, Description]:
        """Describe nodes by one query a table, which is several times quicker than to look each up."""
        agent, namespace = agent_of(self._journal), self._namespace
        described: dict[Term, Description] = {}
        by_kind: dict[str, list[Term]] = {}
        for node in nodes:
            by_kind.setdefault(kind := kind_of(node, namespace), []).append(node)
            described[node] = {} if kind in KINDS else describe_time(node, namespace)
        for kind, members in by_kind.items():
            for mapping in KINDS.get(kind, ()):
                for row in self._journal.table(mapping.table).committed_among(members):
                    mapping.describe(row, described[mapping.node_of(row)], agent, namespace)
        return described

    def _described(self, subject: Term, predicate: Term | None) -> Description:
        """Describe a node from all its tables, or from those that have a property."""
        if known := self._known.get(subject):
            return known
        if (mappings := KINDS.get(kind_of(subject, self._namespace))) is None:
            return describe_time(subject, self._namespace)
        said: Description = {}
        for mapping in mappings:
            if predicate is None or predicate in mapping.predicates:
                for row in self._rows(mapping, subject):
                    mapping.describe(row, said, agent_of(self._journal), self._namespace)
        return said

    def _rows(self, mapping: TableMapping, node: Term) -> Iterable[Any]:
        table = self._journal.table(mapping.table)
        if mapping.row_class.KEY > 1:
            return table.where(**{mapping.node_field: node})
        return (row,) if (row := table.get(node)) else ()

    def _candidates(self, mapping: TableMapping, predicate: Term | None, value: Term | None) -> Iterable[Any]:
        """Return the rows of a table that may have a statement."""
        table, name = self._journal.table(mapping.table), mapping.field_of.get(predicate or "")
        if value is None or predicate is None:
            return table
        if predicate == RDF.type and mapping.of_class:
            return table if value == mapping.of_class else ()
        if name is None or name in mapping.many:
            return table
        try:
            return table.where(**{name: mapping.fields[name].form.from_term(value)})
        except ValueError:  # no value of this field looks like that
            return ()


def _matching(subject: Term, said: Description, predicate: Term | None, value: Term | None) -> list[Triple]:
    predicates = said if predicate is None else (predicate,)
    return [(subject, p, o) for p in predicates for o in said.get(p, ()) if value is None or o == value]
