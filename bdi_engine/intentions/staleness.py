"""Works out whether what a paused intention has read is still believed, and what must follow if not. It writes nothing.

Patterns are solved again in a view of the world without the changes that are no news to the intention: its own effects,
its subgoals', and those that they waited for.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.approval_checks import acts
from bdi_engine.desires.arguments import ambiguous_arguments, passed_variables
from bdi_engine.desires.availability import steps_in, uses_of
from bdi_engine.desires.coverage import coverage_of, is_quantity
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import why_stopped
from bdi_engine.intentions.history import History, Read, Written, effects_of, history_of, work_for
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.slicing import sources_of
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Atom, Bind, Select, in_scope, mentioned, walk
from bdi_engine.rdf.terms import Term, Triple, is_literal
from bdi_engine.record.vocabulary import Status


class Remedy(Enum):
    """What an intention must do before its next task acts."""

    NONE = auto()
    RENEW = auto()  # take the context's new values, on which nothing that it has done depends
    START_OVER = auto()  # undo its tasks, and choose a plan afresh
    ASK = auto()  # wait for a person, since what it has done cannot be taken back


@dataclass
class Review:
    """The result of checking a paused intention."""

    remedy: Remedy = Remedy.NONE
    changes: dict[str, tuple[Term | None, Term | None]] = field(default_factory=dict)  # each old and new value
    stop: Json | None = None  # where a pattern no longer matches
    solution: Solution | None = None  # of the context, to renew from
    values: Bindings = field(default_factory=dict)  # those that the context gave before
    expected: set[tuple[Term, Term]] = field(default_factory=set)  # the subjects and properties that it saw as before


def review(desires: Desires, desire: Desire) -> Review:
    """Check an intention that has paused, and whose next task is about to act. An undo is never held back."""
    frame, plan = desire.frame, desires.plan_of(desire)
    if not frame or frame.unwinding or frame.call or desire.ending or not (task := frame.task(plan)):
        return Review()
    history = list(history_of(desires, desire, frame, plan))
    context, ahead = history[0], frame.tasks_ahead(plan)
    assert isinstance(context, Read)
    evaluation, expected = _without_expected(desires, desire, context, history[1:])
    solutions = _solve(desires, plan.context, evaluation, context.given)
    is_ambiguous = not plan.order_by and ambiguous_arguments(desires, ahead, solutions)
    solution = None if is_ambiguous else _most_like(context.values, solutions)
    changes = _changes(plan, desire, context.values, solution.named) if solution else {}
    renewal = Review(Remedy.RENEW, changes, None, solution, context.values, expected)
    arguments = passed_variables(desires, [task]).union(task.opens if acts(task) else ())
    is_shared = solution is not None and all(is_shared_figure(desires, [desire], *item) for item in changes.items())
    outdated = set() if is_shared or not solution else _outdated(desires, desire, context, solution)
    was_approved = any(plan.tasks[done.step].needs_approval for done in frame.completed)
    is_built_on = (was_approved and not is_shared) or _has_read(desires, history[1:], outdated)
    can_renew = not (frame.stalled or is_built_on) and changes.keys().isdisjoint(_used(desires, frame, plan))
    under_way = list(_with_subgoals(desires, desire))

    if any(member.has_standing_call or (member.frame and member.frame.call) for member in under_way) or frame.stalled:
        stale = _unbelieved(desires, desire, history, arguments)
        return stale if stale.changes else renewal if changes and is_shared and can_renew else Review()

    needed = passed_variables(desires, ahead).union(arguments, *(each.variables for each in ahead))
    stale = _unbelieved(desires, desire, history, needed, first=1)
    if solution and can_renew and not stale.changes:
        has_worked = bool(frame.completed or frame.subgoal)
        if is_shared or (has_worked and _is_still_chosen(desire, plan, evaluation)):
            return renewal
    relied_on = _unbelieved(desires, desire, history, needed).changes
    if not (relied_on or any(map(acts, plan.tasks[frame.step :]))):
        return Review()  # with no call to come, the context matters only as the source of what is written down
    stale.changes |= changes
    if solution is None:
        stale.changes |= relied_on
        stale.stop = why_stopped(desires.beliefs, evaluation, context.pattern, context.given)
    if _can_start_over(desires, frame, plan, stale.changes.keys(), outdated):
        stale.remedy = Remedy.START_OVER
    return stale


def served_by(desires: Desires, desire: Desire) -> Iterator[Desire]:
    """Yield a desire, and those above it for as long as each is the only reason for the one below."""
    yield desire
    if desire.only_for_parents and len(desire.parents) == 1 and not (desire.frame and desire.frame.unwinding):
        parent = desires.get(desire.parents[0])
        if parent.frame and parent.frame.subgoal == desire.iri:
            yield from served_by(desires, parent)


def _with_subgoals(desires: Desires, desire: Desire) -> Iterator[Desire]:
    yield desire
    if desire.frame and desire.frame.subgoal and not desire.frame.reuses:
        yield from _with_subgoals(desires, desires.get(desire.frame.subgoal))


# What has changed


def _solve(desires: Desires, pattern: Pattern, evaluation: EvaluationContext, given: Bindings) -> list[Solution]:
    """Return a pattern's solutions, without those that rest on a conflict."""
    solutions = pattern.solve(evaluation, given).solutions
    return [one for one in solutions if not desires.beliefs.current.rests_on_conflict([one])]


