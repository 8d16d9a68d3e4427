"""Turns the entries that format 1 kept for beliefs, in its index graph and header, into rows."""

from datetime import datetime

from bdi_engine.beliefs.belief_base import background_key
from bdi_engine.beliefs.inference.doubts import Entry
from bdi_engine.beliefs.inference.truth_maintenance import rules_at
from bdi_engine.desires.desires import Desires
from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import (
    ConflictRow,
    IllFormedRow,
    LiveRow,
    PendingChangeRow,
    PropertyRow,
    RuleChangeRow,
)
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.values import is_bad
from bdi_engine.rdf.terms import json_of
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import BACKGROUND, ENG


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal."""
    _convert_live_beliefs(old, journal)
    _convert_world(old, journal)
    _convert_inference(old, journal)
    # The hubs are built anew when they are next needed.
    old.header.pop("crowds", None)
    old.take(ENG.crowds)
    for kind in ("to", "from", "crowd"):
        old.take_under(kind)


def finish(old: OldStore, desires: Desires) -> None:
    """Work out what format 1 did not store: the forms of the world's literals, and before 0.2.0 what is unknown."""
    beliefs, record = desires.beliefs, desires.record
    beliefs.current.store_forms(record.world.match(None, None, None))
    if not old.header.pop("unknowns", False) and record.journal.rule_changes:
        beliefs.inference.set_rules(rules_at(record, None))
        beliefs.settle()


def _convert_live_beliefs(old: OldStore, journal: Journal) -> None:
    """Each subject listed its live beliefs by source. A busy one also had an entry for each live statement."""
    busy = {subject for subject, _, _ in old.take(None, ENG.isBusy)}
    by_statement, sources = set(old.take_under("key")), ENG["source/"][:-1]
    for subject, source, belief in [
        entry for entry in old.index.match(None, None, None) if entry[1].startswith(sources)
    ]:
        old.index.remove((subject, source, belief))
        if subject not in busy:
            journal.live.put(LiveRow(subject, "", "", belief, source))
            continue
        for s, p, o in old.statements(belief):
            if s == subject and (digest(s, p), ENG[f"key/{digest(o)}"], belief) in by_statement:
                journal.live.put(LiveRow(s, p, o, belief, source))


def _convert_world(old: OldStore, journal: Journal) -> None:
    for _, _, predicate in old.take(ENG.world, ENG.uses):
        journal.world_properties.put(PropertyRow(predicate))
    for _, predicate, subject in old.take(ENG.conflicts):
        journal.conflicts.put(ConflictRow(predicate, subject))
    old.header.pop("respelt", None)
    given = [row for _, _, rows in old.record.match(None, ENG.asGiven, None) for row in json_of(rows)]
    given += [s for s in old.statements(BACKGROUND) if background_key(s) in journal.background_forms]
    for _, predicate, *_ in given:
        journal.respelt_properties.put(PropertyRow(predicate))
    if old.header.pop("news", None) == "everything":
        old.header["match_everything"] = True
    batches = sorted(json_of(batch) for _, _, batch in old.take(ENG.news, ENG.batch))
    for number, ((s, p, o), added) in enumerate((change for _, batch in batches for change in batch), 1):
        journal.pending_changes.put(PendingChangeRow(number, s, p, o, added))


def _convert_inference(old: OldStore, journal: Journal) -> None:
    for number, (since, version) in enumerate(old.header.pop("rules", ()), 1):
        journal.rule_changes.put(RuleChangeRow(number, datetime.fromisoformat(since), version))
    old.take(ENG.rules, ENG.doubt)  # before 0.2.0 doubts had no conclusions; `finish` finds them again
    for _, _, stored in old.take(ENG.rules, ENG.unknown):
        rule, values, causes, *statements = json_of(stored)
        premises, conclusions = (tuple(map(tuple, each)) for each in statements)
        entry = Entry(rule, tuple(map(tuple, values)), tuple(map(BadValue._make, causes)), premises, conclusions)
        journal.doubts.put(entry.row)
    # Only later stores listed these, so they are looked for.
    old.header.pop("ill_formed", None)
    old.take(ENG.illFormed)
    for subject, predicate, value in old.statements(None):
        if value[0] == '"' and is_bad(value):
            journal.ill_formed.put(IllFormedRow(predicate, subject))
