"""Literals as values: reading, comparing and arithmetic.

Unlike plain SPARQL, dates (as midnight), zoneless and zoned times all compare, and values that do not are an
error that the caller can report. So is NaN, and so is a result that overflows.
"""

import calendar
import math
import operator
import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_DOWN, Context, Decimal
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

from bdi_engine.rdf.terms import (
    FALSE,
    TRUE,
    XSD,
    Term,
    canonical,
    datatype_of,
    integer,
    is_literal,
    literal,
    text_of,
)


class Duration(NamedTuple):
    """An xsd:duration. Months are kept apart, since they vary in length."""

    months: int
    delta: timedelta

    def after(self, moment: datetime) -> datetime:
        year, month = divmod(moment.year * 12 + moment.month - 1 + self.months, 12)
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day) + self.delta


class CalendarPart(NamedTuple):
    """An xsd:gYear or the like. It compares only with its own kind, and whatever its zone."""

    kind: str
    numbers: tuple[int, ...]


Value: TypeAlias = int | Decimal | float | bool | datetime | time | Duration | CalendarPart | str


class BadValueError(Exception):
    """Raised when `terms` cannot be compared or calculated with as was asked."""

    def __init__(self, *terms: Term) -> None:
        super().__init__(*terms)
        self.terms = terms


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_DECIMALS = Context(prec=80)  # our own, since an action may change the thread's
_PLACES = Decimal("1e-18")  # as many as the store keeps
_LAST = time.max.replace(fold=1)  # of a day, also if its last hour comes twice
_ZONE = r"(Z|[+-]\d\d:\d\d)?"
_DURATION = re.compile(r"(-)?P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?")
_INTEGER_TYPES = (
    *("integer", "int", "long", "short", "byte", "unsignedInt", "unsignedLong", "unsignedShort", "unsignedByte"),
    *("nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger"),
)


def _duration(text: str) -> Duration:
    found = _DURATION.fullmatch(text)
    if not found or not any(found.groups()[1:]):
        raise ValueError(text)
    sign = -1 if found[1] else 1
    years, months, days, hours, minutes = (int(part or 0) for part in found.groups()[1:6])
    delta = timedelta(days=days, hours=hours, minutes=minutes, seconds=float(found[7] or 0))
    duration = Duration(sign * (years * 12 + months), sign * delta)
    _length(duration, 31)  # raises OverflowError for one that is too long to compare
    return duration


def _decimal(text: str) -> Decimal:
    return Decimal(f"{Decimal(text):f}" if "E" in text else text)  # an action may print it


def _date_time(text: str) -> datetime:
    midnight = text.replace("T24:00:00", "T00:00:00")
    return datetime.fromisoformat(midnight) + timedelta(days=midnight != text)


_YEAR, _MONTH, _DAY = r"(-?\d{4,})", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_PARTS = {
    "gYear": _YEAR,
    "gYearMonth": f"{_YEAR}-{_MONTH}",
    "gMonth": f"--{_MONTH}",
    "gMonthDay": f"--{_MONTH}-{_DAY}",
    "gDay": f"---{_DAY}",
}


def _calendar_part(kind: str, text: str) -> CalendarPart:
    return CalendarPart(kind, tuple(map(int, re.split(_PARTS[kind], text, maxsplit=1)[1:-1])))


