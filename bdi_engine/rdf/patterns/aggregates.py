"""Aggregates: of a list of values, and kept up by differences for the rows of a view."""

from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from decimal import MAX_PREC, Context, Decimal
from functools import lru_cache, reduce
from itertools import islice
from typing import Any, ClassVar, TypeAlias

from msgspec import Struct

from bdi_engine.rdf.byte_keys import hashed, ordered_key
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.member_statements import MemberStatements
from bdi_engine.rdf.patterns.scope import Row, Scope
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
from bdi_engine.rdf.sorted_map import SortedMap
from bdi_engine.rdf.sparql.tree import Aggregate
from bdi_engine.rdf.terms import XSD, Term, Triple, canonical, integer, is_literal, literal, text_of

GroupKey: TypeAlias = tuple[Term | None, ...]
_Statements: TypeAlias = tuple[Triple, ...]
_Value: TypeAlias = tuple[bytes, Term]  # its place among the others, and itself
_Token: TypeAlias = tuple[GroupKey, _Statements, list[_Value | None]]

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


class _Total(Struct, array_like=True):
    count: int = 0
    sum: Decimal = Decimal(0)
    doubles: int = 0
    decimals: int = 0


class _Group(Struct, array_like=True):
    key: GroupKey
    totals: list[_Total]  # for each aggregate
    size: int = 0


class RunningAggregate:
    """One aggregate of one group, as values come and go. Its entries in the maps begin with `prefix`."""

    def __init__(self, aggregate: Aggregate, total: _Total, maps: SortedMap[None], prefix: bytes) -> None:
        self._aggregate, self._total, self._prefix = aggregate, total, prefix
        self._is_sum = aggregate.name in ("SUM", "AVG")
        self._values: SortedMap[tuple[Term, _Statements]] = maps.child(b"v", tuple[Term, _Statements])
        self._decimals: SortedMap[_Statements] = maps.child(b"d", _Statements)  # of a sum, by their exponents

    def change(self, value: _Value, statements: _Statements, name: bytes, sign: int) -> None:
        """Add the value of the row with this name or, with a `sign` of -1, remove it."""
        place, total = self._prefix + value[0], self._total
        number: Any = value_of(value[1], UTC) if self._is_sum else None
        if sign < 0:
            self._values.delete(place + name)
        is_repeat = self._aggregate.distinct and self._values.first(place) is not None
        if sign > 0:
            self._values.put(place + name, (value[1], statements))
        if isinstance(number, Decimal):
            key = self._prefix + ordered_key(number.as_tuple().exponent) + value[0] + name
            self._decimals.put(key, statements) if sign > 0 else self._decimals.delete(key)
        if is_repeat:
            return
        total.count += sign
        if self._is_sum:
            total.sum = (_EXACT.add if sign > 0 else _EXACT.subtract)(total.sum, Decimal(number))
            total.doubles += sign * isinstance(number, float)
            total.decimals += sign * isinstance(number, Decimal)

    def result(self, scope: Scope) -> Term | None:
        """Return what `aggregate_of` would."""
        name, total = self._aggregate.name, self._total
        if name == "COUNT":
            return integer(total.count)
        if not self._is_sum:
            ends = (self._values.first(self._prefix, reverse=reverse) for reverse in (False, True))
            return aggregate_of(self._aggregate, [end[0] for end in ends if end], scope)
        term = term_of(float(total.sum) if total.doubles else total.sum if total.decimals else int(total.sum))
        if not is_finite(term):
            raise BadValueError(term)
        is_mean = name == "AVG" and total.count
        return operate("/" if is_mean else "+", term, integer(total.count if is_mean else 0), scope.evaluation.zone)

    def leading(self) -> list[Triple]:
        """Return the statements of the few members that count most: the greatest, or for MIN the least.

        One with the most decimal places is among them, since a sum is written with as many.
        """
        values = self._values.values(self._prefix, reverse=self._aggregate.name not in ("MIN", "SAMPLE"))
        found = [statement for _, statements in islice(values, _LEADING) for statement in statements]
        return [*found, *((self._total.decimals and self._decimals.first(self._prefix)) or ())]


