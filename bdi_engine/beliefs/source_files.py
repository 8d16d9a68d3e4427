"""Finds the source that a file belongs to, when it is reached by a link or has a new name."""

import os
import random
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.inputs import File, Given, source_name
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.errors import InputError
from bdi_engine.journal.schema import SourcePlaceRow
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.names import printable
from bdi_engine.record.record import Record, digest

_SAMPLE = 200  # statements of a new file that are looked up
_COMMON = 3  # beliefs, beyond which a statement is boilerplate, and tells no source from another
_FRAGMENT = 10  # a file that repeats less than one part in so many of a source never takes its place unasked


class _Likeness(NamedTuple):
    """A known source that a new file, called `name`, mostly repeats."""

    shared: float  # statements, as estimated from the sample
    name: str
    source: Source


class SourceFiles:
    """Matches the files of one load command to sources, by path, by inode or by content."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._record, self._belief_base, self._sources = record, belief_base, Sources(record, belief_base)
        self._places = record.journal.source_places
        self.taken: dict[str, str] = {}  # by source: the file of another name that was taken for it

    def identify(
        self,
        inputs: Mapping[str, Sequence[Content]],
        *,
        append: bool,
        report_of: Callable[[Sequence[Content]], Report],
    ) -> list[tuple[Source, Sequence[Content]]]:
        """Return each source with its input. Raises InputError where it cannot be told which source is meant."""
        chosen: dict[str, Source] = {}
        alike: list[tuple[_Likeness, File]] = []
        inodes = set()
        for name, contents in inputs.items():
            source, file = self._sources.named(name), next(iter(_files_of(contents)), None)
            if file and file.names_source:
                inode = _inode(file.path) or name
                if source.loads:
                    self._check_not_moved(source, file)
                elif known := self.source_of(file):
                    source = known
                elif inode in inodes:
                    continue  # a link to another new file of this command
                elif likeness := self._most_alike(name, report_of(contents)):
                    alike.append((likeness, file))
                inodes.add(inode)
            else:
                source.moved = False
            chosen[name] = source
        # Of the parts of a file that was split, the largest takes its place.
        for likeness, file in sorted(alike, key=lambda pair: -pair[0].shared):
            if likeness.source.name not in self.taken:
                self._check_is_gone(likeness, file, in_use=any(s.name == likeness.source.name for s in chosen.values()))
                chosen[likeness.name], self.taken[likeness.source.name] = likeness.source, likeness.name
                likeness.source.moved = True
        found: dict[str, tuple[Source, Sequence[Content]]] = {}
        for name, source in chosen.items():
            if source.name not in found:
                found[source.name] = source, inputs[name]
                self._note_files(source, _files_of(inputs[name]), append=append)
                self.taken |= {source.name: name} if name != source.name else {}
        return list(found.values())

    def source_of(self, file: File) -> Source | None:
        """Return the source that was last read from this very file, by whatever path."""
        name, real = source_name(file.path, file.home), source_name(Path(os.path.realpath(file.path)), file.home)
        places = (self._places.get(digest(place)) for place in (name, real, _inode(file.path)))
        for source in map(self._sources.named, (*(place.source for place in places if place), real)):
            paths = source.files or (source.name,)
            is_there = any(path == name or _is_same(file.home / path, file.path) for path in paths)
            if is_there and source.loads and not source.forgotten:
                if len(paths) > 1:
                    raise _unclear(name, f"is one of the files of the source {printable(source.name)}", source)
                return source
        return None

    def _most_alike(self, name: str, report: Report) -> _Likeness | None:
        """Return the source that says most of a report, or most of which the report says."""
        if not self._record.header["counts"].get("belief"):
            return None
        statements, shared = list(report.statements), Counter[str]()
        sample = random.Random(0).sample(statements, min(len(statements), _SAMPLE))
        for statement in sample:
            if not self._belief_base.is_said_widely(statement, _COMMON):
                shared.update(
                    {b.state.source for b in self._belief_base.supports(statement) if self._sources.stands_by(b)}
                )
        # Of sources that are equally alike, the one that was heard from last.
        sources = sorted(map(self._sources.named, shared), key=lambda s: (shared[s.name], s.last_loaded, s.name))
        for source in reversed(sources):
            estimate = shared[source.name] * len(statements) / len(sample)
            has_grown = shared[source.name] > 2 and 0 < source.statements < 2 * estimate
            if 2 * estimate > len(statements) or has_grown:
                return _Likeness(estimate, name, source)
        return None

    def _check_is_gone(self, likeness: _Likeness, file: File, *, in_use: bool) -> None:
        """Raise InputError unless the alike source's one file is gone, so that the new file can be its rename."""
        shared, name, source = likeness
        paths, repeats = source.files, f"mostly repeats the source {printable(source.name)}"
        if len(paths) != 1:
            raise _unclear(name, repeats, source)
        if _is_same(file.home / paths[0], file.path):
            return
        if in_use or os.path.exists(file.home / paths[0]):
            raise _unclear(name, f"{repeats}, whose file is still there", source)
        if shared * _FRAGMENT < source.statements:
            raise _unclear(name, f"repeats a small part of the source {printable(source.name)}", source)

    def _check_not_moved(self, source: Source, file: File) -> None:
        """Refuse a new file under a renamed source's old name, which would end what the renamed file says."""
        for path in source.files if source.moved and not source.forgotten else ():
            if os.path.exists(file.home / path) and not _is_same(file.home / path, file.path):
                raise InputError(
                    f"The source {printable(source.name)} is now read from {printable(path)}, and there is a file "
                    f"under its old name too. Give --source={shlex.quote(printable(source.name))} with the one that "
                    "is that source, and another --source with the other."
                )

    def _note_files(self, source: Source, files: list[File], *, append: bool) -> None:
        """Record which files a source was read from.

        What was appended under a given name is only a part of its source, so it is not that source's file.
        """
        if append and not (files and files[0].names_source):
            return
        is_link = len(files) == len(source.files) == 1 and _is_same(files[0].home / source.files[0], files[0].path)
        if not (is_link and files[0].names_source):
            source.files = tuple(source_name(file.path, file.home) for file in files)
        self._places.delete_where(source=source.name)
        for place in filter(None, (*source.files, *(_inode(file.path) for file in files))):
            self._places.put(SourcePlaceRow(digest(place), source.name))


def _files_of(contents: Sequence[Content]) -> list[File]:
    return [content.file for content in contents if isinstance(content, Given) and content.file]


def _inode(path: Path) -> str:
    """Return a file's device and inode, or "". It is only a hint, since a deleted file's number is reused."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return ""
    return f"inode {found.st_dev} {found.st_ino}" if found.st_ino else ""


def _is_same(one: Path, other: Path) -> bool:
    return bool(inode := _inode(one)) and inode == _inode(other)


def _unclear(name: str, finding: str, source: Source) -> InputError:
    known, own = (shlex.quote(printable(each)) for each in (source.name, name))
    return InputError(
        f"{printable(name)} {finding}. Load it once with --source={known} if it takes that source's place, "
        f"or with --source={own} if it is a source of its own."
    )
