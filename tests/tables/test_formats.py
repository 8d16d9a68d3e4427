"""Each format gives the same statements however it is saved, or a message that names the cause."""

import gzip
import io
import itertools
import json
import zipfile
from dataclasses import make_dataclass
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from pydantic import create_model

from tests.tables.ledger import COLUMNS, CSV, SAID, mapping, refusal, said, write

HEADER, FIRST, SECOND = CSV.splitlines()
RECORDS = [
    {"Invoice": "A-1", "Supplier": "Müller", "Amount": 1250.5, "Due": "2026-05-16"},
    {"Invoice": "A-2", "Supplier": "007", "Amount": 90, "Due": "2026-06-01"},
]
CELLS = [HEADER.split(","), ["A-1", "Müller", 1250.5, date(2026, 5, 16)], ["A-2", "007", 90, datetime(2026, 6, 1)]]
SAVED = {
    "semicolons.csv": "sep=;\n" + CSV.replace(",", ";"),
    "unicode.txt": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "really-text.xls": CSV.replace(",", "\t"),
    "marked.csv": "\ufeff" + CSV.replace("\n", "\r"),
    "titled.csv": f"Open invoices, May\n,,,\n\n{HEADER}\n\n{FIRST}\n,,,\n{SECOND}",
    "shuffled.csv": ' DUE , amount,Note,"supplier",invoice\n2026-05-16, 1250.50 ,"a,\nb", "Müller",A-1\n'
    "2026-06-01,90,,007,A-2\n",
    "trailing.csv": f"{HEADER}\n{FIRST},\n{SECOND},\n",
    "joined.csv": CSV + CSV,
    "packed.csv.gz": gzip.compress(CSV.encode(), mtime=0),
    "array.json": json.dumps(RECORDS, indent=2),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
}


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    book.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved(name):
    assert said(write(name, SAVED[name])) == SAID


BROKEN = [
    (CSV.replace("Amount", "Amuont"), 'no column "amount" (did you mean amuont?)'),
    (CSV.replace("1250.50", "1,250.50"), "row 2: it has 5 cells, and the table has 4 columns"),
    (f"{HEADER}\nA-1,M,1,250,\n{SECOND}", "row 2: it has 5 cells"),
    (CSV[:-15], "row 3: it has 2 cells"),
    (CSV.replace("007", '"007'), "row 3: a quote is never closed"),
    (CSV.replace("90", "9O"), 't.csv, row 3, column "amount": "9O" is not a number'),
    (CSV.replace("A-2", ""), 'row 3, column "Invoice": the cell is empty'),
    (CSV.replace("A-2", "A-1"), '"007" disagrees with "Müller" in t.csv, row 2'),
    (CSV + "A-2,007,,2026-06-01", 'row 4, column "amount": "" disagrees with "90"'),
    (CSV + "Total,,1340.50,", 'row 4: "Total" looks like a total'),
    (f"{HEADER},amount\n{FIRST},1", "the columns 3 and 5 could each be"),
    (CSV.encode("cp1252"), "line 2: this is not UTF-8 text (byte 0xFC). Save it as UTF-8, or name its encoding"),
    (CSV + "x" * 200_000, "limit of 131,072 characters"),
    ("a," * 17_000, "limit of 16,384 columns"),
    ("<html><table>", "this is HTML"),
    ("<html><table>".encode("utf-16"), "this is HTML"),
    (b"SQLite format 3\0\x90", "this is a database. Give --database sqlite:///t.csv"),
    (b"PK\x03\x04 cut short", "no workbook"),
    ("", "it is empty"),
]


@pytest.mark.parametrize(("content", "message"), BROKEN, ids=[message for _, message in BROKEN])
def test_what_is_wrong_with_a_file_is_named(content, message):
    assert message in refusal(write("t.csv", content))


def test_a_dialect_settles_what_the_file_cannot():
    for encoding in ("cp1252", "utf-8"):
        assert said(write("t.csv", CSV.encode(encoding)), map=mapping(dialect={"encoding": "windows-1252"})) == SAID
    assert said(write("t.csv", f"{FIRST}\n{SECOND}"), map=mapping(dialect={"header": False})) == SAID
    assert (
        said(text=CSV.replace(",", "~") + "# end", map=mapping(dialect={"delimiter": "~", "commentPrefix": "#"}))
        == SAID
    )
    write("t.csv", CSV + "Total,,5,")
    assert said("t.csv", map=mapping(dialect={"totalRow": True})) == SAID
    assert said("t.csv", map=mapping(dialect={"totalRow": False})) == SAID | {("Total", "amount", "5")}


