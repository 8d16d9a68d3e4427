"""Cheap look-ups and counts of what the store holds, for planning a query."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypeAlias

import pyoxigraph as ox

from bdi_engine.rdf.terms import Term, Triple, is_literal, to_oxigraph
from bdi_engine.record.views import LINKS, Route, Step
from bdi_engine.record.vocabulary import BDI, ENG, GRAPHS, ONTOLOGY, RECORD

GraphName: TypeAlias = Term | None  # None: the world

MANY = 64  # counting stops here

_node = lru_cache(maxsize=1024)(to_oxigraph)
ENGINE_VOCABULARY = ("<http://www.w3.org/", "<http://purl.org/dc/", f"<{BDI.base_iri}", f"<{ENG.base_iri}")
_WORLD = ox.DefaultGraph()


def _is_pattern(subject: Term | None, predicate: Term | None) -> bool:
    return not (subject and is_literal(subject)) and (predicate is None or predicate[0] == "<")


class Statistics:
    """Look-ups for one query. Answers are cached, so an instance must not outlive a change to the store.

    In a pattern, None stands for any term. `world_uses` may be false only for a property that the world does not have.
    """

    def __init__(self, store: ox.Store, world_uses: Callable[[Term], bool] = bool) -> None:
        self._store, self._world_uses = store, world_uses
        self._held: dict[tuple[Term | None, ...], bool] = {}
        self._fan_outs: dict[tuple[GraphName, Route, Term | None], int] = {}

    def holds(self, graph: GraphName, subject: Term | None, predicate: Term | None, value: Term | None) -> bool:
        """Return whether any statement in the graph matches."""
        if self._never_has(graph, predicate):
            return False
        key = (graph, subject, predicate, value)
        if key not in self._held:
            self._held[key] = next(self._quads(*key), None) is not None
        return self._held[key]

    def match(self, graph: GraphName, subject: Term | None, predicate: Term | None, value: Term) -> Iterator[Triple]:
        quads = () if self._never_has(graph, predicate) else self._quads(graph, subject, predicate, value)
        return ((str(quad.subject), str(quad.predicate), value) for quad in quads)

    def in_beliefs(self, subject: Term | None, predicate: Term | None, value: Term) -> Iterator[tuple[Triple, Term]]:
        """The matching statements of all beliefs, each with its belief."""
        terms: list[Any] = [term and _node(term) for term in (subject, predicate, value)]
        for quad in self._store.quads_for_pattern(*terms) if _is_pattern(subject, predicate) else ():
            if quad.graph_name != _WORLD and (name := str(quad.graph_name)) not in GRAPHS:
                yield (str(quad.subject), str(quad.predicate), value), name

    def may_link(self, graph: GraphName, node: Term | None) -> bool:
        """Return whether a statement from or to the node may have a property that views are made of."""
        if node is None:
            return any(self.holds(graph, None, link, None) for link in LINKS)
        near = chain(self._quads(graph, node, None, None), self._quads(graph, None, None, node))
        found = [str(quad.predicate) for quad in islice(near, MANY)]
        return len(found) == MANY or not LINKS.isdisjoint(found)

    def may_lead(self, graphs: Iterable[GraphName], route: Route, subject: Term | None, value: Term | None) -> bool:
        """Return whether a route may join these two ends. False is certain, and true is not."""
        last = len(route.steps) - 1
        for position, (predicate, backwards) in enumerate(route.steps):
            start, end = subject if position == 0 else None, value if position == last else None
            if backwards:
                start, end = end, start
            if not any(self.holds(graph, start, predicate, end) for graph in graphs):
                return False
        return True

    def fan_out(self, graph: GraphName, route: Route, start: Term | None) -> int:
        """About how many values the route leads to from `start`, or from a sample subject."""
        if (graph, route, start) not in self._fan_outs:
            total, node = 1, start or next(self._ends(graph, None, route.steps[0], far=False), None)
            for step in route.steps:
                found = list(islice(self._ends(graph, node, step), MANY)) if node else []
                total, node = total * len(found), found[0] if found else None
            self._fan_outs[graph, route, start] = min(total, MANY)
        return self._fan_outs[graph, route, start]

    def _never_has(self, graph: GraphName, predicate: Term | None) -> bool:
        """Return whether the graph is known to lack a property, without asking the store.

        In memory, Oxigraph would go through that property's statements in every graph.
        """
        if predicate is None:
            return False
        if graph is None:
            return not self._world_uses(predicate)
        return graph in (RECORD, ONTOLOGY) and not predicate.startswith(ENGINE_VOCABULARY)

    def _ends(self, graph: GraphName, node: Term | None, step: Step, *, far: bool = True) -> Iterator[Term]:
        subject, value = (None, node) if step.backwards else (node, None)
        for quad in self._quads(graph, subject, step.predicate, value):
            yield str(quad.subject if step.backwards == far else quad.object)

    def _quads(self, graph: GraphName, *pattern: Term | None) -> Iterator[ox.Quad]:
        if not _is_pattern(pattern[0], pattern[1]) or (graph and is_literal(graph)):
            return iter(())
        terms: list[Any] = [term and _node(term) for term in (*pattern, graph)]
        return self._store.quads_for_pattern(terms[0], terms[1], terms[2], terms[3] or _WORLD)
