"""The state of a desire and of its intention. It is stored, so that any later process can go on from there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeAlias

import msgspec

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.journal import columns
from bdi_engine.journal.schema import DesireStateRow, Frame
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

Key: TypeAlias = tuple[Term, ...]  # the forEach values, in the goal's key order
Json: TypeAlias = dict[str, Any]

DEFAULT_URGENCY = 0.5
EXPLORED = "exploring"  # the option of starting afresh with a model


def key_in(goal: Goal, bindings: Bindings) -> Key | None:
    """Return the goal's key in these bindings, or None unless every forEach variable has a value."""
    key = tuple(map(bindings.get, goal.key_order or goal.for_each))
    return None if None in key else key  # type: ignore[return-value]


def bindings_for(goal: Goal, key: Key) -> Bindings:
    return {name: key[place] for place, name in enumerate(goal.key_order or goal.for_each)}


class IntentionFrame(Frame):
    """A frame, with what can be asked of it and of its plan."""

    def task(self, plan: Plan) -> Task | None:
        """Return the task or undo task to perform now, or None if there is none."""
        if self.undoing is not None:
            return plan.tasks[self.completed[self.undoing].step].undo
        return plan.tasks[self.step] if not self.unwinding and self.step < len(plan.tasks) else None

    def tasks_ahead(self, plan: Plan) -> tuple[Task, ...]:
        """The current task, and those that will see its values."""
        task = self.task(plan)
        return (task,) if task and (self.unwinding or task.uses) else plan.tasks[self.step :]

    @property
    def names_read(self) -> set[str]:
        """The variables that patterns have bound."""
        return {name for reading in self.readings for name in reading["names"]}

    @property
    def fixed_names(self) -> set[str]:
        """The variables whose values a call's result does not replace."""
        return self.names_read & self.bindings.keys()

    def end_of_wait(self, task: Task) -> datetime:
        """Return when the task's eng:waitFor times out, or NEVER."""
        if task.timeout and self.waiting_since:
            with suppress(OverflowError, ValueError):  # past the year 9999
                return task.timeout.after(datetime.fromisoformat(self.waiting_since))
        return NEVER

    def stall(self) -> None:
        """Note where a retry must go on, if the current task's subgoal has left a call standing."""
        if self.left_standing and not self.stalled:
            self.stalled = {"step": self.step, "bindings": self.bindings, "subgoal": self.subgoal}
            self.stalled["turn"] = msgspec.to_builtins(self.turn)

    def leave_task(self) -> None:
        """Clear the fields that belong to the current task."""
        self.waiting_since = self.subgoal = self.call = self.turn = self.refusals = None
        self.not_before = 0
        self.has_waited = self.has_called_on = self.reuses = False
        self.evidence = []

    @property
    def standing(self) -> bool:
        """Whether it has made a call that is neither undone nor harmless."""
        return self.left_standing or any(task.standing for task in self.completed)


@dataclass(eq=False, slots=True)
class Desire:
    """A goal that is, or was, wanted for one key."""

    iri: Term
    goal: Goal
    key: Key
    status: Status
    urgency: float = DEFAULT_URGENCY
    deadline: float | None = None  # as a timestamp
    bindings: Bindings = field(init=False)  # its key, by variable
    things: list[Term] = field(init=False)  # the same, in the order of forEach
    basis: Sequence[Solution] | None = None  # those of `when`, once this process has looked
    unsure: bool = False  # `when` or `achieved` met a conflict or a bad value

    # The fields below are stored. `DesireStateRow` says what each means.
    wanted: bool = True
    met: bool = False
    ending: str | None = None
    because: Json | None = None
    lapsed: bool = False
    standing: bool = False
    frame: IntentionFrame | None = None
    parents: list[Term] = field(default_factory=list)
    only_for_parents: bool = False
    users: int = 0
    being_undone: bool = False
    undone: bool = False
    left_undone: bool = False
    tried: dict[str, str] = field(default_factory=dict)
    rejected: dict[str, Term] = field(default_factory=dict)
    choice: Json | None = None
    proposal: Json | None = None
    memory: Json | None = None
    waited_on: str | None = None
    held_calls: list[Json] | None = None
    may_have_acted: bool = False
    retry: Term | None = None
    spellings: list[list[Term]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.bindings = bindings_for(self.goal, self.key)
        self.things = list(map(self.bindings.__getitem__, self.goal.for_each))

    @property
    def has_standing_call(self) -> bool:
        return self.standing or (self.frame is not None and self.frame.standing)

    @property
    def answer(self) -> Term | None:
        """The person's answer that its next turn would act on, if there is one."""
        resolution = self.frame.call.resolution if self.frame and self.frame.call else None
        if self.frame and self.frame.moved_by:
            return self.frame.moved_by
        if not (self.retry or self.proposal or resolution or self.choice or self.rejected):
            return None
        words = [self.retry, (self.proposal or {}).get("word"), resolution.get("word") if resolution else None]
        words += [self.choice.get("word")] if self.choice and self.status is Status.UNDECIDED else []
        words += reversed(self.rejected.values()) if self.status is Status.PENDING else ()
        return next(filter(None, words), None)

    def state(self) -> DesireStateRow | None:
        """Return a copy of the stored fields, or None if all have their default values."""
        values = list(_stored_values(self))
        if self.wanted and not any(values[1:]):
            return None
        for place in _DOCUMENTS:
            values[place] = columns.Json.of(values[place]) if values[place] else None
        return DesireStateRow(self.iri, True if self.answer else None, *values)

    def restore(self, state: DesireStateRow) -> None:
        """Set the stored fields."""
        for name, value in zip(_STORED, _stored_values(state), strict=True):
            if isinstance(value, columns.Json):
                setattr(self, name, _decode_frame(value.encode()) if name == "frame" else value.read())
            elif value is not None:
                setattr(self, name, value)


_STORED = DesireStateRow.__struct_fields__[2:]  # from `wanted` on
_DOCUMENTS = [place for place, column in enumerate(columns.columns_of(DesireStateRow)[2:]) if column.is_json]
_stored_values = attrgetter(*_STORED)
_decode_frame = msgspec.json.Decoder(IntentionFrame).decode
