"""The two ways in which a task does not complete."""

from collections.abc import Collection

from bdi_engine.desires.desire import Json
from bdi_engine.rdf.terms import Term


class Paused(Exception):
    """The intention goes on when a change finds these marks and values."""

    def __init__(self, marks: Collection[Term] = (), values: Collection[Term] = ()) -> None:
        self.marks = marks
        self.values = values


class TaskFailed(Exception):
    def __init__(self, reason: str, stop: Json | None = None) -> None:
        self.reason = reason
        self.stop = stop
