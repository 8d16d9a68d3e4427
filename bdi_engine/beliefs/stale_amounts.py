"""Weighs a reported number against the agent's own changes to it.

The changes that the source has not seen are applied again, to the number that it reports.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import reduce
from itertools import accumulate, chain

from bdi_engine.beliefs.amount_changes import AmountChange, AmountChanges, Slot, amount
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.revision import Revision
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.beliefs.stale_reports import StaleReports
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import Record


@dataclass
class Verdict:
    """What to make of one source's report of a number."""

    value: Term | None  # what holds by it; None if it brings no news
    stale_from: datetime | None  # None if the report itself holds
    action: Term  # the latest of the agent's that bears on it
    reason: str


class StaleAmounts:
    """For the loads of one command, before any of them is believed. `own_work` is what sources show beside them."""

    def __init__(
        self,
        record: Record,
        belief_base: BeliefBase,
        functional: Collection[Term],
        revisions: Sequence[Revision],
        own_work: Mapping[str, Sequence[Triple]],
    ) -> None:
        self._record, self._belief_base, self._functional = record, belief_base, functional
        self._sources = Sources(record, belief_base)
        self._changes = AmountChanges(record, belief_base, functional)
        self._revisions = [each for each in revisions if not each.source.has_load_after(each.load.start)]
        self._own_work = {source: Report({"": list(said)}, snapshot=False) for source, said in own_work.items()}
        self._names = {each.source.key: each.source.name for each in revisions}
        self._said: dict[Slot, dict[Term, set[object]]] = {}

    def weigh(self, *, overrule: bool) -> dict[tuple[Revision, Triple], Verdict]:
        self._changes.catch_up()
        verdicts, changes = {}, dict[Slot, list[AmountChange]]()
        for revision, statement in self._reported_numbers():
            if (slot := statement[:2]) not in changes:
                # Once the report that they started from is erased, the changes cannot be placed against a new one.
                starts_afresh = overrule or StaleReports(self._record, self._belief_base).was_erased(*slot)
                changes[slot] = [] if starts_afresh else self._changes.of(slot)
            if changes[slot] and (verdict := self._verdict(revision, statement, changes[slot])):
                verdicts[revision, statement] = verdict
        for slot, known in changes.items():
            self._changes.save(slot, [change for change in known if not change.seen_by or self._behind(change)])
        return verdicts

    def _reported_numbers(self) -> Iterator[tuple[Revision, Triple]]:
        """Those that the agent has changed, unless the load has two values or a later one is known."""
        predicates, now = set(self._changes.predicates), self._record.now
        for revision in self._revisions if predicates else ():
            for statement in revision.report.owners:
                slot = statement[:2]
                if slot[1] in predicates and amount(statement[2]) is not None and self._changes.has(slot):
                    known = chain.from_iterable(self._belief_base.values(*slot).values())
                    later = any(b.state.origin == "load" and revision.load.start < b.start <= now for b in known)
                    if not later and len(set(map(identity, revision.report.values[slot]))) == 1:
                        yield revision, statement

    def _verdict(self, revision: Revision, statement: Triple, known: list[AmountChange]) -> Verdict | None:
        source, start, value = revision.source, revision.load.start, statement[2]
        changes = [change for change in known if source.key not in change.seen_by or source.key in self._behind(change)]
        if not changes:
            return None
        seen = list(self._seen(revision, statement, changes))
        actions = {change.action for change in seen}
        unseen = [change for change in changes if change.action not in actions]
        if start > self._record.now:  # until then the source's present report counts
            return Verdict(None, start, unseen[-1].action, "") if unseen else None
        for change in seen:
            change.seen_by.append(source.key)
        for change in unseen if seen else ():
            change.base = value
        if unseen:
            is_news = seen or not revision.reporter(statement)
            return Verdict(
                reduce(_apply, unseen, value) if is_news else None,
                max(start, datetime.fromisoformat(unseen[0].time)),
                unseen[-1].action,
                self._why_stale(source, unseen),
            )
        reason = f"{source.name} had seen the agent's changes by then, so its amount was news."
        return Verdict(value, None, seen[-1].action, reason)

    def _why_stale(self, source: Source, unseen: list[AmountChange]) -> str:
        count = "a change" if len(unseen) == 1 else f"{len(unseen):,} changes"
        behind = self._behind(unseen[0])
        if source.key in behind:
            finding = f"{source.name} had not yet seen {count} that the agent made"
        elif behind:
            other = min(self._names[key] for key in behind)
            finding = f"{source.name} may not have seen {count} that the agent made, since {other} had not"
        else:
            finding = f"{source.name} did not show that it had seen {count} that the agent made"
        return f"{finding}, so its amount was adjusted for that."

    def _seen(self, revision: Revision, statement: Triple, changes: list[AmountChange]) -> Iterator[AmountChange]:
        """The changes that a reported number includes: by what else its source says, or else by how it has moved."""
        source, reported = revision.source.key, _number(statement[2])
        moved = abs(reported - _number(changes[0].base))
        known = self._belief_base.values(*statement[:2])
        own = [v for v in known if amount(v) is not None and any(b.state.source_key == source for b in known[v])]
        exact = _exactly_included(own[-1] if own else changes[0].base, changes, statement[2])
        for place, change in enumerate(changes):
            behind, size = self._behind(change), abs(_number(change.step)) if change.step else 0
            if source in behind or datetime.fromisoformat(change.time) > revision.load.start:
                continue
            distance = abs(reported - _number(change.base))
            # A small move, such as a fee, does not show that a large change is in it.
            has_moved = 2 * min(moved, distance) >= size if size else distance > 0
            is_likely = has_moved and not (own and behind and (size or change.is_result))
            if place < exact or is_likely or self._shows(revision, change):
                moved -= size
                yield change

    def _behind(self, change: AmountChange) -> set[Term]:
        """The sources that still say of some thing what the plan replaced, and nothing that it asserted."""
        return {
            source
            for statement in change.before
            for source in self._saying(statement)
            if not any(source in self._saying(new) for new in change.after if new[0] == statement[0])
        }

    def _shows(self, revision: Revision, change: AmountChange) -> bool:
        """Whether a source that is not behind says what the plan asserted, or no longer lists what it changed."""
        source, report = revision.source.key, revision.report
        if any(source in self._saying(statement) for statement in change.after):
            return True
        if source not in change.listed_by:
            return False
        if not change.before:
            return report.snapshot and not any(subject in report.groups for subject, _, _ in change.after)
        return not any(self._values((s, p)).get(source) for s, p, _ in change.before if p in self._functional)

    def _saying(self, statement: Sequence[Term]) -> list[Term]:
        said = self._values((statement[0], statement[1]))
        return [source for source in said if identity(statement[2]) in said[source]]

    def _values(self, slot: Slot) -> dict[Term, set[object]]:
        """What each source says of a property once this command's loads are in."""
        if slot not in self._said:
            said = self._said[slot] = defaultdict(set)
            for value, beliefs in self._belief_base.values(*slot).items():
                for belief in beliefs:
                    if belief.reports((*slot, value), self._record.now) and self._sources.stands_by(belief):
                        said[belief.state.source_key].add(identity(value))
                        self._names[belief.state.source_key] = belief.state.source
            for revision in self._revisions:
                values = set(map(identity, revision.report.values.get(slot, ())))
                if own := self._own_work.get(revision.source.name):
                    values.update(identity(canonical(value)) for value in own.values.get(slot, ()))
                replaces = revision.report.snapshot or (values and slot[1] in self._functional)
                said[revision.source.key] = values if replaces else values | said[revision.source.key]
        return self._said[slot]


def _exactly_included(last: Term, changes: list[AmountChange], reported: Term) -> int:
    """How many of the changes, oldest first, lead from a source's last number to just the reported one."""
    values = list(map(amount, accumulate(changes, _apply, initial=last)))
    return values.index(amount(reported)) if amount(reported) in values else 0


def _apply(value: Term, change: AmountChange) -> Term:
    return change.applied_to(value)


def _number(term: Term) -> Decimal:
    return amount(term) or Decimal()
