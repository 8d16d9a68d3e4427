"""The routes of `bdi serve` inside another program's ASGI app. Reads still run in reader processes."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bdi_engine.errors import InputError
from bdi_engine.live.host import Host, StoppedError
from bdi_engine.live.limits import Limits, too_busy
from bdi_engine.live.tokens import Tokens
from bdi_engine.server.access import Served
from bdi_engine.server.app import build_app, readers_for
from bdi_engine.server.listeners import Listeners
from bdi_engine.server.settings import Settings

_POLL_SECONDS = 0.1  # between looks at whether the web server is stopping


class _LocalOwner:
    """Passes requests to a host in the same process."""

    def __init__(self, host: Host) -> None:
        self._host, self.gone = host, asyncio.Event()
        self._waiting: set[Future[Any]] = set()

    async def call(self, seconds: float | None, verb: str, /, *arguments: object, **options: object) -> Any:
        self._waiting.add(future := self._host.request(verb, *arguments, **options))
        try:
            if not (await asyncio.wait([answer := asyncio.wrap_future(future)], timeout=seconds))[0]:
                future.cancel()
            if future.cancelled():
                raise StoppedError("The server is stopping.") if self.gone.is_set() else too_busy()
            return await answer
        finally:
            self._waiting.discard(future)
            future.cancel()

    def end(self) -> None:
        self.gone.set()
        for future in self._waiting:
            future.cancel()


class MountedApp:
    """An ASGI app for a live agent. It starts its reader processes on the event loop of its first request."""

    def __init__(
        self,
        host: Host,
        tokens: Tokens,
        hosts: Sequence[str],
        open_reads: bool,
        limits: Limits,
        is_live: Callable[[], bool],
    ) -> None:
        if not (folder := host.agent.mind.folder):
            raise InputError("asgi needs an agent with a store, since queries run in processes that can be stopped.")
        name = file.path.name if (file := host.agent._file) and file.path else None
        self._settings = Settings(folder, name, "", 0, limits, tokens.token, open_reads)
        self._host, self._tokens, self._hosts, self._is_live = host, tokens, hosts, is_live
        self._app: ASGIApp | None = None
        self._serving: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await send({"type": "websocket.close"}) if scope["type"] == "websocket" else None
        if self._is_live():
            self._app = app = self._app or self._open()
        else:
            app = self._successor(scope) or JSONResponse({"error": "The agent is not running."}, 503)
        return await app(scope, receive, send)

    async def close(self) -> None:
        """Wait until the reader processes have ended. The agent must have stopped."""
        if self._serving and not self._serving.done():
            waiting = asyncio.run_coroutine_threadsafe(asyncio.wait([self._serving]), self._serving.get_loop())
            await asyncio.wrap_future(waiting)

    def _open(self) -> ASGIApp:
        readers = readers_for(self._settings)
        loop, owner, listeners = asyncio.get_running_loop(), _LocalOwner(self._host), Listeners(readers)

        def tell(events: Any) -> None:
            with suppress(RuntimeError):  # the loop is closed
                loop.call_soon_threadsafe(listeners.tell, events)

        async def serve() -> None:
            try:
                while self._is_live():
                    if _is_uvicorn_stopping():
                        listeners.close()
                        owner.end()
                    await asyncio.sleep(_POLL_SECONDS)
            finally:
                self._app = None
                listeners.close()
                owner.end()
                await readers.close()

        self._host.tell, self._serving = tell, loop.create_task(serve())
        return build_app(Served(self._settings, "", self._hosts, owner, readers, listeners, self._tokens))

    def _successor(self, scope: Scope) -> ASGIApp | None:
        """Return a live app that is mounted behind this one. A lifespan that runs again, as in tests, mounts again."""
        mounts = [(route.path, route.app) for route in getattr(scope.get("router"), "routes", ()) if _is_ours(route)]
        own = [path for path, app in mounts if app is self]
        return next((app for path, app in mounts if path in own and app._is_live()), None)


def _is_ours(route: object) -> bool:
    return isinstance(getattr(route, "app", None), MountedApp)


def _is_uvicorn_stopping() -> bool:
    """Uvicorn ends the lifespan only after every response, and tells no app that it waits. A stream would never end."""
    return getattr(getattr(signal.getsignal(signal.SIGTERM), "__self__", None), "should_exit", False)
