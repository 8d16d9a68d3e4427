"""Which members of a group stand out from the others, judged by its profile."""

from collections.abc import Iterator, Sequence
from math import log2, sqrt
from typing import NamedTuple

from bdi_engine.attention.gate import rarity
from bdi_engine.beliefs.profile import FEW, Column, Extreme, Profile, is_time
from bdi_engine.rdf.terms import RDF, Term

TEXT = "text"  # in place of a property
_LARGE = 32  # members, of which one exception is as striking as any
_MOST_OUTLIERS = 3  # at one end of a range
_EXTREME = 0.15  # the surprise of a highest or lowest value that is close to the next
_STRAY_WORDS = 1.5  # that any text has to itself, such as a name


class Oddity(NamedTuple):
    """One way in which a member stands out. `surprise` is from 0 to 1."""

    member: Term
    surprise: float
    predicate: Term
    value: Term | None = None  # None: it is odd to have the property, or to lack it


def surprise(few: int, of: int) -> float:
    """Return how striking it is to be one of so `few` in a group. A third or more are no exception."""
    return min(log2(of / few) / log2(_LARGE), 1) * sqrt(rarity(few)) if 0 < 3 * few <= of else 0


def oddities(profile: Profile, now: float) -> list[Oddity]:
    """Return the rare and missing properties, rare values, outlying numbers and times, and unusual wording."""
    found = list(_odd_texts(profile))
    for predicate, column in profile.columns.items() if profile.size > 2 else ():
        if predicate == RDF.type:
            continue
        for tally in (column.having, column.lacking):
            found += [Oddity(member, surprise(tally.count, profile.size), predicate) for member in tally.members]
        found += _rare_values(predicate, column)
        for end, other_end in ((column.highest, column.lowest), (column.lowest, column.highest)):
            found += _outliers(predicate, end, other_end, column.measured, now)
    return [one for one in found if one.surprise]


def _rare_values(predicate: Term, column: Column) -> Iterator[Oddity]:
    """A value counts together with all that are as rare: of thirty different dates, none stands out."""
    counts = [tally.count for tally in (column.values or {}).values()]
    for value, tally in (column.values or {}).items():
        if tally.members:
            as_rare = sum(count for count in counts if count <= tally.count)
            yield from (Oddity(member, surprise(as_rare, sum(counts)), predicate, value) for member in tally.members)


def _outliers(
    predicate: Term, end: Sequence[Extreme], other_end: Sequence[Extreme], count: int, now: float
) -> Iterator[Oddity]:
    """The first few at one end stand out by their gap to the rest, or as the only times on their side of now."""
    for few in range(1, min(_MOST_OUTLIERS, len(end) - 1, count // 3) + 1) if other_end else ():
        last, following = end[few - 1][0], end[few][0]
        gap, rest = abs(last - following), abs(following - other_end[min(count // FEW, len(other_end) - 1, 1)][0])
        apart = min(gap / rest, 1) if rest else bool(gap)
        if is_time(end[0][1]) and (last < now) != (following < now):
            apart = 1
        found = surprise(few, count) * max(apart, _EXTREME * (few == 1 and gap > 0))
        yield from (Oddity(member, found, predicate, value) for _, value, member in end[:few])


def _odd_texts(profile: Profile) -> Iterator[Oddity]:
    """A text stands out by the words that the others lack, as far as the others do not have such words too."""
    own_words = {member: profile.oddness(buckets) for member, buckets in profile.oddly_worded.items()}
    usual = sorted([*own_words.values(), 0, 0, 0, 0], reverse=True)[_MOST_OUTLIERS]
    certainty = (1 + surprise(1, profile.size)) / 2
    for member, count in own_words.items():
        yield Oddity(member, certainty * max(count - usual - _STRAY_WORDS, 0) / (count + 1), TEXT)
