"""eng:weekday, eng:isBusinessDay and eng:addBusinessDays, for patterns and queries alike."""

import re
import threading
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.values import BadValueError, is_finite, term_of, value_of
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Call, is_variable
from bdi_engine.rdf.terms import XSD, Term, datatype_of, is_literal, text_of

if TYPE_CHECKING:
    from holidays import HolidayBase

WEEKDAY, IS_BUSINESS_DAY, ADD_BUSINESS_DAYS = (
    f"<urn:bdi-engine:{name}>" for name in ("weekday", "isBusinessDay", "addBusinessDays")
)
# Each with an example of its use, which has as many arguments as it takes.
CALENDAR_FUNCTIONS = {
    WEEKDAY: "eng:weekday(?time)",
    IS_BUSINESS_DAY: 'eng:isBusinessDay(?time, "DE")',
    ADD_BUSINESS_DAYS: 'eng:addBusinessDays(?time, 2, "DE")',
}

_MOST_DAYS = 100_000  # more than any calendar has
_filling = threading.Lock()  # a calendar works out each year when it is first asked about it


def check_calendar_call(call: Call) -> None:
    """Raise SparqlError if a call has the wrong number of arguments, or spells out a calendar that does not exist."""
    example = CALENDAR_FUNCTIONS[call.name]
    name, count = example.partition("(")[0], example.count(",") + 1
    if len(call.arguments) != count:
        raise SparqlError(f"{name} takes {count} argument{'s' * (count > 1)}, not {len(call.arguments)}: {example}")
    code = call.arguments[-1]
    if count > 1 and isinstance(code, str) and not is_variable(code) and _calendar(code) is None:
        country = _calendar(f'{code.partition("-")[0]}"') if "-" in code else None
        advice = 'Give a country such as "DE", a region such as "DE-BY", or a market such as "XECB"'
        if country is not None and country.subdivisions:
            advice = f"That country's regions are {', '.join(country.subdivisions)}"
        raise SparqlError(f"{name} knows no calendar {shorten(code, {})}. {advice}")


@lru_cache(maxsize=16_384)
def apply_calendar(name: Term, terms: tuple[Term, ...], zone: tzinfo) -> Term:
    """Apply one of the functions to the day that a time has in `zone`. Raises BadValueError."""
    day = _day_of(terms[0], zone)
    if name == WEEKDAY:
        return term_of(day.isoweekday())
    if (calendar := _calendar(terms[-1])) is None:
        raise BadValueError(terms[-1])
    years = range(calendar.start_year, calendar.end_year + 1)  # in others, it would show no holidays at all
    if day.year not in years:
        raise BadValueError(terms[0])
    with _filling:
        if name == IS_BUSINESS_DAY:
            return term_of(calendar.is_working_day(day))
        end = calendar.get_nth_working_day(day, _whole_days(terms[1], zone))
    if end.year not in years:
        raise BadValueError(terms[1])
    return term_of(end)


def _day_of(term: Term, zone: tzinfo) -> date:
    moment = value_of(term, zone)
    try:
        if isinstance(moment, datetime):
            return (moment if datatype_of(term) == XSD.date else moment.astimezone(zone)).date()
    except OverflowError:
        pass
    raise BadValueError(term)


def _whole_days(term: Term, zone: tzinfo) -> int:
    days = value_of(term, zone)
    if isinstance(days, bool) or not (isinstance(days, int | Decimal | float) and is_finite(term)):
        raise BadValueError(term)
    if days != int(days) or abs(int(days)) > _MOST_DAYS:
        raise BadValueError(term)
    return int(days)


@lru_cache(maxsize=256)
def _calendar(code: Term) -> "HolidayBase | None":
    """Return the calendar for a text such as "DE" or "DE-BY", or None if there is none."""
    if not (is_literal(code) and (found := re.fullmatch(r"([A-Z]{2,5})(?:-(.+))?", text_of(code)))):
        return None
    import holidays  # slow to import

    try:
        return holidays.country_holidays(found[1], subdiv=found[2])
    except (NotImplementedError, TypeError):  # the second for a constant of that package, such as MON
        return None
