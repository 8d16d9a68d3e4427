"""Validates the world against the agent's SHACL shapes, as a whole or only where a change reaches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from bdi_engine.definition.model import Definition
from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.guardrails.causes import causes_of
from bdi_engine.guardrails.reach import Check, Reach
from bdi_engine.guardrails.validator import Validator
from bdi_engine.guardrails.view import View
from bdi_engine.guardrails.violation import Result, Violation, violation
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.terms import SH, Term, Triple

_MILD = frozenset((SH.Warning, SH.Info))


class Guardrails:
    """The compiled shapes of one definition, which must have been checked.

    `prefixes` shorten names in messages, and serve the shapes' queries.
    """

    def __init__(self, shapes: Sequence[Triple], prefixes: Mapping[str, str] | None = None) -> None:
        self._shapes = Shapes(shapes, prefixes or {})
        self._reach = Reach(self._shapes)
        self.reads = self._reach.reads

    def added_violations(
        self,
        evaluation: EvaluationContext,
        added: Collection[Triple],
        removed: Collection[Triple],
        as_given: Callable[[Triple], Triple],
    ) -> list[Violation]:
        """Return the violations that a change would add. The context's world is as before the change, and is only read.

        `added` holds literals as given; the world and `removed` hold canonical ones, which `as_given` turns back. An
        old violation counts if its offending value changes: a balance of -5 may become 0, but not -10 or -2.
        """
        added, removed = [t for t in added if self.reads(t[1])], [t for t in removed if self.reads(t[1])]
        if not added and not removed:
            return []
        views = View(evaluation.world, as_given), View(evaluation.world, as_given, added, removed)
        checks = self._reach.checks(views[1].changes(), *views, evaluation)
        before, after = (Validator(self._shapes, view, evaluation) for view in views)
        found = self._run(after, checks)
        if not found:
            return []
        old = Counter({result: len(roots) for result, roots in self._run(before, checks).items()})
        return self._report(
            (min(roots), result)
            for result, roots in found.items()
            if len(roots) > old[result] or not causes_of(after, result) <= causes_of(before, result)
        )

    def violations(self, evaluation: EvaluationContext, as_given: Callable[[Triple], Triple]) -> list[Violation]:
        """Return all violations in the context's world."""
        view = View(evaluation.world, as_given)
        found = self._run(Validator(self._shapes, view, evaluation), self._all_checks(view))
        return self._report((min(roots), result) for result, roots in found.items())

    def undecided(self, found: Violation, causes: tuple[BadValue, ...]) -> Violation:
        """Return a violation as one that may or may not occur, since rules cannot judge these values."""
        named = " and ".join(" ".join(map(self._shapes.name, filter(None, cause))) for cause in causes[:2])
        message = printable(f"{found.message} That cannot be checked, as a rule cannot judge {named}.")
        return replace(found, message=message, bad_values=causes)

    def _all_checks(self, view: View) -> list[Check]:
        return [Check(root, root, node) for root in self._reach.roots for node in view.targets(self._shapes, root)]

    def _run(self, validator: Validator, checks: Iterable[Check]) -> dict[Result, list[Term]]:
        """Return each result that is more than a warning, with its root shape once for each time it was found."""
        found: defaultdict[Result, list[Term]] = defaultdict(list)
        for root, shape, focus in checks:
            if validator.view.is_target(self._shapes, root, focus):
                for result in validator.results(shape, focus):
                    if _MILD.isdisjoint(self._shapes.values(result.shape, SH.severity)):
                        found[result].append(root)
        return found

    def _report(self, found: Iterable[tuple[Term, Result]]) -> list[Violation]:
        violations = {violation(self._shapes, root, result) for root, result in found}
        return sorted(violations, key=lambda v: (v.focus, v.message, v.shape, v.value or ""))


@lru_cache(maxsize=8)
def guardrails_of(definition: Definition) -> Guardrails:
    return Guardrails(definition.shapes, definition.prefixes)
