"""Where the tools' work is done. Like a command, each call has the store only while it lasts.

Whatever writes to the store runs on the main thread, as under `bdi run`, and the protocol is spoken on another.
For as long as a run lasts the agent is live, so that other tools do not wait for its calls.
"""

import asyncio
import math
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from bdi_engine.agent import Agent
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.journal.folder import format_of, holds_store
from bdi_engine.journal.schema import FORMAT
from bdi_engine.live.host import Host, StoppedError
from bdi_engine.live.limits import Limits
from bdi_engine.live.readers import Readers
from bdi_engine.live.visiting import VisitingAgent
from bdi_engine.reader import Reader
from bdi_engine.record.clock import Clock
from bdi_engine.server.mcp import answers

P = ParamSpec("P")
T = TypeVar("T")


class ToolHandler:
    """Runs the tools' writes on the main thread, and their reads in reader processes."""

    def __init__(self, folder: Path, agent_file: Path | None, clock: Clock, model: str | None, limits: Limits) -> None:
        self._folder, self._agent_file, self._clock, self._model = folder, agent_file, clock, model
        self.limits, self.readers = limits, Readers(folder, clock, limits, [answers.__name__])
        self._jobs = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]()
        self._running: Host | None = None
        self._stopping = False

    @property
    def acts(self) -> bool:
        return self._agent_file is not None

    def work(self) -> None:
        """Run queued jobs on this thread until `stop`."""
        while (job := self._jobs.get()) and not self._stopping:
            work, future = job
            if future.set_running_or_notify_cancel():
                try:
                    with redirect_stdout(sys.stderr):  # the SDK has turned the descriptor there, but not the buffer
                        future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def stop(self) -> None:
        """Stop after giving calls under way a few seconds to return. Safe from a signal handler or a thread."""
        self._stopping = True
        self._jobs.put(None)
        if host := self._running:
            host.stop()

    async def read(self, function: Callable[Concatenate[Reader, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if not holds_store(self._folder):
            raise InputError("There is no store yet. Load something first.")
        if format_of(self._folder) != FORMAT:  # a reader process might be stopped in the middle of migrating it
            await self.write(Agent.sources)
        return await self.readers.read(function, *args, **kwargs)

    async def write(self, verb: Callable[[Agent], T]) -> T:
        def work() -> T:
            with self._visit() as agent:
                return verb(agent)

        if host := self._running:
            with suppress(StoppedError):
                return await asyncio.wrap_future(host.submit(lambda: verb(host.agent)))
        return await self._do(work)

    async def run(self, *, dry_run: bool) -> RunReport:
        """Run the agent. If this is cancelled, it finishes the intentions whose calls are under way, and no others."""
        wanted = Future[None]()

        def rehearse() -> RunReport:
            with self._visit(acts=True, read_only=holds_store(self._folder)) as agent:
                agent._interpreter.progress = lambda *_: agent.stop() if wanted.done() or self._stopping else None
                return agent.run(dry_run=True)

        def work() -> RunReport:
            with closing(host := Host(self._visit(acts=True))):
                self._running, report = host, host.run()
                for ending in (wanted, report):
                    ending.add_done_callback(lambda _: host.stop(math.inf))
                if self._stopping:
                    host.stop()
                host.run_forever()
            return report.result()

        try:
            return await self._do(rehearse if dry_run else work)
        finally:
            wanted.cancel()

    async def _do(self, work: Callable[[], T]) -> T:
        self._jobs.put((work, future := Future[T]()))
        return await asyncio.wrap_future(future)

    def _visit(self, *, acts: bool = False, **options: Any) -> Agent:
        agent_file = self._agent_file if acts else None
        options |= {"hold": True, "model": self._model} if acts else {}
        zone, now = self._clock.given
        return VisitingAgent(agent_file, store=self._folder, now=now, timezone=zone, **options)
