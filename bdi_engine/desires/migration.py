"""Carries a store's desires over to a new version of the agent, or refuses one that would repeat or strand work."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bdi_engine.definition.model import AgentFile, Definition, Goal, Task
from bdi_engine.desires.desire import Desire, Key, bindings_for
from bdi_engine.desires.desires import Desires, tracked
from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.tree import Atom, is_variable, walk
from bdi_engine.rdf.terms import RDF, Term, local_name
from bdi_engine.record.vocabulary import BDI, Status

_OPEN = [status for status in Status if not status.ended]


def migrate(desires: Desires, file: AgentFile, previous: Term | None) -> None:
    """Carry desires over to the version just installed. `previous` is the one that it replaces. Raises InputError."""
    header = desires.record.header
    if previous:
        for gone in _gone_goals(desires):
            _refuse_successors(desires, gone, desires.versions[previous], file.actions)
        for goal in desires.goals.values():
            _refuse_unnamed_parts(desires, goal, desires.versions[previous])
        for gone in _gone_goals(desires):
            if (heir := desires.versions.name_now(gone)) in desires.goals:
                _hand_over(desires, gone, desires.goals[heir])
        for part, origin in desires.versions.new_parts:
            _refuse_copy(desires, desires.goals[origin], desires.goals[part])
            desires.share(origin, part)
    if file.actions is not None:
        # Python is no part of a version, so an action can go while the version stays.
        if "action_names" not in header or not file.actions.issuperset(header["action_names"]):
            _refuse_missing_actions(desires, file.actions)
        header["action_names"] = sorted(file.actions)
    desires.save()


def _gone_goals(desires: Desires) -> list[Term]:
    """Return the goals that have desires, and are no longer in the agent file."""
    record = desires.record
    goals = sorted(set(record.definition.subjects(RDF.type, BDI.Goal)) - desires.goals.keys())
    return [goal for goal in goals if any(record.journal.desires.where(goal=goal))]


def _hand_over(desires: Desires, old: Term, heir: Goal) -> None:
    """Move the desires of a renamed goal to its new name."""
    record, marks = desires.record, desires.wait_index
    for row in list(record.journal.desires.where(goal=old)):
        record.journal.desires.update(row.iri, goal=heir.iri)
    for iri in list(marks.holders(tracked(old))):
        marks.relabel(iri, marks.of(iri) - {tracked(old)} | {tracked(heir.iri)})
    record.header.get("retired", {}).pop(old, None)
    desires.drop_duplicates([iri for status in _OPEN for iri in desires.with_status(status)])


class _Work(NamedTuple):
    """What a goal did."""

    goals: list[Goal]  # as it was written at the time
    acts: set[str]
    keys: set[Key]


def _refuse_successors(desires: Desires, gone: Term, previous: Definition, actions: Collection[str] | None) -> None:
    """Refuse a goal that looks like a renaming of one that has acted and is gone, if the file does not say so."""
    current, heir = desires.versions.current, desires.versions.name_now(gone)
    assert current
    others = _unrelated(desires, gone)
    if not others or not (work := _work_of(desires, gone)).keys:
        return
    # If its action has gone with it, any action that is new may be that one.
    calls = {f"call {name}" for name in actions} if actions is not None else work.acts
    has_lost_action = gone in previous.goals and any(deed.startswith("call ") for deed in work.acts - calls)
    known = {deed for goal in previous.goals.values() for deed in _acts(previous, goal)}
    for goal in others:
        acts = _acts(current, goal)
        if not (work.acts & acts or (has_lost_action and acts & calls - known)):
            continue
        # A goal that already ran beside it, or beside its heir, is no renaming. Only what it wants now can tell.
        before = previous.goals.get(goal.iri)
        is_new = heir not in current.goals and not (before and work.acts & _acts(previous, before))
        key = next((key for key in sorted(work.keys) if _would_take_up(desires, goal, key)), None)
        if key is not None or (is_new and _is_for_the_same_kind(desires, goal, work)):
            raise _refusal(desires, gone, goal, key or min(work.keys), "is no longer in the agent file")


def _refuse_unnamed_parts(desires: Desires, goal: Goal, previous: Definition) -> None:
    """Refuse a goal that is new or changed, and would repeat work that an edit took out of another's `when`."""
    current = desires.versions.current
    assert current
    acts = _acts(current, goal)
    others = [
        other
        for other in _unrelated(desires, goal.iri)
        if _when(other) != _when(previous.goals.get(other.iri)) and acts & _acts(current, other)
    ]
    work = _work_of(desires, goal.iri) if others else _Work([], set(), set())
    earlier = [each for each in work.goals if _when(each) != _when(goal)]
    for key in sorted(work.keys) if earlier else ():
        if not _holds(desires, goal, key) and any(_holds(desires, each, key) for each in earlier):
            for other in others:
                if _would_take_up(desires, other, key):
                    raise _refusal(desires, goal.iri, other, key, "its eng:when now leaves that out")


