"""Collects the faults of a definition, so that an author learns of several at once."""

from bdi_engine.errors import DefinitionError

_MOST_SHOWN = 20


class Faults:
    """The distinct faults found so far, each with its place in a file."""

    def __init__(self) -> None:
        self._found: dict[str, None] = {}

    def add(self, place: str, fault: str) -> None:
        self._found[f"{place}: {fault}"] = None

    def raise_any(self) -> None:
        """Raise one DefinitionError that lists the faults, if there are any."""
        found = list(self._found)
        if len(found) == 1:
            raise DefinitionError(found[0])
        if found:
            rest = [f"... and {len(found) - _MOST_SHOWN} more"] if len(found) > _MOST_SHOWN else []
            lines = [f"The agent's definition has {len(found)} faults:", *found[:_MOST_SHOWN], *rest]
            raise DefinitionError("\n".join(lines))
