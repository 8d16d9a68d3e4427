"""The formats of RDF and of tables, their names and their extensions."""

from pathlib import PurePath
from typing import NamedTuple

import pyoxigraph as ox

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable


class Format(NamedTuple):
    """An RDF file format."""

    title: str
    oxigraph: ox.RdfFormat
    extensions: tuple[str, ...]
    has_graphs: bool = False


FORMATS = {
    "turtle": Format("Turtle", ox.RdfFormat.TURTLE, ("ttl", "turtle", "n3")),
    "trig": Format("TriG", ox.RdfFormat.TRIG, ("trig",), has_graphs=True),
    "ntriples": Format("N-Triples", ox.RdfFormat.N_TRIPLES, ("nt", "ntriples")),
    "nquads": Format("N-Quads", ox.RdfFormat.N_QUADS, ("nq", "nquads"), has_graphs=True),
    "rdfxml": Format("RDF/XML", ox.RdfFormat.RDF_XML, ("rdf", "owl", "xml", "rdfs")),
    "jsonld": Format("JSON-LD", ox.RdfFormat.JSON_LD, ("jsonld", "json"), has_graphs=True),
}
_BY_EXTENSION = {extension: name for name, known in FORMATS.items() for extension in known.extensions}
TABLE_FORMATS = {  # by name or extension: the kind of reader
    **dict.fromkeys(("csv", "tsv", "tab"), "csv"),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "workbook"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
}


def format_named(name: str) -> str:
    """The key in FORMATS for a format's name, title or extension, in any case."""
    word = "".join(filter(str.isalnum, name.lower()))
    if word in FORMATS or word in _BY_EXTENSION:
        return _BY_EXTENSION.get(word, word)
    hint = did_you_mean(word, FORMATS)
    raise InputError(f"{printable(name)} is not an RDF format{hint}. The formats are {', '.join(FORMATS)}.")


def format_of(path: PurePath) -> str | None:
    """The format that a file's extension stands for, looking past `.gz`."""
    return _BY_EXTENSION.get(_extension(path))


def table_format_of(path: PurePath) -> str | None:
    """The kind of table that a file's extension stands for. A `.json` file may also be JSON-LD."""
    return TABLE_FORMATS.get(_extension(path))


def _extension(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix[1:]
