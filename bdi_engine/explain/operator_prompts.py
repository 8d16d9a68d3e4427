"""Describe what a person is asked about a desire, with the commands that answer it."""

import shlex
from functools import cached_property

from bdi_engine.definition.model import Plan
from bdi_engine.deliberation.choice import OUTRUN, UNSURE, Chooser
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.options import find_options
from bdi_engine.explain.attention import workspace_steps
from bdi_engine.explain.calls import NEXT_RUN, Calls
from bdi_engine.explain.commands import command, desire_argument, plan_argument
from bdi_engine.explain.english import capitalised, quoted, sentence
from bdi_engine.explain.executions import NOT_RETURNED
from bdi_engine.explain.judgements import low_confidence_steps
from bdi_engine.explain.proposals import proposal_steps, quorum_steps
from bdi_engine.explain.steps import Step
from bdi_engine.explain.verdicts import verdicts
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.approval import proposal_is_outdated
from bdi_engine.intentions.fingerprints import fingerprint_of
from bdi_engine.intentions.retrying import counted_again, other_plan
from bdi_engine.intentions.typed_results import awaited_results
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.patterns.pattern import by_text
from bdi_engine.rdf.terms import Term
from bdi_engine.record.timers import TimerQueue

_ANSWERS = ("decide", "approve", "reject", "resolve")


