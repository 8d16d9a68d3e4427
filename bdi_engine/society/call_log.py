"""The keys of a member's calls, in a file beside its store. It outlasts a store that is restored or replaced."""

import os
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path

from bdi_engine.definition.actions import Action
from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted
from bdi_engine.rdf.terms import literal
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_REPORTED = "reported"  # the store lacks some of the keys above this line, and a run has said so


class MadeBeforeError(Exception):
    """Like any other exception of an action, it leaves the call in doubt."""


class CallLog:
    """Its first line names the store. Only who has the store open may use it."""

    def __init__(self, store: Path, record: Callable[[], Record]) -> None:
        self._file = store.with_name(f"{store.name}.calls")  # no store's name has a full stop
        self._record = record

    def check(self) -> list[str]:
        """The problem to report if the store has gone back. Raises InputError if it is another store."""
        record, lines = self._record(), self._lines()
        if not lines:
            return []
        if lines[0] != record.namespace:
            raise InputError(
                f"Its store is not the one that made the calls in {self._file}, and might make them again. "
                "Put that store back, or restore its backup. To start afresh, delete that file."
            )

        def is_lost(line: str) -> bool:
            return line != _REPORTED and not any(record.graph.subjects(ENG.idempotencyKey, literal(line)))

        if len(lines) == 1 or not is_lost(lines[-1]):
            return []
        self._append(_REPORTED)
        return [
            f"Its store has no record of {counted(sum(map(is_lost, lines[1:])), 'call')} that it made, nor of the "
            "effects. Was it restored? If it comes to such a call again, that is left in doubt, or is repeated with "
            f"the same key if the action is idempotent. The keys of all its calls are in {self._file}."
        ]

    def guarded(self, action: Action) -> Action:
        def invoke(arguments: Mapping[str, object], key: str) -> object:
            if key not in self._noted:
                self._append(*([] if self._noted else [self._record().namespace]), key)
                self._noted.add(key)
            elif not action.idempotent:
                raise MadeBeforeError("this call was begun before the store was restored, and was not made again")
            return action.invoke(arguments, key)

        guarded = copy(action)
        vars(guarded)["invoke"] = invoke
        return guarded

    @cached_property
    def _noted(self) -> set[str]:
        return set(self._lines())

    def _lines(self) -> list[str]:
        return self._file.read_text(encoding="ascii", errors="replace").split() if self._file.exists() else []

    def _append(self, *lines: str) -> None:
        with self._file.open("a", encoding="ascii") as stream:
            stream.writelines(f"{line}\n" for line in lines)
            stream.flush()
            os.fsync(stream.fileno())
