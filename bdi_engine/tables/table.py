"""What every reader returns: titled columns of cells, with the number of each row."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from operator import itemgetter
from typing import Any, Literal, TypeAlias, TypeVar
from uuid import UUID

from msgspec import Struct

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.syntax.faults import MAX_STATEMENTS

MAX_ROWS = 2_000_000
MAX_COLUMNS = 16_384  # as in a spreadsheet
MAX_CELLS = 2 * MAX_STATEMENTS
HEADER_WITHIN = 100  # rows from the top
EXACT_DIGITS = 15  # a float keeps any decimal of this many

_TOTAL = re.compile(r"(grand |sub)?totals?|totale?|sum|(gesamt|end)?summe|gesamt(ergebnis)?|totaal", re.IGNORECASE)
_Row = TypeVar("_Row")


class Typed(Struct, frozen=True, gc=False):
    """A cell that its source holds as something other than text, so that no format applies to it.

    `text` is as XML Schema writes it. A `float` is a binary number with more digits than can be trusted.
    """

    kind: Literal["number", "float", "boolean", "date", "dateTime", "time", "duration", "unusable"]
    text: str


Cell: TypeAlias = "str | Typed | tuple[Cell, ...] | None"
Wanted: TypeAlias = Sequence[Sequence[str]]  # for each column of a mapping, the titles that it may have


@dataclass
class Table:
    """The rows of one file, sheet or query. `column` gives the cells under the title at an index."""

    name: str
    titles: Sequence[str]
    numbers: Sequence[int]  # of the rows, as their source counts them
    column: Callable[[int], Sequence[Cell]]
    sheet: str = ""
    unit: str = "row"
    had_total: bool = False
    has_header: bool = True  # or its titles are only the keys that its records happen to have

    @classmethod
    def of_rows(
        cls, name: str, titles: Sequence[str], rows: dict[int, Sequence[Any]], sheet: str = "", had_total: bool = False
    ) -> "Table":
        return cls(
            name,
            titles,
            list(rows),
            lambda at: cells_of(map(itemgetter(at), rows.values())),
            sheet,
            had_total=had_total,
        )

    @property
    def place(self) -> str:
        return f"{self.name}, sheet {self.sheet}" if self.sheet else self.name

    def place_of(self, index: int) -> str:
        return f"{self.place}, {self.unit} {self.numbers[index]}"


def refusal(place: str, cause: str) -> InputError:
    return InputError(printable(f"{place}: {cause}.").encode(errors="backslashreplace").decode())


def shown(cell: Cell) -> str:
    """Quote a cell for a message."""
    if isinstance(cell, tuple):
        return f"[{', '.join(map(shown, cell[:5]))}{', ...' * (len(cell) > 5)}]"
    text = cell.text if isinstance(cell, Typed) else cell or ""
    return f'"{text[:80]}{"..." * (len(text) > 80)}"'


def limited(rows: Iterable[_Row], name: str, width: int = 1) -> list[_Row]:
    """Return all the rows, or refuse them as soon as they are too many."""
    most = min(MAX_ROWS, MAX_CELLS // max(width, 1))
    if len(found := list(islice(rows, most + 1))) > most:
        raise refusal(name, f"it is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it")
    return found


def cells_of(values: Iterable[object]) -> list[Cell]:
    return [value if type(value) is str else cell_of(value) for value in values]


def cell_of(value: object) -> Cell:
    """Return the cell for a Python value."""
    if value is None or isinstance(value, str | Typed):
        return value
    if isinstance(value, bool):
        return Typed("boolean", str(value).lower())
    if isinstance(value, Integral):
        return Typed("number", str(Decimal(int(value))))
    if isinstance(value, Real | Decimal | date) and value != value:  # NaN and NaT mark missing values
        return None
    if isinstance(value, Decimal):
        return Typed("number", str(value))
    if isinstance(value, float):
        short = f"{value:.{EXACT_DIGITS}g}"
        is_exact = float(short) == value and abs(value) < 10**EXACT_DIGITS
        return Typed("number", short) if is_exact else Typed("float", repr(float(value)))
    if isinstance(value, date | time):
        kind = "dateTime" if isinstance(value, datetime) else "date" if isinstance(value, date) else "time"
        return Typed(kind, value.isoformat())  # type: ignore[arg-type]
    if isinstance(value, timedelta):
        seconds = Decimal(value // timedelta(microseconds=1)) / 10**6
        return Typed("duration", f"{'-' * (seconds < 0)}PT{abs(seconds):f}S")
    if isinstance(value, UUID):
        return str(value)
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):  # NumPy's numbers and arrays
        return cell_of(plain)
    if isinstance(value, list | tuple | set | frozenset):
        return tuple(map(cell_of, value))
    return Typed("unusable", f"a value of the type {type(value).__name__}")


def is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def title_of(value: object) -> str:
    cell = cell_of(value)
    return cell.text if isinstance(cell, Typed) else " ".join(str(cell or "").replace("\ufeff", "").split())


def folded(title: str) -> str:
    """Return a title without the differences that do not count: case, spacing and Unicode composition."""
    return unicodedata.normalize("NFKC", title_of(title)).casefold()


def find_header(rows: Sequence[Sequence[object]], wanted: Wanted | None) -> tuple[int, int]:
    """Return the index of the row that has the most of the wanted titles, and how many it has.

    With none wanted, as for a draft, it is the first row that is as full as any.
    """
    titles = [[folded(title_of(cell)) for cell in row[:MAX_COLUMNS]] for row in rows[:HEADER_WITHIN]]
    # A data frame saves its index without a title.
    fullness = [sum(map(bool, row)) + (len(row) > 1 and not row[0] and all(row[1:])) for row in titles]
    if wanted is None:
        return max(enumerate(fullness), key=itemgetter(1), default=(0, 0))
    choices = [set(map(folded, each)) for each in wanted]
    counts = [sum(not choice.isdisjoint(row) for choice in choices) for row in titles]
    best = max(range(len(titles)), key=lambda at: (counts[at], not counts[at] and fullness[at]), default=0)
    return best, counts[best] if counts else 0


def drop_total(rows: dict[int, Any], place: str, is_total: bool | None) -> bool:
    """Take off a last row that is called "Total" and has a gap. Returns whether there was one.

    A supplier may have that name too, so it is refused unless `is_total` says what it is.
    """
    if is_total is False or len(rows) < 2:
        return False
    (number, last), (_, before) = islice(reversed(rows.items()), 2)
    label = title_of(next(filter(is_filled, last)))
    if not _TOTAL.fullmatch(label.rstrip(": ")) or sum(map(is_filled, last)) >= sum(map(is_filled, before)):
        return False
    if is_total is None:
        hint = 'To leave it out, put "dialect": {"totalRow": true} in the mapping, or false if it is a row like any'
        raise refusal(f"{place}, row {number}", f"{shown(label)} looks like a total. {hint}")
    del rows[number]
    return True


def missing_columns(table: Table, missing: Collection[str], unused: Collection[str]) -> InputError:
    names = ", ".join(shown(title) + did_you_mean(folded(title), map(folded, unused)) for title in missing)
    found = ", ".join(map(shown, filter(None, table.titles[:30]))) or "nothing"
    if table.has_header:
        return refusal(table.place, f"there is no column {names}. Its header has {found}")
    hint = 'If a key may be absent from all records, give its column "required": false'
    return refusal(table.place, f"no record has the key {names}. They have {found}. {hint}")
