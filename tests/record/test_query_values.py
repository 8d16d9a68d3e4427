"""A query compares, calculates and sorts as a goal does, and names the values that it cannot use."""

import json
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from bdi_engine import Agent
from bdi_engine.errors import BadValueWarning
from tests.cli.calling import bdi

pytestmark = pytest.mark.filterwarnings("ignore::bdi_engine.errors.BadValueWarning")

NOW = "2026-03-29T09:00:00Z"  # the clocks change in Rome
PREFIXES = """@prefix : <http://e/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
"""
THIRD, SPECK, HUGE = "0.3333333333333333333333333333", "0.0000000000000000000025", "99999999999999999999999"
EXACT = ["0", "1", "-7", "3", "1.19", "0.1", "-0.5", "0.123456789012345678", "100000.5", "9223372036854775807"]
EXACT += ["9223372036854775808", THIRD, THIRD + "4", "-" + THIRD, SPECK, HUGE, "-" + HUGE, HUGE + ".5"]
NUMBERS = [*EXACT, "1.5e0", "1e-1", "1.19e0", "1e30"]
TIMES = [f'"2026-03-{day}"^^xsd:date' for day in ("28", "29", "29Z", "29+02:00", "30+02:00")]
TIMES += [f'"2026-03-29T{time}"^^xsd:dateTime' for time in ("00:00:00", "11:00:00", "09:00:00Z", "00:00:00+01:00")]
CLOCK_TIMES = [f'"{time}"^^xsd:time' for time in ("11:00:00", "09:00:00Z", "10:30:00+02:00", "08:00:00")]
SPANS = [f'"{span}"^^xsd:dayTimeDuration' for span in ("P1D", "PT11H", "-PT2H")] + ['"P1M"^^xsd:duration']
BAD = ['"1.5E0"^^xsd:decimal', '"many"^^xsd:integer', '"250"', '"NaN"^^xsd:double', '"2026-02-30"^^xsd:date', ":thing"]
COMPARISONS = ("<", "<=", "=", "!=", ">=", ">")


def world_of(*values, **options):
    agent = Agent(now=NOW, timezone="Europe/Rome", **options)
    agent.load(text=PREFIXES + "".join(f":x{n} :v {value} .\n" for n, value in enumerate(values)), source="values")
    return agent


def number(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(["?a", "?b", "?a", "?b", rng.choice(NUMBERS)])
    a, b = number(rng, depth - 1), number(rng, depth - 1)
    forms = [f"({a} {operator} {b})" for operator in "+-*/"]
    return rng.choice([*forms, *forms, f"(-({a}))", f"COALESCE({a}, {b})", f"IF({a} < 1, {b}, 2)", f"ABS({a})"])


def moment(rng, depth):
    start = rng.choice(["?a", "?b", "?a", "?b", "NOW()", "xsd:date(NOW())", "xsd:date(?a)", rng.choice(TIMES)])
    return f"{start} {rng.choice('+-')} {rng.choice(SPANS)}" if rng.random() < 0.3 else start


def clock_time(rng, depth):
    return rng.choice(["?a", "?b", rng.choice(CLOCK_TIMES)])


def condition(rng, operand, depth=1):
    a, b = operand(rng, 2), operand(rng, 1)
    if not depth or rng.random() < 0.6:
        forms = [f"{a} {name} {b}" for name in COMPARISONS]
        others = {number: f"isNumeric({a})", moment: f"({a}) - ({b}) > {rng.choice(SPANS)}"}
        listed = f"{a} {rng.choice(['IN', 'NOT IN'])} ({b}, {operand(rng, 0)})"
        return rng.choice([*forms, listed, others.get(operand, listed)])
    left, right = (condition(rng, operand, depth - 1) for _ in "ab")
    return rng.choice([f"{left} && {right}", f"{left} || {right}", f"!({left})"])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("operand", "values"), [(number, NUMBERS), (moment, TIMES), (clock_time, CLOCK_TIMES)])
