"""The main loop of a live agent. One thread does all the work on it: the queued jobs, then a step.

On a shared store it has the writer's lock only for that *turn*. Commands take the lock in between, and the journal
shows that they did. No turn waits for a call.
"""

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias, TypeVar

from bdi_engine.agent import Agent
from bdi_engine.beliefs.loading import Loaded
from bdi_engine.errors import BdiError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.intentions.log_lines import log_events, logger
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.sharing import Address, FairLock, announce_server, remove_server_files, write_refusals
from bdi_engine.live.events import Event, problem_event
from bdi_engine.live.limits import LimitError
from bdi_engine.live.refused_files import RefusedFiles
from bdi_engine.live.webhook import Webhook
from bdi_engine.record.event_log import EventLog
from bdi_engine.tables.finding import Mappings
from bdi_engine.threads import take_within

T = TypeVar("T")
Job: TypeAlias = tuple[Callable[[], Any], Future[Any], bool]

GRACE = 5  # seconds that calls under way get to return, once it is to stop
_PATIENCE = 0.002  # seconds that a step waits for a call, so that quick ones need no step of their own
_SLICE = 0.05  # seconds that a step may always take
_CHANGE_EVERY, _LONGEST_STEP = 0.5, 5  # seconds between the change events of a long step, and until it ends anyway
_SHORTEST_SLEEP = 0.01  # seconds
_POLL = 0.05  # seconds between looks at whether a command has written
_STUCK = 600  # seconds without a sign of life; a command waits as long for its turn


class StoppedError(LimitError):
    """The agent stopped before it came to a request."""


