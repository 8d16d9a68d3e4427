"""Which beliefs say a statement, found without reading a huge one whole."""

from collections.abc import Sequence

from bdi_engine.beliefs.belief import Belief, belief_to_cite
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record

HUGE = 500  # statements of a belief, above which they are not gone through


class SupportLookup:
    """Finds the beliefs behind statements. It caches what it reads, so make a new one after any change."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._said, self._now, self._belief_base = record.journal.said, record.now, belief_base
        self._unread: set[Term] = set()

    def support(self, statement: Triple) -> Belief | None:
        """Return the belief to cite for a statement that holds now. None for background."""
        valid = [belief for belief in self.supports(statement) if belief.valid(statement, self._now)]
        return valid[0] if len(valid) == 1 else belief_to_cite(valid)

    def supports(self, statement: Triple) -> Sequence[Belief]:
        """Return the live beliefs that say a statement.

        A huge one that is not cached comes with only this statement.
        """
        belief_base, iris = self._belief_base, self._belief_base.may_support(statement)
        if not (unread := set(filter(self._stays_unread, iris))):
            return belief_base.supports(statement)
        saying = unread.intersection(self._said.saying(statement))
        return [
            belief_base.read(iri, only=[statement]) if iri in saying else belief_base.belief(iri)
            for iri in iris
            if iri in saying or (iri not in unread and statement in belief_base.belief(iri).statements)
        ]

    def is_huge(self, iri: Term) -> bool:
        return self._stays_unread(iri) or len(self._belief_base.belief(iri).statements) > HUGE

    def _stays_unread(self, iri: Term) -> bool:
        if not (iri in self._unread or self._belief_base.is_cached(iri)):
            if len(statements := self._said.read(iri, HUGE + 1)) > HUGE:
                self._unread.add(iri)
            else:
                self._belief_base.belief(iri, statements)
        return iri in self._unread
