"""Sends each triple pattern to the graphs and views that can answer it.

The world stays Oxigraph's default graph, and a pattern that only the world can match is left as it is. Any other
becomes a union of the routes that the store actually holds. Oxigraph gives each answer of an alternative path once,
which is what keeps a statement that is shown in two ways from counting twice.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.patterns.paths import links, may_be_empty
from bdi_engine.rdf.sparql.rewriting import HIDDEN
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Call,
    Element,
    Exists,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Query,
    Select,
    Slot,
    Union,
    in_scope,
    is_variable,
    walk,
)
from bdi_engine.rdf.terms import RDF, Term
from bdi_engine.record.mapping import CLASSES, PREDICATES
from bdi_engine.record.statistics import MANY, GraphName, Statistics
from bdi_engine.record.views import VIEWS, Route, routes, stated
from bdi_engine.record.vocabulary import DEFINITION, GRAPHS, ONTOLOGY, OWN_NODES, RECORD

NOWHERE = GRAPHS.none  # no graph, and no property, has this name


class NeedsCopy(Exception):
    """A repeated path asks for something that only a copy of the record, with its views written out, can answer."""


class _Layer(NamedTuple):
    """A graph as the rewritten query names it, and the store's graphs that make it up."""

    name: GraphName  # None: the default graph
    members: tuple[GraphName, ...]


class _Branch(NamedTuple):
    layer: _Layer
    pattern: Group


def constant(slot: Slot) -> Term | None:
    """Return the slot's term, or None if it is a variable."""
    return None if is_variable(slot) else slot


def may_see_record(query: Query, graphs: Sequence[GraphName], definition: Graph) -> bool:
    """Return whether the record, or a belief's graph, could change a query's answer. False is certain."""

    def may_match(atom: Atom) -> bool:
        if isinstance(atom.predicate, str):
            return record_may_match(definition, *map(constant, (atom.subject, atom.predicate, atom.value)))
        names = (name for name, _ in links(atom.predicate))
        return may_be_empty(atom.predicate) or any(record_may_match(definition, None, name, None) for name in names)

    atoms = (node for node in walk(query.select) if isinstance(node, Atom))
    return names_graphs(query) or (RECORD in graphs and (query.form == "DESCRIBE" or any(map(may_match, atoms))))


def names_graphs(query: Query) -> bool:
    """Return whether a query has FROM or GRAPH, by which it sees what single beliefs say."""
    return bool(query.dataset) or any(isinstance(node, Nested) and node.graph for node in walk(query.select))


def record_may_match(definition: Graph, subject: Term | None, predicate: Term | None, value: Term | None) -> bool:
    """Return whether the record could state or show a statement. None is any term, and False is certain."""
    if subject and not (subject.startswith(OWN_NODES) or definition.has_subject(subject)):
        return False
    if predicate == RDF.type:
        return value is None or value in CLASSES
    return predicate is None or predicate in PREDICATES or predicate in VIEWS


def only_the_world_can_match(statistics: Statistics, graphs: Sequence[GraphName], nodes: Iterable[Node]) -> bool:
    """Whether a query with these nodes needs no routing at all. False may only mean that it takes more to tell."""
    for node in nodes:
        if isinstance(node, Atom):
            predicate, subject, value = node.predicate, constant(node.subject), constant(node.value)
            if not isinstance(predicate, str) or is_variable(predicate) or predicate in VIEWS:
                return False
            if any(statistics.holds(graph, subject, predicate, value) for graph in graphs if graph):
                return False
        elif isinstance(node, Nested) and node.graph:
            return False
    return None in graphs


