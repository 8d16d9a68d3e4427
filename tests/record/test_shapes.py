"""A mutation for every constraint of every shape, which pyshacl and the compiled checks must judge alike."""

import pytest

from bdi_engine.errors import RecordError
from bdi_engine.rdf.oxigraph import graph_in
from bdi_engine.rdf.terms import RDF, SH, XSD, literal
from bdi_engine.record.checker import check_nodes, faults
from bdi_engine.record.conformance import by_compiled_shapes, by_pyshacl, graph_of, shape_faults
from bdi_engine.record.ontology import read_shipped
from bdi_engine.record.shapes import Shapes
from bdi_engine.record.views import shown, shown_record
from bdi_engine.record.vocabulary import BDI, DEFINITION, ENG, RECORD
from tests.record.stores import triples_of

STRANGER, OTHER = "<urn:test:stranger>", "<urn:test:other>"
EARLY, LATE = (literal(f"{year}-01-01T00:00:00Z", XSD.dateTime) for year in (2000, 2100))
# Constraints on a whole node, each with the change that breaks it.
WHOLE = {
    "<urn:bdi-engine:shape:Load>": {ENG.origin: ('"load"',), ENG.mode: ()},
    "<urn:bdi-engine:shape:Effect>": {ENG.origin: ('"effect"',), ENG.isEffectOf: ()},
    "<urn:bdi-engine:shape:DesireEnd>": {ENG.status: ('"achieved"',), BDI.hasValidity: (STRANGER,)},
}


def mutations(name):
    """Each constraint as (class, shape, constraint, the values that break it)."""
    shapes = graph_of(read_shipped(f"shapes/{name}.ttl"))
    for owner, _, kind in shapes.match(None, SH.targetClass, None):
        for constraint in shapes.describe(owner).keys() - {RDF.type, SH.targetClass, SH.property, SH.message}:
            yield kind, owner, constraint, WHOLE[owner]
        for shape in shapes.objects(owner, SH.property):
            path = shapes.value(shape, SH.path)
            for constraint in shapes.describe(shape).keys() - {SH.path}:
                values = {SH.minCount: (), SH.maxCount: (STRANGER, OTHER), SH.nodeKind: ('"text"',)}
                change = {path: values.get(constraint, (STRANGER,))}
                if constraint == SH.lessThanOrEquals:
                    change = {path: (LATE,), shapes.value(shape, constraint): (EARLY,)}
                yield kind, shape, constraint, change


def as_stored(change, graph):
    """The same change, made to what is stored where the property is only shown."""
    if ENG.startsAt in change:
        for time, node in ((EARLY, "<urn:test:early>"), (LATE, "<urn:test:late>")):
            graph.create(node, {RDF.type: (BDI.TimeInstant,), BDI.time: (time,)})
        return {BDI.hasStartTime: ("<urn:test:late>",), BDI.hasEndTime: ("<urn:test:early>",)}
    if change.get(BDI.isMentalStateOf):
        graph.create("<urn:test:process>", {BDI.isProcessedBy: change[BDI.isMentalStateOf]})
        return {BDI.isGeneratedBy: ("<urn:test:process>",)}
    if change in ({BDI.isMentalStateOf: ()}, {BDI.isJustifiedBy: ()}):
        return change | {BDI.isGeneratedBy: ()}
    return change


def test_a_real_record_conforms(payables):
    record = list(shown_record(payables))
    assert len(record) == len(set(record))
    assert not [*by_pyshacl(record, "record"), *by_compiled_shapes(record, "record")]


def test_every_mutation_of_a_real_record_is_caught_by_both(payables):
    record, definition = graph_in(payables, RECORD), graph_in(payables, DEFINITION)
    samples = {kind: node for node, _, kind in record.match(None, RDF.type, None)}
    samples[ENG.Deliberation] = samples[BDI.IntentionProcess]
    expected = set()
    for number, (kind, shape, constraint, change) in enumerate(mutations("record")):
        mutant = f"<urn:test:mutant-{number}>"
        description = {**record.describe(samples.get(kind, STRANGER)), RDF.type: (kind,), **as_stored(change, record)}
        record.create(mutant, {predicate: values for predicate, values in description.items() if values})
        expected.add((mutant, shape, constraint))

    written_out = [*shown(record), *shown(definition)]
    verdicts = set(by_pyshacl(written_out, "record"))
    assert len(expected) > 250
    assert expected <= {violation[:3] for violation in verdicts}
    assert set(by_compiled_shapes(written_out, "record")) == verdicts
    messages = Shapes(read_shipped("shapes/record.ttl")).message
    assert set(faults(record, definition, record.new.items())) == {(v.node, messages(v)) for v in verdicts}


