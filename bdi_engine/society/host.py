"""One process's share of the members. It opens their stores as they are needed, and gives each its turn."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from pathlib import Path

from bdi_engine.agent import Prepared
from bdi_engine.deliberation.limits import Traffic
from bdi_engine.deliberation.model import Model
from bdi_engine.errors import BdiError, StoreError
from bdi_engine.garbage import reduced_gc
from bdi_engine.record.clock import Time
from bdi_engine.society.member import Member
from bdi_engine.society.society_file import MemberSpec
from bdi_engine.society.store_pool import StorePool
from bdi_engine.society.turns import Turn, Visit

_LANES = 6  # stores that are being opened, worked on or synced at once
_LANES_WITH_A_MODEL = 16
_WAITS_FOR_A_STORE = (0.2, 0.5, 1)  # seconds; a person's command may have it for a moment


@dataclass(frozen=True)
class Settings:
    """What every host needs to open the members' stores."""

    stores: Path
    now: Time | None
    zone: str | tzinfo | None
    memory: int  # megabytes, for the stores that stay open between turns


class Host:
    """Runs members' turns on threads, called *lanes*, since opening and syncing a store is mostly waiting.

    Members that have actions think one at a time, in order, unless there is a model to wait for. So a crash leaves
    one call in doubt, not one in each lane. Actions that declare no concurrency take turns on one thread.
    """

    def __init__(self, settings: Settings, model: Model | None) -> None:
        self._settings, self._model, self._traffic = settings, model, Traffic()
        self._stores = StorePool(settings.memory, _LANES_WITH_A_MODEL if model else _LANES)
        self._pool = ThreadPoolExecutor(self._stores.lanes, "bdi-member")
        self._prepared: dict[Path, Prepared] = {}
        self._busy: set[Member] = set()
        self._stopping = False

    def prepare(self, agent_file: Path) -> Prepared:
        """Read an agent file, once. Raises DefinitionError."""
        if agent_file not in self._prepared:
            self._prepared[agent_file] = Prepared(agent_file)
        return self._prepared[agent_file]

    def visit(self, visits: Sequence[Visit]) -> Iterator[Turn]:
        """Run the members' turns, and yield each once it has ended and is on disk."""
        for visit in visits:
            self.prepare(visit.spec.agent_file)
            self._traffic.given_load = visit.load
        visits = sorted(visits, key=lambda visit: visit.spec.iri not in self._stores)
        self._stores.want(visit.spec.iri for visit in visits)
        ahead, turns = None, []
        for visit in visits:
            thought, in_line = threading.Event(), self._prepared[visit.spec.agent_file].actions and not self._model
            turn = self._pool.submit(self._turn, visit, ahead if in_line else None, thought)
            turns.append(turn)
            ahead = thought if in_line else ahead
        with reduced_gc():
            yield from (turn.result() for turn in as_completed(turns))

    def stop(self) -> None:
        """Stop each member after its current intention. Safe from a signal handler or a thread."""
        self._stopping = True
        for member in list(self._busy):
            member.stop()

    def close(self) -> None:
        self.stop()
        for member in list(self._busy):  # after an interruption, a lane may still wait for a call
            member.interrupt()
        self._pool.shutdown()
        with ThreadPoolExecutor(self._stores.lanes) as pool:
            list(pool.map(_close, self._stores.clear()))

    def _turn(self, visit: Visit, ahead: threading.Event | None, thought: threading.Event) -> Turn:
        """Run one turn. It opens its store, waits for `ahead`, and sets `thought` once it has acted."""
        turn, member = Turn(visit.spec.iri, collected=visit.collected), self._stores.take(visit.spec.iri)
        try:
            try:
                member = member or (None if self._stopping else self._open(visit.spec))
            finally:
                if ahead:
                    ahead.wait()
            if member and not self._stopping:
                self._busy.add(member)
                turn = member.take_turn(visit)
                thought.set()
                member.sync()
            for surplus in self._stores.put(visit.spec.iri, member) if member else ():
                _close(surplus)
        except BaseException as error:
            if member:
                _close(member)
            if not isinstance(error, Exception):
                raise
            cause = str(error) if isinstance(error, BdiError) else f"{type(error).__name__}: {error}"
            turn = Turn(visit.spec.iri, report=turn.report, failure=cause)
        finally:
            self._busy -= {member}
            thought.set()
        return turn

    def _open(self, spec: MemberSpec) -> Member:
        settings = self._settings
        attempt = partial(
            Member,
            self._prepared[spec.agent_file],
            store=settings.stores / spec.name,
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


def _close(member: Member) -> None:
    with suppress(StoreError):  # nothing is lost: every turn has been synced
        member.close()
