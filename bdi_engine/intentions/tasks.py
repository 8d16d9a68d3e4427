"""Performs one task, in this order: wait, require, pursue a subgoal, call, and believe the effects."""

from collections.abc import Callable, Iterable
from typing import Literal
from uuid import uuid4

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Task
from bdi_engine.desires.arguments import ambiguous_arguments, result_types
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import beliefs_in, evidence_of, forms_in, why_stopped
from bdi_engine.desires.triggers import TriggerMatcher
from bdi_engine.desires.wait_index import DOUBT
from bdi_engine.guardrails.effects import blocking_bad_values
from bdi_engine.guardrails.guardrails import guardrails_of
from bdi_engine.intentions.calls import Caller, storable_text
from bdi_engine.intentions.effects import Effects, values_in
from bdi_engine.intentions.read_set import note_own_writes, reading, stale_writes
from bdi_engine.intentions.sending import compose, send
from bdi_engine.intentions.signals import Paused, TaskFailed
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import ActionRow, OpenCall, OvertakenRow
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import same_values
from bdi_engine.rdf.terms import Term, canonical, text_of
from bdi_engine.record.vocabulary import Status

_NO_KEY = str(uuid4())
_ASKED = (Status.UNAPPROVED, Status.PENDING)  # a rejection leaves a desire pending


