"""Timers that are stored with the record, filed by the hour so that finding the due ones reads few others."""

from datetime import UTC, datetime
from typing import Any

from bdi_engine.rdf.terms import Term, json_literal, json_of, text_of, time_text
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


class TimerQueue:
    """A named queue of items that each fall due at a set time."""

    def __init__(self, record: Record, name: str) -> None:
        self._record = record
        self._name = f"agenda/{name}"  # a stored key, so it keeps the old word
        self._unsaved: dict[datetime, list[Any]] = {}
        record.before_commit.append(self._save)

    def add(self, time: datetime, item: object) -> None:
        """Schedule an item, which must be serialisable as JSON."""
        self._unsaved.setdefault(time, []).append(item)

    @property
    def next(self) -> datetime | None:
        """The time of the earliest item, or None if there is none."""
        saved = self._record.header.get(self._name)
        return min((*self._unsaved, datetime.fromisoformat(saved))) if saved else min(self._unsaved, default=None)

    @property
    def is_due(self) -> bool:
        return (time := self.next) is not None and time <= self._record.now

    def take(self, until: datetime | None = None) -> list[Any]:
        """Remove and return the items that are due by `until`, or else by now."""
        if not (until or self.is_due):
            return []
        now, index, header = until or self._record.now, self._record.index, self._record.header
        items = [item for time in [time for time in self._unsaved if time <= now] for item in self._unsaved.pop(time)]
        if self._name not in header or datetime.fromisoformat(header[self._name]) > now:
            return items
        del header[self._name]
        for hour in sorted(index.objects(ENG[self._name], ENG.hour)):
            later = []
            for entry in list(index.match(hour, None, None)):
                time = datetime.fromisoformat(text_of(entry[1]).removeprefix(ENG.base_iri))
                if time <= now:
                    items += json_of(entry[2])
                    index.remove(entry)
                else:
                    later.append(time)
            if later:
                header[self._name] = min(later).isoformat()
                break
            index.remove((ENG[self._name], ENG.hour, hour))
        return items

    def clear(self) -> None:
        self.take(until=datetime.max.replace(tzinfo=UTC))

    def _hour(self, time: datetime) -> Term:
        return ENG[f"{self._name}/{time.astimezone(UTC).isoformat()[:13]}"]

    def _save(self) -> None:
        if self._unsaved and (first := self.next):
            self._record.header[self._name] = first.isoformat()
        for time, items in self._unsaved.items():
            self._record.index.add((ENG[self._name], ENG.hour, self._hour(time)))
            self._record.index.add((self._hour(time), ENG[time_text(time)], json_literal(items)))
        self._unsaved = {}
