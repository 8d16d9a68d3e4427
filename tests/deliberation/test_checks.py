"""What is checked in an answer, what a model is told of its own past, and what it may promise."""

import pytest

from bdi_engine import DefinitionError, InputError
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.history import trends_in
from bdi_engine.testing import Reply, ScriptedModel
from tests.deliberation.payables import balance, clerk, dispute, tell, values
from tests.deliberation.service import says
from tests.stories import make_agent
from tests.stories import tell as say

CALLER = 'ex:SettleDispute eng:awaitsAnswer "[] ex:onTheLineAbout ?invoice" .'
LAMP = """:state a owl:FunctionalProperty .
    :Tend a bdi:Goal ; eng:forEach "?lamp" ; eng:when "?lamp :state :Odd" ; eng:repeats true ; eng:guidance "Mend it." .
    :Dim a bdi:Plan ; bdi:addresses :Tend ; eng:tasks ( [ eng:assert "?lamp :state :Dim" ] ) .
    :Brighten a bdi:Plan ; bdi:addresses :Tend ; eng:tasks ( [ eng:assert "?lamp :state :Bright" ] ) ."""


def test_an_answer_with_only_a_choice_is_enough(service):
    service.responses = [says('{"choice": "AcceptCharge"}')]
    with clerk("small") as agent:
        assert agent.run().ok
        decision = agent.latest_decision
        assert (decision.choice, decision.confidence, decision.speech, balance(agent)) == ("AcceptCharge", 1, "", 630)


@pytest.mark.parametrize(
    "fault", [{"confidence": 85}, {"confidence": "sure"}, {"constraints": {"no": 1}}, {"commitments": ["RejectCharge"]}]
)
def test_a_faulty_field_is_sent_back(fault):
    model = ScriptedModel({"choice": "RejectCharge", **fault}, "AcceptCharge")
    with clerk(model) as agent:
        agent.run()
        assert (balance(agent), len(model.prompts[1].messages)) == (630, 4)
        assert "1 faulty answer had been sent back" in str(agent.explain("INV-46"))


@pytest.mark.parametrize(
    "speech", ["We REJECT it.", "Sorry: we will not\n  pay", "It is re\u200bjected.", "We won\u2019t pay"]
)
def test_the_action_wins_over_speech_that_contradicts_it(speech):
    with clerk(ScriptedModel({"choice": "AcceptCharge", "confidence": 0.9, "speech": speech})) as agent:
        agent.run()
        decision = agent.latest_decision
        assert (decision.confidence, decision.speech, decision.priority, balance(agent)) == (0.63, "", 0.5, 630)
        assert "contradicts AcceptCharge. The speech was dropped." in str(agent.explain("INV-46"))


@pytest.mark.parametrize(
    ("ending", "calls"), [('0.9, "summary": "Paid. Paid. Pa', 1), ('0.9, "summary": "", "speech": "We', 1), ("0.", 2)]
)
def test_a_cut_answer_counts_only_if_its_choice_and_confidence_were_complete(ending, calls):
    cut = Reply('{"reason": "It came.", "cites": [], "choice": "AcceptCharge", "confidence": ' + ending, cut=True)
    with clerk(ScriptedModel(cut, "AcceptCharge")) as agent:
        assert (agent.run().cost.calls, agent.latest_decision.speech) == (calls, "")


def test_speech_that_agrees_is_kept_with_its_constraints():
    answer = {"choice": "RejectCharge", "confidence": 0.8, "speech": "We reject it.", "constraints": ["Name no clerk."]}
    with clerk(ScriptedModel(answer)) as agent:
        agent.run()
        decision = agent.latest_decision
        assert (decision.confidence, decision.speech, decision.constraints) == (
            0.8,
            "We reject it.",
            ("Name no clerk.",),
        )


@pytest.mark.parametrize(
    ("urgency", "order", "priority"), [(0.5, ["Z-1", "INV-46"], 0.25), (0.7, ["INV-46", "Z-1"], 0.7)]
)
def test_speech_wins_only_if_a_conversation_waits_and_nothing_is_urgent(urgency, order, priority):
    def answer(prompt):
        return {"choice": "AcceptCharge", "speech": "We refuse." if "conversation awaits" in prompt.text else ""}

    heard = []
    with clerk(ScriptedModel(answer), more=f"{CALLER} ex:SettleDispute eng:urgency {urgency} .") as agent:
        tell(agent, "phone", "ex:Call ex:onTheLineAbout ex:INV-46 . ex:Z-1 a ex:Invoice ; ex:status ex:Disputed .")
        agent.listen(heard.append, "skill")
        agent.run()
    assert [decision.things[0].partition("#")[2] for decision in heard] == order
    decision = heard[order.index("INV-46")]
    assert (decision.confidence, decision.priority, bool(decision.speech)) == (0.7, priority, urgency < 0.7)


def test_below_the_floor_a_person_decides_and_the_model_is_not_pestered():
    model = ScriptedModel({"choice": "AcceptCharge", "confidence": 0.7, "speech": "We refuse.", "reason": "Perhaps."})
    with clerk(model, store="store") as agent:
        assert agent.run().ok
        tell(agent, "mail", 'ex:Mail ex:concerns ex:INV-46 ; rdfs:comment "Be surer." .')
        assert agent.run().ok
        assert (dispute(agent), agent.latest_decision, len(model.prompts)) == ("undecided", None, 1)
        status = str(agent.status())
        assert 'The model leaned to AcceptCharge: "Perhaps."' in status
        assert "0.49 was left after the checks" in status
        agent.decide("INV-46", "RejectCharge")
        agent.run()
        assert (dispute(agent), agent.latest_decision.decided_by, balance(agent)) == ("achieved", "person", 750)


