"""The process that keeps a served store's projection up, so that a reader has little to add to its snapshot."""

import logging
import select
import socket
import time
from contextlib import closing, suppress
from pathlib import Path

from bdi_engine.errors import BdiError
from bdi_engine.journal.database import Database
from bdi_engine.journal.folder import holds_store, open_journal
from bdi_engine.journal.journal import EMPTY, Journal, Revision
from bdi_engine.live.pipes import framed
from bdi_engine.record.projected_store import Part
from bdi_engine.record.projection import Projection, is_damage

_POLL_SECONDS = 0.1
_BATCH_SECONDS = 0.5  # for which commits gather, since Oxigraph takes many small writes badly
_RETRY_SECONDS = 30
# Each snapshot must read the log, but each flush leads to a compaction, which costs more as the store grows.
_UNFLUSHED_AT_REST, _UNFLUSHED = 5000, 25_000  # quads


def keep_projection_up(folder: Path, connection: socket.socket) -> None:
    """Catch the shared projection up in batches, until the connection closes. Give way to whoever claims it.

    After each batch it sends the number of the commit that all parts show, and a time when that was the latest.
    """
    due, problem, shown = 0.0, "", EMPTY
    with closing(Projection(folder)) as projection:
        while not select.select([connection], [], [], _POLL_SECONDS)[0]:
            try:
                if not holds_store(folder) or projection.is_wanted:  # a lock would make a removed folder again
                    projection.close()
                elif time.monotonic() >= due and projection.open_shared():
                    with closing(open_journal(folder)) as database:
                        _catch_up(projection, database, "world")
                        time.sleep(_POLL_SECONDS / 5)  # lets a waiting reader take its snapshot
                        as_of = time.time()
                        whole = _catch_up(projection, database, "record", "beliefs")
                        # That can take long, and a snapshot with an old world would set its reader back.
                        before, shown = shown, _catch_up(projection, database, "world")
                    with suppress(ConnectionError):
                        connection.sendall(framed((whole.number, as_of)))
                    projection.flush(beyond=_UNFLUSHED_AT_REST if shown == before else _UNFLUSHED)
                    due = time.monotonic() + _BATCH_SECONDS
            except BdiError as error:
                if is_damage(error):
                    projection.delete()
                elif str(error) != problem:
                    logging.getLogger("bdi_engine").error("Problem: %s", problem := str(error))
                projection.close()
                due = time.monotonic() + _RETRY_SECONDS


def _catch_up(projection: Projection, database: Database, *parts: Part) -> Revision:
    database.begin_reading()
    projection.caught_up(journal := Journal(database), *parts)
    return journal.revision
