"""The BDI loop: perceive, desire, deliberate, act. Start at `Interpreter._loop`."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.cost import Cost, total_cost
from bdi_engine.deliberation.decision import Decision, decision_at
from bdi_engine.deliberation.embedding import Embedder
from bdi_engine.deliberation.freshness import last_change
from bdi_engine.deliberation.intervals import Backoff
from bdi_engine.deliberation.letters import Letters
from bdi_engine.deliberation.limits import RateLimit, Traffic
from bdi_engine.deliberation.live_scheduler import LiveScheduler
from bdi_engine.deliberation.model import Model
from bdi_engine.deliberation.scheduler import RunScheduler
from bdi_engine.deliberation.watching import reopened_by
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.livelock import LivelockDetector
from bdi_engine.desires.wait_lines import WaitLines
from bdi_engine.errors import InputError
from bdi_engine.explain.affected import affected_intentions
from bdi_engine.explain.run_report import RunReport, lost_calls, report_of
from bdi_engine.intentions.call_log import CallLog
from bdi_engine.intentions.calls import Caller
from bdi_engine.intentions.dispatcher import DryDispatcher
from bdi_engine.intentions.executor import IntentionExecutor
from bdi_engine.journal.schema import InputKind
from bdi_engine.mind import Mind
from bdi_engine.progress import Progress
from bdi_engine.rdf.terms import Term
from bdi_engine.record.input_log import note_run

_MOST_UNCOMMITTED = 500_000  # changed subjects that may gather before a commit, if no call forces one sooner
_COUNT_EVERY = 64  # desires served between counts of uncommitted subjects
_LONGEST_PAUSE_OF_A_RUN, _LONGEST_PAUSE_OF_A_STEP = 60, 1  # seconds; a call that is due later is left for the next


class Interpreter:
    """Runs the BDI loop on one agent's store. `runner` is None if the agent has no agent file."""

    def __init__(
        self,
        mind: Mind,
        runner: ActionRunner | None,
        model: Model | None,
        traffic: Traffic | None,
        progress: Progress,
        home: Path,
        embedder: Embedder | None = None,
    ) -> None:
        self._mind, self._runner, self._model, self.progress, self._home = mind, runner, model, progress, home
        self._traffic, self._embedder = traffic or Traffic(), embedder
        self._traffic.agents.add(self)
        self._live: LiveScheduler | None = None
        self._rate: RateLimit | None = None  # kept apart from `_live`, which a failed step discards
        self._scheduler: LiveScheduler | RunScheduler | None = None  # of the run or step under way, or of the last
        self._dispatcher = mind.dispatcher  # likewise
        self._caller: Caller | None = None
        self._phase: str | None = None
        self._latest: tuple[object, Decision | None] = (None, None)  # with the record that it was read from
        self._livelock: LivelockDetector | None = None
        self._last_change = 0  # to the world, when the last step ended
        self._backoff = Backoff()
        self._next_step: InputKind = "run"  # as the input log is to have it
        self.would_run_on = False  # whether a run would have gone on where the last step ended
        self._patience = self._longest_pause = self._commit_due = self._patient_until = math.inf
        self._dry_run = self._is_serial = self._is_interrupted = self.stopping = False

    def run(self, *, dry_run: bool = False) -> RunReport:
        """Loop until nothing is left to do, waiting for calls, and for the model where it is asked."""
        return self._run_or_step(None, math.inf, dry_run=dry_run or self._mind.rehearsing)

    def step(self, on_answer: Callable[[], object], patience: float) -> RunReport:
        """Do what is due, without waiting for the model, or longer than `patience` seconds for a call.

        Another thread calls `on_answer` when one of those has ended.
        """
        if self._mind.rehearsing:
            raise InputError("A rehearsal has no steps. Use run.")
        return self._run_or_step(on_answer, patience, dry_run=False)

    def stop(self, *, at_once: bool = False) -> None:
        """Take up no further desire. `at_once`, raise KeyboardInterrupt in place of waiting. Safe from anywhere."""
        self.stopping, self._is_interrupted = True, at_once
        self._dispatcher.notify()

    def check_acts(self) -> ActionRunner:
        """Return the agent's actions. Raises InputError if it has no agent file."""
        if self._runner is None:
            raise InputError("An agent with no agent file only perceives. Give it one to run.")
        return self._runner

    def replace_runner(self, runner: ActionRunner) -> None:
        """Go on with the actions of a new version of the agent file, and drop what was kept about the old one."""
        self._abandon_model_requests()
        self._runner, self._rate, self._livelock = runner, None, None

    def _loop(self, runner: ActionRunner) -> RunReport:
        """Perceive, desire, deliberate and act, until no desire can move or the agent is told to stop."""
        mind, desires = self._mind, self._mind.desires
        desires.lines = WaitLines() if self._dry_run else desires.lines  # nothing would open those of real calls
        cost_before, call_log = total_cost(mind.record), CallLog(mind.folder, mind.record)

        # Perceive. Loads are in the beliefs already, and `Mind.writing` has brought those up to the present.
        lost = call_log.catch_up(dry_run=self._dry_run) if runner.actions else 0
        caller = self._caller = Caller(desires, runner, self._dispatcher, call_log)
        caller.batches.is_endless = self._patience < math.inf
        requests = self._scheduler.requests if self._scheduler else None
        executor = IntentionExecutor(desires, mind.triggers, runner.actions, requests, caller)
        # Desire: form, end and wake desires for all that has changed since the last run.
        self._update_desires_since_last_run(executor)
        affected = affected_intentions(desires) if self._dry_run else []

        served = 0
        while True:
            if mind.tick():  # Perceive: time has passed, and beliefs, desires and calls may have come or gone.
                executor.undisturbed.clear()
            for returned in caller.collect() if (has_outcomes := self._dispatcher.seconds_left <= 0) else ():
                executor.pursue(returned, after_call=True, gives_way=not self.stopping)
            if has_outcomes and not self.stopping:
                caller.batches.open_due(is_idle=False)
            if desire := self._next_desire():  # Deliberate: the most urgent desire that can move.
                self.progress("Serving desires", served, served + 1 + desires.queue_length + len(desires.lines.members))
                executor.pursue(desire)  # Act: commit to a plan, and carry it out until it ends or must wait.
                served += 1
                if self._is_commit_due(caller, served):
                    self._send()
            elif not self._await_work(caller):
                break

        report = self._finish(cost_before, [lost_calls(lost, call_log.file)] if lost else [])
        report.affected = affected
        return report

    def close(self) -> None:
        self._abandon_model_requests()
        self._traffic.agents.discard(self)
        self._mind.broadcast.close()

    @property
    def state(self) -> str:
        return self._phase or (scheduler.state if (scheduler := self._scheduler) else "idle")

    @property
    def latest_decision(self) -> Decision | None:
        if self._latest[0] is not self._mind.record and not self._phase:
            with self._mind.reading():
                self._read_latest()
        return self._latest[1]

    @property
    def _settings(self) -> Controller:
        assert self._mind.versions.current
        return self._mind.versions.current.controller

    def _run_or_step(self, on_answer: Callable[[], object] | None, patience: float, *, dry_run: bool) -> RunReport:
        """Run the loop in one write operation, with the dispatcher and the scheduler of model requests that suit it."""
        runner = self.check_acts()
        dispatcher = DryDispatcher() if dry_run else self._mind.dispatcher
        with ExitStack() as stack:
            stack.enter_context(self._mind.writing(keep=not dry_run))
            self._dispatcher, self._dry_run, self._patience, self._phase = dispatcher, dry_run, patience, "collecting"
            self.stopping = self._is_interrupted = False
            self._longest_pause = min(patience, _LONGEST_PAUSE_OF_A_STEP) if on_answer else _LONGEST_PAUSE_OF_A_RUN
            self._commit_due = self._patient_until = math.inf
            # With nothing to gain from going on beside a call, the same input always leads to the same run.
            is_concurrent = patience < math.inf or any(action.policy.concurrency for action in runner.actions.values())
            self._is_serial = not (dispatcher.is_real and is_concurrent)
            dispatcher.on_event = on_answer if on_answer and patience < math.inf else lambda: None
            self._choose_scheduler(on_answer)
            self._note_start(is_live=bool(on_answer) and not self._mind.clock.held)
            try:
                if self._latest[0] is not self._mind.record:
                    self._read_latest()
                report = self._loop_live(runner) if on_answer else self._loop(runner)
                stack.close()
            except BaseException:
                self._abandon_model_requests()  # they may speak of what is about to be rolled back
                dispatcher.abandon()
                raise
            finally:
                self._phase = self._caller = None
                if isinstance(self._scheduler, RunScheduler):
                    self._scheduler.abandon()
        dispatcher.rest()
        return report

    def _note_start(self, *, is_live: bool) -> None:
        """Log a run. A step is logged only if it has a cause, since a backtest can tell when the timers fall due."""
        mind, kind = self._mind, self._next_step if is_live else "run"
        is_due = kind == "awake" and (mind.seconds_to_next_timer <= 0 or mind.beliefs.pending_changes.any)
        note_run(mind.record, kind, is_needed=kind == "run" or is_due)
        self._next_step = "run"

    def _choose_scheduler(self, on_answer: Callable[[], object] | None) -> None:
        notify = self._dispatcher.notify
        if self._model and on_answer:
            self._rate = self._rate or RateLimit(self._settings.calls_per_minute)
            self._scheduler = self._live = self._live or LiveScheduler(
                self._model, self._traffic, self._settings, lambda: (notify(), on_answer()), self._rate
            )
        elif self._model:
            self._scheduler = RunScheduler(self._model, self._traffic, self._settings, notify)
        if self._scheduler:
            self._scheduler.requests.has_listeners = self._mind.broadcast.has_listeners
            self._scheduler.requests.embedder = self._embedder

    def _loop_live(self, runner: ActionRunner) -> RunReport:
        """Run the loop as one step, keeping livelock counts and call backoff from the step before."""
        mind, log, conditions = self._mind, self._mind.desires.log, self._mind.triggers.conditions
        if self._livelock:
            is_new = self._last_change and self._last_change != last_change(mind.desires)
            conditions.livelock = (self._livelock.after_news() if is_new else self._livelock).carried_over(mind.beliefs)
        log.attempted |= (resting := self._backoff.resting())
        report = self._loop(runner)
        self._backoff.note(call for call in log.attempted - resting if mind.journal.actions[call].outcome == "in-doubt")
        goes_on = report.stopped or (report.asking and not (self._live and self._live.outage))
        self._livelock = conditions.livelock if goes_on or report.calling else conditions.livelock.at_rest()
        self.would_run_on = bool(goes_on) or self._has_calls_within(_LONGEST_PAUSE_OF_A_RUN)
        self._next_step = "busy" if goes_on or report.calling else "awake"
        self._last_change = 0 if goes_on else last_change(mind.desires)
        report.next_in = max(min(report.next_in, self._seconds_to_next_event()), 0)
        return report

    def _update_desires_since_last_run(self, executor: IntentionExecutor) -> None:
        mind = self._mind
        self.progress("Looking for what is wanted", 0, 0)
        if mind.record.header.get("questions_stirred"):  # an earlier run broke off before it had checked them
            mind.triggers.changes_for_questions.append(None)
        self._wake(executor.reserver.catch_up())
        mind.triggers.begin_run()
        self._wake(self._scheduler.begin(mind.desires) if self._scheduler else ())

    @property
    def _may_serve(self) -> bool:
        if self._caller and self._caller.batches.open:  # a host that wants its turn does not split a batch
            return not self.stopping or self._patience < math.inf
        return not (self.stopping or (self._is_serial and self._dispatcher.under_way))

    def _next_desire(self) -> Desire | None:
        """Return the most urgent desire that can move. None if there is none, or none may be taken up now."""
        if not self._may_serve:
            return None
        self._mind.triggers.wake_from_lines()
        return self._mind.desires.next()

    def _is_commit_due(self, caller: Caller, served: int) -> bool:
        if caller.batches.open:
            return False
        if self._dispatcher.has_unsaved:
            self._commit_due = min(self._commit_due, (now := time.monotonic()) + self._dispatcher.gather_seconds)
            return caller.has_filled_a_lane or now >= self._commit_due
        return not served % _COUNT_EVERY and self._mind.journal.uncommitted > _MOST_UNCOMMITTED

    def _send(self) -> None:
        """Commit all that has gathered, and start the calls among it."""
        assert self._caller
        self._caller.send(self._commit)
        self._commit_due = self._patient_until = math.inf

    def _await_work(self, caller: Caller) -> bool:
        """With no desire to serve, turn to the model, or wait for a call or a pause to end. Return whether to go on."""
        if self._dispatcher.has_unsaved:
            self._send()
        if self._may_serve and (
            self._refill_queue() or caller.batches.open_due(is_idle=True, is_asking=self._is_asking)
        ):
            return True
        if not self._has_calls_within(self._longest_pause):
            return False
        if not self._is_serial or not self._dispatcher.calls:
            self._commit()  # for others to see, while this waits
        self._patient_until = min(self._patient_until, (now := time.monotonic()) + self._patience)
        self._wait(min(self._patient_until - now, self._seconds_to_next_event()))
        return now < self._patient_until

    def _has_calls_within(self, seconds: float) -> bool:
        opening = None if self.stopping else self._next_opening()
        return bool(self._dispatcher.calls or (opening is not None and opening - time.time() <= seconds))

    @property
    def _is_asking(self) -> bool:
        return isinstance(live := self._scheduler, LiveScheduler) and bool(live.asking) and not live.outage

    def _next_opening(self) -> float | None:
        """Return when the real clock next lets a call start."""
        times = self._mind.desires.lines.next_opening, self._caller.batches.next_start if self._caller else None
        return min(filter(None, times), default=None)

    def _seconds_to_next_event(self) -> float:
        opening = self._next_opening() if self._may_serve else None
        pause = math.inf if opening is None else opening - time.time()
        return min(pause, self._dispatcher.seconds_left, self._mind.seconds_to_next_timer)

    def _wait(self, seconds: float) -> None:
        if self._is_interrupted:
            raise KeyboardInterrupt
        self._dispatcher.wait(seconds)

    def _finish(self, cost_before: Cost, earlier_problems: list[str]) -> RunReport:
        """Write the letters that are due, store what the next run needs, and return the report."""
        mind, desires, scheduler = self._mind, self._mind.desires, self._scheduler
        self._reopen_questions()  # for the next run, if this one was stopped
        mind.desires.bad_values.replace_met(list(mind.desires.log.bad_values))
        note_run(mind.record, "busy", is_needed=bool(desires.log.desires))
        problems = [] if self._dry_run else self._write_letters()
        if scheduler:
            problems += scheduler.end(desires)
            scheduler.note_state(desires)
        self.progress("Saving", 0, 0)
        report = report_of(desires, dry_run=self._dry_run, stopped=self.stopping)
        report.problems = [*earlier_problems, *report.problems, *problems]
        report.cost = total_cost(mind.record) - cost_before
        report.next_in = self._settings.base_interval
        report.calling = len(self._dispatcher.calls) + len(desires.lines.members)
        if isinstance(scheduler, LiveScheduler):
            report.asking, report.next_in = scheduler.asking, scheduler.next_in(desires)
        if self.stopping:
            report.next_in = 0
        if mind.record.events.has_decisions:
            self._commit()
        return report

    def _refill_queue(self) -> bool:
        """With the queue empty, reopen questions or collect the model's answers. Return whether work remains."""
        mind, scheduler = self._mind, self._scheduler
        desires, triggers = mind.desires, mind.triggers
        if self._reopen_questions():
            return True
        if scheduler is None:
            return False
        is_cut_short = False

        def wait(arrival: threading.Event) -> bool:
            nonlocal is_cut_short
            is_cut_short = not self._wait_for_model(arrival, self._seconds_to_next_event)
            return not is_cut_short

        due = scheduler.next(desires, wait)
        triggers.notice()
        for desire in self._wake(due):
            triggers.conditions.livelock.reset_turns(desire)
        return bool(due or desires.queue_length or is_cut_short)

    def _reopen_questions(self) -> bool:
        """Wake the desires that a model chose to wait on, if a change concerns them. Return whether any woke."""
        mind = self._mind
        changes, mind.triggers.changes_for_questions = mind.triggers.changes_for_questions, []
        mind.record.header.pop("questions_stirred", None)
        iris = list(reopened_by(mind.desires, changes)) if changes else []
        if self._scheduler:
            self._scheduler.note_reopened(iris)
        return bool(self._wake(iris))

    def _wake(self, iris: Iterable[Term]) -> list[Desire]:
        desires, conditions = self._mind.desires, self._mind.triggers.conditions
        woken = list(map(desires.get, sorted(iris)))
        for desire in woken:
            if desire.basis is None and not desire.status.ended:
                conditions.examine(desire.goal, desire.key)
            if not desire.status.ended:
                desires.enqueue(desire)
        return woken

    def _wait_for_model(self, arrival: threading.Event, seconds_left: Callable[[], float] = lambda: math.inf) -> bool:
        """Commit, then block until an answer arrives. Return False if the agent must stop, or has other work first."""
        assert self._scheduler
        self._send()
        self.progress("Waiting for the model", self._scheduler.requests.answered, 0)
        self._phase = None
        while not (self.stopping or arrival.is_set()) and (seconds := seconds_left()) > 0:
            self._wait(seconds)
        self._phase = "collecting"
        return arrival.is_set() and not self.stopping

    def _write_letters(self) -> list[str]:
        """Write the letters that decisions have queued, and return the problems met."""
        letters = Letters(self._mind.record)
        if not letters.count:
            return []
        held_back = self._scheduler.word(self._mind.desires, letters, self._wait_for_model) if self._scheduler else ()
        return letters.write(self._home, held_back, self._commit)

    def _commit(self, durable: bool = False) -> None:
        """Commit, which tells the listeners of the new decisions, and keep the latest at hand."""
        mind = self._mind
        if self._dry_run:
            return self._dispatcher.note_commit()
        has_decided = mind.record.events.has_decisions
        self._phase = "broadcasting" if has_decided else self._phase
        mind.commit(durable, in_a_run=True)
        if has_decided:
            self._read_latest()
            self._phase = "collecting"
        return None

    def _read_latest(self) -> None:
        record = self._mind.record
        process = record.header.get("decision")
        self._latest = (record, decision_at(record, process) if process else None)

    def _abandon_model_requests(self) -> None:
        if self._live:
            self._live.abandon()
        if self._scheduler:
            self._scheduler.abandon()
        self._live = self._scheduler = None
