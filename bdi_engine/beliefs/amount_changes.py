"""Stores the agent's changes to numbers, such as a debit from a balance. `stale_amounts` uses them.

A change is *pending* while some source may not have seen it. After that it is filed under a digest of each statement
that its plan replaced, so that it is found again if a source goes back to saying one.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import TypeAlias

from msgspec.structs import replace

from bdi_engine.journal.schema import AmountChangeRow, PropertyUseRow, WatermarkRow
from bdi_engine.rdf.patterns.values import identity, operate
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record, digest

Slot: TypeAlias = tuple[Term, Term]  # a subject and a property

PENDING = ""  # what a change is filed under until the sources have seen it


@lru_cache(maxsize=4096)
def amount(term: Term | None) -> Decimal | None:
    """Return a term's value if it is a finite number, and otherwise None."""
    value = identity(term) if term else None
    return Decimal(value) if isinstance(value, int | Decimal) and Decimal(value).is_finite() else None


def applied(change: AmountChangeRow, value: Term | None) -> Term | None:
    """Return what a change makes of a value: the value plus its `step`, or else its `new` value."""
    return value and operate("+", value, change.step, UTC) if change.step else change.new


class AmountChanges:
    """Keeps the pending and the filed changes, and each source's watermark."""

    def __init__(self, record: Record) -> None:
        journal = record.journal
        self._rows, self._properties = journal.amount_changes, journal.property_uses
        self._watermarks = journal.watermarks

    @property
    def predicates(self) -> set[Term]:
        """The properties whose numbers the agent has changed."""
        return {row.predicate for row in self._properties.where(role="changed")}

    def pending(self, slot: Slot, **equal: Term) -> list[AmountChangeRow]:
        """Return the pending changes to a number, oldest first. `execution=` selects those of one execution."""
        rows = self._rows.where(filed_under=PENDING, slot=digest(*slot), **equal)
        return sorted(rows, key=lambda change: change.sequence)

    def save(self, slot: Slot, changes: Sequence[AmountChangeRow], **equal: Term) -> None:
        """Replace what `pending` returns."""
        self._rows.delete_where(filed_under=PENDING, slot=digest(*slot), **equal)
        for change in changes:
            self._rows.put(change)
            self._properties.add(PropertyUseRow("changed", slot[1]))

    def file_as_seen(self, slot: Slot, changes: Sequence[AmountChangeRow]) -> None:
        """Archive changes that the sources have seen, so that `reopen` can find them. Only `is_once` ones are kept."""
        for change in changes:
            self._rows.delete(self._rows.key_of(change))
            if change.is_once:
                self._file(change.before, change)
                for source in change.listed_by:
                    self.set_watermark(slot, source, change.sequence, change.action)

    def reopen(self, statements: Iterator[Triple], now: datetime) -> set[Term]:
        """Make the changes that replaced these statements pending again. Returns their actions."""
        rows, reopened = self._rows, set()
        predicates = {row.predicate for row in self._properties.where(role="filed")}
        for statement in (each for each in statements if each[1] in predicates) if predicates else ():
            for filed in rows.delete_where(filed_under=digest(*statement)):
                after = tuple((subject or statement[0], p, o) for subject, p, o in filed.after)
                pending = rows.get((PENDING, filed.slot, filed.execution, filed.sequence))
                change = pending or replace(filed, filed_under=PENDING, after=after)
                if statement not in change.before:
                    after = pending.after + after if pending else after
                    change = replace(change, before=(*change.before, statement), after=after)
                rows.put(replace(change, seen_by=(), since=now))
                reopened.add(change.action)
        return reopened

    def watermark(self, slot: Slot, source: Term) -> tuple[int, Term]:
        """Return a commit sequence number, and the action of a change to a number that a source has seen.

        A file of that source that was first loaded before that number lacks the change.
        """
        row = self._watermarks.get((digest(*slot), source))
        return (row.sequence, row.action) if row else (0, "")

    def set_watermark(self, slot: Slot, source: Term, sequence: int, action: Term) -> None:
        """Raise a source's watermark for a number. It is never lowered."""
        if (sequence, action) > self.watermark(slot, source):
            self._watermarks.put(WatermarkRow(digest(*slot), source, sequence, action))

    def erase(self, source: Term, rests_on_it: Callable[[Term], bool], quotes_it: Callable[[object], bool]) -> None:
        """Take a source's values out of the changes. The changes stay, or their money would be spent again."""
        rows = self._rows
        for row in sorted(rows, key=lambda row: (row.filed_under == PENDING, row.sequence)):
            tells = source in row.listed_by or quotes_it([*chain(*row.before, *row.after)])
            if not (tells or rests_on_it(row.action) or quotes_it([row.old, row.new, row.step, row.base])):
                continue
            rows.delete(rows.key_of(row))
            if not (row.step or row.is_result or row.new is None):
                continue
            change = replace(row, old=None, new=None, step=None, base=None)
            if tells:
                # If a source says one of the statements again, `reopen` puts it back, and its subject into `after`.
                after = tuple(("", p, o) for _, p, o in row.after if not quotes_it([p, o]))
                change = replace(change, before=(), after=after, listed_by=(source,) if row.before else ())
                if row.filed_under == PENDING:
                    self._file(row.before, change)
                    change = replace(change, after=())
            rows.put(change)

    def _file(self, statements: Sequence[Triple], change: AmountChangeRow) -> None:
        for statement in statements:
            self._rows.delete_where(filed_under=(key := digest(*statement)), slot=change.slot)
            self._rows.put(replace(change, filed_under=key))
            self._properties.add(PropertyUseRow("filed", statement[1]))
