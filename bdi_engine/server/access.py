"""What a route can reach, and who may call it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, Protocol, TypeVar

from fastapi import Depends, HTTPException, Request
from starlette.types import Scope

from bdi_engine.live.limits import LimitError
from bdi_engine.live.personal_tokens import Holder, Right
from bdi_engine.live.readers import Readers
from bdi_engine.live.tokens import Tokens
from bdi_engine.reader import Reader
from bdi_engine.server.listeners import Listeners
from bdi_engine.server.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

_DISCONNECT_POLL = 0.5  # seconds between looks at whether a client still waits


class Owner(Protocol):
    """The way to the agent, which owns the store."""

    gone: asyncio.Event

    async def call(self, seconds: float | None, verb: str, /, *arguments: object, **options: object) -> Any:
        """Run `Host.request`. It is withdrawn if not begun within `seconds`; once begun, it finishes."""


@dataclass(frozen=True)
class Served:
    """What all requests share."""

    settings: Settings
    url: str  # empty inside another program's app
    hosts: Sequence[str] | None  # the names that it answers to, besides those of loopback. None allows any.
    owner: Owner
    readers: Readers
    listeners: Listeners
    tokens: Tokens


class Access:
    """Lets one request read from the agent or write to it."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.served: Served = request.app.state.served

    @property
    def holder(self) -> Holder | None:
        """Whose token the request has, as of this moment."""
        return self.served.tokens.holder(self._request.headers.get("authorization", ""))

    async def read(self, function: Callable[Concatenate[Reader, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `function(reader, ...)` in a reader process, which is stopped at a limit or when the client leaves."""
        loop, wanted = asyncio.get_running_loop(), asyncio.timeout(None)
        watching: asyncio.Handle | asyncio.Task[None]

        async def watch() -> None:
            while not (self.served.owner.gone.is_set() or await self._request.is_disconnected()):
                await asyncio.sleep(_DISCONNECT_POLL)
            wanted.reschedule(0)

        def begin_watching() -> None:
            nonlocal watching
            watching = loop.create_task(watch())

        # Most reads end first, and a task for each would cost as much as the read.
        watching = loop.call_later(_DISCONNECT_POLL, begin_watching)
        try:
            async with wanted:
                return await self.served.readers.read(function, *args, **kwargs)
        except TimeoutError:
            raise LimitError("The server is stopping.") from None
        finally:
            watching.cancel()

    async def write(self, verb: str, /, *arguments: object, **options: object) -> Any:
        """Call the agent's method `verb` on the agent's thread, and return its result."""
        return await self.served.owner.call(self.served.settings.limits.seconds, verb, *arguments, **options)


async def _access(request: Request) -> Access:
    return Access(request)


Live = Annotated[Access, Depends(_access)]


def own_path(scope: Scope) -> str:
    """Return a request's path without the prefix under which the app is mounted."""
    path: str = scope["path"]
    prefix = scope.get("root_path", "")
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


def unauthorized(message: str, challenge: str = "Bearer") -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": challenge})


def needs(right: Right) -> Callable[[Request], Awaitable[None]]:
    """Return a dependency that refuses a request whose token lacks a right."""

    async def check(request: Request) -> None:
        if not (holder := Access(request).holder):
            raise unauthorized(
                "This needs a token, such as the one that `bdi token` prints. "
                "Send it as 'Authorization: Bearer TOKEN', or as the Basic password of any user.",
                # Many SPARQL clients send a password only when they are asked for it.
                'Basic realm="bdi-engine"' if own_path(request.scope) == "/sparql" else "Bearer",
            )
        if not holder.may(right):
            raise HTTPException(403, f"The token of {holder.name} may {holder.right}. This needs one that may {right}.")

    return check
