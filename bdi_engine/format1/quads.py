"""Fills a journal from the quads of a format 1 store or backup."""

from collections.abc import Iterable, Iterator

from bdi_engine.format1 import beliefs, deliberation, desires, past, record, sources
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import json_of
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.vocabulary import ENG, GRAPHS


def journal_from(quads: Iterable[Quad], database: Database) -> Journal:
    """Return the journal of an empty database, with all that the quads hold as its uncommitted changes."""
    index = Graph()

    def without_index() -> Iterator[Quad]:
        for quad in quads:
            if quad[3] == GRAPHS.index:
                index.add(quad[:3])
            else:
                yield quad

    rdf = ImportedRdf(without_index())
    header = json_of(index.value(ENG.store, ENG.header) or '"{}"')
    index.replace(ENG.store, ENG.header)
    for name in ("format", "ontology"):
        header.pop(name, None)
    journal = Journal(database, header)
    for area in (record, past, beliefs, sources, desires, deliberation):
        area.convert(index, rdf, journal)
    rdf.fill(journal)
    for entry in index.match(None, None, None):  # INTERIM
        journal.graphs["index"].add(entry)
    return journal
