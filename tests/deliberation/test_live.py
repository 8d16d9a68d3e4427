"""An agent that is stepped, and those who listen to it."""

import queue
import threading
import time
from types import SimpleNamespace

import pytest

from bdi_engine import InputError
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation import intervals, limits, live_scheduler
from bdi_engine.deliberation.intervals import Pressure, interval, load_of
from bdi_engine.deliberation.limits import Traffic
from bdi_engine.deliberation.model import ModelUnreachableError
from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import CLAIMS, PATIENCE, QUICK, Oracle, at_rest, claims, step_until
from tests.deliberation.payables import balance, clerk, dispute, tell
from tests.stories import make_agent, values
from tests.stories import tell as say


@pytest.fixture
def clock(monkeypatch):
    """The schedule's time, which moves only when the test moves it."""
    clock = SimpleNamespace(now=time.monotonic())
    for module in (live_scheduler, limits, intervals):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=time.sleep))
    return clock


@pytest.mark.parametrize(
    ("pressure", "seconds"),
    [
        (Pressure(), 5),
        (Pressure(urgency=0.5), 4),
        (Pressure(conversation=True, alert=True), 3),
        (Pressure(urgency=1, conversation=True, alert=True), 1.5),
        (Pressure(confidence=0.3), 4),
        (Pressure(urgency=1, conversation=True, alert=True, confidence=0), 1),
        (Pressure(load=1), 7.5),
    ],
)
def test_the_interval(pressure, seconds):
    assert interval(Controller(), pressure) == pytest.approx(seconds)
    assert interval(Controller(base_interval=1000), pressure) == 15


def test_the_load():
    loads = [
        load_of(Controller(), *given) for given in ((0, 0, 0.5), (25, 0, 0), (0, 250, 0), (0, 0, 5.5), (99, 999, 99))
    ]
    assert loads == pytest.approx([0, 0.2, 0.15, 0.15, 1])


def test_a_step_never_waits_for_the_model_and_an_answer_wakes_the_agent():
    model, woken = Oracle(), threading.Event()
    with clerk(model) as agent:
        agent.on_answer = woken.set
        report = agent.step()
        assert (report.asking, agent.state, balance(agent)) == (1, "deciding", 750)
        assert "The controller is deciding" in str(agent.status())
        tell(agent, "bank", "ex:Account ex:balance 1650.00 .")
        agent.step()
        assert (balance(agent), dispute(agent)) == (750, "undecided")
        model.answers.put("RejectCharge")
        assert woken.wait(PATIENCE)
        assert (agent.step().asking, agent.state, dispute(agent)) == (0, "idle", "achieved")


def test_a_memo_that_comes_while_the_model_thinks_has_the_question_asked_again():
    model = Oracle()
    with clerk(model, more=f"ex:Clerk {QUICK}") as agent:
        agent.step()
        tell(agent, "dock", 'ex:Recount ex:concerns ex:INV-46 ; rdfs:comment "Half are broken." .')
        model.answers.put("AcceptCharge")
        model.answers.put("RejectCharge")
        step_until(agent, at_rest)
        assert ["Half are broken" in prompt.text for prompt in model.prompts] == [False, True]
        assert (balance(agent), agent.latest_decision.choice) == (750, "RejectCharge")


def test_a_person_who_decides_while_the_model_thinks_has_the_last_word():
    model = Oracle()
    with clerk(model) as agent:
        agent.step()
        agent.decide("INV-46", "RejectCharge")
        model.answers.put("AcceptCharge")
        step_until(agent, at_rest)
        assert (balance(agent), agent.latest_decision.decided_by) == (750, "person")


def test_what_is_erased_while_the_model_thinks_does_not_come_back_with_its_answer():
    model = Oracle()
    with clerk(model, more=f"ex:Clerk {QUICK}") as agent:
        tell(agent, "gossip", 'ex:Rumour ex:concerns ex:INV-46 ; rdfs:comment "Their driver drinks." .')
        agent.step()
        agent.forget("gossip", erase=True)
        model.answers.put({"choice": "RejectCharge", "reason": "Their driver drinks."})
        model.answers.put("AcceptCharge")
        step_until(agent, at_rest)
        assert (balance(agent), "drinks" in agent.export(what="all")) == (630, False)


def test_nothing_but_the_calls_a_minute_holds_questions_back(tmp_path, clock):
    model = ScriptedModel(lambda prompt: "Refuse")
    with make_agent(tmp_path, f"{CLAIMS} :Agent eng:callsPerMinute 12 .", model=model) as agent:
        say(agent, claims(14))
        step_until(agent, lambda report: report.asking == 2)
        clock.now += 52
        assert (agent.step().next_in, len(model.prompts)) == (pytest.approx(8), 12)
        clock.now += 8.1
        step_until(agent, at_rest)
        assert len(model.prompts) == 14


