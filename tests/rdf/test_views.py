"""Materialised views and narrowed scans against Oxigraph and the plain evaluator, through random changes."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pyoxigraph as ox
import pytest

from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.oxigraph import parsed
from bdi_engine.rdf.patterns.pattern import Ordering, Pattern
from bdi_engine.rdf.patterns.ranking import ranking_of
from bdi_engine.rdf.patterns.scope import EvaluationContext, Scope
from bdi_engine.rdf.patterns.view_cache import ViewCache
from bdi_engine.rdf.terms import XSD, integer, literal, time_literal

pytestmark = pytest.mark.usefixtures("everything_is_large", "unchecked_commits")

NOW = datetime(2026, 5, 15, 9, tzinfo=UTC)
PREFIXES = {"": "urn:x:", "xsd": XSD.base_iri}
THINGS = [f"<urn:x:{name}>" for name in "abcdefgh"]
ODD = [literal("n/a"), literal("x", XSD.integer), literal("1.5", XSD.decimal), literal("2", XSD.double), THINGS[0]]
WINDOW = '"PT3M"^^xsd:dayTimeDuration'
PATTERNS = [
    "{ SELECT (SUM(?v) AS ?sum) (COUNT(*) AS ?c) { ?x :n ?v } }",
    "{ SELECT ?x (SUM(?v) AS ?sum) (MIN(?v) AS ?low) (MAX(?v) AS ?high) { ?y :p ?x ; :n ?v } GROUP BY ?x }",
    "?x :q ?z { SELECT ?x (COUNT(DISTINCT ?v) AS ?c) (SUM(DISTINCT ?v) AS ?sum) { ?y :p ?x ; :n ?v } GROUP BY ?x }",
    "{ SELECT ?x (COUNT(?v) AS ?c) { ?y :p ?x OPTIONAL { ?y :n ?v } } GROUP BY ?x HAVING(COUNT(*) > 1) }",
    "{ SELECT ?x ?big (COUNT(*) AS ?c) { ?y :p ?x ; :n ?v } GROUP BY ?x (?v > 2 AS ?big) }",
    "{ SELECT (SUM(?v) AS ?sum) { { ?y :n ?v } UNION { ?y :m ?v } FILTER NOT EXISTS { ?y :q :a } } }",
    "{ SELECT ?x (MAX(?v) AS ?high) { ?y :p+ ?x ; :n ?v } GROUP BY ?x }",
    "{ SELECT (MAX(?c) AS ?most) { SELECT ?x (COUNT(*) AS ?c) { ?y :p ?x } GROUP BY ?x } }",
    "?x :n ?v { SELECT (AVG(?w) AS ?mean) { ?y :m ?w } } FILTER(?v > ?mean)",
    "{ SELECT ?x ?v { ?x :n ?v } ORDER BY DESC(?v) ?x LIMIT 2 OFFSET 1 }",
    "{ SELECT ?x (MAX(?w) AS ?v) { ?z :p ?x ; :n ?w } GROUP BY ?x } ?y :p ?x ; :n ?v",
    "?y :p ?x ; :q ?z . ?z :n 1 . ?y :m 2",
    "?x :n ?v . ?y :m ?w FILTER(?v = ?w)",
    "?x :n ?v . ?y :m ?w FILTER(?v + 1 < ?w && ?w <= 4)",
    "?x :n ?v FILTER NOT EXISTS { ?y :m ?w FILTER(?w * 2 = ?v) }",
    "?x :n ?v OPTIONAL { ?y :m ?w FILTER(?w = ?v) }",
    "?y :n ?v ; :m ?w BIND(?v + ?w AS ?sum) ?x :n ?sum",
    '?y :n ?v BIND(IRI(CONCAT("urn:x:", SUBSTR("abcdefgh", ?v + 1, 1))) AS ?x) FILTER NOT EXISTS { ?x :q :a }',
    "?y :p ?x ; :n ?v FILTER NOT EXISTS { ?z :p ?x ; :n ?w FILTER(?w > ?v) }",
    "?x :n ?v FILTER NOT EXISTS { ?z :m ?w FILTER(?v >= ?w) }",
]
TIMED = [
    f"{{ SELECT ?x (COUNT(*) AS ?c) {{ ?y :p ?x ; :at ?t FILTER(?t > NOW() - {WINDOW}) }} GROUP BY ?x }}",
    "{ SELECT (COUNT(*) AS ?c) { ?y :at ?t FILTER(?t <= NOW()) } }",
    f"?y :p ?x ; :at ?t BIND(NOW() - ?t AS ?age) FILTER(?age < {WINDOW})",
    f"?y :p ?x ; :at ?t FILTER(NOW() - ?t > {WINDOW})",
    "?x :at ?t FILTER(MINUTES(?t) = MINUTES(NOW()))",
]


class ChangingWorld:
    def __init__(self, seed, odd=0.0):
        self.draw, self.odd, self.graph, self.now = random.Random(seed), odd, Graph(), NOW
        self.database = open_database(None)
        self.reopen()
        for _ in range(50):
            self.graph.add(self.statement())

    def reopen(self):
        """Go on with only what is committed of the views, and with room to store many of them or only one."""
        self.journal, size = Journal(self.database), self.draw.choice([0, 1000, 1000])
        self.views = ViewCache(self.graph, self.journal.views, lambda: size)

    def commit(self):
        self.journal.commit()
        if self.draw.random() < 0.5:
            self.reopen()

    def statement(self):
        draw = self.draw
        name = draw.choice(["p", "p", "q", "n", "n", "m", "at"])
        if name == "at":
            value = time_literal(self.now + timedelta(minutes=draw.randrange(-6, 4)))
        elif name in "nm":
            value = draw.choice(ODD) if draw.random() < self.odd else integer(draw.randrange(6))
        else:
            value = draw.choice(THINGS[:3])
        return draw.choice(THINGS), f"<urn:x:{name}>", value

    def some(self, count):
        return self.draw.sample(sorted(self.graph.match(None, None, None)), count)

    def change(self):
        delta = Delta((one, False) for one in self.some(self.draw.randrange(3)) if self.graph.remove(one))
        for one in (self.statement() for _ in range(self.draw.randrange(4))):
            if self.graph.add(one):
                delta.note(one, added=True)
        for one in (*delta.triples(added=True), *delta.triples(added=False)):
            self.views.touch(one)
        if self.draw.random() < 0.4:
            self.commit()
        return delta

    def some_world(self):
        """The world itself, or now and then a forecast of it."""
        return Overlay(self.graph, [self.statement()], self.some(1)) if self.draw.random() < 0.3 else self.graph

    def evaluation(self, world=None):
        return EvaluationContext(world or self.graph, self.now, UTC, views=self.views)


def rows(solutions):
    return Counter(frozenset(it for it in solution.named.items() if it[0] != "?age") for solution in solutions)


def plainly(pattern, world, now, seed=None, given=None):
    """Solve a pattern with neither views nor narrowing."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(Scope.__init__.__kwdefaults__, "narrows", False)
        return pattern.solve(EvaluationContext(world, now, UTC), given, seed)


