"""Finds which solutions of a pattern are not held for other desires.

A solution is free if the world as it will be has one that gives the plan the same values. A number that the plan only
adds to or takes from may differ.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from decimal import Context
from functools import lru_cache, partial
from typing import NamedTuple

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.definition.differences import differences_of
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.arguments import passed_variables
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.projected_world import ProjectedWorld, Side
from bdi_engine.desires.ranks import NO_DEADLINE
from bdi_engine.desires.reservations import ANY, Lookup, Rank, Stage, rank_of
from bdi_engine.journal.schema import ReservationRow
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.pattern import Matches, Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.sparql.tree import Bind, Call, is_variable, mentioned, walk
from bdi_engine.rdf.terms import Term, canonical

SIDES: tuple[Side, ...] = ("both", "less", "more")  # the last two matter only if reservations go both ways
_ROUGHLY = Context(prec=9)  # since the last digits of a difference of doubles depend on the base


class Hold(NamedTuple):
    """The reservations that stand in a desire's way."""

    view: ProjectedWorld
    lookups: Collection[Lookup]
    would_apply: bool = True  # the pattern will still hold once they are through, though with other values

    @property
    def rows(self) -> Iterator[ReservationRow]:
        return (row for lookup in self.lookups for row in self.view.rows(lookup))

    @property
    def brief(self) -> Lookup | None:
        """A lookup whose answer will soon be settled, since a desire that holds it waits only for a call."""
        return next((lookup for lookup in self.lookups if any(row.is_brief for row in self.view.rows(lookup))), None)


def place_of(desire: Desire) -> tuple[float, float]:
    """Return a desire's part of the rank of its reservations."""
    return -desire.urgency, NO_DEADLINE if desire.deadline is None else desire.deadline


def stack_of(desires: Desires, desire: Desire) -> list[Desire]:
    """Return a desire, the subgoal that it waits for, that one's, and so on."""
    stack = [desire]
    while (frame := stack[-1].frame) and frame.subgoal and not frame.call:
        if (subgoal := desires.get(frame.subgoal)) in stack or subgoal.status.ended:
            break
        stack.append(subgoal)
    return stack


def stage_between_calls(stack: Iterable[Desire]) -> Stage:
    return Stage.STANDING if any(member.has_standing_call for member in stack) else Stage.STARTED


def view_for(desires: Desires, desire: Desire, predicates: Iterable[Term], most: Stage = Stage.PLACE) -> ProjectedWorld:
    """Return the world with those reservations of these properties that a desire must yield to, up to a stage."""
    family = dict.fromkeys([*stack_of(desires, desire), *desires.ancestors(desire)])
    own = [row for member in family for row in desires.reservations.of(member.iri)]
    last: Rank = (most, *place_of(desire), "") if most is Stage.PLACE else (most + 1, -2, 0, "")
    cutoffs = dict.fromkeys(predicates, last)
    for row in own:
        if row.predicate in cutoffs and row.stage < Stage.PLACE:
            # A call that has just returned leaves the rank that the desire will have at its next pause.
            stage = row.stage or stage_between_calls(stack_of(desires, desires.get(row.desire)))
            cutoffs[row.predicate] = min(cutoffs[row.predicate], (stage, *rank_of(row)[1:]))
    return ProjectedWorld(desires.evaluation.world, desires.reservations, cutoffs, own)


