"""Computes all the consequences of a world from scratch, for questions about another time."""

from collections.abc import Collection
from datetime import datetime, tzinfo

from bdi_engine.beliefs.inference.axioms import is_axiom
from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.draft import Triples
from bdi_engine.beliefs.inference.reasoner import Round, Theory
from bdi_engine.rdf.patterns.own_functions import Functions, not_called
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import Term, Triple


class _NothingDerived:
    """The `PriorSupport` of a world in which nothing has been derived yet."""

    def derivation(self, statement: Triple) -> Derivation | None:
        return None

    def is_given(self, statement: Triple) -> bool:
        """Return False, since this is only asked of what the round itself derived."""
        return False

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        return True


def consequences(
    given: Collection[Triple],
    theory: Theory,
    now: datetime,
    zone: tzinfo,
    doubts: Doubts | None = None,
    functions: Functions = not_called,
) -> dict[Triple, Derivation]:
    """Return all that follows from some statements, and put what is unknown into `doubts`.

    The theory's schema must be empty, since the axioms are read from the statements.
    """
    axioms = list(filter(is_axiom, given))
    if not (axioms or theory.heads):
        return {}
    doubts = doubts or Doubts()
    evaluation = EvaluationContext(Triples(given), now, zone, doubts.unknown, functions)
    inference = Round(theory, evaluation, len(given), _NothingDerived(), doubts)
    for axiom in axioms:
        inference.note(axiom, added=True)
    inference.solve_whole_rules()
    inference.run()
    return inference.derived
