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
        if (given, hinted) not in self._schedules:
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
            self._schedules[given, hinted] = tuple(order)
        return self._schedules[given, hinted]

    def _ready(self, step: Step, waiting: list[Step], certain: frozenset[str]) -> bool:
        if isinstance(step, Test):
            return not any((step.variables & other.binds) - certain for other in waiting)
        for earlier in waiting[: waiting.index(step)]:
            shared = frozenset() if isinstance(earlier, Test) else step.variables & earlier.variables
            if (step.ordered and shared - certain) or (earlier.ordered and shared - self.certain_before(earlier)):
                return False
        return True

    def solve(self, frame: Frame, *, outer: Bindings | None = None, outermost: bool = False) -> Iterator[Row]:
        """Every solution that agrees with the hints, and perhaps others. Filters also see `outer`."""
        steps = self.schedule(tuple(frame.given), tuple(frame.hints))
        scope, last = frame.scope, len(steps)
        inputs: list[Row] = [(frame.given, ())]
        pending: list[Iterator[Row]] = [iter(inputs[:])]
        while pending:
            depth = len(pending) - 1
            if outermost:
                scope.row = inputs[depth]
            row = next(pending[depth], None)
            if row is None:
                pending.pop()
                inputs.pop()
                continue
            if outermost:
                scope.row = row
                if depth > scope.depth:
                    scope.depth, scope.furthest = depth, row
            if depth == last:
                yield row
                continue
            step = steps[depth]
            inputs.append(row)
            if outer and isinstance(step, Test):
                pending.append(iter([(row[0], trail) for _, trail in step.apply(frame, (outer | row[0], row[1]))]))
            else:
                pending.append(iter(step.apply(frame, row)))
