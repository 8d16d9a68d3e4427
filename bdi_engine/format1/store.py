"""Migrates a format 1 store in its folder."""

import shutil
from pathlib import Path

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.format1.quads import journal_from
from bdi_engine.journal.folder import JOURNAL
from bdi_engine.journal.journal import open_database
from bdi_engine.journal.schema import FORMAT
from bdi_engine.rdf.oxigraph import unparsed


def migrate(folder: Path) -> None:
    """INTERIM."""
    name = (folder / "current").read_text().strip() if (folder / "current").exists() else "oxigraph"
    if not (folder / name / "CURRENT").exists():
        raise StoreError(f"The store {folder} has lost its data, and is not taken for new.")
    old = ox.Store(folder / name)
    database = open_database(folder / JOURNAL, create=True)
    journal_from(unparsed(old), database).commit(durable=True)
    database.close()
    del old
    (folder / "format").write_text(f"{FORMAT}\n")
    shutil.rmtree(folder / name)
