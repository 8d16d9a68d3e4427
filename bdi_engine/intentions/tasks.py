"""Performs one task, in this order: wait, require, pursue a subgoal, call, and believe the effects."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple
from uuid import uuid4

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.arguments import ambiguous_arguments
from bdi_engine.desires.availability import free_solutions
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import beliefs_in, evidence_of, forms_in, why_stopped
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.intentions import drift
from bdi_engine.intentions.calls import LONGEST_RETRY_SECONDS, Caller
from bdi_engine.intentions.effect_checks import EffectChecker
from bdi_engine.intentions.effect_recording import EffectRecorder
from bdi_engine.intentions.effects import Effects
from bdi_engine.intentions.machine import Event, Failure, Interruption, Pause
from bdi_engine.intentions.outcomes import storable_text
from bdi_engine.intentions.read_set import differences, reading, stale_writes
from bdi_engine.intentions.reserving import Reserver, pause_for
from bdi_engine.intentions.sending import compose, send
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.intentions.subgoals import Subgoals
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import ActionRow, OpenCall, Resolution
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term

_NO_KEY = str(uuid4())


class Performed(NamedTuple):
    """A task that is done."""

    action: Term  # its bdi:Action
    has_acted: bool  # it made a call, sent a message that stands, or its subgoal did


class TaskExecutor:
    """Performs tasks, and records each as a bdi:Action. A task that has paused is performed again when it is woken.

    `recheck` says whether the intention has stale values. `admit` is shown a task's values just before it acts, and
    `wait_for_room` is asked just before its call. Each may pause the task, and the first two may fail it.
    """

    def __init__(
        self,
        desires: Desires,
        triggers: TriggerMatcher,
        caller: Caller,
        subgoals: Subgoals,
        reserver: Reserver,
        recheck: Callable[[Desire], bool | Interruption],
        admit: Callable[[Desire, Task, Solution, bool], Interruption | None],
        wait_for_room: Callable[[Desire, str, Bindings], Pause | None],
    ) -> None:
        self._desires, self._beliefs, self._record = desires, desires.beliefs, desires.record
        self._triggers, self._conditions, self._journal = triggers, triggers.conditions, desires.record.journal
        self._caller, self._subgoals, self._reserver = caller, subgoals, reserver
        self._recheck, self._admit, self._wait_for_room = recheck, admit, wait_for_room
        definition = desires.versions.current
        assert definition
        guardrails = guardrails_of(definition) if definition.shapes else None
        self._checker = EffectChecker(desires, self._conditions, reserver, guardrails)
        self._recorder = EffectRecorder(desires, reserver, guardrails, is_real=caller.is_real)

    def perform(self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task) -> Performed | Interruption:
        """Perform a task as far as it goes, or finish one whose call has its outcome."""
        if frame.call:
            assert frame.call.resolution
            return self._resume(desire, frame, plan, task, frame.call, frame.call.resolution)
        if isinstance(outcome := self._begin(desire, frame, plan, task), Failure):
            if outcome.stop:
                frame.evidence.append({"stop": outcome.stop, "statements": []})
            self._new_action(frame, task, "failed", storable_text(outcome.reason))
        return outcome

    def _begin(self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task) -> Performed | Interruption:
        if frame.not_before and (pause := self._wait_to_retry(desire, frame)):
            return pause
        awaited = None if frame.has_waited else task.wait_for
        if awaited and (stop := self._wait(desire, frame, plan, task, awaited)):
            return stop
        has_effects = bool(task.call or task.send or task.asserts or task.retracts)
        is_stale = (has_effects or bool(task.subgoal)) and self._recheck(desire)
        if not isinstance(is_stale, bool):
            return is_stale
        if not frame.subgoal and (stop := self._require(desire, frame, plan, task, is_stale)):
            return stop
        standing = self._subgoals.achieve(desire, frame, task) if task.subgoal else False
        if not isinstance(standing, bool):
            return standing
        is_asked = is_stale or desire.proposal or desire.rejected
        stop = (
            self._admit(desire, task, Solution(frame.bindings, ()), is_stale)
            if frame.subgoal and has_effects and is_asked
            else None
        )
        outcome = stop or self._act(desire, frame, plan, task)
        if isinstance(outcome, str):
            return Performed(outcome, standing or (task.send is not None and task.send.stands))
        if isinstance(outcome, Failure):
            frame.left_standing |= standing and not task.may_remain
        elif not frame.call:
            self._unbind(frame, task, also_wait=bool(awaited) and outcome.event is Event.QUEUED)
        return outcome

    def _wait_to_retry(self, desire: Desire, frame: IntentionFrame) -> Pause | None:
        frame.not_before = min(
            frame.not_before, time.time() + LONGEST_RETRY_SECONDS
        )  # the clock may have been set back
        if frame.not_before > time.time() and self._caller.is_real:
            return Pause(Event.QUEUED, line=desire.iri, until=frame.not_before)
        frame.not_before = 0
        return None

    def _require(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, is_stale: bool
    ) -> Interruption | None:
        """Bind the values of a task's eng:requires, once the task has been admitted with them."""
        found = (
            self._first_solution(desire, frame, plan, task.requires) if task.requires else Solution(frame.bindings, ())
        )
        if isinstance(found, Pause):
            return found
        if found is None:
            assert task.requires
            stop = why_stopped(self._beliefs, self._desires.evaluation, task.requires, frame.bindings)
            return Failure("what it requires did not hold", stop)
        if refusal := self._admit(desire, task, found, is_stale):
            return refusal
        if task.subgoal:
            desire.proposal = None
        if task.requires:
            self._bind_solution(frame, plan, task.requires, found, "requires")
        return None

    def _unbind(self, frame: IntentionFrame, task: Task, *, also_wait: bool = False) -> None:
        """Take back what a task's eng:requires has bound, or its eng:waitFor too, to be read when it can act."""
        for part, is_taken_back in (("requires", task.requires), ("waitFor", also_wait)):
            if is_taken_back and not frame.subgoal:
                names = frame.readings.pop()["names"]
                frame.bindings = {name: term for name, term in frame.bindings.items() if name not in names}
                frame.evidence = [each for each in frame.evidence if each.get("part") != part]
                frame.has_waited &= part != "waitFor"

    def _act(self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task) -> Term | Interruption:
        """Check the task's effects, and then start its call, or else believe them and send its message."""
        if task.call and (pause := self._wait_for_room(desire, task.call, frame.bindings)):
            return pause
        # What a call does may be written down only by a later task, and must be safe to write before it is done.
        later = plan.tasks[frame.step + 1 :] if task.call and not frame.unwinding else ()
        if pause := self._reserver.wait_for_calls(desire, plan, (task, *later), frame.bindings, frame.readings):
            return pause
        message = task.send and compose(self._record, desire, task.send)
        if isinstance(message, Failure):
            return message
        for place, was, now in stale_writes(self._beliefs, frame, plan, task, later):
            change = f"from {self._record.shortened(*was) or 'nothing'} to {self._record.shortened(*now) or 'nothing'}"
            return Failure(f"{self._record.shortened(*place.split(' '))} changed {change} after it was read")
        key = self._desires.next_naming_key(desire) if task.asserts and task.asserts.has_blank_nodes else _NO_KEY
        steps = differences(self._beliefs, frame.readings, plan, task, frame.bindings)
        effects = Effects.of(task, frame.bindings, frame.forms, key, final=False).on_present_values(
            self._beliefs, steps
        )
        before = effects.present_values(self._beliefs)
        if stop := self._checker.check(desire, plan, (effects, steps), later):
            return stop
        if task.call is None:
            action, desire.proposal = self._new_action(frame, task, "done"), None
            self._recorder.believe(desire, frame, effects, steps, before, action)
            if message:
                send(self._record, message, action)
            return action
        if not isinstance(arguments := self._caller.prepare(desire, frame, task.call), dict):
            return arguments
        frame.call, desire.proposal = OpenCall(self._new_action(frame, task, "started"), "", False, before), None
        frame.call.drift = drift.drift_of(self._journal, steps)
        return self._caller.start(desire, frame, task.call, arguments)

    def _resume(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, call: OpenCall, outcome: Resolution
    ) -> Performed | Interruption:
        if "word" in outcome:
            self._journal.actions.update(call.action, answers=(outcome["word"],))
        if outcome["done"]:
            self._recorder.note_success(desire, frame, plan, task, call, outcome["results"])
            return Performed(call.action, True)
        reason = outcome.get("refusal", "a person said that the call did not happen")
        self._caller.note_failure(call)
        self._recorder.close_call(desire, call, "failed", reason)
        is_wanted = frame.unwinding or not desire.ending
        if is_wanted and self._caller.retry(desire, frame, task.call or "", outcome):
            self._unbind(frame, task)
            pause = Pause(Event.QUEUED, line=desire.iri, until=frame.not_before)
            return pause if self._caller.is_real else Pause(Event.QUEUED)
        if frame.subgoal and not (frame.reuses or task.may_remain):
            frame.left_standing |= self._desires.get(frame.subgoal).standing
        return Failure(reason)

    def _wait(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, pattern: Pattern
    ) -> Interruption | None:
        now = self._record.now
        frame.waiting_since = frame.waiting_since or now.isoformat()
        deadline = frame.end_of_wait(task)
        if isinstance(solution := self._first_solution(desire, frame, plan, pattern), Pause):
            return solution
        # A belief that began after the deadline is too late, whether or not a run happened to fall in between.
        beliefs = map(self._beliefs.support, solution.statements if solution and deadline < now else ())
        if solution and not any(belief and belief.start > deadline for belief in beliefs):
            frame.has_waited = True
            self._bind_solution(frame, plan, pattern, solution, "waitFor")
            return None
        if deadline <= now:
            stop = why_stopped(self._beliefs, self._desires.evaluation, pattern, frame.bindings)
            return Failure("what it waited for did not come in time", stop)
        if deadline != NEVER:
            self._conditions.look_again(desire.goal, desire.key, deadline)
        label, values = self._triggers.watch(desire, pattern)
        return Pause(marks=[label], values=values)

    def _first_solution(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, pattern: Pattern
    ) -> Solution | Pause | None:
        """Return the first free solution, if any. It pauses on a conflict, a bad value or an ambiguous argument."""
        ahead = frame.tasks_ahead(plan)

        def are_unusable(solutions: list[Solution]) -> bool:
            ambiguous = ambiguous_arguments(self._desires, ahead, solutions)
            bad = [value for one in solutions for value in bad_arguments(self._desires, ahead, one, frame.bindings)]
            self._conditions.report(desire.goal, bad)
            return bool(ambiguous or bad)

        solutions = sure_solutions(self._conditions, desire, pattern, frame.bindings, are_unusable)
        if isinstance(solutions, Pause):
            return solutions
        if not frame.unwinding:
            solutions, hold = free_solutions(self._desires, desire, plan, ahead, pattern, frame.bindings, solutions)
            if hold and not solutions:
                return pause_for(desire, hold)
        return solutions[0] if solutions else None

    def _bind_solution(
        self, frame: IntentionFrame, plan: Plan, pattern: Pattern, solution: Solution, part: str
    ) -> None:
        """Bind a solution's values in the frame, and keep what it read as evidence."""
        evidence = evidence_of(self._beliefs, [solution])
        frame.readings.append(reading(self._beliefs, plan, pattern, solution, frame.bindings))
        frame.bindings = solution.named
        frame.forms.update(forms_in(evidence, pattern, frame.forms))
        frame.evidence.append({**evidence, "part": part})

    def _new_action(
        self, frame: IntentionFrame, task: Task, outcome: Literal["started", "done", "failed"], reason: str = ""
    ) -> Term:
        iri, now, evidence = self._record.new_node("action"), self._record.now, frame.evidence
        row = ActionRow(
            iri,
            frame.execution,
            task.iri,
            outcome,
            now,
            now,
            reason=reason or None,
            evidence=Json.of(evidence) if evidence else None,
            rests_on=tuple({belief: None for part in evidence for belief in beliefs_in(part)}),
            undoes=None if frame.undoing is None else frame.completed[frame.undoing].action,
        )
        self._journal.actions.put(row)
        return iri
