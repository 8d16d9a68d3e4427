"""Which store a command finds, when it makes one, and that a refused command leaves all as it was."""

import os
import shutil
from pathlib import Path

import pytest

from bdi_engine import Agent
from tests.cli.calling import AT_NOW, CLERK, INPUTS, WORLD, balance, bdi, payments, refused, stored
from tests.stories import EXAMPLES, write_agent


def test_a_new_store_is_made_here_and_announced_once():
    assert "new store in .bdi" in bdi("load", WORLD).err
    assert "new store" not in bdi("load", WORLD).err
    assert os.listdir() == [".bdi"]


def test_the_nearest_store_above_is_found_and_a_file_stays_the_same_source(monkeypatch):
    shutil.copy(WORLD, ".")
    bdi("load", "world.ttl")
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    assert bdi("load", "../../world.ttl").out == "world.ttl: no news\n"
    assert os.listdir() == []


def test_the_store_beside_the_agent_is_used_only_when_none_is_above(monkeypatch):
    shutil.copytree(CLERK.parent, "clerk", ignore=shutil.ignore_patterns(".bdi", "payments.csv"))
    bdi("load", "clerk/world.ttl", "--store", "clerk/.bdi", *AT_NOW)
    bdi("run", "clerk/agent.ttl", *AT_NOW)
    assert payments() == ["INV-42"]
    assert not Path(".bdi").exists()

    bdi("load", INPUTS / "dates.ttl", *AT_NOW)
    bdi("run", "clerk/agent.ttl", *AT_NOW)
    assert (balance(), balance("--store", "clerk/.bdi")) == (930, 750)


@pytest.mark.parametrize("first", ["clerk", "shell"])
def test_the_same_live_command_from_another_folder_finds_the_same_store_or_is_refused(tmp_path, monkeypatch, first):
    shutil.copytree(CLERK.parent, "clerk", ignore=shutil.ignore_patterns(".*", "payments.csv"))
    command = ("run", tmp_path / "clerk/agent.ttl", tmp_path / "clerk/world.ttl")
    for folder in (first, "cron"):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        outcome = bdi(*command, expect=None)
    assert (outcome.code, os.listdir()) == (0 if first == "clerk" else 2, [])
    assert first == "clerk" or f"--store {tmp_path / 'shell/.bdi'} to go on" in outcome.err
    bdi(*command, "--store", "separate")
    assert "INV-42" in payments()


def test_the_option_wins_over_the_environment_and_that_over_discovery(monkeypatch):
    bdi("load", WORLD, "--source", "nearest")
    monkeypatch.setenv("BDI_STORE", "from-environment")
    bdi("load", WORLD, "--source", "second")
    assert "nearest" not in bdi("sources").out
    assert "nearest" in bdi("sources", "--store", ".bdi").out


@pytest.mark.parametrize(
    "command",
    [
        *("status", "explain x", "why-not x", "history x", "query ASK{}", "export", "validate", "sources"),
        *(
            "decide x y",
            "approve x",
            "reject x",
            "retry x",
            "resolve x --done",
            "forget x",
            "prune --before 2026-01-01",
        ),
    ],
)
def test_only_run_load_and_restore_make_a_store(command):
    assert "no store" in refused(*command.split())
    assert "no store at elsewhere" in refused(*command.split(), "--store", "elsewhere")
    assert os.listdir() == []


def test_a_dry_run_sees_its_files_and_calls_and_keeps_nothing():
    assert "INV-42" in bdi("run", CLERK, WORLD, "--dry-run", *AT_NOW).out
    assert os.listdir() == []
    bdi("load", WORLD, *AT_NOW)
    before = stored()
    assert "INV-45" in bdi("run", CLERK, "--dry-run", "--now", "2026-07-01").out
    assert (stored(), payments()) == (before, [])


