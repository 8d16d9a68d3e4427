"""The server's end of a command's link: it lends the store to one command at a time."""

import asyncio
import hmac
import json
import secrets
from contextlib import AsyncExitStack, closing, suppress
from typing import Any

from bdi_engine.errors import BdiError
from bdi_engine.server.access import Served
from bdi_engine.sharing.link import GREETING_SECONDS, line_of, proof

_TURN_SECONDS = 600  # or an action that runs `bdi load` on its own store would wait for itself for ever
_BAD_LINE = (ValueError, KeyError, TypeError, RecursionError)


class Commands:
    """Serves the `bdi` commands that connect by `sharing.link`."""

    def __init__(self, key: str, served: Served) -> None:
        self._key, self._served = key, served
        self._turn = asyncio.Lock()

    async def attend(self, lines: asyncio.StreamReader, answers: asyncio.StreamWriter) -> None:
        """Serve one connection: authenticate both ends, then answer its requests until it closes."""
        with closing(answers), suppress(*_BAD_LINE, OSError, BdiError, asyncio.CancelledError):
            async with asyncio.timeout(GREETING_SECONDS):
                theirs, ours = json.loads(await lines.readline())["challenge"], secrets.token_hex(16)
                answers.write(line_of({"proof": proof(self._key, "server", theirs), "challenge": ours}))
                given = json.loads(await lines.readline())["proof"]
            if not hmac.compare_digest(given, proof(self._key, "command", ours)):
                return
            answers.write(line_of({}))
            async with AsyncExitStack() as loan:
                while line := await lines.readline():
                    try:
                        answer = await self._answer(json.loads(line), loan)
                    except BdiError as error:
                        if self._served.owner.gone.is_set():
                            return  # so the command goes on by itself
                        answer = {"error": str(error)}
                    answers.write(line_of(answer))

    async def _answer(self, request: dict[str, Any], loan: AsyncExitStack) -> dict[str, str]:
        served = self._served
        match request["what"]:
            case "borrow":
                async with AsyncExitStack() as turn:
                    await turn.enter_async_context(self._turn)
                    await served.owner.call(_TURN_SECONDS, "lend")
                    turn.push_async_callback(served.owner.call, None, "take_back")
                    await loan.enter_async_context(turn.pop_all())
            case "return":
                await loan.aclose()
            case "tell":
                served.listeners.tell(request["events"])
            case "token":
                return {"token": served.tokens.token}
            case "link":
                return {"link": served.tokens.link(served.url)}
        return {}