def _refuse_copy(desires: Desires, origin: Goal, part: Goal) -> None:
    """Refuse a renaming that has left the old goal in the file."""
    current = desires.versions.current
    assert current
    if part.when and _when(part) == _when(origin) and _acts(current, part) & _acts(current, origin):
        one, other = (shorten(goal.iri, desires.record.prefixes()) for goal in (origin, part))
        raise InputError(
            f"By eng:formerly, {one} and {other} were one goal, and both would make its calls for every new thing. "
            "Nothing was changed. Keep one of them, or give each an eng:when of its own."
        )


def _unrelated(desires: Desires, goal: Term) -> list[Goal]:
    """Return the current goals that neither have a goal's history nor say that they are distinct from it."""
    versions = desires.versions
    latest = versions.name_now(goal)
    family, names = {latest, *versions.origins_of(latest)}, {goal, *versions.names_of(latest)}
    return [
        other
        for other in desires.goals.values()
        if family.isdisjoint([other.iri, *versions.origins_of(other.iri)]) and names.isdisjoint(other.distinct_from)
    ]


def _refusal(desires: Desires, acted: Term, other: Goal, key: Key, change: str) -> InputError:
    old, new, *things = (shorten(term, desires.record.prefixes()) for term in (acted, other.iri, *key))
    return InputError(
        f"The goal {old} has acted{' for ' * bool(things)}{', '.join(things)}, and {change}. "
        f"{new} knows nothing of that, and could make the same calls again. Nothing was changed.\n"
        f"If it is the same goal or a part of it, add to the agent file: {new} eng:formerly {old} .\n"
        f"If it is a new goal, which may act for the same things again, add: {new} eng:distinctFrom {old} ."
    )


def _work_of(desires: Desires, gone: Term) -> _Work:
    journal, keys, versions = desires.record.journal, set(), set()
    for desire in journal.desires.where(goal=gone):
        for intention in journal.intentions.where(desire=desire.iri):
            keys.add(tuple(desire.evidence.read()["key"]))
            versions.add(intention.version)
    written = [(desires.versions[version], desires.versions[version].goals[gone]) for version in sorted(versions)]
    return _Work([goal for _, goal in written], set[str]().union(*(_acts(*pair) for pair in written)), keys)


def _acts(definition: Definition, goal: Goal) -> set[str]:
    """Return the calls and messages that a goal may make, and the result that it makes them for."""
    tasks = [*(task for plan in goal.plans for task in plan.tasks), *(goal.learning.tasks if goal.learning else ())]
    tasks = definition.tasks_within(tasks)
    acts = {f"call {task.call}" for task in tasks if task.call}
    acts |= {f"send {local_name(p)}" for task in tasks if task.send for p in _sent_by(task)}
    # An action is often renamed together with its goal.
    result = sorted(map(repr, _local(_asked(goal, goal.achieved))))
    return acts | {f"achieve {result}"} if acts and result else acts


def _sent_by(task: Task) -> Iterator[Term]:
    assert task.send
    return (str(atom.predicate) for template in task.send.parts.values() for atom in template.atoms)


def _when(goal: Goal | None) -> str | None:
    return goal.when.text if goal and goal.when else None