class Host:
    """Runs an agent, and the jobs that others submit to it.

    `submit`, `request`, `idle`, `run`, `report_problem` and `stop` may be called from any thread, and `stop` from a
    signal handler. All else is for the thread that calls `run_forever`.
    """

    def __init__(
        self, agent: Agent, tick: float = 1, mapping: Path | None = None, webhook: Webhook | None = None
    ) -> None:
        self.agent, self._tick, self._mapping, self._webhook = agent, tick, mapping, webhook
        self._is_failing, self._alive_at = False, time.monotonic()
        self.tell: Callable[[list[Event]], None] = lambda events: None
        self.refused = RefusedFiles()
        self.stopping = False
        self._jobs = SimpleQueue[Job]()
        self._wakeups = SimpleQueue[None]()  # unlike an Event, it can be used from a signal handler
        self._waiting: dict[Future[Any], RunReport | None] = {}  # for it to be idle, with what has happened since
        self._admitting, self._is_closed = threading.Lock(), False
        self._step_began = self._slice = self._change_due = self._step_due = 0.0
        self._deadline = math.inf
        self._is_stepping = self._has_news = False
        self._problems: set[str] = set()
        self._published_refusals: list[str] = []
        self._lock: FairLock | None = None  # once the store is shared
        self._address: Address | None = None
        self._announcement = ExitStack()
        self._seen: Journal | None = None  # the journal, and below the agent file's version, as the last turn left them
        self._version = self._stored_version
        self._published = self._stepped = agent.mind.journal.revision
        agent.on_answer, agent._interpreter.progress = self.stir, self._between_intentions

    def submit(self, work: Callable[[], T], *, logs_faults: bool = False) -> Future[T]:
        """Queue a job for the agent's thread. Its result is set once what it wrote is committed.

        With `logs_faults`, the details of a fault in the engine go to the log, and not to the caller.
        """
        future = Future[T]()
        with self._admitting:
            if self._is_closed:
                future.set_exception(StoppedError("The agent has stopped. Nothing was changed."))
            else:
                self._jobs.put((work, future, logs_faults))
        self._wakeups.put(None)
        return future

    def request(self, verb: str, /, *arguments: Any, **options: Any) -> Future[Any]:
        """Do what a client of the server asks for."""
        if verb == "run":
            return self.run()
        if verb == "health":  # which must not wait for the agent
            (answer := Future[str]()).set_result(self.health)
            return answer
        method = getattr(self if verb in ("load", "catch_up") else self.agent, verb)
        return self.submit(lambda: method(*arguments, **options), logs_faults=True)

    @property
    def health(self) -> str:
        """`ok`, or else `stopping`, `failing` if the last step did, or `stuck`."""
        if self.stopping or self._is_failing:
            return "stopping" if self.stopping else "failing"
        return "stuck" if time.monotonic() - self._alive_at > _STUCK else "ok"

    def idle(self) -> Future[None]:
        """Return a future that is done once nothing is ready or under way, or has the error of a step that failed."""
        return self._when_idle(None)

    def run(self) -> Future[RunReport]:
        """Like `idle`, with the report of all that happens until then."""
        return self._when_idle(RunReport())

    def stir(self) -> None:
        """Have a step taken soon."""
        self._has_news = True
        self._wakeups.put(None)

    def stop(self, grace: float = GRACE) -> None:
        """Take up no further desire, and end `run_forever` once no call is under way, or after `grace` seconds."""
        self.stopping, self._deadline = True, min(self._deadline, time.monotonic() + grace)
        self.agent.stop()
        self.stir()

    def share(self, url: str, port: int, key: str) -> None:
        """Let commands use the store between turns. They reach this program on `port`. See `live.link`."""
        mind = self.agent.mind
        with mind.writing():  # which keeps a new store on disk, or raises if the clock is behind an existing store's
            mind.access.is_new = False
        self._lock = mind.writer_lock
        self._announce(Address(url, port, key, "", None))

    def run_forever(self) -> None:
        """Run the main loop until `stop`."""
        self._end_turn()
        if self._webhook:
            self._webhook.start(self.agent, lambda work: self.submit(work, logs_faults=True))
        while True:
            with suppress(Empty):
                while True:
                    self._wakeups.get_nowait()
            is_last = self.stopping  # read first, so that all jobs from before `stop` are done
            try:
                self._turn()
            except BdiError as error:
                self._note_failure(error)
                self._refuse_all(error)
                self._step_due = time.monotonic() + min(self._tick, 1)
            calls = len(self.agent.mind.dispatcher.calls)
            if is_last and not calls:
                return
            if calls and time.monotonic() >= self._deadline:
                logger.warning("Calls that have not returned, and are left in doubt: %d. See `bdi status`.", calls)
                return
            self._sleep(min(self._step_due, self._deadline))

    def close(self) -> None:
        """Refuse what still waits, and close the agent."""
        if self._webhook:
            self._webhook.stop()
        with self._admitting:
            self._is_closed = True
        try:
            self._refuse_all(StoppedError("The agent has stopped before it came to this."))
        finally:
            with self._announcement:
                if self._address and self.agent.mind.folder:
                    remove_server_files(self.agent.mind.folder)
            self.agent.close()

    @property
    def mappings(self) -> Mappings:
        """The agent file's mappings, and the one for tables that have no other. Any thread may use them."""
        return Mappings(lambda: self.agent._file.mappings if self.agent._file else (), self._mapping)

    def load(self, *inputs: Any, is_table: bool = False, map: str | None = None, **options: Any) -> list[Loaded]:
        """Load for a client, whose `map` is the name of one of `mappings`, and never a path."""
        loaded = self.agent.load(*inputs, map=self.mappings.called(map) if is_table else None, **options)
        if options.get("same") is not None:
            self.refused.check_again(self.agent, self.mappings)
        return loaded

    def catch_up(self) -> None:
        """Do nothing. As a job, it returns once the server has taken in what commands wrote before."""

    def report_problem(self, message: str, for_log: str | None = None) -> None:
        """Send a problem to listeners, and log it, or else what stands for it in a log."""
        if logged := message if for_log is None else for_log:
            logger.warning("Problem: %s", logged, extra={"event": "problem"})
        self.tell([problem_event(message)])

    def refuse(self, files: Iterable[Path], error: BdiError) -> None:
        """Report watched files that could not be loaded."""
        self.refused.add(files, error)
        self._publish()
        self.report_problem(f"{error} It was not loaded, and what it said before is still believed.")

    def _when_idle(self, report: RunReport | None) -> Future[Any]:
        """Join the waiters by a job, and so behind all that was submitted before."""
        future = Future[Any]()

        def join() -> None:
            if report:
                self.agent._interpreter.check_acts()
            self._waiting[future], self._has_news = report, True

        self.submit(join).add_done_callback(lambda job: _settle(future, job.exception()) if job.exception() else None)
        return future

    def _turn(self) -> None:
        """Wait for the writer's lock, then do the queued jobs and, if there is a reason, a step."""
        calls = self.agent.mind.dispatcher.calls

        def gives_up() -> bool:
            return self.stopping and (time.monotonic() >= self._deadline or (not calls and self._jobs.empty()))

        if self._lock and not self._lock.acquire(math.inf, gives_up):
            return
        try:
            if self._commands_have_written:
                if self._acts and self._stored_version != self._version:
                    self._read_agent_again()
                if self._seen:
                    with self.agent.mind.reading():
                        log_events(self.agent.mind.record, EventLog(self._seen).last)
                self.refused.check_again(self.agent, self.mappings)
                self._publish(anyway=True)
                self._has_news = True
            self._do_jobs()
            self._publish()  # a refused file may have been removed
            if self._address:
                self._announce(self._address)
            if self._has_news or self._published != self._stepped or time.monotonic() >= self._step_due:
                self._has_news = False
                self._step_due = self._step() + time.monotonic()
                self._stepped = self._published
        finally:
            self._end_turn()

    @property
    def _acts(self) -> bool:
        """Whether it has an agent file. Without one, it only loads and answers."""
        return self.agent._file is not None

    @property
    def _stored_version(self) -> tuple[object, ...]:
        """The version of the agent file that the store last ran under."""
        header = self.agent.mind.journal.committed().header
        return header.get("definition"), header.get("background")

    @property
    def _commands_have_written(self) -> bool:
        return self._lock is not None and (self._seen is None or self._seen.is_outdated)

    def _end_turn(self) -> None:
        if not self._lock:
            return
        try:
            self.agent.mind.projection.let_go()
            if self._commands_have_written:  # or this turn has
                self._seen, self._version = self.agent.mind.journal.committed(), self._stored_version
        finally:
            self._lock.release()

    def _announce(self, address: Address) -> None:
        """Tell commands the address and the agent's clock, if either is new."""
        clock, folder = self.agent.clock, self.agent.mind.folder
        zone, held = str(clock.zone).removeprefix("UTC") or "UTC", clock.held.isoformat() if clock.held else None
        if folder and (address := address._replace(timezone=zone, now=held)) != self._address:
            self._address, file = address, announce_server(folder, address)
            self._announcement.close()
            self._announcement.enter_context(file)

    def _sleep(self, until: float) -> None:
        """Wait for a job, an answer or a command's commit, at most until this time."""
        self._alive_at = time.monotonic()
        while (left := until - time.monotonic()) > 0:
            self._alive_at = time.monotonic()
            with suppress(Empty):
                return take_within(self._wakeups, min(left, _POLL))
            with suppress(BdiError):  # the next turn reports it
                if self._commands_have_written:
                    break
        return None

    @property
    def _seconds_for_jobs(self) -> float:
        return max(2 * _SLICE, self._slice)

    def _do_jobs(self) -> None:
        """Do the queued jobs, but leave some for the next turn if they would keep a step waiting for long."""
        until = time.monotonic() + self._seconds_for_jobs
        for _ in range(self._jobs.qsize()):
            if time.monotonic() < self._deadline:
                self._do(*self._jobs.get())
            if time.monotonic() >= until and not self.stopping:
                self._wakeups.put(None)
                return

    def _do(self, work: Callable[[], T], future: Future[T], logs_faults: bool) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            result = work()
            self._publish()
        except Exception as error:
            future.set_exception(self._as_told(error) if logs_faults else error)
        except BaseException:
            future.set_exception(BdiError("The agent has stopped, and this may or may not have been done."))
            raise
        else:
            future.set_result(result)

    def _step(self) -> float:
        """Take a step that waiting jobs and commands may cut short, and publish it. Return the seconds to the next."""
        if not self._acts or (self.stopping and not self.agent.mind.dispatcher.calls):
            self._answer_waiters(RunReport(stopped=self._acts))
            self._is_failing = False
            return self._tick
        self._step_began, self._is_stepping = time.monotonic(), True
        try:
            report = self.agent.step(patience=_PATIENCE)
        except Exception as fault:
            self._note_failure(error := self._as_told(fault))
            self._publish()
            self._fail_waiters(error)
            return self._tick
        finally:
            self._is_stepping = False
        self._is_failing = False
        self._publish()
        self._note_problems(report)
        self._answer_waiters(report)
        if self.stopping:
            return _POLL  # for time limits, since a stopped step does not say when the next is due
        return 0 if report.stopped else min(self._tick, max(report.next_in, _SHORTEST_SLEEP))

    def _answer_waiters(self, report: RunReport) -> None:
        """Add a step's report to theirs, and let them go if the agent is idle."""
        self._waiting = {future: so_far for future, so_far in self._waiting.items() if not future.cancelled()}
        for so_far in filter(None, self._waiting.values()):
            so_far.extend(report)
        if not (report.stopped or self.agent._interpreter.would_run_on):
            while self._waiting:
                _settle(*self._waiting.popitem())

    def _fail_waiters(self, error: BdiError) -> None:
        while self._waiting:
            _settle(self._waiting.popitem()[0], error)

    def _refuse_all(self, error: BdiError) -> None:
        """Fail the queued jobs and those who wait. A run that is cut short by a stop gets its report."""
        for _ in range(self._jobs.qsize()):
            _settle(self._jobs.get()[1], error)
        for future, report in self._waiting.items() if isinstance(error, StoppedError) else ():
            if report:
                report.stopped = True
                _settle(future, report)
        self._fail_waiters(error)

    def _between_intentions(self, doing: str, done: int, total: int) -> None:
        """Tell of changes, or end the step, as is due. This is the agent's progress callback."""
        self._alive_at = time.monotonic()
        if self.stopping:
            self.agent.stop()
        elif self._is_stepping and doing == "Serving desires":
            now = time.monotonic()
            if not done:  # taking up a long queue takes time, and each step must do so afresh
                self._slice = max(_SLICE, 3 * (now - self._step_began))
                self._change_due = now + _CHANGE_EVERY
            if now > self._change_due:
                self._publish()
                self._change_due = time.monotonic() + _CHANGE_EVERY
            if now - self._step_began > self._slice and self._is_time_to_give_way(now - self._step_began):
                self.agent.stop()

    def _is_time_to_give_way(self, seconds: float) -> bool:
        """With nobody waiting a step goes on for longer, but its log and its problems come only at its end."""
        if not self._jobs.empty() or seconds > max(_LONGEST_STEP, 10 * self._slice):
            return True
        return seconds > _CHANGE_EVERY and self._lock is not None and self._lock.is_wanted

    def _publish(self, *, anyway: bool = False) -> None:
        """If there is something new to read, have listeners told all of it, and then of a `change`."""
        mind, refusals = self.agent.mind, self.refused.reasons
        if mind.folder and refusals != self._published_refusals:
            with suppress(BdiError):  # it is tried again next time
                write_refusals(mind.folder, refusals)
                self._published_refusals, anyway = refusals, True
        if anyway or mind.journal.revision != self._published:
            self._published = mind.journal.revision
            self.tell([("change", {})])
            if self._webhook:
                self._webhook.stir()

    def _read_agent_again(self) -> None:
        """Reload the agent file after a command ran another version, as keeping the old one would undo an edit."""
        try:
            self.agent._read_file_again()
        except BdiError as error:
            self.report_problem(f"The agent file could not be read again, so its earlier version stays. {error}")
        else:
            logger.info("Read the agent file again.")

    def _note_failure(self, error: BdiError) -> None:
        self._is_failing = True
        self._note_problems(RunReport(problems=[str(error)]))

    def _note_problems(self, report: RunReport) -> None:
        """Report the problems that the last step did not have."""
        for problem in report.problems:
            if problem not in self._problems and (for_log := report.for_log.get(problem, problem)) is not None:
                self.report_problem(problem, for_log)
        self._problems = set(report.problems)

    def _as_told(self, error: Exception) -> BdiError:
        """Return an error as others are told of it. A fault in the engine is logged with its details."""
        if isinstance(error, BdiError):
            return error
        logger.error("The engine failed.", exc_info=error)
        return BdiError(f"The engine failed with {type(error).__name__}. Its messages have the details.")


def _settle(future: Future[Any], outcome: object) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        future.set_exception(outcome) if isinstance(outcome, BaseException) else future.set_result(outcome)
