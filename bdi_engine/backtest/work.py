"""Reads what an agent has done, in a form that can be compared between two stores."""

from collections.abc import Iterable, Mapping
from datetime import UTC
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeAlias

from bdi_engine.beliefs.amount_changes import Slot, amount
from bdi_engine.beliefs.amount_effects import relative_writes
from bdi_engine.definition.model import Plan
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import ActionRow, IntentionRow, WorldStateRow
from bdi_engine.mind import Mind
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.patterns.expressions import UNREPEATABLE
from bdi_engine.rdf.patterns.values import operate
from bdi_engine.rdf.sparql.tree import Bind, Call, mentioned, walk
from bdi_engine.rdf.terms import XSD, Term, Triple, canonical

Things: TypeAlias = tuple[Term, ...]  # those of a desire, in their normal forms and sorted
Values: TypeAlias = frozenset[tuple[str, Term | None]]


class Act(NamedTuple):
    """One performance of a task."""

    row: ActionRow
    intention: IntentionRow
    plan: Plan
    things: Things


class Effect(NamedTuple):
    """What a task changed or, if its state has a note, a correction of a reported number."""

    state: WorldStateRow
    act: Act
    begun: list[Triple]
    retracted: list[Triple]
    steps: dict[Slot, Term]  # what it added to numbers


class Work:
    """The work in one store. Use it inside an operation of that store."""

    def __init__(self, mind: Mind) -> None:
        self.mind = mind
        self.effects: dict[Term, Effect] = {}  # of each task, by its action, as far as `read_effects` has come
        self._things: dict[Term, Things] = {}
        self._states_read = 0
        self._acted: set[Term] = set()

    @property
    def journal(self) -> Journal:
        return self.mind.journal

    def things(self, desire: Term) -> Things:
        if desire not in self._things:
            self._things[desire] = tuple(sorted(map(normal_form, self.journal.desires[desire].evidence.read()["key"])))
        return self._things[desire]

    def act(self, row: ActionRow) -> Act:
        journal = self.journal
        intention = journal.intentions[journal.executions[row.execution].intention]
        plan = self.mind.versions.plan(intention.version, journal.desires[intention.desire].goal, intention.plan)
        return Act(row, intention, plan, self.things(intention.desire))

    def arguments(self, act: Act) -> Values:
        """Return the arguments of a call, without those that no second run would repeat."""
        arguments, accidental = act.row.arguments.read() if act.row.arguments else {}, self.accidental(act)
        return comparable({name: None if canonical(term) in accidental else term for name, term in arguments.items()})

    def accidental(self, act: Act) -> set[Term]:
        """Return the random values that a plan has bound, and the instants that it has read off the clock."""
        random, clocked = _accidental_variables(act.plan)
        if not (random or clocked):
            return set()
        actions = self.journal.actions.where(execution=act.row.execution)
        parts = [act.intention.evidence.read(), *chain(*(row.evidence.read() for row in actions if row.evidence))]
        values = (item for part in parts for item in part.get("values", {}).items())
        return {term for name, term in values if name in random or (name in clocked and term.endswith(XSD.dateTime))}

    def read_effects(self) -> list[Effect]:
        """Return the effects that were recorded since the last call."""
        record, first = self.mind.record, self._states_read + 1
        self._states_read = record.header["counts"].get("state", 0)
        states = (self.journal.world_states.get(record.node(f"state-{n}")) for n in range(first, self._states_read + 1))
        effects = [self._effect(state, state.effect_of) for state in states if state and state.effect_of]
        self.effects |= {effect.act.row.iri: effect for effect in effects if not effect.state.note}
        return effects

    def _effect(self, state: WorldStateRow, action: Term) -> Effect:
        beliefs, act = self.mind.beliefs.belief_base, self.act(self.journal.actions[action])
        begun = [statement for iri in beliefs.generated_for(state.iri) for statement in self.journal.said.read(iri)]
        sums = [s for s in begun if (act.row.task, s[1]) in relative_writes(act.plan) and amount(s[2]) is not None]
        retracts = any(task.retracts for task in act.plan.tasks_and_undos)
        ended = sorted(beliefs.ended_by(state.iri), key=lambda one: one[0].rank) if sums or retracts else []
        replaced, steps = {statement[:2]: statement[2] for _, statement in ended}, {}
        for subject, predicate, value in () if state.note else sums:
            was = replaced.get((subject, predicate)) or self.mind.record.background.value(subject, predicate)
            if was and amount(was) is not None:
                steps[subject, predicate] = operate("-", value, was, UTC)
        if action not in self._acted:  # a report that came during the call has kept its step out of the effects
            self._acted.add(action)
            steps |= {(r.subject, r.predicate): r.step for r in self.journal.overtaken.where(action=action) if r.step}
        written = {statement[:2] for statement in begun}
        return Effect(state, act, begun, [statement for _, statement in ended if statement[:2] not in written], steps)


def comparable(values: Mapping[str, Term | None]) -> Values:
    return frozenset((name, term and normal_form(term)) for name, term in values.items())


@lru_cache(maxsize=1024)
def _accidental_variables(plan: Plan) -> tuple[set[str], set[str]]:
    """Return the variables of a plan that are worked out from a random value, and those that are from NOW()."""
    patterns = [plan.context, *(p for task in plan.tasks_and_undos for p in (task.wait_for, task.requires) if p)]
    binds = [node for pattern in patterns for node in walk(pattern.tree) if isinstance(node, Bind)]

    def made_from(functions: Iterable[str]) -> set[str]:
        names = set[str]()
        for bind in binds:
            calls = {part.name for part in walk(bind) if isinstance(part, Call)}
            if not (calls.isdisjoint(functions) and names.isdisjoint(mentioned(bind.expression))):
                names.add(bind.variable)
        return names

    return made_from(UNREPEATABLE), made_from(["NOW"])
