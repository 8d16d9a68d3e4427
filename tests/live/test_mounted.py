"""`agent.asgi`, mounted in a user's app."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx
import pytest

from bdi_engine import Agent, InputError
from tests.cli.calling import bdi, desires
from tests.live.asyncs import in_a_loop
from tests.live.service import BEFORE, INSIDE, service
from tests.needs import extra
from tests.server.office import RUNAWAY, calls, hold, office
from tests.server.serving import TOKEN, descendants, eventually, files_with, left_behind, state_of
from tests.stories import PREFIXES


@pytest.mark.parametrize(("app", "arguments"), [(INSIDE, []), (BEFORE, ["--root-path", "/behind/a/proxy"])])
def test_the_api_works_under_a_prefix_and_nothing_keeps_the_app_from_stopping(app, arguments):
    with service(app, "", *arguments) as server, server.events() as events, ThreadPoolExecutor() as pool:
        server.tell(":A :status :Open ; :large true ." + " " * (2 << 20)).raise_for_status()
        assert next(data for name, data in events if name == "desire")["status"] == "unapproved"
        server.http.post("/api/approve", json={"thing": "A"}).raise_for_status()
        assert server.http.post("/api/run").json()["ok"]
        assert server.values("?x :status :Paid") == ["A"]
        assert "/api/load" in server.http.get("/openapi.json").json()["paths"]
        assert bdi("token").out.strip() == TOKEN

        hold("B")
        bdi("load", "-", "--source", "b", stdin=f"{PREFIXES} :B :status :Open .".encode())
        assert next(data for name, data in events if name == "loaded")["source"] == "b"
        eventually(lambda: "B" in calls())
        running = pool.submit(server.http.post, "/api/run")
        assert server.http.get("/api/status").json()["totals"]["active"] == 1
        children = descendants(server.process.pid)
        server.stop()
        assert running.exception() or running.result().status_code == 503
    assert (desires(), left_behind()) == ({"A": "achieved", "B": "in-doubt"}, [])
    eventually(lambda: all(state_of(child) in "Z" for child in children))


def test_it_keeps_the_safe_defaults_of_the_server():
    with service(INSIDE, "hosts=['ops.example', '*.inner.example'], size_limit=1") as server:
        with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as stranger:
            assert stranger.get("/").is_success
            assert stranger.get("/api/status").status_code == stranger.post("/api/run").status_code == 401
            assert stranger.get("/sparql?query=ASK{}").headers["www-authenticate"].startswith("Basic")
        for headers, status in [
            ({"Host": "ops.example", "Origin": "https://ops.example"}, 200),
            ({"Host": "a.inner.example:8443"}, 200),
            ({"Host": "rebound.example"}, 403),
            ({"Host": "ops.example.rebound.example"}, 403),
            ({"Origin": "https://elsewhere.example"}, 403),
        ]:
            assert server.http.post("/api/run", headers=headers).status_code == status, headers
        assert server.tell(" " * (2 << 20)).status_code == 413


def test_a_runaway_query_is_stopped_and_reads_may_be_open():
    with service(INSIDE, "time_limit=1, open_reads=True") as server:
        eventually(lambda: server.tell(":a :b :c .").is_success)
        del server.http.headers["Authorization"]
        assert "limit of 1 seconds" in server.ask(RUNAWAY).json()["error"]
        assert server.http.post("/api/run").status_code == 401


@in_a_loop
async def test_what_the_agent_erases_is_gone_for_its_own_queries_and_for_those_of_the_mount():
    extra("serve", "fastapi")
    agent = Agent(store=".bdi").live(open_reads=True)
    async with (
        agent,
        httpx.AsyncClient(transport=httpx.ASGITransport(agent.asgi), base_url="http://localhost") as client,
    ):

        async def is_known():
            query = "ASK { ?who ?has 'four four one' }"
            return bool(await agent.query(query)), (await client.get(f"/sparql?query={query}")).json()["boolean"]

        await agent.load(text=f"{PREFIXES} :Ada :phone 'four four one' .", source="phones")
        assert await is_known() == (True, True)
        await agent.forget("phones", erase=True)
        assert await is_known() == (False, False)
        assert not files_with(b"four four", ".bdi")
    assert left_behind() == []


def test_a_lifespan_can_run_again_as_in_a_users_tests():
    extra("serve", "fastapi")
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    @asynccontextmanager
    async def lifespan(app):
        async with Agent(office(), store=".bdi").live(token=TOKEN, hosts=["testserver"]) as agent:
            app.mount("/bdi", agent.asgi)
            yield

    client = TestClient(FastAPI(lifespan=lifespan), headers={"Authorization": f"Bearer {TOKEN}"})
    for _ in range(2):
        with client:
            assert client.get("/bdi/api/sources").json() == []
        assert client.get("/bdi/api/sources").status_code == 503
    with Agent() as in_memory, pytest.raises(InputError, match="needs an agent with a store"):
        FastAPI().mount("/bdi", in_memory.live().asgi)
