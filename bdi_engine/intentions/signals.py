"""The ways in which a task does not complete."""

from collections.abc import Collection

from bdi_engine.desires.desire import Json
from bdi_engine.rdf.terms import Term


class Paused(Exception):
    """The desire must wait. It goes on when a change finds these wake-up marks and values."""

    def __init__(self, marks: Collection[Term] = (), values: Collection[Term] = ()) -> None:
        self.marks = marks
        self.values = values


class TaskFailed(Exception):
    """The task has failed. `stop` says where its pattern did not match, if that was why."""

    def __init__(self, reason: str, stop: Json | None = None) -> None:
        self.reason = reason
        self.stop = stop


STARTED_OVER = "what it read changed while it waited"


class StartOver(TaskFailed):
    """The task must not act on what the intention has read. Its option is not at fault, and may be chosen again."""

    def __init__(self, changes: str, stop: Json | None) -> None:
        super().__init__(f"{STARTED_OVER}, so it started over: {changes}", stop)
