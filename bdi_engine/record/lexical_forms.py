"""Puts the literals of an answer back into the forms that they were given in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Protocol, TypeAlias

import pyoxigraph as ox

from bdi_engine.rdf.equality import has_datatype
from bdi_engine.rdf.results import Cells
from bdi_engine.rdf.sparql.origins import DEFAULT_GRAPH, Origin, selected_origins
from bdi_engine.rdf.sparql.tree import Select, Slot, in_scope, is_variable
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.routing import constant
from bdi_engine.record.statistics import GraphName, Statistics
from bdi_engine.record.vocabulary import GRAPHS

MOST_COMPARED = 1_000  # statements that one value may have come from


class Forms(Protocol):
    """Knows the form in which each literal was given, such as `1.50` for the store's `1.5`."""

    def may_differ(self, predicate: Term | None, value: Term | None) -> bool:
        """False only if no such statement was given in another form than the store's. None stands for any term."""

    def in_world(self, statement: Triple) -> Term: ...

    def in_belief(self, statement: Triple, belief: Term) -> Term: ...


_Columns: TypeAlias = dict[Slot | None, int]
_Place: TypeAlias = int | Term  # a column's position, or a constant


class TracedColumn(NamedTuple):
    """A column whose values may have been given in another form."""

    position: int
    origins: list[Origin]
    source: tuple[_Place, _Place] | None  # the subject and property, if each value is from one statement of the world


class Tracing(NamedTuple):
    """Where the rows of a query with origin columns tell which statement a value came from."""

    traced: list[TracedColumn]
    columns: _Columns
    width: int  # of the query itself


def with_origin_columns(select: Select, forms: Forms, default: Sequence[GraphName]) -> tuple[Select, Tracing | None]:
    """Add the columns that tell which statement each value came from, where that changes no row."""
    projection, origins = select.projection or (), {}
    for position, column in enumerate(projection):
        found = selected_origins(select, column) if isinstance(column, str) else None
        if found and any(forms.may_differ(o.predicate and constant(o.predicate), None) for o in found):
            origins[position] = found
    if not origins:
        return select, None
    if not select.distinct and not select.group_by:
        slots = dict.fromkeys(slot for found in origins.values() for origin in found for slot in origin)
        more = [slot for slot in slots if slot and is_variable(slot) and slot not in projection]
        select = replace(select, projection=(*projection, *more))
    columns: _Columns = {name: place for place, name in enumerate(in_scope(select))}
    traced = [TracedColumn(position, found, _source(found, columns, default)) for position, found in origins.items()]
    return select, Tracing(traced, columns, len(projection))


def _source(origins: list[Origin], columns: _Columns, default: Sequence[GraphName]) -> tuple[_Place, _Place] | None:
    subject, predicate = (columns.get(s) if not s or is_variable(s) else s for s in origins[0][:2])
    is_of_the_world = len(origins) == 1 and origins[0].graph == DEFAULT_GRAPH and None in default
    return (subject, predicate) if is_of_the_world and subject is not None and predicate is not None else None


class LexicalForms:
    """Restores the literals of one answer. `default` are the graphs that make up its query's default graph."""

    def __init__(self, store: ox.Store, forms: Forms, default: Sequence[GraphName]) -> None:
        self._store, self._forms, self._default = store, forms, default
        self._agreed: dict[tuple[Term, tuple[Origin, ...]], Term] = {}

    @cached_property
    def _statistics(self) -> Statistics:
        return Statistics(self._store)

    @cached_property
    def _source_graphs(self) -> list[GraphName]:
        return [graph for graph in self._default if graph and graph not in GRAPHS] or [None]

    def statement(self, triple: Triple) -> Triple:
        """Return a statement with its value in the form that it was given in."""
        subject, predicate, value = triple
        if not has_datatype(value) or not self._forms.may_differ(predicate, value):
            return triple
        said = (self._form(triple, graph) for graph in self._source_graphs if self._statistics.holds(graph, *triple))
        return subject, predicate, next(said, value)

    def rows(self, rows: list[Cells], tracing: Tracing) -> list[Cells]:
        """Return the rows with their literals restored, and without the added origin columns."""
        if not rows:
            return rows
        columns: list[Sequence[Term | None]] = list(zip(*rows, strict=True))
        restored, in_world = columns[: tracing.width], self._forms.in_world
        for traced in tracing.traced:
            if traced.source:
                sources = [columns[at] if isinstance(at, int) else repeat(at) for at in traced.source]
                restored[traced.position] = [
                    in_world((s, p, value)) if value and value[0] == '"' and s and p else value
                    for s, p, value in zip(*sources, columns[traced.position], strict=False)
                ]
            else:
                restored[traced.position] = list(self._column(rows, traced, tracing.columns))
        return list(zip(*restored, strict=True))

    def _column(self, rows: list[Cells], traced: TracedColumn, columns: _Columns) -> Iterator[Term | None]:
        def filled(slot: Slot | None, row: Cells) -> Term | None:
            if slot in columns:
                return row[columns[slot]]
            return slot and constant(slot)

        position, origins, _ = traced
        predicates = {origin.predicate and constant(origin.predicate) for origin in origins}
        predicate = predicates.pop() if len(predicates) == 1 else None
        for row in rows:
            if (value := row[position]) and has_datatype(value) and self._forms.may_differ(predicate, value):
                value = self._given_form(
                    value, tuple([Origin(*[filled(slot, row) for slot in found]) for found in origins])
                )
            yield value

    def _given_form(self, value: Term, found: tuple[Origin, ...]) -> Term:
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
                for triple, belief in self._statistics.in_beliefs(subject, predicate, value):
                    yield self._form(triple, belief)
                continue
            for name in self._default if graph == DEFAULT_GRAPH else (graph,):
                yield from (
                    self._form(triple, name) for triple in self._statistics.match(name, subject, predicate, value)
                )

    def _form(self, triple: Triple, graph: GraphName) -> Term:
        if graph is None:
            return self._forms.in_world(triple)
        return triple[2] if graph in GRAPHS else self._forms.in_belief(triple, graph)


def _unanimous(forms: Iterator[Term]) -> Term | None:
    first = next(forms, None)
    agree = all(form == first and count < MOST_COMPARED for count, form in enumerate(forms, 1))
    return first if agree else None
