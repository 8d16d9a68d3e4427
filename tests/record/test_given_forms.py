"""Answers spell literals as they were loaded."""

import random
from decimal import Decimal

import pytest

from bdi_engine import Agent
from bdi_engine.beliefs import given_forms
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.rdf.terms import XSD, text_of

HEAD = "@prefix : <http://e/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."
WORLD = """:a :n "007"^^xsd:int ; :price 250.00 ; :line [ :weight 1.50 ] .
:b :n 7 ; :price 250.00 ; :next :a .  :c :twice 1.0 , 1.00 ."""


@pytest.fixture
def agent():
    with Agent(now="2026-05-01") as agent:
        agent.load(text=HEAD + WORLD, source="first")
        yield agent


def texts(agent, query, **options):
    return sorted(text_of(row[-1]) for row in agent.query(query, **options).terms if row[-1])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT ?v { :a :n ?v }", ["007"]),
        ("SELECT ?v { ?s :n ?v }", ["007", "7"]),
        ("SELECT * { [] :n ?v }", ["007", "7"]),
        ("SELECT ?v { :a ?p ?v FILTER isLiteral(?v) }", ["007", "250.00"]),
        ("SELECT ?v { ?s :price ?p OPTIONAL { ?s :n ?v } }", ["007", "7"]),
        ("SELECT ?v { { :a :n ?v } UNION { :b :price ?v } }", ["007", "250.00"]),
        ("SELECT ?v { VALUES ?v { 7 } :a :n ?v }", ["007"]),
        ("SELECT ?v { ?v ^:n :a }", ["007"]),
        ("SELECT ?v { :b :next/:line/:weight ?v }", ["1.50"]),
        ("SELECT ?v { { SELECT ?s ?v { ?s :n ?v } } }", ["007", "7"]),
        ("SELECT ?v { GRAPH ?g { ?s :n ?v } }", ["007", "7"]),
        ("SELECT DISTINCT ?v { GRAPH ?g { ?s :price ?v } }", ["250.00"]),
        ("SELECT DISTINCT ?v { ?s :price ?v }", ["250.00"]),
        ("SELECT (COUNT(*) AS ?n) ?v { ?s :price ?v } GROUP BY ?v", ["250.00"]),
        ("SELECT ?v { :c :twice ?v }", ["1.0"]),
        ("CONSTRUCT WHERE { ?s :n ?v }", ["007", "7"]),
        ("DESCRIBE ?line { :a :line ?line }", ["1.50"]),
        # The form cannot be told.
        ("SELECT DISTINCT ?v { ?s :n ?v }", ["7"]),
        ("SELECT ?v { :a :price ?s { SELECT ?v { ?s :n ?v } } }", ["7", "7"]),
        # The value is computed.
        ("SELECT (?n + 0 AS ?v) { :a :n ?n }", ["7"]),
        ("SELECT (MAX(?n) AS ?v) { :a :n ?n }", ["7"]),
        ("SELECT ?v { { :a :n ?v FILTER(false) } UNION { BIND(3 + 4 AS ?v) } }", ["7"]),
        ("SELECT (STR(?p) AS ?v) { :a :price ?p }", ["250"]),
        ("CONSTRUCT { :a :other ?v } { :a :n ?v }", ["7"]),
    ],
)
def test_values_come_as_they_were_given_where_that_can_be_told(agent, query, expected):
    assert texts(agent, query) == expected
    assert texts(agent, query, known_at="2026-05-02") == expected
    answer = agent.query(query)
    assert {len(row) for row in answer} == {len(answer.variables)}


def test_the_datatype_is_given_back_but_is_the_stores_inside_a_query(agent):
    answer = agent.query("SELECT ?n ?price { :a :n ?n ; :price ?price FILTER(DATATYPE(?n) = xsd:integer) }")
    assert answer.terms[0][0] == f'"007"^^{XSD.int}'
    assert answer[0] == (7, Decimal(250))


