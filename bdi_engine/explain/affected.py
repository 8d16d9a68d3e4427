"""The open intentions that a new version of the agent file affects, for a dry run to list."""

from collections.abc import Iterator
from dataclasses import dataclass

from bdi_engine.definition.model import Goal
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.explain.commands import command, desire_argument
from bdi_engine.explain.english import sentence
from bdi_engine.explain.wording import Wording
from bdi_engine.intentions.replanning import Way, change_to, way_to_move
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import text_of
from bdi_engine.record.vocabulary import Status


@dataclass(frozen=True)
class Affected:
    """An open intention that began under another version."""

    desire: str  # its IRI
    goal: str  # the goal's label
    things: tuple[str, ...]  # as short names
    plan: str  # the label of the plan that it follows
    change: str  # such as "its plan has changed"
    can_move: bool  # by `retry` with `replan`
    text: str


def affected_intentions(desires: Desires) -> list[Affected]:
    """Return those whose plan has changed or gone, and those that a change to their goal's conditions ends."""
    if not desires.record.journal.definition_changes.get(2):
        return []
    wording, begun = Wording(desires.record, desires.evaluation.zone), set(Status) - {Status.PENDING}
    iris = sorted(iri for status in begun if not status.ended for iri in desires.with_status(status))
    found = [one for desire in map(desires.get, iris) if desire.frame for one in _affected(desires, wording, desire)]
    return sorted(found, key=lambda one: (one.goal, one.things))


def _affected(desires: Desires, wording: Wording, desire: Desire) -> Iterator[Affected]:
    assert desire.frame
    plan, way, earlier = desires.plan_of(desire), way_to_move(desires, desire), desires.versions[desire.frame.version]
    if desire.ending and _conditions(earlier.goals[desire.goal.iri]) != _conditions(desire.goal):
        change, then = "its goal's conditions have changed", f"It would end as {desire.ending}."
    elif not (change := change_to(desires, desire) or ""):
        return
    elif isinstance(way, Way):
        move = command("retry", desire_argument(desires.record, desire), "--replan").text
        then = f"It goes on as it began. After `{move}` it would {way}."
    else:
        then = f"It goes on as it began, and cannot be moved: {way}."
    title = f"{wording.aim(desire.goal, desire.key)}, in the plan {wording.title(plan)}"
    things = tuple(shorten(thing, wording.prefixes) for thing in desire.things)
    text = f"{sentence(f'{title}: {change}')} {then}"
    yield Affected(text_of(desire.iri), desire.goal.label, things, plan.label, change, isinstance(way, Way), text)


def _conditions(goal: Goal) -> list[object]:
    return [pattern and pattern.normal_form for pattern in (goal.when, goal.achieved)]
