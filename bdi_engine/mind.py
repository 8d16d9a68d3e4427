"""An agent's open store, with its beliefs and desires. Each operation on it happens whole, or not at all."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import pyoxigraph as ox

from bdi_engine.beliefs.base_iris import BaseIris
from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.past_definitions import log_change
from bdi_engine.definition.model import AgentFile
from bdi_engine.definition.versions import Versions
from bdi_engine.deliberation.broadcast import Broadcast
from bdi_engine.desires.desires import Desires, Waits
from bdi_engine.desires.migration import migrate
from bdi_engine.desires.occurrences import note_schedules
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import CALLING
from bdi_engine.errors import BdiError, InputError, StoreError, release_frames
from bdi_engine.garbage import reduced_gc
from bdi_engine.intentions.call_log import CallLog
from bdi_engine.intentions.calls import doubt_abandoned_calls
from bdi_engine.intentions.dispatcher import Dispatcher
from bdi_engine.intentions.log_lines import log_events
from bdi_engine.journal.journal import EMPTY, Journal
from bdi_engine.journal.sharing import FairLock
from bdi_engine.messages.promises import keep_promises
from bdi_engine.progress import Progress
from bdi_engine.rdf.delta import Delta
from bdi_engine.record.clock import Clock, stored_zone
from bdi_engine.record.projected_store import Part
from bdi_engine.record.projection import Projection, is_damage
from bdi_engine.record.record import Record, digest
from bdi_engine.record.timers import TimerQueue
from bdi_engine.store_access import IfServed, StoreAccess

T = TypeVar("T")


class Mind:
    """Owns the journal, and the record, beliefs and desires built on it. Use them inside `reading` or `writing`.

    `StoreAccess` explains `read_only` and `if_served`. Without the writer's lock, it follows what others commit. On a
    served store it uses the server's clock.
    """

    def __init__(
        self,
        folder: Path | None,
        clock: Clock,
        agent_file: AgentFile | None,
        file_name: str,
        *,
        read_only: bool = False,
        if_served: IfServed = "refuse",
        progress: Progress | None = None,
    ) -> None:
        self.projection = Projection(folder, progress)
        self.access = access = StoreAccess(folder, read_only, if_served, self.projection.progress)
        self.folder, self.server, self.writer_lock, self._database = folder, access.server, access.lock, access.database
        self._agent_file, self._file_name = agent_file, file_name
        self.dispatcher = Dispatcher(FairLock(folder / "calls.lock") if folder else None)
        self.broadcast = Broadcast()
        self._lock = threading.RLock()
        self._busy = self._closed = self.rehearsing = self._rehearsal_is_undone = False
        try:
            self.clock = Clock(self.server.timezone, self.server.now) if self.server else clock
            self._database.begin_reading()
            self._forget_the_uncommitted()
            if (clock := self.clock.defaulting_to(stored_zone(self.record.header))).zone != self.clock.zone:
                self.clock = clock
                self._forget_the_uncommitted()
            self._database.end_reading()
            self._resume_compaction()
        except BaseException:
            access.close()
            raise

    @property
    def may_write(self) -> bool:
        """Whether it has the writer's lock, or needs none."""
        return self.access.may_write

    @property
    def is_outdated(self) -> bool:
        """Whether another program has committed since the last operation."""
        with self._lock:
            return self.journal.is_outdated

    def _forget_the_uncommitted(self) -> None:
        """Drop the uncommitted changes, and everything that caches the journal."""
        self.journal = Journal(self._database)
        self.record = Record(self.journal, self.clock.now())
        self.versions = Versions(self.record)
        self.beliefs = Beliefs(self.record, self.clock.zone, self._agent_file.functions if self._agent_file else None)
        self.beliefs.watchers.append(keep_promises)
        self._timers = TimerQueue(self.record, "desires")
        self._waits = Waits(self.record)
        self._file_is_installed = self._agent_file is None
        self._unchanged_until: datetime | None = None  # till then the world is as it was committed
        self._desires: Desires | None = None
        self._triggers: TriggerMatcher | None = None

    @property
    def desires(self) -> Desires:
        """The desires, read anew in each operation."""
        self._desires = self._desires or Desires(self.beliefs, self.versions, self.clock.zone, self._waits)
        return self._desires

    @property
    def triggers(self) -> TriggerMatcher:
        self._triggers = self._triggers or TriggerMatcher(self.desires, self._timers)
        return self._triggers

    def check_owner(self) -> None:
        """Raise InputError if the store belongs to another agent than the agent file's."""
        if self._agent_file:
            self.versions.check_owner(self._agent_file.definition)

    def replace_agent_file(self, file: AgentFile) -> None:
        """Have the next operation install another version. Raises InputError if it is another agent's."""
        self._forget_the_uncommitted()
        self.versions.check_owner(file.definition)
        self._agent_file = file
        self._forget_the_uncommitted()  # for the beliefs to have its functions

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[None]:
        """Open an operation that commits at its end.

        Without `keep` it does not, and the caller must not commit either.
        """
        with self._operation(writes=keep):
            if keep and not self.rehearsing:
                self._resume_compaction()
            self._set_time(lasts=keep and not self.rehearsing)
            self._begin()
            yield
            if keep and not self.rehearsing:
                self.commit()
            else:
                self.desires.save()

    @contextmanager
    def rewriting(self, *, restoring: bool = False) -> Iterator[None]:
        """Open an operation that deletes from the record. At its end, no file holds what it has deleted."""
        with self._operation():
            if self.rehearsing:
                raise InputError("A store cannot be restored, erased from or pruned in a rehearsal.")
            if not restoring:
                self._set_time(lasts=True)
                self._begin()
            yield
            if restoring:  # which commits by itself
                with suppress(StoreError):  # else it is made anew when it is next used
                    self.projection.delete()
            else:
                self.journal.views.clear()
                self.desires.thresholds.clear()
                if self.journal.needs_compaction:
                    self.projection.claim()
                self.commit(durable=True)
            self._forget_the_uncommitted()
            if self.journal.needs_compaction:
                try:
                    self._compact()
                except StoreError as error:
                    raise StoreError(
                        f"The change is committed, but the store's files may still hold what it deleted. {error} "
                        "The next command that writes to the store will clear them."
                    ) from None

    def _compact(self) -> None:
        """Clear the files of all that has been deleted. Raises StoreError."""
        try:
            self.projection.delete()
            if not self.journal.compact():
                raise StoreError("Another program is still reading them.")
        finally:
            self._forget_the_uncommitted()

    def _resume_compaction(self) -> None:
        """Finish a compaction that a crash or a reader prevented. While a reader still does, leave it for later."""
        if self.journal.needs_compaction and self.may_write:
            with suppress(StoreError):
                if self._database.empty_the_log(wait=False):
                    self._compact()

    def rdf(self, *parts: Part) -> ox.Store:
        """Return the projection, with these parts caught up. Use it inside `reading(as_rdf=True)`."""
        return self.projection.caught_up(self.journal, *parts)

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Let the operations inside build on each other, and roll them all back at the end."""
        with self._lock:
            if self._busy:
                raise BdiError("An action cannot use its own agent.")
            if self.rehearsing:
                raise InputError("A rehearsal cannot begin inside another.")
            if self._has_calls_of_others:
                with self._operation(writes=False):  # which leaves them in doubt, if their program has stopped
                    pass
            if not self.may_write:
                self._database.begin_reading()
                self._forget_the_uncommitted()
            self.rehearsing, self._unchanged_until = True, None
            try:
                yield
            finally:
                self.rehearsing = self._rehearsal_is_undone = False
                self._forget_the_uncommitted()
                self._database.end_reading()

    @contextmanager
    def reading(self, *, as_rdf: bool = False) -> Iterator[None]:
        """Open an operation that sees the world as it is now, even if beliefs have expired since the last write."""
        with self._operation(writes=False, as_rdf=as_rdf):
            now = self.clock.now()
            self.record.now = max(now, self.record.clock or now)
            is_kept = self.may_write and not (self.rehearsing or self.clock.would_lock_out(self.record.header))
            if is_kept and not self._file_is_installed:
                self._begin()
                self.commit()
            self._begin()
            yield

    def read_committed(self, look: Callable[..., T], *arguments: object) -> T | None:
        """Return `look(now, *arguments)` on the committed state, at a fraction of the cost of `reading`.

        None if the agent is busy, or the world may not be as it was committed.
        """
        if not self._lock.acquire(False):
            return None
        try:
            now = self.clock.now()
            if not (self._unchanged_until and now < self._unchanged_until):
                return None
            try:
                self.projection.open(self.journal)
                if not self.may_write:
                    self._database.begin_reading()
                    if self.journal.is_outdated:
                        return None
                return look(now, *arguments)
            except BaseException as error:  # such as Ctrl-C, which may have left a cache half filled
                self._recover_from(error)
                raise
            finally:
                self._end_operation()
        finally:
            self._lock.release()

    def commit(self, durable: bool = False, *, in_a_run: bool = False) -> None:
        self.desires.save()
        if not self.record.clock:
            CallLog(self.folder, self.record).check_owner()
        told = self.record.events.last
        self.record.commit(durable=durable, in_a_run=in_a_run)
        self.dispatcher.note_commit()
        if self.dispatcher.is_real:  # or a backtest's calls would pass for the agent's
            log_events(self.record, told)
        self.broadcast.send(self.record, self.versions, told)

    @property
    def next_timer(self) -> datetime | None:
        """When the clock alone may next begin or end a belief, or move a desire."""
        return min(filter(None, (self._timers.upcoming, self.beliefs.current.timers.next)), default=None)

    @property
    def seconds_to_next_timer(self) -> float:
        """How long that is by the real clock."""
        due = None if self.clock.held else self.next_timer
        return (due - self.clock.now()).total_seconds() if due else math.inf

    def tick(self) -> bool:
        """Advance the record's time in a run, follow what has fallen due, and return whether it has advanced.

        Unless something is due, it does so at most once a second, so that events close together share a time.
        """
        before, now = self.record.now, self.clock.now()
        if now <= before or ((now - before).total_seconds() < 1 and self.seconds_to_next_timer > 0):
            return False
        self.record.now = now
        self.beliefs.catch_up()
        self.triggers.follow_timers(self._timers.take(since=before))
        self.triggers.notice()
        return True

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed, self._unchanged_until = True, None
            self.dispatcher.abandon()
            self.projection.close()
            self.access.close(is_empty=self.journal.revision == EMPTY)

    @contextmanager
    def _operation(self, *, writes: bool = True, as_rdf: bool = False) -> Iterator[None]:
        """Hold the lock for one operation, and roll back if it raises. Only a writer needs no snapshot to read."""
        if not self._lock.acquire(blocking=not self._busy):
            raise BdiError("The agent is busy. It does one thing at a time, and its own actions cannot use it.")
        try:
            if self._closed or self._busy:
                raise (
                    StoreError("The agent is closed.")
                    if self._closed
                    else BdiError("An action cannot use its own agent.")
                )
            if self._rehearsal_is_undone:
                raise InputError("An error has undone what was rehearsed. Begin another rehearsal.")
            has_rehearsed = self.rehearsing and bool(self.journal.uncommitted)
            self._busy, self._unchanged_until = True, None
            takes_turn = writes and not (self.may_write or self.rehearsing)
            try:
                if takes_turn:
                    self.access.take_turn()
                if as_rdf:
                    self.projection.open(self.journal)
                if not (self.may_write or self.rehearsing):
                    self._database.begin_reading()
                if not self.rehearsing and self.journal.is_outdated:
                    self._forget_the_uncommitted()
                if takes_turn:
                    self.check_owner()
                if self._has_calls_of_others and not (self.rehearsing or self.dispatcher.are_others_calling):
                    self._doubt_abandoned_calls()
                with reduced_gc():
                    yield
            except BaseException as error:
                self._rehearsal_is_undone = has_rehearsed
                self._recover_from(error)
                raise
            else:
                if not self.rehearsing:
                    self._drop_leftovers()
            finally:
                self._busy = False
                if takes_turn:
                    self.access.end_turn()
                self._end_operation()
        finally:
            self._lock.release()

    @property
    def _has_calls_of_others(self) -> bool:
        return self.record.header.get("marks", {}).get(CALLING, 0) > len(self.dispatcher.calls)

    def _doubt_abandoned_calls(self) -> None:
        """Commit that the calls of a program that has stopped are in doubt. A reader takes the lock, if it is free."""
        lock = None if self.may_write else self.writer_lock
        try:
            with suppress(StoreError):  # such as on a disk that is full or read-only
                if not lock or (lock.acquire() and not self.dispatcher.are_others_calling):
                    self._database.end_reading()
                    self._forget_the_uncommitted()
                    self.record.now = self.record.clock or self.record.now
                    doubt_abandoned_calls(self.desires, self.dispatcher)
                    self.triggers.note_between_runs(Delta())
                    self.commit()
        finally:
            if lock:
                lock.release()
                self._database.begin_reading()
            self._forget_the_uncommitted()

    def _recover_from(self, error: BaseException) -> None:
        """Roll back after an error. If it came from a damaged projection, delete that and say so."""
        self._database.end_writing()
        self._forget_the_uncommitted()
        if (damaged := is_damage(error)) or not self.may_write:
            release_frames(error)  # or they would keep the projection open
        if damaged:
            self.projection.delete()
            raise StoreError(f"The RDF in {self.folder} was damaged, and will be made anew. Try again.") from None

    def _end_operation(self) -> None:
        if not self.rehearsing:
            self._database.end_reading()
        if not self.may_write:  # or an idle reader would keep the writer from erasing
            self.projection.let_go()

    def _drop_leftovers(self) -> None:
        """Roll back what an operation left uncommitted. Even reading can set timers and expire beliefs."""
        if self._desires:
            self._desires.save()
        self.record.gather()
        if self.journal.uncommitted:
            self._forget_the_uncommitted()
        if self._file_is_installed and not self.beliefs.current.timers.is_due:
            self._unchanged_until = self.beliefs.current.timers.next or NEVER

    def _set_time(self, *, lasts: bool) -> None:
        self.record.now = self.clock.now_for_writing(self.record.clock)
        if lasts and self.folder:
            self.clock.admit_write(self.record.header)

    def _begin(self) -> None:
        """Install the agent file if that is still to do, and bring the beliefs up to the present."""
        if self._agent_file and not self._file_is_installed:
            self._install(self._agent_file)
        self._desires = self._triggers = None
        if self._timers.is_due and self.desires.wait_index.any and self.record.clock:
            self.triggers.note_time_since(self.record.clock)
        if (expired := self.beliefs.catch_up()) and self.desires.wait_index.any:
            self.triggers.note_between_runs(Delta(expired))

    def _install(self, file: AgentFile) -> None:
        header, previous = self.record.header, self.versions.current_node
        header["file"] = self._file_name
        file = BaseIris(self.record, self.beliefs.belief_base, self.folder).of_agent(file)
        note_schedules(self.record, file.definition, self.clock.zone)
        changed = self.versions.install(file.definition, self._file_name)
        background = digest(*sorted(map(" ".join, file.background)))
        zone = str(self.clock.zone)
        if self.beliefs.functions.install(file.code and digest(file.code, zone)) and not changed:
            self.beliefs.pending_changes.add_everything()
            self.beliefs.inference.set_rules(file.definition.rules)
            self.beliefs.settle()
        if changed or header.get("background") != background or header.get("zone") != zone:
            header.update({"background": background, "zone": zone})
            self.journal.views.clear()  # or those of patterns that have gone would stay
            self.beliefs.pending_changes.add_everything()
            log_change(self.record, previous, file.background)
            self.beliefs.set_background(file.background, file.definition.rules)
        if any(goal.guidance or goal.learning for goal in file.definition.goals.values()):
            self.beliefs.hub_index.keep()
        migrate(Desires(self.beliefs, self.versions, self.clock.zone, self._waits), file, previous if changed else None)
        self._file_is_installed = True
