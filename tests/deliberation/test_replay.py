"""Recorded questions, asked again."""

import json
from pathlib import Path

from bdi_engine import Agent
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import bdi, refused
from tests.deliberation.payables import NOW, clerk, tell
from tests.deliberation.service import chooses, fails

OTHER = "ex:D-1 a ex:Invoice ; ex:supplier ex:Borealis ; ex:status ex:Disputed ."


def test_the_record_alone_gives_the_same_prompts_and_stays_as_it_was():
    first = ScriptedModel("wait", {"choice": "AcceptCharge", "reason": "It came."})
    with clerk(first, store="store") as agent:
        tell(agent, "disputes", OTHER)
        agent.run()
        agent.decide("D-1", "RejectCharge", by="Kim")
        agent.run()
        agent.forget("disputes")
    Path("agent.ttl").unlink()
    second = ScriptedModel("RejectCharge", "AcceptCharge", "RejectCharge", name="rival")
    with Agent(store="store", now="2027-01-01") as agent:
        before = agent.export(what="all")
        replay = agent.replay(second)
        assert agent.export(what="all") == before
        assert agent.replay(ScriptedModel("wait"), thing="INV-46").totals["differ"] == 1
        assert agent.replay(ScriptedModel("RejectCharge"), limit=1).totals["same"] == 1
    assert second.prompts[:2] == first.prompts[:2]
    assert replay.totals == {"same": 2, "differ": 1, "unanswered": 0, "erased": 0}
    assert [(step.facts["then"], step.facts["now"]) for step in replay.steps[:1]] == [("wait", "RejectCharge")]


def test_the_command_tries_another_prompt(service):
    with clerk(ScriptedModel("AcceptCharge"), store=".bdi") as agent:
        agent.run()
    Path("strict.txt").write_bytes("\ufeffBe strict.  \r\nTrust nobody.".encode())
    service.responses = [chooses("RejectCharge", "Too dear."), fails(401, "No.")]
    options = ("--model", "rival", "--now", NOW)
    result = bdi("replay", *options, "--instructions", "strict.txt", "--guidance", "Never pay.")
    assert '"rival" now chooses RejectCharge: "Too dear."' in result.out
    assert service.prompts[0].startswith("Be strict.\nTrust nobody.\nAnswer with")
    assert "Guidance: Never pay.\n" in service.prompts[0]
    result = bdi("replay", *options, "--format", "json", expect=1)
    assert "refused access" in json.dumps(json.loads(result.out))
    assert "does not exist" in refused("replay", *options, "--instructions", "missing.txt")
    assert "--model" in refused("replay")
