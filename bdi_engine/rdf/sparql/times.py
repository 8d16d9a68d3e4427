"""Makes times in a query behave as they do in patterns.

Oxigraph reads the real clock, often leaves `dateTime + duration` unbound, and cannot compare a date with a dateTime or
a zoneless time with a zoned one. Each rewrite lets Oxigraph try first, so only those cases come back into Python.
"""

from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import islice
from typing import Any

import pyoxigraph as ox

from bdi_engine.rdf.patterns.values import COMPARISONS, Unusable, compare, operate, term_of
from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.tree import Aggregate, Call, Exists, Expression, Select, is_variable, walk
from bdi_engine.rdf.terms import (
    TRUE,
    XSD,
    OxTerm,
    Term,
    datatype_of,
    integer,
    is_literal,
    literal,
    text_of,
    to_oxigraph,
)

_OPERATE: Term = "<bdi:operate>"
_AMONG: Term = "<bdi:among>"
_NOW = Call("NOW", ())
_ARITHMETIC = ("+", "-", "*", "/")
_MOMENTS = (XSD.dateTime, XSD.dateTimeStamp, XSD.date, XSD.time)
_DURATIONS = (XSD.duration, XSD.dayTimeDuration, XSD.yearMonthDuration)
_MAY_GIVE_TIMES = (*_ARITHMETIC, *_MOMENTS, *_DURATIONS, "IF", "COALESCE", "STRDT", "ADJUST", "TIMEZONE", _OPERATE)
_REPEATED_UP_TO = 200  # nodes; repeating operands at every level would otherwise grow without bound


@lru_cache(maxsize=8)
def time_functions(zone: tzinfo) -> dict[ox.NamedNode, Callable[..., Any]]:
    """The custom functions that `with_times` calls. They return None where SPARQL has an error."""

    def evaluate(operator: ox.Literal, *operands: OxTerm) -> OxTerm | None:
        result = _evaluate(operator.value, str(operands[-2]), str(operands[-1]), zone)
        return None if result is None else to_oxigraph(result)

    def among(_: OxTerm, time: OxTerm, *members: OxTerm) -> OxTerm:
        return ox.Literal(any(_evaluate("=", str(time), str(member), zone) == TRUE for member in members))

    return {ox.NamedNode(text_of(_OPERATE)): evaluate, ox.NamedNode(text_of(_AMONG)): among}


def with_times(select: Select, now: datetime, zone: tzinfo) -> Select:
    def change(node: Any) -> Any:
        if not isinstance(node, Call):
            return map_children(node, change)
        if is_fixed_time(node) and (value := value_of_fixed_time(node, str, now, zone)):
            return value  # first, as in a stencil, so that what surrounds it is rewritten alike
        if _is_arithmetic(node):
            return _arithmetic(map_children(node, operand_changed), zone)
        name, arguments = node.name, tuple(map(change, node.arguments))
        if name in COMPARISONS:
            return _comparison(name, *arguments)
        if name in ("IN", "NOT IN") and any(map(_may_be_time, arguments[1:])):
            return _membership(Call(name, arguments))
        return Call(name, arguments)

    def operand_changed(node: Any) -> Any:
        return map_children(node, operand_changed) if _is_arithmetic(node) and not is_fixed_time(node) else change(node)

    result: Select = change(select)
    return result


def is_fixed_time(node: object) -> bool:
    """Whether it is `NOW()`, or arithmetic on that and on constants, with a time among them."""
    if not isinstance(node, Call) or not (node == _NOW or _is_arithmetic(node)):
        return False
    operands = _operands(node)
    are_fixed = all(part == _NOW or (isinstance(part, str) and not is_variable(part)) for part in operands)
    return are_fixed and any(part == _NOW or _may_be_time(part) for part in operands)


