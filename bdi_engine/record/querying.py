"""Runs SPARQL over the world and the record as one graph, which includes the derived properties of `views.py`.

A query is parsed, routed to the store's graphs (`planning.py`), made to calculate as patterns do
(`rdf/queries/expressions.py`), and run by Oxigraph. Its literals then get their given forms back (`lexical_forms.py`).
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial
from itertools import chain
from typing import Any, Literal, TypeAlias

import pyoxigraph as ox

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.oxigraph import graph_in, oxigraph_name, parsed
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.unknown import UnknownStatements
from bdi_engine.rdf.queries.expressions import ExpressionRewrite
from bdi_engine.rdf.queries.fallback import Fallback
from bdi_engine.rdf.queries.times import with_fixed_times
from bdi_engine.rdf.results import Results
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.printer import query_text
from bdi_engine.rdf.sparql.refusals import reason_for_refusal, refuse_if_too_large, refuse_if_too_slow_to_read
from bdi_engine.rdf.sparql.rewriting import HIDDEN, with_bindings, without_blanks
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import (
    Aggregate,
    Call,
    Exists,
    Filter,
    Nested,
    Node,
    Query,
    Select,
    in_scope,
    is_variable,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import Term, Triple, is_blank, is_iri, is_literal, to_oxigraph
from bdi_engine.record.backup import belief_quads
from bdi_engine.record.bad_values import BadValueFinder, causes_of_unknown
from bdi_engine.record.lexical_forms import Forms, LexicalForms, with_origin_columns
from bdi_engine.record.planning import Planner
from bdi_engine.record.routing import NeedsCopy, Router, only_the_world_can_match
from bdi_engine.record.statistics import GraphName, Statistics
from bdi_engine.record.views import shown, shown_about
from bdi_engine.record.vocabulary import BUILT_IN_PREFIXES, DEFINITION, GRAPHS, ONTOLOGY, RECORD

Scope: TypeAlias = Literal["all", "world", "record"]
StoreFor: TypeAlias = Callable[[Query, tuple[GraphName, ...]], ox.Store]

SCOPES: dict[str, tuple[GraphName, ...]] = {
    "all": (None, RECORD, DEFINITION, ONTOLOGY),
    "world": (None,),
    "record": (RECORD, DEFINITION, ONTOLOGY),
}


def run_query(
    source: ox.Store | StoreFor,
    text: str,
    prefixes: Mapping[str, str],
    *,
    scope: Scope = "all",
    now: datetime,
    zone: tzinfo,
    bindings: Mapping[str, Term] | None = None,
    forms: Forms | None = None,
    unknown: Callable[[Query], UnknownStatements | None] | None = None,
    world_uses: Callable[[Term], bool] = bool,
) -> Results:
    """Answer from a store, or from the one that `source` gives for the parsed query and the graphs in its scope.

    `bindings` fixes variables, named with or without their question mark. Without `forms`, literals come in the store's
    form. `unknown` gives what rules could neither conclude nor rule out. `world_uses` is as for `Statistics`.
    """
    if scope not in SCOPES:
        raise InputError(f"{printable(scope)} is not a scope. The scopes are {', '.join(SCOPES)}.")
    try:
        query, graphs = parse_query(text, {**BUILT_IN_PREFIXES, **prefixes}), SCOPES[scope]
        store = source(query, graphs) if callable(source) else source
        statistics = Statistics(store, world_uses)
        rewrite = _RewrittenQuery(statistics, query, graphs, _checked(bindings or {}, query), now, zone, forms)
        results = rewrite.answer(store)
        if unknown and scope != "record" and not query.dataset and (unjudged := unknown(query)) and unjudged.causes:

            def rows(select: Select) -> Sequence[tuple[Term | None, ...]]:
                check = replace(query, form="SELECT", select=select)
                return _RewrittenQuery(statistics, check, graphs, {}, now, zone, None).answer(store).terms

            causes = causes_of_unknown(without_blanks(query.select), unjudged, rows)
            results.bad_values = list(dict.fromkeys([*results.bad_values, *causes]))
        return results
    except SparqlError as error:
        raise InputError(f"The query cannot be run: {error}.") from None
    except RecursionError:
        raise InputError("The query cannot be run: it is nested too deeply.") from None


def _checked(bindings: Mapping[str, Term], query: Query) -> dict[str, Term]:
    checked = {}
    for name, term in bindings.items():
        variable = "?" + name.lstrip("?$")
        if variable not in (known := mentioned(query.select).union(query.described)):
            raise SparqlError(printable(f"it has no variable {variable}{did_you_mean(variable, known)}"))
        try:
            checked[variable] = str(to_oxigraph(term))
        except (ValueError, IndexError):
            raise SparqlError(printable(f"{term} is no value for {variable}")) from None
        if is_blank(term):
            raise SparqlError(f"{variable} cannot be set to a blank node")
    return checked


class _RewrittenQuery:
    """A query, rewritten for Oxigraph according to what the store now holds. Raises SparqlError."""

    def __init__(
        self,
        statistics: Statistics,
        query: Query,
        graphs: tuple[GraphName, ...],
        bindings: Mapping[str, Term],
        now: datetime,
        zone: tzinfo,
        forms: Forms | None,
    ) -> None:
        self._query, self._now, self._zone, self._forms = query, now, zone, forms
        self._tracing = None
        self._default = _chosen(query, named=False) if query.dataset else graphs
        select, nodes = query.select, list(walk(query.select))
        refuse_if_too_large(nodes)
        if query.form == "DESCRIBE" and query.described:
            variables = tuple(slot for slot in dict.fromkeys(query.described) if is_variable(slot))
            select = replace(select, projection=variables or (HIDDEN,))
        if select.projection is None or any(map(_has_unnamed_variables, nodes)):
            select = without_blanks(select)
        if evaluates := any(map(_evaluates, nodes)):
            refuse_if_too_slow_to_read(select)
            select = with_fixed_times(select, now, zone)
        if bindings:
            select = with_bindings(select, bindings)
        self._variables = [variable[1:] for variable in in_scope(select) if variable != HIDDEN]
        if forms and query.form == "SELECT":
            select, self._tracing = with_origin_columns(select, forms, self._default)
        self._make_copy, self._planned, self._options = _planned(statistics, query, nodes, select, graphs)
        self._quick = self._rewritten(exact=False) if evaluates else None

    def answer(self, store: ox.Store) -> Results:
        """Run the query. If its quick form meets values that Oxigraph cannot handle, run the exact form instead."""
        asked = self._make_copy(store) if self._make_copy else store
        if not self._quick:
            return self._results(store, self._run(asked, self._text(self._planned), {}), ())
        finder = BadValueFinder(self._query.select)
        if not finder.sorts_any_value:
            answer, fallback = self._run_with_fallback(asked, self._quick)
            if not (finder.at_fault(store, *fallback.bad_values()) or fallback.needs_exact_form):
                return self._results(store, answer, [])
        answer, fallback = self._run_with_fallback(asked, self._rewritten(exact=True))
        return self._results(store, answer, finder.at_fault(store, *fallback.bad_values()))

    def _run_with_fallback(self, store: ox.Store, rewrite: ExpressionRewrite) -> tuple[Any, Fallback]:
        fallback, text = Fallback(rewrite.formulas, rewrite.keys, self._now, self._zone), self._text(rewrite.select)
        return self._run(store, text, fallback.options(text)), fallback

    def _rewritten(self, *, exact: bool) -> ExpressionRewrite:
        rewrite = ExpressionRewrite(self._planned, exact=exact)
        refuse_if_too_slow_to_read(rewrite.select)
        return rewrite

    def _text(self, select: Select) -> str:
        form: Any = "SELECT" if self._query.form == "DESCRIBE" else self._query.form
        return query_text(Query(form, select, self._query.template, base=self._query.base))

    def _run(self, store: ox.Store, text: str, functions: Mapping[str, Any]) -> Any:
        """The rows, the statements, or the answer to ASK."""
        try:
            answer = store.query(text, **self._options, **functions)
            if isinstance(answer, ox.QuerySolutions):
                return [tuple([None if term is None else str(term) for term in solution]) for solution in answer]
            if isinstance(answer, ox.QueryTriples):
                return dict.fromkeys((str(t.subject), str(t.predicate), str(t.object)) for t in answer)
            return bool(answer)
        except (SyntaxError, RuntimeError) as error:
            raise SparqlError(reason_for_refusal(self._query.select, error)) from None

    def _results(self, store: ox.Store, answer: Any, bad_values: Sequence[BadValue]) -> Results:
        results = self._as_results(store, answer)
        results.bad_values = bad_values
        return results

    def _as_results(self, store: ox.Store, answer: Any) -> Results:
        query, forms, rows, triples = self._query, self._forms, answer, answer
        if query.form == "ASK":
            return Results("ASK", boolean=answer)
        if query.form == "SELECT":
            if forms and self._tracing:
                rows = LexicalForms(store, forms, self._default).rows(rows, self._tracing)
            return Results("SELECT", self._variables, rows if self._variables else [()] * len(rows), zone=self._zone)
        if query.form == "DESCRIBE":
            things = chain(filter(is_iri, query.described), filter(None, chain.from_iterable(rows)))
            triples = _described(store, query, self._default, things)
        if forms:
            triples = dict.fromkeys(map(LexicalForms(store, forms, self._default).statement, triples))
        return Results.of_triples(query.form, list(triples), self._zone)


def _evaluates(node: Node) -> bool:
    if isinstance(node, Select):
        return bool(node.order_by or node.having)
    return isinstance(node, Call | Aggregate | Filter)


def _has_unnamed_variables(node: Node) -> bool:
    return node[0] == "_" if isinstance(node, str) else isinstance(node, Select) and node.projection is None


def _planned(
    statistics: Statistics, query: Query, nodes: list[Node], select: Select, graphs: tuple[GraphName, ...]
) -> tuple[Callable[[ox.Store], ox.Store] | None, Select, dict[str, Any]]:
    """Return a function that copies the store (None if no copy is needed), the routed query, and its graphs.

    `nodes` are those of the query as written.
    """
    if query.dataset:
        chosen = {"default_graph": _chosen(query, named=False), "named_graphs": _chosen(query, named=True)}
        return None, select, {key: list(map(oxigraph_name, v)) for key, v in chosen.items()}
    if only_the_world_can_match(statistics, graphs, nodes):
        if not any(isinstance(node, Exists) for node in nodes):
            return None, select, {}
        graphs = (None,)
    graph_patterns = [node for node in walk(select) if isinstance(node, Nested) and node.graph]
    if any(isinstance(part, Select) for node in graph_patterns if not is_iri(node.graph or "") for part in walk(node)):
        # Oxigraph lets a subquery under `GRAPH ?g` see every graph, and no filter on ?g can stop it.
        return partial(_copy, graphs=graphs, with_beliefs=True), select, {}
    merged: Sequence[GraphName] = [graph for graph in graphs if graph is None]
    try:
        router = Router(statistics, graphs, merged)
        planner = Planner(router, select)
        needed = router.repeated.union(router.touched if planner.takes_no_steps else ())
        if planner.lists_all_nodes:
            needed.update(graphs)
        if not needed.issubset(merged):
            merged = [graph for graph in graphs if graph in needed or graph is None]
            planner = Planner(Router(statistics, graphs, merged), select)
    except NeedsCopy:
        return partial(_copy, graphs=graphs, with_beliefs=bool(graph_patterns)), select, {}
    return None, planner.select, {"default_graph": list(map(oxigraph_name, merged))}


def _chosen(query: Query, *, named: bool) -> list[Term]:
    """Return the graphs of a query's FROM or FROM NAMED clauses, without the engine's own."""
    return list(dict.fromkeys(graph for graph, kind in query.dataset if kind == named and graph not in GRAPHS))


def _copy(store: ox.Store, graphs: Iterable[GraphName], *, with_beliefs: bool) -> ox.Store:
    """Return an in-memory store whose default graph has these graphs' statements, stored and derived."""
    copy = ox.Store()
    for name in graphs:
        copy.extend(parsed((*triple, None) for triple in shown(graph_in(store, name))))
    if with_beliefs:
        copy.extend(belief_quads(store))
    return copy


def _described(store: ox.Store, query: Query, graphs: Iterable[GraphName], nodes: Iterable[Term]) -> list[Triple]:
    """Answer DESCRIBE: the statements about each node, and about the blank nodes that it leads to."""
    sources = [graph_in(store, name) for name in graphs]

    def about(node: Term) -> Iterator[Triple]:
        for graph in sources:
            yield from graph.match(node, None, None) if query.dataset else shown_about(graph, node)

    waiting = [node for node in dict.fromkeys(nodes) if not is_literal(node)]
    seen = set(waiting)
    found: dict[Triple, None] = {}
    for node in waiting:
        for triple in about(node):
            found[triple] = None
            if is_blank(triple[2]) and triple[2] not in seen:
                seen.add(triple[2])
                waiting.append(triple[2])
    return list(found)
