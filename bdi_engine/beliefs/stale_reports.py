"""Keeps a source from undoing the agent's effects by repeating what they replaced.

An export that still calls a paid invoice unpaid is no news. Its source has not seen that work, which `stale_amounts`
takes into account for its numbers.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from bdi_engine.beliefs.belief import Belief, prevailing
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.journal.node_names import is_part, number_of
from bdi_engine.journal.schema import ErasedReportRow, OverriddenRow, PropertyUseRow
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record


class Disagreement(NamedTuple):
    """A statement that a source has repeated after the agent's effects replaced it."""

    source: str
    statement: Triple  # what the source still says


class StaleReports:
    """Tracks the reports that the agent's effects have overridden, and the sources that repeat them."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._record = record
        self._belief_base = belief_base
        self._overridden, self._erased = record.journal.overridden, record.journal.erased_reports

    def overridden_at(self, statement: Triple, start: datetime, functional: Collection[Term]) -> datetime | None:
        """Return when the agent's work overrides a report that begins at `start`, or None if it does not.

        That is `start` itself for a stale report, and a later time for one that was loaded late.
        """
        subject, predicate, value = statement
        if ("overridden", predicate) not in self._record.journal.property_uses:
            return None
        known = self._belief_base.values(subject, predicate) if predicate in functional else ()
        # An export that writes 1000 where the last one wrote 1000.00 says the same.
        spellings = {value, *(other for other in known if identity(other) == identity(value))}
        times = [self._overridden_at((subject, predicate, each), start, functional) for each in spellings]
        return min(filter(None, times), default=None)

    def _overridden_at(self, statement: Triple, start: datetime, functional: Collection[Term]) -> datetime | None:
        is_late = self.has_overridden_since(start)
        reports = self.every_report(statement) if is_late else self._belief_base.supports(statement)
        standing = [belief for belief in reports if belief.state.origin == "load" and belief.reports(statement, start)]
        if standing:
            if not any(b.valid(statement, start) for b in standing) and self._is_last(statement, start, functional):
                return start
        elif statement[1] in functional and self._may_repeat_erased_value(statement):
            return max(start, self._record.now)
        since = (time for belief in reports for time in self._replacements(belief, statement) if time > start)
        return min(since, default=None) if is_late else None

    def has_overridden_since(self, time: datetime) -> bool:
        return time < datetime.fromisoformat(self._record.header.get("overridden", time.isoformat()))

    def _is_last(self, statement: Triple, time: datetime, functional: Collection[Term]) -> bool:
        """Return whether no source has reported another value since."""
        subject, predicate, value = statement
        known = self._belief_base.values(subject, predicate) if predicate in functional else {}
        reports = [(other, belief) for other in known for belief in known[other] if belief.state.origin == "load"]
        last = prevailing((other, b) for other, b in reports if b.reports((subject, predicate, other), time))
        return not last or identity(value) in map(identity, last)

    def every_report(self, statement: Triple) -> list[Belief]:
        """Return every belief that has said a statement, ended or live, perhaps more than once."""
        names = self._record.journal.said.saying(statement)
        ended = [self._belief_base.belief(name) for name in names if not is_part(name)]
        return [*ended, *self._belief_base.supports(statement)]

    def _replacements(self, belief: Belief, statement: Triple) -> Iterator[datetime]:
        for process, statements in self._belief_base.endings(belief) if statement in belief.overridden else ():
            cause = self._record.journal.processes[process].trigger
            if statement in statements and cause and self._belief_base.state(cause).origin == "effect":
                yield belief.overridden[statement]

    def note_erased_report(self, subject: Term, predicate: Term) -> None:
        """Note that the value which the agent replaced was erased, so the next one reported may be that value."""
        self._erased.put(ErasedReportRow(subject, predicate))
        self._note_properties([predicate])

    def was_erased(self, subject: Term, predicate: Term) -> bool:
        return (subject, predicate) in self._erased

    def note_reports(self, statements: Iterable[Triple]) -> None:
        """Clear `note_erased_report` for the slots of these newly reported statements."""
        for statement in statements if self._erased else ():
            self._erased.delete(statement[:2])

    def _may_repeat_erased_value(self, statement: Triple) -> bool:
        subject, predicate, _ = statement
        world = self._record.world
        if not self.was_erased(subject, predicate) or statement in world:
            return False
        return bool(world.objects(subject, predicate))

    def note_override(self, belief: Belief, statements: Iterable[Triple]) -> None:
        """Note that the agent's effects have just overridden some of a reported belief."""
        self._record.header["overridden"] = self._record.now.isoformat()
        self._note_properties(statement[1] for statement in statements)
        if belief.iri not in self._overridden:
            self._overridden.put(OverriddenRow(belief.iri, belief.state.source, is_repeated=False))

    def note_repeat(self, belief: Belief, statements: Iterable[Triple]) -> None:
        """Note that a belief's source has repeated it after it was overridden, which is a disagreement."""
        self._note_properties(statement[1] for statement in statements)
        self._overridden.add(OverriddenRow(belief.iri, belief.state.source, is_repeated=True))

    def _note_properties(self, predicates: Iterable[Term]) -> None:
        """Note that reports of these properties can be stale. The history of any other is never searched."""
        for predicate in predicates:
            self._record.journal.property_uses.add(PropertyUseRow("overridden", predicate))

    def note_whole_reload(self, source: str) -> None:
        """Count as disagreements all that a source's whole file still reports after the agent replaced it."""
        for row in list(self._overridden.where(is_repeated=False, source=source)):
            self._overridden.put(OverriddenRow(row.belief, source, is_repeated=True))

    def note_ending(self, belief: Belief) -> None:
        """Stop tracking a belief once its source reports none of its overridden statements."""
        over = max(self._record.now, belief.start)
        if belief.overridden and not any(belief.reports(statement, over) for statement in belief.overridden):
            self.note_forgetting(belief)

    def note_forgetting(self, belief: Belief) -> None:
        """Stop tracking a belief."""
        self._overridden.delete(belief.iri)

    def disagreements(self) -> Iterator[Disagreement]:
        world, now = self._record.world, self._record.now
        for iri in sorted((row.belief for row in self._overridden.where(is_repeated=True)), key=number_of):
            belief = self._belief_base.belief(iri)
            for statement in belief.overridden:
                if belief.reports(statement, now) and statement not in world:
                    yield Disagreement(belief.state.source, belief.as_given(statement))
