"""The parser and printer, with Oxigraph as the oracle: a query must answer the same after a round trip."""

from dataclasses import replace

import pyoxigraph as ox
import pytest

from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.printer import query_text
from bdi_engine.rdf.sparql.rewriting import HIDDEN, with_bindings, without_blanks
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Query

PREFIXES = {"": "http://e/", "xsd": "http://www.w3.org/2001/XMLSchema#"}
DATA = r"""
@prefix : <http://e/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a a :T ; :p :b , :c ; :n 1 , -2 ; :name "Ann"@en-GB , "a \"q\"\n\\ \t é" ; :list ( 1 2 ) ; :ok true .
:b a :T ; :p :c ; :q :a ; :n 2.5 , 1e3 ; :name "Bob" ; :at "2026-05-15T09:00:00Z"^^xsd:dateTime .
:c :q [ :n 7 ] ; :dot.ted :x\~y , :%20z , :é , :1 .
:g { :a :p :d . :d :n 4 } :h { :d :n 5 }
"""
QUERIES = r'''
select * { ?s ?p ?o }
SELECT DISTINCT ?s WHERE { ?s :p ?o . }
SELECT $s { $s a :T ; :p ?o , ?z ; ; }
SELECT ?n { [] :q [ :n ?n ] }
SELECT ?n { [ :n ?n ] . }
SELECT ?s { ?s :q _:x . _:x :n 7 }
SELECT ?x ?y { :a :list ( ?x ?y ) }
SELECT ?y { ( 1 ?y ) }
SELECT ?s { ?s :list/!:p () }
SELECT ?s { ?s :n -2 }
SELECT ?s { ?s :n +1 }
SELECT ?s { ?s :n 2.5. }
SELECT ?s { ?s :n 1E3 }
SELECT ?s { ?s :ok true. }
SELECT ?s { ?s :name "Ann"@EN-gb }
SELECT ?s { ?s :name 'a "q"\n\\ \t \u00e9' }
SELECT ?s { ?s :name """Bob"""^^xsd:string }
SELECT ?s { ?s :dot.ted :x\~y, :%20z, :é, :1. }
BASE <http://e/x/y> SELECT ?o { <../a> <../p> ?o }
BASE <http://e/x/> SELECT (IRI("../a") AS ?i) (URI("http://f/") AS ?j) {}
BASE <urn:x:y> SELECT (<#z> AS ?i) {}
PREFIX e: <http://e/> PREFIX a: <http://e/a> SELECT ?o { a: e:p ?o } # a comment
SELECT ?o { :a :p/:q ?o }
SELECT ?o { :a ^:q|:p ?o }
SELECT ?o { :a (:p|:q)+ ?o }
SELECT ?o { :a :p* ?o }
SELECT ?o { :a :p? ?o }
SELECT ?o { :a :p?o }
SELECT ?o { :c ^:p+/:n ?o }
SELECT ?o { :c ^(:q/:p) ?o }
SELECT ?o { :b !(:p|^:q|a) ?o }
SELECT ?o { :b !^:q ?o }
SELECT ?o { :b (!a)* ?o }
SELECT * { ?s :p ?o OPTIONAL { ?o :n ?n FILTER(?n > 2 && ?s = :a) } }
SELECT * { ?s :p ?o OPTIONAL { { ?o :n ?n FILTER(BOUND(?s)) } } }
SELECT * { ?s a :T MINUS { ?s :q ?x } }
SELECT * { { ?s :p ?o } UNION { ?s :q ?o } UNION { } }
SELECT * { ?s :n ?n . FILTER NOT EXISTS { ?s :q ?x } . FILTER EXISTS { ?s :p ?y } }
SELECT * { ?s :n ?n FILTER(!EXISTS { ?s :q ?x } || ?n<3) }
SELECT * { ?s :n ?n FILTER(?n IN (1, 7) || ?n NOT IN ()) }
SELECT * { ?s :n ?n FILTER isIRI(?s) FILTER xsd:boolean(?n) }
SELECT * { ?s :name ?t FILTER REGEX(?t, "^a", "i") }
SELECT * { ?s :n ?n BIND(-?n * 2 + 1 AS ?m) BIND(?m -1 AS ?k) BIND(?n/2/2 AS ?j) }
SELECT (8 - 2 - 1 AS ?a) (8 - (2 - 1) AS ?b) (2 + 3 * 4 AS ?c) (- 1 AS ?d) (1 - -1 AS ?e) (!true AS ?f) {}
SELECT (1 < 2 && 3 > 2 AS ?a) (true || false && false AS ?b) (.5 + 1.e0 AS ?c) {}
SELECT (SUBSTR(?t, 2) AS ?a) (CONCAT() AS ?b) (COALESCE(?u, LANG(?t)) AS ?c) (sha1(STR(?t)) AS ?d) { ?s :name ?t }
SELECT (YEAR(?t) AS ?y) (TZ(?t) AS ?z) (IF(sameTerm(?s, :b), "x", "y") AS ?w) { ?s :at ?t }
SELECT * { VALUES ?s { :a :b } VALUES (?n ?x) { (1 UNDEF) (UNDEF "t") (-2 -.5) } ?s :n ?n }
SELECT * { ?s :n ?n } VALUES ?n { 1 2.5 }
SELECT * { VALUES () { () () } VALUES ?x { } }
SELECT ?s (COUNT(*) AS ?c) (SUM(?n) AS ?t) (AVG(DISTINCT ?n) AS ?v) { ?s :n ?n } GROUP BY ?s HAVING (COUNT(*) > 1)
SELECT ?k (MAX(?n) - MIN(?n) AS ?d) { ?s :n ?n } GROUP BY (isIRI(?s) AS ?k) STR(?s) HAVING (1) (SUM(?n) != 7)
SELECT (GROUP_CONCAT(DISTINCT "x"; SEPARATOR="\"\n") AS ?t) (COUNT(DISTINCT *) AS ?c) { ?s :n ?n }
SELECT ?n { ?s :n ?n } ORDER BY DESC(?n) ?s LIMIT 3 OFFSET 1
SELECT ?n { ?s :n ?n } ORDER BY ABS(?n) (-?n) ASC(?s) OFFSET 2 LIMIT 2
SELECT ?n { ?s :n ?n } LIMIT 0
SELECT * { ?s a :T { SELECT ?s (MAX(?n) AS ?m) WHERE { ?s :n ?n } GROUP BY ?s } }
SELECT * { SELECT ?n { ?s :n ?n } ORDER BY ?n LIMIT 1 }
SELECT * { ?s a :T LATERAL { SELECT ?s ?n { ?s :n ?n } ORDER BY ?n LIMIT 1 } }
SELECT * { GRAPH ?g { ?s :n ?n } GRAPH :g { :a :p ?s } }
SELECT * FROM :g FROM NAMED :h { ?a :p ?s GRAPH ?g { ?s :n ?n } }
ASK { :a :p :b }
ASK WHERE { :b :p :a }
CONSTRUCT { ?o :r ?s ; a :U . } WHERE { ?s :p ?o } ORDER BY ?s ?o LIMIT 2
CONSTRUCT WHERE { ?s :p ?o }
CONSTRUCT { } { }
DESCRIBE :b
DESCRIBE ?s :b WHERE { ?s :n 2.5 }
DESCRIBE * { ?s :n 2.5 }
'''.strip().splitlines()