def test_a_model_that_keeps_waiting_is_asked_again_only_after_the_interval_and_holds_up_no_other(tmp_path, clock):
    model = ScriptedModel("wait", "wait", "Refuse", "Refuse")
    with make_agent(tmp_path, CLAIMS, model=model) as agent:
        say(agent, claims(1))
        for mood in (1, 2):
            say(agent, f":Ann :mood {mood} .", source="sensor")
            step_until(agent, at_rest)
        say(agent, ":Ann :mood 3 .", source="sensor")
        assert (agent.step().next_in, len(model.prompts)) == (pytest.approx(5, abs=0.1), 2)
        say(agent, ":Other :status :Disputed ; :urgency 0.001 .", source="mail")
        step_until(agent, lambda report: values(agent, "?x :status :Refused") == ["Other"])
        clock.now += 5.1
        step_until(agent, at_rest)
        assert (values(agent, "?x :status :Disputed"), len(model.prompts)) == ([], 4)


@pytest.mark.parametrize(("retry_after", "pause"), [(0, 15), (200, 200)])
def test_in_fallback_the_last_decision_stands_until_the_model_is_tried_again(tmp_path, clock, retry_after, pause):
    def unreachable(prompt):
        raise ModelUnreachableError("It is down.", retry_after)

    model = ScriptedModel("Refuse", unreachable, "Refuse")
    with make_agent(tmp_path, CLAIMS, model=model) as agent:
        say(agent, claims(2))
        report = step_until(agent, lambda report: report.problems)
        assert agent.latest_decision.things[0].endswith("C1")
        assert (agent.state, report.next_in) == ("fallback", pytest.approx(15))
        assert "in fallback" in str(agent.status())
        clock.now += pause - 1
        assert (agent.step().ok, len(model.prompts), values(agent, "?x :status :Disputed")) == (True, 2, ["C0"])
        clock.now += 2
        step_until(agent, at_rest)
        assert (agent.state, values(agent, "?x :status :Disputed")) == ("idle", [])


def test_a_question_that_the_service_fails_on_holds_up_no_other(tmp_path, clock):
    def answer(prompt):
        if "For: :C3" in prompt.text:
            raise ModelUnreachableError("It timed out.", of_this_prompt=True)
        return "Refuse"

    with make_agent(tmp_path, f"{CLAIMS} :Agent eng:callsAtOnce 1 .", model=(model := ScriptedModel(answer))) as agent:
        say(agent, claims(4))
        step_until(agent, lambda report: report.asking == 1)
        assert len(model.prompts) == 4
        clock.now += 16
        step_until(agent, at_rest)
        assert (values(agent, "?x :status :Disputed"), len(model.prompts)) == (["C3"], 5)


def test_steps_that_fail_do_not_get_round_the_calls_a_minute(tmp_path, clock):
    model = ScriptedModel(lambda prompt: 1 / 0)
    with make_agent(tmp_path, f"{CLAIMS} :Agent eng:callsPerMinute 2 .", model=model) as agent:
        say(agent, claims(1))
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                step_until(agent, at_rest)
        assert (agent.step().next_in, agent.state, len(model.prompts)) == (15, "collecting", 2)


def test_a_question_that_was_with_the_model_is_asked_again_after_a_restart(tmp_path):
    with make_agent(tmp_path, CLAIMS, model=(model := Oracle()), store="store") as agent:
        say(agent, claims(1))
        agent.step()
    model.answers.put("wait")
    with make_agent(tmp_path, CLAIMS, model=ScriptedModel("Refuse"), store="store") as agent:
        step_until(agent, at_rest)
        assert values(agent, "?x :status :Refused") == ["C0"]


def test_goals_that_undo_each_other_through_a_model_are_stopped(tmp_path):
    swing = """:on a owl:FunctionalProperty .
        :Light a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on false" ; eng:guidance "Light it." .
        :Dim a bdi:Goal ; eng:repeats true ; eng:when ":Lamp :on true" ; eng:guidance "Dim it." .
        :Up a bdi:Plan ; bdi:addresses :Light ; eng:tasks ( [ eng:assert ":Lamp :on true" ] ) .
        :Down a bdi:Plan ; bdi:addresses :Dim ; eng:tasks ( [ eng:assert ":Lamp :on false" ] ) ."""
    with make_agent(tmp_path, f"{swing} :Agent {QUICK}", model=ScriptedModel(lambda p: p.choices[0])) as agent:
        say(agent, ":Lamp :on false .")
        assert "never come to rest" in step_until(agent, lambda report: report.problems).problems[0]


