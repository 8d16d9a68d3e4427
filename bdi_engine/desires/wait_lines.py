"""Lines in which desires wait for something that comes soon and serves few: room for a call, or the end of a pause.

A line closes when a desire joins it. While it is open, its first desire competes with the queue. So the end of a call
wakes one desire, and not all that wait. Lines are not stored: their desires have the mark QUEUED, and join again.
"""

import heapq
import time
from collections import Counter
from collections.abc import Hashable
from itertools import count
from typing import TypeAlias

from bdi_engine.rdf.terms import Term

Place: TypeAlias = tuple[float, float, tuple[str, ...], Term, Term]  # urgency, deadline, things, goal and desire


class WaitLines:
    """The lines of one journal, each in order of urgency."""

    def __init__(self) -> None:
        self.members: dict[Term, tuple[Hashable, Place]] = {}
        self.sizes = Counter[Hashable]()  # of the lines that have members
        self._lines: dict[Hashable, list[Place]] = {}  # heaps, which may still hold those that have left
        self._open: set[Hashable] = set()
        self._openings: list[tuple[float, int, Hashable]] = []
        self._numbers = count()

    def join(self, line: Hashable, place: Place, until: float | None) -> None:
        """Add a desire to a line, and close that. With `until`, it opens then, by the real clock."""
        self.leave(place[-1])
        self.members[place[-1]] = line, place
        self.sizes[line] += 1
        heapq.heappush(self._lines.setdefault(line, []), place)
        self.close(line)
        if until is not None:
            heapq.heappush(self._openings, (until, next(self._numbers), line))

    def leave(self, desire: Term) -> None:
        if member := self.members.pop(desire, None):
            self.sizes[member[0]] -= 1
            if not self.sizes[member[0]]:
                del self.sizes[member[0]]

    def head(self, line: Hashable) -> Place:
        """Return the first place of a line that has members."""
        place = self._head(line)
        assert place
        return place

    def open(self, line: Hashable) -> None:
        if line in self._lines:
            self._open.add(line)

    def close(self, line: Hashable) -> None:
        self._open.discard(line)

    @property
    def next_opening(self) -> float | None:
        """When the next line opens by the clock, if any does."""
        while self._openings and not self._head(self._openings[0][2]):
            heapq.heappop(self._openings)
        return self._openings[0][0] if self._openings else None

    def first(self) -> Place | None:
        """Return the most urgent place in any open line."""
        while self._openings and self._openings[0][0] <= time.time():
            self.open(heapq.heappop(self._openings)[2])
        return min(filter(None, map(self._head, list(self._open))), default=None) if self._open else None

    def _head(self, line: Hashable) -> Place | None:
        places = self._lines.get(line, [])
        while places and self.members.get(places[0][-1]) != (line, places[0]):
            heapq.heappop(places)
        if not places:
            self._lines.pop(line, None)
            self.close(line)
        return places[0] if places else None
