"""The maps that hold the views, against dictionaries, and their keys against Python's own order."""

import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from itertools import product

import pytest

from bdi_engine.journal.journal import Journal, open_database
from bdi_engine.rdf.byte_keys import descending, ordered_key

NOON = datetime(2026, 5, 15, 12, tzinfo=UTC)
NUMBERS = [0, -0.0, 1, 10, 11, 100, 0.1, 1e-320, 1e300, 10**400, Decimal("0.1"), Decimal("10.00"), float("inf")]
ALIKE = [
    [*NUMBERS, *(-number for number in NUMBERS)],
    ["", "a", "a\0", "a\0b", "a\1", "ab", "é", "\uffff", "😀"],
    [NOON, NOON + timedelta.resolution, NOON.astimezone(timezone(timedelta(hours=2))), NOON.replace(year=1)],
    [(), ("a",), ("a", 1), ("a", 1, "b"), ("a", -1), ("ab",), ("", 5)],
]


@pytest.mark.parametrize("values", ALIKE)
def test_keys_compare_as_their_values_do_whatever_follows_them(values):
    for one, other in product(values, repeat=2):
        first, second = ordered_key(one), ordered_key(other)
        assert (first == second) == (one == other)
        if one < other:
            assert first + b"\xff" < second
            assert descending(second) + b"\xff" < descending(first)


@pytest.mark.parametrize("seed", range(5))
def test_maps_keep_their_entries_through_commits_and_drop_those_that_were_not_committed(
    seed, unchecked_commits, monkeypatch
):
    monkeypatch.setattr("bdi_engine.rdf.sorted_map._FIRST_PAGE", 2)
    monkeypatch.setattr("bdi_engine.journal.stored_maps._MOST_CACHED", 90)
    draw, journal, expected, committed = random.Random(seed), Journal(database := open_database(None)), {}, {}
    for step in range(4000):
        path, found = draw.choice(["a", "aa", "ab", "b"]), journal.views.root
        for name in path:
            found = found.child(name.encode(), int)
        key, other = (bytes(draw.choices([0, 1, 7, 255], k=draw.randrange(4))) for _ in range(2))
        match draw.choices(["put", "delete", "get", "range", "clear", "commit", "reopen"], [50, 9, 9, 20, 0.3, 5, 2]):
            case ["put"]:
                found.put(key, step)
                expected[path, key] = step
            case ["delete"]:
                found.delete(key)
                expected.pop((path, key), None)
            case ["get"]:
                assert found.get(key) == expected.get((path, key))
            case ["range"]:
                within = [(one, value) for (at, one), value in expected.items() if at == path and key <= one < other]
                reverse = draw.random() < 0.5
                assert list(found.items(key, other, reverse=reverse)) == sorted(within, reverse=reverse)
            case ["clear"]:
                found.clear()
                expected = {place: value for place, value in expected.items() if not place[0].startswith(path)}
            case ["commit"]:
                journal.commit()
                committed = dict(expected)
            case ["reopen"]:
                journal, expected = Journal(database), dict(committed)
