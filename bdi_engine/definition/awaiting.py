"""Runs async actions from the engine, which is not async."""

import asyncio
import os
from collections.abc import Awaitable
from functools import cache
from threading import Thread


def wait_for(awaitable: Awaitable[object]) -> object:
    """Run an awaitable on the shared event loop, and return its result or raise its exception."""

    async def outcome() -> tuple[object, BaseException | None]:
        try:
            return await awaitable, None
        except BaseException as error:  # a SystemExit let through here would end the loop, and the wait never would
            return None, error

    future = asyncio.run_coroutine_threadsafe(outcome(), _loop(os.getpid()))
    try:
        returned, error = future.result()
    finally:
        future.cancel()  # after Ctrl-C the action must not go on behind the caller's back
    if error:
        raise error
    return returned


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """Return this process's event loop. There is only one, so a client that an action keeps stays usable.

    It has a thread of its own, since the caller's may already run a loop, as in a notebook.
    """
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name=f"bdi-actions-{process}", daemon=True).start()
    return loop
