"""A task's effects: what they would be, and whether they are safe."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC
from typing import NamedTuple
from uuid import UUID, uuid5

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.model import Task
from bdi_engine.guardrails.effects import violations_of
from bdi_engine.guardrails.guardrails import Guardrails
from bdi_engine.guardrails.violation import Violation
from bdi_engine.rdf.patterns.decimals import padded, places_in
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.patterns.values import operate, same_values
from bdi_engine.rdf.terms import Term, Triple, canonical
from bdi_engine.record.vocabulary import ENG

UNKNOWN = ENG.notYetKnown  # stands for a call's result before the call


def slot(subject: Term, predicate: Term) -> str:
    """Return the name of a subject's functional property: the two terms, joined by a space."""
    return f"{subject} {predicate}"


def values_in(beliefs: Beliefs, place: str) -> list[Term]:
    """Return the present values of a `slot`."""
    return sorted(beliefs.world.objects(*place.split(" ")))


def is_one_number(values: list[Term]) -> bool:
    return len(values) == 1 and amount(values[0]) is not None


class Difference(NamedTuple):
    """An effect that adds to a number or takes from it."""

    was: Term  # the number as the plan knows it
    step: Term


@dataclass
class Effects:
    """The statements that a task retracts and asserts."""

    retracts: list[Triple]
    asserts: list[Triple]  # with literals as they were given
    awaited: list[Triple]  # those that need the call's results, with UNKNOWN in their place

    @classmethod
    def of(
        cls,
        task: Task,
        bindings: Bindings,
        forms: Mapping[Term, Term],
        key: str,
        *,
        final: bool,
        is_ahead: bool = False,
    ) -> "Effects":
        """Fill in a task's templates. Unless `final`, what its call has yet to return is UNKNOWN.

        So it is with an earlier task's call, if this one `is_ahead`. Blank nodes become new IRIs, which are the same
        whenever `key` is.
        """
        values = {name: forms.get(term, term) for name, term in bindings.items()} if forms else bindings
        if not final and task.asserts and (task.call or is_ahead):
            values = {**dict.fromkeys(task.asserts.reads, UNKNOWN), **values}
        asserted = task.asserts.fill(values, lambda label: f"<{uuid5(UUID(key), label).urn}>") if task.asserts else []
        retracts = [(s, p, canonical(o)) for s, p, o in task.retracts.fill(bindings)] if task.retracts else []
        return cls(retracts, [t for t in asserted if UNKNOWN not in t], [t for t in asserted if UNKNOWN in t])

    def moved(
        self, steps: Mapping[str, Difference], values: Mapping[str, list[Term]], again: bool = False
    ) -> "Effects":
        """Return these effects with their differences applied to other values, by slot. `again`: even equal ones."""
        asserts, retracts = self.asserts, self.retracts
        for place, (was, step) in steps.items():
            if is_one_number(now := values[place]) and (again or not same_values([was], now)):
                new = operate("+", now[0], step, UTC)
                asserts = [(s, p, padded(new, places_in(o)) if slot(s, p) == place else o) for s, p, o in asserts]
                retracts = [(s, p, now[0] if slot(s, p) == place else o) for s, p, o in retracts]
        return Effects(retracts, asserts, self.awaited)

    def on_present_values(
        self, beliefs: Beliefs, steps: Mapping[str, Difference], instead: Mapping[str, list[Term]] | None = None
    ) -> "Effects":
        """Return these effects with their differences applied to the present values, or to those given `instead`."""
        values = {place: (instead and instead.get(place)) or values_in(beliefs, place) for place in steps}
        return self.moved(steps, values) if steps else self

    def followed_by(self, later: "Effects", beliefs: Beliefs) -> "Effects":
        """Return these effects together with later ones, which may replace or retract what these assert."""
        functional, gone = beliefs.current.functional, set(later.retracts)
        replaced = {slot(s, p) for s, p, _ in (*later.asserts, *later.awaited) if p in functional}

        def lasting(statements: list[Triple]) -> list[Triple]:
            return [
                (s, p, o) for s, p, o in statements if slot(s, p) not in replaced and (s, p, canonical(o)) not in gone
            ]

        asserts, awaited = lasting(self.asserts) + later.asserts, lasting(self.awaited) + later.awaited
        return Effects(self.retracts + later.retracts, asserts, awaited)

    def values_of(self, place: str) -> list[Term]:
        """Return the values that these effects give a `slot`."""
        return [canonical(o) for s, p, o in self.asserts if slot(s, p) == place]

    def slots(self, beliefs: Beliefs) -> list[str]:
        """Return the functional slots that these effects write."""
        written = (*self.asserts, *self.awaited, *self.retracts)
        return list({slot(s, p): None for s, p, _ in written if p in beliefs.current.functional and s != UNKNOWN})

    def present_values(self, beliefs: Beliefs) -> dict[str, list[Term]]:
        return {place: values_in(beliefs, place) for place in self.slots(beliefs)}

    def only(self, slots: Collection[str]) -> "Effects":
        """Return those of these effects that are on some slots, and need no result of a call."""
        retracts, asserts = ([t for t in some if slot(*t[:2]) in slots] for some in (self.retracts, self.asserts))
        return Effects(retracts, asserts, [])

    def leave_out(self, slots: Iterable[str]) -> None:
        kept = set(slots)
        self.asserts = [triple for triple in self.asserts if slot(*triple[:2]) not in kept]
        self.retracts = [triple for triple in self.retracts if slot(*triple[:2]) not in kept]

    def impossible(self, beliefs: Beliefs) -> list[Triple]:
        """Return the asserted statements that are ill formed, or whose subject belongs to the record."""
        return [t for t in (*self.asserts, *self.awaited) if not well_formed(t) or beliefs.record.owns(t[0])]

    def fault(self, beliefs: Beliefs) -> str | None:
        """Return why these effects could not be believed as they stand, if they could not."""
        words = beliefs.record.shortened
        for triple in self.impossible(beliefs):
            return f"it would assert {words(*triple)}, which cannot be a statement of the world"
        for triple in self.retracts:
            if not beliefs.can_be_retracted(triple):
                return f"it would retract {words(*triple)}, which is background or derived"
        values: dict[tuple[Term, Term], Term] = {}
        for s, p, o in self.asserts:
            if p in beliefs.current.functional and values.setdefault((s, p), canonical(o)) != canonical(o):
                return f"it would give {words(s, p)} two values, and that property is functional"
        return None

    def violations(self, beliefs: Beliefs, guardrails: Guardrails) -> list[Violation]:
        """Return the guardrail violations that the effects would add, whatever the call returns."""
        found = violations_of(beliefs, guardrails, self.asserts, self.retracts)
        if not (found and self.awaited):
            return found
        with_results = violations_of(beliefs, guardrails, self.asserts + self.awaited, self.retracts)
        hopeful = {(v.shape, v.focus, v.path, v.value) for v in with_results if UNKNOWN not in v.unusable}
        open_ends = {(s, p) for s, p, _ in self.awaited}
        # A violation that names no property may be of a shape that the awaited value would satisfy.
        return [
            v
            for v in found
            if (v.shape, v.focus, v.path, v.value) in hopeful and (v.value or (v.focus, v.path) not in open_ends)
        ]
