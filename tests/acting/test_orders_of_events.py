"""Single orders of events, of those that the concurrent simulation draws at random."""

import pytest

from bdi_engine import ActionFailed
from tests.acting.counterparty import LIMIT
from tests.acting.driver import Driver
from tests.stories import tell, values


@pytest.fixture
def driver(tmp_path, monkeypatch):
    with Driver(tmp_path, monkeypatch, {"cash": 100}) as driver:
        report(driver, ":cash :balance 100 .", "bank")
        yield driver


def report(driver, turtle, source):
    driver.pass_time(1)
    tell(driver.agent, turtle, source=source)
    driver.step()


def receive(driver, name, kind, amount, urgency=0.5, state="Open"):
    report(driver, f":{name} a :{kind} ; :state :{state} ; :amount {amount} ; :pool :cash ; :urgency {urgency} .", name)


def open_calls(driver):
    return [f"{call.action} {call.thing}" for call in driver.bank.open]


def test_a_plan_that_was_held_goes_on_though_a_more_urgent_desire_waits_for_what_it_holds(driver):
    receive(driver, "started", "postpaid", 60, urgency=0.2)
    receive(driver, "calling", "prepaid", 40)
    report(driver, ":cash :balance 70 .", "bank")
    report(driver, ":started :arrived true .", "post")
    receive(driver, "urgent", "prepaid", 20, urgency=0.9)
    receive(driver, "calling", "prepaid", 40, state="Cancelled")
    assert open_calls(driver) == ["pay calling"]
    driver.end(driver.bank.open[0], ActionFailed())
    driver.step()
    assert open_calls(driver) == ["pay started"]


@pytest.mark.parametrize("booked", [0, 1, 2, 3])
def test_a_balance_reported_during_several_payments_counts_each_once(driver, booked):
    for name in "abc":
        receive(driver, name, "prepaid", 20)
    for call in driver.bank.open[:booked]:
        driver.bank.book(call)
    report(driver, f":cash :balance {100 - 20 * booked} .", "bank")
    for call in list(driver.bank.open):
        driver.end(call)
        driver.step()
    assert values(driver.agent, ":cash :balance ?x") == [40]


@pytest.mark.parametrize(
    ("done", "error", "remark"),
    [
        (False, None, "pay returned after a person had said that the call did not happen"),
        (True, ActionFailed(), "pay refused after a person had said that the call happened"),
    ],
)
def test_a_late_outcome_that_contradicts_a_person_is_a_problem(driver, done, error, remark):
    receive(driver, "late", "prepaid", 20)
    driver.pass_time(LIMIT)
    driver.step()
    driver.agent.resolve("late", done=done)
    driver.step()
    driver.end(driver.bank.open[0], error)
    [problem] = driver.step().problems
    assert remark in problem
