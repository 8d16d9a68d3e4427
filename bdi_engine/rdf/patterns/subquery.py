"""Subqueries: grouping, aggregates, order and limits."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from sys import maxsize

from bdi_engine.rdf.patterns import views
from bdi_engine.rdf.patterns.aggregates import (
    GroupKey,
    RunningGroup,
    Totals,
    aggregate_of,
    can_be_kept_up,
)
from bdi_engine.rdf.patterns.block import Block, Inner, Step
from bdi_engine.rdf.patterns.expressions import Evaluator
from bdi_engine.rdf.patterns.member_statements import MemberStatements
from bdi_engine.rdf.patterns.ordering import is_in_order, ordered, place_in_order, value_in
from bdi_engine.rdf.patterns.scope import (
    Bindings,
    EvaluationContext,
    Frame,
    Members,
    Row,
    Scope,
    Trail,
    Unknown,
    doubtful,
    unknown_variables,
    without_variables,
)
from bdi_engine.rdf.patterns.sorted_rows import SortedRows
from bdi_engine.rdf.patterns.steps import joined
from bdi_engine.rdf.patterns.values import BadValueError
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Aggregate, Node, Select, has_exists, mentioned, uses_now
from bdi_engine.rdf.terms import Term, integer


@dataclass
class Modifiers:
    """A subquery's clauses, compiled. Each aggregate has been given a variable of its own."""

    keys: list[tuple[str, Evaluator]] = field(default_factory=list)
    aggregates: list[tuple[str, Aggregate, Evaluator | None]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)  # HAVING, then the computed columns
    order: list[tuple[Evaluator, bool]] = field(default_factory=list)


