"""The statements that the members of an aggregate's group matched, as members come and go."""

import secrets
from collections.abc import Iterator, Sequence

from bdi_engine.rdf.byte_keys import hashed
from bdi_engine.rdf.sorted_map import SortedMap
from bdi_engine.rdf.terms import Triple


class MemberStatements:
    """The statements of one group of a view, and which of them have changed since a reader last asked."""

    def __init__(self, maps: SortedMap[None], group: bytes) -> None:
        self._group = group
        self._counts: SortedMap[tuple[Triple, int]] = maps.child(b"m", tuple[Triple, int])
        self._changed: SortedMap[Triple] = maps.child(b"x", Triple)
        self._readers: SortedMap[tuple[bytes, int]] = maps.child(b"t", tuple[bytes, int])  # a token, and changes since

    def __contains__(self, statement: Triple) -> bool:
        return self._counts.get(self._group + hashed(*statement)) is not None

    def __iter__(self) -> Iterator[Triple]:
        return (statement for statement, _ in self._counts.values(self._group))

    def change(self, statements: Sequence[Triple], sign: int, members: int) -> None:
        """Add a member's statements or, with a `sign` of -1, remove them. The group is left with so many `members`."""
        reader = self._readers.get(self._group)
        for statement in statements:
            key = self._group + hashed(*statement)
            if total := (known[1] if (known := self._counts.get(key)) else 0) + sign:
                self._counts.put(key, (statement, total))
            else:
                self._counts.delete(key)
            if reader:
                self._changed.put(key, statement)
        if reader and reader[1] < 2 * members:
            self._readers.put(self._group, (reader[0], reader[1] + 1))
        elif reader:  # it is as quick for the reader to compare them all
            self._readers.delete(self._group)
            self._take_changed()

    def changes_since(self, token: bytes | None) -> tuple[list[Triple] | None, bytes]:
        """Return what has changed since the last call, and a token for the next. None unless that gave this token."""
        if (reader := self._readers.get(self._group)) and reader == (token, 0):
            return [], reader[0]
        changed = self._take_changed()
        self._readers.put(self._group, (new := secrets.token_bytes(12), 0))
        return changed if reader and reader[0] == token else None, new

    def _take_changed(self) -> list[Triple]:
        changed = list(self._changed.values(self._group))
        for statement in changed:
            self._changed.delete(self._group + hashed(*statement))
        return changed
