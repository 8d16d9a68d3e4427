"""Gives format 1's intentions their states, and updates how old evidence counts what it left out."""

from typing import Any

import msgspec

from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import Frame, State
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

_STATES = {
    Status.IN_DOUBT: State.IN_DOUBT,
    Status.UNAPPROVED: State.AWAITING_APPROVAL,
    Status.UNDECIDED: State.AWAITING_CHOICE,
    Status.UNCONFIRMED: State.UNCONFIRMED,
    Status.FAILED: State.ENDED,
}


def finish(old: OldStore, journal: Journal) -> None:
    """Convert these, once the journal has the record's rows."""
    old.header.pop("doubts", None)  # the first run reserves what calls in doubt are to change
    for state in list(journal.desire_states):
        if state.frame:
            frame = msgspec.json.decode(state.frame.encode(), type=Frame)
            frame.state = _state_of(journal, state.desire, frame)
            journal.desire_states.update(state.desire, frame=Json.of(frame))
    for table in map(journal.table, ("desires", "intentions", "actions")):
        for row in [row for row in table if '"all":' in (row.evidence or "")]:
            evidence = row.evidence.read()
            if sum(map(_count_left_out, evidence if isinstance(evidence, list) else [evidence])):
                table.update(row.iri, evidence=Json.of(evidence))


def _state_of(journal: Journal, desire: Term, frame: Frame) -> State:
    paused = State.AWAITING_SUBGOAL if frame.subgoal else State.WAITING
    return State.IN_DOUBT if frame.call else _STATES.get(Status(journal.desires[desire].status), paused)


def _count_left_out(evidence: dict[str, Any]) -> bool:
    """Add `left_out` to evidence that has a total instead, as `own` or `all`. Return whether any was left out."""
    total = evidence.get("own", evidence["all"]) if "all" in evidence else 0
    if is_cut := total > len(evidence["statements"]):
        evidence["left_out"] = total - len(evidence["statements"])
    return is_cut
