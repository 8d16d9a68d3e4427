"""A value is corrected, or only respelt, while a plan or a task waits for approval."""

from pathlib import Path

import pytest

from bdi_engine import Agent

PREFIXES = """@prefix ex: <https://example.org/p#> . @prefix eng: <urn:bdi-engine:> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
"""
ACTIONS = """from bdi_engine import action

@action
def pay(amount):
    with open("paid", "a") as file:
        print(amount, file=file)
"""
PLAN = 'eng:needsApproval true ; eng:tasks ( [ eng:call "pay" ] )'
TASK = 'eng:tasks ( [ eng:needsApproval true ; eng:call "pay" ] )'
LATER_TASK = 'eng:tasks ( [ eng:assert "?i ex:seen true" ] [ eng:needsApproval true ; eng:call "pay" ] )'


def clerk(plan, condition=""):
    Path("actions.py").write_text(ACTIONS)
    Path("paid").touch()
    Path("agent.ttl").write_text(
        f"""{PREFIXES} ex:Clerk a bdi:Agent ; eng:actions <actions.py> .
        ex:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i a ex:Invoice" .
        ex:Transfer a bdi:Plan ; bdi:addresses ex:Pay ; eng:context "?i ex:amount ?amount . {condition}" ;
        {plan} ."""
    )
    return Agent("agent.ttl", store=".bdi")


def run_with(agent, amount, more=""):
    agent.load(text=f"{PREFIXES} ex:I1 a ex:Invoice ; ex:amount {amount} . {more}", source="erp")
    agent.run()
    return [float(line) for line in Path("paid").read_text().split()]


@pytest.mark.parametrize("was_approved", [False, True])
@pytest.mark.parametrize("plan", [PLAN, TASK, LATER_TASK])
def test_a_plan_that_has_done_nothing_with_it_takes_up_the_correction(plan, was_approved):
    with clerk(plan) as agent:
        run_with(agent, "6")
        if was_approved:
            agent.approve("I1")
        assert run_with(agent, "60") == []
        assert "pay(amount = 60)" in str(agent.approve("I1"))
        assert run_with(agent, "60") == [60]


def test_approving_a_later_task_names_the_correction():
    with clerk(LATER_TASK.replace("ex:seen true", "ex:booked ?amount")) as agent:
        run_with(agent, "6")
        run_with(agent, "60")
        assert "ex:amount of ex:I1 has changed from 6 to 60" in str(agent.approve("I1"))


@pytest.mark.parametrize("spelling", ["6.00", "6e0"])
@pytest.mark.parametrize("plan", [PLAN, TASK, LATER_TASK])
def test_an_approval_holds_for_an_equal_value(plan, spelling):
    with clerk(plan) as agent:
        run_with(agent, "6")
        agent.approve("I1")
        assert run_with(agent, spelling) == [6]


@pytest.mark.parametrize("plan", [PLAN, TASK])
def test_a_rejection_holds_for_an_equal_value(plan):
    with clerk(plan) as agent:
        run_with(agent, "6")
        agent.reject("I1")
        run_with(agent, "6")
        assert run_with(agent, "6.00") == []
        assert "To approve" not in str(agent.status())


@pytest.mark.parametrize("plan", [PLAN, TASK])
def test_an_approved_plan_that_no_longer_applies_does_not_pay(plan):
    with clerk(plan, "FILTER NOT EXISTS { ?i ex:supplier/ex:blocked true }") as agent:
        run_with(agent, "6", "ex:I1 ex:supplier ex:Acme .")
        agent.approve("I1")
        assert run_with(agent, "6", "ex:I1 ex:supplier ex:Acme . ex:Acme ex:blocked true .") == []


@pytest.mark.parametrize(("balance", "paid"), [(100, [6, 7]), (10, [6])])
def test_approved_tasks_share_a_balance(balance, paid):
    plan = """eng:tasks ( [ eng:needsApproval true ; eng:call "pay" ; eng:assert "ex:Account ex:balance ?left" ] ) .
        ex:balance a <http://www.w3.org/2002/07/owl#FunctionalProperty>"""
    world = f"ex:I2 a ex:Invoice ; ex:amount 7 . ex:Account ex:balance {balance} ."
    with clerk(plan, "ex:Account ex:balance ?had FILTER(?had >= ?amount) BIND(?had - ?amount AS ?left)") as agent:
        run_with(agent, "6", world)
        for name in ("I1", "I2")[: len(paid)]:  # the first holds its money while it waits
            agent.approve(name)
        assert run_with(agent, "6", world) == paid
        assert "failed" not in str(agent.status())
