"""What asking a model has cost: on the node that it was for, and in the store's totals."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from bdi_engine.journal.schema import CostRow
from bdi_engine.rdf.terms import Term

if TYPE_CHECKING:
    from bdi_engine.record.record import Record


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
    if any(numbers):
        record.journal.costs.put(CostRow(node, *(number or None for number in numbers)))


def cost_of(record: Record, node: Term) -> Cost:
    row = record.journal.costs.get(node) or CostRow(node)
    seconds = (row.milliseconds or 0) / 1000
    return Cost(row.calls or 0, row.prompt_tokens or 0, row.completion_tokens or 0, seconds, row.cache_hits or 0)


def total_cost(record: Record) -> Cost:
    return Cost(*record.header.get("cost", ()))
