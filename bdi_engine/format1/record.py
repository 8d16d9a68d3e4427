"""Turns format 1's timers, tallies, prefixes, namespaces and lost calls into rows."""

from datetime import datetime
from typing import Any

from bdi_engine.format1.index import old_header, take
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import BackgroundFormRow, LostCallRow, NamespaceRow, PrefixRow, TallyRow, TimerRow
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import json_of, text_of
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.vocabulary import ENG


def convert(index: Graph, rdf: ImportedRdf, journal: Journal) -> None:
    """Move these entries out of the index, and into the journal."""
    # A header that does not say which clock it runs on is judged by its last write: the real one gives fractions.
    old_header(journal).setdefault("live", "." in old_header(journal).get("clock", ""))
    _convert_lost_calls(index, journal)
    for old, new in (("callLog", "call_log"), ("callLogFile", "call_log_file")):
        if old in old_header(journal):
            old_header(journal)[new] = old_header(journal).pop(old)
    queue: Any
    for queue in ("beliefs", "desires", "unknown"):
        old_header(journal).pop(f"agenda/{queue}", None)
        for _, _, hour in take(index, ENG[f"agenda/{queue}"], ENG.hour):
            for _, time, items in take(index, hour):
                due = datetime.fromisoformat(text_of(time).removeprefix(ENG.base_iri))
                for item in json_of(items):
                    journal.timers.put(TimerRow(queue, due, Json.of(item)))
    for subject, _, number in take(index, None, ENG.callsMade):
        journal.tallies.put(TallyRow(subject, "calls", int(text_of(number))))
    for subject, _, number in take(index, None, ENG.messages):
        journal.tallies.put(TallyRow(subject, "messages", int(text_of(number))))
    for _, _, prefixes in take(index, ENG.store, ENG.agentPrefixes):
        for position, (name, base) in enumerate(json_of(prefixes).items()):
            journal.prefixes.put(PrefixRow("agent", position, name, base))
    for _, _, prefix in take(index, ENG.store, ENG.prefix):
        journal.prefixes.put(PrefixRow("load", *json_of(prefix)))
    for _, _, namespace in take(index, ENG.world, ENG.namespace):
        journal.namespaces.put(NamespaceRow(namespace))
    for statement, _, form in take(index, None, ENG.asGiven):
        journal.background_forms.put(BackgroundFormRow(statement, json_of(form)))


def _convert_lost_calls(index: Graph, journal: Journal) -> None:
    """Each position and key was a node whose name ended in it. In version 0.1, a call's key was also its position."""
    failed = {node for node, _, _ in take(index, None, ENG.entry, ENG.failed)}
    keys = {position: key for position, _, key in take(index, None, ENG.idempotencyKey)}
    for position, _, _ in take(index, None, ENG.entry, ENG.lost):
        key = keys.get(position, position)
        journal.lost_calls.put(LostCallRow(position[-37:-1], key[-37:-1], key in failed))
