"""Fast tests of a constraint on a whole batch of nodes, so that `shapes.py` need not check each node.

Such a *screen* returns the nodes that are still to be checked. Those may be valid, and all others are.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TypeAlias

from bdi_engine.rdf.graph import Description, Statements
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.record.views import Route

_TYPE = RDF.type


class Members:
    """Nodes of the same classes, read a property at a time."""

    def __init__(self) -> None:
        self.nodes: list[Term] = []
        self.descriptions: list[Description] = []
        self._columns: dict[Term, list[Collection[Term]]] = {}

    @cached_property
    def properties(self) -> set[Term]:
        return set().union(*self.descriptions)

    def have(self, predicate: Term) -> bool:
        """Return whether any of the nodes has this property."""
        return predicate in self.properties

    def column(self, predicate: Term) -> list[Collection[Term]]:
        """Return each node's values of a property."""
        if predicate not in self._columns:
            self._columns[predicate] = list(map(dict.get, self.descriptions, repeat(predicate), repeat(())))
        return self._columns[predicate]

    def keys(self, predicates: Iterable[Term]) -> Sequence[object]:
        """Return a key for each node, equal for nodes with the same values of these properties."""
        columns = [map(tuple, self.column(predicate)) for predicate in predicates if self.have(predicate)]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self.nodes)


class Batch:
    """The nodes to check, grouped by their classes."""

    def __init__(self, graph: Statements, nodes: Iterable[tuple[Term, Description]]) -> None:
        self.graph = graph
        self.by_types: dict[tuple[Term, ...], Members] = defaultdict(Members)
        self._instances: dict[Term, set[Term]] = {}
        self._values: dict[Term, set[Term]] = {}
        for node, description in nodes:
            members = self.by_types[tuple(description.get(_TYPE, ()))]
            members.nodes.append(node)
            members.descriptions.append(description)

    def are_all(self, kind: Term, values: set[Term]) -> bool:
        """Return whether all the values are instances of a class."""
        if kind not in self._instances:
            lists = (members.nodes for types, members in self.by_types.items() if kind in types)
            self._instances[kind] = set(chain.from_iterable(lists))
        return all(kind in self.graph.objects(value, _TYPE) for value in values - self._instances[kind])

    def values_of(self, predicate: Term) -> set[Term]:
        if predicate not in self._values:
            columns = (members.column(predicate) for members in self.by_types.values() if members.have(predicate))
            self._values[predicate] = set(chain.from_iterable(chain.from_iterable(columns)))
        return self._values[predicate]


Screen: TypeAlias = Callable[[Batch, Members], Collection[Term]]


def has_some(ways: Sequence[Route]) -> Screen | None:
    """Return a screen for "has at least one value", where nodes of the batch may give it by pointing back."""
    steps = [way.steps[0] for way in ways if len(way.steps) == 1 and not (way.subject_class or way.value_class)]
    pointers = [step.predicate for step in steps if step.backwards]
    if not pointers:
        return has_fitting(ways, 1, None, (), ())
    return lambda batch, members: sorted(set(members.nodes).difference(*map(batch.values_of, pointers)))


def has_fitting(
    ways: Sequence[Route],
    least: int,
    most: int | None,
    classes: Sequence[Term],
    tests: Sequence[Callable[[Statements, Term], bool]],
) -> Screen | None:
    """Return a screen for the number, classes and tests of a property's values. None if its routes are too complex."""
    if any(way.subject_class or way.value_class or any(step.backwards for step in way.steps) for way in ways):
        return None

    def all_fit(batch: Batch, members: Members) -> bool:
        used = [way for way in ways if members.have(way.steps[0].predicate)]
        if len(used) != 1:
            return not used and not least
        first, *later = (step.predicate for step in used[0].steps)
        column = members.column(first)
        for predicate in later:
            if set(map(len, column)) != {1}:
                return False
            column = list(map(batch.graph.objects, set(chain.from_iterable(column)), repeat(predicate)))
        counts = set(map(len, column))
        if min(counts) < least or (most is not None and max(counts) > most):
            return False
        values = set(chain.from_iterable(column)) if classes or tests else set()
        fitting = (all(map(test, repeat(batch.graph), values)) for test in tests)
        return all(batch.are_all(kind, values) for kind in classes) and all(fitting)

    return lambda batch, members: () if all_fit(batch, members) else members.nodes
