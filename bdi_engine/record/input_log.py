"""Keeps the order in which things came to the agent from outside, and when it ran, so that a backtest can repeat it.

What came is in the record itself. The log holds no values, so an erasure finds nothing in it.
"""

from bdi_engine.journal.schema import InputKind, InputRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record

RUNS: tuple[InputKind, ...] = ("run", "awake", "busy")


def note_input(record: Record, kind: InputKind, node: Term | None = None) -> None:
    counts = record.header["counts"]
    changes, actions = counts.get("change", 0), counts.get("action", 0)
    record.journal.inputs.put(InputRow(record.count("input"), kind, record.now, changes, actions, node))


def note_run(record: Record, kind: InputKind, *, is_needed: bool) -> None:
    """Log that the agent is looking at the world, if it has new input. If it `is_needed`, a new time is enough."""
    last = record.journal.inputs.get(record.header["counts"].get("input", 0))
    if not last or last.kind not in RUNS or (is_needed and last.at < record.now):
        note_input(record, kind)
