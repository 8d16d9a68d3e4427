"""Whole copies of a store."""

from collections.abc import Iterable, Iterator
from itertools import chain

import pyoxigraph as ox

from bdi_engine.rdf.store import parse_nquads
from bdi_engine.rdf.terms import Triple
from bdi_engine.rdf.writing import Quad
from bdi_engine.record.views import shown_record
from bdi_engine.record.vocabulary import ENG, GRAPHS


def _quads(store: ox.Store) -> Iterator[Quad]:
    for quad in store:
        graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
        yield str(quad.subject), str(quad.predicate), str(quad.object), graph


def record_quads(store: ox.Store, *, with_beliefs: bool) -> Iterator[Quad]:
    """The record as queries show it, and what each belief says."""
    yield from ((*triple, None) for triple in sorted(shown_record(store)))
    if with_beliefs:
        yield from (quad for quad in _quads(store) if quad[3] and quad[3] not in GRAPHS)


def backup_quads(store: ox.Store) -> Iterator[Quad]:
    """All that is stored, with the header last so that a cut file is known by its absence."""
    header = []
    for quad in _quads(store):
        if quad[1] == ENG.header and quad[3] == GRAPHS.index:
            header.append(quad)
        else:
            yield quad
    yield from header


def with_world(store: ox.Store, world: Iterable[Triple], *, record: bool) -> ox.Store:
    """A copy in memory that has another world."""
    copy = ox.Store()
    named = (quad for quad in store if not isinstance(quad.graph_name, ox.DefaultGraph)) if record else ()
    copy.extend(chain(parse_nquads(f"{s} {p} {o} .\n" for s, p, o in world), named))
    return copy
