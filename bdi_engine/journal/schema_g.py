"""INTERIM: tables that will be moved into `schema.py`."""

from bdi_engine.journal.columns import Row
from bdi_engine.journal.table import TableOf


class LostCallRow(Row, frozen=True):
    """A call that the call log has and the record does not, because the store was put back to an earlier state."""

    ERASABLE = False
    position: str  # stands for the first, second or later call for one goal and the same things
    key: str
    failed: bool


class TablesG:
    lost_calls = TableOf(LostCallRow)
