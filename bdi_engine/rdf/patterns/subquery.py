"""Subqueries: grouping, aggregates, order and limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from bdi_engine.rdf.patterns.block import Block, Inner, Step
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.scope import (
    Bindings,
    Doubt,
    Frame,
    PartialBindings,
    Row,
    Scope,
    Trail,
    Unknown,
    doubtful,
    unknown_variables,
    without_variables,
)
from bdi_engine.rdf.patterns.steps import joined
from bdi_engine.rdf.patterns.values import BadValueError, compare, is_bad, is_typed, operate, sort_key
from bdi_engine.rdf.sparql.tree import Aggregate, Call, Select, walk
from bdi_engine.rdf.terms import Term, integer, is_literal, literal, text_of

SortKeys = Sequence[tuple[Evaluator, bool]]


def ordered(scope: Scope, rows: Iterable[Row], keys: SortKeys) -> list[Row]:
    """Sort rows stably. If some keys do not compare with each other, every row is marked as doubtful."""
    result, zone, now = list(rows), scope.evaluation.zone, scope.evaluation.now
    for key, descending in reversed(keys):
        valued = [_value(scope, key, row) for row in result]
        terms = [term for term, _ in valued if term]
        try:
            _check_comparable(terms, scope)
        except BadValueError as error:
            culprits = tuple(e for term, row in valued if term in error.terms for e in row[1])
            valued = [(term, (row[0], (*row[1], *culprits, Doubt(error.terms)))) for term, row in valued]
        result = [row for _, row in sorted(valued, key=lambda pair: sort_key(pair[0], zone, now), reverse=descending)]
    return result


def _check_comparable(terms: list[Term], scope: Scope) -> None:
    literals = list(filter(is_literal, terms))
    if bad := list(filter(is_bad, literals)):
        raise BadValueError(*bad)
    if len(literals) < len(terms) and any(map(is_typed, literals)):  # ex:OnRequest is not the lowest price
        raise BadValueError(*(term for term in terms if not is_literal(term)))
    for term in literals[1:]:
        compare("=", literals[0], term, scope.evaluation.zone, scope.evaluation.now)


def _value(scope: Scope, evaluator: Evaluator, row: Row, *variables: str) -> tuple[Term | None, Row]:
    try:
        return evaluator(scope, PartialBindings(row) if scope.has_doubts else row[0], []), row
    except BadValueError as error:
        return None, (row[0], row[1] + scope.doubt(error, *variables))
    except Unbound:
        return None, row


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
        self._timed = any(isinstance(node, Call) and node.name == "NOW" for node in walk(select))
        self._sliced = sliced = select.limit is not None or select.offset > 0
        passing = self.binds & block.binds
        if self._grouped:
            passing &= {key for key in select.group_by if isinstance(key, str)}
        self.certain = passing & block.certain
        self._passing = frozenset() if sliced else self.certain if self._grouped else passing
        self.inner = [Inner(block, None if sliced or self._grouped else True, self._passing)]

    def cost(self, bound: frozenset[str]) -> int:
        return 4 if self._passing & bound else 7

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        hints = {name: term for name, term in (frame.hints | row[0]).items() if name in self._passing}
        question = (self, *frame.given.items(), None, *hints.items())
        if self._timed or question not in frame.scope.memo:
            frame.scope.memo[question] = self._answer(Frame(frame.scope, frame.given, hints))
        return joined(row, frame.scope.memo[question])

    def _answer(self, frame: Frame) -> list[Row]:
        select, modifiers = self._select, self._modifiers
        rows = list(self._block.solve(frame))
        if self._grouped:
            rows = self._groups(frame, rows)
        for step in modifiers.steps:
            rows = [result for row in rows for result in step.apply(frame, row)]
        if self._sliced:
            rows = ordered(frame.scope, sorted(rows, key=lambda row: sorted(row[0].items())), modifiers.order)
        rows = [({name: term for name, term in row[0].items() if name in self.binds}, row[1]) for row in rows]
        if select.distinct:
            rows = _distinct(rows, self.binds)
        if not self._sliced:
            return rows
        # A row that could not be judged might have changed which rows make the cut.
        unsure = next((trail for _, trail in rows if doubtful(trail)), ())
        return [(row[0], row[1] + unsure) for row in rows] if unsure else rows[select.offset :][: select.limit]

    def _groups(self, frame: Frame, rows: list[Row]) -> list[Row]:
        groups: dict[tuple[Term | None, ...], list[Row]] = {} if self._modifiers.keys else {(): []}
        unplaced: Trail = ()  # of a row whose key is not known, and which may belong to any group
        for given in rows:
            values, row = [], given
            for name, key in self._modifiers.keys:
                value, row = _value(frame.scope, key, row, name)
                values.append(value)
            groups.setdefault(tuple(values), []).append(row)
            unplaced = unplaced if row is given else row[1]
        for members in groups.values() if unplaced else ():
            members.append(({}, without_variables(unplaced)))
        return [self._summary(frame, values, members) for values, members in groups.items()]

    def _summary(self, frame: Frame, values: tuple[Term | None, ...], members: list[Row]) -> Row:
        bindings: Bindings = dict(frame.given)
        bindings.update((name, value) for (name, _), value in zip(self._modifiers.keys, values, strict=True) if value)
        decisive: Trail = ()
        for name, aggregate, argument in self._modifiers.aggregates:
            if argument is None:
                rows = {frozenset(row[0].items()) for row in members} if aggregate.distinct else members
                bindings[name] = integer(len(rows))
                continue
            valued = [_value(frame.scope, argument, row) for row in members]
            members = [row for _, row in valued]
            terms = [term for term, _ in valued if term]
            try:
                result = _aggregate(aggregate, list(dict.fromkeys(terms)) if aggregate.distinct else terms, frame.scope)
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


def _distinct(rows: list[Row], names: frozenset[str]) -> list[Row]:
    """Keep one row for each set of values, preferring one that is not doubtful."""
    found: dict[object, Row] = {}
    for row in sorted(rows, key=lambda row: not doubtful(row[1])):
        found[frozenset(row[0].items()), frozenset(unknown_variables(row) & names)] = row
    return list(found.values())


def _aggregate(aggregate: Aggregate, terms: list[Term], scope: Scope) -> Term | None:
    zone = scope.evaluation.zone
    if aggregate.name == "COUNT":
        return integer(len(terms))
    if aggregate.name == "GROUP_CONCAT":
        separator = " " if aggregate.separator is None else aggregate.separator
        return literal(separator.join(sorted(map(text_of, terms))))
    if aggregate.name in ("SUM", "AVG"):
        if bad := list(filter(is_bad, terms)):
            raise BadValueError(*bad)
        total = reduce(lambda left, right: operate("+", left, right, zone), terms, integer(0))
        return operate("/", total, integer(len(terms)), zone) if terms and aggregate.name == "AVG" else total
    if aggregate.name != "SAMPLE":
        _check_comparable(terms, scope)
    choose = max if aggregate.name == "MAX" else min
    return choose(terms, key=lambda term: sort_key(term, zone, scope.evaluation.now), default=None) if terms else None
