"""Two ways to call `bdi`: in this process, which is quick, and as a real one."""

import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pyoxigraph as ox

from bdi_engine.cli import main
from tests.stories import EXAMPLES, NOW

CLERK, WORLD = EXAMPLES / "payables" / "agent.ttl", EXAMPLES / "payables" / "world.ttl"
INPUTS = Path(__file__).parent.parent / "inputs"
AT_NOW = ("--now", NOW)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Stream(io.TextIOWrapper):
    def __init__(self, data=b"", terminal=False):
        super().__init__(io.BytesIO(data), encoding="utf-8")
        self._terminal = terminal

    def isatty(self):
        return self._terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode().replace(os.linesep, "\n")


def bdi(*arguments, stdin=b"", terminal=False, expect=0):
    out, err = Stream(terminal=terminal), Stream(terminal=terminal)
    with patch.multiple(sys, stdin=Stream(stdin), stdout=out, stderr=err):
        outcome = Outcome(main([str(argument) for argument in arguments]), out.text(), err.text())
    assert expect in (None, outcome.code), outcome
    return outcome


def refused(*arguments, **options):
    """The message of a command that must end with exit code 2 and no result."""
    outcome = bdi(*arguments, **options, expect=2)
    assert outcome.out == ""
    return outcome.err


def start(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", **options}
    command = [sys.executable, "-m", "bdi_engine", *map(str, arguments)]
    return subprocess.Popen(command, env={**os.environ, "PYTHONUNBUFFERED": "", **(env or {})}, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in err, err
    return Outcome(process.returncode, out, err)


def rows(sparql, *options):
    """A query's rows as text, with IRIs as their local names."""
    answer = json.loads(bdi("query", sparql, "--format", "json", *options).out)

    def short(cell):
        return cell["value"].replace("#", "/").rpartition("/")[2] if cell["type"] == "uri" else cell["value"]

    return sorted(tuple(short(row[name]) for name in answer["head"]["vars"]) for row in answer["results"]["bindings"])


def desires(*options):
    return dict(rows("SELECT ?thing ?status { [] a bdi:Desire ; eng:about ?thing ; eng:status ?status }", *options))


def balance(*options):
    ((amount,),) = rows("SELECT ?amount { ex:Account ex:balance ?amount }", *options)
    return float(amount)


def payments():
    """The invoices in payments.csv, in the order in which they were paid."""
    lines = Path("payments.csv").read_text(encoding="utf-8").splitlines() if Path("payments.csv").exists() else []
    return [line.split(",")[0].rpartition("#")[2] for line in lines]


def stored(folder=".bdi"):
    """Every row of the journal, read without the engine."""
    with closing(sqlite3.connect(Path(folder) / "journal.sqlite")) as database:
        return sorted(database.iterdump())


def exported(*options):
    return list(ox.parse(bdi("export", "--format", "ntriples", *options).out, ox.RdfFormat.N_TRIPLES))
