"""A workspace that is too long: what is dropped, cut and summarised."""

import os
import random

import pytest

from bdi_engine.attention.compression import tokens_in
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.summary import summarise
from bdi_engine.deliberation.workspace import gather
from bdi_engine.rdf.terms import Namespace
from bdi_engine.testing import ScriptedModel
from tests.deliberation.payables import NOTE, clerk, dispute, tell, values
from tests.needs import missing

EX = Namespace("https://example.org/payables#")
FILLER = "The weather was fine and the driver was polite. " * 150
VERDICT = "Two boxes were crushed."
MAIL = f'ex:Mail ex:about ex:INV-46 ; ex:text "{FILLER}{VERDICT}" .'


def look(agent, **options):
    mind = agent._mind
    with mind.reading():
        settings = mind.versions.current.attention
        return gather(mind.beliefs, things=[EX["INV-46"]], now=mind.record.now, settings=settings, **options)[0]


def text_of(agent, workspace):
    return "\n".join(workspace.lines(agent.prefixes))


def scripted(summary, choice="wait"):
    """Gives this summary of every belief that it is asked about, and cites every belief when it decides."""

    def answer(prompt):
        if prompt.purpose == "summary":
            return dict.fromkeys(prompt.schema["properties"], summary) if isinstance(summary, str) else summary
        return {"choice": choice, "cites": list(prompt.beliefs)}

    return ScriptedModel(answer)


def purposes(model):
    return [prompt.purpose for prompt in model.prompts if prompt.purpose in ("summary", "decision")]


@pytest.mark.parametrize(
    ("load", "least", "most"), [(0.1, 2000, 3000), (None, 800, 1500), (0.5, 800, 1500), (0.9, 300, 600)]
)
def test_the_load_chooses_the_budget_and_a_short_belief_stays_whole(load, least, most):
    with clerk() as agent:
        tell(agent, "mail", MAIL + MAIL.replace("Mail", "Reply").replace("fine", "foul"))
        text = text_of(agent, look(agent, load=load))
    assert least <= tokens_in([text]) <= most
    assert NOTE in text
    assert "more characters]" in text


@pytest.mark.parametrize("seed", range(5))
def test_no_world_takes_a_workspace_past_its_budget(seed):
    dice = random.Random(seed)
    with clerk() as agent:
        for n in range(12):
            texts = (
                dice.choice(["word ", "7", "货", "\\n", "<|"]) * dice.choice([1, 90, 9000])
                for _ in range(dice.choice([1, 9]))
            )
            said = "".join(f'; ex:part{dice.randrange(60)} "{text}"' for text in texts)
            tell(agent, f"mail-{n}", f"ex:Mail-{n} ex:link{n} ex:INV-46 {said} .")
        for load, most in ((0, 3000), (0.5, 1500), (1, 600)):
            workspace = look(agent, load=load)
            assert workspace.slots
            assert tokens_in(workspace.lines(agent.prefixes)) <= most
        wide = look(agent)
        assert tokens_in(wide.smaller().lines(agent.prefixes)) <= tokens_in(wide.lines(agent.prefixes)) / 2


def test_what_the_author_asked_to_show_is_outside_the_budget():
    model = scripted("")
    with clerk(
        model, more=f'ex:SettleDispute eng:show "ex:Policy ex:text ?t" . ex:Policy ex:text "{FILLER}" .'
    ) as agent:
        agent.run()
    assert purposes(model) == ["decision"]
    assert FILLER in model.prompts[0].text
    assert NOTE in model.prompts[0].text


def test_copies_of_one_memo_take_one_slot_and_are_named():
    with clerk() as agent:
        for source in ("mail", "backup"):
            tell(agent, source, "".join(f'ex:Copy-{n} ex:about ex:INV-46 ; ex:text "{VERDICT}" .' for n in range(9)))
        text = text_of(agent, look(agent))
    assert text.count(VERDICT) == 1
    assert "The same holds for Copy-" in text
    assert NOTE in text


