"""Rewrites a query so that it compares, calculates and sorts as patterns do.

Oxigraph has no answer for long decimals, large integers or a date against a time, and drops such rows without a word.
So each expression is first put to it in a *strict* form, which gives the right answer or none, and a row that gets none
falls back on the patterns' own evaluator (`fallback.py`).

A sum or an order cannot be mended row by row. There the *quick* form only notices trouble, and the query is run again
in its *exact* form, which leaves aggregates and sort keys to Python.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from bdi_engine.rdf.patterns.calendars import ADD_BUSINESS_DAYS
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.values import COMPARISONS
from bdi_engine.rdf.queries import fallback
from bdi_engine.rdf.queries.times import ARITHMETIC, DURATIONS, is_constant_of
from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Call,
    Exists,
    Expression,
    Filter,
    Group,
    Select,
    conjuncts,
    has_exists,
    in_scope,
    is_variable,
    walk,
)
from bdi_engine.rdf.terms import FALSE, RDF, TRUE, XSD, Term, integer, is_iri, literal

_LOGIC = ("&&", "||", "!")
_EQUALITY = ("=", "!=", "IN", "NOT IN")
_TESTS = (*_LOGIC, *COMPARISONS, *_EQUALITY, "ISNUMERIC")
_NUMBERS = (XSD.integer, XSD.decimal, XSD.double)
# What reads values. All else reads terms or text, and is left to Oxigraph.
_ON_VALUES = {
    *(*_TESTS, *ARITHMETIC, "IF", "COALESCE", "ABS", "ROUND", "CEIL", "FLOOR"),
    *("YEAR", "MONTH", "DAY", "HOURS", "MINUTES", "SECONDS", *_NUMBERS, XSD.float, XSD.boolean, XSD.dateTime),
}
_TERM_TESTS = ("BOUND", "SAMETERM", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL")
_TEXT_TESTS = ("REGEX", "CONTAINS", "STRSTARTS", "STRENDS", "LANGMATCHES")
_MOST_REPEATED = 200  # nodes; repeating operands at every level would otherwise grow without bound
_ERROR = Call("COALESCE", ())
_AGAIN = Call(fallback.AGAIN, ())
_ZERO = integer(0)


class ExpressionRewrite:
    """A query with its expressions rewritten, in `select`.

    It calls Python by number, for its `formulas` and for its sort keys, of which there are `keys`.
    """

    def __init__(self, select: Select, *, exact: bool) -> None:
        self._exact = exact
        self.formulas: list[fallback.LazyFormula] = []
        self.keys = 0
        self.select: Select = self._change(select)

    def _change(self, node: Any) -> Any:
        match node:
            case Group():
                return self._group(node)
            case Select():
                tests = tuple(map(_as_test, node.having))
                select = map_children(replace(node, having=tests), self._change)
                return replace(select, order_by=tuple((self._sort_key(key), down) for key, down in select.order_by))
            case Aggregate("SUM" | "AVG" | "MIN" | "MAX" as name, argument) if argument:
                return self._aggregate(name, self._change(argument), node.distinct)
            case Call(XSD.date, (argument,)):  # Oxigraph finds the day, and Python gives it the agent's offset
                value = self._change(argument)
                day = Call("COALESCE", (Call(XSD.date, (value,)), value)) if _may_repeat(value) else value
                return self._in_python(Call(XSD.date, ("?v0",)), [day])
            case Call(name, arguments) if name.startswith("<urn:bdi-engine:"):
                values = list(map(self._change, arguments))
                operands = (value if _is_constant(value) else f"?v{place}" for place, value in enumerate(values))
                evaluated = self._in_python(Call(name, tuple(operands)), values)
                self.formulas[-1].compile()  # Oxigraph will not see its faults
                return evaluated
            case Call() if _reads_values(node):
                return self._expression(node)
        return map_children(node, self._change)

    def _group(self, group: Group) -> Group:
        """Rewrite a group's filters.

        Oxigraph tests each condition as early as it can, and so also on rows that something else rules out. The exact
        form tests them together and last, so that only values that bear on the answer are reported.
        """
        conditions = (part.condition for part in group.elements if isinstance(part, Filter))
        tests = [_as_test(test) for condition in conditions for test in conjuncts(condition)]
        elements = [self._change(part) for part in group.elements if not isinstance(part, Filter)]
        if not (self._exact and any(map(_reads_values, tests))):
            return Group((*elements, *(Filter(self._change(test)) for test in tests)))
        early = [Filter(self._change(test)) for test in tests if not (_reads_values(test) or has_exists(test))]
        awaited = tuple(Call("BOUND", (variable,)) for variable in in_scope(group))
        return Group((*elements, *early, Filter(self._expression(Call("&&", (*tests, TRUE)), awaited))))

    def _expression(self, whole: Call, awaited: tuple[Expression, ...] = ()) -> Expression:
        values: list[Expression] = []  # the operands, which the formula calls ?v0, ?v1 and so on

        def split(node: Expression) -> tuple[Expression, Expression]:
            """The node for the formula, and for Oxigraph."""
            if isinstance(node, Call) and node.name in _ON_VALUES:
                parts = [split(argument) for argument in node.arguments]
                return Call(node.name, tuple(p[0] for p in parts)), Call(node.name, tuple(p[1] for p in parts))
            if _is_constant(node):
                return node, node
            if not (isinstance(node, str) and node in values):
                values.append(node := self._change(node))
            return f"?v{values.index(node) if isinstance(node, str) else len(values) - 1}", node

        formula, plain = split(whole)
        if not _may_repeat(plain) or any(map(_gives_float, walk(formula))):
            evaluated = self._in_python(formula, values, awaited=awaited)
            self.formulas[-1].compile()  # Oxigraph will not see its faults
            return evaluated
        # To SPARQL, values of different kinds are unequal. That answer stands, though the values are reported.
        has_equality = any(isinstance(node, Call) and node.name in _EQUALITY for node in walk(formula))
        evaluated = self._in_python(formula, values, plain if has_equality else fallback.UNBOUND, awaited)
        return Call("COALESCE", (_unless_float(values, _strict(whole, plain)), evaluated))

    def _in_python(
        self,
        formula: Expression,
        values: Sequence[Expression],
        otherwise: Expression = fallback.UNBOUND,
        awaited: tuple[Expression, ...] = (),
    ) -> Expression:
        number = literal(str(len(self.formulas)))
        self.formulas.append(fallback.LazyFormula(formula, len(values)))
        return Call(fallback.EVALUATE, (number, *map(_or_unbound, (*values, otherwise)), *awaited))

    def _aggregate(self, name: str, value: Expression, distinct: bool) -> Expression:
        if self._exact or not _may_repeat(value):
            return Aggregate(fallback.aggregate_name(name, distinct), _or_unbound(value))
        plain = Aggregate(name, value if name in ("MIN", "MAX") else _unless_float([value], value), distinct)
        is_one_kind = Call("=", (Aggregate("COUNT", _kind(value), True), integer(1)))
        return Call("COALESCE", (_if(is_one_kind if name in ("MIN", "MAX") else _is_number(plain), plain), _AGAIN))

    def _sort_key(self, key: Expression) -> Expression:
        self.keys += 1
        if self._exact or not _may_repeat(key):
            return Call(fallback.key_name("key", self.keys), (key,))
        return Call("COALESCE", (Call(fallback.key_name("kind", self.keys), (_kind(key),)), key))


def _strict(written: Expression, plain: Expression) -> Expression:
    """A form of `plain` that Oxigraph answers as patterns would, or not at all. `written` shows its operands."""
    if not (isinstance(written, Call) and written.name in _ON_VALUES and isinstance(plain, Call)):
        return plain
    name, parts = plain.name, tuple(map(_strict, written.arguments, plain.arguments))
    if name in (*_LOGIC, "IF", XSD.boolean):
        tested = zip(written.arguments[: 1 if name == "IF" else None], parts, strict=False)
        conditions = tuple(part if _gives_truth(as_written) else _unless_nan(part) for as_written, part in tested)
        parts = conditions + parts[len(conditions) :]
    same = Call(name, parts)
    if name in (*COMPARISONS, *_EQUALITY):
        test = _strict_equality(same) if name in _EQUALITY else same
        if len(parts) != 2 or not all(map(_may_be_date, written.arguments)):
            return test
        # Two dates compare by the calendar, where Oxigraph would compare their first instants.
        is_date = Call("SAMETERM", (Call("DATATYPE", parts[:1]), XSD.date))
        zones_differ = Call("&&", (is_date, Call("!=", (Call("TZ", parts[:1]), Call("TZ", parts[1:])))))
        return Call("IF", (Call("COALESCE", (zones_differ, FALSE)), _ERROR, test))
    if name in ("+", "-") and len(parts) == 2:
        if is_constant_of(parts[1], DURATIONS) and isinstance(parts[0], str):
            # Oxigraph's addition often fails where its subtraction works, and it cuts a date's sum to a date.
            taken = Call("-", (parts[0], Call("-", parts[1:]) if name == "+" else parts[1]))
            return _if(Call("SAMETERM", (Call("DATATYPE", parts[:1]), XSD.dateTime)), taken)
        return Call("*", (same, integer(1)))  # only a number can be multiplied
    if name == "COALESCE":  # a calculation that fails must not pass for a missing value
        last = next((place for place, part in enumerate(written.arguments) if _reads_values(part)), len(parts))
        return Call(name, parts[: last + 1])
    if name == "ISNUMERIC" and len(parts) == 1:
        is_long = Call("REGEX", (Call("STR", parts), literal("^[-+.0-9]{19}")))
        return Call("||", (same, Call("&&", (Call("ISLITERAL", parts), is_long, _ERROR))))
    return same


def _unless_float(operands: Sequence[Expression], value: Expression) -> Expression:
    """Make `value` an error if an operand is an xsd:float.

    Oxigraph gives those single precision, where patterns read their digits as a double.
    """
    tests = tuple(map(_is_float, filter(_may_be_float, operands)))
    if not tests:
        return value
    return Call("IF", (Call("COALESCE", (Call("||", tests) if tests[1:] else tests[0], FALSE)), _ERROR, value))


def _is_float(value: Expression) -> Expression:
    """Build a test for xsd:float: only single precision takes 2^24 + 1 for 2^24. DATATYPE is much slower."""
    return Call("=", (Call("+", (Call("*", (value, _ZERO)), integer(2**24 + 1))), integer(2**24)))


def _unless_nan(value: Expression) -> Expression:
    """Make NaN an error, where Oxigraph would take it for false."""
    return Call("IF", (Call("SAMETERM", (Call("STR", (value,)), literal("NaN"))), _ERROR, value))


def _strict_equality(test: Call) -> Expression:
    """Make an equality test an error for values that cannot be compared.

    Oxigraph calls such values unequal, but refuses to order them, which is how they are told.
    """
    left, *others = test.arguments
    if _is_name(left) or all(map(_is_name, others)):
        return test
    if all(is_constant_of(other, _NUMBERS) for other in others):
        return _if(_is_number(left), test)
    if len(others) > 1:
        return _ERROR
    sides = (left, others[0])
    return _if(
        Call("||", (Call("<=", sides), Call(">", sides), Call("ISIRI", (left,)), Call("ISBLANK", (left,)))), test
    )


def _kind(value: Expression) -> Expression:
    """Build an expression that is equal for values that Oxigraph sorts rightly among themselves.

    A value that it cannot sort at all makes the query run again in its exact form.
    """
    datatype = Call("DATATYPE", (value,))
    zoneless = Call("=", (Call("TZ", (value,)), literal("")))
    time = Call("IF", (zoneless, datatype, Call("STR", (datatype,))))
    is_text = Call("IN", (datatype, XSD.string, RDF.langString))
    other = Call("IF", (Call("ISLITERAL", (value,)), Call("IF", (is_text, FALSE, _AGAIN)), FALSE))
    return Call("COALESCE", (_is_number(value), time, other))


def _is_number(value: Expression) -> Expression:
    """True for a number that Oxigraph can compare, and an error for anything else."""
    return Call("||", (Call(">", (value, _ZERO)), Call("<=", (value, _ZERO))))


def _if(condition: Expression, value: Expression) -> Expression:
    return Call("IF", (condition, value, _ERROR))


def _or_unbound(value: Expression) -> Expression:
    """Replace a missing value by a marker, since Oxigraph calls no function with a missing argument."""
    return value if _is_constant(value) else Call("COALESCE", (value, fallback.UNBOUND))


def _as_test(condition: Expression) -> Expression:
    """Wrap a bare value such as `FILTER(?amount)` in IF, so that it is rewritten like any other condition."""
    return condition if _gives_truth(condition) else Call("IF", (condition, TRUE, FALSE))


def _gives_truth(node: Expression) -> bool:
    return isinstance(node, Exists) or (isinstance(node, Call) and node.name in (*_TESTS, *_TERM_TESTS, *_TEXT_TESTS))


def _reads_values(node: Expression) -> bool:
    """Return whether it needs rewriting. Oxigraph always gets `?a != ex:b && !BOUND(?c)` and the like right."""
    if not isinstance(node, Call) or node.name not in _ON_VALUES:
        return False
    parts = node.arguments
    if node.name in _LOGIC:
        return any(_reads_values(part) or not _gives_truth(part) for part in parts)
    if node.name == "COALESCE" or (node.name in _EQUALITY and all(map(_is_iri, parts[1:]))):
        return any(map(_reads_values, parts))
    return True


def _is_constant(node: Expression) -> bool:
    return isinstance(node, str) and not is_variable(node)


def _is_iri(node: Expression) -> bool:
    return isinstance(node, str) and is_iri(node)


def _is_name(node: Expression) -> bool:
    """Whether it is a constant that equals only itself."""
    texts: tuple[Term, ...] = (XSD.string, RDF.langString)
    return _is_iri(node) or is_constant_of(node, texts)


def _gives_float(node: object) -> bool:
    return (
        node.name == XSD.float
        if isinstance(node, Call)
        else isinstance(node, str) and is_constant_of(node, (XSD.float,))
    )


def _may_be_float(node: Expression) -> bool:
    return _gives_float(node) or not (_is_constant(node) or _gives_truth(node))


def _may_be_date(node: Expression) -> bool:
    """Whether its strict form may give one."""
    if isinstance(node, Call):
        return node.name in ("IF", "COALESCE", "STRDT", "ADJUST", XSD.date, ADD_BUSINESS_DAYS)
    return not _is_constant(node) or is_constant_of(node, (XSD.date,))


def _is_random(node: Expression) -> bool:
    return any(isinstance(part, Call) and part.name in UNREPEATABLE for part in walk(node))


def _may_repeat(node: Expression) -> bool:
    """Whether it can be written, and evaluated, several times over."""
    parts = islice((part for part in walk(node) if not isinstance(part, str)), _MOST_REPEATED, None)
    return next(parts, None) is None and _depth_of_tests(node) < 3 and not _is_random(node)


def _depth_of_tests(node: Expression) -> int:
    """A strict test repeats its operands, and so any test inside them."""
    if not isinstance(node, Call):
        return 0
    return (node.name in _TESTS and node.name not in _LOGIC) + max(map(_depth_of_tests, node.arguments), default=0)
