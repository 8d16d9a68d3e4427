"""A new version of the agent neither repeats what an earlier one did nor strands what it began."""

import re
from pathlib import Path

import pytest

from bdi_engine import Agent, DefinitionError, InputError
from tests.acting.office import Office, plan
from tests.cli.calling import refused, stored
from tests.stories import NOW

FUNCTIONAL = ":state a owl:FunctionalProperty .\n"
PAY, WAIT = 'eng:call "pay"', 'eng:waitFor "?x :confirmed true"'
UNDONE = f'{PAY} ; eng:undo [ eng:call "refund" ]'
OPEN = ":a :state :Open ."


def goal(name, *tasks, more="", when="?x :state :Open"):
    wanted = f'eng:when "{when}" ;' if when else ""
    head = f'{name} a bdi:Goal ; {wanted} {more} eng:forEach "?x" .\n'
    return head + plan(f"{name}Plan", *(tasks or [PAY]), goal=name)


def office_of(folder, turtle, world=OPEN):
    office = Office(folder, turtle, FUNCTIONAL)
    office.run(world)
    return office


def test_a_renamed_goal_is_refused_by_each_command_and_nothing_changes(tmp_path):
    office = office_of(tmp_path, goal(":Old"))
    office.rewrite(goal(":New"))
    before = stored("store")
    for command in (["run"], ["run", "--dry-run"], ["serve", "--port", "0"]):
        assert ":New eng:formerly :Old ." in refused(*command, office.file, "--store", "store", "--now", NOW)
    assert stored("store") == before


def test_formerly_carries_over_what_was_done_and_what_is_open(tmp_path):
    tasks = (UNDONE, WAIT, 'eng:call "ship"')
    both = ":b :state :Open . :c :state :Open ."
    office = office_of(tmp_path, goal(":Old", *tasks), f":a :state :Open ; :confirmed true . {both}")
    for name, former in [(":New", ":Old"), (":Newer", ":New"), (":Newer", None), (":Old", None), (":Last", ":New")]:
        office.rewrite(goal(name, *tasks, more=f"eng:formerly {former} ;" if former else ""))
        office.run()
    assert office.calls == ["pay a", "ship a", "pay b", "pay c"]
    office.run(":a :state :Open . :b :state :Open ; :confirmed true . :d :state :Open .")
    assert sorted(office.calls[4:]) == ["pay d", "refund c", "ship b"]
    assert office.values("?d eng:goal :Last ; eng:about ?x") == ["a", "b", "c", "d"]
    assert "Old" in str(office.say("explain", "a"))
    assert "achieved" in str(office.say("why_not", "b"))
    office.say("forget", "world")
    office.run()
    office.say("forget", "world", erase=True)
    office.rewrite(goal(":Final", *tasks, more="eng:formerly :Last ;"))
    office.run(OPEN)
    assert office.calls.count("pay a") == 1


def test_calls_keep_their_keys(tmp_path):
    office = office_of(tmp_path, goal(":Old"), ":a :state :Draft .")
    office.say("export", "backup.nq", what="all")
    office.run(OPEN)
    office.rewrite(goal(":New", more="eng:formerly :Old ;"))
    with Agent(office.file, store="restored", now=NOW) as agent:
        agent.restore("backup.nq")
        agent.load(
            text="<https://example.org/a> <https://example.org/state> <https://example.org/Open> .", source="world"
        )
        agent.run()
        assert f"The call's key is {office.log[0][2]}" in str(agent.status())
    assert len(office.log) == 1


def test_a_call_in_doubt_is_still_resolved_and_not_repeated(tmp_path):
    office = Office(tmp_path, goal(":Old"), FUNCTIONAL)
    office.fail(pay=["break"])
    office.run(OPEN)
    office.rewrite(goal(":New", more="eng:formerly :Old ;"))
    office.run()
    office.say("resolve", "a", done=True)
    office.run()
    assert (office.calls, office.statuses()) == (["pay a"], ["achieved"])


def test_two_goals_can_become_one(tmp_path):
    late = goal(":Late", PAY, WAIT, 'eng:call "ship"', when="?x :state :Late")
    office = office_of(tmp_path, goal(":Old") + late, said := ":a :state :Open . :b :state :Late .")
    office.rewrite(goal(":Old", when="?x :state ?any"))
    with pytest.raises(InputError, match=":Old eng:formerly :Late"):
        office.run()
    office.rewrite(goal(":Old", when="?x :state ?any", more="eng:formerly :Late ;"))
    office.run(said + ":b :confirmed true .")
    assert office.calls == ["pay a", "pay b", "ship b"]
    assert "ship" in str(office.say("explain", "b"))
    office.say("forget", "world", erase=True)


