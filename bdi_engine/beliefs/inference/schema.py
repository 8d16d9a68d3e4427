"""The world's axioms, filed by the statements that they apply to and by those that they conclude."""

from collections.abc import Container, Iterable, Iterator

from bdi_engine.beliefs.inference.axioms import (
    BETWEEN_CLASSES,
    KINDS,
    KINDS_OF_PROPERTY,
    TYPE,
    Form,
    Inference,
    inferences_of,
    is_axiom,
    is_compound,
)
from bdi_engine.definition.language import DESIRE_PROPERTIES
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import OWL, RDF, RDFS, Term, Triple, is_iri

_PARTS_OF_AXIOMS = frozenset((RDF.first, RDF.rest, OWL.inverseOf))


class Schema:
    """An index of the inferences that the world's axioms allow.

    Ontologies have few properties and many classes, so the axioms of a class are read when it is first met.
    """

    def __init__(self, world: Statements, predicates: Container[Term]) -> None:
        """Index a world's axioms. `predicates` must include all that the world has."""
        self.world = world
        self._axioms: dict[Triple, list[Inference]] = {}
        self._compound: dict[Triple, None] = {}
        self._by_source: dict[Form, dict[Inference, None]] = {}
        self._by_target: dict[Form, dict[Inference, None]] = {}
        self._by_basis: dict[Triple, dict[Inference, None]] = {}
        self._classes_read: set[tuple[Term, bool]] = set()
        self.revision = 0  # grows when the axioms change
        forms: list[Form] = [*((name, None) for name in KINDS), *((TYPE, kind) for kind in KINDS_OF_PROPERTY)]
        for name, value in forms:
            if name in predicates and name not in BETWEEN_CLASSES:
                self._learn(world.match(None, name, value))
        self._has_classes = any(name in predicates for name in BETWEEN_CLASSES)

    def __bool__(self) -> bool:
        return self._has_classes or bool(self._axioms)

    def reading(self, premise: Triple) -> tuple[Inference, ...]:
        """Return the inferences that can take a statement as a premise."""
        if premise[1] == TYPE:
            self._read_class(premise[2], upwards=True)
        return (*self.reading_every(premise[1]), *self._by_source.get(premise[1:], ()))

    def reading_every(self, predicate: Term) -> Iterable[Inference]:
        """Return the inferences that read a predicate whatever its value is."""
        return self._by_source.get((predicate, None), ())

    def concluding(self, statement: Triple) -> tuple[Inference, ...]:
        """Return the inferences that can conclude a statement."""
        if statement[1] == TYPE:
            self._read_class(statement[2], upwards=False)
        return (*self._by_target.get(statement[1:], ()), *self._by_target.get((statement[1], None), ()))

    def sources_of(self, predicate: Term) -> Iterator[Form]:
        """Yield the forms of the premises that a predicate can be concluded from, other than by a domain or range."""
        yield from [(TYPE, None)] if predicate == TYPE and self._has_classes else ()
        yield from (form for inference in self._by_target.get((predicate, None), ()) for form in inference.sources)

    def resting_on(self, statement: Triple) -> Iterable[Inference]:
        """Return the inferences whose axiom includes a statement. It must hold, or have gone since the last update."""
        if statement[1] in BETWEEN_CLASSES:
            self._learn([statement])
        return self._by_basis.get(statement, ())

    def concerns(self, statement: Triple) -> bool:
        """Return whether a change of this statement must be passed to `update`."""
        return is_axiom(statement) or (statement[1] in _PARTS_OF_AXIOMS and bool(self._compound))

    def update(self, changed: Iterable[Triple]) -> list[Inference]:
        """Catch up with statements that came or went. Returns the inferences that are new."""
        statements = dict.fromkeys(changed)
        stale = dict.fromkeys(filter(is_axiom, statements))
        if any(statement[1] in _PARTS_OF_AXIOMS for statement in statements):
            stale |= self._compound
        new: list[Inference] = []
        for axiom in stale:
            before = self._forget(axiom)
            self._learn(self.world.match(*axiom))
            after = self._axioms.get(axiom, [])
            if axiom in statements or after != before:
                self.revision += 1
                new += after
        return new

    def _read_class(self, name: Term, *, upwards: bool) -> None:
        if self._has_classes and (name, upwards) not in self._classes_read:
            self._classes_read.add((name, upwards))
            match = self.world.match
            self._learn(match(name, RDFS.subClassOf, None) if upwards else match(None, RDFS.subClassOf, name))
            self._learn([*match(name, OWL.equivalentClass, None), *match(None, OWL.equivalentClass, name)])

    def _learn(self, axioms: Iterable[Triple]) -> None:
        for axiom in [axiom for axiom in axioms if axiom not in self._axioms]:
            self._axioms[axiom] = list(filter(_is_usable, inferences_of(axiom, self.world)))
            if is_compound(axiom):
                self._compound[axiom] = None
            for inference in self._axioms[axiom]:
                for filed in self._places(inference):
                    filed[inference] = None

    def _forget(self, axiom: Triple) -> list[Inference]:
        self._compound.pop(axiom, None)
        inferences = self._axioms.pop(axiom, [])
        for inference in inferences:
            for filed in self._places(inference):
                filed.pop(inference, None)
        return inferences

    def _places(self, inference: Inference) -> Iterator[dict[Inference, None]]:
        yield self._by_target.setdefault(inference.target, {})
        yield from (self._by_source.setdefault(form, {}) for form in inference.sources)
        yield from (self._by_basis.setdefault(statement, {}) for statement in inference.basis)


def _is_usable(inference: Inference) -> bool:
    return all(is_iri(name) and name not in DESIRE_PROPERTIES for name, _ in (*inference.sources, inference.target))
