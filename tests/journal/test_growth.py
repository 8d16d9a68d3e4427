"""What a long history costs: space for each decision, and no work for the next."""

import shutil
import sqlite3

import pytest

from bdi_engine import Agent
from benchmarks import patterns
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


@pytest.fixture
def steps(monkeypatch):
    """Counts SQLite's steps in its last item, since a plan that searches an index may still go through most of it."""
    steps, connect = [0], sqlite3.connect

    def connect_and_count(*arguments, **options):
        def count():
            steps[-1] += 1

        connection = connect(*arguments, **options)
        connection.set_progress_handler(count, 1)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_and_count)
    return steps


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_no_ordinary_command_scans_a_growing_table(stores, verb, tmp_path, steps):
    for size, folder in stores.items():
        copy = shutil.copytree(folder, tmp_path / str(size))
        steps.append(0)
        with Agent(copy / "agent.ttl", store=copy / ".bdi", now=moment(MANY)) as agent:
            verb(agent)
    _, few, many = steps
    assert few > 0
    assert many - few < MANY - FEW


@pytest.mark.parametrize(
    "name",
    [
        "shared-balance",
        "shared-limit-in-goal",
        "tasks-that-wait",
        "unapproved",
        "bad-values",
        "bad-values-in-context",
        "budget",
        "cheapest-offer",
        "latest-reading",
        "join-by-filter",
    ],
)
def test_a_newly_opened_agent_reads_no_more_for_a_change_in_a_larger_world(name, tmp_path, steps):
    """It has nothing in memory, so whatever it sums, sorts or wakes, it must read."""
    sizes, last = (150, 300), []
    for size in sizes:
        case, file = patterns.SCENARIOS[name](size), tmp_path / "agent.ttl"
        file.write_text(patterns.PREFIXES + patterns.AGENT + case.agent)
        for text in (case.world, *map(case.change, range(5))):
            steps.append(0)
            with Agent(file, store=tmp_path / str(size), now=patterns.START) as agent:
                agent.load(text=patterns.PREFIXES + text, source="feed", append=True)
                agent.run()
        last.append(steps[-1])
    assert last[0] > 0
    assert last[1] - last[0] < sizes[1] - sizes[0]
