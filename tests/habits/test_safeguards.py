"""What an author put in the way stays in the way, whatever a model or a habit does."""

from threading import Event

import pytest

from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import QUICK
from tests.habits.desk import GOAL, books, clerk, desk, order, pays, steps, trouble
from tests.stories import make_agent, statuses, tell, values

pytestmark = pytest.mark.usefixtures("no_pause")

PAYING = '[ eng:call "pay" ; eng:assert "?order :stage :Paid" ]'
GATE = '[ eng:needsApproval true ; eng:assert "?order :agreed true" ]'
BUDGET = ":Limit a sh:NodeShape ; sh:targetSubjectsOf :spent ; sh:property [ sh:path :spent ; sh:maxInclusive 5 ] ."


def plan(*tasks):
    head = ':P a bdi:Plan ; bdi:addresses :Fulfil ; eng:context "?order :amount ?amount"'
    return f"{head} ; eng:tasks ( {' '.join(tasks)} ) ."


def test_a_written_step_that_a_person_rejected_is_not_worked_around(tmp_path):
    with desk(tmp_path, model := clerk(), plan(":Reserve", GATE, PAYING, ":Ship")) as agent:
        order(agent, "o1")
        agent.run()
        agent.reject("o1")
        agent.run()
        assert (books("o1"), statuses(agent, ":o1"), model.prompts) == (["reserve", "release"], ["failed"], [])


@pytest.mark.parametrize("gate", [GATE, "[ eng:subgoal :Agree ]"], ids=["a step", "a subgoal"])
def test_an_approval_anywhere_in_a_written_plan_binds_what_takes_its_place(tmp_path, gate):
    agree = f"""
        :Agree a bdi:Goal ; eng:forEach "?order" . :Ask a bdi:Plan ; bdi:addresses :Agree ; eng:tasks ( {GATE} ) ."""
    model = ScriptedModel({**pays(11), "then": "ask"}, "stop")
    with desk(tmp_path, model, plan(":Reserve", ":Peek", gate, PAYING) + agree * (gate != GATE)) as agent:
        trouble("refuse-peek")
        order(agent, "o1")
        agent.run()
        assert (books("o1"), statuses(agent, ":o1")) == (["reserve"], ["unapproved"])


@pytest.mark.parametrize(("read", "approvers"), [("", ["ana", "bo"]), ("; eng:requires '?order :desk ?desk'", [])])
def test_what_takes_a_written_steps_place_needs_the_same_people(tmp_path, read, approvers):
    gate = f"[ eng:approvals 2 ; eng:approver '?order :desk ?desk . ?desk :head ?approver' {read} ]"
    with desk(tmp_path, ScriptedModel({**pays(11), "then": "ask"}), plan(":Reserve", ":Peek", gate, PAYING)) as agent:
        trouble("refuse-peek")
        order(agent, "o1", ':amount 11 ; :desk :North . :North :head "ana", "bo" . :South :head "cy"')
        agent.run()
        assert [(one.needed, one.approvers) for one in agent.approvals()] == [(2, approvers)]


@pytest.mark.parametrize(
    "check",
    ['[ eng:assert "?order :spent ?amount" ]', '[ eng:requires "?order :cleared true" ]', '[ eng:call "sign" ]'],
    ids=["a guardrail", "a condition", "a refused call"],
)
@pytest.mark.parametrize(
    "answer", [{"choice": "Peek", "then": "next"}, {"choice": "Close", "then": "again"}], ids=["next", "goal met"]
)
def test_a_model_cannot_leave_a_written_check_out_and_have_the_rest_run(tmp_path, check, answer):
    more = ':Fulfil eng:mayUse :Close . :Close eng:assert "?order :stage :Shipped" .'
    with desk(tmp_path, ScriptedModel(answer, "stop"), plan(check, PAYING) + BUDGET + more) as agent:
        trouble("refuse-sign")
        order(agent, "o1")
        agent.run()
        assert "pay 11" not in books("o1")


def test_an_undo_does_not_make_a_call_that_the_model_has_made(tmp_path):
    more = ':Fulfil eng:mayUse :Release . :Release eng:call "release" ; eng:retract "?order :stage :Reserved" .'
    with desk(tmp_path, ScriptedModel("Reserve", "Release", "stop"), more) as agent:
        order(agent, "o1")
        agent.run()
        assert (books("o1"), statuses(agent, ":o1")) == (["reserve", "release"], ["failed"])


