"""Fetches all the rows of a query, even from a store that silently caps its answers.

Nothing in a list of rows says that none is missing. So each request also asks for their number, which the store works
out from the same data, and a cap leaves either fewer rows than that or no number.
"""

import math
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bdi_engine.rdf.syntax.faults import MAX_STATEMENTS
from bdi_engine.rdf.terms import XSD, Term, datatype_of, is_blank, is_literal, literal, text_of
from bdi_engine.remote.endpoint import Endpoint, Row

_ATTEMPTS = 3
_MAX_PAGES = 1000
_DIGITS = 11  # of a row's hash that count in the checksum, which must fit in 64 bits
_TERM_AS_TEXT = ', COALESCE(MD5(STR({0})), "-"), COALESCE(LANG({0}), "<"), COALESCE(STR(DATATYPE({0})), "")'
_COUNT, _SUM, _HASH, _NONE = (f"?bdi_engine_{name}" for name in ("count", "sum", "hash", "none"))
# Virtuoso rounds a double to 6 digits in results and to 16 in STR, so its text is asked for, with what that lacks.
_REST = f"STR({{0}} - {XSD.double}(STR({{0}})))"
_DIGITS_OF = f'IF(DATATYPE({{0}}) IN ({XSD.double}, {XSD.float}), CONCAT(STR({{0}}), " ", {_REST}), "")'


@dataclass(frozen=True)
class Selection:
    """The parts of a SELECT query, from which the queries that count it and page it are built."""

    body: str  # what follows WHERE
    columns: Sequence[str]
    prologue: str = ""
    dataset: str = ""
    distinct: bool = True

    def subquery(self, body: str | None = None) -> str:
        """Return the selection as a subquery. DISTINCT goes outside, where it does not change what a LIMIT counts."""
        rows = f"{{ SELECT {' '.join(self.columns) or _NONE} WHERE {body or self.body}\n}}"
        return f"{{ SELECT DISTINCT {' '.join(self.columns) or _NONE} WHERE {rows} }}" if self.distinct else rows

    def with_digits(self, pattern: str) -> str:
        """Add to a pattern a column with each floating-point value's full digits, which `_unrounded` reads."""
        return pattern + "".join(f" BIND({_DIGITS_OF.format(c)} AS {c}_bdi_engine_digits)" for c in self.columns)

    def query(self, pattern: str, projection: str = "*") -> str:
        return f"{self.prologue}SELECT {projection} {self.dataset}WHERE {{ {pattern} }}"


def counted_rows(endpoint: Endpoint, selection: Selection, counted: str | None = None) -> tuple[list[Row], int | None]:
    """Return the rows of one request, and the store's count of them. `counted` is another body to count.

    The rows are complete only if there are as many as the count.
    """
    count = f"{{ SELECT (COUNT(*) AS {_COUNT}) WHERE {selection.subquery(counted)} }}"
    answer = endpoint.select(selection.query(f"{count} UNION {{ {selection.with_digits(selection.subquery())} }}"))
    rows = [_unrounded(row) for row in answer if _COUNT not in row]
    if selection.distinct:
        rows = list({tuple(sorted(row.items())): row for row in rows}.values())
    return rows, _number([row for row in answer if _COUNT in row], _COUNT)


def all_rows(endpoint: Endpoint, selection: Selection) -> list[Row]:
    """Return every row, in pages if need be. Raises EndpointError if they cannot be shown to be complete."""
    rows, total = counted_rows(endpoint, selection)
    if len(rows) == total:
        return rows
    short = f"gave {len(rows):,} rows of {total:,}" if total is not None else "left rows out of its answer"
    if total is not None and len(rows) > total:
        raise endpoint.error(f"gave {len(rows):,} rows and counted {total:,}, so its answer cannot be trusted")
    size = max(len(rows), 1)
    for _ in range(_ATTEMPTS):
        if (paged := _in_pages(endpoint, selection, size, short)) is not None:
            return paged
    raise endpoint.error(
        f"{short}, and in pages they did not add up, {_ATTEMPTS} times. Its data is changing, or the query gives "
        "other rows each time. Try again, or ask for less at a time"
    )


def _in_pages(endpoint: Endpoint, selection: Selection, size: int, short: str) -> list[Row] | None:
    """Fetch rows in pages. Returns None unless they match one moment's count and checksum, since data may change."""
    parts = "".join(_TERM_AS_TEXT.format(column) for column in selection.columns)
    hashed = f'{selection.subquery()} BIND(MD5(CONCAT(""{parts})) AS {_HASH})'
    weight = f'{XSD.integer}(CONCAT("1", SUBSTR(REPLACE({_HASH}, "[^0-9]", ""), 1, {_DIGITS})))'
    summary = endpoint.select(selection.query(hashed, f"(COUNT(*) AS {_COUNT}) (SUM({weight}) AS {_SUM})"))
    total, checksum = _number(summary, _COUNT), _number(summary, _SUM)
    if total is None:
        raise endpoint.error(f"{short}, and does not say how many there are")
    if total > min(MAX_STATEMENTS, size * _MAX_PAGES):
        raise endpoint.error(f"{short}, which is past the limit of {_MAX_PAGES:,} pages. Ask for less at a time")
    found: dict[str, Row] = {}
    last = ""
    for _ in range(_MAX_PAGES):
        if len(found) >= total:
            break
        rest = selection.query(f'{selection.with_digits(hashed)} FILTER({_HASH} > "{last}")')
        page = endpoint.select(f"{rest} ORDER BY {_HASH} LIMIT {size}")
        if any(is_blank(term) for row in page for term in row.values()):
            raise endpoint.error(
                f"{short}. The rest cannot come in pages, since blank nodes keep no name from one answer to the next. "
                "Raise its cap, or ask for less at a time"
            )
        hashes = [text_of(row.pop(_HASH, '""')) for row in page]
        if not all(re.fullmatch("[0-9a-f]{32}", text) for text in hashes) or max(hashes, default="") <= last:
            break
        found.update(zip(hashes, map(_unrounded, page), strict=True))
        last = max(hashes)
    weights = (int("1" + re.sub("[^0-9]", "", text)[:_DIGITS]) for text in found)
    return list(found.values()) if (len(found), sum(weights)) == (total, checksum or 0) else None


def _unrounded(row: Row) -> Row:
    """Return a row without its columns of digits, using them to restore numbers that the store rounded."""
    return {
        name: term if (digits := row.get(f"{name}_bdi_engine_digits", '""')) == '""' else _exact(term, text_of(digits))
        for name, term in row.items()
        if not name.endswith("_bdi_engine_digits")
    }


def _exact(term: Term, digits: str) -> Term:
    with suppress(ValueError, OverflowError):
        text, rest = map(float, digits.split())
        if not is_literal(term) or not math.isfinite(text):
            return term
        size = "f" if datatype_of(term) == XSD.float else "d"
        wanted = struct.pack(size, text + rest)
        for spelling in (text_of(term), *(f"{text + rest:.{places}g}" for places in range(7, 18))):
            if struct.pack(size, float(spelling)) == wanted:
                return literal(spelling, datatype_of(term))
    return term


def _number(rows: list[Row], name: str) -> int | None:
    text = text_of(rows[0].get(name, '""')) if len(rows) == 1 else ""
    return int(text) if re.fullmatch("[0-9]{1,30}", text) else None
