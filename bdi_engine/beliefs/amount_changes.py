"""The agent's changes to numbers, kept for as long as some source may not have seen them.

They are read from the record at the next load, so acting costs nothing more.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from functools import lru_cache
from typing import TypeAlias

from bdi_engine.beliefs.belief import Belief, State
from bdi_engine.beliefs.belief_base import BeliefBase, number_of
from bdi_engine.definition.model import Plan
from bdi_engine.definition.versions import Versions
from bdi_engine.rdf.patterns.values import identity, operate
from bdi_engine.rdf.sparql.tree import Atom, Bind, Call, mentioned, walk
from bdi_engine.rdf.terms import Term, Triple, canonical, json_literal, json_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import BDI, ENG

Slot: TypeAlias = tuple[Term, Term]  # a subject and a property


def amount(term: Term) -> Decimal | None:
    """A term's value, if it is a finite number."""
    value = identity(term)
    return Decimal(value) if isinstance(value, int | Decimal) and Decimal(value).is_finite() else None


@dataclass
class AmountChange:
    """What one execution of a plan did to one number, and the other statements by which a source would show it."""

    execution: Term
    action: Term
    time: str
    old: Term
    new: Term
    step: Term | None  # what was added, if the plan worked the new value out from the old
    is_result: bool  # a call returned the new value
    base: Term  # the latest report of the number that is known not to include this change
    before: list[list[Term]] = field(default_factory=list)  # the statements that the plan replaced or retracted
    after: list[list[Term]] = field(default_factory=list)  # those that it asserted
    listed_by: list[Term] = field(default_factory=list)  # the sources that were speaking of these
    seen_by: list[Term] = field(default_factory=list)

    def applied_to(self, value: Term) -> Term:
        return operate("+", value, self.step, UTC) if self.step else self.new


@dataclass
class _Effect:
    """What one task ended and began."""

    state: State
    ended: list[tuple[Belief, Triple]]
    begun: list[Triple]


