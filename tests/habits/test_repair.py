"""When a step fails: try again, go on by habit, mend, and only then plan anew."""

import pytest

from bdi_engine.testing import ScriptedModel
from tests.habits.desk import GOAL, books, clerk, desk, order, pays, steps, trouble
from tests.stories import statuses, values

WRITTEN = """
:ByTheBook a bdi:Plan ; bdi:addresses :Fulfil ; eng:context "?order :amount ?amount" ;
    eng:tasks ( :Reserve [ eng:call "pay" ; eng:assert "?order :stage :Paid" ] :Ship [ eng:call "peek" ] ) .
"""
OPTIONS = """
:Fulfil eng:mayUse :Courier .
:Courier eng:requires "?order :stage :Paid" ; eng:call "sign" ; eng:assert "?order :stage :Shipped" .
"""

pytestmark = pytest.mark.usefixtures("no_pause")


def job(agent, name):
    """The calls to the model that an order took."""
    order(agent, name)
    return agent.run().cost.calls


def test_a_passing_refusal_is_tried_again_at_no_cost(tmp_path):
    with desk(tmp_path, clerk()) as agent:
        job(agent, "o1")
        trouble("refuse-ship", "once")
        assert job(agent, "o2") == 0
        assert (books("o2"), agent.habits()[0].failures) == (["reserve", "pay 12", "ship ticket-of-o2"], 0)


def test_a_longer_pause_carries_over_to_a_later_run(tmp_path):
    more = ':Fulfil eng:retryAfter "PT10M"^^xsd:duration .'
    with desk(tmp_path, clerk(), more, store="store") as agent:
        job(agent, "o1")
        trouble("refuse-ship", "once")
        job(agent, "o2")
    with desk(tmp_path, None, more, store="store", now="2026-05-15T09:09:00Z") as agent:
        agent.run()
        assert 'waits to try the step "Ship" again' in str(agent.status())
        agent.now = "2026-05-15T09:10:00Z"
        agent.run()
        assert statuses(agent, ":o2") == ["achieved"]


