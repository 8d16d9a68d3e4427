"""What rules and axioms would make of a change, worked out without believing it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.beliefs.inference.doubts import Doubts
from bdi_engine.beliefs.inference.forms import forms_of
from bdi_engine.beliefs.inference.reasoner import Round, Theory
from bdi_engine.beliefs.inference.world import WorldWithConsequences
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.patterns.unknown import Cause
from bdi_engine.rdf.terms import Term, Triple, canonical


@dataclass
class Prediction:
    """A change together with its consequences."""

    added: list[Triple]  # with literals as given
    removed: set[Triple]
    # The statements that are unknown for a new reason, with their causes; and with none, those that no longer are.
    unknown: dict[Triple, tuple[Cause, ...]] = field(default_factory=dict)


@dataclass
class _SupportAfterChange:
    """The `PriorSupport` of the world as it would be after a change."""

    world: WorldWithConsequences
    added: Collection[Triple]
    removed: Collection[Triple]

    def derivation(self, statement: Triple) -> Derivation | None:
        return self.world.derivation(statement)

    def is_given(self, statement: Triple) -> bool:
        return statement in self.added or (statement not in self.removed and self.world.is_given(statement))

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        return self.world.stands(premise, belief, withdrawn=withdrawn)


def predict(
    change: Prediction,
    theory: Theory,
    world: WorldWithConsequences,
    doubts: Doubts,
    evaluation: EvaluationContext,
    as_given: Callable[[Triple], Triple],
) -> Prediction:
    """Run a round of inference on the changed world. If axioms change, the theory must not be used again."""
    asserted = {(s, p, canonical(o)): (s, p, o) for s, p, o in change.added}
    added = [statement for statement in asserted if statement not in world.graph]
    removed = {statement for statement in change.removed if not world.derived_by(statement)}
    after = evaluation.over(Overlay(world.graph, added, removed))
    with doubts.trial() as unknown:
        inference = Round(theory, after, world.size, _SupportAfterChange(world, asserted, change.removed), doubts)
        for statement in sorted(removed):
            inference.note(statement, added=False)
        for statement in added:
            inference.note(statement, added=True)
        inference.run()
    derived = {statement: how for statement, how in inference.derived.items() if statement not in world.graph}
    forms = forms_of(derived, theory.heads, lambda statement: asserted.get(statement) or as_given(statement))
    return Prediction(
        [*change.added, *((*statement[:2], forms.get(statement, statement[2])) for statement in derived)],
        {statement for statement in (*removed, *inference.withdrawn) if not inference.holds(statement)},
        unknown,
    )
