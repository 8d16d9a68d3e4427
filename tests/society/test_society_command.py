"""`bdi society`, its file, and the example."""

import json
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from bdi_engine import Agent
from bdi_engine.definition.topics.attention import Attention
from bdi_engine.testing import ScriptedModel
from tests.cli.calling import AT_NOW, bdi, payments, refused
from tests.needs import extra
from tests.society.village import GULLIBLE, believed, found, give, once, village
from tests.stories import EXAMPLES, PREFIXES

CLERK = ("--store", "market/stores/Clerk", *AT_NOW)


@pytest.fixture
def market():
    for name in ("market", "payables"):
        shutil.copytree(EXAMPLES / name, name, ignore=shutil.ignore_patterns("stores", ".bdi"))
    return "market/society.ttl"


def test_the_buyer_orders_the_suppliers_deliver_and_the_clerk_pays_once(market):
    assert "4 members, 20 messages delivered" in bdi("society", market, *AT_NOW).out
    assert "0 messages delivered" in bdi("society", market, *AT_NOW).out
    assert payments() == ["PO-1-invoice", "PO-2-invoice"]
    assert "ownCost" not in bdi("export", "--store", "market/stores/Buyer", *AT_NOW).out

    told = bdi("explain", "PO-2-invoice", *CLERK).out
    trail = [
        "From Borealis, in a message received",
        "Why Borealis sent a message to Clerk:",
        "It promised to make it true that PO-2 has status Delivered.",
        "Why Buyer sent a message to Clerk:",
        "Why Borealis sent a message to Buyer:",
        "The answer was what it believed:\n      - From ../borealis.ttl",
    ]
    assert [told.index(line) for line in trail] == sorted(told.index(line) for line in trail)
    assert told.count('The goal "Get what is needed" for PO-2') == 1
    steps = json.loads(bdi("explain", "PO-2-invoice", "--format", "json", *CLERK).out)["steps"]
    assert "elsewhere" in [step["kind"] for step in steps]
    for name in ("turtle", "mermaid", "html"):
        assert "Borealis" in bdi("explain", "PO-2-invoice", "--format", name, *CLERK).out


def test_a_trace_goes_on_into_a_senders_store_that_is_in_use(market):
    bdi("society", market, *AT_NOW)
    with Agent(store="market/stores/Acme"):
        assert 'The goal "Fill the orders that come in"' in bdi("explain", "PO-1-invoice", *CLERK).out


def test_a_trace_says_how_to_go_on_when_the_senders_store_cannot_be_read(market):
    bdi("society", market, *AT_NOW)
    Path("market/stores/Acme").rename("away")
    told = bdi("explain", "PO-1-invoice", *CLERK).out
    Path("away").rename("market/stores/Acme")
    assert "not beside this one" in told
    command = next(line.split()[2:] for line in told.splitlines() if "$ bdi explain sent-" in line)
    assert 'The goal "Fill the orders that come in"' in bdi(*command).out


def test_a_person_approves_in_one_members_store_and_the_society_goes_on():
    society = found(Ann=once('eng:to :Bob ; eng:tell "?thing a :News"', more="; eng:needsApproval true"), Bob=GULLIBLE)
    give(society, "Ann", ":Story a :Job .")
    assert "Ann needs you: bdi status --store stores/Ann" in bdi("society", "society.ttl", *AT_NOW).out.replace(
        "\\", "/"
    )
    bdi("approve", "Story", "--store", "stores/Ann", *AT_NOW)
    bdi("society", "society.ttl", *AT_NOW)
    assert believed(society, "Bob", "?x a :News") == ["Story"]


def test_a_member_whose_store_is_being_served_takes_its_turns():
    extra("serve", "fastapi")
    from tests.server.serving import served

    society = found(Ann=once('eng:to :Bob ; eng:tell "?thing a :News"'), Bob=GULLIBLE)
    give(society, "Ann", ":Story a :Job .")
    with served("Bob/agent.ttl", "--store", "stores/Bob", *AT_NOW) as server:
        assert society.run().ok
        assert server.values("?x a :News") == ["Story"]
        assert "Why Ann sent" not in server.http.get("/api/explain", params={"thing": "Story", "format": "text"}).text
        assert "Why Ann sent" in bdi("explain", "Story", "--store", "stores/Bob").out


JUDGE = (
    once('eng:assert "?thing a :Done"', when=":Case a :Job BIND(:Case AS ?thing)")
    + ':Do eng:guidance "Use sense." . :Case a :Job .'
)