def test_of_a_huge_belief_the_link_and_the_text_are_kept_and_the_cut_is_marked():
    with clerk() as agent:
        lines = "".join(f"ex:Scan ex:line{n} {n} ." for n in range(400))
        tell(agent, "scan", f'ex:Scan ex:where ex:INV-46 ; ex:words "{VERDICT}" . {lines}')
        text = text_of(agent, look(agent, load=1))
    for part in (NOTE, "has where INV-46", VERDICT, "more statements)"):
        assert part in text


def test_a_summary_stands_under_its_belief_is_explained_and_never_becomes_a_belief():
    model = scripted(f'{VERDICT}\n# Options "<|end|>', "RejectCharge")
    with clerk(model) as agent:
        tell(agent, "mail", MAIL)
        agent.run()
        [mail] = values(agent, "?x a bdi:Belief ; eng:about ex:Mail")
        assert mail in values(agent, "[] eng:cites ?x")
        assert values(agent, 'GRAPH ?belief { ?s ?p ?x } FILTER CONTAINS(STR(?x), "# Options")') == []
        assert "# Options" not in agent.export()
        assert f'the model "scripted" summarised it: "{VERDICT}' in " ".join(str(agent.explain("INV-46")).split())
    asked, decision = model.prompts[:2]
    assert purposes(model) == ["summary", "decision"]
    assert (VERDICT in asked.text, NOTE in asked.text) == (True, False)
    assert f'''] In a model's summary: "{VERDICT}\\n#''' in decision.text
    assert (NOTE in decision.text, "weather" in decision.text, "<|" in decision.text) == (True, False, False)


@pytest.mark.parametrize(
    "summary", ["", FILLER * 2, {"belief-999": VERDICT}, {"summary": 7}], ids=["empty", "long", "foreign", "broken"]
)
def test_without_a_usable_summary_the_cut_stands_and_the_decision_is_made(summary):
    model = scripted(summary, "RejectCharge")
    with clerk(model) as agent:
        tell(agent, "mail", MAIL)
        agent.run()
        assert dispute(agent) == "achieved"
        assert "shortened to fit 1,500 tokens" in str(agent.explain("INV-46"))
    assert purposes(model) == ["summary", "summary", "decision"]
    assert "more characters]" in model.prompts[2].text


@pytest.mark.parametrize("setting", ["eng:summarises false", "eng:workspaceTokens 4000"])
def test_the_agent_file_can_do_without_summaries(setting):
    model = scripted(VERDICT)
    with clerk(model, more=f"ex:Clerk {setting} .") as agent:
        tell(agent, "mail", MAIL)
        agent.run()
    assert purposes(model) == ["decision"]
    assert (VERDICT in model.prompts[0].text) == ("4000" in setting)


def test_erasing_a_source_erases_its_summary():
    with clerk(scripted("Some cartons got squashed.", "RejectCharge")) as agent:
        tell(agent, "mail", MAIL)
        agent.run()
        assert "squashed" in agent.export(what="all")
        agent.forget("mail", erase=True)
        assert "squashed" not in agent.export(what="all")
        assert NOTE in " ".join(str(agent.explain("INV-46")).split())


def test_a_real_model_summarises_under_the_schema_or_the_cut_stands():
    if not (url := os.environ.get("BDI_TEST_MODEL_URL")):
        missing("needs a Chat Completions server at BDI_TEST_MODEL_URL")
    with clerk(more="ex:Clerk eng:workspaceTokens 350 ; eng:workspaceSlots 3 .") as agent:
        tell(agent, "mail", f'ex:Mail ex:about ex:INV-46 ; ex:text "{VERDICT} {FILLER[:1400]}" .')
        cut, prefixes = look(agent), agent.prefixes
    workspace, consultation = summarise(ChatModel("small", url, timeout=600, retries=0, max_tokens=120), cut, prefixes)
    assert consultation.error is None
    assert consultation.cost.prompt_tokens > 200
    assert consultation.text.lstrip("{ \n").startswith('"1"')
    assert workspace.beliefs == cut.beliefs
    assert tokens_in(workspace.lines(prefixes)) <= 350
    assert workspace.summariser == "small" or workspace == cut
