"""Tables: ruled and wrapped on a terminal, and one plain line for each row elsewhere."""

import sys
from collections.abc import Sequence

from bdi_engine.cli.streams import say, writing_results
from bdi_engine.rdf.names import printable

_MOST_RULED_ROWS = 500  # rich takes about a millisecond for each
_WIDEST_PADDING = 80  # so that one long text does not widen every line


def show_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    if sys.stdout.isatty() and len(cells) <= _MOST_RULED_ROWS:
        _ruled(headings, cells)
        return
    lines = [headings, *cells]
    widths = [min(_WIDEST_PADDING, max(map(len, column))) for column in zip(*lines, strict=True)]
    say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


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
