"""Minds whose store changes hands between operations."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import StoreError
from bdi_engine.live.link import Link, ServerGoneError
from bdi_engine.live.snapshots import SnapshotStore, SupersededError, latest
from bdi_engine.mind import Mind
from bdi_engine.rdf.store import Store
from bdi_engine.record.clock import Clock
from bdi_engine.record.folder import open_store

_PATIENCE = 10.0  # seconds without a snapshot, as when an erasure has just removed them all


class SharingMind(Mind):
    def use(self, store: Store) -> None:
        """Let go of the present store, and of all that was learnt from it."""
        self.store.close()
        self.store, self.is_new = store, False
        self._forget_the_uncommitted()


class SnapshotMind(SharingMind):
    """Reads the snapshot that was the latest when it last followed, by its publisher's clock."""

    def __init__(self, folder: Path, agent_file: AgentFile | None = None, file_name: str = "") -> None:
        snapshot = latest(folder)
        super().__init__(None, snapshot.clock if snapshot else Clock(), agent_file, file_name)
        self.folder: Path = folder

    @property
    def _is_idle(self) -> bool:
        return not (self._busy or self._closed or self.rehearsing)

    def commit(self, durable: bool = False) -> None:
        """Reading brings in the agent file, and on a snapshot that lasts only as long as the reading."""
        if not isinstance(self.store, SnapshotStore):
            super().commit(durable)

    def follow(self) -> None:
        if self._is_idle:
            with self._lock:
                deadline = time.monotonic() + _PATIENCE
                while not self._catch_up():
                    if time.monotonic() > deadline:
                        raise StoreError(f"The store {self.folder} cannot be read just now. Try again.")
                    time.sleep(0.005)

    def _catch_up(self) -> bool:
        if (snapshot := latest(self.folder)) is None:
            return False
        if not (isinstance(self.store, SnapshotStore) and self.store.snapshot == snapshot):
            try:
                store = SnapshotStore(self.folder, snapshot)
            except SupersededError:
                return False
            self.clock = snapshot.clock
            self.use(store)
        return True


class VisitingMind(SnapshotMind):
    """Borrows the store from its server to write. If the server stops, it goes on as the store's owner."""

    def __init__(self, folder: Path, agent_file: AgentFile | None, file_name: str, link: Link, *, hold: bool) -> None:
        super().__init__(folder, agent_file, file_name)
        self._link, self._hold = link, hold
        self._has_store = False
        self.follow()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self.follow()
        with super().reading():
            yield

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[None]:
        self.follow()
        with self._turn(needed=keep), super().writing(keep=keep):
            yield

    @contextmanager
    def rewriting(self, *, restoring: bool = False) -> Iterator[None]:
        with self._turn(needed=True), super().rewriting(restoring=restoring):
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        self.follow()
        with super().rehearsal():
            yield

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self._has_store:
                self._give_back()

    def _catch_up(self) -> bool:
        if not self._has_store:
            self._ask_or_take_over("ping")
        return self._has_store or super()._catch_up()

    @contextmanager
    def _turn(self, *, needed: bool) -> Iterator[None]:
        if self._has_store or not (needed and self._is_idle):
            yield
            return
        with self._lock:
            self._ask_or_take_over("borrow")
            try:
                if not self._has_store:
                    self._open()
                self.check_owner()
                yield
            finally:
                if not self._hold:
                    self.store.flush()
                    self.use(Store())
                    self._give_back()

    def _ask_or_take_over(self, what: str) -> None:
        try:
            self._link.ask(what)
        except ServerGoneError:
            self._open()
            self._hold = True

    def _open(self) -> None:
        self.use(open_store(self.folder))
        self._has_store = True

    def _give_back(self) -> None:
        """The answer comes once the server's readers can see what was written."""
        self._has_store = False
        with suppress(StoreError):  # the write stands, whatever has become of the server
            self._link.ask("return")
