"""Finds the part of a world that a query can match, so that a small temporary store can answer for the whole.

The triple patterns of a group are looked up one after another, each for the values that those before it leave to its
variables. The excerpt may hold more than the query needs. With it, the query has the same answer as with the world.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, product, starmap
from typing import TypeAlias

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.paths import may_be_empty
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
    Query,
    Select,
    Slot,
    Union,
    children,
    is_variable,
)
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical, is_blank, is_iri
from bdi_engine.record.views import LINKS, VIEWS

Elsewhere: TypeAlias = Callable[[Term | None, Term | None, Term | None], bool]

_Terms: TypeAlias = dict[Term, None] | None  # None: any
_Known: TypeAlias = dict[Slot, dict[Term, None]]  # all the values that a variable can have in a row that counts

_MOST_COUNTED = 200
_VIEWED_CLASSES = sorted({kind for ways in VIEWS.values() for way in ways for kind in way[1:] if isinstance(kind, str)})


class Excerpt:
    """Gathers in `statements` all that a query can match in a world. Without `narrows`, it goes by constants alone.

    `elsewhere` is told every pattern, and says whether another graph in the query's scope may match it.
    """

    def __init__(self, world: Statements, query: Query, elsewhere: Elsewhere, *, narrows: bool = True) -> None:
        self._world, self._elsewhere, self._narrows = world, elsewhere, narrows
        self._has_views: bool | None = None
        self.statements: dict[Triple, None] = {}
        known = self._select(query.select)
        for atom in query.template:  # a constructed literal keeps the form that the world has for that statement
            self.add(self._matches(atom, known))
        if query.form == "DESCRIBE":
            ends = [_terms(slot, known) for slot in query.described]
            self._describe(_union(ends) if ends else None)

    def add(self, statements: Iterable[Triple]) -> None:
        self.statements.update(dict.fromkeys(statements))

    def _select(self, select: Select) -> _Known:
        known = self._group(select.where, {})
        for part in children(select)[1:]:
            self._expression(part, {})
        return known

    def _group(self, group: Group, outer: _Known) -> _Known:
        """Gather for a group whose rows count only if they agree with `outer`. Return what is known of its rows."""
        known: _Known = {}
        run: list[Atom] = []
        for element in group.elements:
            match element:
                case Atom():
                    run.append(element)
                case Inline(variables, rows):
                    for place, variable in enumerate(variables):
                        if all(row[place] for row in rows):
                            self._narrow(known, variable, {canonical(row[place] or ""): None for row in rows})
                case Filter():
                    pass
                case _:
                    self._join(run, known, outer)
                    self._element(element, known, outer)
        self._join(run, known, outer)
        for element in group.elements:
            if isinstance(element, Filter):
                self._expression(element, known)
        return known

    def _element(self, element: Element, known: _Known, outer: _Known) -> None:
        match element:
            case Group():
                known |= self._group(element, outer | known)
            case Union(branches):
                for branch in branches:
                    self._group(branch, outer | known)
            case Nested(keyword, group) if keyword != "GRAPH":
                # Not by `outer`: a match that disagrees with it still keeps a row from going on without a match.
                self._group(group, known)
            case Select():
                self._select(element)
            case Bind(str(term), variable) if is_iri(term):
                self._narrow(known, variable, {term: None})
            case Bind():
                self._expression(element, known)

    def _expression(self, node: Node, known: _Known) -> None:
        if isinstance(node, Exists):
            self._group(node.group, known)
        else:
            for part in children(node):
                self._expression(part, known)

    def _join(self, run: list[Atom], known: _Known, outer: _Known) -> None:
        """Look up these patterns, the most selective first, and empty the list."""
        while run:
            both = outer | known
            run.remove(atom := self._most_selective(run, both))
            subjects, values = _terms(atom.subject, both), _terms(atom.value, both)
            if isinstance(atom.predicate, str):
                subjects, values = self._look_up(subjects, _name(atom.predicate), values)
            elif subjects is None and values is not None:
                subjects = self._follow(atom.predicate, values, forwards=False)
            else:
                values = self._follow(atom.predicate, subjects, forwards=True)
            for slot, terms in ((atom.subject, subjects), (atom.value, values)):
                if terms is not None and is_variable(slot):
                    self._narrow(known, slot, terms)

    def _narrow(self, known: _Known, variable: Slot, terms: dict[Term, None]) -> None:
        if self._narrows:
            known[variable] = {term: None for term in terms if term in known[variable]} if variable in known else terms

    def _most_selective(self, run: list[Atom], known: _Known) -> Atom:
        """Return the pattern with the fewest matches. They are counted side by side, so that costs about as few."""
        anchored = [a for a in run if _terms(a.subject, known) is not None or _terms(a.value, known) is not None]
        if len(anchored) < 2:
            return (anchored or run)[0]
        anchored.sort(key=lambda atom: (_terms(atom.subject, known) is None, atom.predicate == RDF.type))
        counting = [(atom, self._matches(atom, known)) for atom in anchored]
        for _ in range(_MOST_COUNTED):
            for atom, matches in counting:
                if next(matches, None) is None:
                    return atom
        return anchored[0]

    def _matches(self, atom: Atom, known: _Known) -> Iterator[Triple]:
        """Yield what a pattern matches. A path counts as one match for each node that it starts from."""
        subjects, values = _terms(atom.subject, known), _terms(atom.value, known)
        if isinstance(atom.predicate, Path):
            return ((node, node, node) for node in (values if subjects is None else subjects) or ())
        return chain.from_iterable(starmap(self._world.match, _between(subjects, _name(atom.predicate), values)))

    def _look_up(self, subjects: _Terms, predicate: Term | None, values: _Terms) -> tuple[_Terms, _Terms]:
        """Gather the statements between these ends. Return the ends that have some, as far as that can be told."""
        patterns = _between(subjects, predicate, values)
        found = [s for pattern in patterns for s in self._world.match(*pattern) if values is None or s[2] in values]
        self.add(found)
        is_open = [self._elsewhere(*pattern) for pattern in patterns]
        if ((predicate is None or predicate in VIEWS) and self._gather_views()) or any(is_open):
            return subjects, values
        return {statement[0]: None for statement in found}, {statement[2]: None for statement in found}

    def _gather_views(self) -> bool:
        """Gather all that the world's derived properties rest on. Return whether there is any, which is rare."""
        if self._has_views is None:
            links = [statement for name in sorted(LINKS) for statement in self._world.match(None, name, None)]
            self.add(links)
            self.add(statement for kind in _VIEWED_CLASSES for statement in self._world.match(None, RDF.type, kind))
            self._has_views = bool(links)
        return self._has_views

    def _follow(self, path: Path | Term, starts: _Terms, *, forwards: bool) -> _Terms:
        """Gather the statements along a path from these nodes, and return the nodes at which it may end."""
        if isinstance(path, str):
            return self._look_up(starts, path, None)[1] if forwards else self._look_up(None, path, starts)[0]
        if path.operator == "^":
            return self._follow(path.parts[0], starts, forwards=not forwards)
        if path.operator == "/":
            for part in path.parts if forwards else reversed(path.parts):
                starts = self._follow(part, starts, forwards=forwards)
            return starts
        if path.operator == "|":
            return _union([self._follow(part, starts, forwards=forwards) for part in path.parts])
        if path.operator == "!":
            return _union([self._look_up(starts, None, None)[1], self._look_up(None, None, starts)[0]])
        ends = frontier = self._follow(path.parts[0], starts, forwards=forwards)
        ends = ends and dict(ends)
        while frontier and ends and starts is not None and path.operator != "?":
            if (further := self._follow(path.parts[0], frontier, forwards=forwards)) is None:
                ends = None
            else:
                ends |= (frontier := {node: None for node in further if node not in ends})
        if ends is None and path.operator != "?":
            self._follow(path.parts[0], None, forwards=forwards)
        if may_be_empty(path):
            self._mention(starts)
            return _union([starts, ends])
        return ends

    def _mention(self, nodes: _Terms) -> None:
        """Gather a statement for each node, since Oxigraph takes a path of no steps only from one that it has."""
        if nodes is None:
            self._look_up(None, None, None)
        for node in nodes or ():
            if found := next(chain(self._world.match(node, None, None), self._world.match(None, None, node)), None):
                self.add([found])
            else:
                self._elsewhere(None, None, node)

    def _describe(self, nodes: _Terms) -> None:
        """Gather all that is said of these nodes, or of every node, and of the blank nodes that they lead to."""
        self._look_up(nodes, None, None)
        while nodes is not None:
            blanks = {end: None for s in self.statements for end in s[::2] if is_blank(end) and end not in nodes}
            if not blanks:
                break
            self._look_up(blanks, None, None)
            nodes = nodes | blanks


def _terms(slot: Slot, known: _Known) -> _Terms:
    return known.get(slot) if is_variable(slot) else {canonical(slot): None}


def _name(predicate: Slot) -> Term | None:
    return None if is_variable(predicate) else predicate


def _between(
    subjects: _Terms, predicate: Term | None, values: _Terms
) -> list[tuple[Term | None, Term | None, Term | None]]:
    """Return patterns that cover these ends, without trying every pair of many."""
    if subjects and values and min(len(subjects), len(values)) > 1:
        values = None
    ends: Iterator[tuple[Term | None, ...]] = product(*([None] if end is None else end for end in (subjects, values)))
    return [(subject, predicate, value) for subject, value in ends]


def _union(ends: list[_Terms]) -> _Terms:
    return None if None in ends else {term: None for terms in ends for term in terms or ()}
