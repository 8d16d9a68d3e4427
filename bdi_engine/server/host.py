"""The main loop of a served agent. One thread does all that touches the store: the queued jobs, then a step."""

import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.errors import BdiError, StoreError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.live.events import Event, decision_event, load_events, problem_event, run_events
from bdi_engine.live.limits import LimitError
from bdi_engine.server.hosted import HostedAgent
from bdi_engine.server.refused_files import RefusedFiles

T = TypeVar("T")
Job: TypeAlias = tuple[Callable[[], Any], Future[Any]]

_SLICE = 0.5  # seconds that a step may always take, and between the snapshots of a long one
_SHORTEST_SLEEP = 0.05


class Host:
    """Runs a served agent, and the writes that others submit to it.

    `submit`, `take_back`, `report_problem` and `stop` may be called from any thread, and `stop` from a signal handler.
    """

    def __init__(self, open_agent: Callable[..., HostedAgent], tick: float, log: Callable[[object], None]) -> None:
        self._open_agent, self._tick, self._log = open_agent, tick, log
        self._jobs = SimpleQueue[Job]()
        self._returns = SimpleQueue[Future[None] | None]()
        self._wakeups = SimpleQueue[None]()  # unlike an Event, it can be used from a signal handler
        self._step_began = self._slice = self._snapshot_due = 0.0
        self._gives_way = False
        self._problems: set[str] = set()
        self.refused = RefusedFiles()
        self._published_refusals: list[str] = []
        self._lent = self.stopping = False
        self.tell: Callable[[list[Event]], None] = lambda events: None
        self.agent = self._opened()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue a job for the agent's thread. Its result is set once readers can see what it wrote."""
        self._jobs.put((work, future := Future[T]()))
        self._wake()
        return future

    def stop(self) -> None:
        self.stopping = True
        self.agent.stop()
        self._returns.put(None)
        self._wake()

    def run_forever(self) -> None:
        """Run the main loop until `stop`."""
        while not self.stopping:
            with suppress(Empty):
                while True:
                    self._wakeups.get_nowait()
            for _ in range(self._jobs.qsize()):
                if not self.stopping:
                    self._do(*self._jobs.get())
            with suppress(StoreError):
                self._publish()  # a refused file may have been removed
            wait = self._step() if self.agent.acts and not self.stopping else self._tick
            with suppress(Empty):
                self._wakeups.get(timeout=wait)

    def close(self) -> None:
        while not self._jobs.empty():
            if (future := self._jobs.get()[1]).set_running_or_notify_cancel():
                future.set_exception(LimitError("The server is stopping. Nothing was changed."))
        self.agent.close()

    def load(self, data: bytes, **options: Any) -> list[Loaded]:
        loaded = self.agent.load(data, **options)
        if options.get("same") is not None:
            self.refused.check_again(self.agent)
        return self.announce(loaded)

    def announce(self, loaded: list[Loaded]) -> list[Loaded]:
        """Log these loads, and send their events to listeners."""
        for each in loaded:
            self._log(each)
        self._publish(load_events(loaded))
        return loaded

    def run(self) -> RunReport:
        """Take one step and publish it. Called as a job, the step is not cut short for other jobs."""
        self._step_began = time.monotonic()
        report = self.agent.step()
        for line in report.lines:
            self._log(line)
        self._publish(run_events(report))
        self._note_problems(report.problems)
        return report

    def lend(self) -> None:
        """Close the store, so that a command can open it. The loop then waits for `take_back`."""
        self._publish()
        self._version = self.agent.version
        self.agent.release_store()
        self._lent = True

    def take_back(self) -> Future[None]:
        """End a loan. The future is done once the store is open again and published."""
        self._returns.put(future := Future[None]())
        return future

    def report_problem(self, message: str) -> None:
        """Log a problem, and send it to listeners."""
        self._log(f"Problem: {message}")
        self.tell([problem_event(message)])

    def refuse(self, files: Iterable[Path], error: BdiError) -> None:
        """Report watched files that could not be loaded."""
        self.refused.add(files, error)
        self._publish()
        self.report_problem(f"{error} It was not loaded, and what it said before is still believed.")

    def _opened(self) -> HostedAgent:
        agent = self._open_agent(progress=self._between_intentions)
        agent.on_answer = self._wake
        agent.listen(lambda decision: self.tell([decision_event(decision)]))
        return agent

    def _wake(self) -> None:
        self._wakeups.put(None)

    def _do(self, work: Callable[[], T], future: Future[T]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            result = work()
            self._publish()
        except BdiError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(BdiError(self._fault(error)))
        else:
            future.set_result(result)
        if self._lent:
            self._await_return()

    def _step(self) -> float:
        """Take a step that waiting jobs may cut short. Return the seconds until the next."""
        self._gives_way = True
        try:
            report = self.run()
        except Exception as error:
            self._note_problems([str(error) if isinstance(error, BdiError) else self._fault(error)])
            with suppress(StoreError):
                self._publish()
            return self._tick
        finally:
            self._gives_way = False
        return 0 if report.stopped else min(self._tick, max(report.next_in, _SHORTEST_SLEEP))

    def _between_intentions(self, doing: str, done: int, total: int) -> None:
        """Publish, or end the step, as is due. This is the agent's progress callback.

        So a snapshot is never taken during a call, which the store shows as in doubt until it has returned.
        """
        if self.stopping:
            self.agent.stop()
        elif doing == "Serving desires":
            now = time.monotonic()
            if not done:  # taking up a long queue takes time, and each step must do so afresh
                self._slice = max(_SLICE, 3 * (now - self._step_began))
                self._snapshot_due = now + _SLICE
            if now > self._snapshot_due:
                self._publish()
                self._snapshot_due = time.monotonic() + _SLICE
            # With no job waiting it goes on for longer, but events are told only at the end of a step.
            if self._gives_way and now - self._step_began > self._slice * (10 if self._jobs.empty() else 1):
                self.agent.stop()

    def _publish(self, events: Iterable[Event] = (), *, anyway: bool = False) -> None:
        refusals = self.refused.reasons
        if anyway or self.agent.has_unpublished or refusals != self._published_refusals:
            self.agent.publish(refusals)
            self._published_refusals = refusals
            events = [*events, ("change", {})]
        if events := list(events):
            self.tell(events)

    def _await_return(self) -> None:
        if (returned := self._returns.get()) is None:
            return
        try:
            self._reclaim()
            if not self._lent and self.agent.acts and self.agent.version != self._version:
                self._read_agent_again()
            if not self._lent:
                self.refused.check_again(self.agent)
                self._publish(anyway=True)
        except StoreError as error:
            self.report_problem(str(error))
        finally:
            returned.set_result(None)

    def _reclaim(self) -> None:
        """Reopen the store, with retries: a killed command may hold the lock longer than its connection."""
        tries = 0
        while self._lent and not self.stopping:
            try:
                self.agent.reclaim()
                self._lent = False
            except StoreError as error:
                if (tries := tries + 1) == 20:
                    self.report_problem(f"{error} The server waits for it.")
                time.sleep(0.1)

    def _read_agent_again(self) -> None:
        """Reload the agent file after a command ran another version. Keeping the old one would undo an edit."""
        self.agent.release_store()
        try:
            old, self.agent = self.agent, self._opened()
        except BdiError as error:
            self.report_problem(f"The agent file could not be read again, so its earlier version stays. {error}")
            self._lent = True
            self._reclaim()
        else:
            old.close()
            self._log("Read the agent file again.")

    def _note_problems(self, problems: list[str]) -> None:
        """Report the problems that the last step did not have."""
        for problem in problems:
            if problem not in self._problems:
                self.report_problem(problem)
        self._problems = set(problems)

    def _fault(self, error: Exception) -> str:
        self._log("".join(traceback.format_exception(error)))
        return f"The engine failed with {type(error).__name__}. The server's messages have the details."
