"""An index of the live beliefs, by subject and by source.

A subject with few live beliefs has one row for each, and a look-up reads them all. One with many has a row for each
live statement instead, so that a look-up reads only the beliefs that it is after. No subject has rows of both kinds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter, itemgetter

from bdi_engine.beliefs.belief import Belief
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import LiveRow
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record

_FEW = 16
_SUBJECT, _BELIEF = itemgetter(0), attrgetter("belief")


class LiveIndex:
    """Finds the IRIs of live beliefs, oldest first. `read` returns the belief that has an IRI."""

    def __init__(self, record: Record, read: Callable[[Term], Belief]) -> None:
        self._record, self._table, self._read = record, record.journal.live, read
        self._few: dict[Term, tuple[Term, ...] | None] = {}

    def few_about(self, subject: Term) -> tuple[Term, ...] | None:
        """Return the beliefs about a subject, or None if it has so many that they are indexed by statement."""
        if subject in self._few:
            return self._few[subject]
        rows = self._table.where(subject=subject)
        first = next(rows, None)
        few = () if first is None else None if first.predicate else tuple(_oldest_first(chain([first], rows)))
        self._few[subject] = few
        return few

    def trim_cache(self, most: int) -> None:
        if len(self._few) > most:
            self._few = {}

    def about(self, subject: Term, **statement: Term) -> Sequence[Term]:
        """Return the beliefs about a subject. Given a `predicate`, and a `value`, it may leave out those without."""
        few = self.few_about(subject)
        return _oldest_first(self._table.where(subject=subject, **statement)) if few is None else few

    def saying(self, statement: Triple) -> Iterator[Term]:
        """Yield, in no order, the beliefs that say a statement whose subject is indexed by statement."""
        subject, predicate, value = statement
        return map(_BELIEF, self._table.where(subject=subject, predicate=predicate, value=value))

    def from_source(self, key: Term) -> list[Term]:
        return _oldest_first(self._table.where(source=key))

    def add(self, belief: Belief) -> None:
        """Index a new belief."""
        for subject in set(map(_SUBJECT, belief.statements)):
            few = self.few_about(subject)
            if few is not None and len(few) < _FEW:
                self._few[subject] = (*few, belief.iri)
                self._table.put(LiveRow(subject, "", "", belief.iri, belief.state.source_key))
                continue
            self._few[subject] = None
            for iri in few or ():
                self._table.delete((subject, "", "", iri))
            for each in (*map(self._read, few or ()), belief):
                for statement in each.statements:
                    if statement[0] == subject and not each.is_over(statement, self._record.now):
                        self._table.put(LiveRow(*statement, each.iri, each.state.source_key))

    def retire(self, belief: Belief, statements: Iterable[Triple]) -> None:
        """Take out those of these statements that are over, and with the belief's last statement the belief."""
        now = self._record.now
        if len(belief.until) == len(belief.statements) and all(belief.is_over(s, now) for s in reversed(belief.until)):
            for subject in self._delete(belief):
                if few := self._few.get(subject):
                    self._few[subject] = tuple([iri for iri in few if iri != belief.iri])
        elif belief.until:
            for statement in statements:
                if belief.is_over(statement, now) and self.few_about(statement[0]) is None:
                    self._table.delete((*statement, belief.iri))

    def _delete(self, belief: Belief) -> list[Term]:
        """Delete a belief's rows, and return their subjects."""
        # An effect's belief has one subject, so its row needs no search.
        if belief.state.origin == "effect" and self._table.delete((belief.about, "", "", belief.iri)):
            return [belief.about]
        return [row.subject for row in self._table.delete_where(source=belief.state.source_key, belief=belief.iri)]


def _oldest_first(rows: Iterable[LiveRow]) -> list[Term]:
    return sorted(set(map(_BELIEF, rows)), key=number_of)
