"""Keeps the old version's debits and credits out of the numbers that the new version is told.

A reported balance includes the old version's payments. What the new version should believe is what the old one did,
with the steps of the one in place of those of the other. That holds however late a source learns of a payment.
"""

from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple

from bdi_engine.backtest.loads import ENDLESS, Position, RecordedLoads, Said, Statements
from bdi_engine.backtest.work import Effect, Work
from bdi_engine.beliefs.amount_changes import Slot, amount
from bdi_engine.rdf.patterns.decimals import padded, places_in
from bdi_engine.rdf.patterns.values import operate, same_values, term_of
from bdi_engine.rdf.terms import Term, canonical
from bdi_engine.record.vocabulary import ENG


class _Change(NamedTuple):
    """A change to a number in the old store."""

    known: Position  # when it came to hold there
    slot: Slot
    start: datetime
    value: Term | None
    end: Position = ENDLESS
    step: Decimal = Decimal()


@dataclass
class _Number:
    """A number that sources report, and that the old version has added to or taken from."""

    held: _Change | None = None  # what the old version believed
    lead: Decimal = Decimal()  # the new version's steps, less the old one's
    places: int = 0


class Amounts:
    """Follows those numbers in both stores."""

    def __init__(self, old_effects: list[Effect], loads: RecordedLoads, new: Work) -> None:
        self._new = new
        stepped = {slot for effect in old_effects for slot in effect.steps}
        reports = [stretch for stretch in loads.stretches if stretch.statement[:2] in stepped]
        self._numbers = {stretch.statement[:2]: _Number() for stretch in reports}
        self._drop_the_set(old_effects)
        changes = [
            _Change((max(start[0], state.at), start[1]), statement[:2], start[0], said.form or statement[2], end)
            for statement, said, state, start, end, is_stale in reports
            if start < end and not is_stale
        ]
        for state, act, begun, _, steps in old_effects:
            known = state.at, state.sequence
            changes += (_Change(known, (s, p), state.at, o) for s, p, o in begun if (s, p) in stepped)
            if ENG.erased not in act.things:  # the new version cannot do that work, so it counts as the world's
                changes += (_Change(known, slot, state.at, None, step=_number(step)) for slot, step in steps.items())
        self._changes = deque(sorted(changes, key=attrgetter("known", "end")))

    def corrections(self, position: Position) -> Statements:
        """Return the numbers that the new version should believe at a position of the old store, and does not."""
        if not self._numbers:
            return {}
        self._follow_old(position)
        self._drop_the_set(effects := self._new.read_effects())
        for slot, step in (item for effect in effects for item in effect.steps.items() if item[0] in self._numbers):
            self._numbers[slot].lead += _number(step)
        beliefs, found = self._new.mind.beliefs, {}
        for slot, number in self._numbers.items():
            held, values = number.held, list(beliefs.world.objects(*slot))
            is_known = held and position < held.end and len(values) == 1 and slot[1] in beliefs.current.functional
            if is_known and held and held.value and amount(held.value) is not None:
                lead = term_of(int(number.lead) if number.lead == int(number.lead) else number.lead)
                if not same_values(values, [value := canonical(operate("+", held.value, lead, UTC))]):
                    form = padded(value, number.places)
                    found[(*slot, value)] = Said(slot[0], form if form != value else None)
        return found

    def _follow_old(self, position: Position) -> None:
        while self._changes and self._changes[0].known <= position:
            if number := self._numbers.get((change := self._changes.popleft()).slot):
                number.lead -= change.step
                if change.value and not (number.held and change.start < number.held.start):
                    number.held, number.places = change, max(number.places, places_in(change.value))

    def _drop_the_set(self, effects: list[Effect]) -> None:
        """Stop following the numbers that a task has set outright, after which no earlier step counts."""
        for effect in (effect for effect in effects if not effect.state.note):
            for slot in {statement[:2] for statement in effect.begun} - effect.steps.keys():
                self._numbers.pop(slot, None)


def _number(term: Term) -> Decimal:
    return amount(term) or Decimal()
