"""Commands beside a server."""

import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from bdi_engine import Agent, StoreError
from bdi_engine.cli.stores import open_existing
from bdi_engine.live.visiting import VisitingAgent
from tests.cli import calling
from tests.cli.calling import bdi
from tests.server.office import calls, office
from tests.server.serving import eventually, files_with, served
from tests.stories import EXAMPLES, NOW, PREFIXES, tell, write_agent

NEWS = b"@prefix ex: <https://example.org/payables#> . ex:Acme ex:phone 'four four one' ."
COMMANDS = [
    ("load", "../broken.ttl", "missing.ttl"),
    ("load", "../broken.ttl"),
    ("restore", "../broken.ttl"),
    ("run", "../agent.ttl", "../world.ttl", "--dry-run"),
    ("sources",),
    ("run", "../agent.ttl", "../world.ttl"),
    ("status",),
    ("explain", "INV-42"),
    ("explain", "INV"),
    ("why-not", "INV-43"),
    ("history", "Account"),
    ("decide", "INV-46", "Nothing"),
    ("decide", "INV-46", "AcceptCharge", "--by", "Ada"),
    ("approve", "INV-46"),
    ("run", "../agent.ttl"),
    ("query", "SELECT * { ?i ex:amount ?a } ORDER BY ?i", "--format", "csv"),
    ("export", "-o", "out.ttl"),
    ("load", "out.ttl"),
    ("export", "--what", "effects"),
    ("load", "-", "--source", "phone book"),
    ("validate",),
    ("forget", "out.ttl"),
    ("forget", "phone book", "--erase"),
    ("prune", "--before", "2026-05-01"),
    ("sources",),
]


def test_every_command_answers_as_it_does_without_a_server():
    def story(folder, *options):
        with chdir(folder / "below"):
            told = [str(bdi(*command, *options, stdin=NEWS, expect=None)) for command in COMMANDS]
        quiet = (re.sub(r"[A-Z][^\\']* \.\.\.\\n|Made a new store in .*?\.bdi\\n", "", each) for each in told)
        return [
            re.sub("[0-9a-f-]{36}|--fingerprint [0-9a-f]+", "KEY", each).replace(f" --now {NOW}", "") for each in quiet
        ]

    for name in ("alone", "beside"):
        bdi("new", name)
        Path(name, "below").mkdir()
        Path(name, "broken.ttl").write_text("<a:b> <a:c>")
    with served("--now", NOW, cwd="beside") as server:
        bdi("load", "-", "--source", "start", "--store", "alone/.bdi", "--now", NOW, stdin=b"# none")
        bdi("load", "-", "--source", "start", "--store", "beside/.bdi", stdin=b"# none")
        with server.events() as events:
            beside = story(Path("beside"))
            heard = (data for name, data in events if name == "desire")
            assert next(heard)["things"] == ["ex:INV-42"]
        assert server.values("?x ex:status ex:Paid") == ["payables#INV-42", "payables#INV-46"]
        assert server.values("?s ex:phone ?x") == []
        assert not files_with(b"four four", "beside")
        assert "server's clock" in bdi("status", "--store", "beside/.bdi", "--now", "2030-01-01").err
    assert beside == story(Path("alone"), "--now", NOW)
    assert Path("beside/below/payments.csv").read_text().count("\n") == 2


def test_a_society_runs_and_is_explained_while_a_members_store_is_served():
    shutil.copytree(EXAMPLES, ".", ignore=shutil.ignore_patterns("stores", ".bdi"), dirs_exist_ok=True)
    with served("--store", "market/stores/Buyer", "--now", NOW) as server:
        bdi("society", "market/society.ttl", "--now", NOW)
        assert server.values("?x a bdi:Intention")
        told = bdi("explain", "PO-2-invoice", "--store", "market/stores/Clerk", "--now", NOW).out
    assert told == bdi("explain", "PO-2-invoice", "--store", "market/stores/Clerk", "--now", NOW).out
    assert "Buyer" in told


