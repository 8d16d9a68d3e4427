"""Intentions, their executions and their states in the record."""

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import beliefs_in
from bdi_engine.intentions.machine import Event, status_after, transition
from bdi_engine.journal import columns
from bdi_engine.journal.schema import ExecutionRow, IntentionRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record


def move(desires: Desires, desire: Desire, event: Event, reason: str | None = None) -> None:
    """Apply an event to a desire and its intention, if it has one."""
    if desire.frame:
        transition(desire.frame, event, reason)
    if (status := status_after(desire, event)) is not desire.status:
        desires.set_status(desire, status)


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