class Router:
    """Rewrites single triple patterns and paths.

    `graphs` are those in scope. Of them, `merged` are Oxigraph's default graph, where paths are repeated.
    """

    def __init__(self, statistics: Statistics, graphs: Sequence[GraphName], merged: Sequence[GraphName]) -> None:
        self._statistics = statistics
        self._graphs = graphs
        self._layers = [_Layer(None, tuple(merged)), *(_Layer(g, (g,)) for g in graphs if g not in merged)]
        self._fresh = count()
        self.touched: set[GraphName] = set()  # graphs that some pattern can match
        self.repeated: set[GraphName] = set()  # graphs that a repeated path has to see

    def fresh(self) -> Slot:
        """Return a new hidden variable."""
        return f"{HIDDEN}v{next(self._fresh)}"

    def statement(self, subject: Slot, predicate: Slot, value: Slot) -> Element:
        """Return a pattern that finds a triple in every graph and view that may have it."""
        if is_variable(predicate):
            return self._any_property(subject, predicate, value)
        branches = [branch for layer in self._layers for branch in self._branches(layer, subject, predicate, value)]
        return _union(_disjoint(branches)) if branches else self._unmatched(Atom(subject, predicate, value))

    def path(self, path: Path | Term) -> Path | Term:
        """A path with its views written in, to be followed in the default graph."""
        if isinstance(path, str):
            live = {
                route: None
                for route in routes(path)
                for graph in self._graphs
                if self._statistics.may_lead([graph], route, None, None) and self._repeat_in(graph)
            }
            if any(route.subject_class or route.value_class for route in live):
                raise NeedsCopy
            return _alternatives(list(live)) if live else path
        if path.operator != "!":
            return Path(path.operator, tuple(map(self.path, path.parts)))
        if self._graphs != (None,) or self._uses_vocabulary(self._layers[0]):
            raise NeedsCopy
        return path

    def include(self, node: Term) -> None:
        """Ask for a graph that mentions the node to be merged into the default graph.

        Oxigraph takes a path of no steps only from a node that the default graph mentions.
        """
        for graph in self._graphs:
            if self._statistics.holds(graph, node, None, None) or self._statistics.holds(graph, None, None, node):
                self._repeat_in(graph)
                return

    def fan_out(self, start: Slot, predicate: Term, *, backwards: bool) -> int:
        """About how many answers a property has once one end is known."""
        node = constant(start)
        ways = [route.reverse() if backwards else route for route in routes(predicate)]
        statistics = self._statistics
        live = [(graph, way) for graph in self._graphs for way in ways if statistics.may_lead([graph], way, node, None)]
        return min(MANY, sum(statistics.fan_out(graph, way, node) for graph, way in live))

    def _repeat_in(self, graph: GraphName) -> bool:
        self.repeated.add(graph)
        return True

    def _unmatched(self, atom: Atom) -> Element:
        return atom if self._layers[0].members == (None,) else Nested("GRAPH", Group((atom,)), NOWHERE)

    def _uses_vocabulary(self, layer: _Layer) -> bool:
        return any(self._statistics.may_link(graph, None) for graph in layer.members if graph != ONTOLOGY)

    def _branches(self, layer: _Layer, subject: Slot, predicate: Term, value: Slot) -> Iterator[_Branch]:
        by_classes: dict[tuple[Term | None, Term | None], list[Route]] = {}
        for route in routes(predicate):
            if self._statistics.may_lead(layer.members, route, constant(subject), constant(value)):
                by_classes.setdefault((route.subject_class, route.value_class), []).append(route)
        for classes, ways in by_classes.items():
            self.touched.update(layer.members)
            merged = len(layer.members) > 1
            checks = [(end, kind) for end, kind in zip((subject, value), classes, strict=True) if kind]
            elements: list[Element] = [_atom(subject, ways, value, merged)]
            elements += [Nested("LATERAL", Group((_atom(e, [stated(RDF.type)], kind, merged),))) for e, kind in checks]
            yield _Branch(layer, _within(layer, Group(tuple(elements))))

    def _any_property(self, subject: Slot, variable: Slot, value: Slot) -> Element:
        atom = Atom(subject, variable, value)
        viewing = [layer for layer in self._layers if self._may_show(layer, constant(subject), constant(value))]
        shown: dict[Term, list[_Branch]] = {}
        for predicate in VIEWS if viewing else ():
            if found := [branch for layer in viewing for branch in self._branches(layer, subject, predicate, value)]:
                shown[predicate] = found
        plain = []
        for layer in self._layers:
            held = (self._statistics.holds(graph, constant(subject), None, constant(value)) for graph in layer.members)
            if layer.members == (None,) or any(held):  # to ask the world is no dearer than to look first
                self.touched.update(layer.members)
                once = Group((Select(Group((atom,)), tuple(in_scope(atom)), distinct=True),))
                plain.append(_Branch(layer, _within(layer, Group((once if len(layer.members) > 1 else atom,)))))
        if not plain and not shown:
            return self._unmatched(atom)

        placed: list[tuple[_Layer, Group]] = []
        for branch, pattern in zip(plain, _disjoint(plain), strict=True):
            others = (Filter(Call("NOT IN", (variable, *shown))),) if shown and branch.layer in viewing else ()
            placed.append((branch.layer, Group((*pattern.elements, *others))))
        for predicate, found in shown.items():
            for branch, pattern in zip(found, _disjoint(found), strict=True):
                named = Inline((variable,), ((predicate,),))
                placed.append((branch.layer, Group((named, Nested("LATERAL", pattern)))))
        recorded = [pattern for layer, pattern in placed if layer.name in (RECORD, DEFINITION)]
        rest = [pattern for layer, pattern in placed if layer.name not in (RECORD, DEFINITION)]
        if recorded and is_variable(subject):
            # For a thing in the world, two lookups stand in for dozens.
            said = Group((Atom(subject, self.fresh(), self.fresh()),))
            known = Call("||", tuple(Exists(Group((Nested("GRAPH", said, g),)), False) for g in (RECORD, DEFINITION)))
            recorded = [Group((Group((Filter(known),)), Nested("LATERAL", Group((_union(recorded),)))))]
        return _union(rest + recorded)

    def _may_show(self, layer: _Layer, subject: Term | None, value: Term | None) -> bool:
        holds = self._statistics.holds
        if subject and None not in layer.members:  # what the engine's graphs show anything of, they also describe
            return layer.name != ONTOLOGY and any(holds(g, subject, None, None) for g in (RECORD, DEFINITION))
        if end := subject or value:
            return any(self._statistics.may_link(graph, end) for graph in layer.members)
        return self._uses_vocabulary(layer)


