"""Axioms as the inferences that they allow. Each can be followed forwards from a premise and back from a conclusion."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bdi_engine.beliefs.inference.derivation import Conclusion, Derivation
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.paths import Walk
from bdi_engine.rdf.terms import OWL, RDF, RDFS, Term, Triple, is_blank

Form = tuple[Term, Term | None]  # a predicate and, if only one counts, its value
Leg = tuple[Term, bool]  # a predicate, and whether it is followed forwards

_MOST_CELLS = 1000  # read for one chain; a list that forks at every cell has no end of ways through

TYPE = RDF.type
BETWEEN_CLASSES = (RDFS.subClassOf, OWL.equivalentClass)
KINDS_OF_PROPERTY = {OWL.SymmetricProperty: "symmetric", OWL.TransitiveProperty: "transitive"}
KINDS = {
    RDFS.subClassOf: "subclass",
    OWL.equivalentClass: "equivalent class",
    RDFS.subPropertyOf: "subproperty",
    OWL.equivalentProperty: "equivalent property",
    OWL.inverseOf: "inverse",
    RDFS.domain: "domain",
    RDFS.range: "range",
    OWL.propertyChainAxiom: "chain",
}


class Link(NamedTuple):
    """An inference from one statement to another, as by rdfs:subClassOf."""

    kind: str
    basis: tuple[Triple, ...]  # the axiom, then what else had to be read to understand it
    source: Form
    target: Form
    flips: bool = False  # the premise's value is the conclusion's subject

    @property
    def sources(self) -> tuple[Form, ...]:
        return (self.source,)

    def forwards(self, world: Statements, premise: Triple) -> Iterator[Conclusion]:
        """Yield what follows from a premise."""
        subject, value = (premise[2], premise[0]) if self.flips else (premise[0], premise[2])
        yield (subject, self.target[0], self.target[1] or value), Derivation((premise, *self.basis), self.kind)

    def backwards(self, world: Statements, conclusion: Triple) -> Derivation | None:
        """Return a derivation of a conclusion, if the world has a premise for it."""
        near, far = conclusion[0], self.source[1] if self.target[1] else conclusion[2]
        found = world.match(far, self.source[0], near) if self.flips else world.match(near, self.source[0], far)
        return next((Derivation((premise, *self.basis), self.kind) for premise in found), None)


class Chain(NamedTuple):
    """An inference from a path of several statements to one between its ends, as for a transitive property."""

    kind: str
    basis: tuple[Triple, ...]
    legs: tuple[Leg, ...]
    target: Form

    @property
    def sources(self) -> tuple[Form, ...]:
        return tuple(dict.fromkeys((name, None) for name, _ in self.legs))

    def forwards(self, world: Statements, premise: Triple) -> Iterator[Conclusion]:
        for place, (name, forwards) in enumerate(self.legs):
            if name == premise[1]:
                near, far = (premise[0], premise[2]) if forwards else (premise[2], premise[0])
                ends = _walks(world, far, self.legs[place + 1 :])
                back = tuple((earlier, not way) for earlier, way in reversed(self.legs[:place]))
                for start, before in _walks(world, near, back) if ends else ():
                    for end, after in ends:
                        premises = (*before[::-1], premise, *after, *self.basis)
                        yield (start, self.target[0], end), Derivation(premises, self.kind)

    def backwards(self, world: Statements, conclusion: Triple) -> Derivation | None:
        (name, forwards), end = self.legs[-1], conclusion[2]
        for node, way in _walks(world, conclusion[0], self.legs[:-1]):
            for last in world.match(node, name, end) if forwards else world.match(end, name, node):
                return Derivation((*way, last, *self.basis), self.kind)
        return None


Inference = Link | Chain


def conclusions(inference: Inference, world: Statements) -> Iterator[Conclusion]:
    """Yield all that one inference concludes from a world."""
    for premise in list(world.match(None, *inference.sources[0])):
        yield from inference.forwards(world, premise)


def is_axiom(triple: Triple) -> bool:
    return triple[1] in KINDS or (triple[2] in KINDS_OF_PROPERTY and triple[1] == TYPE)


def is_compound(axiom: Triple) -> bool:
    """Return whether an axiom depends on other statements: a list, or a property written as `[ owl:inverseOf p ]`."""
    subject, predicate, value = axiom
    if predicate in BETWEEN_CLASSES:
        return False
    if predicate in (RDFS.domain, RDFS.range):
        return is_blank(subject)
    return predicate == OWL.propertyChainAxiom or is_blank(subject) or is_blank(value)


def inferences_of(axiom: Triple, world: Statements) -> list[Inference]:
    """Return the inferences that an axiom allows."""
    subject, predicate, value = axiom
    kind = KINDS_OF_PROPERTY[value] if predicate == TYPE else KINDS[predicate]
    if predicate in BETWEEN_CLASSES:
        link = Link(kind, (axiom,), (TYPE, subject), (TYPE, value))
        return [link] if kind == "subclass" else [link, link._replace(source=link.target, target=link.source)]
    found: list[Inference] = []
    for (name, forwards), read in _readings(subject, world):
        basis, form = (axiom, *read), (name, None)
        if kind in ("domain", "range"):
            found.append(Link(kind, basis, form, (TYPE, value), flips=forwards == (kind == "range")))
        elif kind == "symmetric":
            found.append(Link(kind, basis, form, form, flips=True))
        elif kind == "transitive":
            found.append(Chain(kind, basis, ((name, True), (name, True)), form))
        elif kind == "chain":
            for legs, cells in _chains(value, world):
                way_round = legs if forwards else tuple((leg, not way) for leg, way in reversed(legs))
                found.append(Chain(kind, (*basis, *cells), way_round, form))
        else:
            for (other, way), more in _readings(value, world):
                link = Link(kind, (*basis, *more), form, (other, None), (forwards != way) != (kind == "inverse"))
                found.append(link)
                found += [] if kind == "subproperty" else [link._replace(source=link.target, target=link.source)]
    return found


def _readings(term: Term, world: Statements) -> list[tuple[Leg, tuple[Triple, ...]]]:
    """Return the named properties that a term stands for, each with the statements that say so."""
    if not is_blank(term):
        return [((term, True), ())]
    inverses = sorted(world.match(term, OWL.inverseOf, None))
    return [((triple[2], False), (triple,)) for triple in inverses if not is_blank(triple[2])]


def _chains(start: Term, world: Statements) -> Iterator[tuple[tuple[Leg, ...], tuple[Triple, ...]]]:
    """Yield the legs of an RDF list of properties, with the list's statements.

    Where sources disagree about a cell, every way through counts, so that a further statement takes no chain away.
    """
    ways: list[tuple[Term, tuple[Leg, ...], tuple[Triple, ...]]] = [(start, (), ())]
    for cell, legs, read in islice(ways, _MOST_CELLS):
        if cell == RDF.nil and legs:
            yield legs, read
        for first in sorted(world.match(cell, RDF.first, None)) if cell != RDF.nil else ():
            for leg, more in _readings(first[2], world) if first not in read else ():
                rests = sorted(world.match(cell, RDF.rest, None))
                ways += ((rest[2], (*legs, leg), (*read, first, *more, rest)) for rest in rests)


def _walks(world: Statements, start: Term, legs: tuple[Leg, ...]) -> list[Walk]:
    """Return one walk along the legs to each node that can be reached."""
    reached: dict[Term, tuple[Triple, ...]] = {start: ()}
    for name, forwards in legs:
        reached = {
            triple[2 if forwards else 0]: (*way, triple)
            for node, way in reached.items()
            for triple in (world.match(node, name, None) if forwards else world.match(None, name, node))
        }
    return list(reached.items())
