"""Which changes can reopen a question that a model has left open, so that no other change costs it anything."""

from collections.abc import Iterable, Sequence
from itertools import product

from bdi_engine.attention.watch_keys import affected_keys
from bdi_engine.attention.workspace import Workspace
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.wait_index import CHANGE
from bdi_engine.journal.schema import WatchRow
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.terms import Term

_LOOK_UPS_PER_QUESTION = 200  # that cost as much as filling one workspace again


def watch(desires: Desires, desire: Desire, workspace: Workspace) -> None:
    """Index a waiting desire under the things whose changes could alter its question."""
    matched = (statement[0] for excerpt in workspace.matched for statement in excerpt.statements)
    showing = [desire.goal.iri] * bool(desire.goal.show)
    watches = desires.record.journal.watches
    watches.delete_where(desire=desire.iri)
    for thing in (*desire.things, *workspace.watched, *matched, *showing):
        watches.put(WatchRow(thing, desire.iri))


def reopened_by(desires: Desires, changes: Sequence[Delta | None]) -> Iterable[Term]:
    """The desires whose questions these changes may have altered. None stands for a change of everything."""
    wait_index, watches = desires.wait_index, desires.record.journal.watches
    deltas = [delta for delta in changes if delta is not None]
    if len(deltas) < len(changes) or sum(map(len, deltas)) > _LOOK_UPS_PER_QUESTION * wait_index.count(CHANGE):
        return list(wait_index.holders(CHANGE))
    statements = [triple for delta in deltas for added in (True, False) for triple in delta.triples(added=added)]
    things = affected_keys(desires.beliefs.hub_index, statements, desires.record.now.timestamp())
    both = desires.evaluation.over(Overlay(desires.evaluation.world, statements))
    for goal, delta, gains in product(desires.goals.values(), deltas, (True, False)):
        if any(True for pattern in goal.show for _ in pattern.seeds(both, delta, gains=gains)):
            things.add(goal.iri)
    found = {row.desire for thing in things for row in watches.where(thing=thing)}
    waiting = {iri for iri in found if CHANGE in wait_index.of(iri)}
    for iri in found - waiting:
        watches.delete_where(desire=iri)
    return waiting
