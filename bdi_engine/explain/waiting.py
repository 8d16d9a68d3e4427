"""What a desire waits for now, and the command that moves it."""

import shlex
from datetime import datetime

from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.desire import Desire, Progress
from bdi_engine.desires.marks import DOUBT, TURN
from bdi_engine.explain.commands import command, desire_argument, plan_argument
from bdi_engine.explain.english import capitalised, quoted, sentence
from bdi_engine.explain.scene import Scene
from bdi_engine.explain.trace import Step
from bdi_engine.rdf.patterns.pattern import by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import ENG, Status


def word_given(desire: Desire, *, has_turn: bool) -> Term | None:
    """A person's word that the next run acts on."""
    call = desire.progress and desire.progress.call
    said = [
        desire.proposal,
        call.resolution if call else None,
        desire.choice if desire.status is Status.UNDECIDED else None,
    ]
    word = desire.retry or next((part["word"] for part in said if part and part.get("word")), None)
    rejected = list(desire.rejected.values()) if desire.status is Status.PENDING else []
    return (word or (rejected[-1] if rejected else None)) if has_turn else None


def verdict(scene: Scene, plan: Plan, bindings: Bindings, desire: Desire | None = None) -> Step:
    """Whether a plan applies, and if not, the first part that fails."""
    lead, found = f"The plan {scene.wording.title(plan)}", plan.context.solve(scene.setting, bindings)
    gone = []
    if desire:
        tried = (why for name, why in desire.tried.items() if name.split()[0] == plan.iri)
        gone += [Step("failure", sentence(f"It was tried, and {why}")) for why in tried]
        gone += [scene.grounds.word(word) for name, word in desire.rejected.items() if name.split()[0] == plan.iri]
    bad = plan.order_by.sort(scene.setting, found.solutions)[1] if plan.order_by and found.solutions else []
    if gone and len(gone) >= (len(found.solutions) if plan.order_by else 1):
        step = Step("obstacle", f"{lead} is no longer an option.", gone)
    elif unsure := [*scene.unsure(found), *map(scene.bad_value, bad[:5])]:
        step = Step(
            "obstacle",
            f"{lead} {scene.tense('cannot', 'could not')} be judged. {unsure[0].text}",
            unsure[0].steps + unsure[1:],
        )
    elif found.solutions:
        step = Step(
            "option", f"{lead} {scene.tense('applies', 'applied')}.", scene.match(plan.context, found.solutions) + gone
        )
    else:
        step = scene.miss(f"{lead} {scene.tense('does', 'did')} not apply", plan.context, bindings)
    step.node = plan.iri
    return step


def verdicts(scene: Scene, goal: Goal, bindings: Bindings, desire: Desire | None = None) -> list[Step]:
    return [verdict(scene, plan, bindings, desire) for plan in goal.plans] or [
        Step("obstacle", "The goal has no plan.")
    ]


