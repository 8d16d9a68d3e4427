"""Finds the bad values that bear on a query's answer: those that it met, and those that left a rule unjudged."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import Any

import pyoxigraph as ox

from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.unknown import ANY, UnknownStatements
from bdi_engine.rdf.queries.fallback import is_ill_formed
from bdi_engine.rdf.sparql.rewriting import HIDDEN
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Element,
    Exists,
    Filter,
    Group,
    Inline,
    Nested,
    Node,
    Path,
    Select,
    Slot,
    children,
    has_exists,
    is_variable,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import Term, Triple, canonical, integer, is_blank, text_of, to_oxigraph

_NUMBER = f"{HIDDEN}number"


class BadValueFinder:
    """Picks the values to report from those that a query could not use, and finds their statements."""

    def __init__(self, select: Select) -> None:
        self._select = select

    def at_fault(self, store: ox.Store, compared: Iterable[Term], ordered: Iterable[Term]) -> list[BadValue]:
        """Of the values that could not be `compared` or `ordered`, those that count, each with its statement.

        A variable of any property takes every kind of value, and a sort key of several properties may mix theirs.
        """
        found = {}
        for values, is_sorting in ((ordered, True), (compared, False)):
            for value in values:
                is_mixed, uniform = self._kinds[is_sorting]
                if not is_mixed or is_ill_formed(value):
                    found[value] = _located(store, value, self._properties) or BadValue(None, None, value)
                elif located := _located(store, value, uniform):
                    found[value] = located
        return [found[value] for value in sorted(found)]

    @cached_property
    def sorts_any_value(self) -> bool:
        """Whether the query is ordered by the value of any property, and so nearly always by several kinds."""
        return any(isinstance(key, str) and None in self._sources.get(key, ()) for key, _ in self._select.order_by)

    @cached_property
    def _sources(self) -> dict[Slot, set[Term | None]]:
        """The properties that each variable is a value of. None stands for any."""
        sources: dict[Slot, set[Term | None]] = defaultdict(set)
        for atom in walk(self._select):
            if isinstance(atom, Atom):
                sources[atom.value].update(_last_properties(atom.predicate))
        return sources

    @cached_property
    def _properties(self) -> list[Term | None]:
        """The properties in which to look for a bad value.

        Those that expressions read come first, since an equal value of another property is not to blame.
        """
        others = sorted(filter(None, set().union(*self._sources.values())))
        return list(dict.fromkeys([*self._kinds[False][1], *others, None]))

    @cached_property
    def _kinds(self) -> dict[bool, tuple[bool, list[Term | None]]]:
        """For sorting and for all else: whether expressions read mixed values, and the properties of the rest."""
        read = [self._sources.get(name, set()) for node in walk(self._select) for name in _read_variables(node)]
        kinds = {}
        for is_sorting in (False, True):
            uniform = [names for names in read if None not in names and not (is_sorting and len(names) > 1)]
            kinds[is_sorting] = len(uniform) < len(read), sorted(set().union(*uniform), key=str)
        return kinds


def _read_variables(node: Node) -> set[Slot]:
    """Return the variables whose values a FILTER, BIND, HAVING or ORDER BY reads."""
    waiting: list[Node] = []
    match node:
        case Filter(expression) | Bind(expression):
            waiting = [expression]
        case Select():
            waiting = [*node.having, *(key for key, _ in node.order_by)]
    for part in waiting:
        waiting += () if isinstance(part, Exists) else children(part)
    return {part for part in waiting if isinstance(part, str) and is_variable(part)}


def _last_properties(path: Slot | Path) -> list[Term | None]:
    if isinstance(path, Path) and path.operator == "/":
        return _last_properties(path.parts[-1])
    return _properties_in(path, _last_properties)


def _properties_in(path: Slot | Path, within: Callable[[Any], list[Term | None]] | None = None) -> list[Term | None]:
    """Return the properties that a path names. None stands for any."""
    if isinstance(path, str):
        return [None if is_variable(path) else path]
    return [None] if path.operator == "!" else [p for part in path.parts for p in (within or _properties_in)(part)]


def _located(store: ox.Store, value: Term, properties: Iterable[Term | None]) -> BadValue | None:
    for name in properties:
        predicate: Any = name and to_oxigraph(name)
        for quad in store.quads_for_pattern(None, predicate, to_oxigraph(value), ox.DefaultGraph()):
            return BadValue(str(quad.subject), str(quad.predicate), value)
    return None


def causes_of_unknown(
    select: Select, unknown: UnknownStatements, answer: Callable[[Select], Iterable[tuple[Any, ...]]]
) -> list[BadValue]:
    """The bad values behind the unknown statements that a query could match. `answer` gives another query's rows.

    A statement is passed over if the patterns beside and around the one that it fits rule its row out anyway.
    """
    statements: list[Triple] = []
    for atom, around in _atoms(select, ()):
        if not (fitting := _fitting(atom, unknown)):
            continue
        certain = [part for part in around if not (isinstance(part, Atom) and _fitting(part, unknown))]
        if certain and not isinstance(atom.predicate, Path):
            fitting = [fitting[int(text_of(row[0]))] for row in answer(_not_ruled_out(atom, fitting, certain))]
        statements += fitting
    return sorted({BadValue(*cause) for statement in statements for cause in unknown.causes[statement]}, key=str)


def _atoms(node: Node, around: tuple[Element, ...]) -> Iterator[tuple[Atom, tuple[Element, ...]]]:
    """Each triple pattern over the world, with the triple patterns, VALUES and filters that its rows must also meet."""
    match node:
        case Atom():
            yield node, around
            return
        case Nested("GRAPH"):
            return
        case Select():
            around = (node.values,) if node.values and node.values.variables and not node.group_by else ()
        case Group(parts):
            bound = {name for part in parts if isinstance(part, Atom) for name in mentioned(part)}
            tests = (part for part in parts if isinstance(part, Filter) and mentioned(part) <= bound)
            around += (*(part for part in parts if isinstance(part, Atom | Inline)), *filterfalse(has_exists, tests))
    for child in children(node):
        yield from _atoms(child, around)


def _fitting(atom: Atom, unknown: UnknownStatements) -> list[Triple]:
    """Return the unknown statements that a triple pattern may match."""
    is_path = isinstance(atom.predicate, Path)
    subject, value = (None if is_path or is_variable(end) else canonical(end) for end in (atom.subject, atom.value))
    return [found for name in _properties_in(atom.predicate) for found in unknown.match(subject, name, value)]


def _not_ruled_out(atom: Atom, statements: list[Triple], conditions: list[Element]) -> Select:
    """A query for the numbers of those statements with which the conditions can hold."""
    places = {slot: place for place, slot in enumerate(children(atom)) if isinstance(slot, str) and is_variable(slot)}
    # VALUES cannot name a blank node, so there the variable stays free, as where its value could not be computed.
    rows = [[None if term == ANY or is_blank(term) else term for term in statement] for statement in statements]
    bound = {name for name, place in places.items() if all(row[place] for row in rows)}
    bound.update(*(mentioned(part) for part in conditions if isinstance(part, Atom)))
    usable = tuple(part for part in conditions if not isinstance(part, Filter) or mentioned(part) <= bound)
    table = tuple((integer(number), *(row[place] for place in places.values())) for number, row in enumerate(rows))
    inline = [part for part in usable if isinstance(part, Inline)]
    test = Filter(Exists(Group(tuple(part for part in usable if not isinstance(part, Inline))), False))
    return Select(Group((Inline((_NUMBER, *places), table), *inline, test)), (_NUMBER,), distinct=True)
