"""SPARQL expressions as Python closures. Functions with no bearing on time or comparison are left to Oxigraph."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from typing import TypeAlias

import pyoxigraph as ox

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.patterns.calendars import CALENDAR_FUNCTIONS, apply_calendar, check_calendar_call
from bdi_engine.rdf.patterns.own_functions import is_failure, is_own_function
from bdi_engine.rdf.patterns.scope import (
    Bindings,
    Doubt,
    Members,
    PartialBindings,
    Row,
    Scope,
    Unknown,
    doubtful,
    without_variables,
)
from bdi_engine.rdf.patterns.values import (
    COMPARISONS,
    BadValueError,
    Duration,
    calendar_day,
    compare,
    exact_function,
    is_bad,
    is_finite,
    kind_of,
    operate,
    truth,
    value_of,
)
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Aggregate, Call, Exists, Expression, Group, mentioned
from bdi_engine.rdf.terms import (
    FALSE,
    TRUE,
    XSD,
    Term,
    Triple,
    canonical,
    integer,
    is_blank,
    literal,
    local_name,
    text_of,
)

Notes: TypeAlias = list[Triple | Doubt | Members]  # gathers what EXISTS matched
Evaluator: TypeAlias = Callable[[Scope, Bindings, Notes], Term]
Solver: TypeAlias = Callable[[Scope, Bindings], Iterator[Row]]

UNREPEATABLE = ("RAND", "UUID", "STRUUID")
_DAY, _HOUR, _MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)
_ENDS_IN_TEXT = ((11, _DAY), (14, _HOUR), (17, _MINUTE))  # how many characters of a dateTime change only so often
_AGES = timedelta.max // 4
_CALENDAR = {"MINUTES": _MINUTE, "HOURS": _HOUR, **dict.fromkeys(("DAY", "MONTH", "YEAR", XSD.date), _DAY)}
_KIND_TESTS = {"ISIRI": "<", "ISURI": "<", "ISBLANK": "_", "ISLITERAL": '"'}


class Unbound(Exception):
    """An expression used a variable that has no value."""


def is_plain_function(name: str) -> bool:
    """Return whether a function's result may be kept: it is neither random nor the author's own, which may fail."""
    return name not in UNREPEATABLE and not is_own_function(name)


def slope(expression: Expression, slopes: dict[str, int]) -> int:
    """How many seconds an expression's value moves in a second. `slopes` has the same for variables."""
    match expression:
        case str():
            return slopes.get(expression, 0)
        case Call("NOW"):
            return 1
        case Call("+" | "-" as name, (left, right)):
            return slope(left, slopes) + (1 if name == "+" else -1) * slope(right, slopes)
    return 0


class ExpressionCompiler:
    """Compiles an expression into an evaluator.

    `exists` compiles the group of an EXISTS, and is told whether more matches make the whole truer.
    """

    def __init__(self, slopes: dict[str, int], exists: Callable[[Group, bool | None], Solver]) -> None:
        self._slopes = slopes
        self._exists = exists

    def compile(self, expression: Expression, positive: bool | None = None) -> Evaluator:
        match expression:
            case str():
                return _variable(expression) if expression[0] == "?" else _constant(canonical(expression))
            case Exists(group, negated):
                solve = self._exists(group, None if positive is None else positive != negated)
                return _existence(solve, negated, frozenset(mentioned(group)))
            case Aggregate(name):
                raise SparqlError(f"{name} can only be used in the SELECT, HAVING or ORDER BY of a subquery")
        name = expression.name
        if (name[0] == "<" and name not in COMPARISONS) or (name[0].isalpha() and "IN" not in name.split()):
            _check_function(expression)
        if (unit := _unit_of_text(expression, self._slopes)) is not None:
            time, *rest = (self.compile(part) for part in (*unit[0].arguments, *expression.arguments[1:]))
            return _rechecked_each(_function(name, [_function("STR", [time]), *rest]), time, unit[1])
        inner = positive if name in ("&&", "||") else not positive if name == "!" and positive is not None else None
        arguments = [self.compile(argument, inner) for argument in expression.arguments]
        moving = [slope(argument, self._slopes) for argument in expression.arguments]
        if is_own_function(name):
            if any(moving):
                advice = "Give it a part of the time, such as xsd:date(NOW()) or HOURS(NOW())"
                raise SparqlError(f"{local_name(name)} is given NOW(), so it could change at any moment. {advice}")
            return _own_function(local_name(name), arguments)
        if name in COMPARISONS:
            return _comparison(name, arguments[0], arguments[1], moving[0] - moving[1])
        if name in ("+", "-") and len(arguments) == 2:
            return _sum(name, arguments[0], arguments[1], moving)
        evaluator = _function(name, arguments)
        if name in _CALENDAR and moving == [1]:
            return _rechecked_each(evaluator, arguments[0], _CALENDAR[name])
        if name in CALENDAR_FUNCTIONS and moving[0] == 1 and not any(moving[1:]):
            return _rechecked_at_midnight(evaluator, arguments[0])
        return rechecked_continually(evaluator) if any(moving) else evaluator


