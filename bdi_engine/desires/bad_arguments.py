"""Finds the bad values that calls would be given.

An intention keeps the values that it has read. So they are checked when a pattern binds them, while mending the data
can still help.
"""

from collections.abc import Container, Iterable, Iterator

from bdi_engine.definition.model import Task
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import BadValue, Solution, bad_values
from bdi_engine.rdf.patterns.scope import Doubt
from bdi_engine.rdf.patterns.values import is_unfit


def bad_arguments(
    desires: Desires, tasks: Iterable[Task], solution: Solution, kept: Container[str] = ()
) -> list[BadValue]:
    """Return the solution's bad values that these tasks would pass on. `kept` variables can no longer change."""
    unfit = {n: term for n, term in solution.bindings.items() if term[0] == '"' and is_unfit(term) and n not in kept}
    if not unfit:
        return []
    terms = tuple(unfit[name] for name in _taken_as_values(desires, tasks) if name in unfit)
    return bad_values((*solution.statements, Doubt(terms)))


def _taken_as_values(desires: Desires, tasks: Iterable[Task]) -> Iterator[str]:
    """Yield the variables that the actions of these tasks, their undos and their subgoals take, other than as text."""
    signatures, queue = desires.record.header.get("actions", {}), list(tasks)
    for task in queue:
        signature = signatures.get(task.call, {})
        yield from (f"?{name}" for name in signature.get("takes", ()) if name not in signature.get("as_text", ()))
        goal = desires.goals.get(task.subgoal or "")
        inner = [task.undo, *(step for plan in (goal.plans if goal else ()) for step in plan.tasks)]
        queue += [step for step in inner if step and step not in queue]
