"""What a server tells its clients beside the journal's events. These have no cursor, and are not sent again."""

from typing import Any, TypeAlias

Event: TypeAlias = tuple[str, dict[str, Any]]


def problem_event(message: str) -> Event:
    return ("problem", {"message": message})
