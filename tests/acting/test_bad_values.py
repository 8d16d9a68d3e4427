"""NaN, huge numbers and ill-formed literals make a desire wait. They never end it, and never stop a run."""

import random

import pytest

from tests.stories import make_agent, statuses, tell, values

HUGE = "9" * 400
BAD = ['"NaN"^^xsd:double', '"1,5"^^xsd:decimal', '"yes"^^xsd:boolean', '"2026-02-30"^^xsd:date', "9" * 5000]
ODD = [
    *(*BAD, HUGE, f"-{HUGE}.5", f"0.{'0' * 400}1", "1e308", "1e999999", "-1e999", "1e-999", "0", "-1", '""', ":thing"),
    *(f'"{text}"^^xsd:dateTime' for text in ("9999-12-31T23:59:59-14:00", "0001-01-01T00:00:00+14:00", "12026-01-01")),
    *(f'"{text}"^^xsd:date' for text in ("9999-12-31", "0001-01-01", "0000-01-01", "2026-05-15+25:00")),
    *(f'"{text}"^^xsd:duration' for text in ("P999999999D", "-P999999999D", f"P{HUGE}Y", "P2000000Y", f"PT{HUGE}S")),
    *('"25:00:00"^^xsd:time', '"07:00:00"^^xsd:time', '"x"^^:unknown', '"x"@en', "[]", "1", "2.5e0"),
]
EXPRESSIONS = [
    *(f"?v {operator} ?w" for operator in ("+", "-", "*", "/", "<", "=", "!=")),
    *(f"{name}(?v)" for name in ("-", "!", "ABS", "ROUND", "YEAR", "HOURS", "TZ", "STRLEN", "isNumeric")),
    *(f"xsd:{name}(?v)" for name in ("integer", "decimal", "double", "boolean", "date", "time", "dateTime")),
    *("?v", "?v IN (1, ?w)", "?v * 1.5e0", "NOW() + ?v > ?w", "NOW() - ?v < ?w", "?v > NOW()", "SUBSTR('a', ?v, ?w)"),
    "?v * 'P1D'^^xsd:duration",
    "xsd:date(NOW() + ?v)",
]
ACTIONS = """
from decimal import Decimal

@action
def plain(v): ...
@action
def as_float(v: float): ...
@action
def as_decimal(v: Decimal): ...
@action
def as_text(v: str): ...
"""


def goal(when="", extra="", context="", plan="", task="", first=""):
    return f""":v a owl:FunctionalProperty .
        :G a bdi:Goal ; eng:forEach "?i" ; eng:when "?i a :Job . {when}" {extra} .
        :P a bdi:Plan ; bdi:addresses :G ; eng:context "{context}" {plan} ;
            eng:tasks ( {first} [ eng:assert "?i a :Done" {task} ] ) ."""


USES = {
    "comparison": goal(when="?i :v ?v FILTER(?v > 0)"),
    "inequality": goal(context="?i :v ?v FILTER(?v != 5)"),
    "truth": goal(context="FILTER NOT EXISTS { ?i :v ?v FILTER(!?v) }"),
    "cast": goal(context="?i :v ?v FILTER(xsd:boolean(?v))"),
    "list": goal(context="?i :v ?v FILTER(?v NOT IN (5, :none))"),
    "member": goal(context="?i :v ?v FILTER(5 NOT IN (4, ?v))"),
    "constant": goal(context="FILTER NOT EXISTS { ?i :v 5 }"),
    "order": goal(context="?i :v ?v", plan='; eng:orderBy "?v"'),
    "max": goal(context="{ SELECT (MAX(?v) AS ?m) { ?i :v ?v } }"),
    "sum": goal(context="{ SELECT (SUM(?v) AS ?m) { ?i :v ?v } }"),
    "requires": goal(task='; eng:requires "?i :v ?v FILTER(?v * 2 > 0)"'),
}
SIZED_USES = {
    "urgency": goal(when="?i :v ?v", extra='; eng:urgency "?v"'),
    "deadline": goal(when="?i :v ?v", extra="; eng:deadline \"NOW() + ?v * 'P1D'^^xsd:duration\""),
    "argument": goal(context="?i :v ?v", task='; eng:call "plain"'),
    "float": goal(task='; eng:requires "?i :v ?v" ; eng:call "as_float"'),
    "later": goal(first='[ eng:waitFor "?i :v ?v" ]', task='; eng:call "as_decimal"'),
}
CASES = [(use, bad) for use in USES for bad in BAD[:3]]
CASES += [(use, bad) for use in SIZED_USES for bad in (*BAD, HUGE, "1e999")]