def test_a_call_in_doubt_is_repeated_ever_more_seldom(tmp_path, clock, monkeypatch):
    monkeypatch.setattr("bdi_engine.intentions.calls.BACKOFF_SECONDS", ())
    ping = (
        ':G a bdi:Goal ; eng:when ":A :b :C" . :P a bdi:Plan ; bdi:addresses :G ; eng:tasks ( [ eng:call "ping" ] ) .'
    )
    with make_agent(tmp_path, ping, "@action(idempotent=True)\ndef ping(): raise OSError") as agent:
        say(agent, ":A :b :C .")
        calls = []
        for seconds in (0, 4, 2, 9, 2):
            clock.now += seconds
            calls.append(len(agent.step().calls))
        assert calls == [1, 0, 1, 0, 1]


def test_agents_that_share_traffic_share_its_limit_and_its_load(tmp_path):
    model, traffic = Oracle(), Traffic(at_once=1)
    with (
        make_agent(tmp_path, CLAIMS, model=model, traffic=traffic) as one,
        make_agent(tmp_path, CLAIMS, model=model, traffic=traffic) as other,
    ):
        for agent in (one, other):
            say(agent, claims(1))
            agent.step()
        step_until(one, lambda report: traffic.queue == 2 and model.prompts)
        assert (len(model.prompts), traffic.load) == (1, pytest.approx(0.4 * 2 / 50 + 0.3 * 2 / 500))
        for _ in range(2):
            model.answers.put("Refuse")
        for agent in (one, other):
            step_until(agent, at_rest)


def test_a_slow_or_failing_listener_stops_nothing_and_a_light_one_gets_only_the_latest(tmp_path, caplog):
    go_on, light, skill = threading.Event(), [], []

    def fail(decision):
        skill.append(decision)
        raise RuntimeError("Out of paper.")

    with make_agent(tmp_path, CLAIMS, model=ScriptedModel(lambda prompt: "Refuse")) as agent:
        agent.listen(lambda decision: go_on.wait(PATIENCE) and light.append(decision))
        agent.listen(fail, "skill")
        agent.listen(pytest.fail)()
        say(agent, claims(5))
        assert agent.run().ok
        go_on.set()
        step_until(agent, lambda report: len(skill) == 5 and light and light[-1].node == skill[-1].node)
    assert [decision.things[0][-2:] for decision in skill] == ["C4", "C3", "C2", "C1", "C0"]
    assert (len(light) <= 2, light[0].binding, skill[0].binding) == (True, 0.3, 0.6)
    assert (skill[0].overrides(0.5), light[0].overrides(0.5)) == (True, False)
    assert "Out of paper." in caplog.text
    assert "Failed" not in caplog.text


def test_speech_listeners_hear_of_a_decision_only_with_what_came_of_it(tmp_path):
    slow = """:Refund a bdi:Plan ; bdi:addresses :Settle ; eng:needsApproval true ;
        eng:tasks ( [ eng:waitFor "?claim :bank ?said" ] [ eng:requires '?claim :bank "yes"' ] ) ."""
    speech, skill = queue.Queue(), queue.Queue()
    model = ScriptedModel({"choice": "Refund", "speech": "You get it back."}, {"choice": "Refuse", "speech": "No."})
    with make_agent(tmp_path, CLAIMS + slow, model=model) as agent:
        agent.listen(speech.put, "speech")
        agent.listen(skill.put, "skill")
        say(agent, claims(1))
        agent.run()
        assert agent.latest_decision is None
        agent.approve("C0")
        agent.run()
        begun = skill.get(timeout=PATIENCE)
        assert (begun.choice, begun.outcome, speech.empty()) == ("Refund", None, True)
        say(agent, ':C0 :bank "no" .', source="bank")
        agent.run()
        failed, done = speech.get(timeout=PATIENCE), speech.get(timeout=PATIENCE)
        assert (failed.node, failed.speech, failed.outcome == "finished") == (begun.node, "", False)
        assert (done.speech, done.outcome, done.binding) == ("No.", "finished", 0.9)
        with pytest.raises(InputError, match="speech, skill or other"):
            agent.listen(print, "loud")


def test_a_dry_run_tells_no_listener():
    heard = []
    with clerk(ScriptedModel("AcceptCharge")) as agent:
        agent.listen(heard.append, "skill")
        assert len(agent.run(dry_run=True).calls) == 2
        assert agent.latest_decision is None
    assert heard == []
