"""Finds the bad values that calls would be given.

An intention keeps the values that it has read. So they are checked when a pattern binds them, while mending the data
can still help.
"""

from collections.abc import Iterable, Mapping

from bdi_engine.definition.actions import Action
from bdi_engine.definition.model import Task
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import BadValue, Matches, Solution, bad_values
from bdi_engine.rdf.patterns.scope import Bindings, Doubt
from bdi_engine.rdf.patterns.values import is_unfit
from bdi_engine.rdf.terms import json_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


def bad_arguments(
    desires: Desires, desire: Desire, tasks: Iterable[Task], solution: Solution, actions: Mapping[str, Action]
) -> list[BadValue]:
    """Report and return the solution's bad values that these tasks, their subgoals or their undos would pass on."""
    suspects = _suspects(desire, solution)
    if not suspects:
        return []
    version = desire.progress.version if desire.progress else desires.version_of(desire)
    within = desires.versions[version or desires.record.header["definition"]].tasks_within(tasks)
    called = [actions[t.call] for task in within for t in (task, task.undo) if t and t.call and t.call in actions]
    parameters = ((action.parameter(name), term) for action in called for name, term in suspects.items())
    terms = tuple(term for parameter, term in parameters if parameter and parameter.cannot_take(term))
    bad = bad_values((*solution.statements, Doubt(terms)))
    desires.log.bad_values.update(dict.fromkeys(bad, desire.goal))
    return bad


def held_for(record: Record, desire: Desire, found: Matches) -> list[BadValue]:
    """Return the values of these solutions that the last run reported for the desire's goal. Needs no action's code."""
    terms = {term for solution in found.solutions for term in _suspects(desire, solution).values()}
    stored = record.index.value(ENG.lastRun, ENG.badValues) if terms else None
    reported = [BadValue(*row[:3]) for row in (json_of(stored) if stored else ()) if row[3] == desire.goal.iri]
    read: set[object] = {statement for solution in found.solutions for statement in solution.statements}
    return [bad for bad in reported if bad.value in terms and (bad in read or not bad.subject)]


def _suspects(desire: Desire, solution: Solution) -> Bindings:
    kept = desire.progress.bindings if desire.progress else ()
    return {n: term for n, term in solution.bindings.items() if term[0] == '"' and is_unfit(term) and n not in kept}