def test_a_subgoal_that_calls_itself_harmless_does_not_make_a_standing_call_again(tmp_path):
    more = """:Fulfil eng:mayUse :Hold . :Hold eng:subgoal :Held ; eng:mayRemain true .
        :Held a bdi:Goal ; eng:forEach "?order" .
        :H a bdi:Plan ; bdi:addresses :Held ; eng:tasks ( [ eng:call "reserve" ] ) ."""
    with desk(tmp_path, model := clerk("Reserve"), more) as agent:
        order(agent, "o1")
        agent.run()
        assert ["Hold" in prompt.choices for prompt in model.prompts] == [True, False, False]


def test_the_rest_of_a_mended_plan_does_not_redo_an_effect_that_the_model_brought_about(tmp_path):
    more = """:Fulfil eng:mayUse :Debit . :left a owl:FunctionalProperty .
        :Debit eng:requires "?order :left ?was BIND(?was - 10 AS ?now)" ; eng:assert "?order :left ?now" ."""
    model = ScriptedModel({"choice": "Debit", "then": "ask"}, {"choice": "Sign", "then": "again"})
    with desk(tmp_path, model, plan(":Reserve", PAYING, ":Ship", ":Debit") + more) as agent:
        trouble("unsigned-ship")
        order(agent, "o1", ":amount 11 ; :left 100")
        agent.run()
        assert (values(agent, ":o1 :left ?x"), statuses(agent, ":o1")) == ([90], ["achieved"])


def test_a_repair_is_repeated_only_for_the_kind_of_failure_that_taught_it(tmp_path):
    goal = """:Send a bdi:Goal ; eng:forEach "?parcel" ; eng:when "?parcel :trouble ?t" ;
            eng:achieved "?parcel :sent true" ; eng:mayUse :Courier .
        :Courier eng:call "courier" ; eng:assert "?parcel :sent true" .
        :ByPost a bdi:Plan ; bdi:addresses :Send ; eng:context "?parcel :trouble ?trouble" ;
            eng:tasks ( [ eng:call "post" ; eng:assert "?parcel :sent true" ] ) ."""
    actions = """
@action
def post(parcel: str, trouble: str): raise ActionFailed(f"{parcel}: {trouble}")
@action
def courier(parcel: str): pass
"""
    troubles = {"vase": "closed until 9:30", "lamp": "closed until 14:00", "rifle": "forbidden goods"}
    with make_agent(tmp_path, goal, actions, model=ScriptedModel("Courier", "stop")) as agent:
        calls = []
        for name, text in troubles.items():
            tell(agent, f':{name} :trouble "{text}" .', source=name)
            calls.append(agent.run().cost.calls)
        assert (calls[:2], values(agent, "?x :sent true")) == ([1, 0], ["lamp", "vase"])


@pytest.mark.parametrize(
    ("more", "first"),
    [(':Fulfil eng:guidance "Look before you pay." .', "Peek"), (":Sign eng:needsApproval true .", "Sign")],
)
def test_a_habit_keeps_a_check_that_guidance_may_ask_for_and_a_step_that_was_approved(tmp_path, more, first):
    with desk(tmp_path, clerk(first), more) as agent:
        order(agent, "o1")
        agent.run()
        if first == "Sign":
            agent.approve("o1")
            agent.run()
        assert steps(agent) == [(first, "Reserve", "Pay", "Ship")]


@pytest.mark.parametrize(
    ("goal", "status"),
    [
        (GOAL + ":Pay eng:needsApproval true .", "unapproved"),
        (GOAL.replace(":Pay, ", "").replace(":Pay eng", ":Pay a bdi:Task ; eng"), "failed"),
    ],
    ids=["needs approval", "taken away"],
)
def test_an_exploration_under_way_heeds_a_right_that_the_agent_file_has_withdrawn(tmp_path, goal, status):
    with desk(tmp_path, ScriptedModel("Reserve", "wait"), store="store") as agent:
        order(agent, "o1")
        agent.run()
    with desk(tmp_path, clerk(), goal=goal, store="store") as agent:
        order(agent, "o1", ":amount 12")
        agent.run()
        assert ("pay 12" in books("o1"), statuses(agent, ":o1")) == (False, [status])


