"""The ways in which a desire could be pursued now."""

from dataclasses import dataclass, field

from bdi_engine.definition.model import Plan
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import why_stopped
from bdi_engine.desires.noticing import stopped_in
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.sparql.tree import Atom, walk
from bdi_engine.rdf.terms import Term, is_literal
from bdi_engine.record.record import digest


@dataclass(frozen=True)
class Applicable:
    plan: Plan
    solution: Solution
    name: str  # the same for this way of doing it, however the world moves on
    rivals: tuple[Solution, ...] = ()  # the later solutions of an ordered context


@dataclass
class Options:
    applicable: list[Applicable] = field(default_factory=list)
    marks: list[Term] = field(default_factory=list)  # what would change the list
    unsure: bool = False  # a conflict or a bad value stands in the way of knowing it
    passed: dict[Plan, dict[str, Solution]] = field(default_factory=dict)  # options tried or rejected


def find_options(desires: Desires, conditions: Conditions, desire: Desire) -> Options:
    """Without guidance, only the first is looked for."""
    goal, options = desire.goal, Options()
    conflicting = desires.beliefs.current.in_conflict
    options.unsure = desire.unsure or any(map(conflicting, desire.basis or ()))
    for plan in goal.plans:
        if options.unsure or (options.applicable and not goal.guidance):
            break
        found = conditions.solve(goal, plan.context, given=desire.bindings)
        options.marks.append(stopped_in(plan, found.depth))
        solutions = by_text(found.solutions)
        # An unjudged row might have been the first in order, so even good solutions must wait for it.
        options.unsure = bool(found.doubts) or conditions.in_conflict(solutions)
        if plan.order_by and solutions:
            solutions, bad = plan.order_by.sort(desires.setting, solutions)
            conditions.report(goal, bad)
            options.unsure |= bool(bad)
        passed = options.passed[plan] = {}
        for place, solution in enumerate(solutions if plan.order_by else solutions[:1]):
            name = _name(desires, plan, solution)
            if name not in desire.tried and name not in desire.rejected:
                rivals = tuple(solutions[place + 1 :]) if plan.order_by else ()
                options.applicable.append(Applicable(plan, solution, name, rivals))
                break
            passed[name] = solution
    return options


def _name(desires: Desires, plan: Plan, solution: Solution) -> str:
    """An ordered context's solutions are told apart by the values that neither time nor the plan's own work moves."""
    if not plan.order_by:
        return plan.iri
    tasks = [task for step in plan.tasks for task in (step, step.undo) if task]
    written = {atom.predicate for t in tasks for part in (t.asserts, t.retracts) if part for atom in part.atoms}
    functional = desires.beliefs.current.functional
    atoms = [node for node in walk(plan.context.tree) if isinstance(node, Atom)]
    values = solution.named
    moving = {
        atom.value
        for atom in atoms
        if atom.predicate in written or (atom.predicate in functional and is_literal(values.get(atom.value, "?")))
    }
    moving = (moving - {atom.subject for atom in atoms}) | plan.context.computed
    steady = [f"{name} {term}" for name, term in sorted(values.items()) if name not in moving]
    return f"{plan.iri} {digest(*steady)}"


def options_not_taken(desires: Desires, desire: Desire, options: Options, taken: Applicable | None) -> list[Json]:
    """For the record: each other way, and why it was passed over."""
    rows: list[Json] = []
    for plan in desire.goal.plans:
        for name, solution in options.passed.get(plan, {}).items():
            row = {"plan": plan.iri, "values": solution.named if plan.order_by else {}}
            if name in desire.tried:
                rows.append({**row, "why": "failed", "reason": desire.tried[name]})
            else:
                rows.append({**row, "why": "rejected", "word": desire.rejected[name]})
        option = next((option for option in options.applicable if option.plan is plan), None)
        if plan not in options.passed:
            rows.append({"plan": plan.iri, "why": "priority"})
        elif option is None and not options.passed[plan]:
            stop = why_stopped(desires.beliefs, desires.setting, plan.context, desire.bindings)
            rows.append({"plan": plan.iri, "why": "context", "stop": stop})
        elif option and option is not taken:
            rows.append({"plan": plan.iri, "why": "judgement", "values": option.solution.named})
        elif option:
            rows += [{"plan": plan.iri, "why": "order", "values": rival.named} for rival in option.rivals[:10]]
    return rows
