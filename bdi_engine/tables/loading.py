"""Reads the tables among the inputs of a load, and groups them by the name of their source."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from bdi_engine.beliefs.inputs import Given, check_source_name, is_graph, source_name
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import Content, Document, file_bytes
from bdi_engine.rdf.formats import TABLE_FORMATS, format_of, table_format_of
from bdi_engine.rdf.names import printable
from bdi_engine.record.record import digest
from bdi_engine.tables.databases import Query, read_query
from bdi_engine.tables.files import read_table
from bdi_engine.tables.finding import Mappings
from bdi_engine.tables.mapping import MappingInput, TableMapping, read_mapping
from bdi_engine.tables.records import read_rows
from bdi_engine.tables.statements import statements_of
from bdi_engine.tables.table import Table, refusal


@dataclass(frozen=True)
class _Part:
    """One table of a source. A file's is parsed only if its digest shows that it is new."""

    name: str
    digest: str | None
    read: Callable[[], Table]


def read_tables(
    inputs: Sequence[Any],
    home: Path,
    mappings: Mappings,
    given: MappingInput | None,
    source: str | None,
    input_format: str | None,
) -> tuple[dict[str, list[Content]], list[Any]]:
    """Return the tables among the inputs, by source, and the other inputs, which are RDF."""
    check_source_name(source)
    kind = TABLE_FORMATS.get((input_format or "").lower())
    groups: dict[tuple[str, str], tuple[TableMapping, list[_Part]]] = {}
    others, has_query = [], any(isinstance(item, Query) for item in inputs)
    for item in inputs:
        path = Path(item) if isinstance(item, str | os.PathLike) else None
        chosen = _mapping_for(path or item, mappings, None if path and has_query else given, input_format)
        if chosen is None:
            others.append(item)
            continue
        data = file_bytes(path) if path else item
        described = _those_for(path, read_mapping(chosen, home), chosen)
        if len(described) > 1 and isinstance(data, Iterable) and iter(data) is data:
            data = list(data)
        for mapping in described:
            name = source or mapping.url or (source_name(path, home) if path else "")
            if not name:
                raise InputError("The rows need the name of their source: a url in the mapping, or --source NAME.")
            check_source_name(name)
            cited = source_name(path, home) if path else name
            part = _part(data, cited, kind or table_format_of(path or Path()), mapping)
            groups.setdefault((name, mapping.digest), (mapping, []))[1].append(part)
    if given is not None and not groups:
        raise InputError("A mapping is given, and none of the inputs is a table.")
    found: dict[str, list[Content]] = {}
    for (name, _), (mapping, parts) in groups.items():
        found.setdefault(name, []).append(_content(mapping, parts))
    return found, others


def refuse_database_url(file: Path) -> None:
    """Refuse a URL in place of a file, before a message about that file can show its password."""
    if re.match(r"[\w+]{2,}:/[^/]*:.*@|sqlite:/|postgres[\w+]*:/", file.as_posix()):
        raise InputError("A database's URL goes after --database, with the query after --sql. Nothing else is fetched.")


def _mapping_for(item: Any, mappings: Mappings, given: MappingInput | None, named: str | None) -> MappingInput | None:
    """Return the mapping for an input, or None if it is RDF. Raises InputError for a table without one."""
    kind = TABLE_FORMATS.get((named or "").lower())
    if isinstance(item, Path):
        refuse_database_url(item)
        if (named and not kind) or (not named and format_of(item) and not table_format_of(item)):
            return None
        if given is not None:
            return given
        if mappings.is_mapping(item):
            raise refusal(str(item), "this is a mapping. Leave it out, and load the table that it is for")
        found = mappings.for_file(item)
        if found is None and (kind or table_format_of(item)) and not _may_be_json_ld(item, named):
            file_bytes(item)  # that it does not exist is the better message
            name = shlex.quote(printable(str(item)))
            raise InputError(
                f"{printable(str(item))} is a table, and needs a mapping. Give one with --map, or draft one that is "
                f"found by itself: bdi map {name} > {shlex.quote(printable(f'{item}-metadata.json'))}"
            )
        return found
    if is_graph(item) or (isinstance(item, bytes) and (not kind if named else given is None)):
        return None
    if isinstance(item, bytes) and given is None and named == "json":
        return None
    if not isinstance(item, Query | Iterable) and not hasattr(item, "to_pylist"):
        raise InputError(f"A {type(item).__name__} cannot be loaded. Give paths, bytes, an rdflib graph or rows.")
    if given is None:
        what = "A table" if isinstance(item, Query | bytes) else f"A {type(item).__name__}"
        raise InputError(f"{what} cannot be loaded without a mapping (--map FILE, or map= in Python).")
    return given


def _may_be_json_ld(file: Path, named: str | None) -> bool:
    return named.lower() == "json" if named else format_of(file) is not None


def _those_for(file: Path | None, group: list[TableMapping], given: MappingInput) -> list[TableMapping]:
    """Return the tables of a mapping that an input holds: all, if they have one url, or else those with its name."""
    is_for_folder = isinstance(given, Path) and given.name == "csv-metadata.json"
    if len({mapping.url for mapping in group}) == 1 and not is_for_folder:
        return group
    if found := [mapping for mapping in group if file and PurePosixPath(unquote(mapping.url)).name == file.name]:
        return found
    urls = ", ".join(mapping.url for mapping in group) or "no table"
    raise refusal(str(file or "The input"), f"the mapping describes {urls}, and this is none of them")


def _part(data: Any, name: str, kind: str | None, mapping: TableMapping) -> _Part:
    if isinstance(data, bytes):
        read = partial(read_table, data, name, kind, mapping.dialect, mapping.wanted)
        return _Part(name, digest(sha256(data).hexdigest(), str(kind)), read)
    table = read_query(data) if isinstance(data, Query) else read_rows(data, name, mapping.dialect.records)
    return _Part(table.name, None, lambda: table)


def _content(mapping: TableMapping, parts: list[_Part]) -> Content:
    def convert() -> Document:
        return statements_of([part.read() for part in parts], mapping)

    name, address = ", ".join(part.name for part in parts), mapping.base if mapping.base.startswith("file:") else None
    content = Given(name, digest(mapping.digest, *(str(part.digest) for part in parts)), convert, address=address)
    if all(part.digest for part in parts):
        return content
    document = convert()
    said = sha256("\n".join(map(" ".join, document.triples)).encode()).hexdigest()
    return replace(content, digest=said, _parse=lambda: document)
