"""Finds the variables that tasks pass on as arguments, and checks that a pattern's solutions agree on them."""

from collections.abc import Iterable, Mapping, Sequence

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Definition, Task
from bdi_engine.desires.desire import Json
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import XSD, Term
from bdi_engine.record.record import Record


def record_signatures(record: Record, definition: Definition, actions: Mapping[str, Action]) -> None:
    """Store what each action takes and returns, and its limits, for the commands that do not import the actions."""
    tasks = [task for goal in definition.goals.values() for plan in goal.plans for task in plan.tasks_and_undos]
    tasks += [task for goal in definition.goals.values() if goal.learning for task in goal.learning.tasks]
    used = set[str]().union(*(task.variables for task in tasks), *(one.signature.takes for one in actions.values()))
    record.header["actions"] = {
        name: {
            "takes": list(action.parameters),
            "values": action.value_types,
            "returns": dict.fromkeys(sorted(action.signature.mentions & used - action.signature.takes), XSD.string)
            | action.result_types,
            "policy": {
                "concurrency": action.policy.concurrency,
                "batch": action.policy.batch,
                "retries": action.policy.retries,
                "rate": (rate := action.policy.rate) and [rate.calls, rate.seconds],
            },
        }
        for name, action in actions.items()
    }


def parameter_names(record: Record, action: str | None) -> list[str]:
    """Return an action's parameters in the order of its function, without question marks."""
    return list(record.header.get("actions", {}).get(action or "", {}).get("takes", ()))


def policy_of(record: Record, action: str) -> Json:
    """Return an action's `concurrency`, `retries` and `rate` as of the last run, or nothing if it is unknown."""
    return dict(record.header.get("actions", {}).get(action, {}).get("policy", {}))


def result_types(record: Record, action: str | None) -> dict[str, Term]:
    """The variables that an action is known to return, each with its datatype. An undeclared one is text."""
    return dict(record.header.get("actions", {}).get(action or "", {}).get("returns", {}))


def passed_variables(desires: Desires, tasks: Iterable[Task]) -> set[str]:
    """The variables that these tasks give to an action, a subgoal or a message."""
    names: set[str] = set()
    for task in tasks:
        subgoal = desires.goals.get(task.subgoal or "")
        given = {f"?{name}" for name in parameter_names(desires.record, task.call)}
        given.update(subgoal.for_each if subgoal else (), task.send.reads if task.send else ())
        names |= given.difference(task.opens if task.uses else ())
    return names


def ambiguous_arguments(desires: Desires, tasks: Sequence[Task], solutions: Sequence[Solution]) -> list[str]:
    """Return the variables on which the solutions differ, if these tasks pass them on or look arguments up by them."""
    if len(solutions) < 2:
        return []
    bound = {name for solution in solutions for name in solution.named}
    needed: set[str] = set()
    for task in reversed(tasks):
        needed |= passed_variables(desires, filter(None, (task, task.undo)))
        for pattern in (task.undo and task.undo.requires, task.requires, task.wait_for, task.given):
            if pattern and not needed.isdisjoint(pattern.binds - bound):
                needed |= pattern.variables
    return [
        name
        for name in sorted(needed & bound)
        if len({(term := solution.bindings.get(name)) and identity(term) for solution in solutions}) > 1
    ]
