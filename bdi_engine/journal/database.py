"""A connection to SQLite, whose failures become `StoreError`."""

import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from bdi_engine.errors import StoreError

NULL = math.nan  # SQLite stores it as NULL, and Python binds it several times faster than None

_PAGE_BYTES = 2048  # a small commit changes a row on each of many pages, and writes them whole
_FIRST_ROWS = 32
_LATER_ROWS = 1024
_BUSY_SECONDS = 30  # to wait for SQLite's own locks, which are held while a log is recovered or emptied
_SETTINGS = (
    "synchronous = NORMAL",
    "temp_store = MEMORY",
    # A minute's readings change a page of each index for each sensor. These keep such pages from being read again at
    # each commit, and from being copied out of the log each time.
    "cache_size = 4000",
    "wal_autocheckpoint = 4000",
    "cache_spill = 16000",  # pages that a commit may hold in memory, so that it writes each only once
    f"journal_size_limit = {10 << 20}",  # bytes, to which the log shrinks after a large commit
)


class _Rows:
    """The rows of a query that are fetched as they are needed."""

    def __init__(self, database: "Database", cursor: sqlite3.Cursor, fetched: list[Any]) -> None:
        self._database, self._cursor, self._fetched = database, cursor, fetched

    def __iter__(self) -> Iterator[Any]:
        try:
            while rows := self._fetched or self._cursor.fetchmany(_LATER_ROWS):
                self._fetched = []
                yield from rows
        except sqlite3.DatabaseError as error:
            raise self._database.failure(error) from None

    def fetch_the_rest(self) -> None:
        self._fetched += self._cursor.fetchall()


class Database:
    """One SQLite database in WAL mode, or in memory if it has no file. The caller keeps threads apart."""

    def __init__(self, file: Path | None, *, create: bool = False) -> None:
        self.file = file
        self._unfinished = WeakSet[_Rows]()
        self._is_synced: bool | None = False  # None: not known
        self._writing: object = None  # stands for the open transaction
        address = f"{file.absolute().as_uri()}?mode={'rwc' if create else 'rw'}" if file else ":memory:"
        try:
            self._connection = sqlite3.connect(
                address, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=512, uri=True
            )
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from None
        try:
            if create:
                self.run(f"PRAGMA page_size = {_PAGE_BYTES}")
                self.run("PRAGMA journal_mode = WAL")
            for setting in _SETTINGS:
                self.run(f"PRAGMA {setting}")
            self.run("PRAGMA user_version")  # the first read opens the log
        except StoreError:
            self.close()
            raise
        self._files = [f"{file.resolve()}{suffix}" for suffix in ("", "-wal")] if file else []
        self._inodes = list(map(_inode, self._files))

    def check_in_place(self) -> None:
        """Raise StoreError if the file or its log is no longer the store's. SQLite would go on using it, unseen.

        Another program deletes the log if this one has lost its POSIX lock, which closing any copy of the file ends.
        """
        if self.file and list(map(_inode, self._files)) != self._inodes:
            raise StoreError(
                f"The store {self.file.parent} was deleted, replaced or copied while it was open. Open it again."
            )

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a statement, and return all its rows."""
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from None

    def run_for_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row of values, inside `transaction`."""
        self._connection.executemany(sql, rows)

    def select(self, sql: str, values: Sequence[object] = ()) -> Iterable[Any]:
        """Run a query, and fetch its rows only as they are read. Later commits do not show in them."""
        try:
            cursor = self._connection.execute(sql, values)
            first = cursor.fetchmany(_FIRST_ROWS)
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from None
        if len(first) < _FIRST_ROWS:
            return first
        self._unfinished.add(rows := _Rows(self, cursor, first))
        return rows

    def begin_reading(self) -> None:
        """Until `end_reading`, show all queries the database as the first of them finds it."""
        self.end_reading()
        self.run("BEGIN")

    def end_reading(self) -> None:
        while self._unfinished:
            self._unfinished.pop().fetch_the_rest()
        if self._connection.in_transaction and not self._writing:
            self.run("ROLLBACK")

    @contextmanager
    def transaction(self, *, durable: bool) -> Iterator[None]:
        """Write all or nothing. With `durable`, this and all earlier commits also survive a power cut.

        One inside another is part of that one, which its failure must end too.
        """
        self.end_reading()
        if self._writing:
            yield
            return
        if durable != self._is_synced:
            self._is_synced = None
            self.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._is_synced = durable
        this = object()
        try:
            self._writing = this
            self.run("BEGIN IMMEDIATE")
            yield
            self.run("COMMIT")
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from None
        finally:
            if self._writing is this:
                self.end_writing()

    def end_writing(self) -> None:
        """Roll back any open transaction. A Ctrl-C at the edge of its `with` block leaves one open."""
        if self._writing:
            self._writing = None
            self.end_reading()

    def vacuum(self) -> None:
        """Write every page anew, without what was deleted. The old pages remain until the log is emptied.

        SQLite's own VACUUM would keep its draft in memory or in a shared folder. This one keeps it beside the file.
        """
        self.end_reading()
        if not self.file:
            return
        draft = self.file.with_name(f"{self.file.name}-draft")
        try:
            for file in self.file.parent.glob(f"{draft.name}*"):
                file.unlink()
            draft.touch(0o600)
            self.run("VACUUM INTO ?", (str(draft.absolute()),))
            with closing(sqlite3.connect(draft)) as compact:
                compact.backup(self._connection)
        except sqlite3.DatabaseError as error:
            raise self.failure(error) from None
        except OSError as error:
            raise StoreError(f"The store {self.file.parent} could not be written: {error.strerror}.") from None
        finally:
            with suppress(OSError):
                draft.unlink()

    def empty_the_log(self, *, wait: bool = True) -> bool:
        """Move all commits from the log into the main file, and sync it. Return False if a reader prevents that."""
        self.end_reading()
        try:
            self.run(f"PRAGMA busy_timeout = {int(_BUSY_SECONDS * 1000 * wait)}")
            return not self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.run(f"PRAGMA busy_timeout = {int(_BUSY_SECONDS * 1000)}")

    def free_memory(self) -> None:
        """Drop the cache of pages, which the operating system has too."""
        self.run("PRAGMA shrink_memory")

    def close(self) -> None:
        self._connection.close()

    def failure(self, error: sqlite3.DatabaseError) -> StoreError:
        """Return the error to show for one of SQLite's."""
        store = f"The store {self.file.parent}" if self.file else "The store"
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return StoreError(f"{store} is damaged ({error}). Put it back whole, or restore a backup.")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return StoreError(
                f"{store} could not be written: {error}. Free some disk space and run again; "
                "what was committed is safe."
            )
        return StoreError(f"{store} cannot be used: {error}.")


def _inode(file: str) -> int | None:
    try:
        return os.stat(file).st_ino
    except OSError:
        return None
