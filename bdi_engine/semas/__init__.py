"""Agent files as SEMAS production rules, and back."""

from bdi_engine.semas.exporting import to_semas
from bdi_engine.semas.importing import from_semas
from bdi_engine.semas.translation import Translation

__all__ = ["Translation", "from_semas", "to_semas"]
