"""The members whose stores stay open between turns. Opening and flushing a store costs more than most turns do."""

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bdi_engine.rdf.terms import Term
from bdi_engine.society.member import Member

_SPARE_FILES = 256  # for the actions, and the program around the society
_FILES_PER_LANE = 64
_EMPTY_STORE = 4 << 20  # bytes of memory
_MEMORY_PER_BYTE = 2  # for each byte of a store's files, as measured on small stores
_MANY = 8  # open stores
_COLLECT_AFTER = 500  # members evicted, each of which leaves cycles that have grown old


class _Load(NamedTuple):
    memory: int
    files: int


class StorePool:
    """Keeps idle members open, within `megabytes` and the limit on open files. `lanes` more may be in use."""

    def __init__(self, megabytes: int, lanes: int) -> None:
        files = sys.maxsize if sys.platform == "win32" else os.sysconf("SC_OPEN_MAX") - _SPARE_FILES
        self.lanes = max(1, min(lanes, files // _FILES_PER_LANE))
        self._memory, self._files = megabytes << 20, files - self.lanes * _FILES_PER_LANE  # still free
        self._idle: dict[Term, tuple[Member, _Load]] = {}  # the longest unused first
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
        load = _load_of(member.mind.folder)
        with self._lock:
            self._idle[iri] = member, load
            self._memory -= load.memory
            self._files -= load.files
            if len(self._idle) > _MANY:
                _return_large_blocks()
            surplus = []
            while self._idle and min(self._memory, self._files) < 0:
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
        member, load = self._idle.pop(iri)
        self._memory += load.memory
        self._files += load.files
        return member


@cache
def _return_large_blocks() -> None:
    """Make glibc return large freed blocks to the system.

    A store takes a dozen blocks of 1 MB and touches little of each. If glibc reuses them, memory doubles.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(-3, 512 << 10)  # M_MMAP_THRESHOLD
        mallopt(-1, 8 << 20)  # M_TRIM_THRESHOLD, which the first call stops from adapting


def _load_of(folder: Path | None) -> _Load:
    sizes = []
    for path in folder.iterdir() if folder else ():
        with suppress(FileNotFoundError):  # it has just been compacted away
            sizes.append(path.stat().st_size)
    return _Load(_EMPTY_STORE + _MEMORY_PER_BYTE * sum(sizes), len(sizes))
