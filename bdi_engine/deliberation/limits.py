"""Caps and rate limits around any model. Each can be shared between agents and threads."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakSet

from bdi_engine.deliberation.model import CapReachedError, Model, Prompt, Reply

_MINUTE = 60
_CHARACTERS_PER_TOKEN = 3  # on the safe side, for a service that reports no usage
_LATENCIES_KEPT = 10


@dataclass(frozen=True)
class _Limited:
    name: str
    ask: Callable[[Prompt], Reply]

    def reply(self, prompt: Prompt) -> Reply:
        return self.ask(prompt)


def tokens_in(text: str) -> int:
    return len(text) // _CHARACTERS_PER_TOKEN + 1


class Allowance:
    """So many calls and tokens in all. A call begins only while some of each is left."""

    def __init__(self, calls: int, tokens: int) -> None:
        self._most_calls, self._most_tokens = calls, tokens
        self._calls = self._tokens = 0
        self._lock = threading.Lock()

    def limit(self, model: Model) -> Model:
        def ask(prompt: Prompt) -> Reply:
            expected = tokens_in(prompt.text)
            with self._lock:
                if self._calls >= self._most_calls:
                    raise CapReachedError(f"The cap on calls to the model ({self._most_calls:,}) is reached.")
                if self._tokens >= self._most_tokens:
                    raise CapReachedError(f"The cap on the model's tokens ({self._most_tokens:,}) is reached.")
                self._calls += 1
                self._tokens += expected
            reply = model.reply(prompt)
            with self._lock:
                used = reply.prompt_tokens + reply.completion_tokens
                self._tokens += used - expected if used else tokens_in(reply.text)
            return reply

        return _Limited(model.name, ask)


class RateLimit:
    """At most so many calls begin in any minute. The calling thread waits for its turn."""

    def __init__(self, calls_per_minute: int) -> None:
        self._begun: deque[float] = deque(maxlen=calls_per_minute)
        self._lock = threading.Lock()

    def limit(self, model: Model) -> Model:
        def ask(prompt: Prompt) -> Reply:
            with self._lock:
                now = time.monotonic()
                turn = max(now, self._begun[0] + _MINUTE) if len(self._begun) == self._begun.maxlen else now
                self._begun.append(turn)
            time.sleep(turn - now)
            return model.reply(prompt)

        return _Limited(model.name, ask)


class Traffic:
    """The way to one model service, for all the agents that use it: it limits their calls, and measures the load."""

    def __init__(self, at_once: int = 16, calls_per_minute: int | None = None) -> None:
        self.agents: WeakSet[object] = WeakSet()
        self.queue = 0  # calls that wait or are under way
        self._lanes = threading.Semaphore(at_once)
        self._rate = RateLimit(calls_per_minute) if calls_per_minute else None
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._lock = threading.Lock()

    @property
    def latency(self) -> float:
        """The mean of the latest calls, in seconds."""
        with self._lock:
            return sum(self._latencies) / max(len(self._latencies), 1)

    @property
    def load(self) -> float:
        return load_of(self.queue, len(self.agents), self.latency)

    def limit(self, model: Model) -> Model:
        def timed(prompt: Prompt) -> Reply:
            began = time.monotonic()
            try:
                return model.reply(prompt)
            finally:
                with self._lock:
                    self._latencies.append(time.monotonic() - began)

        paced: Model = _Limited(model.name, timed)
        paced = self._rate.limit(paced) if self._rate else paced

        def ask(prompt: Prompt) -> Reply:
            with self._lock:
                self.queue += 1
            try:
                with self._lanes:
                    return paced.reply(prompt)
            finally:
                with self._lock:
                    self.queue -= 1

        return _Limited(model.name, ask)


def load_of(queue: int, agents: int, latency: float) -> float:
    """From 0 to 1."""
    return 0.4 * min(queue / 50, 1) + 0.3 * min(agents / 500, 1) + 0.3 * min(max((latency - 1) / 9, 0), 1)