_READERS: dict[Term, tuple[str, Callable[[str], Value]]] = {
    **dict.fromkeys((XSD[name] for name in _INTEGER_TYPES), (r"[+-]?\d+", int)),
    # JSON-LD writes a number with a fraction as 2.505E2, also where it is typed as a decimal.
    XSD.decimal: (r"[+-]?(\d+\.?\d*|\.\d+)|-?\d\.\d+E-?\d{1,3}", _decimal),
    **dict.fromkeys((XSD.double, XSD.float), (r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|INF)|NaN", float)),
    XSD.boolean: ("true|false|1|0", lambda text: text in ("true", "1")),
    **dict.fromkeys((XSD.dateTime, XSD.dateTimeStamp), (r"[\d-]{10}T[\d:]{8}(\.\d+)?" + _ZONE, _date_time)),
    XSD.date: (r"[\d-]{10}" + _ZONE, lambda text: _date_time(f"{text[:10]}T00:00:00{text[10:]}")),
    XSD.time: (r"[\d:]{8}(\.\d+)?" + _ZONE, time.fromisoformat),
    **dict.fromkeys((XSD.duration, XSD.dayTimeDuration, XSD.yearMonthDuration), (".*", _duration)),
    **{XSD[kind]: (form + _ZONE, partial(_calendar_part, kind)) for kind, form in _PARTS.items()},
    XSD.string: ("(?s:.*)", str),
}
_EXACT = (int, Decimal)
_OF_ONE_NUMBER: dict[str, Callable[[Any], Any]] = {
    "ABS": lambda number: Decimal(number).copy_abs(),
    "CEIL": math.ceil,
    "FLOOR": math.floor,
    "ROUND": lambda number: math.floor(Fraction(number) + Fraction(1, 2)),
    XSD.integer: int,
    XSD.decimal: Decimal,
    XSD.double: lambda number: float(Decimal(number)),
    XSD.boolean: bool,
}
_KINDS = {int: "number", Decimal: "number", float: "number"}


_grammar = cache(partial(re.compile, flags=re.ASCII))


@lru_cache(maxsize=65_536)
def _read(term: Term) -> Any:
    """A literal's value, a zoneless time left so. None for other terms, and for text that its datatype forbids."""
    if not is_literal(term) or (reader := _READERS.get(datatype_of(term))) is None:
        return None
    text = text_of(term)
    try:
        return reader[1](text) if _grammar(reader[0]).fullmatch(text) else None
    except (ValueError, OverflowError):
        return None


def value_of(term: Term, zone: tzinfo) -> Value | None:
    """Return a literal's value, with a zoneless date or dateTime put in `zone`. None if it has no valid value."""
    value: Value | None = _read(term)
    if isinstance(value, datetime) and value.tzinfo is None:
        return with_fixed_offset(value.replace(tzinfo=zone))
    return value


def is_typed(term: Term) -> bool:
    """Whether it is a literal whose datatype makes it a number, a boolean, a time or a duration."""
    return is_literal(term) and term[-1] == ">" and datatype_of(term) in _READERS


def is_bad(term: Term) -> bool:
    """Whether it is of no use as a value: NaN, ill-formed, or too large to read."""
    value = _read(term)
    return is_typed(term) if value is None else bool(value != value)


def is_finite(term: Term) -> bool:
    """False for NaN, an infinity, and a number beyond the range of a double."""
    value = _read(term)
    return kind_of(value) != "number" or math.isfinite(as_double(value))


@lru_cache(maxsize=65_536)
def is_unfit(term: Term) -> bool:
    """Whether it is too bad or too large to hand to an action."""
    return is_bad(term) or not is_finite(term)


def as_double(number: Any) -> float:
    return float(Decimal(number) if isinstance(number, int) else number)  # a Decimal overflows to infinity


def calendar_day(day: Term, zone: tzinfo) -> Term:
    """Give a date of the agent's zone the offset that its day began with, so that a clock change leaves it one term."""
    start = _read(day)
    if not isinstance(start, datetime) or start.utcoffset() != datetime.combine(start, _LAST, zone).utcoffset():
        return day
    return _date_in(start, zone)


def _date_in(day: datetime, zone: tzinfo) -> Term:
    midnight = day.replace(tzinfo=zone)
    if midnight.utcoffset() == day.utcoffset():
        midnight = day
    text = midnight.isoformat().replace("+00:00", "Z")
    return literal(text[:10] + text[19:25], XSD.date)


def _zoned(moment: time, other: time, zone: tzinfo, now: datetime | None) -> time:
    """Put a time of day that has no zone in the agent's.

    Beside that zone's summer or winter time it takes the same offset, and otherwise the one that the zone has now.
    In the hour that comes twice, the clock has already passed it once, and does not reach it again.
    """
    if moment.tzinfo:
        return moment
    now = (now or datetime.now(UTC)).astimezone(zone)
    offset = other.utcoffset()
    if now.fold and other == with_fixed_offset(now).timetz():
        offset = datetime.combine(now.date(), moment, zone).utcoffset()
    elif not offset or offset not in (now.replace(month=month, day=1).utcoffset() for month in (1, 7)):
        offset = now.utcoffset()
    return moment.replace(tzinfo=timezone(offset or timedelta()))


def identity(term: Term) -> object:
    """Return a key that is equal for two forms of one number or instant, such as `1000` and `1000.00`."""
    value = _read(term)
    if kind_of(value) == "number" and value == value:
        return Decimal(repr(value)) if isinstance(value, float) else value
    return value if isinstance(value, datetime) and value.tzinfo else term


def same_values(these: Iterable[Term], those: Iterable[Term]) -> bool:
    """Return whether two collections hold the same values, however those are written."""
    return these == those or set(map(identity, these)) == set(map(identity, those))


def with_fixed_offset(moment: datetime) -> datetime:
    """Replace a time's named zone by its offset.

    Within one named zone Python adds and compares by the wall clock, which is wrong when clocks change.
    """
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))


