"""The pruning horizon: the time before which `bdi prune` has left only some of the beliefs."""

from datetime import datetime

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import time_text
from bdi_engine.record.record import Record


def horizon_of(record: Record) -> datetime | None:
    return datetime.fromisoformat(record.header["pruned"]) if "pruned" in record.header else None


def move_horizon(record: Record, time: datetime) -> None:
    """Move the horizon forward to a time. It never moves back."""
    record.header["pruned"] = max(time, horizon_of(record) or time).isoformat()


def check_not_pruned(record: Record, time: datetime | None, refusal: str) -> None:
    """Raise InputError if a time is before the horizon. `refusal` says what cannot be done."""
    if time and (horizon := horizon_of(record)) and time < horizon:
        raise InputError(
            f"The history before {time_text(horizon)} has been pruned, so {refusal} {time_text(time)}. "
            "Give a later time, or restore an older backup into a new store."
        )
