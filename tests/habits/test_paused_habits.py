"""A value that a habit has copied is corrected while its step waits."""

import pytest

from bdi_engine.testing import ScriptedModel
from tests.habits.desk import books, desk, order, pays
from tests.stories import statuses

GOAL = """:Settle a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :paid ?any" ;
        eng:mayUse :Reserve, :Pay .
    :Reserve eng:call "reserve" ; eng:assert "?order :reserved true" .
    :Pay eng:waitFor "?order :delivered true" ; eng:open "?amount" ; eng:call "pay" ;
        eng:assert "?order :paid ?amount" ."""


@pytest.mark.parametrize(
    ("before", "amount", "calls", "status"),
    [
        ([], 12, ["pay 12"], "achieved"),
        ([], 5, ["pay 5"], "achieved"),
        (["Reserve"], 12, ["reserve", "pay 12"], "achieved"),
        (["Reserve"], 5, ["reserve"], "unapproved"),
    ],
)
def test_a_habit_does_not_pay_an_amount_that_is_no_longer_believed(tmp_path, before, amount, calls, status):
    with desk(tmp_path, model := ScriptedModel(*before, pays(11)), goal=GOAL) as agent:
        order(agent, "o1", ":amount 11 ; :delivered true")
        agent.run()
        order(agent, "o2", ":amount 12")
        agent.run()
        order(agent, "o2", f":amount {amount} ; :delivered true")
        agent.run()
        assert (books("o2"), statuses(agent, ":o2"), len(model.prompts)) == (calls, [status], len(before) + 1)
