"""Holds a plan or a task back until a person has approved what it would do."""

from collections.abc import Collection, Iterator

from bdi_engine.definition.model import Task
from bdi_engine.desires.approval_checks import acts, approvals_over, goes_beyond, replaced_since, still_approved
from bdi_engine.desires.arguments import passed_variables
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, IntentionFrame, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import shown_with
from bdi_engine.desires.options import Applicable, find_options
from bdi_engine.desires.proposals import covered_by, item_digest, plan_proposal, task_proposal
from bdi_engine.desires.triggers import awaiting_step
from bdi_engine.desires.wait_index import TURN, proposed
from bdi_engine.intentions.machine import Event, Failure, Interruption, Pause
from bdi_engine.intentions.quorums import approvals_of, quorums_of, task_quorums, with_approvals
from bdi_engine.intentions.staleness import Remedy, Review, is_shared_figure, review, served_by
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import Status

REJECTED = "a person rejected it"


def approve_plan(desires: Desires, desire: Desire, option: Applicable) -> Json | Pause:
    """Return the proposal, with the `word` that approved it, or a pause until there is one."""
    proposal = plan_proposal(desires, desire, option.plan, option.name, option.solution)
    return _approved(desires, desire, proposal, quorums_of([option.plan], option.solution.named), ())


def approve_task(
    desires: Desires, desire: Desire, frame: IntentionFrame, task: Task, found: Solution, stale: Json, *, required: bool
) -> Interruption | None:
    """Pause or fail a task, unless it needs no approval of its own, or has one.

    It needs one if that is `required`, or if it would act on what is `stale` or what an earlier approval did not show.
    """
    plan, turn = desires.plan_of(desire), frame.turn
    over = approvals_over(desires, desire) if plan.needs_approval or desire.parents else []
    has_changed = bool(stale) or any(goes_beyond(desires, desire, task, found, *approval) for approval in over)
    has_changed |= frame.lacks_approval and frame.undoing is None and bool(acts(task) or task.writes)
    if required or has_changed:
        proposal = _task_proposal(desires, desire, task, found, over, stale)
        if proposal["option"] in desire.rejected:
            return Failure(REJECTED)
        given = turn.approved if turn else {}
        if given.get("fingerprint") != proposal["fingerprint"]:
            # No mark finds a subgoal by what its parent read, so with stale values every run looks again.
            marks = [proposed(plan.iri), awaiting_step(desire.goal), *([TURN] if stale and desire.parents else [])]
            quorums = task_quorums(desires, desire, task, found.named, has_changed=has_changed)
            if isinstance(answer := _approved(desires, desire, proposal, quorums, marks), Pause):
                return answer
            given = answer
            if turn:
                turn.approved = {part: given[part] for part in ("fingerprint", "word")}
        for member in (desire, *(member for member, _ in over)):
            assert member.frame
            member.frame.approved = sorted({*member.frame.approved, *covered_by(proposal)})
        if (evidence := {"part": "approval", "word": given["word"], "statements": []}) not in frame.evidence:
            frame.evidence.append(evidence)
    else:
        desire.proposal = None
    return None


def stale_for(desires: Desires, desire: Desire) -> Json:
    """Return what a person must see before a task acts: the `values` no longer believed, and where a pattern `stop`s.

    It is empty if there is nothing. A subgoal's task acts on its parents' values as well as its own.
    """
    frame, values, stop = desire.frame, Json(), None
    if not (frame and (task := frame.task(desires.plan_of(desire))) and acts(task)):
        return {}
    for member in served_by(desires, desire):
        if (found := review(desires, member)).remedy is Remedy.ASK and not _was_shown(desires, member, found):
            values |= {name: list(terms) for name, terms in found.changes.items() if name not in values}
            stop = stop or found.stop or {}
    return {} if stop is None else {"values": values, "stop": stop}


def _was_shown(desires: Desires, desire: Desire, found: Review) -> bool:
    """Return whether a person has approved the current task in the knowledge of these changes."""
    assert desire.frame
    words = (part["word"] for part in desire.frame.evidence if part.get("part") == "approval")
    now = _stale_digest(desires, desire, {"values": found.changes, "stop": found.stop})
    shown = (shown_with(desires.record.journal, word).get("stale") for word in words if desire.frame.subgoal)
    return any(stale and _stale_digest(desires, desire, stale) == now for stale in shown)


def _stale_digest(desires: Desires, desire: Desire, stale: Json) -> str:
    """Digest the changes that an approval covers. A shared figure may move on without voiding it."""
    members, changes = list(served_by(desires, desire)), sorted(stale["values"].items())
    kept = (
        (name, new if new and not is_shared_figure(desires, members, name, [new]) else "-")
        for name, (_, new) in changes
    )
    return digest((stale["stop"] or {}).get("part", ""), *(item_digest(*item) for item in kept))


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
    elif (task := frame.task(desires.plan_of(desire))) and not _would_change(desires, desire):
        solutions = [Solution(frame.bindings, ())]
        if task.requires and not frame.subgoal:
            solutions = by_text(task.requires.solve(desires.evaluation, frame.bindings).solutions)
        if solutions:
            over, stale = approvals_over(desires, desire), stale_for(desires, desire)
            yield _task_proposal(desires, desire, task, solutions[0], over, stale)


def _task_proposal(
    desires: Desires, desire: Desire, task: Task, found: Solution, approvals: list[tuple[Desire, Term]], stale: Json
) -> Json:
    assert desire.frame
    replaced = [statement for approval in approvals for statement in replaced_since(desires, *approval)]
    if not stale:
        return task_proposal(desires, desire, desire.frame, task, found, replaced)
    also = _stale_digest(desires, desire, stale)
    return {**task_proposal(desires, desire, desire.frame, task, found, replaced, also), "stale": stale}


def _would_change(desires: Desires, desire: Desire) -> bool:
    """Return whether the next run would start an intention over, or give its task other arguments."""
    assert desire.frame
    arguments = passed_variables(desires, desire.frame.tasks_ahead(desires.plan_of(desire))[:1])
    return any(
        found.remedy is Remedy.START_OVER or (found.remedy is Remedy.RENEW and not arguments.isdisjoint(found.changes))
        for found in (review(desires, member) for member in served_by(desires, desire))
    )


def _approved(
    desires: Desires, desire: Desire, proposal: Json, quorums: list[Json], marks: Collection[Term]
) -> Json | Pause:
    """Return the proposal with the `word` that approves it. If there is none, store it and pause."""
    earlier, proposal = desire.proposal or {}, proposal | {"quorums": quorums} if quorums else proposal
    if (words := approvals_of(earlier)) and still_approved(desires, earlier, proposal):
        proposal = with_approvals(desires, proposal, words)
    if "word" in proposal:
        return proposal
    is_new = "word" in earlier or earlier.get("fingerprint") != proposal["fingerprint"]
    if is_new and desire.status is Status.UNAPPROVED:  # so no change of status tells of it
        desires.record.events.note("desire", desire.iri, desire.status)
    desire.proposal = proposal
    return Pause(Event.PROPOSED, marks)
