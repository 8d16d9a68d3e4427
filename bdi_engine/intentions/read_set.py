"""The functional values that an intention has read, so that it never overwrites one that has changed since."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.model import Task
from bdi_engine.desires.desire import IntentionFrame
from bdi_engine.desires.evidence import with_premises
from bdi_engine.intentions.effects import slot, values_in
from bdi_engine.journal.schema import Reading
from bdi_engine.rdf.patterns.pattern import Pattern, Solution
from bdi_engine.rdf.patterns.values import same_values
from bdi_engine.rdf.terms import Term


class Stale(NamedTuple):
    """A slot whose values have changed since the intention read them."""

    place: str
    was: list[Term]
    now: list[Term]


def reading(beliefs: Beliefs, pattern: Pattern, solution: Solution, bound_before: Iterable[str] = ()) -> Reading:
    """Return the functional values that a solution read, and the variables that it bound. Absence counts as a value."""
    functional = beliefs.current.functional
    asked = ((solution.bindings.get(s, s), p) for s, p in pattern.properties_read if p in functional)
    places = {slot(s, p) for s, p in asked if s[0] == "<"}
    places.update(slot(s, p) for s, p, _ in with_premises(beliefs, solution.statements) if p in functional)
    names = sorted(solution.named.keys() - set(bound_before))
    return {"names": names, "reads": {place: values_in(beliefs, place) for place in sorted(places)}}


def stale_writes(beliefs: Beliefs, frame: IntentionFrame, task: Task, later: Iterable[Task]) -> Iterator[Stale]:
    """Yield each slot that these tasks would write, and that has changed since the intention read it.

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
                    if not same_values(was, now):
                        yield Stale(place, was, now)


def note_own_writes(beliefs: Beliefs, frame: IntentionFrame, before: dict[str, list[Term]]) -> None:
    """Update the readings with the intention's own writes, so that those do not count as stale."""
    for found in frame.readings:
        for place, values in before.items():
            if place in found["reads"] and same_values(found["reads"][place], values):
                found["reads"][place] = values_in(beliefs, place)