class RunningGroup:
    """The aggregates of one group, and the statements that its members matched."""

    def __init__(self, aggregates: Sequence[Aggregate], state: _Group, maps: SortedMap[None], name: bytes) -> None:
        self.key, self.size, self.statements = state.key, state.size, MemberStatements(maps, name)
        self.aggregates = [
            RunningAggregate(aggregate, total, maps, name + place.to_bytes(2))
            for place, (aggregate, total) in enumerate(zip(aggregates, state.totals, strict=True))
        ]


class Totals:
    """Collects the rows of a subquery into groups. A row that it cannot count, as with a bad value, is irregular."""

    TOKEN: ClassVar[Any] = _Token | None

    def __init__(
        self, keys: Sequence[Evaluator], aggregates: Sequence[tuple[Aggregate, Evaluator | None]], maps: SortedMap[None]
    ) -> None:
        self._keys, self._arguments, self._maps = keys, aggregates, maps
        self._aggregates = [aggregate for aggregate, _ in aggregates]
        self._groups: SortedMap[_Group] = maps.child(b"g", _Group)
        self._irregular: SortedMap[bool] = maps.child(b"i", bool)

    @property
    def is_irregular(self) -> bool:
        return bool(self._irregular.first())

    def group(self, key: GroupKey) -> RunningGroup:
        """Return a group, which has the size 0 if no row is in it."""
        return RunningGroup(self._aggregates, self._state(key, name := _name_of(key)), self._maps, name)

    def groups(self) -> Iterator[RunningGroup]:
        if not self._keys:
            return iter([self.group(())])
        return (RunningGroup(self._aggregates, state, self._maps, name) for name, state in self._groups.items())

    def add(self, scope: Scope, row: Row, name: bytes) -> _Token | None:
        try:
            if not all(isinstance(entry, tuple) for entry in row[1]):
                raise BadValueError
            statements: _Statements = tuple(sorted(row[1]))  # type: ignore[arg-type]
            key = tuple([_or_none(evaluator, scope, row) for evaluator in self._keys])
            token = key, statements, [_value(*each, scope, row) for each in self._arguments]
        except BadValueError:
            self._irregular.put(name, True)
            return None
        self._change(*token, name, 1)
        return token

    def remove(self, token: _Token | None, name: bytes) -> None:
        if token is None:
            self._irregular.delete(name)
        else:
            self._change(*token, name, -1)

    def _state(self, key: GroupKey, name: bytes) -> _Group:
        return self._groups.get(name) or _Group(key, [_Total() for _ in self._aggregates])

    def _change(
        self, key: GroupKey, statements: _Statements, values: list[_Value | None], row: bytes, sign: int
    ) -> None:
        state = self._state(key, name := _name_of(key))
        state.size += sign
        group = RunningGroup(self._aggregates, state, self._maps, name)
        group.statements.change(statements, sign, state.size)
        for aggregate, value in zip(group.aggregates, values, strict=True):
            if value:
                aggregate.change(value, statements, row, sign)
        self._groups.put(name, state) if state.size else self._groups.delete(name)


def _name_of(key: GroupKey) -> bytes:
    return hashed(*[term or "" for term in key])


def _or_none(evaluator: Evaluator, scope: Scope, row: Row) -> Term | None:
    try:
        return evaluator(scope, row[0], [])
    except Unbound:
        return None


def _value(aggregate: Aggregate, argument: Evaluator | None, scope: Scope, row: Row) -> _Value | None:
    """Return what a row adds to an aggregate. Raises BadValueError if its place among the others is not fixed."""
    if (term := argument and _or_none(argument, scope, row)) is None:
        return None if argument else (b"", "")
    if aggregate.name == "COUNT":
        return ordered_key(term), term
    if aggregate.name in ("SUM", "AVG"):
        if kind_of(value_of(term, scope.evaluation.zone)) != "number" or not is_finite(term):
            raise BadValueError(term)
    elif not has_fixed_order(term):
        raise BadValueError(term)
    return _place_of(term, scope.evaluation.zone), term


@lru_cache(maxsize=4096)
def _place_of(term: Term, zone: tzinfo) -> bytes:
    return ordered_key((*sort_key(term, zone), term))
