"""Private copies of the projection, for a process that cannot have the shared one. They cost little at any size.

RocksDB never changes a table file, so those are hard links. Its few other files are copied. If only its log has grown
meanwhile, the snapshot is what a crash at some moment would have left, and RocksDB opens it as such.
"""

import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from bdi_engine.errors import StoreError
from bdi_engine.journal.folder import OWNER_ONLY, Lock

_FOLDER = "snapshots"
_TABLES = "[0-9]*.sst"
_TRIES = 5
_SETTLED_SECONDS = 0.5


class Snapshot:
    """A folder of this process's own inside the projection's, so that erasing deletes it too. Raises OSError."""

    def __init__(self, source: Path) -> None:
        self._source, self.place = source, source / _FOLDER / secrets.token_hex(8)
        for folder in (source, self.place.parent):
            folder.mkdir(OWNER_ONLY, exist_ok=True)
        remove_abandoned(source)
        self._lock = _lock_of(self.place)
        self._lock.acquire()
        self.copied: dict[str, int] = {}  # how the source was
        self.empty()

    @property
    def source_has_changed(self) -> bool:
        with suppress(OSError):
            return _changing_files(self._source) != self.copied
        return True

    @property
    def source_has_settled(self) -> bool:
        """Whether the source has since flushed its log, and has stopped compacting. A copy would repeat both."""
        with suppress(OSError):
            if not any((self._source / name).exists() for name in self.copied if name.endswith(".log")):
                now = time.time()
                return all(abs(now - table.stat().st_mtime) > _SETTLED_SECONDS for table in self._source.glob(_TABLES))
        return False

    def fill(self) -> None:
        """Copy the projection into it. It stays empty if that cannot be done."""
        for _ in range(_TRIES):
            with suppress(OSError):
                self.copied = _changing_files(self._source)
                for table in self._source.glob(_TABLES):
                    os.link(table, self.place / table.name)
                for name in self.copied:
                    shutil.copyfile(self._source / name, self.place / name)
                if _but_for_growth(_changing_files(self._source)) == _but_for_growth(self.copied):
                    return
            self.empty()

    def empty(self) -> None:
        shutil.rmtree(self.place, ignore_errors=True)
        self.place.mkdir(OWNER_ONLY)

    def remove(self) -> None:
        _remove(self.place, self._lock)


def remove_abandoned(source: Path) -> None:
    """Remove the snapshots of processes that have ended."""
    with suppress(OSError, StoreError):
        for place in (source / _FOLDER).iterdir():
            if place.is_dir() and (lock := _lock_of(place)).acquire():
                _remove(place, lock)


def _lock_of(place: Path) -> Lock:
    return Lock(place.with_suffix(".lock"))


def _remove(place: Path, lock: Lock) -> None:
    shutil.rmtree(place, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        place.with_suffix(".lock").unlink()


def _but_for_growth(sizes: dict[str, int]) -> dict[str, int]:
    """Ignore the size of the newest log. Any beginning of that is valid."""
    return sizes | {max((name for name in sizes if name.endswith(".log")), key=lambda n: (len(n), n), default=""): 0}


def _changing_files(source: Path) -> dict[str, int]:
    """Return the size of each file that says which tables count, or holds what is not yet in one."""
    names = (name for name in os.listdir(source) if name.startswith(("CURRENT", "MANIFEST")) or name.endswith(".log"))
    return {name: os.path.getsize(source / name) for name in names}
