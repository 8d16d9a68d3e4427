"""The server's end of a command's link: it catches up with what the command wrote, and gives out the token."""

import asyncio
import hmac
import json
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import Any

from bdi_engine.errors import BdiError
from bdi_engine.live.link import GREETING_SECONDS, line_of, proof
from bdi_engine.live.tokens import Tokens

_CATCH_UP_SECONDS = 5
_BAD_LINE = (ValueError, KeyError, TypeError, RecursionError)


class Commands:
    """Serves the `bdi` commands that connect by `live.link`. `url` is the explorer's, or empty if it is not known."""

    def __init__(self, key: str, tokens: Tokens, url: str, catch_up: Callable[[], Awaitable[object]]) -> None:
        self._key, self._tokens, self._url, self._catch_up = key, tokens, url, catch_up

    async def serve(self, listening: socket.socket) -> asyncio.Server:
        return await asyncio.start_server(self._attend, sock=listening)

    async def _attend(self, lines: asyncio.StreamReader, answers: asyncio.StreamWriter) -> None:
        """Serve one connection: authenticate both ends, then answer its requests until it closes."""
        with closing(answers), suppress(*_BAD_LINE, OSError, BdiError, asyncio.CancelledError):
            async with asyncio.timeout(GREETING_SECONDS):
                theirs, ours = json.loads(await lines.readline())["challenge"], secrets.token_hex(16)
                answers.write(line_of({"proof": proof(self._key, "server", theirs), "challenge": ours}))
                given = json.loads(await lines.readline())["proof"]
            if not hmac.compare_digest(given, proof(self._key, "command", ours)):
                return
            answers.write(line_of({}))
            while line := await lines.readline():
                answers.write(line_of(await self._answer(json.loads(line))))

    async def _answer(self, request: dict[str, Any]) -> dict[str, str]:
        match request["what"]:
            case "catch_up":
                await asyncio.wait_for(self._catch_up(), _CATCH_UP_SECONDS)
            case "token":
                return {"token": self._tokens.token}
            case "link":
                return {"link": self._tokens.link(self._url)}
        return {}
