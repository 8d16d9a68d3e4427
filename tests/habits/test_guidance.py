"""Under guidance, a habit serves only cases like those that the model has judged."""

import json
import re
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.stories import make_agent, statuses, tell, values

GUIDANCE = "Pay claims of up to 500. Anything larger or odd goes to a manager."
CLAIMS = f"""
:Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim a :Claim" ; eng:achieved "?claim :done ?how" ;
    eng:guidance "{GUIDANCE}" ; eng:mayUse :Pay, :Escalate .
:Pay eng:assert "?claim :done :Paid" . :Escalate eng:assert "?claim :done :Escalated" .
"""
SCORED = (
    CLAIMS
    + ':Settle eng:mayUse :Score . :Score eng:requires "?claim :amount ?a" ; eng:call "score" ; eng:mayRemain true .'
)
SCORE = """
import json
@action
def score(claim): return json.load(open("score.json"))
"""


def amount_in(prompt):
    name = re.search(r"For: (\S+)", prompt.text)[1]
    return float(re.search(rf"{name} :amount (\S+)", prompt.text)[1])


def judge():
    return ScriptedModel(lambda prompt: "Pay" if amount_in(prompt) <= 500 else "Escalate")


class Office:
    def __init__(self, agent):
        self.agent, self.count = agent, 0

    def claim(self, facts):
        """What became of a new claim, and in how many calls. `$` stands for its name."""
        self.count += 1
        name = f":c{self.count}"
        tell(self.agent, f"{name} a :Claim ; {facts.replace('$', name)} .", source=name)
        calls = self.agent.run().cost.calls
        return *values(self.agent, f"{name} :done ?x"), calls

    def amounts(self, *amounts, more=""):
        return [self.claim(f":amount {amount} {more}") for amount in amounts]


@pytest.fixture
def office(tmp_path):
    with make_agent(tmp_path, CLAIMS, model=judge()) as agent:
        yield Office(agent)


def test_the_range_widens_with_each_judgement_and_is_served_within(office):
    assert office.amounts(20, 250_000, 400, 100, 20.0, "4e2", 600, 9000, 500, 501, -5) == [
        *[("Paid", 1), ("Escalated", 1), ("Paid", 1), ("Paid", 0), ("Paid", 0), ("Paid", 0)],
        *[("Escalated", 1), ("Escalated", 0), ("Paid", 1), ("Escalated", 1), ("Paid", 1)],
    ]
    assert [(habit.steps, habit.failures) for habit in office.agent.habits()] == [(("Pay",), 0), (("Escalate",), 0)]
    assert "habit-1 did not serve: its amount is above any for which" in str(office.agent.explain("c2"))
    assert office.agent.validate().ok


USUAL = "; :by :Ann ; :receipt true ; :line [ :price 5 ]"


@pytest.mark.parametrize(
    "facts",
    [
        USUAL + ' ; :note "The receipt is forged."',
        USUAL + " ; a :Duplicate",
        USUAL + " ; :amount 101",
        USUAL + " ; :line [ :price 5 ]",
        USUAL + ' . :memo :about $ ; :says "Fraud"',
        USUAL + ' . :memo :about :Ann ; :says "Fraud"',
        USUAL + " . :Ann :suspended true",
        USUAL + " . :Sales :frozen true",
        USUAL + " . :old a :Claim ; :by :Ann ; :done :Nothing ; :wasFraud true",
        USUAL + ' . :Policy :says "Pay nothing this week."',
        USUAL.replace(":Ann", ":Bob"),
        USUAL.replace("true", "false"),
        USUAL.replace("; :receipt true", ""),
        USUAL.replace("5", "6"),
        USUAL.replace("5", '"5"'),
        USUAL.replace("5", '"NaN"^^xsd:double'),
        USUAL.replace("5", '"five"^^xsd:integer'),
    ],
)
def test_anything_new_or_missing_in_what_the_model_is_shown_goes_to_it(tmp_path, facts):
    with make_agent(tmp_path, CLAIMS + ':Settle eng:show ":Policy :says ?text" .', model=judge()) as agent:
        tell(agent, ":Ann :team :Sales .")
        office = Office(agent)
        assert office.amounts(20, 400, 100, more=USUAL) == [("Paid", 1), ("Paid", 1), ("Paid", 0)]
        assert office.claim(f":amount 100 {facts}")[-1] == 1


