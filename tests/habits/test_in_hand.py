"""Listing, pasting, forgetting, explaining and keeping habits."""

import json
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import AT_NOW, bdi, refused
from tests.habits.desk import ACTIONS, GOAL, books, clerk, desk, order, trouble
from tests.habits.test_compiling import LABELLING, labels
from tests.habits.test_repair import WRITTEN
from tests.stories import NOW, make_agent, statuses, tell, write_agent


@pytest.fixture
def taught(tmp_path):
    with desk(tmp_path, clerk("Peek"), store=".bdi") as agent:
        order(agent, "o1")
        order(agent, "o2")
        agent.run()


def test_the_command_lists_and_forgets(taught, tmp_path):
    row = bdi("habits").out.splitlines()[1].split()
    assert row == ["habit-1", "Fulfil", "trusted", "0.80", "1", "0", "4", "Reserve,", "Pay,", "Ship"]
    assert json.loads(bdi("habits", "--format", "json").out)[0]["calls_saved"] == 4
    assert "did you mean habit-1" in refused("habits", "habit1")
    assert "which habit" in refused("habits", "--forget")
    assert "Forgot habit-1" in bdi("habits", "habit-1", "--forget", *AT_NOW).out
    assert "no habits" in bdi("habits").err
    with desk(tmp_path, store=".bdi") as agent:
        order(agent, "o3")
        agent.run()
        assert statuses(agent, ":o3") == ["undecided"]
        assert "by habit" in str(agent.explain("o2"))
        assert agent.validate().ok


def test_explain_says_by_habit_and_leads_back_to_the_episode(taught):
    own, _, episode = bdi("explain", "o2").out.partition("Behind that")
    assert "Why this plan: by habit" in own
    assert 'in the episode of "Fulfil" for o1' in own
    assert '"Pay comes next."' in episode
    assert "in the episode of" in bdi("explain", "habit-1").out
    for format in ("json", "turtle", "mermaid", "html"):
        assert bdi("explain", "o2", "--format", format).out


def test_the_printed_turtle_works_when_pasted(taught, tmp_path):
    pasted = write_agent(tmp_path / "other", GOAL + bdi("habits", "habit-1").out, ACTIONS)
    with Agent(pasted, now=NOW) as agent:
        order(agent, "o7")
        tell(agent, ":o8 a :Order ; :amount 1 .")
        agent.run()
        assert books("o7") == ["reserve", "pay 17", "ship ticket-of-o7"]
        assert statuses(agent, ":o8") == ["pending"]


def test_a_pasted_repair_and_a_pasted_case_work_too(tmp_path):
    more = WRITTEN + ':Fulfil eng:cases "?order :tier ?case" ; eng:stepRetries 0 .'
    tier = ':amount 5 ; :tier "a \\"\\"\\" <b> \\\\ c"@en'
    trouble("unsigned-ship")
    with desk(tmp_path, clerk(), more) as agent:
        order(agent, "o1", tier)
        agent.run()
        turtle = agent.habit("habit-1").turtle
    with desk(tmp_path, None, more + turtle) as agent:
        order(agent, "o2", tier)
        agent.run()
        assert (books("o2"), books("o2", "refusals")) == (["reserve", "pay 5", "sign", "ship ticket-of-o2", "peek"], [])


def test_a_pasted_habit_still_asks_for_what_the_model_made_up(tmp_path):
    with desk(tmp_path, labels(lambda _: "first text"), goal=LABELLING) as agent:
        order(agent, "o1")
        agent.run()
        turtle = agent.habit("habit-1").turtle
    with desk(tmp_path, labels(lambda _: "second text"), turtle, LABELLING) as agent:
        order(agent, "o2")
        agent.run()
        assert books("o2") == ["label second text"]


