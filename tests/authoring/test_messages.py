from pathlib import Path

import pytest

from bdi_engine import Agent, DefinitionError, InputError

TYPES = """
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict
from uuid import UUID
from pydantic import BaseModel, BeforeValidator, RootModel
from rdflib import URIRef
class Bank: pass
class Row(TypedDict): a: int
class Model(BaseModel): a: int
@dataclass
class Line: a: int
"""


def goal(when='"?x a :T"', task='eng:assert "?x :done true"'):
    return f""":Do a bdi:Goal ; eng:forEach "?x" ;
        eng:when {when} .
        :It a bdi:Plan ; bdi:addresses :Do ; eng:tasks ( [ {task} ] ) ."""


@pytest.mark.parametrize(
    ("when", "hint"),
    [
        ('"?x :code "DE" "', "Put the whole string in triple quotes"),
        ('"?x :code ?c FILTER(REGEX(?c, ".*"))"', "Put the whole string in triple quotes"),
        ("'?x :code ?c FILTER(?c='DE')'", "Put the whole string in triple quotes"),
        ('"""?x :code "DE""""', "put a space between them"),
        ('"?x :code ?c .\n ?x a :T"', "several lines goes in triple quotes"),
    ],
)
def test_a_quote_inside_a_pattern_gets_a_hint(write, when, hint):
    with pytest.raises(DefinitionError, match=hint):
        Agent(write(goal(when)))


def test_another_syntax_error_gets_no_such_hint(write):
    with pytest.raises(DefinitionError) as raised:
        Agent(write(goal('"?x a :T" eng:achieved "?x a :U"')))
    assert "triple quotes" not in str(raised.value)


@pytest.mark.parametrize("kind", ["list[str]", "dict", "tuple[int, int] | set[int]", "Bank", "Row", "Model", "Line"])
def test_a_parameter_that_can_never_be_filled_is_a_fault(write, kind):
    with pytest.raises(DefinitionError, match=r"in the action pay, x has the type .* which no RDF value can fill"):
        Agent(write(goal(task='eng:call "pay"'), f"{TYPES}@action\ndef pay(x: {kind}): pass"))


@pytest.mark.parametrize(
    "parameters",
    [
        *(
            f"x: {kind}"
            for kind in ("Any", "object", "Path", "UUID", "URIRef", "date", "Literal['a']", "RootModel[str]")
        ),
        "x: str | list[str]",
        "x: Annotated[list[str], BeforeValidator(str.split)]",
        "x, bank: Bank = Bank()",
    ],
)
def test_one_that_can_be_filled_or_need_not_be_is_none(write, parameters):
    with Agent(write(goal(task='eng:call "pay"'), f"{TYPES}@action\ndef pay({parameters}): pass")) as agent:
        assert agent.status().totals["pending"] == 0


@pytest.mark.parametrize("name", ["shop.owl", "shop.owx"])
@pytest.mark.parametrize("iri", ["", 'ontologyIRI="https://example.org/shop"'])
def test_owl_xml_is_refused_by_name(name, iri):
    parts = '<Declaration><Class IRI="#Order"/></Declaration>'
    Path(name).write_text(f'<Ontology xmlns="http://www.w3.org/2002/07/owl#" {iri}>{parts}</Ontology>')
    with Agent() as agent, pytest.raises(InputError, match="this is OWL/XML"):
        agent.load(name)


def test_sentences_say_a_value_once_and_know_a_verb_from_a_plural(write, tell):
    when = """'''?x :buyer ?p1 ; :approver ?p2 ; :items ?n FILTER(?p1 = ?p2) FILTER(?n = 2)
        FILTER NOT EXISTS { ?delivery :delivers "PO-1" }'''"""
    with Agent(write(goal(when))) as agent:
        tell(agent, ':a :buyer "ann" ; :approver "ann" ; :items 2 .')
        agent.run()
        told = str(agent.explain(":a"))
    for words in ('p1 and p2 are both "ann".', "n is 2.", 'some delivery delivers "PO-1"', "has items 2"):
        assert words in told
