"""What each desire waits for, indexed so that a change finds its desires without reading the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

# The fixed marks. A desire with one of these waits...
TURN = ENG["mark/turn"]  # to be served
JUDGEMENT = ENG["mark/judgement"]  # for a model to be asked
CHANGE = ENG["mark/change"]  # for the question to change, after a model chose to wait
LAPSE = ENG["mark/lapse"]  # having ended, for a `when` that looks at the clock to be false
UNDO = ENG["mark/undo"]  # for another desire to finish undoing a subgoal
DOUBT = ENG["mark/doubt"]  # for another desire's call to be resolved
RESUME = ENG["mark/resume"]  # for a person to let a restored store make calls
_WAITS_WITH = ENG.waitsWith


@lru_cache(maxsize=4096)
def mark(*parts: object) -> Term:
    """Return the wake-up mark that these parts name."""
    return ENG[f"mark/{digest(*map(str, parts))}"]


def proposed(plan: Term) -> Term:
    """Return the mark of desires that have put this plan, or one of its tasks, to a person for approval."""
    return mark("proposal", plan)


class WaitIndex:
    """Maps desires to their wake-up marks (labels), and back.

    Most desires have come and gone by the next commit, so labels reach the stored index only at `save`.
    """

    def __init__(self, record: Record) -> None:
        self._index = record.index
        self._counts: dict[Term, int] = record.header.setdefault("marks", {})
        self._labels: dict[Term, frozenset[Term]] = {}  # unsaved, by desire
        self._holders: dict[Term, dict[Term, None]] = defaultdict(dict)  # the same, by label

    def of(self, desire: Term) -> Collection[Term]:
        """Return a desire's labels."""
        labels = self._labels.get(desire)
        return self._index.objects(desire, ENG.waitsFor) if labels is None else labels

    @property
    def any(self) -> bool:
        return bool(self._counts)

    def count(self, label: Term) -> int:
        return self._counts.get(label, 0)

    def any_of(self, labels: Iterable[Term]) -> bool:
        return not self._counts.keys().isdisjoint(labels)

    def has_any(self, desire: Term, labels: Iterable[Term]) -> bool:
        return not frozenset(self.of(desire)).isdisjoint(labels)

    def holders(self, label: Term) -> Iterator[Term]:
        """Return the desires that have a label."""
        saved = (desire for desire in self._index.subjects(ENG.waitsFor, label) if desire not in self._labels)
        return islice(chain(list(self._holders[label]), saved), self.count(label))

    def holders_of_value(self, value: Term) -> Iterator[Term]:
        return self._index.subjects(_WAITS_WITH, value)

    def add(self, desire: Term, label: Term) -> None:
        if label not in (labels := self.of(desire)):
            self._relabel(desire, frozenset((*labels, label)))

    def set(self, desire: Term, labels: Collection[Term], values: Collection[Term]) -> None:
        """Replace a desire's labels, and the `values` by which a change that lacks its whole key can find it."""
        self._relabel(desire, frozenset(labels))
        if values or self._index.objects(desire, _WAITS_WITH):
            self._index.replace(desire, _WAITS_WITH, *values)

    def save(self) -> None:
        for desire, labels in self._labels.items():
            self._index.replace(desire, ENG.waitsFor, *labels)
        self._labels, self._holders = {}, defaultdict(dict)

    def _relabel(self, desire: Term, labels: frozenset[Term]) -> None:
        unsaved = self._labels.get(desire)
        if labels == unsaved:
            return
        counts, holders = self._counts, self._holders
        before = frozenset(self.of(desire)) if unsaved is None else unsaved
        for label in before - labels:
            holders[label].pop(desire, None)
            counts[label] -= 1
            if not counts[label]:
                del counts[label]
        for label in labels:
            if label not in before:
                counts[label] = counts.get(label, 0) + 1
            elif unsaved is not None:
                continue
            holders[label][desire] = None
        self._labels[desire] = labels
