import shutil
from datetime import timedelta

import pytest

from bdi_engine.definition.reading import read_agent, restore_definition
from bdi_engine.rdf.terms import RDF, SH, XSD, Namespace, is_blank
from bdi_engine.record.vocabulary import BDI
from tests.needs import ROOT, shared

EX = Namespace("https://example.org/")

AGENT = '''
<> a owl:Ontology ; owl:imports <parts/plans.ttl>, <https://example.org/remote> ;
    rdfs:seeAlso [ ex:file <notes.md> ] .
ex:Buyer a bdi:Agent ; eng:actions <actions.py> ; eng:shapes <limits.ttl> ; ex:budget 10.50 ;
    rdfs:comment """Buys
things""" .
ex:Buy a bdi:Goal ; rdfs:label "Kaufen"@de, "Buy it"@en ; eng:forEach "?item, ?site" ;
    eng:when """?site ex:needs ?item .
        ?item ex:by ?due""" ;
    eng:urgency 0.90 ; eng:deadline "?due" ; eng:repeats true ; eng:show "?item ex:note ?n", "?site ex:note ?n" .
ex:Item a owl:Class, sh:NodeShape ; rdfs:subClassOf ex:Thing ; sh:property [ sh:path ex:size ; sh:in ( 1 2 ) ] .
'''
PLANS = """
@prefix ex: <https://example.org/other#> . @prefix my: <https://example.org/> .
<> owl:imports <../agent.ttl> .
my:Order a bdi:Plan ; bdi:addresses my:Buy ; eng:priority 2 ; eng:needsApproval true ;
    eng:context "?offer ex:for ?item ; ex:price ?price" ; eng:orderBy "?price" ;
    eng:tasks ( [ eng:call "order" ; eng:undo [ eng:call "cancel" ] ; my:costs 1 ] my:Receive ) .
my:Borrow a bdi:Plan ; bdi:addresses my:Buy ; eng:tasks ( my:Receive ) .
my:Receive eng:waitFor "?item a my:Delivered" ; eng:timeout "PT48H"^^xsd:duration .
"""


@pytest.fixture
def agent(write):
    write("a/actions.py", "raise SystemExit('reading an agent file must not import this')")
    write("a/limits.ttl", "ex:Limit sh:targetNode ex:Buyer ; sh:property [ sh:path ex:budget ; sh:minInclusive 0.0 ] .")
    write("a/parts/plans.ttl", PLANS)
    return write("a/agent.ttl", AGENT)


def test_the_definition_is_typed_and_outlives_its_files(agent):
    read = read_agent(agent)
    assert read.action_files == (agent.parent / "actions.py",)
    assert read.skipped_imports == ("https://example.org/remote",)
    shutil.rmtree(agent.parent)
    definition = restore_definition(read.definition.stored)

    goal = definition.goals[EX.Buy]
    assert (goal.label, goal.for_each, goal.repeats, len(goal.show)) == ("Buy it", ("?item", "?site"), True, 2)
    assert (goal.urgency.text, goal.deadline.reads) == (f'"0.9"^^{XSD.decimal}', {"?due"})
    order, borrow = goal.plans
    assert (order.priority, order.needs_approval, borrow.priority, borrow.needs_approval) == (2, True, 0, False)
    assert order.context.tree.elements[0].predicate == "<https://example.org/other#for>"
    assert definition.prefixes["ex"] == EX.base_iri
    first, second = order.tasks
    assert (first.iri, first.undo.iri, first.undo.call) == (EX["Order-task-1"], EX["Order-task-1-undo"], "cancel")
    assert second.timeout.delta == timedelta(days=2)
    assert (definition.version, definition.triples) == (read.definition.version, read.definition.triples)


def test_statements_are_sorted_into_definition_guardrails_and_background(agent):
    read = read_agent(agent)
    triples, shapes, first = read.definition.triples, read.definition.shapes, EX["Order-task-1"]
    assert set(triples) >= {
        (EX.Order, BDI.beginsWith, first),
        (EX.Order, BDI.endsWith, EX.Receive),
        (EX.Order, BDI.hasComponent, first),
        (first, BDI.precedes, EX.Receive),
        (EX.Receive, RDF.type, BDI.Task),
        (EX["Order-task-1-undo"], RDF.type, BDI.Task),
    }
    assert not any(is_blank(term) for triple in triples for term in triple)
    assert "file:" not in read.definition.stored
    assert {s for s, p, _ in shapes if p == SH.property} == {EX.Item, EX.Limit}
    assert sum(p == RDF.first for _, p, _ in shapes) == 2
    assert (EX.Buyer, EX.budget, f'"10.50"^^{XSD.decimal}') in read.background
    assert (first, EX.costs, f'"1"^^{XSD.integer}') in read.background
    assert {s for s, _, _ in set(shapes) & set(read.background)} == {EX.Item}
    assert not any(p in SH or p == RDF.first for _, p, _ in read.background)


def test_the_version_ignores_layout_line_ends_and_the_folder(agent, tmp_path):
    before = read_agent(agent).definition.version
    moved = shutil.move(agent.parent, tmp_path / "dépôt two") / "agent.ttl"
    text = moved.read_text().replace(" ; ", " ; # why\n").replace("?item ex:note ?n", "?item  ex:note  ?n")
    text = text.replace("ex:", "shop:").replace("0.90", "0.9")
    moved.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert read_agent(moved).definition.version == before


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("agent.ttl", "ex:needs", "ex:wants"),
        ("agent.ttl", "10.50", "11"),
        ("limits.ttl", "0.0", "1.0"),
        ("parts/plans.ttl", "other#", "another#"),
        ("parts/plans.ttl", "( my:Receive )", "( my:Receive my:Receive )"),
    ],
)
def test_the_version_follows_what_is_said(agent, name, old, new):
    before, path = read_agent(agent).definition.version, agent.parent / name
    path.write_text(path.read_text().replace(old, new))
    assert read_agent(agent).definition.version != before


def test_patterns_use_the_base_of_their_file(write):
    text = """@base <https://example.org/> .
        <Me> a bdi:Agent . <R> a eng:Rule ; eng:when "?a a <Cat>" ; eng:then "?a a <Pet>" ."""
    (rule,) = read_agent(write("agent.ttl", text)).definition.rules
    assert rule.then.atoms[0].value == EX.Pet


def test_shapes_beside_imported_plans_are_guardrails(write):
    write("part.ttl", "ex:Me a bdi:Agent . ex:Guard sh:targetNode ex:Me ; sh:nodeKind sh:IRI .")
    assert len(read_agent(write("agent.ttl", "<> owl:imports <part.ttl> .")).definition.shapes) == 2


def test_an_imported_ontology_is_background_with_its_shapes(write):
    ontologies = f"<{shared('data/Brick.ttl').as_uri()}>, <{(ROOT / 'ontology' / 'engine.ttl').as_uri()}>"
    read = read_agent(write("agent.ttl", f"ex:Me a bdi:Agent ; owl:imports {ontologies} ."))
    assert read.definition.shapes == ()
    assert len(read.background) > 60_000
    assert "http://datashapes.org/dash" in read.skipped_imports
