from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.record.stores import ask, store_of

ROME = ZoneInfo("Europe/Rome")
THREE_DAYS = '"P3D"^^xsd:dayTimeDuration'


@pytest.fixture(scope="module")
def store():
    return store_of(
        """:date :at "2026-05-15"^^xsd:date .  :local :at "2026-05-15T00:00:00"^^xsd:dateTime .
        :zoned :at "2026-05-14T22:00:00Z"^^xsd:dateTime .  :later :at "2026-05-14T22:00:01Z"^^xsd:dateTime .
        :text :at "soon" ."""
    )


def test_sums_are_right_on_every_day_of_the_year(store):
    for number in range(365):
        now = datetime(2026, 1, 1, 9, tzinfo=UTC) + timedelta(days=number)
        moment, day = f'"{now.isoformat()}"^^xsd:dateTime', f'"{now.date()}"^^xsd:date'
        t, d, span = (f"?{name}{number}" for name in "tds")  # Oxigraph's fault depends on the operands' text
        pairs = [(a, b) for a in ("NOW()", moment, t, day, d) for b in (THREE_DAYS, span)]
        columns = [f"({a} + {b} AS ?x{n}) ({b} + {a} AS ?y{n})" for n, (a, b) in enumerate(pairs)]
        values = f"VALUES ({t} {d} {span}) {{ ({moment} {day} {THREE_DAYS}) }}"
        (row,) = ask(store, f"SELECT {' '.join(columns)} {{ {values} }}", now=now)
        later = now + timedelta(days=3)
        assert list(row) == [later] * 12 + [later.date()] * 8


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("STR(NOW())", "2026-05-15T11:00:00+02:00"),
        ("HOURS(NOW())", 11),
        ("NOW() - ?day", timedelta(hours=11)),
        ('?day + "PT12H"^^xsd:dayTimeDuration', datetime(2026, 5, 15, 12, tzinfo=ROME)),
        ('?day + "P1M"^^xsd:yearMonthDuration - ?span - ?span', date(2026, 6, 9)),
        ("?span * 2 + ?span", timedelta(days=9)),
        ("?n + ?n * ?n - ?n / ?n", 11),
        ("DATATYPE(xsd:float(?n) + ?n + ?n)", "http://www.w3.org/2001/XMLSchema#double"),
        ("?n + ?day", None),
        ("ABS(" * 20 + "?n" + " + ?n)" * 20, 63),
    ],
    ids=str,
)
def test_arithmetic(store, expression, expected):
    values = f'VALUES (?day ?span ?n) {{ ("2026-05-15"^^xsd:date {THREE_DAYS} 3) }}'
    assert ask(store, f"SELECT ({expression} AS ?x) {{ {values} }}", zone=ROME)[0].x == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("?t <= ?midnight", {"date", "local", "zoned"}),
        ("?t = ?midnight", {"date", "local", "zoned"}),
        ("?t IN (1, ?midnight)", {"date", "local", "zoned"}),
        ("?t NOT IN (?midnight)", {"later", "text"}),
        ("?t != ?midnight", {"later", "text"}),
        ('?t > "2026-05-15T00:00:00"^^xsd:dateTime', {"later"}),
        ("?t < NOW()", {"date", "local", "zoned", "later"}),
    ],
)
def test_dates_and_times_with_and_without_zones_compare(store, test, expected):
    rows = ask(store, f"SELECT ?s {{ :date :at ?midnight . ?s :at ?t FILTER({test}) }}", zone=ROME)
    assert {row.s.removeprefix("http://e/") for row in rows} == expected
