"""Queries must answer as Oxigraph does on a plain store in which everything that is shown is written out."""

import random
from collections import Counter

import pyoxigraph as ox
import pytest

from bdi_engine.errors import InputError
from bdi_engine.rdf.oxigraph import graph_in
from bdi_engine.record import querying
from bdi_engine.record.views import VIEWS, shown
from bdi_engine.record.vocabulary import DEFINITION, GRAPHS, ONTOLOGY, RECORD
from tests.record.stores import PREFIXES, ask, quads, store_of

LAYOUT = """
:bill a :Invoice ; rdfs:label "Bill" ; :owed [ :amount 5 ] .  :Invoice rdfs:subClassOf :Paper .
:alarm :concerns r:desire .
# The world repeats some of the definition and the ontology, and holds another tool's document.
:Pay rdfs:label "Pay" .  bdi:Belief rdfs:subClassOf bdi:MentalState .  :Goal bdi:isAddressedBy :Pay .
:Ann bdi:processes :thinking ; bdi:hasMentalState :hunch ; bdi:hasBelief :hunch ; bdi:hasDesire :wish .
:hunch a bdi:Belief ; bdi:motivates :wish ; bdi:hasValidity :today ; bdi:atTime :today .
:wish a bdi:Desire ; bdi:isMotivatedBy :hunch ; bdi:isGeneratedBy :thinking .
:thinking bdi:generates :hunch , :wish ; bdi:isTriggeredBy :hunch .  :because bdi:justifies :thinking .
graph:definition {
    :Me a bdi:Agent .  :Goal a bdi:Goal .  :One bdi:precedes :Two .
    :Pay a bdi:Plan ; rdfs:label "Pay" ; bdi:addresses :Goal ; bdi:hasComponent :One , :Two .
}
graph:record {
    r:state a bdi:WorldState ; bdi:isPerceivedBy :Me ; bdi:atTime r:span .
    r:span a bdi:TimeInterval ; bdi:hasStartTime r:instant .
    r:instant a bdi:TimeInstant ; bdi:time "2026-05-15T09:00:00Z"^^xsd:dateTime .
    r:why a bdi:Justification ; rdfs:comment "Why" .
    r:seeing a bdi:BeliefProcess ; bdi:isProcessedBy :Me ; bdi:isTriggeredBy r:state ; bdi:isJustifiedBy r:why .
    r:wanting a bdi:DesireProcess ; bdi:isProcessedBy :Me ; bdi:isTriggeredBy r:state ; bdi:isJustifiedBy r:why .
    r:choosing a bdi:IntentionProcess ; bdi:isProcessedBy :Me ; bdi:isTriggeredBy r:desire .
    r:belief a bdi:Belief ; eng:about :bill ; bdi:isGeneratedBy r:seeing ; bdi:hasValidity r:span .
    r:desire a bdi:Desire ; eng:isFor :bill , 5 ; bdi:isMotivatedBy r:belief ;
        bdi:isGeneratedBy r:wanting ; bdi:isSuppressedBy r:wanting ; bdi:hasValidity r:span .
    r:intention a bdi:Intention ; bdi:fulfills r:desire ; bdi:specifies :Pay ; bdi:isGeneratedBy r:choosing .
}
graph:index { :secret :is "kept" }
graph:background { :secret :is "repeated" }
r:belief { :bill a :Invoice ; rdfs:label "Bill" }
"""
SCOPES = {"all": (None, RECORD, DEFINITION, ONTOLOGY), "world": (None,), "record": (RECORD, DEFINITION, ONTOLOGY)}
PATTERNS = """
?s ?p ?o
?s ?p ?s
r:desire ?p ?o
:Me ?p ?o
:Pay ?p ?o
:Ann ?p ?o
?s ?p :bill
?s ?p 5
?s ?p r:belief
:Me ?p r:intention
?s a bdi:Desire ; ?p ?o
?s a :Invoice ; ?p ?o
?s a bdi:Belief . ?x ?p ?s
r:desire ?p ?x . r:belief ?p ?y
r:desire ?p ?x OPTIONAL { r:belief ?p ?y }
VALUES ?p { bdi:hasBelief rdfs:label } ?s ?p ?o
?p owl:inverseOf bdi:fulfills . ?s ?p ?o
:alarm :concerns [ a ?type ; bdi:isFulfilledBy [] ]
[] bdi:hasBelief []
?s rdfs:label ?l
?s a/rdfs:subClassOf* bdi:MentalEntity
?s a/rdfs:subClassOf* :Paper ; ?p ?o
?s a ?t . ?t rdfs:subClassOf+ ?u . FILTER(isIRI(?u))
?s bdi:hasBelief/eng:about/rdfs:label ?l
?s ^bdi:isFulfilledBy/(bdi:isMotivatedBy|bdi:atTime) ?o
?s (bdi:motivates|bdi:isFulfilledBy|bdi:specifies)+ ?o
?s (bdi:hasBelief|bdi:motivates)+ ?o
:bill (^eng:about/bdi:isMentalStateOf)? ?o
r:desire bdi:hasPart* ?o
?s a bdi:Desire ; bdi:hasPart* ?o
?s bdi:follows* ?o
r:desire !(a|bdi:atTime) ?o
r:belief !^bdi:cognises ?o
:alarm (!a)+ ?o
?s a bdi:Desire OPTIONAL { ?s bdi:refersTo ?w ; bdi:isDesireOf ?a FILTER(?a != ?s) }
?s bdi:isMentalStateOf ?a MINUS { ?s bdi:refersTo [] }
?s bdi:isMentalStateOf ?a FILTER NOT EXISTS { ?s bdi:motivates [] }
{ ?p bdi:generates ?s } UNION { ?p bdi:suppresses ?s } ?s eng:about :bill
{ SELECT ?a (COUNT(*) AS ?n) { ?a bdi:cognises ?x } GROUP BY ?a } ?a a ?t
?s a bdi:Desire LATERAL { SELECT ?s ?p { ?p bdi:affects ?s } }
GRAPH ?g { ?s ?p ?o }
GRAPH ?g { }
GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } }
GRAPH ?g { ?s a ?t OPTIONAL { GRAPH ?h { ?x :is ?y } } } ?a bdi:hasBelief ?g
GRAPH graph:record { ?s ?p ?o }
GRAPH graph:index { }
VALUES ?g { graph:index } GRAPH ?g { ?s ?p ?o }
?s a :Invoice FILTER EXISTS { GRAPH ?g { :secret ?p ?o } }
?d bdi:isMotivatedBy ?b . GRAPH ?b { ?s ?p ?o }
""".strip().splitlines()


