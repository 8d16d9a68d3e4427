"""Intentions, their executions and their states in the record."""

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import beliefs_in
from bdi_engine.desires.reasons import BY_STATUS, Obstacle, Reason, other_thing
from bdi_engine.desires.wait_index import CALLING, RESUME
from bdi_engine.intentions.machine import Event, Pause, status_after, transition
from bdi_engine.journal import columns
from bdi_engine.journal.schema import ExecutionRow, IntentionRow, ReasonKind
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record

_KINDS: dict[Event | None, ReasonKind] = {
    Event.QUEUED: "queued",
    Event.BLOCKED: "waiting",
    Event.DELEGATED: "subgoal",
    Event.PROPOSED: "approval",
}


def move(desires: Desires, desire: Desire, event: Event, reason: str | None = None) -> None:
    """Apply an event to a desire and its intention, if it has one."""
    if desire.frame:
        transition(desire.frame, event, reason)
    if (status := status_after(desire, event)) is not desire.status:
        desires.set_status(desire, status)


def obstacle_of(desires: Desires, desire: Desire, pause: Pause) -> Obstacle:
    """Return what a desire that has just paused waits for."""
    frame = desire.frame
    if pause.hold:
        return Obstacle(Reason("held"), other_thing(desire, (end for each in pause.hold.lookups for end in each[::2])))
    if CALLING in pause.marks or RESUME in pause.marks:
        return Obstacle(Reason("call" if CALLING in pause.marks else "resume"))
    if not (kind := _KINDS.get(pause.event)):
        return Obstacle(BY_STATUS[desire.status])
    if not frame:
        plan = pause.options[0].plan.iri if pause.options else None
        return Obstacle(desires.reasons.at("context" if kind == "waiting" else kind, plan))
    task, things = frame.task(desires.plan_of(desire)), desires.get(frame.subgoal).things if frame.subgoal else ()
    return Obstacle(desires.reasons.at(kind, frame.plan, task.iri if task else None), other_thing(desire, things))


def begin_intention(
    record: Record, desire: Desire, plan: Plan, version: Term, process: Term, evidence: Json
) -> tuple[Term, Term]:
    """Record an intention and its execution, and return both.

    If the context matched no belief, the intention is supported by those that motivated the desire.
    """
    journal, now, stored = record.journal, record.now, columns.Json.of(evidence)
    intention, execution = record.new_node("intention"), record.new_node("execution")
    supports = tuple(beliefs_in(evidence)) or journal.desires[desire.iri].motives
    journal.intentions.put(IntentionRow(intention, desire.iri, plan.iri, version, process, stored, now, None, supports))
    journal.executions.put(ExecutionRow(execution, intention, plan.iri, now))
    return intention, execution


def end_intention(record: Record, intention: Term, execution: Term, outcome: str) -> None:
    process = record.shared_process("intention", "The intention has run its course.", None)
    record.journal.intentions.update(intention, end=record.now, ended_by=process, outcome=outcome)
    record.journal.executions.update(execution, end=record.now)
