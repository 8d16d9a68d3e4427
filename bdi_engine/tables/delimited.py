"""Reads CSV and TSV. The separator is the one under which the mapping's titles are found, so none is guessed."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bdi_engine.errors import InputError
from bdi_engine.tables.mapping import Dialect
from bdi_engine.tables.table import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    Table,
    Wanted,
    drop_total,
    find_header,
    limited,
    refusal,
    title_of,
)

_DELIMITERS = (",", ";", "\t", "|")


def read_delimited(text: str, name: str, dialect: Dialect, wanted: Wanted | None) -> Table:
    lines = io.StringIO(text, newline=None)

    def parsed(delimiter: str, *, strict: bool) -> Iterator[list[str]]:
        lines.seek(0)
        return _rows(lines, name, dialect, delimiter, strict=strict)

    def fit(delimiter: str) -> tuple[tuple[int, ...], int, list[list[str]], str]:
        top: list[list[str]] = []
        with suppress(InputError):  # reported below, if this is the delimiter
            top.extend(islice(parsed(delimiter, strict=False), HEADER_WITHIN))
        at, count = find_header(top, wanted)
        alike = Counter(len(row) for row in top[at:] if len(row) > 1)
        return (count * (wanted is not None), alike[len(top[at])] if top else 0, count), at, top, delimiter

    if dialect.has_header:
        choices = dict.fromkeys(each for each in (dialect.delimiter, *_DELIMITERS) if each != dialect.quote_char)
        _, at, top, delimiter = max(map(fit, choices), key=lambda each: each[0])
        if len(header := top[at] if top else []) > MAX_COLUMNS:
            raise refusal(name, f"it is past the limit of {MAX_COLUMNS:,} columns")
        start, titles = at + (dialect.header_row_count or 1), list(map(title_of, header))
    else:
        start, header, delimiter = dialect.skip_rows, [], dialect.delimiter
        titles = dialect.titles_by_position(wanted)
    numbered = islice(enumerate(parsed(delimiter, strict=True), 1), start, None)
    # A header that comes again is where two exports were joined.
    rows = dict(limited(((n, row) for n, row in numbered if "".join(row).strip() and row != header), name, len(titles)))
    had_total = drop_total(rows, name, dialect.total_row)
    _check_widths(rows, titles, name, delimiter)
    return Table.of_rows(name, titles[: min(map(len, rows.values()), default=None)], dict(rows), had_total=had_total)


def _rows(lines: io.StringIO, name: str, dialect: Dialect, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=dialect.quote_char,
        quoting=csv.QUOTE_MINIMAL if dialect.quote_char else csv.QUOTE_NONE,
        escapechar=None if dialect.double_quote else "\\",
        skipinitialspace=dialect.trim in (True, "true", "start") and delimiter != " ",
        strict=strict,
    )
    count, comment = 0, dialect.comment_prefix
    try:
        for count, row in enumerate(reader, 1):  # noqa: B007
            yield [] if comment and row and row[0].startswith(comment) else row
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is past the limit of {csv.field_size_limit():,} characters, or a quote is never closed"
        elif "end of data" in str(error):
            cause = "a quote is never closed. The file may be cut short"
        else:
            cause = "text follows a closing quote. Inside quotes, a quote is written twice"
        raise refusal(f"{name}, row {count + 1}", cause) from None


def _check_widths(rows: dict[int, list[str]], titles: list[str], name: str, delimiter: str) -> None:
    """Refuse a row whose cells may have slipped into other columns. Empty cells may end every row alike."""
    width = max((at for at, title in enumerate(titles, 1) if title), default=0)
    widths = set(map(len, rows.values()))
    if not width or widths <= {width}:
        return
    allowed = {width, len(titles), *(widths if len(widths) == 1 < len(rows) and min(widths) > width else ())}
    for number, row in rows.items():
        if len(row) not in allowed or "".join(row[width:]).strip():
            cause = f"A cell with {delimiter!r} in it needs quotes" if len(row) > width else "It may be cut short"
            count = f"{len(row):,} cell{'s' * (len(row) > 1)}, and the table has {width:,} columns"
            raise refusal(f"{name}, row {number}", f"it has {count}: {delimiter.join(row)[:100]}. {cause}")
