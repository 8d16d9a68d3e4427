"""Reads the files, text and graphs of a load, and groups them by the name of their source."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from bdi_engine.beliefs.report import Report
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import Content, read_bytes, read_file, read_graph, read_text
from bdi_engine.rdf.formats import TABLE_FORMATS, format_of, table_format_of
from bdi_engine.rdf.terms import Triple

if TYPE_CHECKING:
    import rdflib

Input: TypeAlias = "str | os.PathLike[str] | bytes | rdflib.Graph | Any"  # or rows


@dataclass(frozen=True)
class File:
    """Where an input was read from."""

    home: Path  # the folder that holds the store
    path: Path
    names_source: bool  # no other name was given


@dataclass(frozen=True)
class Given(Content):
    """Input as a user handed it in. Unlike a message or an endpoint's answer, it is not known to be whole."""

    file: File | None = None


@dataclass(frozen=True)
class Filtered(Content):
    """An endpoint's answer without the agent's own pushed effects.

    Those are in `own_work`: they are no reports, but show what the source has seen.
    """

    own_work: Sequence[Triple] = field(default=(), compare=False)


@dataclass(frozen=True)
class Replayed(Content):
    """A load of another store, for a backtest. Its report has been checked, and its blank nodes have their labels."""

    report: Report = field(compare=False)


def source_name(path: Path, home: Path) -> str:
    """Return a file's path from the folder that holds the store, spelt the same on every system."""
    absolute = path.parent.resolve() / path.name
    with suppress(ValueError):  # on Windows, no path leads to another drive
        absolute = Path(os.path.relpath(absolute, home.resolve()))
    return unicodedata.normalize("NFC", os.fsencode(absolute.as_posix()).decode(errors="replace"))


def check_source_name(source: str | None) -> None:
    if source is not None and not (source.strip() and source.isprintable()):
        raise InputError("A source's name must be one line of text, and not empty.")


def is_graph(item: object) -> TypeGuard[rdflib.Graph]:
    return "rdflib" in sys.modules and isinstance(item, sys.modules["rdflib"].Graph)


def is_rdf(item: object, input_format: str | None) -> bool:
    """Return whether an input that comes without a mapping is sure to be no table."""
    if not isinstance(item, str | os.PathLike | bytes):
        return is_graph(item)
    if input_format:
        return input_format.lower() not in TABLE_FORMATS
    return isinstance(item, bytes) or bool(format_of(Path(item)) and not table_format_of(Path(item)))


def read_inputs(
    inputs: Sequence[Input],
    home: Path,
    text: str | None = None,
    source: str | None = None,
    input_format: str | None = None,
    contexts: Mapping[str, str | os.PathLike[str]] | None = None,
) -> dict[str, list[Content]]:
    """Read inputs, and return them by source name. With a `source`, all of them together are that source."""
    check_source_name(source)
    copies = {address: Path(path) for address, path in (contexts or {}).items()}
    found: dict[str, dict[str, Content]] = {}

    def add(name: str, content: Content, file: File | None = None) -> None:
        found.setdefault(name, {})[content.digest] = Given(**vars(content), file=file)

    for item in inputs:
        file = None
        if isinstance(item, str | os.PathLike):
            file = File(home, Path(item).absolute(), names_source=source is None)
            name, content = source or source_name(Path(item), home), read_file(Path(item), input_format, copies)
        elif isinstance(item, bytes):
            name = _required(source, "Standard input and bytes")
            content = read_bytes(item, name, input_format, copies)
        elif is_graph(item):
            name = _required(source, "Graphs")
            content = read_graph(item, name)
        else:
            raise InputError(f"A {type(item).__name__} cannot be loaded. Give paths, bytes or an rdflib graph.")
        add(name, content, file)
    if text is not None:
        name = _required(source, "Texts")
        add(name, read_text(text, name, input_format, copies))
    return {name: list(contents.values()) for name, contents in found.items()}


def _required(source: str | None, what: str) -> str:
    if source is None:
        raise InputError(
            f"{what} need the name of their source (--source NAME, or source= in Python), "
            "so that the next load from there can be compared with this one."
        )
    return source
