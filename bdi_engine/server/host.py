"""The main loop of a served agent. One thread does all the writing: the queued jobs, then a step.

It has the writer's lock only for that *turn*. Commands take the lock in between, and the journal shows that they did.
"""

import gc
import math
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.errors import BdiError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.sharing import write_refusals
from bdi_engine.live.events import Event, problem_event
from bdi_engine.live.limits import LimitError
from bdi_engine.server.hosted import HostedAgent
from bdi_engine.server.refused_files import RefusedFiles

T = TypeVar("T")
Job: TypeAlias = tuple[Callable[[], Any], Future[Any]]

_YOUNG_OBJECTS = 700  # as Python has it
_SLICE = 0.5  # seconds that a step may always take, and between the change events of a long one
_SHORTEST_SLEEP = 0.05  # seconds, and also the time between looks at whether a command has written


class Host:
    """Runs a served agent, and the writes that others submit to it.

    `submit`, `report_problem` and `stop` may be called from any thread, and `stop` from a signal handler.
    """

    def __init__(self, open_agent: Callable[..., HostedAgent], tick: float, log: Callable[[object], None]) -> None:
        self._open_agent, self._tick, self._log = open_agent, tick, log
        self._jobs = SimpleQueue[Job]()
        self._wakeups = SimpleQueue[None]()  # unlike an Event, it can be used from a signal handler
        self._step_began = self._slice = self._change_due = 0.0
        self._gives_way = False
        self._problems: set[str] = set()
        self.refused = RefusedFiles()
        self._published_refusals: list[str] = []
        self.stopping = False
        self.tell: Callable[[list[Event]], None] = lambda events: None
        self.agent = self._opened()
        self._seen: Journal | None = None  # the journal, and below the agent file's version, as the last turn left them
        self._version = self.agent.version
        self._published = self.agent.mind.journal.revision

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue a job for the agent's thread. Its result is set once what it wrote is committed."""
        self._jobs.put((work, future := Future[T]()))
        self._wake()
        return future

    def stop(self) -> None:
        self.stopping = True
        self.agent.stop()
        self._wake()

    def run_forever(self) -> None:
        """Run the main loop until `stop`."""
        gc.set_threshold(_YOUNG_OBJECTS)  # a command makes collection rare, and here garbage would reach 150 MB
        self._end_turn()
        while not self.stopping:
            with suppress(Empty):
                while True:
                    self._wakeups.get_nowait()
            try:
                wait = self._turn()
            except BdiError as error:
                self._note_problems([str(error)])
                time.sleep(min(self._tick, 1))
            else:
                self._sleep(wait)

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
        """Log these loads, and publish them."""
        for each in loaded:
            self._log(each)
        self._publish()
        return loaded

    def run(self) -> RunReport:
        """Take one step and publish it. Called as a job, the step is not cut short for other jobs."""
        self._step_began = time.monotonic()
        report = self.agent.step()
        for line in report.lines:
            self._log(line)
        self._publish()
        self._note_problems(report.problems)
        return report

    def catch_up(self) -> None:
        """Do nothing. As a job, it returns once the server has taken in what commands wrote before."""

    def report_problem(self, message: str) -> None:
        """Log a problem, and send it to listeners."""
        self._log(f"Problem: {message}")
        self.tell([problem_event(message)])

    def refuse(self, files: Iterable[Path], error: BdiError) -> None:
        """Report watched files that could not be loaded."""
        self.refused.add(files, error)
        self._publish()
        self.report_problem(f"{error} It was not loaded, and what it said before is still believed.")

    def _turn(self) -> float:
        """Wait for the writer's lock, then do the queued jobs and a step. Return the seconds until the next turn."""
        if not self.agent.lock.acquire(math.inf, lambda: self.stopping):
            return 0
        try:
            if self._commands_have_written:
                if self.agent.acts and self.agent.version != self._version and self._read_agent_again():
                    return 0
                self.refused.check_again(self.agent)
                self._publish(anyway=True)
            for _ in range(self._jobs.qsize()):
                if not self.stopping:
                    self._do(*self._jobs.get())
            self._publish()  # a refused file may have been removed
            return self._step() if self.agent.acts and not self.stopping else self._tick
        finally:
            if self.agent.lock.is_held:
                self._end_turn()

    @property
    def _commands_have_written(self) -> bool:
        return self._seen is None or self._seen.is_outdated

    def _end_turn(self) -> None:
        try:
            self.agent.mind.projection.let_go()
            if self._commands_have_written:  # or this turn has
                self._seen, self._version = self.agent.mind.journal.committed(), self.agent.version
        finally:
            self.agent.lock.release()

    def _sleep(self, seconds: float) -> None:
        """Wait for a job, an answer or a command's commit, at most this long."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            with suppress(Empty):
                return self._wakeups.get(timeout=min(left, _SHORTEST_SLEEP))
            with suppress(BdiError):  # the next turn reports it
                if self._commands_have_written:
                    break
        return None

    def _opened(self, *, again: bool = False) -> HostedAgent:
        agent = self._open_agent(again=again, progress=self._between_intentions)
        agent.on_answer = self._wake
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

    def _step(self) -> float:
        """Take a step that waiting jobs and commands may cut short. Return the seconds until the next."""
        self._gives_way = True
        try:
            report = self.run()
        except Exception as error:
            self._note_problems([str(error) if isinstance(error, BdiError) else self._fault(error)])
            self._publish()
            return self._tick
        finally:
            self._gives_way = False
        return 0 if report.stopped else min(self._tick, max(report.next_in, _SHORTEST_SLEEP))

    def _between_intentions(self, doing: str, done: int, total: int) -> None:
        """Tell of changes, or end the step, as is due. This is the agent's progress callback."""
        if self.stopping:
            self.agent.stop()
        elif doing == "Serving desires":
            now = time.monotonic()
            if not done:  # taking up a long queue takes time, and each step must do so afresh
                self._slice = max(_SLICE, 3 * (now - self._step_began))
                self._change_due = now + _SLICE
            if now > self._change_due:
                self._publish()
                self._change_due = time.monotonic() + _SLICE
            if self._gives_way and now - self._step_began > self._slice and self._is_time_to_give_way(now):
                self.agent.stop()

    def _is_time_to_give_way(self, now: float) -> bool:
        """With nobody waiting a step goes on for longer, but its log and its problems come only at its end."""
        return now - self._step_began > 10 * self._slice or not self._jobs.empty() or self.agent.lock.is_wanted

    def _publish(self, *, anyway: bool = False) -> None:
        """If there is something new to read, have listeners told all of it, and then of a `change`."""
        refusals, revision = self.refused.reasons, self.agent.mind.journal.revision
        if refusals != self._published_refusals:
            with suppress(BdiError):  # it is tried again next time
                write_refusals(self.agent.folder, refusals)
                self._published_refusals, anyway = refusals, True
        if anyway or revision != self._published:
            self._published = revision
            self.tell([("change", {})])

    def _read_agent_again(self) -> bool:
        """Reload the agent file after a command ran another version, as keeping the old one would undo an edit.

        Return whether that worked. The new agent has no lock yet.
        """
        try:
            old, self.agent = self.agent, self._opened(again=True)
        except BdiError as error:
            self.report_problem(f"The agent file could not be read again, so its earlier version stays. {error}")
            return False
        self._seen, self._version = None, self.agent.version
        old.close()
        self._log("Read the agent file again.")
        return True

    def _note_problems(self, problems: list[str]) -> None:
        """Report the problems that the last step did not have."""
        for problem in problems:
            if problem not in self._problems:
                self.report_problem(problem)
        self._problems = set(problems)

    def _fault(self, error: Exception) -> str:
        self._log("".join(traceback.format_exception(error)))
        return f"The engine failed with {type(error).__name__}. The server's messages have the details."
