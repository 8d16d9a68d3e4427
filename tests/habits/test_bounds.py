"""What is kept of past episodes and precedents is bounded, and the oldest goes first."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from bdi_engine.habits.experience import error_rate, note_episode, note_step, similar_episodes
from bdi_engine.habits.precedents import Precedents, forget_precedents
from bdi_engine.habits.situation import Situation
from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.record.record import Record

GOAL, OTHER, SIGN = "<urn:goal>", "<urn:other>", "<urn:sign>"


@pytest.fixture
def record():
    database = open_database(None)
    yield Record(Journal(database), datetime(2026, 5, 15, tzinfo=UTC))
    database.close()


def precedents(record, kind=0, amount=1, goal=GOAL):
    situation = Situation(kind={"?x": str(kind)}, numbers={"?amount": Decimal(amount)}, codes={})
    return Precedents(record, goal, f"start of {goal}", situation)


def judge(record, kind=0, amount=1, goal=GOAL):
    precedents(record, kind, amount, goal).add(f"<urn:case-{kind}-{amount}>", SIGN, {}, "model")
    record.commit()


def is_covered(record, **case):
    return precedents(record, **case).cover({"task": SIGN})


def test_the_oldest_kind_of_situation_makes_room_for_a_new_one(record):
    judge(record, goal=OTHER)
    for kind in range(501):
        judge(record, kind)
    assert [is_covered(record, kind=kind) for kind in (0, 1, 500)] == [False, True, True]

    forget_precedents(record, GOAL)
    assert not is_covered(record, kind=500)
    assert is_covered(record, goal=OTHER)


def test_a_full_kind_starts_afresh_but_not_for_a_case_that_is_judged_again(record):
    for amount in (*range(100), 50):
        judge(record, amount=amount)
    assert is_covered(record, amount=0)

    judge(record, amount=100)
    assert [is_covered(record, amount=amount) for amount in (99, 100)] == [False, True]


def test_an_episode_is_kept_once_and_for_as_long_as_it_is_recent(record):
    for name in ("again", "old", "again", *map(str, range(29))):
        note_episode(record, GOAL, [(name, True)], reached=True)
        record.commit()

    def recalled(name):
        return [past.steps[0][0] for past in similar_episodes(record, GOAL, [(name, True)])]

    assert recalled("again") == ["again", "28", "27"]
    assert recalled("old") == ["28", "27", "26"]


def test_the_error_rate_is_that_of_the_last_twenty_steps(record):
    for failed in [True] * 10 + [False] * 15:
        note_step(record, GOAL, failed=failed)
    assert (error_rate(record, GOAL), error_rate(record, OTHER)) == (0.25, 0)
