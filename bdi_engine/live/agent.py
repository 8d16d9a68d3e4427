"""`LiveAgent`: an agent that keeps running inside an asyncio program. `Host` runs it, on a thread of its own."""

from __future__ import annotations

import asyncio
import logging
import os
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, closing
from datetime import datetime
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from bdi_engine.agent import Agent
from bdi_engine.errors import BdiError, InputError, need_extra
from bdi_engine.explain.run_report import RunReport
from bdi_engine.live.commands import Commands
from bdi_engine.live.host import Host
from bdi_engine.live.limits import Limits
from bdi_engine.live.link import LOOPBACK
from bdi_engine.live.tokens import Tokens, chosen_token
from bdi_engine.live.webhook import Webhook
from bdi_engine.record.clock import Time
from bdi_engine.threads import run_on_loop

if TYPE_CHECKING:
    from bdi_engine.server.mounted import MountedApp

P = ParamSpec("P")
T = TypeVar("T")

_logger = logging.getLogger("bdi_engine")


def _verb(method: Callable[Concatenate[Agent, P], T]) -> Callable[Concatenate[LiveAgent, P], Coroutine[Any, Any, T]]:
    """Make an awaitable method from one of `Agent`, with its signature and docstring."""

    @wraps(method)
    async def verb(self: LiveAgent, /, *args: P.args, **kwargs: P.kwargs) -> T:
        own: Callable[..., T] = getattr(self._agent, method.__name__)  # a subclass may have its own
        return await self.apply(lambda _: own(*args, **kwargs))

    return verb


