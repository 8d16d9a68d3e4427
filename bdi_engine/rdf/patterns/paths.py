"""Evaluates SPARQL property paths."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.sparql.tree import Path
from bdi_engine.rdf.terms import Term, Triple

Walk: TypeAlias = tuple[Term, tuple[Triple, ...]]  # where it ends, and the statements on the way
Link: TypeAlias = tuple[Term | None, bool]  # a predicate (None: any), and whether it is followed forwards


def follow(world: Statements, path: Path | Term, start: Term, forwards: bool) -> Iterator[Walk]:
    """Yield each node that a path reaches from `start`, with the statements on the way."""
    if isinstance(path, str):
        yield from _cross(world, (path, forwards), start)
    elif path.operator == "^":
        yield from follow(world, path.parts[0], start, not forwards)
    elif path.operator == "|":
        yield from dict(walk for part in path.parts for walk in follow(world, part, start, forwards)).items()
    elif path.operator == "/":
        walks: list[Walk] = [(start, ())]
        for part in path.parts if forwards else reversed(path.parts):
            walks = [(end, way + more) for node, way in walks for end, more in follow(world, part, node, forwards)]
        yield from walks
    elif path.operator == "!":
        for _, direction in links(path):
            excluded = {name for part in path.parts for name, way in links(part) if way == direction}
            crossed = _cross(world, (None, direction == forwards), start)
            yield from (walk for walk in crossed if walk[1][0][1] not in excluded)
    elif path.operator == "?":
        yield from {**dict(follow(world, path.parts[0], start, forwards)), start: ()}.items()
    else:
        step = path.parts[0]
        first = [(start, ())] if path.operator == "*" else follow(world, step, start, forwards)
        yield from _closure(first, lambda node: follow(world, step, node, forwards))


def links(path: Path | Term, forwards: bool = True) -> set[Link]:
    """Every kind of link that a path can cross."""
    if isinstance(path, str):
        return {(path, forwards)}
    found = {link for part in path.parts for link in links(part, forwards != (path.operator == "^"))}
    return {(None, direction) for _, direction in found} if path.operator == "!" else found


def may_be_empty(path: Path | Term) -> bool:
    """Return whether a path can match with no steps, as `p*` and `p?` do."""
    if isinstance(path, str) or path.operator == "!":
        return False
    return path.operator in "*?" or (all if path.operator == "/" else any)(map(may_be_empty, path.parts))


def starts(world: Statements, path: Path) -> set[Term]:
    """Every node from which a path might lead somewhere."""
    if may_be_empty(path):
        return {node for triple in world.match(None, None, None) for node in triple[::2]}
    return {triple[0 if forwards else 2] for name, forwards in links(path) for triple in world.match(None, name, None)}


def leading_to(world: Statements, path: Path, triple: Triple, forwards: bool) -> Iterator[Term]:
    """Every node from which a path might cross this statement."""
    kinds = links(path, forwards)
    first = [(triple[0 if way else 2], ()) for name, way in kinds if name in (None, triple[1])]

    def back(node: Term) -> Iterator[Walk]:
        return ((end, ()) for name, way in kinds for end, _ in _cross(world, (name, not way), node))

    return (node for node, _ in _closure(first, back))


def _cross(world: Statements, link: Link, node: Term) -> Iterator[Walk]:
    if link[1]:
        return ((triple[2], (triple,)) for triple in world.match(node, link[0], None))
    return ((triple[0], (triple,)) for triple in world.match(None, link[0], node))


def _closure(first: Iterable[Walk], onward: Callable[[Term], Iterable[Walk]]) -> Iterator[Walk]:
    seen: set[Term] = set()
    frontier = list(first)
    while frontier:
        reached, frontier = frontier, []
        for node, way in reached:
            if node not in seen:
                seen.add(node)
                yield node, way
                frontier += [(end, way + more) for end, more in onward(node) if end not in seen]