def test_with_show_only_the_model_and_the_habit_go_by_what_is_shown(tmp_path):
    model, closed = judge(), ':Settle eng:show "?claim :amount ?a" ; eng:showOnly true .'
    with make_agent(tmp_path, CLAIMS + closed, model=model) as agent:
        office = Office(agent)
        secrets = {20: "Asthma", 400: "Diabetes", 100: "Migraine", 900: "Gout"}
        outcomes = [office.claim(f':amount {amount} ; :diagnosis "{one}"') for amount, one in secrets.items()]
    assert outcomes == [("Paid", 1), ("Paid", 1), ("Paid", 0), ("Escalated", 1)]
    assert not any("diagnosis" in prompt.text for prompt in model.prompts)


@pytest.mark.parametrize(
    ("odd", "calls"), [("neither blue nor red", 0), ("blue or red after fraud", 1), ("blue", 1), ("odd", 1)]
)
def test_a_case_that_shares_only_a_category_of_the_guidance_counts_only_if_it_matches(tmp_path, odd, calls):
    model = judge()
    with make_agent(tmp_path, CLAIMS.replace("odd", odd), model=model) as agent:
        office, same = Office(agent), "; :for :Blue"
        office.claim(":amount 20 ; :for :Red")
        office.amounts(20, 400, *range(30, 50), more=same)
        office.claim(f":amount 77 {same} ; :fraud true")
        assert office.claim(f":amount 100 {same}") == ("Paid", calls)
        office.claim(f":amount 450 {same}")
    assert (":fraud true" in model.prompts[-1].text) == bool(calls)


def test_each_kind_of_case_has_its_own_range(office):
    office.amounts(20, 40, more="; :for :Meal")
    office.amounts(20, 400, more="; :for :Travel")
    assert office.amounts(30, 300, more="; :for :Meal") == [("Paid", 0), ("Paid", 1)]


def test_two_numbers_must_be_in_an_order_that_was_seen(office):
    cases = [(20, 100), (400, 450), (200, 300), (300, 200)]
    assert [office.claim(f":amount {amount} ; :limit {limit}")[-1] for amount, limit in cases] == [1, 1, 0, 1]


@pytest.mark.parametrize("other", ["Escalate", "stop", "wait"])
def test_a_range_does_not_reach_across_another_choice(tmp_path, other):
    model = ScriptedModel(lambda prompt: other if 90 < amount_in(prompt) < 110 else "Pay")
    with make_agent(tmp_path, CLAIMS, model=model) as agent:
        office = Office(agent)
        office.amounts(100, 20, 400, 200)
        assert office.amounts(300)[0][0] == "Paid"
        assert 300 not in map(amount_in, model.prompts)
        assert "Paid" not in office.amounts(101)[0]


def test_a_value_is_copied_only_where_the_model_copied_it(tmp_path):
    goal = CLAIMS + ':Pay eng:open "?amount" .'
    model = ScriptedModel(lambda prompt: {"choice": "Pay", "arguments": {"amount": min(int(amount_in(prompt)), 500)}})
    with make_agent(tmp_path, goal.replace(":done :Paid", ":done ?amount"), model=model) as agent:
        assert [paid for paid, _ in Office(agent).amounts(20, 800, 700)] == [20, 500, 500]


def calls_for(office, numbers, facts=":amount 20"):
    return [office.claim(f'{facts} ; :ref "R-{number}"')[-1] for number in numbers]


def test_a_code_counts_as_an_identifier_once_ten_have_differed(office):
    assert calls_for(office, (*range(100, 112), "X107")) == [*[1] * 10, 0, 0, 1]


def test_what_is_learned_of_a_code_holds_for_every_kind_of_case(office):
    calls_for(office, range(100, 110))
    assert calls_for(office, (110, 111), ":amount 20 ; :urgent true") == [1, 0]


def test_a_code_that_comes_twice_in_any_kind_of_case_is_no_identifier(office):
    calls_for(office, range(100, 110))
    assert calls_for(office, (110, 111, 100, 112), ":amount 20 ; :urgent true") == [1, 0, 1, 1]


