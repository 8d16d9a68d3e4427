"""Contradictions, the axioms that are not kept up, and all of OWL 2 RL."""

from pathlib import Path

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from bdi_engine.beliefs.consistency import axioms_not_kept_up, contradictions
from bdi_engine.beliefs.inference.draft import Triples
from bdi_engine.beliefs.owl_rl import closure
from bdi_engine.errors import InputError
from tests.stories import NOW, PREFIXES

NAMES = {"": "https://example.org/"}


def triples(turtle):
    return [(str(q.subject), str(q.predicate), str(q.object)) for q in ox.parse(PREFIXES + turtle, ox.RdfFormat.TURTLE)]


def test_a_contradiction_by_way_of_a_subclass_names_the_thing_and_both_classes():
    agent = Agent(now=NOW)
    agent.load(Path(__file__).parent.parent / "inputs" / "schema.ttl")
    assert contradictions(agent._mind.record.world, agent.prefixes) == [
        ("<https://example.org/p2>", "ex:p2 is both a ex:Machine and a ex:Room, which are disjoint.")
    ]


@pytest.mark.parametrize(
    ("harmless", "last_straw", "words"),
    [
        ("", ":x a owl:Nothing .", "no members"),
        ("[] a owl:AllDisjointClasses ; owl:members ( :A :B :C ) . :x a :A .", ":x a :C .", "a :A and a :C"),
        (":A owl:complementOf :B . :x a :A .", ":x a :B .", "complement"),
        (":p owl:propertyDisjointWith :q . :x :p :y ; :q :z .", ":x :q :y .", "its :p and its :q"),
        (":p a owl:AsymmetricProperty . :x :p :y .", ":y :p :x .", "asymmetric"),
        (":p a owl:IrreflexiveProperty . :x :p :y .", ":x :p :x .", "irreflexive"),
        (":x owl:differentFrom :z ; owl:sameAs :y .", ":z owl:sameAs :y .", "same as :z"),
        ("[] a owl:AllDifferent ; owl:distinctMembers ( :x :y ) .", ":y owl:sameAs :x .", "same as :y"),
        (":p a owl:FunctionalProperty . :x :p 1 .", ":x :p 2 .", "functional :p: 1, 2"),
        ("[] owl:sourceIndividual :x ; owl:assertionProperty :p ; owl:targetValue 1 .", ":x :p 1 .", "denies"),
        (":x a [ owl:onProperty :p ; owl:maxCardinality 0 ] .", ":x :p 1 .", "allows none"),
    ],
)
def test_each_kind_of_contradiction(harmless, last_straw, words):
    assert contradictions(Triples(triples(harmless)), NAMES) == closure(triples(harmless))[1] == []
    [(thing, sentence)] = contradictions(Triples(triples(harmless + last_straw)), NAMES)
    assert thing == "<https://example.org/x>"
    assert words in sentence
    assert (thing, sentence) in closure(triples(harmless + last_straw), NAMES)[1]


def test_axioms_that_are_not_kept_up_are_counted():
    world = Triples(triples(":a owl:sameAs :b, :c . :p a owl:ReflexiveProperty . :A rdfs:subClassOf :B ."))
    assert axioms_not_kept_up(world, NAMES) == [
        "2 owl:sameAs axioms are not kept up; --owl-rl applies them.",
        "1 owl:ReflexiveProperty axiom is not kept up; OWL 2 RL does not cover it.",
    ]


def test_owl_rl_adds_the_rest_and_no_noise():
    given = triples(":n rdfs:range xsd:decimal . :A a owl:Class . :a a :A ; :n 1.50 ; owl:sameAs :b .")
    closed, found = closure(given)
    assert set(closed) == {*given, *triples(":b a :A ; :n 1.50 ; owl:sameAs :a .")}
    assert found == []


def test_owl_rl_names_a_value_that_does_not_fit_its_datatype():
    [(_, sentence)] = closure(triples(':a :n "many"^^xsd:integer .'))[1]
    assert sentence.endswith("is not a valid xsd:integer.")


def test_owl_rl_refuses_a_malformed_axiom():
    with pytest.raises(InputError, match="malformed"):
        closure(triples(":A owl:maxCardinality :one ."))