def python_value(term: Term, zone: tzinfo = UTC) -> object:
    """What a user's code gets for a term. Whatever has no Python type is its text."""
    value = value_of(term, zone)
    if isinstance(value, datetime) and datatype_of(term) == XSD.date:
        return value.date()
    if isinstance(value, Duration):
        return text_of(term) if value.months else value.delta
    return text_of(term) if value is None or isinstance(value, CalendarPart) else value


def term_of(value: object) -> Term:
    """The literal for a Python value. Raises ValueError if there is none."""
    match value:
        case bool():
            return TRUE if value else FALSE
        case int():
            return integer(int(value))
        case Decimal() if value.is_finite():
            return f'"{value:f}"^^{XSD.decimal}'
        case float():
            return literal(repr(float(value)).replace("inf", "INF").replace("nan", "NaN"), XSD.double)
        case str():
            return literal(value)
        case datetime() | date() | time():
            datatype = (
                XSD.dateTime if isinstance(value, datetime) else XSD.date if isinstance(value, date) else XSD.time
            )
            return literal(value.isoformat().replace("+00:00", "Z"), datatype)
        case timedelta():
            return term_of(Duration(0, value))
        case Duration(months, delta):
            sign = "-" if months < 0 or delta < timedelta() else ""
            seconds = f"{abs(delta).days}DT{abs(delta).seconds}.{abs(delta).microseconds:06}S"
            if not months:
                return canonical(literal(f"{sign}P{seconds}", XSD.dayTimeDuration))
            return canonical(literal(f"{sign}P{abs(months)}M{seconds}", XSD.duration))
    raise ValueError(f"{value!r} has no RDF form")


def kind_of(value: object) -> object:
    """Return a key that is equal for values that can be compared. All numbers are of one kind."""
    return value.kind if isinstance(value, CalendarPart) else _KINDS.get(type(value), type(value))


def truth(term: Term) -> bool:
    """SPARQL's effective boolean value."""
    if term in (TRUE, FALSE):
        return term == TRUE
    value = _read(term)
    if isinstance(value, int | Decimal | float | str) and value == value:
        return bool(value)
    raise BadValueError(term)


def compare(name: str, left: Term, right: Term, zone: tzinfo, now: datetime | None = None) -> bool:
    """Apply a comparison such as `<=` to two terms. Raises BadValueError.

    `now` is for a time of day without a zone, and defaults to the real clock.
    """
    a: Any = _read(left)
    b: Any = _read(right)
    if type(a) is datetime and _are_dates(left, right) and b:
        return COMPARISONS[name](a.date(), b.date())
    if type(a) is type(b) and (type(a) in _EXACT or (type(a) is datetime and a.tzinfo and b.tzinfo)):
        return COMPARISONS[name](a, b)
    a, b = value_of(left, zone), value_of(right, zone)
    if a is None or kind_of(a) != kind_of(b) or a != a or b != b:
        if name in ("=", "!=") and not (is_literal(left) and is_literal(right) and (is_typed(left) or is_typed(right))):
            return COMPARISONS[name](left, right)
        raise BadValueError(*_suspects(left, right))
    if isinstance(a, float) or isinstance(b, float):
        a, b = as_double(a), as_double(b)
    elif isinstance(a, time) and (a.tzinfo is None) != (b.tzinfo is None):
        a, b = _zoned(a, b, zone, now), _zoned(b, a, zone, now)
    elif isinstance(a, Duration) and name not in ("=", "!="):
        verdicts = {COMPARISONS[name](_length(a, days), _length(b, days)) for days in (28, 31)}
        if len(verdicts) > 1:
            raise BadValueError(left, right)
        return verdicts.pop()
    return COMPARISONS[name](a, b)


def _length(duration: Duration, days_in_month: int) -> timedelta:
    return timedelta(days=duration.months * days_in_month) + duration.delta


def _are_dates(left: Term, right: Term) -> bool:
    return left.endswith(XSD.date) and right.endswith(XSD.date)


