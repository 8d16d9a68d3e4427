"""Copies a store into a new one, with its uncommitted changes and without some beliefs."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeAlias

from bdi_engine.errors import RecordError
from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.store import Store, parse_nquads
from bdi_engine.rdf.terms import RDF, Term, Triple, json_literal
from bdi_engine.rdf.writing import Quad
from bdi_engine.record.checker import faults
from bdi_engine.record.ontology import install_ontology
from bdi_engine.record.record import Record
from bdi_engine.record.violations import name_of
from bdi_engine.record.vocabulary import BDI, DEFINITION, ENG, GRAPHS, INDEX, RECORD

Rewrite: TypeAlias = Callable[[Callable[[Store], None]], None]  # is given what fills the new store

_BATCH = 20_000  # nodes held in memory at once
# Each kind is only there for the sake of those before it.
_SERVING = (BDI.BeliefProcess, BDI.WorldState, BDI.Justification, BDI.TimeInterval, BDI.TimeInstant)


def fill(store: Store, quads: Iterable[Quad]) -> None:
    """Write quads into a new store. Raises RecordError unless the result fits the record's shapes."""
    parsed = parse_nquads(f"{s} {p} {o} {graph or ''} .\n" for s, p, o, graph in quads)
    if store.folder:
        store.oxigraph.bulk_extend(parsed)
        store.oxigraph.optimize()
    else:
        store.oxigraph.extend(parsed)
    nodes = [node for node, _, _ in Graph(store.oxigraph, RECORD).match(None, RDF.type, None)]
    for batch in in_batches(nodes, _BATCH):
        graph, definition = Graph(store.oxigraph, RECORD), Graph(store.oxigraph, DEFINITION)
        for node, fault in faults(graph, definition, ((node, graph.describe(node)) for node in batch)):
            raise RecordError(f"The store is as it was, because the new record is broken: {name_of(node)} {fault}.")


def rewrite_without(record: Record, beliefs: Collection[Term], states: Collection[Term], rewrite: Rewrite) -> None:
    """Rewrite the store without these beliefs, the links to them, and the nodes that served only them.

    Of world states, only those in `states` may go.
    """
    record.gather()
    record.header["clock"] = record.now.isoformat()
    if "agent" not in record.header:
        record.definition.add((record.agent, RDF.type, BDI.Agent))
    install_ontology(record.store, record.header)
    record.index.replace(ENG.store, ENG.header, json_literal(record.header))
    gone = {*beliefs, *(part for belief in beliefs for part in record.graph.objects(belief, BDI.hasPart))}
    for kind in _SERVING:
        used = {value for subject, _, value in record.graph.match(None, None, None) if subject not in gone}
        gone.update(set(states if kind == BDI.WorldState else record.graph.subjects(RDF.type, kind)) - used)
    rewrite(lambda store: fill(store, _remaining(record, gone)))


def _remaining(record: Record, gone: set[Term]) -> Iterator[Quad]:
    def stays(triple: Triple) -> bool:
        return triple[0] not in gone and triple[2] not in gone

    store = record.store
    names = {name for name in map(str, store.oxigraph.named_graphs()) if name in GRAPHS}
    names.update((RECORD, DEFINITION, INDEX, GRAPHS.ontology, GRAPHS.background))
    for name in (None, *sorted(names)):
        yield from ((*triple, name) for triple in store.graph(name).match(None, None, None) if stays(triple))
    for belief in record.graph.subjects(RDF.type, BDI.Belief):
        if belief not in gone:
            yield from ((*statement, belief) for statement in store.read(belief))
