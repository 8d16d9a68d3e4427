"""The one way to the model that all members share, wherever they run."""

from dataclasses import dataclass
from itertools import count

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.intervals import load_of
from bdi_engine.deliberation.limits import Allowance, Traffic
from bdi_engine.deliberation.model import Model, Prompt, Reply

_AT_ONCE = 32  # calls


@dataclass(frozen=True)
class Limits:
    """The limits on the model, for the whole society in one run."""

    calls_per_minute: int | None = None
    calls: int = 10_000
    tokens: int = 20_000_000


class ModelGateway:
    """A model under the society's limits."""

    def __init__(self, model: Model, limits: Limits, members: int) -> None:
        self.name, self.at_once = model.name, getattr(model, "at_once", None)
        self._members, self._asked = members, count()
        self._traffic = Traffic(self.at_once or _AT_ONCE, limits.calls_per_minute)
        self._model = Allowance(limits.calls, limits.tokens).limit(self._traffic.limit(model))

    def reply(self, prompt: Prompt) -> Reply:
        next(self._asked)
        return self._model.reply(prompt)

    def next_load(self) -> float:
        """Estimate the model's load for a round, taking the last round's calls as the queue.

        All members get the same figure, so it does not matter who asks first.
        """
        queue, self._asked = next(self._asked), count()
        return load_of(Controller(), queue, self._members, self._traffic.latency)
