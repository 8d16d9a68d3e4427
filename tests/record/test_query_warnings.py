"""A query says when its answer may be incomplete, names the value at fault, and is otherwise silent."""

import pytest

from bdi_engine import Agent, BadValueWarning

PREFIXES = """@prefix : <http://e/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
CLERK = """:Clerk a bdi:Agent . :Held rdfs:subClassOf :Watched .
:TooDear a eng:Rule ; eng:when "?i :amount ?a FILTER(?a > 500)" ; eng:then "?i a :Held ; :heldBy :Audit" ."""
INVOICES = """:i1 a :Invoice ; :supplier :Acme ; :amount "900,00" ; :pages 2 .
:i2 a :Invoice ; :supplier :Bolt ; :amount 900 ; :pages 7 ."""
TYPO = ("<http://e/i1>", "<http://e/amount>", '"900,00"')


@pytest.fixture
def clerk(tmp_path):
    (tmp_path / "agent.ttl").write_text(PREFIXES + CLERK)
    with Agent(tmp_path / "agent.ttl", now="2026-05-01") as agent:
        agent.load(text=PREFIXES + INVOICES, source="erp")
        yield agent


@pytest.fixture
def world():
    with Agent() as agent:

        def having(text):
            agent.load(text=PREFIXES + text, source="world")
            return agent

        yield having


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?i { ?i a :Held }",
        "ASK { :i1 a :Watched }",
        "SELECT ?i { ?i a :Invoice FILTER NOT EXISTS { ?i a :Held } }",
        "SELECT ?i { ?i :supplier :Acme MINUS { ?i :heldBy [] } }",
        "SELECT * { ?i :pages ?n OPTIONAL { ?i :heldBy ?who } FILTER(?n < 5) }",
        "SELECT ?n { { SELECT (COUNT(*) AS ?n) { ?i a :Held ; :heldBy :Audit } } ?i :supplier :Bolt }",
        "SELECT ?i { :Audit ^:heldBy/:supplier ?i }",
        "SELECT * { VALUES ?i { :i1 :i2 } ?i a ?class }",
        "CONSTRUCT WHERE { :i1 ?p ?o }",
    ],
)
def test_an_unknown_conclusion_is_not_taken_for_absent(clerk, query):
    for time in ({}, {}, {"at": "2026-05-01"}, {"known_at": "2026-05-01"}):
        with pytest.warns(BadValueWarning, match=':i1 :amount "900,00"'):
            assert clerk.query(query, **time).bad_values == [TYPO]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?i { ?i a :Invoice }",
        "ASK { :i2 a :Held }",
        "SELECT ?i { ?i :supplier :Bolt FILTER NOT EXISTS { ?i a :Held } }",
        "SELECT ?i { ?i a :Held ; :pages ?n FILTER(?n > 5) }",
        "SELECT * { VALUES ?i { :i2 } ?i a ?class }",
        "SELECT * { ?i a :Held } VALUES ?i { :i2 }",
        "SELECT * { ?belief a bdi:Belief ; ?p ?o }",
        "SELECT * { GRAPH ?belief { ?i a :Held } }",
    ],
)
def test_an_unknown_conclusion_that_cannot_change_the_answer_is_not_mentioned(clerk, query):
    assert clerk.query(query).warning is None


def test_the_warning_ends_with_the_bad_value_and_stays_in_the_past(tmp_path):
    (tmp_path / "agent.ttl").write_text(PREFIXES + CLERK)
    for now, invoices in (("2026-05-01", INVOICES), ("2026-06-01", INVOICES.replace('"900,00"', "900.00"))):
        with Agent(tmp_path / "agent.ttl", store=tmp_path / "store", now=now) as agent:
            agent.load(text=PREFIXES + invoices, source="erp")
    with Agent(store=tmp_path / "store") as agent:
        answer = agent.query("SELECT ?i { ?i a :Held }")
        assert (len(answer), answer.warning) == (2, None)
        with pytest.warns(BadValueWarning):
            assert len(agent.query("SELECT ?i { ?i a :Held }", at="2026-05-15")) == 1


def test_the_competency_questions_are_silent(clerk):
    assert [clerk.ask(f"cq{number}").warning for number in range(1, 19)] == [None] * 18


@pytest.mark.parametrize(
    "where",
    [
        "?x :v ?v FILTER(?v = 0.1e0)",
        "?x :v ?v FILTER(?v * 3 > 0.3 && ?v <= 0.1e0)",
        "?x :v ?v FILTER(?v < 0.100000001)",
        "?x :w ?w FILTER(?w = '0.1'^^xsd:float)",
        "{ SELECT (SUM(?v) AS ?sum) { ?x :v|:w ?v } } FILTER(?sum = 0.2e0)",
    ],
)
def test_a_float_is_read_by_its_digits_as_in_a_goal(world, where):
    assert world(":x :v '0.1'^^xsd:float ; :w 0.1e0 .").query(f"ASK {{ {where} }}")


@pytest.mark.parametrize("test", ["?v", "!?v", "?v && true", "IF(?v, 1, 0) = 1", "xsd:boolean(?v)"])
@pytest.mark.parametrize("kind", ["double", "float"])
def test_nan_is_neither_true_nor_false(world, test, kind):
    with pytest.warns(BadValueWarning, match=':x :v "NaN"'):
        assert not world(f":x :v 'NaN'^^xsd:{kind} .").query(f"ASK {{ ?x :v ?v FILTER({test}) }}")


@pytest.mark.parametrize(
    "where",
    [
        "{ ?x !rdf:type ?o } ORDER BY ?o",
        "{ ?x :amount|:due|rdfs:label ?o } ORDER BY ?o",
        "{ { ?x :amount ?o } UNION { ?x :due ?o } } ORDER BY DESC(?o) LIMIT 1",
        "{ ?x ?p ?o ; rdfs:label ?label FILTER(?o > 5) }",
    ],
)
def test_a_query_over_several_properties_expects_several_kinds(world, where):
    agent = world(":x :amount 9 ; :due '2026-05-01'^^xsd:date ; rdfs:label 'Paper' .")
    assert agent.query(f"SELECT * {where}").warning is None


@pytest.mark.parametrize("bad", ["'9,00'", "'2026-05-01'^^xsd:date"])
@pytest.mark.parametrize("more", ["", "; ?p ?o", "; :note ?note"])
def test_only_the_value_at_fault_is_named(world, bad, more):
    agent = world(f":x :amount {bad} ; :note {bad} . :y :amount 5 .")
    for _ in range(2):
        with pytest.warns(BadValueWarning, match="1 value .* with: :x :amount"):
            agent.query(f"SELECT * {{ ?x :amount ?a {more} FILTER(?a > 5) }}")
