"""The net difference between two states of a graph."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.terms import Term, Triple

_ByPredicate = dict[Term, dict[Triple, None]]


class Delta:
    """The statements that were added and removed, indexed by predicate."""

    def __init__(self, changes: Iterable[tuple[Triple, bool]] = ()) -> None:
        self._added: _ByPredicate = {}
        self._removed: _ByPredicate = {}
        self._size = 0
        self._predicates: frozenset[Term] | None = None
        for triple, added in changes:
            self.note(triple, added=added)

    def note(self, triple: Triple, *, added: bool) -> None:
        """Record an addition or a removal. It cancels an earlier opposite change."""
        self._predicates = None
        same, opposite = (self._added, self._removed) if added else (self._removed, self._added)
        if triple in opposite.get(triple[1], ()):
            del opposite[triple[1]][triple]
            self._size -= 1
        elif triple not in same.setdefault(triple[1], {}):
            same[triple[1]][triple] = None
            self._size += 1

    def triples(self, predicate: Term | None = None, *, added: bool) -> Collection[Triple]:
        side = self._added if added else self._removed
        return (
            [triple for triples in side.values() for triple in triples]
            if predicate is None
            else side.get(predicate, ())
        )

    @property
    def predicates(self) -> frozenset[Term]:
        if self._predicates is None:
            self._predicates = frozenset((*self._added, *self._removed))
        return self._predicates

    def __len__(self) -> int:
        return self._size


class Overlay(Layer):
    """A view of `base` with `extra` statements added and `hidden` ones left out. `base` is not changed."""

    def __init__(self, base: Statements, extra: Collection[Triple], hidden: Collection[Triple] = ()) -> None:
        self._base, self._extra, self._hidden = base, extra, hidden
        self._by_place: dict[int, dict[Term, list[Triple]]] = {}

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]]:
        return self._base, (triple for triple in chain(self._extra, self._hidden) if triple[1] in predicates)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        place, term = (0, subject) if subject else (2, value) if value else (1, predicate)
        if place not in self._by_place:
            index = self._by_place[place] = {}
            for triple in self._extra:
                index.setdefault(triple[place], []).append(triple)
        candidates = self._by_place[place].get(term, []) if term else self._extra
        extra = dict.fromkeys(t for t in candidates if predicate in (None, t[1]) and value in (None, t[2]))
        yield from extra
        for triple in self._base.match(subject, predicate, value):
            if triple not in extra and triple not in self._hidden:
                yield triple
