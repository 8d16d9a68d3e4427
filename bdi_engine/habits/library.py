"""The habits that an agent has, and how reliable each is. Their plans are in the record, and stay there."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import asdict

from bdi_engine.definition.made_plans import Use
from bdi_engine.definition.model import Goal
from bdi_engine.habits.copying import pattern_for
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import Document, HabitRow, Move, PlannedRow, PlanningRow, RefinementRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest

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


def record_planning(
    record: Record, plan: Term, why: str, desire: Term, version: Term, *, episode: Term | None, mends: Term | None
) -> None:
    """Record the bdi:Planning process that made a plan. `episode` is the execution that it was compiled from."""
    process = record.new_process("planning", why, desire)
    record.journal.plannings.put(PlanningRow(process, version, episode, mends))
    record.journal.planned.put(PlannedRow(process, plan))


class Library:
    """Reads and stores habits."""

    def __init__(self, record: Record) -> None:
        self._habits, self._refinements = record.journal.habits, record.journal.refinements
        self._goals: dict[Term, dict[Term, Habit]] = {}

    def of(self, goal: Term) -> dict[Term, Habit]:
        """Return a goal's habits by IRI, oldest first."""
        if goal not in self._goals:
            rows = sorted(self._habits.where(goal=goal), key=lambda row: number_of(row.iri))
            self._goals[goal] = {row.iri: Habit(**asdict(row) | {"moves": row.moves.read()}) for row in rows}
        return self._goals[goal]

    def all(self) -> list[Habit]:
        return [habit for goal in sorted({row.goal for row in self._habits}) for habit in self.of(goal).values()]

    def latest(self, goal: Term, iri: Term | None) -> Habit | None:
        """A habit, or the one that has taken its place. None if it is forgotten."""
        while iri and iri not in self.of(goal):
            iri = row.replaced_by if (row := self._refinements.get(iri)) else None
        return self.of(goal)[iri] if iri else None

    def save(self, habit: Habit) -> None:
        self.of(habit.goal)[habit.iri] = habit
        fields = vars(habit).copy()
        self._habits.put(HabitRow(moves=Document.of(fields.pop("moves")), **fields))

    def forget(self, habit: Habit, replaced_by: Term | None = None) -> None:
        del self.of(habit.goal)[habit.iri]
        self._habits.delete(habit.iri)
        if replaced_by:
            self._refinements.put(RefinementRow(habit.iri, replaced_by))

    def make_room(self, goal: Goal) -> None:
        """If a goal has MOST_HABITS, forget one: a lapsed one if there is any, and the least reliable first."""
        if len(habits := self.of(goal.iri).values()) >= MOST_HABITS:
            self.forget(min(habits, key=lambda habit: (not habit.has_lapsed(goal), habit.reliability)))
