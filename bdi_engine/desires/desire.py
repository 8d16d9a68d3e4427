"""The state of a desire and of its intention. It is stored, so that any later process can go on from there."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeAlias

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.desires.episode import Episode, Turn
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.vocabulary import Status

Key: TypeAlias = tuple[Term, ...]  # the forEach values, in the goal's key order
Json: TypeAlias = dict[str, Any]

DEFAULT_URGENCY = 0.5


def key_in(goal: Goal, bindings: Bindings) -> Key | None:
    """Return the goal's key in these bindings, or None unless every forEach variable has a value."""
    key = tuple(map(bindings.get, goal.key_order or goal.for_each))
    return None if None in key else key  # type: ignore[return-value]


def bindings_for(goal: Goal, key: Key) -> Bindings:
    return {name: key[place] for place, name in enumerate(goal.key_order or goal.for_each)}


@dataclass
class Completed:
    """A task that an intention has completed, with what is needed to undo it."""

    step: int
    action: Term
    bindings: Bindings
    standing: bool  # it made a call, or its subgoal did, that is neither undone nor harmless
    undo_tried: bool = False
    subgoal: Term | None = None  # the desire that achieved its subgoal
    has_let_go: bool = False  # it no longer counts among that subgoal's `users`
    undoes_subgoal: bool = False  # its undo is under way, and undoes that subgoal
    outcome: Json | None = None  # the plan's `bindings` after it, the names of its `results`, and a model's `copies`

    @property
    def is_undone(self) -> bool:
        return self.undo_tried and not self.standing

    @property
    def bindings_after(self) -> Bindings:
        """The plan's bindings after this task. The field `bindings` has those that its undo sees."""
        return self.outcome["bindings"] if self.outcome else self.bindings


@dataclass
class OpenCall:
    """A call that has been recorded, and whose outcome has not."""

    action: Term
    key: str
    idempotent: bool
    before: dict[str, list[Term]]  # the functional values that it would overwrite
    resolution: Json | None = None  # a person's answer on whether it happened


_PARTS: dict[str, type] = {"call": OpenCall, "turn": Turn, "episode": Episode}


@dataclass
class IntentionFrame:
    """How far an intention has come in its plan, and the values that it has bound."""

    version: Term
    plan: Term
    option: str
    intention: Term
    execution: Term
    bindings: Bindings
    forms: dict[Term, Term]  # literals as they were given
    readings: list[Json]  # for each pattern, the variables that it bound and the functional values that it saw
    step: int = 0
    completed: list[Completed] = field(default_factory=list)
    unwinding: str | None = None  # why completed tasks are being undone
    undoing: int | None = None  # the index in `completed` of the one being undone
    left_standing: bool = False  # a task did not complete, but its subgoal left a call standing
    undo_failure: str | None = None
    stalled: Json | None = None  # where a retry goes on, once it has done the undone tasks again
    finished: bool = False  # all its tasks were done, and its intention has ended
    resumed_by: Term | None = None  # the word that retried it
    episode: Episode | None = None  # if its goal may be explored
    approved: list[str] = field(default_factory=list)  # digests of the values and statements that a person approved
    # Of the current task:
    turn: Turn | None = None
    waiting_since: str | None = None
    has_waited: bool = False
    subgoal: Term | None = None
    has_called_on: bool = False  # it has formed or joined its subgoal's desire
    reuses: bool = False  # its subgoal had been achieved before it asked
    call: OpenCall | None = None
    evidence: list[Json] = field(default_factory=list)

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
            self.stalled["turn"] = self.turn and asdict(self.turn)

    def leave_task(self) -> None:
        """Clear the fields that belong to the current task."""
        self.waiting_since = self.subgoal = self.call = self.turn = None
        self.has_waited = self.has_called_on = self.reuses = False
        self.evidence = []

    @property
    def standing(self) -> bool:
        """Whether it has made a call that is neither undone nor harmless."""
        return self.left_standing or any(task.standing for task in self.completed)

    def to_json(self) -> Json:
        """Return the frame for storing. Values are shared, as copying them would take a third of a long plan's time."""
        parts = {name: vars(part) for name in _PARTS if (part := getattr(self, name))}
        return {**vars(self), "completed": list(map(vars, self.completed)), **parts}

    @classmethod
    def from_json(cls, data: Json) -> "IntentionFrame":
        completed = [Completed(**task) for task in data["completed"]]
        parts = {name: kind(**data[name]) for name, kind in _PARTS.items() if data.get(name)}
        return cls(**{**data, "completed": completed, **parts})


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
    basis: tuple[Triple, ...] | None = None  # what `when` matched, once this process has looked
    unsure: bool = False  # `when` or `achieved` met a conflict or a bad value

    # The fields below are stored as eng:state.
    wanted: bool = True  # `when` held when last seen
    met: bool = False  # `achieved` held when last seen
    ending: str | None = None  # the status it gets once its intention has been wound up
    because: Json | None = None  # what ended it from outside
    lapsed: bool = False  # since it ended, `when` has been false or `achieved` has stopped holding
    standing: bool = False
    frame: IntentionFrame | None = None
    parents: list[Term] = field(default_factory=list)  # desires whose task waits for it
    only_for_parents: bool = False  # it was formed as a subgoal, not by its own `when`
    users: int = 0  # tasks that have called on it as their subgoal, and have not let go
    being_undone: bool = False
    undone: bool = False  # its last user undid it, so it is to be done anew
    left_undone: bool = False  # it was no longer wanted, and an undo failed
    tried: dict[str, str] = field(default_factory=dict)  # why each option failed
    rejected: dict[str, Term] = field(default_factory=dict)  # the word that removed each option
    choice: Json | None = None  # a judgement that has not been acted on
    proposal: Json | None = None  # what waits for approval
    memory: Json | None = None  # what attention remembers of its earlier workspaces
    waited_on: str | None = None  # the question that a model chose to wait on
    held_calls: list[Json] | None = None  # those that it would make, were the store resumed
    may_have_acted: bool = False  # before the store was restored, a person said
    retry: Term | None = None  # a word that the next run acts on
    spellings: list[list[Term]] = field(default_factory=list)  # of its key, if it has had several; the current first

    def __post_init__(self) -> None:
        self.bindings = bindings_for(self.goal, self.key)
        self.things = list(map(self.bindings.__getitem__, self.goal.for_each))

    @property
    def has_standing_call(self) -> bool:
        return self.standing or (self.frame is not None and self.frame.standing)

    def state(self) -> Json:
        """Return what is stored as eng:state. Fields that have their default value are left out."""
        values = _stored_values(self)
        changed = {name: value for name, value in zip(_STORED, values, strict=True) if value} if any(values) else {}
        if changed.pop("frame", None) and self.frame:
            changed["progress"] = self.frame.to_json()
        if self.status in (Status.UNAPPROVED, Status.UNDECIDED):  # `status` lists these by their present urgency
            changed |= {"urgency": self.urgency, "deadline": self.deadline}
        return changed if self.wanted else {**changed, "wanted": False}

    def restore(self, state: Json) -> None:
        """Set the fields that `state` returned."""
        for name, value in state.items():
            if name == "progress":
                self.frame = IntentionFrame.from_json(value)
            else:
                setattr(self, name, value)


_FIELDS = list(Desire.__dataclass_fields__)
_STORED = _FIELDS[_FIELDS.index("wanted") + 1 :]
_stored_values = attrgetter(*_STORED)
