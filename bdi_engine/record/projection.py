"""The projection: the journal as RDF in an Oxigraph store, which answers all SPARQL, validation and export.

It has two parts, the world and the record, and each is caught up when it is first needed. A *watermark* says which
commit each part shows. A part is struck from it before anything is written, and put back last. A projection that was
interrupted, or that does not fit the journal, is made anew.
"""

import math
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TypeAlias

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.journal.columns import Json
from bdi_engine.journal.folder import OWNER_ONLY, Lock
from bdi_engine.journal.journal import EMPTY, Journal, Revision
from bdi_engine.journal.sharing import FairLock
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.oxigraph import Quad, graph_in, parsed
from bdi_engine.rdf.terms import Term, literal, text_of
from bdi_engine.record.checker import check_nodes
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.mapping import kind_of
from bdi_engine.record.ontology import ontology_triples, ontology_version
from bdi_engine.record.snapshots import Snapshot, remove_abandoned
from bdi_engine.record.vocabulary import BACKGROUND, BDI, DEFINITION, GRAPHS, ONTOLOGY, RECORD

Part: TypeAlias = Literal["world", "record"]
Progress: TypeAlias = Callable[[str, int, int], None]

WATERMARK = GRAPHS.watermark  # the name of its graph, and the subject and property of its one statement
GRAPH_NAMES = {"world": None, "definition": DEFINITION, "background": BACKGROUND}

_INTERRUPTED = Revision(0, 1)  # no commit
_BULK = 20_000  # quads, from which writing new files beats a transaction
_UNFLUSHED = 50_000  # quads; what Oxigraph has not flushed is also in memory
_FAR_BEHIND = 100_000  # of the journal's backlog, from which a new snapshot is quicker than catching up
_CLAIM_SECONDS = 60
_CATCH_UP_SECONDS = 5  # to wait for another's catching up, before doing without it
_TIME_LINKS = (BDI.hasValidity, BDI.atTime, BDI.hasStartTime, BDI.hasEndTime)


class FarBehindError(StoreError):
    """A snapshot lacks much of the record, which the projector will write. Its argument is the commit to await."""


