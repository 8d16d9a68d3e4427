"""What a call returned, or whether it refused, may be why a model went on. A habit does not go past that."""

from pathlib import Path

import pytest

from bdi_engine.testing import ScriptedModel
from tests.stories import make_agent, statuses, tell, values

pytestmark = pytest.mark.usefixtures("no_pause")

HIRING = """
:Handle a bdi:Goal ; eng:forEach "?hire" ; eng:when "?hire :record ?r" ; eng:achieved "?hire :got ?x" ;
    eng:mayUse :Screen, :Admit, :TurnAway .
:Screen eng:requires "?hire :record ?record" ; eng:call "screen" .
:Admit eng:assert "?hire :got :Key" . :TurnAway eng:assert "?hire :got :Letter" .
"""
HARMLESS = ":Screen eng:mayRemain true ."
ECHO = "@action\ndef screen(record): return {'verdict': record}"


def hire(agent, name, record):
    tell(agent, f":{name} :record {record} .", source=name)
    return agent.run().cost.calls


VERDICTS = [('"clear"', '"barred"'), ('"no match"', '"on a list"'), ("0", "2"), ("12.5", "-3"), (":Clear", ":Barred")]


@pytest.mark.parametrize(("good", "bad"), VERDICTS)
def test_a_habit_and_its_pasted_plan_keep_a_check_and_stop_at_another_verdict(tmp_path, good, bad):
    with make_agent(tmp_path, HIRING + HARMLESS, ECHO, model=ScriptedModel("Screen", "Admit", "TurnAway")) as agent:
        assert [hire(agent, "ann", good), hire(agent, "bob", good), hire(agent, "eve", bad)] == [2, 0, 1]
        assert values(agent, "?x :got :Key") == ["ann", "bob"]
        turtle = agent.habit("habit-1").turtle
    with make_agent(tmp_path, HIRING + HARMLESS + turtle, ECHO) as agent:
        hire(agent, "bob", good)
        hire(agent, "eve", bad)
        assert values(agent, "?x :got :Key") == ["bob"]


def test_a_habit_keeps_a_call_that_can_only_refuse(tmp_path):
    actions = "@action\ndef screen(record):\n    if record: raise ActionFailed('barred')"
    with make_agent(tmp_path, HIRING + HARMLESS, actions, model=ScriptedModel("Screen", "Admit", "TurnAway")) as agent:
        hire(agent, "ann", "false")
        hire(agent, "eve", "true")
        assert values(agent, "?x :got :Key") == ["ann"]


def test_under_guidance_a_verdict_counts_even_if_a_later_step_takes_it(tmp_path):
    more = ':Handle eng:guidance "Turn away who is barred." . :Admit eng:call "admit" .'
    actions = ECHO + "\n@action\ndef admit(verdict): pass"
    with make_agent(tmp_path, HIRING + more, actions, model=ScriptedModel("Screen", "Admit", "TurnAway")) as agent:
        hire(agent, "ann", '"clear"')
        hire(agent, "eve", '"barred"')
        assert values(agent, "?x :got :Key") == ["ann"]


def test_a_few_harmless_verdicts_do_not_make_a_habit_deaf_to_the_next(tmp_path):
    model = ScriptedModel(lambda p: "TurnAway" if "barred" in p.text else "Admit" if "returned" in p.text else "Screen")
    with make_agent(tmp_path, HIRING, ECHO, model=model) as agent:
        for number, record in enumerate(["clear", "clear", "spent", "spent", "minor", "minor", "barred"]):
            hire(agent, f"h{number}", f'"{record}"')
        assert values(agent, "?x :got :Letter") == ["h6"]


def test_a_retry_does_not_take_a_habit_past_the_verdict_that_stopped_it(tmp_path):
    with make_agent(tmp_path, HIRING, ECHO, model=ScriptedModel("Screen", "Admit", "stop", "TurnAway")) as agent:
        hire(agent, "ann", '"clear"')
        hire(agent, "eve", '"barred"')
        assert statuses(agent, ":eve") == ["failed"]
        agent.retry("eve")
        agent.run()
        assert values(agent, ":eve :got ?x") == ["Letter"]


def test_a_check_in_doubt_that_is_resolved_without_its_verdict_stops_the_habit(tmp_path):
    actions = "@action\ndef screen(record):\n    assert record != 'lost'\n    return {'verdict': record}"
    with make_agent(tmp_path, HIRING, actions, model=ScriptedModel("Screen", "Admit", "TurnAway")) as agent:
        hire(agent, "ann", '"clear"')
        hire(agent, "eve", '"lost"')
        agent.resolve("eve", done=True)
        agent.run()
        assert values(agent, ":eve :got ?x") == ["Letter"]


def test_a_repair_is_not_repeated_for_another_thing_as_verdict(tmp_path):
    model = ScriptedModel("Screen", "Admit", "TurnAway", "Admit")
    with make_agent(tmp_path, HIRING, ECHO, model=model) as agent:
        for name, record in (("ann", ":Clear"), ("bob", ":Clear"), ("eve", ":Barred"), ("joe", ":Spent")):
            hire(agent, name, record)
        assert values(agent, "?x :got :Letter") == ["eve"]


def test_an_erased_verdict_is_in_no_habit(tmp_path):
    with make_agent(tmp_path, HIRING, ECHO, model=ScriptedModel("Screen", "Admit"), store="store") as agent:
        hire(agent, "ann", '"pardoned"')
        assert "pardoned" in agent.habit("habit-1").turtle
        agent.forget("ann", erase=True)
        agent.export("all.trig", what="all")
        assert "pardoned" not in Path("all.trig").read_text(encoding="utf-8")
        assert agent.habits() == []


def test_the_repair_of_a_written_check_is_repeated_only_for_the_verdict_that_taught_it(tmp_path):
    written = """:P a bdi:Plan ; bdi:addresses :Handle ;
        eng:tasks ( :Screen [ eng:requires "FILTER(?verdict = 'clear')" ] :Admit ) ."""
    with make_agent(tmp_path, HIRING + written, ECHO, model=ScriptedModel("Admit", "TurnAway")) as agent:
        calls = [hire(agent, name, f'"{r}"') for name, r in (("ann", "spent"), ("bob", "spent"), ("eve", "barred"))]
        assert (calls, values(agent, "?x :got :Key")) == ([1, 0, 1], ["ann", "bob"])
