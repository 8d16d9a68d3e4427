"""Checks, before a task acts, that its effects can be believed and break no guardrail."""

from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC
from itertools import takewhile
from uuid import UUID

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.guardrails.effects import blocking_bad_values
from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.intentions.effects import Difference, Effects
from bdi_engine.intentions.machine import Failure, Interruption, Pause
from bdi_engine.intentions.read_set import differences, note_differences
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.rdf.patterns.values import operate


class EffectChecker:
    """Each check returns what stops the task, if anything."""

    def __init__(
        self, desires: Desires, conditions: Conditions, reserver: Reserver, guardrails: Guardrails | None
    ) -> None:
        self._beliefs, self._conditions, self._reserver, self._guardrails = (
            desires.beliefs,
            conditions,
            reserver,
            guardrails,
        )

    def check(
        self, desire: Desire, frame: IntentionFrame, effects: Effects, steps: dict[str, Difference]
    ) -> Interruption | None:
        """Check effects against the guardrails. It pauses if a bad value or another's open call leaves that open."""
        if fault := effects.fault(self._beliefs):
            return Failure(fault)
        if not self._guardrails:
            return None
        if violations := effects.violations(self._beliefs, self._guardrails):
            if bad := blocking_bad_values(self._beliefs, violations):
                self._conditions.report(desire.goal, bad)
                self._conditions.look_again(desire.goal, desire.key)
                return Pause()
            return Failure(f"it would break a guardrail: {violations[0].message.removesuffix('.')}")
        return None if frame.unwinding else self._reserver.wait_for_guardrails(desire, effects, steps, self._guardrails)

    def check_bookings(
        self,
        desire: Desire,
        frame: IntentionFrame,
        plan: Plan,
        effects: Effects,
        steps: dict[str, Difference],
        later: Sequence[Task],
    ) -> Interruption | None:
        """Check the effects of the tasks that only write down what a call has done, each on top of those before."""
        bookings = list(takewhile(lambda task: task.only_writes and not (task.requires or task.uses), later))
        if not (bookings and self._guardrails):
            return None
        readings, own, steps = deepcopy(frame.readings), steps, dict(steps)
        for number, task in enumerate(bookings):
            if task.retracts and not task.retracts.reads <= frame.bindings.keys():
                break
            note_differences(readings, own)
            own = differences(self._beliefs, readings, plan, task, frame.bindings)
            so_far = {place: effects.values_of(place) for place in own}
            key = str(UUID(int=number))  # so that each task's blank nodes are things of their own
            booked = Effects.of(task, frame.bindings, frame.forms, key, final=False, is_ahead=True)
            effects = effects.followed_by(booked.on_present_values(self._beliefs, own, so_far), self._beliefs)
            for place, (was, step) in own.items():
                steps[place] = Difference(was, operate("+", steps[place].step, step, UTC) if place in steps else step)
            if stop := self.check(desire, frame, effects, steps):
                return stop
        return None
