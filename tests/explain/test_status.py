import json
import shlex

import pytest

from bdi_engine import Agent, InputError
from bdi_engine.testing import ScriptedModel
from tests.explain.purchasing import buyer, market
from tests.explain.reading import goal, says
from tests.stories import EXAMPLES, NOW, make_agent, tell


def test_what_needs_a_person_comes_first(clerk):
    status = clerk.status()
    says(status, "To decide", "Accept the charge if", "All twelve boxes", "Pending", "INV-43", "INV-44")
    commands = [command.split(" --fingerprint ")[0] for command in status.commands]
    assert commands == ["bdi decide INV-46 AcceptCharge", "bdi decide INV-46 RejectCharge"]
    assert json.loads(status.render("json"))["totals"]["pending"] == status.totals["pending"] == 2
    clerk.decide("INV-46", "RejectCharge", by="Ann")
    says(clerk.status(), "For the next run", "Ann chose")
    assert clerk.status().commands == []


def test_a_person_sees_what_a_model_would(clerk):
    model = ScriptedModel("wait")
    with Agent(EXAMPLES / "payables/agent.ttl", now=NOW, model=model) as twin:
        twin.load("world.ttl")
        twin.run()
        shown = next(step for step in twin.explain("INV-46").walk() if step.kind == "workspace")
    workspace = next(step for step in clerk.status().walk() if step.kind == "workspace")
    seen = {step.node.rpartition(":")[2][:-1] for step in workspace.walk() if step.kind == "belief"}
    assert seen == {step.node.rpartition(":")[2][:-1] for step in shown.walk() if step.kind == "belief"}
    assert len(seen) == len(model.prompts[0].beliefs)


def test_each_wait_has_its_command(tmp_path):
    agent = buyer(tmp_path, approval=True)
    tell(agent, market(cheap="hangs"))
    agent.run()
    says(agent.status(), 'would call "order" with supplier = Cheap, price = 30', "bdi approve R1", "bdi reject R1")
    agent.approve("R1")
    says(agent.run(), "Problem: The goal", "for R1 has a call in doubt", "no reply")
    says(
        agent.status(), "price = 30", "TimeoutError", "key is", "bdi resolve R1 --done --set number=VALUE", "--not-done"
    )
    agent.resolve("R1", done=True, results={"number": "PO-1"})
    says(agent.status(), "For the next run", "settled the doubt")
    agent.run()
    says(agent.status(), 'waiting at the step "Await delivery"', "delivers R1", "by 17 May 2026 09:00 UTC")
    agent.now = "2026-05-20"
    says(agent.status(), "fell due on 17 May", "time ran out")
    agent.run()
    agent.reject("R1")
    says(agent.status(), "For the next run", "rejected")
    says(agent.run(), "Problem", "did not come in time")
    assert agent.status().commands == ["bdi retry R1"]
    agent.retry("R1")
    agent.run()
    assert "Failed" not in str(agent.status())


def test_an_unconfirmed_desire_and_news(tmp_path):
    agent = make_agent(tmp_path, goal("?x a :Job", "?x :ready true", more='eng:achieved "?x :checked true"'))
    tell(agent, ":a a :Job ; :ready true . :b a :Job .")
    agent.run()
    says(agent.status(), "Not confirmed", "nothing says that a is checked", "bdi retry a")
    assert "since the last run" not in str(agent.status())
    tell(agent, ":a a :Job .")
    says(agent.status(), "has changed since the last run", "for b ends with the next run")


def test_trouble_with_the_data(clerk):
    clerk.load("world.ttl")
    prefix = "@prefix ex: <https://example.org/payables#> ."
    tell(clerk, f'{prefix} ex:INV-43 ex:amount 1, 2 . ex:INV-44 ex:amount "9,00" .', source="erp")
    clerk.run()
    says(
        clerk.status(),
        "INV-43 has 2 values for amount",
        '"9,00"',
        "world.ttl had not yet seen the agent's own work",
    )
    tell(clerk, "", source="erp")
    clerk.load("world.ttl", overrule=True)
    assert {section.kind for section in clerk.status().steps} == {"undecided", "next-run", "pending"}


