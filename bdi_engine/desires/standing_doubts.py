"""Remembers the keys that a bad value keeps from being judged, so that a run need not solve them all to report that.

Which values those are is known in memory only, so the first run of a process does solve them all again.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from bdi_engine.definition.model import Goal
from bdi_engine.desires.desire import Key, bindings_for, key_in
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import TimerRow
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.record.record import Record

_AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)


class StandingDoubts:
    """The standing doubts of one journal. Each key that has any is stored as a timer, in a queue of their own.

    One about a goal's `when` or `achieved` lasts until a change reaches its key. One about a plan's context lasts until
    its desire's options are next looked for, since such a change wakes that.
    """

    def __init__(self, record: Record) -> None:
        self._table = record.journal.timers
        self.of_goals: dict[Goal, dict[Key, set[BadValue]]] = {}
        self.of_contexts: dict[Goal, dict[Key, set[BadValue]]] = {}
        self.values: dict[BadValue, int] = {}  # each with how many doubts it is in
        self.revision = 0  # grows when the values change
        self.stored: object = None  # stands for what the table of bad values was last given
        self._is_whole = False

    def add(self, goal: Goal, key: Key, values: Iterable[BadValue], *, of_context: bool) -> None:
        known = (self.of_contexts if of_context else self.of_goals).setdefault(goal, {}).setdefault(key, set())
        self._table.add(_timer(goal, key))
        for value in values:
            if value not in known:
                known.add(value)
                self._count(value, 1)

    def has(self, goal: Goal, key: Key) -> bool:
        return key in self.of_goals.get(goal, ()) or key in self.of_contexts.get(goal, ())

    def drop_of_contexts(self, goal: Goal, key: Key) -> None:
        if key in self.of_contexts.get(goal, ()):
            self._drop(self.of_contexts, goal, key)

    def take(self, goal: Goal, seeds: Iterable[Bindings]) -> list[Bindings]:
        """Drop the doubts about a goal's own conditions for the keys that may agree with some seeds. Return those."""
        if not (doubts := self.of_goals.get(goal)):
            return []
        keys = {key_in(goal, seed) for seed in seeds}
        taken = list(doubts) if None in keys else sorted(key for key in keys if key is not None and key in doubts)
        for key in taken:
            self._drop(self.of_goals, goal, key)
        return [bindings_for(goal, key) for key in taken]

    def take_concerned(self, both: EvaluationContext, delta: Delta) -> list[Any]:
        """Like `take`, for the keys that a change may have altered in any way. Returns them as timers that are due."""
        taken = ((goal, self.take(goal, _keys_reached(goal, both, delta))) for goal in list(self.of_goals))
        return [[goal.iri, *seeds] for goal, seeds in taken if seeds]

    def take_unknown(self) -> list[Any]:
        """Like `take_all`, but only if some doubts may be from an earlier process."""
        return [] if self._is_whole else self.take_all()

    def take_all(self) -> list[Any]:
        """Drop all doubts, and return their timers."""
        self.of_goals, self.of_contexts, self.values = {}, {}, {}
        self.revision, self._is_whole = self.revision + 1, True
        return [row.item.read() for row in self._table.delete_where(queue="doubts")]

    def _drop(self, doubts: dict[Goal, dict[Key, set[BadValue]]], goal: Goal, key: Key) -> None:
        for value in doubts[goal].pop(key):
            self._count(value, -1)
        if not doubts[goal]:
            del doubts[goal]
        if not self.has(goal, key):
            self._table.delete(self._table.key_of(_timer(goal, key)))

    def _count(self, value: BadValue, sign: int) -> None:
        self.revision += 1
        if total := self.values.get(value, 0) + sign:
            self.values[value] = total
        else:
            del self.values[value]


def _timer(goal: Goal, key: Key) -> TimerRow:
    return TimerRow("doubts", _AT_ONCE, Json.of([goal.iri, bindings_for(goal, key)]))


def _keys_reached(goal: Goal, both: EvaluationContext, delta: Delta) -> Iterator[Bindings]:
    key = frozenset(goal.for_each)
    for pattern, given in ((goal.when, frozenset[str]()), (goal.achieved, key)):
        if pattern is None:
            continue
        for gains in (True, False):
            for seed in pattern.seeds(both, delta, gains=gains, given=given):
                yield from pattern.reach(both, seed, key)
