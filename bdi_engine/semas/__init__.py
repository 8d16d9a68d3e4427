"""Translates agent files to SEMAS production rules, and back.

`exporting.py` writes rules, and `phrasing.py` their conditions. `importing.py` reads them: `syntax.py` parses,
`conditions.py` makes the patterns, and `links.py` makes the goals and plans.
"""

from bdi_engine.semas.exporting import to_semas
from bdi_engine.semas.importing import from_semas
from bdi_engine.semas.translation import Translation

__all__ = ["Translation", "from_semas", "to_semas"]
