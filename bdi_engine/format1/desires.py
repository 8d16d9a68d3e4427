"""Turns the state of format 1's desires, and the entries for them in its index graph and header, into rows."""

from collections.abc import Iterator

import msgspec

from bdi_engine.desires.approval_checks import approvals_over, reported_after
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.proposals import covered_by, plan_proposal, read_so_far, statements_in, task_proposal
from bdi_engine.desires.ranks import NO_DEADLINE
from bdi_engine.desires.reasons import furthest_obstacle
from bdi_engine.desires.wait_index import TURN
from bdi_engine.errors import RecordError
from bdi_engine.format1.old_store import OldStore, name_in
from bdi_engine.intentions.machine import Event, Pause
from bdi_engine.intentions.recording import obstacle_of
from bdi_engine.journal import columns
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import (
    BadValueRow,
    DesireAliasRow,
    DesireStateRow,
    Frame,
    LineageRow,
    OvertakenRow,
    RankRow,
    RecurrenceRow,
    SubscribedValueRow,
    SubscriptionRow,
    WaitingTaskRow,
)
from bdi_engine.rdf.equality import has_datatype
from bdi_engine.rdf.patterns.pattern import Solution, by_text
from bdi_engine.rdf.terms import Term, json_of
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG, Status


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal. `finish` must follow."""
    for desire, _, state in list(old.record.match(None, ENG.state, None)):
        old.record.remove((desire, ENG.state, state))
        try:
            _convert_state(journal, desire, json_of(state))
        except (ValueError, TypeError) as error:
            raise RecordError(f"The record is broken at {desire}: {error}.") from None
    for name in (*Status, "settled"):
        old.take(None, ENG[f"rank/{name}"])
    for first, _, latest in old.take(None, ENG.latest):
        journal.recurrences.put(RecurrenceRow(first, latest))
    for alias, _, first in list(old.index.match(None, ENG.standsFor, None)):
        if alias.startswith(f"<{journal.namespace}desire-"):
            old.index.remove((alias, ENG.standsFor, first))
            journal.desire_aliases.put(DesireAliasRow(alias, first))

    old.header["marks"] = {name_in(label): count for label, count in old.header.get("marks", {}).items()}
    for desire, _, label in old.take(None, ENG.waitsFor):
        journal.subscriptions.put(SubscriptionRow(desire, name_in(label)))
    for desire, _, value in old.take(None, ENG.waitsWith):
        journal.subscribed_values.put(SubscribedValueRow(desire, value))
    for label, (version, goal, plan, step, is_undo, given) in old.header.pop("waits", {}).items():
        journal.waiting_tasks.put(WaitingTaskRow(name_in(label), version, goal, plan, step, is_undo, tuple(given)))

    for _, _, values in old.take(ENG.lastRun, ENG.badValues):
        for position, (subject, predicate, value, _) in enumerate(json_of(values)):
            journal.bad_values.put(BadValueRow(position, subject, predicate, value))
    for _, _, entry in old.take(ENG.overtaken, ENG.entry):
        action, subject, predicate, value, standing = json_of(entry)
        journal.overtaken.put(OvertakenRow(action, subject, predicate, value, tuple(standing)))
    for _, _, entry in old.take(ENG.lineage, ENG.entry):
        desire, value, *inputs = json_of(entry)
        journal.lineage.put(LineageRow(desire, value, tuple(inputs)))


def finish(old: OldStore, desires: Desires) -> None:
    """Rank the desires, and add what 0.1.0 did not keep: the equal forms of keys, and what approvals cover."""
    journal = desires.record.journal
    if not old.header.pop("values_indexed", False):
        typed = {row.desire for row in journal.desire_things if has_datatype(row.thing)}
        for row in map(journal.desires.__getitem__, typed):
            key = tuple(row.evidence.read()["key"])
            if row.iri == desires.record.node(f"desire-{digest(row.goal, *key)}"):
                desires.index.add(row.goal, key, row.iri)
        desires.drop_duplicates(typed)
    for iri in list(desires.wait_index.holders("doubt")):  # they waited for another's call, and now find out afresh
        desires.wait_index.relabel(iri, desires.wait_index.of(iri) - {"doubt"} | {TURN})
    listed = (status for status in Status if status is Status.FAILED or not status.ended)
    for desire in [desires.get(iri) for status in listed for iri in desires.with_status(status)]:
        if (frame := desire.frame) and not frame.approved and desire in dict(approvals_over(desires, desire)):
            # It keeps what it has read. Whatever else it comes to pass on is put to a person.
            read = {"calls": [], "values": frame.bindings, "statements": read_so_far(desires, frame)}
            frame.approved = sorted(covered_by(read))
        if desire.proposal and "statements" not in desire.proposal:
            desire.proposal = _renewed(desires, desire, desire.proposal)
    _add_reasons(desires)
    desires.save()


def _add_reasons(desires: Desires) -> None:
    journal, evaluation, reasons = desires.record.journal, desires.evaluation, desires.reasons
    for row in list(journal.desires):
        journal.desires.update(row.iri, status_reason=reasons.of_status(row.iri, Status(row.status), row.outcome))
        if row.status not in (Status.PENDING, Status.ACTIVE, Status.FAILED):
            continue
        desire, marks = desires.get(row.iri), desires.wait_index.of(row.iri)
        if desire.status is Status.FAILED:
            if desires.latest(desire.goal, desire.key) not in (None, desire) and not desire.goal.repeats:
                reasons.note_retried(row)
        elif TURN not in marks and desire.frame:
            pause = Pause(Event.DELEGATED if desire.frame.subgoal else Event.BLOCKED)
            reasons.note(desire, obstacle_of(desires, desire, pause))
        elif TURN not in marks:
            searched = [(plan, plan.context.solve(evaluation, desire.bindings)) for plan in desire.goal.plans]
            if desire.rejected or not any(found.solutions or found.doubts for _, found in searched):
                reasons.note(desire, furthest_obstacle(desire, searched, evaluation))


def _convert_state(journal: Journal, desire: Term, state: Json) -> None:
    if "urgency" in state:
        deadline = state.pop("deadline", None)
        rank = RankRow(desire, "", -state.pop("urgency"), NO_DEADLINE if deadline is None else deadline)
        journal.ranks.put(rank)
    if "progress" in state:
        state["frame"] = msgspec.convert(state.pop("progress"), Frame)
    fields = {name: columns.Json.of(v) if isinstance(v, dict | list | Frame) else v for name, v in state.items()}
    if fields:
        journal.desire_states.put(DesireStateRow(desire, **fields))  # type: ignore[arg-type]


def _renewed(desires: Desires, desire: Desire, old: Json) -> Json:
    """Return a proposal of 0.1.0, which lists no statements, as it would be made today.

    If anything has changed, it stays as it is. No approval of it then holds, and the next run makes a new one.
    """
    header, journal, word = desires.record.header, desires.record.journal, old.get("word")
    version = journal.versions[header["definition"]]
    if word and version.iri != journal.desires[desire.iri].version and version.at >= journal.answers[word].at:
        return old
    for call in old["calls"]:
        header.setdefault("actions", {}).setdefault(call["name"], {}).setdefault("takes", list(call["arguments"]))
    for new in _proposals(desires, desire, old):
        known = {f"?{name}": term for call in new["calls"] for name, term in call["arguments"].items()} | new["values"]
        is_same = new["calls"] == old["calls"] and all(known.get(n, term) == term for n, term in old["values"].items())
        if is_same and not (word and reported_after(desires, statements_in(new), word)):
            return {**new, "word": word} if word else new
    return old


def _proposals(desires: Desires, desire: Desire, old: Json) -> Iterator[Json]:
    """Yield what could be proposed now for the plan or the task of an old proposal."""
    if (frame := desire.frame) is None:
        for plan in (plan for plan in desire.goal.plans if plan.iri == old["plan"]):
            for solution in by_text(plan.context.solve(desires.evaluation, desire.bindings).solutions):
                yield plan_proposal(desires, desire, plan, old["option"], solution)
    elif (task := frame.task(desires.plan_of(desire))) and task.iri == old.get("task"):
        solutions = [Solution(frame.bindings, ())]
        if task.requires:
            solutions = by_text(task.requires.solve(desires.evaluation, frame.bindings).solutions)
        yield from (task_proposal(desires, desire, frame, task, solution, ()) for solution in solutions[:1])
