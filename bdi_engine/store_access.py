"""How a program opens an agent's store, and when it may write to it."""

import os
from pathlib import Path
from typing import Literal, TypeAlias

from bdi_engine.errors import StoreError
from bdi_engine.format1 import store as format1
from bdi_engine.journal.database import Database
from bdi_engine.journal.folder import (
    format_of,
    holds_store,
    in_use,
    make_folder,
    make_journal,
    open_journal,
    remove_store,
)
from bdi_engine.journal.journal import open_database
from bdi_engine.journal.schema import FORMAT
from bdi_engine.journal.sharing import FairLock, remove_server_files, server_of, writer_lock
from bdi_engine.journal.upgrading import upgrade_journal
from bdi_engine.progress import Progress
from bdi_engine.rdf.names import is_utf8, printable

IfServed: TypeAlias = Literal["refuse", "visit", "hold"]

_TURN_SECONDS = 600  # or an action that runs `bdi load` on its own store would wait for itself for ever


def upgrade(folder: Path, progress: Progress) -> None:
    """Upgrade the store in a folder if it has an older format. Raises StoreError."""
    upgrade_journal(folder)
    format1.upgrade(folder, progress)


class StoreAccess:
    """A store's open database and its writer's lock. Without a folder, the store is in memory and needs no lock.

    It keeps other writers out until it is closed. With `read_only` it keeps nobody out. On a served store, `if_served`
    says how it writes: not at all, by taking the lock for each operation (`visit`), or by taking it for the first and
    keeping it (`hold`).
    """

    def __init__(self, folder: Path | None, read_only: bool, if_served: IfServed, progress: Progress) -> None:
        self.folder = folder
        self.server = server_of(folder) if folder else None
        self.lock = writer_lock(folder) if folder else None
        self.is_new = folder is not None and not holds_store(folder)  # then it goes again if nothing is committed
        self._turns = if_served if self.server and not read_only else "refuse"
        if not (folder and self.lock):
            self.database = open_database(None)
            return
        try:
            self.database = self._open(folder, self.lock, read_only or self._turns != "refuse", progress)
        except BaseException:
            self.lock.release()
            raise

    def _open(self, folder: Path, lock: FairLock, read_only: bool, progress: Progress) -> Database:
        """Open the journal. If the store is new or has an older format, make or migrate it first."""
        if not is_utf8(os.path.realpath(folder)):
            raise StoreError(f"The store {printable(str(folder))} cannot be opened: its path is not UTF-8.")
        if self.is_new and read_only:
            raise StoreError(f"There is no store at {folder}.")
        if self.is_new:
            make_folder(folder)
        upgrade(folder, progress)
        if format_of(folder) == FORMAT and read_only:
            return open_journal(folder)
        if self.server or not lock.acquire() or server_of(folder):
            raise in_use(folder)
        remove_server_files(folder)  # of one that was killed
        database = open_journal(folder) if format_of(folder) else make_journal(folder)
        if read_only:
            lock.release()
        return database

    @property
    def may_write(self) -> bool:
        """Whether it has the writer's lock, or needs none."""
        return not self.lock or self.lock.is_held

    def take_turn(self) -> None:
        """Wait for the lock of a served store. Raises StoreError."""
        if self._turns == "refuse" or not (self.folder and self.lock):
            raise StoreError(f"The store {self.folder} is open for reading only.")
        if not self.lock.acquire(_TURN_SECONDS):
            raise in_use(self.folder)

    def end_turn(self) -> None:
        if self.lock and self._turns == "visit":
            self.lock.release()

    def close(self, *, is_empty: bool = False) -> None:
        """Close the database and release the lock. A store that was made here, and is still empty, is removed."""
        self.database.close()
        if is_empty and self.is_new and self.folder and self.may_write:
            remove_store(self.folder)
        if self.lock:
            self.lock.release()
