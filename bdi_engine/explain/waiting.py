"""What a desire waits for now, and the command that moves it."""

import shlex
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.deliberation.choice import OUTRUN, UNSURE
from bdi_engine.desires.arguments import ambiguous_arguments
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.options import ruled_out
from bdi_engine.desires.wait_index import DOUBT, RESUME, TURN
from bdi_engine.explain import cuts
from bdi_engine.explain.attention import shown
from bdi_engine.explain.commands import command, desire_argument, plan_argument
from bdi_engine.explain.english import capitalised, quoted, sentence
from bdi_engine.explain.judgements import doubt_of_the_model
from bdi_engine.explain.proposals import proposal_steps
from bdi_engine.explain.steps import Step
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.call_log import unsure_since
from bdi_engine.intentions.fingerprints import fingerprint_of
from bdi_engine.intentions.retrying import REPEATS, other_plan
from bdi_engine.intentions.typed_results import awaited_results
from bdi_engine.rdf.patterns.pattern import BadValue, Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, json_of
from bdi_engine.record.record import Record
from bdi_engine.record.timers import TimerQueue
from bdi_engine.record.vocabulary import BDI, ENG, Status

_NO_PLAN = "waits for a plan to apply"
_HELD = "is held back until the store is resumed"
_MOST_RIVALS = 5
_ANSWERS = ("decide", "approve", "reject", "resolve")


def verdict(view: WorldView, plan: Plan, bindings: Bindings, desire: Desire | None = None) -> Step:
    """Whether a plan applies, and if not, the first part that fails."""
    lead, found = f"The plan {view.wording.title(plan)}", plan.context.solve(view.evaluation, bindings)
    gone, desires = [], view.provenance.desires
    if desire:
        tried = (why for name, why in desire.tried.items() if name.split()[0] == plan.iri)
        gone += [
            Step("failure", sentence(capitalised(why) if why == REPEATS else f"It was tried, and {why}"))
            for why in tried
        ]
        names = [name for name in desire.rejected if name.split()[0] == plan.iri]
        if names and view.is_present:
            names = [n for n in names if any(ruled_out(desires, desire, plan, one, [n]) for one in found.solutions)]
        gone += [view.provenance.word(desire.rejected[name]) for name in names]
    bad = plan.order_by.sort(view.evaluation, found.solutions)[1] if plan.order_by and found.solutions else []
    bad += [
        value
        for one in found.solutions
        for value in bad_arguments(desires, plan.tasks, one, is_present=view.is_present)
    ]
    if gone and len(gone) >= (len(found.solutions) if plan.order_by else 1):
        step = Step("obstacle", f"{lead} is no longer an option.", gone)
    elif unsure := [*view.unsure(found), *cuts.first(bad, 5, "more bad value", view.bad_value)]:
        step = Step(
            "unsure",
            f"{lead} {view.tense('cannot', 'could not')} be judged. {unsure[0].text}",
            unsure[0].steps + unsure[1:],
        )
    elif not plan.order_by and (rivals := ambiguity(view, plan.tasks, found.solutions)):
        advice = "Mend the data, or let eng:orderBy say which comes first."
        step = Step("unsure", f"{lead} {view.tense('is', 'was')} ambiguous. {rivals[0].text} {advice}", rivals[0].steps)
    elif found.solutions:
        step = Step(
            "option",
            f"{lead} {view.tense('applies', 'applied')}.",
            view.match(plan.context, found.solutions, bindings) + gone,
        )
    else:
        step = view.miss(f"{lead} {view.tense('does', 'did')} not apply", plan.context, bindings)
    step.node = plan.iri
    return step


def why_held(record: Record) -> str:
    return (
        f"This store is a copy or was restored, and has no up-to-date call log to show which calls were made after "
        f"{unsure_since(record)}. It makes none until you have checked those that it would make."
    )


