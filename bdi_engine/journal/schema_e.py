"""INTERIM: tables that will be moved into `schema.py`."""

from bdi_engine.journal.columns import Node, Row
from bdi_engine.journal.table import TableOf


class DoubtRow(Row, frozen=True):
    """A functional value that a desire's open call, or the rest of its plan, is to set. No other task may set it."""

    KEY, INDEXES = 2, ("desire",)
    ERASABLE = False  # a source that an open call needs cannot be erased
    slot: str  # a subject and a property, with a space between
    desire: Node


class TablesE:
    """Declare each as `name = TableOf(RowClass)`."""

    doubts = TableOf(DoubtRow)
