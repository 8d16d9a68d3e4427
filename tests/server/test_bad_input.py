"""Input that is not text, not a number or nested without end is refused, and the server goes on."""

import asyncio
import json

import pytest

from tests.server.office import office
from tests.server.serving import served
from tests.server.test_mcp import session
from tests.stories import NOW

DEEP = 20_000
BODIES = [
    r'{"thing": "\ud800"}',
    r'{"thing": "Big", "by": "a\udfff"}',
    r'{"thing": "Big", "reason": "\ud800"}',
    r'{"thing": "Big", "plan": "\ud800"}',
    r'{"thing": "Big", "done": true, "results": {"\ud800": "1"}}',
    r'{"ticket": "\ud800"}',
    r'{"\ud800": 1}',
    b'{"thing": "\xed\xa0\x80"}',
    '{"thing": NaN}',
    '{"ticket": "a", "other": Infinity}',
    '{"thing": ' + "[" * DEEP + "]" * DEEP + "}",
]
QUERIES = [r'ASK { ?s ?p "\ud800" }', "ASK " + "{" * DEEP + "}" * DEEP]
DOCUMENTS = [r'{"@context": "\ud800"}', r'{"a:b": "\ud800"}', '{"a:b": NaN}', "[" * DEEP + "]" * DEEP]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bad-input")
    with served(office(folder), "--now", NOW, cwd=folder) as server:
        server.tell(":Big :status :Open ; :large true .")
        server.http.post("/api/run")
        yield server
        assert server.values("?word eng:verb ?x") == []
        assert [source["name"] for source in server.http.get("/api/sources").json()] == ["world"]


def refused(response):
    return response.status_code == 400 and response.json()["error"]


@pytest.mark.parametrize("route", ["decide", "approve", "reject", "retry", "resolve", "session"])
def test_a_bad_json_body_is_refused(server, route):
    for body in BODIES:
        assert refused(server.http.post(f"/api/{route}", content=body, headers={"Content-Type": "application/json"}))


def test_a_bad_address_is_refused(server):
    for start in ("/", "/api/explain?thing=", "/api/explorer/search?text=", "/sparql?query=ASK{}&at="):
        assert "UTF-8" in refused(server.http.get(f"{start}%ED%A0%80"))
    load = server.http.post(
        "/api/load?source=caf%E9", content="<a:a> <a:b> 1 .", headers={"Content-Type": "text/turtle"}
    )
    assert "UTF-8" in refused(load)
    assert refused(server.http.get("/api/status?limit=NaN"))


def test_a_parameter_that_would_be_ignored_is_refused(server):
    assert "did you mean known-at" in refused(server.ask("ASK {}", known_at="2026-01-01"))
    assert server.ask("ASK {}", format="json", output="json", timeout="5").is_success
    assert "no parameter at" in refused(server.http.get("/api/explain?thing=Big&at=2026-01-01"))
    assert "no parameter fingerprint" in refused(server.http.post("/api/approve?fingerprint=a", json={"thing": "Big"}))


def test_a_bad_query_or_load_is_refused(server):
    for query in QUERIES:
        assert refused(server.ask(query))
    for text in DOCUMENTS:
        assert refused(
            server.http.post("/api/load?source=x", content=text, headers={"Content-Type": "application/json"})
        )


def test_a_pair_of_surrogates_is_a_character(server):
    body, headers = json.dumps({"thing": "\U0001f600"}), {"Content-Type": "application/json"}
    assert "nothing called \U0001f600" in refused(server.http.post("/api/approve", content=body, headers=headers))


def test_mcp_answers_each_with_a_tool_error():
    async def story():
        async with session() as call:
            await call("load", text="<a:a> <a:b> 1 .", source="good")
            answers = [await call("query", sparql=query, fails=True) for query in QUERIES]
            answers += [await call("load", text=text, source="x", format="jsonld", fails=True) for text in DOCUMENTS]
            assert not any("engine failed" in answer for answer in answers)
            assert await call("query", sparql="ASK { <a:a> ?p 1 }") == "true"

    asyncio.run(story())
