"""The current world, where derived statements stand beside the given ones."""

from collections.abc import Collection, Iterator

from bdi_engine.beliefs.belief import Belief, prevailing
from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.beliefs.ledger import Ledger
from bdi_engine.beliefs.world import World
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG

_CACHED_BELIEFS = 50_000


class WorldWithConsequences(World):
    """A derived value of a functional property neither replaces another nor gives way to it: they are a conflict.

    Otherwise a conclusion could hide its own premise, and what holds would depend on when it was derived.
    """

    def __init__(self, record: Record, ledger: Ledger) -> None:
        super().__init__(record, ledger)
        self.reaffirmed: list[Triple] = []  # looked at and found to hold as before, perhaps by other beliefs
        self._derivations: dict[Term, dict[Triple, Derivation]] = {}

    def is_given(self, statement: Triple) -> bool:
        """Whether it holds without inference."""
        if statement[1] in self.functional:
            return statement[2] in self._given_values(*statement[:2])
        return statement in self._record.background or any(self._valid(statement, derived=False))

    def derived_by(self, statement: Triple) -> Belief | None:
        return next(self._valid(statement, derived=True), None)

    def rests_on(self, statement: Triple) -> Belief | None:
        """The belief to cite for a premise. None for background."""
        if self.is_given(statement):
            return max(self._valid(statement, derived=False), key=lambda belief: belief.rank, default=None)
        return self.derived_by(statement)

    def derivation(self, statement: Triple) -> Derivation | None:
        belief = self.derived_by(statement)
        if belief is None:
            return None
        if belief.iri not in self._derivations:
            if len(self._derivations) > _CACHED_BELIEFS:
                self._derivations = {}
            self._derivations[belief.iri] = {
                tuple(entry["statement"]): Derivation(
                    tuple((s, p, o) for s, p, o, _ in entry["premises"]),
                    entry["axiom"],
                    entry["rule"],
                    entry.get("values"),
                    tuple(cited for *_, cited in entry["premises"]),
                )
                for entry in self._record.data(belief.iri, ENG.derivation)
            }
        return self._derivations[belief.iri][statement]

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        if belief is None:
            return premise in self._record.background and self.is_given(premise)
        if any(found.iri == belief for found in self._valid(premise, derived=True)):
            return not withdrawn
        return any(found.iri == belief for found in self._valid(premise, derived=False)) and self.is_given(premise)

    def in_conflict(self, statement: Triple) -> bool:
        """Also if it was derived from a value that is."""
        if super().in_conflict(statement):
            return True
        if not (self.functional and self._record.header.get("derived") and self.derived_by(statement)):
            return False
        queue, seen = [statement], {statement}
        for current in queue if any(self._record.index.match(ENG.conflicts, None, None)) else ():
            if super().in_conflict(current):
                return True
            if (derivation := self.derivation(current)) and not self.is_given(current):
                queue += (premise for premise in derivation.premises if premise not in seen)
                seen.update(derivation.premises)
        return False

    def _valid(self, statement: Triple, *, derived: bool) -> Iterator[Belief]:
        for belief in self._ledger.supports(statement):
            if (belief.state.origin == "inference") == derived and belief.valid(statement, self._record.now):
                yield belief

    def _given_values(self, subject: Term, predicate: Term) -> Collection[Term]:
        now = self._record.now
        supports = (
            (value, belief)
            for value, beliefs in self._ledger.values(subject, predicate).items()
            for belief in beliefs
            if belief.state.origin != "inference" and belief.valid((subject, predicate, value), now)
        )
        return prevailing(supports) or self._record.background.objects(subject, predicate)

    def _refresh_functional(self, subject: Term, predicate: Term) -> None:
        values = [*self._given_values(subject, predicate)]
        if self._record.header.get("derived"):
            others = (value for value in self._ledger.values(subject, predicate) if value not in values)
            values += [value for value in others if self.derived_by((subject, predicate, value))]
        before = tuple(self.graph.objects(subject, predicate))
        for value in dict.fromkeys((*before, *values)):
            self._put((subject, predicate, value), value in values)
        if len(values) > 1:
            self._record.index.add((ENG.conflicts, predicate, subject))
        elif len(before) > 1:
            self._record.index.remove((ENG.conflicts, predicate, subject))

    def _put(self, statement: Triple, holds: bool) -> None:
        if holds and statement in self.graph:
            self.reaffirmed.append(statement)
        else:
            super()._put(statement, holds)
