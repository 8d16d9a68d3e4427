"""Tests that are coroutines."""

import asyncio
from functools import wraps

from tests.server.serving import PATIENCE


def in_a_loop(test):
    @wraps(test)
    def run(*arguments, **options):
        asyncio.run(asyncio.wait_for(test(*arguments, **options), PATIENCE))

    return run


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)