def test_habits_survive_a_backup_and_pruning(taught, tmp_path):
    with desk(tmp_path, store=".bdi", now="2026-06-01") as agent:
        agent.forget("o1")
        agent.run()
        agent.now = "2026-06-02"
        agent.prune("2026-06-02")
        agent.export("backup.trig", what="all")
    with desk(tmp_path, store="restored", now="2026-06-03") as agent:
        agent.restore("backup.trig")
        order(agent, "o3")
        agent.run()
        assert (statuses(agent, ":o3"), agent.habits()[0].successes) == (["achieved"], 2)
        assert '"Pay comes next."' in str(agent.explain("o3"))


@pytest.mark.parametrize(("more", "habits"), [("", 1), (':Mark eng:cases "?order :ward ?case" .', 0)])
def test_erasing_takes_the_episodes_values_and_a_habit_that_names_one(tmp_path, more, habits):
    answer = {"choice": "Label", "arguments": {"text": "9 Quince Row"}, "reason": "She lives at 9 Quince Row."}
    with desk(tmp_path, ScriptedModel(answer), more, LABELLING, store="store") as agent:
        order(agent, "o1", ':text "9 Quince Row" ; :ward "Quince ward"')
        agent.run()
        order(agent, "o2", ':text "2 Mill Lane"')
        agent.run()
        agent.forget("o1", erase=True)
        assert "Quince" not in agent.export(what="all")
        assert len(agent.habits()) == habits
        assert agent.validate().ok
        assert agent.explain("o2").steps
    assert not any(b"Quince" in file.read_bytes() for file in Path("store").rglob("*") if file.is_file())


def test_a_written_plan_can_use_a_task_twice_and_have_one_step_approved(tmp_path):
    goal = """:Mark a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
        :Label eng:open "?text" ; eng:call "label" .
        :Both a bdi:Plan ; bdi:addresses :Mark ; eng:tasks (
            [ eng:uses :Label ; eng:with "?order :front ?text" ] [ eng:uses :Label ; eng:with "?order :back ?text" ]
            [ eng:requires "?order :amount ?amount" ; eng:call "pay" ; eng:needsApproval true ] ) ."""
    with desk(tmp_path, goal=goal) as agent:
        order(agent, "o1", ':front "A" ; :amount 5')
        agent.run()
        assert 'waits for a model to fill in the step "Label"' in str(agent.status())
        order(agent, "o1", ':front "A" ; :back "B" ; :amount 5')
        agent.run()
        agent.approve("o1")
        order(agent, "o1", ':front "A" ; :back "B" ; :amount 6')
        agent.run()
        assert (books("o1"), "amount = 6" in str(agent.status())) == (["label A", "label B"], True)
        agent.approve("o1")
        agent.run()
        assert books("o1")[2:] == ["pay 6"]


def test_erasing_takes_a_property_and_a_refusal_out_of_a_failed_episode(tmp_path):
    goal = """:Mark a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ;
            eng:achieved "?order :marked true ; :signed true" ; eng:mayUse :Label, :Sign .
        :Label eng:open "?text" ; eng:call "label" ; eng:assert "?order :marked true" .
        :Sign eng:call "sign" ; eng:assert "?order :signed true" ."""
    actions = """
from pathlib import Path
@action
def label(text: str): pass
@action
def sign(order: str):
    if not Path("open").exists(): raise ActionFailed("nobody at 9 Quince Row")
"""
    model = ScriptedModel({"choice": "Label", "arguments": {"text": "9 Quince Row"}}, "Sign", "stop")
    goal += ':Mark eng:mayUse :Idle . :Idle eng:assert "?order :idle true" .'
    with make_agent(tmp_path, goal, actions, model=model, store="store") as agent:
        tell(agent, ":o1 a :Order .")
        tell(agent, ':ann :quincePatientOf :o1 ; :quinceStreet "9 Quince Row" .', source="clinic")
        agent.run()
        agent.forget("clinic", erase=True)
        assert "quince" not in agent.export(what="all").lower()
    Path("open").touch()
    with make_agent(tmp_path, goal, actions, model=ScriptedModel("Sign"), store="store") as agent:
        agent.retry("o1")
        agent.run()
        assert (statuses(agent, ":o1")[-1], agent.validate().ok) == ("achieved", True)