def _atom(subject: Slot, ways: list[Route], value: Slot, merged: bool) -> Atom:
    if len(ways) == 1 and len(ways[0].steps) == 1 and not merged:
        predicate, backwards = ways[0].steps[0]
        return Atom(value, predicate, subject) if backwards else Atom(subject, predicate, value)
    return Atom(subject, _alternatives(ways, once=True), value)


def _alternatives(ways: list[Route], *, once: bool = False) -> Path | Term:
    paths = [_chain(route) for route in ways] + [NOWHERE] * (once and len(ways) == 1)
    return Path("|", tuple(paths)) if len(paths) > 1 else paths[0]


def _chain(route: Route) -> Path | Term:
    if all(step.backwards for step in route.steps):
        # Given both ends, Oxigraph starts from a path's subject. That must be the state, not its agent.
        return Path("^", (_chain(route.reverse()),))
    steps = tuple(Path("^", (predicate,)) if backwards else predicate for predicate, backwards in route.steps)
    return Path("/", steps) if len(steps) > 1 else steps[0]


def _within(layer: _Layer, group: Group) -> Group:
    return Group((Nested("GRAPH", group, layer.name),)) if layer.name else group


def _disjoint(branches: list[_Branch]) -> list[Group]:
    """Each branch without the answers of those before it."""
    groups = []
    for position, (layer, pattern) in enumerate(branches):
        earlier = [other.pattern for other in branches[:position] if _may_overlap(other.layer, layer)]
        groups.append(Group((pattern, *(Filter(Exists(other, True)) for other in earlier))) if earlier else pattern)
    return groups


def _may_overlap(first: _Layer, second: _Layer) -> bool:
    """Return whether two layers can give the same answer.

    A loaded file may repeat the definition or the ontology, but may not speak of the record's nodes.
    """
    return first == second or (None in first.members and second.name != RECORD)


def _union(groups: list[Group]) -> Element:
    if len(groups) > 1:
        return Union(tuple(groups))
    (only,) = groups
    return only.elements[0] if len(only.elements) == 1 and isinstance(only.elements[0], Atom) else only