class OperatorPrompts:
    """One method for each status that a person can act on. Each returns a phrase and details, as `Waiting.of` does."""

    def __init__(self, view: WorldView, is_brief: bool = False) -> None:
        self._view, self._provenance, self._wording = view, view.provenance, view.wording
        self._desires, self._record = view.provenance.desires, view.provenance.record
        self._journal, self._is_brief = view.provenance.journal, is_brief

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._desires, TimerQueue(self._record, "desires"))

    def undecided(self, desire: Desire) -> tuple[str, list[Step]]:
        view, goal, name = self._view, desire.goal, self._name(desire)
        steps = [Step("guidance", f"Guidance: {quoted(goal.guidance or '')}", facts={"guidance": goal.guidance})]
        for plan, step in zip(goal.plans, verdicts(view, goal, desire.bindings, desire), strict=False):
            if step.kind == "option":
                found = by_text(plan.context.solve(view.evaluation, desire.bindings).solutions)
                first = (plan.order_by.sort(view.evaluation, found)[0] if plan.order_by else found)[0]
                values = self._wording.values({n: t for n, t in first.named.items() if n not in goal.for_each})
                text = f"Option {self._wording.title(plan)}" + (f", with {values}" if values else "")
                step.text = f"{text}: {quoted(plan.comment)}" if plan.comment else f"{text}:"
                step.steps = [command("decide", name, plan_argument(goal, plan))]
            else:
                step.kind = "passed-over"
            steps.append(step)
        if (desire.waited_on or "").startswith(UNSURE) and (unsure := self._unsure_round(desire)):
            steps[1:1] = low_confidence_steps(self._provenance, unsure)
            return "waits for a person's decision, as the model was not confident enough", steps
        if (desire.waited_on or "").startswith(OUTRUN):
            return f"waits for a person's decision, as {OUTRUN}", steps
        return "waits for a decision" + (", as the model chose to wait" if desire.waited_on else ""), steps

    def chosen_plan(self, desire: Desire) -> Plan | None:
        """Return the plan that a person or a model has chosen, if that choice still stands."""
        options = find_options(self._desires, self._conditions, desire)
        option = Chooser(self._desires, self._conditions, None).standing_choice(desire, options)
        return option.plan if option else None

    def _unsure_round(self, desire: Desire) -> Term | None:
        """Return the latest deliberation in which the model was not confident enough."""
        choices = (self._journal.choices.get(row.iri) for row in self._journal.processes.where(trigger=desire.iri))
        return max((row.process for row in choices if row and row.outcome == UNSURE), key=number_of, default=None)

    def unapproved(self, desire: Desire) -> tuple[str, list[Step]]:
        if proposal_is_outdated(self._desires, self._conditions, desire):
            note = "What it put up for approval is out of date: something has changed since the last run."
            return NEXT_RUN, [Step("note", note)]
        proposal, name = desire.proposal or {}, self._name(desire)
        plan = next((plan for plan in desire.goal.plans if plan.iri == proposal["plan"]), None)
        title = self._wording.title(plan) if plan else quoted(self._wording.name(proposal["plan"]))
        steps, what = proposal_steps(self._desires, proposal), f"the plan {title}"
        if (frame := desire.frame) and (task := frame.task(running := self._desires.plan_of(desire))):
            what = f"{self._wording.step(running, task)} of {what}"
            if "stale" in proposal:
                note = "What the plan read changed while it waited, and it has done too much to start over."
                steps.insert(0, Step("note", note))
            elif frame.approved and not frame.turn:
                steps.insert(0, Step("note", "It has read something that the earlier approval did not show."))
        steps += quorum_steps(self._provenance, proposal)
        return f"waits for approval of {what}", [*steps, command("approve", name), command("reject", name)]

    def in_doubt(self, desire: Desire, frame: IntentionFrame) -> tuple[str, list[Step]]:
        assert frame.call
        (call, key), name = Calls(self._provenance).made(frame.call, dated=True), self._name(desire)
        error = call.facts["error"] = self._journal.actions[frame.call.action].reason or NOT_RETURNED
        steps = [call, Step("obstacle", sentence(f"Nobody knows whether that took effect: {error}")), key]
        if frame.call.idempotent:
            steps.append(Step("note", "The action is safe to repeat, so the next run calls it again."))
        settings = [f"--set {shlex.quote(variable[1:])}=VALUE" for variable in awaited_results(self._desires, desire)]
        steps += [command("resolve", name, "--done", *settings), command("resolve", name, "--not-done")]
        if self._journal.actions[frame.call.action].batch_size:
            steps.append(Step("note", "To answer for all of the batch that is still in doubt, give its key:"))
            for answer in ("--done", "--not-done"):
                steps.append(command("resolve", frame.call.key, answer))
                steps[-1].facts |= {"batch": frame.call.key, "fingerprint": None}  # the key says what is answered
        return "has a call in doubt", steps

    def unconfirmed(self, desire: Desire) -> tuple[str, list[Step]]:
        achieved = desire.goal.achieved
        if achieved is None or achieved.solve(self._view.evaluation, desire.bindings).solutions:
            return NEXT_RUN, []
        miss = self._view.no_match("Its plan finished, but the goal is not met", achieved, desire.bindings)
        steps, retry = [miss], command("retry", self._name(desire))
        if desire.has_standing_call:
            if plan := other_plan(self._desires, self._conditions, desire):
                then = f"carry out the plan {self._wording.title(plan)} as well"
            else:
                then, retry.text, retry.facts["again"] = "make it a second time", f"{retry.text} --again", True
            steps.append(Step("warning", f"Its call was made, and stands. Another try would {then}."))
        return "waits for the world to confirm it", [*steps, retry]

    def failed(self, desire: Desire) -> tuple[str, list[Step]]:
        outcome = Step("failure", sentence(capitalised(self._journal.desires[desire.iri].outcome or "")))
        retry = command("retry", self._name(desire))
        if not (counted := counted_again(self._desires, desire)):
            return "has failed", [outcome, retry]
        retry.text, retry.facts["again"] = f"{retry.text} --again", True
        return "has failed", [outcome, Step("warning", f"It {counted}"), retry]

    def add_fingerprint(self, desire: Desire, steps: list[Step]) -> None:
        """Add `--fingerprint` to the answering commands in `steps`. For a decision, also insert what is known."""
        commands = [inner for step in steps for inner in step.walk() if inner.kind == "command"]
        if answers := list(filter(_lacks_fingerprint, commands)):
            fingerprint, question = fingerprint_of(self._desires, self._conditions, desire)
            for answer in answers:
                answer.text += f" --fingerprint {fingerprint}"
                answer.facts["fingerprint"] = fingerprint
            if question:
                known, facts = (
                    workspace_steps(self._provenance, question.workspace, scores=False),
                    question.workspace.to_json(),
                )
                steps.insert(1, Step("workspace", "What is known:", known, facts={"workspace": facts}))

    def _name(self, desire: Desire) -> str:
        return "" if self._is_brief else desire_argument(self._record, desire)


def _lacks_fingerprint(command: Step) -> bool:
    """Return whether a command needs a fingerprint and has none. A plain retry needs none: it can repeat nothing."""
    return (command.text.split()[1] in _ANSWERS or "again" in command.facts) and "fingerprint" not in command.facts