@pytest.fixture(scope="module")
def store():
    return store_of(LAYOUT)


@pytest.fixture(scope="module")
def written_out(store):
    plain = {scope: ox.Store() for scope in SCOPES}
    for scope, graphs in SCOPES.items():
        plain[scope].extend(quads(triple for name in graphs for triple in shown(graph_in(store, name))))
        plain[scope].extend(q for q in store if str(q.graph_name)[0] == "<" and str(q.graph_name) not in GRAPHS)
    return plain


def assert_same(store, plain, scope, pattern):
    text = f"SELECT * {{ {pattern} }}"
    results, expected = ask(store, text, scope=scope), plain[scope].query(text, prefixes=PREFIXES)
    assert sorted(results.variables) == sorted(variable.value for variable in expected.variables), pattern
    rows = Counter(tuple(row[name] and str(row[name]) for name in results.variables) for row in expected)
    assert Counter(results.terms) == rows, pattern


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_query_answers_as_if_everything_were_stored(store, written_out, pattern):
    for scope in SCOPES:
        assert_same(store, written_out, scope, pattern)


def test_so_does_every_view_with_either_end_known(store, written_out):
    for predicate in VIEWS:
        assert_same(store, written_out, "all", f"?s {predicate} ?o")
        for s, o in ask(store, f"SELECT * {{ ?s {predicate} ?o }}").terms:
            for pattern in (f"{s} {predicate} ?o", f"?s {predicate} {o}", f"{s} {predicate} {o}"):
                assert_same(store, written_out, "all", pattern)


def test_so_do_random_joins(store, written_out):
    dice = random.Random(7)
    statements = sorted(t for t in ask(store, "SELECT * { ?s ?p ?o }").terms if "/bdi/" not in t[0])
    statements = [t for t in statements if "_" not in (t[0][0], t[2][0]) and "urn:bdi-engine" not in t[0]]
    for _ in range(150):
        chosen = [dice.choice(statements)]
        for _ in range(2):
            chosen.append(dice.choice([t for t in statements if {t[0], t[2]} & {chosen[-1][0], chosen[-1][2]}]))
        names = {term: f"?v{n}" for n, term in enumerate(sorted({*sum(chosen, ())})) if dice.random() < 0.6}
        first, second, third = (f"{names.get(s, s)} {p} {names.get(o, o)} ." for s, p, o in chosen)
        if dice.random() < 0.2:
            second = second.replace(chosen[1][1], "?p")
        last = dice.choice(["%s", "OPTIONAL { %s }", "MINUS { %s }", "FILTER EXISTS { %s }", "{ %s } UNION { }"])
        assert_same(store, written_out, "all", f"{first} {second} {last % third}")


def test_a_state_shows_what_it_inherits_from_its_process(store):
    shows = {(p.rpartition("/")[2], o) for _, p, o in ask(store, "DESCRIBE r:belief")}
    assert shows >= {
        ("isBeliefOf", "http://e/Me"),
        ("isJustifiedBy", "urn:bdi:00:why"),
        ("refersTo", "urn:bdi:00:state"),
        ("atTime", "urn:bdi:00:span"),
        ("motivates", "urn:bdi:00:desire"),
    }
    assert not ask(store, "ASK { { r:intention bdi:refersTo ?desire } UNION { r:belief bdi:isDesireOf ?agent } }")


