"""The agent's clock, and times as people give them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.journal.schema import Header
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import time_text

Time: TypeAlias = str | date | datetime

_IN_WORDS = re.compile(r"(\d\d? [A-Z]{3,9} \d{4})(?:,? (\d\d?:\d\d(?::\d\d)?)(?: (\S+))?)?")
_DRIFT = timedelta(minutes=5)  # how far a machine's clock may be set back before it counts as a fault


def zone_named(name: str | tzinfo) -> tzinfo:
    """Return the zone for a name such as `Europe/Rome` or `+02:00`. Raises InputError."""
    if isinstance(name, tzinfo):
        return name
    try:
        if name[:1] in ("+", "-"):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones())
        raise InputError(
            f"{printable(name)} is not a time zone{hint}. Give a name such as Europe/Rome, or +02:00."
        ) from None


def stored_zone(header: Header) -> tzinfo | None:
    """Return the zone of a store's last run. None if that was a program's own tzinfo, such as CEST."""
    try:
        return zone_named(header.get("zone", "UTC").removeprefix("UTC") or "UTC")
    except InputError:
        return None


class Clock:
    """The agent's clock: the real time, unless `held` fixes it."""

    def __init__(self, zone: str | tzinfo | None = None, held: Time | None = None) -> None:
        self.given = zone, held
        self.zone = UTC if zone is None else zone_named(zone)
        self.held = self.time(held)

    def defaulting_to(self, zone: tzinfo | None) -> "Clock":
        """Return this clock in another zone, unless it was given one."""
        return Clock(zone, self.given[1]) if self.given[0] is None else self

    def time(self, given: Time | None) -> datetime | None:
        """Convert a user's time to UTC. A date is its midnight, and a time with no zone is in the agent's."""
        if given is None:
            return None
        try:
            moment = self._parsed(" ".join(given.upper().split())) if isinstance(given, str) else given
            moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
            return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except (ValueError, OverflowError):
            raise InputError(
                f"{printable(str(given))} is not a time. Write 2026-05-15, 2026-05-15T09:00:00Z or 15 May 2026 09:00."
            ) from None

    def _parsed(self, text: str) -> datetime:
        """Read ISO 8601, or a time as answers word it, whose zone is UTC or the agent's. Raises ValueError."""
        if not (found := _IN_WORDS.fullmatch(text.removesuffix("."))):
            return datetime.fromisoformat(text)
        day = datetime.strptime(found[1], "%d %b %Y" if len(found[1].split()[1]) == 3 else "%d %B %Y")
        moment = datetime.combine(day, time(*map(int, (found[2] or "0").split(":"))))  # type: ignore[arg-type]
        # The hour at the end of summer time comes twice, and only the zone's name tells which is meant.
        for zone, fold in ((self.zone, 0), (self.zone, 1), (UTC, 0)):
            if found[3] in (None, str((local := moment.replace(tzinfo=zone, fold=fold)).tzname()).upper()):
                return local
        raise ValueError(text)

    def now(self) -> datetime:
        return self.held or datetime.now(UTC)

    def would_lock_out(self, header: Header) -> bool:
        """Whether a write now would shut a store that runs on the real clock out of the present."""
        return self.held is not None and self.held > datetime.now(UTC) + _DRIFT and header.get("live", False)

    def admit_write(self, header: Header) -> None:
        """Refuse a write that `would_lock_out`, and note in a store's header which clock it runs on."""
        if self.would_lock_out(header):
            raise InputError(
                f"This store runs on the real clock, and a write at {time_text(self.now())} would lock it until then. "
                "Leave out --now. To look ahead, use `bdi run --dry-run`; for facts about the future, --valid-from."
            )
        header["live"] = self.held is None or header.get("live", False)

    def now_for_writing(self, last_write: datetime | None) -> datetime:
        """Return the time for a write, never before the last. Raises InputError if the clock is too far back."""
        now = self.now()
        if last_write is None or now >= last_write:
            return now
        if not self.held and last_write - now < _DRIFT:
            return last_write
        if last_write > datetime.now(UTC) + _DRIFT:
            raise InputError(
                f"The store was last written at {time_text(last_write)}, which is in the future, and its clock cannot "
                f"go back to {time_text(now)}. If it is a simulation, give a later --now. If that time was a mistake, "
                "turn it back: `bdi export --what all -o backup.nq`, then "
                "`bdi restore backup.nq --rewind --store NEW`, and use NEW in this store's place."
            )
        raise InputError(
            f"The store was last written at {time_text(last_write)}, and its clock cannot go back to {time_text(now)}. "
            "Give a later --now, use --valid-from to load facts about the past, or start a new store."
        )
