"""Plans that the agent made itself, from the author's tasks. The record describes them as it does written ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bdi_engine.definition.model import Goal, Plan, Task
from bdi_engine.definition.outline import step_statements
from bdi_engine.definition.topics.learning import WITH
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.terms import RDF, RDFS, Term, literal, local_name, text_of
from bdi_engine.record.vocabulary import BDI, ENG


class Use(NamedTuple):
    """One step of a plan that the agent made: a use of one of the author's tasks."""

    task: Term  # as the author named it
    given: str = ""  # the pattern that binds its open arguments, with full IRIs
    written: bool = False  # it is a step of a written plan, and runs as it does there


def uses_in(graph: Graph, plan: Term) -> list[Use]:
    """Read the steps of a made plan from the graph, in order."""
    uses: list[Use] = []
    while graph.describe(step := _step(plan, len(uses))):
        task, given = graph.value(step, ENG.uses), graph.value(step, WITH)
        uses.append(Use(task or graph.value(step, ENG.takesOver) or "", text_of(given) if given else "", not task))
    return uses


def write_plan(graph: Graph, plan: Term, goal: Term, context: str, uses: Sequence[Use]) -> None:
    """Describe a new plan, or one that has grown."""
    steps = [_step(plan, place) for place in range(len(uses))]
    described = [(plan, RDF.type, BDI.Plan), (plan, BDI.addresses, goal)]
    described += [(plan, ENG.context, literal(context))] if context else []
    for step, use in zip(steps, uses, strict=True):
        described += [(step, RDF.type, BDI.Task), (step, ENG.takesOver if use.written else ENG.uses, use.task)]
        described += [(step, WITH, literal(use.given))] if use.given else []
        described += [(step, RDFS.label, label) for label in graph.objects(use.task, RDFS.label)]
    for subject, predicate, value in (*described, *step_statements(plan, steps)):
        if predicate in (BDI.endsWith, RDF.rest):
            graph.replace(subject, predicate, value)
        else:
            graph.add((subject, predicate, value))


def read_plan(graph: Graph, plan: Term, goal: Goal) -> Plan:
    """Read a made plan from the graph, with its tasks as this version of the goal defines them."""
    tasks = tuple(replace(step_of(goal, use), iri=_step(plan, place)) for place, use in enumerate(uses_in(graph, plan)))
    name, context = local_name(plan), graph.value(plan, ENG.context)
    return Plan(plan, name, name, None, goal.iri, Pattern(text_of(context or '""'), {}), None, 0, tasks, False)


def step_of(goal: Goal, use: Use) -> Task:
    """Return the task that a step runs, with the pattern that binds its open arguments."""
    if use.written:
        return next(task for plan in goal.plans for task in plan.tasks if task.iri == use.task)
    assert goal.learning
    task = next(task for task in goal.learning.tasks if task.iri == use.task)
    return replace(task, uses=task.iri, given=Pattern(use.given, {}) if use.given else None)


def _step(plan: Term, place: int) -> Term:
    return f"{plan[:-1]}-task-{place + 1}>"
