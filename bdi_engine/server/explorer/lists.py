"""The counts of the first page, its chart, and the lists that they lead to. Each function runs in a worker."""

from datetime import datetime, timedelta
from typing import Any

from bdi_engine.beliefs.naming import find_thing
from bdi_engine.explain.counts import STATUSES, Count, Groups, nested
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.report import DesireList, Filters
from bdi_engine.explain.sheet import Cell
from bdi_engine.explain.trend import Period, Unit, trend
from bdi_engine.rdf.terms import text_of
from bdi_engine.reader import Reader

PAGE = 50  # rows
_HELD_UP = 5  # rows on a thing's page


def overview(reader: Reader, unit: Unit | None) -> dict[str, Any]:
    """Return the counts by goal, and the chart. Its unit is by default the hour in a new store, and then the day."""
    with reader._mind.reading():
        desires = reader._mind.desires
        record, groups = desires.record, Groups(desires, Provenance(desires).wording)
        first = record.journal.world_states.get(record.node("state-1"))
        unit = unit or ("hour" if first and record.now - first.at < timedelta(days=2) else "day")
        periods = [_period(period, unit) for period in trend(desires, groups, unit)]
    goals = [[list(map(_count, parts)) for parts in statuses.values()] for statuses in nested(groups.merged())]
    return {"goals": goals, "statuses": STATUSES, "unit": unit, "periods": periods}


def page(reader: Reader, filters: Filters, sort: str, number: int) -> dict[str, Any]:
    """Return one page of a list, or its last if it has fewer, and the `choices` for its filters."""
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        found = DesireList(provenance.desires, reader.clock, filters, sort)
        total = sum(count.desires for count in found.counts())
        number = min(number, pages := max(-(-total // PAGE), 1))
        return {
            "rows": [_row(provenance, row) for row in found.sheet((number - 1) * PAGE, PAGE)],
            "total": total,
            "first": (number - 1) * PAGE + 1,
            "page": number,
            "pages": pages,
            "choices": list(map(_count, found.groups.merged())),
            "held_up_by": found.thing and provenance.wording.name(found.thing),
        }


def held_up(reader: Reader, name: str) -> dict[str, Any] | None:
    """Return the counts of what a thing holds up, and the most pressing rows. None if it holds nothing up."""
    with reader._mind.reading():
        provenance = Provenance(reader._mind.desires)
        if not any(provenance.journal.desires.where(held_up_by=find_thing(provenance.record, name))):
            return None
        found = DesireList(provenance.desires, reader.clock, Filters(held_up_by=name), "deadline")
        rows = [_row(provenance, row) for row in found.sheet(0, _HELD_UP)]
        return {"counts": list(map(_count, found.counts())), "rows": rows}


def _count(count: Count) -> dict[str, Any]:
    return count._asdict() | {"goal_iri": text_of(count.goal_iri)}


def _row(provenance: Provenance, row: dict[str, Cell]) -> dict[str, Any]:
    desire = provenance.record.node(str(row["desire"]))
    things = [link.thing for link in provenance.journal.desire_things.where(desire=desire)]
    about = things[0] if len(things) == 1 and things[0][0] == "<" and row["thing"] != "[erased]" else desire
    times = {name: provenance.wording.time(cell) for name, cell in row.items() if isinstance(cell, datetime)}
    return row | times | {"about": text_of(about)}


def _period(period: Period, unit: Unit) -> dict[str, Any]:
    start, last = period.start, period.end - timedelta.resolution
    name = f"{start.day} {start:%b}" + f" {start:%H:%M}" * (unit == "hour") + f" {start.year}" * (unit == "week")
    bounds = (start, last) if unit == "hour" else (start.date(), last.date())
    return {
        "name": name,
        "from": bounds[0].isoformat(),
        "to": bounds[1].isoformat(),
        "open": period.open,
        **period.ended,
    }
