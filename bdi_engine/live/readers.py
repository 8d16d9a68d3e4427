"""Reads in other processes, since Oxigraph cannot stop a query from within its own.

Every read starts in the quick lane. One that lasts moves to the slow lane or, if that is full, is stopped and queues
for it. So runaways hold up only each other.
"""

import asyncio
import os
import pickle
import signal
from collections import deque
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from bdi_engine.live import pipes
from bdi_engine.live.limits import LimitError, Limits
from bdi_engine.reader import Reader
from bdi_engine.sharing.snapshots import remove_copies

P = ParamSpec("P")
T = TypeVar("T")

_QUICK_SECONDS = 0.5
_QUICK = max(2, min(4, os.cpu_count() or 1))
_SLOW = 3
_REMEMBERED = 256


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self._size: int | None = None

    def send(self, frame: bytes) -> None:
        assert self.process.stdin is not None
        self.process.stdin.write(frame)

    async def answer(self) -> bytes:
        """If it is cancelled, the next call goes on from there."""
        assert self.process.stdout is not None
        if self._size is None:
            self._size = int.from_bytes(await self.process.stdout.readexactly(pipes.HEAD))
        data, self._size = await self.process.stdout.readexactly(self._size), None
        return data


class Readers:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder, limits
        self._quick, self._slow = asyncio.Semaphore(_QUICK), asyncio.Semaphore(_SLOW)
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._burials: set[asyncio.Task[None]] = set()
        self._runaways = deque[int](maxlen=_REMEMBERED)  # requests that skip the quick lane

    async def warm_up(self) -> None:
        self._idle += await asyncio.gather(*(self._start() for _ in range(_QUICK)))

    async def read(self, function: Callable[Concatenate[Reader, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`function(reader, ...)` on the latest snapshot. Cancelling it stops the work."""
        request = pipes.framed((function, args, kwargs))
        try:
            async with asyncio.timeout(self._limits.seconds):
                answer = None if hash(request) in self._runaways else await self._in_lane(request, self._quick)
                answer = answer or await self._in_lane(request, self._slow)
        except TimeoutError:
            raise self._limits.out_of_time() from None
        assert answer is not None
        if hash(request) in self._runaways:
            self._runaways.remove(hash(request))
        result: T = pickle.loads(answer)
        if isinstance(result, Exception):
            raise result
        return result

    async def close(self) -> None:
        for worker in list(self._all):
            self._kill(worker)
        await asyncio.gather(*self._burials)

    async def _in_lane(self, request: bytes, lane: asyncio.Semaphore) -> bytes | None:
        """None if it outlasted the quick lane, and the slow one is full."""
        async with AsyncExitStack() as place:
            await place.enter_async_context(lane)
            if lane is self._quick and hash(request) in self._runaways:  # found out while it queued
                return None
            worker, answer = await self._free_worker(), None
            try:
                worker.send(request)
                if lane is self._quick:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_QUICK_SECONDS):
                            answer = await worker.answer()
                    if answer is None:
                        if hash(request) not in self._runaways:
                            self._runaways.append(hash(request))
                        if self._slow.locked():
                            return None
                        await place.aclose()
                        await place.enter_async_context(self._slow)
                answer = answer or await worker.answer()
                return answer
            except asyncio.IncompleteReadError:
                raise await self._cause_of_death(worker) from None
            finally:
                if answer is None:
                    self._kill(worker)
                else:
                    self._idle.append(worker)

    async def _free_worker(self) -> _Worker:
        """The one that was used last has the warmest caches."""
        while self._idle:
            if (worker := self._idle.pop()).process.returncode is None:
                return worker
            self._kill(worker)
        return await self._start()

    async def _start(self) -> _Worker:
        command, pipe = pipes.command("bdi_engine.live.worker"), asyncio.subprocess.PIPE
        worker = _Worker(await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=1 << 20))
        self._all.add(worker)
        try:
            worker.send(pipes.framed((self._folder, self._limits)))
            await worker.answer()
        except asyncio.IncompleteReadError:
            self._kill(worker)
            raise await self._cause_of_death(worker) from None
        except asyncio.CancelledError:
            self._kill(worker)
            raise
        return worker

    async def _cause_of_death(self, worker: _Worker) -> LimitError:
        if abs(code := await worker.process.wait()) == signal.SIGABRT:
            return self._limits.out_of_memory()
        return LimitError(f"The process that was answering ended with the code {code}. Try again, or ask for less.")

    def _kill(self, worker: _Worker) -> None:
        async def bury() -> None:
            await worker.process.communicate()
            remove_copies(self._folder, worker.process.pid)

        self._all.discard(worker)
        with suppress(ProcessLookupError):
            worker.process.kill()
        self._burials.add(burial := asyncio.create_task(bury()))
        burial.add_done_callback(self._burials.discard)
