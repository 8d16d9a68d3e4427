"""Loads and pushes against a real Virtuoso, which reads SPARQL its own way."""

import shutil
from contextlib import closing

import pytest

from bdi_engine.errors import InputError
from bdi_engine.remote.endpoint import EndpointError
from tests.needs import missing
from tests.remote.servers import Proxy, Virtuoso
from tests.remote.test_pushing import CLERK, PAID, UNPAID, books, invoice
from tests.stories import make_agent, tell, values

BOOKS = f"CONSTRUCT {{ ?s ?p ?o }} WHERE {{ GRAPH <{Virtuoso.GRAPH}> {{ ?s ?p ?o }} }}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("virtuoso-t"):
        missing("needs Virtuoso: apt-get install virtuoso-opensource-7-bin")
    with closing(Virtuoso(tmp_path_factory.mktemp("virtuoso"))) as server:
        yield server


@pytest.fixture
def remote(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for graph in (":books", ":results", "<urn:bdi-engine:graph:pushes>"):
        server.update(f"CLEAR GRAPH {graph}")
    return server


@pytest.fixture
def proxy(remote):
    with closing(Proxy(remote.root, "/sparql")) as proxy:
        yield proxy


@pytest.fixture
def clerk(remote, tmp_path):
    remote.insert(":Account :balance 1000 .")
    with make_agent(tmp_path, CLERK) as agent:
        yield agent


def pay(agent, remote, url, *names):
    remote.insert(" ".join(map(invoice, names)))
    agent.load_from(url, BOOKS)
    agent.run()


def test_one_payment_after_another_arrives(clerk, remote):
    for name, balance in (("a", "900"), ("b", "800"), ("c", "700")):
        pay(clerk, remote, remote.url, name)
        assert clerk.push(remote.url, graph=":books").ok
        assert books(remote, name) == ["Paid", "Agent", balance]
    assert clerk.push(remote.url, graph=":books", again=True, dry_run=True).tasks == 3


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("change", "expected", "left_out"),
    [
        (
            "DELETE { :Account :balance ?b } INSERT { :Account :balance 5 } WHERE { :Account :balance ?b }",
            "Paid Agent 5",
            1,
        ),
        ("INSERT { :a :status 'held' } WHERE { :a :amount ?x }", "Open held Agent 900", 1),
        ("DELETE { :a :status ?x } WHERE { :a :status ?x }", "Agent 900", 1),
        ("DELETE { :a ?p ?o } WHERE { :a ?p ?o }", "900", 2),
    ],
)
def test_a_change_between_reading_and_writing_stands(clerk, remote, proxy, is_first, change, expected, left_out):
    if not is_first:
        remote.insert(invoice("free", 0))
        clerk.load_from(proxy.url, BOOKS)
        clerk.run()
        clerk.push(proxy.url, graph=":books")
    pay(clerk, remote, proxy.url, "a")

    def meddling(request):
        if request.update:
            proxy.fault = None
            remote.update(f"WITH :books {change}")
        return request.forward()

    proxy.fault = meddling
    report = clerk.push(proxy.url, graph=":books")
    assert (books(remote), len(report.left_out)) == (expected.split(), left_out)


def test_an_update_that_arrives_again_changes_nothing(clerk, remote, proxy):
    for name in "ab":
        pay(clerk, remote, proxy.url, name)
        clerk.push(proxy.url, graph=":books")
    for balance, late in zip((1000, 900), proxy.updates, strict=True):
        remote.update("CLEAR GRAPH :books")
        remote.insert(f"{invoice('a')} {invoice('b')} :Account :balance {balance} .")
        late.forward()
        assert books(remote) == ["Open", "Due", str(balance)]


def test_it_has_no_default_graph_to_write_to(clerk, remote):
    pay(clerk, remote, remote.url, "a")
    with pytest.raises(InputError, match=r"books>.*--graph"):
        clerk.push(remote.url)
    with pytest.raises(EndpointError, match="--graph"):
        clerk.push(remote.url, graph="default")
    assert clerk.push(remote.url, graph=":results").ok
    assert (books(remote), books(remote, inside="GRAPH :results { {} }")) == (UNPAID, PAID)


