"""The folder that holds a store, and the version of its format.

A store is rewritten by making its next *generation* beside it. The file `current` names the one that counts.
"""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bdi_engine.errors import StoreError
from bdi_engine.rdf.store import Store, sync_path

FORMAT = 1
OWNER_ONLY = 0o700

_FIRST = "oxigraph"
_GENERATION = re.compile(r"oxigraph(?:-(\d+))?")
_made: dict[Path, list[Path]] = {}  # the folders that this process made for each new store, innermost first


def holds_store(folder: Path) -> bool:
    return (folder / "format").is_file()


def open_store(folder: Path) -> Store:
    """Open the store in a folder, or make one. The version is read first, because opening Oxigraph writes."""
    try:
        if holds_store(folder):
            _check_format(version := (folder / "format").read_bytes().strip())
            if version and not any(folder.glob(f"{_FIRST}*/CURRENT")):
                raise StoreError("has lost its data, and is not taken for new. Put it back whole, or restore a backup.")
        elif folder.exists() and any(folder.iterdir()):
            raise StoreError("cannot be made: that folder holds other files. Name a new or empty one.")
        else:
            _make_folder(folder)
            (folder / _FIRST).mkdir(OWNER_ONLY, exist_ok=True)
            _sync_made_folders(folder)
        store = _open_current(folder)
        _mark_as_made(folder)
        return store
    except StoreError as error:
        raise StoreError(f"The store {folder} {error}") from None
    except OSError as error:
        _remove_made_folders(folder)
        raise StoreError(f"The store {folder} cannot be opened: {error.strerror}") from None


def start_as_copy(folder: Path, original: Store) -> bool:
    """Make a store from another's files, unless the folder exists. If that fails, opening it makes one or says why."""
    if os.path.lexists(folder):
        return False
    try:
        _make_folder(folder)
        original.oxigraph.backup(folder / _FIRST)  # synced, and then given its name
        _sync_made_folders(folder)
    except (OSError, RuntimeError):
        return False
    return True


def rewrite_store(folder: Path, old: Store, fill: Callable[[Store], None]) -> Store:
    """Swap in a new generation. One or the other is locked throughout, and a crash leaves one of them whole."""
    number = int(_current(folder).partition("-")[2] or 1) + 1
    place, draft = folder / f"{_FIRST}-{number}", folder / "current.part"
    new = None
    try:
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir(OWNER_ONLY, exist_ok=True)
        new = Store(place)
        fill(new)
        new.flush()
        with draft.open("w", encoding="ascii") as stream:
            stream.write(f"{place.name}\n")
            stream.flush()
            os.fsync(stream.fileno())
        sync_folder(folder)
        draft.replace(folder / "current")
    except BaseException as error:
        if _current(folder) == place.name:  # interrupted just after the swap, so the old one must not be written again
            old.close()
            raise
        if new:
            new.close()
        shutil.rmtree(place, ignore_errors=True)
        if isinstance(error, OSError):
            raise StoreError(f"The store {folder} could not be rewritten, and is as it was: {error}.") from None
        raise
    old.close()
    return new


def remove_other_generations(folder: Path) -> None:
    """Delete every generation but the current one, whose lock the caller must hold."""
    current = _current(folder)
    for place in [path for path in folder.iterdir() if _GENERATION.fullmatch(path.name) and path.name != current]:
        try:
            sync_folder(folder)
            shutil.rmtree(place)
        except OSError as error:
            raise StoreError(f"The old copy {place} could not be deleted: {error.strerror}. Delete it.") from None


def remove_store(folder: Path) -> None:
    """Delete a store that was just made and holds nothing, with the folders that were made for it."""
    shutil.rmtree(folder / _FIRST)
    (folder / "format").unlink()
    _remove_made_folders(folder)


def _make_folder(folder: Path) -> None:
    _made[folder] = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    folder.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
    with suppress(OSError):  # it may be another user's, such as a mounted volume; the data's own folder is closed too
        folder.chmod(OWNER_ONLY)
    (folder / "format").touch()


def _mark_as_made(folder: Path) -> None:
    """Write the format's version. The data exists by now, so a version without data means that it was lost."""
    if not (file := folder / "format").stat().st_size:
        file.write_text(f"{FORMAT}\n", encoding="ascii")
        sync_path(file)


def _sync_made_folders(folder: Path) -> None:
    """Sync a new store's folders, or a power cut could lose it and the record of its first calls."""
    for path in (folder, *(made.parent for made in _made[folder])):
        sync_folder(path)


def _remove_made_folders(folder: Path) -> None:
    for path in _made.pop(folder, ()):
        with suppress(OSError):  # something else has been put there
            path.rmdir()


def _current(folder: Path) -> str:
    if not (folder / "current").exists():
        return _FIRST
    name = (folder / "current").read_text(encoding="ascii", errors="replace").strip()
    if not (_GENERATION.fullmatch(name) and (folder / name).is_dir()):
        raise StoreError("cannot be opened: its file 'current' does not name a folder of its data.")
    return name


def _open_current(folder: Path) -> Store:
    name = _current(folder)
    if name == _FIRST and not (folder / name).exists() and any(folder.glob(f"{_FIRST}-*")):
        raise StoreError("cannot be opened: its file 'current' is missing.")
    store = Store(folder / name)
    if _current(folder) != name:  # its owner swapped it meanwhile
        store.close()
        return _open_current(folder)
    with suppress(StoreError):
        remove_other_generations(folder)
    return store


def sync_folder(folder: Path) -> None:
    """Make a folder's entries survive a power cut. Windows cannot open a folder, and journals them anyway."""
    with suppress(PermissionError):
        sync_path(folder)


def _check_format(version: bytes) -> None:
    # An empty file is left by a crash while the store was being made.
    if version and not version.isdigit():
        raise StoreError("cannot be opened: its file 'format' does not hold a version number.")
    if version and int(version) > FORMAT:
        raise StoreError(f"has format {int(version)}, and this bdi-engine reads up to {FORMAT}. Upgrade bdi-engine.")
