"""Random shapes, worlds and changes, against pySHACL's verdict on the whole world."""

import random
from collections import Counter

import pyshacl
import pytest
import rdflib

from bdi_engine.guardrails import Guardrails
from bdi_engine.rdf.rdflib_terms import from_rdflib, to_rdflib

NODES, LINKS, CLASSES = [":a", ":b", ":c", ":d"], [":p", ":q"], [":A", ":B", ":C"]
FOUR = "'04'^^xsd:int"  # the store keeps it as the integer 4
# Of these, an old violation that is reported alike but has changed inside counts as new.
COMPOSITE = ("Node", "And", "Or", "Xone", "Not", "Count", "SPARQL", "LessThan")


def path(chance, depth=0):
    link = chance.choice(LINKS)
    if depth > 1 or chance.random() < 0.45:
        return chance.choice([link, link, f"[ sh:inversePath {link} ]"])
    one, other = path(chance, depth + 1), path(chance, depth + 1)
    repeated = [f"[ sh:{kind}Path {one} ]" for kind in ("zeroOrMore", "oneOrMore", "zeroOrOne")]
    return chance.choice([f"( {one} {other} )", f"[ sh:alternativePath ( {one} {other} ) ]", *repeated])


def node_constraint(chance, depth):
    def inner():
        return f"[ {node_constraint(chance, depth + 1)} ]"

    link = chance.choice(LINKS)
    query = f"SELECT $this {{ $this <urn{link}> ?x . ?x <urn:n> ?n FILTER(?n > 1) }}"
    plain = [
        f"sh:class {chance.choice(CLASSES)}",
        f"sh:in ( {' '.join(chance.sample(NODES, 2))} )",
        f"sh:closed true ; sh:ignoredProperties ( rdf:type {link} )",
        "sh:property [ sh:path :n ; sh:datatype xsd:integer ; sh:maxInclusive 1 ]",
        "sh:property [ sh:path :n ; sh:lessThan :m ]",
    ]
    if depth > 2 or chance.random() < 0.25:
        return f'sh:sparql [ sh:select "{query}" ]' if chance.random() < 0.05 else chance.choice(plain)
    if chance.random() < 0.6:
        shapes = (f"[ sh:path {path(chance)} ; {property_constraint(chance, depth + 1)} ]" for _ in range(2))
        return f"sh:property {', '.join(shapes)}"
    word = chance.choice(["node", "not", "and", "or", "xone"])
    return f"sh:{word} {inner()}" if word in ("node", "not") else f"sh:{word} ( {inner()} {inner()} )"


def property_constraint(chance, depth):
    inner, limit = node_constraint(chance, depth), chance.choice(["MinCount 1", "MaxCount 1"])
    disjoint = chance.choice(["true", "false"])
    return chance.choice(
        [
            inner,
            inner,
            f"sh:m{limit[1:]}",
            f"sh:hasValue {chance.choice(NODES)}",
            f"sh:{chance.choice(['equals', 'disjoint'])} {chance.choice(LINKS)}",
            f"sh:qualifiedValueShape [ {inner} ] ; sh:qualified{limit} ; sh:qualifiedValueShapesDisjoint {disjoint}",
        ]
    )


def shapes(chance):
    target = chance.choice(
        [
            ":S sh:targetNode :a, :b",
            ":S sh:targetClass :A",
            ":A a rdfs:Class, sh:NodeShape",
            ":S sh:targetSubjectsOf :p",
            ":S sh:targetObjectsOf :q",
        ]
    )
    numbers = ":N sh:targetObjectsOf :m ; sh:datatype xsd:integer ." * (chance.random() < 0.2)
    return f"{target} ; {node_constraint(chance, 0)} . {numbers}"


def statements(chance, count):
    def one():
        node, kind = chance.choice(NODES), chance.choice(CLASSES)
        link = f"{node} {chance.choice(LINKS)} {chance.choice(NODES)}"
        number = f"{node} {chance.choice([':n', ':m'])} {chance.choice(['1', '2', '3', FOUR])}"
        subclass = f"{kind} rdfs:subClassOf {chance.choice(CLASSES)}"
        return chance.choice([link, link, link, number, f"{node} a {kind}", subclass])

    return "".join(f"{one()} ." for _ in range(count))


def oracle(shapes, world):
    data, rules = rdflib.Graph(), rdflib.Graph()
    for graph, triples in ((data, world), (rules, shapes)):
        for triple in triples:
            graph.add(tuple(map(to_rdflib, triple)))
    report, sh = pyshacl.validate(data, shacl_graph=rules)[1], rdflib.SH
    found = Counter()
    for result in report.objects(None, sh.result):
        said = dict(report.predicate_objects(result))
        route = said.get(sh.resultPath)
        where = (from_rdflib(said[sh.focusNode]), from_rdflib(said[sh.value]) if sh.value in said else None)
        found[where, said[sh.sourceConstraintComponent], said[sh.sourceShape], route] += 1
    return found


@pytest.mark.parametrize("seed", range(8))
def test_the_affected_nodes_give_the_verdict_of_the_whole_world(seed, turtle, world_of):
    chance, refused = random.Random(seed), 0
    for _ in range(12):
        text = shapes(chance)
        rules = turtle(text)
        guardrails, triples = Guardrails(rules), turtle(statements(chance, 12))
        before = oracle(rules, triples)
        for _ in range(6):
            world = world_of(triples)
            everything = guardrails.violations(world.evaluation, world.given.get)
            assert {(v.focus, v.value) for v in everything} == {key[0] for key in before}, text
            added, removed = (
                turtle(statements(chance, chance.randint(0, 2))),
                chance.sample(triples, chance.randint(0, 1)),
            )
            triples = sorted({*triples} - {*removed} | {*added})
            after = oracle(rules, triples)
            new = {key[0] for key in after - before}
            changed_inside = {key[0] for key in after if any(f"{word}Constraint" in key[1] for word in COMPOSITE)}
            found = {(v.focus, v.value) for v in world.added_violations(guardrails, added, removed)}
            assert new <= found <= new | changed_inside, (text, world.given, added, removed)
            before, refused = after, refused + bool(new)
    assert refused
