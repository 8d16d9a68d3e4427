"""Keeps an action's calls within its rate, by the real clock and across restarts."""

import time

from bdi_engine.definition.actions import Action
from bdi_engine.journal.schema import RecentCallRow
from bdi_engine.record.record import Record


def free_at(record: Record, action: Action) -> float:
    """Return the timestamp from which the action's rate allows one more call."""
    if not (rate := action.policy.rate):
        return 0
    start = next_start(record, action.name, rate.calls, rate.seconds)
    if start > time.time() + 3 * rate.seconds:  # the clock has been set back
        note_start(record, action, _next_place(record, action.name, rate.calls), time.time())
        return time.time() + rate.seconds
    return start


def next_start(record: Record, name: str, calls: int, seconds: float) -> float:
    """Like `free_at`, for a reader that has not imported the action."""
    oldest = record.journal.recent_calls.get((name, _next_place(record, name, calls)))
    return oldest.began + seconds if oldest else 0


def take_place(record: Record, action: Action, start: float) -> int | None:
    """Count a call against the action's rate, if it has one, and return its place among the latest."""
    if not (rate := action.policy.rate):
        return None
    note_start(record, action, place := record.count(_counter(action.name)) % rate.calls, start)
    return place


def note_start(record: Record, action: Action, place: int, start: float) -> None:
    record.journal.recent_calls.put(RecentCallRow(action.name, place, start))


def _next_place(record: Record, name: str, calls: int) -> int:
    return int(record.header["counts"].get(_counter(name), 0) + 1) % calls


def _counter(name: str) -> str:
    return f"calls of {name}"
