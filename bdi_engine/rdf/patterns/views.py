"""Materialised views: the solutions of a group, stored, and brought up to date by solving only what changed.

A view feeds its rows to a *collector*, which keeps them summed or sorted. It can answer for any world that is a layer
over its own, such as a forecast: the rows in which that world differs are solved there, and again at the next use.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from functools import cached_property
from typing import Generic, TypeAlias

from bdi_engine.rdf.byte_keys import hashed
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.patterns.block import Block
from bdi_engine.rdf.patterns.expressions import is_plain_function
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Frame, Scope
from bdi_engine.rdf.patterns.sites import find_sites, reach
from bdi_engine.rdf.patterns.view_cache import MOST_TOUCHED, ChangeLog
from bdi_engine.rdf.patterns.view_rows import C, View, ViewState
from bdi_engine.rdf.sorted_map import SortedMap
from bdi_engine.rdf.sparql.tree import Call, Node, mentioned, walk
from bdi_engine.rdf.terms import Term, Triple

LARGE = 64  # rows; fewer are solved as quickly as they are kept up

_MOST_UNSTORED = 500_000  # rows in the views of one family that are in memory only

_Names: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]]  # of the given values that matter, and of the hints


class ViewDefinition(Generic[C]):
    """A group, and a way to collect its rows. There is one view for each set of given values and hints.

    `nodes` are the group's syntax tree, and those of the expressions that the collector evaluates. `purpose` tells
    collectors apart that these do not: its `repr` is part of the name under which the views are stored.
    """

    def __init__(
        self, block: Block, nodes: Iterable[Node], collector: Callable[[SortedMap[None]], C], purpose: object
    ) -> None:
        self.block, self._nodes, self.collector, self._purpose = block, tuple(nodes), collector, purpose
        self._family_names: dict[tuple[_Names, tzinfo], bytes] = {}

    @cached_property
    def predicates(self) -> frozenset[Term]:
        """The properties that it reads. It is empty if views of it cannot be kept."""
        names = {name for site in find_sites(self.block, frozenset()) for name in site.predicates}
        calls = (part for node in self._nodes for part in walk(node) if isinstance(part, Call))
        is_followed = None not in names and all(is_plain_function(call.name) for call in calls)
        return frozenset(filter(None, names)) if is_followed else frozenset()

    @cached_property
    def _variables(self) -> list[str]:
        return sorted(set().union(*map(mentioned, self._nodes)))

    def kept(self, frame: Frame) -> C | None:
        """Return the collector of a frame's rows if they have a view. It is good until the next evaluation."""
        cache = frame.scope.evaluation.views
        if not (cache and cache.logs):
            return None
        family, name = self._family(frame, is_needed=False)
        return family.bring_up_to_date(frame.scope, name) if family else None

    def is_asked_again(self, frame: Frame) -> bool:
        """Note that a frame's rows were costly to find, and return whether they were before, and not long ago."""
        family, name = self._family(frame)
        return family is not None and family.is_asked_again(name)

    def collect(self, frame: Frame) -> C:
        """Return the collector of a frame's rows, from a new view if they have none. See `kept`."""
        family, name = self._family(frame)
        state = ViewState({each: frame.given[each] for each in self._names(frame)[0]}, dict(frame.hints))
        if family:
            family.add(frame.scope.evaluation, name, state)
            if (collector := family.bring_up_to_date(frame.scope, name)) is not None:
                return collector
        view = View(self.block, ViewState(state.given, state.hints), SortedMap(None), self.collector)
        view.refresh(frame.scope)
        return view.collector

    def drop(self, frame: Frame) -> None:
        """Drop the view of a frame's rows, if they have one."""
        family, name = self._family(frame)
        if family:
            family.drop(name)

    def _names(self, frame: Frame) -> _Names:
        return tuple([name for name in self._variables if name in frame.given]), tuple(sorted(frame.hints))

    def _family(self, frame: Frame, *, is_needed: bool = True) -> "tuple[_Family[C] | None, bytes]":
        """Return the family of a frame's view, if it can have one, and the view's name in that."""
        evaluation, names = frame.scope.evaluation, self._names(frame)
        if not ((cache := evaluation.views) and self.predicates):
            return None, b""
        if (own := self._family_names.get((names, evaluation.zone))) is None:
            # How a group is compiled depends on the whole pattern, which also numbers its anonymous variables.
            parts = self._purpose, self._nodes, self.block.whole, sorted(self.block.binds), names, str(evaluation.zone)
            own = self._family_names[names, evaluation.zone] = hashed(repr(parts))
        if not (is_needed or own in cache.logs):
            return None, b""
        log = cache.log_of(own, self.predicates)
        log.family = log.family or _Family(self, log, *names)
        return log.family, hashed(*map(frame.given.__getitem__, names[0]), *map(frame.hints.__getitem__, names[1]))


