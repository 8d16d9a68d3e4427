"""A model takes a goal to its end step by step, under the same rules as a written plan."""

import threading
import time

import pytest

from bdi_engine import DefinitionError, InputError
from bdi_engine.deliberation.model import PromptTooLongError
from bdi_engine.testing import ScriptedModel
from tests.habits.desk import GOAL, books, clerk, desk, order, pays, sensible, steps, trouble
from tests.stories import make_agent, statuses, tell, values

DONE = ["reserve", "pay 11", "ship ticket-of-o1"]
QUICK = ':Agent eng:baseInterval "PT0.01S"^^xsd:duration ; eng:shortestInterval "PT0.01S"^^xsd:duration .'


def test_the_model_chooses_among_the_tasks_that_can_be_done_and_sees_where_each_leads(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        order(agent, "o1")
        assert agent.run().ok
        assert (books("o1"), statuses(agent, ":o1")) == (DONE, ["achieved"])
        first, second, third = model.prompts
        assert first.choices == ("Peek", "Reserve", "Sign", "wait", "stop")
        assert second.choices == ("Pay", "Peek", "Sign", "wait", "stop")
        assert "- Reserve\n    looking ahead: comes nearer: 2 more steps would meet the goal" in first.text
        assert "- Sign\n    looking ahead: a longer way: 3 more steps" in first.text
        assert "- Peek\n    looking ahead: its declared effects change nothing" in first.text
        assert "looking ahead: meets the goal" in third.text
        assert list(second.schema["properties"]["arguments"]["properties"]) == ["amount"]
        assert agent.validate().ok


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("Ship", "not one of the options"),
        ({"choice": "Pay"}, "needs the argument amount"),
        (pays("a lot"), "does not fit"),
        (pays(True), "does not fit"),
        (pays([1]), "not the JSON object"),
        (pays("9" * 3000), "too large"),
        ({"choice": "Pay", "arguments": {"amount": 11, "order": "o2"}}, "is not open"),
        ({**pays(11), "cites": ["belief-99"]}, "not a belief in the workspace"),
    ],
)
def test_a_faulty_answer_is_sent_back_and_calls_nothing(tmp_path, answer, fault):
    with desk(tmp_path, model := clerk("Reserve", answer)) as agent:
        order(agent, "o1")
        agent.run()
        assert fault in model.prompts[2].messages[-1]["content"]
        assert books("o1") == DONE


def test_when_the_steps_are_used_up_what_was_done_is_undone(tmp_path):
    with desk(tmp_path, ScriptedModel("Reserve", lambda _: "Peek"), ":Fulfil eng:mostSteps 3 .") as agent:
        order(agent, "o1")
        assert "not met in 3 steps" in agent.run().problems[0]
        assert (books("o1"), steps(agent)) == (["reserve", "peek", "peek", "release"], [])


def test_a_model_that_gives_up_leaves_a_standing_call_for_retry_to_go_on_from(tmp_path):
    more = ":Reserve eng:mayRemain true ."
    goal = GOAL.replace(' ; eng:undo [ eng:call "release" ; eng:retract "?order :stage :Reserved" ]', "")
    with desk(tmp_path, clerk("Reserve", pays(11), "stop"), more, goal) as agent:
        order(agent, "o1")
        assert "an earlier call stands" in agent.run().problems[0]
        agent.retry("o1")
        assert agent.run().ok
        assert (books("o1"), steps(agent)) == (DONE, [])
        assert agent.validate().ok


def test_a_call_that_stands_is_not_offered_again_under_any_name(tmp_path):
    more = ':Fulfil eng:mayUse :Tip . :Tip eng:open "?amount" ; eng:call "pay" ; eng:mayRemain true .'
    with desk(
        tmp_path, model := clerk("Reserve", pays(11), {"choice": "Tip", "arguments": {"amount": 1}}), more
    ) as agent:
        order(agent, "o1")
        agent.run()
        assert ["Tip" in prompt.choices for prompt in model.prompts] == [True, True, False, False]
        assert books("o1") == DONE


