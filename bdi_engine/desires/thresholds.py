"""Indexes what waits on a shared number by its thresholds, so that a change wakes only those that it crosses.

An index is made once a change of its number has been costly, and is in memory only.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeAlias

from sortedcontainers import SortedList

from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.patterns.block import Step
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.shared_numbers import ROUNDING, SharedNumber
from bdi_engine.rdf.terms import Term

Seed: TypeAlias = tuple[tuple[str, Term], ...]
Owner: TypeAlias = tuple[Term, ...] | None  # of a number. None: any.
Threshold: TypeAlias = tuple[Any, Owner, float]  # a desire or a `Seed`, and its level. NaN: any change concerns it.

_MOST_STALE = 1000  # entries that any index may have waiting


class ThresholdIndex:
    """The thresholds of one shared number. Its entries are all desires, or all seeds.

    Its `entries` are filed when it is first asked. It is not worth keeping once more than `most_stale` wait for that.
    """

    def __init__(self, number: SharedNumber, entries: Iterable[Hashable], most_stale: int) -> None:
        self.number, self._most_stale = number, _MOST_STALE + most_stale
        self.stale = dict.fromkeys(entries)  # whose thresholds must be worked out again
        self._filed: dict[Hashable, set[tuple[Owner, float]]] = {}
        self._levels: dict[Owner, SortedList[tuple[Any, ...]]] = {}  # a level, infinite for NaN, and an entry
        self._moves: tuple[Delta | None, dict[Owner, tuple[float, float]]] = None, {}

    @property
    def is_neglected(self) -> bool:
        return len(self.stale) > self._most_stale + len(self._filed)

    def crossed(
        self,
        now: EvaluationContext,
        both: EvaluationContext,
        delta: Delta,
        thresholds: Callable[[SharedNumber, Any], Iterable[Threshold]],
    ) -> set[Any]:
        """Return the entries whose thresholds a change has crossed, where it has replaced one number by another."""
        self._moves = delta, (moves := dict(self._moves_in(now, both, delta)))
        if not moves:
            return set()
        stale, self.stale = self.stale, {}
        for entry in stale:
            for owner, level in self._filed.pop(entry, ()):
                self._levels[owner].remove((level, entry))
                if not self._levels[owner]:
                    del self._levels[owner]
        for entry in stale:
            for threshold in thresholds(self.number, entry):
                self._file(*threshold)
        found = {entry for owner, move in moves.items() for entry in self._between(owner, *move)}
        self.stale = dict.fromkeys(found)
        return found

    def has_followed(self, delta: Delta, seed: Bindings) -> bool:
        """Return whether `crossed` has answered for a seed of a change."""
        return self._moves[0] is delta and self.number.owner_in(seed) in self._moves[1]

    def _moves_in(
        self, now: EvaluationContext, both: EvaluationContext, delta: Delta
    ) -> Iterator[tuple[Owner, tuple[float, float]]]:
        number = self.number
        sites = [site for site in number.pattern.sites_touched(delta, number.given) if site.outermost is number.step]
        seeds = (seed for site in sites for gains in (True, False) for seed in site.seeds(both, delta, gains=gains))
        if owners := [owner for owner in dict.fromkeys(map(number.owner_in, seeds)) if owner is not None]:
            before = now.over(Overlay(now.world, delta.triples(added=False), set(delta.triples(added=True))))
            olds, news = ([number.value(evaluation, owner) for owner in owners] for evaluation in (before, now))
            for owner, old, new in zip(owners, olds, news, strict=True):
                if not math.isnan(old + new):
                    yield owner, (min(old, new), max(old, new))

    def _file(self, entry: Hashable, owner: Owner, level: float) -> None:
        place = owner, level if math.isfinite(level) else math.inf
        if place not in (filed := self._filed.setdefault(entry, set())):
            filed.add(place)
            self._levels.setdefault(owner, SortedList()).add((place[1], entry))

    def _between(self, owner: Owner, low: float, high: float) -> Iterator[Any]:
        slack = ROUNDING * max(1, abs(low), abs(high))
        for levels in filter(None, map(self._levels.get, (owner, None))):
            within = levels.irange((low - slack,), (high + slack,))
            yield from (entry for part in (within, levels.irange((math.inf,))) for _, entry in part)


class Thresholds:
    """The indexes of one journal, by their pattern and by the mark of the desires that it concerns."""

    def __init__(self) -> None:
        self.of_desires: dict[tuple[Pattern, str], dict[Step, ThresholdIndex]] = {}
        self.of_seeds: dict[Pattern, dict[Step, ThresholdIndex]] = {}

    def note_desire(self, desire: Term) -> None:
        """Note that a desire waits for something else now."""
        for indexes in self.of_desires.values():
            _note(indexes, desire)

    def note_seed(self, pattern: Pattern, seed: Bindings) -> None:
        """Note that a pattern has been solved with a seed, so that its rows for that may be new."""
        _note(self.of_seeds.get(pattern, {}), tuple(sorted(seed.items())))

    def clear(self) -> None:
        self.of_desires, self.of_seeds = {}, {}


def _note(indexes: dict[Step, ThresholdIndex], entry: Hashable) -> None:
    for step, index in list(indexes.items()):
        index.stale[entry] = None
        if index.is_neglected:
            del indexes[step]
