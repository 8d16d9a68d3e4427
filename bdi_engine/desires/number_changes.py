"""Follows a change of a shared number to the keys and desires whose thresholds it crosses."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import TypeAlias

from bdi_engine.definition.model import Definition, Goal, Plan
from bdi_engine.desires.availability import forecasts_for, uses_of
from bdi_engine.desires.coverage import coverage_of
from bdi_engine.desires.desire import Desire, key_in
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.thresholds import entry_of
from bdi_engine.desires.wait_index import mark, wanted_by
from bdi_engine.journal.columns import Json
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.block import Step
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.patterns.shared_numbers import Owner, SharedNumber, shared_numbers
from bdi_engine.rdf.patterns.sites import Site
from bdi_engine.rdf.terms import Term

_Threshold: TypeAlias = tuple[str, Owner | None, float]  # as `Thresholds.add` takes it

COSTLY = 16  # rows or desires for each changed statement, above which an index pays


@dataclass
class Watch:
    """Finds what one change means for one pattern, by the thresholds of those of its numbers that are indexed."""

    desires: Desires
    goal: Goal
    pattern: Pattern
    given: frozenset[str]
    both: EvaluationContext
    delta: Delta
    marks: Sequence[str]  # of the entries
    _followed: dict[Step, tuple[SharedNumber, set[Owner]]] = field(default_factory=dict, init=False)

    def seeds(self, site: Site, *, gains: bool) -> Iterator[Bindings]:
        """Return those of a site's seeds that `crossed` has not answered for."""
        seeds = site.seeds(self.both, self.delta, gains=gains)
        if site.outermost not in self._followed:
            return seeds
        number, owners = self._followed[site.outermost]
        return (seed for seed in seeds if number.owner_in(seed) not in owners)

    def all_seeds(self, *, gains: bool) -> Iterator[Bindings]:
        sites = self.pattern.sites_touched(self.delta, self.given)
        return (seed for site in sites for seed in self.seeds(site, gains=gains))

    def _crossed(self, *, in_a_run: bool = True) -> set[str]:
        """Return the entries whose thresholds the change has crossed, which makes them stale.

        Only a run works out thresholds, since only there have all earlier changes been followed.
        """
        thresholds, found = self.desires.thresholds, set[str]()
        if not thresholds.numbers or self.desires.beliefs.pending_changes.is_everything:
            return found
        for name, number in self._numbers():
            if name in thresholds.numbers and (moves := number.moves(self.desires.evaluation, self.both, self.delta)):
                self._followed[number.step] = number, set(moves)
                for entry in thresholds.take_stale(name) if in_a_run else ():
                    for threshold in self._thresholds(number, entry):
                        thresholds.add(name, *threshold)
                for owner, (low, high) in moves.items():
                    thresholds.make_stale(name, list(thresholds.between(name, owner, low, high)))
                found.update(thresholds.stale(name))
        return found

    def _thresholds(self, number: SharedNumber, entry: str) -> Iterator[_Threshold]:
        raise NotImplementedError

    def _numbers(self) -> Iterator[tuple[str, SharedNumber]]:
        """Yield the shared numbers that the change may have reached, each after its name."""
        written = _written(self.desires.versions.current)
        if numbers := shared_numbers(self.pattern, self.given, frozenset(self.goal.for_each), written):
            steps = {site.outermost for site in self.pattern.sites_touched(self.delta, self.given)}
            for number in (number for step, number in numbers.items() if step in steps):
                yield mark(self.goal.iri, self.marks[0], number.variable), number

    def _worth_indexing(self, cost: int) -> Iterator[tuple[str, SharedNumber]]:
        """Yield those of `_numbers` that have moved and have no index, if following the change costs too much."""
        if cost > COSTLY:
            read = {name for site in self.pattern.sites_touched(self.delta, self.given) for name in site.predicates}
            if cost > COSTLY * sum(len(self.delta.triples(name, added=True)) for name in read):
                now, indexed = self.desires.evaluation, self.desires.thresholds.numbers
                for name, number in self._numbers():
                    if name not in indexed and number.moves(now, self.both, self.delta):
                        yield name, number


