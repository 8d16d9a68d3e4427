"""Finds the most urgent desires of a status without reading the others.

Each desire that waits has a *rank* in the index: a number that sorts as desires are served, under a property for its
status. A desire may lack its rank, in an older store or after a crash. It is then read, which is only slower.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from bdi_engine.desires.desire import Desire
from bdi_engine.rdf.terms import XSD, Term, literal, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG, Status

_RANKS = {status: ENG[f"rank/{status}"] for status in Status if status is Status.FAILED or not status.ended}
_SETTLED = ENG["rank/settled"]
_PROPERTIES = frozenset((*_RANKS.values(), _SETTLED))
_FURTHEST = 4e11  # seconds from 1970, beyond the years 1 to 9999


def is_settled(desire: Desire) -> bool:
    """Return whether a desire has failed and needs nobody's attention any more."""
    return desire.status is Status.FAILED and (desire.lapsed or desire.only_for_parents) and not desire.left_undone


class UrgencyIndex:
    """Keeps the ranks in the record's index graph, and queries them."""

    def __init__(self, record: Record) -> None:
        self._record, self._index = record, record.index

    def update(self, desires: Iterable[Desire]) -> None:
        """Rank these desires by the status that they have now."""
        for desire in desires:
            wanted = _SETTLED if is_settled(desire) else _RANKS.get(desire.status)
            if wanted and self._record.get(desire.iri, ENG.status) != desire.status.term:
                wanted = None  # a provisional status, which seldom lasts
            present = _PROPERTIES.intersection(self._index.describe(desire.iri))
            for stale in present - {wanted}:
                self._index.replace(desire.iri, stale)
            if wanted and wanted not in present:
                self._index.add((desire.iri, wanted, self._rank(desire.iri)))

    def recompute(self) -> None:
        """Compute all ranks again, so that none gives away a deadline that has been erased."""
        for name in _PROPERTIES:
            for desire, _, _ in list(self._index.match(None, name, None)):
                self._index.replace(desire, name, self._rank(desire))

    def waiting(self) -> list[Term]:
        """Every desire that should have a rank."""
        return [desire for status in _RANKS for desire in self._record.graph.subjects(ENG.status, status.term)]

    def is_complete(self, status: Status) -> bool:
        """Whether every desire of a status has its rank, and so `first` and `settled` can be trusted."""
        ranked = self._count(_RANKS[status]) + self.settled(status)
        return bool(ranked == self._record.header["counts"].get(status, 0))

    def settled(self, status: Status) -> int:
        """Return how many desires of a status are settled. See `is_settled`."""
        return self._count(_SETTLED) if status is Status.FAILED else 0

    def first(self, status: Status, count: int, ties: int) -> Iterator[Term]:
        """The `count` most urgent that are not settled, and up to `ties` that are as urgent as the last of them."""
        ranked = ((desire, Decimal(text_of(rank))) for desire, _, rank in self._index.match(None, _RANKS[status], None))
        rows = sorted(ranked, key=lambda row: row[1])[: count + ties]  # INTERIM
        return (str(row[0]) for place, row in enumerate(rows) if place < count or row[1] == rows[count - 1][1])

    def _count(self, name: Term) -> int:
        return sum(1 for _ in self._index.match(None, name, None))

    def _rank(self, desire: Term) -> Term:
        """Return a decimal with the urgency before the point and the deadline after it.

        The last digit keeps the store from trimming zeros.
        """
        evidence = self._record.data(desire, ENG.evidence)
        deadline = min(max(evidence.get("deadline", _FURTHEST), -_FURTHEST), _FURTHEST) + _FURTHEST
        return literal(f"{round((1 - evidence['urgency']) * 1e16)}.{round(deadline * 1e5):017}1", XSD.decimal)