def test_the_sheet_is_found_or_named():
    assert said(workbook(Notes=[["Read me"]], May=[["Open invoices"], [], *([None, *row] for row in CELLS)])) == SAID
    assert "any of the sheets April, May" in refusal(workbook(April=CELLS[:2], May=CELLS))
    assert said("book.xlsx", map=mapping(dialect={"sheet": "may"})) == SAID
    assert "Its sheets are April, May" in refusal("book.xlsx", map=mapping(dialect={"sheet": "June"}))


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("C3", "#DIV/0!", 'sheet May, row 3, column "amount": the cell is the error #DIV/0!'),
        ("C3", "=C2*2", "the formula in C3 was never calculated"),
        ("B3", 1234567890123456789, "binary float"),
        ("D3", datetime(2026, 6, 1, 12), "has a time of day"),
        ("XFD1048576", "stray", "past the limit of 20,000,000 cells"),
    ],
)
def test_a_cell_that_a_workbook_would_misread(cell, value, message):
    assert message in refusal(workbook(lambda sheet: sheet.__setitem__(cell, value), May=CELLS))


def test_a_merged_cell_is_refused_and_a_sum_is_as_the_spreadsheet_shows_it():
    assert "merged with the cell above" in refusal(workbook(lambda sheet: sheet.merge_cells("B2:B3"), May=CELLS))
    assert ("A-2", "amount", "3.3") in said(workbook(lambda sheet: sheet.__setitem__("C3", 1.1 + 2.2), May=CELLS))


def test_an_opendocument_sheet():
    def row(line):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"

    table = f'<table:table table:name="May">{"".join(map(row, CSV.splitlines()))}</table:table>'
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    assert said(write("t.ods", data.getvalue())) == SAID


def test_records_inside_a_document_with_nested_keys_and_exact_numbers():
    document = """{"bank": "B", "accounts": [{"iban": "DE1", "entries": [
        {"id": 1, "amount": {"value": 12345678901234567.89}, "tags": ["x", "y"]},
        {"id": 2, "amount": null, "tags": []}]}]}"""
    titles = {"id": "id", "tag": "tags", "iban": "../iban", "bank": "../../bank"}
    columns = [{"name": name, "titles": title, "suppressOutput": name == "id"} for name, title in titles.items()]
    columns.append({"name": "amount", "titles": "amount.value", "datatype": "decimal"})
    assert said(write("t.json", document), map=mapping(columns, {"records": "accounts.entries"})) == {
        *((thing, *rest) for thing in "12" for rest in (("iban", "DE1"), ("bank", "B"))),
        *(("1", "tag", tag) for tag in "xy"),
        ("1", "amount", "12345678901234567.89"),
    }
    assert "has only bank, accounts" in refusal("t.json", map=mapping(columns, {"records": "entries"}))


def test_faults_in_json():
    assert "line 2, column 1: this is not JSON" in refusal(write("t.jsonl", '{"a": 1}\n]'))
    assert 'the key "a" twice' in refusal(write("t.json", '[{"a": 1, "a": 2}]'))
    assert "nested deeper" in refusal(write("t.json", "[" * 100_000))
    assert "up to 400 digits" in refusal(write("t.json", json.dumps(RECORDS).replace("90", "1e999999999")))
    assert "not valid Unicode" in refusal(write("t.json", [RECORDS[0] | {"Supplier": "\ud800"}]))


def test_a_key_that_no_record_has_is_missing_unless_it_is_optional():
    assert 'no record has the key "note"' in refusal(RECORDS, map=mapping([*COLUMNS, {"name": "note"}]))
    assert said(RECORDS, map=mapping([*COLUMNS, {"name": "note", "required": False}])) == SAID


def test_rows_in_python():
    typed = [
        record | {"Amount": Decimal(str(record["Amount"])), "Due": date.fromisoformat(record["Due"])}
        for record in RECORDS
    ]
    frame = pd.DataFrame(RECORDS).astype({"Due": "datetime64[ns]"})
    for rows in (RECORDS, iter(typed), frame, frame.set_index("Invoice"), frame.convert_dtypes()):
        assert said(rows) == SAID
    assert said(RECORDS[0]) == {statement for statement in SAID if statement[0] == "A-1"}
    frame.loc[1, ["Supplier", "Amount", "Due"]] = None
    assert said(frame) == said(RECORDS[0])
    frame.loc[1] = None
    assert said(frame) == said([RECORDS[0], dict.fromkeys(RECORDS[0])]) == said(RECORDS[0])
    assert "binary float" in refusal([RECORDS[0] | {"Amount": 0.1 + 0.2}])
    assert "each record must be" in refusal([("A-1", "Müller")])


def test_dataclasses_and_models_are_rows_and_a_dictionary_of_columns_is_not():
    fields = dict.fromkeys(RECORDS[0], object)
    for kind in (make_dataclass("Row", fields), create_model("Row", **fields)):
        assert said([kind(**record) for record in RECORDS]) == SAID
    columns = {key: [record[key] for record in RECORDS] for key in fields}
    assert 'column "Invoice": the cell has several values' in refusal(columns)
    assert 'and one is "Invoice,Supplier' in refusal(io.StringIO(CSV))


def test_endless_rows_meet_the_limit(monkeypatch):
    monkeypatch.setattr("bdi_engine.tables.table.MAX_ROWS", 100)
    assert "past the limit of 100 rows" in refusal(itertools.repeat(RECORDS[0]))
