"""Builds proposals: what a person is asked to approve, with the calls to be made and the statements read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.desires.arguments import ambiguous_arguments, parameter_names, passed_variables, result_types
from bdi_engine.desires.coverage import Coverage, coverage_of, is_quantity
from bdi_engine.desires.desire import Desire, IntentionFrame, Json, bindings_for, key_in
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import MOST_STATEMENTS, cited, forms_in, sample, with_premises
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.patterns.pattern import Pattern, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import Status


@dataclass
class _Preview:
    """What some tasks would do if they ran now."""

    values: Bindings
    statements: list[Triple]  # those that an approval covers
    subgoals: list[Json] = field(default_factory=list)  # what is shown of each of their plans


def plan_proposal(desires: Desires, desire: Desire, plan: Plan, option: str, context: Solution) -> Json:
    """Return the proposal for a plan that has not begun, with what its tasks and subgoals would read now."""
    preview = _preview(desires, desire.goal, plan, context, {desire.goal.iri})
    shown = _shown(desires, desire.goal, plan, preview)
    return {**_signed(shown, preview, option, plan.normal_form), "plan": plan.iri, "option": option}


def task_proposal(
    desires: Desires,
    desire: Desire,
    frame: IntentionFrame,
    task: Task,
    found: Solution,
    replaced: Iterable[Triple],
    *also: str,
) -> Json:
    """Return the proposal for an intention's next task. Its fingerprint covers `also` too.

    Where a statement that the intention read has changed, or is among `replaced`, it shows what holds now.
    """
    plan, world, goal = desires.plan_of(desire), desires.beliefs.world, desire.goal
    coverage, own = coverage_of(plan, goal.for_each), {p for t in plan.tasks[: frame.step] for p in t.writes}
    read = [one for one in read_so_far(desires, frame) if coverage.covers(one, found.bindings)]
    gone = sorted({*replaced, *(statement for statement in read if statement not in world and statement[1] not in own)})
    preview = _Preview(found.named, [*filter(world.__contains__, read)])
    preview.statements += (now for s, p, _ in gone for now in world.match(s, p, None))
    gone = [statement for statement in gone if not is_respelt(desires, statement)]
    for pattern, given in ((plan.context, found.named if plan.order_by else desire.bindings), (task.requires, None)):
        if pattern:
            solutions = pattern.solve(desires.evaluation, frame.bindings if given is None else given).solutions
            preview.statements += _covered(desires, coverage, pattern, solutions)
    preview.subgoals = _subgoal_plans(desires, task, found.named, {goal.iri})
    name = task.uses or task.iri
    text = (name, repr(task.normal_form), repr(gone), *also)
    shown = _signed(_shown(desires, goal, plan, preview, frame), preview, *text)
    return {**shown, "plan": plan.iri, "task": task.iri, "option": f"{name} {shown['fingerprint']}", "gone": gone}


def covered_by(proposal: Json) -> set[str]:
    """Return a digest of each value and statement that a proposal shows, and of each subject and property."""
    values = [(f"?{name}", term) for call in proposal["calls"] for name, term in call["arguments"].items() if term]
    statements = statements_in(proposal)
    places = (digest(s, p) for s, p, _ in statements)
    items = (*values, *proposal["values"].items(), *statements)
    return {*places, *(item_digest(*item) for item in items), *proposal.get("unlisted", ())}


def item_digest(*parts: Term) -> str:
    """Digest a binding or a statement. Values count by what they equal, so `250.00` for `250` needs no approval."""
    return digest(*parts[:-1], normal_form(parts[-1]))


def is_respelt(desires: Desires, old: Triple) -> bool:
    """Whether the world has a statement's value in another spelling, such as `250.00` for `250`."""
    values = (value for _, _, value in desires.beliefs.world.match(old[0], old[1], None))
    return any(value != old[2] and normal_form(value) == normal_form(old[2]) for value in values)


def statements_in(evidence: Json) -> list[Triple]:
    return [(row[0], row[1], canonical(row[2])) for row in evidence.get("statements", ())]


def read_so_far(desires: Desires, frame: IntentionFrame) -> list[Triple]:
    """The statements that an intention's context and completed tasks matched."""
    journal = desires.record.journal
    evidence = [journal.intentions[frame.intention].evidence.read()]
    actions = (journal.actions[done.action] for done in frame.completed)
    evidence += (part for action in actions if action.evidence for part in action.evidence.read())
    return [statement for part in evidence for statement in statements_in(part)]


def _signed(shown: Json, preview: _Preview, *text: str) -> Json:
    """Add what the subgoals show, and two fingerprints: of the whole, and of the `own` part without the subgoals."""
    own, whole = digest(*text, *sorted(covered_by(shown))), _merged(shown, preview.subgoals)
    return {**whole, "own": own, "fingerprint": digest(own, *sorted(covered_by(whole))) if preview.subgoals else own}


