"""Holds a task's effects against the guardrails, with all that would follow from them.

Where the shapes read statements that a bad value leaves unknown, those are tried as false and as true. A violation
that only some of these attempts find is undecided, and names the bad values.
"""

from collections.abc import Collection, Iterator

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.inference.prediction import Prediction
from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.guardrails.violation import Violation
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.patterns.unknown import ANY, Cause
from bdi_engine.rdf.terms import Term, Triple, canonical

_MOST_TRIED_ALONE = 16


def violations_of(
    beliefs: Beliefs, guardrails: Guardrails, asserts: list[Triple], retracts: Collection[Triple]
) -> list[Violation]:
    """Return the violations that believing these effects would add. The undecided ones come last."""
    world = beliefs.world
    replaced = [(s, p, o) for s, p, _ in asserts if p in beliefs.current.functional for o in world.objects(s, p)]
    removed = {triple for triple in (*retracts, *replaced) if triple in world}
    change = beliefs.inference.predict(asserts, removed.difference((s, p, canonical(o)) for s, p, o in asserts))
    everything = _Attempt(beliefs, change, None)
    if_all_true = everything.violations(guardrails)
    unknown = everything.read | {s: causes for s, causes in change.unknown.items() if causes and guardrails.reads(s[1])}
    if not unknown:
        return list(if_all_true)
    if_all_false = _Attempt(beliefs, change, ()).violations(guardrails)
    alone = sorted(unknown) if 1 < len(unknown) <= _MOST_TRIED_ALONE else []
    attempts = [([statement], _Attempt(beliefs, change, [statement]).violations(guardrails)) for statement in alone]
    undecided: dict[Violation, Violation] = {}
    for assumed, found in (*attempts, (sorted(unknown), if_all_true)):
        causes = tuple({BadValue(*cause): None for statement in assumed for cause in unknown[statement]})
        for violation in found | if_all_false:
            if (violation in found) != (violation in if_all_false):
                undecided.setdefault(violation, guardrails.undecided(violation, causes))
    return [*(violation for violation in if_all_false if violation not in undecided), *undecided.values()]


def blocking_bad_values(beliefs: Beliefs, violations: list[Violation]) -> list[BadValue]:
    """Return the world's bad values that keep rules from settling these violations."""
    causes = {value: None for violation in violations for value in violation.bad_values if value.subject}
    return [value for value in causes if any(beliefs.world.match(*value))]


class _Attempt(Statements):
    """The world in which the `assumed` unknown statements are true, and the others false. None assumes them all."""

    def __init__(self, beliefs: Beliefs, change: Prediction, assumed: Collection[Triple] | None) -> None:
        self._beliefs, self._change, self._assumed = beliefs, change, assumed
        self._unknown = beliefs.inference.unknown
        self.read: dict[Triple, tuple[Cause, ...]] = {}  # the assumed statements that the shapes looked at

    def violations(self, guardrails: Guardrails) -> dict[Violation, None]:
        beliefs, change = self._beliefs, self._change
        added = [*change.added, *(s for s, causes in change.unknown.items() if causes and self._assumes(s))]
        evaluation = EvaluationContext(
            self if self._unknown.causes else beliefs.world,
            beliefs.record.now,
            beliefs.zone,
            views=beliefs.current.views,
        )
        found = guardrails.added_violations(evaluation, added, change.removed, beliefs.as_given)
        return dict.fromkeys(found)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        yield from self._beliefs.world.match(subject, predicate, value)
        for statement in self._unknown.match(subject, predicate, value):
            # One whose reasons change may have been false before, and be true afterwards.
            if statement not in self._change.unknown and self._assumes(statement):
                filled = (subject or statement[0], predicate or statement[1], value or statement[2])
                if ANY in filled or filled not in self._beliefs.world:
                    self.read[statement] = self._unknown.causes[statement]
                    yield filled

    def _assumes(self, statement: Triple) -> bool:
        return self._assumed is None or statement in self._assumed
