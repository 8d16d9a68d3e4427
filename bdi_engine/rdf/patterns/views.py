"""Materialised views: the solutions of a group, kept in memory and brought up to date by solving only what changed.

A view feeds its rows to a *collector*, which keeps them summed or sorted. It can answer for any world that is a layer
over its own, such as a forecast: the rows in which that world differs are solved there, and again at the next use.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import count
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from sortedcontainers import SortedList

from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.patterns.block import Block
from bdi_engine.rdf.patterns.expressions import is_plain_function
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Frame, Row, Scope
from bdi_engine.rdf.patterns.sites import find_sites, reach
from bdi_engine.rdf.sparql.tree import Call, Node, mentioned, walk
from bdi_engine.rdf.terms import Term, Triple

LARGE = 64  # rows; fewer are solved as quickly as they are kept up

_FEW = 8
_MOST_ROWS = 500_000  # in the views of one group, beyond the one that was last used
_MOST_TOUCHED = 1000  # statements, and one for each row, after which unused views are dropped

_Seeds: TypeAlias = dict[frozenset[tuple[str, Term]], Bindings]


class Collector(Protocol):
    """Keeps some summary of a set of rows."""

    def add(self, scope: Scope, row: Row) -> Any:
        """Take in a row, and return what `remove` needs to take it out again."""

    def remove(self, token: Any) -> None: ...


C = TypeVar("C", bound=Collector)


class SortedRows:
    """Collects rows in the order of a key. Those for which `key` gives None are kept apart, as `unsorted`."""

    def __init__(self, key: Callable[[Scope, Row], Any]) -> None:
        self._key, self._numbers = key, count()
        self.sorted: SortedList[tuple[Any, ...]] = SortedList()  # each a key, a number and the row
        self.unsorted: dict[int, Row] = {}

    def add(self, scope: Scope, row: Row) -> tuple[Any, int, Row]:
        entry = self._key(scope, row), next(self._numbers), row
        if entry[0] is None:
            self.unsorted[entry[1]] = row
        else:
            self.sorted.add(entry)
        return entry

    def remove(self, token: tuple[Any, int, Row]) -> None:
        if self.unsorted.pop(token[1], None) is None:
            self.sorted.remove(token)


class ViewDefinition(Generic[C]):
    """A group, and a way to collect its rows. There is one view for each set of given values and hints.

    `nodes` are the group's syntax tree, and those of the expressions that the collector evaluates.
    """

    def __init__(self, block: Block, nodes: Iterable[Node], collector: Callable[[], C]) -> None:
        self._block, self._nodes, self._collector = block, tuple(nodes), collector

    @cached_property
    def predicates(self) -> frozenset[Term]:
        """The properties that it reads. It is empty if views of it cannot be kept."""
        names = {name for site in find_sites(self._block, frozenset()) for name in site.predicates}
        calls = (part for node in self._nodes for part in walk(node) if isinstance(part, Call))
        is_followed = None not in names and all(is_plain_function(call.name) for call in calls)
        return frozenset(filter(None, names)) if is_followed else frozenset()

    @cached_property
    def _variables(self) -> list[str]:
        return sorted(set().union(*map(mentioned, self._nodes)))

    def kept(self, frame: Frame) -> C | None:
        """Return the collector of a frame's rows if they have a view. It is good until the next evaluation."""
        cache = frame.scope.evaluation.views
        if not (cache and cache.families):
            return None
        names, values = self._question(frame)
        family: _Family[C] | None = cache.families.get((self, names))
        return family.bring_up_to_date(frame.scope, values) if family and values in family.views else None

    def is_asked_again(self, frame: Frame) -> bool:
        """Note that a frame's rows were costly to find, and return whether they were before, and not long ago."""
        names, values = self._question(frame)
        if (family := self._family(frame.scope.evaluation, names)) is None:
            return False
        is_known = values in family.asked
        family.asked = family.asked if len(family.asked) < _MOST_TOUCHED else set()
        family.asked.add(values)
        return is_known

    def collect(self, frame: Frame) -> C:
        """Return the collector of a frame's rows, from a new view if they have none. See `kept`."""
        names, values = self._question(frame)
        given, hints = dict(zip(names[0], values, strict=False)), frame.hints
        if family := self._family(frame.scope.evaluation, names):
            if values not in family.views:
                family.add(frame.scope.evaluation, values, _View(self._block, given, hints, self._collector()))
            if (collector := family.bring_up_to_date(frame.scope, values)) is not None:
                return collector
        view = _View(self._block, given, hints, self._collector())
        view.refresh(frame.scope)
        return view.collector

    def drop(self, frame: Frame) -> None:
        """Drop the view of a frame's rows, if they have one."""
        names, values = self._question(frame)
        if family := self._family(frame.scope.evaluation, names):
            family.drop(values)

    def _question(self, frame: Frame) -> tuple[tuple[tuple[str, ...], tuple[str, ...]], tuple[Term, ...]]:
        """Return the names of the given values that matter and of the hints, and the values of both."""
        given, hinted = tuple(name for name in self._variables if name in frame.given), tuple(sorted(frame.hints))
        return (given, hinted), (*map(frame.given.__getitem__, given), *map(frame.hints.__getitem__, hinted))

    def _family(
        self, evaluation: EvaluationContext, names: tuple[tuple[str, ...], tuple[str, ...]]
    ) -> "_Family[C] | None":
        if not ((cache := evaluation.views) and self.predicates):
            return None
        if (family := cache.families.get((self, names))) is None:
            family = cache.families[self, names] = _Family(self._block, self.predicates, *names)
            cache.watch(self.predicates, family)
        return family


