"""`bdi mcp`, as the SDK's own client meets it."""

import asyncio
import json
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest

from tests.cli.calling import bdi, desires, finish, start
from tests.needs import extra
from tests.server.office import RUNAWAY, calls, hold, let_go, office
from tests.server.serving import eventually, left_behind, served
from tests.society.village import once
from tests.stories import NOW, PREFIXES, write_agent

ALWAYS = {"status", "query", "explain", "why_not", "load", "decide"}


class Session:
    def __init__(self, client):
        self._client = client

    async def tools(self):
        return {tool.name for tool in (await self._client.list_tools()).tools}

    async def __call__(self, tool, *, fails=False, **arguments):
        result = await self._client.call_tool(tool, arguments)
        assert result.is_error == fails, result
        return result.content[0].text


@asynccontextmanager
async def session(*arguments):
    extra("mcp", "mcp")
    from mcp import Client, StdioServerParameters

    command = ["-m", "bdi_engine", "mcp", *map(str, arguments)]
    async with Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))) as client:
        yield Session(client)


def test_a_client_loads_runs_asks_and_decides_but_cannot_approve():
    async def story():
        async with session(office(), "--now", NOW, "--time-limit", "1000") as call:
            assert await call.tools() == ALWAYS | {"run"}
            assert "no desires" in await call("status")
            world = f"{PREFIXES} :A :status :Open . :B :status :Disputed ; :large true ."
            assert await call("load", text=world, source="erp") == "erp: 3 new statements"
            assert "Would call" in await call("run", dry_run=True)
            assert "did you mean dry_run" in await call("run", dryrun=True, fails=True)
            assert calls() == []
            assert "1 call made" in await call("run")
            assert await call("query", sparql="SELECT ?b ?s { ?b :status ?s } ORDER BY ?b", limit=1) == (
                "2 rows, of which the first 1 are shown.\nb\ts\n:A\t:Paid"
            )
            assert "erp" in await call("explain", thing="A")
            assert "decision" in await call("why_not", thing="B")
            assert "Accept" in await call("decide", thing="B", plan="Akcept", reason="Fair.", fails=True)
            await call("decide", thing="B", plan="Accept", reason="Fair.")
            await call("run")
            assert "an MCP client" in await call("explain", thing="B")
            await call("approve", thing="B", reason="I may.", fails=True)

            runaway = asyncio.create_task(call("query", sparql=RUNAWAY))
            await asyncio.sleep(0)  # so that it is sent first, and has let go of the store when status answers
            assert "To approve" in await call("status")
            bdi("approve", "B", "--now", NOW)
            await call("run")
            assert runaway.cancel()
            await reaches_no_file_and_no_host(call)

    asyncio.run(story())
    assert calls() == ["A", "B"]
    assert left_behind() == []


async def reaches_no_file_and_no_host(call):
    (secret := Path("secret.ttl").absolute()).write_text("<a:b> <a:c> 'hush' .")
    (context := Path("context.json").absolute()).write_text('{"@context": {"p": "a:hush"}}')
    with socket.create_server(("127.0.0.1", 0)) as host:
        for address in (f"http://127.0.0.1:{host.getsockname()[1]}/", secret.as_uri(), context.as_uri()):
            xml = f"""<!DOCTYPE r [<!ENTITY e SYSTEM "{address}">]><r:RDF xmlns:a="a:"
                xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><a:T><a:p>&e;</a:p></a:T></r:RDF>"""
            await call("load", text=xml, source="x", format="rdfxml", fails=True)
            await call("load", text=json.dumps({"@context": address, "p": 1}), source="x", format="jsonld", fails=True)
            await call("load", text=f"{PREFIXES} :x owl:imports <{address}> .", source=str(secret))
            await call("query", sparql=f"ASK {{ SERVICE <{address}> {{}} }}", fails=True)
            await call("query", sparql=f"LOAD <{address}>", fails=True)
            assert await call("query", sparql=f"ASK FROM <{address}> {{ ?s ?p ?o }}") == "false"
        await call("load", text=str(secret), source="x", fails=True)
        assert (
            await call("query", sparql="ASK { ?s ?p ?o FILTER(CONTAINS(CONCAT(STR(?p), STR(?o)), 'hush')) }") == "false"
        )
        host.setblocking(False)
        with pytest.raises(BlockingIOError):
            host.accept()