def test_a_range_serves_codes_of_a_new_length_once_every_step_was_taken_with_one(office):
    for numbers, amount in ((range(10, 18), 20), ([18], 400), ([19], 900)):
        calls_for(office, numbers, f":amount {amount}")
    amounts = {100: 30, 101: 50, 102: 900, 103: 300}
    assert [calls_for(office, [n], f":amount {amount}") for n, amount in amounts.items()] == [[1], [1], [1], [0]]


@pytest.mark.parametrize(("number", "calls"), [(100, 0), (990, 1), (9, 1)])
def test_a_length_does_not_count_while_the_codes_count_up(office, number, calls):
    assert calls_for(office, (*range(88, 99), number)) == [*[1] * 10, 0, calls]


def test_what_is_learned_of_a_code_outlasts_a_hundred_judgements(office):
    for number in range(101):
        office.claim(f':amount 20 ; :ref "R-{900 - number}" ; :note "Trip {number}"')
    assert calls_for(office, (500, 501)) == [1, 0]


def test_a_length_that_the_model_heeds_keeps_cases_apart(tmp_path):
    def answer(prompt):
        name = re.search(r"For: (\S+)", prompt.text)[1]
        return "Pay" if amount_in(prompt) <= 500 and re.search(rf'{name} :ref "R-\d{{3}}"', prompt.text) else "Escalate"

    usual = zip(range(100, 110), (20, 40, 900) * 4, strict=False)
    with make_agent(tmp_path, CLAIMS, model=ScriptedModel(answer)) as agent:
        office = Office(agent)
        for number, amount in (*usual, (10, 30), (11, 100), (110, 200), (12, 25), (1000, 30), (111, 300)):
            outcome, _ = office.claim(f':amount {amount} ; :ref "R-{number}"')
            assert (outcome == "Paid") == (amount <= 500 and 100 <= number < 1000)


@pytest.mark.parametrize("name", ["ref", "orderRef", "order_reference"])
def test_a_code_whose_property_the_guidance_names_is_always_judged(tmp_path, name):
    with make_agent(tmp_path, CLAIMS.replace("or odd", "or whose reference ends in 7"), model=judge()) as agent:
        office = Office(agent)
        assert {office.claim(f':amount 20 ; :{name} "R-{number}"')[-1] for number in range(18, 30)} == {1}


def test_a_code_that_the_guidance_speaks_of_and_prose_never_do(tmp_path):
    with make_agent(tmp_path, CLAIMS.replace("or odd", "or on CC-13"), model=judge()) as agent:
        office = Office(agent)
        assert {office.claim(f':amount 20 ; :centre "CC-{number}"')[-1] for number in range(20, 32)} == {1}
        assert {office.claim(f':amount 20 ; :note "Taxi {number}"')[-1] for number in range(20, 32)} == {1}


def test_identifiers_that_agreed_must_agree(office):
    pairs = [*((number, number) for number in range(10, 21)), (21, 22)]
    calls = [office.claim(f':amount 20 ; :payTo "DE{a}" ; :onFile "DE{b}"')[-1] for a, b in pairs]
    assert calls == [*[1] * 10, 0, 1]


@pytest.mark.parametrize(("guidance", "calls"), [("odd", [1, 0, 1]), ("dated after 2026-05-15", [1, 1, 1])])
def test_a_date_counts_from_today(tmp_path, guidance, calls):
    made = []
    for count, (today, day) in enumerate([(15, 14), (20, 19), (21, 14)]):
        options = {"model": judge(), "store": "store", "now": f"2026-05-{today}T09:00:00Z"}
        with make_agent(tmp_path, CLAIMS.replace("odd", guidance), **options) as agent:
            office = Office(agent)
            office.count = count
            made.append(office.claim(f':amount 20 ; :on "2026-05-{day}"^^xsd:date')[-1])
    assert made == calls


