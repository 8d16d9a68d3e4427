"""One spelling for literals that are equal in value. It goes into stored names, so it must never change."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache

from bdi_engine.rdf.patterns.values import CalendarPart, Duration, value_of
from bdi_engine.rdf.terms import XSD, Term, canonical, datatype_of, literal, text_of, time_literal


def has_datatype(term: Term) -> bool:
    """Whether a term is a literal with a datatype, the only kind that can have other spellings."""
    return term[0] == '"' and term[-1] == ">"


@lru_cache(maxsize=65_536)
def normal_form(term: Term, zone: tzinfo | None = None) -> Term:
    """Return the same term for `1`, `1.0` and `1e0`, for one instant in any zone, and for a day or month at any offset.

    With a zone, dates and zoneless times are taken to be in it, and so can equal an instant.
    """
    if not has_datatype(term):
        return term
    with suppress(ValueError, OverflowError):  # at the ends of the calendar
        return _normal_form(canonical(term), zone)
    return term


def without_offset(term: Term, offset: timedelta | None) -> Term:
    """Return a time of day at this offset as one without a zone, and any other term as it is."""
    if has_datatype(term) and datatype_of(term) == XSD.time:
        value = value_of(term, UTC)
        if isinstance(value, time) and value.tzinfo and value.utcoffset() == offset:
            return canonical(literal(str(value.replace(tzinfo=None)), XSD.time))
    return term


def on_local_clock(term: Term, offset: timedelta | None) -> Term:
    """Return a time of day as a clock at this offset shows it, with the offset, and any other term's normal form.

    Unlike a time in UTC, it tells 09:00 in winter from 10:00 in summer.
    """
    if has_datatype(term) and datatype_of(term) == XSD.time and isinstance(value := value_of(term, UTC), time):
        local = timezone(offset or timedelta())
        moment = datetime.combine(date(2000, 1, 2), value, value.tzinfo or local).astimezone(local)
        return literal(f"local {moment.timetz()}", XSD.time)
    return normal_form(term)


def _normal_form(term: Term, zone: tzinfo | None) -> Term:
    value, text = value_of(term, zone or UTC), text_of(term)
    match value:
        case bool():
            pass
        case int() | Decimal() | float() if (number := Decimal(text)).is_finite():
            whole, _, fraction = f"{number or Decimal():f}".partition(".")
            fraction = fraction.rstrip("0")
            return literal(f"{whole}.{fraction}", XSD.decimal) if fraction else literal(whole, XSD.integer)
        case datetime() if datatype_of(term) == XSD.date:
            return time_literal(value.replace(tzinfo=zone)) if zone else literal(text[:10], XSD.date)
        case datetime() if zone or text[-1] == "Z" or text[-6] in "+-":
            return time_literal(value)
        case time() if (offset := value.tzinfo or zone) and offset.utcoffset(None) is not None:
            in_utc = datetime.combine(date(2000, 1, 2), value, offset).astimezone(UTC)
            return literal(f"{in_utc.time()}Z", XSD.time)
        case CalendarPart():
            return literal(re.sub(r"(Z|[+-]\d\d:\d\d)$", "", text), datatype_of(term))
        case Duration(months, delta):
            return literal(f"{months} {delta}", XSD.duration)
    return term