@pytest.mark.parametrize("text", ["DESCRIBE :bill :Me :Pay :wish", "DESCRIBE ?s { ?s eng:about :bill }"])
def test_describe_shows_the_same(store, written_out, text):
    expected = written_out["all"].query(text, prefixes=PREFIXES)
    assert sorted(ask(store, text).triples) == sorted(tuple(map(str, triple)) for triple in expected)


def test_from_chooses_among_beliefs_only(store):
    assert len(ask(store, "SELECT * FROM r:belief FROM graph:index { ?s ?p ?o }")) == 2
    assert not ask(store, "SELECT * FROM NAMED graph:record { { GRAPH ?g { ?s ?p ?o } } UNION { ?s ?p ?o } }")
    assert not ask(store, "ASK FROM r:belief { { GRAPH graph:index { ?s ?p ?o } } UNION { GRAPH ?g { } } }")
    assert not ask(store, "DESCRIBE :secret FROM graph:index")


class Spy:
    def __init__(self, store):
        self.quads_for_pattern, self._query = store.quads_for_pattern, store.query

    def query(self, text, **options):
        self.text, self.default_graph = text, options.get("default_graph", [ox.DefaultGraph()])
        return self._query(text, **options)


def test_a_query_about_the_world_reaches_oxigraph_as_it_was_written(store):
    spy = Spy(store)
    ask(spy, "SELECT ?a { ?i a :Invoice ; :owed ?o . ?o :amount ?a }")
    assert spy.default_graph == [ox.DefaultGraph()]
    assert not any(word in spy.text for word in ("GRAPH", "UNION", "LATERAL"))


def test_a_query_about_one_node_starts_from_it(store, monkeypatch):
    monkeypatch.delattr(querying, "_copy")
    crowded = store_of(LAYOUT + "graph:record { " + " ".join(f"r:d{n} a bdi:Desire ." for n in range(99)) + " }")
    spy = Spy(crowded)
    assert len(ask(spy, "SELECT ?d { ?d a bdi:Desire . r:belief bdi:motivates ?d }")) == 1
    assert spy.text.index("isMotivatedBy") < spy.text.index("LATERAL") < spy.text.index("/Desire>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * { ?s ?p }", "line 1, column 18"),
        ("DELETE WHERE { ?s ?p ?o }", "DELETE would write"),
        ("SELECT * { SERVICE :elsewhere { ?s ?p ?o } }", "SERVICE would reach the network"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "?s is selected, but is neither in GROUP BY"),
        ("SELECT * { ?s :p ?o BIND(1 AS ?s) }", "BIND sets ?s, which is already in use"),
        ("SELECT (1 AS ?s) { ?s :p ?o }", "SELECT sets ?s"),
        ("SELECT ?s ?s { ?s :p ?o }", "names a variable twice"),
        ("SELECT * { ?s :p ?o FILTER(COUNT(?o) > 1) }", "an aggregate belongs in"),
        ("ASK { FILTER(STRLEN(1, 2)) }", "no function STRLEN of 2 arguments"),
        ("ASK { FILTER(:unknown(1)) }", "no function <http://e/unknown> of 1 argument"),
        ("ASK { FILTER(BOUND(1)) }", "BOUND takes one variable"),
        ("ASK { " + "{ } UNION " * 20_000 + "{ } }", "limit of 2,000 patterns"),
        ("ASK { ?s " + ":p|" * 20_000 + ":p ?o }", "limit of 2,000 patterns"),
        ("ASK { FILTER(" + "?x || " * 20_000 + "?x) }", "limit of 2,000 patterns"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_query_is_one_clear_error(store, text, message):
    with pytest.raises(InputError, match=r"^The query cannot be run: ") as raised:
        ask(store, text)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("bindings", "message"),
    [({"stat": "<a:b>"}, "did you mean ?state?"), ({"state": "<a:b> } {"}, "is no value"), ({"state": "_:b"}, "blank")],
)
def test_a_bad_binding_is_refused(store, bindings, message):
    with pytest.raises(InputError) as raised:
        ask(store, "SELECT * { ?state a ?type }", bindings=bindings)
    assert message in str(raised.value)


def nested(call, depth, inner="'a'"):
    for _ in range(depth):
        inner = call.replace("@", inner)
    return f"SELECT ({inner} AS ?x) {{}}"


@pytest.mark.parametrize(
    "call",
    [
        "REPLACE(@, 'a', 'b')",
        "REGEX('a', @)",
        "SUBSTR(STR(@), 1)",
        "GROUP_CONCAT(@)",
        "!(@)",
        "(@) IN (1, 2, 3)",
        "EXISTS { FILTER REGEX(@, 'a') }",
    ],
)
def test_nesting_that_takes_exponential_time_is_refused(store, call):
    with pytest.raises(InputError, match="Give the inner results names with BIND"):
        ask(store, nested(call, 18))


def test_the_limit_on_nesting_counts_what_is_repeated(store):
    assert ask(store, nested("REPLACE(@, 'a', 'b')", 16))[0].x == "b"
    assert ask(store, nested("UCASE(@)", 40))[0].x == "A"
    with pytest.raises(InputError, match="beyond the limit"):
        ask(store, nested("REPLACE(@, 'a', 'b')", 10, repr("a" * 100_000)))