def test_it_works_beside_a_server_that_comes_and_goes_and_approves_when_allowed():
    async def story():
        async with session("--allow-approve", "--allow-resolve", "--now", NOW) as call:
            assert await call.tools() == ALWAYS | {"approve", "reject", "resolve", "retry"}
            assert "no store" in await call("status", fails=True)
            await call("load", text=f"{PREFIXES} :Lost :status :Open ; :large true .", source="erp")
            with served(office(), "--now", NOW) as server:
                server.http.post("/api/run")
                assert "To approve" in await call("status")
                await call("approve", thing="Lost", reason="Checked.")
                server.http.post("/api/run")
                await call("resolve", thing="Lost", done=True, results={"receipt": "R-9"}, reason="The bank says so.")
                eventually(lambda: server.values(":Lost :receipt ?x") == ["R-9"])
            assert "1 achieved" in await call("status")

    asyncio.run(story())


def test_it_answers_from_the_store_that_has_replaced_the_one_it_read():
    async def story():
        async with session() as call:
            for name in ("Old", "New"):
                bdi(
                    "load", "-", "--source", name, "--store", name, stdin=f"{PREFIXES} :{name} :status :Open .".encode()
                )
                while Path(name).exists():  # the server's projector may make the folder again in between
                    with suppress(FileNotFoundError):
                        Path(".bdi").rename(uuid4().hex)
                    with suppress(OSError):
                        Path(name).rename(".bdi")
                assert (await call("query", sparql="SELECT ?x { ?x :status :Open }")).endswith(f"\nx\n:{name}")

    asyncio.run(story())


def test_tools_do_not_wait_for_the_calls_of_a_run():
    async def story():
        hold("A")
        async with session(office(), "--now", NOW) as call:
            await call("load", text=f"{PREFIXES} :A :status :Open .", source="a")
            running = asyncio.create_task(call("run"))
            await asyncio.to_thread(eventually, calls)
            await call("load", text=f"{PREFIXES} :B :status :Open .", source="b")
            assert calls() == ["A"]
            let_go("A")
            assert "2 desires: 2 achieved. 2 calls made." in await running

    asyncio.run(story())


@pytest.mark.parametrize(("ending", "hangs"), [("leaving", False), ("signal", False), ("leaving", True)])
def test_only_the_protocol_is_on_standard_output_and_the_end_leaves_only_a_hung_call_in_doubt(ending, hangs):
    extra("mcp", "mcp")
    bdi("load", "-", "--source", "erp", "--now", NOW, stdin=f"{PREFIXES} :A :status :Open .".encode())
    Path("hold-A").touch()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "run", "arguments": {}}},
    ]
    theirs, ours = os.pipe()
    with start("mcp", office(), "--now", NOW, stdin=theirs) as process, open(ours, "w") as wire:
        os.close(theirs)
        print(*(json.dumps({"jsonrpc": "2.0", **message}) for message in messages), sep="\n", file=wire, flush=True)
        eventually(calls)
        (wire.close if ending == "leaving" else process.terminate)()
        if not hangs:
            let_go("A")
        outcome = finish(process)
    assert outcome.code == 0
    assert {json.loads(line)["jsonrpc"] for line in outcome.out.splitlines()} == {"2.0"}
    assert all(printed in outcome.err for printed in ("imported", "paying A", "straight to the descriptor"))
    assert desires("--now", NOW) == {"A": "in-doubt" if hangs else "achieved"}


@pytest.mark.parametrize("same", [True, False])
def test_a_client_can_answer_the_question_about_a_look_alike(same):
    async def story():
        agent = write_agent(Path(), once('eng:call "pay"'), "@action\ndef pay(thing): pass")
        first, second = (f"{PREFIXES} [] a :Job ; :cost 10 ; :number 1 ; :note '{note}' ." for note in "ab")
        async with session(agent, "--now", NOW) as call:
            await call("load", text=first, source="erp")
            await call("run")
            assert "same=true" in await call("load", text=second, source="erp", fails=True)
            await call("load", text=second, source="erp", same=same)
            assert ("1 call made" in await call("run")) != same

    asyncio.run(story())
