"""The counts by goal, status and obstacle, what holds a desire up, and the sources that need looking after."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from bdi_engine import Agent, InputError
from tests.explain.paying import bills, paying
from tests.server.serving import files_with
from tests.stories import NOW, make_agent, tell, values

GOAL = """
:status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :status :Open" ; eng:achieved "?bill :status :Paid" .
"""
CHECKS = """?bill :supplier ?supplier FILTER NOT EXISTS { ?supplier :blocked true }
    ?bill :amount ?amount . :Account :balance ?balance FILTER(?amount <= 100 && ?amount <= ?balance)"""
BLOCKED, TOO_MUCH, TOO_POOR = "the supplier is blocked", "amount is more than 100", "amount is more than balance"
FLAKY = """
tries = []
@action
def pay():
    tries.append(1)
    if len(tries) < 3:
        raise ActionFailed("the bank is closed")
"""


def plan(context, name="Transfer", task='eng:assert "?bill :status :Paid"'):
    return f":{name} a bdi:Plan ; bdi:addresses :Pay ; eng:context '''{context}''' ; eng:tasks ( [ {task} ] ) ."


def obstacles(agent):
    return {(count.status, count.obstacle): count.desires for count in agent.status(limit=0).counts}


def things(agent, **filters):
    return [row["thing"] for row in agent.report(sort="thing", **filters)]


def test_the_counts_and_their_lists_follow_every_change(tmp_path):
    dice = random.Random(1)
    invoices = {f"B{n}": (f"S{n % 4}", dice.randint(30, 130)) for n in range(1, 25)}
    with make_agent(tmp_path, GOAL + plan(CHECKS), store=tmp_path / "store") as agent:
        for round in range(12):
            blocked, balance = {f"S{n}" for n in range(4) if dice.random() < 0.3}, dice.randint(0, 29)
            name = dice.choice(list(invoices))
            invoices[name] = f"S{dice.randrange(4)}", dice.randint(30, 130)
            said = (f":{b} :status :Open ; :supplier :{s} ; :amount {n} ." for b, (s, n) in invoices.items())
            marks = (f":{supplier} :blocked true ." for supplier in blocked)
            tell(agent, " ".join([*said, *marks, f":Account :balance {balance} ."]))
            agent.run()
            right = {
                b: BLOCKED if s in blocked else TOO_MUCH if n > 100 else TOO_POOR for b, (s, n) in invoices.items()
            }
            assert obstacles(agent) == {("pending", why): n for why, n in Counter(right.values()).items()}, round
            for why in set(right.values()):
                assert things(agent, obstacle=why) == [b for b in right if right[b] == why]
            assert things(agent, held_up_by="Account") == [b for b in right if right[b] == TOO_POOR]
            assert things(agent, held_up_by="S1") == [b for b in right if invoices[b][0] == "S1" and "S1" in blocked]
        assert agent.validate().record_ok


def test_status_begins_with_the_counts_and_the_record_has_the_reasons(clerk):
    assert str(clerk.status()).split("\n\n")[1].splitlines() == [
        "By goal:",
        '  - "Settle disputed invoices":',
        "    - 1 undecided, because a choice is yet to be made.",
        '  - "Pay invoices before they are late":',
        "    - 2 pending:",
        "      - 1 because amount is more than balance.",
        "      - 1 because the supplier is blocked.",
        "    - 1 achieved.",
    ]
    [row] = clerk.query("""SELECT * { ?d eng:about ex:INV-43 ; eng:heldUpBy ?by ; eng:statusReason
        [ eng:reasonKind ?kind ; eng:inPlan ex:PayByTransfer ; eng:failingCondition ?condition ] }""")
    assert (row.kind, row.by[-7:], "blocked" in row.condition) == ("context", "Crooked", True)
    assert values(clerk, "?d eng:statusReason/eng:reasonKind ?x") == ["context", "context", "decision", "finished"]


@pytest.mark.parametrize(
    ("context", "obstacle", "holder"),
    [
        ("?bill :order ?order", "nothing says that the bill has an order", None),
        ("?bill :supplier/:approved true", "nothing says that the supplier is approved", "S"),
        ("FILTER NOT EXISTS { ?bill :supplier/:blocked true }", "the bill has a supplier that is blocked", "S"),
        ("?bill :supplier ?payee MINUS { ?payee :blocked true }", "the payee is blocked", "S"),
        (
            "?bill :amount ?sum ; :supplier [ :limit ?limit ] BIND(?limit - ?sum AS ?left) FILTER(?left >= 0)",
            "left is less than 0",
            "S",
        ),
        ("?bill :due ?due FILTER(?due <= NOW())", "due is after now", None),
    ],
)
def test_an_obstacle_is_worded_for_all_its_cases_and_laid_to_its_thing(tmp_path, context, obstacle, holder):
    with make_agent(tmp_path, GOAL + plan(context)) as agent:
        tell(agent, ':B :status :Open ; :amount 9 ; :supplier :S ; :due "2030-01-01"^^xsd:date .')
        tell(agent, ":S :blocked true ; :limit 5 .", "suppliers")
        agent.run()
        assert obstacles(agent) == {("pending", obstacle): 1}
        assert values(agent, "?d eng:heldUpBy ?x") == [holder] * bool(holder)


def test_of_several_plans_the_one_that_got_furthest_counts_also_in_a_rehearsal(tmp_path):
    small, large = (f"?bill :amount ?amount FILTER(?amount {test} 50) ?bill :order ?order" for test in ("<=", ">"))
    with make_agent(tmp_path, GOAL + plan(small, "Small") + plan(large, "Large")) as agent:
        tell(agent, ":B1 :status :Open ; :amount 10 . :B2 :status :Open ; :amount 90 .")
        agent.run()
        assert obstacles(agent) == {("pending", "nothing says that the bill has an order"): 2}
        with agent.rehearsal():
            tell(agent, ":B1 :order :O .", "orders")
            agent.run()
            assert obstacles(agent) == {("pending", "nothing says that the bill has an order"): 1, ("achieved", ""): 1}


def test_calls_holds_and_approvals_are_reasons_too(bank):
    agent = bank.agent(paying(plan="eng:needsApproval true ;"), bills(600, 600, 100))
    held, approval = "what it needs is held for other desires", 'the plan "Transfer" needs approval'
    assert obstacles(agent) == {("unapproved", approval): 2, ("pending", held): 1}
    assert things(agent, held_up_by="Account") == ["B2"]
    agent.approve("B1")
    assert things(agent, obstacle=approval) == ["B3"]
    agent.reject("B3")
    agent.step(patience=0)
    assert things(agent, obstacle="a call is under way") == ["B1"]
    assert things(agent, obstacle='the plan "Transfer" was rejected') == ["B3"]


def test_a_failure_counts_until_it_is_tried_again(tmp_path):
    with make_agent(
        tmp_path, GOAL + plan("", task='eng:call "pay" ; eng:assert "?bill :status :Paid"'), FLAKY
    ) as agent:
        tell(agent, ":B :status :Open .")
        for _ in range(2):
            agent.run()
            assert agent.status().title == "Desires: 1 failed."
            assert obstacles(agent)["failed", 'step 1 of the plan "Transfer" failed'] == 1
            agent.retry("B")
        assert agent.run().totals["failed"] == 0
        assert agent.status().title == "Desires: 1 achieved."
        assert [row["status"] for row in agent.report()] == ["retried", "retried", "achieved"]
        assert things(agent, status="failed") == []


def test_an_erased_thing_holds_nothing_up_and_a_backup_keeps_the_reasons(tmp_path):
    with make_agent(tmp_path, GOAL + plan(CHECKS), store=tmp_path / "store") as agent:
        tell(agent, ":B :status :Open ; :amount 5 . :Account :balance 9 .")
        tell(agent, ":B :supplier :Confidential . :Confidential :blocked true .", "secret")
        agent.run()
        agent.export(tmp_path / "backup.nq", what="all")
        rows = list(agent.report())
        with pytest.raises(InputError, match="Confidential"):
            tell(agent, ":B :supplier Confidential:x .")
        agent.forget("secret", erase=True)
        assert files_with(b"Confidential", tmp_path / "store") == []
    with Agent(store=tmp_path / "copy", now=NOW) as copy:
        copy.restore(tmp_path / "backup.nq")
        assert list(copy.report(held_up_by="Confidential")) == rows


def problems(agent):
    return [(part.kind, step.facts["source"]) for part in agent.status().steps for step in part.steps]


def test_a_source_that_failed_to_load_is_listed_until_it_loads(tmp_path):
    file = tmp_path / "bank.ttl"
    file.write_text("<urn:a> <urn:b> 1 .")
    with Agent(store=tmp_path / ".bdi", now=NOW) as agent:
        agent.load(file)
        tell(agent, ":a :b 2 .", "erp")
        file.write_text("<urn:a> <urn:b>")
        for refused in (lambda: agent.load(file), lambda: agent.load("typo.ttl"), lambda: tell(agent, "x", "erp")):
            with pytest.raises(InputError):
                refused()
    with Agent(store=tmp_path / ".bdi", now=NOW) as agent:
        assert problems(agent) == [("failed-loads", "bank.ttl"), ("failed-loads", "erp")]
        assert "bank.ttl, line 1" in str(agent.status())
        file.write_text("<urn:a> <urn:b> 1 .")
        with agent.rehearsal():
            agent.load(file)
        agent.forget("erp")
        assert problems(agent) == [("failed-loads", "bank.ttl")]
        agent.load(file)
        assert problems(agent) == []


@pytest.mark.parametrize(
    ("hours", "silence"),
    [
        ([24 * day for day in range(4)], 48),
        ([24 * day for day in range(12) if day % 7 < 5], 144),  # it rests at weekends
        ([minute / 60 for minute in range(0, 65, 5)], 0.25),
        ([0, 0.01, 0.02, 0.03, 0.04], None),  # somebody tried things out
        ([0, 1, 2, 100], None),
    ],
)
def test_a_regular_source_is_listed_while_it_is_quiet(hours, silence):
    start = datetime(2026, 5, 4, 6, tzinfo=UTC)
    with Agent() as agent:
        for hour in hours:
            agent.now = start + timedelta(hours=hour)
            tell(agent, ":a :b 1 .", "bank")
        agent.now += timedelta(hours=silence or 10_000)
        assert problems(agent) == []
        agent.now += timedelta(minutes=1)
        assert problems(agent) == [("quiet-sources", "bank")] * bool(silence)
        tell(agent, ":a :b 1 .", "bank")
        assert problems(agent) == []


def test_why_not_names_every_obstacle_and_what_must_change(tmp_path):
    context = f"{CHECKS} ?bill :order ?order . ?order :total ?total FILTER(?total = ?amount)"
    with make_agent(tmp_path, GOAL + plan(f"{context} ?bill :unit ?unit FILTER(?unit IN ('EUR', 'GBP'))")) as agent:
        bill = ':supplier :S ; :amount 120 ; :unit "USD"'
        tell(
            agent, f":B :status :Open ; {bill} . :C :status :Draft ; {bill} . :S :blocked true . :Account :balance 7 ."
        )
        agent.run()
        told = [step.text for step in agent.why_not("B").walk() if step.kind in ("obstacle", "remedy")]
        assert told == [
            'The plan "Transfer" does not apply: S is blocked.',
            "To get past this, it must no longer be so that S is blocked.",
            "Also in the way: 120 (amount) is more than 100.",
            "To get past this, amount must be at most 100.",
            "Also in the way: 120 (amount) is more than 7 (balance).",
            "To get past this, amount must be at most 7, or balance must be at least 120.",
            "Also in the way: nothing says that B has an order.",
            "To get past this, it must be known that B has an order.",
            'Also in the way: "USD" (unit) is none of "EUR" and "GBP".',
            'To get past this, it must be so that unit is one of "EUR" and "GBP".',
        ]
        unwanted = str(agent.why_not("C"))
        assert "it must be known that C has status Open" in unwanted
        assert "S is blocked" in unwanted.partition("Even if it were wanted")[2]
        assert "Also in the way" not in str(agent.status())