def test_a_task_that_repeats_is_called_again_only_with_other_arguments(tmp_path):
    more = ':Fulfil eng:mayUse :Label . :Label eng:open "?text" ; eng:call "label" ; eng:repeats true .'
    labels = [{"choice": "Label", "arguments": {"text": text}} for text in ("up", "up", "glass")]
    with desk(tmp_path, ScriptedModel(*labels, "Reserve", pays(11), "Ship"), more) as agent:
        order(agent, "o1")
        agent.run()
        assert books("o1") == ["label up", "label glass", *DONE]


def test_a_guardrail_stops_a_step_before_its_call_and_the_model_hears_why(tmp_path):
    limit = ":Limit a sh:NodeShape ; sh:targetClass :Order ; sh:property [ sh:path :paid ; sh:maxInclusive 100 ] ."
    with desk(tmp_path, model := ScriptedModel("Reserve", pays(5000), pays(11), "Ship"), limit) as agent:
        order(agent, "o1")
        agent.run()
        assert books("o1") == DONE
        assert 'Pay with amount = 5000 FAILED: "it would break a guardrail' in model.prompts[2].text
        assert [prompt.temperature for prompt in model.prompts] == [0.2, 0.2, 0.3, 0.267]
        assert steps(agent) == [("Reserve", "Pay", "Ship")]


def test_requires_binds_an_open_argument_too(tmp_path):
    goal = GOAL.replace(
        '"?order :stage :Reserved" ; eng:open', '"?order :stage :Reserved FILTER(?amount < 50)" ; eng:open'
    )
    with desk(tmp_path, ScriptedModel("Reserve", pays(70), pays(11), "Ship"), goal=goal) as agent:
        order(agent, "o1")
        agent.run()
        assert books("o1") == DONE


def test_a_step_waits_for_approval_with_the_models_arguments_and_so_does_its_habit(tmp_path):
    with desk(tmp_path, model := clerk(), ":Pay eng:needsApproval true .") as agent:
        for name, amount in (("o1", 11), ("o2", 12)):
            order(agent, name)
            agent.run()
            status = str(agent.status())
            assert (books(name), statuses(agent, f":{name}")) == (["reserve"], ["unapproved"])
            assert 'waits for approval of the step "Pay"' in status
            assert f"amount = {amount}" in status
            assert 'so far: "Reserve"' in status
            agent.approve(name, by="ann")
            agent.run()
            assert books(name)[1:] == [f"pay {amount}", f"ship ticket-of-{name}"]
            assert "ann" in str(agent.explain(name))
        assert len(model.prompts) == 3


def test_a_rejected_step_is_never_made_and_an_approval_does_not_outlive_its_grounds(tmp_path):
    with desk(
        tmp_path, ScriptedModel("Reserve", pays(99), pays(99), pays(11), pays(40)), ":Pay eng:needsApproval true ."
    ) as agent:
        order(agent, "o1")
        agent.run()
        agent.reject("o1")
        agent.run()
        assert "amount = 11" in str(agent.status())
        agent.approve("o1")
        order(agent, "o1", ":amount 40")
        agent.run()
        assert "amount = 40" in str(agent.status())
        assert books("o1") == ["reserve"]


