"""Reads a store out as quads, for backups, exports of the record, and in-memory copies."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from operator import itemgetter

import pyoxigraph as ox

from bdi_engine.journal.columns import to_json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import number_of, whole_of
from bdi_engine.journal.schema import FORMAT
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.oxigraph import Quad, unparsed
from bdi_engine.rdf.terms import Term, Triple, integer, literal
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.projecting import quads_of
from bdi_engine.record.views import CLASS_MATTERS, PASSED_THROUGH, derived, shown_record
from bdi_engine.record.vocabulary import BACKGROUND, DEFINITION, ENG, GRAPHS, ONTOLOGY

# Graphs that only a backup has.
BACKUP = GRAPHS.backup
VIEWS = GRAPHS.views
JOURNAL = GRAPHS.journal  # what the RDF does not show: the header, and the rows of the bookkeeping tables


def record_quads(store: ox.Store, *, with_beliefs: bool) -> Iterator[Quad]:
    """The record as queries show it, and what each belief says."""
    yield from ((*triple, None) for triple in sorted(shown_record(store)))
    if with_beliefs:
        yield from (quad for quad in unparsed(store) if quad[3] and quad[3] not in GRAPHS)


def backup_quads(journal: Journal) -> Iterator[Quad]:
    """Yield a backup: its format's version, all stored quads, the derived ones, and a checksum of the stored.

    It is made from the journal itself, so it needs no projection, and a record in breach of its shapes can be saved.
    The record is read a batch at a time.
    """
    yield ENG.store, ENG.backupFormat, integer(FORMAT), BACKUP
    seal, forms, record = BackupChecksum(), _Forms(journal), RecordGraph(journal)
    definition = list(journal.graphs["definition"].match(None, None, None))
    world = ((*triple, None) for triple in journal.graphs["world"].match(None, None, None))
    yield from seal.sealed(map(forms.as_given, chain(world, journal.said.committed(journal.beliefs.all_keys()))))
    for name, triples in (
        (DEFINITION, definition),
        (BACKGROUND, journal.graphs["background"].match(None, None, None)),
        (ONTOLOGY, ontology_triples()),
        (JOURNAL, _bookkeeping(journal)),
    ):
        yield from seal.sealed((s, p, o, name) for s, p, o in triples)
    yield from _views(derived(definition))
    for batch in record.describe_committed(record.nodes()):
        yield from seal.sealed(quads := quads_of(batch.items()))
        around = record.referred_to(batch, PASSED_THROUGH)
        around |= record.referred_to(batch | around, CLASS_MATTERS)
        yield from _views(derived((quad[:3] for quad in quads + quads_of(around.items())), starts=batch))
    yield ENG.store, ENG.backupSeal, seal.term, BACKUP


def _views(triples: Iterable[Triple]) -> list[Quad]:
    return [(s, p, o, VIEWS) for s, p, o in sorted(triples, key=itemgetter(0))]


def _bookkeeping(journal: Journal) -> Iterator[Triple]:
    yield ENG.store, ENG.header, literal(to_json(journal.header))
    for table in journal.bookkeeping():
        yield from ((ENG[table.name], ENG.row, literal(table.as_json(row))) for row in table)


class BackupChecksum:
    """A checksum of quads in any order, which tells a whole backup from one that was cut or edited."""

    def __init__(self) -> None:
        self._sum = 0

    def sealed(self, quads: Iterable[Quad]) -> Iterator[Quad]:
        """Yield these quads, and add them to the sum."""
        for batch in in_batches(quads, 1000):
            lines = [f"{s} {p} {o} {graph}" if graph else f"{s} {p} {o}" for s, p, o, graph in batch]
            self._sum += sum(map(int.from_bytes, [blake2b(line.encode(), digest_size=16).digest() for line in lines]))
            yield from batch

    @property
    def term(self) -> Term:
        return f'"{self._sum:x}"'


class _Forms:
    """Literals as they were given. In the world, the newest belief that says a statement decides."""

    def __init__(self, journal: Journal) -> None:
        self._said = journal.said
        self._forms: dict[Triple, dict[Term, Term]] = {}
        for belief in journal.beliefs:
            for s, p, o, form in belief.given.read() if belief.given else ():
                self._forms.setdefault((s, p, o), {})[belief.iri] = form

    def as_given(self, quad: Quad) -> Quad:
        subject, predicate, value, graph = quad
        if not (forms := self._forms.get(statement := (subject, predicate, value))):
            return quad
        names = [graph] if graph else self._said.saying(statement)
        newest = max(map(whole_of, names), key=number_of, default="")
        return subject, predicate, forms.get(newest, value), graph


def belief_quads(store: ox.Store) -> Iterator[ox.Quad]:
    """Yield the statements of every belief's graph."""
    for name in store.named_graphs():
        if str(name) not in GRAPHS:
            yield from store.quads_for_pattern(None, None, None, name)