def test_waiting_takes_no_confidence():
    with clerk(ScriptedModel({"choice": "wait", "confidence": 0.1}, "AcceptCharge")) as agent:
        agent.run()
        tell(agent, "mail", 'ex:Mail ex:concerns ex:INV-46 ; rdfs:comment "All is well." .')
        agent.run()
        assert dispute(agent) == "achieved"


def test_the_agent_file_sets_the_floor():
    model = ScriptedModel({"choice": "AcceptCharge", "confidence": 0.9})
    with clerk(model, more="ex:Clerk eng:confidenceFloor 0.95 .") as agent:
        agent.run()
        assert dispute(agent) == "undecided"


def test_a_promise_is_open_until_its_plan_has_finished():
    with clerk(ScriptedModel({"choice": "AcceptCharge", "commitments": ["PayByTransfer"]}), store="store") as agent:
        tell(agent, "audit", "ex:Acme ex:blocked true . ex:Borealis ex:blocked true .")
        agent.run()
        assert agent.latest_decision.commitments == ("Pay by bank transfer",)
        assert '"Pay by bank transfer" for INV-46' in str(agent.status())
        agent.forget("audit")
        agent.run()
        assert values(agent, "[] a eng:Commitment ; eng:closedAs ?x") == ["kept"]
        assert "Open commitments" not in str(agent.status())
        assert agent.validate().ok


def test_a_choice_against_a_promise_loses_confidence_and_the_promise_is_carried_forward(tmp_path):
    model = ScriptedModel({"choice": "Dim", "commitments": ["Brighten"]}, "Dim")
    with make_agent(tmp_path, f"{LAMP} :Dim eng:mayPromise :Brighten .", model=model) as agent:
        for _ in range(2):
            say(agent, ":L :state :Odd .", overrule=True)
            agent.run()
        decision = agent.latest_decision
        assert "kept by Brighten" in model.prompts[1].text
        assert (decision.confidence, decision.commitments) == (0.7, ("Brighten",))
        assert decision.failed_checks == ("The agent is committed to Brighten, and this is Dim.",)
        assert "bdi release commitment-1" in agent.status().commands
        agent.release("L")
        assert "Open commitments" not in str(agent.status())
        with pytest.raises(InputError, match="No commitment about L is open"):
            agent.release("L")


def test_a_plan_that_is_stopped_promises_nothing():
    more = """ex:Never a sh:NodeShape ; sh:targetNode ex:INV-46 ;
        sh:property [ sh:path ex:status ; sh:in ( ex:Disputed ex:Rejected ) ] ."""
    with clerk(ScriptedModel({"choice": "AcceptCharge", "commitments": ["PayByTransfer"]}, "wait"), more=more) as agent:
        agent.run()
        assert (dispute(agent), values(agent, "?x a eng:Commitment")) == ("undecided", [])


@pytest.mark.parametrize(
    ("actions", "idle", "kinds"),
    [("AAA", 0, []), ("ABAAA", 0, ["rut"]), ("AAABB", 19, []), ("ABABA", 0, []), ("ABABAB", 20, ["swing", "stall"])],
)
def test_trends(actions, idle, kinds):
    assert [
        trend.split()[1][:-1] for trend in trends_in([f"<urn:x:{a}>" for a in actions], idle, Controller())
    ] == kinds


def test_a_swing_on_one_thing_is_told_to_the_model_and_shown_in_status(tmp_path):
    model = ScriptedModel(*["Dim", "Brighten"] * 3, "Brighten")
    with make_agent(tmp_path, LAMP, model=model) as agent:
        for turn in range(7):
            assert ("A swing" in str(agent.status())) == (turn == 6)
            say(agent, f":L :state :Odd ; :complaints {turn} .", overrule=True)
            agent.run()
        assert "Trends" not in str(agent.status())
    assert ["alternate between Dim and Brighten" in prompt.text for prompt in model.prompts] == [False] * 6 + [True]


def test_the_same_choice_for_many_things_is_no_rut_but_waiting_on_and_on_is_a_stall(tmp_path):
    model = ScriptedModel(lambda prompt: "wait" if "For: :L\n" in prompt.text else "Dim")
    with make_agent(tmp_path, f"{LAMP} :Agent eng:stallCycles 3 .", model=model) as agent:
        say(agent, "".join(f":L{n} :state :Odd ." for n in range(6)), source="others")
        agent.run()
        assert "Trends" not in str(agent.status())
        for turn in range(4):
            say(agent, f":L :state :Odd ; :complaints {turn} .")
            agent.run()
        status = str(agent.status())
        assert "L. A rut: wait was chosen in 4 of the last 4 decisions." in status
        assert "L. A stall: no plan has finished in the last 4 decisions." in status


@pytest.mark.parametrize(
    ("turtle", "fault"),
    [
        (":Agent eng:confidenceFloor 50 .", "takes a number from 0 to 1"),
        (':Agent eng:shortestInterval "PT1M"^^xsd:duration .', r"shortestInterval \(60\) is more than"),
        (':Agent eng:baseInterval "5" .', "takes a positive duration"),
        ('[] a eng:Contradiction ; eng:phrase "no" ; eng:contradicts :Dimm .', "did you mean :Dim"),
        ('[] a eng:Contradiction ; eng:phrase "no" .', "contradicts nothing"),
        ('[] a eng:LetterForm ; eng:reportsOn :Dim ; eng:wording "{?lamps}" .', r"did you mean \?lamp"),
    ],
)
def test_a_slip_in_the_agent_file_is_named(tmp_path, turtle, fault):
    with pytest.raises(DefinitionError, match=fault):
        make_agent(tmp_path, LAMP + turtle)
