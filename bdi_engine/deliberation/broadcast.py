"""Hands each decision to the listeners. Each has a thread of its own, so none holds up the agent or another."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

from bdi_engine.definition.versions import Versions
from bdi_engine.deliberation.decision import Decision, decision_at
from bdi_engine.errors import InputError
from bdi_engine.record.event_log import Entry
from bdi_engine.record.record import Record

Kind: TypeAlias = Literal["speech", "skill", "other"]
Listener: TypeAlias = Callable[[Decision], object]

STRONG, MODERATE = 0.75, 0.45  # the least binding that counts as each
_LONGEST_BACKLOG = 10_000
_GRACE = 2  # seconds that closing leaves the listeners to catch up


class _ListenerQueue:
    """One listener's queue of decisions. Its thread lives only while there is something to deliver."""

    def __init__(self, listener: Listener, kind: Kind, cursor: str | None) -> None:
        self.kind = kind
        self.cursor = cursor  # up to which it has been filled. Without one, it may skip decisions.
        self.thread: threading.Thread | None = None
        self._listener = listener
        self._backlog: deque[Decision] = deque(maxlen=None if cursor else _LONGEST_BACKLOG)
        self._lock = threading.Lock()

    def send(self, decision: Decision) -> None:
        with self._lock:
            if decision.binding < MODERATE and not self.cursor:
                self._backlog.clear()
            self._backlog.append(decision)
            if not self.thread:
                self.thread = threading.Thread(target=self._deliver, name="bdi listener", daemon=True)
                self.thread.start()

    def _next(self) -> Decision | None:
        with self._lock:
            if self._backlog:
                return self._backlog.popleft()
            self.thread = None
            return None

    def _deliver(self) -> None:
        import asyncio
        import logging

        while decision := self._next():
            try:
                if asyncio.iscoroutine(result := self._listener(decision)):
                    asyncio.run(result)
            except BaseException:  # even sys.exit in a listener must not cost it the later decisions
                logging.getLogger("bdi_engine").exception("A listener failed on the decision %s.", decision.node)


class Broadcast:
    """The listeners to an agent's decisions."""

    def __init__(self) -> None:
        self._queues: dict[_ListenerQueue, None] = {}

    def has_listeners(self) -> bool:
        return bool(self._queues)

    def listen(self, listener: Listener, kind: Kind, cursor: str | None = None) -> Callable[[], None]:
        """Add a listener, and return a function that removes it."""
        if kind not in get_args(Kind):
            raise InputError(f"A listener's kind is speech, skill or other, not {kind}.")
        queue = _ListenerQueue(listener, kind, cursor)
        self._queues[queue] = None
        return lambda: self._queues.pop(queue, None)

    def send(self, record: Record, versions: Versions, told: int) -> None:
        """Queue the decisions after each listener's cursor or, if it has none, after the row of events `told`.

        Those bound strongly get a decision once its outcome is settled. The others get it when it is made.
        """
        for queue in list(self._queues):
            try:
                for entry in record.events.after(queue.cursor) if queue.cursor else record.events.after_row(told):
                    if entry.kind in ("decision", "outcome"):
                        is_strong = _binding(versions, queue.kind) >= STRONG
                        if is_strong == (entry.kind == "outcome"):
                            queue.send(decision_of(record, versions, entry, queue.kind))
                    queue.cursor = queue.cursor and entry.cursor
            except InputError as error:  # the store was pruned by another program, or restored
                import logging

                logging.getLogger("bdi_engine").error("A listener was unsubscribed. %s", error)
                self._queues.pop(queue, None)

    def close(self) -> None:
        """Give the listeners a short time to work through their queues."""
        end = time.monotonic() + _GRACE
        for queue in list(self._queues):
            if (thread := queue.thread) and thread is not threading.current_thread():
                thread.join(max(end - time.monotonic(), 0))


def decision_of(record: Record, versions: Versions, entry: Entry, kind: Kind) -> Decision:
    """Return the decision that an event tells of, as a listener of this kind gets it."""
    decision = decision_at(record, entry.node, with_outcome=entry.detail)
    return replace(decision, binding=_binding(versions, kind), cursor=entry.cursor)


def _binding(versions: Versions, kind: Kind) -> float:
    assert versions.current
    return versions.current.controller.bindings[kind]
