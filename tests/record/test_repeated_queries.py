"""Queries on one open agent: the short way to what is committed answers as the full way does, and sees each change."""

import json
import random
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from bdi_engine import Agent, BdiError, InputError
from bdi_engine.beliefs import given_forms
from bdi_engine.mind import Mind
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.statistics import ENGINE_VOCABULARY
from tests.stories import EXAMPLES, NOW

pytestmark = pytest.mark.filterwarnings("ignore::bdi_engine.errors.BadValueWarning")

HEAD = """@prefix ex: <https://example.org/payables#> . @prefix : <https://example.org/payables#> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."""
WORLD = f"""{HEAD} ex:INV-42 ex:copies 3 ; ex:note "a b", "{{0}}", "it's" ; ex:seen "2026-05-14"^^xsd:date .
ex:INV-43 ex:copies "many" ; ex:weight 1.50 ; ex:after ex:INV-42 . ex:INV-44 ex:copies 7 ; ex:after ex:INV-43 .
ex:a.b ex:weight 2.5 ; ex:note "x"@en ."""
THINGS = [
    *("ex:INV-42", ":INV-43", "<https://example.org/payables#INV-44>", "ex:a.b", "ex:Nothing", "ex:Invoice"),
    *("ex:Settle", "bdi:Belief", "bdi:Goal", "ez:INV-42", "<a:b>"),
]
VALUES = ["3", "7", "1.50", "2.5", "007", '"a b"', '"{0}"', '"it\'s"', '"many"', '""', *THINGS[:2]]
TIMES = ["2026-05-14", "2026-05-15", "2026-01-01", "soon"]
SPANS = ["P1D", "PT1H", "P90D", "long"]
QUERIES = """
SELECT ?p ?v { THING ?p ?v }
SELECT ?s ?p { ?s ?p THING }
SELECT ?s ?p { ?s ?p VALUE }
SELECT ?t { THING a ?t }
SELECT ?s { ?s a THING }
SELECT * { THING ex:weight ?w OPTIONAL { THING ex:copies ?c } }
SELECT DISTINCT ?w { THING ex:weight|ex:copies ?w }
SELECT ?x { THING ex:after* ?x }
SELECT ?x { THING rdfs:subClassOf* ?x }
SELECT ?s { ?s ex:copies ?c FILTER(?c > VALUE || ?c IN (VALUE, VALUE)) }
SELECT ?s ?v { values ?v { VALUE VALUE } ?s ex:note|ex:copies ?v }
SELECT ?s { ?s ex:note "x"@en ; ex:weight ?w FILTER(?w * (VALUE + 1) != -VALUE) }
SELECT ?s { ?s ex:seen|ex:due ?t FILTER(?t <= "TIME"^^xsd:date) }
SELECT ?s { ?s ex:seen|ex:due ?t FILTER(?t > NOW() - "SPAN"^^xsd:dayTimeDuration * VALUE) }
SELECT ?t { BIND("TIME"^^xsd:date + "SPAN"^^xsd:dayTimeDuration AS ?t) }
SELECT (xsd:string (VALUE) AS ?v) (NOW() AS ?now) {}
SELECT (GROUP_CONCAT(?c; SEPARATOR=VALUE) AS ?all) { values ?c { "x" "y" } } LIMIT VALUE
SELECT ?v { BIND('one VALUE two' AS ?v) } # THING here
SELECT ?d ?s { ?d eng:about THING ; eng:status ?s }
SELECT ?b ?v { GRAPH ?b { THING ex:weight ?v } }
PREFIX ex: <https://example.org/other#> SELECT ?v { THING :copies ?v }
ASK { THING ex:copies VALUE . }
CONSTRUCT { THING ex:is ?v, VALUE } { THING ex:weight ?v }
DESCRIBE ?s { ?s ex:after THING }
""".strip().splitlines()


def outcome(agent, query, scope="all"):
    try:
        results = agent.query(query, scope=scope)
    except InputError as error:
        return str(error)
    return results.form, results.variables, results.boolean, sorted(map(repr, results.terms)), results.warning


def outcome_without_glance(agent, query, scope="all"):
    with patch.object(Mind, "read_committed", return_value=None):
        return outcome(agent, query, scope)


@pytest.mark.parametrize("more", ["", "ex:INV-44 bdi:motivates ex:INV-42 . ex:Settle ex:weight 2.50 ."])
def test_both_ways_give_the_same_answers(more):
    dice, answered = random.Random(5), 0
    with Agent(EXAMPLES / "payables/agent.ttl", now=NOW) as agent:
        agent.load(EXAMPLES / "payables/world.ttl")
        agent.load(text=WORLD + more, source="more")
        agent.run()
        things = [*THINGS, f"<{agent.query('SELECT ?d { ?d a bdi:Desire }')[0].d}>"]
        for _ in range(600):
            query, scope = dice.choice(QUERIES), dice.choice(["all", "all", "all", "world", "record"])
            for gap, choices in {"THING": things, "VALUE": VALUES, "TIME": TIMES, "SPAN": SPANS}.items():
                while gap in query:
                    query = query.replace(gap, dice.choice(choices), 1)
            agent.now += timedelta(seconds=1)
            short = outcome(agent, query, scope)
            assert short == outcome_without_glance(agent, query, scope), query
            answered += not isinstance(short, str) and bool(short[2] or short[3])
    assert answered > 150


