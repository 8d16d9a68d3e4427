"""Writes down what a task has done: the results and the outcome of its call, and its effects."""

from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.arguments import result_types
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.intentions import drift
from bdi_engine.intentions.effects import Difference, Effects, slot, values_in
from bdi_engine.intentions.outcomes import storable_text
from bdi_engine.intentions.read_set import differences, note_own_writes
from bdi_engine.intentions.reserving import Reserver
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import OpenCall, OvertakenRow
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import same_values
from bdi_engine.rdf.terms import Term, canonical, text_of

WAS_IN_DOUBT = "the call was in doubt until the action answered"


class EffectRecorder:
    """Nothing here can fail a task, which has acted by then. Unless `is_real`, its calls were not made."""

    def __init__(self, desires: Desires, reserver: Reserver, guardrails: Guardrails | None, *, is_real: bool) -> None:
        self._desires, self._beliefs, self._record = desires, desires.beliefs, desires.record
        self._journal, self._reserver = desires.record.journal, reserver
        self._guardrails, self._is_real = guardrails, is_real

    def note_success(
        self, desire: Desire, frame: IntentionFrame, plan: Plan, task: Task, call: OpenCall, results: Bindings
    ) -> None:
        """Bind a call's results and believe its effects. The call has happened, so faults give only warnings."""
        beliefs, words = self._beliefs, self._record.shortened
        awaited = self._guardrails and Effects.of(task, frame.bindings, frame.forms, call.own_key, final=False).awaited
        frame.forms.update({canonical(term): term for term in results.values() if canonical(term) != term})
        before, remarks = frame.bindings, self._bind_results(desire, frame, task, results)
        is_unchecked = awaited or not before.items() <= frame.bindings.items()
        if results:
            self._journal.actions.update(call.action, results=Json.of(results))
        steps = differences(beliefs, frame.readings, plan, task, frame.bindings)
        overtaken = drift.overtaken_values(beliefs, call, steps)
        effects = Effects.of(task, frame.bindings, frame.forms, call.own_key, final=True).on_present_values(
            self._beliefs, steps, overtaken
        )
        if task.asserts and self._is_real and (unbound := task.asserts.reads - frame.bindings.keys()):
            remarks.append(f"{task.call} gave no {', '.join(sorted(unbound))}, so what needs that is not believed")
        for triple in effects.impossible(beliefs):
            effects.asserts.remove(triple)
            remarks.append(f"{words(*triple)} cannot be a statement of the world, and is not believed")
        for s, p, o in effects.asserts:
            if slot(s, p) in overtaken and (s, p, canonical(o)) not in beliefs.world:
                standing = values_in(beliefs, slot(s, p))
                step = steps[slot(s, p)].step if slot(s, p) in steps else None
                self._journal.overtaken.put(OvertakenRow(call.action, s, p, o, tuple(standing), step))
                remarks.append(f"{words(s, p)} changed during the call, so it was not set to {words(o)}")
        meant = effects.asserts
        effects.leave_out(overtaken)
        if is_unchecked and self._guardrails and self._is_real:
            violations = effects.violations(beliefs, self._guardrails)
            remarks += [f"the call's results break a guardrail: {v.message}" for v in violations]
        self._desires.log.warnings += [(desire, remark) for remark in remarks]
        self.believe(desire, frame, effects, steps, effects.present_values(beliefs), call.action)
        if overtaken:
            numbers = self._numbers_in_flight(desire, steps)
            beliefs.reapply_amounts(call.action, {(*place.split(" "),): was for place, was in overtaken.items()}, meant)  # type: ignore[misc]
            self._note_drift(numbers)
        self.close_call(desire, call, "done", "; ".join(remarks))

    def _bind_results(self, desire: Desire, frame: IntentionFrame, task: Task, results: Bindings) -> list[str]:
        """Bind a call's results, and return a remark on each that is ignored because a pattern has bound its variable.

        A result replaces an earlier call's. If the action is known to return one and did not, the earlier is unbound.
        """
        bindings, fixed = frame.bindings, frame.fixed_names.union(desire.goal.for_each)
        replaced = result_types(self._record, task.call).keys() - fixed
        frame.bindings = {name: term for name, term in bindings.items() if name not in replaced}
        frame.bindings |= {name: canonical(term) for name, term in results.items() if name not in fixed}
        return [
            f"{task.call} returned {self._record.shortened(term)} for {name}, "
            f"which keeps its value {self._record.shortened(bindings[name])}"
            for name, term in results.items()
            if name in fixed and text_of(term) != text_of(bindings[name]) and not same_values([term], [bindings[name]])
        ]

    def believe(
        self,
        desire: Desire,
        frame: IntentionFrame,
        effects: Effects,
        steps: dict[str, Difference],
        before: dict[str, list[Term]],
        action: Term,
    ) -> None:
        """Believe effects as the work of an action. `before` has the values that they replace."""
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

    def close_call(self, desire: Desire, call: OpenCall, outcome: str, reason: str) -> None:
        """Record how a call has ended."""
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