@pytest.mark.parametrize(("use", "bad"), CASES, ids=lambda text: text[:12])
def test_a_bad_value_holds_up_only_its_own_desire_and_only_until_it_is_mended(tmp_path, use, bad):
    agent = make_agent(tmp_path, (USES | SIZED_USES)[use], ACTIONS)
    tell(agent, f":bad a :Job ; :v {bad} . :good a :Job ; :v 1 .")
    assert not agent.run().ok
    assert not agent.run().ok
    assert values(agent, "?x a :Done") == ["good"]
    assert "cannot be compared" in str(agent.why_not(":bad"))
    assert "cannot be compared" in str(agent.status())
    tell(agent, ":bad a :Job ; :v 1 . :good a :Job ; :v 1 .")
    assert agent.run().ok
    assert statuses(agent, ":bad") == ["achieved"]


def test_an_action_that_asks_for_text_can_report_a_bad_value(tmp_path):
    agent = make_agent(tmp_path, goal(context="?i :v ?v", task='; eng:call "as_text"'), ACTIONS)
    tell(agent, f":bad a :Job ; :v {BAD[0]} .")
    assert agent.run().ok
    assert statuses(agent, ":bad") == ["achieved"]


def test_nan_between_two_readings_does_not_end_a_hot_spell(tmp_path):
    agent = make_agent(tmp_path, goal(when="?i :v ?v FILTER(?v > 26)", extra="; eng:repeats true"))
    for reading, count in (("31", 1), (BAD[0], 1), ("31", 1), ("20", 1), ("31", 2)):
        tell(agent, f":attic a :Job ; :v {reading} .")
        agent.run()
        assert len(statuses(agent, ":attic")) == count


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_no_literal_stops_a_run_or_an_explanation(tmp_path, expression):
    draw, read = random.Random(expression), "?i :v ?v ; :w ?w"
    computed = f"{read} BIND({expression} AS ?r)"
    uses = [
        goal(when=read, extra=f'; eng:urgency "{expression}"'),
        goal(when=read, extra=f'; eng:deadline "{expression}"'),
        goal(context=f"{read} FILTER({expression})"),
        goal(context=f"{{ SELECT (MIN(?r) AS ?a) (AVG(?r) AS ?b) {{ {computed.replace('?i', '?j')} }} }}"),
        goal(context=f"{computed} . ?i :w|:v ?u", plan='; eng:orderBy "?r ?u"', task='; eng:call "plain"'),
    ]
    for use in draw.sample(uses, 2):
        agent = make_agent(tmp_path, use, ACTIONS, timezone=draw.choice(["America/New_York", "Asia/Tokyo"]))
        tell(agent, "".join(f":j{n} a :Job ; :v {v} ; :w {draw.choice(ODD)} ." for n, v in enumerate(ODD)))
        str(agent.run()), str(agent.status())
        for n in draw.sample(range(len(ODD)), 3):
            str(agent.why_not(f":j{n}")), str(agent.explain(f":j{n}"))
        assert set(values(agent, "?d a bdi:Desire ; eng:status ?x")) <= {"achieved", "pending"}


@pytest.mark.parametrize("use", ["comparison", "inequality"])
@pytest.mark.parametrize("way_out", [":bad a :Job ; :v 1 .", ":bad a :Job .", f":bad :v {BAD[0]} ."])
def test_a_standing_bad_value_is_reported_by_every_run_and_process_until_it_no_longer_matters(tmp_path, use, way_out):
    with make_agent(tmp_path, USES[use], store=tmp_path / "store") as agent:
        tell(agent, f":bad a :Job ; :v {BAD[0]} .")
        problems = agent.run().problems
        tell(agent, ":good a :Job ; :v 1 .", "other")
        assert agent.run().problems == problems != []
    with make_agent(tmp_path, USES[use], store=tmp_path / "store") as agent:
        assert agent.run().problems == problems
        tell(agent, way_out)
        assert agent.run().ok
        assert "cannot be compared" not in str(agent.status())
    with make_agent(tmp_path, USES[use], store=tmp_path / "store") as agent:
        assert agent.run().ok