def test_a_repeated_query_sees_each_change():
    def weights():
        rows = agent.query("SELECT ?p ?w { ex:INV-44 ?p ?w FILTER(?p NOT IN (ex:copies, ex:after)) }").terms
        return sorted(value.partition("^^")[0] for _, value in rows)

    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        assert weights() == []
        agent.load(text=HEAD + "ex:INV-44 ex:size 4.0 .", source="a", valid_until="2026-05-16")
        assert weights() == ['"4.0"']
        agent.load(text=HEAD + "ex:Wish bdi:isMotivatedBy ex:INV-44 .", source="b")
        assert weights() == ['"4.0"', "<https://example.org/payables#Wish>"]
        agent.now = datetime(2026, 5, 17, tzinfo=UTC)
        assert weights() == ["<https://example.org/payables#Wish>"]
    with pytest.raises(BdiError, match="closed"):
        weights()


def test_a_repeated_query_does_not_hold_on_to_the_store(tmp_path):
    for _ in range(2):
        with Agent(store=tmp_path / "store", now=NOW) as agent:
            agent.load(text=WORLD, source="more")
            assert [len(agent.query(f"SELECT * {{ ex:INV-{n} ?p ?v }}")) for n in (42, 43, 44)] == [5, 3, 2]


def test_the_ontology_describes_only_terms_that_can_be_told_by_their_names():
    assert {s for s, _, _ in ontology_triples() if s[0] == "<" and not s.startswith(ENGINE_VOCABULARY)} == set()


def test_a_faulty_constant_gets_the_usual_message():
    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        assert len(agent.query("SELECT ?v { ex:INV-42 ex:copies ?v }")) == 1
        with pytest.raises(InputError, match="column 13: the prefix ez: is not declared"):
            agent.query("SELECT ?v { ez:INV-42 ex:copies ?v }")
        with pytest.raises(InputError, match="is not a full IRI"):
            agent.query("SELECT ?v { <http://a:port/> ex:copies ?v }")


@pytest.mark.parametrize("base", ["a:b> <a:c> ?v } UNION { <https://example.org/payables#", "payables#", "a_b:"])
def test_a_loaded_prefix_that_is_no_iri_is_refused_and_never_read_as_sparql(base):
    query = "BASE <https://example.org/> SELECT ?v {{ {{ {}:INV-42 ex:copies ?v }} }}".format
    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        document = json.dumps({"@context": {"odd": base}, "@id": "a:a", "a:b": 1})
        agent.load(text=document, source="odd", input_format="jsonld")
        assert len(agent.query(query("ex"))) == 1
        with pytest.raises(InputError, match="is not a full IRI"):
            agent.query(query("odd"))


@pytest.mark.parametrize(
    ("query", "constants"),
    [
        ("ASK { ?s ex:note ?n FILTER(?n<STR(GAP)&&?n>3) }", ["<a:b>", "ex:b"]),  # the second makes <STR(…?n> an IRI
        (
            'SELECT ?x { VALUES ?v { "1.1"^^xsd:float 1.1 } BIND(?v + "PT1H"^^xsd:duration / GAP AS ?x) }',
            ['"PT3H"^^xsd:duration', '"PT0S"^^xsd:duration', '"PT1H"^^xsd:duration'],
        ),
    ],
)
def test_an_answer_does_not_depend_on_the_queries_before_it(query, constants):
    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        for text in (query.replace("GAP", constant) for constant in constants):
            assert outcome(agent, text) == outcome_without_glance(agent, text)


def test_the_prefixes_of_an_answer_are_its_own():
    with Agent(now=NOW) as agent:
        agent.load(text=WORLD, source="more")
        agent.query("ASK {}").prefixes["ex"] = "https://example.org/other#"
        assert agent.query("ASK { ex:INV-42 ex:copies 3 }")


def test_an_interrupted_query_leaves_nothing_half_read(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Agent(now=NOW) as agent:
        agent.load(text=HEAD + "".join(f"ex:n{n} ex:weight {n}.50 ." for n in range(300)), source="many")
        monkeypatch.setattr(given_forms.GivenForms, "in_world", interrupt)
        with pytest.raises(KeyboardInterrupt):
            agent.query("SELECT ?w { ?s ex:weight ?w }")
        monkeypatch.undo()
        assert str(agent.query("SELECT ?w { ex:n7 ex:weight ?w }")[0].w) == "7.50"
