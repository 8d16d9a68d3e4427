"""Holds the materialised views of one world, and tells them of its changes. `views.py` says what they are."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any, Protocol

from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.terms import Term, Triple


class Watcher(Protocol):
    """Something that follows the changes to some properties."""

    def touch(self, statement: Triple) -> None: ...


class ViewCache:
    """The views of one world. They are in memory only, and are made again when they are next needed."""

    def __init__(self, world: Statements) -> None:
        self.world = world
        self.families: dict[Hashable, Any] = {}
        self.watchers: dict[Term, list[Watcher]] = {}  # by property

    def watch(self, predicates: Iterable[Term], watcher: Watcher) -> None:
        for predicate in predicates:
            self.watchers.setdefault(predicate, []).append(watcher)

    def touch(self, statement: Triple) -> None:
        """Note that a statement has come or gone, or holds by another belief."""
        for watcher in self.watchers.get(statement[1], ()):
            watcher.touch(statement)

    def differences(self, world: Statements, predicates: Collection[Term]) -> list[Triple] | None:
        """Return the statements of these properties in which another world may differ. None if that is not known."""
        found: list[Triple] = []
        while world is not self.world:
            if not (isinstance(world, Layer) and (layer := world.peel(predicates))):
                return None
            world = layer[0]
            found += layer[1]
        return found
