"""The agent's end of the pipe to the front process, which speaks HTTP.

HTTP has its own process because a load holds Python's interpreter lock for seconds, and queries must not wait.
"""

import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from bdi_engine.errors import BdiError
from bdi_engine.live import pipes
from bdi_engine.live.host import Host
from bdi_engine.live.limits import too_busy
from bdi_engine.server.settings import Settings


class FrontProcess:
    """Starts the front process, hands its requests to the host, and sends back results and events."""

    def __init__(self, host: Host, settings: Settings) -> None:
        self._host = host
        command = pipes.command("bdi_engine.server.front")
        # In a group of its own, it does not hear a Ctrl-C that comes before it can ignore one.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
        self._sending = threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}
        self._closing = self.died = False
        self._send(settings)

    def bound(self) -> tuple[str, int, str, str]:
        """Wait until it has bound its ports. Return its URL, the port and key for commands, and a sign-in link."""
        try:
            answer: tuple[str, int, str, str] = self._receive()
        except EOFError:
            raise BdiError("The HTTP server could not be started.") from None
        if isinstance(answer, BdiError):
            raise answer
        return answer

    def open(self) -> None:
        """Let requests in."""
        self._host.tell = lambda events: self._send((None, events))
        self._send(True)
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self) -> None:
        self._closing = True
        assert self._process.stdin is not None
        with self._sending, suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _listen(self) -> None:
        with suppress(EOFError):
            while True:
                self._take(*self._receive())
        if not self._closing:
            self.died = True
            self._host.stop()

    def _take(self, number: int, verb: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        if verb == "withdraw":
            if future := self._waiting.get(number):
                future.cancel()
            return
        future = self._waiting[number] = self._host.request(verb, *arguments, **options)
        future.add_done_callback(partial(self._answer, number))

    def _answer(self, number: int, future: Future[Any]) -> None:
        del self._waiting[number]
        if future.cancelled():
            self._send((number, too_busy()))
        else:
            self._send((number, future.exception() or future.result()))

    def _send(self, message: object) -> None:
        assert self._process.stdin is not None
        with self._sending, suppress(OSError, ValueError):  # its end is noticed by listening
            pipes.send(self._process.stdin, message)

    def _receive(self) -> Any:
        assert self._process.stdout is not None
        return pipes.receive(self._process.stdout)