def test_a_query_finds_what_a_goal_finds(tmp_path, operand, values, seed):
    rng = random.Random(seed)
    pairs = [[rng.choice(values), rng.choice(values)] for _ in range(30)]
    pairs += [rng.sample([bad, rng.choice(values)], 2) for bad in BAD]
    sound = {f"http://e/x{n}" for n in range(30)}
    tests = [condition(rng, operand) for _ in range(40)]
    forms = ("FILTER({})", "FILTER({})", "BIND({} AS ?r) FILTER(?r)")
    patterns = [f"?x :a ?a ; :b ?b {rng.choice(forms).format(test)}" for test in tests]
    goals = "".join(
        f""":G{n} a bdi:Goal ; eng:forEach "?x" ; eng:when '''{pattern}''' ; eng:achieved "?x :met :G{n}" .
        :P{n} a bdi:Plan ; bdi:addresses :G{n} ; eng:tasks ( [ eng:assert "?x :met :G{n}" ] ) .\n"""
        for n, pattern in enumerate(patterns)
    )
    (tmp_path / "agent.ttl").write_text(f"{PREFIXES} :Agent a bdi:Agent .\n{goals}")
    with Agent(tmp_path / "agent.ttl", now=NOW, timezone="Europe/Rome") as agent:
        facts = "".join(f":x{n} :a {a} ; :b {b} .\n" for n, (a, b) in enumerate(pairs))
        agent.load(text=PREFIXES + facts, source="pairs")
        agent.run()
        for n, pattern in enumerate(patterns):
            met = {row.x for row in agent.query(f"SELECT ?x {{ ?x :met :G{n} }}")}
            answer = agent.query(f"SELECT ?x {{ {pattern} }}")
            found = {row.x for row in answer}
            assert met <= found, (pattern, [pairs[int(x[10:])] for x in met - found])
            # A row that is in neither this answer nor the opposite one was not judged, and the answer must say so.
            opposite = {row.x for row in agent.query(f"SELECT ?x {{ ?x :a ?a ; :b ?b FILTER(!({tests[n]})) }}")}
            assert not found & opposite, pattern
            assert len(found | opposite) == len(pairs) or answer.bad_values or "COALESCE" in pattern, pattern
            if operand is not number or "/" not in pattern:  # a query has INF where a goal has no quotient
                extra = (found - met) & sound
                assert not extra or answer.bad_values or "P1M" in pattern, (pattern, extra)


@pytest.mark.parametrize("seed", range(3))
def test_orders_and_aggregates_are_exact(seed):
    values = random.Random(seed).choices(EXACT, k=25)
    numbers = sorted(map(Decimal, values))
    with world_of(*values) as agent:
        assert [row.v for row in agent.query("SELECT ?v { ?x :v ?v } ORDER BY ?v")] == numbers
        top = "SELECT ?v { { SELECT DISTINCT ?v { ?x :v ?v } ORDER BY DESC(?v) LIMIT 3 } }"
        assert {row.v for row in agent.query(top)} == set(sorted(set(numbers))[-3:])
        (row,) = agent.query("SELECT (MIN(?v) AS ?a) (MAX(?v) AS ?b) (SUM(?v) AS ?c) (AVG(?v) AS ?d) { ?x :v ?v }")
        total = sum(map(Fraction, numbers))
        assert (row.a, row.b, Fraction(row.c)) == (numbers[0], numbers[-1], total)
        assert abs(Fraction(row.d) - total / 25) < Fraction(1, 10**18)
        (row,) = agent.query("SELECT (SUM(DISTINCT ?v) AS ?c) { ?x :v ?v }")
        assert Fraction(row.c) == sum(map(Fraction, set(numbers)))


def test_averages_can_be_calculated_with():
    with world_of(10, 10, 11) as agent:
        gross = "AVG(?v) * 1.19"
        (row,) = agent.query(f"SELECT ({gross} AS ?g) (1.5 / AVG(?v) AS ?q) {{ ?x :v ?v }} HAVING ({gross} > 12)")
        assert (round(row.g, 4), round(row.q, 4)) == (Decimal("12.2967"), Decimal("0.1452"))
        assert agent.query(f"SELECT (COALESCE({gross}, 0) AS ?g) {{ ?x :v ?v }}")[0].g == row.g


def test_a_missing_value_is_left_out_of_an_aggregate():
    with world_of(10, 11) as agent:
        query = "SELECT (SUM(?v) AS ?s) (MAX(?v) AS ?m) { VALUES ?x { :x0 :x1 :none } OPTIONAL { ?x :v ?v } }"
        assert agent.query(query)[0] == (21, 11)


def test_dates_and_times_sort_in_the_agents_zone():
    times = ['"2026-05-14T21:00:00Z"^^xsd:dateTime', '"2026-05-15"^^xsd:date', '"2026-05-14T23:00:00Z"^^xsd:dateTime']
    with world_of(*times, '"2026-05-15T01:30:00"^^xsd:dateTime') as agent:
        assert [row.x[-1] for row in agent.query("SELECT ?x { ?x :v ?v } ORDER BY DESC(?v)")] == list("3210")
        assert len(agent.query("CONSTRUCT { ?x :last true } { ?x :v ?v } ORDER BY DESC(?v) LIMIT 1")) == 1
        assert agent.query("SELECT ?x { ?x :v ?v { SELECT (MAX(?t) AS ?v) { [] :v ?t } } }")[0].x[-1] == "3"


