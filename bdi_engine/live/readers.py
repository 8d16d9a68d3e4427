"""Reads in other processes, since Oxigraph cannot stop a query from within its own.

Every read starts in the quickest lane. One that outlasts its lane moves to the next or, if that is full, is stopped and
queues for it. So a read waits long only for reads that are as slow as itself.
"""

import asyncio
import math
import os
import pickle
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from bdi_engine.live import pipes
from bdi_engine.live.limits import Limits
from bdi_engine.live.workers import Worker, Workers
from bdi_engine.reader import Reader
from bdi_engine.record.clock import Clock
from bdi_engine.record.projection import FarBehindError

P = ParamSpec("P")
T = TypeVar("T")

_QUICK_PLACES = max(2, min(4, os.cpu_count() or 1))
_REMEMBERED = 256
_RETRY_SECONDS = 0.1
_CATCHING_UP, _CAUGHT_UP = map(pickle.dumps, (pipes.CATCHING_UP, pipes.CAUGHT_UP))


class _Read(NamedTuple):
    request: bytes
    answer: asyncio.Future[bytes]


@dataclass(eq=False)
class _Lane:
    """A queue for reads of similar cost, with a limit on how many workers serve it."""

    free: int  # places
    seconds: float | None  # of a read's own work, so that a busy machine does not make it pass for a slow one
    slower: "_Lane | None"
    together: int = 1  # waking a process for each simple read would cost more than answering it
    waiting: deque[_Read] = field(default_factory=deque)


class Readers:
    """Runs reads in worker processes. `modules` hold the functions that it will be given.

    They use `clock` while the store has no server.
    """

    def __init__(self, folder: Path, clock: Clock, limits: Limits, modules: Sequence[str]) -> None:
        self._limits, self._workers = limits, Workers(folder, clock, limits, modules)
        slower = _Lane(_QUICK_PLACES, 0.4, _Lane(2, 4, _Lane(2, None, None)))
        self._quickest = _Lane(_QUICK_PLACES, 0.06, slower, together=16)
        self._slow: dict[int, _Lane] = {}  # of each request that has lately outlasted the quickest
        self._working: set[asyncio.Task[None]] = set()

    async def warm_up(self) -> None:
        self._workers.put_back(await self._workers.take())

    async def start_projector(self) -> None:
        await self._workers.start_projector()

    @property
    def projected(self) -> tuple[int, float]:
        """The number of the commit that the shared projection shows, and a time when that was the latest."""
        return self._workers.projected

    async def read(self, function: Callable[Concatenate[Reader, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `function(reader, ...)` on the latest commit. Cancelling this stops the work."""
        awaited, loop = math.inf, asyncio.get_running_loop()
        patient_until = loop.time() + self._limits.seconds / 2
        try:
            async with asyncio.timeout(self._limits.seconds):
                while True:
                    read = _Read(pickle.dumps((function, args, kwargs, awaited)), loop.create_future())
                    self._quickest.waiting.append(read)
                    self._fill(self._quickest)
                    result: T = pickle.loads(await read.answer)
                    self._slow.pop(hash(read.request), None)
                    if not isinstance(result, FarBehindError):
                        break
                    awaited = min(awaited, result.args[0]) if loop.time() < patient_until else 0
                    await asyncio.sleep(_RETRY_SECONDS)  # for the projector, without holding a worker
        except TimeoutError:
            raise self._limits.out_of_time() from None
        if isinstance(result, Exception):
            raise result
        return result

    async def close(self) -> None:
        lane: _Lane | None = self._quickest
        while lane:
            lane.free, lane = -len(self._working), lane.slower  # so that nothing more begins
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)
        await self._workers.close()

    def _fill(self, lane: _Lane) -> None:
        while lane.waiting and lane.free > 0:
            reads = deque[_Read]()
            while lane.waiting and len(reads) < lane.together:
                read = lane.waiting.popleft()
                if lane is self._quickest and (its_own := self._slow.get(hash(read.request))):
                    its_own.waiting.append(read)
                    self._fill(its_own)
                elif not read.answer.done():
                    reads.append(read)
            if reads:
                lane.free -= 1
                self._working.add(task := asyncio.create_task(self._work(lane, reads)))
                task.add_done_callback(self._working.discard)

    async def _work(self, lane: _Lane, reads: deque[_Read]) -> None:
        """Have one worker answer a batch in order. It stops after a read that took long, and the rest queue again."""
        worker, goes_on = None, True
        try:
            await self.start_projector()
            worker = await self._workers.take()
            worker.send(pipes.framed([read.request for read in reads]))
            while goes_on and reads:
                while (message := await _outcome(worker, reads[0], lane)) is None:
                    read = reads.popleft()
                    if read.answer.done() or not (slower := lane.slower):
                        return
                    self._note_slow(read, slower)
                    while reads:  # runaways come in bursts, so its followers go behind all others, the last one first
                        lane.waiting.append(reads.pop())
                    if slower.free <= 0:
                        slower.waiting.append(read)
                        return
                    slower.free -= 1
                    self._leave(lane)
                    lane = slower
                    reads.append(read)
                goes_on, answer = pickle.loads(message)
                if not (read := reads.popleft()).answer.done():
                    read.answer.set_result(answer)
        except Exception as error:
            if not (read := reads.popleft()).answer.done():
                read.answer.set_exception(self._limits.out_of_memory() if isinstance(error, EOFError) else error)
        finally:
            if worker and (goes_on or worker.gives_way):
                worker.kill()
            elif worker:
                self._workers.put_back(worker)
            lane.waiting.extendleft(reversed(reads))
            self._leave(lane)

    def _leave(self, lane: _Lane) -> None:
        lane.free += 1
        self._fill(lane)

    def _note_slow(self, read: _Read, lane: _Lane) -> None:
        self._slow[hash(read.request)] = lane
        if len(self._slow) > _REMEMBERED:
            del self._slow[next(iter(self._slow))]


async def _outcome(worker: Worker, read: _Read, lane: _Lane) -> bytes | None:
    """Wait for a worker's answer. Return None once the read has outlasted the lane, or is no longer wanted."""
    if lane.seconds is None:
        worker.give_way()
    began, counts = None, True
    while True:
        if (message := await worker.message()) in (_CATCHING_UP, _CAUGHT_UP):
            began, counts = None, message == _CAUGHT_UP  # another worker would only have the same to do
        elif message is not None or (counts and read.answer.done()):
            return message
        elif counts:
            worked = worker.seconds_worked()
            began = worked if began is None else began
            if lane.seconds and worked - began >= lane.seconds:
                return None