def ambiguity(view: WorldView, tasks: Sequence[Task], solutions: list[Solution]) -> list[Step]:
    """The rival values, if the solutions would give these tasks different arguments."""
    if not (names := ambiguous_arguments(view.provenance.desires, tasks, solutions)):
        return []
    rivals = {view.wording.values({n: one.bindings.get(n) for n in names}): one for one in by_text(solutions)}
    first = list(rivals)[:_MOST_RIVALS]
    common = set.intersection(*(set(rivals[values].statements) for values in first))
    own = dict.fromkeys(s for values in first for s in rivals[values].statements if s not in common)
    more = f", or with {len(rivals) - len(first):,} more" * (len(rivals) > len(first))
    text = f"It could go on with {', or with '.join(first)}{more}."
    return [Step("ambiguity", text, view.provenance.sources(view.cite(own)), facts={"variables": names})]


def verdicts(view: WorldView, goal: Goal, bindings: Bindings, desire: Desire | None = None) -> list[Step]:
    return [verdict(view, plan, bindings, desire) for plan in goal.plans] or [Step("obstacle", "The goal has no plan.")]


def _lacks_fingerprint(command: Step) -> bool:
    """A plain retry needs none, since it can repeat nothing."""
    return (command.text.split()[1] in _ANSWERS or "again" in command.facts) and "fingerprint" not in command.facts


