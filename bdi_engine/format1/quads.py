"""Fills a journal from the quads of a format 1 store or backup, and checks that it says the same."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from sys import intern
from typing import Any

import pyoxigraph as ox

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.versions import Versions
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import RecordError
from bdi_engine.format1 import beliefs, deliberation, desires, intentions, past, record, sources
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import Header
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import json_of
from bdi_engine.record.clock import zone_named
from bdi_engine.record.importing import ImportedRdf, no_progress, stored_quads
from bdi_engine.record.projection import Progress
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG, GRAPHS, RECORD

_AREAS = (record, past, beliefs, sources, desires, deliberation)


def journal_from(old: ox.Store, database: Database, progress: Progress = no_progress) -> Journal:
    """Write all that `old` holds to an empty database, inside `Database.transaction`. Raises RecordError."""
    progress("Reading the old store", 0, 0)
    rdf, index = ImportedRdf(old), Graph()
    for subject, predicate, value in rdf.statements(GRAPHS.index):
        index.add((intern(subject), intern(predicate), intern(value)))
    if not (stored := index.value(ENG.store, ENG.header)):
        if any(rdf.statements(RECORD)) or any(rdf.statements(None)):
            raise RecordError("Its header is missing.")
        return Journal(database)  # nothing was ever committed
    index.replace(ENG.store, ENG.header)
    header: Any = {name: v for name, v in json_of(stored).items() if name not in ("format", "ontology")}
    journal = Journal(database, header)
    for area in _AREAS:
        area.convert(index, rdf, journal)
    for entry in index.match(None, None, None):
        raise RecordError(f"Its index has an entry that this version does not know: {' '.join(entry)[:300]}.")
    del index
    rdf.fill(journal, progress)
    progress("Checking the new store against the old", 0, 0)
    _check(rdf, journal := Journal(database))
    progress("Working out what the old store did not keep", 0, 0)
    _finish(journal)
    return journal


def _finish(journal: Journal) -> None:
    """Take the steps that need a working engine, or that change the record, as at the time of the last write."""
    intentions.convert(journal)
    stored = Record(journal, datetime.fromisoformat(journal.header["clock"]))
    zone = zone_named(journal.header.get("zone", "UTC").removeprefix("UTC") or "UTC")
    engine = Desires(Beliefs(stored, zone), Versions(stored), zone)
    for area in (beliefs, sources, desires):
        area.finish(engine)
    if unknown := journal.header.keys() - Header.__annotations__.keys():
        raise RecordError(f"Its header has a key that this version does not know: {min(unknown)}.")
    engine.save()
    stored.gather()
    journal.renew_projection()
    journal.commit()


def _check(rdf: ImportedRdf, journal: Journal) -> None:
    """Raise RecordError unless the journal, shown as RDF, has the old world, record and beliefs.

    Left out are `eng:state`, which has become bookkeeping, and times, which `fill` has held against their names.
    """
    times = f"<{journal.namespace}interval-", f"<{journal.namespace}instant-"

    def compared(quads: Iterable[Quad]) -> Iterator[Quad]:
        return (quad for quad in quads if quad[3] != RECORD or not (quad[1] == ENG.state or quad[0].startswith(times)))

    if sum(map(hash, compared(rdf.quads()))) != sum(map(hash, compared(stored_quads(journal)))):
        differing = set(compared(rdf.quads())).symmetric_difference(compared(stored_quads(journal)))
        example = min(" ".join(filter(None, quad)) for quad in differing)
        raise RecordError(f"The new record would differ from the old, as in {example[:300]}.")