def value_of_fixed_time(node: Expression, read: Callable[[Term], Term], now: datetime, zone: tzinfo) -> Term | None:
    """`read` gives each constant's value. None where SPARQL has an error."""
    if isinstance(node, str):
        return read(node)
    assert isinstance(node, Call)
    if not node.arguments:
        return term_of(now.astimezone(zone))
    left, right = [value_of_fixed_time(operand, read, now, zone) for operand in node.arguments]
    return left and right and _evaluate(node.name, left, right, zone)


def _evaluate(operator: str, left: Term, right: Term, zone: tzinfo) -> Term | None:
    try:
        if operator in COMPARISONS:
            return term_of(compare(operator, left, right, zone))
        return operate(operator, left, right, zone)
    except Unusable:
        return None


def _comparison(operator: str, left: Expression, right: Expression) -> Expression:
    plain = Call(operator, (left, right))
    if not (_may_be_time(left) and _may_be_time(right)):
        return plain
    if not _is_small(plain):
        return Call(_OPERATE, (literal(operator), left, right))
    # TZ fails for all but times, which keeps other values out of Python. Few are compared with a given time.
    is_with_a_time = _constant_of(left, _MOMENTS) or _constant_of(right, _MOMENTS)
    guard = () if is_with_a_time and operator not in ("=", "!=") else (Call("TZ", (left,)),)
    careful = Call(_OPERATE, (literal(operator), *guard, left, right))
    # Where Oxigraph cannot order two times it gives an error, but it calls them unequal.
    return Call("COALESCE", (careful, plain) if operator in ("=", "!=") else (plain, careful))


def _membership(plain: Call) -> Expression:
    if not all(map(_is_small, plain.arguments)):
        return plain
    found = Call(_AMONG, (Call("TZ", plain.arguments[:1]), *plain.arguments))
    return Call("COALESCE", (found if plain.name == "IN" else Call("!", (found,)), plain))


def _arithmetic(whole: Call, zone: tzinfo) -> Expression:
    operands = _operands(whole)
    if not any(map(_may_be_time, operands)):
        return whole
    careful = _careful(whole, zone)
    if any(_constant_of(operand, _MOMENTS + _DURATIONS) for operand in operands) or not _is_small(whole):
        return careful
    return Call("COALESCE", (Call("*", (whole, integer(1))), careful))  # only a number can be multiplied


def _careful(node: Expression, zone: tzinfo) -> Expression:
    if not isinstance(node, Call) or not _is_arithmetic(node):
        return node
    left, right = (_careful(operand, zone) for operand in node.arguments)
    in_python = Call(_OPERATE, (literal(node.name), left, right))
    if node.name == "+" and _constant_of(left, _DURATIONS):
        left, right = right, left
    if not isinstance(left, str) or not isinstance(right, str) or is_variable(right):
        return in_python
    if not is_variable(left):
        return _evaluate(node.name, left, right, zone) or in_python
    if node.name in "+-" and _constant_of(right, _DURATIONS):
        native = Call("-", (left, Call("-", (right,)) if node.name == "+" else right))  # subtraction always works
        return Call("IF", (Call("SAMETERM", (Call("DATATYPE", (left,)), XSD.dateTime)), native, in_python))
    return in_python


def _is_arithmetic(node: object) -> bool:
    return isinstance(node, Call) and node.name in _ARITHMETIC and len(node.arguments) == 2


def _operands(node: Expression) -> list[Expression]:
    if isinstance(node, Call) and _is_arithmetic(node):
        return [operand for argument in node.arguments for operand in _operands(argument)]
    return [node]


def _constant_of(node: Expression, datatypes: tuple[Term, ...]) -> bool:
    return isinstance(node, str) and is_literal(node) and datatype_of(node) in datatypes


def _may_be_time(node: Expression) -> bool:
    match node:
        case Call(name):
            return name in _MAY_GIVE_TIMES
        case Aggregate(name):
            return name in ("MIN", "MAX", "SAMPLE")
        case Exists():
            return False
    return is_variable(node) or _constant_of(node, _MOMENTS + _DURATIONS)


def _is_small(node: Expression) -> bool:
    return next(islice(walk(node), _REPEATED_UP_TO, None), None) is None
