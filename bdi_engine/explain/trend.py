"""How many desires were open, and how many ended, in each of the last hours, days or weeks."""

from bisect import bisect_right
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, TypeAlias

from bdi_engine.desires.desires import Desires
from bdi_engine.explain.counts import OPEN, STATUSES, Groups
from bdi_engine.journal.listing import Listing, Selection

Unit: TypeAlias = Literal["hour", "day", "week"]

_HOUR = timedelta(hours=1)
_SPANS: dict[Unit, tuple[timedelta, int]] = {"hour": (_HOUR, 48), "day": (24 * _HOUR, 31), "week": (168 * _HOUR, 53)}


class Period(NamedTuple):
    start: datetime  # in the agent's zone
    end: datetime
    open: int  # at its end, or now
    ended: dict[str, int]  # by status


def trend(desires: Desires, groups: Groups, unit: Unit) -> list[Period]:
    """Return the periods up to the present one, oldest first."""
    bounds = _bounds(desires.record.now.astimezone(desires.evaluation.zone), unit)
    origin = bounds[0].astimezone(UTC)
    hours = [(bound.astimezone(UTC) - origin) // _HOUR for bound in bounds[:-1]]

    def counted(time: Literal["start", "since"], *statuses: str) -> list[int]:
        keys, counts = [key for key, group in groups.all.items() if group.status in statuses], [0] * len(hours)
        for hour, count in Listing(desires.record.journal, Selection(keys)).by_hour(time, origin):
            counts[bisect_right(hours, hour) - 1] += count
        return counts

    formed, ended = counted("start", *STATUSES), {s: counted("since", s) for s in STATUSES if s not in OPEN}
    periods, still_open = [], sum(group.desires for group in groups.all.values() if group.status in OPEN)
    for place in reversed(range(len(hours))):
        then = {status: counts[place] for status, counts in ended.items()}
        periods.append(Period(bounds[place], bounds[place + 1], still_open, then))
        still_open += sum(then.values()) - formed[place]
    return periods[::-1]


def _bounds(now: datetime, unit: Unit) -> list[datetime]:
    """Days and weeks go by the local calendar, and hours by the time that has passed."""
    (length, number), start = _SPANS[unit], now.replace(minute=0, second=0, microsecond=0)
    if unit == "hour":
        start = start.astimezone(UTC)
    else:
        start = start.replace(hour=0) - timedelta(days=now.weekday() * (unit == "week"))
    return [(start + length * step).astimezone(now.tzinfo) for step in range(1 - number, 2)]
