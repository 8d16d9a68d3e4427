"""Finds the agent's changes to numbers in its recorded effects. This is done at a load, to keep acting cheap."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import lru_cache

from msgspec.structs import replace

from bdi_engine.beliefs.amount_changes import PENDING, AmountChanges, Slot, amount
from bdi_engine.beliefs.belief import Belief, State
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.stale_reports import StaleReports
from bdi_engine.definition.model import Goal, Plan
from bdi_engine.definition.versions import Versions
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import AmountChangeRow, IntentionRow
from bdi_engine.rdf.patterns.values import operate
from bdi_engine.rdf.sparql.tree import Atom, Bind, Call, is_variable, mentioned, walk
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical, is_literal
from bdi_engine.record.record import Record, digest


@dataclass
class _Effect:
    """The statements that one task ended and began."""

    state: State
    ended: list[tuple[Belief, Triple]]
    begun: list[Triple]


class AmountEffects:
    """Turns recorded effects into pending changes."""

    def __init__(self, record: Record, belief_base: BeliefBase, functional: Collection[Term]) -> None:
        self._record, self._belief_base, self._functional = record, belief_base, functional
        self._journal, self._versions, self._changes = record.journal, Versions(record), AmountChanges(record)

    def catch_up(self) -> None:
        """Store the changes of all effects since the last call. Call it before a load changes any known thing."""
        record = self._record
        done, last = record.header.get("amounts", 0), record.header["counts"].get("state", 0)
        record.header["amounts"] = last
        states = (self._journal.world_states.get(record.node(f"state-{n}")) for n in range(done + 1, last + 1))
        actions = (self._journal.actions[state.effect_of] for state in states if state and state.effect_of)
        for execution in dict.fromkeys(action.execution for action in actions):
            self._store_changes(execution, done)

    def overtaken(self, action: Term, was: Mapping[Slot, Sequence[Term]], asserts: Sequence[Triple]) -> list[Slot]:
        """Store the changes that a call in doubt made to numbers that were reported anew in the meantime.

        `was` has the earlier values of the slots that changed, and that the call's effects therefore left out. Returns
        the slots that the call added to or subtracted from.
        """
        self.catch_up()
        record, found = self._record, []
        execution = self._journal.actions[action].execution
        left_out = [s for s in asserts if s[:2] in was and amount(s[2]) is None]
        before = [(*s[:2], value) for s in left_out for value in was[s[:2]] if value != s[2]]
        reports = (b for s in before for b in StaleReports(record, self._belief_base).every_report(s) if _is_report(b))
        listed_by = {belief.state.source_key for belief in reports}
        effects = self._effects_of([execution])
        numbers = {s[:2]: s for s in (*(s for e in effects for s in e.begun), *asserts) if amount(s[2]) is not None}
        for slot, statement in numbers.items():
            changes = self._changes.pending(slot, execution=execution)
            olds, holding = was.get(slot, ()), list(record.world.objects(*slot))
            if statement in asserts and len(olds) == len(holding) == 1 and None not in map(amount, (*olds, *holding)):
                change = self._change(action, record.count("change"), statement, olds[0])
                if change.step and change.base:
                    # What the source reported when the call began.
                    base = operate("+", change.base, operate("-", olds[0], holding[0], UTC), UTC)
                    changes.append(self._with_evidence(replace(change, base=base), slot, effects))
                    found.append(slot)
            for last in changes[-1:]:
                sources = tuple(sorted({*last.listed_by, *listed_by}))
                changes[-1] = replace(
                    last, before=(*last.before, *before), after=(*last.after, *left_out), listed_by=sources
                )
            self._changes.save(slot, changes, execution=execution)
        return found

    def triggers(self, change: AmountChangeRow) -> list[list[Triple]]:
        """Return, for each thing of a change's desire, the states that its goal asks for, such as `status Open`."""
        intention = self._intention_of(change.execution)
        goal = self._versions[intention.version].goals.get(self._journal.desires[intention.desire].goal)
        things = self._things_of(intention)
        states = states_asked(goal, things) if goal else []
        return [[(thing, *state) for state in states] for thing in things if states]

    def _store_changes(self, execution: Term, done: int) -> None:
        """Store the changes of one plan execution, from its world states that are numbered above `done`."""
        effects, own = self._effects_of([execution]), dict[Slot, list[AmountChangeRow]]()
        for effect in effects:
            for statement in effect.begun:
                if amount(statement[2]) is not None and (old := self._replaced(effect, statement)):
                    if (slot := statement[:2]) not in own:
                        own[slot] = self._changes.pending(slot, execution=execution)
                    if number_of(effect.state.iri) > done:
                        self._add(own[slot], effect.state, statement, old)
        for slot, changes in own.items():
            if changes:
                last = changes[-1] = self._with_evidence(changes[-1], slot, effects)
                if last.new and not (last.step or last.before or last.after):
                    # The number was set afresh, and nothing would show a source to have seen that.
                    self._changes.save(slot, [])
                    continue
            self._changes.save(slot, changes, execution=execution)

    def _replaced(self, effect: _Effect, statement: Triple) -> Term | None:
        """Return the number that held before a task asserted another, if there was one and it differs."""
        ended = [(belief.rank, old[2]) for belief, old in effect.ended if old[:2] == statement[:2]]
        if statement[1] in self._functional:
            old = max(ended)[1] if ended else self._record.background.value(*statement[:2])
        else:
            old = ended[0][1] if len({value for _, value in ended}) == 1 else None
        return old if old and amount(old) not in (None, amount(statement[2])) else None

    def _add(self, changes: list[AmountChangeRow], state: State, statement: Triple, old: Term) -> None:
        """Append a task's change to `changes`, or merge it with the earlier change of the same execution."""
        row = self._journal.world_states[state.iri]
        assert row.effect_of
        change = replace(self._change(row.effect_of, state.sequence, statement, old), time=row.at)
        if not (change.step or (statement[1] in self._functional and not change.seen_by)):
            return
        # The tasks and undos of one plan are one change, which may come to nothing.
        if changes and not changes[-1].seen_by:
            earlier = changes.pop()
            step = change.step and earlier.step and operate("+", earlier.step, change.step, UTC)
            change = replace(change, old=earlier.old, base=earlier.base, step=step)
            if (amount(change.step) == 0) if change.step else (amount(change.old) == amount(change.new)):
                return
        elif changes and 0 < (amount(change.step) or 0) == -(amount(changes[-1].step) or 0):
            changes.pop()  # a source that showed the debit will show the refund, if there is one
            return
        changes.append(change)

    def _change(self, action: Term, sequence: int, statement: Triple, old: Term) -> AmountChangeRow:
        done, new, now = self._journal.actions[action], statement[2], self._record.now
        intention = self._intention_of(done.execution)
        goal = self._journal.desires[intention.desire].goal
        plan = self._versions.plan(intention.version, goal, intention.plan)
        # A goal for each day or period comes round again like one that repeats.
        periods = filter(is_literal, self._things_of(intention))
        own = self._versions[intention.version].goals.get(goal)
        return AmountChangeRow(
            PENDING,
            digest(*statement[:2]),
            done.execution,
            sequence,
            action,
            time=now,
            since=now,
            old=old,
            new=new,
            step=operate("-", new, old, UTC) if (done.task, statement[1]) in relative_writes(plan) else None,
            is_result=new in map(canonical, done.results.read().values() if done.results else ()),
            is_once=bool(own and not own.repeats) and None not in map(amount, periods),
            base=max(((belief.rank, value) for value, belief in self._numbers(statement[:2])), default=((), old))[1],
        )

    def _with_evidence(self, change: AmountChangeRow, slot: Slot, effects: list[_Effect]) -> AmountChangeRow:
        """Fill in `before`, `after` and `listed_by`: the other statements by which a source would show a change.

        They are what else the plan changed or, if nothing, what its parents and subgoals did.
        """
        belief_base, intention = self._belief_base, self._intention_of(change.execution)
        things = set(self._things_of(intention))

        def evidence_slots(effects: list[_Effect]) -> set[Slot]:
            touched = (s for effect in effects for s in (*effect.begun, *(old for _, old in effect.ended)))
            # A number that many desires share says nothing of any one of them.
            found = {s[:2] for s in touched if amount(s[2]) is None or (s[0] in things and s[0] != slot[0])} - {slot}
            return {each for each in found if each[0] in things} or found

        if not (slots := evidence_slots(effects)):
            slots = evidence_slots(effects := self._effects_of(self._related(intention)))
        if not effects:
            return change
        ended: list[tuple[Belief, Triple]] = []
        after: set[Triple] = set()
        for effect in effects:
            ended += (pair for pair in effect.ended if pair[1][:2] in slots)
            after = after - {old for _, old in effect.ended} | {s for s in effect.begun if s[:2] in slots}
        last, time = effects[-1].state.sequence, self._journal.world_states[effects[-1].state.iri].at
        # An earlier plan may have replaced the report, and this one only what that plan asserted.
        ended += ((b, (*each, v)) for each in slots if each[1] in self._functional for v, b in self._reports(each))
        ended = [(belief, statement) for belief, statement in ended if belief.state.sequence < last]
        before = {statement for _, statement in ended} - after
        listing = [belief for belief, statement in ended if statement in before and belief.reports(statement, time)]
        if not before:
            listing = [belief_base.belief(b) for s in things & {s[0] for s in after} for b in belief_base.live_about(s)]
        after = {
            s for s in after if not any(_is_report(b) and b.state.sequence < last for b in belief_base.supports(s))
        }
        return replace(
            change,
            before=tuple(sorted(before)),
            after=tuple(sorted(after)),
            listed_by=tuple(sorted({belief.state.source_key for belief in listing if _is_report(belief)})),
            since=time,
            is_once=change.is_once and (not slots or any(subject in things for subject, _ in slots)),
        )

    def _intention_of(self, execution: Term) -> IntentionRow:
        return self._journal.intentions[self._journal.executions[execution].intention]

    def _things_of(self, intention: IntentionRow) -> list[Term]:
        return [row.thing for row in self._journal.desire_things.where(desire=intention.desire)]

    def _reports(self, slot: Slot) -> Iterator[tuple[Term, Belief]]:
        known = self._belief_base.values(*slot)
        return ((value, b) for value in known for b in known[value] if _is_report(b) and b.start <= self._record.now)

    def _numbers(self, slot: Slot) -> Iterator[tuple[Term, Belief]]:
        return ((value, belief) for value, belief in self._reports(slot) if amount(value) is not None)

    def _related(self, intention: IntentionRow) -> Iterator[Term]:
        """Yield the executions of an intention, of those that it serves, and of all their subgoals."""
        journal = self._journal
        family = [intention.iri, *(row.intention for row in journal.subgoals.where(desire=intention.desire))]
        for member in family:
            for subgoal in journal.subgoals.where(intention=member):
                family += [own.iri for own in journal.intentions.where(desire=subgoal.desire) if own.iri not in family]
            yield from (execution.iri for execution in journal.executions.where(intention=member))

    def _effects_of(self, executions: Iterable[Term]) -> list[_Effect]:
        base = self._belief_base
        iris = (iri for execution in executions for iri in self._journal.executions[execution].effects)
        return [
            _Effect(
                base.state(iri),
                list(base.ended_by(iri)),
                [statement for belief in base.generated_for(iri) for statement in base.belief(belief).statements],
            )
            for iri in sorted(iris, key=number_of)
        ]


def states_asked(goal: Goal, things: Iterable[Term]) -> list[tuple[Term, Term]]:
    """Return each property and fixed value that a goal's `when` asks of its things, if it is wanted for them once."""
    if not goal.when or goal.repeats or any(map(is_literal, things)):
        return []  # a state that outlasts one round of a goal says nothing of that round
    return [
        (atom.predicate, canonical(atom.value))
        for atom in goal.when.tree.elements
        if isinstance(atom, Atom) and atom.subject in goal.for_each and not is_variable(atom.value)
        if isinstance(atom.predicate, str) and atom.predicate != RDF.type
    ]


@lru_cache(maxsize=1024)
def relative_writes(plan: Plan) -> set[tuple[Term, Term]]:
    """Return each task and property for which a plan asserts a sum or difference of a value that it read there."""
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
