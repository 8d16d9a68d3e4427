import sys
from textwrap import dedent

import pytest

PREFIXES = """
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> . @prefix eng: <urn:bdi-engine:> .
@prefix : <https://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
IMPORTS = "from decimal import Decimal\nfrom bdi_engine import ActionFailed, action, function\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes an agent with its Python file, and returns its path."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(turtle, python=""):
        (tmp_path / "actions.py").write_text(IMPORTS + dedent(python))
        (tmp_path / "agent.ttl").write_text(f"{PREFIXES} :Clerk a bdi:Agent ; eng:actions <actions.py> .\n{turtle}")
        return tmp_path / "agent.ttl"

    return write


@pytest.fixture
def tell():
    """Makes some Turtle all that one source says."""
    return lambda agent, turtle, source="world": agent.load(text=PREFIXES + turtle, source=source)
