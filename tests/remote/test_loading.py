"""An endpoint as a source. Nothing ends unless the whole answer is shown to lack it."""

import base64
import codecs
from contextlib import closing
from itertools import count
from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from bdi_engine.remote.endpoint import EndpointError
from tests.cli.calling import bdi, refused, stored
from tests.remote.servers import EVERYTHING, PREFIX, Proxy, capping, reply, with_rows
from tests.stories import NOW, tell, values

TEN = " ".join(f":item{n} :price {n} ." for n in range(10))


@pytest.fixture
def agent(remote, proxy):
    """It has loaded ten prices through the proxy."""
    remote.insert(TEN)
    with Agent(now=NOW) as agent:
        tell(agent, "", "prefixes")
        assert agent.load_from(proxy.url, EVERYTHING, source="shop").begun == 10
        proxy.requests.clear()
        yield agent


def prices(agent):
    return values(agent, "?item :price ?x")


def test_what_the_endpoint_no_longer_says_ends(agent, remote, proxy):
    remote.update("DELETE DATA { :item0 :price 0 } ; INSERT DATA { :item10 :price 10 }")
    loaded = agent.load_from(proxy.url, EVERYTHING, source="shop")
    assert (loaded.begun, loaded.ended, prices(agent), len(proxy.requests)) == (1, 1, list(range(1, 11)), 1)
    remote.update("DROP ALL")
    assert agent.load_from(proxy.url, EVERYTHING, source="shop").ended == 10


@pytest.mark.parametrize(
    "query",
    [
        EVERYTHING,
        "construct { ?s :costs ?o ; :tag ?tag } { ?s :price ?o OPTIONAL { ?s :tag ?tag } } # no LIMIT 3 here",
        "CONSTRUCT { ?s :has [ a :Tag ] } WHERE { ?s :tag ?tag }",
        "CONSTRUCT { [] :tagged ?s } WHERE { ?s :tag [] }",
        "CONSTRUCT { :shop :is :open } WHERE { ?s :price 3 }",
        "CONSTRUCT { ?o :of ?s . $s :seen true } WHERE { ?s ?p ?o } VALUES ?p { :tag :box }",
        "CONSTRUCT { ?p :uses ?n } { { SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p } }",
        "CONSTRUCT { ?s ?p ?o } FROM :archive WHERE { ?s ?p ?o } ORDER BY ?o LIMIT 5",
        "BASE <https://example.org/> CONSTRUCT { ?s <in> ?g } WHERE { GRAPH ?g { ?s <price> ?o } }",
    ],
)
def test_a_query_gives_what_the_store_itself_would_construct(remote, query):
    data = TEN + ' :item1 :tag "}\\n\\"é"@fr, "b" ; :box [ :size 2.5 ] . GRAPH :archive { :old :price 99 }'
    remote.insert(data)
    (oracle := ox.Store()).update(f"{PREFIX} INSERT DATA {{ {data} }}")
    with Agent(now=NOW) as agent, Agent(now=NOW) as expected:
        expected.load(oracle.query(PREFIX + query).serialize(format=ox.RdfFormat.N_TRIPLES), source="oracle")
        assert agent.load_from(remote.url, PREFIX + query).begun
        assert agent.export(format="ntriples") == expected.export(format="ntriples")
        assert str(agent.load_from(remote.url, PREFIX + query)).endswith("no news")


@pytest.mark.parametrize("cap", [1, 3, 10])
def test_a_silent_cap_is_read_past_in_pages(agent, remote, proxy, cap):
    remote.replace(":item0 :price", 100)
    proxy.fault = capping(cap)
    loaded = agent.load_from(proxy.url, EVERYTHING, source="shop")
    assert (loaded.begun, loaded.ended, prices(agent)) == (1, 1, [*range(1, 10), 100])


