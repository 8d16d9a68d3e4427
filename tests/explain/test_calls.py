"""Calls that are under way, that wait to start, or that took more than one try."""

import threading
import time

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.intentions import calls
from tests.explain.paying import bills, paying
from tests.explain.reading import says
from tests.server.serving import eventually
from tests.stories import NOW, statuses, tell, write_agent


def sections(overview):
    return {step.kind: step for step in overview.steps}


def test_calls_under_way_have_their_own_section_oldest_first(bank, monkeypatch):
    agent = bank.agent(paying(), bills(10), "concurrency=8, timeout=7200")
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    tell(agent, " ".join(f":{name} :status :Open ; :amount 5 ; :rank 1.0 ." for name in ("A1", "A2")), "more")
    says(agent.step(patience=0), 'A1: active. It has a call under way. It called "pay" with bill = A1, amount = 5.')
    with Agent(store=bank.folder / ".bdi", now=NOW, read_only=True) as reader:
        overview = reader.status(limit=2)
    says(overview, "Calls under way:", "for B1 has a call under way", 'called "pay" with bill = B1, amount = 10.')
    says(overview, "under way for 1 hour", "time limit is 2 hours", "key is", "for 0 seconds", "(and 1 more)")
    assert {kind: step.facts["total"] for kind, step in sections(overview).items()} == {"under-way": 3}
    assert overview.commands == []


def test_a_call_under_way_is_no_doubt_to_explain_or_to_resolve(bank):
    agent = bank.agent(paying(), bills(10))
    says(agent.why_not("B1"), "has a call under way")
    says(explanation := agent.explain("B1"), "has a call under way", "What was done", "The call is under way.")
    assert "Nobody knows" not in str(explanation)
    assert "badge is-under-way" in (page := explanation.render("html"))
    assert "badge is-in-doubt" not in page
    with pytest.raises(InputError, match="has a call under way"):
        agent.resolve("B1", done=True)


def test_the_repeat_of_a_call_in_doubt_is_listed_once(bank):
    agent = bank.agent(paying(), bills(10), "idempotent=True")
    agent.close()
    agent = bank.agent(paying(), bills(10), "idempotent=True")
    says(agent.status(), "Calls under way", "safe repeat of a call that was left in doubt: the program stopped")
    assert list(sections(agent.status())) == ["under-way"]


@pytest.mark.parametrize("before", ["", '[ eng:waitFor "?bill :amount ?any" ]'])
@pytest.mark.parametrize(
    ("policy", "phrases"),
    [
        ("concurrency=2", ['waits for room to call "pay"', "takes 2 calls at a time"]),
        ("concurrency=8, rate='2/h'", ['waits for the rate limit of "pay"', "2 calls in 1 hour", "can start on"]),
        ("", ['waits for room to call "pay"', "one call at a time"]),
    ],
)
def test_a_desire_in_a_line_says_what_it_waits_for(bank, before, policy, phrases):
    agent = bank.agent(paying(before=before), bills(1, 1, 1), policy)
    for answer in (bank.report, agent.status(), agent.why_not("B3")):
        says(answer, "B3", *phrases)


def test_a_chosen_plan_is_the_one_that_waits_for_room(bank):
    other = """:Pay eng:guidance "Be fair." .
        :Ignore a bdi:Plan ; bdi:addresses :Pay ; eng:priority 9 ; eng:tasks ( [ eng:assert "?bill :a :b" ] ) ."""
    agent = bank.agent(paying() + other, bills(1, 1), "concurrency=1")
    for bill in ("B1", "B2"):
        agent.decide(bill, "Transfer")
    agent.step(patience=0)
    says(agent.why_not("B2"), 'waits for room to call "pay"')


def test_the_pause_before_a_retry(bank, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_RETRY_SECONDS", 300)
    bank.refusals = 1
    bank.answer.set()
    agent = bank.agent(paying(), bills(1), "retries=3")
    agent.run()
    says(agent.status(), 'waits to call "pay" again', "try 2 of 4, and can start on", "failed: pay refused: busy")


def test_the_trace_of_a_call_that_was_refused_and_retried(bank):
    bank.refusals = 1
    bank.answer.set()
    waits = paying().replace(" ] ) .", ' ] [ eng:waitFor "?bill :booked true" ] ) .')
    agent = bank.agent(waits, bills(1), "retries=3")
    agent.run()
    says(agent.explain("B1"), "It failed: pay refused: busy", "That was try 2, with the same key.", "It returned")
    says(agent.why_not("B1", at=NOW), "It was waiting at step 2")


@pytest.mark.parametrize("is_answered", [False, True])
def test_the_trace_of_a_call_that_timed_out_and_returned_late(bank, is_answered):
    agent = bank.agent(paying(), bills(1), "timeout=0.01")
    agent.run()
    says(agent.explain("B1"), "has a call in doubt", "Nobody knows whether that took effect: pay did not return within")
    if is_answered:
        agent.resolve("B1", done=False)
        agent.run()
    bank.answer.set()
    late = "so it did take effect" if is_answered else "in doubt until the action answered, because pay did not return"
    eventually(lambda: agent.run() and late in str(agent.explain("B1")))
    says(agent.explain("B1"), "It counts as failed" if is_answered else "It returned", late)
    assert statuses(agent, ":B1") == ["failed" if is_answered else "achieved"]


def test_a_repeat_under_way_is_no_problem_but_a_doubt_beside_it_is(bank):
    bank.agent(paying(), bills(*[10] * 25), "concurrency=25, idempotent=True").close()
    agent = bank.agent(paying(), bills(*[10] * 25), "concurrency=3, idempotent=True")
    *listed, more = agent.step(patience=0).problems
    assert (len(listed), more) == (20, "And 2 more doubts.")
    assert all("has a call in doubt" in problem for problem in listed)


def test_a_calls_age_is_that_of_its_latest_attempt(tmp_path, monkeypatch):
    attempts, answer, later = [], threading.Event(), time.time() + 3600

    def pay():
        attempts.append(None)
        if len(attempts) == 1:
            monkeypatch.setattr(time, "time", lambda: later)
            raise TimeoutError
        answer.wait()

    file = write_agent(tmp_path, paying(), "@action(idempotent=True, timeout=60)\ndef pay(): pass")
    with Agent(file, now=NOW, actions={"pay": pay}) as agent:
        tell(agent, bills(10))
        eventually(lambda: agent.step(patience=0) and len(attempts) == 2)
        says(agent.status(), "under way for 0 seconds")
    answer.set()