def test_a_subgoal_is_renamed_while_its_parent_waits(tmp_path):
    office = office_of(tmp_path, goal(":Top", "eng:subgoal :Old", WAIT, "eng:subgoal :Old") + goal(":Old", when=None))
    top = goal(":Top", "eng:subgoal :New", WAIT, "eng:subgoal :New")
    office.rewrite(top + goal(":New", when=None))
    with pytest.raises(InputError, match=":New eng:formerly :Old"):
        office.run()
    office.rewrite(top + goal(":New", when=None, more="eng:formerly :Old ;"))
    office.run(":a :state :Open ; :confirmed true .")
    assert (office.calls, office.statuses()) == (["pay a"], ["achieved"] * 2)


def test_a_look_alike_is_refused_versions_later_and_when_nothing_is_wanted(tmp_path):
    other = goal(":Ship", 'eng:call "ship"', when="?x :ordered true")
    office = office_of(tmp_path, goal(":Old") + other)
    office.rewrite(other)
    office.run(":a :state :Closed .")
    office.rewrite(other + goal(":New"))
    with pytest.raises(InputError, match=":New eng:distinctFrom :Old"):
        office.run()
    office.rewrite(other + goal(":New", more="eng:distinctFrom :Old ;"))
    office.run(OPEN)
    assert office.calls == ["pay a", "pay a"]


def test_an_action_that_is_renamed_with_its_goal_hides_nothing(tmp_path):
    met = 'eng:achieved "?x :confirmed true" ;'
    office = office_of(tmp_path, goal(":Old", more=met))
    office.rewrite(goal(":New", 'eng:call "book"', more=met))
    with pytest.raises(InputError, match="eng:formerly"):
        office.run()


@pytest.mark.parametrize(
    ("later", "calls"),
    [(goal(":New", 'eng:call "ship"'), ["pay a", "ship a"]), (goal(":New", when="?x :rent ?r"), ["pay a", "pay flat"])],
)
def test_other_calls_or_other_things_need_no_word(tmp_path, later, calls):
    office = office_of(tmp_path, goal(":Old"), ":a :state :Open . :flat :rent 5 .")
    office.rewrite(later)
    office.run()
    assert office.calls == calls


def test_a_goal_that_never_acted_is_renamed_freely(tmp_path):
    office = office_of(tmp_path, goal(":Old"), ":a :state :Draft .")
    office.rewrite(goal(":New"))
    office.run(OPEN)
    assert office.calls == ["pay a"]


def test_a_new_prefix_renames_the_agent_too(tmp_path):
    own = "@prefix my: <https://example.org/{}#> .\n"
    office = Office(tmp_path, own.format("v1") + goal("my:Pay", PAY, WAIT), FUNCTIONAL)
    office.run(OPEN)
    office.file.write_text(office.file.read_text().replace("v1#", "v2#").replace("\n:Agent", "\n:Clerk"))
    for _ in ("the agent", "the goal"):
        with pytest.raises(InputError) as refusal:
            office.run()
        office.file.write_text(
            office.file.read_text() + re.search(r"\S+ eng:formerly \S+ \.\s?", str(refusal.value))[0]
        )
    office.run(":a :state :Open ; :confirmed true .")
    assert (office.calls, office.statuses()) == (["pay a"], ["achieved"])


@pytest.mark.parametrize(
    ("turtle", "fault"),
    [
        (goal(":New", more='eng:formerly ":Old" ;'), "takes an IRI"),
        (goal(":New", more="eng:formerly :New ;"), "still in the definition"),
        (goal(":New", more="eng:formerly :NewPlan ;"), "still in the definition"),
    ],
)
def test_faults_of_formerly(tmp_path, turtle, fault):
    with pytest.raises(DefinitionError, match=fault):
        Office(tmp_path, turtle, FUNCTIONAL).open()


