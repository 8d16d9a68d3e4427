"""Files, text and graphs, named as the sources that they are."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from bdi_engine.errors import InputError
from bdi_engine.rdf.files import Content, read_bytes, read_file, read_graph, read_text

if TYPE_CHECKING:
    import rdflib

Input: TypeAlias = "str | os.PathLike[str] | bytes | rdflib.Graph"


def source_name(path: Path, home: Path) -> str:
    """A file's path from the folder that holds the store, the same on every system."""
    absolute = path.parent.resolve() / path.name
    with suppress(ValueError):  # on Windows, no path leads to another drive
        absolute = Path(os.path.relpath(absolute, home.resolve()))
    return unicodedata.normalize("NFC", os.fsencode(absolute.as_posix()).decode(errors="replace"))


def check_source_name(source: str | None) -> None:
    if source is not None and not (source.strip() and source.isprintable()):
        raise InputError("A source's name must be one line of text, and not empty.")


def read_inputs(
    inputs: Sequence[Input],
    home: Path,
    text: str | None = None,
    source: str | None = None,
    input_format: str | None = None,
    contexts: Mapping[str, str | os.PathLike[str]] | None = None,
) -> dict[str, list[Content]]:
    """By source. With a `source`, all the inputs together are that one."""
    check_source_name(source)
    copies = {address: Path(path) for address, path in (contexts or {}).items()}
    found: dict[str, dict[str, Content]] = {}
    for item in inputs:
        if isinstance(item, str | os.PathLike):
            name, content = source or source_name(Path(item), home), read_file(Path(item), input_format, copies)
        elif isinstance(item, bytes):
            name = _required(source, "Standard input and bytes")
            content = read_bytes(item, name, input_format, copies)
        elif "rdflib" in sys.modules and isinstance(item, sys.modules["rdflib"].Graph):
            name = _required(source, "Graphs")
            content = read_graph(item, name)
        else:
            raise InputError(f"A {type(item).__name__} cannot be loaded. Give paths, bytes or an rdflib graph.")
        found.setdefault(name, {})[content.digest] = content
    if text is not None:
        name = _required(source, "Texts")
        content = read_text(text, name, input_format, copies)
        found.setdefault(name, {})[content.digest] = content
    return {name: list(contents.values()) for name, contents in found.items()}


def _required(source: str | None, what: str) -> str:
    if source is None:
        raise InputError(
            f"{what} need the name of their source (--source NAME, or source= in Python), "
            "so that the next load from there can be compared with this one."
        )
    return source
