"""Rebuilds the earlier versions of an agent, which a backtest follows until the new one takes over."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from datetime import tzinfo
from typing import Any

from bdi_engine.backtest.work import Act
from bdi_engine.beliefs.past_definitions import background_before
from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import AgentFile
from bdi_engine.definition.reading import restore_definition
from bdi_engine.mind import Mind
from bdi_engine.rdf.patterns.own_functions import Functions
from bdi_engine.rdf.terms import Term


def recorded_files(old: Mind) -> Iterator[AgentFile]:
    """Yield the agent file of each change, in order. Its functions answer as they did then."""
    journal = old.journal
    changes = list(journal.definition_changes.ordered("number"))
    for place, change in enumerate(changes, 1):
        later = (each.number for each in changes[place:])
        background = background_before(journal, old.record.background.match(None, None, None), later)
        yield AgentFile(
            restore_definition(journal.versions[change.version].text),
            tuple(sorted(background)),
            (),
            (),
            functions=_RecordedFunctions(old.beliefs.functions.at(change.since)),
            code=f"recorded {change.number}",
        )


def recorded_runner(runner: ActionRunner, calls: Iterable[Act]) -> ActionRunner:
    """Return the new version's actions, with a stand-in for each that these calls gave other arguments.

    A store does not keep Python, and a backtest needs only the parameters.
    """
    taken: dict[str, set[str]] = {}
    for row in (call.row for call in calls):
        taken.setdefault(row.called or "", set()).update(row.arguments.read() if row.arguments else ())
    recorded = copy(runner)
    recorded.actions = dict(runner.actions)
    for name, parameters in taken.items():
        if name not in runner.actions or parameters != set(runner.actions[name].parameters):
            recorded.actions[name] = Action(name, _taking(parameters))
    return recorded


def _taking(parameters: Iterable[str]) -> Callable[..., None]:
    def stand_in() -> None: ...

    declared = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in sorted(parameters)]
    vars(stand_in)["__signature__"] = inspect.Signature(declared)
    return stand_in


class _RecordedFunctions(dict[str, Any]):
    """Has a function of every name, which gives the recorded results."""

    def __init__(self, call: Functions) -> None:
        self._call = call

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Callable[[tuple[Term, ...], tzinfo], Term | None]:
        return lambda arguments, zone: self._call(name, arguments, zone)
