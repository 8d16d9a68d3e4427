"""A plan that was not taken is explained by what held at the time of the choice."""

import pytest

from bdi_engine import Agent
from tests.explain.reading import goal, says
from tests.stories import NOW, make_agent, tell


def rival(context, priority=0):
    return f""":Rival a bdi:Plan ; bdi:addresses :Tend ; eng:priority {priority} ; eng:context '''{context}''' ;
        eng:tasks ( [ eng:assert "?x :done false" ] ) ."""


@pytest.mark.parametrize("priority", [0, -1])
def test_a_later_plan_that_did_not_apply_is_explained_by_that(tmp_path, priority):
    plans = goal("?x a :Job") + rival("?x :size ?size FILTER(?size < 5)", priority)
    with make_agent(tmp_path, plans, store=tmp_path / "store") as agent:
        tell(agent, ":a a :Job ; :size 7 .")
        agent.run()
        tell(agent, ":a a :Job ; :size 1 .")  # at the same instant, so no look at the past could tell them apart
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        explanation = agent.explain("a")
    says(explanation, "no other plan applied", '"Rival". It did not apply, because 7 (size) is at least 5', "size 7")
    assert "priority" not in str(explanation)


@pytest.mark.parametrize(
    ("priority", "choice", "reason"),
    [
        (-1, "by priority.", "Its priority, -1, is lower than 0. It applied too."),
        (0, "by priority, and then by name.", "its name sorts later. It applied too."),
    ],
)
def test_a_later_plan_that_applied_is_explained_by_its_place(tmp_path, priority, choice, reason):
    agent = make_agent(tmp_path, goal("?x a :Job") + rival("?x :size ?size FILTER(?size < 5)", priority))
    tell(agent, ":a a :Job ; :size 1 .")
    agent.run()
    says(agent.explain("a"), choice, reason)


@pytest.mark.parametrize("size", ['"2,5"', "1, 2"])
def test_bad_data_that_only_a_later_plan_reads_holds_nothing_up(tmp_path, size):
    plans = ":size a owl:FunctionalProperty ." + goal("?x a :Job") + rival("?x :size ?size FILTER(?size < 5)", -1)
    agent = make_agent(tmp_path, plans)
    tell(agent, f":a a :Job ; :size {size} .")
    assert agent.run().ok
    says(agent.explain("a"), "was achieved", "Whether it applied could not be told")


def test_a_later_plan_that_had_failed_is_explained_by_that(tmp_path):
    plans = goal("?x a :Job", "?x :tried true") + rival("?x a :Job", -1).replace(
        '[ eng:assert "?x :done false" ]', '[ eng:assert "?x :tried true" ] [ eng:requires "?x :ready true" ]'
    )
    agent = make_agent(tmp_path, plans)
    tell(agent, ":a a :Job .")
    agent.run()
    says(agent.explain("a"), '"Act" was taken up', '"Rival". It had been tried')


def test_a_later_plan_that_would_search_the_whole_world_is_not_checked(tmp_path):
    agent = make_agent(tmp_path, goal("?x a :Job") + rival("?one :size ?n . ?two :size ?m FILTER(?n + ?m < 0)", -1))
    tell(agent, ":a a :Job . " + " ".join(f":t{n} :size {n} ." for n in range(100)))
    agent.run()
    says(agent.explain("a"), "is lower than 0. Whether it applied was not checked.")


def test_what_a_later_plan_read_leaves_with_its_source(tmp_path):
    agent = make_agent(tmp_path, goal("?x a :Job") + rival('?x :code ?code FILTER(?code = "A")', -1))
    tell(agent, ":a a :Job .")
    tell(agent, ':a :code "Quince" .', source="mail")
    agent.run()
    says(agent.explain("a"), "Quince")
    agent.forget("mail", erase=True)
    assert "Quince" not in agent.export(what="all")
    says(agent.explain("a"), "It did not apply, because a part of it failed on values that have been erased")
