"""Say what an open desire waits for. `verdicts.py` judges its plans; `operator_prompts.py` words what to ask."""

from datetime import datetime
from functools import cached_property

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.desires.bad_arguments import bad_arguments
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.wait_index import HELD, RESUME, TURN
from bdi_engine.explain import cuts
from bdi_engine.explain.calls import NEXT_RUN, Calls
from bdi_engine.explain.holds import RESERVED, Holds
from bdi_engine.explain.operator_prompts import OperatorPrompts
from bdi_engine.explain.proposals import proposal_steps
from bdi_engine.explain.steps import Step
from bdi_engine.explain.verdicts import ambiguity, verdicts
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.call_log import unsure_since
from bdi_engine.intentions.calls import is_under_way
from bdi_engine.intentions.choosing import first_call
from bdi_engine.rdf.patterns.own_functions import NOT_CALLED
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import Status

_NO_PLAN = "waits for a plan to apply"
_HELD = "is held back until the store is resumed"
_REASONS = ("obstacle", "unsure", "conflict", "bad-value", "ambiguity", "delay")


def why_held(record: Record) -> str:
    """Say why a restored or copied store makes no calls until `bdi resume`."""
    return (
        f"This store is a copy or was restored, and has no up-to-date call log to show which calls were made after "
        f"{unsure_since(record)}. It makes none until you have checked those that it would make."
    )


