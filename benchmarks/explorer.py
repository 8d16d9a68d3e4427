"""How long the explorer's page and the report take, by the size of the store: `python -m benchmarks.explorer`."""

import argparse
import csv
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from python_calamine import CalamineWorkbook

from benchmarks.invoices import HEAD, NOW, Bill, Job
from benchmarks.measures import bdi, expect

REPEATS = 9


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    token = secrets.token_urlsafe()
    command = [sys.executable, "-m", "bdi_engine", "serve", "agent.ttl", "--port", "0", "--store", ".bdi", "--now", NOW]
    environment = {**os.environ, "BDI_TOKEN": token}
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            url, headers = server.stdout.readline().split()[-1], {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
                client.post("/api/run").raise_for_status()
                yield client
        finally:
            server.terminate()


def measure(size: int, folder: Path) -> dict[str, float]:
    job = Job(size)
    if not (folder / ".bdi").exists():
        bdi(job.write(folder), "run", "agent.ttl", "world.ttl")
    paid = job.paid[:: len(job.paid) // REPEATS][:REPEATS]
    later = [bill.name for bill in job.bills if not bill.due][:REPEATS]
    with serving(folder) as client:

        def seconds(route: str, *holding: str, to_the_end: bool = True, **parameters: str) -> float:
            started = time.perf_counter()
            while True:  # as the page does, until a search has been through all names
                text = json.dumps(client.get(f"/api/explorer/{route}", params=parameters).raise_for_status().json())
                if not (to_the_end and '"complete": false' in text):
                    break
            taken = time.perf_counter() - started
            expect(all(part in text for part in holding), f"{route} {parameters} lacks {holding}")
            return taken

        def after_a_load() -> float:
            name = f"NEW-{secrets.token_hex(4)}"
            text, headers = HEAD + Bill(name, 0, 1, due=False).turtle(), {"Content-Type": "text/turtle"}
            client.post("/api/load", params={"source": name}, content=text, headers=headers).raise_for_status()
            return seconds("search", name, text=name)

        many, waiting, closing = range(REPEATS), f'"achieved": {len(job.paid)}', f'"{job.closing}"'
        due = sum(bill.due for bill in job.bills)
        pending, middle = due - len(job.paid), due // 100 + 1
        times = {
            "what waits": [seconds("waiting", waiting) for _ in many],
            "what waits, with the chart of a year": [seconds("waiting", waiting, unit="week") for _ in many],
            "the first page of a list": [seconds("list", f'"total": {pending}', status="pending") for _ in many],
            **{
                f"the middle page of all desires, by {sort}": [
                    seconds("list", f'"page": {middle}', sort=sort, page=str(middle)) for _ in many
                ]
                for sort in ("since", "obstacle", "deadline", "-thing")
            },
            "a list filtered by a name that all have": [seconds("list", f'"total": {due}', name="inv") for _ in many],
            "what the account holds up": [seconds("held-up", "more than funds", thing="Account") for _ in many],
            "the first search, for a whole name": [seconds("search", paid[0], to_the_end=False, text=paid[0])],
            "from then until all names are read": [seconds("search", paid[0], text=paid[0][-6:])],
            "a search for part of a name": [seconds("search", name, text=name[-6:]) for name in paid],
            "a search that all invoices fit": [seconds("search", "INV-0000001", text="inv-") for _ in many],
            "a search that nothing fits": [seconds("search", "[]", text=f"none{number}") for number in many],
            "a search just after a load": [after_a_load() for _ in many],
            "an invoice's trace": [seconds("trace", name, "has status Paid", thing=name) for name in paid],
            "why not": [seconds("why-not", "is not wanted", thing=name) for name in later],
            "an invoice's slider": [seconds("timeline", '"Paid"', thing=name) for name in paid],
            "the slider of the account, which every payment changed": [
                seconds("timeline", closing, thing="Account", glance="true") for _ in many
            ],
            "from then until its older beliefs are read": [seconds("timeline", closing, thing="Account") for _ in many],
        }
    for kind in ("csv", "xlsx"):
        file = folder / f"report.{kind}"
        times[f"`bdi report -o {file.name}`, once"] = [bdi(folder, "report", "-o", file.name)]
        rows = _rows(file)
        expect(len(rows) == due, f"{file.name} has {len(rows)} rows")
        expect(sorted(row[0] for row in rows if row[2] == "achieved") == job.paid, f"{file.name} has others paid")
    return {name: median(each) for name, each in times.items()}


def _rows(file: Path) -> list[list[Any]]:
    if file.suffix == ".xlsx":
        return CalamineWorkbook.from_path(file).get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
    return list(csv.reader(file.read_text(encoding="utf-8-sig").splitlines()))[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000], help="numbers of invoices")
    parser.add_argument("--keep", type=Path, help="a folder in which the stores are kept for the next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure(size, Path(options.keep or scratch, str(size))) for size in options.sizes]
    print("| Request |", *(f"{size:,} invoices |" for size in options.sizes))
    print("|---|" + "---:|" * len(columns))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name] * 1000:,.0f} ms |" for column in columns))


if __name__ == "__main__":
    main()
