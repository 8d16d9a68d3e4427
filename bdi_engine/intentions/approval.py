"""Holds a plan or a task back until a person has approved what it would do."""

from collections.abc import Collection, Iterator

from bdi_engine.definition.model import Task
from bdi_engine.desires.approval_checks import approvals_over, goes_beyond, replaced_since, still_approved
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.coverage import coverage_of
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.options import Applicable, find_options
from bdi_engine.desires.proposals import covered_by, plan_proposal, task_proposal
from bdi_engine.desires.triggers import awaiting_step
from bdi_engine.desires.wait_index import proposed
from bdi_engine.intentions.read_set import stale_writes
from bdi_engine.intentions.signals import Paused, TaskFailed
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, is_literal
from bdi_engine.record.vocabulary import Status

REJECTED = "a person rejected it"


def approve_plan(desires: Desires, desire: Desire, option: Applicable, marks: Collection[Term]) -> Json:
    """Return the proposal, with the `word` that approved it. Raises Paused until there is one."""
    return _approved(desires, desire, plan_proposal(desires, desire, option.plan, option.name, option.solution), marks)


def approve_task(
    desires: Desires, desire: Desire, frame: IntentionFrame, task: Task, found: Solution, *, required: bool
) -> None:
    """Return if a task needs no approval of its own, or has one. Raises Paused or TaskFailed otherwise.

    It needs one if that is `required`, or if it would act on what an earlier approval did not show.
    """
    plan, turn = desires.plan_of(desire), frame.turn
    over = approvals_over(desires, desire) if plan.needs_approval or desire.parents else []
    if required or any(goes_beyond(desires, desire, task, found, *approval) for approval in over):
        proposal = _task_proposal(desires, desire, task, found, over)
        if proposal["option"] in desire.rejected:
            raise TaskFailed(REJECTED)
        given = turn.approved if turn else {}
        if given.get("fingerprint") != proposal["fingerprint"]:
            given = _approved(desires, desire, proposal, [proposed(plan.iri), awaiting_step(desire.goal)])
            if turn:
                turn.approved = {part: given[part] for part in ("fingerprint", "word")}
        for member in (desire, *(member for member, _ in over)):
            assert member.frame
            member.frame.approved = sorted({*member.frame.approved, *covered_by(proposal)})
        if (evidence := {"part": "approval", "word": given["word"], "statements": []}) not in frame.evidence:
            frame.evidence.append(evidence)
    desire.proposal = None
    if desire.status is not Status.ACTIVE:
        desires.set_status(desire, Status.ACTIVE)


def must_start_over(desires: Desires, desire: Desire) -> bool:
    """Whether a plan has waited for approval of its first task, and what its context read has changed meanwhile.

    A task with a `waitFor` goes on, since the change may be the one that it waited for.
    """
    frame = desire.frame
    if not frame or desire.status is not Status.UNAPPROVED or desire.ending:
        return False
    if frame.step or frame.completed or frame.episode or frame.stalled or frame.unwinding:
        return False
    plan = desires.plan_of(desire)
    task, coverage = plan.tasks[0], coverage_of(plan, desire.goal.for_each)
    if task.wait_for or not task.needs_approval:
        return False

    def covered(values: Bindings) -> Bindings:
        steady = coverage.steady(values).items()
        return {name: normal_form(term) for name, term in steady if name in coverage.variables or not is_literal(term)}

    solutions = plan.context.solve(desires.evaluation, desire.bindings).solutions
    is_stale = any(stale_writes(desires.beliefs, frame, task, plan.tasks[1:] if task.call else ()))
    return is_stale or covered(frame.bindings) not in (covered(one.named) for one in solutions)


def proposal_is_outdated(desires: Desires, conditions: Conditions, desire: Desire) -> bool:
    """Return whether a change since the last run means that the next would not act on an approval of this proposal.

    It is False once a run has seen every change, so running the agent always leads to a proposal that can be answered.
    """
    stored = desire.proposal
    if not (stored and "statements" in stored and desires.beliefs.pending_changes.any):
        return False
    return not any(still_approved(desires, stored, fresh) for fresh in _proposals_now(desires, conditions, desire))


def _proposals_now(desires: Desires, conditions: Conditions, desire: Desire) -> Iterator[Json]:
    """Yield what a run could propose now: the next task of the intention or, if there is none, each option."""
    if (frame := desire.frame) is None:
        options = find_options(desires, conditions, desire)
        for option in () if options.unsure else options.applicable:
            yield plan_proposal(desires, desire, option.plan, option.name, option.solution)
    elif task := frame.task(desires.plan_of(desire)):
        solutions = [Solution(frame.bindings, ())]
        if task.requires:
            solutions = by_text(task.requires.solve(desires.evaluation, frame.bindings).solutions)
        if solutions:
            yield _task_proposal(desires, desire, task, solutions[0], approvals_over(desires, desire))


def _task_proposal(
    desires: Desires, desire: Desire, task: Task, found: Solution, approvals: list[tuple[Desire, Term]]
) -> Json:
    assert desire.frame
    replaced = [statement for approval in approvals for statement in replaced_since(desires, *approval)]
    return task_proposal(desires, desire, desire.frame, task, found, replaced)


def _approved(desires: Desires, desire: Desire, proposal: Json, marks: Collection[Term]) -> Json:
    """Return the proposal with the `word` that approves it. If there is none, store it and raise Paused."""
    earlier = desire.proposal or {}
    if "word" in earlier and still_approved(desires, earlier, proposal):
        return {**proposal, "word": earlier["word"]}
    desire.proposal = proposal
    desires.set_status(desire, Status.UNAPPROVED)
    raise Paused(marks)
