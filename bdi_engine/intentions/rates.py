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
        note_start(record, action, _oldest(record, action.name, rate.calls), time.time())
        return time.time() + rate.seconds
    return start


def next_start(record: Record, name: str, calls: int, seconds: float) -> float:
    """Like `free_at`, for a reader that has not imported the action."""
    oldest = record.journal.recent_calls.get((name, _oldest(record, name, calls)))
    return oldest.began + seconds if oldest else 0


def count_call(record: Record, action: Action, start: float) -> int | None:
    """Count a call against the action's rate, if it has one, and return its number."""
    if not (rate := action.policy.rate):
        return None
    record.journal.recent_calls.delete((action.name, _oldest(record, action.name, rate.calls)))
    note_start(record, action, number := record.count(_counter(action.name)), start)
    return number


def note_start(record: Record, action: Action, number: int, start: float) -> None:
    record.journal.recent_calls.put(RecentCallRow(action.name, number, start))


def _oldest(record: Record, name: str, calls: int) -> int:
    """Return the number of the first of an action's last so many calls."""
    return int(record.header["counts"].get(_counter(name), 0)) + 1 - calls


def _counter(name: str) -> str:
    return f"calls of {name}"
