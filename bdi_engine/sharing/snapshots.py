"""Read-only copies of a store between two commits, made of hard links and so as cheap for a large store as a small one.

The store's owner publishes them, and the file `snapshot.json` names the latest. A reader links a copy of its own, so
neither waits for the other. They lie inside the store's current generation, which `forget --erase` deletes whole.
"""

import json
import os
import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.journal.folder import OWNER_ONLY
from bdi_engine.rdf.store import Store
from bdi_engine.record.clock import Clock

_LATEST = "snapshot.json"
_SNAPSHOT_FOLDERS = "oxigraph*/snapshots"


class Snapshot(NamedTuple):
    """The contents of `snapshot.json`."""

    place: str  # from the store's folder
    timezone: str
    now: str | None  # if the owner's clock is held
    refused: Sequence[str] = ()  # why watched files are not loaded

    @property
    def clock(self) -> Clock:
        return Clock(self.timezone, self.now)


def latest(folder: Path) -> Snapshot | None:
    try:
        with open(os.path.join(folder, _LATEST), "rb", buffering=0) as file:  # before every read, so without frills
            return Snapshot(*json.loads(file.read().decode()))
    except (FileNotFoundError, ValueError):  # after a power cut, it may be empty
        return None


def publish(folder: Path, store: Store, clock: Clock, refused: Sequence[str] = ()) -> None:
    """Make a snapshot, and remove the one before. Only the store's owner may call this, and never during a commit."""
    assert store.folder is not None
    before, place = latest(folder), store.folder / "snapshots" / f"latest-{secrets.token_hex(6)}"
    zone, now = str(clock.zone).removeprefix("UTC") or "UTC", clock.held.isoformat() if clock.held else None
    try:
        place.parent.mkdir(OWNER_ONLY, exist_ok=True)
        store.oxigraph.backup(place)
        draft = place.with_suffix(".json")
        snapshot = Snapshot(place.relative_to(folder).as_posix(), zone, now, refused)
        draft.write_text(json.dumps(snapshot), encoding="ascii")
        draft.replace(folder / _LATEST)
    except (OSError, RuntimeError) as error:
        raise StoreError(f"The store {folder} could not be copied for its readers: {error}.") from None
    for old in place.parent.glob(Path(before.place).name) if before else ():
        # Renamed first, so that a reader who was linking it meanwhile can tell.
        shutil.rmtree(old.rename(old.with_suffix(".old")), ignore_errors=True)


def withdraw(folder: Path) -> None:
    """Remove all snapshots, with what killed processes left. Only the store's owner may call this."""
    (folder / _LATEST).unlink(missing_ok=True)
    _remove(folder, _SNAPSHOT_FOLDERS)


def remove_copies(folder: Path, process: int) -> None:
    """Remove the private copies of a reader process that has ended."""
    _remove(folder, f"{_SNAPSHOT_FOLDERS}/{process}-*")


def _remove(folder: Path, pattern: str) -> None:
    with suppress(FileNotFoundError):
        for place in folder.glob(pattern):
            shutil.rmtree(place, ignore_errors=True)


class SupersededError(StoreError):
    """The snapshot went before it could be opened."""


class SnapshotStore(Store):
    """A read-only store on a private, hard-linked copy of a snapshot."""

    def __init__(self, folder: Path, snapshot: Snapshot) -> None:
        super().__init__()
        self.snapshot, published = snapshot, folder / snapshot.place
        self._copy = published.with_name(f"{os.getpid()}-{secrets.token_hex(6)}")
        try:
            self._copy.mkdir()
            for file in published.iterdir():
                os.link(file, self._copy / file.name)
            published.stat()
            self.oxigraph = ox.Store.read_only(str(self._copy))
        except (OSError, RuntimeError) as error:
            self.close()
            kind = StoreError if published.exists() else SupersededError
            raise kind(f"The store {folder} cannot be read: {error}.") from None

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._copy, ignore_errors=True)