class Projection:
    """The projection of one store, in its folder `rdf`, or in memory if it has none.

    One process at a time has that *shared* projection open. Any other takes a snapshot of it, and catches that up.
    """

    def __init__(self, folder: Path | None, progress: Progress | None = None) -> None:
        self._place = folder / "rdf" if folder else None
        self._lock = FairLock(folder / "rdf.lock") if folder else None
        self._changing = Lock(folder / "rdf.changing.lock") if folder else None  # spares others a useless snapshot
        self._store: ox.Store | None = None
        self._snapshot: Snapshot | None = None
        self._files: Path | None = None  # of the store that is open
        self._shown: dict[Part, Revision] | None = None  # None: there is no watermark
        self._unflushed = 0
        self._used: set[Part] = set()  # since the snapshot was taken
        self._awaits_projector = False
        self.most_unflushed = _UNFLUSHED
        self.only_snapshots = False
        self.awaited: float = 0  # until a snapshot shows this commit, raise FarBehindError in place of doing much work
        self.progress: Progress = progress or (lambda doing, done, total: None)

    @property
    def is_wanted(self) -> bool:
        """Whether another process is waiting to claim the shared projection."""
        return bool(self._lock and self._lock.is_wanted)

    def open(self, journal: Journal) -> None:
        """Open it, or replace a snapshot that is far behind. Do so before reading the journal, or it may be ahead."""
        self._close_if_deleted()
        if self._store is None:
            if self.only_snapshots or not self.open_shared():
                self._take_snapshot(journal)
        elif self._snapshot and self._wants_new_snapshot(journal) and self._snapshot.source_has_changed:
            self._take_snapshot(journal)
        if not self.awaited:
            self._drop_if_interrupted()

    def open_shared(self) -> bool:
        """Open the shared projection, if that is still to do. Return False if another has it."""
        self._close_if_deleted()
        if self._store is None and self._place and self._lock:
            try:
                if self._lock.acquire():
                    self._store, self._shown = _opened(self._place)
                    self._files = self._place
                    self._drop_if_interrupted()
                    remove_abandoned(self._place)
            except (StoreError, OSError, RuntimeError):
                self._lock.release()
        return self._store is not None

    def caught_up(self, journal: Journal, *parts: Part) -> ox.Store:
        """Return the store, once these parts show the journal's latest commit. Raises RecordError and StoreError."""
        if self._store is None:
            self.open(journal)
        self._used.update(parts)
        if self._shown is None or any(self._shown.get(part) != journal.revision for part in parts):
            if self.awaited and "record" in parts:
                self._leave_to_projector(journal)
            try:
                with self._changing_files() if self._files == self._place else nullcontext():
                    self._catch_up(journal.committed(), parts)
            except (OSError, RuntimeError) as error:
                raise StoreError(
                    f"The RDF in {self._place} could not be written: {error}. Free some disk space and try again. "
                    "Nothing is lost, for it is made from the journal."
                ) from None
            finally:
                self.progress("", 0, 0)
        assert self._store is not None
        return self._store

    def claim(self) -> None:
        """Keep every other process from the shared projection until `close`. Raises StoreError if one keeps it."""
        if self._lock and not self._lock.is_held:
            self.close()
            if not self._lock.acquire(_CLAIM_SECONDS):
                raise StoreError(f"{self._place} is being queried by another program. Wait for that, then try again.")

    def delete(self) -> None:
        """Delete all that has been projected, with every snapshot. Raises StoreError."""
        self.claim()
        self._store = self._shown = self._files = None
        try:
            with self._changing_files():
                if self._place and self._place.exists():
                    shutil.rmtree(self._place, ignore_errors=True)  # a snapshot's owner may add a file meanwhile
                if self._place and self._place.exists():
                    shutil.rmtree(self._place)
        except OSError as error:
            raise StoreError(f"{self._place} could not be deleted: {error.strerror}. Delete it.") from None

    def _flush(self, beyond: int = 0) -> None:
        """Move what has been written out of memory and the log, which whoever opens it next would have to read.

        With `beyond`, do so only if that is more than this many quads.
        """
        if self._store is not None and self._files and self._unflushed > beyond:
            self._store.flush()
            self._unflushed = 0

    def let_go(self) -> None:
        """Leave the shared projection to others, and use snapshots from now on."""
        if self._lock and self._lock.is_held:
            self.close()
            self.only_snapshots = True

    def close(self) -> None:
        """Let other processes open it. Oxigraph closes a store when its last reference goes."""
        if not self._snapshot:
            with suppress(OSError, RuntimeError):  # its log has the same
                self._flush()
        self._store = self._shown = self._files = None
        if self._snapshot:
            self._snapshot.remove()
        self._snapshot, self._unflushed, self._used, self._awaits_projector = None, 0, set(), False
        if self._lock:
            self._lock.release()

    def _drop_if_interrupted(self) -> None:
        """Have it made anew for the first part that is needed, since by the second a query is using the store."""
        if self._shown and _INTERRUPTED in self._shown.values():
            self._shown = None

    def _close_if_deleted(self) -> None:
        if self._files and not os.path.exists(os.path.join(self._files, "CURRENT")):
            self.close()

    @contextmanager
    def _changing_files(self, seconds: float = _CATCH_UP_SECONDS) -> Iterator[bool]:
        """Keep snapshots and changes of the shared projection apart. Yield whether it could; both are safe without."""
        try:
            yield bool(self._changing and self._changing.acquire(seconds))
        finally:
            if self._changing:
                self._changing.release()

    def _leave_to_projector(self, journal: Journal) -> None:
        shown = (self._shown or {}).get("record")
        if journal.revision != EMPTY and (shown or EMPTY).number < self.awaited:
            self._awaits_projector = _backlog(journal, shown) > _FAR_BEHIND
            if self._awaits_projector:
                raise FarBehindError(journal.revision.number)

    def _wants_new_snapshot(self, journal: Journal) -> bool:
        if self._awaits_projector or self._unflushed > _UNFLUSHED // 2:
            return True
        return journal.is_outdated and self._work_left(journal, self._shown) > _FAR_BEHIND

    def _work_left(self, journal: Journal, shown: dict[Part, Revision] | None) -> float:
        return max((_backlog(journal, (shown or {}).get(part)) for part in self._used), default=0)

    def _take_snapshot(self, journal: Journal) -> None:
        """Open a new snapshot, unless the open one is well ahead of it. Where none can be made, use memory."""
        snapshot, is_first = None, self._store is None
        with suppress(StoreError, OSError, RuntimeError):
            # Of a snapshot that is taken in the middle of a change, only the other part can be used.
            with self._changing_files(_CATCH_UP_SECONDS if is_first and not self.awaited else 0) as is_still:
                if self._place and (is_still or is_first):
                    (snapshot := Snapshot(self._place)).fill()
            if snapshot:
                self.progress("Opening the RDF", 0, 0)
                store, shown = _opened(snapshot.place)
                if is_first or self._work_left(journal, shown) <= self._work_left(journal, self._shown) + _FAR_BEHIND:
                    self.close()
                    self._store, self._shown, self._snapshot, self._files = store, shown, snapshot, snapshot.place
                del store
        if snapshot:
            self.progress("", 0, 0)
        if snapshot and snapshot is not self._snapshot:
            snapshot.remove()
            if self._snapshot:
                self._snapshot.copied = snapshot.copied  # so that the same one is not tried again
        if self._store is None:
            self._store = ox.Store()

    def _start_anew(self) -> None:
        self._store, self._unflushed = None, 0
        self._store = _emptied(self._files) if self._files else ox.Store()

    def _catch_up(self, journal: Journal, parts: Collection[Part]) -> None:
        assert self._store is not None
        shown, self._shown = self._shown, None
        # A snapshot that awaits the projector may have been taken while the other part was being written.
        relied_on = [revision for part, revision in (shown or {}).items() if part in parts or revision != _INTERRUPTED]
        if shown is None or not all(map(journal.follows, relied_on)):
            shown = {}
            if next(iter(self._store), None):
                self._start_anew()
        for part in parts:
            if (since := shown.get(part)) != journal.revision:
                self._set_watermark(shown | {part: _INTERRUPTED})
                (self._project_world if part == "world" else self._project_record)(journal, since)
                shown[part] = journal.revision
        if journal.revision != EMPTY:
            self._set_watermark(shown)
        self._shown = shown
        self._flush(self.most_unflushed)

    def _set_watermark(self, shown: dict[Part, Revision]) -> None:
        assert self._store is not None
        self._store.remove_graph(ox.NamedNode(WATERMARK[1:-1]))
        self._store.extend(parsed([(WATERMARK, WATERMARK, literal(Json.of([ontology_version(), shown])), WATERMARK)]))

    def _project_world(self, journal: Journal, since: Revision | None) -> None:
        self.progress("Writing the world as RDF", 0, 0)
        if since is None:
            graphs = ((journal.graphs[graph].match(None, None, None), name) for graph, name in GRAPH_NAMES.items())
            triples = chain(graphs, [(ontology_triples(), ONTOLOGY)])
            self._add((s, p, o, name) for statements, name in triples for s, p, o in statements)
            return
        changed = [row for row in journal.statements_changed_since(since) if row[0] in GRAPH_NAMES]
        self._remove([(*triple, GRAPH_NAMES[graph]) for graph, triple, holds in changed if not holds])
        self._add((*triple, GRAPH_NAMES[graph]) for graph, triple, holds in changed if holds)

    def _project_record(self, journal: Journal, since: Revision | None) -> None:
        assert self._store is not None
        record, projected = RecordGraph(journal), graph_in(self._store, RECORD)
        nodes = list(record.nodes()) if since is None else journal.nodes_changed_since(since)
        outdated: list[Quad] = []

        def additions() -> Iterator[Quad]:
            done = 0
            for described in record.describe_committed(nodes):
                self.progress("Writing the record as RDF", min(done, len(nodes)), len(nodes))
                done += len(described)
                check_nodes(record, journal.graphs["definition"], described.items())
                beliefs = [node for node in described if kind_of(node, journal.namespace) == "belief"]
                if since is None:
                    yield from _quads(described.items())
                else:
                    old = {node: set(_quads([(node, projected.describe(node))])) for node in described}
                    beliefs = [belief for belief in beliefs if not old[belief]]
                    for node, said in described.items():
                        new = set(_quads([(node, said)]))
                        outdated.extend(old[node] - new)
                        yield from new - old[node]
                yield from journal.said.committed(beliefs)

        self._add(additions())
        while outdated:  # an interval or instant goes with the last statement that refers to it
            self._remove(outdated)
            projected = graph_in(self._store, RECORD)
            times = {value for _, link, value, _ in outdated if link in _TIME_LINKS}
            unused = (time for time in times if not any(projected.match(None, None, time)))
            outdated = list(_quads((time, projected.describe(time)) for time in unused))

    def _add(self, quads: Iterator[Quad]) -> None:
        assert self._store is not None
        first = list(islice(quads, _BULK))
        if len(first) == _BULK and self._files:
            self._store.flush()  # the bulk loader bypasses the log, which says that the part is unfinished
            self._store.bulk_extend(parsed(chain(first, quads)))
            self._unflushed = 0
        elif first:
            self._store.extend(parsed(chain(first, quads)))
            self._unflushed += len(first)

    def _remove(self, quads: list[Quad]) -> None:
        assert self._store is not None
        for quad in parsed(quads):
            self._store.remove(quad)
        self._unflushed += len(quads)


