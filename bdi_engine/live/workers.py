"""Start, reuse and kill the worker processes that answer reads, and the projector. They run `answering.py`."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bdi_engine.live import pipes
from bdi_engine.live.limits import LimitError, Limits
from bdi_engine.record.clock import Clock
from bdi_engine.record.snapshots import remove_abandoned

_POLL_SECONDS = 0.02  # seconds between looks at how long a read has worked
_LAST_BATCH_SECONDS = 5


class Worker(asyncio.Protocol):
    """The connection to one worker process."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._received = bytearray()
        self._waking: asyncio.Future[None] = self._loop.create_future()
        self.ended: asyncio.Future[None] = self._loop.create_future()
        self.process: int | None = None
        self.gives_way = False
        self._take: Callable[[bytes], object] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        while self._take and self._has_message:
            self._take(self._take_message())
        if self._has_message:
            self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended.set_result(None)
        self._wake()

    def send(self, frame: bytes) -> None:
        self._transport.write(frame)

    async def message(self) -> bytes | None:
        """Return the next message, or None if none comes within a short poll. Raise EOFError if the process ended."""
        if not (self._has_message or self.ended.done()):
            self._waking = self._loop.create_future()
            glance = self._loop.call_later(_POLL_SECONDS, self._wake)
            try:
                await self._waking
            finally:
                glance.cancel()
        if self._has_message:
            return self._take_message()
        if self.ended.done():
            raise EOFError
        return None

    def seconds_worked(self) -> float:
        stat = Path(f"/proc/{self.process}/task/{self.process}/stat")  # without Oxigraph's own threads
        try:
            user, system = stat.read_bytes().rpartition(b")")[2].split()[11:13]
        except (OSError, ValueError):  # only Linux tells
            return time.monotonic()
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def give_way(self) -> None:
        """Lower the process's CPU priority. This cannot be undone."""
        self.gives_way = True
        if self.process:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process, 15)

    def ask_to_end(self) -> None:
        if not self.ended.done():
            self._transport.write_eof()

    def kill(self) -> None:
        if self.process is None:  # it has had no read, and ends with its connection
            self._transport.abort()
        elif not self.ended.done():
            with suppress(ProcessLookupError):
                os.kill(self.process, signal.SIGKILL)

    def follow(self, take: Callable[[bytes], object]) -> None:
        """From now on, hand each message to a function as it arrives."""
        self._take = take

    def _take_message(self) -> bytes:
        message = bytes(self._received[pipes.HEAD : (end := self._end_of_message)])
        del self._received[:end]
        return message

    @property
    def _has_message(self) -> bool:
        return len(self._received) >= self._end_of_message

    @property
    def _end_of_message(self) -> int:
        return pipes.HEAD + int.from_bytes(self._received[: pipes.HEAD])

    def _wake(self) -> None:
        if not self._waking.done():
            self._waking.set_result(None)


class Workers:
    """A pool of workers, forked from one template process that has imported `modules`."""

    def __init__(self, folder: Path, clock: Clock, limits: Limits, modules: Sequence[str]) -> None:
        self._folder, self._clock, self._limits, self._modules = folder, clock, limits, modules
        self._projector: Worker | None = None
        self.projected = (0, time.time())  # as the projector last told it
        self._starting = asyncio.Lock()
        self._template: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._all: set[Worker] = set()
        self._idle: list[Worker] = []

    async def take(self) -> Worker:
        """Return the idle worker that was used last, whose caches are warmest, or fork a new one."""
        while self._idle:
            if not (worker := self._idle.pop()).ended.done():
                return worker
        return await self._fork(self._limits)

    async def start_projector(self) -> None:
        """Start the process that keeps the projection up, unless it is running."""
        async with self._starting:
            if self._projector is None or self._projector.ended.done():
                self._projector = await self._fork(None)
                self._projector.follow(lambda message: setattr(self, "projected", pickle.loads(message)))

    def put_back(self, worker: Worker) -> None:
        self._idle.append(worker)

    async def close(self) -> None:
        if self._projector:  # a projection that is interrupted must be made anew
            self._projector.ask_to_end()
            await asyncio.wait([self._projector.ended], timeout=_LAST_BATCH_SECONDS)
        for worker in self._all:
            worker.kill()
        await asyncio.gather(*(worker.ended for worker in self._all))
        self._end_template()
        remove_abandoned(self._folder / "rdf")

    async def _fork(self, limits: Limits | None) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._orders(), [b"f"], [theirs.fileno()])
        _, worker = await asyncio.get_running_loop().create_unix_connection(Worker, sock=ours)
        self._all.add(worker)
        worker.ended.add_done_callback(lambda _: self._all.discard(worker))
        try:
            worker.send(pipes.framed((self._folder, self._clock, limits)))
            while (greeting := await worker.message()) is None:
                pass
            worker.process = pickle.loads(greeting)
        except EOFError:
            raise LimitError("No process could be started to answer. Try again.") from None
        except asyncio.CancelledError:
            worker.kill()
            raise
        return worker

    def _orders(self) -> socket.socket:
        if self._template is None or self._template[0].poll() is not None:
            self._end_template()
            ours, theirs = socket.socketpair()
            command = [*pipes.command("bdi_engine.live.answering"), *self._modules]
            with theirs:
                self._template = subprocess.Popen(command, stdin=theirs.fileno(), stdout=2, process_group=0), ours
        return self._template[1]

    def _end_template(self) -> None:
        if self._template:
            (process, orders), self._template = self._template, None
            orders.close()
            process.wait()
