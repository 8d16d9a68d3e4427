"""The world as a round of inference is changing it. The world itself is left alone until the round is over."""

from collections.abc import Collection, Iterable, Iterator

from bdi_engine.definition.language import DESIRE_PROPERTIES
from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.terms import Term, Triple

_Index = dict[Term, dict[Term, dict[Term, None]]]


class Triples:
    """A set of statements that can be matched, and keeps its order."""

    def __init__(self, triples: Iterable[Triple] = ()) -> None:
        self._forwards: _Index = {}  # by predicate, then subject
        self._backwards: _Index = {}  # by predicate, then value
        for triple in triples:
            self.add(triple)

    def add(self, triple: Triple) -> None:
        subject, predicate, value = triple
        self._forwards.setdefault(predicate, {}).setdefault(subject, {})[value] = None
        self._backwards.setdefault(predicate, {}).setdefault(value, {})[subject] = None

    def discard(self, triple: Triple) -> bool:
        """Remove a statement, and return whether it was there."""
        subject, predicate, value = triple
        if value not in self.objects(subject, predicate):
            return False
        del self._forwards[predicate][subject][value], self._backwards[predicate][value][subject]
        return True

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        return self._forwards[predicate].get(subject, ()) if predicate in self._forwards else ()

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if predicate is None:
            return iter([triple for name in self._forwards for triple in self.match(subject, name, value)])
        if predicate not in self._forwards:
            return iter(())
        if subject is None and value is None:
            return iter([(s, predicate, o) for s, values in self._forwards[predicate].items() for o in values])
        if subject is None:
            assert value is not None
            return iter([(s, predicate, value) for s in self._backwards[predicate].get(value, ())])
        values = self.objects(subject, predicate)
        if value is None:
            return iter([(subject, predicate, o) for o in values])
        return iter([(subject, predicate, value)] if value in values else ())


class Draft(Layer):
    """A world with statements added and hidden on top of it. The world beneath is not changed.

    It has no `DESIRE_PROPERTIES`, which inference neither reads nor concludes.
    """

    def __init__(self, world: Statements) -> None:
        self._world = world
        self._added = Triples()
        self._hidden: set[Triple] = set()

    def __contains__(self, triple: Triple) -> bool:
        subject, predicate, value = triple
        if value in self._added.objects(subject, predicate):
            return True
        return triple not in self._hidden and any(self._world.match(subject, predicate, value))

    def add(self, triple: Triple) -> None:
        """Add a statement, which must be missing."""
        if triple in self._hidden:
            self._hidden.remove(triple)
        else:
            self._added.add(triple)

    def remove(self, triple: Triple) -> None:
        """Remove a statement, which must be there."""
        if not self._added.discard(triple):
            self._hidden.add(triple)

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]]:
        added = [triple for name in predicates for triple in self._added.match(None, name, None)]
        return self._world, [*added, *(triple for triple in self._hidden if triple[1] in predicates)]

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        yield from self._added.match(subject, predicate, value)
        for triple in self._world.match(subject, predicate, value):
            if triple not in self._hidden and triple[1] not in DESIRE_PROPERTIES:
                yield triple
