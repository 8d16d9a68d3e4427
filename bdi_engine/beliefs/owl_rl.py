"""All of OWL 2 RL, applied once to a set of statements. Slow, so only on request."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bdi_engine.beliefs.consistency import contradictions
from bdi_engine.errors import InputError
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.names import STANDARD_PREFIXES, printable, shorten
from bdi_engine.rdf.patterns.template import well_formed
from bdi_engine.rdf.terms import OWL, RDF, RDFS, XSD, Term, Triple, datatype_of, is_literal

_REFLEXIVE = {OWL.sameAs, OWL.equivalentClass, OWL.equivalentProperty, RDFS.subClassOf, RDFS.subPropertyOf}

# rdflib prints a traceback for each ill-typed literal, unless its logger has a handler.
logging.getLogger("rdflib.term").addHandler(logging.NullHandler())


def closure(
    triples: Iterable[Triple], prefixes: Mapping[str, str] = STANDARD_PREFIXES
) -> tuple[list[Triple], list[tuple[Term, str]]]:
    """Return the statements with their consequences, sorted, and their contradictions as `contradictions` does."""
    given = set(triples)
    entailed = _entailed(given)
    # Literals are subjects here, which is how a value is found to be outside its property's range.
    everything = Graph()
    for triple in entailed:
        everything.add(triple)
    news = (triple for triple in entailed if well_formed(triple) and not _is_trivial(triple))
    return sorted(given.union(news)), sorted([*contradictions(everything, prefixes), *_ill_typed(given, prefixes)])


def _ill_typed(triples: set[Triple], prefixes: Mapping[str, str]) -> Iterator[tuple[Term, str]]:
    from bdi_engine.rdf.rdflib_terms import to_rdflib

    for subject, predicate, value in triples:
        if is_literal(value) and getattr(to_rdflib(value), "ill_typed", False):
            words = (shorten(term, prefixes) for term in (subject, value, predicate, datatype_of(value)))
            yield subject, "{} has {} as its {}, which is not a valid {}.".format(*words)


def _entailed(triples: set[Triple]) -> list[Triple]:
    import owlrl
    import rdflib

    from bdi_engine.rdf.rdflib_terms import from_rdflib, to_rdflib

    class Semantics(owlrl.OWLRL_Semantics):  # type: ignore[misc]
        def rules(self, triple: Any, cycle: int) -> None:
            # In its first cycle owlrl also lists the blank nodes, in quadratic time, for a clean-up that we do too.
            super().rules(triple, cycle + 1)

        def store_triple(self, triple: Any) -> None:
            # To equate two literals would give every use of one the other as well. It is reported as a conflict.
            subject, predicate, value = triple
            literal = isinstance(subject, rdflib.Literal) or isinstance(value, rdflib.Literal)
            if predicate != rdflib.OWL.sameAs or not (literal or subject == value):
                super().store_triple(triple)

        def add_error(self, message: str) -> None:
            """Ignore owlrl's findings, which it would write into the graph. `contradictions` finds them too."""

    terms = {term: to_rdflib(term) for term in {term for triple in triples for term in triple}}
    graph = rdflib.Graph()
    for subject, predicate, value in triples:
        graph.add((terms[subject], terms[predicate], terms[value]))
    try:
        Semantics(graph, False, False).closure()
    except (AttributeError, ValueError) as error:
        raise InputError(
            f"OWL 2 RL cannot be applied, because a list or a cardinality is malformed: {printable(str(error))}."
        ) from None
    return [(from_rdflib(s), from_rdflib(p), from_rdflib(o)) for s, p, o in graph]


def _is_trivial(triple: Triple) -> bool:
    """Return whether a statement is true of any world, or only describes the standard vocabularies."""
    subject, predicate, value = triple
    standard = any(subject in vocabulary for vocabulary in (RDF, RDFS, OWL, XSD))
    return standard or value == OWL.Thing or (subject == value and predicate in _REFLEXIVE)
