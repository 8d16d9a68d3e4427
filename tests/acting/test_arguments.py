"""A call gets the right values, once: results, undo, ambiguous patterns, refused repeats and retries."""

from decimal import Decimal

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan
from tests.stories import write_agent

OPEN = ":a :state :Open ."
ACTIONS = """
import json
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TypedDict
from pyoxigraph import NamedNode

HERE = Path(__file__).parent

def do(name, *arguments):
    faults = json.loads((HERE / "faults.json").read_text())
    fault = faults[name].pop(0) if faults.get(name) else None
    (HERE / "faults.json").write_text(json.dumps(faults))
    if fault == "refuse":
        raise ActionFailed("no")
    with open(HERE / "calls.jsonl", "a") as calls:
        print(json.dumps([name, " ".join(str(one).rpartition("/")[2] for one in arguments), ""]), file=calls)
    if fault:
        raise ConnectionError("line dead")
    return f"{name}-{len((HERE / 'calls.jsonl').read_text().splitlines())}"

@action
def flight(x): return {"order": do("flight", x)}
@action
def hotel(x): return {"order": do("hotel", x)}
@action
def cancel(order): do("cancel", order)
@action
def ship(order): do("ship", order)
@action
def pay(x, iban=None): do("pay", x, *[iban] * bool(iban))

class Quote(TypedDict):
    fee: Decimal
    day: date
    carrier: NamedNode
    reference: str

@action
def quote(x) -> Quote: do("quote", x)
"""
FLIGHT, HOTEL = (
    f'eng:call "{name}" ; eng:assert "?x :{name} ?order" ; eng:undo [ eng:call "cancel" ]'
    for name in ("flight", "hotel")
)
PAY, SHIP = 'eng:call "pay"', 'eng:call "ship"'


class Travel(Office):
    def rewrite(self, turtle):
        self.file = write_agent(self.folder, self.basics + turtle, ACTIONS)

    def status(self):
        return self.say("status")


def test_each_call_binds_its_own_result_and_each_undo_sees_its_own_task(tmp_path):
    office = Travel(tmp_path, plan(":A", FLIGHT, HOTEL, SHIP, PAY))
    office.fail(pay=["refuse"])
    office.run(OPEN)
    assert office.calls == ["flight a", "hotel a", "ship hotel-2", "cancel hotel-2", "cancel flight-1"]
    assert (office.values(":a :flight ?x"), office.values(":a :hotel ?x")) == (["flight-1"], ["hotel-2"])


@pytest.mark.parametrize(("results", "undone"), [({"order": "H7"}, ["cancel H7"]), ({}, [])])
def test_a_resolved_call_never_takes_an_earlier_calls_result_for_its_own(tmp_path, results, undone):
    office = Travel(tmp_path, plan(":A", FLIGHT, 'eng:call "hotel" ; eng:undo [ eng:call "cancel" ]', PAY))
    office.fail(hotel=["break"], pay=["refuse"])
    office.run(OPEN)
    assert "--set order=VALUE" in office.status().commands[0]
    office.say("resolve", "a", done=True, results=results)
    office.run()
    assert office.calls == ["flight a", "hotel a", *undone, "cancel flight-1"]


def test_a_result_does_not_replace_what_a_pattern_read_and_the_run_says_so(tmp_path):
    office = Travel(tmp_path, plan(":A", FLIGHT, SHIP, more='eng:context "?x :order ?order" ;'))
    report = office.run(OPEN + ":a :order 'own' .")
    assert office.calls == ["flight a", "ship own"]
    assert 'returned "flight-1" for ?order' in report.notes[0]


def test_a_guardrail_is_checked_on_a_result_that_replaced_another(tmp_path):
    shape = ':S a sh:NodeShape ; sh:targetSubjectsOf :hotel ; sh:property [ sh:path :hotel ; sh:pattern "^flight" ] .'
    assert "guardrail" in Travel(tmp_path, shape + plan(":A", FLIGHT, HOTEL)).run(OPEN).notes[0]


