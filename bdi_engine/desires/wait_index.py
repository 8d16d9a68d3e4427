"""What each desire waits for, indexed so that a change finds its desires without reading the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from bdi_engine.journal.schema import SubscribedValueRow, SubscriptionRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest

# The fixed marks. A desire with one of these waits...
TURN = "turn"  # to be served
JUDGEMENT = "judgement"  # for a model to be asked
CHANGE = "change"  # for the question to change, after a model chose to wait
LAPSE = "lapse"  # having ended, for a `when` that looks at the clock to be false
UNDO = "undo"  # for another desire to finish undoing a subgoal
CALLING = "calling"  # for its call to return
QUEUED = "queued"  # in one of the `WaitLines`
HELD = "held"  # for what is reserved for other desires
RESUME = "resume"  # for a person to let a restored store make calls


@lru_cache(maxsize=4096)
def mark(*parts: object) -> str:
    """Return the wake-up mark that these parts name."""
    return digest(*map(str, parts))


def proposed(plan: Term) -> str:
    """Return the mark of desires that have put this plan, or one of its tasks, to a person for approval."""
    return mark("proposal", plan)


def wanted_by(goal: Term) -> str:
    """Return the mark that stands for a goal's `when` among thresholds. No desire has it."""
    return mark("when", goal)


def released(predicate: Term) -> str:
    """Return the mark of desires that wait for a reservation of this property to end."""
    return mark("released", predicate)


def changed(predicate: Term) -> str:
    """Return the mark of desires that wait for any change to this property."""
    return mark("changed", predicate)


class WaitIndex:
    """Maps desires to their wake-up marks (labels), and back.

    Most desires have come and gone by the next commit, so labels become rows only at `save`.
    """

    def __init__(self, record: Record) -> None:
        self._rows, self._values = record.journal.subscriptions, record.journal.subscribed_values
        self._counts: dict[str, int] = record.header.setdefault("marks", {})
        self._labels: dict[Term, frozenset[str]] = {}  # of the desires that have been looked at
        self._saved: dict[Term, frozenset[str]] = {}  # what the rows say of those whose labels have changed
        self._holders: dict[str, dict[Term, None]] = defaultdict(dict)  # those desires, by their present labels
        self._without_values: set[Term] = set()

    def of(self, desire: Term) -> frozenset[str]:
        """Return a desire's labels."""
        if (labels := self._labels.get(desire)) is None:
            labels = self._labels[desire] = frozenset(row.mark for row in self._rows.where(desire=desire))
        return labels

    @property
    def any(self) -> bool:
        return bool(self._counts)

    def count(self, label: str) -> int:
        return self._counts.get(label, 0)

    def any_of(self, labels: Iterable[str]) -> bool:
        return not self._counts.keys().isdisjoint(labels)

    def has_any(self, desire: Term, labels: Iterable[str]) -> bool:
        return not self.of(desire).isdisjoint(labels)

    def holders(self, label: str) -> Iterator[Term]:
        """Return the desires that have a label."""
        if label not in self._counts:
            return iter(())
        saved = (row.desire for row in self._rows.where(mark=label) if row.desire not in self._saved)
        return islice(chain(list(self._holders[label]), saved), self.count(label))

    def holders_of_value(self, value: Term) -> Iterator[Term]:
        return (row.desire for row in self._values.where(value=value))

    def note_new(self, desire: Term) -> None:
        """Note that a desire has no rows yet, which spares looking for them."""
        self._labels[desire] = frozenset()
        self._without_values.add(desire)

    def add(self, desire: Term, label: str) -> None:
        if label not in (labels := self.of(desire)):
            self.relabel(desire, labels | {label})

    def set(self, desire: Term, labels: Collection[str], values: Collection[Term]) -> None:
        """Replace a desire's labels, and the `values` by which a change that lacks its whole key can find it."""
        self.relabel(desire, frozenset(labels))
        if not values and desire in self._without_values:
            return
        old = {row.value for row in self._values.where(desire=desire)}
        for value in old.difference(values):
            self._values.delete((desire, value))
        for value in values:
            if value not in old:
                self._values.put(SubscribedValueRow(desire, value))
        (self._without_values.discard if values else self._without_values.add)(desire)

    def relabel(self, desire: Term, labels: frozenset[str]) -> None:
        """Replace a desire's labels, and leave its values."""
        if labels == (before := self.of(desire)):
            return
        counts, holders = self._counts, self._holders
        self._saved.setdefault(desire, before)
        self._labels[desire] = labels
        for label in before - labels:
            holders[label].pop(desire, None)
            counts[label] -= 1
            if not counts[label]:
                del counts[label]
        for label in labels:
            holders[label][desire] = None
            if label not in before:
                counts[label] = counts.get(label, 0) + 1

    def save(self) -> None:
        for desire, saved in self._saved.items():
            for label in saved - self._labels[desire]:
                self._rows.delete((desire, label))
            for label in self._labels[desire] - saved:
                self._rows.put(SubscriptionRow(desire, label))
        self._saved, self._holders = {}, defaultdict(dict)
