"""Where the tools' work is done. Like a command, each call has the store only while it lasts.

Whatever writes to the store runs on the main thread, as under `bdi run`, and the protocol is spoken on another.
"""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import redirect_stdout
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, TypeVar

from bdi_engine.agent import Agent
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.journal.folder import format_of, holds_store
from bdi_engine.journal.schema import FORMAT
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
        self._running: Agent | None = None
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
        """Stop after the current intention. Safe from a signal handler or a thread."""
        self._stopping = True
        self._jobs.put(None)
        if agent := self._running:
            agent.stop()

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

        return await self._do(work)

    async def run(self, *, dry_run: bool) -> RunReport:
        """Run the agent. Cancelling this stops it after its current intention."""
        cancelled = False

        def progress(*_: object) -> None:
            if (cancelled or self._stopping) and self._running:
                self._running.stop()

        def work() -> RunReport:
            read_only = dry_run and holds_store(self._folder)
            options = {"hold": True, "read_only": read_only, "model": self._model, "progress": progress}
            with self._visit(self._agent_file, **options) as self._running:
                return self._running.run(dry_run=dry_run)

        try:
            return await self._do(work)
        finally:
            cancelled = True

    async def _do(self, work: Callable[[], T]) -> T:
        self._jobs.put((work, future := Future[T]()))
        return await asyncio.wrap_future(future)

    def _visit(self, agent_file: Path | None = None, **options: Any) -> Agent:
        return VisitingAgent(agent_file, store=self._folder, now=self._clock.held, timezone=self._clock.zone, **options)
