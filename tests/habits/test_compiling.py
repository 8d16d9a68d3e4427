"""What a habit keeps of its episode, and what it must not."""

import pytest

from bdi_engine.testing import ScriptedModel
from tests.habits.desk import GOAL, books, clerk, desk, order, pays, sensible, shown, steps
from tests.stories import statuses, tell, values

LABELLING = """
:Mark a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :marked true" ;
    eng:mayUse :Label .
:Label eng:open "?text" ; eng:call "label" ; eng:assert "?order :marked true" .
"""


def labels(choose):
    return ScriptedModel(lambda prompt: {"choice": "Label", "arguments": {"text": choose(prompt)}})


def do(agent, *facts):
    for number, own in enumerate(facts, 1):
        order(agent, f"o{number}", own)
        agent.run()
    return [line.split(" ", 2)[2] for line in books()]


def test_the_second_order_needs_no_model_and_has_its_own_values(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        order(agent, "o1")
        agent.run()
        order(agent, "o2", ":amount 99.50")
        agent.run()
        assert (books("o2"), len(model.prompts)) == (["reserve", "pay 99.50", "ship ticket-of-o2"], 3)
        (habit,) = agent.habits()
        assert (habit.successes, habit.calls_saved, habit.reliability) == (1, 3, pytest.approx(0.8))


def test_a_habit_is_an_ordinary_plan_whose_planning_names_the_episode(tmp_path):
    with desk(tmp_path, clerk()) as agent:
        order(agent, "o1")
        order(agent, "o2")
        agent.run()
        taught = "?p a bdi:Planning ; bdi:defines ?plan ; eng:episode/eng:carriesOut/bdi:fulfills/eng:about ?x"
        assert values(agent, f"{taught} . ?plan a bdi:Plan ; bdi:addresses :Fulfil") == ["o1"]
        assert values(agent, '[] bdi:fulfills/eng:about ?x ; bdi:isGeneratedBy/eng:decidedBy "habit"') == ["o2"]
        assert [row.step for row in agent.ask("15", plan="habit-1")] == [1, 2, 3]
        assert len(list(agent.ask("14", plan="habit-1"))) == 1
        assert agent.validate().ok


def test_useless_steps_are_left_out(tmp_path):
    more = """:Fulfil eng:mayUse :Leave, :Return .
        :Leave eng:requires "?order :stage :Reserved" ; eng:assert "?order :stage :Away" .
        :Return eng:requires "?order :stage :Away" ; eng:assert "?order :stage :Reserved" ."""
    with desk(tmp_path, clerk("Peek", "Reserve", "Sign", "Leave", "Return"), more) as agent:
        order(agent, "o1")
        agent.run()
        assert steps(agent) == [("Reserve", "Pay", "Ship")]


@pytest.mark.parametrize(
    "more",
    [
        pytest.param('[] a eng:Rule ; eng:when "?o :signed true" ; eng:then "?o :inStock true" .', id="through a rule"),
        pytest.param(
            """:S a sh:NodeShape ; sh:targetSubjectsOf :paid ; sh:property [ sh:path :signed ; sh:minCount 1 ] .
            :o1 :inStock true .""",
            id="for a guardrail",
        ),
    ],
)
def test_a_step_that_matters_out_of_sight_is_kept(tmp_path, more):
    with desk(tmp_path, clerk("Sign"), more) as agent:
        tell(agent, ":o1 a :Order ; :amount 11 .")
        agent.run()
        assert steps(agent) == [("Sign", "Reserve", "Pay", "Ship")]


def test_a_step_whose_result_is_used_or_whose_doing_nobody_declared_is_kept(tmp_path):
    goal = """:Send a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :sent true" ;
            eng:mayUse :Ticket, :Sign, :Ship .
        :Ticket eng:call "reserve" ; eng:mayRemain true . :Sign eng:call "sign" .
        :Ship eng:call "ship" ; eng:assert "?order :sent true" ."""
    with desk(tmp_path, model := ScriptedModel("Ticket", "Sign", "Ticket", "Ship"), goal=goal) as agent:
        order(agent, "o1")
        agent.run()
        assert "Ship" not in model.prompts[0].choices  # it has no ticket yet
        assert steps(agent) == [("Ticket", "Sign", "Ship")]


def test_a_value_that_the_model_made_up_is_asked_for_each_time(tmp_path):
    texts = iter(["Dear Ann, 1 of 2", "Dear Bob, 2 of 2"])
    with desk(tmp_path, labels(lambda _: next(texts)), goal=LABELLING, store="store") as agent:
        assert do(agent, ":a 1", ":a 2") == ["Dear Ann, 1 of 2", "Dear Bob, 2 of 2"]
        assert agent.habits()[0].asks_for == ("text",)
        assert "Ann" not in agent.habits()[0].turtle
    with desk(tmp_path, goal=LABELLING, store="store") as agent:
        order(agent, "o3")
        agent.run()
        assert books("o3") == []
        assert "only a model can give its text" in str(agent.status())


def test_a_value_copied_from_two_links_away_becomes_a_variable(tmp_path):
    with desk(tmp_path, model := labels(lambda prompt: shown(prompt, ":street")), goal=LABELLING) as agent:
        facts = [f':buyer :b{n} . :b{n} :street "{n} Mill Lane"' for n in (1, 2)]
        assert (do(agent, *facts), len(model.prompts)) == (["1 Mill Lane", "2 Mill Lane"], 1)


def test_a_value_copied_from_an_earlier_result_becomes_a_variable(tmp_path):
    more = ':Mark eng:mayUse :Ticket . :Ticket eng:call "reserve" ; eng:mayRemain true .'
    model = ScriptedModel("Ticket", {"choice": "Label", "arguments": {"text": "ticket-of-o1"}})
    with desk(tmp_path, model, more, LABELLING) as agent:
        order(agent, "o1")
        order(agent, "o2")
        agent.run()
        assert books("o2") == ["reserve", "label ticket-of-o2"]


def test_a_small_value_that_was_equal_by_chance_is_not_taken_for_a_copy(tmp_path):
    with desk(tmp_path, model := labels(lambda _: "2"), goal=LABELLING) as agent:
        assert do(agent, ":floor 2", ":floor 2", ":floor 7", ":floor 8") == ["2"] * 4
        assert len(model.prompts) == 4


def test_a_small_value_is_taken_for_a_copy_once_three_cases_agree(tmp_path):
    with desk(tmp_path, model := labels(lambda prompt: shown(prompt, ":floor")), goal=LABELLING) as agent:
        assert do(agent, *(f":floor {n} ; :boxes 2" for n in range(2, 7))) == list("23456")
        assert len(model.prompts) == 3
        assert [(habit.name, habit.successes, habit.asks_for) for habit in agent.habits()] == [("habit-2", 4, ())]
        assert agent.validate().ok


def test_of_two_sources_that_agreed_neither_is_guessed_when_they_differ(tmp_path):
    with desk(tmp_path, model := labels(lambda prompt: shown(prompt, ":to")), goal=LABELLING) as agent:
        pairs = [("1 A St", "1 A St"), ("2 B St", "2 B St"), ("3 C St", "4 D St"), ("5 E St", "6 F St")]
        facts = [f':bill "{bill}" ; :to "{to}"' for bill, to in pairs]
        assert (do(agent, *facts), len(model.prompts)) == ([to for _, to in pairs], 2)


def test_one_of_several_values_is_a_choice_and_not_a_copy(tmp_path):
    with desk(tmp_path, model := labels(lambda prompt: shown(prompt, ":text")), goal=LABELLING) as agent:
        do(agent, ':text "tag 1", "tag 2"', ':text "tag 3"', ':text "tag 4"')
        assert len(model.prompts) == 3


def test_a_copied_value_that_has_become_ambiguous_goes_back_to_the_model(tmp_path):
    with desk(tmp_path, model := labels(lambda _: "tag 1"), goal=LABELLING) as agent:
        assert do(agent, ':text "tag 1"', ':text "tag 2", "tag 3"', ':text "tag 4"') == ["tag 1", "tag 1", "tag 4"]
        assert len(model.prompts) == 2


def test_the_start_condition_holds_what_later_steps_need_so_no_habit_starts_in_vain(tmp_path):
    goal = GOAL.replace('"?order :stage :Paid"', '"?order :stage :Paid ; :weight ?kg FILTER(?kg < 30)"')
    with desk(tmp_path, clerk(), goal=goal, store="store") as agent:
        order(agent, "o1", ":amount 11 ; :weight 2")
        agent.run()
    with desk(tmp_path, goal=goal, store="store") as agent:
        order(agent, "o2", ":amount 12 ; :weight 80")
        agent.run()
        assert (books("o2"), statuses(agent, ":o2")) == ([], ["undecided"])
        assert "The habit habit-1 does not apply" in str(agent.status())
        order(agent, "o2", ":amount 12 ; :weight 8")
        agent.run()
        assert statuses(agent, ":o2") == ["achieved"]


def test_a_habit_serves_only_its_own_kind_of_case(tmp_path):
    with desk(tmp_path, clerk(), ':Fulfil eng:cases "?order :tier ?case" .') as agent:
        asked = []
        for number, tier in enumerate([":tier :Gold", ":tier :Gold", ':tier "a \\" b"', "", ':tier "a \\" b"', ""], 1):
            order(agent, f"o{number}", f":amount 5 ; {tier}")
            asked.append(agent.run().cost.calls)
        assert asked == [3, 0, 3, 3, 0, 0]


def test_a_habit_may_use_another_goal_that_has_a_habit_of_its_own(tmp_path):
    more = """:Close a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ;
            eng:achieved "?order :closed true" ; eng:mayUse :GetItShipped, :File .
        :GetItShipped eng:subgoal :Fulfil .
        :File eng:requires "?order :stage :Shipped" ; eng:assert "?order :closed true" ."""

    def answer(prompt):
        return next((name for name in ("File", "GetItShipped") if name in prompt.choices), None) or sensible(prompt)

    goal = GOAL.replace('eng:when "?order a :Order" ; ', "")
    with desk(tmp_path, model := ScriptedModel(answer), more, goal) as agent:
        for name in ("o1", "o2"):
            order(agent, name)
            agent.run()
        assert "comes nearer: 1 more step" in model.prompts[0].text
        assert (values(agent, "?x :closed true"), len(model.prompts)) == (["o1", "o2"], 5)
        assert sorted(steps(agent)) == [("GetItShipped", "File"), ("Reserve", "Pay", "Ship")]
        assert agent.validate().ok


def test_with_learning_off_each_order_is_explored(tmp_path):
    with desk(tmp_path, ScriptedModel(*["Reserve", pays(11), "Ship"] * 2), ":Fulfil eng:learns false .") as agent:
        for name in ("o1", "o2"):
            order(agent, name)
            assert agent.run().cost.calls == 3
        assert agent.habits() == []


def test_a_habit_keeps_its_wait_and_the_message_that_the_world_answers(tmp_path):
    goal = """:Clear a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ;
            eng:achieved "?order :cleared true" ; eng:mayUse :Declare, :Await .
        :Declare eng:to :Customs ; eng:tell "?order :declared true" ; eng:assert "?order :declared true" .
        :Await eng:waitFor "?order :cleared true" ."""
    with desk(tmp_path, model := ScriptedModel("Declare", "Await"), goal=goal) as agent:
        for name in ("o1", "o2"):
            order(agent, name)
            agent.run()
            assert statuses(agent, f":{name}") == ["active"]
            tell(agent, f":{name} :cleared true .", source=f"customs-{name}")
            agent.run()
            assert statuses(agent, f":{name}") == ["achieved"]
        assert "Declare" not in model.prompts[1].choices
        assert (steps(agent), len(values(agent, "?x a eng:SentMessage"))) == ([("Declare", "Await")], 2)
