"""What is held, for whom and why, and what would be left."""

import pytest

from bdi_engine.testing import ScriptedModel
from tests.explain.paying import COVERED, DEBIT, bills, paying
from tests.explain.reading import says
from tests.stories import NOW, tell, values

APPROVAL = "eng:needsApproval true ;"
HELD = 'Held for "Pay" for B1: 600 of the balance of Account, which would leave 400 of 1000.'
LATER = ':Defer a bdi:Plan ; bdi:addresses :Pay ; eng:priority -1 ; eng:tasks ( [ eng:assert "?bill :late true" ] ) .'
NOTED = '[ eng:waitFor "?bill :noted true" ]'


@pytest.mark.parametrize(
    ("turtle", "why"),
    [
        (paying(), "Its call is under way."),
        (paying(plan=APPROVAL), "It keeps its place while it waits for approval."),
        (paying(before=NOTED), 'It has started the plan "Transfer".'),
        (
            paying() + paying().replace(":Transfer", ":Wire") + ':Pay eng:guidance "Be fair." .',
            "It keeps its place while it waits for a decision.",
        ),
    ],
)
def test_a_balance_that_is_held(bank, turtle, why):
    agent = bank.agent(turtle, bills(600, 500))
    says(bank.report, "B2: pending. It waits for what is held for other desires.", HELD)
    for answer in (agent.why_not("B2"), agent.status(), agent.explain("B2")):
        says(answer, HELD, f"is to take 600. {why}", "400 (balance) is less than 500 (amount)")
    assert "applies" not in str(agent.why_not("B2"))
    assert "Held for" not in str(agent.why_not("B2", at=NOW))


def test_a_holder_in_doubt_and_a_bill_that_no_run_has_seen(bank):
    agent = bank.agent(paying(), bills(600), "timeout=0.01")
    agent.run()
    tell(agent, ":New :status :Open ; :amount 500 ; :rank 1.0 .", "more")
    says(agent.why_not("New"), "no run has taken it up yet", HELD, "Its call is in doubt.")


def test_many_holders_are_counted(bank):
    agent = bank.agent(paying(), bills(*[1] * 300, 800), "concurrency=2")
    says(answer := agent.why_not("B301"), "and 299 other desires: 300 of the balance", "leave 700 of 1000")
    says(
        answer, "B2 is to take 1. Its call is under way", "B3 is to take 1. It keeps its place while it waits for room"
    )
    says(answer, "B5 is", "(and 295 more reservations)")
    facts = next(step.facts for step in answer.walk() if step.kind == "held-plan")
    assert (facts["holders"], facts["amount"], facts["left"]) == (300, "-300", "700")


@pytest.mark.parametrize(
    ("context", "effect", "phrases"),
    [
        (
            "{ SELECT (SUM(?c) AS ?spent) { ?any :cost ?c } } FILTER(?spent + ?amount <= 1000)",
            "?bill :cost ?amount",
            ["that B1 has cost 600", "1100 (spent plus amount) is more than 1000"],
        ),
        ("FILTER NOT EXISTS { ?ticket :seat :S1 }", "[] :seat :S1", ["that something new has seat S1"]),
        ("", ":Account :last ?receipt", ["[the receipt that a call has yet to return]", "would change that too"]),
        (
            ":Account :balance ?balance BIND(?balance + ?amount AS ?rest) FILTER(?rest < 2000)",
            ":Account :balance ?rest",
            ["a rise of 600 in the balance of Account, which would make 1600", "is to add 600"],
        ),
    ],
)
def test_other_things_that_are_held(bank, context, effect, phrases):
    says(bank.agent(paying(context, effect), bills(600, 500)).why_not("B2"), 'Held for "Pay" for B1', *phrases)


@pytest.mark.parametrize(
    ("turtle", "phrases"),
    [
        (paying("", task=f'eng:requires "{COVERED}" ;'), [HELD, "400 (balance) is less than 500"]),
        (
            paying(DEBIT)
            + ":S a sh:NodeShape ; sh:targetNode :Account ; sh:property [ sh:path :balance ; sh:minInclusive 0 ] .",
            [HELD, "would break a guardrail"],
        ),
    ],
)
def test_an_intention_that_is_held(bank, turtle, phrases):
    agent = bank.agent(turtle, bills(600, 500))
    says(bank.report, "B2: active", HELD)
    says(agent.why_not("B2"), 'waits at step 1 of the plan "Transfer" for what is held for other desires', *phrases)
    assert str(agent.why_not("B2")).count("Held for") == 1


def test_an_intention_that_resumes_while_anothers_call_is_to_set_its_value(bank):
    agent = bank.agent(paying("", ":Account :last ?bill", before=NOTED), bills(1, 1))
    tell(agent, ":B1 :noted true . :B2 :noted true .", "notes")
    agent.step(patience=0)
    says(agent.why_not("B2"), "waits at step 2", "that Account has last B1", "would change that too")


def test_a_later_plan_is_not_taken_while_a_call_will_soon_tell(bank):
    agent = bank.agent(paying() + LATER, bills(600, 500))
    says(agent.why_not("B2"), "waits for what is held", HELD, "No other plan is taken meanwhile", '"Defer" applies')


def test_a_held_plan_that_was_passed_over_outlasts_erasing_and_pruning(bank):
    agent = bank.agent(paying(plan=APPROVAL) + LATER, ":Account :balance 1000 .")
    tell(agent, ":Secret :status :Open ; :amount 600 ; :rank 0.9 .", "secret")
    tell(agent, ":B2 :status :Open ; :amount 500 ; :rank 0.1 .", "bills")
    agent.run()
    passed = 'Passed over: the plan "Transfer". What it needed was held for "Pay" for '
    says(agent.explain("B2"), f"{passed}Secret.")
    agent.forget("secret", erase=True)
    agent.run()
    agent.prune(NOW)
    says(explanation := agent.explain("B2"), f"{passed}[erased].")
    assert "Secret" not in explanation.render("json") + explanation.render("turtle")


def test_an_approval_shows_a_debit_and_promises_no_balance(bank):
    fee = """
    :Fee a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :fee ?fee" .
    :Charge a bdi:Plan ; bdi:addresses :Fee ; eng:needsApproval true ;
        eng:context "?bill :fee ?amount ; :balance ?balance BIND(?balance - ?amount AS ?rest)" ;
        eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :balance ?rest" ] ) ."""
    agent = bank.agent(paying() + fee, bills(600) + ":Account :fee 5 .")
    says(overview := agent.status(), "It would take 5 from the balance, whatever that is by then.")
    says(recorded := agent.approve("Account"), "changing :balance by -5")
    assert "rest" not in f"{overview}{recorded}"
    agent.step(patience=0)
    bank.answer.set()
    agent.run()
    assert values(agent, ":Account :balance ?x") == [395]


def test_a_habit_that_is_held(bank):
    learning = """
    :Mark a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :due ?amount" ; eng:achieved "?bill :marked true" ;
        eng:mayUse :Note .
    :Note eng:assert "?bill :marked true . :Account :last ?bill" ."""
    model = ScriptedModel(lambda prompt: {"choice": "Note"})
    agent = bank.agent(paying("", ":Account :last ?bill") + learning, ":M1 :due 1 .", model=model)
    for source, turtle in (("bills", bills(1)), ("more", ":M2 :due 1 .")):
        tell(agent, turtle, source)
        agent.step(patience=0)
    says(agent.why_not("M2"), "waits for what is held", 'Held for "Pay" for B1: that Account has last B1')
