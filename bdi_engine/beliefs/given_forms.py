"""Finds the form that a source wrote a literal in ("1.50", stored as "1.5"), cheaply enough for every result row."""

from collections.abc import Mapping

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import given_in
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.journal.node_names import whole_of
from bdi_engine.rdf.terms import Term, Triple


class GivenForms:
    """Looks up the given forms of literals in the current world, and in single beliefs. Make one for each query."""

    def __init__(self, beliefs: Beliefs) -> None:
        self.beliefs, self._journal, self._respelt = beliefs, beliefs.record.journal, beliefs.belief_base.respelt
        self._by_belief: dict[Term, dict[Triple, Term]] = {}

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        """Return False if no statement with this property and value has a given form. None matches any."""
        return predicate in self._respelt if predicate else bool(self._respelt)

    def in_world(self, statement: Triple) -> Term:
        """Return a statement's value as the belief that supports it now gave it."""
        row = self._journal.world_forms.get(statement) if statement[1] in self._respelt else None
        return row.form if row else statement[2]

    def in_belief(self, statement: Triple, belief: Term) -> Term:
        """Return a statement's value as one belief gave it."""
        if (whole := whole_of(belief)) not in self._by_belief:
            row = self._journal.beliefs.get(whole)
            self._by_belief[whole] = given_in(row) if row else {}
        return self._by_belief[whole].get(statement, statement[2])


class PastForms:
    """Like `GivenForms`, for an earlier world, which is given with the beliefs that supported each statement."""

    def __init__(self, present: GivenForms, world: Mapping[Triple, list[Belief]]) -> None:
        self._beliefs, self._world = present.beliefs, world
        self.in_belief = present.in_belief

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        return True

    def in_world(self, statement: Triple) -> Term:
        if supports := self._world.get(statement):
            return max(supports, key=lambda belief: belief.rank).as_given(statement)[2]
        return statement[2] if self._beliefs.support(statement) else self._beliefs.as_given(statement)[2]