def _unit_of_text(call: Call, slopes: dict[str, int]) -> tuple[Call, timedelta] | None:
    """If a call cuts the day, hour or minute out of a moving time's text, return that STR and how often it changes."""
    match call:
        case Call(name, (Call("STR", (time,)) as text, *rest)) if slope(time, slopes) == 1:
            if name == "STRBEFORE" and rest == [literal("T")]:
                return text, _DAY
            numbers = [value_of(part, UTC) if isinstance(part, str) else None for part in rest]
            if name == "SUBSTR" and len(numbers) == 2 and all(type(number) is int for number in numbers):
                end = sum(numbers) - 1  # type: ignore[arg-type]
                return next(((text, unit) for last, unit in _ENDS_IN_TEXT if end <= last), None)
    return None


def rechecked_continually(evaluator: Evaluator) -> Evaluator:
    """Make an evaluator ask to be rechecked at once, since its next change with time cannot be foreseen."""

    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        scope.wake_after()
        return evaluator(scope, bindings, notes)

    return evaluate


def _rechecked_each(evaluator: Evaluator, time: Evaluator, unit: timedelta) -> Evaluator:
    """Make an evaluator ask to be rechecked when `time` reaches its next minute, hour or day."""

    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        if isinstance(moment := value_of(time(scope, bindings, notes), scope.evaluation.zone), datetime):
            scope.wake_after(_until_next(unit, moment))
        return evaluator(scope, bindings, notes)

    return evaluate


def _until_next(unit: timedelta, moment: datetime) -> timedelta:
    wait = unit - (moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)) % unit
    return wait - _HOUR if wait > _HOUR else wait  # a change of the clocks can bring midnight an hour sooner


def _rechecked_at_midnight(evaluator: Evaluator, time: Evaluator) -> Evaluator:
    """Make an evaluator ask to be rechecked when `time` reaches the next day of the agent's zone."""

    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        zone = scope.evaluation.zone
        if isinstance(moment := value_of(time(scope, bindings, notes), zone), datetime) and 1 < moment.year < 9999:
            tomorrow = moment.astimezone(zone).date() + timedelta(days=1)
            scope.wake_after(datetime.combine(tomorrow, datetime.min.time(), zone) - moment)
        return evaluator(scope, bindings, notes)

    return evaluate


def _variable(name: str) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        try:
            return bindings[name]
        except KeyError:
            raise Unbound(name) from None

    return evaluate


def _constant(term: Term) -> Evaluator:
    return lambda scope, bindings, notes: term


def _boolean(value: bool) -> Term:
    return TRUE if value else FALSE


def _existence(solve: Solver, negated: bool, variables: frozenset[str]) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        if type(bindings) is PartialBindings and bindings.unknown & variables:
            raise Unknown
        unsure = None
        for _, trail in solve(scope, bindings):
            if not doubtful(trail):
                notes.extend(trail)
                return _boolean(not negated)
            unsure = trail
        if unsure is None:
            return _boolean(negated)
        raise Unknown(without_variables(unsure))

    return evaluate


def _comparison(name: str, left: Evaluator, right: Evaluator, closing: int) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        a, b, zone = left(scope, bindings, notes), right(scope, bindings, notes), scope.evaluation.zone
        verdict = compare(name, a, b, zone, scope.evaluation.now)
        if closing and (wait := _time_to_meet(a, b, closing, zone)) is not None:
            scope.wake_after(wait)
        return TRUE if verdict else FALSE

    return evaluate


@lru_cache(maxsize=4096)
def _time_to_meet(a: Term, b: Term, closing: int, zone: tzinfo) -> timedelta | None:
    """Return how long until two moving values are equal, or None if they are moving apart."""
    match value_of(a, zone), value_of(b, zone):
        case datetime() as first, datetime() as second:
            wait = (second - first) / closing
        case Duration(0, shorter), Duration(0, longer):
            # Far enough never to come, and near enough for the difference to be a timedelta.
            shorter, longer = (min(max(span, -_AGES), _AGES) for span in (shorter, longer))
            wait = (longer - shorter) / closing
        case _:
            wait = timedelta()
    return wait if wait >= timedelta() else None


def _sum(name: str, left: Evaluator, right: Evaluator, moving: list[int]) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        terms, zone = (left(scope, bindings, notes), right(scope, bindings, notes)), scope.evaluation.zone
        if any(moving) and any(isinstance(value := value_of(term, zone), Duration) and value.months for term in terms):
            # Months differ in length, so the sum jumps at midnight.
            moment = value_of(terms[moving.index(1)], zone) if sorted(moving) == [0, 1] else None
            scope.wake_after(_until_next(_DAY, moment) if isinstance(moment, datetime) else timedelta())
        return operate(name, *terms, zone)

    return evaluate