def free_solutions(
    desires: Desires,
    desire: Desire,
    plan: Plan,
    tasks: Sequence[Task],
    pattern: Pattern,
    given: Bindings,
    solutions: list[Solution],
    leading: Callable[[EvaluationContext], Matches] | None = None,
) -> tuple[list[Solution], Hold | None]:
    """Return the free ones of these solutions, and what holds the others. `tasks` are those that will use them.

    Once work for a desire has begun, it competes only for the properties that this work may change. If the
    solutions are only the first in order, `leading` finds those, and none is free unless the best in a forecast is.
    """
    if not (solutions and desires.reservations.predicates):
        return solutions, None
    predicates = _reserved_in(desires, pattern)
    if desire.frame or desire.parents:
        written = {name for task in _work_ahead(desires, desire, tasks) for name in task.writes}
        predicates = [name for name in predicates if name in written or any(one[0] == "?" for one in written)]
    if not predicates:
        return solutions, None
    view, free, would_apply = view_for(desires, desire, predicates), solutions, True
    used, differences = uses_of(desires, plan, tasks, pattern)

    def signature(solution: Solution) -> tuple[object, ...]:
        values = solution.bindings
        return *(identity(values[name]) if name in values else None for name in used), *steps_in(values, differences)

    for side, evaluation in _forecasts(desires, desire, pattern, view):
        found = leading(evaluation) if leading else pattern.solve(evaluation, given)
        if view.unknown:
            return [], Hold(view, view.unknown)
        if not (view.met or len(view.sides) == 2):
            return solutions, None
        then = by_text(found.solutions)
        would_apply &= bool(then or found.doubts)
        is_ordered = side == "both" and plan.order_by and pattern is plan.context
        then = plan.order_by.sort(evaluation, then)[0] if is_ordered and plan.order_by else then
        places = {mark: place for place, mark in reversed(list(enumerate(map(signature, then))))}
        free = [one for one in free if signature(one) in places]
        if is_ordered:  # such as by a load, which each of the others adds to
            free.sort(key=lambda one: places[signature(one)])
            free = [] if leading and free and places[signature(free[0])] else free
    return free, None if len(free) == len(solutions) else Hold(view, view.met, would_apply)


def forecasts_for(desires: Desires, desire: Desire, pattern: Pattern) -> Iterator[EvaluationContext]:
    """Yield the worlds with reservations in which a pattern must hold too. Solve it in each before taking the next."""
    if predicates := desires.reservations.predicates and _reserved_in(desires, pattern):
        view = view_for(desires, desire, predicates)
        yield from (evaluation for _, evaluation in _forecasts(desires, desire, pattern, view))


def hold_on_goal(desires: Desires, desire: Desire, tasks: Sequence[Task]) -> Hold | None:
    """Return a hold if a desire would end once its rivals are through. `tasks` are those that it is to carry out.

    So it is with a limit in `when`, or with an invoice that has come in twice.
    """
    goal = desire.goal
    for pattern, holds in ((desire.wanted and goal.when, True), (not desire.met and goal.achieved, False)):
        if not (pattern and (predicates := _reserved_in(desires, pattern))):
            continue
        view = view_for(desires, desire, predicates, Stage.STARTED)
        solve = partial(pattern.solve, seed=desire.bindings) if holds else partial(pattern.solve, given=desire.bindings)
        forecasts = _forecasts(desires, desire, pattern, view)
        ends = any(bool(solve(evaluation).solutions) != holds for _, evaluation in forecasts)
        if (ends and bool(solve(desires.evaluation).solutions) == holds) or view.unknown:
            lookups = [
                lookup
                for lookup in (view.unknown | view.met if ends else view.unknown)
                if any(_is_rival(desires, row, desire, tasks) for row in view.rows(lookup))
            ]
            if lookups:
                return Hold(view, lookups, would_apply=False)
    return None


def _is_rival(desires: Desires, row: ReservationRow, desire: Desire, tasks: Sequence[Task]) -> bool:
    """Return whether a reservation is for a call that is queued, open or stands, and for work like this desire's.

    That is work for the same goal, or a change that its own tasks may make too. So an alarm does not wait for the
    call that would make it needless.
    """
    if not (row.is_brief or row.stage <= Stage.STANDING):
        return False
    family = [holder := desires.get(row.desire), *desires.ancestors(holder)]
    templates = (each for task in _work_ahead(desires, desire, tasks) for each in (task.asserts, task.retracts) if each)
    return any(member.goal.iri == desire.goal.iri for member in family) or any(
        atom.predicate == row.predicate and (is_variable(atom.value) or row.value in (ANY, canonical(atom.value)))
        for template in templates
        for atom in template.atoms
    )


def _premises(desires: Desires, pattern: Pattern) -> Collection[Term | None]:
    return desires.beliefs.inference.premises_of({name for name, _ in pattern.predicates})


def _reserved_in(desires: Desires, pattern: Pattern) -> list[Term]:
    """Return the properties with reservations on which a pattern depends."""
    read = {*(name for name, _ in pattern.predicates), *_premises(desires, pattern)}
    return [name for name in desires.reservations.predicates if None in read or name in read]


