"""Rows under named columns, and their conversion to a text table, CSV, Excel, JSON and pandas."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypeAlias, get_args, overload

from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted
from bdi_engine.explain.picture.markup import element, html_of
from bdi_engine.garbage import reduced_gc
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.results import csv_cell

if TYPE_CHECKING:
    import pandas

Cell: TypeAlias = str | int | datetime | None
SheetFormat: TypeAlias = Literal["table", "csv", "xlsx", "json"]

_WIDEST_COLUMN = 80  # so that one long text does not widen every line
_MOST_DRAWN = 50  # rows
_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_575, 32_767  # under the headings; in a cell


class Sheet(Sequence[dict[str, Cell]]):
    """A sequence of rows, each a dictionary by column.

    `totals` are kept apart from the rows: under a table, on a sheet of their own, or beside `rows` in JSON. CSV has
    only the rows. `guard` raises InputError for a file that must not be overwritten.
    """

    def __init__(
        self,
        columns: Sequence[str],
        cells: Sequence[Sequence[Cell]],
        totals: Mapping[str, int] | None = None,
        guard: Callable[[Path], object] = bool,
    ) -> None:
        self.columns, self.cells, self.totals, self._guard = list(columns), cells, totals, guard

    @overload
    def __getitem__(self, index: int) -> dict[str, Cell]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Cell]]: ...
    def __getitem__(self, index: int | slice) -> dict[str, Cell] | list[dict[str, Cell]]:
        if isinstance(index, slice):
            return [dict(zip(self.columns, row, strict=True)) for row in self.cells[index]]
        return dict(zip(self.columns, self.cells[index], strict=True))

    def __len__(self) -> int:
        return len(self.cells)

    def __str__(self) -> str:
        return plain_table(self.columns, self.texts()) + f"\n\n{self.totals_line}" * bool(self.totals)

    @property
    def totals_line(self) -> str:
        return printable(f"Totals: {', '.join(f'{count:,} {name}' for name, count in (self.totals or {}).items())}.")

    def _repr_html_(self) -> str:
        rows = (element("tr", (element("td", _text(cell)) for cell in row)) for row in self.cells[:_MOST_DRAWN])
        head = element("tr", (element("th", name) for name in self.columns))
        count = f"The first {_MOST_DRAWN} of " * (len(self) > _MOST_DRAWN) + counted(len(self), "row")
        return html_of(element("div", element("table.tex2jax_ignore.mathjax_ignore", head, rows), element("p", count)))

    def texts(self) -> list[list[str]]:
        """Return the cells as they are printed."""
        return [list(map(_text, row)) for row in self.cells]

    def to_pandas(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ModuleNotFoundError:
            raise InputError("This needs pandas. Install it with: pip install pandas") from None
        return pandas.DataFrame(self.cells, columns=self.columns)

    def write(self, target: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Write to a stream, or replace a file. The format follows the file's name, and is otherwise `table`."""
        from bdi_engine.rdf.writing import replace_file

        if not isinstance(target, str | os.PathLike):
            target.write(self.encoded(format or "table"))
            return
        path = Path(target)
        self._guard(path)
        content = self.encoded(format or format_for(path))
        with replace_file(path) as stream:
            stream.write(content)

    @reduced_gc()
    def encoded(self, format: str) -> bytes:
        """Return the content of a file in this format."""
        match format.lower():
            case "table":
                return f"{self}\n".encode()
            case "csv":  # without the byte order mark, Excel takes UTF-8 for the machine's own encoding
                lines = (",".join(map(csv_cell, row)) + "\r\n" for row in (self.columns, *self.texts()))
                return "".join(lines).encode("utf-8-sig")
            case "json":
                return "".join(self._json()).encode()
            case "xlsx":
                return self._xlsx()
        raise InputError(f"{printable(format)} is not a format. Choose from: {', '.join(get_args(SheetFormat))}.")

    def _json(self) -> Iterator[str]:
        encode = json.JSONEncoder(default=datetime.isoformat).encode
        yield "[" if self.totals is None else f'{{"totals": {encode(self.totals)}, "rows": ['
        yield ",".join(f"\n{encode(row)}" for row in self)
        yield "\n]\n" if self.totals is None else "\n]}\n"

    def _xlsx(self) -> bytes:
        from xlsxwriter import Workbook

        if len(self) > _EXCEL_ROWS:
            raise InputError(f"Excel takes {_EXCEL_ROWS:,} rows, and these are {len(self):,}. Narrow them, or use csv.")
        with Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
            self._fill(book, "Rows")
            if self.totals is not None:
                Sheet(("total", "number"), list(self.totals.items()))._fill(book, "Totals")
        return stream.getvalue()

    def _fill(self, book: Any, name: str) -> None:
        """Add a worksheet. Each cell is written by its type, so no text is taken for a formula, number or link."""
        sheet = book.add_worksheet(name)
        in_zone = cache(lambda zone: book.add_format({"num_format": f'yyyy-mm-dd hh:mm:ss "{zone}"'}))

        @lru_cache(maxsize=256)
        def as_date(time: datetime, offset: object) -> tuple[float, object]:
            return (time.replace(tzinfo=None) - _EXCEL_EPOCH) / timedelta(days=1), in_zone(time.tzname())

        sheet.write_row(0, 0, self.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(self), len(self.columns) - 1)
        for place, texts in enumerate(zip(self.columns, *self.cells[:200], strict=True)):
            sheet.set_column(place, place, min(max(len(_text(text)) for text in texts) + 3, _WIDEST_COLUMN))
        for number, row in enumerate(self.cells, 1):
            for place, cell in enumerate(row):
                if isinstance(cell, str):
                    if len(cell) > _EXCEL_CHARACTERS:
                        cell = f"{cell[: _EXCEL_CHARACTERS - 10]}... (cut)"
                    if cell.startswith("<r>"):  # the library would pass this on as markup
                        sheet.write_rich_string(number, place, "<", "r", cell[2:])
                    elif cell:
                        sheet.write_string(number, place, cell)
                elif isinstance(cell, datetime):
                    sheet.write_number(number, place, *as_date(cell, cell.utcoffset()))
                elif cell is not None:
                    sheet.write_number(number, place, cell)


def format_for(path: Path) -> SheetFormat:
    """Return the format that a file's name asks for."""
    by_suffix: dict[str, SheetFormat] = {".csv": "csv", ".xlsx": "xlsx", ".json": "json", ".txt": "table"}
    if found := by_suffix.get(path.suffix.lower()):
        return found
    raise InputError(f"{printable(path.name)} does not end in {', '.join(by_suffix)}. Rename it, or give a format.")


def plain_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return one line for each row, in columns."""
    lines = [headings, *(list(map(printable, row)) for row in rows)]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else cell.isoformat(timespec="seconds") if isinstance(cell, datetime) else str(cell)
