"""Checked statements into typed objects, by way of the JSON that the store keeps."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import UTC
from typing import Any, NamedTuple, TypeVar, cast

from bdi_engine.definition.model import Definition, Goal, Plan, Rule, Task
from bdi_engine.rdf.patterns.pattern import Formula, Ordering, Pattern
from bdi_engine.rdf.patterns.template import Template
from bdi_engine.rdf.patterns.values import Duration, value_of
from bdi_engine.rdf.terms import RDF, RDFS, TRUE, Term, Triple, local_name, text_of
from bdi_engine.record.vocabulary import BDI, ENG

T = TypeVar("T")


class Dialect(NamedTuple):
    """What gives the names in a piece of SPARQL their meaning."""

    prefixes: dict[str, str]
    base: str | None


def store(
    version: str, prefixes: dict[str, str], statements: Mapping[Triple, Dialect | None], shapes: tuple[Triple, ...]
) -> str:
    dialects: list[Dialect | None] = []
    for triple in sorted(statements):
        if statements[triple] not in dialects:
            dialects.append(statements[triple])
    rows = [(*triple, dialects.index(statements[triple])) for triple in sorted(statements)]
    kept = {"version": version, "prefixes": prefixes, "dialects": dialects, "statements": rows, "shapes": shapes}
    return json.dumps(kept, ensure_ascii=False, separators=(",", ":"))


def build(stored: str) -> Definition:
    kept = json.loads(stored)
    nodes = _Nodes(kept["statements"], kept["dialects"])
    return Definition(
        agent=nodes.having(RDF.type, BDI.Agent)[0],
        version=kept["version"],
        goals={goal: nodes.goal(goal) for goal in nodes.having(RDF.type, BDI.Goal)},
        rules=tuple(map(nodes.rule, nodes.having(RDF.type, ENG.Rule))),
        prefixes=kept["prefixes"],
        triples=tuple((s, p, o) for s, p, o, _ in kept["statements"]),
        shapes=tuple((s, p, o) for s, p, o in kept["shapes"]),
        stored=stored,
    )


def variables_in(text: str) -> list[str]:
    """The words of an eng:forEach."""
    return [re.sub(r"^\$", "?", word) for word in text.replace(",", " ").split()]


class _Nodes:
    def __init__(self, rows: list[list[Any]], dialects: list[Any]) -> None:
        self._values: dict[tuple[Term, Term], dict[Term, Any]] = {}
        self._subjects: dict[tuple[Term, Term], list[Term]] = {}
        self._tasks: dict[Term, Task] = {}
        for subject, predicate, value, dialect in rows:
            self._values.setdefault((subject, predicate), {})[value] = dialects[dialect]
            self._subjects.setdefault((predicate, value), []).append(subject)

    def having(self, predicate: Term, value: Term) -> list[Term]:
        return self._subjects.get((predicate, value), [])

    def goal(self, node: Term) -> Goal:
        plans = [self._plan(plan, node) for plan in self.having(BDI.addresses, node)]
        return Goal(
            *self._named(node),
            for_each=tuple(variables_in(self._text(node, ENG.forEach) or "")),
            when=self._parsed(Pattern, node, ENG.when),
            achieved=self._parsed(Pattern, node, ENG.achieved),
            urgency=self._parsed(Formula, node, ENG.urgency),
            deadline=self._parsed(Formula, node, ENG.deadline),
            repeats=self._one(node, ENG.repeats) == TRUE,
            guidance=self._text(node, ENG.guidance),
            show=self._all_parsed(Pattern, node, ENG.show),
            plans=tuple(sorted(plans, key=lambda plan: (-plan.priority, text_of(plan.iri)))),
        )

    def rule(self, node: Term) -> Rule:
        (when,), (then,) = self._all_parsed(Pattern, node, ENG.when), self._all_parsed(Template, node, ENG.then)
        return Rule(*self._named(node), when=when, then=then)

    def _plan(self, node: Term, goal: Term) -> Plan:
        tasks, cell = [], self._one(node, ENG.tasks)
        while cell and (task := self._one(cell, RDF.first)):
            tasks.append(self._task(task))
            cell = self._one(cell, RDF.rest)
        return Plan(
            *self._named(node),
            goal=goal,
            context=self._parsed(Pattern, node, ENG.context) or Pattern("", {}),
            order_by=self._parsed(Ordering, node, ENG.orderBy),
            priority=float(self._text(node, ENG.priority) or 0),
            tasks=tuple(tasks),
            needs_approval=self._one(node, ENG.needsApproval) == TRUE,
        )

    def _task(self, node: Term) -> Task:
        if node not in self._tasks:
            timeout, undo = self._one(node, ENG.timeout), self._one(node, ENG.undo)
            self._tasks[node] = Task(
                *self._named(node),
                wait_for=self._parsed(Pattern, node, ENG.waitFor),
                timeout=cast(Duration, value_of(timeout, UTC)) if timeout else None,
                requires=self._parsed(Pattern, node, ENG.requires),
                subgoal=self._one(node, ENG.subgoal),
                call=self._text(node, ENG.call),
                retracts=self._parsed(Template, node, ENG.retract),
                asserts=self._parsed(Template, node, ENG["assert"]),
                undo=self._task(undo) if undo else None,
                may_remain=self._one(node, ENG.mayRemain) == TRUE,
            )
        return self._tasks[node]

    def _named(self, node: Term) -> tuple[Term, str, str, str | None]:
        name = local_name(node)
        return node, name, self._text(node, RDFS.label) or name, self._text(node, RDFS.comment)

    def _one(self, node: Term, predicate: Term) -> Term | None:
        """Of labels in several languages, the one with none, else the English one."""
        values = self._values.get((node, predicate), ())
        return min(values, key=lambda value: (value[-1] != '"', '"@en' not in value, value), default=None)

    def _text(self, node: Term, predicate: Term) -> str | None:
        value = self._one(node, predicate)
        return value and text_of(value)

    def _parsed(self, parse: Callable[..., T], node: Term, predicate: Term) -> T | None:
        return next(iter(self._all_parsed(parse, node, predicate)), None)

    def _all_parsed(self, parse: Callable[..., T], node: Term, predicate: Term) -> tuple[T, ...]:
        """A value without a dialect is a constant, such as an urgency of 0.9, and is its own expression."""
        values = self._values.get((node, predicate), {})
        return tuple(parse(text_of(text), *dialect) if dialect else parse(text, {}) for text, dialect in values.items())
