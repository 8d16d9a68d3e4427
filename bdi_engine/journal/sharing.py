"""How processes share a store: a lock that they take in turns, and the files by which a server makes itself known."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from bdi_engine.errors import StoreError
from bdi_engine.journal.folder import Lock, sync_folder

_ADDRESS = "server.json"
_REFUSALS = "refused.json"
_PROBE_SECONDS = 5  # far longer than a look at a lock can take
_POLL_SECONDS = 0.05


class FairLock(Lock):
    """A lock with a turnstile, which whoever waits for it holds. So its holder cannot release it and take it again."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._turnstile = Lock(file.with_suffix(".next.lock"))

    def acquire(self, seconds: float = 0, give_up: Callable[[], bool] = bool) -> bool:
        """Take the lock. Return False if another still has it after this long, or once `give_up` returns True."""
        if self.is_held:
            return True
        began = time.monotonic()

        def wait_for(acquire: Callable[[float], bool], longest: float) -> bool:
            while not acquire(min(longest, _POLL_SECONDS)):
                if give_up() or time.monotonic() - began >= longest:
                    return False
            return True

        try:
            return wait_for(self._turnstile.acquire, seconds + _PROBE_SECONDS) and wait_for(super().acquire, seconds)
        finally:
            self._turnstile.release()

    @property
    def is_wanted(self) -> bool:
        """Whether another is waiting for it."""
        is_free = self._turnstile.acquire()
        self._turnstile.release()
        return not is_free

    @property
    def is_taken(self) -> bool:
        """Whether another has it. Asking holds the turnstile, so nobody is refused the lock because of it."""
        if self.is_held:
            return False
        try:
            return not (self._turnstile.acquire(_POLL_SECONDS) and super().acquire())
        except StoreError:  # such as on a disk that is read-only
            return False
        finally:
            self.release()
            self._turnstile.release()


def writer_lock(folder: Path) -> FairLock:
    """Return the lock that one must have to write to a store. Reading takes none."""
    return FairLock(folder / "writer.lock")


class Address(NamedTuple):
    """The contents of `server.json`, which only the store's owner can read."""

    url: str
    port: int  # for commands
    key: str
    timezone: str
    now: str | None  # if the server's clock is held


def announce_server(folder: Path, address: Address) -> BinaryIO:
    """Write `server.json`, which counts for as long as the returned file is open. Needs the writer's lock."""
    import fcntl

    file = replace_json(folder / _ADDRESS, address._asdict())
    fcntl.flock(file, fcntl.LOCK_EX)
    return file


def server_of(folder: Path) -> Address | None:
    """Return the address of the store's server, or None if none is running."""
    with suppress(OSError, ValueError, TypeError, ImportError), (folder / _ADDRESS).open("rb", buffering=0) as file:
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Address(**json.loads(file.read()))
    return None


def last_server_of(folder: Path) -> Address | None:
    """Return the address that a server has left, whether or not it still runs."""
    with suppress(OSError, ValueError, TypeError):
        return Address(**json.loads((folder / _ADDRESS).read_bytes()))
    return None


def remove_server_files(folder: Path) -> None:
    """Remove what a server has written. Only it may call this, or a writer that has found it gone."""
    for name in (_REFUSALS, f"{_REFUSALS}.new", _ADDRESS):
        with suppress(OSError):
            (folder / name).unlink()


def write_refusals(folder: Path, reasons: Sequence[str]) -> None:
    """Store why watched files are not loaded."""
    replace_json(folder / _REFUSALS, reasons).close()


def refusals_of(folder: Path) -> list[str]:
    """Return why the files that the store's server watches are not loaded."""
    with suppress(OSError, ValueError):
        return list(json.loads((folder / _REFUSALS).read_bytes())) if server_of(folder) else []
    return []


def replace_json(path: Path, content: object, *, durable: bool = False) -> BinaryIO:
    """Replace a file at once by one with this content as JSON, and return that one, still open."""
    draft = path.with_name(f"{path.name}.new")
    try:
        file = os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb", buffering=0)
        file.write(json.dumps(content).encode())
        if durable:
            os.fsync(file.fileno())
        draft.replace(path)
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}.") from None
    return file
