"""Checks, before a task acts, that its effects can be believed and break no guardrail."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from datetime import UTC
from typing import TypeAlias
from uuid import UUID

from bdi_engine.beliefs.beliefs import Beliefs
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
from bdi_engine.rdf.terms import Term

Outcome: TypeAlias = tuple[Effects, dict[str, Difference]]  # effects, and the differences among them by slot


class EffectChecker:
    """Holds effects against the world, and against what other desires have reserved."""

    def __init__(
        self, desires: Desires, conditions: Conditions, reserver: Reserver, guardrails: Guardrails | None
    ) -> None:
        self._beliefs, self._conditions = desires.beliefs, conditions
        self._reserver, self._guardrails = reserver, guardrails

    def check(self, desire: Desire, plan: Plan, own: Outcome, later: Sequence[Task]) -> Interruption | None:
        """Return what stops a task, if anything. It pauses if a bad value or another's call leaves that open.

        `later` are the tasks after its call, which may write down what that has done.
        """
        assert desire.frame
        outcomes = with_bookings(self._beliefs, desire.frame, plan, own, later) if self._guardrails else [own]
        return next(filter(None, (self._check(desire, *outcome) for outcome in outcomes)), None)

    def _check(self, desire: Desire, effects: Effects, steps: dict[str, Difference]) -> Interruption | None:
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
        if desire.frame and desire.frame.unwinding:
            return None
        return self._reserver.wait_for_guardrails(desire, effects, steps, self._guardrails)


def with_bookings(
    beliefs: Beliefs, frame: IntentionFrame, plan: Plan, own: Outcome, later: Iterable[Task]
) -> Iterator[Outcome]:
    """Yield a task's own effects, and then those together with what each later task adds to them.

    Once one of these waits or acts, the world may move on, so from there only debits and credits count.
    """
    yield own
    (effects, steps), readings, is_at_once = own, deepcopy(frame.readings), True
    total = dict(steps)
    unsure: set[Term | None] = {predicate for _, predicate, _ in effects.awaited}  # may have other values by then
    for number, task in enumerate(later):
        if task.uses or task.subgoal or (task.retracts and not task.retracts.reads <= frame.bindings.keys()):
            return
        note_differences(readings, steps)
        steps = differences(beliefs, readings, plan, task, frame.bindings)
        key = str(UUID(int=number))  # so that each task's blank nodes are things of their own
        booked = Effects.of(task, frame.bindings, frame.forms, key, final=False, is_ahead=True)
        if not (is_at_once := is_at_once and task.only_writes and not task.requires):
            unsure.update(name for read in (task.wait_for, task.requires) if read for name, _ in read.predicates)
            unsure |= task.writes - {place.split(" ")[1] for place in steps}
            steps = {place: step for place, step in steps.items() if place.split(" ")[1] not in unsure}
            booked = booked.only(steps)
        so_far = {place: effects.values_of(place) for place in steps}
        effects = effects.followed_by(booked.on_present_values(beliefs, steps, so_far), beliefs)
        for place, (was, step) in steps.items():
            total[place] = Difference(was, operate("+", total[place].step, step, UTC) if place in total else step)
        if booked.asserts or booked.retracts or booked.awaited:
            yield effects, total
