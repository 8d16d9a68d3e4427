"""Finds the bad values that tasks would run into: in the arguments of calls, and in the check of guardrails.

An intention keeps the values that it has read. So they are checked when a pattern binds them, while mending the data
can still help.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from bdi_engine.definition.annotations import fits
from bdi_engine.definition.model import Task
from bdi_engine.desires.desires import Desires
from bdi_engine.guardrails.effects import blocking_bad_values, violations_of
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.rdf.patterns.pattern import BadValue, Solution, bad_values
from bdi_engine.rdf.patterns.scope import Doubt
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.patterns.values import is_bad, is_unfit
from bdi_engine.rdf.terms import Term, canonical


class Misfit(BadValue):
    """A value that is not of the type that an action takes."""

    _fault: str

    @classmethod
    def of(cls, value: BadValue, fault: str) -> Self:
        misfit = cls(*value)
        misfit._fault = fault
        return misfit

    @property
    def fault(self) -> str:
        return self._fault


def bad_arguments(
    desires: Desires,
    tasks: Sequence[Task],
    solution: Solution,
    kept: Mapping[str, Term] | None = None,
    *,
    is_present: bool = True,
) -> list[BadValue]:
    """Return the bad values that should be mended before these tasks run. `kept` variables can no longer change."""
    values = {name: term for name, term in solution.bindings.items() if name not in kept} if kept else solution.bindings
    found: dict[BadValue, None] = {}
    for action, name, types in _parameters(desires, tasks, values):
        term = values[name]
        if term[0] == '"' and is_unfit(term):
            found |= dict.fromkeys(_located(solution, term))
        elif types and not fits(term, tuple(types), desires.beliefs.zone):
            fault = f"which the action {action} cannot take as {' or '.join(types)}"
            found |= {Misfit.of(value, fault): None for value in _located(solution, term)}
    return list(found) if found or not is_present else _undecided_guardrails(desires, tasks, solution, values)


def _located(solution: Solution, term: Term) -> list[BadValue]:
    """Return a term as bad values, each with the statement of the solution that it came from."""
    return bad_values((*solution.statements, Doubt((term,))))


def _parameters(
    desires: Desires, tasks: Sequence[Task], values: Mapping[str, Term]
) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each action that these tasks, their undos and subgoals give one of the values to, other than as text.

    With it come the variable, and the types that the action takes.
    """
    signatures, queue = desires.record.header.get("actions", {}), [(task, frozenset(values)) for task in tasks]
    for task, names in queue:
        for name, types in signatures.get(task.call or "", {}).get("values", {}).items():
            if name in names and not (task.uses and name in task.opens):
                yield str(task.call), name, types
        inner = [(task.undo, names)] if task.undo else []
        if task.subgoal and (goal := desires.goals.get(task.subgoal)):
            inner += [(step, names.intersection(goal.for_each)) for plan in goal.plans for step in plan.tasks]
        queue += [entry for entry in inner if entry not in queue]


def _undecided_guardrails(
    desires: Desires, tasks: Sequence[Task], solution: Solution, values: Mapping[str, Term]
) -> list[BadValue]:
    """Return the bad values that keep the next effects from being checked. Later ones meet a world not yet known."""
    definition, beliefs = desires.versions.current, desires.beliefs
    if not (definition and definition.shapes):
        return []
    bad = set(filter(is_bad, values.values()))
    task = next((task for task in tasks if task.asserts or task.retracts), None)
    if task is None or not (bad or beliefs.inference.unknown.causes):
        return []
    asserts = task.asserts.fill(solution.bindings, lambda label: f"<bdi:new:{label}>") if task.asserts else []
    retracts = [(s, p, canonical(o)) for s, p, o in task.retracts.fill(solution.bindings)] if task.retracts else []
    if not all(map(well_formed, asserts)):
        return []
    violations = violations_of(beliefs, guardrails_of(definition), asserts, retracts)
    met = tuple(sorted(term for violation in violations for term in violation.unusable & bad))
    return list(
        dict.fromkeys([*bad_values((*solution.statements, Doubt(met))), *blocking_bad_values(beliefs, violations)])
    )
