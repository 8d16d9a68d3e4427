"""The members whose stores stay open between turns. Opening a store costs more than most turns do."""

import gc
import os
import sys
import threading
from collections.abc import Iterable

from bdi_engine.journal.folder import JOURNAL
from bdi_engine.rdf.terms import Term
from bdi_engine.society.member import Member

_SPARE_FILES = 64  # for the actions, and the program around the society
_FILES_PER_STORE = 8  # at most: the journal and the call log with their logs, and the lock
_EMPTY_STORE = 2 << 20  # bytes of memory; it then grows by about the size of the journal
_COLLECT_AFTER = 500  # members evicted, each of which leaves cycles that have grown old


class StorePool:
    """Keeps idle members open, within `megabytes` and the limit on open files. `lanes` more may be in use."""

    def __init__(self, megabytes: int, lanes: int) -> None:
        files = sys.maxsize if sys.platform == "win32" else os.sysconf("SC_OPEN_MAX") * 3 // 4 - _SPARE_FILES
        self.lanes = max(1, min(lanes, files // _FILES_PER_STORE))
        self._most, self._free = max(0, files // _FILES_PER_STORE - self.lanes), megabytes << 20
        self._idle: dict[Term, tuple[Member, int]] = {}  # each with its memory, the longest unused first
        self._lock, self._evicted = threading.Lock(), 0

    def __contains__(self, iri: Term) -> bool:
        return iri in self._idle

    def want(self, iris: Iterable[Term]) -> None:
        """Mark these members as about to take their turns, so that others are evicted first."""
        with self._lock:
            for iri in reversed([iri for iri in iris if iri in self._idle]):
                self._idle[iri] = self._idle.pop(iri)

    def take(self, iri: Term) -> Member | None:
        with self._lock:
            return self._remove(iri) if iri in self._idle else None

    def put(self, iri: Term, member: Member) -> list[Member]:
        """Add an idle member. Return those that no longer fit, for the caller to close."""
        assert member.mind.folder
        memory = _EMPTY_STORE + os.path.getsize(member.mind.folder / JOURNAL)
        with self._lock:
            self._idle[iri] = member, memory
            self._free -= memory
            surplus = []
            while self._free < 0 or len(self._idle) > self._most:
                surplus.append(self._remove(next(iter(self._idle))))
            self._evicted += len(surplus)
            if self._evicted >= _COLLECT_AFTER:
                self._evicted = 0
                gc.collect()
            return surplus

    def clear(self) -> list[Member]:
        with self._lock:
            return [self._remove(iri) for iri in list(self._idle)]

    def _remove(self, iri: Term) -> Member:
        member, memory = self._idle.pop(iri)
        self._free += memory
        return member
