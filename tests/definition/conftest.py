import sys
from textwrap import dedent

import pytest

PREFIXES = """
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
@prefix ex: <https://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
IMPORTS = "from bdi_engine.definition.actions import ActionFailed, action\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file, with the usual prefixes or imports on its first lines."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(((IMPORTS if name.endswith(".py") else PREFIXES) + dedent(text)).encode())
        return path

    return write
