"""The world's axioms, filed by the statements that they apply to and by those that they conclude."""

from collections.abc import Container, Iterable, Iterator

from bdi_engine.beliefs.inference.axioms import (
    KINDS,
    KINDS_OF_PROPERTY,
    TYPE,
    Form,
    Inference,
    inferences_of,
    is_axiom,
    is_compound,
)
from bdi_engine.beliefs.inference.draft import DESIRE_PROPERTIES
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, is_iri

_PARTS_OF_AXIOMS = frozenset((RDF.first, RDF.rest, OWL.inverseOf))


def axioms_in(world: Statements, predicates: Container[Term]) -> list[Triple]:
    """`predicates` are all that the world can have."""
    forms: list[Form] = [*((name, None) for name in KINDS), *((TYPE, kind) for kind in KINDS_OF_PROPERTY)]
    return [axiom for name, value in forms if name in predicates for axiom in world.match(None, name, value)]


class Schema:
    def __init__(self) -> None:
        self._axioms: dict[Triple, list[Inference]] = {}
        self._compound: dict[Triple, None] = {}
        self._by_source: dict[Form, dict[Inference, None]] = {}
        self._by_target: dict[Form, dict[Inference, None]] = {}
        self._by_ground: dict[Triple, dict[Inference, None]] = {}
        self.revision = 0

    def __bool__(self) -> bool:
        return bool(self._axioms)

    def reading(self, premise: Triple) -> tuple[Inference, ...]:
        return (*self._by_source.get((premise[1], None), ()), *self._by_source.get(premise[1:], ()))

    def concluding(self, statement: Triple) -> tuple[Inference, ...]:
        return (*self._by_target.get(statement[1:], ()), *self._by_target.get((statement[1], None), ()))

    def resting_on(self, statement: Triple) -> Iterable[Inference]:
        return self._by_ground.get(statement, ())

    def reading_any(self, predicate: Term) -> Iterator[Inference]:
        """Those that read the predicate, with whatever value."""
        return (found for (name, _), filed in self._by_source.items() if name == predicate for found in filed)

    def concerns(self, statement: Triple) -> bool:
        return is_axiom(statement) or (statement[1] in _PARTS_OF_AXIOMS and bool(self._compound))

    def update(self, changed: Iterable[Triple], world: Statements) -> list[Inference]:
        """Catch up with statements that came or went. Returns the inferences that are new."""
        changed = list(filter(self.concerns, changed))
        stale = dict.fromkeys(filter(is_axiom, changed))
        if any(statement[1] in _PARTS_OF_AXIOMS for statement in changed):
            stale |= self._compound
        new: list[Inference] = []
        for axiom in stale:
            before = self._axioms.pop(axiom, [])
            self._compound.pop(axiom, None)
            if any(world.match(*axiom)):
                self._axioms[axiom] = list(dict.fromkeys(filter(_is_usable, inferences_of(axiom, world))))
                if is_compound(axiom):
                    self._compound[axiom] = None
            after = self._axioms.get(axiom, [])
            if after != before:
                self._refile(before, after)
                new += (inference for inference in after if inference not in before)
        return new

    def _refile(self, before: list[Inference], after: list[Inference]) -> None:
        self.revision += 1
        for inference in before:
            for filed in self._places(inference):
                filed.pop(inference, None)
        for inference in after:
            for filed in self._places(inference):
                filed[inference] = None

    def _places(self, inference: Inference) -> Iterator[dict[Inference, None]]:
        yield self._by_target.setdefault(inference.target, {})
        yield from (self._by_source.setdefault(form, {}) for form in inference.sources)
        yield from (self._by_ground.setdefault(ground, {}) for ground in inference.grounds)


def _is_usable(inference: Inference) -> bool:
    return all(is_iri(name) and name not in DESIRE_PROPERTIES for name, _ in (*inference.sources, inference.target))
