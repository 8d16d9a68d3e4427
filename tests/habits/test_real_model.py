"""A real server and a model that chooses no better than chance. Nothing here depends on what it chooses."""

from bdi_engine.deliberation.limits import Allowance
from tests.deliberation.test_real_model import model  # noqa: F401
from tests.habits.desk import books, desk, order

POSTING = """
:Send a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :sent true" ;
    eng:mayUse :Post ; eng:mostSteps 1 ; eng:exploringTemperature 0 .
:Post eng:open "?speed" ; eng:call "post" ; eng:assert "?order :sent true" .
"""


def test_a_real_server_takes_a_steps_question_and_no_answer_breaks_the_actions_types(tmp_path, model):  # noqa: F811
    """It gets one call. Its answer may be cut off, or be to wait or stop, and nothing is then posted."""
    with desk(tmp_path, Allowance(calls=1, tokens=10_000).limit(model), goal=POSTING) as agent:
        order(agent, "o1")
        report = agent.run()
        assert (report.cost.calls, report.cost.completion_tokens > 0) == (1, True), report.problems
        assert books("o1") in ([], ["post slow"], ["post fast"])
        assert [habit.asks_for for habit in agent.habits()] == [("speed",)] * len(books())
        assert agent.validate().ok