def _holds(desires: Desires, goal: Goal, key: Key) -> bool:
    """Whether a goal's `when` holds for these things."""
    if not goal.when or len(key) != len(goal.for_each):
        return False
    return bool(goal.when.solve(desires.evaluation, seed=bindings_for(goal, key)).solutions)


def _would_take_up(desires: Desires, goal: Goal, key: Key) -> bool:
    """Whether a goal would take these things up for the first time, as the world is."""
    if not _holds(desires, goal, key) or desires.latest_iri(goal, key):
        return False
    return not (goal.achieved and goal.achieved.solve(desires.evaluation, bindings_for(goal, key)).solutions)


def _is_for_the_same_kind(desires: Desires, goal: Goal, work: _Work) -> bool:
    """Return whether a goal could come to want the things that another has acted for.

    It could if its `when` asks the same of them, or asks only for properties that one of those keys has.
    """
    asked, world = _asked(goal, goal.when), desires.beliefs.world
    own = _local(asked)
    if any(own <= other or other <= own for other in (_local(_asked(old, old.when)) for old in work.goals)):
        return True

    def fits(thing: Term, is_subject: bool, predicate: Term, value: Term | None) -> bool:
        kind = value if predicate == RDF.type else None
        return any(world.match(thing, predicate, kind) if is_subject else world.match(None, predicate, thing))

    return any(all(any(fits(thing, *part) for thing in key) for part in asked) for key in work.keys)


def _asked(goal: Goal, pattern: Pattern | None) -> set[tuple[bool, Term, Term | None]]:
    """Return what a pattern asks of the forEach things: whether as the subject, the property, and any fixed value."""
    atoms = (node for node in (walk(pattern.tree) if pattern else ()) if isinstance(node, Atom))
    return {
        (atom.subject in goal.for_each, atom.predicate, None if is_variable(atom.value) else atom.value)
        for atom in atoms
        if isinstance(atom.predicate, str) and not is_variable(atom.predicate)
        if not goal.for_each or atom.subject in goal.for_each or atom.value in goal.for_each
    }


def _local(asked: Iterable[tuple[bool, Term, Term | None]]) -> set[tuple[bool, str, str | None]]:
    """Reduce the result of `_asked` to local names, so that a change of namespace makes no difference."""
    return {(is_subject, local_name(predicate), value and local_name(value)) for is_subject, predicate, value in asked}


def _refuse_missing_actions(desires: Desires, actions: Collection[str]) -> None:
    for iri in sorted(iri for status in _OPEN if desires.count(status) for iri in desires.with_status(status)):
        desire = desires.get(iri)
        if missing := sorted({t.call for t in _tasks_left(desires, desire) if t.call and t.call not in actions}):
            things = ", ".join(shorten(thing, desires.record.prefixes()) for thing in desire.things)
            raise InputError(
                f"The open intention of '{printable(desire.goal.label)}'{f' for {things}' if things else ''} still "
                f"needs the action {printable(' and '.join(missing))}, which is gone. Nothing was changed. "
                "An intention keeps the plan that it began with, so keep the action until it has ended. "
                f"If you renamed it, add to the Python file: {printable(missing[0])} = its_new_name"
            )


def _tasks_left(desires: Desires, desire: Desire) -> list[Task]:
    """Return the tasks that an intention may still run from the version that it began with, undo tasks included."""
    frame = desire.frame
    if not frame or frame.finished:
        return []
    definition, steps = desires.versions[frame.version], desires.plan_of(desire).tasks
    ahead = [] if frame.unwinding else list(steps[frame.step :])
    if frame.episode and (learning := definition.goals[desire.goal.iri].learning):
        ahead += learning.tasks
    done = [steps[each.step] for each in frame.completed if not each.undo_tried]
    tasks = [*ahead, *(task.undo for task in (*ahead, *done) if task.undo)]
    # A subgoal that is still in the agent file is pursued by its current plans.
    retired = (t for t in tasks if t.subgoal and definition.goals[t.subgoal].iri not in desires.goals)
    within = definition.tasks_within(retired)
    return [*tasks, *within, *(task.undo for task in within if task.undo)]
