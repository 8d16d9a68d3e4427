"""Values that are readable but of the wrong type, oddly written, or ill formed where nobody names their subject."""

from decimal import Decimal

import pytest

from bdi_engine import DefinitionError
from tests.stories import make_agent, statuses, tell, values

GOAL = ':Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i a :Invoice" .'
IMPORTS = """
from datetime import date
from decimal import Decimal
from typing import Annotated
from pydantic import BeforeValidator, Field
"""


def clerk(folder, context="?i :amount ?a", annotation="Decimal", more="", plan="", **options):
    turtle = f"""{GOAL} :Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:priority 1 ; eng:context "{context}" ; {plan}
        eng:tasks ( [ eng:call "pay" ; eng:assert "?i a :Paid" ] ) . {more}"""
    return make_agent(folder, turtle, f"{IMPORTS}@action\ndef pay(a: {annotation}) -> None: ...\n", **options)


def amounts(report):
    return [Decimal(call.arguments["a"]) for call in report.calls]


@pytest.mark.parametrize(
    ("annotation", "bad", "good"),
    [
        ("Decimal", "'250,00'", "'250.00'"),
        ("Annotated[Decimal, Field(gt=0)] | None", ":unknown", "250"),
        ("int", "2.5", "2.0"),
        ("date", "'1 May'", "'2026-05-01'"),
    ],
)
def test_a_value_of_another_type_than_the_action_takes_is_waited_for(tmp_path, annotation, bad, good):
    fallback = ':WriteOff a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?i a :Lost" ] ) .'
    with clerk(tmp_path, annotation=annotation, more=fallback) as agent:
        tell(agent, f":i a :Invoice ; :amount {bad} .")
        assert "which the action pay cannot take as" in agent.run().problems[0]
        assert statuses(agent, ":i") == ["pending"]
        tell(agent, f":i a :Invoice ; :amount {good} .")
        assert len(agent.run().calls) == 1
        assert values(agent, "?x a :Lost") == []


def test_an_action_may_read_text_in_its_own_way(tmp_path):
    with clerk(tmp_path, annotation="Annotated[Decimal, BeforeValidator(lambda t: t.replace(',', '.'))]") as agent:
        tell(agent, ":i a :Invoice ; :amount '250,50' .")
        assert len(agent.run().calls) == 1


def test_a_subgoal_has_its_own_variables(tmp_path):
    outer = """:Close a bdi:Goal ; eng:forEach "?a" ; eng:when "?a :lists ?any" .
    :Each a bdi:Plan ; bdi:addresses :Close ; eng:context "?a :lists ?i" ; eng:tasks ( [ eng:subgoal :Pay ] ) ."""
    with clerk(tmp_path, more=outer) as agent:
        tell(agent, ":batch :lists :i . :i :amount 5 .")
        assert amounts(agent.run()) == [5]


def test_a_json_number_typed_as_decimal_is_a_number(tmp_path):
    amount = '{"@value": 250.5, "@type": "http://www.w3.org/2001/XMLSchema#decimal"}'
    text = f'{{"@context": {{"@vocab": "https://example.org/"}}, "@id": "u:i", "@type": "Invoice", "amount": {amount}}}'
    with clerk(tmp_path, "?i :amount ?a FILTER(?a < 300)") as agent:
        agent.load(text=text, source="erp", input_format="jsonld")
        assert amounts(agent.run()) == [Decimal("250.5")]
        assert values(agent, "?i :amount ?a FILTER(?a > 250) BIND(?a * 2 AS ?x)") == [501]


@pytest.mark.parametrize(
    ("function", "result"),
    [("ABS", "2.5000000000000000000001"), ("ROUND", -3), ("CEIL", -2), ("FLOOR", -3), ("xsd:integer", -2)],
)
def test_functions_of_a_very_long_number(tmp_path, function, result):
    with clerk(tmp_path, f"?i :amount ?n BIND({function}(?n) AS ?a)") as agent:
        tell(agent, ":i a :Invoice ; :amount -2.5000000000000000000001 .")
        assert amounts(agent.run()) == [Decimal(result)]
        assert values(agent, f"?i :amount ?n BIND({function}(?n) AS ?x)") == [Decimal(result)]


def test_a_thing_among_prices_is_not_the_lowest(tmp_path):
    with clerk(tmp_path, "?i :offer ?a . ?a :price ?p", "str", plan='eng:orderBy "?p" ;') as agent:
        tell(agent, ":i a :Invoice ; :offer :x, :y . :x :price 5 . :y :price :OnRequest .")
        report = agent.run()
        assert not report.calls
        assert "y has as its price the thing" in report.problems[0]


@pytest.mark.parametrize("absent", ["?any :alarm true", ":site a :Closed"])
def test_an_ill_formed_value_of_any_subject_is_not_absent(tmp_path, absent):
    rule = '[] a eng:Rule ; eng:when "?any :alarm true" ; eng:then ":site a :Closed" .' * ("Closed" in absent)
    options = {"context": f"?i :amount ?a FILTER NOT EXISTS {{ {absent} }}", "more": rule, "store": tmp_path / "store"}
    with clerk(tmp_path, **options) as agent:
        tell(agent, ":sensor :alarm 'True'^^xsd:boolean .", "sensors")
    with clerk(tmp_path, **options) as agent:
        tell(agent, ":i a :Invoice ; :amount 5 .")
        report = agent.run()
        assert not report.calls
        assert "sensor has as its alarm" in report.problems[0]
        tell(agent, ":sensor :alarm false .", "sensors")
        assert amounts(agent.run()) == [5]


def test_a_time_of_day_in_the_hour_that_comes_twice_is_reached_once(tmp_path):
    turtle = """:Flush a bdi:Goal ; eng:repeats true ; eng:when "FILTER(xsd:time(NOW()) >= '02:30:00'^^xsd:time)" .
    :Do a bdi:Plan ; bdi:addresses :Flush ; eng:tasks ( [ eng:call "flush" ] ) ."""
    times = ["25T02:10:00+02", "25T02:40:00+02", "25T02:10:00+01", "25T02:40:00+01", "26T02:10:00+01", "26T02:40:00+01"]
    with make_agent(tmp_path, turtle, "@action\ndef flush() -> None: ...\n", timezone="Europe/Berlin") as agent:
        calls = []
        for time in times:
            agent.now = f"2026-10-{time}:00"
            calls.append(len(agent.run().calls))
        assert calls == [0, 1, 0, 0, 0, 1]


@pytest.mark.parametrize("shape", ["sh:not [ sh:class :Piad ]", "sh:property [ sh:path :holds ; sh:maxCount 0 ]"])
def test_a_guardrail_that_forbids_a_misspelt_name_is_refused(tmp_path, shape):
    rule = '[] a eng:Rule ; eng:when "?i :risk 9" ; eng:then "?i :hold true" .'
    with pytest.raises(DefinitionError, match="the guardrail depends on the absence of"):
        clerk(tmp_path, more=f"{rule} :S sh:targetClass :Invoice ; {shape} .")