class AmountChanges:
    def __init__(self, record: Record, belief_base: BeliefBase, functional: Collection[Term]) -> None:
        self._record, self._belief_base, self._functional = record, belief_base, functional
        self._versions = Versions(record)

    @property
    def predicates(self) -> Collection[Term]:
        return self._record.index.objects(ENG.amounts, ENG.uses)

    def has(self, slot: Slot) -> bool:
        return self._record.index.says_anything_of(_key(slot))

    def of(self, slot: Slot, execution: Term | None = None) -> list[AmountChange]:
        """The changes to a number, oldest first."""
        stored = (AmountChange(**json_of(entry)) for *_, entry in self._record.index.match(_key(slot), execution, None))
        return sorted(stored, key=lambda change: number_of(change.action))

    def save(self, slot: Slot, changes: list[AmountChange], execution: Term | None = None) -> None:
        """Put these in place of what `of` gives."""
        index, key = self._record.index, _key(slot)
        entries = {(key, change.execution, json_literal(vars(change))) for change in changes}
        stored = set(index.match(key, execution, None))
        for entry in stored - entries:
            index.remove(entry)
        for entry in entries - stored:
            index.add(entry)

    def catch_up(self) -> None:
        """Take in the effects since the last load. It must come before the load changes what is reported."""
        record = self._record
        done, last = record.header.get("amounts", 0), record.header["counts"].get("state", 0)
        record.header["amounts"] = last
        actions = (record.graph.value(record.node(f"state-{n}"), ENG.isEffectOf) for n in range(done + 1, last + 1))
        for execution in dict.fromkeys(record.get(action, BDI.isComponentOf) for action in actions if action):
            self._take_in(execution, done)

    def _take_in(self, execution: Term, done: int) -> None:
        effects, own = self._effects_of([execution]), dict[Slot, list[AmountChange]]()
        for effect in effects:
            for statement in effect.begun:
                if amount(statement[2]) is not None and (old := self._replaced(effect, statement)):
                    if (slot := statement[:2]) not in own:
                        own[slot] = self.of(slot, execution)
                    if number_of(effect.state.iri) > done:
                        self._add(own[slot], execution, effect.state, statement, old)
        for slot, changes in own.items():
            if changes:
                self._describe(last := changes[-1], slot, effects)
                if not (last.step or last.before or last.after):
                    self.save(slot, [])  # the number was set afresh, and nothing would show a source to have seen that
                    continue
                self._record.index.add((ENG.amounts, ENG.uses, slot[1]))
            self.save(slot, changes, execution)

    def _replaced(self, effect: _Effect, statement: Triple) -> Term | None:
        """The number that held before a task asserted another."""
        ended = [(belief.rank, old[2]) for belief, old in effect.ended if old[:2] == statement[:2]]
        if statement[1] in self._functional:
            old = max(ended)[1] if ended else self._record.background.value(*statement[:2])
        else:
            old = ended[0][1] if len({value for _, value in ended}) == 1 else None
        return old if old and amount(old) not in (None, amount(statement[2])) else None

    def _add(self, changes: list[AmountChange], execution: Term, state: State, statement: Triple, old: Term) -> None:
        record, slot, new = self._record, statement[:2], statement[2]
        reports = [(belief, value) for value, belief in self._reports(slot) if amount(value) is not None]
        if any(b.state.sequence > state.sequence and b.valid((*slot, value), b.start) for b, value in reports):
            return  # a report has been believed over it already
        action = record.get(state.iri, ENG.isEffectOf)
        intention = record.get(execution, ENG.carriesOut)
        goal = record.get(record.get(intention, BDI.fulfills), ENG.goal)
        plan = self._versions.plan(record.get(intention, ENG.definition), goal, record.get(intention, BDI.specifies))
        is_relative = (record.get(action, ENG.performs), slot[1]) in _relative_writes(plan)
        if not (is_relative or slot[1] in self._functional):
            return
        step = operate("-", new, old, UTC) if is_relative else None
        # The tasks and undos of one plan are one change, which may come to nothing.
        if changes and not changes[-1].seen_by:
            earlier = changes.pop()
            old, step = earlier.old, step and earlier.step and operate("+", earlier.step, step, UTC)
            if (amount(step) == 0) if step else (amount(old) == amount(new)):
                return
        base = max(((belief.rank, value) for belief, value in reports), default=((), old))[1]
        is_result = new in map(canonical, (record.data(action, ENG.results) or {}).values())
        time = record.time(state.iri).isoformat()
        changes.append(AmountChange(execution, action, time, old, new, step, is_result, base))

    def _describe(self, change: AmountChange, slot: Slot, effects: list[_Effect]) -> None:
        """Fill in what else the plan changed or, if nothing, what its parents and subgoals did."""
        record = self._record
        intention = record.get(change.execution, ENG.carriesOut)
        things = set(record.graph.objects(record.get(intention, BDI.fulfills), ENG.isFor))

        def telling(effects: list[_Effect]) -> set[Slot]:
            touched = (s for effect in effects for s in (*effect.begun, *(old for _, old in effect.ended)))
            # A number that many desires share says nothing of any one of them.
            found = {s[:2] for s in touched if amount(s[2]) is None or (s[0] in things and s[0] != slot[0])} - {slot}
            return {each for each in found if each[0] in things} or found

        if not (slots := telling(effects)):
            slots = telling(effects := self._effects_of(self._related(intention)))
        ended: list[tuple[Belief, Triple]] = []
        after: set[Triple] = set()
        for effect in effects:
            ended += (pair for pair in effect.ended if pair[1][:2] in slots)
            after = after - {old for _, old in effect.ended} | {s for s in effect.begun if s[:2] in slots}
        last, time = effects[-1].state.sequence, record.time(effects[-1].state.iri)
        # An earlier plan may have replaced the report, and this one only what that plan asserted.
        ended += ((b, (*each, v)) for each in slots if each[1] in self._functional for v, b in self._reports(each))
        ended = [(belief, statement) for belief, statement in ended if belief.state.sequence < last]
        before = {statement for _, statement in ended} - after
        listing = [belief for belief, statement in ended if statement in before and belief.reports(statement, time)]
        if not before:
            listing = [
                self._belief_base.belief(iri)
                for s in things & {s[0] for s in after}
                for iri in self._belief_base.live_about(s)
            ]
        after = {
            s
            for s in after
            if not any(_is_report(b) and b.state.sequence < last for b in self._belief_base.supports(s))
        }
        change.before, change.after = sorted(map(list, before)), sorted(map(list, after))
        change.listed_by = sorted({belief.state.source_key for belief in listing if _is_report(belief)})

    def _reports(self, slot: Slot) -> Iterator[tuple[Term, Belief]]:
        return (
            (value, b) for value, beliefs in self._belief_base.values(*slot).items() for b in beliefs if _is_report(b)
        )

    def _related(self, intention: Term) -> Iterator[Term]:
        """The executions of an intention, of those that it serves, and of all their subgoals."""
        graph = self._record.graph
        family = [intention, *graph.objects(self._record.get(intention, BDI.fulfills), ENG.isSubgoalOf)]
        for member in family:
            subgoals = graph.subjects(ENG.isSubgoalOf, member)
            family += [
                own for subgoal in subgoals for own in graph.subjects(BDI.fulfills, subgoal) if own not in family
            ]
            yield from graph.subjects(ENG.carriesOut, member)

    def _effects_of(self, executions: Iterable[Term]) -> list[_Effect]:
        belief_base, graph = self._belief_base, self._record.graph
        iris = sorted(
            (iri for execution in executions for iri in graph.objects(execution, BDI.bringsAbout)), key=number_of
        )
        return [
            _Effect(
                belief_base.state(iri),
                list(belief_base.ended_by(iri)),
                [
                    statement
                    for belief in belief_base.generated_for(iri)
                    for statement in belief_base.belief(belief).statements
                ],
            )
            for iri in iris
        ]


