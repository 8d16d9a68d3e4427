"""The profile of a group of similar things, such as a supplier's invoices: what is usual, and who is not.

It counts all members and names only the few that could stand out. So its size is bounded, and it follows a change
without reading the other members.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from heapq import nlargest, nsmallest
from typing import TypeAlias
from zlib import crc32

from msgspec import Struct, field

from bdi_engine.rdf.terms import XSD, Term, is_blank, text_of
from bdi_engine.rdf.words import is_code, is_text, words_in

# A thing's values by property. There are none for a property that has too many, or for `^property`, which says that
# something points at the thing.
Look: TypeAlias = Mapping[Term, Collection[Term]]
Extreme: TypeAlias = tuple[float, Term, Term]  # a number or a time, its literal, and the member that has it

FEW = 8  # members that are named, for any one reason
MOST_VALUES = 32  # of one property; with more, such as amounts, they are not counted
_MOST_PROPERTIES = 128
_WORD_BUCKETS = 2048  # words are counted by their hashes, so that any vocabulary fits
_MOST_WORDS = 64  # of one member's text
_NUMBERS = (XSD.integer, XSD.decimal, XSD.double, XSD.float)
_DATE = re.compile(r'"\d{4}-\d\d-\d\d')


class Tally(Struct, array_like=True):
    """How many members have something, and which, as long as they are few."""

    count: int = 0
    members: list[Term] = []

    def change(self, left: Collection[Term], joined: Collection[Term]) -> None:
        self.count += len(joined) - len(left)
        self.members = [*(one for one in self.members if one not in left), *joined] if self.count <= FEW else []

    @property
    def has_lost_track(self) -> bool:
        return len(self.members) < self.count <= FEW // 2


class Column(Struct, array_like=True):
    """What the members have for one property."""

    having: Tally = field(default_factory=Tally)
    lacking: Tally = field(default_factory=Tally)
    values: dict[Term, Tally] | None = {}
    measured: int = 0  # how many values are numbers or times
    lowest: list[Extreme] = []
    highest: list[Extreme] = []

    def change(self, lost: Mapping[Term, set[Term]], gained: Mapping[Term, list[Term]]) -> None:
        """Follow values that members have lost and gained. Both give the members by value."""
        if self.values is not None and len(gained) <= MOST_VALUES:
            for value in {**lost, **gained}:
                tally = self.values.setdefault(value, Tally())
                tally.change(lost.get(value, ()), gained.get(value, ()))
                if tally.count <= 0:
                    del self.values[value]
        if len(gained) > MOST_VALUES or len(self.values or ()) > MOST_VALUES:
            self.values = None
        self.measured -= sum(len(members) for value, members in lost.items() if measure(value) is not None)
        new = [(at, value, one) for value, who in gained.items() if (at := measure(value)) is not None for one in who]
        low, high = ([e for e in ends if e[2] not in lost.get(e[1], ())] for ends in (self.lowest, self.highest))
        # Each list must stay the true beginning of the order, so nothing may enter behind a member that is not named.
        ceiling = math.inf if len(low) >= self.measured else low[-1][0] if low else -math.inf
        floor = -math.inf if len(high) >= self.measured else high[-1][0] if high else math.inf
        self.lowest = nsmallest(FEW, [*low, *(one for one in new if one[0] <= ceiling)])
        self.highest = nlargest(FEW, [*high, *(one for one in new if one[0] >= floor)])
        self.measured += len(new)

    @property
    def has_lost_track(self) -> bool:
        tallies = (self.having, self.lacking, *(self.values or {}).values())
        ends = min(len(self.lowest), len(self.highest))
        return ends < min(self.measured, FEW // 2) or any(tally.has_lost_track for tally in tallies)


class Profile(Struct, array_like=True):
    """A summary of things of one class that share a link."""

    size: int = 0
    latest: list[Term] = []
    columns: dict[Term, Column] = {}
    texts: int = 0  # how many members have words
    words: dict[int, int] = {}
    oddly_worded: dict[Term, list[int]] = {}

    def change(self, before: Mapping[Term, Look], after: Mapping[Term, Look]) -> None:
        """Follow members that left (only `before`), joined (only `after`) or changed. Give the latest last."""
        earlier = Tally(self.size, self.latest if self.size <= FEW else [])
        self.size += len(after) - len(before)
        self.latest = [*(one for one in self.latest if one not in before), *after][-FEW:]
        had, has = _by_property(before), _by_property(after)
        for predicate in sorted(has.keys() - self.columns.keys())[: _MOST_PROPERTIES - len(self.columns)]:
            self.columns[predicate] = Column(lacking=Tally(earlier.count, earlier.members))
        for predicate, column in list(self.columns.items()):
            old, new = had.get(predicate, {}), has.get(predicate, {})
            column.having.change(old, new)
            column.lacking.change(_without(before, old), _without(after, new))
            lost = {value: set(members) for value, members in _by_value(old, new).items()}
            column.change(lost, _by_value(new, old))
            if column.having.count <= 0:
                del self.columns[predicate]
        self._count_words(before, after)

    @property
    def has_lost_track(self) -> bool:
        """Whether named members have left, so that only reading the group can tell who takes their places."""
        too_few = len(self.latest) < min(self.size, FEW // 2) or (self.words and not self.oddly_worded)
        return bool(too_few) or any(column.has_lost_track for column in self.columns.values())

    def oddness(self, buckets: Iterable[int]) -> float:
        """Return about how many of a text's words no other member has."""
        return sum([1 / self.words.get(bucket, 1) for bucket in buckets])

    def count_of(self, word: str) -> int:
        """Return at most how many members have a word in their text. Codes are not counted."""
        return self.words.get(bucket_of(word), 0)

    def _count_words(self, before: Mapping[Term, Look], after: Mapping[Term, Look]) -> None:
        texts = {member: buckets for member, look in after.items() if (buckets := buckets_in(look))}
        change = Counter([bucket for buckets in texts.values() for bucket in buckets])
        gone = list(filter(None, map(buckets_in, before.values())))
        change.subtract([bucket for buckets in gone for bucket in buckets])
        self.texts += len(texts) - len(gone)
        for bucket, by in change.items():
            self.words[bucket] = self.words.get(bucket, 0) + by
            if self.words[bucket] <= 0:
                del self.words[bucket]
        texts |= {member: buckets for member, buckets in self.oddly_worded.items() if member not in before}
        oddest = nlargest(FEW, texts, key=lambda member: (round(self.oddness(texts[member]), 6), member))
        self.oddly_worded = {member: texts[member] for member in oddest}


