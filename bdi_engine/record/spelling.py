"""Puts the literals of an answer back into the forms that they were given in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from bdi_engine.rdf.results import Cells
from bdi_engine.rdf.sparql.origins import DEFAULT_GRAPH, Origin, selected_origins
from bdi_engine.rdf.sparql.tree import Select, Slot, in_scope, is_variable
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.census import Census, GraphName
from bdi_engine.record.routing import constant
from bdi_engine.record.vocabulary import GRAPHS

MOST_COMPARED = 1_000  # statements that one value may have come from


class Forms(Protocol):
    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        """False only if no such statement was given in another form than the store's. None stands for any term."""

    def in_world(self, statement: Triple) -> Term: ...

    def in_belief(self, statement: Triple, belief: Term) -> Term: ...


class Speller:
    """For one query. `default` are the graphs that make up its default graph."""

    def __init__(self, census: Census, forms: Forms, default: Sequence[GraphName]) -> None:
        self._census, self._forms, self._default = census, forms, default
        beliefs: list[GraphName] = [graph for graph in default if graph and graph not in GRAPHS]
        self._sayers = beliefs or [None]
        self._origins: dict[int, list[Origin]] = {}  # by column
        self._columns: dict[Slot | None, int] = {}
        self._width = 0
        self._agreed: dict[tuple[Term, tuple[Origin, ...]], Term] = {}

    def statement(self, triple: Triple) -> Triple:
        subject, predicate, value = triple
        if not _is_typed(value) or not self._forms.may_differ(predicate, value):
            return triple
        said = (self._form(triple, graph) for graph in self._sayers if self._census.holds(graph, *triple))
        return subject, predicate, next(said, value)

    def widened(self, select: Select) -> Select:
        """The query with the columns that tell which statement a value came from, if they change no row."""
        projection = select.projection or ()
        for position, column in enumerate(projection):
            found = selected_origins(select, column) if isinstance(column, str) else None
            if found and any(self._forms.may_differ(o.predicate and constant(o.predicate), None) for o in found):
                self._origins[position] = found
        if not self._origins:
            return select
        self._width = len(projection)
        if not select.distinct and not select.group_by:
            slots = dict.fromkeys(slot for found in self._origins.values() for origin in found for slot in origin)
            more = [slot for slot in slots if slot and is_variable(slot) and slot not in projection]
            select = replace(select, projection=(*projection, *more))
        self._columns = {variable: position for position, variable in enumerate(in_scope(select))}
        return select

    def rows(self, rows: list[Cells]) -> list[Cells]:
        """Those of the widened query, as the query itself has them."""
        if not self._origins:
            return rows
        columns: list[Iterable[Term | None]] = [[row[position] for row in rows] for position in range(self._width)]
        for position, found in self._origins.items():
            columns[position] = self._column(rows, position, found)
        return list(zip(*columns, strict=True))

    def _column(self, rows: list[Cells], position: int, found: list[Origin]) -> Iterator[Term | None]:
        predicates = {origin.predicate and constant(origin.predicate) for origin in found}
        predicate = predicates.pop() if len(predicates) == 1 else None
        is_plain = len(found) == 1 and found[0].graph == DEFAULT_GRAPH and None in self._default
        subjects = self._columns.get(found[0].subject) if is_plain else None
        for row in rows:
            if not (value := row[position]) or not _is_typed(value) or not self._forms.may_differ(predicate, value):
                yield value
            elif subjects is not None and predicate and (subject := row[subjects]):
                yield self._forms.in_world((subject, predicate, value))
            else:
                yield self._spelt(value, tuple([self._filled(origin, row) for origin in found]))

    def _filled(self, origin: Origin, row: Cells) -> Origin:
        columns = self._columns
        return Origin(*[row[columns[slot]] if slot in columns else slot and constant(slot) for slot in origin])

    def _spelt(self, value: Term, found: tuple[Origin, ...]) -> Term:
        subject, predicate, graph = found[0]
        if len(found) == 1 and subject and predicate and graph == DEFAULT_GRAPH and None in self._default:
            return self._forms.in_world((subject, predicate, value))
        if (value, found) not in self._agreed:
            self._agreed[value, found] = _unanimous(self._candidates(value, found)) or value
        return self._agreed[value, found]

    def _candidates(self, value: Term, found: Iterable[Origin]) -> Iterator[Term]:
        """The form of each statement that the value may have come from."""
        for subject, predicate, graph in found:
            if graph is None:
                for triple, belief in self._census.in_beliefs(subject, predicate, value):
                    yield self._form(triple, belief)
                continue
            for name in self._default if graph == DEFAULT_GRAPH else (graph,):
                yield from (self._form(triple, name) for triple in self._census.match(name, subject, predicate, value))

    def _form(self, triple: Triple, graph: GraphName) -> Term:
        if graph is None:
            return self._forms.in_world(triple)
        return triple[2] if graph in GRAPHS else self._forms.in_belief(triple, graph)


def _is_typed(term: Term) -> bool:
    return term[0] == '"' and term[-1] == ">"


def _unanimous(forms: Iterator[Term]) -> Term | None:
    first = next(forms, None)
    agree = all(form == first and count < MOST_COMPARED for count, form in enumerate(forms, 1))
    return first if agree else None
