"""Corrects a reported number for the agent's own changes that its source has not seen.

Say the agent pays 100 from a balance of 1000, and the bank's next export says 1050 and still lists the invoice as
unpaid. The payment is applied again to the reported number, so the agent believes 950.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from bdi_engine.beliefs.amount_changes import AmountChanges, Slot, amount, applied
from bdi_engine.beliefs.amount_effects import AmountEffects
from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.revision import Revision
from bdi_engine.beliefs.source_claims import SourceClaims
from bdi_engine.beliefs.sources import Sources
from bdi_engine.beliefs.stale_reports import StaleReports
from bdi_engine.journal.schema import AmountChangeRow
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record

_LONGEST_LAG = timedelta(days=7)  # after which a new number is taken to include a change, as a bank's holds expire
_MOST_OF = Decimal("0.9")  # of a debit, by which a number must fall to show it


@dataclass
class Verdict:
    """What to make of one source's report of a number."""

    value: Term | None  # what holds by it; None if it brings no news
    stale_from: datetime | None  # None if the report itself holds
    action: Term  # the agent's latest action that bears on it
    reason: str
    is_final: bool = True  # otherwise the same report may be news once another source has caught up


class _ReportedNumber(NamedTuple):
    """One source's report of one number."""

    source: Term
    slot: Slot
    value: Term
    start: datetime
    previous: Term | None  # the source's number before this one


