"""What a live agent tells its listeners, as plain data."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeAlias

from bdi_engine.beliefs.loading import Loaded
from bdi_engine.explain.run_report import RunReport

if TYPE_CHECKING:
    from bdi_engine.deliberation.decision import Decision

Event: TypeAlias = tuple[str, dict[str, Any]]


def load_events(loaded: Iterable[Loaded]) -> list[Event]:
    return [("loaded", {**asdict(each), "state": each.state.strip("<>"), "message": str(each)}) for each in loaded]


def run_events(report: RunReport) -> Iterator[Event]:
    return (("desire", dict(vars(desire))) for desire in report.desires)


def decision_event(decision: "Decision") -> Event:
    return ("decision", asdict(decision))


def problem_event(message: str) -> Event:
    return ("problem", {"message": message})
