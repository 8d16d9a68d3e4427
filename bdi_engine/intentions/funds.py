"""Finds the tests that an intention has made on the numbers which its next call is to take from.

They must hold again just before that call, whatever the plan has done since and whichever pattern made them.
"""

from collections.abc import Collection
from itertools import takewhile

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.intentions.history import Read, Written
from bdi_engine.intentions.read_set import differences
from bdi_engine.rdf.patterns.slicing import sources_of
from bdi_engine.rdf.sparql.tree import Atom, is_variable
from bdi_engine.rdf.terms import Term


def debited_properties(desires: Desires, desire: Desire) -> set[Term]:
    """Return what the current task takes from, or the tasks up to the next call. Nothing, unless it is to call."""
    frame, plan = desire.frame, desires.plan_of(desire)
    if not frame or frame.unwinding or frame.call or not ((task := frame.task(plan)) and task.call):
        return set()
    tasks = task, *takewhile(lambda later: not later.call, frame.tasks_ahead(plan)[1:])
    found = (differences(desires.beliefs, frame.readings, plan, each, frame.bindings) for each in tasks)
    return {place.split(" ")[1] for steps in found for place in steps if (amount(steps[place].step) or 0) < 0}


def funds_read(event: Read | Written, debited: Collection[Term]) -> Read | None:
    """Cut a reading down to its numbers of these properties and its tests on them. All other values are given."""
    if not (isinstance(event, Read) and event.is_in_scope):
        return None
    atoms = (one for one in event.pattern.tree.elements if isinstance(one, Atom) and one.predicate in debited)
    if not (numbers := {atom.value for atom in atoms if is_variable(atom.value)} - event.given.keys()):
        return None
    names = frozenset(numbers | event.pattern.computed)
    given = {name: term for name, term in event.values.items() if name not in names}
    return event._replace(pattern=sources_of(event.pattern, names, frozenset(given), frozenset()), given=given)
