"""Stores the agent's changes to numbers, such as a debit from a balance. `stale_amounts` uses them.

A change is *pending* while some source may not have seen it. After that it is filed under a digest of each statement
that its plan replaced, so that it is found again if a source goes back to saying one.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC
from decimal import Decimal
from typing import TypeAlias

from bdi_engine.rdf.patterns.values import identity, operate
from bdi_engine.rdf.terms import Term, Triple, json_literal, json_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

Slot: TypeAlias = tuple[Term, Term]  # a subject and a property

_PENDING = f"<{ENG.base_iri}amounts/"


def amount(term: Term | None) -> Decimal | None:
    """Return a term's value if it is a finite number, and otherwise None."""
    value = identity(term) if term else None
    return Decimal(value) if isinstance(value, int | Decimal) and Decimal(value).is_finite() else None


@dataclass
class AmountChange:
    """What one execution of a plan did to one number, and the other statements by which a source would show it."""

    execution: Term
    action: Term
    sequence: int  # in the order of commit
    time: str
    old: Term | None  # these two are None once they have been erased
    new: Term | None
    step: Term | None  # what was added, if the plan worked the new value out from the old
    is_result: bool  # a call returned the new value
    is_once: bool  # its goal cannot be taken up again for the same statements
    base: Term | None  # a report that does not include this change, from which a source's number is measured
    since: str = ""  # when a source could first have seen the whole plan
    before: list[list[Term]] = field(default_factory=list)  # the statements that the plan replaced or retracted
    after: list[list[Term]] = field(default_factory=list)  # those that it asserted
    listed_by: list[Term] = field(default_factory=list)  # the sources that had reported these statements
    seen_by: list[Term] = field(default_factory=list)  # the sources whose number includes this change

    def applied_to(self, value: Term | None) -> Term | None:
        """Return what this change makes of a value: the value plus `step`, or else `new`."""
        return value and operate("+", value, self.step, UTC) if self.step else self.new


class AmountChanges:
    """Reads and writes `AmountChange` entries in the record's index."""

    def __init__(self, record: Record) -> None:
        self._index = record.index

    @property
    def predicates(self) -> Collection[Term]:
        """The properties whose numbers the agent has changed."""
        return self._index.objects(ENG.amounts, ENG.uses)

    def pending(self, slot: Slot, execution: Term | None = None) -> list[AmountChange]:
        """Return the pending changes to a number, oldest first."""
        stored = (AmountChange(**json_of(entry)) for *_, entry in self._index.match(_key(slot), execution, None))
        return sorted(stored, key=lambda change: change.sequence)

    def save(self, slot: Slot, changes: list[AmountChange], execution: Term | None = None) -> None:
        """Replace the pending changes to a number; with `execution`, only those of that execution."""
        index, key = self._index, _key(slot)
        entries = {(key, change.execution, json_literal(vars(change))) for change in changes}
        stored = set(index.match(key, execution, None))
        for entry in stored - entries:
            index.remove(entry)
        for entry in entries - stored:
            index.add(entry)
        if changes:
            index.add((ENG.amounts, ENG.uses, slot[1]))

    def file_as_seen(self, slot: Slot, changes: list[AmountChange]) -> None:
        """Archive changes that the sources have seen, so that `reopen` can find them. Only `is_once` ones are kept."""
        latest: dict[Term, AmountChange] = {}
        for change in (change for change in changes if change.is_once):
            latest |= dict.fromkeys(change.listed_by, change)
            for statement in change.before:
                self._file(statement, _key(slot), change)
        for source, change in latest.items():
            self.set_watermark(slot, source, change.sequence, change.action)

    def reopen(self, statements: Iterator[Triple], now: str) -> set[Term]:
        """Make the changes that replaced these statements pending again. Returns their actions."""
        index, reopened = self._index, set()
        predicates = set(index.objects(ENG.amounts, ENG.replaces))
        for statement in (each for each in statements if each[1] in predicates) if predicates else ():
            for filed in list(index.match(_seen_key(statement), None, None)):
                index.remove(filed)
                key, change = filed[1], AmountChange(**json_of(filed[2]))
                after = change.after = [[subject or statement[0], *rest] for subject, *rest in change.after]
                for entry in list(index.match(key, change.execution, None)):
                    if json_of(entry[2])["action"] == change.action:
                        index.remove(entry)
                        change = AmountChange(**json_of(entry[2]))
                if list(statement) not in change.before:
                    change.before.append(list(statement))
                    change.after += after if change.after is not after else []
                index.add((key, change.execution, json_literal(vars(replace(change, seen_by=[], since=now)))))
                reopened.add(change.action)
        return reopened

    def watermarks(self, slot: Slot) -> dict[Term, tuple[int, Term]]:
        """Return, by source, a commit sequence number and the action of a change that the source has seen.

        A file of that source that was first loaded before that number lacks the change.
        """
        stored = self._index.value(_key(slot, "amounts-since"), ENG.entry)
        return {source: (sequence, action) for source, sequence, action in json_of(stored)} if stored else {}

    def set_watermark(self, slot: Slot, source: Term, sequence: int, action: Term) -> None:
        """Raise a source's watermark for a number. It is never lowered."""
        marks = self.watermarks(slot)
        marks[source] = max(marks.get(source, (0, action)), (sequence, action))
        rows = [[key, *mark] for key, mark in marks.items()]
        self._index.replace(_key(slot, "amounts-since"), ENG.entry, json_literal(rows))

    def erase(self, source: Term, rests_on_it: Callable[[Term], bool], quotes_it: Callable[[object], bool]) -> None:
        """Take a source's values out of the changes. The changes stay, or their money would be spent again."""
        for entry in list(self._index.match(None, None, None)):
            if not (entry[0].startswith(_PENDING) or entry[1].startswith(_PENDING)):
                continue
            change = AmountChange(**json_of(entry[2]))
            if not (source in change.listed_by or rests_on_it(change.action) or quotes_it(vars(change))):
                continue
            self._index.remove(entry)
            if not (change.step or change.is_result or change.new is None):
                continue
            before, change = change.before, replace(change, old=None, new=None, step=None, base=None)
            if source in change.listed_by or quotes_it([before, change.after]):
                # If a source says one of the statements again, `reopen` puts it back, and its subject into `after`.
                after = [["", *rest] for _, *rest in change.after if not quotes_it(rest)]
                listed_by = [source] if before else []
                change = replace(change, before=[], after=after, listed_by=listed_by)
                if entry[0].startswith(_PENDING):
                    for statement in before:
                        self._file(statement, entry[0], change)
                    change.after = []
            self._index.add((*entry[:2], json_literal(vars(change))))

    def _file(self, statement: list[Term], key: Term, change: AmountChange) -> None:
        self._index.replace(_seen_key(statement), key, json_literal(vars(change)))
        self._index.add((ENG.amounts, ENG.replaces, statement[1]))


def _key(slot: Slot, kind: str = "amounts") -> Term:
    return ENG[f"{kind}/{digest(*slot)}"]


def _seen_key(statement: Triple | list[Term]) -> Term:
    return ENG[f"amounts-seen/{digest(*statement)}"]
