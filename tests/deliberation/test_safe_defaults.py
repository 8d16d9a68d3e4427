"""A model never judges on part of what it must see, nor on a figure that has leapt, and a letter never guesses."""

from pathlib import Path

import pytest

from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import CLAIMS, QUICK, Oracle, claims
from tests.deliberation.test_freshness import METERED, answers_until_at_rest
from tests.stories import make_agent, statuses, tell, values

EXPLORED = """:Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim :status :Disputed" ;
    eng:guidance "Be fair." ; eng:achieved "?claim :refused true" ; eng:mayUse :Refuse .
    :Refuse eng:assert "?claim :refused true" ."""


@pytest.mark.parametrize("goal", [CLAIMS, EXPLORED], ids=["plans", "steps"])
@pytest.mark.parametrize(
    ("fitting", "too_much"),
    [
        (", ".join(f'"rule {n}"' for n in range(499)), ", ".join(f'"rule {n}"' for n in range(600))),
        (f'"{"word " * 4000}"', f'"{"word " * 14_000}"'),
    ],
    ids=["statements", "characters"],
)
def test_what_must_be_shown_is_shown_whole_or_a_person_decides(tmp_path, goal, fitting, too_much):
    model = ScriptedModel(lambda prompt: "Refuse")
    with make_agent(tmp_path, goal + ':Settle eng:show ":Policy :says ?rule" .', model=model) as agent:
        tell(agent, f':Policy :says {fitting}, "the last rule" .', source="policy")
        tell(agent, claims(1))
        assert agent.run().ok
        assert all(rule in model.prompts[0].text for rule in (*fitting.split(", "), "the last rule"))

        tell(agent, f":Policy :says {too_much} .", source="policy")
        tell(agent, ":Other :status :Disputed ; :urgency 0.5 .", source="more")
        assert "eng:show matches more than can be shown" in " ".join(agent.run().problems)
        assert (statuses(agent, ":Other"), len(model.prompts)) == (["undecided"], 1)
        agent.decide("Other", "Refuse")
        agent.run()
        assert statuses(agent, ":Other") == ["achieved"]


def test_a_leap_in_a_moving_figure_is_put_to_the_model(tmp_path):
    model = Oracle()
    with make_agent(tmp_path, f"{CLAIMS} {METERED} :Agent {QUICK}", model=model) as agent:
        tell(agent, claims(1))

        def meanwhile(n):
            tell(agent, f":Till :balance {20 + n if n < 3 else 250_000} .", source="till")

        meanwhile(0)
        answers_until_at_rest(agent, model, meanwhile, lambda prompt: "Refuse" if "250000" in prompt.text else "Refund")
        assert values(agent, ":C0 :status ?x") == ["Refused"]


def test_a_note_amid_a_moving_figure_outdates_a_step(tmp_path):
    model = Oracle()
    with make_agent(tmp_path, f"{EXPLORED} :Agent {QUICK}", model=model) as agent:

        def meanwhile(n):
            tell(agent, f":C0 :status :Disputed ; :views {n} " + '; :note "It is valid"' * (n >= 3) + ".")

        meanwhile(0)
        answers_until_at_rest(agent, model, meanwhile, lambda prompt: "stop" if "valid" in prompt.text else "Refuse")
        assert statuses(agent, ":C0") == ["failed"]


def test_no_letter_is_written_if_its_details_leave_a_choice(tmp_path):
    form = """:Form a eng:LetterForm ; eng:reportsOn :Refuse ; eng:wording "Dear {?who}" ;
        eng:details "?claim :of ?who OPTIONAL { ?who :phone ?phone }" ."""
    with make_agent(tmp_path, CLAIMS + form, model=ScriptedModel(lambda prompt: "Refuse"), store="store") as agent:
        tell(agent, claims(2) + ":C1 :of :Bob . :Ann :phone 1, 2 .")
        assert "no letter was written, for ?who has 2 values" in " ".join(str(agent.run()).split())
    assert [(file.name[:2], file.read_text()) for file in Path("letters").iterdir()] == [("C0", "Dear Ann\n")]
