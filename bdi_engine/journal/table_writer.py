"""Writes the changed rows of one table, with as little work for SQLite as will do."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress, repeat
from operator import is_, ne
from typing import Any

from msgspec.structs import astuple

from bdi_engine.journal.columns import Codec, Interned, Row, columns_of
from bdi_engine.journal.database import NULL, Database
from bdi_engine.journal.inserting import FEW_ROWS, insert, insert_statement
from bdi_engine.journal.terms import Terms

_Encoder = Callable[[Any], Any] | None


class TableWriter:
    """Of a row that it knows to be stored, it writes only the fields that differ, and so spares their indexes."""

    def __init__(
        self, database: Database, terms: Terms, name: str, row_class: type[Row], codecs: Mapping[str, Codec]
    ) -> None:
        self._database, self._terms, self._name, self._key_size = database, terms, name, row_class.KEY
        self._columns, self._fields = columns_of(row_class), row_class.__struct_fields__
        self._encoders: list[_Encoder] = [
            terms.id if c.type == Interned else codecs[c.name].encode if c.name in codecs else None
            for c in self._columns
        ]
        self._on_conflict = _update_on_conflict(self._fields, self._key_size)

    def write(self, changed: Mapping[Any, Row | None], stored: Mapping[Any, Row | None], *, is_empty: bool) -> None:
        """Write rows by key, inside a transaction. None is a row that is not there. `stored` may lack any key."""
        size, run = self._key_size, self._database.run_for_each
        deleted, inserted, updated = list[Any](), list[Any](), defaultdict[tuple[bool, ...], list[Any]](list)
        if is_empty:
            inserted += map(astuple, filter(None, changed.values()))
        for key, row in () if is_empty else changed.items():
            if row is None:
                deleted.append(key if size > 1 else (key,))
            elif old := stored.get(key):
                updated[tuple(map(ne, values := astuple(row), astuple(old)))].append(values)
            else:
                inserted.append(astuple(row))
        if deleted:
            run(_delete(self._name, self._fields[:size]), _encoded(deleted, self._encoders))
        for differ, rows in updated.items():
            if any(differ):
                sql, is_bound = _update(self._name, self._fields, size, differ)
                run(sql, _encoded(map(compress, rows, repeat(is_bound)), [*compress(self._encoders, is_bound)]))
        if len(inserted) >= FEW_ROWS:
            then = "" if is_empty else self._on_conflict
            insert(self._database, self._name, self._by_column(inserted), len(inserted), then)
        elif inserted:
            run(insert_statement(self._name, self._fields, 0, 1, self._on_conflict), _encoded(inserted, self._encoders))

    def _by_column(self, rows: Sequence[Sequence[Any]]) -> dict[str, Sequence[object]]:
        """Encode many rows, as `insert` takes them."""
        columns: dict[str, Sequence[object]] = {}
        for column, encode, given in zip(self._columns, self._encoders, zip(*rows, strict=True), strict=True):
            if given[0] is given[-1] and all(map(is_, given, repeat(given[0]))):
                columns[column.name] = _encoded([given[:1]], [encode])[0]
            elif column.type == Interned:
                columns[column.name] = self._terms.ids(given)
            elif column.is_optional:
                columns[column.name] = [NULL if v is None else encode(v) if encode else v for v in given]
            else:
                columns[column.name] = list(map(encode, given)) if encode else given
        return columns


def _encoded(rows: Iterable[Iterable[Any]], encoders: Sequence[_Encoder]) -> list[list[object]]:
    return [
        [NULL if value is None else encode(value) if encode else value for value, encode in zip(row, encoders)]  # noqa: B905
        for row in rows
    ]


@lru_cache(maxsize=512)
def _delete(table: str, key: tuple[str, ...]) -> str:
    return f"DELETE FROM {table} WHERE {' AND '.join(_assignments(key))}"


@lru_cache(maxsize=512)
def _update(table: str, fields: tuple[str, ...], key_size: int, differ: tuple[bool, ...]) -> tuple[str, list[bool]]:
    """Return the SQL that sets the fields that differ, and which fields it is to be given."""
    is_bound = [True] * key_size + [*differ[key_size:]]
    parts = _assignments(compress(fields, is_bound))
    return f"UPDATE OR FAIL {table} SET {', '.join(parts[key_size:])} WHERE {' AND '.join(parts[:key_size])}", is_bound


def _assignments(fields: Iterable[str]) -> list[str]:
    return [f'"{field}" = ?{place}' for place, field in enumerate(fields, 1)]


@lru_cache(maxsize=512)
def _update_on_conflict(fields: tuple[str, ...], key_size: int) -> str:
    updates = ", ".join(f'"{field}" = excluded."{field}"' for field in fields[key_size:])
    return f"ON CONFLICT DO {f'UPDATE SET {updates}' if updates else 'NOTHING'}"
