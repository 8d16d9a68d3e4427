"""Queries that come again with other constants. Parsing and rewriting a small one costs more than answering it."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

import pyoxigraph as ox

from bdi_engine.rdf.results import Results
from bdi_engine.rdf.sparql.refusals import is_quick_to_read
from bdi_engine.rdf.sparql.stencils import MOST_KEPT, Stencil, Stencils, fillable, has_gap
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.terms import Term
from bdi_engine.record.lexical_forms import Forms
from bdi_engine.record.querying import SCOPES, Rewrite, Scope
from bdi_engine.record.record import Record
from bdi_engine.record.statistics import ENGINE_VOCABULARY, GraphName, Statistics
from bdi_engine.record.views import Route


class _Look(NamedTuple):
    """A question to the census that names a gap, and the answer that a rewrite was made for."""

    question: Callable[..., bool]
    graph: GraphName
    terms: tuple[Callable[..., Term] | None, ...]
    answer: bool

    def still_holds(self, statistics: Statistics, fillings: Sequence[str]) -> bool:
        return self.question(statistics, self.graph, *[term and term(*fillings) for term in self.terms]) == self.answer


class _NotingStatistics(Statistics):
    """Answers for a stencil's gaps by their fillings, and notes what other fillings might have changed."""

    def __init__(
        self,
        store: ox.Store,
        world_uses: Callable[[Term], bool],
        is_stranger: Callable[[Term], bool],
        fillings: Sequence[str],
    ) -> None:
        super().__init__(store, world_uses)
        self._plain, self._is_stranger, self._fillings = Statistics(store, world_uses), is_stranger, fillings
        self.looks: dict[object, _Look] = {}
        self.strangers: set[Term] = set()  # gaps that were filled with one
        self.has_counted = False  # so the order of its joins suits only these fillings

    def holds(self, graph: GraphName, subject: Term | None, predicate: Term | None, value: Term | None) -> bool:
        general = [None if term and has_gap(term) else term for term in (subject, value)]
        if not self._plain.holds(graph, general[0], predicate, general[1]):
            return False
        if graph and subject and not general[0] and self._is_stranger(fillable(subject)(*self._fillings)):
            self.strangers.add(subject)
            return False
        return self._noted(Statistics.holds, graph, subject, predicate, value)

    def may_link(self, graph: GraphName, node: Term | None) -> bool:
        return self._plain.may_link(graph, None) and self._noted(Statistics.may_link, graph, node)

    def spread(self, graph: GraphName, route: Route, start: Term | None) -> int:
        self.has_counted |= bool(start and has_gap(start))
        return self._plain.spread(graph, route, start and fillable(start)(*self._fillings))

    def _noted(self, question: Callable[..., bool], graph: GraphName, *terms: Term | None) -> bool:
        makers = tuple(fillable(term) if term else None for term in terms)
        answer = question(self._plain, graph, *[make and make(*self._fillings) for make in makers])
        if any(term and has_gap(term) for term in terms):
            self.looks[question, graph, terms] = _Look(question, graph, makers, answer)
        return answer


class _Kept(NamedTuple):
    rewrite: Rewrite
    text: Callable[..., str]
    strangers: list[Callable[..., Term]]
    looks: list[_Look]


class QueryCache:
    """For one version of a store. It keeps each stencil's rewrite, and never an answer."""

    def __init__(self, record: Record, stencils: Stencils, world_uses: Callable[[Term], bool], forms: Forms) -> None:
        self.version, self.stencils = record.store.version, stencils
        self._record, self._world_uses, self._forms = record, world_uses, forms
        self._kept: dict[tuple[Stencil, Scope], _Kept] = {}

    def answer(self, text: str, scope: Scope, now: datetime) -> Results | None:
        """None if the query has no stencil, or a fault, which only its own text can show well."""
        try:
            if not (fitting := self.stencils.fit(text, now)):
                return None
            stencil, fillings = fitting
            kept = self._kept.get((stencil, scope))
            if not kept or ((kept.strangers or kept.looks) and not self._suits(kept, fillings)):
                kept = self._rewrite(stencil, fillings, scope, now)
            return kept and kept.rewrite.answer(
                self._record.store.oxigraph, kept.text(*fillings), self._forms, now, fillings
            )
        except (SparqlError, ValueError, RecursionError):
            return None

    def _suits(self, kept: _Kept, fillings: Sequence[str]) -> bool:
        for thing in kept.strangers:
            if not self._is_stranger(thing(*fillings)):
                return False
        if not kept.looks:
            return True
        statistics = Statistics(self._record.store.oxigraph, self._world_uses)
        return all(look.still_holds(statistics, fillings) for look in kept.looks)

    def _is_stranger(self, thing: Term) -> bool:
        """Whether it is plain that the record, the definition and the ontology do not describe a thing."""
        record = self._record
        return not (record.owns(thing) or thing.startswith(ENGINE_VOCABULARY) or thing in record.definition.described)

    def _rewrite(self, stencil: Stencil, fillings: list[str], scope: Scope, now: datetime) -> _Kept | None:
        if scope not in SCOPES:
            return None
        statistics = _NotingStatistics(self._record.store.oxigraph, self._world_uses, self._is_stranger, fillings)
        rewrite = Rewrite(statistics, stencil.query, SCOPES[scope], {}, now, self.stencils.zone, self._forms)
        if not is_quick_to_read(rewrite.select):
            return None
        kept = _Kept(
            rewrite, fillable(rewrite.text), [*map(fillable, statistics.strangers)], [*statistics.looks.values()]
        )
        if len(self._kept) >= MOST_KEPT:
            self._kept = {}
        if not statistics.has_counted:
            self._kept[stencil, scope] = kept
        return kept
