"""Hands each decision to the listeners. Each has a thread of its own, so none holds up the agent or another."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from bdi_engine.errors import InputError

if TYPE_CHECKING:
    from bdi_engine.deliberation.decision import Decision

Kind: TypeAlias = Literal["speech", "skill", "other"]
Listener: TypeAlias = "Callable[[Decision], object]"

STRONG, MODERATE = 0.75, 0.45  # the least binding that counts as each
_LONGEST_BACKLOG = 10_000
_GRACE = 2  # seconds that closing leaves the listeners to catch up


class _ListenerQueue:
    """One listener's queue of decisions. Its thread lives only while there is something to deliver."""

    def __init__(self, listener: Listener, kind: Kind) -> None:
        self.kind = kind
        self.thread: threading.Thread | None = None
        self._listener = listener
        self._backlog: deque[Decision] = deque(maxlen=_LONGEST_BACKLOG)
        self._lock = threading.Lock()

    def send(self, decision: Decision) -> None:
        with self._lock:
            if decision.binding < MODERATE:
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

    def listen(self, listener: Listener, kind: Kind) -> Callable[[], None]:
        """Add a listener, and return a function that removes it."""
        if kind not in get_args(Kind):
            raise InputError(f"A listener's kind is speech, skill or other, not {kind}.")
        queue = _ListenerQueue(listener, kind)
        self._queues[queue] = None
        return lambda: self._queues.pop(queue, None)

    @property
    def has_listeners(self) -> bool:
        """Whether there are any listeners."""
        return bool(self._queues)

    def send(self, decision: Decision, bindings: Mapping[str, float], *, settled: bool) -> None:
        """Queue a decision for the listeners whose time it is.

        Those bound strongly get it once its outcome is `settled`. The others get it when it is made.
        """
        for queue in list(self._queues):
            if settled == (bindings[queue.kind] >= STRONG):
                queue.send(replace(decision, binding=bindings[queue.kind]))

    def close(self) -> None:
        """Give the listeners a short time to work through their queues."""
        end = time.monotonic() + _GRACE
        for queue in list(self._queues):
            if (thread := queue.thread) and thread is not threading.current_thread():
                thread.join(max(end - time.monotonic(), 0))
