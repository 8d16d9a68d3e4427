"""Lets one desire of a goal, the scout, explore with a model while the others wait for the habit it may learn."""

from collections.abc import Sequence

from msgspec.structs import replace

from bdi_engine.definition.model import Task
from bdi_engine.deliberation.exploring import Offer
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import CALLING, JUDGEMENT, QUEUED, mark
from bdi_engine.habits.experience import exploration_of
from bdi_engine.intentions.machine import Pause
from bdi_engine.intentions.step_requests import StepChoice, StepRequests
from bdi_engine.rdf.terms import Term

_MOST_IN_VAIN = 3  # scouts in a row, after which all explore at once until one has learned something


class ExplorationQueue:
    """Tracks each goal's scout, and wakes the waiting desires when it is done."""

    def __init__(self, desires: Desires, triggers: TriggerMatcher, *, has_model: bool, is_dry_run: bool) -> None:
        self._desires, self._triggers = desires, triggers
        self.has_model, self.is_dry_run = has_model, is_dry_run
        self._record, self._explorations = desires.record, desires.record.journal.explorations
        self._awaits_an_answer: Term | None = None

    def mark(self, desire: Desire) -> Term:
        """Return the mark of the desires that wait for a new habit of this desire's goal."""
        return mark("habit", desire.goal.iri)

    def ask(
        self,
        desire: Desire,
        step_requests: StepRequests,
        offers: list[Offer],
        usable: Sequence[Task],
        rest: Sequence[str] | None,
    ) -> StepChoice | Pause:
        """Return the choice of a next step. It pauses while another desire is the scout, or no answer has come."""
        row, episode = exploration_of(self._record, desire.goal.iri), desire.frame and desire.frame.episode
        learns = step_requests.goal.learning and step_requests.goal.learning.learns
        if self.has_model and learns and not desire.choice and row.scouts_in_vain < _MOST_IN_VAIN:
            scout = row.scout
            if scout is None or not self._desires.wait_index.has_any(scout, (JUDGEMENT, CALLING, QUEUED)):
                scout = desire.iri
                self._explorations.add(replace(row, scout=scout))
            # One that is well on its way is not held up.
            if scout != desire.iri and not (episode and episode.is_draft):
                return step_requests.hold(JUDGEMENT)
        choice = step_requests.ask(offers, usable, rest)
        self._awaits_an_answer = desire.iri if step_requests.is_waiting else None
        return choice

    def note_stopped(self, desire: Desire) -> None:
        """Note that a desire has ended or paused. If it is the scout and awaits no answer, wake the others."""
        row = exploration_of(self._record, desire.goal.iri)
        if row.scout == desire.iri and self._awaits_an_answer != desire.iri:
            self._explorations.put(replace(row, scout=None, scouts_in_vain=row.scouts_in_vain + 1))
            self._wake_the_others(desire)
        self._awaits_an_answer = None

    def note_habit(self, desire: Desire) -> None:
        """Note that a desire has taught a habit, and wake those that waited for one."""
        row = exploration_of(self._record, desire.goal.iri)
        self._explorations.add(replace(row, scout=None if row.scout == desire.iri else row.scout, scouts_in_vain=0))
        self._wake_the_others(desire)

    def _wake_the_others(self, desire: Desire) -> None:
        self._triggers.wake_holders(self.mark(desire))
