"""Starts the calls that have been committed, and is where the agent waits for them, for a model and for the clock.

It knows nothing of the store, and lasts from one run to the next, so that a late result still arrives.
"""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from queue import Empty, SimpleQueue
from typing import NamedTuple

from bdi_engine.definition.action_runner import ActionRunner, Invocation
from bdi_engine.definition.actions import Action
from bdi_engine.journal.schema import Resolution
from bdi_engine.journal.sharing import FairLock
from bdi_engine.rdf.terms import Term
from bdi_engine.threads import take_within

_LONGEST_WAIT = 1  # seconds; on Windows, Ctrl-C does not end a wait
# Quick calls keep the engine busy, which large commits relieve. Slow ones leave it time, and want their room refilled.
_SLOW_SECONDS, _GATHER_AFTER_QUICK, _GATHER_AFTER_SLOW = 0.08, 0.02, 0.002
_LOCK_SECONDS = 0.05  # another program may be asking whether the lock is taken


class Item(NamedTuple):
    """One desire's part in a call."""

    desire: Term
    node: Term  # its bdi:Action
    arguments: dict[str, Term]
    position: str | None  # for the call log; None if it is there already


@dataclass(eq=False)
class Call:
    """A call from when it is recorded until its outcome is. Only a batch has other than one item."""

    action: Action
    items: list[Item]
    zone: tzinfo
    key: str
    doubt: str | None = None  # why an earlier attempt may have taken effect
    pauses: list[float] = field(default_factory=list)  # before the attempts that it has left
    rate_number: int | None = None
    due: float = 0  # of its next attempt, by the monotonic clock
    invocation: Invocation | None = None


class Ending(NamedTuple):
    """How one attempt at a call ended."""

    call: Call
    outcome: Future[object] | None  # None: its time ran out
    is_late: bool = False  # it had been given up
    known: list[Resolution | str] | None = None  # in a backtest, what came of each item


def lane_of(action: Action) -> str:
    """Return what an action's calls take turns in. All that declare no concurrency share one lane."""
    return action.name if action.policy.concurrency else ""