@lru_cache(maxsize=20_000)
def measure(value: Term) -> float | None:
    """Return a number's value, or a time's seconds since 1970. None for anything else."""
    try:
        if value.endswith(_NUMBERS):
            return number if math.isfinite(number := float(text_of(value))) else None
        if is_time(value):
            moment = datetime.fromisoformat(text_of(value)[: 10 if value.endswith(XSD.date) else None])
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        pass
    return None


def is_time(value: Term) -> bool:
    return bool(_DATE.match(value))


def bucket_of(word: str) -> int:
    return crc32(word.encode(errors="replace")) % _WORD_BUCKETS


def buckets_in(look: Look) -> list[int]:
    """Return the buckets of the words in a thing's texts."""
    texts = [_buckets_of_text(value) for values in look.values() for value in values if is_text(value)]
    return sorted(frozenset().union(*texts))[:_MOST_WORDS] if texts else []


@lru_cache(maxsize=20_000)
def _buckets_of_text(text: Term) -> frozenset[int]:
    return frozenset([bucket_of(word) for word in words_in(text) if not is_code(word)])


def _by_property(looks: Mapping[Term, Look]) -> dict[Term, dict[Term, Collection[Term]]]:
    found: dict[Term, dict[Term, Collection[Term]]] = defaultdict(dict)
    for member, look in looks.items():
        for predicate, values in look.items():
            found[predicate][member] = values
    return found


def _by_value(values: Look, but: Look) -> dict[Term, list[Term]]:
    """Return the members that have each value in `values` and not in `but`. Both give the values by member."""
    found = defaultdict(list)
    for member, own in values.items():
        for value in own:
            if not is_blank(value) and not (but and value in but.get(member, ())):
                found[value].append(member)
    return found


def _without(members: Collection[Term], some: Collection[Term]) -> Collection[Term]:
    return {member: None for member in members if member not in some} if len(some) < len(members) else ()
