"""Why each other option was not taken, noted at the time of the choice."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import why_stopped
from bdi_engine.desires.options import Applicable, Options
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.expressions import Evaluator, Notes
from bdi_engine.rdf.patterns.scope import Scope
from bdi_engine.rdf.patterns.values import BadValueError
from bdi_engine.rdf.sparql.tree import Exists
from bdi_engine.rdf.terms import TRUE, Term, Triple

_MOST_RIVALS = 10  # later solutions of an ordered context; the rest are counted
_MOST_READS = 5_000  # for a plan that the choice did not need, so that its context cannot slow every decision


def options_not_taken(desires: Desires, desire: Desire, options: Options, taken: Applicable | None) -> list[Json]:
    """Return a row for the record for each other option, with the reason why it was passed over."""
    rows: list[Json] = []
    for plan in desire.goal.plans:
        for name, solution in options.passed.get(plan, {}).items():
            rows.append({"plan": plan.iri, "values": solution.named if plan.order_by else {}, **_spent(desire, name)})
        option = next((option for option in options.applicable if option.plan is plan), None)
        if plan not in options.passed:
            rows.append({"plan": plan.iri, **_later_plan(desires, desire, plan)})
        elif plan in options.holds:
            holders = dict.fromkeys(row.desire for row in islice(options.holds[plan].rows, _MOST_RIVALS))
            rows.append({"plan": plan.iri, "why": "held", "holders": list(holders)})
        elif option is None and not options.passed[plan]:
            rows.append({"plan": plan.iri, **_inapplicable(desires, desire, plan)})
        elif option and option is not taken:
            rows.append({"plan": plan.iri, "why": "judgement", "values": option.solution.named})
        elif option:
            rows += [{"plan": plan.iri, "why": "order", "values": one.named} for one in option.rivals[:_MOST_RIVALS]]
            if option.rivals and not option.has_all_rivals:
                rows[-1]["has_more"] = True
            elif len(option.rivals) > _MOST_RIVALS:
                rows[-1]["more"] = len(option.rivals) - _MOST_RIVALS
    return rows


def _spent(desire: Desire, name: str) -> Json:
    """Why an option that was tried or rejected is out."""
    if name in desire.tried:
        return {"why": "failed", "reason": desire.tried[name]}
    return {"why": "rejected", "word": desire.rejected[name]}


def _inapplicable(desires: Desires, desire: Desire, plan: Plan) -> Json:
    return {"why": "context", "stop": why_stopped(desires.beliefs, desires.evaluation, plan.context, desire.bindings)}


def _later_plan(desires: Desires, desire: Desire, plan: Plan) -> Json:
    """Check a plan that comes after the chosen one. The search ends at its first solution, and reports nothing."""
    if plan.iri in desire.tried:
        return _spent(desire, plan.iri)
    matched: Notes = []
    evaluation = desires.evaluation.over(_LimitedReads(desires.evaluation.world))
    try:
        applies = _has_solution(plan)(Scope(evaluation), desire.bindings, matched) == TRUE
    except BadValueError:
        return {"why": "unsure"}
    except _TooManyReads:
        return {"why": "priority"}
    if not applies:
        return _inapplicable(desires, desire, plan)
    if desires.beliefs.current.any_in_conflict(entry for entry in matched if isinstance(entry, tuple)):
        return {"why": "unsure"}
    return {"why": "priority", "applied": True}


@lru_cache(maxsize=1024)
def _has_solution(plan: Plan) -> Evaluator:
    test = Exists(plan.context.tree, False)
    return PatternCompiler(test).expression(test, [])


class _TooManyReads(Exception):
    pass


class _LimitedReads:
    """A view of the world that raises once `_MOST_READS` statements have been read through it."""

    def __init__(self, world: Statements) -> None:
        self._world, self._left = world, _MOST_READS

    def __getattr__(self, name: str) -> Any:
        return getattr(self._world, name)

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        self._count()
        return self._world.objects(subject, predicate)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        for statement in self._world.match(subject, predicate, value):
            self._count()
            yield statement

    def _count(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise _TooManyReads
