"""Exit code 2 promises that nothing was changed."""

import os
from pathlib import Path

import pytest

from tests.cli.calling import bdi, finish, refused, start
from tests.stories import EXAMPLES, PREFIXES, write_agent

resource = pytest.importorskip("resource")

PAY = """:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :amount ?a" ; eng:achieved "?i :paid true" .
:How a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:call "pay" ; eng:assert "?i :paid true" ] ) ."""
FILLS_THE_DISK = """import resource
@action
def pay(i):
    print("paid", i)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
"""


def limited(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture(autouse=True)
def world(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or the limit would leave cut files for later tests to import
    Path("world.ttl").write_text(PREFIXES + ":A :amount 1 . :B :amount 2 .")


@pytest.mark.parametrize("files", [(), ("world.ttl",)])
def test_a_disk_that_fills_after_a_call(files):
    bdi("load", "world.ttl")
    outcome = finish(start("run", write_agent(Path(), PAY, FILLS_THE_DISK), *files))
    assert (outcome.code, outcome.err.count("paid")) == (3, 1)
    assert "What was saved before stays" in outcome.err


def test_a_disk_that_fills_in_a_society():
    write_agent(Path(), PAY, FILLS_THE_DISK)
    member = ":Agent eng:agentFile <agent.ttl> ; eng:loads <world.ttl> ."
    Path("society.ttl").write_text(f"{PREFIXES} :All a eng:Society . {member}")
    outcome = finish(start("society", "society.ttl"))
    assert (outcome.code, outcome.err.count("paid")) == (1, 1)  # a member's fault is a problem in the report
    assert "could not be written" in outcome.out


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_cannot_be_written():
    with open("/dev/full", "wb") as full:
        command = ("run", EXAMPLES / "payables" / "agent.ttl", "world.ttl", "--store", ".bdi")
        assert finish(start(*command, stdout=full)).code == 3
    assert "No space left" in bdi("export", "-o", "/dev/full", expect=3).err


def test_a_file_that_cannot_be_finished():
    assert finish(start("new", "clerk", **limited(100))).code == 3


def test_bad_input_is_still_refused_after_a_command_that_wrote():
    bdi("load", "world.ttl")
    Path("bad.ttl").write_text("not Turtle")
    refused("run", write_agent(Path(), PAY, "@action\ndef pay(): pass"), "bad.ttl")
    refused("export", "-o", "no/folder.ttl")