def _suspects(*terms: Term) -> tuple[Term, ...]:
    """Return the operands to blame for a failure: text, NaN and huge numbers if there are any, or else all."""
    return tuple(term for term in terms if isinstance(_read(term), str | None) or not is_finite(term)) or terms


def operate(name: str, left: Term, right: Term, zone: tzinfo) -> Term:
    """Apply `+`, `-`, `*` or `/`, and return the result in canonical form. Raises BadValueError."""
    a, b = _read(left), _read(right)
    try:
        if type(a) is type(b) is int and name != "/":
            return integer(a + b if name == "+" else a - b if name == "-" else a * b)
        if kind_of(a) == kind_of(b) == "number":
            return canonical(term_of(_calculate(name, a, b)))
        if isinstance(b, datetime) and isinstance(a, datetime) and name == "-":
            if _are_dates(left, right):
                return term_of(a.date() - b.date())
            moments: Any = (value_of(left, zone), value_of(right, zone))
            return term_of(moments[0] - moments[1])
        if (name == "+" and isinstance(b, datetime)) or (name == "*" and isinstance(b, Duration)):
            a, b, left, right = b, a, right, left
        if isinstance(b, Duration) and name in "+-":
            return _shift(left, b if name == "+" else Duration(-b.months, -b.delta), zone)
        if isinstance(a, Duration) and not a.months and name in "*/":
            if kind_of(b) == "number":
                return term_of(a.delta * float(b) if name == "*" else a.delta / float(b))
            if isinstance(b, Duration) and not b.months and name == "/":
                tick = timedelta.resolution
                return canonical(term_of(_calculate("/", a.delta // tick, b.delta // tick)))
    except (ArithmeticError, ValueError):
        pass
    raise BadValueError(*_suspects(left, right))


def _calculate(name: str, a: Any, b: Any) -> int | Decimal | float:
    if isinstance(a, float) or isinstance(b, float):
        a, b = float(a), float(b)
    elif name == "/" or isinstance(a, Decimal) or isinstance(b, Decimal):
        exact = {"+": _DECIMALS.add, "-": _DECIMALS.subtract, "*": _DECIMALS.multiply, "/": _DECIMALS.divide}[name]
        return exact(a, b).quantize(_PLACES, ROUND_DOWN, _DECIMALS).normalize(_DECIMALS)
    result: int | float = a + b if name == "+" else a - b if name == "-" else a * b if name == "*" else a / b
    if result != result or (abs(result) == math.inf and math.inf not in (abs(a), abs(b))):
        raise OverflowError
    return result


def exact_function(name: str, term: Term) -> Term | None:
    """Return ABS, a rounding or a cast of an integer or decimal of any length. None for anything else."""
    value = _read(term)
    if type(value) not in _EXACT or name not in _OF_ONE_NUMBER:
        return None
    result = _OF_ONE_NUMBER[name](value)
    return canonical(term_of(result if name in XSD else type(value)(result)))


@lru_cache(maxsize=1024)
def _shift(term: Term, duration: Duration, zone: tzinfo) -> Term:
    start = _read(term)
    if isinstance(start, Duration):
        return term_of(Duration(start.months + duration.months, start.delta + duration.delta))
    if isinstance(start, time):
        return canonical(term_of((datetime.combine(date(2000, 1, 1), start) + duration.delta).timetz()))
    if not isinstance(start, datetime):
        raise ValueError(term)
    end = duration.after(start)
    if datatype_of(term) == XSD.date and end.time() == time():
        if start.utcoffset() == start.replace(tzinfo=zone).utcoffset():
            return _date_in(end, zone)
        return literal(end.date().isoformat() + text_of(term)[10:], XSD.date)
    return canonical(term_of(end))


def has_fixed_order(term: Term) -> bool:
    """Whether a term compares with all of its kind, and alike at all times. Durations and times of day do not."""
    return not (is_bad(term) or isinstance(_read(term), time | Duration))


def sort_key(term: Term | None, zone: tzinfo, now: datetime | None = None) -> tuple[Any, ...]:
    """A total order that agrees with `<` wherever that is defined."""
    if term is None:
        return (0,)
    value = value_of(term, zone)
    if value is None or value != value:
        return (1, term[0] != "_", term[0] == '"', text_of(term))
    if isinstance(value, time):
        value = _zoned(value, value, zone, now)
    return (2, str(kind_of(value)), _length(value, 30) if isinstance(value, Duration) else value)
