"""A misspelt class is refused however a pattern negates it."""

import pytest

from bdi_engine import Agent, BdiError

AGENT = """
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix ex: <https://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:Clerk a bdi:Agent .
ex:TooDear a eng:Rule ; eng:when "?i ex:amount ?a FILTER(?a > 500)" ; eng:then "?i a ex:Blocked" .
ex:Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i ex:amount ?amount" .
ex:Transfer a bdi:Plan ; bdi:addresses ex:Pay ; eng:context "FILTER NOT EXISTS { TEST }" ;
    eng:tasks ( [ eng:assert "?i ex:paid true" ] ) .
"""


@pytest.mark.parametrize(
    "test",
    [
        "?i a/rdfs:subClassOf* ex:Blocked",
        "?i a ?kind FILTER(?kind = ex:Blocked)",
        "?i a ?kind FILTER(?kind IN (ex:Disputed, ex:Blocked))",
        "VALUES ?kind { ex:Disputed ex:Blocked } ?i a ?kind",
    ],
)
def test_a_misspelt_class_is_refused_and_the_right_one_is_not(tmp_path, test):
    file = tmp_path / "agent.ttl"
    file.write_text(AGENT.replace("TEST", test))
    Agent(file).close()
    file.write_text(AGENT.replace("TEST", test.replace("Blocked", "Bloked")))
    with pytest.raises(BdiError, match="did you mean ex:Blocked"):
        Agent(file)
