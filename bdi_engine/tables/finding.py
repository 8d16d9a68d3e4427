"""Finds the mapping for a file: one beside the file, or one that the agent file names."""

import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePath

from bdi_engine.definition.model import NamedMapping
from bdi_engine.errors import InputError
from bdi_engine.rdf.formats import format_of, table_format_of
from bdi_engine.rdf.names import printable

_BESIDE = "-metadata.json"


class Mappings:
    """The mappings that an agent knows of.

    `named` returns the agent file's, and is called only if they are needed. `given` is for tables that have no other.
    """

    def __init__(self, named: Callable[[], Sequence[NamedMapping]], given: Path | None = None) -> None:
        self._read_named, self._given = named, given

    @cached_property
    def _named(self) -> Sequence[NamedMapping]:
        return self._read_named()

    @property
    def files(self) -> list[Path]:
        return [*([self._given] if self._given else []), *(each.mapping for each in self._named)]

    def for_file(self, file: Path) -> Path | None:
        """Return a file's mapping, or None if it has none, or is RDF or a mapping itself."""
        kind = table_format_of(file)
        if (format_of(file) and not kind) or self.is_mapping(file):
            return None
        if os.path.isfile(beside := file.with_name(file.name + _BESIDE)):
            return beside
        found = self._matching(PurePath(os.path.abspath(file)))
        if not found and kind == "csv" and os.path.isfile(shared := file.with_name(f"csv{_BESIDE}")):
            return shared
        return found or (self._given if kind else None)

    def is_loadable(self, file: Path) -> bool:
        """Return whether a file is RDF, or a table that has a mapping."""
        try:
            return bool(self.for_file(file) or (format_of(file) and not self.is_mapping(file)))
        except InputError:
            return True  # loading says what is wrong

    def is_mapping(self, file: Path) -> bool:
        if file.suffix.lower() != ".json":
            return False
        table = PurePath(file.name.removesuffix(_BESIDE))
        is_table = table.name == "csv" or table_format_of(table) or (table.suffix and not format_of(table))
        is_beside = table.name != file.name and bool(is_table)
        return is_beside or os.path.realpath(file) in map(os.path.realpath, self.files)

    def called(self, name: str | None) -> Path:
        """Return the mapping that a client asks for by its file's name, or else the given one.

        It is always one that the server was started with, so a client cannot have any other file read.
        """
        found = {file for file in self.files if name in (file.name, file.stem) or (not name and file == self._given)}
        if len(found) != 1:
            known = ", ".join(file.name for file in self.files) or "none. Name them in the agent file, or with --map"
            raise InputError(printable(f"A table needs map=NAME, with one of the server's mappings. It has {known}."))
        return found.pop()

    def _matching(self, file: PurePath) -> Path | None:
        found = {each.mapping for each in self._named if any(_matches(file, pattern) for pattern in each.files)}
        if len(found) > 1:
            names = " and ".join(sorted(mapping.name for mapping in found))
            raise InputError(printable(f"The agent file names both {names} for {file.name}. Narrow their eng:files."))
        return next(iter(found), None)


def _matches(file: PurePath, pattern: str) -> bool:
    """Return whether a pattern such as `bank/*.json` matches the end of a path, in any case."""
    wanted, parts = PurePath(pattern.casefold()).parts, [part.casefold() for part in file.parts]
    return len(wanted) <= len(parts) and all(map(fnmatchcase, reversed(parts), reversed(wanted)))
