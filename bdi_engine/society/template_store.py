"""What every new store begins with. Copying its files costs far less than writing its statements."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bdi_engine.rdf.store import Store
from bdi_engine.record.ontology import install_ontology


class TemplateStore:
    """A temporary store that holds only the ontology."""

    def __init__(self) -> None:
        self._scratch = TemporaryDirectory(prefix="bdi-blank-")
        self.store = Store(Path(self._scratch.name))
        self.header: dict[str, Any] = {}  # what a copy's record is to note of it
        install_ontology(draft := Store(), self.header)
        draft.commit()
        self.store.oxigraph.bulk_extend(draft.oxigraph)  # files that came by a flush would be compacted in each copy

    def close(self) -> None:
        self.store.close()
        self._scratch.cleanup()
