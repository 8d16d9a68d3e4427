"""Our pattern evaluator against Oxigraph, on random worlds and random changes."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pyoxigraph as ox
import pytest

from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.oxigraph import parsed
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import XSD, integer, time_literal

NOW = datetime(2026, 5, 15, 9, tzinfo=UTC)
PREFIXES = {"": "urn:x:", "xsd": XSD.base_iri}
THINGS = [f"<urn:x:{name}>" for name in "abcde"]
PATTERNS = [
    "?x :p ?y . ?y :q ?z",
    "?x :p ?x",
    "?x ?any :a",
    "?x :n ?v FILTER(?v > 1 && ?v != 3) ?x :p ?y",
    "?x :n ?v BIND(?v * 2 - 1 AS ?w) ?y :n ?w",
    "?x :p ?y FILTER NOT EXISTS { ?y :q [ :n 1 ] }",
    "?x :p ?y FILTER NOT EXISTS { ?y :q ?z FILTER NOT EXISTS { ?z :p ?x } }",
    "?x :p ?y FILTER(EXISTS { ?y :n 2 } || !EXISTS { ?x :q ?y })",
    "?x :p ?y BIND(EXISTS { ?y :q ?x } AS ?back)",
    "?x :p ?y OPTIONAL { ?y :n ?v FILTER(?x != ?y) } FILTER(!BOUND(?v) || ?v < 2)",
    "?x :p ?y OPTIONAL { ?y :q ?z } ?z :n ?v",
    "?x :p ?y OPTIONAL { ?y :q ?z OPTIONAL { ?z :p ?x } }",
    "OPTIONAL { ?x :n 1 } ?x :p ?y",
    "?x :p ?y MINUS { ?y :q ?z }",
    "?x :p ?y MINUS { ?u :q ?z }",
    "?x :p ?y MINUS { ?y :q ?z } ?z :n 1",
    "{ ?x :p ?y } UNION { ?x :q ?z } ?x :n ?v",
    "?x :n ?v { ?x :p ?y FILTER(BOUND(?v)) }",
    "VALUES (?x ?v) { (:a 1) (:b UNDEF) } ?x :n ?v FILTER(?v IN (1, 2))",
    "?x :p+ ?y",
    "?x :p* ?y",
    ":a (:p|^:q)+ ?y",
    "?x :n 1 ; :p/:q* :b",
    "?x :n 2 ; (:p/:q)? ?y",
    "?x :n 0 ; !(:p|:n) ?y",
    "?x :p ?y { SELECT ?y (MAX(?v) AS ?top) (COUNT(*) AS ?c) { ?y :q/:n ?v } GROUP BY ?y }",
    "{ SELECT (SUM(?v) AS ?sum) { ?x :n ?v } } ?x :n ?v FILTER(?v * 4 > ?sum)",
    "{ SELECT ?x { ?x :p ?y } GROUP BY ?x HAVING(COUNT(DISTINCT ?y) > 1) }",
    "?x :p ?y { SELECT ?x ?v { ?x :n ?v } ORDER BY DESC(?v) ?x LIMIT 2 }",
    "?x :p ?y { SELECT DISTINCT ?x { ?x :q ?y } }",
    '?x :n ?v BIND(IF(?v > 1, CONCAT(STR(?x), "!"), COALESCE(?none, ?v / 4)) AS ?label)',
]


def random_statement(draw):
    predicate = draw.choice("pqn")
    return (
        draw.choice(THINGS),
        f"<urn:x:{predicate}>",
        integer(draw.randrange(4)) if predicate == "n" else draw.choice(THINGS),
    )


def random_world(draw):
    graph = Graph()
    for _ in range(draw.randrange(4, 22)):
        graph.add(random_statement(draw))
    return graph


def solutions(pattern, world, now=NOW, seed=None):
    found = pattern.solve(EvaluationContext(world, now, UTC), seed=seed)
    assert not found.doubts
    return [frozenset(solution.named.items()) for solution in found.solutions]


def agrees(solution, seed):
    return all(seed.get(name, term) == term for name, term in solution)


@pytest.mark.parametrize("text", PATTERNS)
def test_answers_are_oxigraphs_and_a_seed_only_narrows_them(text):
    pattern, draw = Pattern(text, PREFIXES), random.Random(text)
    for _ in range(40):
        world, store = random_world(draw), ox.Store()
        store.extend(parsed((*triple, None) for triple in world.match(None, None, None)))
        rows = store.query(f"SELECT * {{ {text} }}", prefixes=PREFIXES)
        expected = [frozenset((str(v), str(row[v])) for v in rows.variables if row[v] is not None) for row in rows]
        assert Counter(solutions(pattern, world)) == Counter(expected)
        seed = {draw.choice(sorted(pattern.binds)): draw.choice([*THINGS, integer(1)])}
        narrowed = {solution for solution in expected if agrees(solution, seed)}
        if "*" not in text:  # SPARQL lets a path of no length match a constant that the world does not have
            assert set(solutions(pattern, world, seed=seed)) == narrowed


@pytest.mark.parametrize("text", PATTERNS)
def test_every_solution_that_a_change_makes_or_ends_is_found_from_the_change(text):
    pattern, draw = Pattern(text, PREFIXES), random.Random(text)
    for _ in range(60):
        world, delta = random_world(draw), Delta()
        before = set(solutions(pattern, world))
        for _ in range(draw.randrange(1, 4)):
            if world.add(triple := random_statement(draw)):
                delta.note(triple, added=True)
            if draw.random() < 0.7 and world.remove(triple := draw.choice(sorted(world.match(None, None, None)))):
                delta.note(triple, added=False)
        after = set(solutions(pattern, world))
        both = EvaluationContext(Overlay(world, delta.triples(added=False)), NOW, UTC)
        found = {s for seed in pattern.seeds(both, delta, gains=True) for s in solutions(pattern, world, seed=seed)}
        assert after - before <= found <= after or ("*" in text and after - before <= found)
        lost = list(pattern.seeds(both, delta, gains=False))
        assert all(any(agrees(solution, seed) for seed in lost) for solution in before - after)


@pytest.mark.parametrize(
    "test",
    [
        'FILTER(?t <= NOW() + "P3D"^^xsd:dayTimeDuration)',
        'FILTER("P3D"^^xsd:dayTimeDuration + NOW() > ?t)',
        'BIND(NOW() - ?t AS ?age) FILTER(?age >= "PT15M"^^xsd:dayTimeDuration)',
        'FILTER(?t < NOW() + "P1M"^^xsd:yearMonthDuration)',
        "FILTER(DAY(NOW()) = DAY(?t))",
        "FILTER(STR(xsd:date(NOW())) > STR(?t))",
        "FILTER(SUBSTR(STR(NOW()), 1, 10) > STR(?t))",
        "FILTER NOT EXISTS { ?x :at ?u FILTER(?u > NOW()) }",
    ],
)
def test_time_changes_no_answer_before_the_first_alarm(test):
    pattern, draw = Pattern(f"?x :at ?t {test}", PREFIXES), random.Random(test)
    changes = 0
    for _ in range(200):
        world = Graph()
        world.add((THINGS[0], "<urn:x:at>", time_literal(NOW + timedelta(days=draw.randrange(-3, 40)))))
        alarms = pattern.solve(EvaluationContext(world, NOW, UTC)).alarms
        later = NOW + timedelta(days=draw.randrange(20))
        if bool(solutions(pattern, world)) != bool(solutions(pattern, world, later)):
            changes += 1
            assert min(time for time, _ in alarms) <= later
    assert changes


@pytest.mark.parametrize(
    "text",
    [
        "?x :n ?v FILTER(?v > 1)",
        "?x :n ?v BIND(?v + 1 AS ?w) FILTER(?w > 1)",
        "?x :p ?y FILTER NOT EXISTS { ?x :n ?v FILTER(?v > 1) }",
        "?x :p ?y MINUS { ?x :n ?v FILTER(?v > 1) }",
        "{ SELECT (SUM(?v) AS ?sum) { ?x :n ?v } } FILTER(?sum > 0)",
        "?x :n ?v FILTER(xsd:decimal(?v) > 1)",
    ],
)
def test_a_value_that_cannot_be_compared_is_named_and_is_neither_a_match_nor_a_miss(text):
    world = Graph()
    world.add((THINGS[0], "<urn:x:p>", THINGS[1]))
    world.add(bad := (THINGS[0], "<urn:x:n>", '"250,00"'))
    found = Pattern(text, PREFIXES).solve(EvaluationContext(world, NOW, UTC))
    assert (found.solutions, found.bad_values) == ([], [bad])


def test_a_bad_value_in_a_row_that_fails_anyway_is_not_reported():
    world = Graph()
    world.add((THINGS[0], "<urn:x:n>", '"n/a"'))
    assert not Pattern("?x :n ?v FILTER(?v > 1) ?x :p ?y", PREFIXES).solve(EvaluationContext(world, NOW, UTC)).doubts