class LiveAgent:
    """An agent that acts by itself inside `async with`, and is closed at the end. See `Agent.live`.

    Its verbs are those of `Agent`, to be awaited from any task, thread or event loop. They take effect in the order
    in which they arrive. One that is cancelled is either not done at all, or done in full.
    """

    def __init__(
        self,
        agent: Agent,
        token: str | None,
        hosts: Sequence[str],
        open_reads: bool,
        limits: Limits,
        webhook: str | None,
    ) -> None:
        if not agent.mind.may_write:
            raise InputError("An agent that is open for reading only cannot be live.")
        self._agent, self._tokens = agent, Tokens(chosen_token(token), agent.mind.folder)
        self._access = ([hosts] if isinstance(hosts, str) else list(hosts), open_reads, limits)
        self._host = Host(agent, webhook=Webhook(webhook) if webhook else None)
        self._app: MountedApp | None = None
        self._ended: Future[None] | None = None  # once it has been entered

    async def __aenter__(self) -> Self:
        if self._ended:
            raise InputError("An agent is live only once. Open another with Agent(...).live().")
        started, self._ended = Future[None](), Future[None]()
        for future in (started, self._ended):
            future.set_running_or_notify_cancel()  # so that a cancelled wait leaves it alone
        threading.Thread(target=self._live, args=(started, self._ended), name="bdi agent", daemon=True).start()
        async with AsyncExitStack() as undo:
            undo.push_async_exit(self)
            await asyncio.wrap_future(started)
            undo.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        assert self._ended
        self._host.stop()
        try:
            await asyncio.wrap_future(self._ended)
        finally:
            if self._app:
                await self._app.close()

    async def apply(self, function: Callable[[Agent], T]) -> T:
        """Return `function(agent)`, run on the agent's thread with the plain `Agent`, which waits meanwhile."""
        return await self._wait_for(lambda: self._host.submit(partial(function, self._agent)))

    async def idle(self) -> None:
        """Wait until nothing is ready or under way, including all that follows from what was done before.

        Desires that wait for a person, a time or the world do not count. Raises the error of a step that fails.
        """
        await self._wait_for(self._host.idle)

    async def run(self, *, dry_run: bool = False) -> RunReport:
        """Wait as `idle` does, and report what has happened meanwhile. A dry run calls and stores nothing."""
        return await (self.apply(partial(Agent.run, dry_run=True)) if dry_run else self._wait_for(self._host.run))

    accept = _verb(Agent.accept)
    approvals = _verb(Agent.approvals)
    approve = _verb(Agent.approve)
    approve_many = _verb(Agent.approve_many)
    ask = _verb(Agent.ask)  # type: ignore[arg-type]  # a parameter could be named `self`
    backtest = _verb(Agent.backtest)
    cursor = _verb(Agent.cursor)
    decide = _verb(Agent.decide)
    events = _verb(Agent.events)
    explain = _verb(Agent.explain)
    export = _verb(Agent.export)
    forget = _verb(Agent.forget)
    forget_habit = _verb(Agent.forget_habit)
    habit = _verb(Agent.habit)
    habits = _verb(Agent.habits)
    history = _verb(Agent.history)
    listen = _verb(Agent.listen)
    load = _verb(Agent.load)
    load_from = _verb(Agent.load_from)
    prune = _verb(Agent.prune)
    push = _verb(Agent.push)
    query = _verb(Agent.query)
    read = _verb(Agent.read)
    reject = _verb(Agent.reject)
    release = _verb(Agent.release)
    replay = _verb(Agent.replay)
    report = _verb(Agent.report)
    resolve = _verb(Agent.resolve)
    restore = _verb(Agent.restore)
    resume = _verb(Agent.resume)
    retry = _verb(Agent.retry)
    sources = _verb(Agent.sources)
    status = _verb(Agent.status)
    validate = _verb(Agent.validate)
    why_not = _verb(Agent.why_not)

    @property
    def now(self) -> datetime:
        """Set it to hold the clock at another time, from the next verb on, or to None to follow the real one."""
        return self._agent.now

    @now.setter
    def now(self, time: Time | None) -> None:
        held = self._agent.clock.time(time)

        def move_clock() -> None:
            self._agent.now = held
            self._host.stir()

        self._host.submit(move_clock)

    @property
    def token(self) -> str:
        """What clients of `asgi` must send."""
        return self._tokens.token

    @property
    def asgi(self) -> Callable[[Any, Any, Any], Awaitable[None]]:
        """The HTTP API and the explorer, as an app to mount. Outside the `async with` block it answers 503."""
        if not self._app:
            need_extra("serve", "fastapi")
            from bdi_engine.server.mounted import MountedApp

            self._app = MountedApp(self._host, self._tokens, *self._access, is_live=lambda: self._is_live)
        return self._app

    @property
    def _is_live(self) -> bool:
        return self._ended is not None and not self._ended.done()

    async def _wait_for(self, submit: Callable[[], Future[T]]) -> T:
        if not self._ended:
            raise InputError("The agent is not live yet. Use it inside `async with`.")
        return await asyncio.wrap_future(submit())

    def _live(self, started: Future[None], ended: Future[None]) -> None:
        try:
            with closing(self._host), ExitStack() as stack:
                if self._agent.mind.folder and os.name == "posix":
                    self._admit_commands(stack)
                started.set_result(None)
                self._host.run_forever()
        except BaseException as error:
            if started.done():
                _logger.exception("The live agent has stopped.")
                ended.set_exception(BdiError(f"The live agent has stopped early, with {type(error).__name__}."))
                return
            started.set_exception(error)
        ended.set_result(None)

    def _admit_commands(self, stack: ExitStack) -> None:
        """Share the store with `bdi` commands. Not on the caller's loop, which may be blocked on one of them."""
        host, key, links = self._host, secrets.token_hex(32), socket.create_server((LOOPBACK, 0))
        port = links.getsockname()[1]
        commands = Commands(key, self._tokens, "", lambda: asyncio.wrap_future(host.request("catch_up")))
        run_on_loop(commands.serve(links), started := Future[Any]())
        serving: asyncio.Server = started.result()
        stack.callback(serving.get_loop().call_soon_threadsafe, serving.close)
        host.share("", port, key)
