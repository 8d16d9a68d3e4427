"""Restores a backup into an empty store, for `bdi restore`."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.hub_index import HubIndex
from bdi_engine.definition.model import Definition
from bdi_engine.definition.versions import Versions
from bdi_engine.errors import InputError
from bdi_engine.format1 import quads as format1
from bdi_engine.intentions.call_log import mark_restored
from bdi_engine.journal.database import Database
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import FORMAT
from bdi_engine.rdf.formats import FORMATS, format_of
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.oxigraph import Quad, graph_in, parsed, unparsed
from bdi_engine.rdf.terms import integer, json_of, local_name, text_of, time_text
from bdi_engine.record.backup import BACKUP, JOURNAL, VIEWS, BackupChecksum
from bdi_engine.record.importing import ImportedRdf
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG, Status
from bdi_engine.retention.rewinding import rewind_times

_MARK = re.compile(rb'backupFormat>?\s+"?(\d{1,9})')
_HEAD = 1 << 20  # bytes within which the mark comes, after the prefixes
_BATCH = 50_000  # quads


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


def restore_backup(record: Record, path: Path, definition: Definition | None, *, rewind: bool = False) -> Restored:
    """Fill an empty store from a backup, in one transaction. With `rewind`, its times that lie ahead become now.

    `record` and its journal are outdated afterwards.
    """
    empty, database = record.journal, record.journal.database
    if empty.desires or empty.beliefs or any(state.valid_from for state in empty.world_states):
        raise InputError("The store is not empty, and a backup is never merged into one. Restore into a new store.")
    is_current, quads = _read(path)
    with database.transaction(durable=True):
        empty.clear()
        journal = (_journal_from if is_current else format1.journal_from)(quads, database)
        restored = Record(journal, record.now)
        if definition:
            Versions(restored).check_owner(definition)
        if rewind:
            rewind_times(restored)
        mark_restored(restored)
        if journal.header.pop("keeps_hubs", None):  # a backup has no word index
            HubIndex(restored, BeliefBase(restored)).keep()
        journal.renew_projection()
        journal.commit()
    open_desires = sum(journal.header["counts"].get(status, 0) for status in Status if not status.ended)
    written = time_text(restored.clock) if restored.clock else None
    return Restored(sum(1 for _ in journal.beliefs.all_keys()), open_desires, written)


def _journal_from(quads: ox.Store, database: Database) -> Journal:
    rdf = ImportedRdf(quads)
    journal = Journal(database, next(json_of(text) for _, name, text in rdf.statements(JOURNAL) if name == ENG.header))
    for name, predicate, row in rdf.statements(JOURNAL):
        if predicate == ENG.row:
            table = journal.table(local_name(name))
            table.put(table.from_json(text_of(row)))
    rdf.fill(journal)
    return journal


def _read(path: Path) -> tuple[bool, ox.Store]:
    """Return whether a backup is later than format 1, and its quads. Raises InputError unless its seal holds."""
    name, seal, marks, store = printable(str(path)), BackupChecksum(), {}, ox.Store()
    damaged = f"{name} is a backup that was cut short or changed"

    def stored() -> Iterator[Quad]:
        for quad in _quads(path, name):
            if quad[3] == BACKUP:
                marks[quad[1]] = quad[2]
            elif quad[3] != VIEWS:
                yield quad

    try:
        for batch in in_batches(seal.sealed(stored()), _BATCH):
            store.extend(parsed(batch))
    except (SyntaxError, EOFError, MemoryError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(printable(f"{damaged} ({str(error)[:200]}). Nothing was restored.")) from None
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from None
    # The seal does not cover the mark, but format 1 has no header in that graph.
    is_current = marks.get(ENG.backupFormat) in [integer(number) for number in range(2, FORMAT + 1)]
    if marks.get(ENG.backupSeal) != seal.term or is_current != bool(
        graph_in(store, JOURNAL).value(ENG.store, ENG.header)
    ):
        raise InputError(f"{damaged}. Nothing was restored.")
    return is_current, store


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
        yield from unparsed(ox.parse(stream, FORMATS["nquads" if is_lines else "trig"].oxigraph))
