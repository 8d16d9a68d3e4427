"""A load costs the same however long the history is. Cost is counted in function calls."""

import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.stories import make_agent, tell, values

START = datetime(2026, 5, 1, tzinfo=UTC)
PAYER = """:balance a owl:FunctionalProperty . :status a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" .
:How a bdi:Plan ; bdi:addresses :Pay ; eng:context "?i :amount ?a . :Account :balance ?b BIND(?b - ?a AS ?left)" ;
    eng:tasks ( [ eng:assert "?i :status :Paid . :Account :balance ?left" ] ) ."""


def calls_in(function, *arguments):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return count


def minute(number):
    return START + timedelta(minutes=number)


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("kind", ["in order", "expiring", "late"])
def test_a_reading_costs_what_an_early_one_did(kind, append, tmp_path):
    agent = make_agent(tmp_path, PAYER + ":level a owl:FunctionalProperty .", now=minute(1000))
    tell(agent, ":Account :balance 10 . :I :status :Open ; :amount 1 .")
    agent.run()  # so every reading is dated before some of the agent's work

    def report(number):
        start = number ^ 1 if kind == "late" else number
        until = minute(start + 2) if kind == "expiring" else None
        options = {"append": append, "valid_from": minute(start), "valid_until": until}
        tell(agent, f":Tank :level {number % 3} .", source="sensor", **options)

    costs = [calls_in(report, number) for number in range(80)]
    assert costs[79] < 1.1 * costs[9]


def test_an_invoice_costs_the_same_after_many_payments_and_the_balance_still_counts_them(tmp_path):
    agent = make_agent(tmp_path, PAYER, now=START)
    tell(agent, ":Account :balance 1000 .", source="bank")

    def bill(*numbers):
        tell(agent, " ".join(f":I{n} :status :Open ; :amount 1 ." for n in numbers), source="bills", append=True)

    costs = []
    for first, last in ((0, 2), (10, 110)):
        bill(*range(first, last))
        agent.run()
        costs.append(calls_in(bill, last))
    assert costs[1] < 1.1 * costs[0]
    tell(agent, ":Account :balance 1500 .", source="bank")
    assert values(agent, ":Account :balance ?x") == [1500 - 103]


def test_a_run_does_not_read_again_what_a_large_load_has_just_written(tmp_path, monkeypatch):
    costs = []
    for cached in (1000, 10):
        monkeypatch.setattr("bdi_engine.rdf.graph._CACHED_SUBJECTS", cached)
        monkeypatch.setattr("bdi_engine.beliefs.belief_base._CACHED_BELIEFS", cached)
        agent = make_agent(tmp_path, PAYER, now=START)
        tell(agent, ":Account :balance 1000 ." + "".join(f":I{n} :status :Open ; :amount 1 ." for n in range(100)))
        reads = []
        agent._mind.journal.database._connection.set_trace_callback(reads.append)
        agent.run()
        costs.append(sum(sql.startswith("SELECT") for sql in reads))
    assert 0 < costs[1] <= costs[0]
