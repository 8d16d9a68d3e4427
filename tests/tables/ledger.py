"""A small table of invoices, its mapping, and what they say together."""

import json
from pathlib import Path

import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from tests.stories import NOW

EX = "https://example.org/"
CSV = "Invoice,Supplier,Amount,Due\nA-1,Müller,1250.50,2026-05-16\nA-2,007,90,2026-06-01\n"
COLUMNS = [
    {"name": "id", "titles": "Invoice", "suppressOutput": True},
    {"name": "supplier"},
    {"name": "amount", "datatype": "decimal"},
    {"name": "due", "datatype": "date"},
]
SAID = {
    ("A-1", "supplier", "Müller"),
    ("A-1", "amount", "1250.5"),
    ("A-1", "due", "2026-05-16"),
    ("A-2", "supplier", "007"),
    ("A-2", "amount", "90"),
    ("A-2", "due", "2026-06-01"),
}


def mapping(columns=COLUMNS, dialect=None, url="invoices", **schema):
    schema = {"aboutUrl": EX + "{id}", "propertyUrl": EX + "{_name}", "columns": columns, **schema}
    return {"@context": "http://www.w3.org/ns/csvw", "url": url, "dialect": dialect or {}, "tableSchema": schema}


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    content = json.dumps(content) if isinstance(content, dict | list) else content
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def world(agent):
    """Every statement as text, with numbers in their canonical form."""
    return {tuple(_text(term) for term in triple) for triple in agent.mind.record.world.match(None, None, None)}


def _text(term):
    return json.loads(term[: term.rindex('"') + 1]) if term[0] == '"' else term.strip("<>").removeprefix(EX)


def said(*inputs, map=None, **options):
    with Agent(now=NOW) as agent:
        agent.load(*inputs, map=map or mapping(), **options)
        return world(agent)


def refusal(*inputs, **options):
    with pytest.raises(InputError) as caught:
        said(*inputs, **options)
    return str(caught.value)