@pytest.mark.parametrize("text", PATTERNS)
def test_answers_stay_oxigraphs_while_the_world_changes(text):
    pattern, state = Pattern(text, PREFIXES), ChangingWorld(text)
    for _ in range(40):
        state.change()
        store, world = ox.Store(), state.some_world()
        store.extend(parsed((*triple, None) for triple in world.match(None, None, None)))
        found = store.query(f"SELECT * {{ {text} }}", prefixes=PREFIXES)
        expected = [frozenset((str(v), str(row[v])) for v in found.variables if row[v] is not None) for row in found]
        for seed in ({"?x": state.draw.choice(THINGS[:3])}, {}):
            agreeing = Counter(row for row in expected if all(seed.get(name, term) == term for name, term in row))
            assert rows(pattern.solve(state.evaluation(world), seed=seed).solutions) == agreeing
    assert any(log.state.has_views for log in state.views.logs.values()) or not ("SELECT" in text or "FILTER" in text)


@pytest.mark.parametrize("text", PATTERNS)
def test_odd_values_and_reasons_are_as_without_views(text):
    pattern, state = Pattern(text, PREFIXES), ChangingWorld(text, odd=0.08)
    for _ in range(40):
        state.change()
        world, seed = state.some_world(), state.draw.choice([{}, {"?x": THINGS[0]}])
        found, plain = pattern.solve(state.evaluation(world), seed=seed), plainly(pattern, world, NOW, seed)
        assert rows(found.solutions) == rows(plain.solutions)
        assert {frozenset(row.items()) for row, _ in found.doubts} == {frozenset(r.items()) for r, _ in plain.doubts}
        if "SELECT" in text and ":p+" not in text:
            reasons = [{frozenset(one.statements) for one in each.solutions} for each in (found, plain)]
            assert reasons[0] == reasons[1]


