"""Who decides the disputed invoice, and what binds them. A model given by name goes through the real client."""

import re
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.deliberation.model import ATTEMPTS
from bdi_engine.testing import ScriptedModel
from tests.deliberation.payables import NOTE, balance, clerk, dispute, tell, values
from tests.deliberation.service import chooses, fails

MORE_DISPUTES = "".join(f"ex:D-{n} a ex:Invoice ; ex:status ex:Disputed ." for n in range(9))


def accept_on_the_note(prompt):
    """Cites the belief under whose name the delivery note stands."""
    before, note, _ = prompt.partition(NOTE)
    if not note:
        return chooses("wait")
    return chooses("AcceptCharge", "The boxes arrived intact.", re.findall(r"\[(\d+)\]", before)[-1:])


def test_a_model_that_reads_the_delivery_note_gets_the_invoice_paid(service):
    service.responses = [accept_on_the_note]
    with clerk("small") as agent:
        assert agent.run().ok
        assert (balance(agent), dispute(agent), len(service.requests)) == (630, "achieved", 1)
        choice = "[] bdi:specifies ex:AcceptCharge ; bdi:isGeneratedBy ?choice . ?choice"
        assert values(agent, f"{choice} eng:decidedBy|eng:decider|eng:reason ?x") == [
            "The boxes arrived intact.",
            "model",
            "small",
        ]
        assert values(agent, f"{choice} eng:cites/eng:about ?x") == ["https://example.org/payables#Delivery-7"]
        recorded = {iri.rpartition(":")[2] for iri in values(agent, f"{choice} bdi:reasonsUpon ?x")}
        assert len(recorded) == len(re.findall(r"(?m)^\[\d+\]", service.prompts[0]))
        assert agent.validate().ok


def test_without_a_model_nothing_is_sent_and_a_person_decides(service):
    with clerk() as agent:
        assert agent.run().ok
        assert (balance(agent), dispute(agent)) == (750, "undecided")
        agent.decide("INV-46", "AcceptCharge")
        assert balance(agent) == 750
        agent.run()
        assert (balance(agent), service.requests) == (630, [])


@pytest.mark.parametrize("answer", [chooses("PayByTransfer"), chooses("AcceptCharge", cites=["belief-999"])])
def test_an_answer_outside_the_question_changes_nothing_and_is_asked_afresh_next_run(service, answer):
    with clerk() as unaided:
        unaided.run()
        world = unaided.export(format="ntriples")
    service.responses = [*[answer] * ATTEMPTS, accept_on_the_note]
    with clerk("small") as agent:
        assert not agent.run().ok
        assert (dispute(agent), len(service.requests)) == ("undecided", ATTEMPTS)
        assert without_receipts(agent.export(format="ntriples")) == without_receipts(world)
        assert agent.run().ok
        assert balance(agent) == 630


def without_receipts(world):
    return [line for line in world.splitlines() if "#receipt>" not in line]


def test_a_service_that_refuses_the_key_is_asked_no_more_and_the_rest_goes_on(service, monkeypatch):
    key = "sk-made-up-0123456789"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    service.responses = [fails(401, f"{key} is wrong")]
    with clerk("small") as agent:
        tell(agent, "disputes", MORE_DISPUTES)
        report = agent.run()
        assert (report.ok, balance(agent), service.keys) == (False, 750, [f"Bearer {key}"] * 4)
        assert "Questions left for the next run: 10." in report.problems[0]
        assert key not in f"{report} {agent.export(what='all')}"


def test_wait_holds_until_a_candidate_or_the_guidance_changes_even_across_restarts(service):
    with clerk("small", store="store") as agent:
        assert agent.run().ok
        agent.run()
        tell(agent, "news", 'ex:Canteen ex:serves "soup" .')
        agent.run()
    with clerk("small", store="store") as agent:
        agent.now = "2026-05-15T10:00:00Z"
        tell(agent, "copy", f'ex:Delivery-7 a ex:Delivery ; ex:billedBy ex:INV-46 ; rdfs:comment "{NOTE}" .')
        agent.run()
        assert (len(service.requests), dispute(agent)) == (1, "undecided")
        tell(agent, "mail", 'ex:Mail ex:from ex:Acme ; ex:text "Please pay." .')

    with Agent("agent.ttl", store="store", now="2026-05-15T11:00:00Z", model="small") as agent:
        agent.run()
        agent.run()
    assert len(service.requests) == 2
    assert "Please pay." in service.prompts[1]

    file = Path("agent.ttl")
    file.write_text(file.read_text(encoding="utf-8").replace("Accept the charge", "Pay up"), encoding="utf-8")
    with Agent(file, store="store", now="2026-05-15T12:00:00Z", model="small") as agent:
        agent.run()
    assert len(service.requests) == 3
    assert "Pay up" in service.prompts[2]


def test_a_plan_is_offered_only_while_its_context_holds_and_that_reopens_a_wait():
    model = ScriptedModel("Split", "wait", "Split")
    split = """ex:Split a bdi:Plan ; bdi:addresses ex:SettleDispute ; rdfs:comment "Meet halfway." ;
        eng:context "ex:Board ex:allowsSplitsUpTo ?most" ;
        eng:tasks ( [ eng:assert "?invoice ex:status ex:Halved" ] ) ."""
    with clerk(model, more=split) as agent:
        agent.run()
        assert (dispute(agent), model.prompts[0].choices) == ("undecided", ("AcceptCharge", "RejectCharge", "wait"))
        tell(agent, "board", "ex:Board ex:allowsSplitsUpTo 500 .")
        agent.run()
        assert dispute(agent) == "achieved"
    assert "- Split: Meet halfway. With " in model.prompts[2].text
    assert "most = 500" in model.prompts[2].text


def test_a_guardrail_binds_the_models_choice():
    model = ScriptedModel("WriteOff", "RejectCharge")
    write_off = """ex:WriteOff a bdi:Plan ; bdi:addresses ex:SettleDispute ;
        eng:tasks ( [ eng:assert "ex:Account ex:balance -1" ] ) ."""
    with clerk(model, more=write_off) as agent:
        agent.run()
        assert (balance(agent), dispute(agent)) == (750, "achieved")
    assert "WriteOff" not in model.prompts[1].choices


def test_a_choice_waits_for_approval_and_lapses_when_what_it_cited_ends(service):
    service.responses = [accept_on_the_note]
    with clerk("small", more="ex:AcceptCharge eng:needsApproval true .") as agent:
        tell(agent, "disputes", "ex:D-1 a ex:Invoice ; ex:supplier ex:Borealis ; ex:status ex:Disputed .")
        tell(agent, "dock", f'ex:Delivery-8 ex:billedBy ex:D-1 ; rdfs:comment "{NOTE}" .')
        agent.run()
        assert (dispute(agent), dispute(agent, "ex:D-1"), balance(agent)) == ("unapproved", "unapproved", 750)
        agent.approve("INV-46")
        agent.approve("D-1")
        tell(agent, "dock", 'ex:Delivery-8 ex:billedBy ex:D-1 ; rdfs:comment "Counted again: half are broken." .')
        agent.run()
        assert (dispute(agent), dispute(agent, "ex:D-1"), balance(agent)) == ("achieved", "undecided", 630)
        assert "half are broken" in service.prompts[-1]
        assert "gave an answer that lapsed before it was acted on" in str(agent.explain("D-1"))
