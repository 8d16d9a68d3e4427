"""Refuses to overwrite a file that the agent is made of or has loaded."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.model import NamedMapping
from bdi_engine.definition.sources import Sources
from bdi_engine.errors import InputError
from bdi_engine.journal.schema import LoadedFileRow
from bdi_engine.rdf.files import read_file
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import RDF, literal, text_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

_NEVER_AN_EXPORT = {
    ".py": "Python code",
    ".calls": "the log of a store's calls",
    ".store": "the note of a store's place",
}
_LARGEST_DEFINITION = 2_000_000  # bytes that are read to see whether a file is one


class _OwnFiles(NamedTuple):
    home: Path  # what the paths are relative to
    agent_file: str | None
    files: list[tuple[str, str]]  # each a path, and its source
    digests: dict[str, str]  # of what each source last loaded, with its name


def note_files(record: Record, source: str, names: Iterable[str]) -> None:
    """Remember the files of a source that is not named after them. `names` are paths from the store's home."""
    for name in names:
        record.journal.loaded_files.add(LoadedFileRow(source, literal(name)))


def stored_mappings(record: Record, home: Path) -> list[NamedMapping]:
    """Return the mappings of the agent file that a store last ran with, if that can still be read."""
    with suppress(InputError):
        return Sources(home / name, Faults()).mappings if (name := record.header.get("file")) else []
    return []


def refuse_own_file(path: Path, beliefs: Beliefs, home: Path) -> None:
    """Raise InputError if a path leads, by whatever link, to a file that the agent needs."""
    overwrite_guard(beliefs, home)(path)


def overwrite_guard(beliefs: Beliefs, home: Path) -> Callable[[Path], None]:
    """Return `refuse_own_file` for the store as it is now. It can still be called once that is closed."""
    record, sources = beliefs.record, beliefs.sources.all()
    files = [(source.name, source.name) for source in sources if not source.forgotten]
    live = {name for name, _ in files}
    files += [(text_of(row.path), row.source) for row in record.journal.loaded_files if row.source in live]
    digests = {source.digest: source.name for source in sources if source.digest}
    return partial(_refuse, _OwnFiles(home, record.header.get("file"), files, digests))


def _refuse(own: _OwnFiles, path: Path) -> None:
    if os.path.isfile(path) and (role := _role(path, own)):
        raise InputError(printable(f"{path} is {role}, and writing there would destroy it. Name another file."))


def _role(path: Path, own: _OwnFiles) -> str | None:
    """Return what a file is to the agent, in words for the refusal, or None if it may be overwritten."""
    for file, role in _known_files(own):
        with suppress(OSError, ValueError):  # it is gone, or the name is no path
            if path.samefile(file):
                return role
    # The store cannot know every file by name: an agent file may be new to it, and a source may come through a pipe.
    with suppress(OSError, InputError):
        unnamed = {content: name for content, name in own.digests.items() if not os.path.exists(own.home / name)}
        if unnamed and (name := unnamed.get(digest(read_file(path).digest))):
            return f"the file of the source {name}"
        if _is_definition(path):
            return "an agent file"
    return _NEVER_AN_EXPORT.get(path.resolve().suffix)


def _known_files(own: _OwnFiles) -> Iterator[tuple[Path, str]]:
    home = own.home
    if name := own.agent_file:
        yield home / name, "the agent file"
        with suppress(InputError):
            linked = Sources(home / name, Faults())
            yield from ((source.path, "a part of the agent's definition") for source in linked.files)
            yield from ((file, "a file of the agent's actions") for file in linked.action_files)
            yield from ((each.mapping, "a mapping of the agent's") for each in linked.mappings)
    yield from ((home / file, f"the file of the source {source}") for file, source in own.files)


def _is_definition(path: Path) -> bool:
    """Return whether a file defines an agent or a society. An export of the record has goals too, but is neither."""
    if path.stat().st_size > _LARGEST_DEFINITION or ENG.base_iri.encode() not in path.read_bytes():
        return False
    file = Sources(path, Faults()).files[0]
    is_record = any(s == ENG.Definition or (p, o) == (RDF.type, ENG.Definition) for s, p, o in file.triples)
    return not is_record and (file.defines or any(o == ENG.Society for _, _, o in file.triples))
