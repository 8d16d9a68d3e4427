"""What a person is asked to approve: the calls that a plan or a task would make, and all that it read of its thing."""

from collections.abc import Iterable, Sequence

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.arguments import ambiguous_arguments, handed_on, parameter_names, result_types
from bdi_engine.desires.coverage import coverage_of
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import cited, forms_in
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG


def plan_proposal(desires: Desires, desire: Desire, plan: Plan, option: str, context: Solution) -> Json:
    """For a plan that has not begun, with what its tasks would read if they ran now."""
    values, statements = _preview(desires, plan, context)
    shown = _shown(desires, desire, plan, plan.tasks, values, statements)
    fingerprint = digest(option, plan.normal_form, *sorted(covered_by(shown)))
    return {**shown, "plan": plan.iri, "option": option, "fingerprint": fingerprint}


def task_proposal(desires: Desires, desire: Desire, frame: IntentionFrame, task: Task, found: Solution) -> Json:
    """For the next task of an intention. Where what was read earlier has changed, it shows what holds now."""
    plan, world = desires.plan_of(desire), desires.beliefs.world
    coverage, own = coverage_of(plan, desire.goal.for_each), {p for t in plan.tasks[: frame.step] for p in t.writes}
    read = [one for one in _read_so_far(desires, frame) if coverage.covers(one, found.bindings)]
    gone = sorted({statement for statement in read if statement not in world and statement[1] not in own})
    statements = [*filter(world.__contains__, read), *found.statements]
    shown = _shown(desires, desire, plan, (task,), found.named, statements, task)
    shown["statements"] += cited(desires.beliefs, sorted({now for s, p, _ in gone for now in world.match(s, p, None)}))
    name = task.uses or task.iri
    fingerprint = digest(name, repr(task.normal_form), repr(gone), *sorted(covered_by(shown)))
    named = {"plan": plan.iri, "task": task.iri, "option": f"{name} {fingerprint}"}
    return {**shown, **named, "gone": gone, "fingerprint": fingerprint}


def covered_by(proposal: Json) -> set[str]:
    """A digest of each value and statement that it shows, and of each statement's subject and property."""
    values = [(f"?{name}", term) for call in proposal["calls"] for name, term in call["arguments"].items() if term]
    statements = [tuple(row[:3]) for row in proposal["statements"]]
    places = (digest(s, p) for s, p, _ in statements)
    return {*places, *(_digest(*item) for item in (*values, *proposal["values"].items(), *statements))}


def goes_beyond_approval(desires: Desires, desire: Desire, frame: IntentionFrame, task: Task, found: Solution) -> bool:
    """Whether a task of an approved plan has read something that the person who approved it did not see."""
    coverage, approved = coverage_of(desires.plan_of(desire), desire.goal.for_each), set(frame.approved)
    read = frame.names_read | (found.named.keys() - frame.bindings.keys())
    names = (read & (coverage.variables | handed_on(desires, [task]))) - set(desire.goal.for_each)
    if any(_digest(*item) not in approved for item in coverage.steady(found.named).items() if item[0] in names):
        return True
    covered = (statement for statement in found.statements if coverage.covers(statement, found.bindings))
    return any(digest(s, p) in approved and _digest(s, p, o) not in approved for s, p, o in covered)


def _shown(
    desires: Desires,
    desire: Desire,
    plan: Plan,
    tasks: Sequence[Task],
    values: Bindings,
    statements: Iterable[Triple],
    next_task: Task | None = None,
) -> Json:
    coverage = coverage_of(plan, desire.goal.for_each)
    rows = cited(desires.beliefs, dict.fromkeys(statements))
    forms = (desire.frame.forms if desire.frame else {}) | forms_in({"statements": rows})
    known = coverage.steady(values)
    if next_task and desire.frame:  # what is bound already cannot move
        known |= desire.frame.bindings
    known = {name: forms.get(term, term) for name, term in known.items()}
    calls, listed = [], set(desire.goal.for_each)
    for task in (task for task in tasks if task.call):
        later = task.opens if task.uses and not next_task else ()  # such a step is approved when it has its values
        names = [f"?{name}" for name in parameter_names(desires.record, task.call)]
        calls.append({"name": task.call, "arguments": {n[1:]: None if n in later else known.get(n) for n in names}})
        listed.update(name for name in names if name not in later)
    others = {*coverage.variables, *handed_on(desires, tasks), *(next_task.opens if next_task else ())} - listed
    return {
        "calls": calls,
        "values": {name: term for name, term in known.items() if name in others},
        "statements": [row for row in rows if coverage.covers(_statement(row), values)],
    }


def _preview(desires: Desires, plan: Plan, context: Solution) -> tuple[Bindings, list[Triple]]:
    """The context's values and statements, and those of each task's patterns that can be told in advance."""
    values, statements, unknown = context.named, list(context.statements), set[str]()
    for number, task in enumerate(plan.tasks):
        for pattern in filter(None, (task.wait_for, task.requires)):
            is_known = unknown.isdisjoint(pattern.variables) and not task.opens
            found = by_text(pattern.solve(desires.evaluation, values).solutions) if is_known else []
            if found and not ambiguous_arguments(desires, plan.tasks[number:], found):
                values = values | found[0].named
                statements += found[0].statements
            else:
                unknown |= pattern.binds - values.keys()
        later = {*result_types(desires.record, task.call), *([task.send.name] if task.send and task.send.name else ())}
        unknown |= later - values.keys()
    return values, statements


def _read_so_far(desires: Desires, frame: IntentionFrame) -> list[Triple]:
    record = desires.record
    evidence = [record.data(frame.intention, ENG.evidence)]
    evidence += (part for done in frame.completed for part in record.data(done.action, ENG.evidence) or ())
    return [_statement(row) for part in evidence for row in part["statements"]]


def _statement(row: Sequence[Term | None]) -> Triple:
    return str(row[0]), str(row[1]), canonical(str(row[2]))


def _digest(*parts: Term) -> str:
    """The last part counts in its stored form, so that `250.00` for `250.0` asks nobody again."""
    return digest(*parts[:-1], canonical(parts[-1]))
