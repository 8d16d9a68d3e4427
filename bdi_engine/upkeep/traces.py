"""Finds all that a source left in the store: its beliefs, what followed from them, and effects that quote them."""

from collections.abc import Iterable, Iterator
from itertools import chain

from bdi_engine.beliefs.belief import Belief
from bdi_engine.beliefs.ledger import is_part, number_of
from bdi_engine.beliefs.sources import Source
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.vocabulary import BDI, ENG
from bdi_engine.upkeep.quotations import Cases, case_of
from bdi_engine.upkeep.secrets import Secrets, terms_written_in


class Traces:
    """`statements` are what must go, by belief. `tainted` are the desires whose cases rest on any of them."""

    def __init__(self, desires: Desires, source: Source) -> None:
        self._record, self._ledger, self._versions = desires.record, desires.beliefs.ledger, desires.versions
        iris = sorted(self._record.graph.subjects(RDF.type, BDI.Belief), key=number_of)
        self._beliefs = [self._ledger.belief(iri) for iri in iris if not is_part(iri)]
        self.statements = {b.iri: set(b.statements) for b in self._beliefs if b.state.source_key == source.key}
        self.cases = Cases(self._record)
        public = self._known_otherwise()
        while True:
            self._follow_derivations()
            self._weigh(public)
            if not self._follow_effects():
                break
        staying = (s for b in self._beliefs for s in b.statements if s not in self.statements.get(b.iri, ()))
        self._weigh(public | _terms(staying))

    def _weigh(self, public: set[Term]) -> None:
        self.secrets = Secrets(_terms(chain.from_iterable(self.statements.values())), public, self._record.prefixes())
        self.tainted = self.cases.citing(self.statements) | self.cases.naming(self.secrets)

    def _known_otherwise(self) -> set[Term]:
        """From the author, from another source, or from the agent's own work before the source spoke of it."""
        record = self._record
        public = _terms(chain(record.background.match(None, None, None), ontology_triples()))
        for version in record.graph.subjects(RDF.type, ENG.Definition):
            public.update(terms_written_in(self._versions[version]))
        heard: set[Term] = set()
        own: set[Term] = set()
        for belief in self._beliefs:
            if belief.iri in self.statements:
                heard |= _terms(belief.statements)
            elif belief.state.origin == "load":
                public |= _terms(belief.statements)
            elif belief.state.origin == "effect":
                own |= _terms(belief.statements) - heard
        # A new IRI or a call's result may still have been built from the source's text.
        quotes = Secrets(heard - own, public, record.prefixes())
        return public | {term for term in own if term not in quotes}

    def _follow_derivations(self) -> None:
        derived = [belief.iri for belief in self._beliefs if belief.state.origin == "inference"]
        conclusions: dict[tuple[Term, Triple], list[tuple[Term, Triple]]] = {}
        for iri in derived:
            for entry in self._record.data(iri, ENG.derivation) or ():
                for s, p, o, cited in entry["premises"]:
                    conclusions.setdefault((cited, (s, p, o)), []).append((iri, tuple(entry["statement"])))
        waiting = [(iri, statement) for iri, statements in self.statements.items() for statement in statements]
        while waiting:
            for iri, statement in conclusions.pop(waiting.pop(), ()):
                self.statements.setdefault(iri, set()).add(statement)
                waiting.append((iri, statement))

    def _follow_effects(self) -> bool:
        found = [
            (belief.iri, statement)
            for belief in self._beliefs
            if belief.state.origin == "effect"
            for statement in self._quoting(belief)
            if statement not in self.statements.get(belief.iri, ())
        ]
        for iri, statement in found:
            self.statements.setdefault(iri, set()).add(statement)
        return bool(found)

    def _quoting(self, effect: Belief) -> Iterator[Triple]:
        """In a case that never read the source, an equal literal is chance."""
        tainted = case_of(self._record, self._record.get(effect.state.iri, ENG.isEffectOf)) in self.tainted
        for statement in effect.statements:
            if any(term in self.secrets for term in statement if tainted or not is_literal(term)):
                yield statement


def _terms(statements: Iterable[Triple]) -> set[Term]:
    return set(chain.from_iterable(statements))
