"""Inserts rows into SQLite, with as few statements and bound values as possible."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from bdi_engine.journal.database import Database

FEW_ROWS = 8
_ROWS_AT_ONCE = (64, FEW_ROWS)  # many in one statement take half the time


def insert(database: Database, table: str, columns: Mapping[str, Sequence[object]], count: int, then: str = "") -> None:
    """Insert `count` rows, given by column, inside `transaction`. `then` says what to do on a conflict.

    A column that has one value for all the rows need only list it once.
    """
    done = 0
    if count >= FEW_ROWS:
        shared = {name: values[0] for name, values in columns.items() if len(values) == 1}
        own = {name: values for name, values in columns.items() if name not in shared}
        flat, first, width = [*range(len(own))] * count, list(shared.values()), len(own)
        for place, values in enumerate(own.values()):
            flat[place::width] = values
        for size in _ROWS_AT_ONCE:
            if starts := range(done, count - size + 1, size):
                sql = insert_statement(table, (*shared, *own), len(shared), size, then)
                database.run_for_each(sql, (first + flat[at * width : (at + size) * width] for at in starts))
                done = starts[-1] + size
    if done < count:
        rest = [values[done:] or values for values in columns.values()] if done else columns.values()
        database.run_for_each(insert_statement(table, tuple(columns), 0, 1, then), _by_row(rest, count - done))


def _by_row(columns: Iterable[Sequence[object]], count: int) -> Iterable[Sequence[object]]:
    """Return `count` rows from columns such as `insert` takes."""
    return zip(*(columns if count == 1 else ([*c] * count if len(c) == 1 else c for c in columns)), strict=True)


@lru_cache(maxsize=512)
def insert_statement(table: str, columns: tuple[str, ...], shared: int, rows: int, then: str) -> str:
    """Return the SQL for so many rows, whose first `shared` columns are bound once."""
    names = ", ".join(f'"{name}"' for name in columns)
    marks = ",".join(f"?{place + 1}" if place < shared else "?" for place in range(len(columns)))
    # A failure ends the transaction, so OR FAIL spares SQLite the means to undo one statement.
    return f"INSERT OR FAIL INTO {table} ({names}) VALUES {','.join([f'({marks})'] * rows)} {then}"
