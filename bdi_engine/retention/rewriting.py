"""Deletes beliefs from the journal, for erasing and pruning."""

from collections import Counter
from collections.abc import Collection, Iterator

from bdi_engine.journal.columns import Node
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import ROW_CLASSES, Nodes
from bdi_engine.rdf.terms import Term
from bdi_engine.record.mapping import MAPPINGS
from bdi_engine.record.record import Record


def delete_beliefs(record: Record, beliefs: Collection[Term], states: Collection[Term]) -> None:
    """Delete these beliefs, the links to them, and the nodes that served only them.

    Of world states, only those in `states` may go.
    """
    delete_nodes(record, with_dependents(record, beliefs, states))


def with_dependents(record: Record, beliefs: Collection[Term], states: Collection[Term]) -> set[Term]:
    """Return these beliefs with their parts, and the processes, `states` and justifications that nothing else uses."""
    journal = record.journal
    record.gather()
    gone = {*beliefs, *(row.part for belief in beliefs for row in journal.parts.where(belief=belief))}
    processes = [row.iri for row in journal.processes if row.kind == "belief"]
    # Each kind is only there for the sake of those before it.
    kinds = processes, states, list(journal.justifications.all_keys())
    serving = {node: list[Term]() for kind in kinds for node in kind}  # each with those of them that it uses
    users = Counter[Term]()
    for node, used in field_values(journal):
        if used in serving and node not in gone:
            users[used] += 1
            if node in serving:
                serving[node].append(used)
    for kind in kinds:
        for node in [node for node in kind if not users[node]]:
            gone.add(node)
            users.subtract(serving[node])
    return gone


def delete_nodes(record: Record, gone: set[Term]) -> None:
    """Delete every row that names one of these nodes, and take them out of lists. No file will keep a trace."""
    journal = record.journal
    for belief in gone.intersection(journal.beliefs.all_keys()):
        journal.said.replace(belief, ())
    for table in map(journal.table, ROW_CLASSES):
        links = [column.name for column in table.columns if column.type == Node]
        lists = [column.name for column in table.columns if column.type == Nodes]
        for row in list(table) if links or lists else ():
            if not gone.isdisjoint([getattr(row, name) for name in links]):
                table.delete(table.key_of(row))
            elif not all(gone.isdisjoint(getattr(row, name) or ()) for name in lists):
                kept = {name: tuple(node for node in getattr(row, name) or () if node not in gone) for name in lists}
                table.update(table.key_of(row), **kept)
    journal.require_compaction()


def field_values(journal: Journal) -> Iterator[tuple[Term, str]]:
    """Yield each node of the record with each text, term and document that it has."""
    for mapping in MAPPINGS:
        for row in journal.table(mapping.table):
            node = mapping.node_of(row)
            for name in mapping.fields:
                if isinstance(value := getattr(row, name), str):
                    yield node, value
                elif isinstance(value, tuple):
                    yield from ((node, each) for each in value)