class _Family(Generic[C]):
    """The views of one group that differ only in their values.

    Once the stored ones have as many rows as the world has statements, they overlap, and others are in memory only.
    """

    def __init__(
        self, definition: ViewDefinition[C], log: ChangeLog, given: tuple[str, ...], hinted: tuple[str, ...]
    ) -> None:
        self._definition, self._log, self._names = definition, log, (*given, *hinted)
        self._sites = find_sites(definition.block, frozenset(given))
        self._states: SortedMap[ViewState] = log.maps.child(b"views", ViewState)
        self._asked: SortedMap[bool] = log.maps.child(b"asked", bool)
        self._stored: dict[bytes, View[C]] = {}  # those that have been read
        self._unstored: dict[bytes, View[C]] = {}
        self._unstored_rows = self._revision = 0

    def is_asked_again(self, name: bytes) -> bool:
        if self._asked.get(name):
            return True
        state = self._log.state
        if state.asked >= MOST_TOUCHED:
            self._asked.clear()
        self._asked.put(name, True)
        state.asked = state.asked % MOST_TOUCHED + 1
        self._log.save()
        return False

    def add(self, evaluation: EvaluationContext, name: bytes, state: ViewState) -> None:
        """Add a view, unless there is one of this name."""
        if self._view(name):
            return
        assert evaluation.views
        self._follow_changes(evaluation)
        while self._unstored_rows > _MOST_UNSTORED:
            self.drop(next(iter(self._unstored)))
        self._log.state.has_views = True
        if self._log.state.rows <= evaluation.views.size():
            self._states.put(name, state)
        else:
            self._unstored[name] = View(self._definition.block, state, SortedMap(None), self._definition.collector)
        self._log.save()

    def drop(self, name: bytes) -> None:
        if view := self._view(name):
            self._count(name, -view.state.rows)
            view.maps.clear()
            if not self._unstored.pop(name, None):
                del self._stored[name]
                self._states.delete(name)

    def bring_up_to_date(self, scope: Scope, name: bytes) -> C | None:
        """Make a view show the scope's world. Returns None if it cannot, or if solving afresh is quicker."""
        evaluation, predicates = scope.evaluation, self._definition.predicates
        if not (view := self._view(name)) or not evaluation.views or evaluation.unknown.concerns(predicates):
            return None
        differences, state = evaluation.views.differences(evaluation.world, predicates), view.state
        if differences is None or len(differences) > MOST_TOUCHED + state.rows:
            return None
        self._follow_changes(evaluation, view)
        if view.shown != (shown := (evaluation.world, differences, self._revision)):
            view.mark(state.differing)
            view.shown, state.differing = shown, list(self._seeds(evaluation, differences))
            view.mark(state.differing)
        if state.stale != 0 or state.time or state.differing:
            self._refresh(scope, name, view)
        return view.collector

    def _view(self, name: bytes) -> View[C] | None:
        if (view := self._stored.get(name) or self._unstored.get(name)) is None and (state := self._states.get(name)):
            maps = self._log.maps.child(name)
            view = self._stored[name] = View(self._definition.block, state, maps, self._definition.collector)
        return view

    def _refresh(self, scope: Scope, name: bytes, view: View[C]) -> None:
        before = view.state.rows
        try:
            view.refresh(scope)
        except BaseException:  # which has left it half done
            view.state.rows = before
            self.drop(name)
            raise
        self._count(name, view.state.rows - before)
        self._save(name, view)

    def _save(self, name: bytes, view: View[C]) -> None:
        if name in self._stored:
            self._states.put(name, view.state)

    def _count(self, name: bytes, rows: int) -> None:
        if name in self._unstored:
            self._unstored_rows += rows
        elif rows:
            self._log.state.rows += rows
            self._log.save()

    def _follow_changes(self, evaluation: EvaluationContext, in_use: View[C] | None = None) -> None:
        """Mark the rows that the touched statements may have made or ended, in whichever view they are."""
        wanted, marked = frozenset(self._names), dict[bytes, View[C]]()
        if touched := self._log.touched():
            self._revision += 1
            both = _with_all(evaluation, touched)
            for seed in self._seeds(evaluation, touched):
                for part in reach(both, self._definition.block, seed, wanted) if wanted else [{}]:
                    for name in self._names_for(part):
                        if view := self._view(name):
                            marked[name] = view
                            view.mark([seed | part])
        for name, view in marked.items():
            if view.state.stale is None and view is not in_use:  # nothing in it is worth keeping
                self.drop(name)
            else:
                self._save(name, view)
        self._log.restart()

    def _names_for(self, values: Bindings) -> list[bytes]:
        """Return the names of the views that may agree with some of their given values and hints."""
        if values.keys() >= {*self._names}:
            return [hashed(*map(values.__getitem__, self._names))]
        return [*(name for name, _ in self._states.items()), *self._unstored]

    def _seeds(self, evaluation: EvaluationContext, statements: list[Triple]) -> Iterator[Bindings]:
        if statements:
            both, delta = _with_all(evaluation, statements), Delta((one, True) for one in statements)
            for site in self._sites:
                yield from site.seeds(both, delta, gains=site.positive is not False)


def _with_all(evaluation: EvaluationContext, statements: list[Triple]) -> EvaluationContext:
    """Return a context with the views' own world, in which these statements hold whether they came or went."""
    assert evaluation.views
    return evaluation.over(Overlay(evaluation.views.world, statements))