def test_an_overtaken_effect_is_listed_while_the_other_value_stands(tmp_path):
    agent = make_agent(
        tmp_path,
        ":level a owl:FunctionalProperty ." + goal("?x a :Job", tasks='[ eng:call "fill" ; eng:assert "?x :level 9" ]'),
        "@action\ndef fill(): raise OSError",
    )
    tell(agent, ":a a :Job ; :level 1 .")
    agent.run()
    tell(agent, ":a a :Job ; :level 2 .")
    agent.resolve("a", done=True)
    says(agent.run(), "Note: In the goal", "changed during the call")
    says(agent.status(), "overtaken", "a has level 9", "a has level 2")
    tell(agent, ":a a :Job ; :level 3 .")
    assert "overtaken" not in str(agent.status())


def test_lists_are_bounded(tmp_path):
    agent = make_agent(
        tmp_path, goal("?x :n ?n", "?x :n ?n FILTER(?n < 100)", '[ eng:call "go" ]'), "@action\ndef go(x: str): pass"
    )
    tell(agent, " ".join(f":j{n} :n {n} ." for n in range(300)))
    dry = agent.run(dry_run=True)
    says(dry, "j0: would be achieved", "260 more desires", 'Would call "go" with x = j0', "80 more calls", "Dry run")
    report = agent.run()
    says(report, "300 desires: 100 achieved and 200 pending. 100 calls made.")
    assert len(str(report).splitlines()) < 50
    assert sum(desire.waits_for is not None for desire in report.desires) == 20
    says(agent.run(), "Nothing new to do. Still open from before: 200 pending.")
    says(agent.status(limit=3), "(and 197 more)")
    with pytest.raises(InputError, match="limit"):
        agent.status(limit=-1)


@pytest.mark.parametrize(
    "thing", [":a", "<https://example.org/-rf>", "<urn:x:$(id);'&>", "<https://other.org/twin>", '"a b"']
)
def test_a_suggested_command_works_whatever_things_are_called(tmp_path, thing):
    turtle = goal(":list :has ?x", tasks='[ eng:assert ":list :did ?x" ]', more='eng:guidance "Think."').replace(
        ":Act", "<https://example.org/a;$b'>"
    )
    agent = make_agent(tmp_path, turtle)
    tell(agent, f":list :has {thing} . :twin :is :here .")
    agent.run()
    (suggested,) = agent.status().commands
    *words, option, fingerprint = shlex.split(suggested)
    assert (shlex.join([*words, option, fingerprint]), option) == (suggested, "--fingerprint")
    assert not any(word.startswith("-") for word in words)
    agent.decide(*words[2:], fingerprint=fingerprint)
    assert [desire.status for desire in agent.run().desires] == ["achieved"]


def test_validate_and_export_look_at_the_world(tmp_path):
    shape = ":Small a sh:NodeShape ; sh:targetClass :Cat ; sh:property [ sh:path :legs ; sh:maxInclusive 4 ] ."
    agent = make_agent(tmp_path, f"{shape} :Cat owl:disjointWith :Dog .")
    tell(agent, ":a a :Cat ; :legs 4 ; owl:sameAs :b . :b a :Dog .")
    assert agent.validate().ok
    says(agent.validate(), "Note: 1 owl:sameAs axiom is not kept up")
    says(agent.validate(owl_rl=True), ":a is both a :Cat and a :Dog")
    exported = agent.export(format="nt", owl_rl=True)
    assert "<https://example.org/b> <https://example.org/legs>" in exported
    assert "disjointWith" not in exported
    with pytest.raises(InputError, match="--what world"):
        agent.export(what="record", owl_rl=True)
    tell(agent, ":a a :Cat, :Dog ; :legs 5 .")
    assert agent.validate().record_ok
    says(agent.validate(), "Found 2 faults", "disjoint", ":a breaks a guardrail", "at most 4")
