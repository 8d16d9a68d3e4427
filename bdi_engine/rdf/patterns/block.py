"""A group of steps, run outwards from whatever is already known."""

from collections.abc import Iterator

from bdi_engine.rdf.patterns.scope import Bindings, Frame, Row
from bdi_engine.rdf.patterns.steps import Step, Test

_Schedule = tuple[Step, ...]


class Block:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.binds: frozenset[str] = frozenset().union(*(step.binds for step in steps))
        self.certain: frozenset[str] = frozenset().union(*(step.certain for step in steps))
        self._schedules: dict[tuple[tuple[str, ...], tuple[str, ...]], _Schedule] = {}

    def certain_before(self, step: Step) -> frozenset[str]:
        """The variables that a step can count on. A filter sees its whole group."""
        if isinstance(step, Test):
            return self.certain
        return frozenset().union(*(earlier.certain for earlier in self.steps[: self.steps.index(step)]))

    def schedule(self, given: tuple[str, ...], hinted: tuple[str, ...] = ()) -> _Schedule:
        """The steps, cheapest first and otherwise as written, in an order that cannot change the answer."""
        if (found := self._schedules.get((given, hinted))) is None:
            order: list[Step] = []
            certain = frozenset(given)
            waiting = list(self.steps)
            while waiting:
                ready = (step for step in waiting if self._ready(step, waiting, certain))
                known = certain.union(hinted, *(step.binds for step in order))
                step = min(ready, key=lambda step: step.cost(known))
                waiting.remove(step)
                order.append(step)
                certain |= step.certain
            found = self._schedules[given, hinted] = tuple(order)
        return found

    def _ready(self, step: Step, waiting: list[Step], certain: frozenset[str]) -> bool:
        if isinstance(step, Test):
            return not any((step.variables & other.binds) - certain for other in waiting)
        for earlier in waiting[: waiting.index(step)]:
            shared = frozenset() if isinstance(earlier, Test) else step.variables & earlier.variables
            if (step.ordered and shared - certain) or (earlier.ordered and shared - self.certain_before(earlier)):
                return False
        return True

    def solve(self, frame: Frame, *, outer: Bindings | None = None) -> Iterator[Row]:
        """Every solution that agrees with the hints, and perhaps others, one at a time. Filters also see `outer`."""
        if len(self.steps) == 1 and not (outer and isinstance(self.steps[0], Test)):
            return iter(self.steps[0].apply(frame, (frame.given, ())))
        return self._search(frame, outer)

    def _search(self, frame: Frame, outer: Bindings | None) -> Iterator[Row]:
        steps = self.schedule(tuple(frame.given), tuple(frame.hints))
        pending: list[Iterator[Row]] = [iter([(frame.given, ())])]
        while pending:
            row = next(pending[-1], None)
            if row is None:
                pending.pop()
            elif len(pending) > len(steps):
                yield row
            elif isinstance(step := steps[len(pending) - 1], Test) and outer:
                pending.append(iter([(row[0], trail) for _, trail in step.apply(frame, (outer | row[0], row[1]))]))
            else:
                pending.append(iter(step.apply(frame, row)))

    def furthest(self, frame: Frame) -> tuple[list[Row], int]:
        """The rows that pass the most steps, and how many that is. Those that pass all are the solutions."""
        scope, depth = frame.scope, 0
        rows: list[Row] = [(frame.given, ())]
        for step in self.schedule(tuple(frame.given), tuple(frame.hints)):
            if len(rows) == 1:
                scope.row = row = rows[0]
                passed = [*step.apply(frame, row)]
            else:
                passed = []
                for scope.row in rows:
                    passed += step.apply(frame, scope.row)
            if not passed:
                break
            rows, depth = passed, depth + 1
        return rows, depth
