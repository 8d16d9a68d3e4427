"""The projection: the journal as RDF, which answers all SPARQL. This module chooses the store that a process uses.

One process at a time has the *shared* store open, in the folder `rdf`. Any other takes a snapshot of it, and catches
that up. An agent with no folder, or with one that it cannot write to, uses a store in memory.

`projected_store.py` knows what one store shows, and `projecting.py` writes to it.
"""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.journal.folder import Lock
from bdi_engine.journal.journal import EMPTY, Journal
from bdi_engine.journal.sharing import FairLock
from bdi_engine.progress import Progress, no_progress
from bdi_engine.record.projected_store import PARTS, Part, ProjectedStore
from bdi_engine.record.snapshots import Snapshot, remove_abandoned

_FAR_BEHIND = 100_000  # of the journal's backlog, from which a new snapshot is quicker than catching up
_WORN = 15_000  # quads written to a snapshot, from which a new one is better than holding them in memory
_CLAIM_SECONDS = 60
_CATCH_UP_SECONDS = 5  # to wait for another's catching up, before doing without it
_FAILURES = (StoreError, OSError, RuntimeError)


class FarBehindError(StoreError):
    """A snapshot lacks much of the record, which the projector will write. Its argument is the commit to await."""


class Projection:
    """The projection of the agent's store in `folder`, as one process has it.

    A server's workers set `awaited`, for there a projector keeps the shared store up. Until that shows this commit,
    they leave large work to it: they raise FarBehindError, and are asked again with a newer snapshot.
    """

    def __init__(self, folder: Path | None, progress: Progress | None = None) -> None:
        self._place = folder / "rdf" if folder else None
        self._lock = FairLock(folder / "rdf.lock") if folder else None
        self._changing = Lock(folder / "rdf.changing.lock") if folder else None  # spares others a useless snapshot
        self._open: ProjectedStore | None = None
        self._snapshot: Snapshot | None = None  # if that is what is open
        self._is_lacking = False  # whether the last read found that too far behind
        self.only_snapshots = False
        self.awaited: float = 0
        self.progress = progress or no_progress

    @property
    def is_wanted(self) -> bool:
        """Whether another process is waiting to claim the shared store."""
        return bool(self._lock and self._lock.is_wanted)

    def open(self, journal: Journal) -> ProjectedStore:
        """Open the best store that can be had. Do so before reading the journal, or it may be ahead of that."""
        self._close_if_deleted()
        if self._open:
            if self.awaited and self._wants_new_snapshot(self._open, journal):
                self._take_snapshot()
            self._is_lacking = False
        elif self.only_snapshots or not self.open_shared():
            self._take_snapshot()
        self._open = self._open or ProjectedStore(None)
        return self._open

    def open_shared(self) -> bool:
        """Open the shared store, if that is still to do. Return False if another has it."""
        self._close_if_deleted()
        if not self._open and self._place and self._lock:
            try:
                if self._lock.acquire():
                    self._open = ProjectedStore(self._place)
                    remove_abandoned(self._place)
            except _FAILURES:
                self._lock.release()
        return self._open is not None

    def caught_up(self, journal: Journal, *parts: Part) -> ox.Store:
        """Return the store, once these parts show the journal's latest commit. Raises RecordError and StoreError."""
        projected = self._open or self.open(journal)
        if self.awaited and any(self._is_left_to_projector(projected, journal, part) for part in parts):
            self._is_lacking = True
            raise FarBehindError(journal.revision.number)
        # A query may ask for another part while it uses the world, and by then it is too late to start anew. A worker
        # awaits such a part, so it can answer about the world while the projector is still writing.
        fits = projected.fits(journal, parts if self.awaited else PARTS)
        if fits and projected.shows(journal, parts):
            return projected.store
        try:
            with nullcontext() if self._snapshot else self._changing_files(_CATCH_UP_SECONDS):
                if not fits:
                    projected.start_anew()
                projected.catch_up(journal.committed(), parts, self.progress)
        except (OSError, RuntimeError) as error:
            raise StoreError(
                f"The RDF in {self._place} could not be written: {error}. Free some disk space and try again. "
                "Nothing is lost, for it is made from the journal."
            ) from None
        finally:
            self.progress("", 0, 0)
        return projected.store

    def flush(self, beyond: int = 0) -> None:
        """Empty the shared store's log, which whoever opens or copies it must read, if it has more quads than this."""
        if self._open and not self._snapshot and self._open.unflushed > beyond:
            with suppress(*_FAILURES), self._changing_files(0):  # the log has the same
                self._open.flush()

    def claim(self) -> None:
        """Keep every other process from the shared store until `close`. Raises StoreError if one keeps it."""
        if self._lock and not self._lock.is_held:
            self.close()
            if not self._lock.acquire(_CLAIM_SECONDS):
                raise StoreError(f"{self._place} is being queried by another program. Wait for that, then try again.")

    def delete(self) -> None:
        """Delete all that has been projected, with every snapshot. Raises StoreError."""
        self.claim()
        self._close_store()
        try:
            with self._changing_files(_CATCH_UP_SECONDS):
                if self._place and self._place.exists():
                    shutil.rmtree(self._place, ignore_errors=True)  # a snapshot's owner may add a file meanwhile
                if self._place and self._place.exists():
                    shutil.rmtree(self._place)
        except OSError as error:
            raise StoreError(f"{self._place} could not be deleted: {error.strerror}. Delete it.") from None

    def let_go(self) -> None:
        """Leave the shared store to others, and use snapshots from now on."""
        if self._lock and self._lock.is_held:
            self.close()
            self.only_snapshots = True

    def close(self) -> None:
        """Let other processes open the shared store, or remove the snapshot."""
        self.flush()
        self._close_store()
        if self._lock:
            self._lock.release()

    def _close_store(self) -> None:
        if self._open:
            self._open.close()
        if self._snapshot:
            self._snapshot.remove()
        self._open = self._snapshot = None

    def _close_if_deleted(self) -> None:
        if self._open and self._open.folder and not os.path.exists(os.path.join(self._open.folder, "CURRENT")):
            self.close()

    @contextmanager
    def _changing_files(self, seconds: float) -> Iterator[bool]:
        """Keep snapshots and changes of the shared store apart. Yield whether it could; both are safe without."""
        is_alone = False
        with suppress(StoreError):  # such as on a disk that is read-only
            is_there = self._place and self._place.parent.exists()  # a lock would make a removed folder again
            is_alone = bool(is_there and self._changing and self._changing.acquire(seconds))
        try:
            yield is_alone
        finally:
            if self._changing:
                self._changing.release()

    def _is_left_to_projector(self, projected: ProjectedStore, journal: Journal, part: Part) -> bool:
        shown = projected.shown.get(part, EMPTY)
        if part == "world" or journal.revision in (EMPTY, shown):
            return False
        backlog = projected.backlog(journal, part)
        return backlog == math.inf or (backlog > _FAR_BEHIND and shown.number < self.awaited)

    def _wants_new_snapshot(self, projected: ProjectedStore, journal: Journal) -> bool:
        if not self._snapshot:
            return False
        if self._is_lacking or projected.backlog(journal, "world") > _FAR_BEHIND:
            return self._snapshot.source_has_changed
        return projected.unflushed > _WORN and self._snapshot.source_has_settled

    def _take_snapshot(self) -> None:
        """Open a new snapshot, if one can be made, in place of any that is open."""
        if not self._place:
            return
        snapshot = None
        try:
            # Of one that is taken in the middle of a change, only the other parts can be used.
            with self._changing_files(0 if self.awaited else _CATCH_UP_SECONDS) as is_still:
                if self._open and not is_still:
                    return
                (snapshot := Snapshot(self._place)).fill()
            self._close_store()
            self.progress("Opening the RDF", 0, 0)
            self._open, self._snapshot = ProjectedStore(snapshot.place, is_kept=False), snapshot
        except _FAILURES:
            if snapshot:
                snapshot.remove()
        if snapshot:
            self.progress("", 0, 0)


def is_damage(error: BaseException | None) -> bool:
    """Return whether an error, or one that led to it, is Oxigraph's report of a damaged file."""
    while error and not (isinstance(error, OSError | RuntimeError) and str(error).startswith("Corruption")):
        error = error.__context__
    return error is not None
