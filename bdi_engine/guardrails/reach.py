"""Which shapes, at which nodes, can read a statement.

The shapes are compiled to an automaton whose moves are the statements that validation follows from a focus node.
Running it backwards from a changed statement arrives at every focus node whose verdict can change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from bdi_engine.definition.shape_graph import TAKE_A_SHAPE, TAKE_SHAPES, Shapes
from bdi_engine.guardrails.view import View
from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import EvaluationContext
from bdi_engine.rdf.sparql.tree import Path
from bdi_engine.rdf.terms import RDF, RDFS, SH, TRUE, Term, Triple, canonical, is_literal

_PAIRS = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)


class Check(NamedTuple):
    """One shape to validate at one focus node.

    `root` is the shape with the target. `shape` is the root itself, or its property shape that a change concerns.
    """

    root: Term
    shape: Term
    focus: Term


class _Move(NamedTuple):
    origin: int
    predicate: Term | None  # None: stay on the node
    inverse: bool = False


class _Query(NamedTuple):
    """A SPARQL constraint, with the state of the nodes that each of its given variables stands for."""

    pattern: Pattern
    given: frozenset[str]
    states: tuple[tuple[str, int], ...]  # the focus node's first


class Reach:
    """Finds the checks whose outcome a change can affect."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._states = count()
        self._entries: dict[Term, int] = {}
        self._into: defaultdict[int, list[_Move]] = defaultdict(list)
        self._readers: defaultdict[Term | None, list[_Move]] = defaultdict(list)  # None: any predicate
        self._queries: defaultdict[Term | None, list[_Query]] = defaultdict(list)
        self._starts: defaultdict[int, list[tuple[Term, Term]]] = defaultdict(list)
        self.roots = list(filter(shapes.is_active, shapes.roots))
        for root in self.roots:
            self._add_root(root)

    def reads(self, predicate: Term) -> bool:
        """Return whether any shape can read a predicate."""
        return any(key in table for table in (self._readers, self._queries) for key in (predicate, None))

    def checks(
        self, changes: Collection[Triple], before: View, after: View, evaluation: EvaluationContext
    ) -> set[Check]:
        """Return the checks that changed statements can affect. The caller must test that each focus is a target."""
        seen = {
            (move.origin, value if move.inverse else subject)
            for subject, predicate, value in changes
            for move in (*self._readers.get(predicate, ()), *self._readers.get(None, ()))
        }
        unplaced = set[int]()
        for state, node in self._queried(changes, before, evaluation):
            if node:
                seen.add((state, node))
            else:
                unplaced.add(state)
        # The first changed statement on any way from a focus node is reached over unchanged ones, so one view will do.
        waiting = list(seen)
        while waiting:
            state, node = waiting.pop()
            for origin, predicate, inverse in self._into.get(state, ()):
                nodes = after.step(node, predicate, backwards=not inverse) if predicate else (node,)
                new = {(origin, previous) for previous in nodes} - seen
                seen |= new
                waiting += new
        found = {Check(root, shape, node) for state, node in seen for root, shape in self._starts.get(state, ())}
        for root, shape in self._leading_to(unplaced):
            targets = before.targets(self._shapes, root) | after.targets(self._shapes, root)
            found.update(Check(root, shape, node) for node in targets)
        return {c for c in found if c.shape == c.root or Check(c.root, c.root, c.focus) not in found}

    def _queried(
        self, changes: Collection[Triple], before: View, evaluation: EvaluationContext
    ) -> Iterator[tuple[int, Term | None]]:
        """Yield the states and nodes at which a SPARQL constraint may read a change. None stands for any node."""
        names = {None, *(predicate for _, predicate, _ in changes)} if changes and self._queries else ()
        if not (queries := {query for name in names for query in self._queries.get(name, ())}):
            return
        statements = [(s, p, canonical(o)) for s, p, o in changes]
        both, delta = evaluation.over(Overlay(before.for_patterns, statements)), Delta((s, True) for s in statements)
        for pattern, given, states in queries:
            wanted = frozenset(name for name, _ in states)
            for site in pattern.sites_touched(delta, given):
                for seed in site.seeds(both, delta, gains=site.positive is not False):
                    for part in pattern.reach(both, seed, wanted):
                        # A literal may be a focus node in another form than the one that patterns see.
                        places = ((state, part[name]) for name, state in states if not is_literal(part.get(name, '"')))
                        yield next(places, (states[0][1], None))

    def _leading_to(self, ends: set[int]) -> set[tuple[Term, Term]]:
        """Return the roots and shapes from whose focus nodes any of these states can be reached."""
        states = list(ends)
        for state in states:
            states += {move.origin for move in self._into.get(state, ())}.difference(states)
        return {start for state in states for start in self._starts.get(state, ())}

    def _add_root(self, root: Term) -> None:
        shapes, start = self._shapes, next(self._states)
        self._starts[start].append((root, root))
        if shapes.target_classes(root):
            self._read_classes(start)
        for parameter, inverse in ((SH.targetSubjectsOf, False), (SH.targetObjectsOf, True)):
            for predicate in shapes.values(root, parameter):
                self._readers[predicate].append(_Move(start, predicate, inverse))
        apart = [] if shapes.values(root, SH.path) else shapes.values(root, SH.property)
        for shape in apart:
            self._starts[self._entry(shape)].append((root, shape))
        self._add_constraints(root, start, with_properties=not apart)

    def _entry(self, shape: Term) -> int:
        if shape not in self._entries:
            self._entries[shape] = next(self._states)
            if self._shapes.is_active(shape):
                self._add_constraints(shape, self._entries[shape], with_properties=True)
        return self._entries[shape]

    def _add_constraints(self, shape: Term, focus: int, *, with_properties: bool) -> None:
        shapes = self._shapes
        path = shapes.path(shape)
        values = self._follow(path, focus) if path else focus
        if shapes.values(shape, SH["class"]):
            self._read_classes(values)
        if TRUE in shapes.values(shape, SH.closed):
            self._readers[None].append(_Move(values, None))
        for predicate in (other for pair in _PAIRS for other in shapes.values(shape, pair)):
            self._follow(predicate, focus)
        for query in shapes.queries(shape):
            states = (("?this", focus), *([("?value", values)] if query.is_ask else []))
            for read in query.predicates:
                self._queries[read].append(_Query(query.pattern, frozenset((*query.given, *dict(states))), states))
        for parameter in (*TAKE_A_SHAPE, *TAKE_SHAPES):
            if with_properties or parameter != SH.property:
                for member in shapes.members(shape, parameter):
                    self._into[self._entry(member)].append(_Move(values, None))

    def _read_classes(self, state: int) -> None:
        self._follow(Path("/", (RDF.type, Path("*", (RDFS.subClassOf,)))), state)

    def _follow(self, path: Path | Term, origin: int) -> int:
        """Add a path's moves, and return the state at its end."""
        end = next(self._states)
        if isinstance(path, str) or path.operator == "^":
            predicate = path if isinstance(path, str) else str(path.parts[0])
            move = _Move(origin, predicate, inverse=isinstance(path, Path))
            self._readers[predicate].append(move)
            self._into[end].append(move)
            return end
        if path.operator == "/":
            for part in path.parts:
                origin = self._follow(part, origin)
            return origin
        start = next(self._states)
        self._into[start].append(_Move(origin, None))
        self._into[end] += [_Move(self._follow(part, start), None) for part in path.parts]
        if path.operator in "*?":
            self._into[end].append(_Move(start, None))
        if path.operator in "*+":
            self._into[start].append(_Move(end, None))
        return end
