"""Detects livelock: goals that keep setting each other off, so that a run would never end.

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
_MOST_LINEAGES = 10_000  # that an agent which is never idle remembers


class Lineage(NamedTuple):
    """The chain of goals whose effects led to a desire."""

    root: Term  # the desire, caused from outside, that set it all off
    goals: frozenset[Goal]


class Halt(NamedTuple):
    """The goals of a loop that was stopped, and when."""

    goals: frozenset[Goal]
    time: datetime


class LivelockDetector:
    """Counts repeats during one run, or during the steps of a live agent until it is idle."""

    def __init__(self, beliefs: Beliefs) -> None:
        self._beliefs = beliefs
        self._lineages: dict[Term, Lineage] = {}
        self._rounds: Counter[Term] = Counter()
        self._turns: Counter[tuple[Term, int]] = Counter()
        self._world = 0  # a hash of the net change since the run began
        self._seen: dict[tuple[Goal, Key], Counter[int]] = {}
        self._news = 0  # how often the world has been changed from outside
        self._seen_for: dict[tuple[Goal, Key], tuple[int, Term]] = {}  # `_news`, and the root, at the last count
        self._halts: dict[tuple[Term, Key], Halt] = {}
        self._earlier_halts: dict[tuple[Term, Key], Halt] = {}  # of the step before

    def carried_over(self, beliefs: Beliefs) -> "LivelockDetector":
        """Return this detector, made ready for a live agent's next step."""
        self._beliefs = beliefs
        self._turns.clear()
        self._earlier_halts, self._halts = self._halts, {}
        return self

    def after_news(self) -> "LivelockDetector":
        """Return the detector for after a change from outside. Only the chains that are under way go on counting."""
        self._news += 1
        return self.at_rest() if len(self._lineages) > _MOST_LINEAGES else self

    def at_rest(self) -> "LivelockDetector":
        """Return a fresh detector that keeps only the stopped loops, so that the next step does not restart them."""
        fresh = LivelockDetector(self._beliefs)
        fresh._halts = self._halts
        return fresh

    def halt(self, goal: Goal, key: Key, cause: Desire | None, now: datetime) -> Halt | None:
        """Return the loop that forming this desire would continue, or None if it may form."""
        halt = self._earlier_halts.get((goal.iri, key))
        if not halt and cause and (loop := self._stops(goal, key, cause)):
            halt = Halt(loop, now)
        return self._halts.setdefault((goal.iri, key), halt) if halt else None

    def follow(self, delta: Delta) -> None:
        """Fold a change into the hash of the world."""
        for added in (True, False):
            for triple in delta.triples(added=added):
                self._world ^= hash(triple)

    def _stops(self, goal: Goal, key: Key, cause: Desire) -> frozenset[Goal]:
        """Count a desire that `cause` would form. Return the goals of its loop if that is one round too many."""
        lineage = self._lineage(cause)
        news, root = self._seen_for.get((goal, key), (self._news, lineage.root))
        if news != self._news and root != lineage.root:
            del self._seen[goal, key]
        self._seen_for[goal, key] = self._news, lineage.root
        again = (goal, key) in self._seen
        worlds = self._seen.setdefault((goal, key), Counter())
        worlds[self._world] += 1
        if goal not in lineage.goals:
            return frozenset()
        if again or not all(map(self._beliefs.was_reported, key)):
            self._rounds[lineage.root] += 1
        return lineage.goals if worlds[self._world] > 1 or self._rounds[lineage.root] > MOST_ROUNDS else frozenset()

    def is_spinning(self, desire: Desire) -> bool:
        """Count a turn, and return whether the desire has had too many in an unchanged world.

        That happens when its own status wakes it.
        """
        turns = self._turns[desire.iri, self._world] = self._turns.get((desire.iri, self._world), 0) + 1
        return turns > _MOST_IDLE_TURNS

    def reset_turns(self, desire: Desire) -> None:
        """Reset a desire's count of idle turns, because it was woken for a model's answer."""
        self._turns.pop((desire.iri, self._world), None)

    def descends(self, desire: Desire, cause: Desire) -> None:
        """Note that the effects of `cause` formed this desire."""
        root, goals = self._lineage(cause)
        self._lineages[desire.iri] = Lineage(root, goals | {desire.goal})

    def _lineage(self, desire: Desire) -> Lineage:
        return self._lineages.get(desire.iri) or Lineage(desire.iri, frozenset([desire.goal]))
