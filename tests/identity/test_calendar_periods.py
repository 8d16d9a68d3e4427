"""A goal for each month or year acts once in it, though the clocks change."""

import pytest

from bdi_engine import Agent

AGENT = """
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix ex: <https://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:Tenant a bdi:Agent .
ex:Rent a bdi:Goal ; eng:forEach "?period" ; eng:when "BIND(xsd:KIND(NOW()) AS ?period)" .
ex:Transfer a bdi:Plan ; bdi:addresses ex:Rent ; eng:tasks ( [ eng:assert "[] ex:pays ?period" ] ) .
"""


@pytest.mark.parametrize("kind", ["gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay"])
def test_a_period_is_one_period_across_a_clock_change(tmp_path, kind):
    (tmp_path / "agent.ttl").write_text(AGENT.replace("KIND", kind))
    payments = []
    for now in ("2026-11-01T00:30:00-04:00", "2026-11-01T23:30:00-05:00", "2027-01-02T12:00:00-05:00"):
        with Agent(tmp_path / "agent.ttl", store=tmp_path / "store", now=now, timezone="America/New_York") as agent:
            agent.run()
            payments.append(len(agent.query("SELECT ?payment { ?payment ex:pays ?period }")))
    assert payments == [1, 1, 2]
