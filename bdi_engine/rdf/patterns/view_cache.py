"""Holds the materialised views of one world, and logs its changes for them. `views.py` says what they are."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec import Struct

from bdi_engine.rdf.byte_keys import hashed
from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.sorted_map import MapStore, SortedMap
from bdi_engine.rdf.terms import Term, Triple

MOST_TOUCHED = 1000  # statements, and one for each row, after which unused views are dropped


class FamilyState(Struct, array_like=True):
    predicates: list[Term]
    has_views: bool = False
    rows: int = 0  # in its stored views
    touched: int = 0  # statements, since it was last used
    asked: int = 0


class ChangeLog:
    """The statements that have changed since a family of views was last used.

    Whoever changes the world keeps it up, so that needs no pattern. `maps` is where the family keeps all else.
    """

    def __init__(self, name: bytes, state: FamilyState, root: SortedMap[None]) -> None:
        self.name, self.state, self.maps = name, state, root.child(name)
        self._states: SortedMap[FamilyState] = root.child(b"families", FamilyState)
        self._touched: SortedMap[Triple] = self.maps.child(b"touched", Triple)
        self.family: Any = None  # once this process has used it

    def save(self) -> None:
        self._states.put(self.name, self.state)

    def touch(self, statement: Triple) -> None:
        if self.state.has_views:
            self._touched.put(hashed(*statement), statement)
        self.state.touched += 1
        self.save()

    def touched(self) -> list[Triple]:
        return list(self._touched.values()) if self.state.touched else []

    def restart(self) -> None:
        if self.state.touched:
            self._touched.clear()
            self.state.touched = 0
            self.save()

    def delete(self) -> None:
        self.maps.clear()
        self._states.delete(self.name)


class ViewCache:
    """The views of one world. They may be deleted at any time, and are made again when they are next needed.

    `size` gives the number of statements in the world.
    """

    def __init__(self, world: Statements, store: MapStore, size: Callable[[], int]) -> None:
        self.world, self.store, self.size = world, store, size
        self._open()

    def _open(self) -> None:
        self._root = root = self.store.root
        self._logs: dict[bytes, ChangeLog] = {}
        self.watchers: dict[Term, list[ChangeLog]] = {}  # by property
        for name, state in root.child(b"families", FamilyState).items():
            self._watch(ChangeLog(name, state, root))

    @property
    def logs(self) -> dict[bytes, ChangeLog]:
        """The log of each family, by its name."""
        if self._root is not self.store.root:
            self._open()
        return self._logs

    def log_of(self, name: bytes, predicates: Collection[Term]) -> ChangeLog:
        """Return the log of a family that reads these properties, and begin it if there is none."""
        if name not in self.logs:
            self._watch(log := ChangeLog(name, FamilyState(sorted(predicates)), self._root))
            log.maps.clear()  # which spares it asking the store
            log.save()
        return self._logs[name]

    def touch(self, statement: Triple) -> None:
        """Note that a statement has come or gone, or holds by another belief."""
        for log in list(self.watchers.get(statement[1], ())) if self.logs else ():
            log.touch(statement)
            if log.state.touched > MOST_TOUCHED + log.state.rows:
                log.delete()
                del self._logs[log.name]
                for predicate in log.state.predicates:
                    self.watchers[predicate].remove(log)

    def differences(self, world: Statements, predicates: Collection[Term]) -> list[Triple] | None:
        """Return the statements of these properties in which another world may differ. None if that is not known."""
        found: list[Triple] = []
        while world is not self.world:
            if not (isinstance(world, Layer) and (layer := world.peel(predicates))):
                return None
            world = layer[0]
            found += layer[1]
        return found

    def _watch(self, log: ChangeLog) -> None:
        self._logs[log.name] = log
        for predicate in log.state.predicates:
            self.watchers.setdefault(predicate, []).append(log)
