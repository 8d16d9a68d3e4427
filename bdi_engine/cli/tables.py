"""Tables: ruled and wrapped on a terminal, and one plain line for each row elsewhere."""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from bdi_engine.cli.streams import data_output, say, writing_results
from bdi_engine.errors import InputError
from bdi_engine.explain.sheet import Sheet, SheetFormat, plain_table
from bdi_engine.rdf.names import printable

_MOST_RULED_ROWS = 500  # rich takes about a millisecond for each


def show_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if sys.stdout.isatty() and len(rows) <= _MOST_RULED_ROWS:
        _ruled(headings, [[printable(cell) for cell in row] for row in rows])
    else:
        say(plain_table(headings, rows))


def show_sheet(sheet: Sheet, format: SheetFormat | None, output: Path | None, lesser: Collection[str] = ()) -> None:
    """Write a sheet to a file, or else to standard output. A terminal has no room for empty or `lesser` columns."""
    if output and output != Path("-"):
        sheet.write(output, format)
    elif format == "xlsx" and sys.stdout.isatty():
        raise InputError("A terminal cannot show a workbook. Name a file with -o.")
    elif format not in (None, "table"):
        with data_output() as stream:
            sheet.write(stream, format)
    else:
        columns = list(zip(sheet.columns, *sheet.texts(), strict=True))
        if sys.stdout.isatty() and sheet:
            columns = [column for column in columns if any(column[1:]) and column[0] not in lesser]
        headings, *rows = zip(*columns, strict=True)
        show_table(headings, rows)
        if sheet.totals:
            say(f"\n{sheet.totals_line}")


def _ruled(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    with writing_results():
        Console(markup=False, emoji=False, highlight=False).print(table)
