"""Numbers what each commit has to tell, in that same commit, and reads it back from a cursor.

The log names nodes of the record and holds none of their values, so an erasure finds nothing in it. A cursor is the
store's id, a row's number and token, and how many of that row's entries are still to come.
"""

import re
import secrets
from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from bdi_engine.errors import InputError
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import EMPTY, Journal
from bdi_engine.journal.schema import EventsRow
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term

EventKind: TypeAlias = Literal["loaded", "desire", "call", "decision", "outcome"]

START, NOW = "start", "now"  # the cursors before the oldest event that is kept, and after the newest
_IN_A_ROW = 256  # entries, so that reading a few does not decode all of a large commit
_CURSOR = re.compile(r"([0-9a-f]+)-([0-9]{1,18})-([0-9a-f]+)-([0-9]{1,9})")


class Entry(NamedTuple):
    """An event as the log has it."""

    kind: EventKind
    node: Term
    detail: Any  # what the node's rows may no longer show later, such as a status
    cursor: str
    row: EventsRow


class EventLog:
    """The events of one journal."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unwritten: dict[tuple[EventKind, Term], object] = {}
        self.has_decisions = False  # among the unwritten

    def note(self, kind: EventKind, node: Term, detail: object) -> None:
        """Have the next commit tell of a node. Of several changes to it before then, only the last is told."""
        self._unwritten[kind, node] = detail

    def note_decision(self, process: Term) -> None:
        self._unwritten["decision", process], self.has_decisions = False, True

    def note_outcome(self, process: Term) -> None:
        """Note that a decision is settled. If it is not yet told, it will be told with its outcome."""
        if ("decision", process) in self._unwritten:
            self._unwritten["decision", process] = True
        self._unwritten["outcome", process], self.has_decisions = True, True

    def write(self, now: datetime) -> None:
        """Add what was noted to the journal, just before it commits. Desires come last, after what moved them."""
        counts = self._journal.header["counts"]
        noted = [(kind, node, detail) for (kind, node), detail in self._unwritten.items()]
        for entries in in_batches(sorted(noted, key=lambda entry: entry[0] == "desire"), _IN_A_ROW):
            number = counts["events"] = self.last + 1
            row = EventsRow(number, secrets.randbits(32), now, counts.get("intention", 0), Json.of(entries))
            self._journal.events.put(row)
        self._unwritten, self.has_decisions = {}, False

    @property
    def last(self) -> int:
        """The number of the newest row, or 0."""
        return self._journal.header["counts"].get("events", 0)

    def resolve(self, cursor: str) -> str:
        """Return a cursor that stays where this one is now. Raises InputError if events after it cannot be told."""
        place = self._locate(cursor)
        return START if self._journal.revision == EMPTY else self._cursor(*place)  # its id is not yet fixed

    def after(self, cursor: str) -> Iterator[Entry]:
        """Yield the entries after a cursor. Raises InputError if some of them cannot be told."""
        row, left = self._locate(cursor)
        if row and left:
            yield from list(self._entries(row))[-left:]
        yield from self.after_row(row.number if row else 0)

    def after_row(self, number: int) -> Iterator[Entry]:
        for later in range(number + 1, self.last + 1):
            for row in self._journal.events.where(number=later):
                yield from self._entries(row)

    def prune(self, before: datetime) -> None:
        """Drop the events from before a time. Their last row stays, empty, for a cursor that has missed none."""
        table = self._journal.events
        if old := [row.number for row in table if row.at < before]:
            table.update(max(old), entries=None)
            for number in range(min(table.all_keys()), max(old)):
                table.delete(number)

    def _entries(self, row: EventsRow) -> Iterator[Entry]:
        entries = _read(row)
        for told, (kind, node, detail) in enumerate(entries, 1):
            yield Entry(kind, node, detail, self._cursor(row, len(entries) - told), row)

    def _cursor(self, row: EventsRow | None, left: int) -> str:
        number, token = (row.number, row.token) if row else (0, 0)
        return f"{self._journal.header['id']}-{number}-{token:x}-{left}"

    def _locate(self, cursor: str) -> tuple[EventsRow | None, int]:
        """Return a cursor's row, or None if it is before the first, and how many of the row's entries follow it."""
        table = self._journal.events
        if cursor == NOW:
            return next(table.where(number=self.last), None), 0
        if cursor == START:
            return (row := next(table.ordered("number"), None)), len(_read(row))
        if not (isinstance(cursor, str) and (parts := _CURSOR.fullmatch(cursor))):
            raise InputError(f"'{printable(str(cursor))[:80]}' is not a cursor. Give an event's, '{START}' or '{NOW}'.")
        number, token, left = int(parts[2]), int(parts[3], 16), int(parts[4])
        row = next(table.where(number=number or 1), None)
        if parts[1] != self._journal.header["id"]:
            fault = "is from another store"
        elif number > self.last or (number and row and row.token != token):
            fault = "is of an event that this store does not have, as after a restore from an earlier backup"
        elif (number or self.last) and not (row and (left if number else 1) <= len(_read(row))):
            fault = "is from before the history that has been pruned, so events after it are lost"
        else:
            return (row, left) if number else (None, 0)
        raise InputError(f"The cursor {cursor} {fault}. Go on after '{START}' or '{NOW}'.")


def _read(row: EventsRow | None) -> list[Any]:
    return row.entries.read() if row and row.entries else []
