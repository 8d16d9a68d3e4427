"""Turns checked statements into the JSON that the store keeps, and that JSON into a `Definition`."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from bdi_engine.definition.model import Definition, Exploration, Goal, Plan, Quorum, Rule, Task
from bdi_engine.definition.nodes import Nodes
from bdi_engine.definition.topics import attention, controller, learning, messaging, speaker
from bdi_engine.rdf.patterns.pattern import Formula, Ordering, Pattern
from bdi_engine.rdf.patterns.schedules import SCHEDULED, ScheduledPattern
from bdi_engine.rdf.patterns.template import Template
from bdi_engine.rdf.terms import RDF, Term, Triple, text_of
from bdi_engine.record.vocabulary import BDI, ENG


class Dialect(NamedTuple):
    """The prefixes and base IRI with which a piece of SPARQL is read."""

    prefixes: dict[str, str]
    base: str | None


def serialise(
    version: str, prefixes: dict[str, str], statements: Mapping[Triple, Dialect | None], shapes: tuple[Triple, ...]
) -> str:
    """Return the JSON text of a definition, as the store keeps it."""
    dialects: list[Dialect | None] = []
    for triple in sorted(statements):
        if statements[triple] not in dialects:
            dialects.append(statements[triple])
    rows = [(*triple, dialects.index(statements[triple])) for triple in sorted(statements)]
    kept = {"version": version, "prefixes": prefixes, "dialects": dialects, "statements": rows, "shapes": shapes}
    return json.dumps(kept, ensure_ascii=False, separators=(",", ":"))


def build(stored: str) -> Definition:
    """Build the typed definition from its stored JSON text."""
    kept = json.loads(stored)
    nodes = _Builder(kept["statements"], kept["dialects"])
    agent = nodes.having(RDF.type, BDI.Agent)[0]
    return Definition(
        agent=agent,
        version=kept["version"],
        goals={goal: nodes.goal(goal) for goal in nodes.having(RDF.type, BDI.Goal)},
        rules=tuple(map(nodes.rule, nodes.having(RDF.type, ENG.Rule))),
        prefixes=kept["prefixes"],
        triples=tuple((s, p, o) for s, p, o, _ in kept["statements"]),
        shapes=tuple((s, p, o) for s, p, o in kept["shapes"]),
        stored=stored,
        attention=attention.build(nodes, agent),
        controller=controller.build(nodes, agent),
        messaging=messaging.build(nodes, agent),
        speaker=speaker.build(nodes, agent),
    )


def variables_in(text: str) -> list[str]:
    """Return the variables in a list such as an eng:forEach, each with a leading `?`."""
    return [re.sub(r"^\$", "?", word) for word in text.replace(",", " ").split()]


class _Builder(Nodes):
    """Builds goals, plans, tasks and rules from their nodes."""

    def __init__(self, rows: list[list[Any]], dialects: list[Any]) -> None:
        super().__init__(rows, dialects)
        self._tasks: dict[Term, Task] = {}

    def goal(self, node: Term) -> Goal:
        plans = [self._plan(plan, node) for plan in self.having(BDI.addresses, node)]
        for_each = tuple(variables_in(self.text(node, ENG.forEach) or ""))
        when = self.parsed(Pattern, node, ENG.when)
        if cron := self.text(node, ENG.schedule):
            for_each, when = for_each or (SCHEDULED,), ScheduledPattern(cron, when or Pattern("", {}))
        usable = list(map(self._task, self.values(node, ENG.mayUse)))
        return Goal(
            *self.named(node),
            for_each=for_each,
            when=when,
            achieved=self.parsed(Pattern, node, ENG.achieved),
            urgency=self.parsed(Formula, node, ENG.urgency),
            deadline=self.parsed(Formula, node, ENG.deadline),
            repeats=self.flag(node, ENG.repeats),
            guidance=self.text(node, ENG.guidance),
            show=self.all_parsed(Pattern, node, ENG.show),
            show_only=self.flag(node, ENG.showOnly),
            plans=tuple(sorted(plans, key=lambda plan: (-plan.priority, text_of(plan.iri)))),
            learning=self._exploration(node, for_each, usable) if usable else None,
            formerly=tuple(self.values(node, ENG.formerly)),
            distinct_from=tuple(self.values(node, ENG.distinctFrom)),
        )

    def rule(self, node: Term) -> Rule:
        (when,), (then,) = self.all_parsed(Pattern, node, ENG.when), self.all_parsed(Template, node, ENG.then)
        return Rule(*self.named(node), when=when, then=then)

    def _exploration(self, goal: Term, for_each: tuple[str, ...], usable: list[Task]) -> Exploration:
        tasks = tuple(sorted(usable, key=lambda task: task.name))
        return Exploration(**vars(learning.build(self, goal)), tasks=tasks, for_each=for_each)

    def _plan(self, node: Term, goal: Term) -> Plan:
        tasks, cell = [], self.one(node, ENG.tasks)
        while cell and (task := self.one(cell, RDF.first)):
            tasks.append(self._task(task))
            cell = self.one(cell, RDF.rest)
        return Plan(
            *self.named(node),
            goal=goal,
            context=self.parsed(Pattern, node, ENG.context) or Pattern("", {}),
            order_by=self.parsed(Ordering, node, ENG.orderBy),
            priority=self.number(node, ENG.priority, 0),
            tasks=tuple(tasks),
            needs_approval=self._needs_approval(node),
            quorum=self._quorum(node),
        )

    def _needs_approval(self, node: Term) -> bool:
        return self.flag(node, ENG.needsApproval) or bool(self.one(node, ENG.approvals) or self.one(node, ENG.approver))

    def _quorum(self, node: Term) -> Quorum | None:
        quorum = Quorum(int(self.number(node, ENG.approvals, 1)), self.parsed(Pattern, node, ENG.approver))
        return quorum if quorum.approvals > 1 or quorum.approver else None

    def _task(self, node: Term) -> Task:
        if used := self.one(node, ENG.uses):
            return replace(self._task(used), iri=node, uses=used, given=self.parsed(Pattern, node, learning.WITH))
        if node not in self._tasks:
            undo = self.one(node, ENG.undo)
            self._tasks[node] = Task(
                *self.named(node),
                wait_for=self.parsed(Pattern, node, ENG.waitFor),
                timeout=self.duration(node, ENG.timeout),
                requires=self.parsed(Pattern, node, ENG.requires),
                subgoal=self.one(node, ENG.subgoal),
                call=self.text(node, ENG.call),
                retracts=self.parsed(Template, node, ENG.retract),
                asserts=self.parsed(Template, node, ENG["assert"]),
                undo=self._task(undo) if undo else None,
                may_remain=self.flag(node, ENG.mayRemain),
                needs_approval=self._needs_approval(node),
                quorum=self._quorum(node),
                opens=tuple(variables_in(self.text(node, ENG.open) or "")),
                repeats=self.flag(node, ENG.repeats),
                send=messaging.sending(self, node),
            )
        return self._tasks[node]
