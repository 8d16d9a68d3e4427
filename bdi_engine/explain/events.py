"""The events of a store as plain data, worded from the record as it is when they are read."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.deliberation.broadcast import decision_of
from bdi_engine.desires.desires import Desires
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import text_of, time_text
from bdi_engine.record.event_log import Entry, EventKind


@dataclass(frozen=True)
class Event:
    """Something that was committed."""

    kind: EventKind
    data: dict[str, Any]
    at: str
    cursor: str  # give it as `after` to go on with the next event


def events_after(desires: Desires, cursor: str) -> Iterator[Event]:
    prefixes = desires.record.prefixes()
    for entry in desires.record.events.after(cursor):
        yield Event(entry.kind, _data(desires, entry, prefixes), time_text(entry.row.at), entry.cursor)


def _data(desires: Desires, entry: Entry, prefixes: dict[str, str]) -> dict[str, Any]:
    journal = desires.record.journal
    match entry.kind:
        case "loaded":
            loaded = Loaded(journal.world_states[entry.node].source, **entry.detail)
            return {**asdict(loaded), "state": text_of(entry.node), "message": str(loaded)}
        case "desire":
            desire, row = desires.get(entry.node), journal.desires[entry.node]
            begun = (one for one in journal.intentions.where(desire=row.iri) if number_of(one.iri) <= entry.row.begun)
            last = max(begun, key=lambda intention: number_of(intention.iri), default=None)
            return {
                "desire": text_of(row.iri),
                "goal": desire.goal.label,
                "things": [shorten(thing, prefixes) for thing in desire.things],
                "status": entry.detail,
                "plan": desires.versions.plan(last.version, row.goal, last.plan).label if last else None,
                "outcome": row.outcome if row.status == entry.detail else None,
            }
        case "call":
            call = journal.actions[entry.node]
            arguments = call.arguments.read() if call.arguments else {}
            return {
                "call": text_of(call.iri),
                "desire": text_of(journal.intentions[journal.executions[call.execution].intention].desire),
                "action": call.called,
                "arguments": {name: value and text_of(value) for name, value in arguments.items()},
                "key": call.key,
                "outcome": entry.detail,
            }
        case _:
            return asdict(decision_of(desires.record, desires.versions, entry, "other"))
