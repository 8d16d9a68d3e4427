"""Rewrites a query's patterns for the store's layout, and orders the joins that reach beyond the world or are tested.

Oxigraph orders joins by their form alone, so it would scan all desires to find the one that a known intention fulfils.
Inside an EXISTS it does not even know which variables the row has bound.
`LATERAL` makes it follow our order, which comes from a few counts.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from bdi_engine.rdf.patterns.paths import may_be_empty
from bdi_engine.rdf.sparql.rewriting import map_children
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Call,
    Element,
    Exists,
    Filter,
    Group,
    Inline,
    Nested,
    Path,
    Select,
    Slot,
    Union,
    in_scope,
    is_variable,
    walk,
)
from bdi_engine.rdf.terms import RDF, literal
from bdi_engine.record.routing import NOWHERE, Router, constant
from bdi_engine.record.statistics import MANY
from bdi_engine.record.vocabulary import GRAPHS

Known = frozenset[Slot]

_FEW = MANY // 4  # the guess where counting would cost as much as answering
_SCAN = MANY * 1000
_LONGEST_ORDERED = 64  # ordering is quadratic


class Planner:
    """Routes a query's patterns and orders its joins. The result is `select`."""

    def __init__(self, router: Router, select: Select) -> None:
        self._router = router
        self._uses = Counter(
            slot for node in walk(select) if isinstance(node, Atom | Inline) for slot in in_scope(node)
        )
        self._tested: Known = frozenset()  # the variables of the row that the current EXISTS tests
        self.takes_no_steps = False  # a path may stay on a node that some other pattern found
        self.lists_all_nodes = False
        self.select: Select = self._change(select, frozenset())

    def _change(self, node: Any, known: Known) -> Any:
        if isinstance(node, Group):
            return self._group(node, known)
        if isinstance(node, Nested) and node.keyword == "GRAPH":
            return _only_beliefs(node)
        if isinstance(node, Select) or (isinstance(node, Nested) and node.keyword == "MINUS"):
            known = frozenset()
        outer, self._tested = self._tested, known if isinstance(node, Exists) else self._tested & known
        changed, self._tested = map_children(node, lambda child: self._change(child, known)), outer
        return changed

    def _group(self, group: Group, known: Known) -> Group:
        done: list[Element] = []
        run: list[Element] = []
        for element in group.elements:
            if isinstance(element, Atom):
                run += self._split(element.subject, element.predicate, element.value)
            elif _is_flat(element) or isinstance(element, Inline):
                run.append(element)
            elif not isinstance(element, Filter):
                known = self._join(done, run, known)
                changed = self._change(element, known)
                follows = done and changed != element and _is_flat_option(element)
                done.append(_following(changed, known) if follows else changed)
                known, run = known.union(in_scope(element)), []
        known = self._join(done, run, known)
        return Group((*done, *(self._change(part, known) for part in group.elements if isinstance(part, Filter))))

    def _join(self, done: list[Element], run: list[Element], known: Known) -> Known:
        """Append elements that may be joined in any order."""
        is_tested = any(self._tested.intersection(in_scope(element)) for element in run)
        if len(run) > _LONGEST_ORDERED or (not is_tested and all(map(self._needs_only_the_world, run))):
            done += [self._routed(element, known) for element in run]
            return known.union(*map(in_scope, run))
        waiting = list(run)
        while waiting:
            costs = [self._cost(element, known) for element in waiting] if len(waiting) > 1 else [0.0]
            element = waiting.pop(costs.index(min(costs)))
            pattern = self._routed(element, known)
            done.append(_following(pattern, known) if done and not isinstance(element, Inline) else pattern)
            known = known.union(in_scope(element))
        return known

    def _needs_only_the_world(self, element: Element) -> bool:
        match element:
            case Atom(subject, str(predicate), value):
                return self._router.statement(subject, predicate, value) == element
            case Atom(_, Path("*" | "+" | "?") as path):
                return self._router.path(path) == path
            case Group(parts) | Union(parts):
                return all(map(self._needs_only_the_world, parts))
        return isinstance(element, Inline)

    def _split(self, subject: Slot, predicate: Slot | Path, value: Slot) -> Iterator[Atom]:
        if isinstance(predicate, str) or predicate.operator not in "^/":
            yield Atom(subject, predicate, value)
        elif predicate.operator == "^":
            yield from self._split(value, predicate.parts[0], subject)
        else:
            nodes = [subject, *(self._router.fresh() for _ in predicate.parts[1:]), value]
            self._uses.update(nodes[1:-1] * 2)
            for start, part, end in zip(nodes, predicate.parts, nodes[1:], strict=False):
                yield from self._split(start, part, end)

    def _routed(self, element: Element, known: Known) -> Element:
        router = self._router
        if not isinstance(element, Atom):
            changed: Element = self._change(element, known)
            return changed
        subject, path, value = element.subject, element.predicate, element.value
        if isinstance(path, str):
            return router.statement(subject, path, value)
        if path.operator == "|":
            branches = [Group((Atom(subject, part, value),)) for part in path.parts]
            return Union(tuple(self._group(branch, known) for branch in branches))
        if path.operator == "!":
            return self._group(_all_but(subject, path, value, router.fresh()), known)
        if may_be_empty(path):
            ends = [end for end in map(constant, (subject, value)) if end]
            for end in ends:
                router.include(end)
            self.takes_no_steps |= not ends
            self.lists_all_nodes |= not ends and self._uses[subject] < 2 and self._uses[value] < 2
        return Atom(subject, router.path(path), value)

    def _cost(self, element: Element, known: Known) -> float:
        """About how many answers an element has for each solution so far."""
        match element:
            case Inline():
                return -1
            case Union(branches):
                return sum(self._cost(branch, known) for branch in branches)
            case Group(parts):
                return min((self._cost(part, known) for part in parts), default=0)
            case Nested(_, group, str(graph)):
                starts = [graph, *(part.subject for part in walk(group) if isinstance(part, Atom))]
                return _FEW if any(not is_variable(slot) or slot in known for slot in starts) else _SCAN * 2
        assert isinstance(element, Atom)
        subject, predicate, value = element.subject, element.predicate, element.value
        has_subject, has_value = (not is_variable(slot) or slot in known for slot in (subject, value))
        if has_subject == has_value:
            return 0 if has_subject else _SCAN * (1 if isinstance(predicate, str) and constant(predicate) else 2)
        if not isinstance(predicate, str) or is_variable(predicate):
            return _FEW
        start = subject if has_subject else value
        fan_out = self._router.fan_out(start, predicate, backwards=has_value)
        # Among the large, go on from what is known before starting afresh, and start from a class last.
        return fan_out if fan_out < MANY or start in known else fan_out + 1 + (predicate == RDF.type)


