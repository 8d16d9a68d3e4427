"""A guardrail compares as patterns do, and lets nothing through that it cannot compare."""

import pytest

from tests.stories import make_agent, tell, values

SETTER = """
:Set a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :asked ?value" .
:Do a bdi:Plan ; bdi:addresses :Set ; eng:context "?x :asked ?value" ; eng:tasks ( [ eng:assert "?x :set ?value" ] ) .
"""
NAN, ILL = "'NaN'^^xsd:double", "'lots'^^xsd:integer"


def on_set(constraint):
    return f":S sh:targetSubjectsOf :set ; sh:property [ sh:path :set ; {constraint} ] ."


def select(pattern):
    return f':S sh:targetSubjectsOf :set ; sh:sparql [ sh:select """SELECT $this {{ {pattern} }}""" ] .'


@pytest.fixture
def check(tmp_path):
    def check(shape, allowed, forbidden, limit=0):
        asked = [*allowed, *forbidden]
        with make_agent(tmp_path, SETTER + shape, timezone="Europe/Rome") as agent:
            tell(agent, " ".join(f":n{n} :asked {value} ; :limit {limit} ." for n, value in enumerate(asked)))
            report = agent.run()
            assert [asked[int(name[1:])] for name in values(agent, "?x :set ?v")] == allowed
            assert agent.validate().ok
            return str(report)

    return check


AT_MOST = {
    "range": lambda limit: on_set(f"sh:maxInclusive {limit}"),
    "pair": lambda _: on_set("sh:lessThanOrEquals :limit"),
    "not": lambda limit: on_set(f"sh:not [ sh:minExclusive {limit} ]"),
    "not or": lambda limit: on_set(f"sh:not [ sh:or ( [ sh:minExclusive {limit} ] [ sh:class :C ] ) ]"),
    "or": lambda limit: on_set(f"sh:or ( [ sh:maxInclusive {limit} ] [ sh:class :C ] )"),
    "xone": lambda limit: on_set(f"sh:xone ( [ sh:minExclusive {limit} ] [ sh:minLength 0 ] )"),
    "qualified": lambda limit: on_set(f"sh:qualifiedValueShape [ sh:minExclusive {limit} ] ; sh:qualifiedMaxCount 0"),
    "query": lambda _: select("$this :set ?v ; :limit ?most FILTER(?v > ?most)"),
    "query not": lambda _: select("$this :limit ?most FILTER NOT EXISTS { $this :set ?v FILTER(?v <= ?most) }"),
    "component": lambda limit: (
        f""":S sh:targetObjectsOf :set ; :most {limit} .
        :C sh:parameter [ sh:path :most ] ; sh:validator [ sh:ask "ASK {{ FILTER($value <= $most) }}" ] ."""
    ),
}


@pytest.mark.parametrize("form", AT_MOST)
@pytest.mark.parametrize(
    ("limit", "allowed", "forbidden"),
    [
        ("21.3", ["21.3e0", "21", "'3'^^xsd:byte"], ["21.31e0", NAN, ILL, "'5'", ":five", "true"]),
        (
            "'PT2H'^^xsd:duration",
            ["'PT120M'^^xsd:dayTimeDuration"],
            ["'PT10H'^^xsd:dayTimeDuration", "'P1M'^^xsd:duration", "'1h'^^xsd:duration", "1"],
        ),
        (
            "'2026-05-31T22:00:00Z'^^xsd:dateTime",
            ["'2026-06-01'^^xsd:date", "'2026-06-01T00:00:00'^^xsd:dateTime"],
            ["'2030-01-01'^^xsd:date", "'2026-05-31T22:00:00-01:00'^^xsd:dateTime", "'2026-02-30'^^xsd:date"],
        ),
        ("'2029'^^xsd:gYear", ["'2026'^^xsd:gYear", "'2029Z'^^xsd:gYear"], ["'2030'^^xsd:gYear", "'26'^^xsd:gYear"]),
        ("'16:00:00Z'^^xsd:time", ["'18:00:00'^^xsd:time"], ["'18:00:01'^^xsd:time", "'25:00:00'^^xsd:time"]),
    ],
    ids=["number", "duration", "time", "year", "time of day"],
)
def test_a_limit_means_the_same_however_it_is_written(check, form, limit, allowed, forbidden):
    check(AT_MOST[form](limit), allowed, forbidden, limit)


@pytest.mark.parametrize(
    ("constraint", "allowed", "forbidden"),
    [
        ("sh:in ( 1 'auto' )", ["1.0e0", "'auto'"], ["2", "'off'", ILL]),
        ("sh:not [ sh:in ( 0 'off' ) ]", ["1", "'on'"], ["0.0e0", "'off'", NAN]),
        ("sh:not [ sh:hasValue 0 ]", ["1"], ["0.0e0", "'0'"]),
        ("sh:disjoint :limit", ["1"], ["0.0e0", ILL]),
        ("sh:equals :limit", ["0.0e0"], ["1"]),
        ("sh:or ( [ sh:maxInclusive 5 ] [ sh:hasValue 'auto' ] )", ["5", "'auto'"], ["6", "'off'", NAN]),
        ("sh:not [ sh:datatype xsd:integer ]", ["'x'"], ["1", ILL]),
        ("sh:datatype xsd:double", ["1.5e0"], [NAN, "1"]),
        ("sh:pattern '^[a-z$]+$' ; sh:flags 'i'", ["'Ab$'"], ["'ab\\n'", "'a1'"]),
        ("sh:languageIn ( 'en' )", ["'a'@en", "'a'@en-GB"], ["'a'@eng", "'a'"]),
        ("sh:minLength 2 ; sh:maxLength 3 ; sh:nodeKind sh:BlankNodeOrLiteral", ["'ab'"], ["'a'", "'abcd'", "<u:a>"]),
        ("sh:maxInclusive 5 ; sh:severity :Critical", ["5"], ["6"]),
    ],
)
def test_other_constraints(check, constraint, allowed, forbidden):
    check(on_set(constraint), allowed, forbidden)


def test_a_query_calculates_as_patterns_do(check):
    shape = select("$this :set ?end ; :limit ?start FILTER(?end > ?start + 'PT2H'^^xsd:duration)")
    check(shape, ["'2026-06-01T00:00:00Z'^^xsd:dateTime"], ["'2026-06-02'^^xsd:date", "3"], "'2026-06-01'^^xsd:date")


def test_the_value_that_does_not_compare_is_named(check):
    report = check(on_set("sh:lessThan :limit"), [], ["1"], "'ten'")
    assert 'must be less than its :limit (:S), which cannot be checked with "ten"' in report
