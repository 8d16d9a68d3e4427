"""The agent file that a store had at an earlier time: its definition and its background.

Each change of the file is logged with what undoes it, so the present is stored once and costs nothing more.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from bdi_engine.beliefs.belief_base import background_key
from bdi_engine.beliefs.report import in_store_form
from bdi_engine.errors import InputError
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import BackgroundChangeRow, DefinitionChangeRow
from bdi_engine.rdf.terms import Term, Triple, time_text
from bdi_engine.record.input_log import note_input
from bdi_engine.record.record import Record


def log_change(record: Record, previous: Term | None, background: Iterable[Triple]) -> None:
    """Note that the store takes an agent file now. Call it before the background is replaced."""
    journal, version = record.journal, record.header["definition"]
    forms: dict[Triple, Term] = {}
    new = {(s, p, forms.get((s, p, o), o)) for s, p, o in in_store_form(background, forms)}
    old = background_before(journal, record.background.match(None, None, None), ())
    if previous == version and old == new:
        return
    number = max(journal.definition_changes.all_keys(), default=0) + 1
    journal.definition_changes.put(DefinitionChangeRow(number, record.now, version))
    note_input(record, "version")
    for statement in old ^ new if previous else ():
        journal.background_changes.put(BackgroundChangeRow(number, *statement, statement in new))


def background_before(journal: Journal, present: Iterable[Triple], changes: Iterable[int]) -> set[Triple]:
    """Return the present background with these changes undone, and its literals as the agent file spelt them."""
    forms = {row.statement: row.form for row in journal.background_forms}
    statements = {(s, p, forms.get(background_key((s, p, o)), o)) for s, p, o in present} if forms else set(present)
    for number in sorted(changes, reverse=True):
        for row in journal.background_changes.where(change=number):
            (statements.discard if row.added else statements.add)((row.subject, row.predicate, row.value))
    return statements


class PastDefinitions:
    """Finds the definition and background of an earlier time, from the log that `log_change` writes."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._changes = list(record.journal.definition_changes.ordered("number"))
        self._backgrounds: dict[DefinitionChangeRow | None, set[Triple]] = {}

    def time_for(self, at: datetime, known_at: datetime | None) -> datetime:
        """Return the time whose agent file applies. The first file also covers the time before it, once it is known."""
        time = max(at, self._changes[0].since) if self._changes else at
        return min(time, known_at or time)

    def definition(self, time: datetime) -> Term | None:
        """Return the node of the definition in force at a time. Raises InputError if that is not known."""
        if (change := self._in_force(time)) and not change.is_version_known:
            raise self._unknown("which agent file it had", time)
        return self.latest_use(time)

    def latest_use(self, time: datetime) -> Term | None:
        """Return the definition that was last seen in use by a time."""
        return change.version if (change := self._in_force(time)) else None

    def background(self, time: datetime) -> set[Triple]:
        """Return the background of a time. Raises InputError if that is not known."""
        if not (change := self._in_force(time)):
            return set()
        if not change.is_background_known:
            raise self._unknown("the background that it had", time)
        later = (each.number for each in self._changes if each.number > change.number)
        statements = background_before(self._record.journal, self._record.background.match(None, None, None), later)
        return set(in_store_form(statements, {}))

    def is_known_background(self, statement: Triple, at: datetime) -> bool:
        """Return whether a statement is known to have been background at a time. The present one is not read whole."""
        change = self._in_force(time := self.time_for(at, None))
        if change in self._changes[-1:]:
            return statement in self._record.background
        if change not in self._backgrounds:
            self._backgrounds[change] = set()
            with suppress(InputError):
                self._backgrounds[change] = self.background(time)
        return statement in self._backgrounds[change]

    def _in_force(self, time: datetime) -> DefinitionChangeRow | None:
        return next((change for change in reversed(self._changes) if change.since <= time), None)

    def _unknown(self, what: str, time: datetime) -> InputError:
        last = max(n for n, row in enumerate(self._changes) if not (row.is_version_known and row.is_background_known))
        return InputError(
            f"An earlier bdi-engine wrote this store, and did not keep {what} at {time_text(time)}. Give a time "
            f"from {time_text(self._changes[last + 1].since)} on, or restore a backup of that time into a new store."
        )
