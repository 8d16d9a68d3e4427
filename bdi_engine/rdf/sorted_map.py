"""Maps in the order of their keys, which are read from a store as far as they are used, and gather their changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar

from msgspec.msgpack import Decoder, Encoder
from sortedcontainers import SortedList

V = TypeVar("V")

END = b"\xff" * 32  # after every key, and after every suffix of one

_FIRST_PAGE, _LARGEST_PAGE = 16, 1024  # entries
_encode = Encoder().encode


class MapStore:
    """Holds a tree of maps as one sequence of entries. This one stores nothing; the journal has one that does."""

    def __init__(self) -> None:
        self.reset(is_empty=True)

    def reset(self, *, is_empty: bool) -> None:
        """Forget all that has been read or changed. The maps from before must not be used any more."""
        self.changed: dict[SortedMap[Any], None] = {}
        self.cached = 0  # about how many entries and maps are in memory
        self.root = SortedMap[None](None, self, b"", is_empty=is_empty)

    def clear(self) -> None:
        self.reset(is_empty=False)
        self.root.clear()

    def read(self, low: bytes, high: bytes, most: int, *, reverse: bool = False) -> list[tuple[bytes, bytes]]:
        """Return the first or the last stored entries from `low` to just before `high`."""
        return []


class SortedMap(Generic[V]):
    """Values of one type by keys of bytes, and other such maps by name. Without a `store` it is in memory only.

    None is no value. One that is changed in place must be put again.
    """

    def __init__(self, kind: Any, store: MapStore | None = None, path: bytes = b"", *, is_empty: bool = True) -> None:
        self._kind, self._store, self.path, self._prefix = kind, store, path, path + b"\0"
        self._children: dict[bytes, SortedMap[Any]] = {}
        self._values: dict[bytes, V | None] = {}  # None: known to be absent
        self._keys: SortedList[bytes] | None = None  # of those values, once a range has been asked for
        self._read: list[bytes] = []  # the starts and ends of the ranges that are all in `_values`
        self._changed: set[bytes] = set()
        self._is_whole = is_empty  # all its entries are in `_values`
        self._is_unstored = self._has_all_children = is_empty  # the store has none of them; nor any other map's
        self._was_cleared = False

    def child(self, name: bytes, kind: Any = None) -> "SortedMap[Any]":
        """Return the map of this name, which is empty at first."""
        if (child := self._children.get(name)) is None:
            path = b"%s%c%s" % (self.path, len(name), name)
            child = self._children[name] = SortedMap(kind, self._store, path, is_empty=self._has_all_children)
            self._count(_FIRST_PAGE)
        return child

    def get(self, key: bytes) -> V | None:
        if self._is_whole or key in self._values:
            return self._values.get(key)
        if not self._load(key, key + b"\0", 1):
            self._values[key] = None
        return self._values[key]

    def put(self, key: bytes, value: V) -> None:
        if self._values.get(key) is None:
            self._count(1)
            if self._keys is not None:
                self._keys.add(key)
        self._values[key] = value
        if self._store:
            self._changed.add(key)
            self._store.changed[self] = None

    def delete(self, key: bytes) -> None:
        if self._values.pop(key, None) is not None:
            self._count(-1)
            if self._keys is not None:
                self._keys.remove(key)
        if not self._is_whole:
            self._values[key] = None
        if self._is_unstored:
            self._changed.discard(key)
        elif self._store:
            self._changed.add(key)
            self._store.changed[self] = None

    def clear(self) -> None:
        """Delete its entries, and those of all the maps in it."""
        if self._store and not (self._is_unstored and self._has_all_children and not self._children):
            self._was_cleared = True
            self._store.changed[self] = None
        self._empty()

    def items(self, low: bytes = b"", high: bytes = END, *, reverse: bool = False) -> Iterator[tuple[bytes, V]]:
        """Yield the entries from `low` to just before `high`. The map may change meanwhile."""
        size = _FIRST_PAGE
        while low < high and (self._values or not self._is_whole):
            start, stop = (low, high) if self._is_whole else self._next_range(low, high, size, reverse)
            if self._keys is None:
                self._keys = SortedList(key for key, value in self._values.items() if value is not None)
            keys = list(islice(self._keys.irange(start, stop, (True, False), reverse), size))
            if len(keys) == size:
                start, stop = (keys[-1], stop) if reverse else (start, keys[-1] + b"\0")
            low, high = (low, start) if reverse else (stop, high)
            size = min(2 * size, _LARGEST_PAGE)
            for key in keys:
                if (value := self._values.get(key)) is not None:
                    yield key, value

    def values(self, prefix: bytes = b"", *, reverse: bool = False) -> Iterator[V]:
        """Yield the values whose keys begin with a prefix."""
        return (value for _, value in self.items(prefix, prefix + END, reverse=reverse))

    def first(self, prefix: bytes = b"", *, reverse: bool = False) -> V | None:
        return next(self.values(prefix, reverse=reverse), None)

    def take_changes(self) -> tuple[bool, list[tuple[bytes, bytes | None]]]:
        """Return whether the store must delete all under `path`, and then the entries to write. None deletes one."""
        values = ((key, self._values.get(key)) for key in sorted(self._changed))
        entries = [(self._prefix + key, None if value is None else _encode(value)) for key, value in values]
        was_cleared, self._was_cleared, self._changed = self._was_cleared, False, set()
        self._is_unstored = self._is_whole and not self._values
        return was_cleared, entries

    def _empty(self) -> None:
        self._count(-len(self._values))
        self._values, self._keys, self._read, self._changed = {}, None, [], set()
        self._is_whole = self._is_unstored = self._has_all_children = True
        for child in self._children.values():
            child._empty()

    def _count(self, change: int) -> None:
        if self._store:
            self._store.cached += change

    def _next_range(self, low: bytes, high: bytes, size: int, reverse: bool) -> tuple[bytes, bytes]:
        """Return a part at the start of a range, or at its end, that is all in memory. Read a page if there is none."""
        read = self._read
        place = bisect_left(read, high) if reverse else bisect_right(read, low)
        start, stop = max(low, read[place - 1]) if place else low, min(high, read[place]) if place < len(read) else high
        if place % 2 == 0:
            if len(keys := self._load(start, stop, size, reverse)) == size:
                start, stop = (keys[-1], stop) if reverse else (start, keys[-1] + b"\0")
            first, last = bisect_left(read, start), bisect_right(read, stop)
            read[first:last] = [start] * (first % 2 == 0) + [stop] * (last % 2 == 0)
        return start, stop

    def _load(self, low: bytes, high: bytes, most: int, reverse: bool = False) -> list[bytes]:
        """Read stored entries, other than those that are known better, and return the keys of all."""
        assert self._store
        keys, decode = [], _decoder(self._kind).decode
        for stored_key, value in self._store.read(self._prefix + low, self._prefix + high, most, reverse=reverse):
            keys.append(key := stored_key[len(self._prefix) :])
            if key not in self._values:
                self._values[key] = decode(value)
                if self._keys is not None:
                    self._keys.add(key)
        self._count(len(keys) + 1)
        return keys


@cache
def _decoder(kind: Any) -> Decoder[Any]:
    return Decoder(kind)
