"""The cycle: notice what is wanted, serve the desires in order, bring in a model's answers, and tell the listeners."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from bdi_engine.definition.actions import Action
from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.broadcast import Broadcast
from bdi_engine.deliberation.cost import total_cost
from bdi_engine.deliberation.decision import Decision, decision_at
from bdi_engine.deliberation.intervals import Backoff
from bdi_engine.deliberation.letters import Letters
from bdi_engine.deliberation.limits import RateLimit, Traffic
from bdi_engine.deliberation.live_scheduler import LiveScheduler
from bdi_engine.deliberation.model import Model
from bdi_engine.deliberation.scheduler import RunScheduler
from bdi_engine.deliberation.watching import stirred
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.livelock import LivelockDetector
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import RunReport, lost_calls, report_of
from bdi_engine.intentions.call_log import CallLog
from bdi_engine.intentions.executor import IntentionExecutor
from bdi_engine.mind import Mind
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import ENG

Progress: TypeAlias = Callable[[str, int, int], None]

_BATCH = 500_000  # changed subjects that may gather before a commit, if no call forces one sooner
_STRIDE = 64  # desires served between counts of those
_GLANCE = 0.1  # seconds between looks at whether a run that waits for a model is to stop


class Interpreter:
    """With no `actions` there is no agent file."""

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
        self._rate: RateLimit | None = None  # outlives the questions, which a step that fails forgets
        self._scheduler: LiveScheduler | RunScheduler | None = None  # of the run or step under way, or of the last
        self._phase: str | None = None
        self._latest: tuple[object, Decision | None] = (None, None)  # with the record that it was read from
        self._unrest: LivelockDetector | None = None
        self._backoff = Backoff()
        self._dry_run = self.stopping = False
        self.broadcast = Broadcast()

    def run(self, *, dry_run: bool = False) -> RunReport:
        return self._cycle(None, dry_run=dry_run or self._mind.rehearsing)

    def step(self, on_answer: Callable[[], object]) -> RunReport:
        if self._mind.rehearsing:
            raise InputError("A rehearsal has no steps. Use run.")
        return self._cycle(on_answer, dry_run=False)

    def close(self) -> None:
        self._forget_questions()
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

    def _cycle(self, on_answer: Callable[[], object] | None, *, dry_run: bool) -> RunReport:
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
                return self._serve_live(self._actions) if on_answer else self._serve(self._actions)
            except BaseException:
                self._forget_questions()  # they may speak of what is about to be rolled back
                raise
            finally:
                self._phase = None
                if isinstance(self._scheduler, RunScheduler):
                    self._scheduler.abandon()

    def _serve_live(self, actions: Mapping[str, Action]) -> RunReport:
        """Steps are parts of one long run, so what a run remembers goes from one to the next."""
        mind, log, conditions = self._mind, self._mind.desires.log, self._mind.triggers.conditions
        if self._unrest:
            conditions.livelock = self._unrest.carried_over(mind.beliefs)
        log.attempted |= (resting := self._backoff.resting())
        report = self._serve(actions)
        self._backoff.note(
            call for call in log.attempted - resting if mind.record.text(call, ENG.outcome) == "in-doubt"
        )
        goes_on = report.stopped or (report.asking and not (self._live and self._live.outage))
        self._unrest = conditions.livelock if goes_on else conditions.livelock.at_rest()
        return report

    def _serve(self, actions: Mapping[str, Action]) -> RunReport:
        mind, scheduler = self._mind, self._scheduler
        desires, triggers, spent = mind.desires, mind.triggers, total_cost(mind.record)
        commit = None if self._dry_run else self._commit
        log = CallLog(mind.folder, mind.record)
        lost = log.catch_up(dry_run=self._dry_run) if actions else 0
        executor = IntentionExecutor(
            desires, triggers, actions, scheduler.requests if scheduler else None, commit, mind.tick, log
        )
        if self._latest[0] is not mind.record:
            self._read_latest()
        self._progress("Looking for what is wanted", 0, 0)
        if mind.record.header.get("questions_stirred"):  # by a change that no run has followed to its end
            triggers.stirrings.append(None)
        triggers.begin_run()
        self._wake(scheduler.begin(desires) if scheduler else ())
        served = 0
        while not self.stopping and ((desire := desires.next()) or self._wake_more()):
            if desire:
                self._progress("Serving desires", served, served + 1 + desires.queue_length)
                executor.pursue(desire)
                served += 1
                mind.tick()
                triggers.notice()
                if commit and not served % _STRIDE and mind.store.uncommitted_subjects > _BATCH:
                    commit()
        self._reopen_questions()  # for the next run, if this one was stopped
        triggers.end_run()
        problems = [] if self._dry_run else self._write_letters()
        problems += scheduler.end(desires) if scheduler else []
        if scheduler:
            scheduler.note_state(desires)
        self._progress("Saving", 0, 0)
        report = report_of(desires, dry_run=self._dry_run, stopped=self.stopping)
        report.problems = [*([lost_calls(lost, log.file)] if lost else []), *report.problems, *problems]
        report.cost = total_cost(mind.record) - spent
        report.next_in = self._settings.base_interval
        if isinstance(scheduler, LiveScheduler):
            report.asking, report.next_in = scheduler.asking, scheduler.next_in(desires)
        if self.stopping:
            report.next_in = 0
        if commit and desires.log.decisions:
            commit()
        return report

    def _wake_more(self) -> bool:
        """All else is at rest. Whether anything was found that may give a desire its turn."""
        mind, scheduler = self._mind, self._scheduler
        desires, triggers = mind.desires, mind.triggers
        if self._reopen_questions():
            return True
        if scheduler is None:
            return False
        due = scheduler.next(desires, self._wait)
        mind.tick()
        triggers.notice()
        for desire in self._wake(due):
            triggers.conditions.livelock.excuse(desire)
        return bool(due or desires.queue_length)

    def _reopen_questions(self) -> bool:
        mind = self._mind
        changes, mind.triggers.stirrings = mind.triggers.stirrings, []
        mind.record.header.pop("questions_stirred", None)
        iris = list(stirred(mind.desires, changes)) if changes else []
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

    def _wait(self, arrival: threading.Event) -> bool:
        """Nothing uncommitted waits on the network."""
        assert self._scheduler
        if not self._dry_run:
            self._commit()
        self._progress("Waiting for the model", self._scheduler.requests.answered, 0)
        self._phase = None
        while not self.stopping and not arrival.wait(_GLANCE):
            pass
        self._phase = "collecting"
        return not self.stopping

    def _write_letters(self) -> list[str]:
        letters = Letters(self._mind.record)
        if not letters.count:
            return []
        held_back = self._scheduler.word(self._mind.desires, letters, self._wait) if self._scheduler else ()
        return letters.write(self._home, held_back, self._commit)

    def _commit(self, durable: bool = False) -> None:
        mind = self._mind
        mind.commit(durable)
        decisions, mind.desires.log.decisions = mind.desires.log.decisions, []
        if decisions:
            self._phase = "broadcasting"
            self._read_latest()
            for process, settled in decisions if self.broadcast.is_heard else ():
                self.broadcast.send(decision_at(mind.record, process), self._settings.bindings, settled=settled)
            self._phase = "collecting"

    def _read_latest(self) -> None:
        record = self._mind.record
        process = record.header.get("decision")
        self._latest = (record, decision_at(record, process) if process else None)

    def _forget_questions(self) -> None:
        if self._live:
            self._live.abandon()
        if self._scheduler:
            self._scheduler.abandon()
        self._live = self._scheduler = None
