"""Stores the thresholds of what waits on a shared number, so that a change wakes only those that it crosses.

A number is indexed once a change of it has been costly. Its *entries* are desires, or the seeds of a goal's `when`.
One whose thresholds may have moved is *stale*, and they are worked out again at the number's next change.
"""

import math
import sys
from collections.abc import Collection, Iterable, Iterator

from bdi_engine.journal.columns import to_json
from bdi_engine.journal.levels import LevelIndex
from bdi_engine.journal.schema import IndexedNumber, StaleEntryRow, ThresholdRow
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.shared_numbers import ROUNDING, Owner
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest

_ANY_OWNER, _ANY_LEVEL = "", sys.float_info.max
_MOST_NOTED = 1000  # and two for each statement, after which the index of a number that has not changed is dropped


def entry_of(seed: Bindings) -> str:
    return to_json(dict(sorted(seed.items())))


class Thresholds:
    """The indexed numbers of one journal, by name."""

    def __init__(self, record: Record) -> None:
        self._header, self._journal = record.header, record.journal
        self._levels = LevelIndex(record.journal)
        self._stale: dict[str, dict[str, None]] = {}  # or each change would read all that the run has deleted

    @property
    def numbers(self) -> dict[str, IndexedNumber]:
        return self._header.get("indexed_numbers", {})

    def index(self, number: str, marks: Collection[str], entries: Iterable[str]) -> None:
        """Begin the index of a number. From now on, whatever gets one of these marks is an entry."""
        self._header.setdefault("indexed_numbers", {})[number] = IndexedNumber(marks=list(marks), noted=0)
        self.make_stale(number, entries)

    def note(self, entry: str, marks: Collection[str], earlier: Collection[str] = ()) -> None:
        """Note that an entry has been solved again, and has these marks in place of the `earlier` ones."""
        for number, index in list(self.numbers.items()):
            if any(mark in marks for mark in index["marks"]):
                self.make_stale(number, [entry])
                index["noted"] += 1
                if index["noted"] > _MOST_NOTED + 2 * self._header.get("statements", 0):
                    self._drop(number)
            elif any(mark in earlier for mark in index["marks"]):
                self._levels.remove(number, entry)
                self._stale.get(number, {}).pop(entry, None)
                self._journal.stale_entries.delete((number, entry))

    def stale(self, number: str) -> Collection[str]:
        if number not in self._stale:
            self._stale[number] = dict.fromkeys(row.entry for row in self._journal.stale_entries.where(number=number))
        return self._stale[number]

    def make_stale(self, number: str, entries: Iterable[str]) -> None:
        for entry in entries:
            self._journal.stale_entries.put(StaleEntryRow(number, entry))
            self._stale.get(number, {})[entry] = None

    def take_stale(self, number: str) -> list[str]:
        """Drop the stale entries of a number with their thresholds, and return them."""
        entries, self._stale[number] = list(self.stale(number)), {}
        self.numbers[number]["noted"] = 0
        for entry in entries:
            self._journal.stale_entries.delete((number, entry))
            self._levels.remove(number, entry)
        return entries

    def add(self, number: str, entry: str, owner: Owner | None, level: float) -> None:
        """Give an entry a threshold: for any owner's number if `owner` is None, and at any level if that is NaN."""
        self._levels.add(ThresholdRow(number, entry, _name_of(owner), level if math.isfinite(level) else _ANY_LEVEL))

    def between(self, number: str, owner: Owner, low: float, high: float) -> Iterator[str]:
        """Yield the entries with a threshold that an owner's number crosses on its way between two values."""
        slack = ROUNDING * max(1, abs(low), abs(high))
        for name in (_name_of(owner), _ANY_OWNER):
            yield from self._levels.between(number, name, low - slack, high + slack)
            yield from self._levels.between(number, name, _ANY_LEVEL, math.inf)

    def clear(self) -> None:
        for number in list(self.numbers):
            self._drop(number)

    def _drop(self, number: str) -> None:
        self._levels.remove(number)
        self._journal.stale_entries.delete_where(number=number)
        self._stale.pop(number, None)
        del self.numbers[number]


def _name_of(owner: tuple[Term, ...] | None) -> str:
    return _ANY_OWNER if owner is None else digest("owner", *owner)
