"""What an agent file says about exploring and habits."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bdi_engine.definition.grammar import GOAL, TASK, Property, Value
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.terms import FALSE, Term, local_name
from bdi_engine.record.vocabulary import ENG

if TYPE_CHECKING:
    from bdi_engine.definition.faults import Faults
    from bdi_engine.definition.nodes import Nodes
    from bdi_engine.definition.source_nodes import Node, SourceNodes
    from bdi_engine.rdf.patterns.values import Duration

WITH = ENG["with"]
CASE = "?case"
WAIT, STOP, AGAIN = "wait", "stop", "again"

_SETTINGS = {
    ENG.mostSteps: Property((GOAL,), Value.WHOLE_NUMBER, bounds=(1, 100)),
    ENG.exploringTemperature: Property((GOAL,), Value.NUMBER, bounds=(0, 1)),
    ENG.trustedAbove: Property((GOAL,), Value.NUMBER, bounds=(0, 0.7)),
    ENG.learns: Property((GOAL,), Value.FLAG),
    ENG.cases: Property((GOAL,), Value.PATTERN),
    ENG.stepRetries: Property((GOAL,), Value.WHOLE_NUMBER, bounds=(0, 10)),
    ENG.retryAfter: Property((GOAL,), Value.DURATION),
}
KINDS: tuple[Term, ...] = ()
PROPERTIES: dict[Term, Property] = {
    **_SETTINGS,
    ENG.open: Property((TASK,), Value.VARIABLES),
    ENG.uses: Property((TASK,), Value.NODE),
    WITH: Property((TASK,), Value.PATTERN),
}


@dataclass(frozen=True, eq=False)
class Learning:
    """The settings by which a goal with eng:mayUse is explored, learned and repaired."""

    most_steps: int
    temperature: float
    threshold: float
    learns: bool
    cases: Pattern | None
    retries: int
    retry_after: Duration | None


def check(outline: SourceNodes, faults: Faults) -> None:
    for goal in outline.of_kind(GOAL):
        for fault in _goal_faults(goal, outline):
            faults.add(goal.place(), fault)
    for task in outline.of_kind(TASK):
        for fault in _task_faults(task, outline):
            faults.add(task.place(), fault)


def build(nodes: Nodes, goal: Term) -> Learning:
    return Learning(
        most_steps=int(nodes.number(goal, ENG.mostSteps, 20)),
        temperature=nodes.number(goal, ENG.exploringTemperature, 0.2),
        threshold=nodes.number(goal, ENG.trustedAbove, 0.5),
        learns=nodes.one(goal, ENG.learns) != FALSE,
        cases=nodes.parsed(Pattern, goal, ENG.cases),
        retries=int(nodes.number(goal, ENG.stepRetries, 1)),
        retry_after=nodes.duration(goal, ENG.retryAfter),
    )


def _goal_faults(goal: Node, outline: SourceNodes) -> Iterator[str]:
    if ENG.mayUse not in goal.said:
        for setting in sorted(_SETTINGS.keys() & goal.said.keys()):
            yield f"eng:{local_name(setting)} would have no effect, for the goal has no eng:mayUse"
        return
    if ENG.achieved not in goal.said:
        yield "it has eng:mayUse but no eng:achieved, so nothing would tell a model when to stop"
    taken = {WAIT: "the choice to wait", STOP: "the choice to give up", AGAIN: "the choice to try again"}
    for term in goal.values(ENG.mayUse):
        name, shown, task = local_name(term).casefold(), goal.source.show(term), outline.nodes.get(term)
        if task and ENG.uses in task.said:
            yield f"eng:mayUse names {shown}, which has eng:uses. Name the task that it uses"
        elif name in taken:
            yield f"a model chooses tasks by local name, and that of {shown} also names {taken[name]}. Rename it"
        taken[name] = shown


def _task_faults(task: Node, outline: SourceNodes) -> Iterator[str]:
    for undo in filter(None, map(outline.nodes.get, task.values(ENG.undo))):
        if ENG.uses in undo.said or ENG.open in undo.said:
            yield "its eng:undo has eng:uses or eng:open, but an undo runs with the values of the task that it undoes"
    if ENG.uses not in task.said:
        if WITH in task.said:
            yield "eng:with gives values to the task that eng:uses names, and there is none"
        return
    for other in sorted(predicate for predicate in task.said if predicate in ENG and predicate not in (ENG.uses, WITH)):
        yield f"a step with eng:uses takes only eng:with. Put eng:{local_name(other)} on the task that it uses"
    for used in filter(None, map(outline.nodes.get, task.values(ENG.uses))):
        if ENG.uses in used.said:
            yield f"eng:uses names {task.source.show(used.term)}, which has eng:uses itself"