class Waiting:
    """Describes open desires, for `status`, `explain` and the run report.

    With `is_brief` it is only good for `briefly`, and does not look up the names that commands need, which is slow.
    """

    def __init__(self, view: WorldView, *, is_brief: bool = False) -> None:
        self._view, self._provenance, self._wording = view, view.provenance, view.wording
        self._desires, self._record = view.provenance.desires, view.provenance.record
        self._prompts, self._calls = OperatorPrompts(view, is_brief), Calls(view.provenance)

    @cached_property
    def bad_values(self) -> list[BadValue]:
        """The bad values that the last run met and that are still there, and those that rules cannot compare."""
        met, world = list(self._desires.bad_values), self._view.evaluation.world
        met += [value for value, _ in self._desires.beliefs.bad_values()]
        met = [value for value in met if not value.value.endswith(NOT_CALLED)]  # that is no fault of the data
        return [value for value in dict.fromkeys(met) if not value.subject or any(world.match(*value))]

    @property
    def _has_bad_values(self) -> bool:
        return bool(self._desires.bad_values.standing_count or self.bad_values)

    @cached_property
    def world_changed(self) -> bool:
        """Whether the world has changed since the last run."""
        return self._desires.beliefs.pending_changes.any

    @cached_property
    def _has_conflicts(self) -> bool:
        return bool(self._desires.beliefs.current.conflicts())

    def pending_answer(self, desire: Desire) -> Term | None:
        """Return the person's answer that the next run will act on, if there is one."""
        return desire.answer if TURN in self._desires.wait_index.of(desire.iri) else None

    def of(self, desire: Desire) -> tuple[str, list[Step]]:
        """Return a phrase to follow the desire's name, such as "waits for a decision", and the details."""
        phrase, steps = self._of(desire)
        self._prompts.add_fingerprint(desire, steps)
        return phrase, steps

    def _of(self, desire: Desire) -> tuple[str, list[Step]]:
        phrase, steps = self._by_status(desire)
        if phrase.endswith("to be mended") and any(inner.kind == "uncalled" for step in steps for inner in step.walk()):
            phrase = NEXT_RUN
        if desire.goal.learning or (desire.frame and desire.frame.turn):
            from bdi_engine.explain.exploring import with_exploring

            return with_exploring(self._view, desire, phrase, steps)
        return phrase, steps

    def _by_status(self, desire: Desire) -> tuple[str, list[Step]]:
        if (frame := desire.frame) and is_under_way(frame):
            return self._calls.under_way(frame)
        if word := self.pending_answer(desire):
            return NEXT_RUN, [self._provenance.person_answer(word)]
        if RESUME in self._desires.wait_index.of(desire.iri):
            if not unsure_since(self._record):
                return NEXT_RUN, []
            calls = proposal_steps(self._desires, {"calls": desire.held_calls or (), "values": {}})
            return _HELD, calls
        if not (frame or desire.status.ended) and (change := self._goal_change(desire)):
            return change
        match desire.status:
            case Status.UNDECIDED:
                return self._prompts.undecided(desire)
            case Status.UNAPPROVED if desire.proposal:
                return self._prompts.unapproved(desire)
            case Status.IN_DOUBT if frame:
                return self._prompts.in_doubt(desire, frame)
            case Status.UNCONFIRMED:
                return self._prompts.unconfirmed(desire)
            case Status.FAILED:
                return self._prompts.failed(desire)
        return self._active(desire, frame) if frame else self._pending(desire)

    def briefly(self, desire: Desire) -> str:
        """Say what a desire waits for in a sentence or two."""
        phrase, steps = self._of(desire)
        is_about_a_call = phrase == _HELD or is_under_way(desire.frame)
        kinds = ("call",) if is_about_a_call else ("held-plan", "hold") if phrase.endswith(RESERVED) else _REASONS
        reasons = [step.text for step in steps if step.kind in kinds]
        lead, most = ([], 3) if phrase == _NO_PLAN else ([f"It {phrase}."], 1)
        more = max(len(reasons) - most, 0) + sum(step.facts.get("left_out", 0) for step in steps)
        return " ".join([*lead, *reasons[:most], *(mark.text for mark in cuts.left_out(more, "more reason"))])

    def _goal_change(self, desire: Desire) -> tuple[str, list[Step]] | None:
        """Report bad data in the goal's own conditions, or that the goal is now met or no longer wanted.

        The conditions can be costly to evaluate, so this is skipped unless the world has changed or has bad data.
        """
        view, goal = self._view, desire.goal
        if not (self.world_changed or self._has_bad_values or self._has_conflicts):
            return None
        given = self._desires.occurrence_for(goal, desire.key)
        wanted = goal.when.solve(view.evaluation, given, desire.bindings) if goal.when else None
        met = goal.achieved.solve(view.evaluation, desire.bindings) if goal.achieved else None
        unsure = [step for found in (wanted, met) if found for step in view.data_problems(found)]
        if wanted and not unsure and (goal.urgency or goal.deadline) and desire.status is Status.PENDING:
            basis: set[object] = {statement for solution in wanted.solutions for statement in solution.statements}
            unsure = [view.bad_value(value) for value in self.bad_values if value in basis]
        if unsure:
            return "waits for its data to be mended", unsure
        if goal.achieved and met and met.solutions and not desire.met:
            return "is met, and the next run ends it", view.match(goal.achieved, met.solutions, goal.for_each)
        if goal.when and wanted and not wanted.solutions and desire.wanted:
            return "ends with the next run", [
                view.no_match("It is no longer wanted", goal.when, given, desire.bindings)
            ]
        return None

    def _pending(self, desire: Desire) -> tuple[str, list[Step]]:
        steps = verdicts(self._view, desire.goal, desire.bindings, desire)
        decisive = next((step for step in steps if step.kind in ("option", "unsure")), None)
        if decisive and decisive.kind == "unsure":
            return "waits for its data to be mended", steps
        # The mark is of the last run. It tells whether a held plan is waited for, or passed over for a later one.
        signs = HELD in self._desires.wait_index.of(desire.iri), any(step.kind == "held-plan" for step in steps)
        if all(signs) or (any(signs) and not decisive):
            return f"waits {RESERVED}", steps
        if not decisive:
            return _NO_PLAN, steps
        chosen = desire.choice and self._prompts.chosen_plan(desire)
        plan = chosen or next(plan for plan in desire.goal.plans if plan.iri == decisive.node)
        phrase, why = self._calls.delay(desire, first_call(plan))
        return phrase, [*why, *(step for step in steps if not why or step.node == plan.iri)]

    def _active(self, desire: Desire, frame: IntentionFrame) -> tuple[str, list[Step]]:
        plan, view = self._desires.plan_of(desire), self._view
        task, place = frame.task(plan), f"in the plan {self._wording.title(plan)}"
        if frame.subgoal and not (child := self._desires.get(frame.subgoal)).status.ended:
            phrase, steps = self.of(child)
            inner = Step("obstacle", f"The subgoal {self._provenance.aim(child.iri)} {phrase}.", steps, child.iri)
            return f"waits for a subgoal {place}", [inner]
        place = f"at {self._wording.step(plan, task)} of the plan {self._wording.title(plan)}" if task else place
        pattern = (task.requires if frame.has_waited else task.wait_for or task.requires) if task else None
        found = pattern.solve(view.evaluation, frame.bindings) if pattern else None
        ahead, solutions = frame.tasks_ahead(plan), found.solutions if found else []
        bad = (value for one in solutions for value in bad_arguments(self._desires, ahead, one, frame.bindings))
        if found and (
            unsure := [*view.data_problems(found), *map(view.bad_value, bad)] or ambiguity(view, ahead, solutions)
        ):
            return f"waits {place} for its data to be mended", unsure
        is_held = HELD in self._desires.wait_index.of(desire.iri) and view.is_present
        if is_held and (holds := Holds(view).of_task(desire, frame, pattern)):
            return f"waits {place} {RESERVED}", holds
        if not (task and pattern and found and frame.waiting_since) or found.solutions:
            return self._calls.delay(desire, task.call if task else None)
        since = datetime.fromisoformat(frame.waiting_since)
        steps = [view.no_match("It cannot go on yet", pattern, frame.bindings)]
        if (end := frame.end_of_wait(task)) != NEVER:
            late = end <= view.evaluation.now
            text = (
                "Its time ran out on {}, so the next run fails the step."
                if late
                else "If that has not changed by {}, the step fails."
            )
            steps.append(Step("timeout", text.format(self._wording.time(end))))
        return f"has been waiting {place} since {self._wording.time(since)}", steps
