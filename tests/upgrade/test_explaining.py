"""Old intentions are converted, and every kind of node in the old stores is explained by look-ups alone."""

import re
from datetime import datetime

import pyoxigraph as ox
import pytest

from bdi_engine import Agent
from bdi_engine.format1 import intentions
from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.columns import Json
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.journal.schema import ROW_CLASSES, IntentionRow, RecordRow
from bdi_engine.server.explorer import views
from tests.upgrade.make_stores import END, STORES

RECORD_TABLES = {name for name, row_class in ROW_CLASSES.items() if issubclass(row_class, RecordRow)}


@pytest.mark.parametrize("store", STORES)
def test_no_answer_about_the_present_reads_a_whole_table(old, store, tmp_path, monkeypatch):
    old.site(store.partition("/")[0], tmp_path)
    plans, select = set(), Database.select

    def select_and_note(database, sql, values=()):
        plans.update(row[3] for row in database.run(f"EXPLAIN QUERY PLAN {sql}", values))
        return select(database, sql, values)

    with Agent(store=tmp_path / store, now=END) as agent:
        with agent._mind.reading():
            record = agent._mind.record
            nodes = {(re.sub(r"-.*", "", node), *record.graph.describe(node)): node for node in record.graph.nodes()}
            defined = {re.sub(r"\d", "", s): s for s, _, _ in record.definition.match(None, None, None) if s[0] == "<"}
            things = sorted({row.thing for row in record.journal.desire_things if row.thing[0] == "<"})[:5]
        monkeypatch.setattr(Database, "select", select_and_note)
        for name in (*nodes.values(), *defined.values(), *things):
            assert agent.explain(name, across=False).steps, name
        for thing in things:
            assert agent.why_not(thing).steps
            assert views.thing(agent, thing)["statuses"]
    assert any(plan.startswith("SEARCH intentions") for plan in plans)
    assert {plan.split()[1] for plan in plans if plan.startswith("SCAN")} & RECORD_TABLES == set()


@pytest.mark.parametrize(
    ("totals", "left_out"), [({}, None), ({"all": 7}, 5), ({"own": 3, "all": 7}, 1), ({"own": 1, "all": 7}, None)]
)
def test_old_evidence_still_counts_the_statements_that_it_left_out(totals, left_out):
    journal, evidence = Journal(open_database(None)), {"values": {"?all": '"all"'}, "statements": [[], []], **totals}
    start = datetime.fromisoformat(END)
    journal.intentions.put(IntentionRow("<i>", "<d>", "<plan>", "<v>", "<p>", Json.of(evidence), start))
    intentions.finish(OldStore(ox.Store()), journal)
    assert journal.intentions["<i>"].evidence.read().get("left_out") == left_out
