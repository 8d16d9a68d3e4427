"""How far back the beliefs are whole. Before that time, pruning has left only some."""

from datetime import datetime

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.record import Record


def horizon_of(record: Record) -> datetime | None:
    return datetime.fromisoformat(record.header["pruned"]) if "pruned" in record.header else None


def move_horizon(record: Record, time: datetime) -> None:
    record.header["pruned"] = max(time, horizon_of(record) or time).isoformat()


def check_not_pruned(record: Record, time: datetime | None, refusal: str) -> None:
    if time and (horizon := horizon_of(record)) and time < horizon:
        raise InputError(
            f"The history before {time_text(horizon)} has been pruned, so {refusal} {time_text(time)}. "
            "Give a later time, or restore an older backup into a new store."
        )
