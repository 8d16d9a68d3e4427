"""The streams of `/api/events`. Each reads the journal's events from its own cursor, as fast as its client does."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from bdi_engine.errors import BdiError
from bdi_engine.live.events import Event, problem_event
from bdi_engine.live.readers import Readers
from bdi_engine.reader import Reader

_HEARTBEAT_SECONDS = 15
_POLL_SECONDS = 0.2  # the agent's process says nothing of a commit while it, or a command, is busy
_AT_ONCE = 200  # events
_MOST_NOTICES = 1000  # that wait for a slow client


@dataclass(eq=False)
class _Listener:
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    notices: deque[Event] = field(default_factory=lambda: deque(maxlen=_MOST_NOTICES))


class Listeners:
    """The clients of `/api/events`."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._listeners: set[_Listener] = set()
        self._polling: asyncio.Task[None] | None = None
        self._closed = False

    def tell(self, notices: Iterable[Event] = ()) -> None:
        """Send all that is new in the journal, and then these notices, which it does not keep."""
        notices = list(notices)
        for listener in self._listeners:
            listener.notices += notices
            listener.stirred.set()

    def close(self) -> None:
        self._closed = True
        self.tell()

    async def stream(self, cursor: str) -> AsyncGenerator[bytes, None]:
        """Yield the server-sent events after a cursor. If it cannot go on without a gap, it says why and ends."""
        self._listeners.add(listener := _Listener())
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield f": listening\nid: {cursor}\n\n".encode()
            while True:
                listener.stirred.clear()
                is_last, notices = self._closed, [listener.notices.popleft() for _ in range(len(listener.notices))]
                while batch := await self._readers.read(_batch_after, cursor):
                    text, cursor = batch
                    yield text
                if notices:
                    yield b"".join(_framed(*notice) for notice in notices)
                if is_last:
                    return
                while not listener.stirred.is_set():
                    try:
                        await asyncio.wait_for(listener.stirred.wait(), _HEARTBEAT_SECONDS)
                    except TimeoutError:
                        yield b": still here\n\n"
        except BdiError as error:
            yield _framed(*problem_event(str(error)))
        finally:
            self._listeners.discard(listener)

    async def _poll(self) -> None:
        """Stir the streams when the journal has new events, for as long as there are any streams."""
        seen = None
        while self._listeners and not self._closed:
            with suppress(BdiError):
                if (newest := await self._readers.read(Reader.cursor)) != seen:
                    seen = newest
                    self.tell()
            await asyncio.sleep(_POLL_SECONDS)


def _batch_after(reader: Reader, cursor: str) -> tuple[bytes, str] | None:
    """Return the next events as a stream has them, and the cursor of the last. A reader process runs this."""
    if events := reader.events(after=cursor, limit=_AT_ONCE):
        return b"".join(_framed(event.kind, event.data, event.cursor) for event in events), events[-1].cursor
    return None


def _framed(kind: str, data: object, cursor: str | None = None) -> bytes:
    return (f"event: {kind}\ndata: {json.dumps(data)}\n" + (f"id: {cursor}\n\n" if cursor else "\n")).encode()