def _most_like(values: Bindings, solutions: list[Solution]) -> Solution | None:
    def likeness(solution: Solution) -> tuple[int, int]:
        same = [term for name, term in values.items() if _equal(term, solution.bindings.get(name))]
        return sum(not is_literal(term) for term in same), len(same)

    return max(by_text(solutions), key=likeness, default=None)


def _equal(one: Term | None, other: Term | None) -> bool:
    return one == other or bool(one and other and normal_form(one) == normal_form(other))


def _changes(plan: Plan, desire: Desire, old: Bindings, new: Bindings) -> dict[str, tuple[Term | None, Term | None]]:
    """Return the values that differ, apart from those that differ at every reading, such as the time."""
    names = coverage_of(plan, desire.goal.for_each).steady(old | new).keys() - desire.bindings.keys()
    return {name: (old.get(name), new.get(name)) for name in sorted(names) if not _equal(old.get(name), new.get(name))}


def is_shared_figure(desires: Desires, members: Iterable[Desire], name: str, terms: Iterable[Term | None]) -> bool:
    """Whether a value is a figure that these desires share with others, such as a balance, and not their own."""
    own = (coverage_of(desires.plan_of(member), member.goal.for_each).variables for member in members)
    return all(term and is_quantity(term) for term in terms) and not any(name in names for names in own)


def _outdated(desires: Desires, desire: Desire, context: Read, solution: Solution) -> set[Triple]:
    """Return what the context read about the desire's things, of each property that now has other values."""
    read = context.all_statements(desires.record.journal)
    places = {one[:2] for one in read ^ set(solution.statements)}
    coverage = coverage_of(desires.plan_of(desire), desire.goal.for_each)
    return {one for one in read if one[:2] in places and coverage.covers(one, context.values)}


def _has_read(desires: Desires, history: History, statements: set[Triple]) -> bool:
    reads = (event for event in history if statements and isinstance(event, Read))
    return any(not statements.isdisjoint(read.all_statements(desires.record.journal)) for read in reads)


def _unbelieved(desires: Desires, desire: Desire, history: History, names: set[str], first: int = 0) -> Review:
    """Find those of these values that their patterns would no longer give, whatever has become of their conditions."""
    assert desire.frame
    found, bindings, plan = Review(Remedy.ASK), desire.frame.bindings, desires.plan_of(desire)
    for place, match in list(enumerate(history))[first:]:
        if not (isinstance(match, Read) and match.is_in_scope):
            continue
        read = (names & match.pattern.binds) - match.given.keys()
        if place and _still_holds_for_differences(desires, desire, match, history[place + 1 :]):
            read &= {*uses_of(desires, plan, desire.frame.tasks_ahead(plan), match.pattern)[0]}
        if old := {name: term for name, term in match.values.items() if name in read and bindings.get(name) == term}:
            figures = frozenset(name for name, term in match.values.items() if is_quantity(term))
            sources = sources_of(match.pattern, frozenset(old), frozenset(match.given), figures)
            evaluation = _without_expected(desires, desire, match, history[place + 1 :])[0]
            now = _most_like(old, _solve(desires, sources, evaluation, match.given))
            new = {name: term for name, term in now.named.items() if name in old} if now else {}
            if changes := _changes(plan, desire, old, new):
                found.changes |= changes
                found.stop = found.stop or why_stopped(desires.beliefs, evaluation, sources, match.given)
    return found


def _still_holds_for_differences(desires: Desires, desire: Desire, match: Read, since: History) -> bool:
    """Return whether a pattern gave the tasks ahead a difference to apply, and would still give them the same."""
    assert desire.frame
    plan = desires.plan_of(desire)
    if not (differences := uses_of(desires, plan, desire.frame.tasks_ahead(plan), match.pattern)[1]):
        return False
    solutions = _solve(desires, match.pattern, _without_expected(desires, desire, match, since)[0], match.given)
    return steps_in(match.values, differences) in (steps_in(one.bindings, differences) for one in solutions)


# What is no news


