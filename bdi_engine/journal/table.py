"""A table of typed rows, whose changes gather in memory until the journal commits."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, Generic, TypeVar

from msgspec.structs import astuple, replace

from bdi_engine.journal.columns import (
    Codec,
    Interned,
    Json,
    Row,
    columns_of,
    document_codec,
    name_codec,
    node_codec,
    to_json,
)
from bdi_engine.journal.database import Database
from bdi_engine.journal.table_writer import TableWriter
from bdi_engine.journal.terms import Terms, id_of, text_of

R = TypeVar("R", bound=Row)

# More are dropped at a commit, which keeps those that it wrote. A run comes back to its rows, so it may keep more.
_CACHED_ROWS, _CACHED_ROWS_IN_A_RUN = 5000, 50_000


def create_table(name: str, row_class: type[Row]) -> Iterator[str]:
    """Yield the SQL that makes a table and its indexes."""
    columns = columns_of(row_class)
    declared = ", ".join(f'"{c.name}" {c.sql_type}{"" if c.is_optional else " NOT NULL"}' for c in columns)
    key = _quoted(column.name for column in columns[: row_class.KEY])
    yield f"CREATE TABLE {name} ({declared}, PRIMARY KEY ({key})){'' if _has_row_ids(row_class) else ' WITHOUT ROWID'}"
    for fields in map(str.split, row_class.INDEXES):
        is_sparse = any(column.is_optional for column in columns if column.name == fields[0])
        condition = f' WHERE "{fields[0]}" IS NOT NULL' * is_sparse
        yield f"CREATE INDEX {name}_by_{'_'.join(fields)} ON {name} ({_quoted(fields)}){condition}"


class Table(Generic[R]):
    """Rows by key, with a cache. Reads see uncommitted changes. A key of several fields is a tuple."""

    def __init__(self, database: Database, terms: Terms, name: str, row_class: type[R], namespace: str) -> None:
        self.name, self.row_class, self._namespace = name, row_class, namespace
        self._database, self._terms = database, terms
        self.columns = columns = columns_of(row_class)
        self._fields = tuple(column.name for column in columns)
        self._key_fields = self._fields[: row_class.KEY]
        self.key_of: Callable[[R], Any] = attrgetter(*self._key_fields)
        self._codecs = _codecs(row_class, namespace, for_backup=False)
        self._decoders = [(self._fields.index(field), codec.decode) for field, codec in self._codecs.items()]
        self.changed: dict[Any, R | None] = {}  # None: deleted
        self._changed_by: dict[tuple[str, ...], tuple[Callable[[R], Any], dict[Any, dict[Any, R]]]] = {}
        self._cache: dict[Any, R | None] = {}  # as committed
        self._prefetched: dict[Any, list[R]] = {}  # committed rows, by their first field
        # A table that begins empty is all in the cache from then on, so a miss need not ask the database.
        self._is_empty = self._cache_is_whole = not database.run(f"SELECT 1 FROM {name} LIMIT 1")

    def get(self, key: Any) -> R | None:
        if key in self.changed:
            return self.changed[key]
        if self._cache_is_whole or key in self._cache:
            return self._cache.get(key)
        values = self._encoded(self._key_fields, key if len(self._key_fields) > 1 else (key,))
        stored = self._database.run(_select(self.name, self.row_class, self._key_fields, ()), values)
        row = self._cache[key] = self._decoded(stored[0]) if stored else None
        return row

    def __getitem__(self, key: Any) -> R:
        if (row := self.changed.get(key) or self.get(key)) is None:
            raise KeyError(f"{self.name} has no row {key}")
        return row

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[R]:
        """Yield every row, in no particular order."""
        return self.where()

    def __bool__(self) -> bool:
        return any(self.changed.values()) or any(self._stored((), (), (), []))

    def where(self, **equal: object) -> Iterator[R]:
        """Yield the rows whose fields have these values, in no particular order. None is not a value to look for."""
        fields, values = tuple(equal), tuple(equal.values())
        changed = self._changed_where(fields, values)
        return iter(changed) if self._is_empty else chain(changed, self._stored(fields, values, (), changed))

    def all_keys(self, *, by_age: bool = False) -> Iterator[Any]:
        """Yield the key of every row, which must be one field. `by_age` orders the committed ones roughly so."""
        changed, (field,) = dict(self.changed), self._key_fields
        yield from (key for key, row in changed.items() if row)
        decode = self._codecs[field].decode if field in self._codecs else lambda key: key
        age = "rowid" if _has_row_ids(self.row_class) else f'"{field}"'  # counted nodes sort by their count
        sql = f"SELECT {_read(self.row_class, (field,))} FROM {self.name}{f' ORDER BY {age}' * by_age}"
        stored = (decode(key) for (key,) in self._database.select(sql))
        yield from (key for key in stored if key not in changed)

    def ordered(self, by: str, /, *, reverse: bool = False, **equal: object) -> Iterator[R]:
        """Like `where`, but in the order of the fields named in `by`, which must not be nodes, interned or None."""
        fields, values, order = tuple(equal), tuple(equal.values()), tuple(by.split())
        changed = sorted(self._changed_where(fields, values), key=attrgetter(*order), reverse=reverse)
        stored = self._stored(fields, values, tuple(f'"{field}"{" DESC" * reverse}' for field in order), changed)
        return heapq.merge(changed, stored, key=attrgetter(*order), reverse=reverse) if changed else stored

    def committed_among(self, firsts: Collection[Any], field: str | None = None) -> list[R]:
        """Return, by one query and past the cache, the committed rows whose first field, or `field`, is among these."""
        if self._is_empty:
            return []
        first = field or self._fields[0]
        listed = to_json(list(map(self._codecs[first].encode, firsts) if first in self._codecs else firsts))
        sql = f'{_select(self.name, self.row_class, (), ())} AND "{first}" IN (SELECT value FROM json_each(?))'
        return list(map(self._decoded, self._database.run(sql, (listed,))))

    @contextmanager
    def prefetching(self, firsts: Collection[Any]) -> Iterator[list[R]]:
        """Read the committed rows whose first field is among these at once, for look-ups inside the block."""
        rows, first_of = self.committed_among(firsts), attrgetter(self._fields[0])
        if len(self._key_fields) == 1:
            self._cache.update(zip(map(first_of, rows), rows, strict=True))
        self._prefetched = {first: [] for first in firsts}
        for row in rows:
            self._prefetched[first_of(row)].append(row)
        try:
            yield rows
        finally:
            self._prefetched = {}

    def put(self, row: R) -> None:
        """Add a row, in place of any with the same key."""
        key = self.key_of(row)
        if self._changed_by:
            self._reindex(key, row)
        self.changed[key] = row

    def add(self, row: R) -> bool:
        """Like `put`, but change nothing if the table has this very row. Return whether it changed."""
        if is_new := self.get(self.key_of(row)) != row:
            self.put(row)
        return is_new

    def update(self, key: Any, /, **changes: object) -> None:
        """Change some fields of a row."""
        if (row := replace(old := self[key], **changes)) != old:
            self.put(row)

    def delete(self, key: Any) -> bool:
        """Delete a row if it is there, and return whether it was."""
        if was_there := key in self:
            self._reindex(key, None)
            self.changed[key] = None
        return was_there

    def delete_where(self, **equal: object) -> list[R]:
        """Delete the rows that `where` finds, and return them."""
        rows = list(self.where(**equal))
        for row in rows:
            self._reindex(key := self.key_of(row), None)
            self.changed[key] = None
        return rows

    def write(self) -> None:
        """Write the changes, inside the journal's transaction."""
        self._writer.write(self.changed, self._cache, is_empty=self._is_empty)

    @cached_property
    def _writer(self) -> TableWriter:
        return TableWriter(self._database, self._terms, self.name, self.row_class, self._codecs)

    def settle(self, *, in_a_run: bool) -> None:
        """Forget the changes, which have been committed."""
        if self._is_empty or len(self._cache) > (_CACHED_ROWS_IN_A_RUN if in_a_run else _CACHED_ROWS):
            self._cache, self._cache_is_whole = self.changed, self._is_empty
        else:
            self._cache |= self.changed
        self._is_empty = self._is_empty and not any(self.changed.values())
        self.changed, self._changed_by = {}, {}

    def as_json(self, row: R) -> str:
        """Return a row as a backup has it: a JSON array of its columns, with nothing numbered or abbreviated."""
        codecs = _codecs(self.row_class, self._namespace, for_backup=True)
        pairs = zip(self._fields, astuple(row), strict=True)
        return to_json([codecs[name].encode(v) if name in codecs and v is not None else v for name, v in pairs])

    def from_json(self, text: str) -> R:
        codecs = _codecs(self.row_class, self._namespace, for_backup=True)
        pairs = zip(self._fields, Json[Any](text).read(), strict=True)
        return self.row_class(*(codecs[name].decode(v) if name in codecs and v is not None else v for name, v in pairs))

    def _stored(
        self, fields: tuple[str, ...], values: tuple[object, ...], order: tuple[str, ...], seen: list[R]
    ) -> Iterator[R]:
        """Yield the committed rows that match, as they are by the time they are read, other than those `seen`."""
        if self._is_empty:
            return
        changed, key_of = self.changed, self.key_of
        seen_keys = set(map(key_of, seen))
        if self._prefetched and fields == self._fields[:1] and values[0] in self._prefetched and not order:
            rows: Iterable[R] = self._prefetched[values[0]]
        else:
            sql = _select(self.name, self.row_class, fields, order)
            rows = map(self._decoded, self._database.select(sql, self._encoded(fields, values)))
        for row in rows:
            if (key := key_of(row)) not in changed and key not in seen_keys:
                yield row
            elif key not in seen_keys and (new := changed[key]) and values == tuple(getattr(new, f) for f in fields):
                yield new

    def _changed_where(self, fields: tuple[str, ...], values: tuple[object, ...]) -> list[R]:
        if not (fields and self.changed):
            return [row for row in self.changed.values() if row]
        if fields not in self._changed_by:
            values_of, index = self._changed_by[fields] = attrgetter(*fields), {}
            for key, row in self.changed.items():
                if row:
                    index.setdefault(values_of(row), {})[key] = row
        found = self._changed_by[fields][1].get(values if len(values) > 1 else values[0])
        return list(found.values()) if found else []

    def _reindex(self, key: Any, row: R | None) -> None:
        old = self.changed.get(key)
        for values_of, index in self._changed_by.values():
            if old:
                del index[values_of(old)][key]
            if row:
                index.setdefault(values_of(row), {})[key] = row

    def _encoded(self, fields: Iterable[str], values: Iterable[object]) -> list[object]:
        codecs = self._codecs
        pairs = zip(fields, values, strict=True)
        return [codecs[name].encode(value) if name in codecs and value is not None else value for name, value in pairs]

    def _decoded(self, stored: Sequence[Any]) -> R:
        values = list(stored)
        for place, decode in self._decoders:
            if (value := values[place]) is not None:
                values[place] = decode(value)
        return self.row_class(*values)


