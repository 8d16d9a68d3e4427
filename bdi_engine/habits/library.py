"""The habits that an agent has, and how reliable each is. Their plans are in the record, and stay there."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import lru_cache

from bdi_engine.definition.made_plans import Use, write_plan
from bdi_engine.definition.model import Goal
from bdi_engine.desires.episode import Move
from bdi_engine.habits.copying import pattern_for
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import Term, json_literal, json_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import BDI, ENG

FIRST_RELIABILITY = 0.75
_GAIN = 0.2  # of the distance to 1, for a success
_DECAY = 0.7  # two failures running take any habit below one half
MOST_HABITS = 100  # of one goal
_MOST_CAUSES = 20


@dataclass
class Habit:
    """A learned plan, with its reliability and what it has saved."""

    iri: Term
    goal: Term
    version: Term  # of the agent file, when it was learned
    fingerprint: str  # of what it was learned under
    moves: list[Move]
    case: list[Term]
    written: Term | None  # the written plan that it repairs
    calls: int  # what a model takes for the same job
    tokens: int
    reliability: float = FIRST_RELIABILITY
    successes: int = 0
    failures: int = 0
    calls_saved: int = 0
    tokens_saved: int = 0
    causes: list[str] = field(default_factory=list)  # the kinds of failure that a model has mended in this way

    @property
    def open_variables(self) -> list[str]:
        """The variables that only a model can fill."""
        return [name for move in self.moves for name, copy in move.get("copies", {}).items() if not copy["sure"]]

    def note(self, *, succeeded: bool) -> None:
        """Raise the reliability after a success, or lower it after a failure."""
        self.reliability += _GAIN * (1 - self.reliability) if succeeded else (_DECAY - 1) * self.reliability

    def note_causes(self, causes: list[str]) -> None:
        self.causes = list(dict.fromkeys([*causes, *self.causes]))[:_MOST_CAUSES]

    def has_lapsed(self, goal: Goal | None) -> bool:
        """Return whether the goal is gone, or has changed since the habit was learned."""
        return goal is None or self.fingerprint != fingerprint_of(goal, self.written)

    def is_trusted(self, goal: Goal) -> bool:
        return bool(goal.learning and self.reliability > goal.learning.threshold) and not self.has_lapsed(goal)


@lru_cache(maxsize=256)
def fingerprint_of(goal: Goal, written: Term | None) -> str:
    """Return a digest of all that a model is told of a goal and its tasks, and of the `written` plan being repaired."""
    if not (goal.learning and goal.learning.learns):
        return ""
    tasks = [(task.iri, task.comment, task.normal_form) for task in goal.learning.tasks]
    patterns = [pattern and pattern.normal_form for pattern in (goal.achieved, goal.learning.cases)]
    plan = [(p.normal_form, [task.iri for task in p.tasks]) for p in goal.plans if p.iri == written]
    return digest(repr([goal.guidance, goal.comment, sorted(goal.for_each), patterns, tasks, plan]))


def uses_of(moves: Iterable[Move]) -> list[Use]:
    return [Use(move["task"], pattern_for(move.get("copies", {})), move.get("written", False)) for move in moves]


def define_plan(
    record: Record, plan: Term, goal: Term, context: str, moves: list[Move], why: str, links: Description
) -> None:
    """Write a plan of these moves into the record, with the bdi:Planning process that made it."""
    write_plan(record.definition, plan, goal, context, uses_of(moves))
    record.process(BDI.Planning, why, {BDI.defines: (plan,), **links})


class Library:
    """Reads and stores habits in the record's index."""

    def __init__(self, record: Record) -> None:
        self._index = record.index
        self._goals: dict[Term, dict[Term, Habit]] = {}

    def of(self, goal: Term) -> dict[Term, Habit]:
        """Return a goal's habits by IRI, oldest first."""
        if goal not in self._goals:
            iris = sorted(self._index.objects(goal, ENG.hasHabit), key=lambda iri: (len(iri), iri))
            self._goals[goal] = {iri: habit for iri in iris if (habit := self._read(iri))}
        return self._goals[goal]

    def all(self) -> list[Habit]:
        goals = sorted(self._index.objects(ENG.habits, ENG.entry))
        return [habit for goal in goals for habit in self.of(goal).values()]

    def latest(self, goal: Term, iri: Term | None) -> Habit | None:
        """A habit, or the one that has taken its place. None if it is forgotten."""
        while iri and iri not in self.of(goal):
            iri = self._index.value(iri, ENG.replacedBy)
        return self.of(goal)[iri] if iri else None

    def save(self, habit: Habit) -> None:
        self.of(habit.goal)[habit.iri] = habit
        self._index.add((ENG.habits, ENG.entry, habit.goal))
        self._index.add((habit.goal, ENG.hasHabit, habit.iri))
        self._index.replace(habit.iri, ENG.state, json_literal(asdict(habit)))

    def forget(self, habit: Habit, replaced_by: Term | None = None) -> None:
        del self.of(habit.goal)[habit.iri]
        self._index.remove((habit.goal, ENG.hasHabit, habit.iri))
        self._index.replace(habit.iri, ENG.state)
        if replaced_by:
            self._index.add((habit.iri, ENG.replacedBy, replaced_by))

    def make_room(self, goal: Goal) -> None:
        """If a goal has MOST_HABITS, forget one: a lapsed one if there is any, and the least reliable first."""
        if len(habits := self.of(goal.iri).values()) >= MOST_HABITS:
            self.forget(min(habits, key=lambda habit: (not habit.has_lapsed(goal), habit.reliability)))

    def _read(self, iri: Term) -> Habit | None:
        stored = self._index.value(iri, ENG.state)
        return Habit(**json_of(stored)) if stored else None
