"""Events, sent on to everyone who listens."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field

from bdi_engine.live.events import Event

_MOST_BEHIND = 64 << 20  # bytes
_HEARTBEAT_SECONDS = 15


@dataclass(eq=False)
class _Listener:
    queue: asyncio.Queue[bytes | None] = field(default_factory=asyncio.Queue)
    behind: int = 0


class Listeners:
    """The clients of `/api/events`."""

    def __init__(self) -> None:
        self._listeners: set[_Listener] = set()

    def tell(self, events: Iterable[Event]) -> None:
        if not self._listeners:
            return
        text = "".join(f"event: {kind}\ndata: {json.dumps(data, default=str)}\n\n" for kind, data in events).encode()
        for listener in list(self._listeners):
            if listener.behind > _MOST_BEHIND:
                self._end(listener)
            else:
                listener.behind += len(text)
                listener.queue.put_nowait(text)

    def close(self) -> None:
        for listener in list(self._listeners):
            self._end(listener)

    async def stream(self) -> AsyncIterator[bytes]:
        """Yield server-sent events. None is missed after the first line; a client that falls far behind is dropped."""
        self._listeners.add(listener := _Listener())
        try:
            text: bytes | None = b": listening\n\n"
            while text is not None:
                yield text
                try:
                    text = await asyncio.wait_for(listener.queue.get(), _HEARTBEAT_SECONDS)
                    listener.behind -= len(text or b"")
                except TimeoutError:
                    text = b": still here\n\n"
        finally:
            self._listeners.discard(listener)

    def _end(self, listener: _Listener) -> None:
        self._listeners.discard(listener)
        listener.queue.put_nowait(None)
