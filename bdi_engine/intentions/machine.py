"""The state machine of an intention: its events, and every transition. It reads and writes nothing.

An intention is a stack of frames: its own and, while it awaits a subgoal, that subgoal's. Each is in one `State`.
Whatever takes a step for it returns a `Pause` or a `Failure` if the step does not complete.
"""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bdi_engine.desires.availability import Hold
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.options import Applicable
from bdi_engine.desires.reasons import Obstacle
from bdi_engine.journal.schema import Frame, State
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status


class Event(StrEnum):
    """What can happen to an intention, in the words of the manual's diagram."""

    DONE = "a task is done"
    REPLANNED = "its steps change"
    FAILED = "a task fails"
    STOPPED = "it is given up"
    FINISHED = "no task is left"
    UNMET = "the goal does not hold"
    QUEUED = "no room"
    BLOCKED = "it needs a change"
    DELEGATED = "it needs a subgoal"
    PROPOSED = "it needs approval"
    ASKED = "it needs a choice"
    WOKEN = "woken"
    CALLED = "a call starts"
    DOUBTED = "no outcome"
    REPEATED = "it is idempotent"
    SETTLED = "an outcome"


_PAUSES = {
    Event.QUEUED: State.QUEUED,
    Event.BLOCKED: State.WAITING,
    Event.DELEGATED: State.AWAITING_SUBGOAL,
    Event.PROPOSED: State.AWAITING_APPROVAL,
    Event.ASKED: State.AWAITING_CHOICE,
    Event.CALLED: State.CALLING,
    Event.DOUBTED: State.IN_DOUBT,  # a restored store may have made the call already
}
_ENDINGS = {Event.FAILED: State.COMPENSATING, Event.STOPPED: State.COMPENSATING, Event.FINISHED: State.ENDED}

# None leads back to where it was before it paused: to READY, or to COMPENSATING.
TRANSITIONS: dict[State, dict[Event, State | None]] = {
    State.READY: {Event.DONE: None, Event.REPLANNED: None, Event.UNMET: State.UNCONFIRMED, **_ENDINGS, **_PAUSES},
    State.COMPENSATING: {Event.DONE: None, **_ENDINGS, **_PAUSES},
    State.QUEUED: {Event.WOKEN: None},
    State.WAITING: {Event.WOKEN: None},
    State.AWAITING_SUBGOAL: {Event.WOKEN: None},
    State.AWAITING_APPROVAL: {Event.WOKEN: None},
    State.AWAITING_CHOICE: {Event.WOKEN: None},
    State.CALLING: {Event.SETTLED: None, Event.DOUBTED: State.IN_DOUBT},
    State.IN_DOUBT: {Event.SETTLED: None, Event.REPEATED: State.REPEATING},
    State.REPEATING: {Event.SETTLED: None, Event.DOUBTED: State.IN_DOUBT},
    State.UNCONFIRMED: {Event.WOKEN: None},
    State.ENDED: {},
}

_STATUSES = {
    Event.PROPOSED: Status.UNAPPROVED,
    Event.ASKED: Status.UNDECIDED,
    Event.DOUBTED: Status.IN_DOUBT,
    Event.UNMET: Status.UNCONFIRMED,
}


def transition(frame: Frame, event: Event, reason: str | None = None) -> None:
    """Move a frame to its next state. `reason` says why it must compensate, if this event leads there."""
    target = TRANSITIONS[frame.state][event]
    if target is State.COMPENSATING:
        frame.unwinding = frame.unwinding or reason
    frame.state = target or (State.COMPENSATING if frame.unwinding else State.READY)


def status_after(desire: Desire, event: Event) -> Status:
    """Return a desire's status after an event. One that is woken keeps its own until it has got somewhere."""
    if event in (Event.WOKEN, Event.REPEATED, Event.FINISHED):
        return desire.status
    return _STATUSES.get(event) or (Status.ACTIVE if desire.frame else Status.PENDING)


@dataclass(frozen=True, slots=True)
class Pause:
    """The desire must wait. It goes on when a change finds these wake-up marks and values, or its line moves."""

    event: Event | None = Event.BLOCKED  # None: it stays as it is
    marks: Collection[Term] = ()
    values: Collection[Term] = ()
    line: Hashable = None  # see `desires/wait_lines.py`
    until: float | None = None  # when that line opens, as a timestamp of the real clock
    subgoal: Desire | None = None  # to be pursued first; if that ends at once, there is no need to wait
    options: Sequence[Applicable] = ()  # for which a desire with no intention keeps its place
    hold: Hold | None = None  # the reservations that it yields to
    obstacle: Obstacle | None = None  # what keeps a desire with no intention from having an option

    def also(self, *marks: Term) -> "Pause":
        """Return this pause with more wake-up marks. One in a line needs none."""
        return self if self.line else replace(self, marks=[*self.marks, *marks])


@dataclass(frozen=True, slots=True)
class Failure:
    """The task has failed. `stop` says where its pattern did not match, if that was why."""

    reason: str
    stop: Json | None = None


Interruption = Pause | Failure

# How a failure begins if the task must not act on what the intention has read. Its option may be chosen again.
STARTED_OVER = "what it read changed while it waited"
