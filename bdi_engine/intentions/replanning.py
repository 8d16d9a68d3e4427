"""Moves an open intention to the current version of its plan, for `bdi retry --replan`. It repeats no standing call."""

from enum import StrEnum

from bdi_engine.definition.model import Plan
from bdi_engine.desires.approval_checks import acts
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.intentions.recording import begin_intention, end_intention
from bdi_engine.journal.schema import ChoiceRow
from bdi_engine.rdf.terms import Term

MOVED = "a person moved it to the new version"


class Way(StrEnum):
    """How an intention can move."""

    GO_ON = "go on from its present step under the new version"
    START_OVER = "start over under the new version"
    UNDO_AND_START_OVER = "undo its steps, and start over under the new version"


def change_to(desires: Desires, desire: Desire) -> str | None:
    """Return how the current version differs in the plan that an open intention follows, if it does."""
    frame, record = desire.frame, desires.record
    if not frame or frame.finished or frame.version == desires.versions.current_node or record.owns(frame.plan):
        return None
    if not desires.is_current(desire):
        return "its goal is gone"
    if not (new := _successor(desire, frame)):
        return "its plan is gone"
    return "its plan has changed" if _form(new) != _form(desires.plan_of(desire)) else None


def way_to_move(desires: Desires, desire: Desire) -> Way | str:
    """Return how an intention would move to the current version, or else why it cannot."""
    if not (frame := desire.frame) or not change_to(desires, desire):
        return "its plan is the same in the version that the agent last ran with"
    if not desires.is_current(desire):
        return "the new version lacks its goal"
    if frame.call or frame.unwinding or desire.ending:
        return "its call has no outcome yet" if frame.call else "it is being wound up"
    old, new = desires.plan_of(desire), _successor(desire, frame)
    tasks = [(old.tasks[done.step], done) for done in frame.completed if not done.is_undone]
    acted = [(task, done) for task, done in tasks if acts(task) or task.writes]
    subgoal_stands = frame.left_standing or bool(frame.subgoal and desires.get(frame.subgoal).has_standing_call)
    if not (acted or subgoal_stands):
        return Way.START_OVER
    if new and _begins_alike(old, new, frame):
        return Way.GO_ON
    if subgoal_stands or any(not task.undo and (done.standing or task.writes) for task, done in acted):
        return "it has done what it cannot undo, and the new version does not begin in the same way"
    return Way.UNDO_AND_START_OVER


def note_move(desires: Desires, frame: IntentionFrame, word: Term) -> None:
    """Record on an intention the answer that ends it."""
    intentions = desires.record.journal.intentions
    evidence = intentions[frame.intention].evidence
    intentions.update(frame.intention, evidence=evidence.of(evidence.read() | {"moved": word}))


def go_on(desires: Desires, desire: Desire, frame: IntentionFrame, word: Term) -> None:
    """Replace an intention with one for the current plan, which takes over its completed tasks."""
    record, old, new = desires.record, desires.plan_of(desire), _successor(desire, frame)
    assert new
    if _tasks(old)[frame.step : frame.step + 1] != _tasks(new)[frame.step : frame.step + 1]:
        frame.leave_task()
        known = frame.completed[-1].bindings_after
        frame.bindings = {name: term for name, term in frame.bindings.items() if name in known}
    evidence = record.journal.intentions[frame.intention].evidence.read()
    evidence = {name: part for name, part in evidence.items() if name not in ("approval", "moved")}
    end_intention(record, frame.intention, frame.execution, MOVED)
    process = record.new_process("intention", "A person asked for the plan to go on in its new version.", desire.iri)
    record.journal.choices.put(ChoiceRow(process, "person", answer=word))
    evidence["resumes"], frame.version = frame.intention, record.header["definition"]
    frame.intention, frame.execution = begin_intention(record, desire, new, frame.version, process, evidence)
    frame.lacks_approval, desire.proposal, desires.log.plans[desire.iri] = new.needs_approval, None, new


def _successor(desire: Desire, frame: IntentionFrame) -> Plan | None:
    return next((plan for plan in desire.goal.plans if plan.iri == frame.plan), None)


def _begins_alike(old: Plan, new: Plan, frame: IntentionFrame) -> bool:
    """Return whether all that an intention has read and done so far is what the new plan would have."""
    begun = frame.step + bool(frame.subgoal)
    reads_alike = old.context.normal_form == new.context.normal_form
    return reads_alike and not (frame.episode or frame.stalled) and _tasks(old)[:begun] == _tasks(new)[:begun]


def _tasks(plan: Plan) -> list[object]:
    return [task.normal_form for task in plan.tasks]


def _form(plan: Plan) -> list[object]:
    quorums = [(count, pattern and pattern.normal_form) for count, pattern in plan.quorums]
    return [plan.normal_form, plan.needs_approval, quorums]