@pytest.fixture(scope="module")
def store():
    store = ox.Store()
    store.load(DATA, ox.RdfFormat.TRIG)
    return store


def answer(store, text, **options):
    found = store.query(text, **options)
    if isinstance(found, ox.QueryBoolean):
        return bool(found)
    if isinstance(found, ox.QueryTriples):
        return sorted(map(str, found))
    names = sorted(variable.value for variable in found.variables if f"?{variable.value}" != HIDDEN)
    rows = [[(name, str(row[name])) for name in names] for row in found]
    return rows if "ORDER BY" in text.rpartition("}")[2] else sorted(rows)


@pytest.mark.parametrize("text", QUERIES)
def test_a_round_trip_keeps_the_answer(store, text):
    query = parse_query(text, PREFIXES)
    expected = answer(store, text, prefixes=PREFIXES)
    assert answer(store, query_text(query)) == expected
    named = replace(query, select=without_blanks(query.select))
    assert answer(store, query_text(named)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * { ?s :n ?n }",
        "SELECT ?s (COUNT(*) AS ?c) { ?s :n ?n } GROUP BY ?s",
        "SELECT * { ?s :p ?o MINUS { ?s :q ?x } }",
        "SELECT * { ?s :p ?o FILTER NOT EXISTS { ?o :q ?s } }",
        "SELECT * { { ?s :p ?o FILTER(?s != ?o) } UNION { ?o :q ?s } }",
        "SELECT * { ?x :p ?o BIND(?x AS ?s) }",
        "SELECT * { SELECT ?s (SUM(?n) AS ?t) { ?s :n ?n } GROUP BY ?s }",
    ],
)
@pytest.mark.parametrize("thing", ["<http://e/a>", "<http://e/b>"])
def test_fixing_a_variable_keeps_just_its_rows(store, text, thing):
    fixed = with_bindings(without_blanks(parse_query(text, PREFIXES).select), {"?s": thing})
    expected = [row for row in answer(store, text, prefixes=PREFIXES) if ("s", thing) in row]
    assert answer(store, query_text(Query("SELECT", fixed))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * {\n  ?s :p }", "line 2, column 9: expected a variable, an IRI or a value, found '}'"),
        ("SELECT * { ?s xds:p ?o }", "the prefix xds: is not declared (did you mean xsd:?)"),
        ("SELECT * { ?s :p ?o ?s :q ?o }", "expected '.', ';' or ','"),
        ("SELECT * { FILTER(STRLNE(?x)) }", "did you mean STRLEN?"),
        ("SELECT * { ?s <p> ?o }", "<p> is not a full IRI"),
        ("INSERT DATA { :a :p :b }", "INSERT would write"),
        ("ASK { SERVICE :x { } }", "SERVICE would reach the network"),
        ("ASK " + "{" * 60 + "}" * 60, "nested deeper than the limit"),
        (r'ASK { ?s ?p "\ud800" }', "line 1, column 13"),
        ("SELECT * {} LIMIT " + "9" * 5000, "line 1, column 19"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(SparqlError) as raised:
        parse_query(text, PREFIXES)
    assert message in str(raised.value)
