"""The BDI loop: perceive, desire, deliberate, act. Start at `Interpreter._loop`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from bdi_engine.definition.actions import Action
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.broadcast import Broadcast
from bdi_engine.deliberation.cost import Cost, total_cost
from bdi_engine.deliberation.decision import Decision, decision_at
from bdi_engine.deliberation.intervals import Backoff
from bdi_engine.deliberation.letters import Letters
from bdi_engine.deliberation.limits import RateLimit, Traffic
from bdi_engine.deliberation.live_scheduler import LiveScheduler
from bdi_engine.deliberation.model import Model
from bdi_engine.deliberation.scheduler import RunScheduler
from bdi_engine.deliberation.watching import reopened_by
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.livelock import LivelockDetector
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import RunReport, lost_calls, report_of
from bdi_engine.intentions.call_log import CallLog
from bdi_engine.intentions.executor import IntentionExecutor
from bdi_engine.mind import Mind
from bdi_engine.progress import Progress
from bdi_engine.rdf.terms import Term

_MOST_UNCOMMITTED = 500_000  # changed subjects that may gather before a commit, if no call forces one sooner
_COUNT_EVERY = 64  # desires served between counts of uncommitted subjects
_POLL_SECONDS = 0.1  # seconds between looks at whether a run that waits for a model is to stop


class Interpreter:
    """Runs the BDI loop on one agent's store. `actions` is None if the agent has no agent file."""

    def __init__(
        self,
        mind: Mind,
        actions: Mapping[str, Action] | None,
        model: Model | None,
        traffic: Traffic | None,
        progress: Progress,
        home: Path,
    ) -> None:
        self._mind, self._actions, self._model, self._progress, self._home = mind, actions, model, progress, home
        self._traffic = traffic or Traffic()
        self._traffic.agents.add(self)
        self._live: LiveScheduler | None = None
        self._rate: RateLimit | None = None  # kept apart from `_live`, which a failed step discards
        self._scheduler: LiveScheduler | RunScheduler | None = None  # of the run or step under way, or of the last
        self._phase: str | None = None
        self._latest: tuple[object, Decision | None] = (None, None)  # with the record that it was read from
        self._livelock: LivelockDetector | None = None
        self._backoff = Backoff()
        self._dry_run = self.stopping = False
        self.broadcast = Broadcast()

    def run(self, *, dry_run: bool = False) -> RunReport:
        """Loop until nothing is left to do, waiting for the model where it is asked."""
        return self._run_or_step(None, dry_run=dry_run or self._mind.rehearsing)

    def step(self, on_answer: Callable[[], object]) -> RunReport:
        """Do what is due, without waiting for the model. Another thread calls `on_answer` when it has answered."""
        if self._mind.rehearsing:
            raise InputError("A rehearsal has no steps. Use run.")
        return self._run_or_step(on_answer, dry_run=False)

    def _loop(self, actions: Mapping[str, Action]) -> RunReport:
        """Perceive, desire, deliberate and act, until no desire can move or the agent is told to stop."""
        mind, triggers = self._mind, self._mind.triggers
        cost_before, call_log = total_cost(mind.record), CallLog(mind.folder, mind.record)

        # Perceive. Loads are in the beliefs already, and `Mind.writing` has brought those up to the present.
        lost = call_log.catch_up(dry_run=self._dry_run) if actions else 0
        executor = self._new_executor(actions, call_log)
        # Desire: form, end and wake desires for all that has changed since the last run.
        self._update_desires_since_last_run()

        served = 0
        while desire := self._next_desire():  # Deliberate: the most urgent desire, with any answers from the model.
            self._progress("Serving desires", served, served + 1 + mind.desires.queue_length)
            executor.pursue(desire)  # Act: commit to a plan, and carry it out until it ends or must wait.
            mind.tick()  # Perceive: time has passed, and beliefs may have begun or expired.
            triggers.notice()  # Desire: form, end and wake desires for what has changed.
            served += 1
            if not (self._dry_run or served % _COUNT_EVERY) and mind.journal.uncommitted > _MOST_UNCOMMITTED:
                self._commit()

        return self._finish(cost_before, [lost_calls(lost, call_log.file)] if lost else [])

    def close(self) -> None:
        self._abandon_model_requests()
        self._traffic.agents.discard(self)
        self.broadcast.close()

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

    def _run_or_step(self, on_answer: Callable[[], object] | None, *, dry_run: bool) -> RunReport:
        """Run the loop in one write operation, with the scheduler of model requests that suits it."""
        if self._actions is None:
            raise InputError("An agent with no agent file only perceives. Give it one to run.")
        with self._mind.writing(keep=not dry_run):
            self._dry_run, self.stopping, self._phase = dry_run, False, "collecting"
            if self._model and on_answer:
                self._rate = self._rate or RateLimit(self._settings.calls_per_minute)
                self._live = self._live or LiveScheduler(
                    self._model, self._traffic, self._settings, on_answer, self._rate
                )
                self._scheduler = self._live
            elif self._model:
                self._scheduler = RunScheduler(self._model, self._traffic, self._settings, lambda: None)
            try:
                if self._latest[0] is not self._mind.record:
                    self._read_latest()
                return self._loop_live(self._actions) if on_answer else self._loop(self._actions)
            except BaseException:
                self._abandon_model_requests()  # they may speak of what is about to be rolled back
                raise
            finally:
                self._phase = None
                if isinstance(self._scheduler, RunScheduler):
                    self._scheduler.abandon()

    def _loop_live(self, actions: Mapping[str, Action]) -> RunReport:
        """Run the loop as one step, keeping livelock counts and call backoff from the step before."""
        mind, log, conditions = self._mind, self._mind.desires.log, self._mind.triggers.conditions
        if self._livelock:
            conditions.livelock = self._livelock.carried_over(mind.beliefs)
        log.attempted |= (resting := self._backoff.resting())
        report = self._loop(actions)
        self._backoff.note(call for call in log.attempted - resting if mind.journal.actions[call].outcome == "in-doubt")
        goes_on = report.stopped or (report.asking and not (self._live and self._live.outage))
        self._livelock = conditions.livelock if goes_on else conditions.livelock.at_rest()
        return report

    def _new_executor(self, actions: Mapping[str, Action], call_log: CallLog) -> IntentionExecutor:
        mind, requests = self._mind, self._scheduler.requests if self._scheduler else None
        commit = None if self._dry_run else self._commit
        return IntentionExecutor(mind.desires, mind.triggers, actions, requests, commit, mind.tick, call_log)

    def _update_desires_since_last_run(self) -> None:
        mind = self._mind
        self._progress("Looking for what is wanted", 0, 0)
        if mind.record.header.get("questions_stirred"):  # an earlier run broke off before it had checked them
            mind.triggers.changes_for_questions.append(None)
        mind.triggers.begin_run()
        self._wake(self._scheduler.begin(mind.desires) if self._scheduler else ())

    def _next_desire(self) -> Desire | None:
        """Return the most urgent desire that can move. None if there is none, or the agent was told to stop."""
        while not self.stopping:
            if desire := self._mind.desires.next():
                return desire
            if not self._refill_queue():
                break
        return None

    def _finish(self, cost_before: Cost, earlier_problems: list[str]) -> RunReport:
        """Write the letters that are due, store what the next run needs, and return the report."""
        mind, desires, scheduler = self._mind, self._mind.desires, self._scheduler
        self._reopen_questions()  # for the next run, if this one was stopped
        mind.triggers.end_run()
        problems = [] if self._dry_run else self._write_letters()
        if scheduler:
            problems += scheduler.end(desires)
            scheduler.note_state(desires)
        self._progress("Saving", 0, 0)
        report = report_of(desires, dry_run=self._dry_run, stopped=self.stopping)
        report.problems = [*earlier_problems, *report.problems, *problems]
        report.cost = total_cost(mind.record) - cost_before
        report.next_in = self._settings.base_interval
        if isinstance(scheduler, LiveScheduler):
            report.asking, report.next_in = scheduler.asking, scheduler.next_in(desires)
        if self.stopping:
            report.next_in = 0
        if desires.log.decisions and not self._dry_run:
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
        due = scheduler.next(desires, self._wait_for_model)
        mind.tick()
        triggers.notice()
        for desire in self._wake(due):
            triggers.conditions.livelock.reset_turns(desire)
        return bool(due or desires.queue_length)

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

    def _wait_for_model(self, arrival: threading.Event) -> bool:
        """Commit, then block until an answer arrives. Return False if the agent was told to stop."""
        assert self._scheduler
        if not self._dry_run:
            self._commit()
        self._progress("Waiting for the model", self._scheduler.requests.answered, 0)
        self._phase = None
        while not self.stopping and not arrival.wait(_POLL_SECONDS):
            pass
        self._phase = "collecting"
        return not self.stopping

    def _write_letters(self) -> list[str]:
        """Write the letters that decisions have queued, and return the problems met."""
        letters = Letters(self._mind.record)
        if not letters.count:
            return []
        held_back = self._scheduler.word(self._mind.desires, letters, self._wait_for_model) if self._scheduler else ()
        return letters.write(self._home, held_back, self._commit)

    def _commit(self, durable: bool = False) -> None:
        """Commit, and only then tell the listeners of the new decisions."""
        mind = self._mind
        mind.commit(durable)
        decisions, mind.desires.log.decisions = mind.desires.log.decisions, []
        if decisions:
            self._phase = "broadcasting"
            self._read_latest()
            for process, settled in decisions if self.broadcast.has_listeners else ():
                self.broadcast.send(decision_at(mind.record, process), self._settings.bindings, settled=settled)
            self._phase = "collecting"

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
