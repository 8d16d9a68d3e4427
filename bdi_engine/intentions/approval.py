"""Holds a plan or a task back until a person has approved what it would do."""

from collections.abc import Collection

from bdi_engine.definition.model import Task
from bdi_engine.desires.approval_checks import approvals_over, goes_beyond, replaced_since, still_approved
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Applicable
from bdi_engine.desires.proposals import covered_by, plan_proposal, task_proposal
from bdi_engine.desires.triggers import stepless
from bdi_engine.desires.wait_index import proposed
from bdi_engine.intentions.signals import Paused, TaskFailed
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

REJECTED = "a person rejected it"


def approve_plan(desires: Desires, desire: Desire, option: Applicable, marks: Collection[Term]) -> Json:
    """Return the proposal, with the `word` that approved it. Raises Paused until there is one."""
    return _approved(desires, desire, plan_proposal(desires, desire, option.plan, option.name, option.solution), marks)


def approve_task(
    desires: Desires, desire: Desire, frame: IntentionFrame, task: Task, found: Solution, *, required: bool
) -> None:
    """Let a task act, if it needs no approval of its own or has one. Raises Paused or TaskFailed.

    It needs one if that is `required`, or if it would act on what an earlier approval did not show.
    """
    plan, turn = desires.plan_of(desire), frame.turn
    over = approvals_over(desires, desire) if plan.needs_approval or desire.parents else []
    if required or any(goes_beyond(desires, desire, task, found, *approval) for approval in over):
        replaced = [statement for approval in over for statement in replaced_since(desires, *approval)]
        proposal = task_proposal(desires, desire, frame, task, found, replaced)
        if proposal["option"] in desire.rejected:
            raise TaskFailed(REJECTED)
        given = turn.approved if turn else {}
        if given.get("fingerprint") != proposal["fingerprint"]:
            given = _approved(desires, desire, proposal, [proposed(plan.iri), stepless(desire.goal)])
            if turn:
                turn.approved = {part: given[part] for part in ("fingerprint", "word")}
        for member in (desire, *(member for member, _ in over)):
            assert member.frame
            member.frame.approved = sorted({*member.frame.approved, *covered_by(proposal)})
        if (evidence := {"part": "approval", "word": given["word"], "statements": []}) not in frame.evidence:
            frame.evidence.append(evidence)
    if desire.status is not Status.ACTIVE:
        desire.proposal = None
        desires.set_status(desire, Status.ACTIVE)


def _approved(desires: Desires, desire: Desire, proposal: Json, marks: Collection[Term]) -> Json:
    earlier = desire.proposal or {}
    if "word" in earlier and still_approved(desires, earlier, proposal):
        return {**proposal, "word": earlier["word"]}
    desire.proposal = proposal
    desires.set_status(desire, Status.UNAPPROVED)
    raise Paused(marks)
