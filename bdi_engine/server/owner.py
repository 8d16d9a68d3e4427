"""The front process's end of the pipe to the agent's process, which owns the store."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import IO, Any

from bdi_engine.errors import BdiError
from bdi_engine.live import pipes
from bdi_engine.live.events import Event

_GONE = "The server has stopped, and this may or may not have been done. Check once it is back."


class PipedOwner:
    """Sends calls to the agent's process, and receives their results and its events."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], tell: Callable[[list[Event]], None]) -> None:
        self._incoming, self._outgoing, self._tell = incoming, outgoing, tell
        self._loop = asyncio.get_running_loop()
        self._sender = ThreadPoolExecutor(1)  # the pipe is full for as long as the agent's process is too busy to read
        self._numbers = count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self.gone = asyncio.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    async def call(self, seconds: float | None, verb: str, /, *arguments: object, **options: object) -> Any:
        if self.gone.is_set():
            raise BdiError(_GONE)
        number, answer = next(self._numbers), self._loop.create_future()
        self._waiting[number] = answer
        self._send(number, verb, arguments, options)
        if not (await asyncio.wait([answer], timeout=seconds))[0]:
            self._send(number, "withdraw", (), {})
        if isinstance(result := await answer, Exception):
            raise result
        return result

    def _send(self, *message: object) -> None:
        self._sender.submit(pipes.send, self._outgoing, message)

    def _listen(self) -> None:
        with suppress(EOFError):
            while True:
                self._loop.call_soon_threadsafe(self._take, *pipes.receive(self._incoming))
        self._loop.call_soon_threadsafe(self._end)

    def _take(self, number: int | None, result: Any) -> None:
        if number is None:
            self._tell(result)
        elif not (answer := self._waiting.pop(number)).done():
            answer.set_result(result)

    def _end(self) -> None:
        for number in list(self._waiting):
            self._take(number, BdiError(_GONE))
        self.gone.set()