class TaskExecutor:
    """Performs tasks, and records each as a bdi:Action.

    `subgoal` pursues a task's subgoal, and returns whether that left a call standing. `admit` is shown a task's values
    just before it acts, and may pause or fail it. So may `recheck`, which says whether it has found stale values.
    """

    def __init__(
        self,
        desires: Desires,
        triggers: TriggerMatcher,
        caller: Caller,
        subgoal: Callable[[Desire, Task], bool],
        admit: Callable[[Desire, Task, Solution, bool], None],
        recheck: Callable[[Desire], bool],
    ) -> None:
        self._desires, self._beliefs, self._record = desires, desires.beliefs, desires.record
        self._triggers, self._conditions = triggers, triggers.conditions
        self._caller, self._subgoal, self._admit, self._recheck = caller, subgoal, admit, recheck
        self._journal = self._record.journal
        definition = desires.versions.current
        assert definition
        self._prefixes = self._record.prefixes()
        self._guardrails = guardrails_of(definition) if definition.shapes else None

    def perform(self, desire: Desire, task: Task) -> tuple[Term, bool]:
        """Perform a task. Return its bdi:Action, and whether it made a call. Raises Paused or TaskFailed."""
        frame = desire.frame
        assert frame
        try:
            return self._resume(desire, frame, task) if frame.call else self._begin(desire, frame, task)
        except TaskFailed as failure:
            if failure.stop:
                frame.evidence.append({"stop": failure.stop, "statements": []})
            if frame.call:
                self._caller.note_failure(frame.call)
                self._close_call(desire, frame.call, "failed", failure.reason)
            else:
                self._new_action(frame, task, "failed", storable_text(failure.reason))
            raise

    def blocked_by_doubt(self, tasks: tuple[Task, ...], bindings: Bindings) -> bool:
        """Whether any of these would set a value that a call in doubt, or the rest of its plan, is to set."""
        claimed = self._journal.claimed_slots
        return bool(claimed) and any(any(claimed.where(slot=place)) for place in self._slots(tasks, bindings))

    def _slots(self, tasks: Iterable[Task], bindings: Bindings) -> list[str]:
        effects = (Effects.of(task, bindings, {}, _NO_KEY, final=False) for task in tasks)
        return [place for effect in effects for place in effect.slots(self._beliefs)]

    def _begin(self, desire: Desire, frame: IntentionFrame, task: Task) -> tuple[Term, bool]:
        if task.wait_for and not frame.has_waited:
            self._wait(desire, frame, task, task.wait_for)
        has_effects = bool(task.call or task.send or task.asserts or task.retracts)
        is_stale = (has_effects or bool(task.subgoal)) and self._recheck(desire)
        if task.requires and not frame.subgoal:
            solution = self._first_solution(desire, frame, task.requires)
            if solution is None:
                stop = why_stopped(self._beliefs, self._desires.evaluation, task.requires, frame.bindings)
                raise TaskFailed("what it requires did not hold", stop)
            if self.blocked_by_doubt((task,), solution.named):
                raise Paused([DOUBT])
            self._admit(desire, task, solution, is_stale)
            self._bind_solution(frame, task.requires, solution, "requires")
        elif not frame.subgoal:
            self._admit(desire, task, Solution(frame.bindings, ()), is_stale)
        standing = self._subgoal(desire, task) if task.subgoal else False
        try:
            if frame.subgoal and has_effects and ((is_stale := self._recheck(desire)) or desire.status in _ASKED):
                self._admit(desire, task, Solution(frame.bindings, ()), is_stale)
            action = self._act(desire, frame, task)
        except TaskFailed:
            frame.left_standing |= standing and not task.may_remain
            raise
        return action, standing or task.call is not None or (task.send is not None and task.send.stands)

    def _act(self, desire: Desire, frame: IntentionFrame, task: Task) -> Term:
        """Check the task's effects, make its call or send its message, and believe the effects."""
        key = str(uuid4()) if task.asserts and task.asserts.has_blank_nodes else _NO_KEY
        message = task.send and compose(self._record, desire, task.send)
        effects = Effects.of(task, frame.bindings, frame.forms, key, final=False)
        before = effects.present_values(self._beliefs)
        # What a call does may be written down only by a later task, and must be safe to write before it is done.
        later = self._desires.plan_of(desire).tasks[frame.step + 1 :] if task.call and not frame.unwinding else ()
        if self.blocked_by_doubt((task, *later), frame.bindings):
            raise Paused([DOUBT])
        for place, was, now in stale_writes(self._beliefs, frame, task, later):
            change = f"from {self._shortened(*was) or 'nothing'} to {self._shortened(*now) or 'nothing'}"
            raise TaskFailed(f"{self._shortened(*place.split(' '))} changed {change} after it was read")
        self._check(desire, effects)
        if task.call is None:
            action = self._new_action(frame, task, "done")
            self._believe(frame, effects, before, action)
            if message:
                send(self._record, message, action)
            return action
        function, arguments = self._caller.prepare(task.call, frame)
        self._caller.hold_if_unsure(desire, function, arguments)
        call = frame.call = OpenCall(self._new_action(frame, task, "started"), "", function.idempotent, before)
        slots = [*before, *self._slots(later, frame.bindings)]
        return self._after_call(desire, frame, task, self._caller.start(desire, call, function, arguments, slots))

    def _resume(self, desire: Desire, frame: IntentionFrame, task: Task) -> tuple[Term, bool]:
        assert frame.call
        return self._after_call(desire, frame, task, self._caller.resume(desire, frame.call)), True

    def _wait(self, desire: Desire, frame: IntentionFrame, task: Task, pattern: Pattern) -> None:
        now = self._record.now
        frame.waiting_since = frame.waiting_since or now.isoformat()
        deadline = frame.end_of_wait(task)
        solution = self._first_solution(desire, frame, pattern)
        # A belief that began after the deadline is too late, whether or not a run happened to fall in between.
        beliefs = map(self._beliefs.support, solution.statements if solution and deadline < now else ())
        if solution and not any(belief and belief.start > deadline for belief in beliefs):
            frame.has_waited = True
            self._bind_solution(frame, pattern, solution, "waitFor")
            return
        if deadline <= now:
            stop = why_stopped(self._beliefs, self._desires.evaluation, pattern, frame.bindings)
            raise TaskFailed("what it waited for did not come in time", stop)
        if deadline != NEVER:
            self._conditions.look_again(desire.goal, desire.key, deadline)
        label, values = self._triggers.watch(desire, pattern)
        raise Paused([label], values)

    def _first_solution(self, desire: Desire, frame: IntentionFrame, pattern: Pattern) -> Solution | None:
        """Return the first solution, if any. Raises Paused on a conflict, a bad value or an ambiguous argument."""
        ahead = frame.tasks_ahead(self._desires.plan_of(desire))

        def are_unusable(solutions: list[Solution]) -> bool:
            ambiguous = ambiguous_arguments(self._desires, ahead, solutions)
            bad = [value for one in solutions for value in bad_arguments(self._desires, ahead, one, frame.bindings)]
            self._conditions.report(desire.goal, bad)
            return bool(ambiguous or bad)

        solutions = sure_solutions(self._conditions, desire, pattern, frame.bindings, are_unusable)
        return solutions[0] if solutions else None

    def _bind_solution(self, frame: IntentionFrame, pattern: Pattern, solution: Solution, part: str) -> None:
        """Bind a solution's values in the frame, and keep what it read as evidence."""
        evidence = evidence_of(self._beliefs, [solution])
        frame.readings.append(reading(self._beliefs, pattern, solution, frame.bindings))
        frame.bindings = solution.named
        frame.forms.update(forms_in(evidence))
        frame.evidence.append({**evidence, "part": part})

    def _check(self, desire: Desire, effects: Effects) -> None:
        """Check effects against the guardrails. Raises TaskFailed, or Paused if a bad value prevents the check."""
        effects.check(self._beliefs, self._prefixes)
        if self._guardrails and (violations := effects.violations(self._beliefs, self._guardrails)):
            if bad := blocking_bad_values(self._beliefs, violations):
                self._conditions.report(desire.goal, bad)
                self._conditions.look_again(desire.goal, desire.key)
                raise Paused
            raise TaskFailed(f"it would break a guardrail: {violations[0].message.removesuffix('.')}")

    def _after_call(self, desire: Desire, frame: IntentionFrame, task: Task, results: Bindings) -> Term:
        """Bind a call's results and believe its effects.

        The call has happened, so faults give warnings, not failure.
        """
        call, beliefs = frame.call, self._beliefs
        assert call
        awaited = Effects.of(task, frame.bindings, frame.forms, call.key, final=False).awaited
        frame.forms.update({canonical(term): term for term in results.values() if canonical(term) != term})
        before, remarks = frame.bindings, self._bind_results(desire, frame, task, results)
        is_unchecked = awaited or not before.items() <= frame.bindings.items()
        if results:
            self._journal.actions.update(call.action, results=Json.of(results))
        effects = Effects.of(task, frame.bindings, frame.forms, call.key, final=True)
        if task.asserts and self._caller.is_real and (unbound := task.asserts.reads - frame.bindings.keys()):
            remarks.append(f"{task.call} gave no {', '.join(sorted(unbound))}, so what needs that is not believed")
        for triple in effects.impossible(beliefs):
            effects.asserts.remove(triple)
            remarks.append(f"{self._shortened(*triple)} cannot be a statement of the world, and is not believed")
        overtaken = [place for place, was in call.before.items() if not same_values(was, values_in(beliefs, place))]
        for s, p, o in effects.asserts:
            if f"{s} {p}" in overtaken and (s, p, canonical(o)) not in beliefs.world:
                standing = values_in(beliefs, f"{s} {p}")
                self._record.journal.overtaken.put(OvertakenRow(call.action, s, p, o, tuple(standing)))
                remarks.append(
                    f"{self._shortened(s, p)} changed during the call, so it was not set to {self._shortened(o)}"
                )
        meant = effects.asserts
        effects.leave_out(overtaken)
        if is_unchecked and self._guardrails and self._caller.is_real:
            violations = effects.violations(beliefs, self._guardrails)
            remarks += [f"the call's results break a guardrail: {v.message}" for v in violations]
        self._desires.log.warnings += [(desire, remark) for remark in remarks]
        self._believe(frame, effects, effects.present_values(beliefs), call.action)
        self._close_call(desire, call, "done", "; ".join(remarks))
        if overtaken:
            was = {(s, p): call.before[f"{s} {p}"] for s, p in (place.split(" ") for place in overtaken)}
            beliefs.reapply_amounts(call.action, was, meant)
        return call.action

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

    def _believe(self, frame: IntentionFrame, effects: Effects, before: dict[str, list[Term]], action: Term) -> None:
        if effects.asserts or effects.retracts:
            state = self._beliefs.bring_about(effects.retracts, effects.asserts, action)
            executions = self._journal.executions
            executions.update(frame.execution, effects=(*executions[frame.execution].effects, state))
            note_own_writes(self._beliefs, frame, before)

    def _close_call(self, desire: Desire, call: OpenCall, outcome: str, reason: str) -> None:
        """Record how a call ended, and let other tasks set the values that it held in doubt."""
        journal = self._journal
        journal.actions.update(call.action, outcome=outcome, reason=storable_text(reason) or None, end=self._record.now)
        journal.claimed_slots.delete_where(desire=desire.iri)
        self._desires.set_status(desire, Status.ACTIVE)
        self._triggers.wake_holders(DOUBT)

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
