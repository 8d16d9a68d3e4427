"""What an intention and its subgoals have read and written so far, from the record."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.members import rows_of, statement_of
from bdi_engine.definition.differences import differences_of
from bdi_engine.definition.model import Plan, Task
from bdi_engine.desires.desire import Desire, IntentionFrame, Json, bindings_for, key_in
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.proposals import statements_in
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term, Triple


class Read(NamedTuple):
    """What a pattern matched for an intention."""

    pattern: Pattern
    given: Bindings
    values: Bindings
    statements: list[Triple]  # of a large group, only those that its evidence lists
    groups: Sequence[Term] = ()  # references to those groups
    is_awaited: bool = False
    is_in_scope: bool = False  # the current task sees its values

    def all_statements(self, journal: Journal) -> set[Triple]:
        return {*self.statements, *map(statement_of, rows_of(journal, self.groups))}


class Written(NamedTuple):
    """What a task changed."""

    asserted: list[Triple]
    retracted: list[Triple]
    counted: Collection[object] = ()  # the properties that it added to or took from, unless that may remain


History = Sequence[Read | Written]


def history_of(desires: Desires, desire: Desire, frame: IntentionFrame, plan: Plan) -> Iterator[Read | Written]:
    """Yield what an intention has read and changed, in order. The first is its context, as it was last read."""
    journal = desires.record.journal
    stored = (journal.actions[done.action].evidence for done in frame.completed)
    parts: list[list[Json]] = [*(evidence.read() if evidence else [] for evidence in stored), frame.evidence]
    evidence = journal.intentions[frame.intention].evidence.read()
    known, read, groups = evidence["values"], statements_in(evidence), evidence.get("members", ())
    for renewal in (part for each in parts for part in each if part.get("part") == "context"):
        places = {one[:2] for one in statements_in(renewal)}
        known, read = renewal["values"], [*(one for one in read if one[:2] not in places), *statements_in(renewal)]
        groups = renewal.get("members", ())
    yield Read(plan.context, desire.bindings, known, read, groups, is_in_scope=True)
    for done, evidence_parts in zip(frame.completed, parts, strict=False):
        task = plan.tasks[done.step]
        yield from _matches(desires, task, evidence_parts, known, done.subgoal, is_in_scope=not task.uses)
        yield from effects_of(desires, done.action)
        known = done.bindings_after
    yield from _matches(desires, plan.tasks[frame.step], frame.evidence, known, frame.subgoal, is_in_scope=True)


def _matches(
    desires: Desires, task: Task, evidence: list[Json], known: Bindings, subgoal: Term | None, *, is_in_scope: bool
) -> Iterator[Read | Written]:
    """Yield what one task has read, and all that its subgoal has read, changed and brought about."""
    patterns = {"with": task.given, "waitFor": task.wait_for, "requires": task.requires}
    for part in evidence:
        if "values" in part and (pattern := patterns.get(part.get("part", ""))):
            given = {name: term for name, term in part["values"].items() if known.get(name) == term}
            statements, groups = statements_in(part), part.get("members", ())
            yield Read(pattern, given, part["values"], statements, groups, pattern is task.wait_for, is_in_scope)
            known = part["values"]
    if subgoal:
        yield from work_for(desires, desires.get(subgoal))
    if subgoal and (goal := desires.get(subgoal).goal).achieved and (key := key_in(goal, known)) is not None:
        given = bindings_for(goal, key)
        for met in goal.achieved.solve(desires.evaluation, given).solutions[:1]:
            yield Read(goal.achieved, given, met.named, list(met.statements), is_awaited=True)


def work_for(desires: Desires, desire: Desire, above: Collection[Term] = ()) -> Iterator[Read | Written]:
    """Yield what has been read and changed for a desire, in all its intentions."""
    journal = desires.record.journal
    for intention in journal.intentions.where(desire=desire.iri):
        plan = desires.versions.plan(intention.version, desire.goal.iri, intention.plan)
        tasks, context = {task.iri: task for task in plan.tasks_and_undos}, intention.evidence.read()
        known = context["values"]
        yield Read(plan.context, desire.bindings, known, statements_in(context), context.get("members", ()))
        execution = next(journal.executions.where(intention=intention.iri))
        for action in sorted(journal.actions.where(execution=execution.iri), key=lambda row: number_of(row.iri)):
            evidence = action.evidence.read() if action.evidence else []
            yield from _matches(desires, step := tasks[action.task], evidence, known, None, is_in_scope=False)
            counted = () if step.may_remain else {atom.predicate for atom in differences_of(plan, step)}
            yield from effects_of(desires, action.iri, counted)
        if (frame := desire.frame) and frame.intention == intention.iri and (task := frame.task(plan)):
            yield from _matches(desires, task, frame.evidence, known, None, is_in_scope=False)
        for link in journal.subgoals.where(intention=intention.iri):
            if link.desire not in above:
                yield from work_for(desires, desires.get(link.desire), {*above, desire.iri})


def effects_of(desires: Desires, action: Term, counted: Collection[object] = ()) -> Iterator[Written]:
    """Yield what one performance of a task has changed."""
    belief_base, journal = desires.beliefs.belief_base, desires.record.journal
    if journal.actions[action].called or any(journal.sent.where(cause=action)):
        yield Written([], [])  # a call or a message changes the world outside, even one that may remain
    for state in journal.world_states.where(effect_of=action):
        begun = (belief_base.belief(iri) for iri in belief_base.generated_for(state.iri))
        ended = [statement for _, statement in belief_base.ended_by(state.iri)]
        yield Written([statement for belief in begun for statement in belief.statements], ended, counted)


def numbers_changed(history: Iterable[Read | Written]) -> set[Term]:
    """Return the properties of the numbers that were added to or taken from, and not put back."""
    totals, counted = defaultdict[tuple[Term, Term], Decimal](Decimal), set[object]()
    for event in (event for event in history if isinstance(event, Written)):
        counted.update(event.counted)
        for sign, statements in ((1, event.asserted), (-1, event.retracted)):
            for subject, predicate, value in statements:
                totals[subject, predicate] += sign * (amount(value) or 0)
    return {predicate for (_, predicate), total in totals.items() if total and predicate in counted}