def test_pages_from_different_moments_are_not_mixed(agent, remote, proxy):
    """Each request finds ten rows, so only the checksum can tell."""
    moves = count(100)

    def restless(request):
        remote.update(f"DELETE {{ ?s :price ?o }} INSERT {{ ?s :price {next(moves)} }} WHERE {{ ?s :price ?o }}")
        return capping(6)(request)

    proxy.fault = restless
    with pytest.raises(EndpointError, match="did not add up"):
        agent.load_from(proxy.url, EVERYTHING, source="shop")
    assert prices(agent) == list(range(10))


def test_pages_are_read_again_after_one_change(agent, remote, proxy):
    def once(request):
        if len(proxy.requests) == 3:
            remote.replace(":item0 :price", 100)
        return capping(6)(request)

    proxy.fault = once
    agent.load_from(proxy.url, EVERYTHING, source="shop")
    assert prices(agent) == [*range(1, 10), 100]


def half(request, **options):
    body = request.forward().body
    return reply(body[: body.rindex(b"},{") + 1], **options)


FAULTS = {
    "cut between two rows": (half, "cut short"),
    "cut, against its length": (lambda r: half(r, headers={"Content-Length": "99999"}), "cut short"),
    "no body": (lambda r: reply(), "cut short"),
    "hung up": (lambda r: None, "broke off"),
    "a login page": (lambda r: reply(b"<html>Sign in</html>"), "not SPARQL results"),
    "no rows": (capping(0), "does not say how many"),
    "a row missing in every answer": (
        lambda r: with_rows(r, lambda rows: [row for row in rows if "item4" not in str(row)]),
        "did not add up",
    ),
    "a row repeated in place of another": (
        lambda r: with_rows(r, lambda rows: [*rows[:3], rows[2], *rows[4:]] if len(rows) > 4 else rows),
        "did not add up",
    ),
    "out of time, as Virtuoso says it": (lambda r: reply(r.forward().body, 200, {"X-SQL-State": "S1TAT"}), "partial"),
    "partial content": (lambda r: reply(r.forward().body, 206), "partial"),
    "overloaded": (lambda r: reply(b"Try \x1b[2Jlater", 503), r"HTTP 503: Try \\x1b"),
}


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("append", [False, True])
def test_less_than_a_whole_answer_changes_nothing(agent, remote, proxy, name, append):
    remote.insert(":item10 :price 10")
    proxy.fault, message = FAULTS[name]
    with pytest.raises(EndpointError, match=message):
        agent.load_from(proxy.url, EVERYTHING, source="shop", append=append)
    assert prices(agent) == list(range(10))


@pytest.mark.parametrize("trickles", [False, True])
def test_an_endpoint_that_takes_too_long_is_given_up(agent, proxy, trickles):
    def spaces():
        while not proxy.closing.wait(0.02):
            yield b" " * trickles

    proxy.fault = lambda request: reply(spaces())
    with pytest.raises(EndpointError, match=r"within 0\.2 s"):
        agent.load_from(proxy.url, EVERYTHING, source="shop", timeout=0.2)
    assert prices(agent) == list(range(10))


def test_blank_nodes_are_not_joined_across_pages(agent, remote, proxy):
    remote.insert(":item1 :box [ :size 2 ]")
    proxy.fault = capping(5)
    with pytest.raises(EndpointError, match="blank nodes"):
        agent.load_from(proxy.url, EVERYTHING, source="shop")


@pytest.mark.parametrize(
    "query",
    [
        f"{EVERYTHING} LIMIT 9",
        f"{EVERYTHING} ORDER BY ?o offset 1 limit 100",
        "CONSTRUCT { ?s ?p ?o } { { SELECT * { ?s ?p ?o } LIMIT 9 } }",
    ],
)
def test_what_the_querys_own_limit_leaves_out_has_not_ended(agent, proxy, query):
    with pytest.raises(InputError, match=r"LIMIT.*--append"):
        agent.load_from(proxy.url, query, source="shop")
    assert agent.load_from(proxy.url, query, source="shop", append=True).ended == 0
    assert prices(agent) == list(range(10))


