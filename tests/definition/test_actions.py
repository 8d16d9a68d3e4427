import os
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Literal

import pydantic
import pyoxigraph as ox
import pytest
import rdflib

from bdi_engine.definition.actions import Action, ActionFailed, action, load_actions, results_of
from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import DefinitionError
from bdi_engine.rdf.terms import XSD, integer, literal

ZONE = timezone(timedelta(hours=2))
AGENT = """
ex:Clerk a bdi:Agent ; eng:actions <actions.py> .
ex:Settle a bdi:Goal ; eng:forEach "?invoice" ; eng:when "?invoice ex:due ?due" .
ex:Pay a bdi:Plan ; bdi:addresses ex:Settle ; eng:context "?invoice ex:amount ?amount" ;
    eng:tasks ( [ eng:call "transfer" ; eng:assert "?invoice ex:note RESULT" ] ) .
"""


@pytest.fixture
def load(write):
    def load(code, result="?amount", folder="a", more=""):
        write(f"{folder}/actions.py", code)
        return load_actions(read_agent(write(f"{folder}/agent.ttl", AGENT.replace("RESULT", result) + more)))

    return load


def taking(annotation):
    def function(value):
        return value

    function.__annotations__["value"] = annotation
    return Action("pay", action(function))


@pytest.mark.parametrize(
    ("annotation", "term", "expected"),
    [
        (Decimal, integer(250), Decimal(250)),
        (Decimal | None, literal("2.50"), Decimal("2.50")),
        (float, literal("2.5", XSD.decimal), 2.5),
        (str, "<urn:a>", "urn:a"),
        (str, integer(42), "42"),
        (date, literal("2026-05-15", XSD.date), date(2026, 5, 15)),
        (datetime, literal("2026-05-15", XSD.date), datetime(2026, 5, 15, tzinfo=ZONE)),
        (timedelta, literal("PT2H", XSD.duration), timedelta(hours=2)),
        (rdflib.URIRef, "<urn:a>", rdflib.URIRef("urn:a")),
        (ox.NamedNode, "<urn:a>", ox.NamedNode("urn:a")),
        (int | None, None, None),
    ],
)
def test_arguments_take_the_annotated_type(annotation, term, expected):
    value = taking(annotation).prepare({"?value": term} if term else {}, ZONE)["value"]
    assert (type(value), value) == (type(expected), expected)


@pytest.mark.parametrize(
    ("annotation", "term"),
    [
        (Decimal, literal("250,00")),
        (int, literal("2.5", XSD.decimal)),
        (int, literal("true", XSD.boolean)),
        (datetime, integer(20260515)),
        (timedelta, integer(30)),
        (timedelta, literal("P1M", XSD.duration)),
        (Annotated[Decimal, pydantic.Field(gt=0)], integer(-1)),
        (Literal["EUR"], literal("USD")),
        (rdflib.URIRef, literal("urn:a")),
        (str, None),
    ],
)
def test_an_argument_that_does_not_fit_fails_before_the_call(annotation, term):
    with pytest.raises(ActionFailed, match=r"pay was not called: \?value"):
        taking(annotation).prepare({"?value": term} if term else {}, ZONE)


def test_a_call_is_filled_by_name_and_the_function_stays_itself():
    @action(idempotent=True)
    def pay(invoice, /, idempotency_key, currency="EUR"):
        return invoice, idempotency_key, currency

    loaded = Action("pay", pay)
    assert (loaded.policy.idempotent, loaded.parameters) == (True, ("invoice", "currency"))
    arguments = loaded.prepare({"?invoice": "<urn:a>", "?idempotency_key": '"forged"', "?other": '"x"'}, ZONE)
    assert loaded.invoke(arguments, "key") == pay("urn:a", "key") == ("urn:a", "key", "EUR")


def test_results_become_canonical_terms():
    returned = {
        "text": "urn:a",
        "iri": rdflib.URIRef("urn:a"),
        "node": ox.NamedNode("urn:a"),
        "word": rdflib.Literal("oui", lang="fr"),
        "sum": Decimal("1.50"),
        "nothing": None,
    }
    assert results_of(None) == {}
    assert results_of(returned) == {
        "?text": '"urn:a"',
        "?iri": "<urn:a>",
        "?node": "<urn:a>",
        "?word": '"oui"@fr',
        "?sum": literal("1.5", XSD.decimal),
    }


@pytest.mark.parametrize(
    "returned", ["R-1", False, {"a b": 1}, {1: 1}, {"a": [1]}, {"a": rdflib.BNode()}, {"a": rdflib.URIRef("a> <b")}]
)
def test_other_results_are_refused(returned):
    with pytest.raises(ValueError, match="action"):
        results_of(returned)


@pytest.mark.parametrize(
    ("code", "result", "told"),
    [
        ("@action\ndef transfr(): ...", "1", "task 1 of ex:Pay: eng:call 'transfer' names no action (did you mean tr"),
        ("def transfer(): ...", "1", "put @action above it"),
        ("@action\ndef transfer(:", "1", "actions.py, line 3: SyntaxError"),
        ("import no_such_module", "1", "actions.py, line 2: importing it raised ModuleNotFoundError"),
        ("raise SystemExit(0)", "1", "line 2: importing it raised SystemExit"),
        ("@action('pay')\ndef transfer(): ...", "1", "write @action or"),
        ("@action\ndef transfer(): yield", "1", "it uses yield"),
        ("@action\ndef transfer(amount: 'Money'): ...", "1", "the annotation of amount"),
        ("@action\ndef transfer(amont): ...", "1", "needs ?amont, which nothing binds (did you mean ?amount?)"),
        ("@action\ndef transfer(due): ...", "1", "only eng:when binds"),
        ("@action\ndef transfer() -> None: ...", "?receipt", "eng:assert uses ?receipt, which nothing binds"),
        ("@action\ndef transfer(): ...", "?amont", "did you mean ?amount?"),
        ("@action\ndef transfer(): return {'receipt': 1}", "?reciept", "did you mean ?receipt?"),
        (
            "import typing\n@action\ndef transfer() -> typing.TypedDict('R', {'receipt': str}): ...",
            "?number",
            "Bound here: ?amount ?invoice ?receipt",
        ),
    ],
)
def test_a_fault_in_the_actions_is_named(load, code, result, told):
    with pytest.raises(DefinitionError) as caught:
        load(code, result)
    assert told in str(caught.value)


@pytest.mark.parametrize(("body", "result"), [("...", "?receipt"), ("return {'amounts': 2}", "?amounts")])
def test_a_call_may_bind_new_names(load, body, result):
    assert set(load(f"@action\ndef transfer(invoice, note=None) -> dict: {body}", result)) == {"transfer"}


def test_each_agent_gets_its_own_siblings_as_they_are_now(load, write):
    code = "import bank\n@action\ndef transfer(): return bank.NAME"
    seen = []
    for folder, name in (("a", "one"), ("a", "two"), ("b", "six"), ("a", "two")):
        os.utime(write(f"{folder}/bank.py", f"NAME = {name!r}"), (0, 0))
        seen.append(load(code, folder=folder)["transfer"])
    assert [loaded.invoke({}, "key") for loaded in seen] == ["one", "two", "six", "two"]


def test_two_files_may_share_an_action_but_not_a_name(load, write):
    code, more = "@action\ndef transfer(): ...", "ex:Clerk eng:actions <more.py> ."
    write("a/more.py", "from actions import transfer")
    assert set(load(code, more=more)) == {"transfer"}
    write("a/more.py", code)
    with pytest.raises(DefinitionError, match="another action of this name"):
        load(code, more=more)
