"""Over HTTP and MCP, an answer holds only for what was shown, and a call is repeated only on request."""

import asyncio
import re
from pathlib import Path

from tests.server.office import calls
from tests.server.serving import served
from tests.server.test_mcp import session
from tests.stories import NOW, PREFIXES, write_agent

AGENT = """
:Pay a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Bill" ; eng:achieved "?bill :cleared true" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:context "?bill :iban ?iban" ; eng:needsApproval true ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?bill :receipt ?receipt" ] ) .
:Remind a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill a :Debt" ; eng:achieved "?bill :cleared true" .
:Write a bdi:Plan ; bdi:addresses :Remind ; eng:tasks ( [ eng:call "pay" ] ) .
:Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim a :Claim" ; eng:guidance "Be fair." .
:Accept a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?claim a :Accepted" ] ) .
:Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?claim a :Refused" ] ) .
"""
ACTIONS = """
@action
def pay(bill: str):
    with open("calls", "a") as calls:
        print(bill.rpartition("/")[2], file=calls)
    if bill.endswith("Lost"):
        raise TimeoutError("no answer")
    return {"receipt": "R-1"}
"""


def world(version):
    return f':Lost a :Bill ; :iban "DE{version}" . :C a :Claim ; :sum {version} . :D a :Debt .'


def fingerprint(status, verb):
    return re.search(rf"bdi {verb} .*--fingerprint (\w+)", status)[1]


def test_over_http():
    with served(write_agent(Path(), AGENT, ACTIONS), "--now", NOW) as server:

        def status():
            server.http.post("/api/run")
            return server.http.get("/api/status?format=text").text

        def say(verb, thing, expect=200, **more):
            response = server.http.post(f"/api/{verb}", json={"thing": thing, **more})
            assert response.status_code == expect, response.text
            return response.text

        server.tell(world(1))
        old = status()
        server.tell(world(2))
        new = status()
        for verb, thing, more in (("approve", "Lost", {}), ("reject", "Lost", {}), ("decide", "C", {"plan": "Accept"})):
            assert "something else" in say(verb, thing, 400, fingerprint=fingerprint(old, verb), **more)
        say("decide", "C", plan="Accept", by="Ada", fingerprint=fingerprint(new, "decide"))
        assert "Ada" in say("decide", "C", 400, plan="Refuse", fingerprint=fingerprint(new, "decide"))
        say("approve", "Lost", fingerprint=fingerprint(new, "approve"))
        doubt = fingerprint(status(), "resolve")
        say("resolve", "Lost", 400, done=False, fingerprint=fingerprint(new, "approve"))
        say("resolve", "Lost", done=True, results={"receipt": "1e5"}, fingerprint=doubt)
        assert "second time" in say("retry", "D", 400)
        say("retry", "D", 400, again="no")
        say("retry", "D", again=True)
        status()
        assert server.ask('ASK { :Lost :receipt "1e5" }').json()["boolean"]
        assert calls() == ["D", "Lost", "D"]


def test_over_mcp_even_if_the_client_leaves_the_fingerprint_out():
    async def story():
        async with session(
            write_agent(Path(), AGENT, ACTIONS), "--allow-approve", "--allow-resolve", "--now", NOW
        ) as call:

            async def load(version):
                await call("load", text=PREFIXES + world(version), source="erp")
                await call("run")

            await load(1)
            old = await call("status")
            await load(2)
            for verb, more in (("approve", {}), ("reject", {}), ("decide", {"thing": ":C", "plan": "Accept"})):
                assert "something else" in await call(verb, **{"thing": "Lost", **more}, reason="Fine.", fails=True)
            assert "DE2" in await call("explain", thing="Lost")
            await call("approve", thing="Lost", reason="Fine.", fingerprint=fingerprint(old, "approve"), fails=True)
            await call("approve", thing="Lost", reason="Fine.")
            await call("run")
            doubt = fingerprint(await call("status"), "resolve")
            await call("decide", thing="C", plan="Accept", reason="Fair.")
            await call("resolve", thing="Lost", done=True, results={"receipt": "12"}, reason="Seen.", fingerprint=doubt)
            assert "second time" in await call("retry", thing="D", reason="No reply.", fails=True)
            await call("retry", thing="D", reason="No reply.", again=True)
            await call("run")
            assert await call("query", sparql='ASK { :Lost :receipt "12" . :C a :Accepted }') == "true"

    asyncio.run(story())
    assert calls() == ["D", "Lost", "D"]