def test_a_habit_stops_at_a_verdict_that_it_has_not_met_and_learns_what_follows_each(tmp_path):
    goal = """:Handle a bdi:Goal ; eng:forEach "?hire" ; eng:when "?hire a :Hire" ; eng:achieved "?hire :got ?x" ;
            eng:guidance "Screen first. Turn away who is barred." ; eng:mayUse :Screen, :Admit, :TurnAway .
        :Screen eng:call "screen" ; eng:mayRemain true .
        :Admit eng:assert "?hire :got :Key" . :TurnAway eng:assert "?hire :got :Letter" ."""

    def answer(prompt):
        return "TurnAway" if '= "barred"' in prompt.text else "Admit" if "returned" in prompt.text else "Screen"

    records = ["clear", "clear", "barred", "clear", "spent", "spent", "clear", "barred", "barred", "barred", "clear"]
    actions = f"@action\ndef screen(hire: str): return {{'verdict': {records}[int(hire.rpartition('h')[2])]}}"
    with make_agent(tmp_path, goal, actions, model=ScriptedModel(answer), store="store") as agent:
        calls = []
        for number in range(len(records)):
            tell(agent, f":h{number} a :Hire .", source=f"h{number}")
            calls.append(agent.run().cost.calls)
        assert values(agent, "?x :got :Letter") == ["h2", "h7", "h8", "h9"]
        assert (calls[:8], len(values(agent, "?x :got :Key"))) == ([2, 0, 1, 0, 1, 0, 0, 0], 7)
        assert "Screen returned verdict = barred, which the habit did not expect" in str(agent.explain("h2"))
        assert agent.validate().ok


@pytest.mark.parametrize(
    "tasks", ['[ eng:call "sign" ] [ eng:subgoal :Mark ]', '[ eng:subgoal :Mark ] [ eng:call "sign" ]']
)
def test_neither_a_model_nor_a_habit_makes_a_call_in_a_subgoal_that_its_parent_makes(tmp_path, tasks):
    goal = f""":Mark a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :alone true" ;
            eng:achieved "?order :marked true" ; eng:mayUse :Sign, :Stamp .
        :Sign eng:call "sign" ; eng:assert "?order :marked true" . :Stamp eng:assert "?order :marked true" .
        :Close a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :alone false" .
        :C a bdi:Plan ; bdi:addresses :Close ; eng:tasks ( {tasks} ) ."""
    with desk(tmp_path, ScriptedModel(lambda prompt: prompt.choices[0]), goal=goal) as agent:
        for name, alone in (("o1", "true"), ("o2", "false")):
            order(agent, name, f":alone {alone}")
            agent.run()
        assert (books(), values(agent, "?x :marked true")) == (["sign o1", "sign o2"], ["o1", "o2"])


def test_once_a_model_has_given_up_on_a_new_failure_no_other_habit_does_the_job(tmp_path):
    goal = """:Send a bdi:Goal ; eng:forEach "?parcel" ; eng:when "?parcel :trouble ?t" ;
            eng:achieved "?parcel :sent true" ; eng:mayUse :Post, :Courier .
        :Courier eng:assert "?parcel :sent true" .
        :Post eng:requires "?parcel :trouble ?trouble" ; eng:call "post" ; eng:assert "?parcel :sent true" ."""
    actions = "@action\ndef post(trouble: str):\n    if trouble: raise ActionFailed(trouble)"
    troubles = {"cup": "", "pot": "", "jug": "", "vase": "closed", "rifle": "forbidden goods"}
    with make_agent(
        tmp_path, goal, actions, model=(model := ScriptedModel("Post", "Courier", "stop", "stop"))
    ) as agent:
        for name, text in troubles.items():
            tell(agent, f':{name} :trouble "{text}" .', source=name)
            agent.run()
        assert statuses(agent, ":rifle") == ["failed"]
        assert "forbidden goods" in model.prompts[3].text.partition("# Steps so far")[2]