@pytest.mark.parametrize("typed", ["12345", "1e5", "true", ":Thing", "<a@example.org>", '"quoted"', "1.50"])
def test_a_typed_result_stays_text(tmp_path, typed):
    office = Travel(tmp_path, plan(":A", FLIGHT))
    office.fail(flight=["break"])
    office.run(OPEN)
    office.say("resolve", "a", done=True, results={"order": typed})
    office.run()
    assert office.values(":a :flight ?x FILTER(DATATYPE(?x) = xsd:string)") == [typed]


def test_a_typed_result_takes_the_type_that_the_action_declares(tmp_path):
    task = 'eng:call "quote" ; eng:assert "?x :fee ?fee ; :day ?day ; :by ?carrier ; :ref ?reference"'
    office = Travel(tmp_path, plan(":A", task))
    office.fail(quote=["break"])
    office.run(OPEN)
    results = {"fee": "12.50", "day": "2026-05-16", "carrier": ":Post", "reference": "7"}
    with pytest.raises(InputError, match="declares fee as an xsd:decimal, and '12,50' is not"):
        office.say("resolve", "a", done=True, results=results | {"fee": "12,50"})
    office.say("resolve", "a", done=True, results=results)
    office.run()
    found = [office.values(f":a :{name} ?x") for name in ("fee", "by", "ref")]
    assert found == [[Decimal("12.5")], ["Post"], ["7"]]
    assert office.values(":a :day ?day BIND(DAY(?day) AS ?x)") == [16]


@pytest.mark.parametrize("faults", [["break", "refuse", "refuse", "refuse"], ["break"] * 3 + ["refuse"]])
def test_a_refused_repeat_leaves_the_call_in_doubt(tmp_path, monkeypatch, faults):
    monkeypatch.setattr("bdi_engine.intentions.calls.BACKOFF_SECONDS", (0, 0))
    office = Office(tmp_path, plan(":A", 'eng:call "sync"') + plan(":B", PAY))
    office.fail(sync=[*faults, "refuse", "refuse"])
    office.run(OPEN)
    problem = office.run().problems[0]
    assert (office.statuses(), "line dead; a repeat was refused" in problem) == (["in-doubt"], True)
    office.run()
    assert (office.statuses(), set(office.calls)) == (["achieved"], {"sync a"})


ACCOUNTS = ":a :state :Open ; :supplier :S . :S :iban 'NEW' ."


@pytest.mark.parametrize(
    ("context", "task", "rival"),
    [
        ("?x :supplier/:iban ?iban", "", ":S :iban 'OLD' ."),
        ("", 'eng:requires "?x :supplier/:iban ?iban" ;', ":S :iban 'OLD' ."),
        ("", 'eng:waitFor "?x :supplier/:iban ?iban" ;', ":S :iban 'OLD' ."),
        ("?x :supplier ?s", 'eng:requires "?s :iban ?iban" ;', ":a :supplier :OLD . :OLD :iban 'X' ."),
    ],
)
def test_rival_arguments_are_shown_and_waited_out(tmp_path, context, task, rival):
    office = Travel(tmp_path, plan(":A", task + PAY, more=f'eng:context "{context}" ;' * bool(context)))
    office.load(rival, source="old")
    report = office.run(ACCOUNTS)
    assert office.calls == []
    for text in (report, office.status(), office.say("why_not", "a")):
        assert "OLD" in str(text)
    office.say("forget", "old")
    office.run()
    assert office.calls == ["pay a NEW"]


@pytest.mark.parametrize(
    ("more", "rival", "paid"),
    [
        ('eng:context "?x :supplier/:iban ?iban ; :tag ?tag" ;', ":a :tag 1, 2 .", "NEW"),
        ('eng:context "?x :supplier/:iban ?iban" ; eng:orderBy "DESC(?iban)" ;', ":S :iban 'OLD' .", "OLD"),
    ],
)
def test_solutions_that_agree_on_the_arguments_or_are_ordered_are_not_ambiguous(tmp_path, more, rival, paid):
    office = Travel(tmp_path, plan(":A", PAY, more=more))
    office.run(ACCOUNTS + rival)
    assert office.calls == [f"pay a {paid}"]


