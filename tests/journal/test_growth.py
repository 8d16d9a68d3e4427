"""What a long history costs: space for each decision, and no work for the next."""

import shutil
import sqlite3

import pytest

from bdi_engine import Agent
from benchmarks.journal import cycle, invoice, moment, open_clerk

pytestmark = pytest.mark.usefixtures("unchecked_commits")

FEW, MANY = 40, 400


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folders = {size: tmp_path_factory.mktemp("clerk") for size in (FEW, MANY)}
    for size, folder in folders.items():
        with open_clerk(folder) as agent:
            for number in range(size):
                cycle(agent, number, invoice(number), decisions=1)
    return folders


def test_a_decision_takes_little_space(stores):
    few, many = ((folder / ".bdi/journal.sqlite").stat().st_size for folder in stores.values())
    assert (many - few) / (MANY - FEW) < 4400


VERBS = {
    "load": lambda agent: agent.load(text=invoice(MANY), source="feed", append=True),
    "run": lambda agent: (agent.load(text=invoice(MANY), source="feed", append=True), agent.run()),
    "status": lambda agent: str(agent.status()),
    "explain": lambda agent: [str(agent.explain(name)) for name in ("INV-0000020", "intention-20", "belief-20")],
}


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_no_ordinary_command_scans_a_growing_table(stores, verb, tmp_path, monkeypatch):
    """SQLite's steps are counted, since a plan that searches an index may still go through most of it."""
    steps, connect = [], sqlite3.connect

    def connect_and_count(*arguments, **options):
        def count():
            steps[-1] += 1

        connection = connect(*arguments, **options)
        connection.set_progress_handler(count, 1)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_and_count)
    for size, folder in stores.items():
        copy = shutil.copytree(folder, tmp_path / str(size))
        steps.append(0)
        with Agent(copy / "agent.ttl", store=copy / ".bdi", now=moment(MANY)) as agent:
            verb(agent)
    few, many = steps
    assert few > 0
    assert many - few < MANY - FEW