class Waiting:
    def __init__(self, view: WorldView) -> None:
        self._view, self._provenance, self._wording = view, view.provenance, view.wording
        self._desires, self._record = view.provenance.desires, view.provenance.record

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._desires, TimerQueue(self._record, "desires"))

    @cached_property
    def bad_values(self) -> list[BadValue]:
        """Those of the last run that are still there, and those that rules cannot compare."""
        stored, world = self._record.index.value(ENG.lastRun, ENG.badValues), self._view.evaluation.world
        met = [BadValue(*row[:3]) for row in (json_of(stored) if stored else ())]
        met += [value for value, _ in self._desires.beliefs.bad_values()]
        return [value for value in dict.fromkeys(met) if not value.subject or any(world.match(*value))]

    @cached_property
    def has_news(self) -> bool:
        """Whether the world has changed since the last run."""
        self._record.gather()
        return bool(self._record.header.get("news"))

    def word(self, desire: Desire) -> Term | None:
        """A person's word that the next run acts on."""
        if TURN not in self._desires.wait_index.of(desire.iri):
            return None
        call = desire.frame.call if desire.frame else None
        said = [desire.proposal, call.resolution if call else None]
        said += [desire.choice] if desire.status is Status.UNDECIDED else []
        words = [desire.retry, *(part.get("word") for part in said if part)]
        words += reversed(desire.rejected.values()) if desire.status is Status.PENDING else ()
        return next(filter(None, words), None)

    def of(self, desire: Desire) -> tuple[str, list[Step]]:
        """A phrase that follows the desire's name, and the details. Commands that answer it carry its fingerprint."""
        phrase, steps = self._of(desire)
        commands = [inner for step in steps for inner in step.walk() if inner.kind == "command"]
        if answers := list(filter(_lacks_fingerprint, commands)):
            fingerprint, question = fingerprint_of(self._desires, self._conditions, desire)
            for answer in answers:
                answer.text += f" --fingerprint {fingerprint}"
                answer.facts["fingerprint"] = fingerprint
            if question:
                known, facts = shown(self._provenance, question.workspace, scores=False), question.workspace.to_json()
                steps.insert(1, Step("workspace", "What is known:", known, facts={"workspace": facts}))
        return phrase, steps

    def _of(self, desire: Desire) -> tuple[str, list[Step]]:
        if desire.goal.learning or (desire.frame and desire.frame.turn):
            from bdi_engine.explain.exploring import with_exploring

            return with_exploring(self._view, desire, *self._by_status(desire))
        return self._by_status(desire)

    def _by_status(self, desire: Desire) -> tuple[str, list[Step]]:
        if word := self.word(desire):
            return "waits for the next run", [self._provenance.word(word)]
        frame = desire.frame
        if RESUME in self._desires.wait_index.of(desire.iri):
            if not unsure_since(self._record):
                return "waits for the next run", []
            calls = proposal_steps(self._desires, {"calls": desire.held_calls or (), "values": {}})
            return _HELD, calls
        if not (frame or desire.status.ended) and (upset := self._upset(desire)):
            return upset
        match desire.status:
            case Status.UNDECIDED:
                return self._undecided(desire)
            case Status.UNAPPROVED if desire.proposal:
                return self._unapproved(desire)
            case Status.IN_DOUBT if frame:
                return self._in_doubt(desire, frame)
            case Status.UNCONFIRMED:
                return self._unconfirmed(desire)
            case Status.FAILED:
                outcome = Step("failure", sentence(capitalised(self._record.text(desire.iri, ENG.outcome) or "")))
                return "has failed", [outcome, command("retry", self._name(desire))]
        if DOUBT in self._desires.wait_index.of(desire.iri):
            return "waits for another desire's call in doubt, which may have set a value that it would set", []
        return self._active(desire, frame) if frame else self._pending(desire)

    def briefly(self, desire: Desire) -> str:
        """In a sentence or two."""
        phrase, steps = self._of(desire)
        kinds = ("call",) if phrase == _HELD else ("obstacle", "unsure", "conflict", "bad-value", "ambiguity")
        reasons = [step.text for step in steps if step.kind in kinds]
        lead, most = ([], 3) if phrase == _NO_PLAN else ([f"It {phrase}."], 1)
        more = max(len(reasons) - most, 0) + sum(step.facts.get("left_out", 0) for step in steps)
        return " ".join([*lead, *reasons[:most], *(mark.text for mark in cuts.left_out(more, "more reason"))])

    def _name(self, desire: Desire) -> str:
        return desire_argument(self._record, desire)

    def _upset(self, desire: Desire) -> tuple[str, list[Step]] | None:
        """What is wrong with its goal's own conditions. They may be dear to evaluate, so only if there can be cause."""
        view, goal = self._view, desire.goal
        if not (self.has_news or self.bad_values or any(self._record.index.match(ENG.conflicts, None, None))):
            return None
        wanted = goal.when.solve(view.evaluation, seed=desire.bindings) if goal.when else None
        met = goal.achieved.solve(view.evaluation, desire.bindings) if goal.achieved else None
        unsure = [step for found in (wanted, met) if found for step in view.unsure(found)]
        if wanted and not unsure and (goal.urgency or goal.deadline) and desire.status is Status.PENDING:
            basis: set[object] = {statement for solution in wanted.solutions for statement in solution.statements}
            unsure = [view.bad_value(value) for value in self.bad_values if value in basis]
        if unsure:
            return "waits for its data to be mended", unsure
        if goal.achieved and met and met.solutions and not desire.met:
            return "is met, and the next run ends it", view.match(goal.achieved, met.solutions, goal.for_each)
        if goal.when and wanted and not wanted.solutions and desire.wanted:
            return "ends with the next run", [view.miss("It is no longer wanted", goal.when, seed=desire.bindings)]
        return None

    def _pending(self, desire: Desire) -> tuple[str, list[Step]]:
        steps = verdicts(self._view, desire.goal, desire.bindings, desire)
        decisive = next((step.kind for step in steps if step.kind in ("option", "unsure")), "")
        return {"option": "waits for the next run", "unsure": "waits for its data to be mended"}.get(
            decisive, _NO_PLAN
        ), steps

    def _undecided(self, desire: Desire) -> tuple[str, list[Step]]:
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
            steps[1:1] = doubt_of_the_model(self._provenance, unsure)
            return "waits for a person's decision, as the model was not confident enough", steps
        if (desire.waited_on or "").startswith(OUTRUN):
            return f"waits for a person's decision, as {OUTRUN}", steps
        return "waits for a decision" + (", as the model chose to wait" if desire.waited_on else ""), steps

    def _unsure_round(self, desire: Desire) -> Term | None:
        rounds = self._record.graph.subjects(BDI.isTriggeredBy, desire.iri)
        unsure = (process for process in rounds if self._record.text(process, ENG.outcome) == UNSURE)
        return max(unsure, key=lambda process: (len(process), process), default=None)

    def _unapproved(self, desire: Desire) -> tuple[str, list[Step]]:
        proposal, name = desire.proposal or {}, self._name(desire)
        plan = next((plan for plan in desire.goal.plans if plan.iri == proposal["plan"]), None)
        title = self._wording.title(plan) if plan else quoted(self._wording.name(proposal["plan"]))
        steps, what = proposal_steps(self._desires, proposal), f"the plan {title}"
        if (frame := desire.frame) and (task := frame.task(running := self._desires.plan_of(desire))):
            what = f"{self._wording.step(running, task)} of {what}"
            if frame.approved and not frame.turn:
                steps.insert(0, Step("note", "It has read something that the earlier approval did not show."))
        return f"waits for approval of {what}", [*steps, command("approve", name), command("reject", name)]

    def _in_doubt(self, desire: Desire, frame: IntentionFrame) -> tuple[str, list[Step]]:
        assert frame.call
        record, action, name = self._record, frame.call.action, self._name(desire)
        called, arguments = record.text(action, ENG.called), record.data(action, ENG.arguments) or {}
        error = record.text(action, ENG.reason) or "the program stopped during the call"
        given = f" with {self._wording.values(arguments)}" if arguments else ""
        facts = {"name": called, "arguments": arguments, "key": frame.call.key, "error": error}
        steps = [
            Step(
                "call",
                f"It called {quoted(called or '')}{given} on {self._wording.time(record.time(action))}.",
                [],
                action,
                facts,
            ),
            Step("obstacle", sentence(f"Nobody knows whether that took effect: {error}")),
            Step("key", f"The call's key is {frame.call.key}."),
        ]
        if frame.call.idempotent:
            steps.append(Step("note", "The action is safe to repeat, so the next run calls it again."))
        settings = [f"--set {shlex.quote(variable[1:])}=VALUE" for variable in awaited_results(self._desires, desire)]
        steps += [command("resolve", name, "--done", *settings), command("resolve", name, "--not-done")]
        return "has a call in doubt", steps

    def _unconfirmed(self, desire: Desire) -> tuple[str, list[Step]]:
        achieved = desire.goal.achieved
        if achieved is None or achieved.solve(self._view.evaluation, desire.bindings).solutions:
            return "waits for the next run", []
        miss = self._view.miss("Its plan finished, but the goal is not met", achieved, desire.bindings)
        steps, retry = [miss], command("retry", self._name(desire))
        if desire.has_standing_call:
            if plan := other_plan(self._desires, self._conditions, desire):
                then = f"carry out the plan {self._wording.title(plan)} as well"
            else:
                then, retry.text, retry.facts["again"] = "make it a second time", f"{retry.text} --again", True
            steps.append(Step("warning", f"Its call was made, and stands. Another try would {then}."))
        return "waits for the world to confirm it", [*steps, retry]

    def _active(self, desire: Desire, frame: IntentionFrame) -> tuple[str, list[Step]]:
        plan, view = self._desires.plan_of(desire), self._view
        task, place = frame.task(plan), f"in the plan {self._wording.title(plan)}"
        if frame.subgoal and not (child := self._desires.get(frame.subgoal)).status.ended:
            phrase, steps = self.of(child)
            inner = Step("obstacle", f"The subgoal {self._provenance.aim(child.iri)} {phrase}.", steps, child.iri)
            return f"waits for a subgoal {place}", [inner]
        place = f"at {self._wording.step(plan, task)} of the plan {self._wording.title(plan)}" if task else place
        pattern = task and (task.requires if frame.has_waited else task.wait_for or task.requires)
        found = pattern.solve(view.evaluation, frame.bindings) if pattern else None
        ahead, solutions = frame.tasks_ahead(plan), found.solutions if found else []
        bad = (value for one in solutions for value in bad_arguments(self._desires, ahead, one, frame.bindings))
        if found and (unsure := [*view.unsure(found), *map(view.bad_value, bad)] or ambiguity(view, ahead, solutions)):
            return f"waits {place} for its data to be mended", unsure
        if not (task and pattern and found and frame.waiting_since) or found.solutions:
            return "waits for the next run", []
        since = datetime.fromisoformat(frame.waiting_since)
        steps = [view.miss("It cannot go on yet", pattern, frame.bindings)]
        if (end := frame.end_of_wait(task)) != NEVER:
            late = end <= view.evaluation.now
            text = (
                "Its time ran out on {}, so the next run fails the step."
                if late
                else "If that has not changed by {}, the step fails."
            )
            steps.append(Step("timeout", text.format(self._wording.time(end))))
        return f"has been waiting {place} since {self._wording.time(since)}", steps
