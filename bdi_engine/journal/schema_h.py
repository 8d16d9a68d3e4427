"""INTERIM: tables that will be moved into `schema.py`."""

from datetime import datetime

from bdi_engine.journal.columns import Node, Row
from bdi_engine.journal.table import TableOf
from bdi_engine.rdf.terms import Term


class DefinitionChangeRow(Row, frozen=True):
    """A time from which another agent file applied. Only a migrated store has periods that are not known."""

    ERASABLE = False
    number: int
    since: datetime
    version: Node  # if it is not known, the last that was seen in use
    is_version_known: bool = True
    is_background_known: bool = True


class BackgroundChangeRow(Row, frozen=True):
    """A statement that a change of the agent file added to the background or removed, spelt as the file had it."""

    KEY, ERASABLE = 4, False
    change: int
    subject: Term
    predicate: Term
    value: Term
    added: bool


class TablesH:
    """The tables of the agent file's history."""

    definition_changes = TableOf(DefinitionChangeRow)
    background_changes = TableOf(BackgroundChangeRow)