def test_a_day_is_one_date_across_a_change_of_the_clocks():
    with world_of('"2026-03-29T01:00:00+01:00"^^xsd:dateTime', '"2026-03-29T12:00:00+02:00"^^xsd:dateTime') as agent:
        days = (
            "SELECT DISTINCT ?day { { ?x :v ?v BIND(xsd:date(?v) AS ?day) } UNION { BIND(xsd:date(NOW()) AS ?day) } }"
        )
        assert len(agent.query(days)) == 1


@pytest.mark.parametrize("bad", ['"many"^^xsd:integer', '"250"', '"NaN"^^xsd:double', '"2026-02-30"^^xsd:date'])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?x { ?x :v ?v FILTER(?v > 1) }",
        "ASK { ?x :v ?v FILTER(?v = 250) }",
        "CONSTRUCT { ?x :big true } { ?x :v ?v FILTER NOT EXISTS { ?x :v ?w FILTER(?w < 1) } }",
        "SELECT ?x { ?x :v ?v BIND(?v * 2 > 1 AS ?big) }",
        "SELECT ?x { ?x :v ?v } ORDER BY DESC(?v) LIMIT 1",
        "SELECT (MAX(?v) AS ?most) { ?x :v ?v }",
        "SELECT ?x { ?x :v ?v } GROUP BY ?x HAVING (SUM(?v) > 1)",
    ],
)
def test_a_bad_value_is_named(query, bad):
    with world_of(2, 3, bad) as agent:
        for at in (None, None, NOW):  # the second time, the rewrite is a kept one
            with pytest.warns(BadValueWarning, match="1 value could not be compared.*:x2 :v"):
                assert agent.query(query, at=at).bad_values[0][:2] == ("<http://e/x2>", "<http://e/v>")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("{ ?x :v ?v FILTER(?v > 2 && isNumeric(?v)) }", 1),
        ("{ ?x :v ?v FILTER(?v > 2) FILTER(?x != :x2) }", 1),
        ("{ ?x :v ?v FILTER(?v > 2) FILTER NOT EXISTS { ?x :v 'soon' } }", 1),
        ("{ ?x :v ?v . ?x :v ?w . VALUES ?w { 2 3 } FILTER(?v > 2) }", 1),
        ("{ ?x :v ?v FILTER(?v > 2 || ?x = :x2) }", 2),
        ("{ ?x :v ?v FILTER(?v = 'soon') }", 1),
        ("{ ?x :v ?v OPTIONAL { ?x :w ?w } FILTER(?w > 2) }", 0),
        ("{ ?x ?p ?v FILTER(?v > 2) }", 1),
        ("{ ?x ?p ?v } ORDER BY ?v", 3),
    ],
)
def test_a_value_that_does_not_bear_on_the_answer_is_not_named(where, rows):
    with world_of(2, 3, '"soon"') as agent:
        answer = agent.query(f"SELECT ?x {where}", scope="world")
        assert (len(answer), answer.warning) == (rows, None)


def test_a_long_list_and_deep_patterns_can_fall_back():
    with world_of(1, THIRD, '"soon"') as agent:
        listed = ", ".join(map(str, range(2, 20_000)))
        assert len(agent.query(f"SELECT ?x {{ ?x :v ?v FILTER(?v IN ({listed}, {THIRD})) }}")) == 1
        deep = "?x :v ?v FILTER(?v < 2) FILTER EXISTS {" * 20 + "}" * 20
        assert len(agent.query(f"SELECT ?x {{ {deep} }}")) == 2


def test_a_random_number_is_drawn_once_for_a_row():
    with world_of(*range(200)) as agent:
        assert len(agent.query("SELECT ?x { ?x :v ?v FILTER(FLOOR(RAND() * 2 + ?v * 0) IN (0, 1)) }")) == 200


def test_the_command_gives_the_rows_and_names_the_rest(tmp_path):
    decimal = {"@type": "http://www.w3.org/2001/XMLSchema#decimal", "@value": "1.5 E0"}
    things = [{"@id": f"http://e/x{n}", "http://e/v": value} for n, value in enumerate([1, decimal, *"abcdef"])]
    (tmp_path / "world.jsonld").write_text(json.dumps(things))
    store = ("--store", tmp_path / "store")
    bdi("load", tmp_path / "world.jsonld", *store)
    outcome = bdi("query", "SELECT ?x { ?x <http://e/v> ?v FILTER(?v < 2) }", "--format", "csv", *store, expect=1)
    assert outcome.out.split() == ["x", "http://e/x0"]
    assert outcome.err.startswith("The answer may be incomplete: 7 values could not be compared")
    assert '<http://e/x1> <http://e/v> "1.5 E0"^^xsd:decimal' in outcome.err
    assert "and 2 more" in outcome.err
