"""Connections that are closed if no request comes. The guard's limits begin only once one has."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol


def closing_after(seconds: float) -> type[H11Protocol]:
    """Return a protocol class that closes a connection if no request arrives within `seconds`."""

    class Connection(H11Protocol):
        _deadline: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._expect(request=True)

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            self._expect(request=self.cycle is None or self.cycle.response_complete)

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            self._expect(request=False)

        def _expect(self, *, request: bool) -> None:
            if request:
                self._deadline = self._deadline or self.loop.call_later(seconds, self.transport.close)
            elif self._deadline:
                self._deadline.cancel()
                self._deadline = None

    return Connection
