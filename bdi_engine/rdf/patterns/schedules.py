"""A cron schedule, and the pattern of a goal that has one."""

from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from bdi_engine.rdf.patterns.pattern import Matches, Pattern, Solution, Stop
from bdi_engine.rdf.patterns.scope import EVERY_ROW, Bindings, EvaluationContext
from bdi_engine.rdf.patterns.values import term_of, with_fixed_offset
from bdi_engine.rdf.sparql.tree import Call, Filter
from bdi_engine.rdf.terms import Term, canonical, literal

SCHEDULED = "?scheduled"
IS_SCHEDULED: Term = "<bdi:isScheduled>"  # the test that a `Stop` names: of a cron text, and perhaps a time


def fault_in_schedule(cron: str) -> str | None:
    """Say what is wrong with a cron text, if anything."""
    from cronsim import CronSim, CronSimError

    if len(cron.split()) != 5:
        return f"it has {len(cron.split())} field{'s' * (len(cron.split()) != 1)}"
    try:
        next(CronSim(cron, datetime(2030, 1, 1)))
    except CronSimError as error:
        return f"its {str(error).removeprefix('Bad ').replace('-', ' ')} is not valid"
    except StopIteration:
        return "that time never comes"
    return None


@lru_cache(maxsize=256)
def occurrences_around(cron: str, now: datetime, zone: tzinfo) -> tuple[datetime | None, datetime | None]:
    """Return the latest occurrence up to `now`, which is in UTC, and the next. None if there is none in 50 years.

    As in Debian's cron, a fixed time that the clocks skip is served when they have changed, and one that they repeat is
    served the first time.
    """
    from cronsim import CronSim

    local = now.astimezone(zone)
    # Going back by the wall clock can miss an occurrence in an hour that comes twice, so it only finds a start.
    earlier = (time for time in CronSim(cron, local, reverse=True) if time.astimezone(UTC) <= now)
    for time in CronSim(cron, (latest := next(earlier, None)) or local):
        if time.astimezone(UTC) > now:
            return latest and with_fixed_offset(latest), with_fixed_offset(time)
        latest = time
    return latest and with_fixed_offset(latest), None


class ScheduledPattern(Pattern):
    """A pattern that is given ?scheduled, at every depth: the latest occurrence, unless the caller gives another.

    It has no solution before the first occurrence at or after `start`.
    """

    def __init__(self, cron: str, pattern: Pattern) -> None:
        vars(self).update(vars(pattern))
        self.cron = " ".join(cron.split())
        self.start: datetime | None = None
        self.is_read = SCHEDULED in pattern.variables
        self.variables, self.reads = pattern.variables | {SCHEDULED}, pattern.reads - {SCHEDULED}
        self.binds, self.certain = pattern.binds | {SCHEDULED}, pattern.certain | {SCHEDULED}
        self.uses_now = True

    def starting(self, start: datetime | None) -> "ScheduledPattern":
        other = copy(self)
        other.start = start
        return other

    def occurrence_at(self, time: datetime, zone: tzinfo) -> Term | None:
        """Return the latest occurrence up to a time."""
        latest = occurrences_around(self.cron, time.astimezone(UTC), zone)[0]
        return canonical(term_of(latest)) if latest and not (self.start and latest < self.start) else None

    def solve(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Matches:
        fixed = self._fixed(evaluation, given, seed)
        found = super().solve(evaluation, fixed, seed) if fixed else Matches([], [], [], 0, [])
        if upcoming := occurrences_around(self.cron, evaluation.now.astimezone(UTC), evaluation.zone)[1]:
            found.alarms.append((upcoming.astimezone(UTC), EVERY_ROW))
        return found

    def stop(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Stop | None:
        fixed = self._fixed(evaluation, given, seed)
        return super().stop(evaluation, fixed, seed) if fixed else self._not_come_round(seed)

    def stops(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Iterator[Stop]:
        fixed = self._fixed(evaluation, given, seed)
        return super().stops(evaluation, fixed, seed) if fixed else iter([self._not_come_round(seed)])

    def _not_come_round(self, seed: Bindings | None) -> Stop:
        asked = [seed[SCHEDULED]] if seed and SCHEDULED in seed else []
        test = Filter(Call(IS_SCHEDULED, (literal(self.cron), *asked)))
        return Stop(test, Solution(seed or {}, ()), (), (), self)

    def _fixed(self, evaluation: EvaluationContext, given: Bindings | None, seed: Bindings | None) -> Bindings | None:
        """Return the given values with the occurrence, or None if there is none or the seed asks for another."""
        occurrence = (given or {}).get(SCHEDULED) or self.occurrence_at(evaluation.now, evaluation.zone)
        if occurrence is None or (seed or {}).get(SCHEDULED, occurrence) != occurrence:
            return None
        return {**(given or {}), SCHEDULED: occurrence}
