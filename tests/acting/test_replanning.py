"""A dry run lists the open intentions that a new version affects, and `retry` with `replan` moves them to it."""

from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from tests.stories import NOW, statuses, tell, write_agent

BOOK, HOLD = '[ eng:call "book" ; eng:undo [ eng:call "cancel" ] ]', '[ eng:call "hold" ]'
SIGNED = '[ eng:waitFor "?order :signed true" ]'
SHIP, FLY = '[ eng:call "ship" ]', '[ eng:call "fly" ]'


def opened(calls, *tasks, more=""):
    def fake(name):
        return lambda order: calls.append(name)

    turtle = f""":Fill a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" .
        :Send a bdi:Plan ; bdi:addresses :Fill ; {more} eng:tasks ( {" ".join(tasks)} ) ."""
    actions = {name: fake(name) for name in ("book", "cancel", "hold", "ship", "fly")}
    source = "".join(f"@action\ndef {name}(order: str) -> None: ...\n" for name in actions)
    return Agent(write_agent(Path("agent"), turtle, source), store=".bdi", now=NOW, actions=actions)


def waiting_for_a_signature(*tasks):
    with opened(calls := [], *tasks) as agent:
        tell(agent, ":o a :Order .")
        agent.run()
    return calls


def sign(agent):
    tell(agent, ":o :signed true .", "signatures")
    agent.run()


@pytest.mark.parametrize(
    ("old", "new", "way", "made"),
    [
        ((SIGNED, SHIP), (HOLD, SIGNED, FLY), "would start over", ["hold", "fly"]),
        ((HOLD, SIGNED, SHIP), (HOLD, SIGNED, FLY), "would go on", ["hold", "fly"]),
        ((BOOK, SIGNED, SHIP), (HOLD, SIGNED, FLY), "would undo", ["book", "cancel", "hold", "fly"]),
    ],
)
def test_an_intention_moves_without_repeating_a_call(old, new, way, made):
    calls = waiting_for_a_signature(*old)
    with opened(calls, *new) as agent:
        (affected,) = (report := agent.run(dry_run=True)).affected
        assert (affected.change, affected.can_move) == ("its plan has changed", True)
        assert way in affected.text
        assert affected.text in str(report)
        agent.run()
        agent.retry("o", replan=True, by="Ada")
        agent.run()
        sign(agent)
        assert (calls, statuses(agent, ":o")) == (made, ["achieved"])
        assert "Ada" in str(agent.explain("o"))
        assert agent.validate().ok


def test_one_that_cannot_undo_its_call_stays_as_it_began():
    calls = waiting_for_a_signature(HOLD, SIGNED, SHIP)
    with opened(calls, BOOK, SIGNED, FLY) as agent:
        assert [one.can_move for one in agent.run(dry_run=True).affected] == [False]
        agent.run()
        with pytest.raises(InputError, match="cannot undo"):
            agent.retry("o", replan=True)
        sign(agent)
    assert calls == ["hold", "ship"]


def test_one_that_moves_into_a_plan_that_needs_approval_waits_for_it():
    calls = waiting_for_a_signature(HOLD, SIGNED, SHIP)
    with opened(calls, HOLD, SIGNED, FLY, more="eng:needsApproval true ;") as agent:
        agent.run()
        agent.retry("o", replan=True)
        sign(agent)
        assert (calls, statuses(agent, ":o")) == (["hold"], ["unapproved"])
        agent.approve("o")
        agent.run()
    assert calls == ["hold", "fly"]


def test_an_unchanged_plan_is_not_listed():
    with opened(waiting_for_a_signature(HOLD, SIGNED), HOLD, SIGNED, more='rdfs:label "Send it" ;') as agent:
        assert list(agent.run(dry_run=True).affected) == []
        with pytest.raises(InputError, match="is the same"):
            agent.retry("o", replan=True)
