"""`status` lists the most urgent of however many desires, and all that an approval covers."""

import random
from itertools import pairwise

import pytest

from bdi_engine import Agent
from bdi_engine.desires.desires import Desires
from tests.cli.calling import bdi

PREFIXES = """@prefix : <http://e/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
"""
COUNT = 200
GOAL = """:Clerk a bdi:Agent .
:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :risk ?risk ; :due ?due" ; eng:urgency "?risk" ; eng:deadline "?due" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?i a :Paid" ] ) ;"""


def section(agent, kind, limit=5):
    (found,) = (step for step in agent.status(limit=limit).steps if step.kind == kind)
    return [step.facts["things"][0] for step in found.steps if step.kind == "desire"], found.facts["total"]


@pytest.mark.parametrize(
    ("kind", "plan"), [("pending", 'eng:context "?i a :Checked" .'), ("unapproved", "eng:needsApproval true .")]
)
def test_the_most_urgent_come_first(tmp_path, kind, plan):
    rng = random.Random(1)
    rows = [(rng.choice([0, 0.25, 0.2500001, 1]), 1900 + n, f"<http://e/i{rng.random()}>") for n in range(COUNT)]
    lines = {name: f'{name} :risk {risk} ; :due "{year}-01-01"^^xsd:date .\n' for risk, year, name in rows}
    order = [name for _, _, name in sorted(rows, key=lambda row: (-row[0], row[1]))]
    (tmp_path / "agent.ttl").write_text(PREFIXES + GOAL + plan)
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "store") as agent:
        agent.load(text=PREFIXES + "".join(lines.values()), source="erp")
        agent.run()
        assert section(agent, kind) == (order[:5], COUNT)
        assert section(agent, kind, limit=0) == ([], COUNT)
        agent.load(text=PREFIXES + "".join(lines[name] for name in order[3:]), source="erp")
        agent.run()
    with Agent(store=tmp_path / "store") as agent:
        assert section(agent, kind) == (order[3:8], COUNT - 3)
        if kind == "unapproved":
            agent.approve(order[3][1:-1])
            assert section(agent, kind) == (order[4:9], COUNT - 4)


def test_only_the_desires_that_are_listed_are_read(tmp_path, monkeypatch):
    lines = (f':i{n} :risk 1 ; :due "{1900 + n}-01-01"^^xsd:date .' for n in range(COUNT))
    (tmp_path / "agent.ttl").write_text(PREFIXES + GOAL + "eng:needsApproval true .")
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "store") as agent:
        agent.load(text=PREFIXES + "\n".join(lines), source="erp")
        agent.run()
    read, get = set(), Desires.get
    monkeypatch.setattr(Desires, "get", lambda desires, iri: read.add(iri) or get(desires, iri))
    with Agent(store=tmp_path / "store") as agent:
        assert section(agent, "unapproved") == ([f"<http://e/i{n}>" for n in range(5)], COUNT)
    assert len(read) == 5


def test_an_approval_is_shown_whole(tmp_path):
    note = "x" * 400 + " pay to another account"
    items = [f"item-{number:03}" for number in range(60)]
    plan = 'eng:needsApproval true ; eng:context "?i :note ?note ; :next+ :item-059" .'
    (tmp_path / "agent.ttl").write_text(PREFIXES + GOAL + plan)
    with Agent(tmp_path / "agent.ttl") as agent:
        invoice = f':i :risk 1 ; :due "2026-01-01"^^xsd:date ; :note "{note}" ; :next :item-000 .'
        invoice += "".join(f" :{item} :next :{following} ." for item, following in pairwise(items))
        agent.load(text=PREFIXES + invoice, source="erp")
        agent.run()
        for text in (str(agent.status()), str(agent.why_not(":i"))):
            assert not [part for part in (note, *items, "bdi approve") if part not in text], text
            assert " more" not in text


def test_failures_that_no_longer_matter_are_not_counted_and_ranks_survive_a_backup(tmp_path):
    lines = [f':i{n} :risk 1 ; :due "{1900 + n}-01-01"^^xsd:date .\n' for n in range(COUNT)]
    guardrail = """@prefix sh: <http://www.w3.org/ns/shacl#> .
    :NonePaid a sh:NodeShape ; sh:targetClass :Paid ; sh:in () ."""
    (tmp_path / "agent.ttl").write_text(f"{PREFIXES}{GOAL} . {guardrail}")
    expected = [f"<http://e/i{n}>" for n in range(10, 15)], COUNT - 10
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "store") as agent:
        for start in (0, 10):
            agent.load(text=PREFIXES + "".join(lines[start:]), source="erp")
            agent.run()
        assert section(agent, "failed") == expected
        agent.export(tmp_path / "backup.nq", what="all")
    bdi("restore", tmp_path / "backup.nq", "--store", tmp_path / "copy")
    with Agent(store=tmp_path / "copy") as agent:
        assert section(agent, "failed") == expected