class _Entry:
    """A row of a view."""

    __slots__ = ("bindings", "token")

    def __init__(self, bindings: Bindings, token: object) -> None:
        self.bindings, self.token = bindings, token


class _View(Generic[C]):
    """The rows of a group for some given values and hints. Those that agree with a `stale` seed may be out of date."""

    def __init__(self, block: Block, given: Bindings, hints: Bindings, collector: C) -> None:
        self._block, self._given, self._hints, self.collector = block, given, hints, collector
        self.fixed = hints | given
        self.entries: dict[_Entry, None] = {}
        self.stale: _Seeds = {frozenset(): {}}
        self.shown: object = None  # stands for the world that it last showed
        self.differing: list[Bindings] = []  # the seeds of the rows in which that may differ from its own
        self.time: datetime | None = None  # when it was last refreshed, if the clock can change it
        self._by_value: dict[str, dict[Term, dict[_Entry, None]]] = {}  # by variable, once a seed has had that
        self._alarms: list[tuple[datetime, int, Bindings]] = []  # a heap
        self._numbers = count()

    def mark(self, seeds: Iterable[Bindings]) -> None:
        """Have the rows that agree with these seeds solved again."""
        fixed, certain = self.fixed, self._block.certain
        for seed in seeds:
            if all(seed.get(name, term) == term for name, term in fixed.items()):
                kept = {name: term for name, term in seed.items() if name in certain and name not in fixed}
                self.stale[frozenset(kept.items())] = kept
        if frozenset() in self.stale or len(self.stale) > LARGE + len(self.entries) // 2:
            self.stale = {frozenset(): {}}

    def refresh(self, outer: Scope) -> None:
        """Solve the stale rows again, and pass the next alarm on to the evaluation that asks."""
        now, alarms = outer.evaluation.now, self._alarms
        if self.time and now < self.time:
            self.mark([{}])
        while alarms and alarms[0][0] <= now:
            self.mark([heapq.heappop(alarms)[2]])
        for seed in self.stale.values():
            for entry in self._agreeing(seed):
                self._remove(entry)
            if not seed:
                alarms.clear()
            scope, hints = Scope(outer.evaluation), self._hints | seed
            rows, depth = self._block.furthest(Frame(scope, self._given, hints))
            for row in rows if depth == len(self._block.steps) else ():
                if hints.items() <= (hints | row[0]).items():
                    self._add(_Entry(row[0], self.collector.add(scope, row)))
            for time, bindings in scope.alarms:
                heapq.heappush(alarms, (time, next(self._numbers), bindings | seed))
        self.stale = {}
        self.time = now if self._block.uses_now else None
        if alarms:
            outer.wake_after(alarms[0][0] - now)

    def _agreeing(self, seed: Bindings) -> list[_Entry]:
        found: Collection[_Entry] = self.entries
        for name, term in seed.items():
            if len(found) <= _FEW:
                break
            if name not in self._by_value:
                index = self._by_value[name] = {}
                for entry in self.entries:
                    index.setdefault(entry.bindings[name], {})[entry] = None
            found = min(found, self._by_value[name].get(term, ()), key=len)
        return [entry for entry in found if seed.items() <= (seed | entry.bindings).items()]

    def _add(self, entry: _Entry) -> None:
        self.entries[entry] = None
        for name, index in self._by_value.items():
            index.setdefault(entry.bindings[name], {})[entry] = None

    def _remove(self, entry: _Entry) -> None:
        del self.entries[entry]
        self.collector.remove(entry.token)
        for name, index in self._by_value.items():
            del (alike := index[entry.bindings[name]])[entry]
            if not alike:
                del index[entry.bindings[name]]


