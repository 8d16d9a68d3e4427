"""Where the ontology, shapes, questions and starter agent are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries these folders inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE.parent if (_PACKAGE.parent / "ontology" / "engine.ttl").exists() else _PACKAGE / "_shipped"
