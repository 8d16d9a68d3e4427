"""Reads in other processes, since Oxigraph cannot stop a query from within its own.

Every read starts in the quickest of three lanes. One that outlasts its lane moves to the next or, if that is full, is
stopped and queues for it. So a read waits long only for reads that are as slow as itself.
"""

import asyncio
import os
import pickle
import signal
import sys
import time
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

_QUICK_PLACES = max(2, min(4, os.cpu_count() or 1))
_LANES = ((_QUICK_PLACES, 0.4), (2, 4), (2, None))  # places, and the seconds of work allowed there
_GLANCE = 0.1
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

    async def answer_within(self, seconds: float) -> bytes | None:
        """The seconds are of its own work, so that a busy machine does not make a quick read pass for a slow one."""
        began = None
        while began is None or self._seconds_worked() - began < seconds:
            with suppress(TimeoutError):
                async with asyncio.timeout(_GLANCE):
                    return await self.answer()
            began = self._seconds_worked() if began is None else began
        return None

    def give_way(self) -> None:
        """To all else that wants the processor. It cannot be undone."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, 15)

    def _seconds_worked(self) -> float:
        try:
            user, system = Path(f"/proc/{self.process.pid}/stat").read_bytes().rpartition(b")")[2].split()[11:13]
        except OSError:  # only Linux tells
            return time.monotonic()
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Readers:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder, limits
        self._lanes = [asyncio.Semaphore(places) for places, _ in _LANES]
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._burials: set[asyncio.Task[None]] = set()
        self._slow: dict[int, int] = {}  # the lane of each request that has lately outlasted the first

    async def warm_up(self) -> None:
        self._idle += await asyncio.gather(*(self._start() for _ in range(_QUICK_PLACES)))

    async def read(self, function: Callable[Concatenate[Reader, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`function(reader, ...)` on the latest snapshot. Cancelling it stops the work."""
        request, answer = pipes.framed((function, args, kwargs)), None
        try:
            async with asyncio.timeout(self._limits.seconds):
                while answer is None:
                    answer = await self._attempt(request)
        except TimeoutError:
            raise self._limits.out_of_time() from None
        self._slow.pop(hash(request), None)
        result: T = pickle.loads(answer)
        if isinstance(result, Exception):
            raise result
        return result

    async def close(self) -> None:
        for worker in list(self._all):
            self._kill(worker)
        await asyncio.gather(*self._burials)

    async def _attempt(self, request: bytes) -> bytes | None:
        """None if it must queue for a slower lane."""
        lane = self._slow.get(hash(request), 0)
        async with AsyncExitStack() as place:
            await place.enter_async_context(self._lanes[lane])
            if self._slow.get(hash(request), 0) > lane:  # its twin was found out meanwhile
                return None
            worker, answer = await self._free_worker(), None
            try:
                worker.send(request)
                while seconds := _LANES[lane][1]:
                    if answer := await worker.answer_within(seconds):
                        return answer
                    self._note_slow(request, lane := lane + 1)
                    if self._lanes[lane].locked():
                        return None
                    await place.aclose()
                    await place.enter_async_context(self._lanes[lane])
                worker.give_way()
                return await worker.answer()
            except asyncio.IncompleteReadError:
                raise await self._cause_of_death(worker) from None
            finally:
                if answer:
                    self._idle.append(worker)
                else:
                    self._kill(worker)

    def _note_slow(self, request: bytes, lane: int) -> None:
        self._slow[hash(request)] = max(lane, self._slow.pop(hash(request), 0))
        if len(self._slow) > _REMEMBERED:
            del self._slow[next(iter(self._slow))]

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
