"""What each task changed, read from the record in the order in which it happened."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from bdi_engine.beliefs.belief import Belief, State
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.rdf.terms import Term, Triple, time_text
from bdi_engine.record.record import Record, digest


@dataclass
class Change:
    """What one task did to one subject's property. Literals are as they were given."""

    subject: Term
    predicate: Term
    functional: bool
    old: list[Term] = field(default_factory=list)
    new: list[Term] = field(default_factory=list)
    old_was_there: bool = False  # the remote store reported an old value, or was to be sent it
    subject_was_there: bool = False
    outdated: bool = False  # the remote store has reported otherwise since
    rejected: bool = False  # the remote store takes no request that has one of these values in it


def last_state(record: Record) -> int:
    """Return the number of the latest world state."""
    return int(record.header["counts"].get("state", 0))


def effects_after(beliefs: Beliefs, number: int) -> Iterator[tuple[int, State]]:
    """Yield the world states of effects after a number, each with its own number."""
    record = beliefs.record
    for later in range(number + 1, last_state(record) + 1):
        if (row := record.journal.world_states.get(record.node(f"state-{later}"))) and row.origin == "effect":
            yield later, beliefs.belief_base.state(row.iri)


def name_of_effects(record: Record, number: int) -> str:
    """Return the text that a push mark has for a world state: its number and a digest.

    The digest tells it from a state with the same number in a store restored from an older backup.
    """
    state = record.journal.world_states.get(record.node(f"state-{number}"))
    if not (state and (action := state.effect_of)):
        return ""
    return f"{number} {digest(time_text(state.at), action, record.journal.actions[action].key or '')}"


class Changes:
    """Reads tasks' changes, and compares them with what one remote store has reported."""

    def __init__(self, beliefs: Beliefs, dataset: Term) -> None:
        self._beliefs, self._belief_base, self._dataset = beliefs, beliefs.belief_base, dataset
        self._reported: dict[Term, bool] = {}

    def of(self, state: State) -> list[Change]:
        found: dict[tuple[Term, Term], Change] = {}
        reported: dict[Term, bool] = defaultdict(bool)

        def change(statement: Triple) -> Change:
            subject, predicate, _ = statement
            functional = predicate in self._beliefs.current.functional
            return found.setdefault((subject, predicate), Change(subject, predicate, functional))

        for belief, statement in self._belief_base.ended_by(state.iri):
            from_there = self._is_from_there(belief)
            change(statement).old.append(belief.as_given(statement)[2])
            change(statement).old_was_there |= from_there or belief.state.origin == "effect"
            change(statement).outdated |= self._was_reported_since(statement, state)
            reported[statement[0]] |= from_there
        for belief in map(self._belief_base.belief, self._belief_base.generated_for(state.iri)):
            for statement in belief.statements:
                change(statement).new.append(belief.as_given(statement)[2])
        for each in found.values():
            each.subject_was_there = reported[each.subject] or self._is_reported(each.subject)
            if each.functional:
                values = self._belief_base.values(each.subject, each.predicate)
                slot = (each.subject, each.predicate)
                each.outdated = any(self._was_reported_since((*slot, value), state) for value in values)
        return [found[slot] for slot in sorted(found)]

    def _is_from_there(self, belief: Belief) -> bool:
        return self._dataset in self._beliefs.record.journal.beliefs[belief.iri].graphs

    def _is_reported(self, subject: Term) -> bool:
        if subject not in self._reported:
            now, live = self._beliefs.record.now, map(self._belief_base.belief, self._belief_base.live_about(subject))
            self._reported[subject] = any(
                self._is_from_there(belief) and any(belief.valid(statement, now) for statement in belief.statements)
                for belief in live
            )
        return self._reported[subject]

    def _was_reported_since(self, statement: Triple, state: State) -> bool:
        """Return whether the remote store has reported a statement since a state. A stale repeat does not count."""
        return any(
            belief.state.sequence > state.sequence
            and belief.overridden.get(statement) != belief.start
            and self._is_from_there(belief)
            for belief in self._belief_base.supports(statement)
        )
