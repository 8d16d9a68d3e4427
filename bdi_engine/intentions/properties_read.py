"""Tells which properties the agent's conditions depend on, so that nothing is reserved that nobody would look at."""

from collections.abc import Iterable
from functools import cached_property

from bdi_engine.definition.model import Goal, Task
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.terms import Term


class PropertiesRead:
    """What the watched goals and their plans read, also by way of inference. In its sets, None stands for all."""

    def __init__(self, desires: Desires) -> None:
        self._desires, self._beliefs = desires, desires.beliefs

    def matters(self, predicate: Term, is_calling: bool) -> bool:
        """Return whether others would look at a reservation of this property.

        `is_calling`: its holder has a call that is queued, open or stands.
        """
        if predicate in self._by_plans or None in self._by_plans or predicate[0] == "?":
            return True
        definition = self._desires.versions.current
        return is_calling and (
            predicate in self._beliefs.current.functional
            or bool(definition and definition.shapes)
            or not self._by_goals.isdisjoint((predicate, None))
        )

    def sees(self, tasks: Iterable[Task], is_calling: bool) -> bool:
        """Return whether anything that these tasks write `matters`."""
        return any(self.matters(name, is_calling) for task in tasks for name in task.writes)

    def tests(self, predicate: Term) -> bool:
        """Return whether any condition asks more of a property than whether it has a value."""
        return predicate in self._tested or None in self._tested

    @cached_property
    def _by_plans(self) -> set[Term | None]:
        goals = self._desires.watched_goals()
        return self._depended_on(one for goal in goals for one in (*_contexts(goal), *_of_tasks(goal)))

    @cached_property
    def _by_goals(self) -> set[Term | None]:
        return self._depended_on(one for goal in self._desires.watched_goals() for one in _conditions(goal))

    @cached_property
    def _tested(self) -> set[Term | None]:
        tested = self._beliefs.inference.premises_of(self._by_plans | self._by_goals)
        for goal in self._desires.watched_goals():
            tested.update(*(one.tested_properties(goal.for_each) for one in (*_conditions(goal), *_contexts(goal))))
            tested.update(*(one.tested_properties(one.variables) for one in _of_tasks(goal)))  # any may be given
        return tested

    def _depended_on(self, patterns: Iterable[Pattern]) -> set[Term | None]:
        names = {name for pattern in patterns for name, _ in pattern.predicates}
        return names | self._beliefs.inference.premises_of(names)


def _conditions(goal: Goal) -> list[Pattern]:
    return [pattern for pattern in (goal.when, goal.achieved) if pattern]


def _contexts(goal: Goal) -> list[Pattern]:
    return [plan.context for plan in goal.plans]


def _of_tasks(goal: Goal) -> list[Pattern]:
    tasks = [task for owner in (*goal.plans, goal.learning) if owner for task in owner.tasks]
    return [pattern for task in tasks for pattern in (task.wait_for, task.requires) if pattern]
