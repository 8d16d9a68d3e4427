"""The projection: the journal as RDF in an Oxigraph store, which answers all SPARQL, validation and export.

It has two parts, the world and the record, and each is caught up when it is first needed. A *watermark* says which
commit each part shows. It is taken away before anything is written and put back last, so a projection that was
interrupted has none. One that has none, or that does not fit the journal, is made anew.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TypeAlias

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.journal.columns import Json
from bdi_engine.journal.folder import OWNER_ONLY, Lock
from bdi_engine.journal.journal import EMPTY, Journal, Revision
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.oxigraph import Quad, graph_in, parsed
from bdi_engine.rdf.terms import Term, literal, text_of
from bdi_engine.record.checker import check_nodes
from bdi_engine.record.graph import RecordGraph
from bdi_engine.record.mapping import kind_of
from bdi_engine.record.ontology import ontology_triples, ontology_version
from bdi_engine.record.vocabulary import BACKGROUND, BDI, DEFINITION, GRAPHS, ONTOLOGY, RECORD

Part: TypeAlias = Literal["world", "record"]
Progress: TypeAlias = Callable[[str, int, int], None]

WATERMARK = GRAPHS.watermark  # the name of its graph, and the subject and property of its one statement
GRAPH_NAMES = {"world": None, "definition": DEFINITION, "background": BACKGROUND}

_BULK = 20_000  # quads, from which writing new files beats a transaction
_UNFLUSHED = 50_000  # quads; what Oxigraph has not flushed is also in memory
_WAIT_SECONDS = 10
_TIME_LINKS = (BDI.hasValidity, BDI.atTime, BDI.hasStartTime, BDI.hasEndTime)


class Projection:
    """The projection of one store, in its folder `rdf`, or in memory if it has none.

    One process at a time has it open. Another that cannot get it in a few seconds makes its own in memory.
    """

    def __init__(self, folder: Path | None, progress: Progress | None = None) -> None:
        self._place = folder / "rdf" if folder else None
        self._lock = Lock(folder / "rdf.lock") if folder else None
        self._store: ox.Store | None = None
        self._shown: dict[Part, Revision] | None = None  # None: there is no watermark
        self._unflushed = 0
        self.progress: Progress = progress or (lambda doing, done, total: None)

    def open(self) -> None:
        """Open it, if that is still to do. Do so before reading the journal, so that it cannot be ahead of that."""
        if self._store is not None:
            return
        if not (self._place and self._lock and self._lock.acquire(_WAIT_SECONDS)):
            self._store = ox.Store()
            return
        with suppress(OSError, RuntimeError):  # a damaged one has no watermark, and so is made anew
            self._store = self._opened()
            self._shown = _watermark(self._store)
        if self._store is None:
            self._start_anew()

    def caught_up(self, journal: Journal, *parts: Part) -> ox.Store:
        """Return the store, once these parts show the journal's latest commit. Raises RecordError and StoreError."""
        self.open()
        if self._shown is None or any(self._shown.get(part) != journal.revision for part in parts):
            try:
                self._catch_up(journal.committed(), parts)
            except (OSError, RuntimeError) as error:
                raise StoreError(
                    f"The RDF in {self._place} could not be written: {error}. Free some disk space and try again. "
                    "Nothing is lost, for it is made from the journal."
                ) from None
        assert self._store is not None
        return self._store

    def claim(self) -> None:
        """Keep every other process from the files until `close`. Raises StoreError if one has them."""
        if self._lock and not self._lock.is_held:
            self.close()
            if not self._lock.acquire(_WAIT_SECONDS):
                raise StoreError(f"{self._place} is being queried by another program. Wait for that, then try again.")

    def delete(self) -> None:
        """Delete all that has been projected. Raises StoreError."""
        self.claim()
        self._store = self._shown = None
        try:
            if self._place and self._place.exists():
                shutil.rmtree(self._place)
        except OSError as error:
            raise StoreError(f"{self._place} could not be deleted: {error.strerror}. Delete it.") from None

    def close(self) -> None:
        """Let other processes open it. Oxigraph closes a store when its last reference goes."""
        if self._store is not None and self._unflushed:
            with suppress(OSError, RuntimeError):  # its log has the same
                self._flush()
        self._store = self._shown = None
        if self._lock:
            self._lock.release()

    @property
    def _is_on_disk(self) -> bool:
        return bool(self._lock and self._lock.is_held)

    def _opened(self) -> ox.Store:
        assert self._place
        self._place.mkdir(OWNER_ONLY, exist_ok=True)
        store = ox.Store(self._place)
        for log in self._place.glob("LOG.old.*"):
            log.unlink(missing_ok=True)  # each opening leaves one, and Oxigraph would keep a thousand
        return store

    def _start_anew(self) -> None:
        if self._is_on_disk:
            self.delete()
        try:
            self._store = self._opened() if self._is_on_disk else ox.Store()
        except (OSError, RuntimeError) as error:
            raise StoreError(f"{self._place} cannot be made: {error}.") from None

    def _catch_up(self, journal: Journal, parts: Iterable[Part]) -> None:
        assert self._store is not None
        shown, self._shown = self._shown, None
        if shown is None or not all(map(journal.follows, shown.values())):
            shown = {}
            if next(iter(self._store), None):
                self._start_anew()
        self._store.remove_graph(ox.NamedNode(WATERMARK[1:-1]))
        for part in parts:
            if (since := shown.get(part)) != journal.revision:
                (self._project_world if part == "world" else self._project_record)(journal, since)
                shown[part] = journal.revision
        if journal.revision != EMPTY:
            mark = literal(Json.of([ontology_version(), shown]))
            self._store.extend(parsed([(WATERMARK, WATERMARK, mark, WATERMARK)]))
        self._shown = shown
        if self._unflushed > _UNFLUSHED:
            self._flush()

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
        if len(first) == _BULK and self._is_on_disk:
            self._flush()  # the bulk loader bypasses the log, which says that the watermark is gone
            self._store.bulk_extend(parsed(chain(first, quads)))
        elif first:
            self._store.extend(parsed(chain(first, quads)))
            self._unflushed += len(first)

    def _remove(self, quads: list[Quad]) -> None:
        assert self._store is not None
        for quad in parsed(quads):
            self._store.remove(quad)
        self._unflushed += len(quads)

    def _flush(self) -> None:
        assert self._store is not None
        if self._is_on_disk:
            self._store.flush()
        self._unflushed = 0


def _watermark(store: ox.Store) -> dict[Part, Revision] | None:
    """Return the commit that each part shows. None if the store does not say, or has another ontology."""
    if not (mark := graph_in(store, WATERMARK).value(WATERMARK, WATERMARK)):
        return None
    version, shown = Json[tuple[str, dict[Part, list[int]]]](text_of(mark)).read()
    return {part: Revision(*numbers) for part, numbers in shown.items()} if version == ontology_version() else None


def _quads(described: Iterable[tuple[Term, Description]]) -> list[Quad]:
    return [(node, p, o, RECORD) for node, said in described for p, values in said.items() for o in values]
