"""Merges the agent's changes with what a remote store holds now. What others changed there is left as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple, canonical, is_blank
from bdi_engine.remote.changes import Change
from bdi_engine.remote.holdings import Holdings, Slot

_BLANK = "a blank node is known only by its content, and changing that would make it a new thing to the next load"
_REJECTED = "the remote store rejects a value of this form"
_SAME = "someone else has set the same value there, so both may have acted"


class LeftOut(NamedTuple):
    """A change that was not sent."""

    subject: Term
    predicate: Term
    old: tuple[Term, ...]
    new: tuple[Term, ...]
    reason: str
    theirs: tuple[Term, ...] = ()  # what the remote store has instead


def can_be_sent(change: Change) -> bool:
    return not (change.rejected or any(map(is_blank, (change.subject, *change.old, *change.new))))


def are_rivals(values: Sequence[Term]) -> bool:
    """Return whether these are two or more different values, blank nodes aside."""
    return len({_value(value) for value in values if not is_blank(value)}) > 1


def _value(term: Term) -> object:
    """Return a term's value for comparing, since a store may give `true` back as `"1"^^xsd:boolean`."""
    return identity(canonical(term))


def key_of(change: Change) -> object:
    """Return the key by which a later change replaces one that was left out. For a functional property, its slot."""
    return (change.subject, change.predicate, *(() if change.functional else (*change.old, "", *change.new)))


@dataclass
class Merge:
    """The remote values before and after some changes, and the changes that were left out."""

    overrule: bool
    again: bool  # if so, the values that are there already may be its own
    before: dict[Slot, list[Term]] = field(default_factory=dict)
    after: dict[Slot, list[Term]] = field(default_factory=dict)
    left_out: dict[object, LeftOut] = field(default_factory=dict)

    def apply(self, changes: Sequence[Change], holdings: Holdings) -> None:
        """Merge changes in, in order. On a second call the holdings are taken to lack the first's, as in a dry run."""
        for slot, values in holdings.values.items():
            unseen = [value for value in values if value not in self.before.get(slot, ())]
            self.before.setdefault(slot, []).extend(unseen)
            self.after.setdefault(slot, []).extend(unseen)
        for change in changes:
            slot = (change.subject, change.predicate)
            same: Callable[[Term], object] = _value if change.functional else canonical
            held = self.after.setdefault(slot, [])
            old, new, there = (set(map(same, values)) for values in (change.old, change.new, held))
            self.left_out.pop(key_of(change), None)
            if reason := self._objection(change, holdings, old, new, there):
                theirs = tuple(held) if change.functional else ()
                self.left_out[key_of(change)] = LeftOut(*slot, tuple(change.old), tuple(change.new), reason, theirs)
                continue
            if self._has_same_value_already(change, old, new, there):
                # Under a key of its own: a later change that builds on it does not make up for it.
                self.left_out[*slot, *change.new] = LeftOut(*slot, tuple(change.old), tuple(change.new), _SAME)
            going = (there if change.functional and new else old) - new
            held[:] = [value for value in held if same(value) not in going or is_blank(value)]
            held += [value for value in change.new if same(value) not in there]

    def follow_with(self, later: "Merge", changes: Sequence[Change]) -> None:
        """Add a merge that was sent after this one, so that `difference` gives their net effect."""
        deleted, inserted = later.difference()
        for triples, undone, done in ((deleted, self.after, self.before), (inserted, self.before, self.after)):
            for subject, predicate, value in triples:
                alike = [v for v in undone.get((subject, predicate), ()) if canonical(v) == canonical(value)]
                if alike:
                    undone[subject, predicate].remove(alike[0])
                else:
                    done.setdefault((subject, predicate), []).append(value)
        for change in changes:
            self.left_out.pop(key_of(change), None)
        self.left_out |= later.left_out

    def difference(self) -> tuple[list[Triple], list[Triple]]:
        """Return the statements to delete, and those to insert."""
        before, after = (
            dict.fromkeys((*slot, value) for slot, values in side.items() for value in values)
            for side in (self.before, self.after)
        )
        return [triple for triple in before if triple not in after], [t for t in after if t not in before]

    def _has_same_value_already(self, change: Change, old: set[object], new: set[object], there: set[object]) -> bool:
        """Return whether someone else has set the same new value: two who each take 100 from 1000 both get 900."""
        is_replaced = change.functional and change.old_was_there and bool(new) and not old & new
        return is_replaced and new == there and not (self.again or self.overrule)

    def _objection(
        self, change: Change, holdings: Holdings, old: set[object], new: set[object], there: set[object]
    ) -> str | None:
        """Return the reason to leave a change out, or None if it can be sent."""
        if not can_be_sent(change):
            return _REJECTED if change.rejected else _BLANK
        if self.overrule or (new <= there and not (old - new) & there):
            return None
        if change.outdated or (change.functional and there - old - new):
            return "someone else has changed it there"
        if not new:
            return None
        if change.subject_was_there and change.subject not in holdings.subjects:
            return "someone else has removed its subject there"
        if change.old_was_there and not old & there and not holdings.elsewhere.get((change.subject, change.predicate)):
            return "someone else has changed or removed it there"
        return None