class StaleAmounts:
    """Gives a `Verdict` on each reported number that the agent has changed.

    Use one for the loads of one command, before any of them is believed, or for one change of another kind.
    """

    def __init__(
        self,
        record: Record,
        belief_base: BeliefBase,
        functional: Collection[Term],
        revisions: Sequence[Revision] = (),
        own_work: Mapping[str, Sequence[Triple]] | None = None,
    ) -> None:
        self._record, self._belief_base, self._sources = record, belief_base, Sources(record, belief_base)
        self._changes, self._effects = AmountChanges(record), AmountEffects(record, belief_base, functional)
        self._is_about_new_things = all(map(self._has_only_new_things, revisions))
        self._revisions = list(filter(self._is_current, revisions))
        self._claims = SourceClaims(record, belief_base, functional, self._revisions, own_work or {})
        self._reopened: set[Term] = set()  # the actions that a source had shown, and has now gone back on

    def weigh_loads(self, *, overrule: bool) -> dict[tuple[Revision, Triple], Verdict]:
        """Return the verdicts on the loads' numbers, and note which changes each source has now seen.

        With `overrule` there are no verdicts, and the pending changes to the reported numbers are dropped.
        """
        if not self._is_about_new_things:
            self._effects.catch_up()
        if not (predicates := self._changes.predicates):
            return {}
        numbers = list(self._reported_numbers(predicates))
        slots = dict.fromkeys(statement[:2] for _, statement in numbers)
        if overrule:
            for slot in slots:
                self._changes.save(slot, [])
            return {}
        news = (s for revision in self._revisions for s in revision.report.owners if revision.is_news(s))
        self._reopened = self._changes.reopen(news, self._record.now)
        verdicts = {number: verdict for number in numbers if (verdict := self._weigh_load(*number))}
        for slot in slots:
            self._file_the_seen(slot)
        return verdicts

    def weigh_begun(self, beliefs: Iterable[Belief]) -> Iterator[tuple[Slot, Verdict]]:
        """Weigh the reports that were dated ahead, now that they hold. They cannot show what came after their load."""
        holding = ((b, s) for b in beliefs for s in b.statements if b.valid(s, self._record.now))
        if numbers := [(belief, statement) for belief, statement in holding if amount(statement[2]) is not None]:
            self._effects.catch_up()
        for belief, statement in numbers:
            slot, source = statement[:2], belief.state.source_key
            if statement in self._record.world and (known := self._changes.pending(slot)):
                self._claims.names[source] = belief.state.source
                reading = _ReportedNumber(source, slot, statement[2], belief.start, known[0].base)
                earlier = [c for c in known if c.sequence < belief.state.sequence and source not in c.seen_by]
                seen = self._seen(reading, earlier)
                unseen = [c for c in known if c.sequence > belief.state.sequence or (c in earlier and c not in seen)]
                if unseen:
                    yield slot, self._adjusted(reading, unseen, _steps(reading.value, unseen)[-1] or unseen[-1].new)

    def weigh_overtaken(
        self, action: Term, was: Mapping[Slot, Sequence[Term]], asserts: Sequence[Triple]
    ) -> Iterator[tuple[Slot, Verdict]]:
        """Weigh the reports that came while a call was in doubt, now that it is known to have taken effect."""
        for slot in self._effects.overtaken(action, was, asserts):
            known = self._changes.pending(slot)
            if reports := self._reports(slot, self._record.now):
                value, belief = reports[-1]
                self._claims.names[belief.state.source_key] = belief.state.source
                previous = known[-1].base if self._sources.named(belief.state.source).loads > 1 else None
                reading = _ReportedNumber(belief.state.source_key, slot, value, self._record.now, previous)
                if unseen := self._unseen(reading, known[-1:]):
                    yield slot, self._adjusted(reading, unseen, applied(known[-1], self._held(slot)))
                self._file_the_seen(slot)

    def _has_only_new_things(self, revision: Revision) -> bool:
        """Return whether a load ends nothing and speaks of nothing known. Then it cannot bear on any earlier effect."""
        subjects, beliefs = {subject for subject, _, _ in revision.report.statements}, self._record.journal.beliefs
        return revision.is_all_news and not any(any(beliefs.where(about=subject)) for subject in subjects)

    def _is_current(self, revision: Revision) -> bool:
        """Return whether a load is its source's latest report about the present."""
        start, now, source = revision.load.start, self._record.now, revision.source
        if start >= now or not source.has_load_after(start):
            return start <= now
        return source.has_load_after(now) and all(x.start > now for x in self._sources.loads_after(source, start))

    def _reported_numbers(self, predicates: Collection[Term]) -> Iterator[tuple[Revision, Triple]]:
        """Yield the loads' numbers of these properties, unless a load has two values or a later one is known."""
        for revision in self._revisions:
            for statement in revision.report.owners:
                if statement[1] in predicates and amount(statement[2]) is not None:
                    slot, now = statement[:2], self._record.now
                    known = chain.from_iterable(self._belief_base.values(*slot).values())
                    later = any(b.state.origin == "load" and revision.load.start < b.start <= now for b in known)
                    if not later and len(set(map(identity, revision.report.values[slot]))) == 1:
                        yield revision, statement

    def _weigh_load(self, revision: Revision, statement: Triple) -> Verdict | None:
        source, slot, start = revision.source.key, statement[:2], revision.load.start
        own = [value for value, belief in self._reports(slot, start) if belief.state.source_key == source]
        reading = _ReportedNumber(source, slot, statement[2], start, own[-1] if own else None)
        known = self._changes.pending(slot)
        changes = [change for change in known if source not in change.seen_by or source in self._claims.behind(change)]
        went_back = any(c.action in self._reopened and source in self._claims.behind(c) for c in changes)
        is_news = went_back or not revision.reporter(statement)
        # After an erase, all that the source says is new to the store, so it has not gone back.
        went_back &= not StaleReports(self._record, self._belief_base).was_erased(*slot)
        if action := (changes[-1].action if went_back else self._missed_by(revision, slot, changes)):
            return self._outdated(reading, changes, action) if is_news else None
        if not changes:
            return None
        unseen = self._unseen(reading, changes)
        missing = {change.action for change in unseen}
        if shown := [c for c in changes if c.is_once and c.action not in missing and source in c.listed_by]:
            self._changes.set_watermark(slot, source, self._first_load(revision), shown[-1].action)
        if not unseen:
            reason = f"{revision.source.name} had seen the agent's changes by then, so its amount was news."
            return Verdict(reading.value, None, changes[-1].action, reason)
        value = _steps(reading.value, unseen)[-1] or self._held(slot)
        return self._adjusted(reading, unseen, value if is_news or len(unseen) < len(changes) else None)

    def _missed_by(self, revision: Revision, slot: Slot, changes: list[AmountChangeRow]) -> Term | None:
        """Return an action that a file only seems to include: its bytes were loaded before that was done or shown.

        A bank's file may well come back to the same bytes, so it is judged by the files that list the agent's work.
        """
        for other in self._revisions if revision.report.snapshot else ():
            source = other.source.key
            listed = (
                c for c in changes if c.is_once and source in c.listed_by and source not in self._claims.behind(c)
            )
            sequence, action = max([self._changes.watermark(slot, source), *((c.sequence, c.action) for c in listed)])
            if action and max(self._first_load(other), self._first_load(revision)) < sequence:
                return action
        return None

    def _first_load(self, revision: Revision) -> int:
        """Return the commit sequence number at which a load's bytes were first loaded."""
        states = self._record.journal.world_states
        return next(states.ordered("sequence", digest=states[revision.load.state.iri].digest)).sequence

    def _outdated(self, reading: _ReportedNumber, changes: list[AmountChangeRow], action: Term) -> Verdict:
        """Return the verdict on an export that is older than the agent's work.

        It may lack payments that it does not even list, so it never gives money back.
        """
        value, adjusted = self._held(reading.slot), _steps(reading.value, changes)[-1]
        if changes and adjusted and (not value or (_number(adjusted) - _number(value)) * _number(changes[-1].step) > 0):
            value = adjusted
        reason = f"{self._claims.names[reading.source]} was older than the agent's work, so its amount was not news."
        return Verdict(value, reading.start, action, reason)

    def _adjusted(self, reading: _ReportedNumber, unseen: list[AmountChangeRow], value: Term | None) -> Verdict:
        """Return the verdict on a report that lacks some changes, with the reason in words."""
        count = "a change" if len(unseen) == 1 else f"{len(unseen):,} changes"
        name, behind = self._claims.names[reading.source], self._claims.behind(unseen[0])
        if reading.source in behind:
            finding = f"{name} had not yet seen {count} that the agent made"
        elif behind:
            other = min(self._claims.names[key] for key in behind)
            finding = f"{name} may not have seen {count} that the agent made, since {other} had not"
        else:
            finding = f"{name} did not show that it had seen {count} that the agent made"
        return Verdict(
            value,
            max(reading.start, unseen[0].time),
            unseen[-1].action,
            f"{finding}, so its amount was adjusted for that.",
            is_final=all(reading.source in self._claims.behind(change) for change in unseen),
        )

    def _unseen(self, reading: _ReportedNumber, changes: list[AmountChangeRow]) -> list[AmountChangeRow]:
        """Note in each change what a report shows of it. Returns those that the report does not include."""
        seen, unseen = {change.action for change in self._seen(reading, changes)}, []
        for change in changes:
            seen_by, base = [source for source in change.seen_by if source != reading.source], change.base
            if change.action in seen:
                seen_by.append(reading.source)
            else:
                unseen.append(change)
                # The next fall is measured from the highest number since the last one that showed something.
                if base and (seen or (_number(change.step) < 0 and _number(reading.value) > _number(base))):
                    base = reading.value
            if (noted := replace(change, seen_by=tuple(seen_by), base=base)) != change:
                self._record.journal.amount_changes.put(noted)
        return unseen

    def _seen(self, reading: _ReportedNumber, changes: list[AmountChangeRow]) -> list[AmountChangeRow]:
        """Return the changes that a reported number includes, by what else its source says or by how it has moved."""
        seen, untold = list[AmountChangeRow](), list[AmountChangeRow]()
        for change in changes:
            if change.time <= reading.start and reading.source not in self._claims.behind(change):
                (seen if self._claims.shows(reading.source, change) else untold).append(change)
        explained = sum((_number(change.step) for change in seen), Decimal())
        exact = self._exactly_included(reading, seen, untold) if untold else 0
        for place, change in enumerate(untold):
            is_likely = self._has_moved(reading, change, explained) or self._is_old(reading, change)
            if place < exact or (is_likely and not self._is_still_due(reading.source, change)):
                explained += _number(change.step)
                seen.append(change)
        return seen

    def _is_still_due(self, source: Term, change: AmountChangeRow) -> bool:
        """Return whether a source still calls a thing open whose status the plan left alone."""
        if change.before or not change.step:
            return False
        return any(self._claims.says_all(source, trigger) for trigger in self._effects.triggers(change))

    def _exactly_included(
        self, reading: _ReportedNumber, shown: list[AmountChangeRow], untold: list[AmountChangeRow]
    ) -> int:
        """Count the `untold` changes, oldest first, that lead from a source's last number exactly to this one."""
        reported, last = amount(reading.value), _steps(reading.previous or untold[0].base, shown)[-1]
        values = list(map(amount, _steps(last, untold)))
        if reported in values:
            return values.index(reported)
        return len(untold) if values[-1] is None and reported == amount(self._held(reading.slot)) else 0

    def _has_moved(self, reading: _ReportedNumber, change: AmountChangeRow, explained: Decimal) -> bool:
        """Return whether a number has moved enough to show a change, beyond what other changes explain."""
        move, step = _number(reading.value) - _number(change.base) - explained, _number(change.step)
        if not change.base or (reading.previous and (step or change.is_result) and self._claims.behind(change)):
            return False
        # A deposit does not show that a debit is in it. A new source's first number need only be far from the old one.
        return move <= _MOST_OF * step if step < 0 and reading.previous else 2 * abs(move) > abs(step)

    def _is_old(self, reading: _ReportedNumber, change: AmountChangeRow) -> bool:
        """Return whether a change is so old that a new number is taken to include it."""
        has_waited = reading.start - change.since >= _LONGEST_LAG
        is_open = self._is_running(change) or self._claims.behind(change)
        return has_waited and amount(reading.value) != amount(reading.previous) and not is_open

    def _is_running(self, change: AmountChangeRow) -> bool:
        journal = self._record.journal
        return not journal.intentions[journal.executions[change.execution].intention].outcome

    def _file_the_seen(self, slot: Slot) -> None:
        """File a number's pending changes as seen, once no source can still lack them."""
        known = chain.from_iterable(self._belief_base.values(*slot).values())
        if not any(belief.start > self._record.now for belief in known):
            seen = (change for change in self._changes.pending(slot) if change.seen_by)
            self._changes.file_as_seen(slot, [c for c in seen if not (self._claims.behind(c) or self._is_running(c))])

    def _reports(self, slot: Slot, time: datetime) -> list[tuple[Term, Belief]]:
        """Return the numbers that sources report at a time, oldest first."""
        known = self._belief_base.values(*slot)
        pairs = ((value, b) for value in known if amount(value) is not None for b in known[value])
        reports = (pair for pair in pairs if pair[1].state.origin == "load" and pair[1].reports((*slot, pair[0]), time))
        return sorted(reports, key=lambda pair: pair[1].rank)

    def _held(self, slot: Slot) -> Term | None:
        """Return the number that holds now, and of several in conflict the lowest."""
        numbers = (value for value in self._record.world.objects(*slot) if amount(value) is not None)
        return min(numbers, key=_number, default=None)


def _steps(first: Term | None, changes: list[AmountChangeRow]) -> list[Term | None]:
    """Return a number, and what it is after each change. None where that cannot be worked out."""
    values = [first]
    for change in changes:
        values.append(applied(change, values[-1]))
    return values


def _number(term: Term | None) -> Decimal:
    return amount(term) or Decimal()
