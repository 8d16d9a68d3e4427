"""Which occurrences of a goal's eng:schedule count: from when, and until when."""

from datetime import tzinfo

from bdi_engine.definition.model import Definition
from bdi_engine.desires.desire import Desire
from bdi_engine.rdf.patterns.schedules import SCHEDULED
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import Status


def note_schedules(record: Record, definition: Definition, zone: tzinfo) -> None:
    """Store when each schedule began, for `Versions`.

    A new one begins with the day, so that a first run just after the time serves it, and one before does not serve
    yesterday's. A changed one begins now, or moving 16:00 to 15:00 in the evening would serve that day again.
    """
    known, starts = record.header.get("schedules", {}), {}
    for goal in definition.goals.values():
        if goal.schedule:
            old = next((known[name] for name in (goal.iri, *goal.formerly) if name in known), None)
            midnight = record.now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
            new = {"cron": goal.schedule.cron, "zone": str(zone)}
            new["start"] = time_text(record.now if old else midnight)
            starts[goal.iri] = old if old and (old["cron"], old["zone"]) == (new["cron"], new["zone"]) else new
    if starts != known:
        record.header["schedules"] = starts


def kept_occurrence(record: Record, desire: Desire | None, zone: tzinfo) -> Bindings | None:
    """Return the ?scheduled by which a desire's `when` is judged, or None for the latest occurrence.

    One that has begun, or is in a person's hands, keeps its own. One that is only pending gives way to the next.
    """
    if desire is None or desire.goal.schedule is None or desire.status.ended:
        return None
    row = record.journal.desires[desire.iri]
    if desire.status is Status.PENDING and not (desire.frame or row.answers):
        return None
    began = record.journal.intentions[desire.frame.intention].start if desire.frame else row.since
    own = desire.bindings.get(SCHEDULED) or desire.goal.schedule.starting(None).occurrence_at(began, zone)
    return {SCHEDULED: own} if own else None
