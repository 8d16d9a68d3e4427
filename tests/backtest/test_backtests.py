"""What a backtest reuses, assumes, refuses and leaves alone."""

import json
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.testing import ScriptedModel
from benchmarks.backtest import ReactingMonth, mismatches, outcomes, write_version
from tests.cli.calling import bdi, stored
from tests.stories import NOW, tell, write_agent

CLERK = """
:status a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Open" ; eng:achieved "?bill :status :Paid" .
:Wire a bdi:Plan ; bdi:addresses :Pay ; eng:context "?bill :amount ?amount FILTER(?amount <= 100)" ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :status :Paid" ] ) .
"""
JUDGE = """
:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Disputed" ; eng:guidance "Be fair." .
:Accept a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Open" ] ) .
:Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?bill :status :Refused" ] ) .
"""
ACTIONS = """
@action
def pay(bill: str, amount: int) -> None:
    with open("paid", "a") as file:
        print(bill[-1], file=file)
"""


def version(name, old="", new="", turtle=CLERK):
    return write_agent(Path(name), turtle.replace(old, new), ACTIONS)


def bill(name, amount, status="Open"):
    return f":{name} :status :{status} ; :amount {amount} ."


def changes(rows):
    return {row["thing"]: (row["old_status"], row["new_status"]) for row in rows}


def three_days(**options):
    agent = Agent(version("old"), now="2026-05-01", **options)
    for day, name in enumerate("abc", 1):
        agent.now = f"2026-05-0{day}T12:00"
        tell(agent, bill(name, 80), name)
        agent.run()
    return agent


def test_the_command_lists_differences_and_touches_nothing():
    with three_days(store=".bdi") as agent:
        tell(agent, bill("d", 500), "d")
        agent.run()
    before = stored(), Path(".bdi.calls").read_text(), Path("paid").read_text()

    assert "Nothing would have gone differently" in bdi("backtest", "old/agent.ttl", "--store", ".bdi").out
    new = str(version("new", "<= 100", "> 100"))
    answer = json.loads(bdi("backtest", new, "--store", ".bdi", "--format", "json").out)

    assert changes(answer["rows"]) == dict.fromkeys("abc", ("achieved", "pending")) | {"d": ("pending", "achieved")}
    assert answer["rows"][0]["reason"] == "Amount is at most 100 (amount = 80)."
    assert [row["assumed"] for row in answer["rows"]] == ["", "", "", "The call to pay succeeds."]
    assert (answer["totals"]["old calls"], answer["totals"]["new calls"]) == (3, 1)
    assert (stored(), Path(".bdi.calls").read_text(), Path("paid").read_text()) == before


@pytest.mark.parametrize(
    ("period", "things"),
    [
        ({"since": "2026-05-02"}, "bc"),
        ({"until": "2026-05-02"}, "ab"),
        ({"since": "2026-05-02", "until": "2026-05-02"}, "b"),
    ],
)
def test_the_other_version_takes_over_for_a_period(period, things):
    assert "".join(changes(three_days().backtest(version("new", "100", "50"), **period))) == things


def test_a_period_without_history_and_a_pruned_store_are_refused():
    agent = three_days(store=".bdi")
    with pytest.raises(InputError, match="Nothing was recorded in that period"):
        agent.backtest("old/agent.ttl", since="2026-06-01")
    with pytest.raises(InputError, match="ends before it begins"):
        agent.backtest("old/agent.ttl", since="2026-05-03", until="2026-05-01")
    tell(agent, ":room :degrees 20 .")
    agent.now = "2026-05-04"
    tell(agent, ":room :degrees 21 .")
    agent.now = "2026-05-06"
    agent.prune("2026-05-05")
    with pytest.raises(InputError, match="has been pruned"):
        agent.backtest("old/agent.ttl")


@pytest.mark.parametrize("by_model", [True, False])
def test_a_choice_is_reused_only_for_the_same_question(by_model):
    model = ScriptedModel("Accept") if by_model else None
    agent = Agent(version("old", turtle=CLERK + JUDGE), now=NOW, model=model)
    tell(agent, bill("a", 80, "Disputed"))
    agent.run()
    if not by_model:
        agent.decide("a", "Accept")
        agent.run()

    assert list(agent.backtest("old/agent.ttl")) == []
    (row,) = agent.backtest(version("stricter", "100", "50", CLERK + JUDGE))
    assert (row["goal"], row["new_status"], row["assumed"]) == ("Pay", "pending", "")
    (row,) = agent.backtest(version("guided", "Be fair.", "Be harsh.", CLERK + JUDGE))
    assert (row["goal"], row["new_status"]) == ("Settle", "undecided")
    assert row["assumed"].startswith("Nobody answers")
    assert not model or len(model.prompts) == 1


def test_an_export_that_echoes_a_payment_does_not_hide_the_difference():
    agent = Agent(version("old"), now="2026-05-01")
    for day, status in (("01", "Open"), ("02", "Paid")):
        agent.now = f"2026-05-{day}T12:00"
        tell(agent, bill("a", 80, status))
        agent.run()

    (row,) = agent.backtest(version("new", "100", "50"))
    assert (row["new_status"], row["new_calls"]) == ("pending", "")
    assert "world would not report that a has status Paid" in row["assumed"]


@pytest.mark.usefixtures("unchecked_commits")
def test_a_month_of_accounts_payable_is_as_a_real_run():
    found = {}
    for name in ("unchanged", "pay three days later"):
        file, month = write_version(name, Path(name)), ReactingMonth(20, 1)
        agent = month.run(file, Path(f"{name} files"))
        found[name] = agent, file, outcomes(agent, month.payments)
    (agent, _, old), (_, file, new) = found.values()

    assert (rows := agent.backtest(file))
    assert mismatches(rows, old, new) == []
