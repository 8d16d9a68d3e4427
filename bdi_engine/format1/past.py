"""Turns format 1's log of agent files into rows, and works out the files from before 0.2.0 began that log."""

import json
from collections.abc import Collection
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from bdi_engine.beliefs.past_definitions import background_before
from bdi_engine.definition.building import Dialect
from bdi_engine.definition.digest import version_of
from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import BackgroundChangeRow, DefinitionChangeRow
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import RDF, Term, Triple, json_of, text_of
from bdi_engine.record.mapping import span_of
from bdi_engine.record.vocabulary import BACKGROUND, BDI, ENG

_Period = tuple[datetime, Term, bool]  # its start, its version, and whether that is known to have lasted


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal. It needs the header's `rules`, and the forms' rows."""
    old.header.get("counts", {}).pop("definition-change", None)
    # Each entry has a change's number, its time, and the version before it.
    logged = sorted(json_of(entry) for _, _, entry in old.take(ENG.store, ENG.definitionChange))
    unlogged, *versions = *(previous for _, _, previous in logged), old.header.get("definition", "")
    periods = _periods(old, unlogged, logged[0][1] if logged else None) if unlogged else []
    for (number, since, _), version in zip(logged, versions, strict=True):
        journal.definition_changes.put(DefinitionChangeRow(len(periods) + number, _time(since), version))
    for _, _, entry in old.take(ENG.store, ENG.backgroundChange):
        number, was_there, statements = json_of(entry)
        for s, p, o in statements:
            journal.background_changes.put(BackgroundChangeRow(len(periods) + number, s, p, o, not was_there))
    background = background_before(journal, old.statements(BACKGROUND), journal.definition_changes.all_keys())
    home = journal.database.file.parent.parent if journal.database.file else Path.cwd()
    for number, (since, version, is_known) in enumerate(periods, 1):
        is_kept = version == unlogged or _had_background(old.record, version, background, home)
        journal.definition_changes.put(DefinitionChangeRow(number, since, version, is_known, is_kept))


def _periods(old: OldStore, last: Term, log_began: str | None) -> list[_Period]:
    """Return the periods before the log began, by when each version was seen in use. `last` was in force then."""
    record, end, seen = old.record, _time(log_began or old.header["clock"]), []
    for version in record.subjects(RDF.type, ENG.Definition):
        kinds = {user: record.value(user, RDF.type) for user in record.subjects(ENG.definition, version)}
        order = max((number_of(user) for user, kind in kinds.items() if kind == BDI.Planning), default=0)
        users = (user for user, kind in kinds.items() if kind == BDI.Intention)
        intervals = [*record.objects(version, BDI.atTime)]
        intervals += (interval for user in users for interval in record.objects(user, BDI.hasValidity))
        times = {span_of(interval)[0] for interval in intervals}
        times.update(_time(since) for since, used in old.header.get("rules", ()) if used == version)
        seen += [(time, version == last, order, version) for time in times]
    uses = [(t, v) for t, is_last, _, v in sorted(seen) if t < end or not log_began or (is_last and t == end)]
    # If another version was seen after the last one, nothing tells when the last came back.
    came_back_unseen = not uses or uses[-1][1] != last
    periods = [(time, v, True) for n, (time, v) in enumerate(uses) if not n or v != uses[n - 1][1]]
    if came_back_unseen:
        periods = [*takewhile(lambda period: period[0] < end, periods)]
        periods += [*((time, version, False) for time, version in uses[-1:] if time < end), (end, last, True)]
    return periods


def _had_background(record: Graph, version: Term, background: Collection[Triple], home: Path) -> bool:
    """Return whether a version had this background. Its name is a digest of both, so a guess can be checked."""
    text, source = (text_of(record.value(version, predicate) or '""') for predicate in (ENG.text, ENG.source))
    kept = json.loads(text)
    dialects = [dialect and Dialect(*dialect) for dialect in kept["dialects"]]
    statements = {(s, p, o): dialects[number] for s, p, o, number in kept["statements"]}
    folder = (home / source).resolve().parent.as_uri()
    return bool(version_of(folder, statements, map(tuple, kept["shapes"]), background) == kept["version"])


_time = datetime.fromisoformat
