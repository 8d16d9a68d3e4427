"""Picks the reader for the bytes of a file, and decodes them for it."""

import codecs
import re
from contextlib import suppress

from bdi_engine.rdf.files import decode, decompress
from bdi_engine.rdf.syntax.faults import Fault
from bdi_engine.tables.delimited import read_delimited
from bdi_engine.tables.mapping import Dialect
from bdi_engine.tables.records import json_documents, read_json
from bdi_engine.tables.table import Table, Wanted, refusal

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(data: bytes, name: str, kind: str | None, dialect: Dialect, wanted: Wanted | None) -> Table:
    """Read a table of a kind in `TABLE_FORMATS`. A workbook is known by its bytes, since exports are often misnamed."""
    content = unpacked(data, name, dialect)
    if isinstance(content, bytes):
        from bdi_engine.tables.workbooks import read_workbook

        return read_workbook(content, name, dialect, wanted)
    if is_json(content, kind):
        return read_json(json_documents(content, name), name, dialect.records)
    return read_delimited(content, name, dialect, wanted)


def is_json(text: str, kind: str | None) -> bool:
    return kind == "json" or (kind is None and bool(re.match(r'\s*(\{\s*"|\[\s*[{\]])', text)))


def unpacked(data: bytes, name: str, dialect: Dialect) -> bytes | str:
    """Return the bytes of a workbook, or the text of any other file."""
    try:
        data = decompress(data)
    except Fault as fault:
        raise refusal(name, str(fault)) from None
    if data.startswith(_WORKBOOK_MARKS):
        return data
    if data.startswith(b"SQLite format 3\0"):
        raise refusal(name, f'this is a database. Give --database sqlite:///{name} --sql "SELECT * FROM ..."')
    # In UTF-16 too, whose other bytes are zero.
    if re.match(rb"[\s\xbb-\xff]*<(\?xml|!doctype|html|table)|%PDF-", data[:200].replace(b"\0", b""), re.IGNORECASE):
        raise refusal(name, "this is HTML, XML or PDF, and no table. Save it as CSV or .xlsx")
    try:
        # What is valid UTF-8 was saved as that, whatever the mapping says of the original export.
        text = decode(data)
    except Fault as fault:
        if dialect.encoding and not data.startswith(codecs.BOM_UTF8):
            with suppress(UnicodeError):
                return data.decode(dialect.encoding)
        hint = 'or name its encoding in the mapping, as in "dialect": {"encoding": "windows-1252"}'
        raise refusal(f"{name}, line {fault.line}", f"{fault}, {hint}") from None
    if not text.strip():
        raise refusal(name, "it is empty")
    if "\0" in text:
        raise refusal(name, "it has zero bytes in it, so it is damaged, or is not text")
    return text.removesuffix("\x1a")  # the end of a file, to DOS