class TableOf(Generic[R]):
    """Declares a table in the schema. It is opened at its first use."""

    def __init__(self, row_class: type[R]) -> None:
        self.row_class = row_class

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, journal: Any, owner: type) -> Table[R]:
        table: Table[R] = journal.open_table(self.name, self.row_class)
        return table


def _has_row_ids(row_class: type[Row]) -> bool:
    """A table without them needs no index for its key, but long rows waste space in it."""
    return not row_class.IS_SHORT and any(column.is_json for column in columns_of(row_class))


def _quoted(fields: Iterable[str]) -> str:
    return ", ".join(f'"{field}"' for field in fields)


@cache
def interned_fields(row_class: type[Row]) -> tuple[str, ...]:
    return tuple(column.name for column in columns_of(row_class) if column.type == Interned)


@lru_cache(maxsize=512)
def _codecs(row_class: type[Row], namespace: str, *, for_backup: bool) -> dict[str, Codec]:
    nodes = name_codec(namespace) if for_backup else node_codec(namespace)
    documents = Codec(str, Json) if for_backup else document_codec(namespace)
    return {column.name: codec for column in columns_of(row_class) if (codec := column.codec(nodes, documents))}


def _read(row_class: type[Row], fields: Iterable[str]) -> str:
    return ", ".join(text_of(f'"{f}"') if f in interned_fields(row_class) else f'"{f}"' for f in fields)


def _equal(row_class: type[Row], fields: Iterable[str]) -> str:
    return " AND ".join(f'"{f}" = {id_of() if f in interned_fields(row_class) else "?"}' for f in fields) or "true"


@cache
def _select(table: str, row_class: type[Row], fields: tuple[str, ...], order: tuple[str, ...]) -> str:
    sql = f"SELECT {_read(row_class, row_class.__struct_fields__)} FROM {table} WHERE {_equal(row_class, fields)}"
    return f"{sql} ORDER BY {', '.join(order)}" if order else sql
