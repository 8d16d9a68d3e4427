"""Collects the rows of a view in the order of a key."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from bdi_engine.rdf.patterns.scope import Bindings, Row, Scope
from bdi_engine.rdf.sorted_map import SortedMap
from bdi_engine.rdf.terms import Triple


class Place(NamedTuple):
    """Where a row belongs, as three keys that are compared in turn."""

    kind: bytes  # the same for all values that compare with each other
    value: bytes
    tie_break: bytes = b""


class SortedRow(NamedTuple):
    kind: bytes
    value: bytes
    bindings: Bindings
    statements: tuple[Triple, ...] | None  # None unless they were asked for, and are all that the row rests on


class SortedRows:
    """Rows by their places. Those for which `place_of` gives None are kept apart, as `unsorted`."""

    TOKEN: ClassVar[Any] = bytes | None

    def __init__(
        self, place_of: Callable[[Scope, Row], Place | None], maps: SortedMap[None], *, with_statements: bool = False
    ) -> None:
        self._place_of, self._with_statements = place_of, with_statements
        self.sorted: SortedMap[SortedRow] = maps.child(b"s", SortedRow)
        self.unsorted: SortedMap[Bindings] = maps.child(b"u", Bindings)

    def add(self, scope: Scope, row: Row, name: bytes) -> bytes | None:
        if (place := self._place_of(scope, row)) is None:
            self.unsorted.put(name, row[0])
            return None
        statements: Any = row[1] if self._with_statements and all(type(one) is tuple for one in row[1]) else None
        self.sorted.put((key := b"".join(place)) + name, SortedRow(place.kind, place.value, row[0], statements))
        return key

    def remove(self, token: bytes | None, name: bytes) -> None:
        if token is None:
            self.unsorted.delete(name)
        else:
            self.sorted.delete(token + name)
