"""Shortening a list in a message, with a count of what was left out."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def first_few(items: Sequence[T], limit: int, say: Callable[[T], str]) -> list[str]:
    """Return the first `limit` items in words, followed by `and 3 more` if there are others."""
    return [*map(say, items[:limit]), *[f"and {len(items) - limit:,} more"] * (len(items) > limit)]
