"""Stores the changes that desires are going to make, so that others cannot spend, fill or take the same.

Reservations are ranked: by stage, then by their desire's urgency and deadline. A desire yields to those that rank
before it, and since that order is total, two never yield to each other.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from enum import IntEnum
from functools import reduce
from itertools import islice
from operator import attrgetter
from typing import Any, TypeAlias

from msgspec.structs import replace

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.journal.schema import ReservationRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

Rank: TypeAlias = tuple[int, float, float, Term]
Lookup: TypeAlias = tuple[Term | None, Term, Term | None]  # a property, with a subject, a value or neither

ANY = ENG.notYetKnown  # the subject or value of an "unknown" change, which cannot be worked out before its task

_ZERO = Decimal(0)


class Stage(IntEnum):
    """How far the desire that holds a reservation has come."""

    CALL = 0  # a call is under way or in doubt
    STANDING = 1  # a call stands
    STARTED = 2
    PLACE = 3  # it has no intention yet, and keeps its place while it waits for a choice, an approval or room


rank_of: Callable[[ReservationRow], Rank] = attrgetter("stage", "minus_urgency", "deadline", "desire")


def lookups_of(subject: Term, predicate: Term, value: Term) -> tuple[Lookup, ...]:
    return (subject, predicate, None), (None, predicate, value), (None, predicate, None)


class Ranked:
    """The reservations that one lookup finds, in order of rank."""

    def __init__(self) -> None:
        self.statements: list[ReservationRow] = []
        self.differences: list[ReservationRow] = []
        self.unknown: list[ReservationRow] = []
        self._sums = [(_ZERO, _ZERO)]  # of the decreases and the increases among the first so many differences
        self._total = (_ZERO, _ZERO)  # among them all

    def before(self, rank: Rank, *, but_differences: bool = False) -> Iterator[ReservationRow]:
        for rows in (self.differences, self.statements, self.unknown)[but_differences:]:
            yield from islice(rows, bisect_left(rows, rank, key=rank_of))

    def sums_before(self, rank: Rank) -> tuple[Decimal, Decimal]:
        """Return the sum of the decreases that rank before this, and that of the increases."""
        count, sums = bisect_left(self.differences, rank, key=rank_of), self._sums
        if len(self.differences) - count < count - len(sums):  # it is quicker to count from the end
            return reduce(lambda total, row: _plus(total, row, -1), self.differences[count:], self._total)
        for row in self.differences[len(sums) - 1 : count]:
            sums.append(_plus(sums[-1], row, 1))
        return sums[count]

    def note(self, row: ReservationRow, *, added: bool) -> None:
        rows = {"difference": self.differences, "unknown": self.unknown}.get(row.kind, self.statements)
        place = bisect_left(rows, rank_of(row), key=rank_of)
        if rows is self.differences:
            del self._sums[place + 1 :]
            self._total = _plus(self._total, row, 1 if added else -1)
        if added:
            rows.insert(place, row)
        else:
            del rows[rows.index(row, place)]


def _plus(sums: tuple[Decimal, Decimal], row: ReservationRow, sign: int) -> tuple[Decimal, Decimal]:
    step = amount(row.value) or _ZERO
    return (sums[0] + sign * step, sums[1]) if step < 0 else (sums[0], sums[1] + sign * step)


class Reservations:
    """The reservations of one journal. Those of a property are indexed in memory when it is first asked for.

    A reservation `is_brief` if its desire waits only for a call to start or to return.
    """

    def __init__(self, record: Record) -> None:
        self._header, self._rows = record.header, record.journal.reservations
        self._index: dict[Term, dict[Lookup, Ranked]] = {}
        self._indexed_of: dict[Term, list[ReservationRow]] = {}  # the same rows, by desire
        self.released: list[ReservationRow] = []  # for whoever wakes the desires that they held up

    @property
    def predicates(self) -> Collection[Term]:
        """The properties that have reservations."""
        return self._header.get("reserved", ())

    def of(self, desire: Term) -> list[ReservationRow]:
        if all(map(self._index.__contains__, self.predicates)):
            return list(self._indexed_of.get(desire, ()))
        return list(self._rows.where(desire=desire))

    def find(self, lookup: Lookup) -> Ranked | None:
        if (predicate := lookup[1]) not in self.predicates:
            return None
        if predicate not in self._index:
            self._index[predicate] = defaultdict(Ranked)
            for row in sorted(self._rows.where(predicate=predicate), key=rank_of):
                self._note(row, added=True)
        return self._index[predicate].get(lookup)

    def replace(self, desire: Term, rows: Collection[ReservationRow] = ()) -> None:
        """Give a desire these reservations, in place of those that it has."""
        if not (rows or self.predicates):
            return
        old, new = set(self.of(desire)), set(rows)
        for row in old - new:
            self._rows.delete(self._rows.key_of(row))
            self._count(row, -1)
            self.released.append(row)
        for row in new - old:
            self._rows.put(row)
            self._count(row, 1)

    def prolong(self, desire: Term) -> None:
        """Note that a desire's reservations are no longer brief. One that could be of any subject ends."""
        self.replace(desire, [replace(row, is_brief=False) for row in self.of(desire) if row.subject != ANY])

    def _count(self, row: ReservationRow, change: int) -> None:
        header: Any = self._header
        counts = header.setdefault("reserved", {})
        if row.predicate not in counts and row.predicate not in self._index:  # with nothing to read, it is free
            self._index[row.predicate] = defaultdict(Ranked)
        counts[row.predicate] = counts.get(row.predicate, 0) + change
        if not counts[row.predicate]:
            del counts[row.predicate]
        if not counts:
            del header["reserved"]
        if row.predicate in self._index:
            self._note(row, added=change > 0)

    def _note(self, row: ReservationRow, *, added: bool) -> None:
        index, own = self._index[row.predicate], self._indexed_of.setdefault(row.desire, [])
        (own.append if added else own.remove)(row)
        if not own:
            del self._indexed_of[row.desire]
        for lookup in lookups_of(row.subject, row.predicate, row.value):
            (ranked := index[lookup]).note(row, added=added)
            if not (ranked.statements or ranked.differences or ranked.unknown):
                del index[lookup]
