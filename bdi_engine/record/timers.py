"""Timers that are stored in the journal."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import dropwhile, takewhile
from typing import Any

from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import Queue, TimerRow
from bdi_engine.record.record import Record

_AT_ONCE = timedelta.resolution


class TimerQueue:
    """A named queue of items that each fall due at a set time."""

    def __init__(self, record: Record, name: Queue) -> None:
        self._record, self._name, self._table = record, name, record.journal.timers
        self.next = self._earliest()  # None if the queue is empty
        self._upcoming: tuple[datetime | None] | None = None  # once it is known

    def add(self, time: datetime, item: object) -> None:
        """Schedule an item, which must be serialisable as JSON."""
        self._table.put(TimerRow(self._name, time, Json.of(item)))
        if self.next is None or time < self.next:
            self.next = time
        if self._upcoming and time > self._record.now + _AT_ONCE:
            self._upcoming = (min(self._upcoming[0] or time, time),)

    @property
    def upcoming(self) -> datetime | None:
        """The earliest time that is still ahead. An item that is set for the present is for the next run."""
        self._upcoming = self._upcoming or (next((timer.due for timer in self._after(self._record.now)), None),)
        return self._upcoming[0]

    @property
    def is_due(self) -> bool:
        return self.next is not None and self.next <= self._record.now

    def take(self, until: datetime | None = None, since: datetime | None = None) -> list[Any]:
        """Remove and return the items that are due by `until` or else by now, and were still ahead at `since`."""
        self._upcoming = None
        if not (until or self.is_due):
            return []
        now = until or self._record.now
        due = list(takewhile(lambda timer: timer.due <= now, self._after(since)))
        for timer in due:
            self._table.delete(self._table.key_of(timer))
        self.next = self._earliest()
        return [timer.item.read() for timer in due]

    def clear(self) -> None:
        self.take(until=datetime.max.replace(tzinfo=UTC))

    def _after(self, time: datetime | None) -> Iterator[TimerRow]:
        timers = self._table.ordered("due", queue=self._name)
        return dropwhile(lambda timer: timer.due <= time + _AT_ONCE, timers) if time else timers

    def _earliest(self) -> datetime | None:
        return next((timer.due for timer in self._table.ordered("due", queue=self._name)), None)
