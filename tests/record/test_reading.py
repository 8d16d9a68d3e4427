"""Queries about another time, and where an export may go."""

import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from tests.record.conftest import PAYABLES

HEAD = "@prefix : <http://e/> ."
EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"


def everything(agent, **options):
    return set(agent.query(EVERYTHING, **options).terms)


def without_unused_times(rows):
    """The store keeps the open form of an interval that has been closed."""
    for kind in (":interval-", ":instant-"):
        used = {value for subject, _, value, _ in rows if kind not in subject and ":instant-" not in subject}
        rows = {row for row in rows if all(kind not in term or term in used for term in (row[0], row[2]))}
    return rows


def test_known_at_shows_the_record_as_a_query_then_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loads = [
        (":m :room 1 ; :hour 9 ; :chair :Ann . :n :p 1 .", {}),
        (":m :room 2 ; :hour 9 ; :chair :Ann .", {}),
        (":m :room 2 ; :hour 10 .", {"valid_until": "2026-05-20"}),
        (":m :room 3 .", {"valid_from": "2026-05-01T12:00:00Z"}),
        (":n :p 2 .", {}),
    ]
    seen = {}
    with Agent(store="store", now="2026-05-01") as agent:
        for day, (text, options) in enumerate(loads, 1):
            agent.now = time = f"2026-05-0{day}"
            agent.load(text=HEAD + text, source="diary", **options)
            seen[time] = everything(agent)
        for time, rows in seen.items():
            assert without_unused_times(everything(agent, known_at=time)) == without_unused_times(rows), time


def test_known_at_shows_no_later_decision_or_definition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, then = "2026-05-15T09:00:00Z", "2026-05-15T09:30:00Z"
    for name in ("agent.ttl", "actions.py"):
        (tmp_path / name).write_bytes((PAYABLES / name).read_bytes())
    with Agent("agent.ttl", store="store", now=first) as agent:
        agent.load(PAYABLES / "world.ttl")
        agent.run()
        before = without_unused_times(everything(agent, scope="record"))
        desire = agent.query("SELECT ?d { ?d eng:about ex:INV-46 ; eng:status 'undecided' }").terms[0][0]
    with (tmp_path / "agent.ttl").open("a") as file:
        file.write('\nex:Later a bdi:Goal ; eng:when "ex:never ex:so true" .')
        file.write("ex:Idle a bdi:Plan ; bdi:addresses ex:Later ; eng:tasks ( ex:Nod ) .")
        file.write('ex:Nod a bdi:Task ; eng:assert "ex:a ex:b true" .')
    with Agent("agent.ttl", store="store", now="2026-05-15T10:00:00Z") as agent:
        agent.decide("ex:INV-46", "ex:AcceptCharge", by="Ada")
        agent.run()
        shown = without_unused_times(everything(agent, scope="record", known_at=then))
        assert shown - before == set()
        gone = {row[:2] for row in before - shown if ":reason-" not in row[0]}
        assert gone == {(desire, f"<urn:bdi-engine:{p}>") for p in ("status", "since", "statusReason")}
        assert everything(agent, scope="record", at=then) == everything(agent, scope="record")
        assert not agent.query("ASK { { ?d eng:about ?x } UNION { GRAPH ?b { ?s ?p ?o } } }", known_at="2026-01-01")


def test_the_beliefs_are_there_in_the_worlds_scope_at_any_time():
    query = "SELECT ?b ?v { GRAPH ?b { :a :p ?v } }"
    with Agent(now="2026-05-01") as agent:
        agent.load(text=HEAD + ":a :p 1 .", source="s", valid_until="2026-05-03")
        expected = agent.query(query, scope="world").terms
        assert len(expected) == 1
        assert agent.query(query, scope="world", at="2026-05-02").terms == expected
        agent.now = "2026-05-04"
        assert agent.query(query, scope="world").terms == expected


def test_a_query_knows_prefixes_that_were_loaded_after_the_last():
    with Agent() as agent:
        assert agent.query("ASK {}")
        agent.load(text=HEAD + ":a :p 1 .", source="s")
        assert agent.query("ASK { :a :p 1 }")


@pytest.mark.parametrize("target", ["store/format", "store/journal.sqlite", "link/current", "link/../store/a.ttl"])
def test_an_export_into_a_store_is_refused(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to("store")
    with Agent(store="store") as agent, Agent() as other:
        agent.load(text=HEAD + ":a :p 1 .", source="s")
        for exporter in (agent, other):
            with pytest.raises(InputError, match="inside the store"):
                exporter.export(target, format="turtle")
        agent.export("store.ttl")
    with Agent(store="store") as agent:
        assert agent.query("ASK { :a :p 1 }")
