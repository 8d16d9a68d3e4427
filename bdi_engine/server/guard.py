"""What every request passes first: no other site's page, no address that is not text, and no endless body."""

import asyncio
from collections.abc import Sequence
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes, urlsplit

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bdi_engine.live.limits import MEGABYTE
from bdi_engine.server.access import Served, own_path

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    b"frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Guard:
    """Middleware that refuses cross-site requests, limits a body's size and time, and adds security headers."""

    def __init__(self, app: ASGIApp, served: Served) -> None:
        self._app, self._served = app, served

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        headers = Headers(scope=scope)
        if refusal := self._refusal(scope, headers):
            await JSONResponse({"error": refusal}, 403)(scope, receive, sending)
        elif not _is_utf8(scope.get("raw_path", b"") + b"?" + scope["query_string"]):
            await JSONResponse({"error": "The request's address is not UTF-8 text."}, 400)(scope, receive, sending)
        else:
            await self._app(scope, self._bounded(scope, headers, receive), sending)

    def _refusal(self, scope: Scope, headers: Headers) -> str | None:
        host = headers.get("host", "")
        # Any site can point a name of its own at loopback. Elsewhere the server's names are not known.
        if self._served.hosts is not None and not _is_known(host, self._served.hosts):
            if url := self._served.url:
                return f"This server answers only to localhost and loopback addresses, and to --public-url. Use {url}."
            return "This server answers only to localhost, loopback addresses and the names in live(hosts=[...])."
        opens_the_explorer = own_path(scope) == "/" and headers.get("sec-fetch-mode") == "navigate"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        origin = headers.get("origin")
        if (from_elsewhere and not opens_the_explorer) or origin not in (None, f"http://{host}", f"https://{host}"):
            return "Pages of other sites may not call this server."
        return None

    def _bounded(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        limits = self._served.settings.limits
        is_load = own_path(scope) == "/api/load"
        most, declared = limits.bytes if is_load else MEGABYTE, int(headers.get("content-length", 0))
        deadline: float | None = asyncio.get_running_loop().time() + limits.seconds
        size = 0

        async def receiving() -> Message:
            nonlocal size, deadline
            if declared <= most:
                try:
                    async with asyncio.timeout_at(deadline):
                        message = await receive()
                except TimeoutError:
                    raise HTTPException(408, f"The request did not arrive within {limits.seconds:g} seconds.") from None
                deadline = deadline if message.get("more_body") else None
                if (size := size + len(message.get("body", b""))) <= most:
                    return message
            raise too_large(most, "Split it, or raise --size-limit." if is_load else "")

        return receiving


def too_large(most: int, hint: str) -> HTTPException:
    return HTTPException(413, f"The request is larger than the limit of {most // MEGABYTE:,} MB. {hint}".strip())


def _is_utf8(address: bytes) -> bool:
    """Whether a URL decodes as UTF-8. The framework replaces bad bytes, which could give two sources one name."""
    try:
        unquote_to_bytes(address).decode()
    except UnicodeDecodeError:
        return False
    return True


def _is_known(host: str, given: Sequence[str]) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return any(fnmatchcase(name, own.lower()) for own in ("localhost", *given)) or ip_address(name).is_loopback
    except ValueError:
        return False
