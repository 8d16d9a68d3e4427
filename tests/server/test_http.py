"""One server that only perceives, as SPARQL clients, scripts and other sites' pages meet it."""

import gzip
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
import rdflib
import SPARQLWrapper
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from tests.cli.calling import bdi, refused
from tests.server.serving import TOKEN, served
from tests.stories import NOW

EX = rdflib.Namespace("https://example.org/")
ODD = 'caf\u00e9 <&> "a"\r\n\U0001f600'
WORLD = ':Acme :name "Acme"@en ; :owes 1.50 ; :note "caf\u00e9 <&> \\"a\\"\\r\\n\U0001f600" ; :site [ :town "Rome" ] .'
ABOUT = f"SELECT ?p ?o {{ <{EX.Acme}> ?p ?o FILTER(!isBlank(?o)) }} ORDER BY ?p"
BUILD = f"CONSTRUCT WHERE {{ <{EX.Acme}> ?p ?o }}"
TURTLE = {"Content-Type": "text/turtle"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("http") / ".bdi"


@pytest.fixture(scope="module")
def server(store):
    with served("--store", store, "--now", NOW, "--size-limit", "1", cwd=store.parent) as server:
        server.tell(WORLD).raise_for_status()
        yield server


def error(response, status):
    assert response.status_code == status, response.text
    return response.json()["error"]


@pytest.mark.parametrize("how", ["GET", "POST", "POST directly"])
def test_sparqlwrapper_gets_each_format(server, how):
    def ask(query, wanted):
        client = SPARQLWrapper.SPARQLWrapper(f"{server.url}/sparql", returnFormat=wanted)
        client.setMethod(how.split()[0])
        client.setRequestMethod(SPARQLWrapper.POSTDIRECTLY if "directly" in how else SPARQLWrapper.URLENCODED)
        client.setCredentials("anyone", TOKEN)
        client.setQuery(query)
        return client.queryAndConvert()

    assert [row["o"]["value"] for row in ask(ABOUT, "json")["results"]["bindings"]] == ["Acme", ODD, "1.50"]
    assert [each.firstChild.data for each in ask(ABOUT, "xml").getElementsByTagName("literal")] == ["Acme", ODD, "1.50"]
    assert ask(ABOUT, "csv").startswith(f"p,o\r\n{EX.name},Acme\r\n".encode())
    assert ask(ABOUT, "tsv").startswith(f'?p\t?o\n<{EX.name}>\t"Acme"@en\n'.encode())
    assert ask("ASK {}", "json")["boolean"] is True
    for graph in (ask(BUILD, "xml"), ask(BUILD, "json-ld"), rdflib.Graph().parse(data=ask(BUILD, "turtle"))):
        assert (len(graph), str(graph.value(EX.Acme, EX.note))) == (4, ODD)


@pytest.mark.parametrize("wanted", ["xml", "json"])
def test_rdflib_takes_it_for_a_graph(server, wanted):
    graph = rdflib.Graph(
        SPARQLStore(f"{server.url}/sparql", auth=("", TOKEN), returnFormat=wanted, context_aware=False)
    )
    assert graph.value(EX.Acme, EX.name) == rdflib.Literal("Acme", lang="en")
    assert isinstance(next(graph.subjects(EX.town, None)), rdflib.BNode)
    assert graph.query(f"ASK {{ ?s <{EX.owes}> 1.5 }}").askAnswer
    assert wanted == "json" or len(graph.query(BUILD).graph) == 4  # with JSON, rdflib accepts no RDF


@pytest.mark.parametrize(
    ("query", "accept", "kind"),
    [
        (ABOUT, "", "application/sparql-results+json"),
        (ABOUT, "text/csv;q=0.5, application/sparql-results+xml;q=0.9", "application/sparql-results+xml"),
        (ABOUT, "*/*, TEXT/CSV", "text/csv"),
        (ABOUT, "text/*, text/csv;q=0", "text/tab-separated-values"),
        (BUILD, "*/*", "text/turtle"),
        (BUILD, "application/sparql-results+json, application/n-triples;q=0.1", "application/n-triples"),
    ],
)
def test_the_accept_header_picks_the_format(server, query, accept, kind):
    response = server.http.get("/sparql", params={"query": query}, headers={"Accept": accept})
    assert (response.status_code, response.headers["content-type"].partition(";")[0]) == (200, kind)


def test_a_request_may_name_the_dataset_and_the_time(server):
    server.tell(":Moon :phase :New .", "sky", **{"valid-from": "2026-05-01"})
    server.tell(":Moon :phase :Full .", "sky")
    (old,) = server.values("GRAPH ?x { :Moon :phase :New }")
    assert server.values(":Moon :phase ?x") == ["Full"]
    assert server.values(":Moon :phase ?x", at="2026-05-02") == ["New"]
    assert server.values(":Moon :phase ?x", scope="record") == []
    assert server.values("?s ?p ?x", **{"default-graph-uri": old}) == ["New"]
    assert server.values("GRAPH ?g { ?s ?p ?x }", **{"named-graph-uri": old}) == ["New"]
    assert "absolute IRI" in error(server.ask("ASK {}", **{"default-graph-uri": "x> {} #"}), 400)


def test_literals_keep_their_form_from_one_load_to_the_next(server, store):
    for zeros in ("0", "00", "000"):
        if zeros == "000":
            bdi("forget", "prices", "--erase", "--store", store)
        server.tell("".join(f":item{n}-{zeros} :costs {n}.5{zeros} ." for n in range(300)), "prices")
        assert server.values("?item :costs ?x") == sorted(f"{n}.5{zeros}" for n in range(300))


def test_a_bad_request_is_told_its_fault(server):
    get, post = server.http.get, server.http.post
    assert "line 1" in error(server.ask("SELECT ?x {"), 400)
    assert "Give a query" in error(get("/sparql"), 400)
    assert "more than one" in error(get("/sparql?query=ASK{}&query=ASK{}"), 400)
    assert "UTF-8" in error(get("/sparql?query=%FF"), 400)
    assert "text/csv" in error(get("/sparql?query=ASK{}", headers={"Accept": "image/png"}), 406)
    assert "Content-Type" in error(post("/sparql", content="ASK {}"), 415)
    assert "read-only" in error(post("/sparql", data={"update": "CLEAR ALL"}), 403)
    assert error(server.ask("INSERT DATA { :a :b :c }"), 400)
    assert "SERVICE" in error(server.ask(f"ASK {{ SERVICE <{server.url}/sparql> {{}} }}"), 400)
    assert "Nobody" in error(get("/api/explain?thing=Nobody"), 400)
    assert "no agent file" in error(post("/api/run"), 400)
    assert "application/json" in error(post("/api/decide", data={"thing": "Acme"}), 400)
    assert "plan: Field required" in error(post("/api/decide", json={"thing": "Acme"}), 400)


def test_a_bad_load_changes_nothing(server):
    assert "apend" in error(server.tell(":a :b :c .", apend="true"), 400)
    assert "line 8" in error(server.tell(":a :b"), 400)
    assert "empty" in error(server.http.post("/api/load?source=world", headers=TURTLE), 400)
    assert "text/turtle" in error(server.http.post("/api/load?source=world", data={"a": "b"}), 415)
    large = b"#" * (2 << 20)
    for body in (large, iter([large]), gzip.compress(large)):
        assert "1 MB" in error(server.http.post("/api/load?source=world", content=body, headers=TURTLE), 413)
    assert server.values(":Acme :name ?x") == ["Acme"]


def test_sizes_are_limited_both_ways(server):
    assert "1 MB" in error(server.ask("ASK {}" + " " * (1 << 20)), 413)
    assert "--size-limit" in error(server.ask("SELECT * { ?a ?b ?c . ?d ?e ?f } LIMIT 5000"), 503)


def test_writes_need_the_token_which_is_kept_nowhere(server, store):
    assert bdi("token", "--store", store).out.strip() == server.token
    described = server.http.get("/openapi.json").json()["paths"]
    writes = [path for path, methods in described.items() if "/api" in path and methods.get("post", {}).get("security")]
    answers = ("decide", "approve", "approve-many", "reject", "retry", "resolve")
    assert {path[5:] for path in writes} == {"load", "run", *answers}
    for given in ("", "Bearer", "Bearer wrong", f"Basic {server.token}", b"Bearer \xff"):
        headers = {"Authorization": given}
        for path in writes:
            assert "bdi token" in error(server.http.post(path, json={"thing": "Acme"}, headers=headers), 401)
    assert not any(server.token.encode() in file.read_bytes() for file in store.glob("*.json"))
    assert server.token not in bdi("export", "--what", "all", "--store", store).out


def test_a_link_signs_one_browser_in(server, store):
    address, _, ticket = bdi("token", "--link", "--store", store).out.strip().partition("/#ticket=")
    token = httpx.post(f"{address}/api/session", json={"ticket": ticket}, trust_env=False).json()["token"]
    assert token != server.token
    assert server.http.get("/api/server", headers={"Authorization": f"Bearer {token}"}).json()["may_write"]
    assert "used" in error(server.http.post("/api/session", json={"ticket": ticket}), 401)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
)
def test_another_sites_page_can_neither_read_nor_write(server, headers):
    for method, path in (("GET", "/sparql?query=ASK{}"), ("OPTIONS", "/sparql"), ("POST", "/api/load?source=world")):
        response = server.http.request(method, path, headers=headers | TURTLE, content="# nothing")
        assert error(response, 403)
        assert not any(name.startswith("access-control") for name in response.headers)
    own = {"Host": "localhost:9", "Origin": "http://localhost:9", "Sec-Fetch-Site": "same-origin"}
    assert server.http.get("/sparql?query=ASK{:Acme ?p ?o}", headers=own).json()["boolean"]


