"""What each desire waits for, indexed so that a change finds its desires without reading the others."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice

from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

TURN = ENG["mark/turn"]  # to be served
JUDGEMENT = ENG["mark/judgement"]  # for a model to be asked
CHANGE = ENG["mark/change"]  # for the question to change, after a model chose to wait
DOUBT = ENG["mark/doubt"]  # for another desire's call to be resolved


@lru_cache(maxsize=4096)
def mark(*parts: object) -> Term:
    return ENG[f"mark/{digest(*map(str, parts))}"]


class Marks:
    def __init__(self, record: Record) -> None:
        self._index = record.index
        self._counts: dict[Term, int] = record.header.setdefault("marks", {})

    def of(self, desire: Term) -> Collection[Term]:
        return self._index.objects(desire, ENG.waitsFor)

    @property
    def any(self) -> bool:
        return bool(self._counts)

    def count(self, label: Term) -> int:
        return self._counts.get(label, 0)

    def holders(self, label: Term) -> Iterator[Term]:
        return islice(self._index.subjects(ENG.waitsFor, label), self.count(label))

    def holders_of_value(self, value: Term) -> Iterator[Term]:
        return self._index.subjects(ENG.waitsWith, value)

    def add(self, desire: Term, label: Term) -> None:
        if self._index.add((desire, ENG.waitsFor, label)):
            self._counts[label] = self.count(label) + 1

    def set(self, desire: Term, labels: Collection[Term], values: Collection[Term]) -> None:
        """`values` are those by which a change that does not give the desire's whole key can find it."""
        for label in [label for label in self.of(desire) if label not in labels]:
            self._index.remove((desire, ENG.waitsFor, label))
            self._counts[label] -= 1
            if not self._counts[label]:
                del self._counts[label]
        for label in labels:
            self.add(desire, label)
        self._index.replace(desire, ENG.waitsWith, *values)
