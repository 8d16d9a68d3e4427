"""The cost of a change does not grow with what came before it. Cost is counted in rows and statements read."""

from datetime import UTC, datetime, timedelta

import pytest

from bdi_engine.beliefs.belief_base import source_key
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.journal.statements import Said
from bdi_engine.journal.table import Table
from bdi_engine.record.record import Record

START = datetime(2026, 5, 1, tzinfo=UTC)
ZONE, HAS, LEVEL = "<e:zone>", "<e:has>", "<e:level>"


@pytest.fixture
def beliefs():
    database = open_database(None)
    yield Beliefs(Record(Journal(database), START), UTC)
    database.close()


@pytest.fixture
def reads(monkeypatch):
    counted = []
    for owner, name in ((Table, "_decoded"), (Said, "read")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, real=real: counted.append(1) or real(*given))
    return counted


def change(beliefs, retracts, asserts):
    """Make one load, and return the statements that it ended."""
    record, base = beliefs.record, beliefs.belief_base
    record.now += timedelta(seconds=1)
    state = base.new_state("load", "feed", record.count("change"), valid_from=record.now, mode="append")
    for statement in retracts:
        (belief,) = base.supports(statement)
        base.end(belief, [statement], record.now, state)
    if asserts:
        base.begin(state, record.now, ZONE, asserts, {})
    beliefs.current.refresh([*retracts, *asserts])
    beliefs.settle()
    return [statement for _, statement in base.ended_by(state.iri)]


def member(n):
    return ZONE, HAS, f"<e:m{n}>"


def level(n):
    return ZONE, LEVEL, f'"{n % 2}"'


@pytest.mark.parametrize(
    ("first", "step"),
    [
        ([], lambda n: ([], [member(n)])),
        ([level(-1)], lambda n: ([level(n - 1)], [level(n)])),
        ([level(-1)], lambda n: ([level(n - 1)], [level(n), member(n)])),
        ([member(n) for n in range(400)], lambda n: ([member(n)], [])),
    ],
    ids=["many live beliefs", "a sensor", "both", "many parts"],
)
def test_a_late_change_reads_no_more_than_an_early_one(beliefs, reads, first, step):
    change(beliefs, [], first)
    costs = []
    for n in range(300):
        beliefs.record.commit()
        reads.clear()
        retracts, asserts = step(n)
        assert change(beliefs, retracts, asserts) == retracts
        costs.append(len(reads))
    assert max(costs[-50:]) <= max(costs[50:100])


def test_a_subject_has_few_beliefs_then_many_then_none_with_or_without_caches(beliefs, monkeypatch):
    monkeypatch.setattr("bdi_engine.beliefs.belief_base._CACHED_BELIEFS", 3)
    base, holding = beliefs.belief_base, set()
    for n in [*range(40), *range(40), 0]:
        pair = [member(n), member(-n - 1)]
        for statement in pair if member(n) in holding else ():
            change(beliefs, [statement], [(f"<e:other{n}>", HAS, ZONE)])
            assert not base.supports(statement)
        if member(n) not in holding:
            change(beliefs, [], pair)
        holding ^= set(pair)
        beliefs.record.commit()
        assert {(ZONE, HAS, value) for value in base.values(ZONE, HAS)} == holding
        assert len(base.live_about(ZONE)) == len(holding) // 2
    assert len(base.live_from(source_key("load", "feed"))) == 81
