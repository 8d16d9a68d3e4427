"""The owl:hasKey axioms that apply to one load, and the values that they give blank nodes."""

from collections.abc import Iterator

from bdi_engine.beliefs.report import Report
from bdi_engine.rdf.blank_matching import BlankNodeDescriptions
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import OWL, RDF, RDFS, Term


class Keys:
    """The owl:hasKey axioms of the world and of one report."""

    def __init__(self, world: Statements, report: Report) -> None:
        self._world, self._report = world, report
        self._keys = list(self._declared())

    def _declared(self) -> Iterator[tuple[Term, list[Term]]]:
        """Yield each owl:hasKey of the world and of the report, as a class and its properties."""
        own = [statement for statement in self._report.statements if statement[1] == OWL.hasKey]
        for kind, _, cell in dict.fromkeys([*self._world.match(None, OWL.hasKey, None), *own]):
            items: dict[Term, Term] = {}
            while cell not in items and (first := self._objects(cell, RDF.first)):
                items[cell], cell = first[0], next(iter(self._objects(cell, RDF.rest)), RDF.nil)
            if items:
                yield kind, sorted(items.values())

    def _objects(self, subject: Term, predicate: Term) -> list[Term]:
        return [*self._world.objects(subject, predicate), *self._report.values.get((subject, predicate), ())]

    def of(self, outlines: BlankNodeDescriptions, node: Term) -> dict[Term, str]:
        """Return a node's value of each key that it has in full."""
        fields = outlines.fields(node) if self._keys else {}
        if not (keys := [(kind, names) for kind, names in self._keys if all(name in fields for name in names)]):
            return {}
        kinds = [*fields.get(RDF.type, ()), *(kind for name in fields for kind in self._objects(name, RDFS.domain))]
        kinds += (kind for link, _ in outlines.parents.get(node, ()) for kind in self._objects(link, RDFS.range))
        for kind in kinds:
            kinds += (above for above in self._objects(kind, RDFS.subClassOf) if above not in kinds)
        return {
            " ".join([kind, *names]): repr([kind, *((name, sorted(fields[name])) for name in names)])
            for kind, names in keys
            if kind in kinds
        }
