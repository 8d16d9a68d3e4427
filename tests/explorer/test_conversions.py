import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import rdflib
from rdflib.compare import isomorphic

from bdi_engine import Agent, InputError
from tests.explorer.office import clerk
from tests.stories import EXAMPLES, tell

INVOICES = "SELECT ?i ?amount ?due ?note { ?i ex:amount ?amount ; ex:due ?due OPTIONAL { ?note ex:billedBy ?i } }"


def test_a_data_frame_keeps_money_exact_and_times_as_times():
    frame = clerk().query(f"{INVOICES} ORDER BY ?i").to_pandas()
    assert list(frame.columns) == ["i", "amount", "due", "note"]
    assert repr(frame.amount.sum()) == repr(Decimal("1420.00"))
    assert frame.due.dt.day.tolist() == [16, 16, 17, 30, 17]
    assert frame.due[0] == datetime(2026, 5, 16, tzinfo=UTC)
    assert frame.note.isna().tolist() == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("9007199254740993 UNDEF", [9007199254740993]),
        ("9007199254740993 0.5e0", [9007199254740993, 0.5]),
        (f"{2**70} 1", [2**70, 1]),
        ("1e0 2e0", [1.0, 2.0]),
        ("true UNDEF false", [True, False]),
        ('"a" 1', ["a", 1]),
        ("", []),
    ],
)
def test_a_data_frame_changes_no_value(values, expected):
    column = Agent().query(f"SELECT ?x {{ VALUES ?x {{ {values} }} }}").to_pandas().x
    assert repr(column.dropna().tolist()) == repr(expected)


def test_without_pandas_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match="pip install pandas"):
        Agent().query("ASK {}").to_pandas()


def test_rdflib_gets_what_it_would_have_answered_itself():
    agent, graph = clerk(), rdflib.Graph().parse(EXAMPLES / "payables/world.ttl")

    def values(result):
        return {(row.i, row.amount, row.due.toPython(), row.note) for row in result}

    assert values(agent.query(INVOICES).to_rdflib()) == values(graph.query(INVOICES))
    construct = "CONSTRUCT WHERE { ?i ex:amount ?amount ; ex:supplier ?s . ?s rdfs:label ?name }"
    ours = agent.query(construct).to_rdflib()
    assert len(ours) == 13
    assert isomorphic(ours, graph.query(construct).graph)
    assert "ex:INV-42" in ours.serialize()
    assert [bool(agent.query(f"ASK {{ ?i ex:amount {n} }}").to_rdflib()) for n in ("250.00", "1")] == [True, False]


def test_a_notebook_gets_a_bounded_table_with_text_as_text():
    agent = Agent()
    tell(agent, "".join(f':t{number} :says "<b>" .' for number in range(60)))
    table = agent.query("SELECT ?t ?text { ?t :says ?text } ORDER BY ?t")._repr_html_()
    assert "<td>:t0</td><td>&quot;&lt;b&gt;&quot;</td>" in table
    assert (table.count("<tr>"), "The first 50 of 60 rows" in table) == (51, True)