def test_readers_see_whole_commits_and_a_writer_its_own(server):
    def version(number):
        server.tell("".join(f":cell{cell} :version {number} ." for cell in range(100)), "cells").raise_for_status()

    def seen():
        query = "SELECT ?v (COUNT(*) AS ?n) { ?cell :version ?v } GROUP BY ?v"
        (row,) = server.ask(query).json()["results"]["bindings"]
        assert row["n"]["value"] == "100"
        return int(row["v"]["value"])

    def read():
        versions = [0]
        while versions[-1] < 12 and not writing.done():
            versions.append(seen())
        assert versions == sorted(versions)

    def write():
        for number in range(1, 13):
            version(number)
            assert seen() == number

    version(0)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        for each in [writing, *[pool.submit(read) for _ in range(3)]]:
            each.result()


def test_a_server_that_cannot_start_says_why_and_makes_no_store(server, store, monkeypatch):
    assert f"already served at {server.url}" in refused("serve", "--store", store)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refused("serve", "--port", taken.getsockname()[1])
    assert "does not exist" in refused("serve", "--watch", "nowhere")
    assert "above 0" in refused("serve", "--tick", "nan")
    assert "bdi serve" in refused("token")
    monkeypatch.setenv("BDI_TOKEN", "short")
    assert "16" in refused("serve")
    assert not Path(".bdi").exists()


@pytest.mark.parametrize("command", ["serve", "mcp"])
def test_without_its_extra_a_command_says_how_to_install_it(command, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert f'pip install ".[{command}]"' in refused(command)