def test_one_call_mends_the_step_and_the_repair_becomes_the_habit(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        job(agent, "o1")
        trouble("unsigned-ship")
        assert [job(agent, f"o{n}") for n in range(2, 6)] == [1, 0, 0, 0]
        assert "- Reserve, Pay, Ship: met the goal" in model.prompts[-1].text
        assert model.prompts[-1].temperature > 0.2
        for name in ("o2", "o3", "o4"):
            assert books(name) == ["reserve", f"pay 1{name[1]}", "sign", f"ship ticket-of-{name}"]
        assert [line.split()[1] for line in books(file="refusals")] == ["o2", "o2", "o3", "o3"]
        assert [(habit.state, habit.steps) for habit in agent.habits()] == [
            ("distrusted", ("Reserve", "Pay", "Ship")),
            ("trusted", ("Reserve", "Pay", "Sign", "Ship")),
        ]
        assert 'as a change to "habit-1"' in str(agent.explain("o4"))
        assert agent.validate().ok


def test_many_orders_that_meet_the_change_together_cost_one_repair(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        job(agent, "o1")
        trouble("unsigned-ship")
        for number in range(2, 8):
            order(agent, f"o{number}")
        assert agent.run().ok
        assert (len(values(agent, "?x :stage :Shipped")), len(model.prompts)) == (7, 4)


def test_the_repair_of_one_odd_case_does_not_become_the_rule(tmp_path):
    with desk(
        tmp_path, ScriptedModel("Reserve", pays(11), "Ship", {"choice": "Courier", "then": "next"}), OPTIONS
    ) as agent:
        job(agent, "o1")
        trouble("refuse-ship")
        job(agent, "o2")
        trouble()
        job(agent, "o3")
        assert (books("o2")[-1], books("o3")[-1]) == ("sign", "ship ticket-of-o3")


def test_a_habit_that_finishes_without_meeting_the_goal_is_mended_too(tmp_path):
    goal = GOAL.replace('"?order :stage :Shipped" ;\n', '"?order :stage :Shipped ; :signed true" ;\n')
    with desk(tmp_path, clerk("Reserve", pays(11), "Ship", "Sign"), goal=goal) as agent:
        order(agent, "o1", ":amount 11 ; :signed true")
        agent.run()
        assert [job(agent, name) for name in ("o2", "o3")] == [1, 0]
        assert books("o3") == ["reserve", "pay 13", "ship ticket-of-o3", "sign"]


def test_if_mending_fails_and_nothing_stands_it_is_undone_and_planned_anew(tmp_path):
    more = """:Fulfil eng:mayUse :Gift .
        :Gift eng:requires "FILTER NOT EXISTS { ?order :stage ?s }" ; eng:assert "?order :stage :Shipped" ."""
    with desk(tmp_path, ScriptedModel("Reserve", pays(11), "Ship", "stop", "Gift"), more) as agent:
        job(agent, "o1")
        trouble("refuse-pay")
        job(agent, "o2")
        assert (books("o2"), statuses(agent, ":o2")) == (["reserve", "release"], ["achieved"])
        assert steps(agent)[1] == ("Gift",)


def test_if_mending_fails_and_a_call_stands_nothing_else_is_tried(tmp_path):
    with desk(tmp_path, model := ScriptedModel("Reserve", pays(11), "Ship", "Peek", "stop")) as agent:
        job(agent, "o1")
        trouble("refuse-ship")
        job(agent, "o2")
        assert (books("o2"), statuses(agent, ":o2")) == (["reserve", "pay 12", "peek", "release"], ["failed"])
        assert len(model.prompts) == 5
        assert 'To undo the step "Reserve"' in str(agent.explain("o2"))


def test_a_written_plan_is_repaired_and_next_time_without_the_model(tmp_path):
    with desk(tmp_path, model := clerk(), WRITTEN) as agent:
        assert (job(agent, "o1"), agent.habits()) == (0, [])
        trouble("unsigned-ship")
        assert [job(agent, name) for name in ("o2", "o3")] == [1, 0]
        assert books("o3") == ["reserve", "pay 13", "sign", "ship ticket-of-o3", "peek"]
        assert "was to go on with: ByTheBook-task-4 (peek)" in model.prompts[0].text
        trouble()
        job(agent, "o4")
        assert "sign" not in books("o4")  # the author's plan always goes first
        assert agent.habits()[0].repairs == "ByTheBook"
        assert agent.validate().ok


def test_the_rest_of_a_mended_plan_does_not_redo_a_call_that_the_model_made(tmp_path):
    plan = """:P a bdi:Plan ; bdi:addresses :Fulfil ; eng:context "?order :amount ?amount" ;
        eng:tasks ( :Reserve :Sign [ eng:call "pay" ] :Ship ) ."""
    with desk(
        tmp_path, ScriptedModel({**pays(11), "then": "again"}, "Ship"), plan + ":Fulfil eng:stepRetries 0 ."
    ) as agent:
        trouble("refuse-sign", "once")
        job(agent, "o1")
        assert books("o1") == ["reserve", "pay 11", "sign", "ship ticket-of-o1"]


def test_another_written_plan_goes_before_a_model(tmp_path):
    other = """:Other a bdi:Plan ; bdi:addresses :Fulfil ; eng:priority -1 ;
        eng:tasks ( [ eng:assert "?order :stage :Shipped" ] ) ."""
    with desk(tmp_path, clerk(), WRITTEN + other) as agent:
        trouble("refuse-pay")
        assert (job(agent, "o1"), books("o1"), statuses(agent, ":o1")) == (0, ["reserve", "release"], ["achieved"])


def test_no_model_explores_around_a_context_or_an_approval(tmp_path):
    with desk(tmp_path, model := clerk(), WRITTEN + ":ByTheBook eng:needsApproval true .") as agent:
        order(agent, "o1", ":note 1")
        job(agent, "o2")
        job(agent, "o3")
        agent.reject("o2")
        agent.approve("o3")
        trouble("unsigned-ship")
        agent.run()
        assert [statuses(agent, f":o{n}") for n in (1, 2, 3)] == [["pending"], ["pending"], ["unapproved"]]
        assert (books(), len(model.prompts)) == (["reserve o3", "pay o3 13"], 1)


def test_a_habit_never_stands_in_for_a_judgement_among_written_plans(tmp_path):
    model = ScriptedModel("ByTheBook", {"choice": "Sign", "then": "again"}, "ByTheBook")
    with desk(tmp_path, model, WRITTEN + ':Fulfil eng:guidance "Think." .') as agent:
        trouble("unsigned-ship")
        job(agent, "o1")
        order(agent, "o2", ":amount 11")
        agent.run()
        assert [prompt.purpose for prompt in model.prompts] == ["decision", "step", "decision"]
        assert statuses(agent, ":o2") == ["achieved"]


def test_without_a_model_a_broken_habit_waits_and_says_what_went_wrong(tmp_path):
    with desk(tmp_path, clerk(), store="store") as agent:
        job(agent, "o1")
    with desk(tmp_path, store="store") as agent:
        trouble("unsigned-ship")
        for name in ("o2", "o3", "o4"):
            job(agent, name)
        status = str(agent.status())
        assert "waits for a model to mend its plan" in status
        assert "What went wrong: ship refused: not now" in status
        assert (books("o4"), "habit-1 is not trusted" in status) == ([], True)


@pytest.mark.parametrize(
    ("more", "state"),
    [
        (':Fulfil eng:guidance "Take care." .', "lapsed"),
        (":Pay eng:needsApproval true .", "lapsed"),
        (OPTIONS, "lapsed"),
        (':Fulfil rdfs:label "Fulfil it" ; eng:mostSteps 9 .', "trusted"),
    ],
)
def test_a_habit_lapses_when_what_it_was_learned_under_changes(tmp_path, more, state):
    with desk(tmp_path, clerk(), store="store") as agent:
        job(agent, "o1")
    with desk(tmp_path, None, more, store="store") as agent:
        job(agent, "o2")
        assert (agent.habits()[0].state, bool(books("o2"))) == (state, state == "trusted")
        assert "chose this step" in str(agent.explain("o1"))


def test_after_an_outage_a_person_has_the_step_tried_again_and_the_habit_wins_back_its_trust(tmp_path):
    with desk(tmp_path, clerk(), store="store") as agent:
        job(agent, "o1")
    with desk(tmp_path, store="store") as agent:
        trouble("refuse-pay")
        for name in ("o2", "o3", "o4"):
            job(agent, name)
        trouble()
        assert "bdi decide o2 again --fingerprint" in str(agent.status())
        for name in ("o2", "o3"):
            agent.decide(name, "again")
        agent.run()
        assert values(agent, "?x :stage :Shipped") == ["o1", "o2", "o3", "o4"]
        assert books("o2") == ["reserve", "pay 12", "ship ticket-of-o2"]


def test_the_failed_step_is_not_tried_again_once_its_mending_has_met_the_goal(tmp_path):
    plan = WRITTEN.replace(" :Ship ", ' [ eng:call "ship" ; eng:assert "?order :stage :Shipped" ] ')
    with desk(tmp_path, ScriptedModel({"choice": "Courier", "then": "again"}), plan + OPTIONS) as agent:
        trouble("unsigned-ship")
        job(agent, "o1")
        assert books("o1") == ["reserve", "pay 11", "sign", "peek"]


def test_once_a_person_says_stop_nothing_is_planned_anew(tmp_path):
    with desk(tmp_path, model := ScriptedModel("Reserve", pays(11), "Ship", "wait")) as agent:
        job(agent, "o1")
        trouble("refuse-pay")
        job(agent, "o2")
        agent.decide("o2", "stop")
        agent.run()
        assert (books("o2"), statuses(agent, ":o2"), len(model.prompts)) == (["reserve", "release"], ["failed"], 4)
