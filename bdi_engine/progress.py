"""How long work reports its progress."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]  # is told the activity, the amount done and the total


def no_progress(doing: str, done: int, total: int) -> None:
    """Ignore a report of progress."""
