"""Guardrails see what rules and axioms would make of an effect, and wait for what is not known."""

import pytest

from tests.stories import make_agent, statuses, tell, values

CLERK = """
:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i a :Invoice" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ; eng:context "?i :amount ?a" ;
    eng:tasks ( [ eng:call "pay" ; eng:assert "?i a :Paid ; :paid ?a ; :from :account" ] ) .
"""
PAY = "@action\ndef pay(i) -> None: ...\n"
HOLD = '[] a eng:Rule ; eng:when "?i :risk ?r FILTER(?r > 5)" ; eng:then "?i a :Held" .'
NOT_HELD = ":S sh:targetClass :Paid ; sh:not [ sh:class :Held ] ."
TOTAL = """[] a eng:Rule ; eng:when "{ SELECT (SUM(?a) AS ?t) { ?i :paid ?a } }" ; eng:then ":account :spent ?t" .
:S sh:targetNode :account ; sh:property [ sh:path :spent ; sh:maxInclusive 100 ] ."""
INVOICES = ":a a :Invoice ; :amount 60 . :b a :Invoice ; :amount 70 ."


def paid(report):
    return [call.arguments["i"][-1] for call in report.calls]


@pytest.mark.parametrize(
    "guardrail",
    [
        TOTAL,
        ":paid rdfs:subPropertyOf :cost . :S sh:targetObjectsOf :cost ; sh:maxInclusive 65 .",
        ":from owl:inverseOf :pays . :S sh:targetNode :account ; sh:property [ sh:path :pays ; sh:maxCount 1 ] .",
        """[] a eng:Rule ; eng:when "?i a :Invoice FILTER NOT EXISTS { ?i a :Paid }" ; eng:then ":account :owes ?i" .
        :S sh:targetNode :account ; sh:property [ sh:path :owes ; sh:minCount 1 ] .""",
    ],
    ids=["sum", "subproperty", "inverse", "withdrawn"],
)
def test_a_violation_that_would_be_derived_stops_the_call(tmp_path, guardrail):
    with make_agent(tmp_path, CLERK + guardrail, PAY) as agent:
        tell(agent, INVOICES)
        report = agent.run()
        assert paid(report) == ["a"]
        assert "(:S); no other option was left." in report.problems[0]
        assert agent.validate().ok


def test_what_would_be_derived_can_satisfy_a_shape(tmp_path):
    shape = ":from rdfs:range :Account . :S sh:targetObjectsOf :from ; sh:class :Account ."
    with make_agent(tmp_path, CLERK + shape, PAY) as agent:
        tell(agent, INVOICES)
        assert paid(agent.run()) == ["a", "b"]


@pytest.mark.parametrize(
    "guardrail",
    [
        NOT_HELD,
        ":S sh:targetClass :Held ; sh:property [ sh:path :paid ; sh:maxCount 0 ] .",
        ':S sh:targetClass :Paid ; sh:sparql [ sh:select "SELECT $this { $this a :Held }" ] .',
        """[] a eng:Rule ; eng:when "?i :risk ?r FILTER(?r <= 5)" ; eng:then "?i a :Cleared" .
        :S sh:targetClass :Paid ; sh:class :Cleared .""",
        """[] a eng:Rule ; eng:when "?i :risk ?r FILTER(?r > 9)" ; eng:then "?i a :Insured" .
        :S sh:targetClass :Paid ; sh:or ( [ sh:not [ sh:class :Held ] ] [ sh:class :Insured ] ) .""",
        """[] a eng:Rule ; eng:when "?i :paid ?a ; :risk ?r BIND(?a * ?r AS ?e)" ; eng:then "?i :exposure ?e" .
        :S sh:targetClass :Paid ; sh:property [ sh:path :exposure ; sh:maxInclusive 500 ] .""",
    ],
    ids=["absence", "target", "query", "presence", "one of two", "computed"],
)
def test_a_desire_waits_for_an_unknown_conclusion_that_a_shape_reads(tmp_path, guardrail):
    options = {"folder": tmp_path, "turtle": CLERK + HOLD + guardrail, "actions": PAY, "store": tmp_path / "store"}
    with make_agent(**options) as agent:
        tell(agent, INVOICES + ":a :risk 'high' . :b :risk 1 .")
        assert paid(agent.run()) == ["b"]
        assert statuses(agent, ":a") == ["pending"]
        assert 'cannot be judged. a has as its risk the text "high"' in str(agent.why_not(":a"))
    with make_agent(**options) as agent:
        assert paid(agent.run()) == []
        tell(agent, INVOICES + ":a :risk 2 . :b :risk 1 .")
        assert paid(agent.run()) == ["a"]


def test_an_unknown_conclusion_that_makes_no_difference_stops_nothing(tmp_path):
    with make_agent(tmp_path, CLERK + HOLD + ":S sh:targetClass :Paid ; sh:class :Invoice .", PAY) as agent:
        tell(agent, INVOICES + ":a :risk 'high' .")
        assert paid(agent.run()) == ["a", "b"]


def test_nothing_is_added_to_a_limited_sum_that_is_unknown(tmp_path):
    with make_agent(tmp_path, CLERK + TOTAL, PAY) as agent:
        tell(agent, INVOICES + ":old :paid '9,50' .")
        assert paid(agent.run()) == []
        tell(agent, INVOICES + ":old :paid 9.50 .")
        assert paid(agent.run()) == ["a"]
        assert values(agent, ":account :spent ?x") == [69.5]


def test_a_later_task_waits_too(tmp_path):
    clerk = CLERK.replace("( [", '( [ eng:assert "?i a :Seen" ] [')
    with make_agent(tmp_path, clerk + HOLD + NOT_HELD, PAY) as agent:
        tell(agent, INVOICES + ":a :risk 'high' .")
        assert paid(agent.run()) == ["b"]
        assert '"high"' in str(agent.status())
        tell(agent, INVOICES + ":a :risk 2 .")
        assert paid(agent.run()) == ["a"]


def test_nan_under_a_limit_does_not_end_the_desire(tmp_path):
    with make_agent(tmp_path, CLERK + ":S sh:targetObjectsOf :paid ; sh:maxInclusive 100 .", PAY) as agent:
        tell(agent, INVOICES.replace("60", "'NaN'^^xsd:double"))
        assert paid(agent.run()) == ["b"]
        tell(agent, INVOICES)
        assert paid(agent.run()) == ["a"]


def test_a_rule_about_a_result_does_not_stop_the_call_that_gives_it(tmp_path):
    clerk = CLERK.replace(":from :account", ":fee ?fee") + (
        '[] a eng:Rule ; eng:when "?i :fee ?f FILTER(?f < 5)" ; eng:then "?i a :Cheap" .'
        ":S sh:targetClass :Paid ; sh:class :Cheap ."
    )
    with make_agent(tmp_path, clerk, "@action\ndef pay(i): return {'fee': 1}\n") as agent:
        tell(agent, INVOICES)
        assert paid(agent.run()) == ["a", "b"]