@lru_cache(maxsize=1024)
def _relative_writes(plan: Plan) -> set[tuple[Term, Term]]:
    """Each task and property for which a plan asserts a sum or difference of a value that it read there."""
    tasks = list(plan.tasks_and_undos)
    patterns = [plan.context, *(pattern for task in tasks for pattern in (task.wait_for, task.requires, task.given))]
    nodes = [node for pattern in patterns if pattern for node in walk(pattern.tree)]
    binds = [node for node in nodes if isinstance(node, Bind)]
    read: dict[str, set[Term]] = defaultdict(set)  # by variable: the properties that its value comes from
    summed: dict[str, set[Term]] = defaultdict(set)  # and those of them that went through a sum
    for atom in (node for node in nodes if isinstance(node, Atom)):
        last = atom.predicate
        while not isinstance(last, str):  # of a path, such as :account/:balance
            last = last.parts[-1]
        read[atom.value].add(last)
    for bind in binds * len(binds):  # one may read another, in any order of the tree
        sums = [part for part in walk(bind) if isinstance(part, Call) and part.name in ("+", "-")]
        inputs = mentioned(bind.expression)
        read[bind.variable].update(*(read[name] for name in inputs))
        summed[bind.variable].update(*(summed[name] for name in inputs), *(read[n] for s in sums for n in mentioned(s)))
    written = ((task, atom) for task in tasks if task.asserts for atom in task.asserts.atoms)
    return {(task.iri, str(atom.predicate)) for task, atom in written if atom.predicate in summed[atom.value]}


def _is_report(belief: Belief) -> bool:
    return belief.state.origin == "load"


def _key(slot: Slot) -> Term:
    return ENG[f"amounts/{digest(*slot)}"]
