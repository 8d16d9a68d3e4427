"""The parts of a query that depend only on the clock and on constants, which are worked out before it runs."""

from datetime import datetime, tzinfo
from functools import cache
from typing import Any

from bdi_engine.rdf.graph import Graph, Statements
from bdi_engine.rdf.patterns.pattern import Formula
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.patterns.values import BadValueError, operate, term_of
from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.tree import Call, Expression, Select, is_variable
from bdi_engine.rdf.terms import XSD, Term, datatype_of, is_literal

ARITHMETIC = ("+", "-", "*", "/")
_MOMENTS = (XSD.dateTime, XSD.dateTimeStamp, XSD.date, XSD.time)
DURATIONS = (XSD.duration, XSD.dayTimeDuration, XSD.yearMonthDuration)

_NOW = Call("NOW", ())


def with_fixed_times(select: Select, now: datetime, zone: tzinfo) -> Select:
    """Replace `NOW()` and constant time arithmetic by their values, as Oxigraph would read the real clock."""

    def change(node: Any) -> Any:
        return (_is_fixed_time(node) and _value_of_fixed_time(node, now, zone)) or map_children(node, change)

    result: Select = change(select)
    return result


def _is_fixed_time(node: object) -> bool:
    """Whether it is `NOW()`, or dates and arithmetic of that and of constants, with a time among them."""
    if not isinstance(node, Call) or not (node == _NOW or _is_operation(node)):
        return False
    operands = _operands(node)
    are_fixed = all(part == _NOW or (isinstance(part, str) and not is_variable(part)) for part in operands)
    return are_fixed and any(part == _NOW or is_constant_of(part, _MOMENTS + DURATIONS) for part in operands)


def _value_of_fixed_time(node: Expression, now: datetime, zone: tzinfo) -> Term | None:
    """Return the value of such an expression, or None where SPARQL has an error."""
    if isinstance(node, str):
        return node
    assert isinstance(node, Call)
    if not node.arguments:
        return term_of(now.astimezone(zone))
    first, *others = [_value_of_fixed_time(operand, now, zone) for operand in node.arguments]
    try:
        if not others:
            return first and _date_of().value(without_statements(now, zone), {"?time": first})
        return first and others[0] and operate(node.name, first, others[0], zone)
    except BadValueError:
        return None


def is_constant_of(node: Expression, datatypes: tuple[Term, ...]) -> bool:
    return isinstance(node, str) and is_literal(node) and datatype_of(node) in datatypes


def without_statements(now: datetime, zone: tzinfo) -> EvaluationContext:
    """Return a context with an empty world, for evaluating an expression that has no EXISTS."""
    return EvaluationContext(_nothing(), now, zone)


@cache
def _nothing() -> Statements:
    return Graph()


@cache
def _date_of() -> Formula:
    return Formula(f"{XSD.date}(?time)", {})


def _is_operation(call: Call) -> bool:
    return call.name in {1: (XSD.date,), 2: ARITHMETIC}.get(len(call.arguments), ())


def _operands(node: Expression) -> list[Expression]:
    if isinstance(node, Call) and _is_operation(node):
        return [operand for argument in node.arguments for operand in _operands(argument)]
    return [node]