def test_a_call_in_doubt_holds_the_exploration_until_a_person_resolves_it(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        order(agent, "o1")
        trouble("doubt-pay")
        for _ in range(2):
            agent.run()
            assert (statuses(agent, ":o1"), len(model.prompts)) == (["in-doubt"], 2)
        agent.resolve("o1", done=True)
        agent.run()
        assert books("o1") == DONE


def test_without_a_model_it_waits_plainly_and_goes_on_after_a_restart(tmp_path):
    with desk(tmp_path, store="store") as agent:
        order(agent, "o1")
        assert agent.run().ok
        assert "waits for a model to choose its first step" in str(agent.status())
    with desk(tmp_path, ScriptedModel("Reserve"), store="store") as agent:
        assert not agent.run().ok
        assert "waits for a model to choose its next step" in str(agent.status())
        assert 'Explored so far: "Reserve"' in str(agent.why_not("o1"))
    with desk(tmp_path, clerk(), store="store") as agent:
        agent.run()
        assert (books("o1"), steps(agent)) == (DONE, [("Reserve", "Pay", "Ship")])


def test_an_order_that_is_withdrawn_halfway_is_undone(tmp_path):
    with desk(tmp_path, ScriptedModel("Reserve", "wait")) as agent:
        order(agent, "o1")
        agent.run()
        agent.forget("o1")
        agent.run()
        assert (books("o1"), statuses(agent, ":o1")) == (["reserve", "release"], ["dropped"])


def test_after_wait_only_a_change_reopens_the_question(tmp_path):
    with desk(tmp_path, model := clerk("wait")) as agent:
        order(agent, "o1")
        agent.run()
        tell(agent, ":Sky :is :Blue .")
        agent.run()
        assert len(model.prompts) == 1
        order(agent, "o1", ":amount 11 ; :urgent true")
        agent.run()
        assert books("o1") == DONE


def test_a_desire_with_no_possible_task_is_woken_by_the_change_that_gives_it_one(tmp_path):
    unused = ":Peek a bdi:Task . :Sign a bdi:Task ."
    with desk(tmp_path, clerk(), unused, GOAL.replace(":Peek, :Reserve, :Pay, :Sign,", ":Reserve, :Pay,")) as agent:
        tell(agent, ":o1 a :Order ; :amount 11 .")
        agent.run()
        assert 'The task "Reserve" cannot begin' in str(agent.status())
        tell(agent, ":o1 :inStock true .", source="stock")
        agent.run()
        assert books("o1") == DONE


def test_a_model_never_overwrites_a_value_that_changed_while_its_step_waited(tmp_path):
    more = ":paid a owl:FunctionalProperty . :Pay eng:needsApproval true ."
    with desk(tmp_path, ScriptedModel("Reserve", pays(16), "wait"), more) as agent:
        order(agent, "o1")
        tell(agent, ":o1 :paid 5 .", source="bank")
        agent.run()
        agent.approve("o1")
        tell(agent, ":o1 :paid 9 .", source="bank")
        agent.run()
        assert (books("o1"), values(agent, ":o1 :paid ?x")) == (["reserve"], [9])


def test_of_many_like_orders_one_is_explored_even_in_a_live_agent(tmp_path):
    with desk(tmp_path, model := clerk(), QUICK) as agent:
        for number in range(1, 9):
            order(agent, f"o{number}")
        limit = time.monotonic() + 120
        while agent.step().asking and time.monotonic() < limit:
            time.sleep(0.01)
        assert (len(values(agent, "?x :stage :Shipped")), len(model.prompts)) == (8, 3)


def test_a_dry_run_shows_a_habits_calls_and_asks_nobody(tmp_path):
    with desk(tmp_path, model := clerk()) as agent:
        order(agent, "o1")
        agent.run(dry_run=True)
        assert model.prompts == []
        agent.run()
        order(agent, "o2")
        assert [call.action for call in agent.run(dry_run=True).calls] == ["reserve", "pay", "ship"]
        assert (books("o2"), agent.habits()[0].successes) == ([], 0)


@pytest.mark.parametrize(
    ("more", "told"),
    [
        (":Fulfil eng:mayUse :Missing .", "never described"),
        (':Fulfil eng:mayUse [ eng:call "peek" ] .', "Give this one an IRI"),
        (':Fulfil eng:mayUse :Wait . :Wait eng:call "peek" .', "the choice to wait"),
        (':Fulfil eng:mayUse :X . :X eng:call "peak" .', "did you mean peek"),
        (':Peek eng:open "?amuont" .', "which the task never uses"),
        (':Peek eng:open "?order" .', "says what a desire of Fulfil is for"),
        (':Fulfil eng:cases "?order :kind ?kind" .', "must bind ?case"),
        (":Fulfil eng:mostSteps 0 .", "from 1 to 100"),
        (
            ':P a bdi:Plan ; bdi:addresses :Fulfil ; eng:tasks ( [ eng:uses :Peek ; eng:call "sign" ] ) .',
            "takes only eng:with",
        ),
        (
            ':P a bdi:Plan ; bdi:addresses :Fulfil ; eng:tasks ( [ eng:uses :Pay ; eng:with "?order :a ?b" ] ) .',
            "binds none",
        ),
        (':G a bdi:Goal ; eng:when "" ; eng:mayUse :Peek .', "no eng:achieved"),
        (':G a bdi:Goal ; eng:when "" ; eng:learns false .', "has no eng:mayUse"),
    ],
)
def test_a_fault_in_the_agent_file_is_named(tmp_path, more, told):
    with pytest.raises(DefinitionError, match=told.replace("?", r"\?")):
        desk(tmp_path, more=more)


def test_a_person_can_choose_a_step_in_a_models_place_or_say_stop(tmp_path):
    with desk(tmp_path) as agent:
        order(agent, "o1")
        agent.run()
        assert "bdi decide o1 Reserve --fingerprint" in str(agent.status())
        for name, told in (("Pay", "only a model"), ("Reserv", "did you mean Reserve")):
            with pytest.raises(InputError, match=told):
                agent.decide("o1", name)
        agent.decide("o1", "Ship")
        assert "cannot be taken now" in agent.run().notes[0]
        for name in ("Reserve", "stop"):
            agent.decide("o1", name, by="ann")
            agent.run()
        assert (books("o1"), statuses(agent, ":o1")) == (["reserve", "release"], ["failed"])
        assert "ann" in str(agent.explain("o1"))
        assert agent.validate().ok


def test_a_live_agent_drops_an_answer_that_the_world_has_outrun_but_not_for_ever(tmp_path):
    asked, may_answer = threading.Semaphore(0), threading.Semaphore(0)

    def slow(prompt):
        asked.release()
        assert may_answer.acquire(timeout=120)
        return "Reserve"

    with desk(tmp_path, model := ScriptedModel(slow, slow, slow, "wait"), QUICK) as agent:
        order(agent, "o1")
        limit = time.monotonic() + 120
        while agent.step().asking and time.monotonic() < limit:
            if asked.acquire(timeout=0.01):
                assert books() == []
                order(agent, "o1", f":amount 11 ; :reading {len(model.prompts)}")
                may_answer.release()
        assert (books("o1"), len(model.prompts)) == (["reserve"], 4)


TYPED = """
from datetime import date
from typing import Literal
from rdflib import URIRef

@action
def send(carrier: URIRef, day: date, speed: Literal["slow", "fast"], boxes: int, note: str | None = None):
    with open("books", "a") as lines:
        print("send", "o1", repr(carrier), repr(day), speed, repr(boxes), note, file=lines)
"""


def test_open_arguments_take_the_actions_types_and_a_thing_must_have_been_shown(tmp_path):
    goal = """:Send a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:mayUse :Post ;
            eng:achieved "?order :leaves ?day FILTER(?day > NOW())" .
        :Post eng:requires "?carrier a :Carrier" ; eng:open "?carrier ?day ?speed ?boxes ?note" ; eng:call "send" ;
            eng:assert "?order :leaves ?day" .
        :Van a :Carrier . :Bike a :Carrier ."""
    good = {"carrier": ":Van", "day": "2026-06-01", "speed": "fast", "boxes": "2", "note": None}
    answers = [{**good, "carrier": "https://example.org/Thief"}, {**good, "speed": "warp"}, good]
    model = ScriptedModel(*({"choice": "Post", "arguments": answer} for answer in answers))
    with make_agent(tmp_path, goal, TYPED, model=model) as agent:
        order(agent, "o1")
        assert agent.run().ok
        assert books("o1") == [
            "send rdflib.term.URIRef('https://example.org/Van') datetime.date(2026, 6, 1) fast 2 None"
        ]
        asked = model.prompts[0].schema["properties"]["arguments"]["properties"]
        assert (asked["speed"]["enum"], asked["boxes"]) == (["slow", "fast"], {"type": "integer"})
        assert "open argument carrier: string, such as :Bike, :Van" in model.prompts[0].text
        assert len(agent.habits()[0].asks_for) == 5


def test_a_step_that_is_too_long_for_the_model_is_asked_for_again_with_less(tmp_path):
    def small(prompt):
        if len(prompt.text) > 3000:
            raise PromptTooLongError("It does not fit.")
        return sensible(prompt)

    notes = ", ".join(f'"{f"note {number} is long. " * 40}"' for number in range(12))
    with desk(tmp_path, model := ScriptedModel(small)) as agent:
        order(agent, "o1", f":amount 11 ; :note {notes}")
        assert agent.run().cost.calls == len(model.prompts) > 3
        assert books("o1") == ["reserve", "pay 11", "ship ticket-of-o1"]
