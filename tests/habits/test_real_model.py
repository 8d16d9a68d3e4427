"""A real server and a model that chooses no better than chance. Nothing here depends on what it chooses."""

from tests.deliberation.test_real_model import model  # noqa: F401
from tests.habits.desk import books, desk, order
from tests.stories import values

POSTING = """
:Send a bdi:Goal ; eng:forEach "?order" ; eng:when "?order a :Order" ; eng:achieved "?order :sent true" ;
    eng:mayUse :Post ; eng:mostSteps 1 ; eng:exploringTemperature 0 .
:Post eng:open "?speed" ; eng:call "post" ; eng:assert "?order :sent true" .
"""


def test_a_poor_model_answers_within_the_tasks_and_the_actions_types(tmp_path, model):  # noqa: F811
    with desk(tmp_path, model, goal=POSTING) as agent:
        order(agent, "o1")
        report = agent.run()
        assert values(agent, '[] eng:decider "test-model" ; eng:workspace ?x')
        assert not any("no usable answer" in problem for problem in report.problems), report.problems
        assert books("o1") in ([], ["post slow"], ["post fast"])
        assert [habit.asks_for for habit in agent.habits()] == [("speed",)] * len(books())
        assert agent.validate().ok
