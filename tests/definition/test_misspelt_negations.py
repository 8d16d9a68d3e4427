"""A test for the absence of a misspelt name would always pass, so it is refused."""

import pytest

from bdi_engine import DefinitionError
from tests.stories import make_agent

AGENT = """
:R a eng:Rule ; eng:when "?i :late true" ; eng:then "?i :hold :Bank ; a :Penalty, :GradeA ; :level1 1 ; :locked 1" .
:Penalty rdfs:subClassOf :Suspect .
:G a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" .
:P a bdi:Plan ; bdi:addresses :G ; eng:context "{}" ; eng:tasks ( [ eng:assert "?i :paidOn 1" ] ) .
"""


@pytest.mark.parametrize(
    ("absent", "meant"),
    [
        *((f":{name} ?h", ":hold") for name in ("holds", "Hold", "hlod", "ohld", "hld", "holt", "hoold")),
        *((f"<{space}hold> ?h", ":hold") for space in ("http://example.org/", "https://example.org#")),
        ("<https://exmaple.org/hold> ?h", ":hold"),
        (":paid_on ?d", ":paidOn"),
        (":supplier/:holds+ ?h", ":hold"),
        ("a :Penalties", ":Penalty"),
        ("a :Suspekt", ":Suspect"),
        (":hold :Bnak", ":Bank"),
    ],
)
def test_the_fault_names_what_was_meant_and_a_declaration_that_lifts_it(tmp_path, absent, meant):
    turtle = AGENT.format(f"FILTER NOT EXISTS {{ ?i {absent} }}")
    with pytest.raises(DefinitionError, match=rf"did you mean {meant}\?") as refusal:
        make_agent(tmp_path, turtle)
    make_agent(tmp_path, turtle + str(refusal.value).rpartition("agent file: ")[2])


@pytest.mark.parametrize(
    "turtle",
    [
        AGENT.format("?i :status ?s MINUS { ?i :holds ?h }"),
        AGENT.format("OPTIONAL { ?i :holds ?h } FILTER(!BOUND(?h))"),
        AGENT.format("{ SELECT (COUNT(*) AS ?n) { ?i :holds ?h } } FILTER(?n = 0)"),
        AGENT.format("").replace("[ ", '[ eng:requires "FILTER(!EXISTS { ?i :holds ?h })" ; '),
        AGENT.format("") + '[] a eng:Rule ; eng:when "?i a :X MINUS { ?i :holds ?h }" ; eng:then "?i a :Y" .',
    ],
)
def test_every_kind_of_negation_is_checked(tmp_path, turtle):
    with pytest.raises(DefinitionError, match="absence of :holds"):
        make_agent(tmp_path, turtle)


@pytest.mark.parametrize("absent", [":hold ?h", ":blocked 1", ":level2 1", "a :GradeB", "a :Hold", ":disputed true"])
def test_other_names_are_left_to_the_data(tmp_path, absent):
    make_agent(tmp_path, AGENT.format(f"FILTER NOT EXISTS {{ ?i {absent} }}"))
