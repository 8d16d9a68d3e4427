"""Reads records: those of JSON and JSON Lines, Python's mappings, and the rows of a data frame."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from itertools import chain
from typing import Any

from bdi_engine.rdf.syntax.faults import MAX_NESTING
from bdi_engine.tables.table import Table, Typed, cells_of, folded, is_filled, limited, refusal, shown, title_of

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_Record = dict[str, Any]


def json_documents(text: str, name: str) -> dict[int, Any]:
    """Parse one JSON document, or several in a row, and return each by its line. Numbers keep their digits."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> _Record:
        if len(found := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise refusal(name, f'an object has the key "{key}" twice')
        return found

    def documents() -> Iterator[tuple[int, Any]]:
        line, end, last = 1, 0, 0
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            if not (lines := text.count("\n", last, start)) and end:
                raise json.JSONDecodeError("Extra data", text, start)
            document, end = decoder.raw_decode(text, start)
            line, last = line + lines, start
            yield line, document

    text = text.replace("\r\n", "\n").replace("\r", "\n")
    number = partial(Typed, "number")
    decoder = json.JSONDecoder(parse_float=number, parse_int=number, object_pairs_hook=without_repeats)
    try:
        return dict(limited(documents(), name))
    except json.JSONDecodeError as error:
        raise refusal(f"{name}, line {error.lineno}, column {error.colno}", f"this is not JSON ({error.msg})") from None
    except RecursionError:
        raise refusal(name, f"it is nested deeper than the limit of {MAX_NESTING}") from None


def read_json(documents: dict[int, Any], name: str, path: str | None) -> Table:
    """`path` has the keys that lead to the records, joined by dots."""
    if len(documents) > 1:
        rows = ((line, record) for line, each in documents.items() for record in _records(each, name, path))
        return _table(rows, name, "line")
    return _table(enumerate(_records(list(documents.values()), name, path), 1), name, "record")


def read_rows(rows: Any, name: str, path: str | None) -> Table:
    """Read a data frame of pandas, Polars or Arrow, one mapping, or any iterable of mappings."""
    if hasattr(rows, "iloc") and hasattr(rows, "columns"):
        frame = rows.reset_index(allow_duplicates=True) if any(rows.index.names) else rows
        limited(range(len(frame)), name, len(frame.columns))
        filled = frame.notna().any(axis=1).to_numpy()
        frame, numbers = frame[filled], [number for number, has_any in enumerate(filled, 1) if has_any]

        def column(at: int) -> list[Any]:
            values = frame.iloc[:, at]
            return cells_of(None if is_missing else v for v, is_missing in zip(values, values.isna(), strict=True))

        return Table(name, list(map(title_of, frame.columns)), numbers, column)
    for method in ("to_dicts", "to_pylist"):
        rows = getattr(rows, method)() if hasattr(rows, method) else rows
    items = [rows] if isinstance(rows, Mapping) else rows
    return _table(enumerate((record for item in items for record in _records(item, name, path)), 1), name, "row")


def find_records(document: Any, depth: int = 0) -> tuple[int, str]:
    """Return the length of the longest list of objects that a document holds, and the path to it."""
    if isinstance(document, list):
        return sum(isinstance(item, dict) for item in document), ""
    inside = document.items() if isinstance(document, dict) and depth < MAX_NESTING else ()
    found = ((count, f"{key}.{path}".rstrip(".")) for key, v in inside for count, path in [find_records(v, depth + 1)])
    return max(found, key=lambda each: each[0], default=(0, ""))


def _records(value: Any, name: str, path: str | None, depth: int = 0) -> Iterator[_Record]:
    """Yield the records at a path, flattened. Each also has the keys of the objects around it, after `../`."""
    if isinstance(value, list) and depth < MAX_NESTING:
        for item in value:
            yield from _records(item, name, path, depth + 1)
        return
    if value is None and depth:  # as many services write an empty list
        return
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if not hasattr(value, "keys"):
        found = shown(value) if isinstance(value, str | Typed) else f"a {type(value).__name__}"
        raise refusal(name, f"each record must be an object with keys (a mapping, in Python), and one is {found}")
    if not path:
        yield _flattened(value, name)
        return
    for key in value:
        if folded(path) == (own := folded(key)) or folded(path).startswith(f"{own}."):
            around = _flattened({other: value[other] for other in value if other != key}, name)
            rest = folded(path)[len(own) + 1 :]
            prefix = "../" * (rest.count(".") + 1 + bool(rest))
            around = {prefix + title: cell for title, cell in around.items()}
            yield from (record | around for record in _records(value[key], name, rest, depth + 1))
            return
    keys = ", ".join(map(str, list(value)[:30])) or "nothing"
    raise refusal(name, f'the records are to be under "{path}", and the object there has only {keys}')


def _flattened(record: Any, name: str, prefix: str = "", depth: int = 0) -> _Record:
    """Return a record with `a.b` for the key b inside a. The objects of a list give a list for each of their keys."""
    if depth > MAX_NESTING:
        raise refusal(name, f"it is nested deeper than the limit of {MAX_NESTING}")
    found: _Record = {}
    for key in record.keys():  # noqa: SIM118 (a row of sqlite3 iterates over its values)
        value, title = record[key], f"{prefix}{key}"
        if type(value) in (str, Typed) and title not in found:
            found[title] = value
            continue
        inner: _Record = {}
        if isinstance(value, Mapping) and value:
            inner = _flattened(value, name, f"{title}.", depth + 1)
        elif isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            for item in value:
                for inner_title, cell in _flattened(item, name, f"{title}.", depth + 1).items():
                    inner.setdefault(inner_title, []).append(cell)
        else:
            inner[title] = None if isinstance(value, Mapping) else value
        if twice := found.keys() & inner.keys():
            raise refusal(name, f'a record has two values for "{min(twice)}"')
        found |= inner
    return found


def _table(numbered: Iterable[tuple[int, _Record]], name: str, unit: str) -> Table:
    rows = [row for row in limited(numbered, name) if any(map(is_filled, row[1].values()))]
    spellings: dict[str, list[str]] = {}
    for key in dict.fromkeys(chain.from_iterable(record for _, record in rows)):
        spellings.setdefault(folded(key), []).append(key)
    keys = list(spellings.values())

    def column(at: int) -> list[Any]:
        if len(keys[at]) == 1:
            return cells_of(record.get(keys[at][0]) for _, record in rows)
        found = ([record[key] for key in keys[at] if key in record] or [None] for _, record in rows)
        return cells_of(
            one[0] if len(one) == 1 else Typed("unusable", "given twice, in two spellings") for one in found
        )

    return Table(name, [each[0] for each in keys], [n for n, _ in rows], column, unit=unit, has_header=False)
