"""The one way to the model that all members share, wherever they run."""

from dataclasses import dataclass
from typing import Protocol

from bdi_engine.deliberation.limits import Allowance, Traffic, load_of
from bdi_engine.deliberation.model import Model, Prompt, Reply


@dataclass(frozen=True)
class Limits:
    """For the whole society, in one run."""

    calls_per_minute: int | None = None
    calls: int = 10_000
    tokens: int = 20_000_000


class Line(Model, Protocol):
    def load(self) -> float: ...


class Switchboard:
    """A model under the society's limits. Its load counts every member, whether or not its store is open."""

    def __init__(self, model: Model, limits: Limits, members: int) -> None:
        self.name, self._members = model.name, members
        self._traffic = Traffic(calls_per_minute=limits.calls_per_minute)
        self._model = Allowance(limits.calls, limits.tokens).limit(self._traffic.limit(model))

    def reply(self, prompt: Prompt) -> Reply:
        return self._model.reply(prompt)

    def load(self) -> float:
        return load_of(self._traffic.queue, self._members, self._traffic.latency)


class SharedTraffic(Traffic):
    """What a member knows of the switchboard, which does all the limiting."""

    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line = line

    @property
    def load(self) -> float:
        return self._line.load()

    def limit(self, model: Model) -> Model:
        return model