def is_damage(error: BaseException | None) -> bool:
    """Return whether an error, or one that led to it, is Oxigraph's report of a damaged file."""
    while error and not (isinstance(error, OSError | RuntimeError) and str(error).startswith("Corruption")):
        error = error.__context__
    return error is not None


def _backlog(journal: Journal, shown: Revision | None) -> float:
    """Return how much a part has to catch up. That is endless if it must start anew."""
    return journal.backlog(shown) if shown and journal.follows(shown) else math.inf


def _opened(place: Path) -> tuple[ox.Store, dict[Part, Revision] | None]:
    """Open the store in a folder, and read its watermark. One that is damaged is emptied."""
    place.mkdir(OWNER_ONLY, exist_ok=True)
    for log in place.glob("LOG.old.*"):
        log.unlink(missing_ok=True)  # each opening leaves one, and Oxigraph would keep a thousand
    try:
        return (store := ox.Store(place)), _watermark(store)
    except (OSError, RuntimeError) as error:
        if f"{os.sep}LOCK:" in str(error):  # it was closed, but something still refers to it
            raise
    store = None  # type: ignore[assignment]
    return _emptied(place), None


def _emptied(place: Path) -> ox.Store:
    for file in place.iterdir():
        if not file.is_dir():  # others' snapshots stay
            file.unlink()
    return ox.Store(place)


def _watermark(store: ox.Store) -> dict[Part, Revision] | None:
    """Return the commit that each part shows. None if the store does not say, or has another ontology."""
    if not (mark := graph_in(store, WATERMARK).value(WATERMARK, WATERMARK)):
        return None
    version, shown = Json[tuple[str, dict[Part, list[int]]]](text_of(mark)).read()
    return {part: Revision(*numbers) for part, numbers in shown.items()} if version == ontology_version() else None


def _quads(described: Iterable[tuple[Term, Description]]) -> list[Quad]:
    return [(node, p, o, RECORD) for node, said in described for p, values in said.items() for o in values]
