"""The payables clerk writes to its suppliers."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.deliberation.claims import Oracle, at_rest, step_until
from tests.deliberation.payables import NOW, clerk, dispute, tell

STYLE = 'ex:Acceptance eng:letterStyle "Brief and friendly" .'
ACCEPTED = "Dear Acme Paper,\n\nWe have looked into the dispute over invoice INV-46, and we accept the charge.\n\n"
CRASH = """
import os, pathlib, sys
from bdi_engine import Agent

owner, name = (os, "fsync") if sys.argv[1] == "fsync" else (pathlib.Path, "replace")
real = getattr(owner, name)
setattr(owner, name, lambda *given: (sys.argv[1] == "after renaming" and real(*given), os._exit(9)))
Agent("agent.ttl", store="store", now=sys.argv[2]).run()
"""


def letters():
    return [file.read_text(encoding="utf-8") for file in sorted(Path().glob("letters/INV*"))]


def test_the_letter_says_what_was_done_whatever_the_model_wanted_said():
    with clerk(ScriptedModel({"choice": "AcceptCharge", "speech": "Not a penny for you."})) as agent:
        agent.run()
        agent.run()
        assert letters() == [f"{ACCEPTED}Accounts payable\n"]
        assert "The agent wrote to letters/INV-46-" in str(agent.explain("INV-46"))
        assert agent.validate().ok


def test_nothing_is_written_of_a_plan_that_waits_for_approval_or_is_rejected():
    with clerk(ScriptedModel("AcceptCharge", "RejectCharge"), more="ex:AcceptCharge eng:needsApproval true .") as agent:
        agent.run()
        assert (dispute(agent), letters()) == ("unapproved", [])
        agent.reject("INV-46")
        agent.run()
        assert "gave an answer that a person rejected" in str(agent.explain("INV-46"))
    assert ["we reject the charge" in letter for letter in letters()] == [True]


def test_a_persons_decision_is_written_too_but_not_in_a_dry_run():
    with clerk() as agent:
        agent.run()
        agent.decide("INV-46", "AcceptCharge")
        agent.run(dry_run=True)
        assert not Path("letters").exists()
        agent.run()
    assert letters() == [f"{ACCEPTED}Accounts payable\n"]


@pytest.mark.parametrize("live", [False, True])
def test_with_a_style_a_model_adds_a_paragraph_that_must_agree(live):
    decision = {"choice": "AcceptCharge", "speech": "Thank them.", "constraints": ["Name no date."]}
    model = ScriptedModel(decision, {"text": "We must reject this."}, {"text": "Thank you for your patience."})
    with clerk(model, more=STYLE) as agent:
        step_until(agent, at_rest) if live else agent.run()
        assert "In all: 3 calls" in str(agent.status())
    assert 'Directive: "Thank them."\nConstraint: "Name no date."' in model.prompts[1].text
    assert letters() == [f"{ACCEPTED}Thank you for your patience.\n\nAccounts payable\n"]


def test_without_a_usable_paragraph_the_form_alone_is_sent():
    model = ScriptedModel({"choice": "AcceptCharge", "speech": "Thank them."}, lambda prompt: {"text": "We refuse."})
    with clerk(model, more=STYLE) as agent:
        agent.run()
    assert letters() == [f"{ACCEPTED}Accounts payable\n"]


def test_a_folder_that_cannot_be_written_stops_nothing_and_the_letter_follows():
    Path("letters").write_text("in the way", encoding="utf-8")
    with clerk(ScriptedModel("AcceptCharge")) as agent:
        report = agent.run()
        assert (len(report.calls), "could not be written" in report.problems[0]) == (2, True)
        assert "1 letter, for the next run" in str(agent.status())
        Path("letters").unlink()
        assert agent.run().ok
    assert len(letters()) == 1


@pytest.mark.parametrize("moment", ["fsync", "before renaming", "after renaming"])
def test_a_crash_neither_loses_a_letter_nor_has_it_sent_twice(moment):
    with clerk(store="store") as agent:
        agent.run()
        agent.decide("INV-46", "RejectCharge")
    assert subprocess.run([sys.executable, "-c", CRASH, moment, NOW], check=False, timeout=120).returncode == 9
    posted = letters()
    for file in Path().glob("letters/INV*"):
        file.unlink()
    with Agent("agent.ttl", store="store", now=NOW) as agent:
        assert agent.run().ok
    assert (len(posted + letters()), len(os.listdir("letters"))) == (1, len(letters()))


def test_erasing_takes_a_source_out_of_speech_summaries_and_letters():
    secret = "Their driver drinks"
    answer = {"choice": "AcceptCharge", "speech": secret, "summary": secret, "constraints": [secret]}
    with clerk(ScriptedModel(answer, {"text": secret}), more=STYLE) as agent:
        tell(agent, "gossip", f'ex:Rumour ex:concerns ex:INV-46 ; rdfs:comment "{secret}" .')
        agent.run()
        assert secret in letters()[0]
        agent.forget("gossip", erase=True)
        assert secret not in f"{agent.export(what='all')} {agent.latest_decision} {agent.explain('INV-46')}"
        assert agent.replay(ScriptedModel()).totals["erased"] == 1


def test_what_is_erased_while_a_paragraph_is_worded_does_not_come_back_with_it():
    secret, model = "Their driver drinks", Oracle()
    with clerk(model, more=STYLE) as agent:
        tell(agent, "gossip", f'ex:Rumour ex:concerns ex:INV-46 ; rdfs:comment "{secret}" .')
        model.answers.put({"choice": "AcceptCharge", "speech": secret})
        step_until(agent, lambda report: len(model.prompts) == 2)
        agent.forget("gossip", erase=True)
        model.answers.put({"text": secret})
        deadline = time.monotonic() + 30
        while not model.answers.empty() and time.monotonic() < deadline:  # or the next request could take it
            time.sleep(0.001)
        model.answers.put({"text": "Thank you."})
        step_until(agent, at_rest)
        assert secret not in f"{agent.export(what='all')} {letters()}"
