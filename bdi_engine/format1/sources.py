"""Turns the entries that format 1 kept for sources, amounts, goals and pushes into rows."""

import posixpath
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import convert as typed
from msgspec.structs import replace

from bdi_engine.beliefs.amount_changes import PENDING
from bdi_engine.beliefs.amount_effects import AmountEffects
from bdi_engine.beliefs.base_iris import AGENT_FILE, fingerprints
from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.beliefs.blank_identity import is_taken_up, key_entries, number_entries
from bdi_engine.beliefs.blank_keys import Keys
from bdi_engine.beliefs.report import Report
from bdi_engine.desires.desires import Desires
from bdi_engine.format1.old_store import OldStore, name_in
from bdi_engine.journal import schema as rows
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.blank_matching import BlankNodeDescriptions
from bdi_engine.rdf.formats import format_of
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple, json_of, text_of, time_of
from bdi_engine.record.vocabulary import BDI, ENG


def convert(old: OldStore, journal: Journal) -> None:
    """Move these entries from the old store to the journal."""
    names = _convert_sources(old, journal)
    _convert_identities(old, journal, names)
    _convert_amounts(old, journal)
    _convert_goals(old, journal)
    _find_load_times(old.record, journal)
    _find_overridden_properties(old, journal)
    for dataset, graphs in old.header.pop("pushed", {}).items():
        for graph, numbers in graphs.items():
            journal.pushes.put(rows.PushRow(dataset, graph, *numbers))
    for file in old.record.objects(old.header["definition"], ENG.source) if "definition" in old.header else ():
        old.header.setdefault("file", text_of(file))


def finish(old: OldStore, desires: Desires) -> None:
    """Work out what 0.1.0 did not keep: changes to amounts, and how to know blank nodes and renamed files."""
    record, beliefs = desires.record, desires.beliefs
    if record.header["counts"].get("action") and "amounts" not in record.header:
        _UnweighedEffects(record, beliefs.belief_base, beliefs.current.functional).catch_up()
    has_labels, has_fingerprints = "has_blank_nodes" in old.header, old.header.pop("things_indexed", False)
    for source in () if has_labels and has_fingerprints else beliefs.sources.all():
        live = beliefs.belief_base.live_from(source.key)
        said = [s for belief in live for s in belief.statements if belief.until.get(s, NEVER) > record.now]
        if not has_labels:
            _label_blank_nodes(beliefs, BlankNodeDescriptions(said))
        if not (has_fingerprints or source.name in record.journal.base_iris):
            _take_fingerprints(record.journal, source.name, said)


def _convert_sources(old: OldStore, journal: Journal) -> dict[Term, str]:
    """Convert the sources with their files and stale reports. Return their names, by their nodes in the index."""
    names = {ENG.store: AGENT_FILE}
    for key, _, summary in old.take(None, ENG.summary):
        fields = {name: value for name, value in json_of(summary).items() if value not in ("", None)}
        name = names[key] = fields["name"]
        fields.setdefault("files", [name] if format_of(Path(name)) else [])
        journal.sources.put(typed({**fields, "is_text": bool(old.take(key, ENG.readBy))}, rows.SourceRow))
    old.take(None, ENG.readFrom)
    for place, _, key in old.take(None, ENG.fileOf):
        journal.source_places.put(rows.SourcePlaceRow(name_in(place), names[key]))
    for key, _, path in old.take(None, ENG.loadedFile):
        if key in names:  # otherwise the file turned out to belong to another source
            journal.loaded_files.put(rows.LoadedFileRow(names[key], path))
    for mark in (ENG.overriddenIn, ENG.echoedBy):
        for belief, _, key in old.take(None, mark):
            journal.overridden.put(rows.OverriddenRow(belief, names[key], is_repeated=mark == ENG.echoedBy))
    for _, predicate, subject in old.take(ENG.erasedReports):
        journal.erased_reports.put(rows.ErasedReportRow(subject, predicate))
        journal.property_uses.put(rows.PropertyUseRow("overridden", predicate))
    return names


def _convert_identities(old: OldStore, journal: Journal, names: dict[Term, str]) -> None:
    """Convert what blank nodes and relative IRIs are known by."""
    for key, _, base in old.take(None, ENG.base):
        journal.base_iris.put(rows.BaseIriRow(names[key], base))
    for base, address in old.header.pop("renamed_files", {}).items():
        journal.renamed_files.put(rows.RenamedFileRow(address, base))
    for fingerprint, _, key in old.take_under("relative", ENG.standsFor):
        journal.fingerprints.put(rows.FingerprintRow(fingerprint, names[key]))
    kind: Any
    for kind in ("blank", "number"):
        for digest, _, label in old.take_under(kind, ENG.standsFor):
            journal.blank_labels.put(rows.BlankLabelRow(kind, digest, f"_:{name_in(label)}"))


