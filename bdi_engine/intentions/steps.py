"""What happens around a task that has a `Turn`: its own variable scope, its open variables, and extra checks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from msgspec import structs

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import evidence_of, forms_in
from bdi_engine.habits.trace import results_of
from bdi_engine.intentions.effects import Effects, values_in
from bdi_engine.intentions.machine import Failure, Pause
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.scope import inherited, is_a_parents_call, parameters_of, standing_like
from bdi_engine.intentions.solutions import sure_solutions
from bdi_engine.intentions.step_requests import StepRequests
from bdi_engine.journal.schema import Completed, Turn
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import canonical, text_of

_ANY_KEY = "0" * 32


class Steps:
    """Enters, admits and leaves such tasks."""

    def __init__(
        self,
        desires: Desires,
        conditions: Conditions,
        actions: Mapping[str, Action],
        step_requests: Callable[[Desire], StepRequests],
        is_real: bool,
    ) -> None:
        self._desires, self._conditions, self._beliefs = desires, conditions, desires.beliefs
        self._actions, self._step_requests, self._is_real = actions, step_requests, is_real

    def enter(self, desire: Desire, frame: IntentionFrame, task: Task) -> Pause | None:
        """Prepare a task: wait out any pause between tries, open its scope, and fill its open variables."""
        turn = frame.turn = frame.turn or Turn(frame.bindings)
        if turn.has_begun:
            return None
        if turn.not_before and (end := datetime.fromisoformat(turn.not_before)) > self._desires.record.now:
            self._conditions.look_again(desire.goal, desire.key, end)
            return Pause()
        if task.uses:
            definition = self._desires.versions[frame.version]
            own = inherited(definition, definition.goals[desire.goal.iri], task, self._actions, turn.bindings)
            if isinstance(values := self._open_values(desire, frame, task), Pause):
                return values
            frame.bindings = own | values
            turn = frame.turn
            if turn.evidence:
                self._note_choice(frame, task, turn, turn.evidence)
        turn.has_begun = True
        return None

    def admit(self, desire: Desire, task: Task, values: Bindings) -> bool | Failure:
        """Return whether the task needs approval, unless it may not act at all."""
        frame = desire.frame
        assert frame
        assert frame.turn
        plan, turn = self._desires.plan_of(desire), frame.turn
        is_made = self._desires.record.owns(plan.iri)
        if turn.is_declined:
            return Failure("no values were given for it")
        if any((s, p, canonical(o)) not in self._beliefs.world for s, p, o, _ in turn.rests_on):
            return Failure("what the model went by has changed")
        if is_made and self._is_a_second_call(frame, plan, task, values):
            return Failure("it would make a call again that stands")
        if is_made and task.uses and is_a_parents_call(self._desires, desire, task):
            return Failure("its call is for the plan that needs this subgoal to make")
        return self._needs_approval(desire, frame, task, is_made=is_made and frame.undoing is None)

    def leave(self, desire: Desire, frame: IntentionFrame, task: Task, done: Completed) -> None:
        """Close a task's scope. Only its call's results pass to the plan, and replace earlier ones of the same name."""
        turn = frame.turn
        assert turn
        if task.uses:
            results = results_of(self._desires.record, done.action)
            if task.send and task.send.name in done.bindings:
                results[task.send.name] = done.bindings[task.send.name]
            fixed = {*desire.goal.for_each, *self._desires.plan_of(desire).context.binds}
            results = {name: canonical(term) for name, term in results.items() if name not in fixed}
            frame.bindings = turn.bindings | results
            if task.undo:
                needed = task.undo.variables | parameters_of(task.undo, self._actions)
                done.bindings = {name: term for name, term in turn.bindings.items() if name in needed} | done.bindings
        else:
            results = {name: term for name, term in frame.bindings.items() if turn.bindings.get(name) != term}
        done.outcome = {"bindings": frame.bindings, "results": sorted(results), "copies": turn.copies}

    def _open_values(self, desire: Desire, frame: IntentionFrame, task: Task) -> Bindings | Pause:
        """Return values for the open variables: from eng:with if its solutions agree, and otherwise from a model."""
        assert frame.turn
        if isinstance(found := self._given(desire, frame, task), Pause):
            return found
        given, solution = found
        missing = tuple(name for name in task.opens if name not in given)
        if missing and not frame.turn.evidence:
            if not self._is_real and task.given and frame.completed:
                return given  # an earlier call, had it been made, might have given the rest
            if task.given and not solution:  # the world may yet supply them
                self._conditions.look_again(desire.goal, desire.key)
            step_requests = self._step_requests(desire)
            offer = step_requests.offer(replace(task, opens=missing, iri=task.uses or task.iri), given)
            assert offer
            if isinstance(choice := offer if isinstance(offer, Pause) else step_requests.ask([offer]), Pause):
                return choice
            frame.turn = structs.replace(choice.turn, tries=frame.turn.tries, is_declined=choice.task is None)
        if task.given and solution:
            evidence = evidence_of(self._beliefs, [solution])
            plan, known = self._desires.plan_of(desire), solution.named.keys() - given.keys()
            frame.readings.append(reading(self._beliefs, plan, task.given, solution, known))
            frame.forms.update(forms_in(evidence, task.given, frame.forms))
            frame.evidence.append({**evidence, "part": "with"})
        return given | frame.turn.values

    def _given(self, desire: Desire, frame: IntentionFrame, task: Task) -> tuple[Bindings, Solution | None] | Pause:
        if task.given is None:
            return {}, None
        afresh = task.given.binds.intersection(task.opens)
        known = {name: term for name, term in frame.bindings.items() if name not in afresh}
        if isinstance(found := sure_solutions(self._conditions, desire, task.given, known), Pause):
            return found
        names = task.given.variables.intersection(task.opens)
        rows = [{name: row.bindings[name] for name in names if name in row.bindings} for row in found]
        return (rows[0], found[0]) if rows and all(row == rows[0] for row in rows) else ({}, None)

    def _note_choice(self, frame: IntentionFrame, task: Task, turn: Turn, evidence: Json) -> None:
        """Keep the evidence for a chosen step, and count the slots that it writes as read.

        A model may have worked a value out from the one that it is to replace.
        """
        frame.forms.update(forms_in(evidence))
        frame.evidence.append(evidence)
        if turn.values and not turn.tries:
            places = Effects.of(task, frame.bindings, {}, _ANY_KEY, final=False).slots(self._beliefs)
            reads = {place: values_in(self._beliefs, place) for place in places}
            frame.readings.append({"names": sorted(turn.values), "reads": reads})

    def _needs_approval(self, desire: Desire, frame: IntentionFrame, task: Task, *, is_made: bool) -> bool:
        """Return whether a task needs approval. What a written plan needs it for, any replacement needs it for too."""
        if task.needs_approval:
            return True
        if (is_made or (task.uses and task.opens)) and any(plan.needs_approval for plan in desire.goal.plans):
            return True
        if not (is_made and task.uses):
            return False
        # The author did not write this step, so what they ask for now counts as well.
        for definition in (self._desires.versions[frame.version], self._desires.versions.current):
            if definition and (goal := definition.goals.get(desire.goal.iri)):
                tasks = goal.learning.tasks if goal.learning else ()
                if definition.asks_a_person(goal) or any(t.needs_approval for t in tasks if t.iri == task.uses):
                    return True
        return False

    def _is_a_second_call(self, frame: IntentionFrame, plan: Plan, task: Task, values: Bindings) -> bool:
        definition = self._desires.versions[frame.version]
        names = {*parameters_of(task, self._actions), *(task.send.reads if task.send else ())}
        names.update(definition.goals[task.subgoal].for_each if task.subgoal else ())

        def arguments(bindings: Bindings) -> dict[str, str]:
            return {name: text_of(bindings[name]) for name in names if name in bindings}

        for done in standing_like(definition, task, plan, frame):
            other = plan.tasks[done.step]
            repeats = task.repeats if frame.undoing is None else other.repeats
            if (task.uses or other.uses) and (not repeats or arguments(done.bindings) == arguments(values)):
                return True
        return False
