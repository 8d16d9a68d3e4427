"""Finds a desire's options: the plans whose context holds now, each with its values."""

from dataclasses import dataclass, field
from functools import lru_cache, partial

from bdi_engine.definition.model import Plan
from bdi_engine.desires.arguments import ambiguous_arguments
from bdi_engine.desires.availability import Hold, free_solutions
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.coverage import coverage_of
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import shown_with
from bdi_engine.desires.proposals import plan_proposal
from bdi_engine.desires.triggers import stopped_in
from bdi_engine.desires.wait_index import proposed
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.pattern import BadValue, Matches, Pattern, Solution, by_text
from bdi_engine.rdf.patterns.ranking import Ranking, ranking_of
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.sparql.tree import Atom, Bind, Call, mentioned, walk
from bdi_engine.rdf.terms import Term, is_literal
from bdi_engine.record.record import digest

_LEADING = 12  # solutions of a large ordered context that are looked at first


@dataclass(frozen=True)
class Applicable:
    """An option: a plan, with a solution of its context."""

    plan: Plan
    solution: Solution
    name: str  # the same for this way of doing it, however the world moves on
    rivals: tuple[Solution, ...] = ()  # the later solutions of an ordered context
    has_all_rivals: bool = True


@dataclass
class Options:
    """The result of a search for a desire's options."""

    applicable: list[Applicable] = field(default_factory=list)
    marks: list[Term] = field(default_factory=list)  # the wake-up marks for changes that would alter the list
    unsure: bool = False  # a conflict, a bad value or an ambiguity stands in the way of knowing it
    passed: dict[Plan, dict[str, Solution]] = field(default_factory=dict)  # options tried or rejected
    holds: dict[Plan, Hold] = field(default_factory=dict)  # for the plans that would apply, but for reservations
    searched: list[tuple[Plan, Matches]] = field(default_factory=list)  # what each plan's context gave


def find_options(desires: Desires, conditions: Conditions, desire: Desire) -> Options:
    """Return a desire's options in plan order. Unless its goal has guidance, the search ends at the first.

    A plan that is held for others is passed over, unless it will soon be known, or is known, that it applies after all.
    """
    goal, options = desire.goal, Options()
    desires.standing_doubts.drop_of_contexts(goal, desire.key)
    options.unsure = desire.unsure or conditions.in_conflict(desire.basis or ())
    for plan in goal.plans:
        if options.unsure or (options.applicable and not goal.guidance):
            break
        gone = [name for name in (*desire.tried, *desire.rejected) if name.split()[0] == plan.iri]
        found, solutions, bad, free, hold = _search(desires, desire, plan, gone)
        conditions.note(goal, plan.context, found, desire.bindings, of_context=True)
        options.marks.append(stopped_in(plan, plan.context.length - 1 if found.is_sample else found.depth))
        options.searched.append((plan, found))
        bad += [value for solution in solutions for value in bad_arguments(desires, plan.tasks, solution)]
        conditions.report(goal, bad)
        # An unjudged row might have been the first in order, so even good solutions must wait for it.
        options.unsure = bool(found.doubts or bad) or conditions.in_conflict(solutions)
        passed = options.passed[plan] = {}
        if not solutions:
            continue
        if plan.needs_approval:
            options.marks.append(proposed(plan.iri))
        for place, solution in enumerate(free if plan.order_by else free[:1]):
            if (name := ruled_out(desires, desire, plan, solution, gone)) is None:
                rivals = tuple(free[place + 1 :]) if plan.order_by else ()
                options.unsure |= not plan.order_by and bool(ambiguous_arguments(desires, plan.tasks, solutions))
                options.applicable.append(
                    Applicable(plan, solution, _name(plan, solution, solutions), rivals, found.is_whole)
                )
                break
            passed[name] = solution
        else:
            if hold and not all(ruled_out(desires, desire, plan, one, gone) for one in solutions):
                options.holds[plan] = hold
                if hold.would_apply or hold.brief:
                    options.applicable = []
                    break
    return options


