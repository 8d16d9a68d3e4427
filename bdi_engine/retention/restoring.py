"""Restores a backup into an empty store, for `bdi restore`."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from bdi_engine.definition.model import Definition
from bdi_engine.definition.versions import Versions
from bdi_engine.errors import InputError
from bdi_engine.format1.quads import journal_from
from bdi_engine.intentions.call_log import mark_restored
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import FORMAT
from bdi_engine.rdf.formats import FORMATS, format_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import RDF, json_of, local_name, text_of, time_text
from bdi_engine.record.backup import BACKUP, JOURNAL, VIEWS, BackupChecksum
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG, GRAPHS, Status
from bdi_engine.retention.rewinding import rewound

_MARK = re.compile(rb'backupFormat>?\s+"?(\d{1,9})')
_HEAD = 1 << 20  # bytes within which the mark comes, after the prefixes


@dataclass
class Restored:
    """The result of restoring a backup."""

    beliefs: int = 0
    open_desires: int = 0
    written: str | None = None  # when the backed-up store last changed

    def __str__(self) -> str:
        when = f" as it was at {self.written}" if self.written else ""
        return (
            f"Restored the store{when}. Beliefs: {self.beliefs:,}. Open desires: {self.open_desires:,}.\n"
            "The next run learns from the call log which calls were made since. Without that log, it waits for you."
        )


def restore_backup(
    record: Record, path: Path, definition: Definition | None, *, rewind: bool = False
) -> tuple[Journal, Restored]:
    """Fill an empty store from a backup. With `rewind`, its times that lie in the future become now."""
    if any(any(record.graph.subjects(RDF.type, kind)) for kind in (BDI.Desire, BDI.Belief)) or any(
        record.graph.match(None, ENG.validFrom, None)
    ):
        raise InputError("The store is not empty, and a backup is never merged into one. Restore into a new store.")
    quads = list(rewound(lambda: _stored_quads(path), record.now) if rewind else _stored_quads(path))
    record.journal.clear()
    is_old = not any(quad[3] == JOURNAL for quad in quads)  # INTERIM
    journal = (journal_from if is_old else _journal_from)(quads, record.journal.database)
    restored = Record(journal, record.now)
    if definition:
        Versions(restored).check_owner(definition)
    mark_restored(restored)
    counts: dict[str, int] = restored.header["counts"]
    open_desires = sum(counts.get(status, 0) for status in Status if not status.ended)
    written = time_text(restored.clock) if restored.clock else None
    return journal, Restored(sum(1 for _ in journal.beliefs.all_keys()), open_desires, written)


def _journal_from(quads: list[Quad], database: Database) -> Journal:
    rdf = ImportedRdf(quads)
    rows = rdf.graphs[JOURNAL]
    journal = Journal(database, next(json_of(value) for _, name, value in rows if name == ENG.header))
    rdf.fill(journal)
    for name, predicate, row in rows:
        if predicate == ENG.row:
            table = journal.table(local_name(name))
            table.put(table.from_json(text_of(row)))
    for entry in rdf.graphs.get(GRAPHS.index, ()):  # INTERIM
        journal.graphs["index"].add(entry)
    return journal


def _stored_quads(path: Path) -> Iterator[Quad]:
    """Yield a backup's quads, and raise InputError at the end unless they match its seal."""
    name, seal, sealed = printable(str(path)), BackupChecksum(), None
    damaged = f"{name} is a backup that was cut short or changed"
    try:
        for quad in _quads(path, name):
            if quad[3] not in (BACKUP, VIEWS):
                yield seal.add(quad)
            elif quad[1] == ENG.backupSeal:
                sealed = quad[2]
    except (SyntaxError, EOFError, MemoryError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(printable(f"{damaged} ({str(error)[:200]}). Nothing was restored.")) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
    if sealed != seal.term:
        raise InputError(f"{damaged}. Nothing was restored.")


def _quads(path: Path, name: str) -> Iterator[Quad]:
    if not path.is_file():
        raise InputError(f"{name} {'is not a file' if path.exists() else 'does not exist'}.")
    with path.open("rb") as plain:
        stream: Any = gzip.GzipFile(fileobj=plain) if plain.peek(2).startswith(b"\x1f\x8b") else plain
        head = stream.read(_HEAD)
        stream.seek(0)
        if not (mark := _MARK.search(head)):
            raise InputError(f"{name} is not a backup from `bdi export --what all`. To read it as data, load it.")
        if int(mark[1]) > FORMAT:
            raise InputError(
                f"{name} has format {int(mark[1])}, and this bdi-engine reads up to {FORMAT}. Upgrade bdi-engine."
            )
        is_lines = format_of(path) == "nquads" or BACKUP.encode() in head.partition(b"\n")[0].partition(mark[0])[2]
        for quad in ox.parse(stream, FORMATS["nquads" if is_lines else "trig"].oxigraph):
            graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
            yield str(quad.subject), str(quad.predicate), str(quad.object), graph
