"""Follows a change of a shared number to the keys and desires whose thresholds it crosses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.availability import forecasts_for, uses_of
from bdi_engine.desires.coverage import coverage_of
from bdi_engine.desires.desire import Desire, key_in
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.thresholds import Seed, Threshold, ThresholdIndex
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.block import Step
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.shared_numbers import SharedNumber, shared_numbers
from bdi_engine.rdf.patterns.sites import Site
from bdi_engine.rdf.terms import Term

COSTLY = 16  # rows or desires for each changed statement, above which an index pays


@dataclass
class Watch:
    """Finds what one change means for one pattern, by its threshold indexes where it has any."""

    desires: Desires
    goal: Goal
    pattern: Pattern
    given: frozenset[str]
    both: EvaluationContext
    delta: Delta
    indexes: dict[Step, ThresholdIndex]

    def seeds(self, site: Site, *, gains: bool) -> Iterator[Bindings]:
        """Return those of a site's seeds that `crossed` has not answered for."""
        seeds, index = site.seeds(self.both, self.delta, gains=gains), self.indexes.get(site.outermost)
        return (seed for seed in seeds if not index.has_followed(self.delta, seed)) if index else seeds

    def all_seeds(self, *, gains: bool) -> Iterator[Bindings]:
        sites = self.pattern.sites_touched(self.delta, self.given)
        return (seed for site in sites for seed in self.seeds(site, gains=gains))

    def _crossed(self, thresholds: Callable[[SharedNumber, Any], Iterable[Threshold]]) -> set[Any]:
        now = self.desires.evaluation
        return set().union(*(index.crossed(now, self.both, self.delta, thresholds) for index in self.indexes.values()))

    def _unindexed(self, cost: int) -> Iterator[SharedNumber]:
        """Yield the shared numbers that have just changed and have no index, if the change has cost too much."""
        if cost > COSTLY:
            sites = self.pattern.sites_touched(self.delta, self.given)
            read = {name for site in sites for name in site.predicates}
            if cost > COSTLY * sum(len(self.delta.triples(name, added=True)) for name in read):
                written = _written(tuple(self.desires.goals.values()))
                numbers = shared_numbers(self.pattern, self.given, frozenset(self.goal.for_each), written)
                steps = {site.outermost for site in sites}.difference(self.indexes)
                yield from (number for step, number in numbers.items() if step in steps)


class GoalWatch(Watch):
    """The `Watch` of a goal's `when`."""

    def crossed(self) -> list[Bindings]:
        """Return the seeds of the solutions that the change may have made or ended by crossing a threshold."""
        return list(map(dict, sorted(self._crossed(self._thresholds)))) if self.indexes else []

    def note_cost(self, rows: int) -> None:
        goal = self.goal
        if goal.schedule:
            return
        for number in self._unindexed(rows):
            formulas = (formula.reads for formula in (goal.urgency, goal.deadline) if formula)
            if number.dependents.isdisjoint(set(goal.for_each).union(*formulas)):
                self.indexes[number.step] = ThresholdIndex(number, [()], 2 * self.desires.beliefs.current.size)
                self.desires.thresholds.of_seeds[self.pattern] = self.indexes

    def _thresholds(self, number: SharedNumber, seed: Seed) -> Iterator[Threshold]:
        evaluation, matched = self.desires.evaluation, self.pattern.matched - number.dependents
        for row, owner, level in _levels(number, evaluation, [evaluation], {}, dict(seed)):
            names = self.goal.for_each if key_in(self.goal, row) is not None else matched.intersection(row)
            yield tuple(sorted((name, row[name]) for name in names)), owner, level


@dataclass
class DesireWatch(Watch):
    """The `Watch` of a plan's context, or of a task's eng:waitFor, for the desires that have one of some marks."""

    marks: Sequence[str]
    plan: Plan | None = None  # whose context it is
    marks_if_applicable: Sequence[str] = ()

    def crossed(self) -> set[Term]:
        """Return the desires whose thresholds the change has crossed."""
        found = self._crossed(self._thresholds) if self.indexes else set()
        return {iri for iri in found if self.desires.wait_index.has_any(iri, self.marks)}

    def note_cost(self, woken: int) -> None:
        for number in self._unindexed(woken):
            holders = [iri for mark in self.marks for iri in self.desires.wait_index.holders(mark)]
            self.indexes[number.step] = ThresholdIndex(number, holders, 2 * len(holders))
            self.desires.thresholds.of_desires[self.pattern, self.marks[0]] = self.indexes

    def _thresholds(self, number: SharedNumber, iri: Term) -> Iterator[Threshold]:
        desires, now = self.desires, self.desires.evaluation
        if not desires.wait_index.has_any(iri, self.marks):
            return
        desire, is_applicable = desires.get(iri), desires.wait_index.has_any(iri, self.marks_if_applicable)
        given = desire.frame.bindings if desire.frame and not self.plan else desire.bindings
        if is_applicable and self.plan and _needs_the_value(desires, desire, self.plan, number):
            owners = self.pattern.reach(now, given, frozenset(number.owners))
            yield from ((iri, number.owner_in(owner), math.nan) for owner in owners)
        else:
            worlds = chain([now], forecasts_for(desires, desire, self.pattern))
            yield from ((iri, owner, level) for _, owner, level in _levels(number, now, worlds, given, {}))


def _levels(
    number: SharedNumber, now: EvaluationContext, worlds: Iterable[EvaluationContext], given: Bindings, seed: Bindings
) -> Iterator[tuple[Bindings, tuple[Term, ...] | None, float]]:
    """Yield each row with its number's owner, and the present value at which it meets a threshold in some world."""
    values: dict[tuple[Term, ...] | None, float] = {None: math.nan}
    for world in worlds:
        for row, distance in number.distances(world, given, seed):
            if (owner := number.owner_in(row)) is not None and owner not in values:
                values[owner] = number.value(now, owner)
            yield row, owner, values[owner] + distance


def _needs_the_value(desires: Desires, desire: Desire, plan: Plan, number: SharedNumber) -> bool:
    """Return whether a desire to which a plan applies may depend on a number's value, and not only on its tests."""
    goal, tasks = desire.goal, plan.tasks_and_undos
    if desire.frame or desire.status.ended or goal.guidance or goal.learning:
        return True
    used = {*uses_of(desires, plan, plan.tasks, plan.context)[0], *coverage_of(plan, goal.for_each).variables}
    used.update(*(part.reads for part in (plan.order_by, *(task.send for task in tasks)) if part))
    used.update(*(quorum.approver.variables for quorum in plan.quorums if quorum.approver))
    used.update(*(subgoal.for_each for task in tasks if (subgoal := desires.goals.get(task.subgoal or ""))))
    return not used.isdisjoint(number.dependents)


@lru_cache(maxsize=16)
def _written(goals: tuple[Goal, ...]) -> frozenset[Term]:
    return frozenset(name for goal in goals for plan in goal.plans for task in plan.tasks for name in task.writes)
