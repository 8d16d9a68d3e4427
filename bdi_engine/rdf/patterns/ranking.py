"""Finds the first few solutions of an ordered pattern, without solving it for all the candidates.

The part of the pattern that is about the candidates alone is kept in order, in a view that all who ask share.
"""

import heapq
from collections.abc import Iterator
from functools import lru_cache, partial
from operator import itemgetter

from bdi_engine.rdf.patterns import views
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.ordering import is_in_order, place_in_order
from bdi_engine.rdf.patterns.pattern import Matches, Ordering, Pattern, text_key
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Frame, Scope
from bdi_engine.rdf.patterns.sites import reach
from bdi_engine.rdf.patterns.sorted_rows import SortedRows
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Element,
    Filter,
    Group,
    in_scope,
    mentioned,
    subquery_in,
    uses_now,
)
from bdi_engine.rdf.terms import Term

_TRIES = 8  # candidates for each solution that is asked for, after which solving it all is quicker


class Ranking:
    """A pattern and its order, divided into the part about the candidates and the triple patterns that lead to it."""

    def __init__(self, pattern: Pattern, ordering: Ordering, shared: list[Element]) -> None:
        self._pattern, compiler = pattern, PatternCompiler(pattern.tree)
        block = compiler.block(group := Group(tuple(shared)))
        self._certain = block.certain
        self._others = compiler.block(Group(tuple(p for p in pattern.parts if isinstance(p, Atom) and p not in shared)))
        rows = partial(SortedRows, partial(place_in_order, ordering.keys, text_key))
        self._view = views.ViewDefinition(block, [group, ordering.tree], rows, [down for _, down in ordering.keys])
        self._subjects = {part.subject for part in shared if isinstance(part, Atom)}

    def note_solved(self, evaluation: EvaluationContext, given: Bindings, found: Matches) -> None:
        """Note that the pattern was solved whole. The second time that it has many candidates, keep them in order."""
        if max(found.width, len(found.solutions)) <= views.LARGE:
            return
        for frame in self._frames(Scope(evaluation), given):
            if self._subjects.isdisjoint(frame.hints) and self._view.is_asked_again(frame):
                self._view.collect(frame)

    def leading(self, evaluation: EvaluationContext, given: Bindings, count: int) -> Matches | None:
        """Return the first `count` solutions or a few more. None if the pattern must be solved whole to know them."""
        scope, lists = Scope(evaluation), list[SortedRows]()
        for frame in self._frames(scope, given):
            if not (rows := self._view.kept(frame)):
                return None
            lists.append(rows)
        if not is_in_order(lists):
            return None
        found = Matches([], [], scope.alarms, self._pattern.length, [], is_whole=False)
        seen = set[frozenset[tuple[str, Term]]]()
        extras, last = set[frozenset[tuple[str, Term]]](), None
        for _, (_, value, row, _) in heapq.merge(*(rows.sorted.items() for rows in lists), key=itemgetter(0)):
            # Ties go by text, which is the candidates' own order unless the rest of the pattern adds different values.
            if len(found.solutions) >= count and (len(extras) == 1 or value != last):
                return found
            last = value
            if len(seen) > _TRIES * count:
                return None
            if (seed := frozenset(item for item in row.items() if item[0] in self._certain)) not in seen:
                seen.add(seed)
                if (one := self._pattern.solve(evaluation, given, dict(sorted(seed)))).doubts:
                    return None
                found.solutions += one.solutions
                found.alarms += one.alarms
                extras.update(frozenset(it for it in s.bindings.items() if it[0] not in row) for s in one.solutions)
        if seen and not found.solutions:
            return None
        found = found if seen else self._pattern.sample(evaluation, given)
        found.is_whole, found.alarms = True, scope.alarms
        return found

    def _frames(self, scope: Scope, given: Bindings) -> Iterator[Frame]:
        """Yield a frame for each set of values that the given ones fix among the candidates' variables."""
        fixed = {frozenset(one.items()): one for one in reach(scope.evaluation, self._others, given, self._certain)}
        return (Frame(scope, {}, hints) for hints in fixed.values())


@lru_cache(maxsize=1024)
def ranking_of(pattern: Pattern, ordering: Ordering, given: frozenset[str]) -> Ranking | None:
    """Return a pattern's ranking. None if its order depends on the given values or on the clock."""
    parts = [part for part in pattern.parts if mentioned(part).isdisjoint(given)]
    needed, bound, shared = set(ordering.reads), set[str](), set[Element]()
    for part in parts * len(parts):  # the sources of the order's variables, and all that is said of their subjects
        is_source = (isinstance(part, Atom | Bind) or subquery_in(part)) and not needed.isdisjoint(
            {*in_scope(part)} - bound
        )
        if is_source or (isinstance(part, Atom) and part.subject in bound):
            shared.add(part)
            bound.update(in_scope(part))
            needed |= mentioned(part) if isinstance(part, Bind) else set()
    elsewhere = {name for part in pattern.parts if part not in shared for name in in_scope(part)}
    if not shared or not needed <= bound or uses_now(ordering.tree) or elsewhere & bound - pattern.matched:
        return None
    shared.update(part for part in parts if isinstance(part, Filter) and mentioned(part).isdisjoint(elsewhere - bound))
    return Ranking(pattern, ordering, [part for part in pattern.parts if part in shared])
