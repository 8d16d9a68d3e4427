"""Questions about a step: which variables it sees, which calls it would repeat, and what a person may call it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Definition, Goal, Plan, Task
from bdi_engine.definition.topics.learning import AGAIN, STOP
from bdi_engine.desires.desire import Desire, IntentionFrame, key_in
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.journal.schema import Completed
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import in_scope, mentioned
from bdi_engine.rdf.terms import Term, text_of


def inherited(
    definition: Definition, goal: Goal, task: Task, actions: Mapping[str, Action], known: Bindings
) -> Bindings:
    """Return the plan's values that a task with eng:uses sees: the key, and those that it mentions.

    A variable that only a call's eng:assert mentions is left for that call to give.
    """
    names = (replace(task, asserts=None) if task.call else task).variables | parameters_of(task, actions)
    names.update(definition.goals[task.subgoal].for_each if task.subgoal else ())
    names.difference_update(task.opens, [task.send.name] if task.send else ())
    return {name: term for name, term in known.items() if name in names or name in goal.for_each}


def parameters_of(task: Task, actions: Mapping[str, Action]) -> frozenset[str]:
    return actions[task.call].signature.takes if task.call and task.call in actions else frozenset()


@lru_cache(maxsize=1024)
def precondition(task: Task) -> Pattern | None:
    """Return a task's eng:requires, without the parts that need a value still to come from a model or a wait."""
    if task.requires is None:
        return None
    missing = set(task.requires.reads & {*task.opens, *(task.wait_for.binds if task.wait_for else ())})
    if not missing:
        return task.requires
    kept = []
    for element in task.requires.tree.elements:
        if missing.isdisjoint(mentioned(element)):
            kept.append(element)
        else:
            missing.update(name for name in in_scope(element) if name in task.requires.computed)
    return Pattern(" ".join(map(sparql, kept)), {})


@lru_cache(maxsize=1024)
def acts_of(definition: Definition, task: Task, *, standing: bool) -> frozenset[str]:
    """Return the calls and messages that a task or its subgoal could make.

    With `standing`, harmless ones are left out.
    """
    return _own_acts(definition.tasks_within([task], but_harmless=standing))


def _own_acts(tasks: Iterable[Task]) -> frozenset[str]:
    acts = (act for t in tasks for act in (t.call, t.send and t.send.stands and replace(t.send, name=None).normal_form))
    return frozenset(act for act in acts if act)


def standing_like(definition: Definition, task: Task, plan: Plan, frame: IntentionFrame) -> list[Completed]:
    """The completed steps whose standing call a task would make again, even if it calls itself harmless.

    For an undo only later steps count, one of which may have done its work.
    """
    acts, first = acts_of(definition, task, standing=False), 0 if frame.undoing is None else frame.undoing + 1
    return [
        done
        for done in frame.completed[first:]
        if done.standing and acts & acts_of(definition, plan.tasks[done.step], standing=True)
    ]


def is_a_parents_call(desires: Desires, desire: Desire, task: Task) -> bool:
    """Whether a plan that needs this subgoal has made the task's call for the same things, or is yet to."""
    if task.repeats or not desire.parents:
        return False
    ancestors = desires.ancestors(desire)
    goals = {member.goal.iri for member in (desire, *ancestors)}
    definition = desires.versions[version_of(desires, desire)]
    acts = _own_acts(definition.tasks_within([task], but_chosen=True))
    return any(acts & _own_acts(_kept_for(desires, parent, desire, goals)) for parent in ancestors)


def _kept_for(desires: Desires, parent: Desire, desire: Desire, line: set[Term]) -> Iterator[Task]:
    """Yield the tasks whose calls a parent makes for the same things, itself or through a subgoal outside `line`."""
    if not (frame := parent.frame):
        return
    definition, tasks, things = desires.versions[frame.version], desires.plan_of(parent).tasks, set(desire.key)
    made = [(tasks[done.step], done) for done in frame.completed if done.standing]
    for task, done in (*made, *((task, None) for task in tasks[frame.step :])):
        if set(parent.key) == things and not task.may_remain:
            yield task
        if task.subgoal and task.subgoal not in line:
            key = key_in(definition.goals[task.subgoal], done.bindings if done else frame.bindings)
            if set(parent.key if key is None else key) == things:
                # A later subgoal's model will keep clear of this one's calls by itself.
                yield from definition.tasks_within([task], but_harmless=True, but_chosen=done is None)[1:]


def version_of(desires: Desires, desire: Desire) -> Term:
    """Return the version of the agent file that governs a desire's next step."""
    current: Term = desires.version_of(desire) or desires.record.header["definition"]
    return desire.frame.version if desire.frame else current


def step_named(desires: Desires, desire: Desire, name: str) -> Term | None:
    """Return the IRI of the task that a person names, or AGAIN, or None for "stop". Raises InputError."""
    definition, frame = desires.versions[version_of(desires, desire)], desire.frame
    learning = definition.goals[desire.goal.iri].learning
    tasks = learning.tasks if learning and not (frame and frame.turn) else ()
    for task in tasks:
        if name in (task.name, task.label, shorten(task.iri, definition.prefixes), text_of(task.iri)):
            if task.opens:
                raise InputError(f"{printable(name)} has open arguments, which only a model can give.")
            return task.iri
    if name not in (words := non_task_answers(desire)):
        names = [*(task.name for task in tasks if not task.opens), *words]
        hint = did_you_mean(name, names)
        raise InputError(f"{printable(name)} is not a step to choose{hint}. There are: {', '.join(names)}.")
    return None if name == STOP else name


def non_task_answers(desire: Desire) -> tuple[str, ...]:
    """Return the answers that a person may give in place of a task's name."""
    frame = desire.frame
    return (AGAIN, STOP) if frame and frame.episode and frame.episode.rest and not frame.turn else (STOP,)
