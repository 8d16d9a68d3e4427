"""Uncommitted changes, commits and rollbacks of a table, against a plain dictionary of rows."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from bdi_engine.journal import table as table_module
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.journal.schema import ProcessRow, SentRow

pytestmark = pytest.mark.usefixtures("unchecked_commits")

START = datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC)


@pytest.mark.parametrize("seed", range(8))
def test_a_table_reads_as_a_dictionary_would(monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(table_module, "_CACHED_ROWS", 3)
    draw, journal = random.Random(seed), Journal(open_database(None))
    journal.commit()
    names = [*(f"<{journal.namespace}sent-{number}>" for number in range(90)), "<urn:other>", "_:blank"]
    expected, committed = {}, {}
    for position in draw.sample(range(600), 600):
        key, delivery, event = draw.choice(names), draw.choice(["waiting", "heard"]), draw.random()
        if event < 0.6:
            time, message = START + timedelta(microseconds=position * 7001), Json.of({"é": [position, None]})
            expected[key] = SentRow(key, "<urn:b>", draw.choice(names), position, delivery, time, message)
            journal.sent.put(expected[key])
        elif event < 0.7 and key in expected:
            journal.sent.update(key, delivery=delivery)
            expected[key] = replace(expected[key], delivery=delivery)
        elif event < 0.85:
            assert journal.sent.delete(key) == (expected.pop(key, None) is not None)
        elif event < 0.97:
            journal.commit()
            committed = dict(expected)
        else:
            journal, expected = Journal(journal.database), dict(committed)
        fitting = sorted((row for row in expected.values() if row.delivery == delivery), key=lambda row: row.position)
        assert journal.sent.get(key) == expected.get(key)
        assert sorted(journal.sent.where(delivery=delivery), key=lambda row: row.position) == fitting
        assert list(journal.sent.ordered("position", delivery=delivery)) == fitting
        assert sorted(journal.sent.all_keys()) == sorted(expected)


def test_rows_that_are_being_read_show_changes_and_outlast_a_commit():
    journal = Journal(open_database(None))
    for number in range(100):
        journal.sent.put(SentRow(f"<urn:{number}>", "<urn:b>", "<urn:c>", number, "waiting", START, Json.of(0)))
    journal.commit()
    rows = journal.sent.ordered("position", delivery="waiting")
    next(rows)
    journal.sent.update("<urn:50>", recipient="<urn:new>")
    journal.sent.update("<urn:60>", delivery="heard")
    journal.commit()
    assert {row.position: row.recipient for row in rows} == {
        number: "<urn:new>" if number == 50 else "<urn:b>" for number in range(1, 100) if number != 60
    }


@pytest.mark.parametrize("count", [1, 2, 63, 64, 65, 128, 129])
def test_many_rows_are_stored_whatever_their_columns_share(count):
    journal = Journal(open_database(None))
    rows = [
        ProcessRow(f"<urn:{n}>", "belief", START, f"<urn:reason{n % 2}>", "<urn:why>" if n % 3 else None, START)
        for n in range(count)
    ]
    for row in rows:
        journal.processes.put(row)
    journal.commit()
    assert set(Journal(journal.database).processes) == set(rows)
    for row in rows[1:]:
        journal.processes.delete(row.iri)
    journal.commit()
    assert list(Journal(journal.database).processes) == rows[:1]
