"""A plan pays an invoice, and leaves the status to the accounts."""

import pytest

from bdi_engine import Agent

PREFIXES = """
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix : <https://example.org/> .
"""
AGENT = """
:Clerk a bdi:Agent .
:balance a owl:FunctionalProperty .
:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open ; :currency :EUR" .
:Transfer a bdi:Plan ; bdi:addresses :Pay ;
    eng:context "?i :amount ?a . :Account :balance ?b BIND(?b - ?a AS ?rest)" ;
    eng:tasks ( [ eng:assert "MARK :Account :balance ?rest" ] ) .
"""


def export(balance, status):
    return f"{PREFIXES} :Account :balance {balance} . :a :status :{status} ; :currency :EUR ; :amount 900 ."


@pytest.mark.parametrize("mark", ["?i :paid true .", "[] :settles ?i .", ""])
@pytest.mark.parametrize(
    ("balance", "status", "right"), [(999, "Open", 99), (100, "Open", 100), (999, "Paid", 999), (99, "Paid", 99)]
)
def test_the_debit_counts_for_as_long_as_the_export_calls_the_invoice_open(tmp_path, mark, balance, status, right):
    (tmp_path / "agent.ttl").write_text(PREFIXES + AGENT.replace("MARK", mark))
    with Agent(tmp_path / "agent.ttl", now="2026-05-01") as agent:
        agent.load(text=export(1000, "Open"), source="accounts")
        agent.run()
        agent.now = "2026-05-10"
        agent.load(text=export(balance, status), source="accounts")
        assert [row.b for row in agent.query("SELECT ?b { :Account :balance ?b }")] == [right]
