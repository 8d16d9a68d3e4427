"""Chooses the Oxigraph store that answers a query: the projection, or a temporary one with what the query can match."""

from collections.abc import Callable, Iterable
from datetime import datetime

import pyoxigraph as ox

from bdi_engine.beliefs.given_forms import GivenForms, PastForms
from bdi_engine.beliefs.past import PastWorld
from bdi_engine.beliefs.past_record import PastRecord
from bdi_engine.mind import Mind
from bdi_engine.rdf.delta import Overlay
from bdi_engine.rdf.graph import Graph, Statements
from bdi_engine.rdf.oxigraph import graph_in, oxigraph_name, parsed
from bdi_engine.rdf.patterns.paths import links
from bdi_engine.rdf.patterns.unknown import UnknownStatements
from bdi_engine.rdf.sparql.origins import selected_origins
from bdi_engine.rdf.sparql.refusals import refuse_if_too_large
from bdi_engine.rdf.sparql.tree import Atom, Query, Select, in_scope, is_variable, walk
from bdi_engine.rdf.terms import RDF, Term, Triple, canonical
from bdi_engine.record.backup import belief_quads
from bdi_engine.record.excerpt import Excerpt
from bdi_engine.record.lexical_forms import Forms
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.projected_store import PARTS
from bdi_engine.record.routing import constant, may_see_record, names_graphs, record_may_match
from bdi_engine.record.statistics import GraphName, Statistics
from bdi_engine.record.views import VIEWS
from bdi_engine.record.vocabulary import DEFINITION, ONTOLOGY, RECORD


class QueryStores:
    """Supplies `run_query` with all that depends on the time asked about: the present, or that of a `past` world."""

    def __init__(
        self, mind: Mind, forms: GivenForms, past: PastWorld | None = None, known_at: datetime | None = None
    ) -> None:
        self._mind, self._past = mind, past
        self._past_record = PastRecord(mind.record, mind.beliefs.belief_base, known_at) if known_at else None
        self.forms: Forms = forms if past is None else PastForms(forms, past)
        is_committed = past is None and not mind.record.world.uncommitted
        self.world_uses: Callable[[Term], bool] = mind.beliefs.predicates().__contains__ if is_committed else bool

    def store_for(self, query: Query, graphs: tuple[GraphName, ...]) -> ox.Store:
        """Return a store in which a query has its answer. The record is left out or behind if it cannot matter."""
        mind, world = self._mind, self._mind.record.world
        if self._past is None and not world.uncommitted:
            if names_graphs(query):
                return mind.rdf(*PARTS)
            store = mind.rdf("world")
            return mind.rdf("record") if may_see_record(query, graphs, graph_in(store, DEFINITION)) else store
        refuse_if_too_large(list(walk(query.select)))
        sees_world = None in graphs and not query.dataset
        may_be_unchanged = self._past is None and query.form != "DESCRIBE"  # which goes on to blank nodes
        if may_be_unchanged and sees_world and may_see_record(query, graphs, mind.record.definition):
            # Rather than copy the record, use the projection if the query can match nothing that has changed.
            changes = Overlay(Graph(), [*world.additions(), *world.removed])
            sees_world = bool(Excerpt(changes, query, lambda *pattern: True, narrows=False).statements)
        if not (sees_world or self._past_record):
            return mind.rdf(*PARTS) if names_graphs(query) else mind.rdf("world", "record")
        return self._copy(world if self._past is None else self._past, query, graphs)

    def unknown_for(self, query: Query) -> UnknownStatements | None:
        """Return the statements that rules could neither conclude nor rule out. None if the query can match none."""
        if self._past is None:
            return self._mind.beliefs.inference.unknown
        for atom in (node for node in walk(query.select) if isinstance(node, Atom)):
            value = constant(atom.value) if atom.predicate == RDF.type else None
            names = (name and constant(name) for name, _ in links(atom.predicate))
            if any(self._past.may_be_derived(name, value and canonical(value)) for name in names):
                return self._past.unknown
        return None

    def _copy(self, world: Statements, query: Query, graphs: tuple[GraphName, ...]) -> ox.Store:
        """Return an in-memory store with as much of a world, and of the record, as a query can see."""
        mind, past, store = self._mind, self._past_record, ox.Store()
        if RECORD in graphs:
            committed = mind.journal.committed().graphs["definition"].match(None, None, None)
            _add(store, past.definition() if past else committed, DEFINITION)
            _add(store, ontology_triples(), ONTOLOGY)
        definition, statistics, sees_record = graph_in(store, DEFINITION), Statistics(store), None not in graphs

        def elsewhere(subject: Term | None, predicate: Term | None, value: Term | None) -> bool:
            nonlocal sees_record
            if RECORD not in graphs:
                return False
            if record_may_match(definition, subject, predicate, value):
                sees_record = True
                return True
            patterns = [(subject, predicate, value)]
            if predicate is None or predicate in VIEWS:
                patterns = [(subject, None, None), (None, None, subject)]
            return any(statistics.holds(graph, *pattern) for graph in (DEFINITION, ONTOLOGY) for pattern in patterns)

        if None in graphs and not query.dataset:
            # The warning about unknown statements asks what else is true of them, whatever the query's own rows are.
            unknown = self.unknown_for(query)
            excerpt = Excerpt(world, query, elsewhere, narrows=not (unknown and unknown.causes))
            for name in _untraced_properties(query.select):
                # Such a value keeps its form only if all the statements that it could be from agree on that.
                literals = [s for s in excerpt.statements if s[2][0] == '"' and name in (None, s[1])]
                respelt = {s[2]: None for s in literals if self.forms.in_world(s) != s[2]}
                excerpt.add(statement for value in respelt for statement in world.match(None, name, value))
            _add(store, excerpt.statements, None)
        if sees_record and past:
            store.extend(parsed(past.record_quads()))
        elif sees_record:
            store.extend(mind.rdf("world", "record").quads_for_pattern(None, None, None, oxigraph_name(RECORD)))
        if names_graphs(query):
            store.extend(parsed(past.belief_quads()) if past else belief_quads(mind.rdf("beliefs")))
        return store


def _add(store: ox.Store, statements: Iterable[Triple], graph: GraphName) -> None:
    store.extend(parsed((*statement, graph) for statement in statements))


def _untraced_properties(select: Select) -> dict[Term | None, None]:
    """Return the properties whose values may be in the answer without a sign of which statement each came from."""
    columns, names = in_scope(select), dict[Term | None, None]()
    merges_rows = select.distinct or select.group_by
    for origins in (selected_origins(select, column) or () for column in columns):
        slots = [slot for origin in origins for slot in origin[:2]]
        if len(origins) > 1 or any(not s or (merges_rows and is_variable(s) and s not in columns) for s in slots):
            names |= {origin.predicate and constant(origin.predicate): None for origin in origins}
    return names
