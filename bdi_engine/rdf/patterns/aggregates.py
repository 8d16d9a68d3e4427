"""Aggregates: of a list of values, and kept up by differences for the rows of a view."""

from collections import Counter
from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from functools import reduce
from typing import Any, TypeAlias

from sortedcontainers import SortedList

from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.scope import MemberStatements, Row, Scope
from bdi_engine.rdf.patterns.values import (
    BadValueError,
    compare,
    has_fixed_order,
    is_bad,
    is_finite,
    is_typed,
    kind_of,
    operate,
    sort_key,
    term_of,
    value_of,
)
from bdi_engine.rdf.sparql.tree import Aggregate
from bdi_engine.rdf.terms import XSD, Term, Triple, canonical, integer, is_literal, literal, text_of

GroupKey: TypeAlias = tuple[Term | None, ...]
_Value: TypeAlias = tuple[tuple[Any, ...], Term, tuple[Triple, ...]]  # its sort key, itself, and its row's statements

_EXACT = Context(prec=MAX_PREC)
_LEADING = 10  # members that stand for a large group


def aggregate_of(aggregate: Aggregate, terms: list[Term], scope: Scope) -> Term | None:
    """Return the aggregate of some values, or None if it has none. Raises BadValueError."""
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
        if total.endswith(XSD.double):  # rounded once, so that it does not depend on their order
            numbers: list[Any] = [value_of(term, zone) for term in terms]
            total = canonical(term_of(float(reduce(_EXACT.add, map(Decimal, numbers)))))
        return operate("/", total, integer(len(terms)), zone) if terms and aggregate.name == "AVG" else total
    if aggregate.name != "SAMPLE":
        check_comparable(terms, scope)
    choose = max if aggregate.name == "MAX" else min
    return choose(terms, key=lambda term: (sort_key(term, zone, scope.evaluation.now), term)) if terms else None


def check_comparable(terms: list[Term], scope: Scope) -> None:
    """Raise BadValueError unless these values can be put in order."""
    literals = list(filter(is_literal, terms))
    if bad := list(filter(is_bad, literals)):
        raise BadValueError(*bad)
    if len(literals) < len(terms) and any(map(is_typed, literals)):  # ex:OnRequest is not the lowest price
        raise BadValueError(*(term for term in terms if not is_literal(term)))
    for term in literals[1:]:
        compare("=", literals[0], term, scope.evaluation.zone, scope.evaluation.now)


def can_be_kept_up(aggregate: Aggregate) -> bool:
    return aggregate.name != "GROUP_CONCAT" and not (aggregate.argument is None and aggregate.distinct)


class RunningAggregate:
    """One aggregate of one group, as values come and go."""

    def __init__(self, aggregate: Aggregate) -> None:
        self._aggregate, self._is_sum = aggregate, aggregate.name in ("SUM", "AVG")
        self._values: SortedList[_Value] = SortedList()
        self._repeats = Counter[Term]()  # with DISTINCT
        self._count, self._total, self._types = 0, Decimal(0), Counter[type]()
        self._decimals: SortedList[tuple[Any, _Value]] = SortedList()  # of a sum, each after its exponent

    def change(self, value: _Value, sign: int) -> None:
        """Add a value or, with a `sign` of -1, remove it."""
        (self._values.add if sign > 0 else self._values.remove)(value)
        if self._is_sum and isinstance(number := value[0][2], Decimal):
            (self._decimals.add if sign > 0 else self._decimals.remove)((number.as_tuple().exponent, value))
        if self._aggregate.distinct and not _crosses_zero(self._repeats, value[1], sign):
            return
        self._count += sign
        if self._is_sum:
            number = value[0][2]
            self._total = (_EXACT.add if sign > 0 else _EXACT.subtract)(self._total, Decimal(number))
            self._types[type(number)] += sign

    def result(self, scope: Scope) -> Term | None:
        """Return what `aggregate_of` would."""
        name, total = self._aggregate.name, self._total
        if name == "COUNT":
            return integer(self._count)
        if not self._is_sum:
            ends = [self._values[0][1], self._values[-1][1]] if self._values else []
            return aggregate_of(self._aggregate, ends, scope)
        term = term_of(float(total) if self._types[float] else total if self._types[Decimal] else int(total))
        if not is_finite(term):
            raise BadValueError(term)
        is_mean = name == "AVG" and self._count
        return operate("/" if is_mean else "+", term, integer(self._count if is_mean else 0), scope.evaluation.zone)

    def leading(self) -> list[Triple]:
        """Return the statements of the few members that count most: the greatest, or for MIN the least.

        One with the most decimal places is among them, since a sum is written with as many.
        """
        from_top = self._aggregate.name not in ("MIN", "SAMPLE")
        values = self._values[-_LEADING:][::-1] if from_top else self._values[:_LEADING]
        values += (value for _, value in self._decimals[:1])
        return [statement for _, _, statements in values for statement in statements]


