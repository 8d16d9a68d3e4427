"""Reads a sheet of an Excel or OpenDocument workbook."""

import io
import re
import zlib
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

import python_calamine as calamine

from bdi_engine.rdf.syntax.faults import MAX_BYTES
from bdi_engine.tables.mapping import Dialect
from bdi_engine.tables.table import (
    EXACT_DIGITS,
    HEADER_WITHIN,
    MAX_CELLS,
    Table,
    Typed,
    Wanted,
    drop_total,
    find_header,
    folded,
    is_filled,
    refusal,
    title_of,
)

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,7})(\d{1,10})"[^>/]*>')
_BARE_FORMULA = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(data: bytes, name: str, dialect: Dialect, wanted: Wanted | None) -> Table:
    try:
        if data.startswith(b"PK"):
            _check_archive(data, name)
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheet = _sheet(book, name, dialect, wanted)
            grid = _grid(sheet)
    except calamine.PasswordError:
        raise refusal(name, "the workbook has a password. Save it without one") from None
    except (calamine.CalamineError, BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise refusal(name, f"this is no workbook, or it is cut short or damaged ({error})") from None
    with suppress(calamine.MergedCellsNotLoaded, calamine.MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            # Whether such a value is each row's, or all of theirs together, cannot be told.
            for row in grid[top + 1 : bottom + 1]:
                if left < len(row) and is_filled(grid[top][left]) and any(map(is_filled, row)):
                    row[left] = Typed("unusable", "merged with the cell above")
    if dialect.has_header:
        at, _ = find_header(grid, wanted)
        start, titles = at + (dialect.header_row_count or 1), list(map(title_of, grid[at])) if grid else []
    else:
        start, titles = dialect.skip_rows, dialect.titles_by_position(wanted)[: len(grid[0]) if grid else 0]
    rows = {number: row for number, row in enumerate(grid[start:], start + 1) if any(map(is_filled, row))}
    had_total = drop_total(rows, f"{name}, sheet {sheet.name}", dialect.total_row)
    return Table.of_rows(name, titles, dict(rows), sheet.name, had_total)


def _sheet(book: calamine.CalamineWorkbook, name: str, dialect: Dialect, wanted: Wanted | None) -> Any:
    """Return the sheet that is named, or else the one visible sheet with the wanted columns."""

    def opened(title: str) -> Any:
        try:
            return book.get_sheet_by_name(title, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(title, load_merged_cells=False)

    if dialect.sheet is not None:
        for title in book.sheet_names:
            if folded(title) == folded(dialect.sheet):
                return opened(title)
        raise refusal(name, f'there is no sheet "{dialect.sheet}". Its sheets are {", ".join(book.sheet_names)}')
    visible = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)
    sheets = [opened(each.name) for each in book.sheets_metadata if (each.visible, each.typ) == visible]
    if not (sheets := [sheet for sheet in sheets if sheet.start]):
        raise refusal(name, "the workbook is empty")
    counts = [find_header(_grid(sheet, HEADER_WITHIN), wanted)[1] for sheet in sheets]
    needed = 2 if wanted is None else len(wanted) * dialect.has_header  # a sheet of notes has one column
    fitting = [sheet.name for sheet, count in zip(sheets, counts, strict=True) if count >= needed]
    if len(fitting) > 1:
        how = "with --sheet" if wanted is None else 'in the mapping: "dialect": {"sheet": ...}'
        raise refusal(name, f"the table could be on any of the sheets {', '.join(fitting)}. Name one {how}")
    return sheets[counts.index(max(counts))]


def _grid(sheet: Any, rows: int | None = None) -> list[list[Any]]:
    cells = sheet.to_python(skip_empty_area=False, nrows=rows, preserve_errors=True)
    return [[cell if type(cell) is str else _value(cell) for cell in row] for row in cells]


def _value(cell: object) -> object:
    if isinstance(cell, float) and abs(cell) < 10**EXACT_DIGITS:
        return Typed("number", f"{cell:.{EXACT_DIGITS}g}")  # a spreadsheet shows, and saves as CSV, no more digits
    if isinstance(cell, int) and abs(cell) >= 10**EXACT_DIGITS:
        return float(cell)
    return Typed("unusable", f"the error {cell.value}") if isinstance(cell, calamine.CellError) else cell


def _check_archive(data: bytes, name: str) -> None:
    """Refuse what calamine would run out of memory on, since it fills in every empty cell, or would read as empty."""
    with ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise refusal(name, f"unpacked, it is larger than the limit of {MAX_BYTES >> 30} GiB. Split it")
        for part in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
                sheet = archive.read(part)
                cells = _FILLED_CELL.findall(sheet) or [(b"A", b"1")]
                last = max({column for column, _ in cells}, key=lambda letters: (len(letters), letters))
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
                if width * (height := max(int(row) for _, row in cells)) > MAX_CELLS:
                    reach = f"a sheet reaches to column {last.decode()} and row {height}"
                    raise refusal(name, f"{reach}, which is past the limit of {MAX_CELLS:,} cells")
                if b"</f>" in sheet and (bare := _BARE_FORMULA.search(sheet)):
                    cause = f"the formula in {bare[1].decode()} was never calculated"
                    raise refusal(name, f"{cause}. Open the workbook in a spreadsheet program, and save it")