def _function(name: str, arguments: list[Evaluator]) -> Evaluator:
    if name in ("&&", "||"):
        return _connective(name == "||", arguments)
    if name in ("IN", "NOT IN"):
        return _membership(name == "IN", arguments[0], arguments[1:])
    if name in ("COALESCE", "BOUND"):
        return _first_value(arguments, only_test=name == "BOUND")
    if name == "IF":
        return lambda *context: arguments[1 if truth(arguments[0](*context)) else 2](*context)
    if name == "NOW":
        return lambda scope, bindings, notes: scope.evaluation.now_term
    if name in CALENDAR_FUNCTIONS:
        return lambda scope, *row: apply_calendar(
            name, tuple([argument(scope, *row) for argument in arguments]), scope.evaluation.zone
        )

    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        terms = tuple([argument(scope, bindings, notes) for argument in arguments])
        if name == "!":
            return _boolean(not truth(terms[0]))
        if name in ("+", "-", "*", "/"):
            left = terms[0] if len(terms) == 2 else integer(0)
            return operate(name, left, terms[-1], scope.evaluation.zone)
        result = (_apply.__wrapped__ if name in UNREPEATABLE else _apply)(name, terms)
        return calendar_day(result, scope.evaluation.zone) if name == XSD.date else result

    return evaluate


def _own_function(name: str, arguments: list[Evaluator]) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        terms = tuple([argument(scope, bindings, notes) for argument in arguments])
        if (result := scope.evaluation.functions(name, terms, scope.evaluation.zone)) is None:
            raise Unbound
        if is_failure(result):
            raise Unknown((Doubt((result,)),))
        return result

    return evaluate


def _connective(deciding: bool, operands: list[Evaluator]) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        failure: Exception | None = None
        for operand in operands:
            try:
                if truth(operand(scope, bindings, notes)) == deciding:
                    return _boolean(deciding)
            except (Unbound, BadValueError) as error:
                failure = failure if isinstance(failure, BadValueError) and not isinstance(error, Unknown) else error
        if failure:
            raise failure
        return _boolean(not deciding)

    return evaluate


def _membership(wanted: bool, needle: Evaluator, members: list[Evaluator]) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        term, unlike = needle(scope, bindings, notes), []
        for member in members:
            other = member(scope, bindings, notes)
            try:
                if compare("=", term, other, scope.evaluation.zone, scope.evaluation.now):
                    return _boolean(wanted)
            except BadValueError:
                unlike.append(other)
        # A list may mix kinds, so a member of another kind is a fault only if all are.
        if unlike and ((bad := list(filter(is_bad, (term, *unlike)))) or len(unlike) == len(members)):
            raise BadValueError(*bad or [term])
        return _boolean(not wanted)

    return evaluate


def _first_value(arguments: list[Evaluator], *, only_test: bool) -> Evaluator:
    def evaluate(scope: Scope, bindings: Bindings, notes: Notes) -> Term:
        for argument in arguments:
            try:
                term = argument(scope, bindings, notes)
            except Unknown:
                raise
            except (Unbound, BadValueError):
                continue
            return TRUE if only_test else term
        if only_test:
            return FALSE
        raise Unbound

    return evaluate


@cache
def _calculator() -> ox.Store:
    return ox.Store()


def _ask_oxigraph(call: Call) -> Term | None:
    solutions = _calculator().query(f"SELECT ({sparql(call)} AS ?result) {{}}")
    assert isinstance(solutions, ox.QuerySolutions)
    result = next(solutions)[0]
    return None if result is None else canonical(str(result))


@lru_cache(maxsize=16_384)
def _apply(name: str, terms: tuple[Term, ...]) -> Term:
    if name in _KIND_TESTS:
        return _boolean(terms[0][0] == _KIND_TESTS[name])
    if name == "SAMETERM":
        return _boolean(terms[0] == terms[1])
    if name == "ISNUMERIC":
        return _boolean(kind_of(value_of(terms[0], UTC)) == "number")
    if any(map(is_blank, terms)) or (name in XSD and name != XSD.string and any(map(is_bad, terms))):
        raise BadValueError(*terms)
    result = literal(text_of(terms[0])) if name == "STR" else _ask_oxigraph(Call(name, terms))
    result = result or (exact_function(name, terms[0]) if terms else None)
    if result is None or is_bad(result) or not (is_finite(result) or any("INF" in term for term in terms)):
        raise BadValueError(*terms)
    return result


def _check_function(call: Call) -> None:
    if call.name == "BNODE":
        raise SparqlError("BNODE cannot be used in a pattern; a blank node in a template makes a new thing")
    if is_own_function(call.name):
        return None  # checked once the agent's Python files have been imported
    if call.name in CALENDAR_FUNCTIONS:
        return check_calendar_call(call)
    if call.name.startswith("<urn:bdi-engine:"):
        name, known = local_name(call.name), [f"eng:{local_name(each)}" for each in CALENDAR_FUNCTIONS]
        hint = did_you_mean(f"eng:{name}", known) or f". The engine's are {', '.join(known)}"
        raise SparqlError(f"there is no function eng:{name}{hint}")
    try:
        _ask_oxigraph(Call(call.name, tuple("?x" for _ in call.arguments)))
    except (SyntaxError, RuntimeError):
        raise SparqlError(f"there is no function {call.name} of {len(call.arguments)} arguments") from None
