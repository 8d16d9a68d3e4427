"""Files that trip up RDF tools, through the commands."""

import json
from pathlib import Path

import pyoxigraph as ox
import pytest

from tests.cli.calling import AT_NOW, CLERK, INPUTS, balance, bdi, desires, exported, payments, refused, rows, stored


@pytest.mark.parametrize(("name", "text"), [("notepad.ttl", "Café Zoë"), ("entities.rdf", "Café")])
def test_byte_order_marks_encodings_and_entities(name, text):
    bdi("load", INPUTS / name)
    assert [statement.object.value for statement in exported()] == [text]


def test_relative_iris_resolve_against_the_file():
    bdi("load", INPUTS / "relative.ttl")
    (statement,) = exported()
    assert statement.subject.value == f"{INPUTS.as_uri()}/relative.ttl#room"
    assert statement.object.value == f"{INPUTS.as_uri()}/floors.ttl#second"


@pytest.mark.parametrize("name", ["out.ttl", "out.trig", "out.nt", "out.nq", "out.rdf", "out.jsonld"])
def test_literals_come_out_as_they_went_in(name):
    bdi("load", INPUTS / "literals.ttl")
    bdi("export", "-o", name)
    given = set(ox.parse(path=INPUTS / "literals.ttl"))
    assert len(given) == 6
    assert set(ox.parse(path=name)) == given


def test_reloading_blank_nodes_doubles_nothing():
    for load in range(3):
        # A comment changes the bytes, so that the statements themselves are compared.
        Path("order.ttl").write_bytes((INPUTS / "blank-nodes.ttl").read_bytes() + b"#" * (load // 2))
        assert ("no news" in bdi("load", "order.ttl").out) == (load > 0)
        assert len(exported()) == 11
        assert len(rows("SELECT ?line { ex:order ex:line ?line }")) == 2


def test_named_graphs_are_seen_once_and_named_in_explanations():
    bdi("load", INPUTS / "graphs.trig")
    assert len(exported()) == len(rows("SELECT * { ?s ?p ?o }", "--scope", "world")) == 2
    explanation = bdi("explain", "pump").out
    assert "monday" in explanation
    assert "tuesday" in explanation


def test_dates_and_times_with_and_without_zones_compare():
    bdi("run", CLERK, INPUTS / "dates.ttl", *AT_NOW)
    assert (sorted(payments()), balance()) == (["A", "B", "C"], 930)
    assert "D" not in desires()


def test_a_value_that_cannot_be_compared_is_named_and_the_rest_goes_on():
    lines = bdi("run", CLERK, INPUTS / "text-for-number.ttl", *AT_NOW, expect=1).out.splitlines()
    assert payments() == ["C"]
    for words in (("A", "amount", "250,00"), ("B", "due", "16/05/2026")):
        assert any(all(word in line for word in words) for line in lines)


def test_a_remote_context_is_refused_until_a_local_copy_is_given():
    address = "http://127.0.0.1:9/context.jsonld"
    message = refused("load", INPUTS / "remote-context.jsonld")
    assert address in message
    assert "--context" in message
    Path("copy.json").write_text(json.dumps({"@context": {"name": "https://example.org/name"}}))
    bdi("load", INPUTS / "remote-context.jsonld", "--context", f"{address}=copy.json")
    assert [statement.object.value for statement in exported()] == ["Corner shop"]


def test_the_address_of_a_context_may_hold_an_equals_sign():
    Path("copy.json").write_text(json.dumps({"@context": {"name": "https://example.org/name"}}))
    Path("shop.jsonld").write_text(json.dumps({"@context": "http://127.0.0.1:9/c?v=2", "name": "Corner shop"}))
    assert "1 new statement" in bdi("load", "shop.jsonld", "--context", "http://127.0.0.1:9/c?v=2=copy.json").out


def test_a_misleading_extension_is_refused_until_the_format_is_named():
    message = refused("load", INPUTS / "turtle-inside.owl")
    assert "not RDF/XML" in message
    assert "--input-format" in message
    assert "1 new statement" in bdi("load", INPUTS / "turtle-inside.owl", "--input-format", "turtle").out


def test_a_schema_gives_consequences_and_its_contradiction_is_found():
    bdi("load", INPUTS / "schema.ttl")
    assert ("p1",) in rows("SELECT ?x { ?x a ex:Machine }")
    assert len(exported()) < len(exported("--inferred")) <= len(exported("--owl-rl"))
    for options in ([], ["--owl-rl"], [INPUTS / "schema.ttl"], [INPUTS / "schema.ttl", "--owl-rl"]):
        lines = bdi("validate", *options, expect=1).out.splitlines()
        assert any(all(word in line for word in ("p2", "Machine", "Room")) for line in lines)


def test_nothing_of_a_broken_file_goes_in():
    bdi("load", INPUTS / "notepad.ttl")
    before = stored()
    assert "broken.ttl, line 4" in refused("load", INPUTS / "broken.ttl")
    assert stored() == before
