"""The answer of `bdi report`: which desires are asked for, and in what order. `report_rows.py` makes their rows."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

from bdi_engine.beliefs.naming import find_thing, readings
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.explain.counts import OPEN, STATUSES, Count, Groups
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.report_rows import COLUMNS, ReportRows
from bdi_engine.explain.sheet import Sheet
from bdi_engine.journal.listing import GroupKey, Listing, Order, Selection
from bdi_engine.rdf.names import is_utf8, printable
from bdi_engine.rdf.phrasing import LABELS
from bdi_engine.rdf.terms import Term, local_name
from bdi_engine.record.clock import Clock, Time

_LONGEST_TEXT = 1000
_GROUP_ORDERS: dict[str, Callable[[Count], tuple[object, ...]]] = {
    "goal": lambda count: (count.goal.casefold(), STATUSES.index(count.status), count.obstacle),
    "status": lambda count: (STATUSES.index(count.status), count.goal.casefold(), count.obstacle),
    "obstacle": lambda count: (not count.obstacle, count.obstacle.casefold(), count.goal.casefold(), count.status),
}
_ROW_ORDERS: dict[str, Order] = {"thing": "thing", "formed": "formed", "since": "since", "deadline": "deadline"}


@dataclass(frozen=True)
class Filters:
    """Which desires to list, in a user's words. `Agent.report` explains the fields."""

    goal: str | None = None
    status: str | Iterable[str] | None = None
    obstacle: str | None = None
    held_up_by: str | None = None
    name: str | None = None
    since: Time | None = None
    until: Time | None = None


class DesireList:
    """The committed desires that pass some filters. Raises InputError if one of those names nothing."""

    def __init__(self, desires: Desires, clock: Clock, filters: Filters, sort: str = "formed") -> None:
        self._desires, self._provenance, self._is_reversed = desires, Provenance(desires), sort.startswith("-")
        self.groups = Groups(desires, self._provenance.wording)
        if (column := sort.removeprefix("-")) not in (orders := [*_ROW_ORDERS, *_GROUP_ORDERS]):
            raise InputError(f"A report cannot be sorted by {printable(column)}. Choose from: {', '.join(orders)}.")
        if len(filters.name or "") > _LONGEST_TEXT or not is_utf8(filters.name or ""):
            raise InputError(f"The name to look for must be UTF-8 text of at most {_LONGEST_TEXT:,} characters.")
        since, until = clock.time(filters.since), end_of(filters.until, clock)
        if since and until and until < since:
            raise InputError("The period ends before it begins.")
        self._order, by_words = _ROW_ORDERS.get(column, "group"), _GROUP_ORDERS.get(column, _GROUP_ORDERS["goal"])
        keys = sorted(self._keys(filters), key=lambda key: by_words(self.groups.all[key]))
        self.thing = find_thing(desires.record, filters.held_up_by) if filters.held_up_by else None
        selection = Selection(keys, since, until, self.thing, (filters.name or "").strip(), LABELS)
        self._listing = Listing(desires.record.journal, selection)

    def counts(self) -> list[Count]:
        return self.groups.merged(self._listing.counts)

    def sheet(self, offset: int = 0, limit: int | None = None, guard: Callable[[Path], object] = bool) -> Sheet:
        iris = self._listing.desires(self._order, reverse=self._is_reversed, offset=offset, limit=limit)
        return Sheet(COLUMNS, list(ReportRows(self._provenance, self.groups).of(iris)), guard=guard)

    def _keys(self, filters: Filters) -> list[GroupKey]:
        groups, statuses = self.groups.all, _statuses(filters.status)
        goals, obstacle = self._goals(filters.goal) if filters.goal else None, (filters.obstacle or "").casefold()
        is_whole = any(count.obstacle.casefold() == obstacle for count in groups.values()) and bool(obstacle)
        return [
            key
            for key, count in groups.items()
            if count.status in statuses
            and (goals is None or count.goal_iri in goals)
            and (obstacle == count.obstacle.casefold() if is_whole else obstacle in count.obstacle.casefold())
        ]

    def _goals(self, name: str) -> set[Term]:
        """Return the goals, of now or of the past, that have a name, a label or an IRI."""
        labels = {iri: self._provenance.wording.label_of(goal) for iri, goal in self._desires.goals.items()}
        labels |= {count.goal_iri: count.goal for count in self.groups.all.values()}
        wanted = name.strip().casefold()
        named = {iri for iri, label in labels.items() if wanted in (label.casefold(), local_name(iri).casefold())}
        if found := named or labels.keys() & readings(self._desires.record, name.strip()):
            return found
        names = sorted(map(local_name, labels))
        hint, known = did_you_mean(name, [*names, *labels.values()]), ", ".join(names) or "none"
        raise InputError(printable(f"There is no goal called {name}{hint}. The goals are: {known}."))


def end_of(given: Time | None, clock: Clock) -> datetime | None:
    """Return the last moment of a period that runs up to a time, or to the end of a day that is given with none."""
    day: object = given
    with suppress(ValueError):
        day = date.fromisoformat(given.strip()) if isinstance(given, str) else given
    return clock.time(datetime.combine(day, time.max) if type(day) is date else given)


def _statuses(given: str | Iterable[str] | None) -> set[str]:
    words = re.findall(r"[^,\s]+", (given if isinstance(given, str) else ",".join(given or ())).lower())
    for word in words:
        if word not in (known := (*STATUSES, "open")):
            hint = did_you_mean(word, known)
            raise InputError(f"{printable(word)} is not a status{hint}. Choose from: {', '.join(known)}.")
    return {status for word in words for status in (OPEN if word == "open" else (word,))} or set(STATUSES)
