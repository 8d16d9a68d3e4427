"""Locates the data files that ship with the package: ontology, shapes, questions and starter agent."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries these folders inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE.parent if (_PACKAGE.parent / "ontology" / "engine.ttl").exists() else _PACKAGE / "_shipped"
