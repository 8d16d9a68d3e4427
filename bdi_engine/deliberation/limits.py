"""Caps and rate limits around any model. Each can be shared between agents and threads."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from weakref import WeakSet

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.intervals import load_of
from bdi_engine.deliberation.model import GATES, CapReachedError, Model, Prompt, Reply
from bdi_engine.errors import InputError

_MINUTE = 60
_CHARACTERS_PER_TOKEN = 3  # on the safe side, for a service that reports no usage
_LATENCIES_KEPT = 10


@dataclass(frozen=True)
class _Limited:
    """A model whose calls go through a function that enforces a limit."""

    name: str
    ask: Callable[[Prompt], Reply]

    def reply(self, prompt: Prompt) -> Reply:
        return self.ask(prompt)


def tokens_in(text: str) -> int:
    """Estimate the tokens in a text, on the high side."""
    return len(text) // _CHARACTERS_PER_TOKEN + 1


class Allowance:
    """A cap on the total of calls and tokens. A call begins only while some of each is left."""

    def __init__(self, calls: int, tokens: int) -> None:
        self._most_calls, self._most_tokens = calls, tokens
        self._calls = self._tokens = 0
        self._lock = threading.Lock()

    def limit(self, model: Model) -> Model:
        """Wrap a model so that its calls count against this cap, and raise CapReachedError beyond it."""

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
    """A limit on the calls that begin in any minute. The calling thread waits for its turn."""

    def __init__(self, calls_per_minute: int) -> None:
        self._most = calls_per_minute
        self._begun: deque[float] = deque()
        self._lock = threading.Lock()

    def wait_for(self, calls: int) -> float:
        """The seconds until so many more calls can begin."""
        with self._lock:
            return self._wait_for(min(calls, self._most))

    def limit(self, model: Model) -> Model:
        return _gated(self._take_turn, model)

    def _take_turn(self) -> float:
        with self._lock:
            wait = self._wait_for(1)
            self._begun.append(time.monotonic() + wait)
        time.sleep(wait)
        return wait

    def _wait_for(self, calls: int) -> float:
        begun, now = self._begun, time.monotonic()
        while begun and begun[0] <= now - _MINUTE:
            begun.popleft()
        excess = len(begun) + calls - self._most
        return begun[excess - 1] + _MINUTE - now if excess > 0 else 0


class Traffic:
    """Limits the calls of all the agents that share one model service, and measures its load."""

    def __init__(self, at_once: int = 256, calls_per_minute: int | None = None) -> None:
        if at_once < 1 or (calls_per_minute is not None and calls_per_minute < 1):
            raise InputError("A limit on calls to a model must be at least 1.")
        self.agents: WeakSet[object] = WeakSet()
        self.queue = 0  # calls that wait or are under way
        self.given_load: float | None = None  # by a society, for the runs of all its members
        self._lanes = threading.Semaphore(at_once)
        self._rate = RateLimit(calls_per_minute) if calls_per_minute else None
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._lock = threading.Lock()

    @property
    def latency(self) -> float:
        """The mean latency of the latest calls, in seconds."""
        with self._lock:
            return sum(self._latencies) / max(len(self._latencies), 1)

    @property
    def load(self) -> float:
        """The load on the service, from 0 to 1, by the default weights."""
        return load_of(Controller(), self.queue, len(self.agents), self.latency)

    def limit(self, model: Model) -> Model:
        """Wrap a model so that its calls keep these limits and count towards the load."""
        paced = self._rate.limit(model) if self._rate else model

        def ask(prompt: Prompt) -> Reply:
            queued = time.monotonic()
            with self._lock:
                self.queue += 1
            try:
                with self._lanes:
                    began = time.monotonic()
                    reply = paced.reply(prompt)
            finally:
                with self._lock:
                    self.queue -= 1
            with self._lock:
                self._latencies.append(time.monotonic() - began - reply.waited)
            return _after(began - queued, reply)

        return _Limited(model.name, ask)


def cancellable(abandoned: threading.Event, model: Model) -> Model:
    """Wrap a model so that no request is sent or repeated once `abandoned` is set."""

    def gate() -> float:
        if abandoned.is_set():
            raise CapReachedError("The question is no longer asked.")
        return 0

    return _gated(gate, model)


def _gated(gate: Callable[[], float], model: Model) -> Model:
    """Wrap a model so that `gate` is called before each request, retries included. It returns the seconds it waited."""

    def ask(prompt: Prompt) -> Reply:
        waits, requests = [gate()], count()
        before = GATES.set((*GATES.get(), lambda: waits.append(gate() if next(requests) else 0)))
        try:
            reply = model.reply(prompt)
        finally:
            GATES.reset(before)
        return _after(sum(waits), reply)

    return _Limited(model.name, ask)


def _after(wait: float, reply: Reply) -> Reply:
    return replace(reply, waited=reply.waited + wait)
