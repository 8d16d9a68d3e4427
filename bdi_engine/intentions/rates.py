"""Keeps an action's calls within its rate, by the real clock and across restarts."""

import time

from bdi_engine.definition.actions import Action
from bdi_engine.journal.schema import RecentCallRow
from bdi_engine.record.record import Record


def free_at(record: Record, action: Action) -> float:
    """Return the timestamp from which the action's rate allows one more call."""
    if not (rate := action.policy.rate):
        return 0
    place = (record.header["counts"].get(_counter(action), 0) + 1) % rate.calls
    oldest = record.journal.recent_calls.get((action.name, place))
    if oldest and oldest.began > time.time() + 2 * rate.seconds:  # the clock has been set back
        note_start(record, action, place, time.time())
        return time.time() + rate.seconds
    return oldest.began + rate.seconds if oldest else 0


def take_place(record: Record, action: Action, start: float) -> int | None:
    """Count a call against the action's rate, if it has one, and return its place among the latest."""
    if not (rate := action.policy.rate):
        return None
    note_start(record, action, place := record.count(_counter(action)) % rate.calls, start)
    return place


def note_start(record: Record, action: Action, place: int, start: float) -> None:
    record.journal.recent_calls.put(RecentCallRow(action.name, place, start))


def _counter(action: Action) -> str:
    return f"calls of {action.name}"
