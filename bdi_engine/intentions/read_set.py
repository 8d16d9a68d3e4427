"""The single values that an intention has read, so that it never overwrites one that has changed since.

A reading follows the intention's own writes, and no others. So what a task asserts, less the reading, is the difference
that it means to make.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC
from functools import lru_cache
from typing import NamedTuple

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.differences import differences_of
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import IntentionFrame
from bdi_engine.desires.evidence import with_premises
from bdi_engine.intentions.effects import Difference, is_one_number, slot, values_in
from bdi_engine.journal.schema import Reading
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.values import operate, same_values
from bdi_engine.rdf.terms import Term


class Stale(NamedTuple):
    """A slot whose values have changed since the intention read them."""

    place: str
    was: list[Term]
    now: list[Term]


def reading(
    beliefs: Beliefs, plan: Plan, pattern: Pattern, solution: Solution, bound_before: Iterable[str] = ()
) -> Reading:
    """Return the functional values that a solution read, and the variables that it bound. Absence counts as a value."""
    functional = beliefs.current.functional
    if replaced := _replaced_numbers(plan):
        functional = {*functional, *(predicate for _, predicate in replaced)}
    asked = ((solution.bindings.get(s, s), p) for s, p in pattern.properties_read if p in functional)
    places = {slot(s, p) for s, p in asked if s[0] == "<"}
    places.update(slot(s, p) for s, p, _ in with_premises(beliefs, solution.listed, of_groups=False) if p in functional)
    names = sorted(solution.named.keys() - set(bound_before))
    return {"names": names, "reads": {place: values_in(beliefs, place) for place in sorted(places)}}


@lru_cache(maxsize=1024)
def _replaced_numbers(plan: Plan) -> set[tuple[Task, Term]]:
    """Return each task and property for which a plan retracts a number, and asserts it again with a difference."""
    return {
        (task, str(atom.predicate))
        for task in plan.tasks_and_undos
        for atom in differences_of(plan, task)
        if task.retracts
        and any((atom.subject, atom.predicate) == (a.subject, a.predicate) for a in task.retracts.atoms)
    }


def differences(
    beliefs: Beliefs, readings: list[Reading], plan: Plan, task: Task, bindings: Bindings
) -> dict[str, Difference]:
    """Return what a task adds to numbers or takes from them, by slot."""
    found = {}
    for atom, base in differences_of(plan, task).items():
        predicate, new = bindings.get(name := str(atom.predicate), name), bindings.get(atom.value)
        if new and (predicate in beliefs.current.functional or (task, predicate) in _replaced_numbers(plan)):
            place = slot(bindings.get(atom.subject, atom.subject), predicate)
            for one in reversed(readings):
                if base in one["names"]:
                    if is_one_number(was := one["reads"].get(place, [])) and is_one_number([new]):
                        found[place] = Difference(was[0], operate("-", new, was[0], UTC))
                    break
    return found


def note_differences(readings: list[Reading], steps: Mapping[str, Difference]) -> None:
    """Update readings with the intention's own differences."""
    for found in readings:
        for place, (_, step) in steps.items():
            if is_one_number(values := found["reads"].get(place, [])):
                found["reads"][place] = [operate("+", values[0], step, UTC)]


def stale_writes(
    beliefs: Beliefs, frame: IntentionFrame, plan: Plan, task: Task, later: Iterable[Task]
) -> Iterator[Stale]:
    """Yield each slot that these tasks would write, other than by a difference, and that has changed since it was read.

    A slot is compared with the reading that the written variable came from, or else with the latest.

    Of `later` tasks only those values count that are worked out already, since a task may yet read the others afresh.
    """
    for each in (task, *later):
        for template in filter(None, (each.asserts, each.retracts)):
            for atom in template.atoms:
                subject, predicate = (frame.bindings.get(str(part), part) for part in (atom.subject, atom.predicate))
                place = slot(str(subject), str(predicate))
                readings = [found for found in reversed(frame.readings) if place in found["reads"]]
                source = next((found for found in readings if atom.value in found["names"]), None)
                if readings and (each is task or (source and atom.value in frame.bindings)):
                    was, now = (source or readings[0])["reads"][place], values_in(beliefs, place)
                    if not same_values(was, now) and not (
                        is_one_number(now) and place in differences(beliefs, frame.readings, plan, each, frame.bindings)
                    ):
                        yield Stale(place, was, now)


def note_own_writes(
    beliefs: Beliefs, frame: IntentionFrame, before: dict[str, list[Term]], steps: Mapping[str, Difference]
) -> None:
    """Update the readings with the intention's own writes, so that those do not count as stale."""
    for found in frame.readings:
        for place, values in before.items():
            if place in found["reads"] and place not in steps and same_values(found["reads"][place], values):
                found["reads"][place] = values_in(beliefs, place)
    note_differences(frame.readings, steps)
