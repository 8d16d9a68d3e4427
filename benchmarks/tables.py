"""Loading a table, beside loading the same statements as Turtle. The limit is 1.5 times.

python -m benchmarks.tables [ROWS] [--runs N]
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

EX = "https://example.org/payables#"
LIMIT = 1.5
FORMATS = {"ttl": "Turtle", "csv": "CSV", "jsonl": "JSON Lines", "xlsx": "Excel", "db": "SQLite"}
MAPPING = {
    "url": "invoices",
    "tableSchema": {
        "aboutUrl": EX + "{id}",
        "propertyUrl": EX + "{_name}",
        "columns": [
            {"name": "id", "suppressOutput": True},
            {"name": "supplier", "valueUrl": EX + "{supplier}"},
            {"name": "amount", "datatype": {"base": "decimal", "format": {"decimalChar": ",", "groupChar": "."}}},
            {"name": "due", "datatype": {"base": "date", "format": "dd.MM.yyyy"}},
            {"name": "status", "valueUrl": EX + "{status}"},
            {"virtual": True, "propertyUrl": "rdf:type", "valueUrl": EX + "Invoice"},
        ],
    },
}


def write(folder: Path, rows: int) -> None:
    """Write the invoices in each format. Every amount is different, which is the dearest case for a table."""
    turtle = [f"@prefix : <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."]
    lines, records, typed = ["id;supplier;amount;due;status"], [], []
    for n in range(rows):
        (euros, cents), due = divmod(1000 + 37 * n, 100), date(2026, 1, 1) + timedelta(n % 365)
        turtle.append(
            f":INV-{n} :supplier :S-{n % 500} ; :amount {euros}.{cents:02} ; "
            f':due "{due}"^^xsd:date ; :status :Open ; a :Invoice .'
        )
        cells = [f"INV-{n}", f"S-{n % 500}", f"{euros:_},{cents:02}".replace("_", "."), f"{due:%d.%m.%Y}", "Open"]
        lines.append(";".join(cells))
        records.append(json.dumps(dict(zip(lines[0].split(";"), cells, strict=True))))
        typed.append([*cells[:2], float(f"{euros}.{cents:02}"), due, "Open"])
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for row in (lines[0].split(";"), *typed):
        sheet.append(row)
    book.save(folder / "invoices.xlsx")
    with closing(sqlite3.connect(folder / "invoices.db")) as database, database:
        database.execute("CREATE TABLE invoices (id, supplier, amount, due, status)")
        values = ((*row[:3], f"{row[3]:%d.%m.%Y}", row[4]) for row in typed)
        database.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?, ?)", values)
    for name, text in (("ttl", turtle), ("csv", lines), ("jsonl", records)):
        (folder / f"invoices.{name}").write_text("\n".join(text), encoding="utf-8")
    (folder / "mapping.json").write_text(json.dumps(MAPPING), encoding="utf-8")


def load(file: Path, rows: int) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of `bdi load` into a new store."""
    options = [] if file.suffix == ".ttl" else ["--map", file.with_name("mapping.json")]
    table = ["--database", f"sqlite:///{file}", "--sql", "SELECT * FROM invoices"] if file.suffix == ".db" else [file]
    with TemporaryDirectory() as store:
        command = [sys.executable, "-m", "bdi_engine", "load", *table, "--store", Path(store, "store"), *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            printed = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
    assert f"{5 * rows:,} new statements" in printed, printed
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        write(Path(folder), given.rows)
        files = [Path(folder, f"invoices.{name}") for name in FORMATS]
        runs = [[load(file, given.rows) for file in files] for _ in range(given.runs)]
    best = [min(each) for each in zip(*runs, strict=True)]
    print(f"| {given.rows:,} rows | CPU | Memory | Times Turtle |\n|---|---|---|---|")
    for name, (seconds, megabytes) in zip(FORMATS.values(), best, strict=True):
        print(f"| {name} | {seconds:.1f} s | {megabytes:,.0f} MB | {seconds / best[0][0]:.2f} |")
    sys.exit(max(seconds for seconds, _ in best) > LIMIT * best[0][0])