class RunningGroup:
    """The aggregates of one group, and the statements that its members matched."""

    def __init__(self, aggregates: Sequence[Aggregate]) -> None:
        self.size = 0
        self.aggregates = list(map(RunningAggregate, aggregates))
        self.statements = MemberStatements()


class Totals:
    """Collects the rows of a subquery into groups. A row that it cannot count, as with a bad value, is `irregular`."""

    def __init__(self, keys: Sequence[Evaluator], aggregates: Sequence[tuple[Aggregate, Evaluator | None]]) -> None:
        self._keys, self._arguments = keys, aggregates
        self._aggregates = [aggregate for aggregate, _ in aggregates]
        self.groups: dict[GroupKey, RunningGroup] = {} if keys else {(): RunningGroup(self._aggregates)}
        self.irregular = 0

    def add(self, scope: Scope, row: Row) -> tuple[GroupKey, tuple[Triple, ...], list[_Value | None]] | None:
        try:
            if not all(isinstance(entry, tuple) for entry in row[1]):
                raise BadValueError
            statements: tuple[Triple, ...] = tuple(sorted(row[1]))  # type: ignore[arg-type]
            key = tuple([_or_none(evaluator, scope, row) for evaluator in self._keys])
            token = key, statements, [_value(*each, scope, row, statements) for each in self._arguments]
        except BadValueError:
            self.irregular += 1
            return None
        if key not in self.groups:
            self.groups[key] = RunningGroup(self._aggregates)
        self._change(*token, 1)
        return token

    def remove(self, token: tuple[GroupKey, tuple[Triple, ...], list[_Value | None]] | None) -> None:
        if token is None:
            self.irregular -= 1
        else:
            self._change(*token, -1)

    def _change(self, key: GroupKey, statements: tuple[Triple, ...], values: list[_Value | None], sign: int) -> None:
        group = self.groups[key]
        group.size += sign
        group.statements.change(statements, sign)
        for aggregate, value in zip(group.aggregates, values, strict=True):
            if value:
                aggregate.change(value, sign)
        if key and not group.size:
            del self.groups[key]


def _or_none(evaluator: Evaluator, scope: Scope, row: Row) -> Term | None:
    try:
        return evaluator(scope, row[0], [])
    except Unbound:
        return None


def _value(
    aggregate: Aggregate, argument: Evaluator | None, scope: Scope, row: Row, statements: tuple[Triple, ...]
) -> _Value | None:
    """Return what a row adds to an aggregate. Raises BadValueError if its place among the others is not fixed."""
    if (term := argument and _or_none(argument, scope, row)) is None:
        return None if argument else ((), "", statements)
    if aggregate.name == "COUNT":
        return (), term, statements
    if aggregate.name in ("SUM", "AVG"):
        if kind_of(value_of(term, scope.evaluation.zone)) != "number" or not is_finite(term):
            raise BadValueError(term)
    elif not has_fixed_order(term):
        raise BadValueError(term)
    return sort_key(term, scope.evaluation.zone), term, statements


def _crosses_zero(counts: Counter[Term], term: Term, sign: int) -> bool:
    counts[term] += sign
    if counts[term]:
        return sign > 0 and counts[term] == 1
    del counts[term]
    return True
