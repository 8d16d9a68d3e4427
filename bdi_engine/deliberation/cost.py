"""What asking a model has cost: on the node that it was for, and in the store's totals."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from bdi_engine.rdf.terms import Term, integer, text_of
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.record.record import Record

_PROPERTIES = (ENG.modelCalls, ENG.promptTokens, ENG.completionTokens, ENG.latencyMs, ENG.cacheHits)


@dataclass(frozen=True)
class Cost:
    """The calls, tokens and time spent on a model."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0  # from sending to the reply, summed over the calls
    cached: int = 0  # answers that took no call

    def __add__(self, other: Cost) -> Cost:
        return Cost(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Cost) -> Cost:
        return self + Cost(*(-number for number in astuple(other)))

    def __bool__(self) -> bool:
        return bool(self.calls or self.cached)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


def charge(record: Record, node: Term | None, cost: Cost) -> None:
    """Add a cost to the totals, and to the node of the record that it was for."""
    if cost:
        record.header["cost"] = list(astuple(total_cost(record) + cost))
        if node:
            note_cost(record, node, cost)


def note_cost(record: Record, node: Term, cost: Cost) -> None:
    """Add to a node a cost that the totals hold already."""
    cost += cost_of(record, node)
    numbers = (cost.calls, cost.prompt_tokens, cost.completion_tokens, round(cost.seconds * 1000), cost.cached)
    for name, number in zip(_PROPERTIES, numbers, strict=True):
        if number:
            record.graph.replace(node, name, integer(number))


def cost_of(record: Record, node: Term) -> Cost:
    values = (record.graph.value(node, name) for name in _PROPERTIES)
    calls, prompt_tokens, completion_tokens, milliseconds, cached = (int(text_of(v)) if v else 0 for v in values)
    return Cost(calls, prompt_tokens, completion_tokens, milliseconds / 1000, cached)


def total_cost(record: Record) -> Cost:
    return Cost(*record.header.get("cost", ()))