def _convert_amounts(old: OldStore, journal: Journal) -> None:
    pending = ((PENDING, slot, change) for slot, _, change in old.take_under("amounts"))
    filed = ((statement, name_in(slot), change) for statement, slot, change in old.take_under("amounts-seen"))
    for filed_under, slot, change in (*pending, *filed):
        fields = {**json_of(change), "filed_under": filed_under, "slot": slot}
        journal.amount_changes.put(typed(fields, rows.AmountChangeRow))
    for slot, _, marks in old.take_under("amounts-since", ENG.entry):
        for mark in json_of(marks):
            journal.watermarks.put(rows.WatermarkRow(slot, *mark))
    for _, role, predicate in old.take(ENG.amounts):
        journal.property_uses.put(rows.PropertyUseRow("changed" if role == ENG.uses else "filed", predicate))


def _convert_goals(old: OldStore, journal: Journal) -> None:
    renamed, origins = (old.header.pop(name, {}) for name in ("goal_names", "goal_origins"))
    latest = {name: goal for goal, names in renamed.items() for name in names}
    for goal, _, order in old.take(None, ENG.keyOrder):
        lists = (tuple(each.get(goal, ())) for each in (renamed, origins))
        journal.goals.put(rows.GoalRow(goal, tuple(json_of(order)), latest.get(goal, goal), *lists))


def _find_load_times(record: Graph, journal: Journal) -> None:
    """Note when each load begins and ends reports, which format 1 found by reading all of a source's history."""
    sources = {}
    for state, _, start in record.match(None, ENG.validFrom, None):
        (sources[state],) = map(text_of, record.objects(state, ENG.source))
        journal.load_times.put(rows.LoadTimeRow(sources[state], time_of(start), state))
    for process, _, time in record.match(None, ENG.effectiveAt, None):
        for state in filter(sources.__contains__, record.objects(process, BDI.isTriggeredBy)):
            journal.load_times.put(rows.LoadTimeRow(sources[state], time_of(time), state))


def _find_overridden_properties(old: OldStore, journal: Journal) -> None:
    """Note the properties of all that effects have ended. A few too many do no harm."""
    endings = (each for link in (BDI.isSuppressedBy, BDI.isModifiedBy) for each in old.record.match(None, link, None))
    ended = {belief for belief, _, process in endings if old.record.value(process, ENG.overrides)}
    for predicate in {statement[1] for belief in ended for statement in old.statements(belief)}:
        journal.property_uses.put(rows.PropertyUseRow("overridden", predicate))


class _UnweighedEffects(AmountEffects):
    """0.1.0 believed a reported number over the agent's changes, so its source counts as having seen them."""

    def _change(self, action: Term, sequence: int, statement: Triple, old: Term) -> rows.AmountChangeRow:
        slot = statement[:2]
        later = (b for v, b in self._numbers(slot) if b.state.sequence > sequence and b.valid((*slot, v), b.start))
        seen_by = tuple(sorted({belief.state.source_key for belief in later}))
        return replace(super()._change(action, sequence, statement, old), seen_by=seen_by)


def _label_blank_nodes(beliefs: Beliefs, said: BlankNodeDescriptions) -> None:
    if not said.nodes:
        return
    record, keys = beliefs.record, Keys(beliefs.world, Report({}, snapshot=False))
    record.header["has_blank_nodes"] = True
    for node in sorted(said.nodes) if record.header["counts"].get("action") else ():
        if is_taken_up(record, beliefs.belief_base, node):
            for entry in (*key_entries(said, node, keys.of(said, node)), *number_entries(said, node)):
                record.journal.blank_labels.put(rows.BlankLabelRow(*entry, node))


def _take_fingerprints(journal: Journal, source: str, said: list[Triple]) -> None:
    if subjects := {subject[1:-1] for subject, _, _ in said if subject.startswith("<file:///")}:
        files = Counter(each.partition("#")[0] for each in sorted(subjects) if "#" in each)
        folder = posixpath.dirname(posixpath.commonprefix([*subjects]))
        for digest in fingerprints(said, files.most_common(1)[0][0] if files else f"{folder}/#"):
            journal.fingerprints.put(rows.FingerprintRow(digest, source))