class Dispatcher:
    """The calls of one agent that are under way. Only `notify` may be called from other threads.

    `lock` is held while there are any, which tells other programs that they are not to be taken for abandoned.
    """

    is_real = True  # its calls are made, so rates and pauses count
    has_results = True

    def __init__(self, lock: FairLock | None = None) -> None:
        self.under_way: dict[Call, None] = {}
        self.calls: dict[Term, Call] = {}  # the same, by the node of each item
        self.unsent: list[Call] = []  # those that the next commit records
        self.on_event: Callable[[], object] = lambda: None  # called from another thread
        self.gather_seconds = _GATHER_AFTER_QUICK  # for which a call or an outcome waits to share its commit
        self._lock, self._lanes = lock, Counter[str]()
        self._is_locked_out = False  # until the run ends
        self._events = SimpleQueue[tuple[Call, Invocation] | None]()  # unlike an Event, safe in a signal handler
        self._arrived = deque[tuple[Call, Invocation]]()
        self._unsaved = list[Ending]()  # collected since the last commit
        self._again = list[Ending]()  # collected, and then rolled back
        self._next_look = math.inf  # the earliest time limit or repeat

    @property
    def are_others_calling(self) -> bool:
        return bool(self._lock and self._lock.is_taken)

    def has_room(self, action: Action) -> bool:
        """Return whether one more call of an action may be added. Only one program has calls under way at a time."""
        is_free = self._lanes[lane_of(action)] < (action.policy.concurrency or 1)
        if is_free and self._lock and not (self._lock.is_held or self._is_locked_out):
            self._is_locked_out = not self._lock.acquire(_LOCK_SECONDS)
        return is_free and not self._is_locked_out

    def add(self, call: Call) -> None:
        self.under_way[call] = None
        self.calls |= {item.node: call for item in call.items}
        self._lanes[lane_of(call.action)] += 1
        self.unsent.append(call)

    def extend(self, call: Call, item: Item) -> None:
        """Add an item to a batch that has not been sent."""
        call.items.append(item)
        self.calls[item.node] = call

    def send(self, runner: ActionRunner) -> None:
        """Start the calls that were added. They must be on disk."""
        while self.unsent:
            self._start(runner, self.unsent.pop(0))

    def repeat(self, call: Call, seconds: float) -> None:
        """Make another attempt after a pause. The call keeps its room meanwhile."""
        call.due = time.monotonic() + seconds
        self._next_look = min(self._next_look, call.due)

    def remove(self, call: Call) -> None:
        if call in self.under_way:
            del self.under_way[call]
            self.unsent = [other for other in self.unsent if other is not call]
            for item in call.items:
                del self.calls[item.node]
            self._lanes[lane_of(call.action)] -= 1

    @property
    def seconds_left(self) -> float:
        """How long until `collect` has something to do, unless a call ends sooner."""
        if self._arrived or self._again or not self._events.empty():
            return 0
        return self._next_look - time.monotonic() if self.under_way else math.inf

    def collect(self, runner: ActionRunner) -> Iterator[Ending]:
        """Yield the attempts that have ended. Answer each that is not late with `repeat` or `remove`."""
        for ending in self._endings(runner):
            self._unsaved.append(ending)
            yield ending

    def wait(self, seconds: float) -> None:
        """Wait until a call ends or `notify` is called, at most this long."""
        with suppress(Empty):
            self._arrived += filter(None, [take_within(self._events, min(seconds, _LONGEST_WAIT))])

    def notify(self) -> None:
        """End the wait. Safe from a signal handler or a thread."""
        self._events.put(None)

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved or self.unsent)

    def note_commit(self) -> None:
        self._unsaved = []

    def rest(self) -> None:
        """Release the lock at the end of a run, if no call is under way."""
        self._is_locked_out = False
        if self._lock and self._lock.is_held and not self.under_way:
            self._lock.release()

    def abandon(self) -> None:
        """Give up the calls under way, whose results will come late. So will those that were not committed."""
        for call in list(self.under_way):
            self._give_up(call)
            self.remove(call)
        self._again += (one._replace(is_late=True) for one in self._unsaved if one.outcome and not one.is_late)
        self.unsent, self._unsaved = [], []
        self.rest()

    def _start(self, runner: ActionRunner, call: Call) -> None:
        items = [item.arguments for item in call.items]
        invocation = call.invocation = Invocation(runner, call.action.name, items, call.zone, call.key)
        self._next_look = min(self._next_look, time.monotonic() + call.action.policy.timeout)

        def report(outcome: Future[object]) -> None:
            if not outcome.cancelled():
                is_slow = time.monotonic() - (invocation.began or 0) > _SLOW_SECONDS
                self.gather_seconds = _GATHER_AFTER_SLOW if is_slow else _GATHER_AFTER_QUICK
                self._events.put((call, invocation))
                self.on_event()

        invocation.outcome.add_done_callback(report)

    def _endings(self, runner: ActionRunner) -> Iterator[Ending]:
        while self._again:
            yield self._again.pop(0)
        while not self._events.empty():
            self._arrived += filter(None, [self._events.get()])
        while self._arrived:
            call, invocation = self._arrived.popleft()
            is_late = call.invocation is not invocation
            call.invocation = call.invocation if is_late else None
            yield Ending(call, invocation.outcome, is_late)
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = math.inf
        for call in [call for call in self.under_way if call not in self.unsent]:
            due = (call.invocation.began or now) + call.action.policy.timeout if call.invocation else call.due
            if due > now or (call.invocation and call.invocation.outcome.done()):
                self._next_look = min(self._next_look, due)
            elif call.invocation:
                self._give_up(call)
                yield Ending(call, None)
            else:
                self._start(runner, call)

    def _give_up(self, call: Call) -> None:
        if call.invocation:
            call.invocation.give_up()
        call.invocation = None


class DryDispatcher(Dispatcher):
    """The dispatcher of a dry run, in which every call succeeds at once without being made."""

    is_real = has_results = False

    def _start(self, runner: ActionRunner, call: Call) -> None:
        (outcome := Future[object]()).set_result(None)
        self._again.append(Ending(call, outcome))