class Waiting:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._grounds, self._wording = scene, scene.grounds, scene.wording
        self._desires, self._record = scene.grounds.desires, scene.grounds.record

    def word(self, desire: Desire) -> Term | None:
        return word_given(desire, has_turn=TURN in self._desires.marks.of(desire.iri))

    def of(self, desire: Desire) -> tuple[str, list[Step]]:
        """A phrase that follows the desire's name, and the details."""
        if word := self.word(desire):
            return "waits for the next run", [self._grounds.word(word)]
        progress = desire.progress
        match desire.status:
            case Status.UNDECIDED:
                return self._undecided(desire)
            case Status.UNAPPROVED if desire.proposal:
                return self._unapproved(desire)
            case Status.IN_DOUBT if progress:
                return self._in_doubt(desire, progress)
            case Status.UNCONFIRMED:
                return self._unconfirmed(desire)
            case Status.FAILED:
                outcome = Step("failure", sentence(capitalised(self._record.text(desire.iri, ENG.outcome) or "")))
                return "has failed", [outcome, command("retry", self._name(desire))]
        if DOUBT in self._desires.marks.of(desire.iri):
            return "waits for another desire's call in doubt, which may have set a value that it would set", []
        return self._active(desire, progress) if progress else self._pending(desire)

    def briefly(self, desire: Desire) -> str:
        """On one line."""
        phrase, steps = self.of(desire)
        reason = next((step.text for step in steps if step.kind in ("obstacle", "conflict", "bad-value")), None)
        return f"{phrase}. {reason}" if reason else f"{phrase}."

    def _name(self, desire: Desire) -> str:
        return desire_argument(self._record, desire)

    def _pending(self, desire: Desire) -> tuple[str, list[Step]]:
        scene, goal = self._scene, desire.goal
        found = [goal.when.solve(scene.setting, seed=desire.bindings)] if goal.when else []
        found += [goal.achieved.solve(scene.setting, desire.bindings)] if goal.achieved else []
        if unsure := [step for matches in found for step in scene.unsure(matches)]:
            return "waits for its data to be mended", unsure
        steps = verdicts(scene, goal, desire.bindings, desire)
        if not any(step.kind == "option" for step in steps):
            return "waits for a plan to apply", steps
        return "waits for the next run" if TURN in self._desires.marks.of(desire.iri) else "waits", steps

    def _undecided(self, desire: Desire) -> tuple[str, list[Step]]:
        scene, goal, name = self._scene, desire.goal, self._name(desire)
        steps = [Step("guidance", f"Guidance: {quoted(goal.guidance or '')}", facts={"guidance": goal.guidance})]
        for plan, step in zip(goal.plans, verdicts(scene, goal, desire.bindings, desire), strict=False):
            if step.kind == "option":
                found = by_text(plan.context.solve(scene.setting, desire.bindings).solutions)
                first = (plan.order_by.sort(scene.setting, found)[0] if plan.order_by else found)[0]
                values = self._wording.values({n: t for n, t in first.named.items() if n not in goal.for_each})
                text = f"Option {self._wording.title(plan)}" + (f", with {values}" if values else "")
                step.text = f"{text}: {quoted(plan.comment)}" if plan.comment else f"{text}:"
                step.steps = [command("decide", name, plan_argument(goal, plan))]
            else:
                step.kind = "passed-over"
            steps.append(step)
        return "waits for a decision" + (", as the model chose to wait" if desire.waited_on else ""), steps

    def _unapproved(self, desire: Desire) -> tuple[str, list[Step]]:
        proposal, name = desire.proposal or {}, self._name(desire)
        plan = next((plan for plan in desire.goal.plans if plan.iri == proposal["plan"]), None)
        title = self._wording.title(plan) if plan else quoted(self._wording.name(proposal["plan"]))
        steps = []
        for call in proposal["calls"]:
            given = self._wording.values(call["arguments"])
            steps.append(Step("call", f"It would call {call['name']}{f' with {given}' if given else ''}.", facts=call))
        if not steps and (values := self._wording.values(proposal["values"])):
            steps.append(Step("values", f"It would run with {values}.", facts={"values": proposal["values"]}))
        return f"waits for approval of the plan {title}", [*steps, command("approve", name), command("reject", name)]

    def _in_doubt(self, desire: Desire, progress: Progress) -> tuple[str, list[Step]]:
        assert progress.call
        record, action, name = self._record, progress.call.action, self._name(desire)
        called, arguments = record.text(action, ENG.called), record.data(action, ENG.arguments) or {}
        error = record.text(action, ENG.reason) or "the program stopped during the call"
        given = f" with {self._wording.values(arguments)}" if arguments else ""
        facts = {"name": called, "arguments": arguments, "key": progress.call.key, "error": error}
        steps = [
            Step("call", f"It called {called}{given} on {self._wording.time(record.time(action))}.", [], action, facts),
            Step("obstacle", sentence(f"Nobody knows whether that took effect: {error}")),
            Step("key", f"The call's key is {progress.call.key}."),
        ]
        if progress.call.idempotent:
            steps.append(Step("note", "The action is safe to repeat, so the next run calls it again."))
        task = progress.task(self._desires.plan_of(desire))
        needed = sorted(task.asserts.reads - progress.bindings.keys()) if task and task.asserts else []
        settings = [f"--set {shlex.quote(variable[1:])}=VALUE" for variable in needed]
        steps += [command("resolve", name, "--done", *settings), command("resolve", name, "--not-done")]
        return f"has a call to {called} in doubt", steps

    def _unconfirmed(self, desire: Desire) -> tuple[str, list[Step]]:
        achieved = desire.goal.achieved
        if achieved is None or achieved.solve(self._scene.setting, desire.bindings).solutions:
            return "waits for the next run", []
        miss = self._scene.miss("Its plan finished, but the goal is not met", achieved, desire.bindings)
        return "waits for the world to confirm it", [miss, command("retry", self._name(desire))]

    def _active(self, desire: Desire, progress: Progress) -> tuple[str, list[Step]]:
        plan, scene = self._desires.plan_of(desire), self._scene
        task, place = progress.task(plan), f"in the plan {self._wording.title(plan)}"
        if progress.subgoal and not (child := self._desires.get(progress.subgoal)).status.ended:
            phrase, steps = self.of(child)
            inner = Step("obstacle", f"{self._grounds.aim(child.iri)} {phrase}.", steps, child.iri)
            return f"waits for a subgoal {place}", [inner]
        pattern = task and (task.requires if progress.has_waited else task.wait_for or task.requires)
        found = pattern.solve(scene.setting, progress.bindings) if pattern else None
        if found and (unsure := scene.unsure(found)):
            return f"waits {place} for its data to be mended", unsure
        if not (task and pattern and found and progress.waiting_since) or found.solutions:
            return "waits for the next run", []
        since = datetime.fromisoformat(progress.waiting_since)
        steps = [scene.miss("It cannot go on yet", pattern, progress.bindings)]
        if task.timeout:
            end = task.timeout.after(since)
            late = end <= scene.setting.now
            text = "Its time ran out on {}, so the next run fails the task." if late else "The task fails on {}."
            steps.append(Step("timeout", text.format(self._wording.time(end))))
        return f"has been waiting {place} since {self._wording.time(since)}", steps
