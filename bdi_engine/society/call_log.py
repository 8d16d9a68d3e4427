"""The keys of a member's calls, in a file beside its store. It outlasts a store that is restored or replaced.

The store remembers how the file ended when they last agreed, and which of its keys it has no call for. So the file is
read whole only after a restore, a crash or an edit.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from bdi_engine.definition.actions import Action
from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Triple, literal
from bdi_engine.record.folder import sync_folder
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_KEY = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TAIL = 37  # bytes: a key and its line break


class NotMadeError(Exception):
    """Like any other exception of an action, it leaves the call in doubt."""


class CallLog:
    """Its first line names the store. Only who has the store open may use it. `stop` ends the member's run."""

    def __init__(self, store: Path, record: Callable[[], Record], stop: Callable[[], None]) -> None:
        self._file = store.with_name(f"{store.name}.calls")  # no store's name has a full stop
        self._record, self._stop = record, stop

    def check(self) -> list[str]:
        """The problem to report if the store has gone back. Raises InputError if it is another store."""
        record, end = self._record(), self._end()
        if not end or end == record.header.get("callLog"):
            return []
        text = self._file.read_bytes().replace(b"\0", b"").decode("latin-1")  # in whatever encoding an editor left it
        keys = _KEY.findall(text)
        if record.namespace not in text:
            if keys:
                raise InputError(
                    f"Its store is not the one that made the calls in {self._file}, and might make them again. "
                    "Put that store back, or restore its backup. To start afresh, delete that file."
                )
            self._append(record.namespace)
        unknown = (key for key in keys if not any(record.graph.subjects(ENG.idempotencyKey, literal(key))))
        newly_lost = sum(record.index.add(_lost(key)) for key in unknown)
        record.header["callLog"] = self._end()
        if not newly_lost:
            return []
        return [
            f"Its store has no record of {counted(newly_lost, 'call')} that it made, nor of the effects. Was it "
            "restored? If it comes to such a call again, that is left in doubt, or is repeated with the same key if "
            f"the action is idempotent. The keys of all its calls are in {self._file}."
        ]

    def guarded(self, action: Action) -> Action:
        def invoke(arguments: Mapping[str, object], key: str) -> object:
            if _lost(key) not in self._record().index:
                self._note(key)
            elif not action.idempotent:
                raise NotMadeError("this call was begun before the store was restored, and was not made again")
            return action.invoke(arguments, key)

        return action.invoked_by(invoke)

    def _note(self, key: str) -> None:
        record = self._record()
        try:
            self._append(key if self._end() else f"{record.namespace}\n{key}")
            record.header["callLog"] = self._end()
        except OSError as error:
            self._stop()  # or every further call would be left in doubt too
            raise NotMadeError(
                f"this call was not made, because {self._file} cannot be written: {error.strerror}"
            ) from None

    def _end(self) -> str:
        """The file's size and last bytes; empty if it is missing or empty."""
        with suppress(FileNotFoundError), self._file.open("rb") as stream:
            if size := stream.seek(0, os.SEEK_END):
                stream.seek(max(0, size - _TAIL))
                return f"{size} {stream.read().decode('latin-1')}"
        return ""

    def _append(self, line: str) -> None:
        end = self._end()
        is_torn = end and not end.endswith("\n")
        with self._file.open("ab") as stream:
            stream.write(f"\n{line}\n".encode() if is_torn else f"{line}\n".encode())
            stream.flush()
            os.fsync(stream.fileno())
        if not end:
            sync_folder(self._file.parent)


def refuse_renamed_members(stores: Path, members: Collection[str]) -> None:
    """A renamed member would get an empty store, and make its calls again."""
    gone = sorted({file.stem for file in stores.glob("*.calls")}.difference(members))
    if gone and (new := next((name for name in members if not (stores / name).exists()), None)):
        raise InputError(
            f"{new} has no store yet, and {printable(gone[0])}, which has made calls, is no longer a member. If it was "
            f"renamed, those calls would be made again: give it its old name back. If {new} is another agent, "
            f"move {printable(str(stores / gone[0]))}.calls out of that folder."
        )


def _lost(key: str) -> Triple:
    return ENG[f"call/{key}"], ENG.entry, ENG.lost
