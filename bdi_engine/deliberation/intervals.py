"""How long a live agent leaves before it repeats a question, and between the repeats of a call."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.rdf.terms import Term

_FIRST_PAUSE, _LONGEST_PAUSE = 5, 300


@dataclass(frozen=True)
class Pressure:
    """What shortens or lengthens the interval before a question is asked again."""

    urgency: float = 0  # of its desire
    conversation: bool = False  # one awaits an answer
    alert: bool = False  # an action has failed since the last question, or a call is in doubt
    confidence: float = 1  # of the model's last answer
    load: float = 0


def interval(settings: Controller, pressure: Pressure) -> float:
    """Return the seconds to leave before a model that keeps answering `wait` is asked again."""
    speedup = (
        settings.urgency_speedup * pressure.urgency
        + settings.conversation_speedup * pressure.conversation
        + settings.alert_speedup * pressure.alert
    )
    seconds = settings.base_interval * (1 - min(speedup, settings.most_speedup))
    seconds *= 1 - max(settings.confidence_floor - pressure.confidence, 0)
    seconds *= 1 + settings.load_slowdown * pressure.load
    return min(max(seconds, settings.shortest_interval), settings.longest_interval)


def load_of(settings: Controller, queue: int, agents: int, latency: float) -> float:
    """Return the load on a model service, from 0 to 1."""
    span, slowness = settings.slow_latency - settings.fast_latency, max(latency - settings.fast_latency, 0)
    load = (
        settings.queue_load * min(queue / settings.full_queue, 1)
        + settings.agents_load * min(agents / settings.full_agents, 1)
        + settings.latency_load * (slowness / span if slowness < span else slowness > 0)
    )
    return min(load, 1)


class Backoff:
    """Spaces out the repeats of calls in doubt, which every step would otherwise make at once."""

    def __init__(self) -> None:
        self._next: dict[Term, tuple[float, float]] = {}  # by call, when it is due and how long the pause was

    def resting(self) -> set[Term]:
        """Return the calls that are not yet due to be repeated."""
        now = time.monotonic()
        return {call for call, (due, _) in self._next.items() if due > now}

    def note(self, calls: Iterable[Term]) -> None:
        """Put off the next repeat of calls that were just left in doubt. The pause doubles each time."""
        now = time.monotonic()
        self._next = {call: times for call, times in self._next.items() if now - times[0] < _LONGEST_PAUSE}
        for call in calls:
            pause = min(2 * self._next[call][1], _LONGEST_PAUSE) if call in self._next else _FIRST_PAUSE
            self._next[call] = (now + pause, pause)