def _merged(shown: Json, others: Sequence[Json]) -> Json:
    merged = {
        part: [item for one in (shown, *others) for item in one[part]] for part in ("calls", "statements", "unlisted")
    }
    merged["statements"] = list({tuple(row): row for row in merged["statements"]}.values())
    return {**shown, **merged, "left_out": sum(one["left_out"] for one in (shown, *others))}


def _shown(desires: Desires, goal: Goal, plan: Plan, preview: _Preview, frame: IntentionFrame | None = None) -> Json:
    """Return the calls, values and statements to show for a whole plan or, with a `frame`, for its next task."""
    coverage, next_task = coverage_of(plan, goal.for_each), frame.task(plan) if frame else None
    tasks, statements = (next_task,) if next_task else plan.tasks, sorted(set(preview.statements))
    rows = cited(desires.beliefs, sample(statements, MOST_STATEMENTS))
    forms = (frame.forms if frame else {}) | forms_in({"statements": rows, "values": preview.values}, plan.context)
    known = coverage.steady(preview.values) | (frame.bindings if frame else {})  # what is bound already cannot move
    known = {name: forms.get(term, term) for name, term in known.items()}
    calls, listed = [], set(goal.for_each)
    for task in (task for task in tasks if task.call):
        later = task.opens if task.uses and not next_task else ()  # such a step is approved when it has its values
        names = [f"?{name}" for name in parameter_names(desires.record, task.call)]
        calls.append({"name": task.call, "arguments": {n[1:]: None if n in later else known.get(n) for n in names}})
        listed.update(name for name in names if name not in later)
    others = {*coverage.variables, *passed_variables(desires, tasks), *(next_task.opens if next_task else ())} - listed
    # What a statement follows from is shown beneath it. A figure of another thing there may be a shared balance.
    things, written = {known.get(name) for name in goal.for_each}, {p for task in plan.tasks for p in task.writes}
    premises = set(with_premises(desires.beliefs, statements)).difference(statements)
    unlisted = [(s, p, o) for s, p, o in premises if p not in written and (s in things or not is_quantity(o))]
    unlisted += statements if len(rows) < len(statements) else ()
    return {
        "calls": calls,
        "values": {name: term for name, term in known.items() if name in others},
        "statements": rows,
        "left_out": len(statements) - len(rows),
        "unlisted": [digest(*map(" ".join, sorted(unlisted)))] if unlisted else [],
    }


def _preview(desires: Desires, goal: Goal, plan: Plan, context: Solution, callers: set[Term]) -> _Preview:
    """The context's values and statements, and those of each task's patterns that can be told in advance."""
    coverage, unknown, solutions = coverage_of(plan, goal.for_each), set[str](), [context]
    if not plan.order_by:  # each of an invoice's lines was read, not only the first
        solutions += plan.context.solve(desires.evaluation, {n: context.bindings[n] for n in goal.for_each}).solutions
    preview = _Preview(context.named, _covered(desires, coverage, plan.context, solutions))
    for number, task in enumerate(plan.tasks):
        for pattern in filter(None, (task.wait_for, task.requires)):
            is_known = unknown.isdisjoint(pattern.variables) and not task.opens
            found = by_text(pattern.solve(desires.evaluation, preview.values).solutions) if is_known else []
            if found and not ambiguous_arguments(desires, plan.tasks[number:], found):
                preview.values = preview.values | found[0].named
                preview.statements += _covered(desires, coverage, pattern, found)
            else:
                unknown |= pattern.binds - preview.values.keys()
        preview.subgoals += _subgoal_plans(desires, task, coverage.steady(preview.values), callers)
        later = {*result_types(desires.record, task.call), *([task.send.name] if task.send and task.send.name else ())}
        unknown |= later - preview.values.keys()
    return preview


def _subgoal_plans(desires: Desires, task: Task, values: Bindings, callers: set[Term]) -> list[Json]:
    """What is shown of each plan that applies to a task's subgoal. Calls are listed if it is the one to be taken."""
    goal, evaluation = desires.goals.get(task.subgoal or ""), desires.evaluation
    if goal is None or goal.iri in callers or (key := key_in(goal, values)) is None:
        return []
    given, last, shown = bindings_for(goal, key), desires.latest(goal, key), list[Json]()
    is_done = last and last.status is Status.ACHIEVED and not (last.undone or goal.repeats)
    if is_done or (goal.achieved and goal.achieved.solve(evaluation, given).solutions):
        return []
    for plan in goal.plans:
        solutions = by_text(plan.context.solve(evaluation, given).solutions)
        for first in (plan.order_by.sort(evaluation, solutions)[0] if plan.order_by else solutions)[:1]:
            preview = _preview(desires, goal, plan, first, {*callers, goal.iri})
            one = _merged(_shown(desires, goal, plan, preview), preview.subgoals)
            shown.append({**one, "calls": []} if shown or goal.guidance else one)
    return shown


def _covered(desires: Desires, coverage: Coverage, pattern: Pattern, solutions: Sequence[Solution]) -> list[Triple]:
    matched = [one for found in solutions for one in coverage.covered_in(found)]
    return [*matched, *(one for found in solutions for one in coverage.witnesses(desires.evaluation, pattern, found))]