def test_two_queries_are_two_sources_and_a_query_file_is_one(remote):
    remote.insert(":a :price 1 ; :size 2")
    for name in ("price", "size"):
        bdi("load", "--endpoint", remote.url, "--query", f"{PREFIX} CONSTRUCT WHERE {{ ?s :{name} ?o }}")
    assert {"price", "size"} <= set(bdi("export").out.replace(":", " ").split())
    Path("shop.rq").write_bytes(codecs.BOM_UTF8 + b"# mine\r\nCONSTRUCT WHERE { ?s :price ?o }")
    assert bdi("load", "--endpoint", remote.url, "shop.rq").out == f"{remote.url} shop.rq: 1 new statement\n"
    Path("shop.rq").write_text("CONSTRUCT WHERE { ?s :size ?o }", encoding="utf-16")
    assert bdi("load", "--endpoint", remote.url, "shop.rq").out.endswith("1 new statement, 1 ended\n")
    assert "2 new" in bdi("load", "--endpoint", remote.url, "-", stdin=EVERYTHING.encode()).out


def test_mistakes_are_named_and_make_no_store(remote):
    at = ("load", "--endpoint", remote.url)
    assert "expected a CONSTRUCT query" in refused(*at, "--query", "SELECT * { ?s ?p ?o }")
    assert "line 2, column 6: the prefix nope:" in refused(*at, "--query", "CONSTRUCT {\n  ?s nope:p ?o } { ?s ?p ?o }")
    assert "HTTP 400" in refused(*at, "--query", "CONSTRUCT { ?s ?p ?o } { ?s ?p }")
    assert "one CONSTRUCT query" in refused(*at)
    assert "after --query" in refused(*at, EVERYTHING)
    federated = f"CONSTRUCT {{ ?s ?p ?o }} {{ SERVICE SILENT <{remote.url}> {{ ?s ?p ?o }} }}"
    assert "With SERVICE inside" in refused(*at, "--query", federated)
    assert "--endpoint" in refused("load", "--query", EVERYTHING)
    assert "timeout" in refused(*at, "--query", EVERYTHING, "--timeout", "0")
    assert "http or https" in refused("load", "--endpoint", "file:///data.ttl", "--query", EVERYTHING)
    assert not Path(".bdi").exists()


@pytest.mark.parametrize(
    ("settings", "header"),
    [
        ({"TOKEN": "s3cret\n"}, "Bearer s3cret"),
        ({"USER": "clerk", "PASSWORD": "s3cret"}, f"Basic {base64.b64encode(b'clerk:s3cret').decode()}"),
    ],
)
def test_credentials_reach_the_endpoint_and_nothing_else(remote, proxy, monkeypatch, settings, header):
    remote.insert(TEN)
    for name, value in settings.items():
        monkeypatch.setenv(f"BDI_ENDPOINT_{name}", value)
    command = ("load", "--endpoint", f"{proxy.url}?k=hush", "--query", EVERYTHING)
    shown = [*map(str, bdi(*command)), bdi("sources").out, *stored()]
    assert proxy.requests[-1].headers["Authorization"] == header

    proxy.fault = lambda request: reply(f"You sent {request.headers['Authorization']}: s3cret, hush".encode(), 500)
    shown.append(refused(*command))
    with closing(Proxy(remote.root)) as other:
        for status in (301, 302, 303, 307, 308):
            proxy.fault = lambda request, status=status: reply(b"", status, {"Location": other.url})
            assert other.url in refused(*command)
        assert other.requests == []
    for url in (proxy.url.replace("//", "//clerk:s3cret@"), f"{proxy.url}?api_key=s3cret"):
        shown.append(refused("load", "--endpoint", url, "--query", EVERYTHING))
        assert "BDI_ENDPOINT_TOKEN" in shown[-1]
    assert [text for text in shown if any(secret in text for secret in ("s3cret", "hush", header[6:]))] == []
