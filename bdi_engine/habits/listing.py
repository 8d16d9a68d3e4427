"""An agent's habits, as its user sees them."""

from dataclasses import dataclass, field

from bdi_engine.desires.desires import Desires
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.habits.library import Habit, Library
from bdi_engine.habits.precedents import forget_precedents
from bdi_engine.habits.turtle import turtle_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import local_name


@dataclass(frozen=True)
class HabitSummary:
    """A habit, as `bdi habits` lists it."""

    name: str
    goal: str  # its label
    steps: tuple[str, ...]  # the names of their tasks
    asks_for: tuple[str, ...]  # the open variables that a model must still fill each time
    repairs: str | None  # the written plan that it takes over from
    state: str  # "trusted", "distrusted" or "lapsed"
    reliability: float
    successes: int
    failures: int
    calls_saved: int
    tokens_saved: int
    episode: str  # the name of the execution that taught it, for `explain`
    turtle: str = field(repr=False)


def summaries(desires: Desires) -> list[HabitSummary]:
    return [summary_of(desires, habit) for habit in Library(desires.record).all()]


def summary_of(desires: Desires, habit: Habit) -> HabitSummary:
    record, goal, definition = desires.record, desires.goals.get(habit.goal), desires.versions[habit.version]
    plan = desires.versions.plan(habit.version, habit.goal, habit.iri)
    planning = record.journal.plannings[next(record.journal.planned.where(plan=habit.iri)).process]
    assert planning.episode
    return HabitSummary(
        name=plan.name,
        goal=(goal or definition.goals[habit.goal]).label,
        steps=tuple(task.title for task in plan.tasks),
        asks_for=tuple(name[1:] for name in habit.open_variables),
        repairs=habit.written and local_name(habit.written),
        state="trusted" if goal and habit.is_trusted(goal) else "lapsed" if habit.has_lapsed(goal) else "distrusted",
        reliability=habit.reliability,
        successes=habit.successes,
        failures=habit.failures,
        calls_saved=habit.calls_saved,
        tokens_saved=habit.tokens_saved,
        episode=local_name(planning.episode),
        turtle=turtle_of(record, definition, habit, plan),
    )


def habit_named(desires: Desires, name: str) -> Habit:
    library, record = Library(desires.record), desires.record
    habits, name = {local_name(habit.iri): habit for habit in library.all()}, name.strip()
    name = name.strip("<>").removeprefix(record.namespace).lower().replace(" ", "-")
    if habit := habits.get(name) or habits.get(f"habit-{name}"):
        return habit
    for other in habits.values():
        if library.latest(other.goal, record.node(name)) is other:
            raise InputError(f"{printable(name)} was refined, and is now {local_name(other.iri)}.")
    hint = did_you_mean(name, habits)
    raise InputError(f"There is no habit {printable(name)}{hint}. `bdi habits` lists them.")


def forget_habit(desires: Desires, name: str) -> HabitSummary:
    """Forget a habit and its goal's precedents. An intention that follows it goes on to its end."""
    habit = habit_named(desires, name)
    summary = summary_of(desires, habit)
    Library(desires.record).forget(habit)
    forget_precedents(desires.record, habit.goal)  # or a bad judgement would return with the next such habit
    return summary
