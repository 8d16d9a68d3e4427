"""Performs one task, in this order: wait, require, pursue a subgoal, call, and believe the effects."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from datetime import UTC
from itertools import takewhile
from typing import Literal, NamedTuple
from uuid import UUID, uuid4

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.arguments import ambiguous_arguments, result_types
from bdi_engine.desires.availability import free_solutions
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import beliefs_in, evidence_of, forms_in, why_stopped
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.guardrails.effects import blocking_bad_values
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.intentions import drift
from bdi_engine.intentions.calls import LONGEST_RETRY_SECONDS, Caller
from bdi_engine.intentions.effects import Difference, Effects, slot, values_in
from bdi_engine.intentions.machine import Event, Failure, Interruption, Pause
from bdi_engine.intentions.outcomes import storable_text
from bdi_engine.intentions.read_set import differences, note_differences, note_own_writes, reading, stale_writes
from bdi_engine.intentions.reserving import Reserver, pause_for
from bdi_engine.intentions.sending import compose, send
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.intentions.subgoals import Subgoals
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import ActionRow, OpenCall, OvertakenRow, Resolution
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import operate, same_values
from bdi_engine.rdf.terms import Term, canonical, text_of

WAS_IN_DOUBT = "the call was in doubt until the action answered"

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
        self._prefixes = self._record.prefixes()
        self._guardrails = guardrails_of(definition) if definition.shapes else None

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
        if task.wait_for and not frame.has_waited and (stop := self._wait(desire, frame, plan, task, task.wait_for)):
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
            self._unbind(frame, task)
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

    def _unbind(self, frame: IntentionFrame, task: Task) -> None:
        """Take back what a task's eng:requires has bound, so that it reads afresh when it can act."""
        if task.requires and not frame.subgoal:
            names = frame.readings.pop()["names"]
            frame.bindings = {name: term for name, term in frame.bindings.items() if name not in names}
            frame.evidence = [part for part in frame.evidence if part.get("part") != "requires"]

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
            change = f"from {self._shortened(*was) or 'nothing'} to {self._shortened(*now) or 'nothing'}"
            return Failure(f"{self._shortened(*place.split(' '))} changed {change} after it was read")
        key = self._desires.next_naming_key(desire) if task.asserts and task.asserts.has_blank_nodes else _NO_KEY
        steps = differences(self._beliefs, frame.readings, plan, task, frame.bindings)
        effects = self._moved(Effects.of(task, frame.bindings, frame.forms, key, final=False), steps, {})
        before = effects.present_values(self._beliefs)
        if stop := self._check(desire, frame, effects, steps):
            return stop
        if later and (stop := self._check_bookings(desire, frame, plan, effects, steps, later)):
            return stop
        if task.call is None:
            action, desire.proposal = self._new_action(frame, task, "done"), None
            self._believe(desire, frame, effects, steps, before, action)
            if message:
                send(self._record, message, action)
            return action
        if not isinstance(arguments := self._caller.prepare(desire, frame, task.call), dict):
            return arguments
        frame.call, desire.proposal = OpenCall(self._new_action(frame, task, "started"), "", False, before), None
        frame.call.drift = drift.drift_of(self._journal, steps)
        return self._caller.start(desire, frame, task.call, arguments)

    def _moved(self, effects: Effects, steps: dict[str, Difference], instead: dict[str, list[Term]]) -> Effects:
        """Return effects with their differences applied to the present values, or to those given `instead`."""
        return (
            effects.moved(steps, {p: instead.get(p) or values_in(self._beliefs, p) for p in steps})
            if steps
            else effects
        )

    def _resume(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, call: OpenCall, outcome: Resolution
    ) -> Performed | Interruption:
        if "word" in outcome:
            self._journal.actions.update(call.action, answers=(outcome["word"],))
        if outcome["done"]:
            self._after_call(desire, frame, plan, task, call, outcome["results"])
            return Performed(call.action, True)
        reason = outcome.get("refusal", "a person said that the call did not happen")
        self._caller.note_failure(call)
        self._close_call(desire, call, "failed", reason)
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

    def _check(
        self, desire: Desire, frame: IntentionFrame, effects: Effects, steps: dict[str, Difference]
    ) -> Interruption | None:
        """Check effects against the guardrails. It pauses if a bad value or another's open call leaves that open."""
        if fault := effects.fault(self._beliefs, self._prefixes):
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

    def _check_bookings(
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
            effects = effects.followed_by(self._moved(booked, own, so_far), self._beliefs)
            for place, (was, step) in own.items():
                steps[place] = Difference(was, operate("+", steps[place].step, step, UTC) if place in steps else step)
            if stop := self._check(desire, frame, effects, steps):
                return stop
        return None

    def _after_call(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, call: OpenCall, results: Bindings
    ) -> None:
        """Bind a call's results and believe its effects. The call has happened, so faults give only warnings."""
        beliefs = self._beliefs
        awaited = self._guardrails and Effects.of(task, frame.bindings, frame.forms, call.own_key, final=False).awaited
        frame.forms.update({canonical(term): term for term in results.values() if canonical(term) != term})
        before, remarks = frame.bindings, self._bind_results(desire, frame, task, results)
        is_unchecked = awaited or not before.items() <= frame.bindings.items()
        if results:
            self._journal.actions.update(call.action, results=Json.of(results))
        steps = differences(beliefs, frame.readings, plan, task, frame.bindings)
        overtaken = drift.overtaken_values(beliefs, call, steps)
        effects = self._moved(Effects.of(task, frame.bindings, frame.forms, call.own_key, final=True), steps, overtaken)
        if task.asserts and self._caller.is_real and (unbound := task.asserts.reads - frame.bindings.keys()):
            remarks.append(f"{task.call} gave no {', '.join(sorted(unbound))}, so what needs that is not believed")
        for triple in effects.impossible(beliefs):
            effects.asserts.remove(triple)
            remarks.append(f"{self._shortened(*triple)} cannot be a statement of the world, and is not believed")
        for s, p, o in effects.asserts:
            if slot(s, p) in overtaken and (s, p, canonical(o)) not in beliefs.world:
                standing = values_in(beliefs, slot(s, p))
                step = steps[slot(s, p)].step if slot(s, p) in steps else None
                self._journal.overtaken.put(OvertakenRow(call.action, s, p, o, tuple(standing), step))
                remarks.append(
                    f"{self._shortened(s, p)} changed during the call, so it was not set to {self._shortened(o)}"
                )
        meant = effects.asserts
        effects.leave_out(overtaken)
        if is_unchecked and self._guardrails and self._caller.is_real:
            violations = effects.violations(beliefs, self._guardrails)
            remarks += [f"the call's results break a guardrail: {v.message}" for v in violations]
        self._desires.log.warnings += [(desire, remark) for remark in remarks]
        self._believe(desire, frame, effects, steps, effects.present_values(beliefs), call.action)
        if overtaken:
            numbers = self._numbers_in_flight(desire, steps)
            beliefs.reapply_amounts(call.action, {(*place.split(" "),): was for place, was in overtaken.items()}, meant)  # type: ignore[misc]
            self._note_drift(numbers)
        self._close_call(desire, call, "done", "; ".join(remarks))

    def _bind_results(self, desire: Desire, frame: IntentionFrame, task: Task, results: Bindings) -> list[str]:
        """Bind a call's results, and return a remark on each that is ignored because a pattern has bound its variable.

        A result replaces an earlier call's. If the action is known to return one and did not, the earlier is unbound.
        """
        bindings, fixed = frame.bindings, frame.fixed_names.union(desire.goal.for_each)
        replaced = result_types(self._record, task.call).keys() - fixed
        frame.bindings = {name: term for name, term in bindings.items() if name not in replaced}
        frame.bindings |= {name: canonical(term) for name, term in results.items() if name not in fixed}
        return [
            f"{task.call} returned {self._shortened(term)} for {name}, "
            f"which keeps its value {self._shortened(bindings[name])}"
            for name, term in results.items()
            if name in fixed and text_of(term) != text_of(bindings[name]) and not same_values([term], [bindings[name]])
        ]

    def _believe(
        self,
        desire: Desire,
        frame: IntentionFrame,
        effects: Effects,
        steps: dict[str, Difference],
        before: dict[str, list[Term]],
        action: Term,
    ) -> None:
        for place in (numbers := self._numbers_in_flight(desire, steps)):
            drift.note_step(self._journal, place, steps[place].step)
        if effects.asserts or effects.retracts:
            state = self._beliefs.bring_about(effects.retracts, effects.asserts, action)
            executions = self._journal.executions
            executions.update(frame.execution, effects=(*executions[frame.execution].effects, state))
            self._note_drift(numbers)
        note_own_writes(self._beliefs, frame, before, steps)

    def _numbers_in_flight(self, desire: Desire, steps: dict[str, Difference]) -> dict[str, list[Term]]:
        """Return the present values of those of these numbers that other desires' open calls are to change."""
        return {p: values_in(self._beliefs, p) for p in steps if self._reserver.is_called_for(desire, p)}

    def _note_drift(self, numbers: dict[str, list[Term]]) -> None:
        for place, before in numbers.items():
            drift.note_change(self._journal, place, before, values_in(self._beliefs, place))

    def _close_call(self, desire: Desire, call: OpenCall, outcome: str, reason: str) -> None:
        if (was := self._journal.actions[call.action]).outcome == "in-doubt" and not was.answers:
            reason += f"{'; ' * bool(reason)}{WAS_IN_DOUBT}, because {was.reason}"
        self._journal.actions.update(
            call.action, outcome=outcome, reason=storable_text(reason) or None, end=self._record.now
        )
        self._record.events.note("call", call.action, outcome)
        for member in (desire, *self._desires.ancestors(desire)):
            for row in self._desires.reservations.of(member.iri):
                place = slot(row.subject, row.predicate)
                if row.kind == "difference" and not self._reserver.is_called_for(member, place):
                    drift.forget(self._journal, place)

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

    def _shortened(self, *terms: Term) -> str:
        return " ".join(shorten(term, self._prefixes) for term in terms)