BAD_COMMANDS = {
    "missing file": (["run", CLERK, INPUTS / "dates.ttl", "gone.ttl"], "gone.ttl does not exist"),
    "missing agent": (["run", "gone.ttl", WORLD], "gone.ttl does not exist"),
    "broken Turtle": (["run", CLERK, INPUTS / "dates.ttl", INPUTS / "broken.ttl"], "broken.ttl, line 4"),
    "bad pattern": (["run", "../bad/agent.ttl", WORLD], ":Goal"),
    "data as the agent": (["run", WORLD], "bdi:Agent"),
    "bad time": (["run", CLERK, WORLD, "--valid-from", "15/05/2026"], "15/05/2026 is not a time"),
    "bad clock": (["load", WORLD, "--now", "today"], "today is not a time"),
    "bad zone": (["run", CLERK, WORLD, "--timezone", "Europe/Roma"], "Europe/Rome"),
    "no time to be valid": (["load", WORLD, "--valid-until", "2020-01-01"], "would end"),
    "model with no key": (["run", CLERK, WORLD, "--model", "some-model"], "OPENAI_API_KEY"),
    "load options with no file": (["run", CLERK, "--append"], "--append"),
    "unnamed standard input": (["load", "-"], "--source"),
    "half a context": (["load", WORLD, "--context", "context.json"], "URL=FILE"),
    "not a backup": (["restore", WORLD], ""),
}


@pytest.mark.parametrize("name", BAD_COMMANDS)
def test_a_refused_command_makes_no_store_and_changes_none(name, tmp_path, monkeypatch):
    arguments, cause = BAD_COMMANDS[name]
    plan = ':Plan a bdi:Plan ; bdi:addresses :Goal ; eng:tasks ([ eng:assert ":a :b :c" ]) .'
    write_agent(tmp_path / "bad", f':Goal a bdi:Goal ; eng:when "?x :p ?y . FILTER(?y >" . {plan}')
    Path("work").mkdir()
    monkeypatch.chdir("work")
    monkeypatch.setenv("BDI_STORE", ".bdi")  # or a run on the real clock would leave a note beside the shared example
    message = refused(*arguments)
    assert cause in message
    assert message.startswith("Error: ")
    assert message.count("Error") == 1
    assert os.listdir() == []

    bdi("run", CLERK, WORLD, *AT_NOW)
    before = stored()
    assert cause in refused(*arguments)
    assert (stored(), payments()) == (before, ["INV-42"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["query", "SELECT ?x { ?x ?y"], "line 1"),
        (["query", "INSERT DATA { ex:a ex:b ex:c }"], "only reads"),
        (["run", CLERK, INPUTS / "dates.ttl", "--now", "2026-05-14"], "cannot go back"),
        (["run", EXAMPLES / "building" / "agent.ttl", INPUTS / "dates.ttl"], "Clerk"),
        (["decide", "INV-46", "AcceptCharg"], "did you mean AcceptCharge"),
        (["approve", "INV-42"], "achieved"),
        (["explain", "INV-99"], "INV-99"),
        (["forget", "nobody"], "nobody"),
        (["export", "-o", "gone/out.ttl"], "does not exist"),
    ],
)
def test_a_request_that_does_not_fit_the_store_changes_nothing(arguments, cause):
    bdi("run", CLERK, WORLD, *AT_NOW)
    before = stored()
    assert cause in refused(*arguments)
    assert stored() == before


def test_a_store_in_use_is_left_alone():
    bdi("load", WORLD, *AT_NOW)
    before = stored()
    with Agent(store=".bdi"):
        assert "in use" in refused("run", CLERK, *AT_NOW)
        assert "in use" in refused("load", WORLD, *AT_NOW)
        assert "no desires" in bdi("status").out
    assert (stored(), payments()) == (before, [])


def test_a_folder_of_other_files_is_not_taken_for_a_store():
    bdi("load", WORLD, "--store", "project/.bdi")
    assert f"did you mean {Path('project/.bdi')}" in refused("status", "--store", "project")
    assert "other files" in refused("load", WORLD, "--store", "project")
    assert os.listdir("project") == [".bdi"]
