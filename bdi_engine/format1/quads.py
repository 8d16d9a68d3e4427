"""Fills a journal from the quads of a format 1 store or backup, and checks that it says the same."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import pyoxigraph as ox

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.definition.versions import Versions
from bdi_engine.desires.desires import Desires
from bdi_engine.errors import RecordError
from bdi_engine.format1 import beliefs, deliberation, desires, intentions, past, record, sources
from bdi_engine.format1.old_store import OldStore
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import Header
from bdi_engine.progress import Progress, no_progress
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.record.clock import stored_zone
from bdi_engine.record.importing import stored_quads
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG, RECORD

_AREAS = (record, past, beliefs, sources, desires, deliberation)


def journal_from(quads: ox.Store, database: Database, progress: Progress = no_progress) -> Journal:
    """Write all that `quads` holds to an empty database, inside `Database.transaction`. Raises RecordError."""
    progress("Reading the old store", 0, 0)
    old = OldStore(quads)
    if not old.header:
        if any(old.statements(RECORD)) or any(old.statements(None)):
            raise RecordError("Its header is missing.")
        return Journal(database)  # nothing was ever committed
    for name in ("format", "ontology"):
        old.header.pop(name, None)
    journal = Journal(database, old.header)
    for area in _AREAS:
        area.convert(old, journal)
    for entry in old.index.match(None, None, None):
        raise RecordError(f"Its index has an entry that this version does not know: {' '.join(entry)[:300]}.")
    del old.index  # to free its memory
    old.fill(journal, progress)
    progress("Checking the new store against the old", 0, 0)
    _check(old, journal := Journal(database, old.header))
    progress("Working out what the old store did not keep", 0, 0)
    _finish(old, journal)
    return journal


def _finish(old: OldStore, journal: Journal) -> None:
    """Take the steps that need a working engine, or that change the record, as at the time of the last write."""
    intentions.finish(old, journal)
    stored = Record(journal, datetime.fromisoformat(journal.header["clock"]))
    if (zone := stored_zone(journal.header)) is None:  # the next run must look at everything anew
        zone = UTC
        del journal.header["zone"]
    engine = Desires(Beliefs(stored, zone), Versions(stored), zone)
    for area in (beliefs, sources, desires):
        area.finish(old, engine)
    if unknown := journal.header.keys() - Header.__annotations__.keys():
        raise RecordError(f"Its header has a key that this version does not know: {min(unknown)}.")
    engine.save()
    stored.gather()
    journal.renew_projection()
    journal.commit()


def _check(old: OldStore, journal: Journal) -> None:
    """Raise RecordError unless the journal, shown as RDF, has the old world, record and beliefs.

    Left out are `eng:state`, which has become bookkeeping, and times, which `fill` has held against their names.
    """
    times = f"<{journal.namespace}interval-", f"<{journal.namespace}instant-"

    def compared(quads: Iterable[Quad]) -> Iterator[Quad]:
        return (quad for quad in quads if quad[3] != RECORD or not (quad[1] == ENG.state or quad[0].startswith(times)))

    if sum(map(hash, compared(old.quads()))) != sum(map(hash, compared(stored_quads(journal)))):
        differing = set(compared(old.quads())).symmetric_difference(compared(stored_quads(journal)))
        example = min(" ".join(filter(None, quad)) for quad in differing)
        raise RecordError(f"The new record would differ from the old, as in {example[:300]}.")