def test_retry_does_undone_tasks_again_and_the_rest_gets_their_new_results(tmp_path):
    office = Travel(tmp_path, plan(":A", FLIGHT, PAY, SHIP))
    office.fail(ship=["refuse"], flight=[None, "refuse"])
    office.run(OPEN)
    for _ in range(2):
        office.say("retry", "a")
        office.run()
    assert office.calls == ["flight a", "pay a", "cancel flight-1", "flight a", "ship flight-4"]
    assert office.statuses() == ["failed", "failed", "achieved"]


def test_retry_reserves_again_from_the_budget_as_it_is_now(tmp_path):
    context = 'eng:context ":Bank :balance ?b BIND(?b - 10 AS ?rest)" ;'
    release = 'eng:requires ":Bank :balance ?now BIND(?now + 10 AS ?back)" ; eng:assert ":Bank :balance ?back"'
    reserve = f'eng:assert ":Bank :balance ?rest" ; eng:undo [ {release} ]'
    office = Travel(tmp_path, plan(":A", reserve, PAY, FLIGHT, more=context))
    office.fail(flight=["refuse"])
    office.run(OPEN + ":Bank :balance 100 .")
    office.load(":Bank :balance 70 .", source="bank", overrule=True)
    office.say("retry", "a")
    office.run()
    assert (office.calls, office.values(":Bank :balance ?x")) == (["pay a", "flight a"], [60])


def test_retry_redoes_what_came_before_a_subgoal_whose_call_stands_and_tries_no_other_plan(tmp_path):
    inner = ':Inner a bdi:Goal ; eng:forEach "?x" .' + plan(":I", PAY, 'eng:call "hotel"', goal=":Inner")
    office = Travel(tmp_path, inner + plan(":A", FLIGHT, "eng:subgoal :Inner", SHIP) + plan(":B", PAY))
    office.fail(hotel=["refuse"], flight=[None, "refuse"])
    office.run(OPEN)
    for _ in range(2):
        office.say("retry", "a")
        office.run()
    assert office.calls == ["flight a", "pay a", "cancel flight-1", "flight a", "hotel a", "ship flight-4"]


@pytest.mark.parametrize("other", ["", plan(":B", PAY)])
def test_an_unconfirmed_call_is_repeated_only_when_that_is_asked_for(tmp_path, other):
    office = Travel(tmp_path, ':Handle eng:achieved "?x :state :Paid" .' + plan(":A", PAY) + other)
    office.run(OPEN)
    *words, seen = office.status().commands[0].split()
    assert words == ["bdi", "retry", "a", "--again", "--fingerprint"]
    with pytest.raises(InputError, match="--again"):
        office.say("retry", "a")
    office.run()
    assert office.calls == ["pay a"]
    assert "a second time" in str(office.say("retry", "a", again=True, fingerprint=seen))
    office.run()
    with pytest.raises(InputError, match="something else than you were shown"):
        office.say("retry", "a", again=True, fingerprint=seen)
    assert office.calls == ["pay a", "pay a"]


def test_retry_goes_on_to_a_plan_with_other_calls_and_says_so_but_never_falls_back_on_the_same(tmp_path):
    plans = plan(":A", PAY) + plan(":B", 'eng:call "hotel"') + plan(":C", PAY)
    office = Travel(tmp_path, ':Handle eng:achieved "?x :state :Paid" .' + plans)
    office.fail(hotel=["refuse", "refuse"])
    office.run(OPEN)
    assert 'stands. Another try would carry out the plan "B" as well' in str(office.status())
    for _ in range(2):
        office.say("retry", "a")
        office.run()
    assert (office.calls, office.statuses()) == (["pay a"], ["failed", "failed"])


def test_a_failed_plan_starts_afresh_when_that_is_asked_for(tmp_path):
    office = Travel(tmp_path, plan(":A", PAY, FLIGHT))
    office.fail(flight=["refuse"])
    office.run(OPEN)
    office.say("retry", "a", again=True)
    office.run()
    assert office.calls == ["pay a", "pay a", "flight a"]