def _without_expected(
    desires: Desires, desire: Desire, match: Read, since: History
) -> tuple[EvaluationContext, set[tuple[Term, Term]]]:
    """Return the world with the intention's own and awaited changes since a match taken back, and where those were."""
    world, functional, read = desires.beliefs.world, desires.beliefs.current.functional, set(match.statements)
    gone = {statement for statement in read if statement not in world}
    effects = [event for event in since if isinstance(event, Written)]
    asserted, retracted = {one for e in effects for one in e.asserted}, {one for e in effects for one in e.retracted}
    restored, hidden, places = gone & retracted, asserted - read, set[tuple[Term, Term]]()
    for s, p, o in asserted - retracted:
        if p not in functional:
            continue
        if (s, p, o) in world or (is_quantity(o) and s not in desire.key):  # others may spend what it has left
            places.add((s, p))
        else:
            restored -= {one for one in gone if one[:2] == (s, p)}
    assert desire.frame
    passed = passed_variables(desires, desire.frame.tasks_ahead(desires.plan_of(desire)))
    for wait in (event for event in since if isinstance(event, Read) and event.is_awaited):
        # A wait that ends because an argument was corrected does not excuse a call with the old one.
        guarded = _leading_to(match, passed, wait.pattern.variables & wait.given.keys())
        for place in {one[:2] for one in (*gone, *wait.statements) if match.pattern.touched_by({one[1]})}:
            if not guarded.touched_by({place[1]}) and _waited_for(
                desires, wait, place, [one for one in read if one[:2] == place]
            ):
                hidden.update(one for one in wait.statements if one[:2] == place and one not in read)
                places.update([place] if place[1] in functional or any(one[:2] == place for one in gone) else ())
    restored.update(one for one in gone if one[:2] in places)
    hidden.update(one for place in places for one in world.match(*place, None) if one not in read)
    evaluation = desires.evaluation
    return evaluation.over(Overlay(evaluation.world, restored, hidden)), {one[:2] for one in (*restored, *hidden)}


def _leading_to(match: Read, names: set[str], apart_from: Collection[str]) -> Pattern:
    """Return the triple patterns that lead to these variables' values, other than by way of the excepted ones."""
    parts = [part for part in walk(match.pattern.tree) if isinstance(part, Atom | Bind | Select)]
    needed, atoms = set(names), set[Atom]()
    for part in parts * len(parts):
        gives = [part.value] if isinstance(part, Atom) else in_scope(part)
        if needed.intersection(gives).difference(match.given, apart_from):
            needed |= mentioned(part)
            atoms.update([part] if isinstance(part, Atom) else ())
    return Pattern(" ".join(sorted(map(sparql, atoms))), {})


def _waited_for(desires: Desires, wait: Read, place: tuple[Term, Term], before: list[Triple]) -> bool:
    """Return whether a wait would not have ended, had one property of one subject stayed as it was."""
    evaluation = desires.evaluation

    def ends_with(statements: Collection[Triple]) -> bool:
        then = Overlay(evaluation.world, statements, set(evaluation.world.match(*place, None)))
        return bool(wait.pattern.solve(evaluation.over(then), wait.given).solutions)

    return ends_with(wait.statements) and not ends_with([*before, *(s for s in wait.statements if s[:2] != place)])


# What can be done about it


def _used(desires: Desires, frame: IntentionFrame, plan: Plan) -> set[str]:
    """Return the variables that an intention's work so far depends on."""
    done, task = [plan.tasks[one.step] for one in frame.completed], plan.tasks[frame.step]
    names = passed_variables(desires, done).union(*(each.variables for each in done))
    names.update(name for each in (*done, task) if each.given for name in each.given.variables)
    names.update(task.wait_for.variables if task.wait_for else ())
    if frame.subgoal:
        names.update(desires.get(frame.subgoal).goal.for_each, task.requires.variables if task.requires else ())
    return names


def _is_still_chosen(desire: Desire, plan: Plan, evaluation: EvaluationContext) -> bool:
    """Return whether a fresh choice would take the same plan, with no judgement and no solutions to rank."""
    plans = {one.iri: one for one in desire.goal.plans}
    if desire.goal.guidance or plan.order_by or plan.iri not in plans:
        return False
    earlier = list(plans.values())[: list(plans).index(plan.iri)]
    untried = (one for one in earlier if one.iri not in desire.tried)
    return not any(one.context.solve(evaluation, desire.bindings).solutions for one in untried)


def _can_start_over(
    desires: Desires, frame: IntentionFrame, plan: Plan, changed: Collection[str], outdated: set[Triple]
) -> bool:
    """Return whether a fresh start would repeat nothing and skip no check, and no step was anyone's choice."""
    if frame.episode and (frame.episode.is_draft or frame.episode.failures):
        return False
    steps = [(plan.tasks[done.step].undo, done.action, done.subgoal) for done in frame.completed]
    for undo, action, iri in [*steps, (None, None, frame.subgoal)]:
        subgoal = desires.get(iri) if iri else None
        work = [*(effects_of(desires, action) if action else ()), *(work_for(desires, subgoal) if subgoal else ())]
        if not all(_takes_back(undo, event) for event in work if isinstance(event, Written)):
            return False
        # An achieved subgoal is not pursued again for the same key, so it would never see the new values.
        is_kept = subgoal and subgoal.status in (Status.ACHIEVED, Status.FAILED) and not undo
        if is_kept and subgoal and subgoal.bindings.keys().isdisjoint(changed) and _has_read(desires, work, outdated):
            return False
    return True


def _takes_back(undo: Task | None, effects: Written) -> bool:
    """Return whether there is an undo, and it sets again every figure that the effects have moved."""
    moved = {one[:2] for one in effects.asserted if is_quantity(one[2])} & {one[:2] for one in effects.retracted}
    return undo is not None and (bool(undo.subgoal) or {place[1] for place in moved} <= undo.writes)
