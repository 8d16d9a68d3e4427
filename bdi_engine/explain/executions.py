"""What an intention did: its tasks, their calls and their effects."""

from collections.abc import Callable, Set

from bdi_engine.beliefs.belief_base import is_part, number_of
from bdi_engine.definition.model import Plan, Task
from bdi_engine.explain.cuts import first, left_out
from bdi_engine.explain.english import capitalised, listed, quoted, sentence
from bdi_engine.explain.proposals import answer_step
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step
from bdi_engine.rdf.terms import Term, Triple, local_name, time_text
from bdi_engine.record.vocabulary import BDI, ENG

_MOST_ACTIONS = 50
_MOST_CHANGES = 20


class Executions:
    """Describes what intentions did.

    `subgoal` explains a desire that a task started. Actions in `asked_for` are kept when a long list is cut.
    """

    def __init__(self, provenance: Provenance, subgoal: Callable[[Term], Step], asked_for: Set[Term]) -> None:
        self._provenance, self._record, self._wording = provenance, provenance.record, provenance.wording
        self._subgoal, self._asked_for = subgoal, asked_for

    def of(self, intention: Term) -> Step:
        """List an intention's actions in order, with their subgoals and effects."""
        graph, plan = self._record.graph, self._provenance.plan_of(intention)
        execution = next(graph.subjects(ENG.carriesOut, intention))
        actions = sorted(graph.subjects(BDI.isComponentOf, execution), key=number_of)
        children = sorted(graph.subjects(ENG.isSubgoalOf, intention), key=lambda iri: (self._record.span(iri)[0], iri))
        given = set(self._record.data(intention, ENG.evidence)["values"])
        steps, later = [], [action for action in actions[_MOST_ACTIONS:] if action not in self._asked_for]
        for action in (*actions[:_MOST_ACTIONS], *filter(self._asked_for.__contains__, actions[_MOST_ACTIONS:])):
            task, step = self._action(action, plan, given)
            subgoal = task.subgoal and self._provenance.desires.versions.name_now(task.subgoal)
            own = [child for child in children if self._record.get(child, ENG.goal) == subgoal][:1]
            children = [child for child in children if child not in own]
            step.steps[:0] = map(self._subgoal, own)
            steps.append(step)
        if later:
            steps += left_out(len(later), "more step", f": bdi explain {local_name(later[0])}")
        steps += first(children, _MOST_ACTIONS, "more subgoal", self._subgoal)
        return Step("execution", "What was done:" if steps else "No step was completed.", steps, execution)

    def _action(self, action: Term, plan: Plan, known: set[str]) -> tuple[Task, Step]:
        """Describe one action. `known` holds the variables that earlier steps bound, and gains those of this one."""
        record = self._record
        task, name = self._task(action, plan)
        if undone := record.graph.value(action, ENG.undoes):
            earlier = self._provenance.plan_of(self._provenance.intention_of(undone))  # a repair has a plan of its own
            name = f"To undo {self._task(undone, earlier)[1]}, {name}"
        outcome, reason, called = (record.text(action, part) for part in (ENG.outcome, ENG.reason, ENG.called))
        arguments, results, time = (
            record.data(action, ENG.arguments),
            record.data(action, ENG.results),
            record.time(action),
        )
        facts = {"task": task.iri, "outcome": outcome, "at": time_text(time), "reason": reason}
        when = (
            "" if time == record.span(self._provenance.intention_of(action))[0] else f" on {self._wording.time(time)}"
        )
        steps = self._conditions(action, task, known)
        known.update(results or ())
        if called:
            facts |= {
                "name": called,
                "arguments": arguments,
                "results": results,
                "key": record.text(action, ENG.idempotencyKey),
            }
            given = f" with {self._wording.values(arguments)}" if arguments else ""
            text = f"{name} called {quoted(called)}{given}{when}."
            if word := record.graph.value(action, ENG.word):
                steps += [Step("doubt", "The call was left in doubt."), self._provenance.person_answer(word)]
            if results:
                steps.append(
                    Step(
                        "results",
                        sentence(f"{'They said that it' if word else 'It'} returned {self._wording.values(results)}"),
                    )
                )
            if outcome == "failed":
                steps.append(Step("failure", sentence(f"It failed: {reason}")))
            elif outcome != "done":
                cause = reason or "the program stopped during the call"
                steps.append(Step("doubt", sentence(f"Nobody knows whether that took effect: {cause}")))
        else:
            text = sentence(f"{name} failed{when}: {reason}") if outcome == "failed" else f"{name} was done{when}."
        if outcome == "done" and task.subgoal and not called:
            text = f"{name} needed the subgoal {quoted(self._wording.name(task.subgoal))}, which was met{when}."
        if outcome == "done" and reason:
            steps.append(Step("note", sentence(f"Note: {reason}")))
        effects = self._effects(action)
        if effects and not (steps or called or task.subgoal):
            text, effects = f"{name} brought this about{when}:", effects[0].steps
        steps += effects
        return task, Step("action", capitalised(text), steps, action, facts)

    def _task(self, action: Term, plan: Plan) -> tuple[Task, str]:
        iri = self._record.get(action, ENG.performs)
        task = next(task for task in plan.tasks_and_undos if task.iri == iri)
        return task, self._wording.step(plan, task)

    def _conditions(self, action: Term, task: Task, known: set[str]) -> list[Step]:
        provenance, time, steps = self._provenance, self._record.time(action), []
        for evidence in self._record.data(action, ENG.evidence) or ():
            if stop := evidence.get("stop"):
                steps.append(
                    Step(
                        "obstacle",
                        sentence(f"At that time, {provenance.obstacle(stop, time)}"),
                        provenance.obstacle_sources(stop),
                    )
                )
            elif "word" in evidence:
                steps.append(answer_step(provenance, evidence["word"]))
            elif "process" in evidence:
                from bdi_engine.explain.exploring import step_choice

                steps.append(step_choice(provenance, evidence["process"]))
            elif evidence["part"] == "with":
                if found := provenance.match(None, evidence, time):
                    steps.append(Step("heading", "It took its values from:", found))
            elif evidence["part"] == "waitFor":
                steps.append(
                    Step(
                        "heading",
                        "It waited until this was so:",
                        provenance.match(task.wait_for, evidence, time, known),
                    )
                )
            else:
                steps.append(
                    Step("heading", "It checked first:", provenance.match(task.requires, evidence, time, known))
                )
            known.update(evidence.get("values", ()))
        return steps

    def _effects(self, action: Term) -> list[Step]:
        graph, belief_base, wording = self._record.graph, self._provenance.belief_base, self._wording
        state = min(graph.subjects(ENG.isEffectOf, action), key=number_of, default=None)  # later ones adjust amounts
        if state is None:
            return []
        ended = self._ended_by(state)
        steps = []
        for belief in map(belief_base.belief, sorted(belief_base.generated_for(state), key=number_of)):
            begun = sorted(map(belief.as_given, belief.statements))
            replaced = [old for old in ended if old[:2] in {new[:2] for new in begun}]
            ended = [old for old in ended if old not in replaced]
            step = self._provenance.statements_step(begun, belief)
            before = [
                f"{wording.noun(p).removeprefix('has ')} was {wording.name(o)}"
                for s, p, o in replaced
                if (s, p, o) not in begun
            ]
            if before:
                step.text = f"{step.text.removesuffix('.')} (before, {listed(before)})."
                step.facts["replaced"] = replaced
            steps.append(step)
        steps += [
            Step("retraction", sentence(f"It is no longer so that {clause}")) for clause in wording.statements(ended)
        ]
        steps[_MOST_CHANGES:] = left_out(len(steps) - _MOST_CHANGES, "more change")
        return [Step("effects", "As a result:", steps, state)] if steps else []

    def _ended_by(self, state: Term) -> list[Triple]:
        graph, ended = self._record.graph, []
        for process in graph.subjects(BDI.isTriggeredBy, state):
            touched = {iri for link in (BDI.isSuppressedBy, BDI.isModifiedBy) for iri in graph.subjects(link, process)}
            for belief in (self._provenance.belief_base.belief(iri) for iri in touched if not is_part(iri)):
                ended += [
                    belief.as_given(s) for s, cause in self._provenance.endings(belief).items() if cause == process
                ]
        return sorted(set(ended))
