"""Turns format 1's timers, tallies, prefixes, namespaces and lost calls into rows."""

from datetime import datetime
from typing import Any

from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import BackgroundFormRow, LostCallRow, NamespaceRow, PrefixRow, TallyRow, TimerRow
from bdi_engine.rdf.terms import json_of, text_of
from bdi_engine.record.vocabulary import ENG


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal."""
    # A header that does not say which clock it runs on is judged by its last write: the real one gives fractions.
    old.header.setdefault("live", "." in old.header.get("clock", ""))
    _convert_lost_calls(old, journal)
    for key, new_key in (("callLog", "call_log"), ("callLogFile", "call_log_file")):
        if key in old.header:
            old.header[new_key] = old.header.pop(key)
    queue: Any
    for queue in ("beliefs", "desires", "unknown"):
        old.header.pop(f"agenda/{queue}", None)
        for _, _, hour in old.take(ENG[f"agenda/{queue}"], ENG.hour):
            for _, time, items in old.take(hour):
                due = datetime.fromisoformat(text_of(time).removeprefix(ENG.base_iri))
                for item in json_of(items):
                    journal.timers.put(TimerRow(queue, due, Json.of(item)))
    for subject, count, number in (*old.take(None, ENG.callsMade), *old.take(None, ENG.messages)):
        journal.tallies.put(TallyRow(subject, "calls" if count == ENG.callsMade else "messages", int(text_of(number))))
    for _, _, prefixes in old.take(ENG.store, ENG.agentPrefixes):
        for position, (name, base) in enumerate(json_of(prefixes).items()):
            journal.prefixes.put(PrefixRow("agent", position, name, base))
    for _, _, prefix in old.take(ENG.store, ENG.prefix):
        journal.prefixes.put(PrefixRow("load", *json_of(prefix)))
    for _, _, namespace in old.take(ENG.world, ENG.namespace):
        journal.namespaces.put(NamespaceRow(namespace))
    for statement, _, form in old.take(None, ENG.asGiven):
        journal.background_forms.put(BackgroundFormRow(statement, json_of(form)))


def _convert_lost_calls(old: OldStore, journal: Journal) -> None:
    """Each position and key was a node whose name ended in it. In version 0.1, a call's key was also its position."""
    failed = {node for node, _, _ in old.take(None, ENG.entry, ENG.failed)}
    keys = {position: key for position, _, key in old.take(None, ENG.idempotencyKey)}
    for position, _, _ in old.take(None, ENG.entry, ENG.lost):
        key = keys.get(position, position)
        journal.lost_calls.put(LostCallRow(position[-37:-1], key[-37:-1], key in failed))
