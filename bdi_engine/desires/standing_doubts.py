"""Stores the keys that a bad value keeps from being judged, so that a run need not solve them all to report that."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from bdi_engine.definition.model import Goal
from bdi_engine.desires.bad_values import BadValues
from bdi_engine.desires.desire import Key, bindings_for, key_in
from bdi_engine.desires.wait_index import mark
from bdi_engine.journal.schema import StandingDoubtRow
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.record.record import Record, digest


class StandingDoubts:
    """The standing doubts of one journal.

    One about a goal's `when` or `achieved` lasts until a change reaches its key. One about a plan's context lasts until
    its desire's options are next looked for, since such a change wakes that.
    """

    def __init__(self, record: Record, values: BadValues) -> None:
        self._header, self._table, self._values = record.header, record.journal.standing_doubts, values

    def add(self, goal: Goal, key: Key, values: Iterable[BadValue], *, of_context: bool) -> None:
        place = _group(goal, of_context), digest(*key)
        known = row.values if (row := self._table.get(place)) else ()
        new = [value for value in dict.fromkeys(values) if value not in known]
        self._table.add(StandingDoubtRow(*place, key, (*known, *new)))
        self._values.count_doubt(new, 1)
        if row is None:
            counts = self._header.setdefault("standing_doubts", {})
            counts[place[0]] = counts.get(place[0], 0) + 1

    def has(self, goal: Goal, key: Key) -> bool:
        return bool(self._find(goal, key, of_context=False) or self._find(goal, key, of_context=True))

    def drop_of_contexts(self, goal: Goal, key: Key) -> None:
        if self._counts and (row := self._find(goal, key, of_context=True)):
            self._drop(row)

    def take(self, goal: Goal, seeds: Iterable[Bindings]) -> list[Bindings]:
        """Drop the doubts about a goal's own conditions for the keys that may agree with some seeds. Return those."""
        if (group := _group(goal, False)) not in self._counts:
            return []
        keys = {key_in(goal, seed) for seed in seeds}
        of_keys = (self._find(goal, key, of_context=False) for key in keys if key is not None)
        rows = sorted(self._table.where(group=group) if None in keys else filter(None, of_keys), key=attrgetter("key"))
        for row in rows:
            self._drop(row)
        return [bindings_for(goal, row.key) for row in rows]

    def take_concerned(self, goals: Iterable[Goal], both: EvaluationContext, delta: Delta) -> list[Any]:
        """Like `take`, for the keys that a change may have altered in any way. Returns them as timers that are due."""
        if not self._header.get("standing_doubts"):
            return []
        taken = ((goal, self.take(goal, _keys_reached(goal, both, delta))) for goal in goals)
        return [[goal.iri, *seeds] for goal, seeds in taken if seeds]

    def clear(self) -> None:
        for row in list(self._table) if self._counts else ():
            self._drop(row)

    @property
    def _counts(self) -> dict[str, int]:
        return self._header.get("standing_doubts", {})

    def _find(self, goal: Goal, key: Key, *, of_context: bool) -> StandingDoubtRow | None:
        group = _group(goal, of_context)
        return self._table.get((group, digest(*key))) if group in self._counts else None

    def _drop(self, row: StandingDoubtRow) -> None:
        self._table.delete(self._table.key_of(row))
        self._values.count_doubt((BadValue(*value) for value in row.values), -1)
        self._counts[row.group] -= 1
        if not self._counts[row.group]:
            del self._counts[row.group]


def _group(goal: Goal, of_context: bool) -> str:
    return mark("doubts", goal.iri, of_context)


def _keys_reached(goal: Goal, both: EvaluationContext, delta: Delta) -> Iterator[Bindings]:
    key = frozenset(goal.for_each)
    for pattern, given in ((goal.when, frozenset[str]()), (goal.achieved, key)):
        if pattern is None:
            continue
        for gains in (True, False):
            for seed in pattern.seeds(both, delta, gains=gains, given=given):
                yield from pattern.reach(both, seed, key)