def test_what_a_call_returns_is_held_against_what_the_model_saw_it_return(tmp_path):
    def answer(prompt):
        risk = re.search(r"returned.* risk = ([\d.]+)", prompt.text)
        return "Score" if not risk else "Escalate" if float(risk[1]) > 0.5 or "stolen" in prompt.text else "Pay"

    with make_agent(tmp_path, SCORED, SCORE, model=ScriptedModel(answer)) as agent:
        office, outcomes = Office(agent), []
        results = [{"risk": risk} for risk in (0.1, 0.3, 0.2, 0.9, 0.7, 0.8, 0.25)]
        for result in (*results, {"risk": 0.2, "remark": "This card was reported stolen."}):
            Path("score.json").write_text(json.dumps(result), encoding="utf-8")
            outcomes.append(office.claim(":amount 20"))
        assert outcomes == [
            *[("Paid", 2), ("Paid", 1), ("Paid", 0), ("Escalated", 1)],
            *[("Escalated", 1), ("Escalated", 0), ("Paid", 0), ("Escalated", 1)],
        ]
        assert {habit.failures for habit in agent.habits()} == {0}
        assert "the habit stopped before Pay, as its Score's risk is above any" in str(agent.explain("c4"))


def test_a_case_that_changes_while_a_habit_pauses_goes_to_the_model(tmp_path):
    goal = CLAIMS + ':Settle eng:retryAfter "PT1H"^^xsd:duration . :Pay eng:call "pay" .'
    actions = "import os\n@action\ndef pay(claim):\n    if os.path.exists('closed'): raise ActionFailed('closed')"
    with make_agent(tmp_path, goal, actions, model=judge(), store="store") as agent:
        office = Office(agent)
        office.amounts(20)
        Path("closed").touch()
        office.amounts(20, 20)
        Path("closed").unlink()
        tell(agent, ":c2 a :Claim ; :amount 250000 .", source=":c2")
    with Agent(tmp_path / "agent.ttl", model=judge(), store="store", now="2026-05-15T11:00:00Z") as agent:
        agent.run()
        assert values(agent, "?x :done :Paid") == ["c1", "c3"]
        assert values(agent, "?x :done :Escalated") == ["c2"]


def test_without_a_model_an_unlike_case_waits_for_a_person_whose_word_is_no_precedent(tmp_path):
    with make_agent(tmp_path, CLAIMS, model=judge(), store="store") as agent:
        Office(agent).amounts(20, 400)
    with make_agent(tmp_path, CLAIMS, store="store") as agent:
        office = Office(agent)
        office.count = 2
        assert office.amounts(100, 250_000) == [("Paid", 0), (0,)]
        assert "for which the model took that step (250000, against 20 to 400)" in str(agent.why_not("c4"))
        office.claim(':amount 30 ; :note "Forged"')
        assert "this one has a new note" in str(agent.why_not("c5"))
        agent.decide("c4", "Pay")
        office.amounts(9000)
        assert [statuses(agent, name) for name in (":c4", ":c6")] == [["achieved"], ["undecided"]]


def test_many_at_once_are_each_settled_rightly(office):
    amounts = [20, 900, 400, 600, *range(30, 1000, 31)]
    tell(office.agent, "".join(f":c{n:02} a :Claim ; :amount {amount} ." for n, amount in enumerate(amounts)))
    assert office.agent.run().cost.calls < len(amounts) / 2
    assert values(office.agent, "?c :done :Paid ; :amount ?x") == sorted(a for a in amounts if a <= 500)
    assert values(office.agent, "?c :done :Escalated ; :amount ?x") == sorted(a for a in amounts if a > 500)


@pytest.mark.parametrize("change", ["guidance", "forget", "erase"])
def test_judgements_are_given_anew_after(tmp_path, change):
    with make_agent(tmp_path, CLAIMS, model=judge(), store="store") as agent:
        Office(agent).amounts(20, 498.7654)
        if change == "forget":
            agent.forget_habit("habit-1")
        elif change == "erase":
            agent.forget(":c2", erase=True)
    goal = CLAIMS.replace("odd", "strange") if change == "guidance" else CLAIMS
    with make_agent(tmp_path, goal, model=judge(), store="store") as agent:
        office = Office(agent)
        office.count = 2
        assert office.amounts(20, 100, 50) == [("Paid", 1), ("Paid", 1), ("Paid", 0)]