class GoalWatch(Watch):
    """The `Watch` of a goal's `when`."""

    @classmethod
    def of(cls, desires: Desires, goal: Goal, both: EvaluationContext, delta: Delta) -> "GoalWatch":
        assert goal.when
        return cls(desires, goal, goal.when, frozenset(), both, delta, [wanted_by(goal.iri)])

    def crossed(self, *, in_a_run: bool) -> list[Bindings]:
        """Return the seeds of the solutions that the change may have made or ended by crossing a threshold."""
        return [Json[Bindings](entry).read() for entry in sorted(self._crossed(in_a_run=in_a_run))]

    def note_lost(self, seeds: Iterable[Bindings]) -> None:
        """Make the entries of rows that may have gone stale. With no desire, nothing else would solve them again."""
        thresholds, names = self.desires.thresholds, self.goal.for_each
        for seed in seeds if any(index["marks"] == self.marks for index in thresholds.numbers.values()) else ():
            for row in self.pattern.reach(self.both, seed, frozenset(names)):
                if key_in(self.goal, row) is not None:
                    thresholds.note(entry_of({name: row[name] for name in names}), self.marks)

    def index_if_costly(self, rows: int) -> None:
        """Index the numbers that have moved, if following the change has taken too many rows."""
        goal = self.goal
        for name, number in () if goal.schedule else self._worth_indexing(rows):
            formulas = (formula.reads for formula in (goal.urgency, goal.deadline) if formula)
            if number.dependents.isdisjoint(set(goal.for_each).union(*formulas)):
                self.desires.thresholds.index(name, self.marks, [entry_of({})])
                self._crossed()

    def _thresholds(self, number: SharedNumber, entry: str) -> Iterator[_Threshold]:
        evaluation, matched = self.desires.evaluation, self.pattern.matched - number.dependents
        for row, owner, level in _levels(number, evaluation, [evaluation], {}, Json[Bindings](entry).read()):
            names = self.goal.for_each if key_in(self.goal, row) is not None else matched.intersection(row)
            yield entry_of({name: row[name] for name in names}), owner, level


@dataclass
class DesireWatch(Watch):
    """The `Watch` of a plan's context, or of a task's eng:waitFor, for the desires that have one of its marks."""

    plan: Plan | None = None  # whose context it is
    marks_if_applicable: Sequence[str] = ()

    def concerned(self, find: Callable[[], set[Term]]) -> set[Term]:
        """Return the desires whose thresholds the change has crossed, and those that `find` gets from `seeds`.

        If the latter are too many, the numbers that have moved are indexed first.
        """
        desires, crossed, found = self.desires, self._crossed(), find()
        if numbers := list(self._worth_indexing(len(found))):
            holders = [iri for mark in self.marks for iri in desires.wait_index.holders(mark)]
            for name, _ in numbers:
                desires.thresholds.index(name, self.marks, holders)
            crossed, found = crossed | self._crossed(), find()
        return found.union(iri for iri in crossed if desires.wait_index.has_any(iri, self.marks))

    def _thresholds(self, number: SharedNumber, iri: Term) -> Iterator[_Threshold]:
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
) -> Iterator[tuple[Bindings, Owner | None, float]]:
    """Yield each row with its number's owner, and the present value at which it meets a threshold in some world."""
    values: dict[Owner | None, float] = {None: math.nan}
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
def _written(definition: Definition | None) -> frozenset[Term]:
    """Return the properties that plans and rules give values."""
    goals, rules = (definition.goals.values(), definition.rules) if definition else ((), ())
    by_plans = (name for goal in goals for plan in goal.plans for task in plan.tasks for name in task.writes)
    return frozenset((*by_plans, *(str(atom.predicate) for rule in rules for atom in rule.then.atoms)))
