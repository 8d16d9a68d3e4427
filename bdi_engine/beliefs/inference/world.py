"""The current world, with the reason for each derived statement."""

from collections.abc import Sequence

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.inference.derivation import Derivation
from bdi_engine.beliefs.members import MemberLog, rows_of, statement_of
from bdi_engine.beliefs.world import World
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record

_CACHED_BELIEFS, _CACHED_PAST_A_COMMIT = 10_000, 500


class WorldWithConsequences(World):
    """A `World` that also knows each derived statement's derivation."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        super().__init__(record, belief_base)
        self.members = MemberLog(record, self.rests_on, self.as_given)
        self._derivations: dict[Term, dict[Triple, Derivation]] = {}
        record.before_commit.append(lambda: self._trim_cache(_CACHED_PAST_A_COMMIT))

    def _trim_cache(self, most: int) -> None:
        if len(self._derivations) > most:
            self._derivations = {}

    def rests_on(self, statement: Triple) -> Belief | None:
        """Return the belief to cite for a premise. None for background."""
        if self.is_given(statement):
            return max(self._valid(statement, derived=False), key=lambda belief: belief.rank, default=None)
        return self.derived_by(statement)

    def derivation(self, statement: Triple) -> Derivation | None:
        belief = self.derived_by(statement)
        if belief is None:
            return None
        if belief.iri not in self._derivations:
            self._trim_cache(_CACHED_BELIEFS)
            stored = self._journal.beliefs[belief.iri].derivation
            self._derivations[belief.iri] = {
                tuple(entry["statement"]): Derivation(
                    tuple((s, p, o) for s, p, o, _ in entry["premises"]),
                    entry["axiom"],
                    entry["rule"],
                    entry.get("values"),
                    tuple(cited for *_, cited in entry["premises"]),
                    tuple(entry.get("members", ())),
                )
                for entry in (stored.read() if stored else ())
            }
        return self._derivations[belief.iri][statement]

    def all_premises(self, derivation: Derivation) -> Sequence[Triple]:
        """Return the premises of a recorded derivation, with all the members of its large groups."""
        members = rows_of(self._journal, derivation.members)
        return [*derivation.premises, *map(statement_of, members)] if derivation.members else derivation.premises

    def stands(self, premise: Triple, belief: Term | None, *, withdrawn: bool) -> bool:
        if belief is None:
            return premise in self._record.background and self.is_given(premise)
        if any(found.iri == belief for found in self._valid(premise, derived=True)):
            return not withdrawn
        return any(found.iri == belief for found in self._valid(premise, derived=False)) and self.is_given(premise)

    def in_conflict(self, statement: Triple) -> bool:
        """Return whether a statement is in conflict, or was derived from one that is."""
        if super().in_conflict(statement):
            return True
        if not (self.functional and self._record.header.get("derived") and self.derived_by(statement)):
            return False
        queue, seen = [statement], {statement}
        for current in queue if self._journal.conflicts else ():
            if super().in_conflict(current):
                return True
            if (derivation := self.derivation(current)) and not self.is_given(current):
                queue += (new := [premise for premise in self.all_premises(derivation) if premise not in seen])
                seen.update(new)
        return False