def test_commands_take_turns_with_a_live_agent():
    agent = office()
    for name in "ABCD":
        Path(f"{name}.ttl").write_text(f"{PREFIXES} :{name} :status :Open .")
    with served(agent, "--now", NOW) as server:
        assert "A: achieved" in bdi("run", agent, "A.ttl").out

        # A command that is killed while it has the store leaves a doubt, as it would alone, and a server that goes on.
        Path("hold-B").touch()
        with calling.start("run", agent, "B.ttl") as killed:
            eventually(lambda: "B" in calls())
            assert server.values("?x :status :Paid") == ["A"]
            killed.kill()
        eventually(lambda: "in doubt" in server.log)

        script = "import sys; from bdi_engine.cli import main; main(['load', 'C.ttl']); print(*sys.modules)"
        imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        assert {"fastapi", "uvicorn", "asyncio", "httpx"}.isdisjoint(imported.split())
        eventually(lambda: server.values("?x :status :Paid") == ["A", "C"])

        agent.write_text(agent.read_text().replace(":receipt ?receipt", ":proof ?receipt"))
        bdi("run", agent, expect=1)
        bdi("load", "D.ttl")
        eventually(lambda: server.values("?x :proof ?proof") == ["D"])

        with open_existing(None, None, "UTC") as visitor:
            assert server.stop() == 0
            visitor.resolve("B", done=True, results={"receipt": "R-2"})
            assert [source.name for source in visitor.sources()] == ["A.ttl", "B.ttl", "C.ttl", "D.ttl"]
    assert calls() == ["A", "B", "C", "D"]
    assert "B: achieved" in bdi("run", agent, "--now", NOW).out


def test_a_long_step_gives_way_to_a_command_and_a_holder_keeps_the_server_out():
    turtle = """
        :Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Bill FILTER NOT EXISTS { :Bank :shut true }" .
        :Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :paid true" ] ) .
    """
    agent = write_agent(Path(), turtle, "import time\n@action\ndef pay(): time.sleep(0.3)")
    with served(agent, "--tick", "1000") as server:
        server.tell("".join(f":A{number} a :Bill ." for number in range(200)))
        eventually(lambda: server.values("?x :paid true"))
        with pytest.raises(StoreError, match="in use"):
            Agent(store=".bdi")
        with VisitingAgent(store=".bdi", hold=True) as visitor:
            tell(visitor, ":Bank :shut true .", "bank")
            so_far = server.values("?x :paid true")
            visitor.forget("bank")
            assert server.values("?x :paid true") == so_far
        assert len(so_far) < 200
        eventually(lambda: len(server.values("?x :paid true")) > len(so_far))


def test_the_projection_is_kept_up_and_erasing_and_pruning_leave_none_of_the_old_one():
    with Agent(now=NOW) as agent:
        tell(agent, ":Ada :phone 'four four one' .", "phones")
        tell(agent, ":Lamp :on true .")
        agent.now = "2026-05-16"
        tell(agent, ":Lamp :on false .")
        agent.export("backup.trig", what="all")

    with served("--now", "2026-05-18") as server:
        assert server.values("?x a bdi:Belief") == []
        bdi("restore", "backup.trig")
        assert server.values("?who :phone ?x") == ["four four one"]
        for command, phones in [
            (("prune", "--before", "2026-05-17"), ["four four one"]),
            (("forget", "phones", "--erase"), []),
        ]:
            server.values("?x a bdi:Belief")
            (in_snapshot := next(Path(".bdi/rdf/snapshots").glob("*/")) / "old").touch()
            (in_shared := Path(".bdi/rdf/old")).touch()
            bdi(*command)
            assert (in_snapshot.exists(), in_shared.exists()) == (False, False), command
            assert server.values("?who :phone ?x") == phones
        assert not files_with(b"four four", ".bdi")
        server.tell(":Bob :phone 'a number that nobody asks for' .")
        eventually(lambda: any(file.parent.name == "rdf" for file in files_with(b"nobody asks for", ".bdi")))
