"""Finds all that a source left in the store: its beliefs, what followed from them, and effects that quote them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.belief_base import all_belief_iris
from bdi_engine.beliefs.members import Referrers, statement_of
from bdi_engine.beliefs.sources import Source
from bdi_engine.desires.desires import Desires
from bdi_engine.journal.schema import MemberRow
from bdi_engine.rdf.terms import Term, Triple, is_literal
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.retention.erased_terms import ErasedTerms, terms_written_in
from bdi_engine.retention.lineage import Lineage, MadeValue
from bdi_engine.retention.redaction import Cases, case_of


class ErasureScope:
    """What erasing one source must remove. It is found by repeating the search until nothing is added.

    `statements` are what must go, by belief. `secrets` are the terms that nothing else accounts for. `tainted` are the
    desires whose cases (see `redaction`) rest on any of them.
    """

    def __init__(self, desires: Desires, source: Source) -> None:
        self._record, self._belief_base, self._versions = desires.record, desires.beliefs.belief_base, desires.versions
        self._beliefs = [self._belief_base.belief(iri) for iri in all_belief_iris(self._record)]
        self.statements = {b.iri: set(b.statements) for b in self._beliefs if b.state.source_key == source.key}
        self.cases = Cases(self._record)
        self._lineage = Lineage(desires)
        self._spoiled: set[MadeValue] = set()  # made from a secret
        public, own = self._known_otherwise()
        self._follow_derivations()
        said = ErasedTerms(self._erased_terms(), public | own, self._record.prefixes())
        while True:
            self._follow_derivations()
            spoiled = {value for _, value in self._spoiled} - public
            # Two patients' names may give the same greeting.
            sound = {made[1] for made in self._lineage.inputs.keys() - self._spoiled if made[1] not in said}
            self._find_secrets(public | sound | (own - spoiled))
            if not (self._follow_made_values(spoiled) | self._follow_effects(spoiled)):
                break
        staying = (s for b in self._beliefs for s in b.statements if s not in self.statements.get(b.iri, ()))
        self._find_secrets(public | _terms(staying) | sound | (own - spoiled))

    def keep_lineage(self) -> None:
        """Store the lineage that a later erasing will need, before this one removes its evidence.

        An effect may stay only because another source says the same. It must go if that one is erased too.
        """
        inputs = {
            made: {made[1]} if made in self._spoiled else values
            for made, values in self._lineage.inputs.items()
            if made[0] in self.tainted or made in self._lineage.kept
        }
        for case in self.tainted:
            for term in self.cases.quoted(case, self.statements):
                inputs.setdefault((case, term), set()).add(term)
        in_use = _terms(
            statement
            for belief in self._beliefs
            if belief.state.origin == "effect"
            for statement in set(belief.statements) - self.statements.get(belief.iri, set())
        )
        in_use.update(row.thing for row in self._record.journal.desire_things)
        self._lineage.keep({made: values for made, values in inputs.items() if made[1] in in_use})

    def _erased_terms(self) -> set[Term]:
        return _terms(chain.from_iterable(self.statements.values()))

    def _find_secrets(self, public: set[Term]) -> None:
        """Recompute `secrets` and `tainted`, given the terms that may stay."""
        terms = self._erased_terms() | {value for _, value in self._spoiled}
        self.secrets = ErasedTerms(terms, public, self._record.prefixes())
        makers = self.cases.with_subgoals(case for case, _ in self._spoiled)
        readers = self.cases.having_read(s for s in chain(*self.statements.values()) if s[2] in self.secrets)
        self.tainted = self.cases.citing(self.statements) | self.cases.naming(self.secrets) | makers | readers

    def _known_otherwise(self) -> tuple[set[Term], set[Term]]:
        """Return the terms from the author or another source, and those that effects had before this source did."""
        record = self._record
        public = _terms(chain(record.background.match(None, None, None), ontology_triples()))
        for version in record.journal.versions.all_keys():
            public.update(terms_written_in(self._versions[version]))
        # What was quoted from a source that has since been erased is not the agent's own either.
        heard = {made[1] for made in self._lineage.kept if made[1] in self._lineage.inputs[made]}
        own: set[Term] = set()
        for belief in self._beliefs:
            if belief.iri in self.statements:
                heard |= _terms(belief.statements)
            elif belief.state.origin == "load":
                public |= _terms(belief.statements)
            elif belief.state.origin == "effect":
                own |= _terms(belief.statements) - heard
        # A new IRI or a call's result may still have been built from the source's text.
        quotes = ErasedTerms(heard - own, public, record.prefixes())
        return public, {term for term in own if term not in quotes}

    def _follow_derivations(self) -> None:
        """Add all that was derived from `statements` to them."""
        derived = [belief.iri for belief in self._beliefs if belief.state.origin == "inference"]
        conclusions: dict[tuple[Term, Triple], list[tuple[Term, Triple]]] = {}
        references: list[tuple[Term, tuple[Term, Triple]]] = []
        for iri in derived:
            derivation = self._record.journal.beliefs[iri].derivation
            for entry in derivation.read() if derivation else ():
                for s, p, o, cited in entry["premises"]:
                    conclusions.setdefault((cited, (s, p, o)), []).append((iri, tuple(entry["statement"])))
                references += ((one, (iri, tuple(entry["statement"]))) for one in entry.get("members", ()))
        referrers, members = Referrers(references), dict[tuple[Term | None, Triple], list[MemberRow]]()
        for row in self._record.journal.members:
            members.setdefault((row.belief, statement_of(row)), []).append(row)
        waiting = [(iri, statement) for iri, statements in self.statements.items() for statement in statements]
        while waiting:
            premise = waiting.pop()
            counted = [each for row in members.pop(premise, ()) for each in referrers.take(row)]
            for iri, statement in (*conclusions.pop(premise, ()), *counted):
                self.statements.setdefault(iri, set()).add(statement)
                waiting.append((iri, statement))

    def _follow_made_values(self, spoiled: set[Term]) -> bool:
        """Mark the values that were made from a secret. Returns whether any are new."""
        found = {
            made
            for made, inputs in self._lineage.inputs.items()
            if made not in self._spoiled and (made[0] in self.tainted or made in self._lineage.kept)
            if any(term in self.secrets or term in spoiled for term in inputs)
        }
        self._spoiled |= found
        return bool(found)

    def _follow_effects(self, spoiled: set[Term]) -> bool:
        """Add the effects that quote a secret to `statements`. Returns whether any are new."""
        found = [
            (belief.iri, statement)
            for belief in self._beliefs
            if belief.state.origin == "effect"
            for statement in self._quoting(belief, spoiled)
            if statement not in self.statements.get(belief.iri, ())
        ]
        for iri, statement in found:
            self.statements.setdefault(iri, set()).add(statement)
        return bool(found)

    def _quoting(self, effect: Belief, spoiled: set[Term]) -> Iterator[Triple]:
        """Yield an effect's statements that quote a secret.

        In a case that never read the source, an equal literal is chance.
        """
        action = self._record.journal.world_states[effect.state.iri].effect_of or ""
        case = case_of(self._record, action) or ""

        def tells(term: Term) -> bool:
            if case not in self.tainted:
                return not is_literal(term) and term in self.secrets
            is_sound = (case, term) in self._lineage.inputs and (case, term) not in self._spoiled
            return term in self.secrets or (term in spoiled and not is_sound)

        for statement in effect.statements:
            if any(map(tells, statement[:2] if self._lineage.is_calculated(action, *statement[1:]) else statement)):
                yield statement


def _terms(statements: Iterable[Triple]) -> set[Term]:
    return set(chain.from_iterable(statements))