@pytest.mark.parametrize("first", ["Mark", "Seal", "File"])
@pytest.mark.parametrize("key", ["?order", "?box"])
def test_two_subgoals_for_one_thing_do_not_both_make_a_call(tmp_path, first, key):
    second = "File" if first == "Seal" else "Seal"
    goal = f"""
        :Mark a bdi:Goal ; eng:forEach "?order" ; eng:achieved "?order :marked true" ; eng:mayUse :Sign .
        :Sign eng:call "sign" ; eng:assert "?order :marked true" .
        :Seal a bdi:Goal ; eng:forEach "?order" ; eng:achieved "?order :sealed true" ; eng:mayUse :Ink, :Wax .
        :Ink eng:call "sign" ; eng:assert "?order :sealed true" . :Wax eng:assert "?order :sealed true" .
        :File a bdi:Goal ; eng:forEach "?order" .
        :F a bdi:Plan ; bdi:addresses :File ; eng:tasks ( [ eng:call "sign" ] ) .
        :Mark eng:when "?order :alone true" . :File eng:when "?order :alone true" .
        :Close a bdi:Goal ; eng:forEach "{key}" ; eng:when "?order :in ?box" .
        :C a bdi:Plan ; bdi:addresses :Close ; eng:context "?order :in ?box" ;
            eng:tasks ( [ eng:subgoal :{first} ] [ eng:subgoal :{second} ] ) ."""
    with desk(tmp_path, ScriptedModel(lambda prompt: prompt.choices[0]), goal=goal) as agent:
        order(agent, "o1", ":in :b1")
        agent.run()
        assert (books(), values(agent, "?x :sealed true")) == (["sign o1"], ["o1"])


TELLING = 'eng:to :Bob ; eng:tell "?order :due true"'


def sent(agent):
    return len(values(agent, "?x a eng:SentMessage"))


def test_a_model_does_not_send_in_a_subgoal_what_its_parent_has_sent(tmp_path):
    goal = f""":Mark a bdi:Goal ; eng:forEach "?order" ; eng:achieved "?order :marked true" ; eng:mayUse :Say, :Stamp .
        :Say {TELLING} ; eng:as "?message" ; eng:assert "?order :marked true" .
        :Stamp eng:assert "?order :marked true" .
        :Close a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
        :C a bdi:Plan ; bdi:addresses :Close ; eng:tasks ( [ {TELLING} ] [ eng:subgoal :Mark ] ) ."""
    with desk(tmp_path, ScriptedModel(lambda prompt: prompt.choices[0]), goal=goal) as agent:
        order(agent, "o1")
        agent.run()
        assert (sent(agent), values(agent, "?x :marked true")) == (1, ["o1"])


def test_a_task_that_repeats_does_not_send_the_same_message_again(tmp_path):
    more = f""":Fulfil eng:mayUse :Say . :told a owl:FunctionalProperty .
        :Say {TELLING} ; eng:repeats true ; eng:requires "?order :told ?n BIND(?n + 1 AS ?m)" ;
            eng:assert "?order :told ?m" ."""
    with desk(tmp_path, ScriptedModel("Say", "Say", "stop"), more) as agent:
        order(agent, "o1", ":told 0")
        agent.run()
        assert sent(agent) == 1


def test_a_live_agent_explores_repairs_and_acts_by_habit_with_no_call_twice(tmp_path):
    trouble("unsigned-ship")
    with desk(tmp_path, clerk(), f":Agent {QUICK}") as agent:
        agent.on_answer = (answered := Event()).set
        for name in ("o1", "o2", "o3"):
            order(agent, name)
        for _ in range(600):
            answered.clear()
            agent.step()
            if len(values(agent, "?x :stage :Shipped")) == 3:
                break
            answered.wait(0.1)
        for n in (1, 2, 3):
            assert books(f"o{n}") == ["reserve", f"pay 1{n}", "sign", f"ship ticket-of-o{n}"]


def test_a_repair_that_has_lapsed_is_not_taken_up_by_an_intention_under_way(tmp_path):
    written = plan(":Reserve", '[ eng:waitFor "?order :ready true" ]', PAYING, ":Ship")
    trouble("unsigned-ship")
    with desk(tmp_path, clerk(), written, store="store") as agent:
        order(agent, "o1", ":amount 11 ; :ready true")
        order(agent, "o2")
        agent.run()
        assert "sign" in books("o1")
    without = GOAL.replace(":Sign, ", "").replace(":Sign eng", ":Sign a bdi:Task ; eng")
    with desk(tmp_path, None, written, without, store="store") as agent:
        tell(agent, ":o2 :ready true .")
        agent.run()
        assert books("o2") == ["reserve", "pay 12"]
