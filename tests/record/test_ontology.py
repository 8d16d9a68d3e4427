import owlrl
import rdflib
from owlrl.Namespaces import ERRNS

from bdi_engine.definition.language import PROPERTIES
from bdi_engine.rdf.oxigraph import graph_in
from bdi_engine.rdf.rdflib_terms import to_rdflib
from bdi_engine.rdf.terms import OWL, RDF, RDFS
from bdi_engine.record.conformance import graph_of
from bdi_engine.record.ontology import ontology_triples, read_shipped
from bdi_engine.record.views import INVERSES, VIEWS, routes, shown_record
from bdi_engine.record.vocabulary import BDI, ENG, RECORD
from tests.needs import shared
from tests.record.stores import triples_of


def contradictions(triples):
    graph = rdflib.Graph()
    for triple in (*triples, *ontology_triples(), *read_shipped("ontology/alignment.ttl")):
        graph.add(tuple(map(to_rdflib, triple)))
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return [str(message) for message in graph.objects(None, ERRNS.error)]


def test_a_real_record_is_consistent(payables):
    assert contradictions(shown_record(payables)) == []


def test_a_broken_record_is_not():
    broken = """
        :goal a bdi:Goal . :intention bdi:fulfills :goal . :process bdi:generates :other ; bdi:isProcessedBy :goal .
        :other a bdi:PlanExecution .
        :seeing a bdi:BeliefProcess ; bdi:modifies :wish . :wish a bdi:Desire .
        :fine a bdi:BeliefProcess ; bdi:modifies :belief ; bdi:isTriggeredBy [ a bdi:WorldState ] .
    """
    found = "\n".join(contradictions(triples_of(broken)))
    assert "http://e/other" in found  # it would both endure and happen
    assert "http://e/wish" in found
    assert "http://e/fine" not in found
    assert "http://e/belief" not in found


def test_every_term_that_the_engine_reads_or_writes_is_described(payables):
    ontology = graph_of(ontology_triples())
    used = {term for triple in (*shown_record(payables), *read_shipped("shapes/record.ttl")) for term in triple}
    terms = {t for t in (*used, *PROPERTIES, *VIEWS) if (t in BDI or t in ENG) and ":shape:" not in t}
    undescribed = {t for t in terms if not ontology.objects(t, RDFS.comment) and not ontology.objects(t, OWL.inverseOf)}
    assert not undescribed


def test_the_shapes_know_every_property_that_the_engine_writes(payables):
    paths = {value for _, predicate, value in read_shipped("shapes/record.ttl") if predicate.endswith("#path>")}
    written = {predicate for _, predicate, _ in graph_in(payables, RECORD).match(None, None, None)}
    assert written - paths == {RDF.type, ENG.isFor}  # which takes any value


def test_the_views_are_the_ontologys_inverses_and_subproperties():
    pairs = {frozenset((s, o)) for s, p, o in ontology_triples() if p == OWL.inverseOf}
    assert pairs == set(map(frozenset, INVERSES.items()))
    for narrow, _, broad in graph_of(ontology_triples()).match(None, RDFS.subPropertyOf, None):
        assert {route.steps for route in routes(narrow)} <= {route.steps for route in routes(broad)}


def test_the_terms_are_exactly_the_published_ones():
    published = rdflib.Graph().parse(shared("data/bdi.ttl"))
    theirs = {f"<{subject}>" for subject in published.subjects() if str(subject) != BDI.base_iri}
    assert {s for s, _, _ in ontology_triples() if s in BDI} == {term for term in theirs if term in BDI}
