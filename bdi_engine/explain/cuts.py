"""Shortening a list, with a count of what was left out."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from bdi_engine.explain.english import counted
from bdi_engine.explain.steps import Step, cut

T = TypeVar("T")


def left_out(number: int, noun: str, remark: str = "") -> list[Step]:
    """Return the mark `(and 3 more steps)` for the noun `more step`, or nothing if nothing was left out."""
    if number <= 0:
        return []
    mark = cut(f"and {counted(number, noun)}{remark}")
    mark.facts["left_out"] = number
    return [mark]


def first(items: Iterable[T], limit: int, noun: str, tell: Callable[[T], Step]) -> list[Step]:
    """Tell the first `limit` items, and count the others."""
    rest = iter(items)
    told = [tell(item) for item in islice(rest, limit)]
    return told + left_out(sum(1 for _ in rest), noun)


def first_sorted(items: Iterable[T], limit: int, tell: Callable[[T], Step]) -> list[Step]:
    """Like `first`, with the steps in the order of their text."""
    steps = first(items, limit, "other", tell)
    return sorted(steps[:limit], key=lambda step: [inner.text for inner in step.walk()]) + steps[limit:]
