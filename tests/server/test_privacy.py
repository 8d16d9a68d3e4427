"""Nothing of a store can be read without the token, or by another user of the machine."""

import json
import os
import socket
import stat
import urllib.request
from pathlib import Path

import httpx
import pytest

from bdi_engine import Agent
from tests.cli.calling import bdi
from tests.server.serving import TOKEN, served
from tests.society.village import GULLIBLE, found
from tests.stories import NOW, tell

EXPLORER = ("waiting", "search", "thing", "trace", "why-not", "workspaces", "timeline", "standing", "questions")


def routes(server):
    described = server.http.get("/openapi.json").json()["paths"]
    public = ("/api/session", "/health")
    yield from ((method, path) for path, methods in described.items() for method in methods if path not in public)
    yield from (("get", f"/api/explorer/{name}") for name in EXPLORER)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture
def lax_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_every_route_needs_the_token_which_may_be_a_basic_password():
    with served() as server, httpx.Client(base_url=server.url, trust_env=False) as stranger:
        server.tell(":Acme :owes 5 .")
        for method, path in routes(server):
            for auth in (None, ("user", "wrong"), (TOKEN, "")):
                assert stranger.request(method, path, auth=auth).status_code == 401, path
        assert stranger.get("/sparql", headers={"Authorization": b"Basic \xff="}).status_code == 401
        assert "Acme" in stranger.get("/api/explain?thing=Acme", auth=("user", TOKEN)).text

        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()  # it sends one only after a challenge
        passwords.add_password(None, server.url, "user", TOKEN)
        client = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPBasicAuthHandler(passwords)
        )
        with client.open(f"{server.url}/sparql?query=ASK%7B:Acme%20?p%205%7D") as answer:
            assert json.load(answer)["boolean"]


def test_open_reads_opens_no_write():
    with served("--open-reads") as server, httpx.Client(base_url=server.url, trust_env=False) as stranger:
        server.tell(":Acme :owes 5 .")
        assert stranger.get("/sparql?query=ASK{:Acme :owes 5}").json()["boolean"]
        assert stranger.get("/api/server").json()["may_write"] is False
        for method, path in routes(server):
            if path != "/api/events":
                is_write = method == "post" and path != "/sparql"
                assert (stranger.request(method, path).status_code == 401) == is_write, path


@pytest.mark.usefixtures("lax_umask")
def test_a_new_store_is_its_owners_alone_however_it_is_made():
    Path("empty").mkdir()
    for folder in ("deep/new", "empty"):
        with Agent(store=folder, now=NOW) as agent:
            tell(agent, ":Acme :owes 5 .")
            agent.export("backup.trig", what="all")
    bdi("restore", "backup.trig", "--store", "restored")
    found(Ann=GULLIBLE, Bob=GULLIBLE).run()
    assert {mode(folder) for folder in ("deep/new", "empty", "restored", "stores/Ann", "stores/Bob")} == {0o700}


@pytest.mark.usefixtures("lax_umask")
def test_what_is_copied_in_an_open_folder_is_closed_and_the_link_needs_its_key():
    bdi("load", "-", "--source", "erp", stdin=b"<a:a> <a:b> 1 .")
    Path(".bdi").chmod(0o755)
    bdi("forget", "erp", "--erase")
    with served() as server:
        assert server.values("?x <a:b> 1") == []
        data = Path(".bdi/rdf")
        assert (mode(".bdi"), mode(data), mode(data / "snapshots")) == (0o755, 0o700, 0o700)
        assert mode(".bdi/server.json") == 0o600
        port = json.loads(Path(".bdi/server.json").read_text())["port"]
        for said in (b'{"what": "token"}', b'{"challenge": "a"}\n{"proof": "b"}\n{"what": "token"}', b"[" * 5000):
            with socket.create_connection(("127.0.0.1", port), 120) as link, link.makefile("rb") as answers:
                link.sendall(said + b"\n")
                assert TOKEN.encode() not in answers.read()