@pytest.mark.parametrize("text", PATTERNS)
def test_a_change_leads_to_every_solution_that_it_makes_or_ends(text):
    pattern, state = Pattern(text, PREFIXES), ChangingWorld(text, odd=0.05)
    before = set(rows(plainly(pattern, state.graph, NOW).solutions))
    for _ in range(40):
        delta = state.change()
        after = set(rows(plainly(pattern, state.graph, NOW).solutions))
        both = state.evaluation(Overlay(state.graph, delta.triples(added=False)))
        for gains, changed in ((True, after - before), (False, before - after)):
            seeds = list(pattern.seeds(both, delta, gains=gains))
            for found in (seeds, [part for seed in seeds for part in pattern.reach(both, seed, frozenset(["?x"]))]):
                assert all(any(all(seed.get(n, t) == t for n, t in row) for seed in found) for row in changed)
        before = after


@pytest.mark.parametrize("text", TIMED)
def test_the_clock_changes_a_view_and_never_before_its_alarm(text):
    pattern, state = Pattern(text, PREFIXES), ChangingWorld(text)
    changes = 0
    for _ in range(40):
        state.change()
        found = pattern.solve(state.evaluation())
        assert rows(found.solutions) == rows(plainly(pattern, state.graph, state.now).solutions)
        state.now += timedelta(seconds=(step := state.draw.choice([-45, 0, 30, 45, 60])))
        if step > 0 and rows(plainly(pattern, state.graph, state.now).solutions) != rows(found.solutions):
            changes += 1
            assert min(time for time, _ in found.alarms) <= state.now
    assert changes


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("?y :n ?v FILTER NOT EXISTS { ?z :q ?y }", "?v"),
        ("?x :q ?kind . ?y :p ?kind ; :n ?v ; :m ?w FILTER(?y != ?x)", "DESC(?v) ?w"),
        ("?x :m ?need . ?y :n ?v BIND(?v * 2 AS ?double) FILTER(?v >= ?need)", "DESC(?double)"),
    ],
)
def test_the_leading_solutions_are_the_first_of_all(text, order):
    pattern, ordering, state = Pattern(text, PREFIXES), Ordering(order, PREFIXES), ChangingWorld(text, odd=0.02)
    ranking, answered = ranking_of(pattern, ordering, frozenset(["?x"])), 0
    for _ in range(100):
        state.change()
        evaluation, given = state.evaluation(state.some_world()), {"?x": state.draw.choice(THINGS)}
        plain = plainly(pattern, evaluation.world, NOW, given=given)
        everything, bad = ordering.sort(evaluation, plain.solutions)
        if (found := ranking.leading(evaluation, given, 2)) is None:
            ranking.note_solved(evaluation, given, plain)
        else:
            first = [one.named for one in ordering.sort(evaluation, found.solutions)[0]]
            assert first[:2] == [one.named for one in everything[:2]]
            assert len(first) == len(everything) if found.is_whole else len(first) >= 2
            assert not bad
            answered += bool(first)
    assert answered > 10