def test_no_screen_lets_a_lone_mutant_through(payables, monkeypatch):
    record, definition = graph_in(payables, RECORD), graph_in(payables, DEFINITION)
    sound = {node: record.describe(node) for node, _, _ in record.match(None, RDF.type, None)}
    samples = {description[RDF.type][0]: description for description in sound.values()}
    samples[ENG.Deliberation] = samples[BDI.IntentionProcess]
    for number, (kind, _, _, change) in enumerate(mutations("record")):
        mutant = f"<urn:test:mutant-{number}>"
        description = {**samples.get(kind, {}), RDF.type: (kind,), **as_stored(change, record)}
        record.create(mutant, {predicate: values for predicate, values in description.items() if values})
        batch, found = [*sound.items(), (mutant, record.describe(mutant))], []
        for least in (0, 10**6):
            monkeypatch.setattr("bdi_engine.record.shapes._WORTH_SCREENING", least)
            found.append(set(faults(record, definition, batch)))
        assert found[0] == found[1] != set()


def test_every_mutation_of_another_tools_document_is_caught_by_both():
    document, expected = [], set()
    for number, (kind, shape, constraint, change) in enumerate(mutations("bdi")):
        mutant = f"<urn:test:mutant-{number}>"
        document += [(mutant, RDF.type, kind), *((mutant, p, value) for p in change for value in change[p])]
        expected.add((mutant, shape, constraint))
    verdicts = set(by_pyshacl(document, "bdi"))
    assert expected <= {violation[:3] for violation in verdicts}
    assert set(by_compiled_shapes(document, "bdi")) == verdicts


def test_text_that_its_datatype_forbids_is_a_fault():
    document = triples_of(':t a bdi:TimeInstant ; bdi:time "2026-02-30T00:00:00Z"^^xsd:dateTime .')
    assert list(by_compiled_shapes(document, "record")) == list(by_pyshacl(document, "record"))
    assert "which is no valid xsd:dateTime" in next(shape_faults(document, "record"))[1]


@pytest.mark.parametrize(
    ("kind", "predicate", "values", "message"),
    [
        (BDI.Intention, BDI.fulfills, (), "has no bdi:fulfills"),
        (BDI.Intention, BDI.specifies, (STRANGER,), "has bdi:specifies <urn:test:stranger>, which is no bdi:Plan"),
        (BDI.Desire, ENG.status, ('"done"',), 'which is not "pending" or'),
        (BDI.Justification, RDF.type, (), "which is no bdi:Justification"),
        (BDI.Belief, BDI.motivates, (STRANGER,), "stores bdi:motivates, which is only ever shown"),
    ],
)
def test_a_broken_node_is_refused(payables, kind, predicate, values, message):
    record, definition = graph_in(payables, RECORD), graph_in(payables, DEFINITION)
    record.replace(min(record.subjects(RDF.type, kind)), predicate, *values)
    with pytest.raises(RecordError) as raised:
        check_nodes(
            record, definition, [(node, record.describe(node)) for node, _, _ in record.match(None, RDF.type, None)]
        )
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "shape",
    [
        "sh:targetClass :T ; sh:property [ sh:path :p ; sh:pattern 'x' ]",
        "sh:targetClass :T ; sh:property [ sh:path [ sh:inversePath :p ] ; sh:minCount 1 ]",
        "sh:targetClass :T ; sh:closed true",
        "sh:targetNode :n ; sh:class :T",
    ],
)
def test_what_cannot_be_compiled_is_refused(shape):
    with pytest.raises(ValueError, match="cannot compile"):
        Shapes(triples_of(f":S {shape} ."))
