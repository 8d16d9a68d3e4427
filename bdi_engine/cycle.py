"""The cycle: notice what is wanted, serve the desires in order, and bring in a model's answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from bdi_engine.definition.actions import Action
from bdi_engine.deliberation.broadcast import Broadcast
from bdi_engine.deliberation.limits import Traffic
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.marks import CHANGE, JUDGEMENT
from bdi_engine.errors import InputError
from bdi_engine.execution.pursuit import Pursuit
from bdi_engine.explain.run_report import RunReport, report_of
from bdi_engine.mind import Mind

if TYPE_CHECKING:
    from bdi_engine.deliberation.decision import Decision
    from bdi_engine.deliberation.model import Model

Progress: TypeAlias = Callable[[str, int, int], None]

_BATCH = 500_000  # changed subjects that may gather before a commit, if no call forces one sooner


class Cycle:
    def __init__(
        self,
        mind: Mind,
        actions: Mapping[str, Action] | None,
        model: Model | None,
        traffic: Traffic | None,
        progress: Progress,
        home: Path,
    ) -> None:
        self._mind, self._actions, self._model, self._progress = mind, actions, model, progress
        self.broadcast = Broadcast()
        self.state = "idle"
        self.latest_decision: Decision | None = None
        self.stopping = False

    def run(self, on_answer: Callable[[], object] | None = None, *, dry_run: bool = False) -> RunReport:
        if self._actions is None:
            raise InputError("An agent with no agent file only perceives. Give it one to run.")
        mind, self.stopping = self._mind, False
        dry_run |= mind.rehearsing
        with mind.writing(keep=not dry_run):
            desires, noticing = mind.desires, mind.noticing
            pursuit = Pursuit(
                desires, noticing, self._actions, self._model, None if dry_run else mind.commit, mind.tick
            )
            self._progress("Looking for what is wanted", 0, 0)
            noticing.begin_run()
            if self._model:
                noticing.wake_holders(JUDGEMENT)
            served = 0
            while not self.stopping and (desire := desires.next() or self._reopened_question()):
                self._progress("Serving desires", served, served + 1 + desires.queue_length)
                pursuit.pursue(desire)
                served += 1
                mind.tick()
                noticing.notice()
                if not dry_run and mind.store.uncommitted_subjects > _BATCH:
                    mind.commit()
            noticing.end_run()
            self._progress("Saving", 0, 0)
            return report_of(desires, dry_run=dry_run, stopped=self.stopping)

    step = run

    def close(self) -> None:
        self.broadcast.close()

    def _reopened_question(self) -> Desire | None:
        mind = self._mind
        if self._model and mind.record.header.pop("questions_stirred", False):
            mind.noticing.wake_holders(CHANGE)
        return mind.desires.next()