class _Family(Generic[C]):
    """The views of one group that differ only in their values, least recently used first."""

    def __init__(self, block: Block, predicates: frozenset[Term], given: tuple[str, ...], hinted: tuple[str, ...]):
        self._block, self._predicates, self._names = block, predicates, (*given, *hinted)
        self._sites = find_sites(block, frozenset(given))
        self.views: dict[tuple[Term, ...], _View[C]] = {}
        self.asked: set[tuple[Term, ...]] = set()
        self._touched: dict[Triple, None] = {}
        self._rows = self._revision = 0

    def touch(self, statement: Triple) -> None:
        self._touched[statement] = None
        if len(self._touched) > _MOST_TOUCHED + self._rows:
            self.views, self.asked, self._touched, self._rows = {}, set(), {}, 0

    def add(self, evaluation: EvaluationContext, values: tuple[Term, ...], view: _View[C]) -> None:
        while self._rows > _MOST_ROWS:
            self.drop(next(iter(self.views)))
        self._follow_changes(evaluation)
        self.views[values] = view

    def drop(self, values: tuple[Term, ...]) -> None:
        if view := self.views.pop(values, None):
            self._rows -= len(view.entries)

    def bring_up_to_date(self, scope: Scope, values: tuple[Term, ...]) -> C | None:
        """Make a view show the scope's world. Returns None if it cannot, or if solving afresh is quicker."""
        evaluation, view = scope.evaluation, self.views[values]
        if not evaluation.views or evaluation.unknown.concerns(self._predicates):
            return None
        differences = evaluation.views.differences(evaluation.world, self._predicates)
        if differences is None or len(differences) > _MOST_TOUCHED + len(view.entries):
            return None
        self._follow_changes(evaluation)
        if view.shown != (shown := (evaluation.world, differences, self._revision)):
            view.mark(view.differing)
            view.shown, view.differing = shown, list(self._seeds(evaluation, differences))
            view.mark(view.differing)
        self.drop(values)  # it stays out if an error leaves it half done
        view.refresh(scope)
        self.views[values] = view
        self._rows += len(view.entries)
        return view.collector

    def _follow_changes(self, evaluation: EvaluationContext) -> None:
        """Mark the rows that the touched statements may have made or ended, in whichever view they are."""
        touched, wanted = list(self._touched), frozenset(self._names)
        if touched and self.views:
            self._revision += 1
            both = _with_all(evaluation, touched)
            for seed in self._seeds(evaluation, touched):
                for part in reach(both, self._block, seed, wanted) if wanted else [{}]:
                    whole = len(part) == len(wanted) and [self.views.get(tuple(map(part.__getitem__, self._names)))]
                    for view in filter(None, whole or self.views.values()):
                        view.mark([seed | part])
        self._touched = {}

    def _seeds(self, evaluation: EvaluationContext, statements: list[Triple]) -> Iterator[Bindings]:
        if statements:
            both, delta = _with_all(evaluation, statements), Delta((one, True) for one in statements)
            for site in self._sites:
                yield from site.seeds(both, delta, gains=site.positive is not False)


def _with_all(evaluation: EvaluationContext, statements: list[Triple]) -> EvaluationContext:
    """Return a context with the views' own world, in which these statements hold whether they came or went."""
    assert evaluation.views
    return evaluation.over(Overlay(evaluation.views.world, statements))
