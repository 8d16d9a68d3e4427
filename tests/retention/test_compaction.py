"""Erasing clears the store's files even after a crash or beside a reader, and nothing else rewrites them."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bdi_engine import Agent, StoreError
from bdi_engine.journal import database
from tests.stories import NOW, tell, values

DYING = """
import os, sys
from pkgutil import resolve_name
from bdi_engine import Agent

store, now, owner, name = sys.argv[1:]
setattr(resolve_name(owner), name, lambda *given: os._exit(9))
Agent(store=store, now=now).forget("secret", erase=True)
"""


@pytest.fixture
def store(tmp_path):
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        tell(agent, ':a :name "Ann" .')
        tell(agent, ':z :name "ZeldaQuux" .', source="secret")
        assert len(values(agent, "?who :name ?x")) == 2
    return tmp_path / "store"


def holding_it(store):
    """Read by another process, since closing a file here would drop SQLite's locks on it."""
    script = "import sys, pathlib\nfor f in pathlib.Path(sys.argv[1]).rglob('*'):\n"
    script += "    if f.is_file() and b'ZeldaQuux' in f.read_bytes(): print(f.name)"
    return subprocess.run([sys.executable, "-c", script, store], capture_output=True, check=True).stdout.split()


@pytest.mark.parametrize(
    "step",
    [
        "bdi_engine.record.projection:Projection delete",
        "bdi_engine.journal.database:Database vacuum",
        "bdi_engine.journal.database:Database empty_the_log",
    ],
)
def test_the_next_writer_finishes_an_erasure_that_was_killed(store, step):
    assert subprocess.run([sys.executable, "-c", DYING, store, NOW, *step.split()], check=False).returncode == 9
    assert holding_it(store)
    with Agent(store=store, now=NOW) as agent:
        assert not holding_it(store)
        assert values(agent, "?who :name ?x") == ["Ann"]


def test_an_erasure_that_is_killed_before_its_commit_changes_nothing(store):
    step = "bdi_engine.journal.journal:Journal", "_write_header"
    assert subprocess.run([sys.executable, "-c", DYING, store, NOW, *step], check=False).returncode == 9
    with Agent(store=store, now=NOW) as agent:
        assert values(agent, "?who :name ?x") == ["Ann", "ZeldaQuux"]


def test_an_erasure_that_a_reader_holds_up_says_so_and_is_finished_by_a_later_write(store, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.05)
    with Agent(store=store, now=NOW) as agent, closing(sqlite3.connect(store / "journal.sqlite")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM header").fetchall()
        with pytest.raises(StoreError, match=r"is committed, but .* still reading"):
            agent.forget("secret", erase=True)
        tell(agent, ':b :name "Bob" .', source="more")
        assert values(agent, "?who :name ?x") == ["Ann", "Bob"]
        assert holding_it(store)
        reader.rollback()
        tell(agent, ':c :name "Cy" .', source="yet more")
        assert not holding_it(store)
        assert values(agent, "?who :name ?x") == ["Ann", "Bob", "Cy"]


def test_a_reader_between_two_questions_is_no_hindrance(store):
    with Agent(store=store, now=NOW) as agent, closing(sqlite3.connect(store / "journal.sqlite")) as reader:
        reader.execute("SELECT * FROM terms").fetchall()
        agent.forget("secret", erase=True)
        assert not holding_it(store)
        assert reader.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert reader.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
    assert not list(store.glob("*draft*"))


def test_pruning_with_nothing_to_drop_rewrites_nothing(store, monkeypatch):
    monkeypatch.delattr(database.Database, "vacuum")
    with Agent(store=store, now="2026-06-01") as agent:
        assert agent.prune("2026-06-01").dropped == 0
        assert (store / "rdf").is_dir()
        assert values(agent, ":a :name ?x", at="2026-05-20") == ["Ann"]
