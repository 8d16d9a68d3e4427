"""Upgrades a format 1 store in its folder.

The file `format` decides which data counts. While it says 1, the old data is whole, and a journal beside it is an
unfinished draft. It is replaced only when the journal has been checked and synced, and then the old data is deleted.
"""

import re
import shutil
from contextlib import closing, suppress
from pathlib import Path

import pyoxigraph as ox

from bdi_engine.errors import BdiError, StoreError, release_frames
from bdi_engine.journal.folder import (
    STAMP,
    create_journal,
    delete_journal,
    format_of,
    holds_store,
    in_use,
    lost_data,
    open_journal,
    stamp_of,
    write_format,
)
from bdi_engine.journal.schema import FORMAT
from bdi_engine.journal.sharing import writer_lock
from bdi_engine.progress import Progress, no_progress
from bdi_engine.record.vocabulary import GRAPHS

# Erasing and pruning wrote the next *generation* beside the last. The file `current` names the one that counts.
_GENERATION = re.compile(r"oxigraph(-\d+)?")


def upgrade(folder: Path, progress: Progress = no_progress) -> None:
    """Upgrade the store in a folder if it has format 1, or finish an upgrade that was cut off. Raises StoreError."""
    if not holds_store(folder) or (format_of(folder) != 1 and not _generations(folder)):
        return
    if not (lock := writer_lock(folder)).acquire():
        if format_of(folder) not in (None, 1):
            return
        raise in_use(folder)
    try:
        # The file is empty if the old version stopped while it made the store.
        if (version := format_of(folder)) == 1 or (not version and any(folder.glob("oxigraph*/CURRENT"))):
            _migrate(folder, progress)
        elif version:
            open_journal(folder).close()  # if that is lost, the old data is the best that there is
        _delete_old_data(folder)
    finally:
        lock.release()


def _migrate(folder: Path, progress: Progress) -> None:
    """Change the store's format, or else delete the draft and say why."""
    place = folder / _current(folder)
    if not (place / "CURRENT").exists():
        raise lost_data(folder)
    try:
        _convert(folder, place, progress)
    except BaseException as error:
        release_frames(error)  # or they would keep the old data open, and locked
        if isinstance(error, OSError) and f"{place / 'LOCK'}:" in str(error):
            raise in_use(folder) from None
        if format_of(folder) != FORMAT:
            with suppress(OSError):
                delete_journal(folder)
        if not isinstance(error, Exception) or format_of(folder) == FORMAT:
            raise
        reason = error if isinstance(error, BdiError | OSError) else f"{type(error).__name__}: {error}"
        raise StoreError(
            f"The store {folder} could not be upgraded to format {FORMAT}. It is as it was, and the version that wrote "
            f"it can go on with it. {reason}"
        ) from error


def _convert(folder: Path, place: Path, progress: Progress) -> None:
    from bdi_engine.format1.quads import journal_from

    old = ox.Store(place)  # its lock keeps the old version out until the format has changed
    _finish_removals(old)
    delete_journal(folder)
    with closing(create_journal(folder)) as database, database.transaction(durable=True):
        journal = journal_from(old, database, progress)
        # Format 1 told a store from its copies by the file `format`, which is about to change.
        if journal.header.get("place") == stamp_of(folder / "format"):
            journal.header["place"] = stamp_of(folder / STAMP)
            journal.commit()
    for name in ("server.json", "snapshot.json"):  # of a server that was killed
        (folder / name).unlink(missing_ok=True)
    write_format(folder)


def _current(folder: Path) -> str:
    if not (file := folder / "current").is_file():
        return "oxigraph"
    name = file.read_text(encoding="ascii", errors="replace").strip()
    if not _GENERATION.fullmatch(name):
        raise StoreError(f"The store {folder} cannot be opened: its file 'current' does not name a folder of its data.")
    return name


def _finish_removals(old: ox.Store) -> None:
    """Finish a commit that was cut off, as the old version would. Its additions carry a note of its removals."""
    name = ox.NamedNode(GRAPHS.journal[1:-1])
    for note in list(old.quads_for_pattern(name, name, None, name)):
        assert isinstance(note.object, ox.Literal)
        for quad in ox.parse(note.object.value, ox.RdfFormat.N_QUADS, lenient=True):
            old.remove(quad)
        old.remove(note)


def _generations(folder: Path) -> list[Path]:
    return [path for path in folder.glob("oxigraph*") if _GENERATION.fullmatch(path.name)]


def _delete_old_data(folder: Path) -> None:
    """Delete all generations, with the snapshots in them. They go last, since they show that work is left."""
    try:
        for name in ("current", "current.part"):
            (folder / name).unlink(missing_ok=True)
        for place in _generations(folder):
            shutil.rmtree(place)
    except OSError as error:
        raise StoreError(
            f"The store {folder} has been upgraded, but its old data could not be deleted: {error.strerror}. "
            "Delete its folders whose names begin with 'oxigraph'."
        ) from None
