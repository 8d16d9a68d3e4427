"""Timers that are stored in the journal."""

from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import Queue, TimerRow
from bdi_engine.record.record import Record


class TimerQueue:
    """A named queue of items that each fall due at a set time."""

    def __init__(self, record: Record, name: Queue) -> None:
        self._record, self._name, self._table = record, name, record.journal.timers
        self.next = self._earliest()  # None if the queue is empty

    def add(self, time: datetime, item: object) -> None:
        """Schedule an item, which must be serialisable as JSON."""
        self._table.put(TimerRow(self._name, time, Json.of(item)))
        if self.next is None or time < self.next:
            self.next = time

    @property
    def is_due(self) -> bool:
        return self.next is not None and self.next <= self._record.now

    def take(self, until: datetime | None = None) -> list[Any]:
        """Remove and return the items that are due by `until`, or else by now."""
        if not (until or self.is_due):
            return []
        now = until or self._record.now
        due = list(takewhile(lambda timer: timer.due <= now, self._table.ordered("due", queue=self._name)))
        for timer in due:
            self._table.delete(self._table.key_of(timer))
        self.next = self._earliest()
        return [timer.item.read() for timer in due]

    def clear(self) -> None:
        self.take(until=datetime.max.replace(tzinfo=UTC))

    def _earliest(self) -> datetime | None:
        return next((timer.due for timer in self._table.ordered("due", queue=self._name)), None)