def _search(
    desires: Desires, desire: Desire, plan: Plan, gone: list[str]
) -> tuple[Matches, list[Solution], list[BadValue], list[Solution], Hold | None]:
    """Solve a plan's context. Returns its matches, its solutions in order, bad values in that, and `free_solutions`.

    Of an ordered context with many solutions, it takes only so many that one of them can be used.
    """
    evaluation, given, context, count = desires.evaluation, desire.bindings, plan.context, _LEADING
    ranking = plan.order_by and ranking_of(context, plan.order_by, frozenset(given))
    while True:
        solve = partial(_leading, ranking, context, given, count) if ranking else None
        found = solve(evaluation) if solve else context.solve(evaluation, given)
        solutions, bad = by_text(found.solutions), list[BadValue]()
        if plan.order_by and solutions:
            solutions, bad = plan.order_by.sort(evaluation, solutions)
        solve = None if found.is_whole else solve
        free, hold = free_solutions(desires, desire, plan, plan.tasks, context, given, solutions, solve)
        if found.is_whole or any(ruled_out(desires, desire, plan, one, gone) is None for one in free):
            return found, solutions, bad, free, hold
        count *= 4


def _leading(ranking: Ranking, context: Pattern, given: Bindings, count: int, evaluation: EvaluationContext) -> Matches:
    if (found := ranking.leading(evaluation, given, count)) is None:
        found = context.solve(evaluation, given)
        ranking.note_solved(evaluation, given, found)
    return found


def ruled_out(desires: Desires, desire: Desire, plan: Plan, solution: Solution, names: list[str]) -> str | None:
    """Return which of these tried or rejected options a solution is, if any.

    A rejection ends when its values change.
    """
    features = _features(solution.named) if names else set()
    for name in (name for name in names if features.issuperset(name.split()[1:])):
        shown = None if name in desire.tried else shown_with(desires.record.journal, desire.rejected[name])
        if not (shown and plan.needs_approval):
            return name
        if shown["fingerprint"] == plan_proposal(desires, desire, plan, name, solution)["fingerprint"]:
            return name
    return None


def _features(values: Bindings) -> set[str]:
    return {digest(name, term) for name, term in values.items()}


def _name(plan: Plan, solution: Solution, solutions: list[Solution]) -> str:
    """Return an option's stable name: its plan's IRI and, for an ordered context, digests that identify the solution.

    These are of the things that it binds and, if those do not tell it from the others, of its values too. Any later
    solution with the same digests is the same option, even if its price has changed.
    """
    if not plan.order_by:
        return plan.iri
    values, moved = solution.named, volatile_variables(plan)
    differing = {name for name, term in values.items() if any(other.bindings.get(name) != term for other in solutions)}
    things = {n: term for n, term in values.items() if not is_literal(term) and (n in differing or n not in moved)}
    alike = [other for other in solutions if things.items() <= other.bindings.items()]
    telling = {n: term for n, term in values.items() if any(other.bindings.get(n) != term for other in alike)}
    plain = {name: term for name, term in telling.items() if name not in moved}
    return " ".join([plan.iri, *sorted(_features(things | (plain or telling)))])


@lru_cache(maxsize=1024)
def volatile_variables(plan: Plan) -> frozenset[str]:
    """The context's variables that follow the clock, or what the plan itself writes."""
    templates = [template for task in plan.tasks_and_undos for template in (task.asserts, task.retracts) if template]
    written = {(atom.subject, atom.predicate) for template in templates for atom in template.atoms}
    nodes = list(walk(plan.context.tree))
    moved = {node.value for node in nodes if isinstance(node, Atom) and (node.subject, node.predicate) in written}
    for bind in (node for node in nodes if isinstance(node, Bind)):
        calls = {part.name for part in walk(bind) if isinstance(part, Call)}
        if moved & mentioned(bind.expression) or not calls.isdisjoint(("NOW", *UNREPEATABLE)):
            moved.add(bind.variable)
    return frozenset(moved)


def covered_values(desire: Desire, option: Applicable) -> Bindings:
    """Return the values that a choice of this option depends on. Shared ones, such as a balance, are left out."""
    covered = coverage_of(option.plan, desire.goal.for_each).variables
    return {name: term for name, term in option.solution.named.items() if name in covered}