def _is_flat(element: Element) -> bool:
    """Whether it holds only triple patterns, so that following it from known values is the same as joining it."""
    return all(
        isinstance(part, str | Atom | Group | Union) or (isinstance(part, Nested) and part.keyword == "GRAPH")
        for part in walk(element)
    )


def _is_flat_option(element: Element) -> bool:
    if not isinstance(element, Nested) or element.keyword != "OPTIONAL":
        return False
    return all(isinstance(part, Filter) or _is_flat(part) for part in element.group.elements)


def _following(element: Element, known: Known) -> Element:
    """The element evaluated once for each solution so far. Oxigraph refuses that for VALUES of a known variable."""
    declared = {variable for part in walk(element) if isinstance(part, Inline) for variable in part.variables}
    return Nested("LATERAL", Group((element,))) if declared.isdisjoint(known) else element


def _all_but(subject: Slot, path: Path, value: Slot, variable: Slot) -> Group:
    """A negated set of properties, as a variable predicate with a filter."""
    forwards = [part for part in path.parts if isinstance(part, str)]
    backwards = [str(part.parts[0]) for part in path.parts if isinstance(part, Path)]
    sides = [(forwards, subject, value), (backwards, value, subject)]
    branches = tuple(
        Group((Atom(start, variable, end), Filter(Call("NOT IN", (variable, *excluded)))))
        for excluded, start, end in sides
        if excluded
    )
    return Group((Union(branches),)) if len(branches) > 1 else branches[0]


def _only_beliefs(node: Any) -> Any:
    """Keep `GRAPH`, and any inside it, away from the engine's own graphs."""
    node = map_children(node, _only_beliefs)
    if not isinstance(node, Nested) or node.graph is None:
        return node
    if not is_variable(node.graph):
        return Nested("GRAPH", node.group, NOWHERE) if node.graph in GRAPHS else node
    internal = Call("STRSTARTS", (Call("STR", (node.graph,)), literal(GRAPHS.base_iri)))
    return Group((node, Filter(Call("!", (internal,)))))
