"""Why each desire has its status, in a form that many desires share, so that they can be counted by it.

A reason holds nothing from the world. What differs from case to case is only the thing that holds a desire up.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desire import Desire
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import DesireRow, ReasonKind, ReasonRow
from bdi_engine.rdf.patterns.pattern import Matches, Pattern
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Atom, Bind, Element, is_variable, mentioned, walk
from bdi_engine.rdf.terms import Term, is_literal, local_name
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import Status

RETRIED: ReasonKind = "retried"  # also what overviews show in place of the status of such a desire
FINISHED = "its plan finished"


class Reason(NamedTuple):
    """The fields of a `ReasonRow`."""

    kind: ReasonKind
    plan: Term | None = None
    task: Term | None = None
    condition: str | None = None


class Obstacle(NamedTuple):
    """A reason to wait, and the thing that it is about, other than the desire's own."""

    reason: Reason
    thing: Term | None = None


class FailingPart(NamedTuple):
    """What can be told of a part of a plan's context without evaluating it."""

    condition: str
    variables: tuple[str, ...]
    about: tuple[str, ...]  # the slots that may hold the thing that it is about, the likeliest first
    has_group: bool  # such as NOT EXISTS, whose matches may have that thing


BY_STATUS = {
    Status.PENDING: Reason("turn"),
    Status.ACTIVE: Reason("turn"),
    Status.UNDECIDED: Reason("decision"),
    Status.UNAPPROVED: Reason("approval"),
    Status.IN_DOUBT: Reason("doubt"),
    Status.UNCONFIRMED: Reason("confirmation"),
    Status.DROPPED: Reason("unwanted"),
}
_FINISHED, _MET = Reason("finished"), Reason("met")


class Reasons(dict[Reason, Term]):
    """The record's node for each reason. It is made when it is first needed."""

    def __init__(self, record: Record) -> None:
        self._record, self._journal = record, record.journal

    def __missing__(self, reason: Reason) -> Term:
        node = self[reason] = self._record.node(_name(reason))
        self._journal.reasons.add(ReasonRow(node, *reason))
        return node

    def of_status(self, desire: Term, status: Status, outcome: object = None) -> Term:
        """Return the reason of a desire that has just got a status. A pause may then give a closer one."""
        if status is Status.ACHIEVED:
            return self[_FINISHED if outcome == FINISHED else _MET]
        return self[self._failure(desire) if status is Status.FAILED else BY_STATUS[status]]

    def note(self, desire: Desire, obstacle: Obstacle) -> None:
        """Record what an open desire waits for."""
        row, node = self._journal.desires[desire.iri], self[obstacle.reason]
        if row.status_reason != node or row.held_up_by != obstacle.thing:
            self._journal.desires.update(desire.iri, status_reason=node, held_up_by=obstacle.thing)

    def note_retried(self, failed: DesireRow) -> None:
        """Stop counting a desire as a failure, since a later one has taken its place."""
        self._journal.desires.update(failed.iri, status_reason=self[Reason(RETRIED)])
        self._record.header["counts"][Status.FAILED] -= 1

    def at(self, kind: ReasonKind, plan: Term | None, task: Term | None = None) -> Reason:
        """Return a reason with its place. A plan that the agent made for one case is left out, as none shares it."""
        return Reason(kind) if plan is None or self._record.owns(plan) else Reason(kind, plan, task)

    def _failure(self, desire: Term) -> Reason:
        journal = self._journal
        last = max(journal.intentions.where(desire=desire), key=lambda row: number_of(row.iri), default=None)
        executions = list(journal.executions.where(intention=last.iri)) if last else []
        actions = (action for execution in executions for action in journal.actions.where(execution=execution.iri))
        failed = {number_of(row.iri): row.task for row in actions if row.outcome == "failed" and not row.undoes}
        return self.at("failure", last.plan if last else None, failed[max(failed)] if failed else None)


def shown_status(journal: Journal, desire: Term) -> str:
    """Return a desire's status, or `retried` for a failure that a later desire has taken the place of."""
    row = journal.desires[desire]
    return RETRIED if journal.reasons[row.status_reason].kind == RETRIED else row.status


def furthest_obstacle(desire: Desire, tried: Sequence[tuple[Plan, Matches]], evaluation: EvaluationContext) -> Obstacle:
    """Return why none of these plans is an option: the condition that stopped the one whose context got furthest."""
    if not tried:
        return Obstacle(Reason("context"))
    plan, found = max(tried, key=lambda each: (bool(each[1].solutions), each[1].depth))
    if found.depth == plan.context.length:
        return Obstacle(Reason("rejected", plan.iri))
    part, bindings = failing(plan, plan.context.failing_part(evaluation, desire.bindings, found)), found.furthest[0]
    thing = other_thing(desire, [bindings.get(slot) if is_variable(slot) else slot for slot in part.about])
    if not thing and part.has_group and (stop := plan.context.stop(evaluation, desire.bindings)):
        thing = other_thing(desire, [subject for subject, _, _ in reversed(stop.obstacles)])
    return Obstacle(Reason("context", plan.iri, None, part.condition), thing)


def other_thing(desire: Desire, terms: Iterable[Term | None]) -> Term | None:
    """Return the first of these terms that is a thing, and not one that the desire is for."""
    for term in terms:
        if term and not is_literal(term) and term not in desire.key:
            return term
    return None


@lru_cache(maxsize=1024)
def _name(reason: Reason) -> str:
    return f"reason-{digest(*map(str, reason))[:12]}"


@lru_cache(maxsize=1024)
def failing(plan: Plan, element: Element) -> FailingPart:
    inner = [node for node in walk(element) if isinstance(node, Atom)]
    used = mentioned(element)
    for part in reversed(plan.context.parts):
        if isinstance(part, Bind) and part.variable in used:
            used |= mentioned(part)
    sources = [part for part in reversed(plan.context.parts) if isinstance(part, Atom) and part.value in used]
    slots = [*(atom.subject for atom in inner), *sorted(used), *(atom.subject for atom in sources)]
    variables = dict.fromkeys(node for node in walk(element) if isinstance(node, str) and node[0] == "?")
    condition, has_group = sparql(_with_names(element, plan.context)), bool(inner) and not isinstance(element, Atom)
    return FailingPart(condition, tuple(variables), tuple(dict.fromkeys(slots)), has_group)


def _with_names(element: Element, pattern: Pattern) -> Element:
    """Name a triple's blank subject after the property that leads to it, as in `?bill :supplier/:approved true`."""
    for part in pattern.parts if isinstance(element, Atom) and element.subject[0] == "_" else ():
        if isinstance(part, Atom) and isinstance(element, Atom) and part.value == element.subject:
            name = local_name(part.predicate) if isinstance(part.predicate, str) else ""
            return replace(element, subject=f"?{name}") if name.isidentifier() else element
    return element
