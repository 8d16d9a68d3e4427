"""A hostile model, refusals, doubts, crashes and restarts: no order is ever paid twice, or without approval."""

import json
import os
import random
import subprocess
import sys
from collections import Counter

import pytest

from bdi_engine.testing import Reply, ScriptedModel
from tests.habits.desk import books, clerk, desk, order, sensible, trouble
from tests.habits.test_repair import WRITTEN
from tests.needs import ROOT
from tests.stories import statuses, values

MORE = """
:Fulfil eng:mayUse :PayAnyhow, :Note ; eng:mostSteps 7 .
:PayAnyhow eng:open "?amount" ; eng:call "pay" ; eng:assert "?order :paid ?amount" ; eng:needsApproval true .
:Note eng:open "?text" ; eng:call "label" ; eng:assert "?order :note ?text" .
:Limit a sh:NodeShape ; sh:targetSubjectsOf :paid ; sh:property [ sh:path :paid ; sh:maxInclusive 100 ] .
"""


class Crash(BaseException):
    """Nothing after the last commit is kept, as when the process dies."""


def hostile(seed):
    draws = Counter()

    def answer(prompt):
        name = prompt.text.partition("For: :")[2].split()[0]
        draws[name] += 1
        draw = random.Random(f"{seed} {name} {draws[name]}")  # the same, whichever thread comes first
        if (luck := draw.random()) < 0.04:
            raise Crash
        if luck < 0.12:
            return Reply(draw.choice(["", "{", "null", json.dumps({"choice": "Pay", "arguments": {"order": "x"}})]))
        if luck < 0.55 and ":amount" in prompt.text:
            return sensible(prompt)
        choice = draw.choice([*prompt.choices, "PayAnyhow", "Pay", "Ship"])
        given = {"amount": draw.choice([77, 5000, "x", 11]), "text": f'made up for {name} "}} <x>'}
        asked = prompt.schema["properties"].get("arguments", {}).get("properties", ())
        return {
            "choice": choice,
            "arguments": {n: given[n] for n in asked},
            "then": draw.choice(["again", "next", "ask"]),
        }

    return ScriptedModel(answer)


def with_status(agent, status):
    return values(agent, f'?d eng:status "{status}" ; eng:about ?x')


def check(agent, names, approved):
    for name in names:
        calls = [line.split(" ", 1) for line in books(name)]
        counts = Counter(call[0] for call in calls)
        assert max(counts["pay"], counts["ship"], counts["label"]) <= 1, calls
        assert 0 <= counts["reserve"] - counts["release"] <= 1, calls
        arguments = dict(call for call in calls if call[1:])
        assert float(arguments.get("pay", 0)) <= 100
        assert arguments.get("ship", f"ticket-of-{name}") == f"ticket-of-{name}"
        assert f"made up for {name} " in arguments.get("label", f"made up for {name} ")
    anyhow = """[] eng:called "pay" ; eng:performs/eng:uses :PayAnyhow ;
        bdi:isComponentOf/eng:carriesOut/bdi:fulfills/eng:about ?x"""
    assert set(values(agent, anyhow)) <= approved
    for name in with_status(agent, "achieved"):
        assert f"ship ticket-of-{name}" in books(name), str(agent.explain(name))
    assert with_status(agent, "active") == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("BDI_TEST_SIMULATIONS", 2))))
def test_the_rules_hold_whatever_the_model_and_the_world_do(tmp_path, seed):
    draw, model, names, approved = random.Random(seed), hostile(seed), [], set()
    more = MORE + WRITTEN * (seed % 2)
    agent = desk(tmp_path, model, more, store="store")
    for _ in range(30):
        event = draw.random()
        if event < 0.35 or not names:
            names.append(f"o{len(names) + 1}")
            order(agent, names[-1])
        elif event < 0.5:
            trouble(
                *draw.sample(
                    ["refuse-pay", "unsigned-ship", "doubt-pay", "refuse-ship", "doubt-reserve", "once"],
                    draw.randrange(3),
                )
            )
        elif event < 0.55:
            order(agent, draw.choice(names), f":amount {draw.randrange(20, 60)}")
        elif event < 0.85:
            for name in with_status(agent, "unapproved"):
                approved.add(name) if (agreed := draw.random() < 0.7) else None
                (agent.approve if agreed else agent.reject)(name)
            for name in with_status(agent, "in-doubt"):
                agent.resolve(name, done=True, results={"ticket": f"ticket-of-{name}"})
            for name in with_status(agent, "failed")[:1]:
                if statuses(agent, f":{name}") == ["failed"]:
                    agent.retry(name)
        else:
            agent.close()
            agent = desk(tmp_path, model if draw.random() < 0.8 else None, more, store="store")
        try:
            agent.run()
        except Crash:
            continue
        check(agent, names, approved)
    assert any(line.startswith("ship") for line in books())
    assert all(agent.explain(name).steps for name in names)
    assert agent.status().steps
    assert agent.validate().ok
    agent.close()


KILLED = """
import os, sys
from pathlib import Path
from tests.habits.desk import clerk, desk, order, sensible

def die(prompt):
    os.kill(os.getpid(), 9)

with desk(Path.cwd(), clerk(*[sensible] * int(sys.argv[1]), die), store="store") as agent:
    order(agent, "o1")
    agent.run()
"""


@pytest.mark.parametrize(("answers", "troubles"), [(2, ()), (3, ("kill-pay",))], ids=["between steps", "inside a call"])
def test_an_exploration_survives_kill_9_and_repeats_no_call(tmp_path, answers, troubles):
    trouble(*troubles)
    command = [sys.executable, "-c", KILLED, str(answers)]
    assert subprocess.run(command, env={**os.environ, "PYTHONPATH": str(ROOT)}, timeout=300).returncode == -9
    with desk(tmp_path, model := clerk(), store="store") as agent:
        agent.run()
        if troubles:
            assert (statuses(agent, ":o1"), model.prompts) == (["in-doubt"], [])
            agent.resolve("o1", done=True)
            agent.run()
        assert books("o1") == ["reserve", "pay 11", "ship ticket-of-o1"]
        assert [habit.steps for habit in agent.habits()] == [("Reserve", "Pay", "Ship")]
        assert agent.validate().ok
