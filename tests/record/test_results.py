import csv
import io
import pickle
from datetime import date
from decimal import Decimal

import pyoxigraph as ox
import pytest

from bdi_engine.errors import InputError
from tests.record.stores import PREFIXES, ask, store_of

VALUES = r"""(:a , [] , -5 , -1.5 , -1e3 , true , "2026-05-15"^^xsd:date , "é\t\"x\",\r\n"@fr , "plain" , "x"^^:own)"""


@pytest.fixture(scope="module")
def store():
    return store_of(f":s :p {VALUES[1:-1]} .")


def written(results, output_format):
    stream = io.BytesIO()
    results.write(output_format, stream, PREFIXES)
    return stream.getvalue()


def test_a_row_gives_python_values_by_name_attribute_and_position(store):
    results = ask(store, 'SELECT ?count ?n ?d ?none { VALUES (?count ?n ?d) { (:a 1.50 "2026-05-15"^^xsd:date) } }')
    (row,) = pickle.loads(pickle.dumps(results))  # so it holds nothing of the store
    assert row["count"] == row.count == row[0] == "http://e/a"
    assert dict(row) == {"count": "http://e/a", "n": Decimal("1.5"), "d": date(2026, 5, 15), "none": None}
    with pytest.raises(AttributeError, match="did you mean count"):
        _ = row.cuont


def test_ask_is_its_truth(store):
    yes, no = ask(store, "ASK { :s :p true }"), ask(store, "ASK { :s :p false }")
    assert (bool(yes), yes.boolean, bool(no), no.boolean) == (True, True, False, False)
    assert not ox.parse_query_results(written(no, "json"), ox.QueryResultsFormat.JSON)


@pytest.mark.parametrize("name", ["json", "tsv"])
def test_w3c_results_read_back_as_the_same_terms(store, name):
    results = ask(store, "SELECT ?none ?o { :s :p ?o }")
    read = ox.parse_query_results(written(results, name), ox.QueryResultsFormat.from_extension(name))
    assert [tuple(term and str(term) for term in row) for row in read] == results.terms


def test_no_csv_cell_is_a_formula_and_numbers_stay_numbers(store):
    cells = r'"=1+1" "+A1" "-A1" "@SUM(A1)" "\tx" " =1" "=1"^^xsd:integer -5 -1.5 "a,\"b\"\n" :a UNDEF'
    text = written(ask(store, f"SELECT ?c (1 AS ?n) {{ VALUES ?c {{ {cells} }} }}"), "csv").decode()
    assert [row[0] for row in csv.reader(io.StringIO(text, newline=""))] == [
        *("c", "'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "'\tx", "' =1", "'=1"),
        *("-5", "-1.5", 'a,"b"\n', "http://e/a", ""),
    ]


def test_only_statements_can_be_written_as_rdf(store):
    results = ask(store, "CONSTRUCT { :s :q true } { :s :p ?o }")
    assert [tuple(map(str, q.triple)) for q in ox.parse(written(results, "turtle"), ox.RdfFormat.TURTLE)] == [
        *results.triples
    ]
    assert len(results) == 1
    with pytest.raises(InputError, match="RDF needs a CONSTRUCT"):
        written(ask(store, "SELECT * {}"), "turtle")
