"""Finds goals that never come to rest.

A run can only go on for ever by wanting the same thing again and again, or by wanting things that it made itself.
"""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.model import Goal
from bdi_engine.desires.desire import Desire, Key
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.terms import Term

MOST_ROUNDS = 1000
_MOST_IDLE_TURNS = 20


class Lineage(NamedTuple):
    root: Term  # the desire, caused from outside, that set it all off
    goals: frozenset[Goal]


class Halt(NamedTuple):
    goals: frozenset[Goal]
    time: datetime


class LivelockDetector:
    """Lives for one run, or for the steps of a live agent until it is at rest."""

    def __init__(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self._lineages: dict[Term, Lineage] = {}
        self._rounds: Counter[Term] = Counter()
        self._turns: Counter[tuple[Term, int]] = Counter()
        self._world = 0  # a hash of the net change since the run began
        self._seen: dict[tuple[Goal, Key], Counter[int]] = {}
        self._halts: dict[tuple[Term, Key], Halt] = {}
        self._earlier_halts: dict[tuple[Term, Key], Halt] = {}  # of the step before

    def carried_over(self, beliefs: Beliefs) -> "LivelockDetector":
        self._beliefs = beliefs
        self._turns.clear()
        self._earlier_halts, self._halts = self._halts, {}
        return self

    def at_rest(self) -> "LivelockDetector":
        """All is forgotten but what was stopped, which a live agent would otherwise start again at every step."""
        fresh = LivelockDetector(self._beliefs)
        fresh._halts = self._halts
        return fresh

    def halt(self, goal: Goal, key: Key, cause: Desire | None, now: datetime) -> Halt | None:
        """Why a desire must not form, if it must not."""
        halt = self._earlier_halts.get((goal.iri, key))
        if not halt and cause and (loop := self._stops(goal, key, cause)):
            halt = Halt(loop, now)
        return self._halts.setdefault((goal.iri, key), halt) if halt else None

    def follow(self, delta: Delta) -> None:
        for added in (True, False):
            for triple in delta.triples(added=added):
                self._world ^= hash(triple)

    def _stops(self, goal: Goal, key: Key, cause: Desire) -> frozenset[Goal]:
        """The goals in the loop, if a desire that another's effects would form is one round too many."""
        lineage = self._lineage(cause)
        again = (goal, key) in self._seen
        worlds = self._seen.setdefault((goal, key), Counter())
        worlds[self._world] += 1
        if goal not in lineage.goals:
            return frozenset()
        if again or not all(map(self._beliefs.was_reported, key)):
            self._rounds[lineage.root] += 1
        return lineage.goals if worlds[self._world] > 1 or self._rounds[lineage.root] > MOST_ROUNDS else frozenset()

    def dithers(self, desire: Desire) -> bool:
        """Whether a desire keeps coming up for its turn in the same world, as when its own status wakes it."""
        turns = self._turns[desire.iri, self._world] = self._turns.get((desire.iri, self._world), 0) + 1
        return turns > _MOST_IDLE_TURNS

    def excuse(self, desire: Desire) -> None:
        """Its turn has come because of a model, which is no dithering."""
        self._turns.pop((desire.iri, self._world), None)

    def descends(self, desire: Desire, cause: Desire) -> None:
        root, goals = self._lineage(cause)
        self._lineages[desire.iri] = Lineage(root, goals | {desire.goal})

    def _lineage(self, desire: Desire) -> Lineage:
        return self._lineages.get(desire.iri) or Lineage(desire.iri, frozenset([desire.goal]))
