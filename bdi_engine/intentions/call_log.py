"""The call log: the keys of an agent's calls, in a file beside its store. It outlasts a store that is put back.

Its first line names the store. Each other line has a call's key and then its *position*, which stands for the first,
second or later call for one goal and the same things, or else the word `failed`. The store remembers how the file
ended when they last agreed, so it is read whole only after a restore, a crash or an edit.
"""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bdi_engine.errors import InputError, StoreError
from bdi_engine.journal.folder import STAMP, stamp_of, sync_folder
from bdi_engine.journal.schema import LostCallRow
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.record import Record

_KEY = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LINE = re.compile(rf"({_KEY})(?: ({_KEY}|failed))?")
_TAIL = 33  # bytes, which are enough to tell one line from any other
_RESTORED = "a backup"  # in place of a store's stamp, until its first run


def mark_restored(record: Record) -> None:
    """Mark a store as restored, so that it makes no call until a call log shows what it has missed.

    One that was waiting for a person goes on waiting: no log can show what it had missed before.
    """
    if not unsure_since(record):
        record.header.update({"place": _RESTORED, "unsure_since": time_text(record.clock or record.now)})


def unsure_since(record: Record) -> str | None:
    """The time after which calls may have been made that the store cannot know of, until a person resumes it."""
    return record.header.get("unsure_since")


def end_uncertainty(record: Record) -> None:
    """Let a restored or copied store make calls again."""
    del record.header["unsure_since"]
    record.header.pop("place", None)


def has_made_calls(store: Path) -> bool:
    """Return whether the call log beside a store's folder lists any call."""
    return bool(_LINE.search(_read(_beside(store))))


class CallLog:
    """Reads and appends to the call log. Only whoever has the store open may use it.

    A store in memory has no `folder`, and no file.
    """

    def __init__(self, folder: Path | None, record: Record) -> None:
        self._record, self._folder = record, folder and folder.resolve()
        self.file = self._folder and _beside(self._folder)

    def check_owner(self) -> None:
        """Raises InputError if the file has the calls of another store."""
        if self.file and self._record.namespace not in (text := _read(self.file)) and _LINE.search(text):
            raise InputError(
                f"The store {self._folder} is not the one that made the calls in {self.file}, and might make them "
                "again. Put that store back, or restore its backup. To start afresh, delete that file."
            )

    def catch_up(self, *, dry_run: bool) -> int:
        """Note the logged calls that the store has missed, and return how many of them are newly found.

        If the log cannot show what was missed, the store is marked as unsure, and makes no calls.
        """
        record, header = self._record, self._record.header
        if not (self.file and self._folder):
            if header.get("place") == _RESTORED:
                header["place"] = "memory"  # so that it waits for a person, even if it is later restored beside a log
            return 0
        if not (place := stamp_of(self._folder / STAMP)):  # a copy that left out empty files
            with _using(self.file):
                (self._folder / STAMP).touch(0o600)
            place = stamp_of(self._folder / STAMP)
        end, last_end = self._end(), header.get("call_log", "")
        is_copy = header.setdefault("place", place) != place
        if end and end == last_end and not is_copy:
            return 0
        self.check_owner()
        path, stamp = header.get("call_log_file", ("", ""))
        # A log that was put back together with its store has missed as much as the store.
        is_put_back = path == str(self.file) and end == last_end and stamp != stamp_of(self.file)
        # The store that this is a copy of may have gone on.
        others = [*([Path(path)] if path else ()), *sorted(self.file.parent.glob("*.calls"))] if is_copy else []
        text, last_seen = self._merged_with(others, dry_run=dry_run), last_end.partition(" ")[2].strip()
        if is_copy and (is_put_back or not (last_seen and last_seen in text)):
            header.setdefault("unsure_since", time_text(record.clock or record.now))
        elif header["place"] == _RESTORED:
            del header["unsure_since"]
        header["place"] = place
        self._note_end(self._end())
        return self._note_lost(_LINE.findall(text))

    def lost(self, position: str) -> LostCallRow | None:
        """The call at this position that the store has missed."""
        return self._record.journal.lost_calls.get(position)

    def note(self, lines: list[tuple[str, str]]) -> None:
        """Add lines, each of a key and its detail, and sync them. Raises StoreError."""
        if self.file and lines:
            self._note_end(self._append("\n".join(map(" ".join, lines))))

    def _note_end(self, end: str) -> None:
        assert self.file
        self._record.header.update({"call_log": end, "call_log_file": [str(self.file), stamp_of(self.file)]})

    def _merged_with(self, others: list[Path], *, dry_run: bool) -> str:
        """Add the lines that only other logs of this store have, or begin the file. Return all its text."""
        assert self.file
        text, namespace = _read(self.file), self._record.namespace
        logs = [log for log in (text, *map(_read_if_possible, others)) if namespace in log]
        known = set(text.splitlines())
        lines = [line for line in dict.fromkeys("\n".join(logs).splitlines()) if line not in known]
        if not dry_run and (lines or not logs):
            self._append("\n".join(lines) or f"{namespace} {secrets.token_hex(16)}")
        return "\n".join([text, *lines])

    def _note_lost(self, lines: list[tuple[str, str]]) -> int:
        """Keep a row for each logged call that the record lacks. Return how many positions are new."""
        journal, found = self._record.journal, 0
        failed = {key for key, detail in lines if detail == "failed"}
        failed.update(row.key for row in journal.lost_calls if row.failed)
        unmatched: dict[str, int] = {}  # the tries of a refused call share a key, and so do the items of a batch
        for key, detail in (line for line in dict.fromkeys(lines) if line[1] != "failed"):
            unmatched[key] = (unmatched[key] if key in unmatched else len(list(journal.actions.where(key=key)))) - 1
            if unmatched[key] < 0:
                found += (position := detail or key) not in journal.lost_calls
                journal.lost_calls.add(LostCallRow(position, key, key in failed))
        return found

    def _end(self) -> str:
        assert self.file
        with _using(self.file), suppress(FileNotFoundError), self.file.open("rb") as stream:
            return _end_of(stream)
        return ""

    def _append(self, line: str) -> str:
        """Add a line and sync it. Return how the file then ends."""
        assert self.file
        with (
            _using(self.file),
            open(self.file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream,
        ):
            end = _end_of(stream)
            is_torn = bool(end) and not end.endswith("\n")
            stream.write(("\n" * is_torn + f"{line}\n").encode("latin-1"))
            stream.flush()
            os.fsync(stream.fileno())
            if not end:
                sync_folder(self.file.parent)
            return _end_of(stream)


def _end_of(stream: BinaryIO) -> str:
    """Return a file's size and last bytes; nothing if it is empty."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - _TAIL))
    return f"{size} {stream.read(_TAIL).decode('latin-1')}" if size else ""


def _beside(store: Path) -> Path:
    return store.with_name(f"{store.name}.calls")


def _read_if_possible(file: Path) -> str:
    with suppress(StoreError):
        return _read(file)
    return ""


def _read(file: Path) -> str:
    """Return a log's text, in a form that shows its keys whatever encoding an editor left it in."""
    with _using(file), suppress(FileNotFoundError):
        return file.read_bytes().replace(b"\0", b"").decode("latin-1")
    return ""


@contextmanager
def _using(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"The call log {file} cannot be used: {error.strerror}. No call is made without it. "
            "It lies beside the store, so the folder that holds both must be writable."
        ) from None
