"""Keeps a store open from one agent to the next, and with it the views in memory, without keeping anybody out."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bdi_engine.agent import PathLike
from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import StoreError
from bdi_engine.journal.journal import EMPTY
from bdi_engine.journal.sharing import server_of
from bdi_engine.live.visiting import VisitingAgent
from bdi_engine.mind import Mind


class KeptStore:
    """An open store that has the writer's lock only while an agent uses it.

    It is used again only as long as opening it anew would come to the same: nobody else has written to it, serves it
    or has replaced it, and the agent file says what it did.
    """

    def __init__(self) -> None:
        self._mind: Mind | None = None
        self._version: object = None  # of the agent file with which it was opened

    def take(self, file: AgentFile | None, open_anew: Callable[[], Mind]) -> Mind:
        """Return the store with its lock. Without a `file`, it may have any. Raises StoreError."""
        mind, self._mind = self._mind, None
        if mind and (file is None or _version_of(file) == self._version) and _lock_if_unchanged(mind):
            return mind
        if mind:
            mind.close()
        self._version = file and _version_of(file)
        return open_anew()

    def put_back(self, mind: Mind) -> None:
        """Release a store's lock, and keep it if it can be used again."""
        is_settled = mind.file_is_installed and mind.journal.revision != EMPTY and not mind.dispatcher.calls
        with suppress(StoreError):
            if is_settled and mind.writer_lock and not mind.server:
                mind.projection.close()
                mind.access.database.empty_the_log(wait=False)  # as closing would, for whoever copies the file
                mind.writer_lock.release()
                self._mind = mind
                return
        mind.close()

    def close(self) -> None:
        if self._mind:
            self._mind.close()


class ReturningAgent(VisitingAgent):
    """An agent that takes its store from a `KeptStore`, and puts it back when it is closed."""

    def __init__(self, kept: KeptStore, agent_file: PathLike | None = None, **options: Any) -> None:
        self._kept = kept
        super().__init__(agent_file, **options)

    def _open_mind(self, open_anew: Callable[[], Mind]) -> Mind:
        return self._kept.take(self._file, open_anew)

    def _close_mind(self) -> None:
        self._kept.put_back(self._mind)


def _version_of(file: AgentFile) -> object:
    return file.definition.version, file.definition.prefixes, file.background, file.actions, file.code


def _lock_if_unchanged(mind: Mind) -> bool:
    assert mind.folder
    assert mind.writer_lock
    with suppress(StoreError):
        mind.access.database.check_in_place()  # first, or the lock's file would be made in a folder that is gone
        return mind.writer_lock.acquire() and not (server_of(mind.folder) or mind.is_outdated)
    return False
