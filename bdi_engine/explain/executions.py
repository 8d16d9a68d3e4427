"""What an intention did: its tasks, their calls and their effects."""

from collections.abc import Callable, Set

from bdi_engine.beliefs.members import with_members
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Json
from bdi_engine.explain.calls import batch_of
from bdi_engine.explain.cuts import first, left_out
from bdi_engine.explain.english import capitalised, listed, quoted, sentence
from bdi_engine.explain.proposals import answer_step
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.steps import Step
from bdi_engine.intentions.calls import is_under_way
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import is_part, number_of
from bdi_engine.journal.schema import ActionRow
from bdi_engine.rdf.terms import Term, Triple, local_name, time_text

_MOST_ACTIONS = 50
_MOST_CHANGES = 20

NOT_RETURNED = "the program stopped during the call"


def tries_of(journal: Journal, action: ActionRow) -> list[Term]:
    """Return the tries of an action's call, in order. One that is refused may be made again, with the same key."""
    same = journal.actions.where(execution=action.execution)
    return sorted((row.iri for row in same if row.key == action.key), key=number_of)


def is_retried(journal: Journal, action: ActionRow) -> bool:
    return tries_of(journal, action)[-1] != action.iri


class Executions:
    """Describes what intentions did.

    `subgoal` explains a desire that a task started. Actions in `asked_for` are kept when a long list is cut.
    """

    def __init__(self, provenance: Provenance, subgoal: Callable[[Term], Step], asked_for: Set[Term]) -> None:
        self._provenance, self._journal, self._wording = provenance, provenance.journal, provenance.wording
        self._subgoal, self._asked_for = subgoal, asked_for

    def of(self, intention: Term) -> Step:
        """List an intention's actions in order, with their subgoals and effects."""
        journal, plan = self._journal, self._provenance.plan_of(intention)
        execution, actions = self._provenance.actions_of(intention)
        subgoals = (journal.desires[row.desire] for row in journal.subgoals.where(intention=intention))
        children = [row.iri for row in sorted(subgoals, key=lambda row: (row.start, row.iri))]
        given = set(journal.intentions[intention].evidence.read()["values"])
        steps, later = [], [action.iri for action in actions[_MOST_ACTIONS:] if action.iri not in self._asked_for]
        for action in (
            *actions[:_MOST_ACTIONS],
            *(row for row in actions[_MOST_ACTIONS:] if row.iri in self._asked_for),
        ):
            task, step = self._action(action, plan, given)
            subgoal = task.subgoal and self._provenance.desires.versions.name_now(task.subgoal)
            own = [child for child in children if journal.desires[child].goal == subgoal][:1]
            children = [child for child in children if child not in own]
            step.steps[:0] = map(self._subgoal, own)
            steps.append(step)
        if later:
            steps += left_out(len(later), "more step", f": bdi explain {local_name(later[0])}")
        steps += first(children, _MOST_ACTIONS, "more subgoal", self._subgoal)
        return Step("execution", "What was done:" if steps else "No step was completed.", steps, execution)

    def _action(self, action: ActionRow, plan: Plan, known: set[str]) -> tuple[Task, Step]:
        """Describe one action. `known` holds the variables that earlier steps bound, and gains those of this one."""
        task, name = self._task(action, plan)
        if undone := action.undoes:
            earlier = self._provenance.plan_of(self._provenance.intention_of(undone))  # a repair has a plan of its own
            name = f"To undo {self._task(self._journal.actions[undone], earlier)[1]}, {name}"
        outcome, reason, called, time = action.outcome, action.reason, action.called, action.start
        arguments, results = contents(action.arguments), contents(action.results)
        facts: Json = {"task": task.iri, "outcome": outcome, "at": time_text(time), "reason": reason}
        when = "" if time == self._journal.executions[action.execution].start else f" on {self._wording.time(time)}"
        steps = self._conditions(action, task, known)
        known.update(results or ())
        if called:
            facts |= {"name": called, "arguments": arguments, "results": results, "key": action.key}
            given = f" with {self._wording.values(arguments)}" if arguments else ""
            number = tries_of(self._journal, action).index(action.iri) + 1 if action.key else 1
            again = f" That was try {number}, with the same key." * (number > 1)
            text = f"{name} called {quoted(called)}{given}{when}.{again}"
            if action.batch_size:
                facts["batch_size"] = action.batch_size
                steps.append(Step("batch", f"It was an item of {batch_of(action)}."))
            for word in action.answers:
                steps += [Step("doubt", "The call was left in doubt."), self._provenance.person_answer(word)]
            if results:
                lead = "They said that it" if action.answers else "It"
                steps.append(Step("results", sentence(f"{lead} returned {self._wording.values(results)}")))
            if outcome == "failed":
                steps.append(
                    Step("failure", sentence(f"It {'counts as failed' if action.answers else 'failed'}: {reason}"))
                )
            elif outcome == "started" and self._is_under_way(action):
                facts["under_way"] = True
                steps.append(Step("note", "The call is under way."))
            elif outcome != "done":
                cause = reason or NOT_RETURNED
                steps.append(Step("doubt", sentence(f"Nobody knows whether that took effect: {cause}")))
        else:
            text = sentence(f"{name} failed{when}: {reason}") if outcome == "failed" else f"{name} was done{when}."
        if outcome == "done" and task.subgoal and not called:
            text = f"{name} needed the subgoal {quoted(self._wording.name(task.subgoal))}, which was met{when}."
        if outcome == "done" and reason:
            steps.append(Step("note", sentence(f"Note: {reason}")))
        effects = self._effects(action.iri)
        if effects and not (steps or called or task.subgoal):
            text, effects = f"{name} brought this about{when}:", effects[0].steps
        steps += effects
        return task, Step("action", capitalised(text), steps, action.iri, facts)

    def _is_under_way(self, action: ActionRow) -> bool:
        desire = self._journal.intentions[self._provenance.intention_of(action.iri)].desire
        return is_under_way(self._provenance.desires.get(desire).frame)

    def _task(self, action: ActionRow, plan: Plan) -> tuple[Task, str]:
        task = next(task for task in plan.tasks_and_undos if task.iri == action.task)
        return task, self._wording.step(plan, task)

    def _conditions(self, action: ActionRow, task: Task, known: set[str]) -> list[Step]:
        provenance, time, steps = self._provenance, action.start, []
        for evidence in contents(action.evidence) or ():
            if stop := evidence.get("stop"):
                text = sentence(f"At that time, {provenance.obstacle(stop, time)}")
                steps.append(Step("obstacle", text, provenance.obstacle_sources(stop)))
            elif "word" in evidence:
                steps.append(answer_step(provenance, evidence["word"]))
            elif "process" in evidence:
                from bdi_engine.explain.exploring import step_choice

                steps.append(step_choice(provenance, evidence["process"]))
            elif evidence["part"] == "with":
                if found := provenance.match(None, evidence, time):
                    steps.append(Step("heading", "It took its values from:", found))
            elif evidence["part"] == "context":
                found = provenance.sources(
                    with_members(provenance.journal, evidence)["statements"], unrecorded=evidence.get("left_out", 0)
                )
                steps.append(Step("heading", "After the pause, the plan took new values from:", found))
            elif evidence["part"] == "waitFor":
                found = provenance.match(task.wait_for, evidence, time, known)
                steps.append(Step("heading", "It waited until this was so:", found))
            else:
                found = provenance.match(task.requires, evidence, time, known)
                steps.append(Step("heading", "It checked first:", found))
            known.update(evidence.get("values", ()))
        return steps

    def _effects(self, action: Term) -> list[Step]:
        belief_base, wording = self._provenance.belief_base, self._wording
        states = (row.iri for row in self._journal.world_states.where(effect_of=action))
        state = min(states, key=number_of, default=None)  # later ones adjust amounts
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
        journal, ended = self._journal, []
        for process in (row.iri for row in journal.processes.where(trigger=state)):
            touched = {row.belief for row in journal.suppressions.where(process=process)}
            touched.update(row.belief for row in journal.modifications.where(process=process))
            for belief in (self._provenance.belief_base.belief(iri) for iri in touched if not is_part(iri)):
                ended += [
                    belief.as_given(s) for s, cause in self._provenance.endings(belief).items() if cause == process
                ]
        return sorted(set(ended))
