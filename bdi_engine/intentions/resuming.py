"""Acts on the review of an intention that has paused: gives it new values, or has it start over."""

from bdi_engine.desires.availability import Hold, free_solutions, hold_on_goal
from bdi_engine.desires.desire import Desire, IntentionFrame
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.evidence import evidence_of, forms_in
from bdi_engine.desires.wait_index import TURN
from bdi_engine.intentions.effects import slot
from bdi_engine.intentions.machine import STARTED_OVER, Failure, Interruption, Pause
from bdi_engine.intentions.read_set import reading
from bdi_engine.intentions.reserving import pause_for
from bdi_engine.intentions.staleness import Remedy, Review, review, served_by
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.pattern import Solution
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import Term, is_literal
from bdi_engine.record.vocabulary import Status

MOST_STARTS = 10


def bring_up_to_date(desires: Desires, desire: Desire) -> bool | Interruption:
    """Review an intention and those that it serves, and return whether a person may have to be asked.

    It fails if it must start over, and pauses if a parent must, or if others now come first for what it needs.
    """
    must_ask = False
    for member in reversed(list(served_by(desires, desire))):
        found = review(desires, member)
        must_ask |= found.remedy is Remedy.ASK
        if found.remedy is Remedy.RENEW:
            assert member.frame
            _renew(desires, member, member.frame, found)
        elif found.remedy is Remedy.START_OVER and member is not desire:
            desires.enqueue(member)
            return Pause(marks=[TURN])
        elif found.remedy is Remedy.START_OVER:
            changes = _in_words(desires, found)
            outcomes = (row.outcome or "" for row in desires.record.journal.intentions.where(desire=desire.iri))
            starts = 1 + sum(outcome.startswith(STARTED_OVER) for outcome in outcomes)
            # One that waits for approval goes round only as fast as a person answers.
            if starts >= MOST_STARTS and desire.status is not Status.UNAPPROVED:
                return Failure(f"it began {starts} times, and each time {STARTED_OVER}: {changes}", found.stop)
            return Failure(f"{STARTED_OVER}, so it started over: {changes}", found.stop)
    return wait_for_others(desires, desire) or must_ask


def wait_for_others(desires: Desires, desire: Desire) -> Pause | None:
    """Return a pause if there is no longer enough for an intention that has made no call, and for those before it.

    What it serves must have enough too.
    """
    for member in served_by(desires, desire) if desires.reservations.predicates else ():
        if not (frame := member.frame) or frame.unwinding or frame.standing:
            break
        if hold := _hold_on(desires, member, frame):
            return pause_for(desire, hold)
    return None


def _hold_on(desires: Desires, desire: Desire, frame: IntentionFrame) -> Hold | None:
    ahead = frame.tasks_ahead(plan := desires.plan_of(desire))
    if any(task.call or task.subgoal for task in ahead) and (ending := hold_on_goal(desires, desire, ahead)):
        return ending
    solutions = plan.context.solve(desires.evaluation, desire.bindings).solutions
    own = [one for one in solutions if all(is_literal(t) or frame.bindings.get(n) == t for n, t in one.named.items())]
    free, hold = free_solutions(desires, desire, plan, ahead, plan.context, desire.bindings, own)
    return None if free else hold


def _renew(desires: Desires, desire: Desire, frame: IntentionFrame, found: Review) -> None:
    """Give a frame its context's new values, and keep what they were read from as evidence."""
    assert found.solution
    beliefs, plan = desires.beliefs, desires.plan_of(desire)
    fresh, expected = reading(beliefs, plan, plan.context, found.solution), {slot(*place) for place in found.expected}
    own = {*desire.bindings, *found.values}  # only a reading of the context has bound these
    for earlier in [one for one in frame.readings if not own.isdisjoint(one["names"])][-1:]:
        earlier["reads"] |= {place: values for place, values in fresh["reads"].items() if place not in expected}
        earlier["names"] = sorted({*earlier["names"], *fresh["names"]})
    if not found.changes:
        return

    def renewed(bindings: Bindings) -> Bindings:
        new = {name: now for name, (old, now) in found.changes.items() if bindings.get(name) == old}
        return {name: term for name, term in (bindings | new).items() if term}

    frame.bindings = renewed(frame.bindings)
    if frame.turn:
        frame.turn.bindings = renewed(frame.turn.bindings)
    statements = tuple(one for one in found.solution.listed if one[:2] not in found.expected)
    evidence = evidence_of(beliefs, [Solution(renewed(found.values), statements, found.solution.groups)])
    frame.forms.update(forms_in(evidence, plan.context, frame.forms))
    frame.evidence = [
        *(part for part in frame.evidence if part.get("part") != "context"),
        {**evidence, "part": "context"},
    ]


def _in_words(desires: Desires, found: Review) -> str:
    prefixes = desires.record.prefixes()

    def change(item: tuple[str, tuple[Term | None, Term | None]]) -> str:
        old, new = (shorten(term, prefixes) if term else "nothing" for term in item[1])
        return f"{item[0][1:]} changed from {old} to {new}"

    if found.stop:
        return "what it had matched no longer held"
    return ", ".join(first_few(list(found.changes.items()), 5, change)) or "its values had become ambiguous or disputed"