class Subquery(Step):
    """A nested `SELECT`."""

    def __init__(self, select: Select, block: Block, modifiers: Modifiers) -> None:
        super().__init__(select)
        self._select, self._block, self._modifiers = select, block, modifiers
        self._grouped = bool(modifiers.keys or modifiers.aggregates)
        self._timed = uses_now(select)
        self._sliced = sliced = select.limit is not None or select.offset > 0
        passing = self.binds & block.binds
        if self._grouped:
            passing &= {key for key in select.group_by if isinstance(key, str)}
        self.certain = passing & block.certain
        self._passing = frozenset() if sliced else self.certain if self._grouped else passing
        self.inner = [Inner(block, None if sliced or self._grouped else True, self._passing)]

    def cost(self, bound: frozenset[str]) -> float:
        is_one_row = self._select.limit == 1 or (self._grouped and bound >= {name for name, _ in self._modifiers.keys})
        return 2.5 if is_one_row else 4 if self._passing & bound else 7

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        hints = {name: term for name, term in (frame.hints | row[0]).items() if name in self._passing}
        question = (self, *frame.given.items(), None, *hints.items())
        if self._timed or question not in frame.scope.memo:
            frame.scope.memo[question] = self._answer(Frame(frame.scope, frame.given, hints))
        return joined(row, frame.scope.memo[question])

    def _answer(self, frame: Frame) -> list[Row]:
        select, modifiers = self._select, self._modifiers
        rows = self._aggregated(frame) if self._grouped else self._rows(frame)
        for step in modifiers.steps:
            rows = [result for row in rows for result in step.apply(frame, row)]
        if self._sliced:
            rows = ordered(frame.scope, sorted(rows, key=lambda row: _tie_break(row[0])), modifiers.order)
        rows = [({name: term for name, term in row[0].items() if name in self.binds}, row[1]) for row in rows]
        if select.distinct:
            rows = _distinct(rows, self.binds)
        if not self._sliced:
            return rows
        # A row that could not be judged might have changed which rows make the cut.
        unsure = next((trail for _, trail in rows if doubtful(trail)), ())
        return [(row[0], row[1] + unsure) for row in rows] if unsure else rows[select.offset :][: select.limit]

    @cached_property
    def _ordered_view(self) -> views.ViewDefinition[SortedRows] | None:
        """The definition of the views that keep its rows in order, if it needs only the first few."""
        select, keys = self._select, [key for key, _ in self._select.order_by]
        if select.limit is None or select.distinct or self._modifiers.steps or any(map(_varies, keys)):
            return None
        rows = partial(SortedRows, partial(place_in_order, self._modifiers.order, _tie_break), with_statements=True)
        return views.ViewDefinition(self._block, [select.where, *keys], rows, select)

    def _rows(self, frame: Frame) -> list[Row]:
        """Return the rows of its pattern: all of them, or those that come within its limit."""
        view = self._ordered_view
        if view and (kept := view.kept(frame)) and is_in_order([kept]):
            first = list(islice(kept.sorted.values(), min(self._select.offset + (self._select.limit or 0), maxsize)))
            if all(row.statements is not None for row in first):
                return [(frame.given | row.bindings, row.statements or ()) for row in first]
        rows = list(self._block.solve(frame))
        if view and len(rows) > views.LARGE and view.is_asked_again(frame):
            view.collect(frame)
        return rows

    @cached_property
    def _view(self) -> views.ViewDefinition[Totals] | None:
        """The definition of the views that keep its groups up, if that is possible."""
        aggregates = [(aggregate, argument) for _, aggregate, argument in self._modifiers.aggregates]
        parts = [*self._select.group_by, *(aggregate for aggregate, _ in aggregates)]
        if not aggregates or any(map(_varies, parts)):
            return None
        totals = partial(Totals, [key for _, key in self._modifiers.keys], aggregates)
        view = views.ViewDefinition(self._block, [self._select.where, *parts], totals, self._select)
        return view if view.predicates and all(can_be_kept_up(aggregate) for aggregate, _ in aggregates) else None

    @cached_property
    def _text_and_variables(self) -> tuple[str, list[str]]:
        return sparql(self._select), sorted(mentioned(self._select))

    def _aggregated(self, frame: Frame) -> list[Row]:
        """Return a row for each group: from a view if there are many members, and none of them has a bad value."""
        if not (view := frame.scope.evaluation.views and self._view):
            return self._groups(frame, list(self._block.solve(frame)))
        is_spread = False
        if (groups := self._kept_groups(view, frame)) is None:
            if len(rows := list(islice(self._block.solve(frame), views.LARGE + 1))) <= views.LARGE:
                return self._groups(frame, rows)
            totals = view.collect(frame)
            groups = None if totals.is_irregular else list(totals.groups())
            is_spread = frame.hints.keys() < self._passing and all(one.size <= views.LARGE for one in totals.groups())
        found = None
        with suppress(BadValueError):
            found = None if groups is None else [self._running_summary(frame, group) for group in groups]
        if is_spread:
            view.drop(frame)  # a change asks for its own small group, which is soon solved
        return self._groups(frame, list(self._block.solve(frame))) if found is None else found

    def _kept_groups(self, view: views.ViewDefinition[Totals], frame: Frame) -> list[RunningGroup] | None:
        """Return a frame's groups from its view, or from that of all groups. None if neither can give them."""
        if totals := view.kept(frame):
            return None if totals.is_irregular else list(totals.groups())
        key = tuple(frame.hints.get(name) for name, _ in self._modifiers.keys)
        if key and None not in key and not self._timed and (totals := view.kept(Frame(frame.scope, frame.given, {}))):
            return None if totals.is_irregular else [group] if (group := totals.group(key)).size else []
        return None

    def _running_summary(self, frame: Frame, group: RunningGroup) -> Row:
        assert self._view
        scope, key, names = frame.scope, group.key, (name for name, _, _ in self._modifiers.aggregates)
        bindings = frame.given | {
            name: value for (name, _), value in zip(self._modifiers.keys, key, strict=True) if value
        }
        results = zip(names, (aggregate.result(scope) for aggregate in group.aggregates), strict=True)
        bindings.update((name, result) for name, result in results if result)
        leading = dict.fromkeys(statement for aggregate in group.aggregates for statement in aggregate.leading())
        if group.size <= views.LARGE:
            return bindings, (*leading, *sorted(set(group.statements) - leading.keys()))
        text, variables = self._text_and_variables
        name = (text, *(frame.given.get(name, "") for name in variables), *(value or "" for value in key))
        find = partial(self._members, frame.given, {name: bindings[name] for name in self._passing}, key)
        scope.has_members = True
        return bindings, (*leading, Members(name, self._view.predicates, scope.evaluation, group.statements, find))

    def _members(
        self, given: Bindings, hints: Bindings, key: GroupKey, evaluation: EvaluationContext
    ) -> MemberStatements:
        assert self._view
        frame = Frame(Scope(evaluation), given, hints)
        kept = (group for group in self._kept_groups(self._view, frame) or () if group.key == key)
        return (next(kept, None) or self._view.collect(frame).group(key)).statements

    def _groups(self, frame: Frame, rows: list[Row]) -> list[Row]:
        groups: dict[GroupKey, list[Row]] = {} if self._modifiers.keys else {(): []}
        unplaced: dict[GroupKey, Trail] = {}  # of rows that may belong to any group with the known part of their key
        for given in rows:
            values, row = [], given
            for name, key in self._modifiers.keys:
                value, row = value_in(frame.scope, key, row, name)
                values.append(value)
            groups.setdefault(tuple(values), []).append(row)
            if row is not given:
                unplaced[tuple(values)] = without_variables(row[1])
        for known in sorted({tuple(part is not None for part in key) for key in unplaced}):
            for whole, members in groups.items():
                alike = tuple(part if is_known else None for part, is_known in zip(whole, known, strict=True))
                members += [({}, unplaced[alike])] if alike in unplaced else ()
        return [self._summary(frame, values, members) for values, members in groups.items()]

    def _summary(self, frame: Frame, values: GroupKey, members: list[Row]) -> Row:
        bindings: Bindings = dict(frame.given)
        bindings.update((name, value) for (name, _), value in zip(self._modifiers.keys, values, strict=True) if value)
        decisive: Trail = ()
        for name, aggregate, argument in self._modifiers.aggregates:
            if argument is None:
                rows = {frozenset(row[0].items()) for row in members} if aggregate.distinct else members
                bindings[name] = integer(len(rows))
                continue
            valued = [value_in(frame.scope, argument, row) for row in members]
            members = [row for _, row in valued]
            terms = [term for term, _ in valued if term]
            try:
                result = aggregate_of(aggregate, [*dict.fromkeys(terms)] if aggregate.distinct else terms, frame.scope)
            except BadValueError as error:
                decisive += frame.scope.doubt(error, name)
                continue
            if result is not None:
                bindings[name] = result
                decisive += next((row[1] for term, row in valued if term == result), ())
        trail = tuple(entry for row in members for entry in row[1])
        if doubtful(trail):
            # With a member that may or may not count, no aggregate has a known value.
            names = [name for name, _, _ in self._modifiers.aggregates]
            bindings = {name: term for name, term in bindings.items() if name not in names}
            trail += frame.scope.doubt(Unknown(), *names)
        return bindings, decisive + trail


def _varies(node: Node) -> bool:
    """Return whether an expression's value can change while its row stays the same."""
    return uses_now(node) or has_exists(node)


def _tie_break(bindings: Bindings) -> list[tuple[str, Term]]:
    return sorted(bindings.items())


def _distinct(rows: list[Row], names: frozenset[str]) -> list[Row]:
    """Keep one row for each set of values, preferring one that is not doubtful."""
    found: dict[object, Row] = {}
    for row in sorted(rows, key=lambda row: not doubtful(row[1])):
        found[frozenset(row[0].items()), frozenset(unknown_variables(row) & names)] = row
    return list(found.values())
