"""The folder that holds a store: the version of its format, its journal, and the lock of whoever writes."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bdi_engine.errors import StoreError
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import open_database
from bdi_engine.journal.schema import FORMAT

OWNER_ONLY = 0o700
JOURNAL = "journal.sqlite"
STAMP = "stamp"  # an empty file that is never changed, by which a store is told from a copy of it

_made: dict[Path, list[Path]] = {}  # the folders that this process made for each new store, innermost first


class Lock:
    """A lock between processes, which ends with its holder. Any thread may release it."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, FileLock(file, mode=0o600, thread_local=False)

    @property
    def is_held(self) -> bool:
        """Whether this object has it."""
        return self._lock.is_locked

    def acquire(self, seconds: float = 0) -> bool:
        """Take the lock, waiting at most this long. Return False if another has it."""
        try:
            self._lock.acquire(seconds, poll_interval=0.005)
        except Timeout:
            return False
        except OSError as error:
            raise StoreError(f"The store {self._file.parent} cannot be opened: {error.strerror}") from None
        return True

    def release(self) -> None:
        self._lock.release(force=True)


def in_use(folder: Path) -> StoreError:
    return StoreError(f"The store {folder} is in use by another program. Wait for that to end, then try again.")


def lost_data(folder: Path) -> StoreError:
    return StoreError(
        f"The store {folder} has lost its data, and is not taken for new. Put it back whole, or restore a backup."
    )


def stamp_of(file: Path) -> str:
    """Return a file's inode and change time, which differ for a copy. Empty if it is missing."""
    with suppress(OSError):
        status = file.stat()
        return f"{status.st_ino} {status.st_ctime_ns}"
    return ""


def holds_store(folder: Path) -> bool:
    return (folder / "format").is_file()


def format_of(folder: Path) -> int | None:
    """Return a store's format, or None if it is still being made. Raises StoreError if it is newer than this one."""
    try:
        version = (folder / "format").read_bytes().strip()
    except OSError as error:
        raise StoreError(f"The store {folder} cannot be opened: {error.strerror}") from None
    if version and not version.isdigit():
        raise StoreError(f"The store {folder} cannot be opened: its file 'format' does not hold a version number.")
    if version and int(version) > FORMAT:
        raise StoreError(
            f"The store {folder} has format {int(version)}, and this bdi-engine reads up to {FORMAT}. "
            "Upgrade bdi-engine."
        )
    return int(version) if version else None


def make_folder(folder: Path) -> None:
    """Make the folder of a new store, whose file `format` stays empty until it has a journal."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise StoreError(
                f"The store {folder} cannot be made: that folder holds other files. Name a new or empty one."
            )
        _made[folder] = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
        folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        with suppress(OSError):  # it may be another user's, such as a mounted volume; the data's own files are closed
            folder.chmod(OWNER_ONLY)
        (folder / "format").touch()
    except OSError as error:
        _remove_made_folders(folder)
        raise StoreError(f"The store {folder} cannot be opened: {error.strerror}") from None


def make_journal(folder: Path) -> Database:
    """Make a store's journal, and then write its format. So a format without a journal means that it was lost."""
    try:
        database = create_journal(folder)
        for made in _made.get(folder, ()):
            sync_folder(made.parent)  # or a power cut could lose the store, and the record of its first calls
        write_format(folder)
    except OSError as error:
        raise StoreError(f"The store {folder} cannot be made: {error.strerror}") from None
    return database


def create_journal(folder: Path) -> Database:
    """Make an empty journal, which counts only after `write_format`. Raises OSError and StoreError."""
    for name in (STAMP, JOURNAL):
        (folder / name).touch(0o600)
    return open_database(folder / JOURNAL, create=True)


def write_format(folder: Path) -> None:
    """Mark a folder as a store of this version's format, in one step that survives a power cut. Raises OSError."""
    sync_folder(folder)
    with (folder / "format").open("r+b", buffering=0) as file:  # not emptied first: an older format is written over
        file.write(b"%d\n" % FORMAT)
        os.fsync(file.fileno())


def delete_journal(folder: Path) -> None:
    """Delete a journal with all that belongs to it. Raises OSError."""
    shutil.rmtree(folder / "rdf", ignore_errors=True)
    for file in (*folder.glob(f"{JOURNAL}?*"), folder / JOURNAL, folder / STAMP):
        file.unlink(missing_ok=True)


def open_journal(folder: Path) -> Database:
    """Open the journal of a store that has this version's format."""
    if not (folder / JOURNAL).exists():
        raise lost_data(folder)
    return open_database(folder / JOURNAL)


def remove_store(folder: Path) -> None:
    """Delete a store that was just made and holds nothing, with the folders that were made for it."""
    (folder / "format").write_bytes(b"")  # so that a crash does not leave a store that has lost its data
    delete_journal(folder)
    for file in (*folder.glob("*.lock"), folder / "format"):
        file.unlink(missing_ok=True)
    _remove_made_folders(folder)


def sync_path(path: Path) -> None:
    """Make a file survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a folder's entries survive a power cut. Windows cannot open a folder, and journals them anyway."""
    with suppress(PermissionError):
        sync_path(folder)


def _remove_made_folders(folder: Path) -> None:
    for path in _made.pop(folder, ()):
        with suppress(OSError):  # something else has been put there
            path.rmdir()
