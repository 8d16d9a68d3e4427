"""A compiled group `{ }`, which orders and runs its steps, and the base class of those steps."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Protocol

from bdi_engine.rdf.patterns.scope import Bindings, Frame, Row, Scope, unknown_variables
from bdi_engine.rdf.sparql.tree import Element, Node, in_scope, mentioned, uses_now


class Inner(NamedTuple):
    """A group inside a step."""

    block: "Block"
    positive: bool | None  # whether more matches in it mean more rows from the step; None: either way
    shows: frozenset[str] | None  # the variables that pass out of it; None: those bound before the step
    sees_row: bool = False


class Step:
    """One compiled part of a group. The kinds are in `steps.py` and `subquery.py`."""

    ordered = False  # whether its answer depends on what ran before it
    is_filter = False  # a FILTER applies to its whole group, wherever it is written

    def __init__(self, element: Element) -> None:
        self.element = element
        self.variables = frozenset(mentioned(element))
        self.binds = frozenset(in_scope(element))
        self.certain: frozenset[str] = frozenset()  # bound in every row that it gives
        self.inner: list[Inner] = []

    def cost(self, bound: frozenset[str]) -> float:
        """Rank the step for scheduling, once these variables are bound. Lower goes first."""
        return 4 if self.variables & bound else 7

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        """Return the rows that extend this one. There are none if the step rejects it."""
        raise NotImplementedError

    def reads_unknown(self, scope: Scope, row: Row) -> bool:
        """Return whether the step uses a variable whose value in this row could not be computed."""
        return scope.has_doubts and not self.variables.isdisjoint(unknown_variables(row))


class Link(Protocol):
    """A way other than a triple pattern from the values of some variables to those that another may have with them."""

    @property
    def needs(self) -> frozenset[str]: ...

    @property
    def variable(self) -> str: ...

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]: ...


class Lookahead(Protocol):
    """What `narrowing.py` has found out about a group."""

    @property
    def links(self) -> Sequence[Link]: ...

    def anticipates(self, scan: Step, later: Step) -> bool:
        """Return whether a step that scans may skip rows that would have met a later one."""


_Schedule = tuple[Step, ...]


class Block:
    """The steps of one group. `binds` has the variables that it may bind, and `certain` those that it always does."""

    lookahead: Lookahead | None = None

    def __init__(self, steps: list[Step], whole: Node) -> None:
        self.steps, self.whole = steps, whole  # the syntax tree that the group is a part of
        self.binds: frozenset[str] = frozenset().union(*(step.binds for step in steps))
        self.certain: frozenset[str] = frozenset().union(*(step.certain for step in steps))
        self._schedules: dict[tuple[tuple[str, ...], tuple[str, ...]], _Schedule] = {}

    @cached_property
    def uses_now(self) -> bool:
        return any(uses_now(step.element) for step in self.steps)

    def certain_before(self, step: Step) -> frozenset[str]:
        """The variables that a step can count on. A filter sees its whole group."""
        if step.is_filter:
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
        if step.is_filter:
            return not any((step.variables & other.binds) - certain for other in waiting)
        for earlier in waiting[: waiting.index(step)]:
            shared = frozenset() if earlier.is_filter else step.variables & earlier.variables
            if (step.ordered and shared - certain) or (earlier.ordered and shared - self.certain_before(earlier)):
                return False
        return True

    def solve(self, frame: Frame, *, outer: Bindings | None = None) -> Iterator[Row]:
        """Every solution that agrees with the hints, and perhaps others, one at a time. Filters also see `outer`."""
        if len(self.steps) == 1 and not (outer and self.steps[0].is_filter):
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
            elif (step := steps[len(pending) - 1]).is_filter and outer:
                pending.append(iter([(row[0], trail) for _, trail in step.apply(frame, (outer | row[0], row[1]))]))
            else:
                pending.append(iter(step.apply(frame, row)))

    def furthest(self, frame: Frame, most: int | None = None) -> tuple[list[Row], int]:
        """Return the rows that pass the most steps, and how many that is. Those that pass all are solutions.

        With `most`, it follows only so many of the rows that a step gives for each.
        """
        scope, depth = frame.scope, 0
        rows: list[Row] = [(frame.given, ())]
        for step in self.schedule(tuple(frame.given), tuple(frame.hints)):
            if len(rows) == 1 and not most:
                scope.row = row = rows[0]
                passed = [*step.apply(frame, row)]
            else:
                passed, scope.width = [], max(scope.width, len(rows))
                for scope.row in rows:
                    passed += islice(step.apply(frame, scope.row), most)
            if not passed:
                break
            rows, depth = passed, depth + 1
        return rows, depth
