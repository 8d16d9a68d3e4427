"""Reads a store out as quads, for backups, exports of the record, and in-memory copies."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import pyoxigraph as ox

from bdi_engine.journal.columns import to_json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import FORMAT
from bdi_engine.rdf.oxigraph import Quad, graph_in, unparsed
from bdi_engine.rdf.terms import Term, Triple, integer, json_of, literal, to_oxigraph
from bdi_engine.record.projection import WATERMARK
from bdi_engine.record.views import shown, shown_record
from bdi_engine.record.vocabulary import DEFINITION, ENG, GRAPHS, ONTOLOGY, RECORD

# Graphs that only a backup has.
BACKUP = GRAPHS.backup
VIEWS = GRAPHS.views
JOURNAL = GRAPHS.journal  # what the RDF does not show: the header, and the rows of the bookkeeping tables

_BELIEF = re.compile(r"(<.*:belief-\d+)(?:\.\d+)?>")  # or a part of one


def record_quads(store: ox.Store, *, with_beliefs: bool) -> Iterator[Quad]:
    """The record as queries show it, and what each belief says."""
    yield from ((*triple, None) for triple in sorted(shown_record(store)))
    if with_beliefs:
        yield from (quad for quad in unparsed(store) if quad[3] and quad[3] not in GRAPHS)


def backup_quads(store: ox.Store, journal: Journal) -> Iterator[Quad]:
    """Yield a backup: its format's version, all stored quads, the derived ones, and a checksum of the stored."""
    yield ENG.store, ENG.backupFormat, integer(FORMAT), BACKUP
    seal, forms = BackupChecksum(), _Forms(store)
    yield from (seal.add(forms.as_given(quad)) for quad in unparsed(store) if quad[3] != WATERMARK)
    yield seal.add((ENG.store, ENG.header, literal(to_json(journal.header)), JOURNAL))
    for table in journal.bookkeeping():
        yield from (seal.add((ENG[table.name], ENG.row, literal(table.as_json(row)), JOURNAL)) for row in table)
    yield from (
        seal.add((*triple, GRAPHS.index)) for triple in journal.graphs["index"].match(None, None, None)
    )  # INTERIM
    for name in (DEFINITION, RECORD):
        graph = graph_in(store, name)
        yield from ((*triple, VIEWS) for triple in sorted(triple for triple in shown(graph) if triple not in graph))
    yield ENG.store, ENG.backupSeal, seal.term, BACKUP


class BackupChecksum:
    """A checksum of quads in any order, which tells a whole backup from one that was cut or edited."""

    def __init__(self) -> None:
        self._sum = 0

    def add(self, quad: Quad) -> Quad:
        self._sum += int.from_bytes(blake2b(" ".join(filter(None, quad)).encode(), digest_size=16).digest())
        return quad

    @property
    def term(self) -> Term:
        return f'"{self._sum:x}"'


class _Forms:
    """Literals as they were given. In the world, the newest belief that says a statement decides."""

    def __init__(self, store: ox.Store) -> None:
        self._store = store
        self._forms: dict[Triple, dict[Term, Term]] = {}
        for belief, _, rows in graph_in(store, RECORD).match(None, ENG.asGiven, None):
            for s, p, o, form in json_of(rows):
                self._forms.setdefault((s, p, o), {})[belief] = form

    def as_given(self, quad: Quad) -> Quad:
        subject, predicate, value, graph = quad
        forms = self._forms.get((subject, predicate, value))
        if not forms or (graph and graph in GRAPHS):
            return quad
        terms: Any = [to_oxigraph(term) for term in (subject, predicate, value)]
        names = [graph] if graph else [str(found.graph_name) for found in self._store.quads_for_pattern(*terms)]
        beliefs = (f"{found[1]}>" for name in names if (found := _BELIEF.fullmatch(name)))
        newest = max(beliefs, key=lambda belief: (len(belief), belief), default="")
        return subject, predicate, forms.get(newest, value), graph


def belief_quads(store: ox.Store) -> Iterator[ox.Quad]:
    """Yield the statements of every belief's graph."""
    for name in store.named_graphs():
        if str(name) not in GRAPHS:
            yield from store.quads_for_pattern(None, None, None, name)


def stored_record(store: ox.Store) -> Iterator[ox.Quad]:
    """Yield the record, definition and ontology graphs, without derived statements."""
    for name in (RECORD, DEFINITION, ONTOLOGY):
        yield from store.quads_for_pattern(None, None, None, ox.NamedNode(name[1:-1]))