def test_a_capped_load_and_many_payments_by_digest(clerk, remote, monkeypatch):
    url = f"{remote.url}-auth"
    monkeypatch.setenv("BDI_ENDPOINT_USER", "dba")
    monkeypatch.setenv("BDI_ENDPOINT_PASSWORD", "wrong")
    with pytest.raises(EndpointError, match="refused access"):
        clerk.load_from(url, BOOKS)
    monkeypatch.setenv("BDI_ENDPOINT_PASSWORD", "dba")
    remote.insert(" ".join(f":meter :read {n}.000125e0 ." for n in range(1000, 1000 + Virtuoso.MOST_ROWS)))
    pay(clerk, remote, url, *(f"n{n}" for n in range(40)))
    assert values(clerk, ":meter :read ?x") == [float(f"{n}.000125") for n in range(1000, 1000 + Virtuoso.MOST_ROWS)]
    assert clerk.push(url, graph=":books").ok
    assert (remote.values("?s :status ?x"), remote.values(":Account :balance ?x")) == (["Paid"] * 40, ["-3000"])


SETTER = """:level a owl:FunctionalProperty .
:Set a bdi:Goal ; eng:forEach "?order" ; eng:when "?order :wants ?v" .
:Do a bdi:Plan ; bdi:addresses :Set ; eng:context "?order :wants ?v" ; eng:tasks ( [ eng:assert ":tank :level ?v" ] ) .
"""


@pytest.mark.parametrize(
    "value",
    [
        "1000.50",
        "'1234567.891'^^xsd:double",
        "'0.30000000000000004'^^xsd:double",
        "'12345.67'^^xsd:float",
        "true",
        "'7'^^xsd:int",
        "'2026-05-15'^^xsd:date",
        "'2026-05-15T09:00:00.25+02:00'^^xsd:dateTime",
        "'Zoë said \"no\"'",
        "'full'^^xsd:string",
        "'plein'@fr",
    ],
)
def test_a_value_is_replaced_whoever_wrote_it(remote, tmp_path, value):
    remote.insert(f":tank :level {value} .")
    with make_agent(tmp_path, SETTER) as agent:
        agent.load_from(remote.url, BOOKS)
        tell(agent, f":model :has {value} .", source="model")
        assert values(agent, ":tank :level ?x") == values(agent, ":model :has ?x")
        for number, wanted in enumerate((":Empty", value, ":Full")):
            tell(agent, f":order{number} :wants {wanted} .")
            agent.run()
            assert agent.push(remote.url, graph=":books").ok
            assert len(remote.values(":tank :level ?x")) == 1
    assert remote.values(":tank :level ?x") == ["Full"]


def test_many_texts_are_replaced_at_once(remote, tmp_path):
    closer = """:state a owl:FunctionalProperty .
        :Close a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state 'open'" .
        :Do a bdi:Plan ; bdi:addresses :Close ; eng:tasks ( [ eng:assert "?x :state 'closed'" ] ) ."""
    remote.insert(" ".join(f":a{n} :state 'open' . :b{n} :state 'open'^^xsd:string ." for n in range(35)))
    with make_agent(tmp_path, closer) as agent:
        agent.load_from(remote.url, BOOKS)
        agent.run()
        assert agent.push(remote.url, graph=":books").ok
    assert remote.values("?s :state ?x") == ["closed"] * 70


@pytest.mark.parametrize("value", ["'P3D'^^xsd:dayTimeDuration", "'PT1H'^^xsd:duration", "'09:00:00'^^xsd:time"])
def test_a_value_that_it_rejects_is_left_out_and_holds_up_nothing(remote, tmp_path, value):
    with make_agent(tmp_path, SETTER.replace(":tank :level ?v", "?order :level ?v ; :step 1")) as agent:
        tell(agent, f":a :wants {value} . :b :wants 2.5 .")
        agent.run()
        report = agent.push(remote.url, graph=":books")
        assert (report.ok, len(report.left_out), "rejects a value" in str(report)) == (False, 1, True)
        assert (remote.values("?s :level ?x"), remote.values("?x :step 1")) == (["2.5"], ["a", "b"])
        assert agent.push(remote.url, graph=":books").ok


def test_two_values_left_by_simultaneous_updates_are_reported(clerk, remote, proxy):
    def racing(request):
        answer = request.forward()
        if request.update:
            remote.insert(":Account :balance 5 .")  # what remains of an update whose deletion came too late
        return answer

    pay(clerk, remote, proxy.url, "a")
    proxy.fault = racing
    report = clerk.push(proxy.url, graph=":books")
    assert not report.ok
    assert str(report).endswith("Correct these there:\n  :Account :balance 5\n  :Account :balance 900")
