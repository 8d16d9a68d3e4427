"""Files and folders that are loaded whenever they have changed and are whole.

A load ends what its file no longer says, and half a file often parses. So a file is loaded only when it has been
still for a while, and nobody has it open for writing. Files are polled, which also works on network drives, in
containers, and for a folder that is itself replaced.
"""

import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bdi_engine.errors import BdiError
from bdi_engine.live.host import Host
from bdi_engine.live.refused_files import Sources, load_read, read_file
from bdi_engine.rdf.formats import table_format_of
from bdi_engine.rdf.names import printable

_SHRUNK = 5  # settle times: how long a file that got shorter must be still, and about the longest wait for others
_REPORT_AFTER = 30  # settle times: how long a file may keep changing before that is reported


class Stamp(NamedTuple):
    """The file metadata by which a change is noticed."""

    inode: int
    size: int
    written: int
    changed: int


@dataclass
class _Change:
    stamp: Stamp
    first: float
    last: float
    replacements: int = 0  # in a row
    reported: bool = False


class Watch:
    """Polls files and folders, and has the host load those that changed."""

    def __init__(self, host: Host, places: Sequence[Path], ignored: Collection[Path], settle: float) -> None:
        self._host, self._settle = host, settle
        self._places = [place.absolute() for place in places]  # an action may change the working directory
        self._ignored = {os.path.realpath(path) for path in ignored}
        self._handled: dict[Path, Stamp] = {}
        self._changes: dict[Path, _Change] = {}
        self._missing: dict[Path, float] = {}
        self._sources: dict[Path, str] = {}  # of the files that have been loaded
        self._standing: dict[tuple[str, Path | None], Path] = {}  # the latest file, by source and by named mapping

    def start(self) -> None:
        """Load what is there, so that the agent does not act on old data, and then start polling in a thread."""
        self._look()
        for change in self._changes.values():
            change.last -= max(0, time.time() - change.stamp.written / 1e9)
        while self._changes and not self._host.stopping:
            deadline = min(change.first for change in self._changes.values()) + 2 * _SHRUNK * self._settle
            if (ready := self._ready()) or time.monotonic() > deadline:
                self._load(ready)
                break
            time.sleep(self._pause)
            self._look()
        threading.Thread(target=self._keep_watching, daemon=True).start()

    @property
    def _pause(self) -> float:
        return min(0.25, max(0.02, self._settle / 4))

    def _keep_watching(self) -> None:
        while not self._host.stopping:
            began = time.thread_time()
            self._look()
            if ready := self._ready():
                self._host.submit(partial(self._load, ready), logs_faults=True).exception()
            time.sleep(max(self._pause, 20 * (time.thread_time() - began)))

    def _look(self) -> None:
        now, found = time.monotonic(), {file: stamp for file in self._files() if (stamp := self._stamp(file))}
        self._changes = {f: c for f, c in self._changes.items() if f in found and found[f] != self._handled.get(f)}
        for file, stamp in found.items():
            if stamp != self._handled.get(file):
                change = self._changes.setdefault(file, _Change(stamp, now, now))
                if change.stamp != stamp:
                    change.replacements = change.replacements + 1 if stamp.inode != change.stamp.inode else 0
                    change.stamp, change.last = stamp, now
                if now - change.first > _REPORT_AFTER * max(self._settle, 1) and not change.reported:
                    change.reported = True
                    self._complain(file, "is still being written, and is not loaded until it is still and closed")
        self._missing = {file: self._missing.get(file, now) for file in self._handled.keys() - found}
        for file, since in self._missing.items():
            if now - since > _SHRUNK * self._settle:
                del self._handled[file]
                if (source := self._sources.pop(file, None)) is None or source not in self._sources.values():
                    self._complain(file, "is gone. What it said is still believed, until `bdi forget` ends it")
                    if source and file in self._places:  # files may well pass through a folder
                        reason = f"{printable(str(file))} is gone."
                        self._host.submit(partial(self._host.agent._note_failed_loads, [source], reason))
                for refused in self._handled.keys() - self._sources.keys():  # it may be a copy of the one that is gone
                    self._handled[refused] = self._handled[refused]._replace(inode=-1)

    def _files(self) -> Iterator[Path]:
        for place in self._places:
            if not os.path.isdir(place):
                yield place
            for folder, folders, names in os.walk(place):
                folders[:] = [name for name in folders if self._is_watched(folder, name)]
                files = (Path(folder, name) for name in names if self._is_watched(folder, name))
                yield from filter(self._host.mappings.is_loadable, files)

    def _stamp(self, file: Path) -> Stamp | None:
        """Return a file's stamp. A table has also changed when its mapping has."""
        stamp = _stamp(file)
        with suppress(BdiError):  # loading says what is wrong
            if stamp and (mapping := self._host.mappings.for_file(file)) and (other := _stamp(mapping)):
                return stamp._replace(changed=stamp.changed + other.changed)
        return stamp

    def _is_watched(self, folder: str, name: str) -> bool:
        return (
            not name.startswith((".", "~", "#")) and os.path.realpath(os.path.join(folder, name)) not in self._ignored
        )

    def _ready(self) -> dict[Path, Stamp]:
        """Return the changed files that can be loaded now. Files that change together wait for each other."""
        now, ready = time.monotonic(), dict[Path, Stamp]()
        for file, change in self._changes.items():
            shrunk = file in self._handled and change.stamp.size < self._handled[file].size
            still = now - change.last >= self._settle * (_SHRUNK if shrunk else 1)
            # One that is swapped for a whole new one again and again would never be still.
            if (still or change.replacements >= 3) and not _is_open_for_writing(file):
                ready[file] = change.stamp
        waits = (now - change.first for file, change in self._changes.items() if file not in ready)
        overdue = any(now - self._changes[file].first > 2 * _SHRUNK * self._settle for file in ready)
        return ready if overdue or all(wait > (_SHRUNK + 1) * self._settle for wait in waits) else {}

    def _load(self, files: dict[Path, Stamp]) -> None:
        """Load files together, so that they can conflict, and what moves from one to another is never missing."""
        self._handled |= files  # at once, or a fault of ours would be met four times a second
        self._changes = {file: change for file, change in self._changes.items() if file not in files}
        self._host.refused.discard(files)
        in_order = sorted(files.items(), key=lambda each: (each[1].written * bool(table_format_of(each[0])), each[0]))
        read = {file: sources for file, stamp in in_order if (sources := self._read(file, stamp))}
        try:
            self._believe(read)
        except BdiError:
            read = {file: sources for file, sources in read.items() if self._is_acceptable(file, sources)}
            try:
                self._believe(read)
            except BdiError as error:
                self._host.refuse(read, error)

    def _read(self, file: Path, stamp: Stamp) -> Sources | None:
        """Read a file. Return None if it is refused, or changed while it was read."""
        try:
            sources = read_file(self._host.agent, file, self._host.mappings)
        except BdiError as error:
            if self._stamp(file) == stamp:
                self._host.refuse([file], error)
            return None
        return sources if self._stamp(file) == stamp else None

    def _is_acceptable(self, file: Path, sources: Sources) -> bool:
        try:
            with self._host.agent.rehearsal():
                load_read(self._host.agent, sources)
        except BdiError as error:
            self._host.refuse([file], error)
            return False
        return True

    def _believe(self, read: dict[Path, Sources]) -> None:
        if together := self._whole_sources(read):
            taken = {each.file: each.source for each in load_read(self._host.agent, together)}
            self._sources |= {file: taken.get(name, name) for file, sources in read.items() for name in sources}

    def _whole_sources(self, read: dict[Path, Sources]) -> Sources:
        """Return all that the sources of some files now say: the latest file of each mapping that names them."""
        mappings, names = self._host.mappings, {name for sources in read.values() for name in sources}
        for file, sources in read.items():
            mapping = mappings.for_file(file)
            self._standing |= {(name, mapping if mapping in mappings.files else None): file for name in sources}
        found: Sources = {}
        for (name, _), file in self._standing.items():
            if name in names and file in self._handled and os.path.exists(file):
                if part := read.get(file) or self._read(file, self._handled[file]):
                    found.setdefault(name, []).extend(part.get(name, ()))
                else:  # it is refused or being written, and the source waits for it
                    names.remove(name)
                    found.pop(name, None)
        return found

    def _complain(self, file: Path, what: str) -> None:
        self._host.report_problem(f"{printable(str(file))} {what}.")


def _stamp(file: Path) -> Stamp | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return (
        Stamp(found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        if stat.S_ISREG(found.st_mode)
        else None
    )


def _is_open_for_writing(file: Path) -> bool:
    """Whether a process has the file open for writing, as far as can be told.

    Linux refuses a read lease on such a file. It tells only the file's owner, and other systems do not tell.
    """
    if sys.platform == "linux":
        import fcntl

        try:
            with file.open("rb") as stream:
                fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # harmless, should a writer break the lease
                fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