def _forecasts(
    desires: Desires, desire: Desire, pattern: Pattern, view: ProjectedWorld
) -> Iterator[tuple[Side, EvaluationContext]]:
    """Yield the sides of a view in which a pattern must be solved, each with what rules would conclude."""
    premises = _premises(desires, pattern)
    fed = [name for name in view.cutoffs if name in premises or None in premises]
    firm = view_for(desires, desire, fed, Stage.STARTED) if fed else None
    for side in SIDES:
        if side != "both" and len(view.sides) < 2:
            break
        yield side, desires.evaluation.over(view.other(side, firm and _with_consequences(desires, firm, view, side)))


def _work_ahead(desires: Desires, desire: Desire, tasks: Sequence[Task]) -> list[Task]:
    """Return these tasks, with those of their subgoals and the rest of the plans above them."""
    ahead = list(tasks)
    for above in desires.ancestors(desire, only_open=True):
        ahead += above.frame.tasks_ahead(desires.plan_of(above)) if above.frame else ()
    if definition := desires.versions.current:
        ahead += definition.tasks_within(task for task in ahead if task.subgoal in definition.goals)
    return ahead


def _with_consequences(desires: Desires, firm: ProjectedWorld, view: ProjectedWorld, side: Side) -> Statements:
    """Return the world with what rules and axioms would conclude from `firm`, and tell `view` what that has met."""
    added, removed = firm.other(side).changes(firm.cutoffs)
    change = desires.beliefs.inference.predict(added, removed)
    derived, withdrawn = set(change.added).difference(added), change.removed - removed
    view.sides |= firm.sides
    view.unknown |= firm.unknown
    view.met |= firm.met if derived or withdrawn else {}
    return Overlay(desires.evaluation.world, [(s, p, canonical(o)) for s, p, o in sorted(derived)], withdrawn)


def steps_in(values: Bindings, differences: list[tuple[str, str]]) -> list[object]:
    """Return what each difference, given as the variables of its new value and its base, adds under these values."""
    return [_step(values.get(new), values.get(base)) for new, base in differences]


def _step(new: Term | None, base: Term | None) -> object:
    """Return what a difference adds. With no number to add it to, it sets a value, which is not the same."""
    if not (new and base) or (after := amount(new)) is None or (before := amount(base)) is None:
        return new
    return _ROUGHLY.subtract(after, before)


def uses_of(
    desires: Desires, plan: Plan, tasks: Sequence[Task], pattern: Pattern
) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the pattern's variables whose values these tasks use, and the new value and base of each difference."""
    everything = tuple(each for task in tasks for each in (task, task.undo) if each)
    used, differences = _uses_in_rdf(plan, everything, pattern)
    passed = passed_variables(desires, everything) & pattern.binds
    return sorted((used | passed) - _unrepeatable(pattern)), differences


@lru_cache(maxsize=1024)
def _uses_in_rdf(plan: Plan, tasks: tuple[Task, ...], pattern: Pattern) -> tuple[set[str], list[tuple[str, str]]]:
    used, found = set[str](), list[tuple[str, str]]()
    for task in tasks:
        differences = differences_of(plan, task)
        found += ((atom.value, base) for atom, base in differences.items() if atom.value in pattern.binds)
        changed = {(atom.subject, atom.predicate) for atom in differences}
        for atom in (atom for template in (task.asserts, task.retracts) if template for atom in template.atoms):
            used |= {atom.subject} if (atom.subject, atom.predicate) in changed else mentioned(atom)
        for other in (task.given, task.wait_for, task.requires):
            used |= other.variables if other and other is not pattern else set()
    return used & pattern.binds, found


@lru_cache(maxsize=1024)
def _unrepeatable(pattern: Pattern) -> set[str]:
    """Return the variables that are different at each solving, such as those from UUID()."""
    names: set[str] = set()
    for bind in (node for node in walk(pattern.tree) if isinstance(node, Bind)):
        calls = {part.name for part in walk(bind) if isinstance(part, Call)}
        if not (calls.isdisjoint(UNREPEATABLE) and names.isdisjoint(mentioned(bind.expression))):
            names.add(bind.variable)
    return names