def test_the_latest_belief_decides_and_each_keeps_its_own_form(agent):
    query = "SELECT ?v { :a :price ?v }"
    assert texts(agent, query) == ["250.00"]
    for day, form in ((2, "250.0"), (3, '"250"^^xsd:decimal')):
        agent.now = f"2026-05-0{day}"
        agent.load(text=f"{HEAD} :a :price {form} .", source=f"day {day}")
        assert texts(agent, query) == [form.removesuffix("^^xsd:decimal").strip('"')]
    assert texts(agent, query, at="2026-05-02") == ["250.0"]
    beliefs = agent.query("SELECT ?g ?v { GRAPH ?g { :a :price ?v } }").terms
    assert sorted(text_of(form) for _, form in beliefs) == ["250", "250.0", "250.00"]
    for belief, form in beliefs:
        assert texts(agent, f"SELECT ?v FROM {belief} {{ :a :price ?v }}") == [text_of(form)]
        assert texts(agent, f"CONSTRUCT FROM {belief} WHERE {{ :a :price ?v }}") == [text_of(form)]


def test_the_background_keeps_its_forms(agent, tmp_path):
    (tmp_path / "agent.ttl").write_text(f"{HEAD} :Me a <https://w3id.org/fossr/ontology/bdi/Agent> . :t :rate 0.10 .")
    with Agent(tmp_path / "agent.ttl", now="2026-05-01") as other:
        for options in ({}, {"at": "2026-05-02"}):
            assert texts(other, "SELECT ?v { ?s :rate ?v }", **options) == ["0.10"]


def test_a_property_without_forms_is_never_looked_up(agent, monkeypatch):
    agent.load(text=HEAD + ":a :count 7 .", source="plain")
    monkeypatch.delattr(given_forms.GivenForms, "in_world")
    assert texts(agent, "SELECT ?v { ?s :count ?v }") == ["7"]


def test_a_query_reads_no_belief_for_its_forms(tmp_path, monkeypatch):
    with Agent(store=tmp_path, now="2026-05-01") as agent:
        agent.load(text=HEAD + "".join(f":t{n} :price {n}.50 ." for n in range(50)), source="prices")
    monkeypatch.delattr(BeliefBase, "read")
    with Agent(store=tmp_path, now="2026-05-01") as agent:
        assert texts(agent, "SELECT ?v { ?s :price ?v }") == sorted(f"{n}.50" for n in range(50))


def test_a_form_follows_the_agent_file_and_the_clock(tmp_path):
    file, query = tmp_path / "agent.ttl", "SELECT ?v { ?s :rate ?v }"
    for form in ("0.10", "0.100", "0.1", "0.10"):
        file.write_text(f"{HEAD} :Me a <https://w3id.org/fossr/ontology/bdi/Agent> . :t :rate {form} .")
        with Agent(file, store=tmp_path / "store", now="2026-05-01") as agent:
            agent.run()
            assert texts(agent, query) == [form]
    with Agent(file, store=tmp_path / "store", now="2026-05-01") as agent:
        agent.load(text=HEAD + ":t :rate 00.1 .", source="offer", valid_from="2026-05-02", valid_until="2026-05-03")
        for day, form in ((1, "0.10"), (2, "00.1"), (3, "0.10")):
            agent.now = f"2026-05-0{day}"
            assert texts(agent, query) == [form]


@pytest.mark.parametrize("seed", [0, 3, 10**6])
def test_queries_spell_values_as_the_export_does_through_any_loads(seed):
    dice, respelt = random.Random(seed), 0
    with Agent(now="2026-05-01") as agent:
        for _ in range(150):
            said = {
                (dice.choice("abcd"), dice.choice(["1.5", "1.50", "01.5", "2.5"])) for _ in range(dice.randint(1, 3))
            }
            text = "".join(f"<e:{thing}> <e:price> {price} ." for thing, price in sorted(said))
            agent.load(text=text, source=dice.choice("xyz"), append=dice.random() < 0.2)
            if dice.random() < 0.7:
                rows = agent.query("SELECT ?s ?p ?v { ?s ?p ?v }", scope="world").terms
                assert sorted(f"{' '.join(row)} ." for row in rows) == agent.export(format="ntriples").splitlines()
                past = agent.query("SELECT ?s ?p ?v { ?s ?p ?v }", scope="world", known_at="2026-05-02").terms
                assert sorted(rows) == sorted(past)
                respelt += any('"1.50"' in value for _, _, value in rows)
    assert respelt > 20