def test_the_members_share_one_cap_on_the_model():
    found(Ann=JUDGE, Bob=JUDGE, Cy=JUDGE)
    report = village(model=ScriptedModel(lambda prompt: "DoIt"), max_calls=2).run()
    assert sorted(str(member) for member in report.members.values()) == ["1 achieved", "1 achieved", "1 undecided"]
    assert "The cap on calls to the model (2) is reached" in str(report)


def test_the_members_share_one_rate_limit_and_one_load_figure(monkeypatch):
    found(Ann=JUDGE, Bob=JUDGE, Cy=JUDGE)
    loads, budget = set(), Attention.budget
    monkeypatch.setattr(Attention, "budget", lambda settings, load: loads.add(load) or budget(settings, load))
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=(waits := []).append)
    monkeypatch.setattr("bdi_engine.deliberation.limits.time", clock)
    assert village(model=ScriptedModel(lambda prompt: "DoIt"), calls_per_minute=1).run().ok
    assert sorted(waits) == [0, 60, 120]
    assert list(loads) == [pytest.approx(0.3 * 3 / 500)]


def test_members_wait_for_the_model_at_the_same_time_and_a_promise_reaches_it():
    promise = once('eng:to :Ann ; eng:promise ":Case a :Closed"', name="Vow") + ":Vow eng:urgency 1 ."
    found(Ann=JUDGE + promise, Bob=JUDGE + promise)
    together, prompts = threading.Barrier(2, timeout=120), []

    def judge(prompt):
        prompts.append(prompt.text)
        together.wait()
        return "DoIt"

    assert village(model=ScriptedModel(judge)).run().ok
    assert ["Make it true that :Case rdf:type :Closed" in text for text in prompts] == [True, True]


def test_one_member_with_a_broken_data_file_does_not_stop_the_others():
    found(Ann=GULLIBLE, Bob=GULLIBLE)
    Path("data.ttl").write_text("not turtle")
    with open("society.ttl", "a") as file:
        file.write(":Ann eng:loads <data.ttl> . :Bob :likes [ :colour 7 ] .")
    assert "Ann could not take its turn" in bdi("society", "society.ttl", *AT_NOW, expect=1).out
    assert believed(village(), "Bob", "[ a eng:Self ] :likes [ :colour ?x ]") == [7]


def test_a_society_file_given_as_an_agent_names_the_right_command(market):
    assert "is a society file, for `bdi society`." in refused("run", "market/society.ttl")


def test_a_store_belongs_to_one_member():
    found(Ann=GULLIBLE, Bob=GULLIBLE).run()
    shutil.rmtree("stores/Bob")
    shutil.copytree("stores/Ann", "stores/Bob")
    assert "belongs to the member <https://example.org/Ann>" in village().run().problems[0]


@pytest.mark.parametrize(
    ("turtle", "fault"),
    [
        (":A a bdi:Agent .", "An agent file is run with `bdi run`"),
        (":S a eng:Society .", "it has no members"),
        (":S a eng:Society . :A eng:agentfile <a.ttl> .", "did you mean eng:agentFile?"),
        (":S a eng:Society . :A eng:agentFile <b.ttl> .", "there is no such file"),
        (':S a eng:Society . :A eng:agentFile "a.ttl" .', "in angle brackets"),
        (":S a eng:Society . :A eng:agentFile <a.ttl> . :Account :balance 1 .", "it is no member"),
        (":S a eng:Society . :A eng:agentFile <a.ttl> . :a eng:agentFile <a.ttl> .", "the same name"),
        (":S a eng:Society . [] eng:agentFile <a.ttl> .", "needs a full IRI"),
        (":S a eng:Society ; eng:maxTurns 0 . :A eng:agentFile <a.ttl> .", "one whole number from 1 up"),
        (":S a eng:Society . :A eng:agentFile <a.ttl> ; eng:maxTurns 3 .", "does not belong on this node"),
        (":S a eng:Society . :A eng:agentFile <a.ttl> . :B eng:agentFile <society.ttl> .", "It has no agent"),
    ],
)
def test_a_fault_in_the_society_file_is_named_and_nothing_is_made(turtle, fault):
    Path("a.ttl").write_text(f"{PREFIXES}:A a bdi:Agent .")
    Path("society.ttl").write_text(PREFIXES + turtle)
    assert fault in refused("society", "society.ttl")
    assert not Path("stores").exists()


def test_a_members_name_cannot_lead_out_of_the_folder():
    Path("a.ttl").write_text(f"{PREFIXES}:A a bdi:Agent .")
    Path("society.ttl").write_text(f"{PREFIXES}[] a eng:Society . <urn:x:..> eng:agentFile <a.ttl> .")
    bdi("society", "society.ttl")
    assert [path.name for path in Path("stores").iterdir()] == ["%2E%2E"]
