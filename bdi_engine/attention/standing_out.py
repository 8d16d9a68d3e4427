"""How far a thing stands out from a group, or from its class, judged by their profile."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import log2
from typing import TypeAlias

from bdi_engine.beliefs.hub_index import INCOMING
from bdi_engine.beliefs.profile import FEW, Extreme, Look, Profile, Tally, buckets_in, is_time
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.rdf.words import is_code, words_in

Trait: TypeAlias = tuple[Term, Term | None]  # a property's value; with None, to have the property or to lack it

WORDING: Trait = ("wording", None)
TELLING = 0.25  # the match or surprise that another case needs in order to compete

_ONE_OF_FEW: Trait = ("one of few", None)
_USUAL = 3  # one in so many is no exception
_BITS = 5  # rarer than that by so many halvings, and the surprise is 1
_MOST_OUTLIERS = 3  # at one end of a range
_EXTREME = 0.15  # how far apart a highest or lowest value counts, however close the next is
_ALONE = 0.3  # how far a text can stand out that has none to be compared with
_ROUTINE = 20  # a word that one text in so many has is routine
_STRAY_WORDS = 1  # that any text has to itself, such as a name
_MORE_THAN_USUAL = 1.5  # times as many words of its own, from which a text begins to stand out


def surprise(few: float, of: float) -> float:
    """Return from 0 to 1 how striking it is to be one of so `few`: 0.3 for one in ten, and 1 for one in a hundred."""
    return min(log2(of / few / _USUAL) / _BITS, 1) if 0 < _USUAL * few < of else 0


class Norm:
    """What is rare in a profile: properties that few have or lack, rare values, outliers, and unusual wording."""

    def __init__(self, profile: Profile, now: float) -> None:
        self.profile = profile
        self.named: dict[Term, dict[Trait, float]] = {}  # the members that stand out, or all if they are few
        self._rare: dict[Trait, float] = {}
        self._expected: dict[Trait, float] = {}
        for predicate, column in profile.columns.items() if profile.size > _USUAL else ():
            if predicate == RDF.type:
                continue
            self._note(self._rare, (predicate, None), column.having, surprise(column.having.count, profile.size))
            self._note(self._expected, (predicate, None), column.lacking, surprise(column.lacking.count, profile.size))
            for value, tally, found in _rare_values(column.values) if column.values else ():
                self._note(self._rare, (predicate, value), tally, found)
            ends = ((column.highest, column.lowest), (column.lowest, column.highest))
            for end, other_end in ends if column.measured else ():
                for (_, value, member), found in _outliers(end, other_end, column.measured, now):
                    self._note(self._rare, (predicate, value), Tally(1, [member]), found)
        for (_, value, member), predicate, count in _at_a_peak(profile):
            self._note(self._rare, (predicate, value), Tally(1, [member]), surprise(1, count))
        for member, buckets in profile.oddly_worded.items():
            if found := self._of_wording(buckets):
                self.named.setdefault(member, {})[WORDING] = found
        for member in profile.latest if profile.size <= FEW else ():  # too few to tell which stands out
            self.named.setdefault(member, {})[_ONE_OF_FEW] = TELLING

    def oddities(self, member: Term, look: Look, *, links_to_it: bool = True) -> dict[Trait, float]:
        """Return the surprise of each way in which a member stands out. Without `links_to_it`, the look has none."""
        found = {trait: n for trait, n in self._expected.items() if trait[0] not in look}
        if not links_to_it:
            named = self.named.get(member, ())
            found = {trait: n for trait, n in found.items() if trait in named or not trait[0].startswith(INCOMING)}
        for predicate, values in look.items() if self._rare else ():
            for value in (None, *values):
                if (predicate, value) in self._rare:
                    found[predicate, value] = self._rare[predicate, value]
        if self.profile.texts and (wording := self._of_wording(buckets_in(look))):
            found[WORDING] = wording
        return found

    def is_routine(self, text: Term) -> bool:
        """Return whether most of a text's words are in many others, as those of a stock phrase are."""
        counts = sorted(self.profile.count_of(word) for word in words_in(text) if not is_code(word))
        return bool(counts) and counts[len(counts) // 2] > max(FEW, self.profile.texts / _ROUTINE)

    def count_of(self, word: str) -> int:
        """Return about how many members have a word, in their text or in the name of a property or a value."""
        return max(self.profile.count_of(word), self._names.get(word, 0))

    @cached_property
    def _names(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for predicate, column in self.profile.columns.items():
            for term, tally in ((predicate, column.having), *(column.values or {}).items()):
                for word in words_in(term):
                    counts[word] = max(counts.get(word, 0), tally.count)
        return counts

    def _note(self, traits: dict[Trait, float], trait: Trait, tally: Tally, found: float) -> None:
        if found > traits.get(trait, 0):
            traits[trait] = found
        for member in tally.members if found else ():
            self.named.setdefault(member, {})[trait] = traits[trait]

    def _of_wording(self, buckets: Sequence[int]) -> float:
        """A text stands out by the words that it has to itself, as far as those are more than the others have."""
        profile = self.profile
        own = profile.oddness(buckets)
        usual = (len(profile.words) - own) / max(profile.texts - 1, 1)
        certainty = _ALONE + (1 - _ALONE) * surprise(1, profile.size)
        return certainty * max(own - _MORE_THAN_USUAL * usual - _STRAY_WORDS, 0) / (own + _STRAY_WORDS)


def _rare_values(values: Mapping[Term, Tally]) -> Iterator[tuple[Term, Tally, float]]:
    """A value counts together with all that are as rare: of thirty different dates, none stands out.

    Nor does one that is nearly as common as a typical member's: of eight authors, one must write least.
    """
    counts = [tally.count for tally in values.values()]
    typical = sum([n * n for n in counts]) / max(total := sum(counts), 1)
    for value, tally in values.items():
        if _USUAL * tally.count < 2 * typical:
            as_rare = sum([n for n in counts if n <= tally.count])
            yield value, tally, min(surprise(as_rare, total), surprise(tally.count, 2 * typical))


def _at_a_peak(profile: Profile) -> Iterator[tuple[Extreme, Term, int]]:
    """Yield each number that the two latest members have taken to a new high or low, with its property and count."""
    columns = {p: one for p, one in profile.columns.items() if one.lowest[2:] and one.highest[2:]}
    latest = [[m for _, _, m in one.highest[:2]] for one in columns.values() if is_time(one.highest[0][1])]
    for predicate, column in columns.items():
        for end in (column.highest, column.lowest):
            if not is_time(end[0][1]) and end[0][0] != end[2][0] and [m for _, _, m in end[:2]] in latest:
                yield end[0], predicate, column.measured**2 // 2


def _outliers(
    end: Sequence[Extreme], other_end: Sequence[Extreme], count: int, now: float
) -> Iterator[tuple[Extreme, float]]:
    """The first few at one end stand out by their gap to the rest, or as the only times on their side of now."""
    for few in range(1, len(end)) if other_end else ():
        last, following = end[few - 1][0], end[few][0]
        gap, rest = abs(last - following), abs(following - other_end[min(count // FEW, len(other_end) - 1, 1)][0])
        apart = 0.0
        if is_time(end[0][1]) and (last < now) != (following < now):
            apart = 1
        elif gap and few <= _MOST_OUTLIERS:
            apart = max(min(gap / rest, 1) if rest else 1, _EXTREME * (few == 1))
        if apart:
            yield from ((extreme, apart * surprise(few, count)) for extreme in end[:few])
