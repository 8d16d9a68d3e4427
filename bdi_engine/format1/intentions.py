"""Turns format 1's list of values in doubt into rows, and updates how old evidence counts what it left out."""

from typing import Any

from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.columns import Json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import ClaimedSlotRow


def finish(old: OldStore, journal: Journal) -> None:
    """Convert these, once the journal has the record's rows."""
    for desire, slots in old.header.pop("doubts", {}).items():
        for slot in slots:
            journal.claimed_slots.put(ClaimedSlotRow(slot, desire))
    for table in map(journal.table, ("desires", "intentions", "actions")):
        for row in [row for row in table if '"all":' in (row.evidence or "")]:
            evidence = row.evidence.read()
            if sum(map(_count_left_out, evidence if isinstance(evidence, list) else [evidence])):
                table.update(row.iri, evidence=Json.of(evidence))


def _count_left_out(evidence: dict[str, Any]) -> bool:
    """Add `left_out` to evidence that has a total instead, as `own` or `all`. Return whether any was left out."""
    total = evidence.get("own", evidence["all"]) if "all" in evidence else 0
    if is_cut := total > len(evidence["statements"]):
        evidence["left_out"] = total - len(evidence["statements"])
    return is_cut