@pytest.mark.parametrize(
    ("tasks", "gone", "faults"),
    [((WAIT, PAY), "pay", []), ((UNDONE, WAIT), "refund", []), ((PAY,), "pay", ["break"]), ((PAY, WAIT), None, [])],
)
def test_an_action_stays_for_as_long_as_an_open_intention_needs_it(tmp_path, tasks, gone, faults):
    office = Office(tmp_path, goal(":Old", *tasks), FUNCTIONAL)
    office.fail(pay=faults)
    office.run(OPEN)
    office.rewrite(goal(":Old", 'eng:call "book"'))
    office.run()
    actions = Path("actions.py")
    actions.write_text(actions.read_text() + f"del {gone or 'pay'}\n")
    if gone:
        with pytest.raises(InputError, match=f"still needs the action {gone}"):
            office.run()
        actions.write_text(actions.read_text() + f"{gone} = make('renamed')\n")
    office.run(":a :state :Open ; :confirmed true .")
    assert office.statuses() == ["in-doubt" if faults else "achieved"]


SIZES = ":a :state :Open ; :size :Small . :b :state :Open ; :size :Large . "


def sized(name, size, *tasks, more=""):
    return goal(name, *tasks, more=more, when=f"?x :state :Open ; :size :{size}")


@pytest.mark.parametrize("name", [":Old", ":Small"])
@pytest.mark.parametrize("repeats", ["", "eng:repeats true ;"])
def test_a_goal_is_split_in_two(tmp_path, name, repeats):
    office = office_of(tmp_path, goal(":Old", more=repeats), SIZES + ":gone :state :Open ; :size :Large .")
    office.run(SIZES)
    small = sized(name, "Small", more=repeats + "eng:formerly :Old ;" * (name != ":Old"))
    office.rewrite(small + sized(":Large", "Large", more=repeats))
    with pytest.raises(InputError, match=":Large eng:formerly :Old"):
        office.run()
    office.rewrite(small + sized(":Large", "Large", more=f"{repeats} eng:formerly :Old ;"))
    office.run()
    office.rewrite(small + sized(":Big", "Large", more=f"{repeats} eng:formerly :Large ;"))
    more = SIZES + SIZES.replace(":a", ":c").replace(":b", ":d") + ":gone :state :Open ; :size :Large ."
    office.run(more)
    office.run(more.replace(":Small", ":Large"), source="world")
    assert [office.calls.count(f"pay {thing}") for thing in ("a", "b", "d", "gone")] == [1, 1, 1, 1 + bool(repeats)]


@pytest.mark.parametrize(
    ("then", "last"), [(":b :confirmed true . " + SIZES, "ship b"), (SIZES[:-17] + ".", "refund b")]
)
def test_an_open_intention_goes_on_for_as_long_as_any_part_wants_it(tmp_path, then, last):
    tasks = (UNDONE, WAIT, 'eng:call "ship"')
    office = office_of(tmp_path, goal(":Old", *tasks), SIZES)
    office.rewrite(sized(":Old", "Small", *tasks) + sized(":Large", "Large", *tasks, more="eng:formerly :Old ;"))
    office.run()
    office.run(then)
    assert office.calls == ["pay a", "pay b", last]
    for verb in ("explain", "why_not"):
        assert str(office.say(verb, "b"))


def test_parts_are_apart_for_new_things(tmp_path):
    office = office_of(tmp_path, goal(":Old", PAY, ship := 'eng:call "ship"'))
    office.rewrite(goal(":Old") + goal(":Ship", ship, more="eng:formerly :Old ;"))
    office.run(OPEN + " :b :state :Open .")
    assert sorted(office.calls) == ["pay a", "pay b", "ship a", "ship b"]


def test_a_renaming_that_leaves_the_old_goal_is_refused(tmp_path):
    office = office_of(tmp_path, goal(":Old"))
    office.rewrite(goal(":Old") + goal(":New", more="eng:formerly :Old ;"))
    with pytest.raises(InputError, match="Keep one of them"):
        office.run()


def test_a_goal_without_achieved_is_renamed_with_its_action(tmp_path):
    office = office_of(tmp_path, goal(":Old"))
    office.rewrite(goal(":New", 'eng:call "book"'))
    Path("actions.py").write_text(Path("actions.py").read_text() + "del pay\n")
    with pytest.raises(InputError, match=":New eng:formerly :Old"):
        office.run()


def test_a_goal_cannot_turn_to_another_variable_of_its_pattern(tmp_path):
    turtle = goal(":Old", when="?x :state :Open ; :size ?size")
    office = office_of(tmp_path, turtle, SIZES)
    office.rewrite(
        turtle.replace('forEach "?x"', 'forEach "?size"').replace('"pay"', '"pay" ; eng:requires "?x :size ?size"')
    )
    with pytest.raises(InputError, match=r"for each \?x, and is now for each \?size"):
        office.run()
