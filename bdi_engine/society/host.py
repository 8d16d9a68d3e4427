"""One process's share of the members. It opens their stores as they are needed, and gives each its turn."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from bdi_engine.agent import Prepared
from bdi_engine.deliberation.limits import Traffic
from bdi_engine.deliberation.model import Model
from bdi_engine.errors import BdiError, StoreError
from bdi_engine.mind import collecting_seldom
from bdi_engine.rdf.terms import Term
from bdi_engine.society.member import Member
from bdi_engine.society.roster import Seat
from bdi_engine.society.turns import Turn, Visit

_LANES = 4  # stores that are being opened, worked on or flushed at once
_LANES_WITH_A_MODEL = 16
_MOST_OPEN = 100  # stores; each takes a few megabytes
_FILES_PER_STORE = 64
_SPARE_FILES = 256
_WAITS_FOR_A_STORE = (0.2, 0.5, 1)  # seconds; a person's command may have it for a moment


@dataclass(frozen=True)
class Settings:
    stores: Path
    now: datetime | None
    zone: tzinfo


class Host:
    """Opening and flushing a store is mostly waiting, so turns are taken on threads, in *lanes*.

    The thinking is still done by one member at a time, in order, unless there is a model to wait for. Actions are
    always called one at a time, on the thread that called `visit`.
    """

    def __init__(self, settings: Settings, model: Model | None) -> None:
        self._settings, self._model, self._traffic = settings, model, Traffic()
        most_open = _most_open()
        lanes = min(_LANES_WITH_A_MODEL if model else _LANES, most_open)
        self._pool, self._room = ThreadPoolExecutor(lanes, "bdi-member"), most_open - lanes
        self._prepared: dict[Path, Prepared] = {}
        self._idle: dict[Term, Member] = {}  # open, the longest unused first
        self._busy: set[Member] = set()
        self._jobs: SimpleQueue[Future[Turn] | tuple[Callable[[], object], Future[object]]] = SimpleQueue()
        self._lock = threading.Lock()
        self._stopping = False

    def prepare(self, agent_file: Path) -> Prepared:
        """Raises DefinitionError."""
        if agent_file not in self._prepared:
            prepared = self._prepared[agent_file] = Prepared(agent_file)
            for name, action in prepared.actions.items():
                prepared.actions[name] = copy(action)
                vars(prepared.actions[name])["invoke"] = partial(self._hand_over, action.invoke)
        return self._prepared[agent_file]

    def visit(self, visits: Sequence[Visit]) -> Iterator[Turn]:
        """The turns as they end. Each is on disk."""
        for visit in visits:
            self.prepare(visit.seat.agent_file)
            self._traffic.given_load = visit.load
        opened = {visit.seat.iri: self._idle.pop(visit.seat.iri) for visit in visits if visit.seat.iri in self._idle}
        ahead, remaining = None, len(visits)
        for visit in sorted(visits, key=lambda visit: visit.seat.iri not in opened):
            thought = threading.Event()
            turn = self._pool.submit(self._turn, visit, opened.get(visit.seat.iri), ahead, thought)
            turn.add_done_callback(self._jobs.put)
            ahead = None if self._model else thought
        with collecting_seldom():
            while remaining:
                if isinstance(job := self._jobs.get(), Future):
                    remaining -= 1
                    yield job.result()
                else:
                    _carry_out(*job)

    def stop(self) -> None:
        """Safe from a signal handler or a thread."""
        self._stopping = True
        for member in list(self._busy):
            member.stop()

    def close(self) -> None:
        self.stop()
        closing = threading.Thread(target=self._pool.shutdown)
        closing.start()
        while closing.is_alive():  # after an interruption, a lane may still wait for its action to be called
            if not self._jobs.empty() and not isinstance(job := self._jobs.get(), Future):
                job[1].set_exception(KeyboardInterrupt())
            closing.join(0.01)
        while self._idle:
            self._idle.popitem()[1].close()

    def _turn(
        self, visit: Visit, member: Member | None, ahead: threading.Event | None, thought: threading.Event
    ) -> Turn:
        turn = Turn(visit.seat.iri, collected=visit.collected)
        try:
            try:
                member = member or (None if self._stopping else self._open(visit.seat))
            finally:
                if ahead:
                    ahead.wait()
            if member and not self._stopping:
                self._busy.add(member)
                turn = member.take_turn(visit)
                thought.set()
                member.sync()
            if member:
                self._put_aside(visit.seat.iri, member)
        except BaseException as error:
            if member:
                with suppress(StoreError):
                    member.close()
            if not isinstance(error, Exception):
                raise
            cause = str(error) if isinstance(error, BdiError) else f"{type(error).__name__}: {error}"
            turn = Turn(visit.seat.iri, report=turn.report, failure=cause)
        finally:
            self._busy -= {member}
            thought.set()
        return turn

    def _open(self, seat: Seat) -> Member:
        settings = self._settings
        attempt = partial(
            Member,
            self._prepared[seat.agent_file],
            store=settings.stores / seat.name,
            now=settings.now,
            timezone=settings.zone,
            model=self._model,
            traffic=self._traffic,
        )
        for wait in _WAITS_FOR_A_STORE:
            with suppress(StoreError):
                return attempt()
            time.sleep(wait)
        return attempt()

    def _put_aside(self, iri: Term, member: Member) -> None:
        with self._lock:
            self._idle[iri] = member
            oldest = self._idle.pop(next(iter(self._idle))) if len(self._idle) > self._room else None
        if oldest:
            with suppress(StoreError):  # its turn is on disk, and this is another member's
                oldest.close()

    def _hand_over(self, invoke: Callable[..., object], *arguments: object) -> object:
        outcome: Future[object] = Future()
        self._jobs.put((partial(invoke, *arguments), outcome))
        return outcome.result()


def _carry_out(call: Callable[[], object], outcome: Future[object]) -> None:
    try:
        outcome.set_result(call())
    except BaseException as error:
        outcome.set_exception(error)
        if isinstance(error, KeyboardInterrupt):
            raise


def _most_open() -> int:
    """As many stores as the limit on open files has room for."""
    if sys.platform == "win32":
        return _MOST_OPEN
    return max(1, min(_MOST_OPEN, (os.sysconf("SC_OPEN_MAX") - _SPARE_FILES) // _FILES_PER_STORE))
