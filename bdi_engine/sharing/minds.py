"""Subclasses of `Mind` that switch between the real store and its snapshots from one operation to the next."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from bdi_engine.definition.model import AgentFile
from bdi_engine.errors import BdiError, StoreError
from bdi_engine.journal.folder import open_store
from bdi_engine.mind import Mind, T
from bdi_engine.rdf.store import Store
from bdi_engine.record.clock import Clock
from bdi_engine.sharing.link import Link, ServerGoneError, remove_address
from bdi_engine.sharing.snapshots import SnapshotStore, SupersededError, latest, withdraw

_SNAPSHOT_WAIT = 10.0  # seconds without a snapshot, as when an erasure has just removed them all


class SharingMind(Mind):
    """A mind whose store can be replaced."""

    def use(self, store: Store) -> None:
        """Close the present store, drop all that was cached from it, and use `store`."""
        self.store.close()
        self.store, self.is_new = store, False
        self._forget_the_uncommitted()


class SnapshotMind(SharingMind):
    """Reads a snapshot, by its publisher's clock. `follow` moves it to the latest."""

    def __init__(self, folder: Path, agent_file: AgentFile | None = None, file_name: str = "") -> None:
        snapshot = latest(folder)
        super().__init__(None, snapshot.clock if snapshot else Clock(), agent_file, file_name)
        self.folder: Path = folder

    def commit(self, durable: bool = False) -> None:
        """Commit, unless on a snapshot, where what a read brings in (the agent file) lasts only for that read."""
        if not isinstance(self.store, SnapshotStore):
            super().commit(durable)

    def follow(self) -> None:
        """Move to the latest snapshot, waiting briefly if there is none."""
        deadline = time.monotonic() + _SNAPSHOT_WAIT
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
    """Borrows the store from its server to write. If the server stops, it goes on as the store's owner.

    With `hold`, nobody else writes from its first write until it is closed.
    """

    def __init__(self, folder: Path, agent_file: AgentFile | None, file_name: str, link: Link, *, hold: bool) -> None:
        super().__init__(folder, agent_file, file_name)
        self.link, self._hold = link, hold
        self._has_store = False
        self.follow()

    def read_committed(self, look: Callable[..., T], *arguments: object) -> T | None:
        """Return None unless it has the store: otherwise a read must first ask the server what is new."""
        return super().read_committed(look, *arguments) if self._has_store else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._turn(writes=False), super().reading():
            yield

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[None]:
        with self._turn(writes=keep), super().writing(keep=keep):
            yield

    @contextmanager
    def rewriting(self, *, restoring: bool = False) -> Iterator[None]:
        with self._turn(writes=True), super().rewriting(restoring=restoring):
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        with self._turn(writes=False), super().rehearsal():
            yield

    def close(self) -> None:
        with closing(self.link):
            super().close()
            if self._has_store:
                self._give_back()

    def _catch_up(self) -> bool:
        self._ask_or_take_over("ping")
        return self._has_store or super()._catch_up()

    @contextmanager
    def _turn(self, *, writes: bool) -> Iterator[None]:
        """Prepare for one operation: borrow the store for a write, or move to the latest snapshot for a read."""
        if not self._lock.acquire(blocking=not self._busy):
            raise BdiError("The agent is busy. It does one thing at a time, and its own actions cannot use it.")
        with ExitStack() as turn:
            turn.callback(self._lock.release)
            if self._has_store or self._busy or self._closed or self.rehearsing:
                pass
            elif writes:
                turn.enter_context(self._borrowing())
            else:
                self.follow()
            yield

    @contextmanager
    def _borrowing(self) -> Iterator[None]:
        self._ask_or_take_over("borrow")
        try:
            if not self._has_store:
                self._open()
            self.check_owner()
            yield
        finally:
            if not (self._hold and self._has_store):
                self.store.flush()
                self.use(Store())
                self._give_back()

    def _ask_or_take_over(self, what: str) -> None:
        try:
            self.link.ask(what)
        except ServerGoneError:
            self._open()
            self._hold = True

    def _open(self) -> None:
        self.use(open_store(self.folder))
        self._has_store = True

    def _give_back(self) -> None:
        """Return the store to the server, and wait until its readers can see what was written."""
        self._has_store = False
        with suppress(StoreError):  # the write stands, whatever has become of the server
            self.link.ask("return")


def open_mind(folder: Path, clock: Clock, agent_file: AgentFile | None, file_name: str, *, hold: bool = False) -> Mind:
    """Open a store: through its server and by that clock if it is served, otherwise directly."""
    if link := Link.to(folder):
        return VisitingMind(folder, agent_file, file_name, link, hold=hold)
    mind = Mind(folder, clock, agent_file, file_name)
    if remove_address(folder):  # its server was killed
        withdraw(folder)
    return mind
