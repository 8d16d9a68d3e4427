"""The folder that holds a store, and the version of its format."""

import shutil
from pathlib import Path

from bdi_engine.errors import StoreError
from bdi_engine.rdf.store import Store

FORMAT = 1


def holds_store(folder: Path) -> bool:
    return (folder / "format").is_file()


def open_store(folder: Path) -> Store:
    """Open the store in a folder, or make one. The version is read first, because opening Oxigraph writes."""
    try:
        if holds_store(folder):
            _check_format((folder / "format").read_bytes().strip())
        elif folder.exists() and any(folder.iterdir()):
            raise StoreError("cannot be made: that folder holds other files. Name a new or empty one.")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "format").write_text(f"{FORMAT}\n", encoding="ascii")
        return Store(folder / "oxigraph")
    except StoreError as error:
        raise StoreError(f"The store {folder} {error}") from None
    except OSError as error:
        raise StoreError(f"The store {folder} cannot be opened: {error.strerror}") from None


def remove_store(folder: Path) -> None:
    """Take back a store that was just made and holds nothing."""
    shutil.rmtree(folder / "oxigraph")
    (folder / "format").unlink()
    if not any(folder.iterdir()):
        folder.rmdir()


def _check_format(version: bytes) -> None:
    # An empty file is left by a crash while the store was being made.
    if version and not version.isdigit():
        raise StoreError("cannot be opened: its file 'format' does not hold a version number.")
    if version and int(version) > FORMAT:
        raise StoreError(f"has format {int(version)}, and this bdi-engine reads up to {FORMAT}. Upgrade bdi-engine.")
