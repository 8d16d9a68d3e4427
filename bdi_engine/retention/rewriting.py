"""Deletes beliefs from the journal, for erasing and pruning."""

from collections.abc import Collection

from bdi_engine.journal.columns import Node
from bdi_engine.rdf.terms import Term
from bdi_engine.record.mapping import MAPPINGS
from bdi_engine.record.record import Record


def delete_beliefs(record: Record, beliefs: Collection[Term], states: Collection[Term]) -> None:
    """Delete these beliefs, the links to them, and the nodes that served only them.

    Of world states, only those in `states` may go.
    """
    journal = record.journal
    record.gather()
    gone = {*beliefs, *(row.part for belief in beliefs for row in journal.parts.where(belief=belief))}
    for belief in gone:
        journal.said.replace(belief, ())
    # Each kind is only there for the sake of those before it.
    for serving in (
        {row.iri for row in journal.processes.where(kind="belief")},
        states,
        journal.justifications.all_keys(),
    ):
        used = {value for subject, _, value in record.graph.match(None, None, None) if subject not in gone}
        gone.update(set(serving) - used)
    for table in (*(journal.table(mapping.table) for mapping in MAPPINGS), *journal.bookkeeping()):
        links = [column.name for column in table.columns if column.type == Node]
        lists = [column.name for column in table.columns if column.type == tuple[Node, ...]]
        for row in list(table):
            if any(getattr(row, name) in gone for name in links):
                table.delete(table.key_of(row))
            elif lists:
                kept = {name: tuple(node for node in getattr(row, name) if node not in gone) for name in lists}
                table.update(table.key_of(row), **kept)
    for entry in list(record.index.match(None, None, None)):  # INTERIM
        if entry[0] in gone or entry[2] in gone:
            record.index.remove(entry)
