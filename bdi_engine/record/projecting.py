"""Turns the journal into quads, and its changes into changes of quads. It holds one batch in memory at a time.

Each function brings one part of a store from the commit `since`, or from nothing, to the journal's latest.
"""

from collections.abc import Iterable, Iterator

from bdi_engine.journal.journal import Journal, Revision
from bdi_engine.progress import Progress
from bdi_engine.rdf.graph import Description, in_batches
from bdi_engine.rdf.oxigraph import OxigraphStore, Quad, graph_in, oxigraph_name
from bdi_engine.rdf.terms import Term
from bdi_engine.record.checker import check_nodes
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.mapping import TIME_LINKS, kind_of
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.vocabulary import BACKGROUND, DEFINITION, ONTOLOGY, RECORD

GRAPH_NAMES = {"world": None, "definition": DEFINITION, "background": BACKGROUND}

_BATCH = 50_000  # statements


def project_world(target: OxigraphStore, journal: Journal, since: Revision | None, progress: Progress) -> None:
    """Write the world, the definition, the background and the ontology."""
    progress("Writing the world as RDF", 0, 0)
    if since is None:
        graphs = {name: journal.graphs[graph].match(None, None, None) for graph, name in GRAPH_NAMES.items()}
        graphs[ONTOLOGY] = iter(ontology_triples())
        target.add((s, p, o, name) for name, triples in graphs.items() for s, p, o in triples)
        return
    for changed in in_batches(journal.statements_changed_since(since), _BATCH):
        target.remove([(*triple, GRAPH_NAMES[graph]) for graph, triple, holds in changed if not holds])
        target.add((*triple, GRAPH_NAMES[graph]) for graph, triple, holds in changed if holds)


def project_record(target: OxigraphStore, journal: Journal, since: Revision | None, progress: Progress) -> None:
    """Write the record. Raises RecordError if a node is in breach of the shapes."""
    batches = _checked_batches(journal, since, progress)
    if since is None:
        target.add(quad for batch in batches for quad in quads_of(batch.items()))
        return
    for batch in batches:
        projected = graph_in(target.store, RECORD)
        old, new = set(quads_of((node, projected.describe(node)) for node in batch)), set(quads_of(batch.items()))
        target.add(new - old)
        _remove_from_record(target, list(old - new))


def project_beliefs(target: OxigraphStore, journal: Journal, since: Revision | None, progress: Progress) -> None:
    """Write the graph of each belief. What a belief says never changes."""
    progress("Writing the beliefs as RDF", 0, 0)
    beliefs = journal.beliefs.all_keys()
    if since is not None:
        changed = (node for node in journal.nodes_changed_since(since) if kind_of(node, journal.namespace) == "belief")
        beliefs = (belief for belief in changed if not target.store.contains_named_graph(oxigraph_name(belief)))
    target.add(journal.said.committed(beliefs))


def quads_of(described: Iterable[tuple[Term, Description]]) -> list[Quad]:
    """Return the statements of these nodes, in the record's graph."""
    return [(node, p, o, RECORD) for node, said in described for p, values in said.items() for o in values]


def _checked_batches(journal: Journal, since: Revision | None, progress: Progress) -> Iterator[dict[Term, Description]]:
    """Describe the nodes that have changed, and check them against the shapes."""
    record = RecordGraph(journal)

    def nodes() -> Iterable[Term]:
        return record.nodes() if since is None else journal.nodes_changed_since(since)

    done, total = 0, sum(1 for _ in nodes())
    for batch in record.describe_committed(nodes()):
        progress("Writing the record as RDF", min(done, total), total)
        done += len(batch)
        check_nodes(record.around(batch), journal.graphs["definition"], batch.items())
        yield batch


def _remove_from_record(target: OxigraphStore, quads: list[Quad]) -> None:
    """Remove statements, and each interval or instant with the last statement that refers to it."""
    while quads:
        target.remove(quads)
        projected = graph_in(target.store, RECORD)
        times = {value for _, link, value, _ in quads if link in TIME_LINKS}
        unused = (time for time in times if not any(projected.match(None, None, time)))
        quads = quads_of((time, projected.describe(time)) for time in unused)
