"""Brings a journal of an older format up to date. Format 1 had no journal, and `format1/` upgrades that."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from bdi_engine.errors import StoreError
from bdi_engine.journal.database import Database
from bdi_engine.journal.folder import JOURNAL, format_of, holds_store, in_use, lost_data, write_format
from bdi_engine.journal.schema import FORMAT, ROW_CLASSES, VIEWS_TABLE
from bdi_engine.journal.sharing import server_of, writer_lock
from bdi_engine.journal.table import create_table


def _new_tables(*names: str) -> Iterator[str]:
    """A step that uses this must have its tables written out when one of them next changes."""
    return (sql for name in names for sql in create_table(name, ROW_CLASSES[name]))


def _from_3() -> Iterator[str]:
    yield VIEWS_TABLE
    yield from _new_tables("thresholds", "stale_entries", "standing_doubts", "standing_values")
    yield "DELETE FROM header WHERE name = 'reserved_for'"  # more is reserved now, so the next run works it all out


# By format, the SQL that leads to the next.
_STEPS: dict[int, Callable[[], Iterator[str]]] = {2: lambda: _new_tables("members"), 3: _from_3}


def upgrade_journal(folder: Path) -> None:
    """Upgrade a store's journal if it has an older format, or finish an upgrade that was cut off. Raises StoreError."""
    if not holds_store(folder) or format_of(folder) not in _STEPS:
        return
    if not (folder / JOURNAL).exists():
        raise lost_data(folder)
    if server_of(folder) or not (lock := writer_lock(folder)).acquire():
        raise in_use(folder)
    try:
        with closing(Database(folder / JOURNAL)) as database:
            while (version := database.run("PRAGMA user_version")[0][0]) in _STEPS:
                with database.transaction(durable=True):
                    for sql in (*_STEPS[version](), f"PRAGMA user_version = {version + 1}"):
                        database.run(sql)
        if version != FORMAT:
            raise lost_data(folder)
        write_format(folder)
    except OSError as error:
        raise StoreError(f"The store {folder} could not be upgraded to format {FORMAT}: {error.strerror}") from None
    finally:
        lock.release()
