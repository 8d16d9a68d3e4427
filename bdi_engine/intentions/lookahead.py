"""Tries tasks' declared effects on a scratch world, with no call, to see which come nearer the goal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Definition, Goal, Task
from bdi_engine.desires.desires import Desires
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.intentions.effects import UNKNOWN, Effects
from bdi_engine.intentions.scope import inherited, precondition
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.patterns.pattern import Pattern, by_text
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext
from bdi_engine.rdf.sparql.tree import Atom, is_variable
from bdi_engine.rdf.terms import Term, Triple, canonical

MOST_WORLDS = 200


class _World(NamedTuple):
    """How a scratch world differs from the real one."""

    added: frozenset[Triple] = frozenset()
    hidden: frozenset[Triple] = frozenset()


class Lookahead:
    """Searches scratch worlds for a way to the goal.

    It assumes that a call succeeds, a wait ends and a subgoal is met. What a call would return stays unknown.
    """

    def __init__(
        self, desires: Desires, definition: Definition, goal: Goal, actions: Mapping[str, Action], known: Bindings
    ) -> None:
        assert goal.achieved
        self._desires, self._definition, self._goal, self._achieved = desires, definition, goal, goal.achieved
        self._actions, self._known = actions, known
        self._key = {name: known[name] for name in goal.for_each}

    def outlooks(self, offered: Sequence[Task], usable: Sequence[Task]) -> dict[Term, str]:
        """Return a phrase for each offered task on how near it comes to the goal. `usable` tasks may follow it."""
        now = _World()
        firsts = {task.iri: self._after(task, now) for task in offered}
        refused = {task.iri for task in offered if self._is_refused(task)}
        distances = self._distances([world for iri, world in firsts.items() if world and iri not in refused], usable)
        nearest = min((distances[world] for world in firsts.values() if world in distances), default=None)
        outlooks = {}
        for iri, world in firsts.items():
            if iri in refused:
                outlooks[iri] = "a guardrail would refuse it"
            elif world is None or world == now:
                outlooks[iri] = "its declared effects change nothing"
            elif (distance := distances.get(world)) is None:
                nearer = self._depth(world) > self._depth(now)
                outlooks[iri] = "comes nearer: more of the goal holds" if nearer else "no way on to the goal was found"
            elif distance:
                more = f"{distance} more step{'s' * (distance > 1)} would meet the goal"
                outlooks[iri] = f"{'comes nearer' if distance == nearest else 'a longer way'}: {more}"
            else:
                outlooks[iri] = "meets the goal"
        return outlooks

    def _distances(self, firsts: list[_World], usable: Sequence[Task]) -> dict[_World, int]:
        """Return how many more steps meet the goal from each world, searching at most MOST_WORLDS of them."""
        worlds, distances = list(dict.fromkeys(firsts)), dict[_World, int]()
        before: dict[_World, list[_World]] = {world: [] for world in worlds}
        for world in worlds:
            if self._solution(self._achieved, world, self._key) is not None:
                distances[world] = 0
                continue
            for following in filter(None, (self._after(task, world) for task in usable)):
                if following not in before and len(worlds) < MOST_WORLDS:
                    worlds.append(following)
                    before[following] = []
                before.get(following, []).append(world)
        reached = list(distances)
        for world in reached:
            for earlier in before[world]:
                if earlier not in distances:
                    distances[earlier] = distances[world] + 1
                    reached.append(earlier)
        return distances

    def _after(self, task: Task, world: _World) -> _World | None:
        """Return the world after a task, or None if its precondition does not hold."""
        values = self._values(task, world)
        if values is None:
            return None
        effects = self._effects(task, {**dict.fromkeys(task.opens, UNKNOWN), **values})
        subgoal = self._definition.goals[task.subgoal].achieved if task.subgoal else None
        hoped = [statement for pattern in (task.wait_for, subgoal) if pattern for statement in _stated(pattern, values)]
        asserted = {(s, p, canonical(o)) for s, p, o in (*effects.asserts, *effects.awaited, *hoped)}
        seen, real = self._evaluation(world).world, self._desires.beliefs.world
        functional = self._desires.beliefs.current.functional
        replaced = (old for s, p, _ in asserted if p in functional for old in seen.match(s, p, None))
        gone = {*effects.retracts, *replaced} - asserted
        added = frozenset(statement for statement in (world.added - gone) | asserted if statement not in real)
        return _World(
            added, frozenset(statement for statement in (world.hidden | gone) - asserted if statement in real)
        )

    def _is_refused(self, task: Task) -> bool:
        current, values = self._desires.versions.current, self._values(task, _World())
        if not (current and current.shapes) or task.opens or task.wait_for or task.subgoal or values is None:
            return False
        return bool(self._effects(task, values).violations(self._desires.beliefs, guardrails_of(current)))

    def _effects(self, task: Task, values: Bindings) -> Effects:
        return Effects.of(task, values, {}, str(uuid5(NAMESPACE_URL, task.iri)), final=False)

    def _values(self, task: Task, world: _World) -> Bindings | None:
        values = inherited(self._definition, self._goal, task, self._actions, self._known)
        return self._solution(pattern, world, values) if (pattern := precondition(task)) else values

    def _solution(self, pattern: Pattern, world: _World, given: Bindings) -> Bindings | None:
        found = pattern.solve(self._evaluation(world), given)
        # A test on an unknown value may well pass.
        hopeful = (row for row, bad in found.doubts if all(value.value == UNKNOWN for value in bad))
        return by_text(found.solutions)[0].named if found.solutions else next(hopeful, None)

    def _depth(self, world: _World) -> int:
        return self._achieved.solve(self._evaluation(world), self._key).depth

    def _evaluation(self, world: _World) -> EvaluationContext:
        evaluation = self._desires.evaluation
        return evaluation.over(Overlay(evaluation.world, world.added, world.hidden))


def _stated(pattern: Pattern, values: Bindings) -> list[Triple]:
    """Return a pattern's top-level triple patterns as statements, with UNKNOWN for unbound variables."""
    atoms = (atom for atom in pattern.tree.elements if isinstance(atom, Atom) and isinstance(atom.predicate, str))
    slots = ((atom.subject, str(atom.predicate), atom.value) for atom in atoms)
    filled = ([values.get(slot, UNKNOWN) if is_variable(slot) else slot for slot in three] for three in slots)
    return [(s, p, o) for s, p, o in filled]
