"""The world as shapes see it: with literals as they were given, before or after a change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.terms import RDF, RDFS, SH, Term, Triple, canonical, is_literal


class View(Layer):
    """A read-only world with a change laid over it.

    `added` is as given and `removed` is canonical. A statement in both ends up present, as `added` spells it.
    """

    def __init__(
        self,
        world: Statements,
        as_given: Callable[[Triple], Triple],
        added: Collection[Triple] = (),
        removed: Collection[Triple] = (),
    ) -> None:
        self._world, self._as_given = world, as_given
        self.read: set[Triple] = set()  # every statement that it has given out
        self._hidden = {*removed, *((s, p, canonical(o)) for s, p, o in added)}
        self._added: defaultdict[tuple[Term | None, Term | None], list[Triple]] = defaultdict(list)
        for triple in dict.fromkeys(added):
            for key in ((triple[0], None), (None, triple[2]), (None, None)):
                self._added[key].append(triple)

    @cached_property
    def for_patterns(self) -> "View":
        """The same view with canonical literals."""
        added = [(s, p, canonical(o)) for s, p, o in self._added.get((None, None), ())]
        view = View(self._world, lambda triple: triple, added, self._hidden)
        view.read = self.read
        return view

    def changes(self) -> set[Triple]:
        """Return the statements that are in only one of the world and this view."""
        gone = {self._as_given(triple) for triple in self._hidden if triple[2] in self._world.objects(*triple[:2])}
        return gone ^ set(self._added.get((None, None), ()))

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]]:
        return self._world, (triple for triple in self._hidden if triple[1] in predicates)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if subject and is_literal(subject):
            return
        for triple in self._world.match(subject, predicate, value and canonical(value)):
            if triple not in self._hidden:
                given = self._as_given(triple) if is_literal(triple[2]) else triple
                if value in (None, given[2]):
                    self.read.add(given)
                    yield given
        for triple in self._added.get((subject, None) if subject else (None, value), ()):
            if predicate in (None, triple[1]) and value in (None, triple[2]):
                self.read.add(triple)
                yield triple

    def objects(self, subject: Term, predicate: Term) -> list[Term]:
        return list(self.step(subject, predicate))

    def step(self, node: Term, predicate: Term, *, backwards: bool = False) -> Iterator[Term]:
        if backwards:
            return (subject for subject, _, _ in self.match(None, predicate, node))
        return (value for _, _, value in self.match(node, predicate, None))

    def targets(self, shapes: Shapes, root: Term) -> set[Term]:
        classes = self._classes(shapes.target_classes(root), narrower=True)
        return {
            *shapes.values(root, SH.targetNode),
            *(node for kind in classes for node in self.step(kind, RDF.type, backwards=True)),
            *(s for p in shapes.values(root, SH.targetSubjectsOf) for s, _, _ in self.match(None, p, None)),
            *(o for p in shapes.values(root, SH.targetObjectsOf) for _, _, o in self.match(None, p, None)),
        }

    def is_target(self, shapes: Shapes, root: Term, node: Term) -> bool:
        classes = shapes.target_classes(root)
        return (
            node in shapes.values(root, SH.targetNode)
            or any(any(self.step(node, p)) for p in shapes.values(root, SH.targetSubjectsOf))
            or any(any(self.step(node, p, backwards=True)) for p in shapes.values(root, SH.targetObjectsOf))
            or (bool(classes) and not self.classes_of(node).isdisjoint((*classes, ANY)))
        )

    def classes_of(self, node: Term) -> set[Term]:
        return self._classes(self.step(node, RDF.type), narrower=False)

    def _classes(self, start: Iterable[Term], *, narrower: bool) -> set[Term]:
        found = set(start)
        waiting = list(found)
        while waiting:
            new = set(self.step(waiting.pop(), RDFS.subClassOf, backwards=narrower)) - found
            found |= new
            waiting += new
        return found
