"""Moves the engine's terms into and out of an Oxigraph store."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pyoxigraph as ox

from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.terms import Term, Triple, is_literal, to_oxigraph

Quad: TypeAlias = tuple[Term, Term, Term, Term | None]

_BULK = 20_000  # quads, from which writing new files beats a transaction
_CHUNK = 40_000  # quads that one thread writes to new files at once
_THREADS = 2
_UNFLUSHED = 50_000  # quads; what Oxigraph has not flushed is also in memory

_node = lru_cache(maxsize=4096)(to_oxigraph)


def oxigraph_name(graph: Term | None) -> ox.NamedNode | ox.DefaultGraph:
    return ox.NamedNode(graph[1:-1]) if graph else ox.DefaultGraph()


def graph_in(store: ox.Store, name: Term | None) -> Graph:
    """Return one graph of a store, for reading. None names the default graph."""
    return Graph(partial(statements_in, store, name))


def statements_in(
    store: ox.Store,
    graph: Term | None,
    subject: Term | None = None,
    predicate: Term | None = None,
    value: Term | None = None,
) -> Iterator[Triple]:
    """Yield the statements of one graph that match."""
    if (subject and is_literal(subject)) or (predicate and predicate[0] != "<"):
        return
    terms: Any = subject and to_oxigraph(subject), predicate and _node(predicate), value and to_oxigraph(value)
    for quad in store.quads_for_pattern(terms[0], terms[1], terms[2], oxigraph_name(graph)):
        yield subject or str(quad.subject), predicate or str(quad.predicate), value or str(quad.object)


def parsed(quads: Iterable[Quad]) -> Iterator[ox.Quad]:
    """Convert the engine's quads to Oxigraph's, without validating them."""
    return chain.from_iterable(_parse(_lines(some)) for some in in_batches(quads, 1000))


def unparsed(quads: Iterable[ox.Quad]) -> Iterator[Quad]:
    """Convert Oxigraph's quads to the engine's."""
    for quad in quads:
        graph = None if isinstance(quad.graph_name, ox.DefaultGraph) else str(quad.graph_name)
        yield str(quad.subject), str(quad.predicate), str(quad.object), graph


class OxigraphStore:
    """A store to write to, in a folder or in memory. One whose files cannot be opened is emptied.

    On disk, it holds a bounded amount in memory however much is written. Raises OSError and RuntimeError.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder, self.unflushed = folder, 0
        for log in folder.glob("LOG.old.*") if folder else ():
            log.unlink(missing_ok=True)  # each opening leaves one, and Oxigraph would keep a thousand
        try:
            self.store = ox.Store(folder)
        except (OSError, RuntimeError) as error:
            if f"{os.sep}LOCK:" in str(error):  # it was closed, but something still refers to it
                raise
            self.clear()

    def add(self, quads: Iterable[Quad]) -> None:
        chunks = in_batches(quads, _CHUNK)
        first = next(chunks, ())
        if self.folder and len(first) >= _BULK:
            self._add_in_bulk(map(_lines, chain([first], chunks)))
            return
        for chunk in chain([first], chunks):
            if "_:" in (text := _lines(chunk)):  # `load` is quicker, but would rename blank nodes
                self.store.extend(_parse(text))
            else:
                self.store.load(text, ox.RdfFormat.N_QUADS, lenient=True)
            self._note_written(len(chunk))

    def remove(self, quads: Sequence[Quad]) -> None:
        for quad in parsed(quads):
            self.store.remove(quad)
        self._note_written(len(quads))

    def flush(self) -> None:
        """Move what has been written out of memory and the log."""
        if self.folder:
            self.store.flush()
        self.unflushed = 0

    def clear(self) -> None:
        """Start with no quads, by deleting the files. Folders in the store's folder stay."""
        self.close()
        for file in self.folder.iterdir() if self.folder else ():
            if not file.is_dir():
                file.unlink()
        self.store, self.unflushed = ox.Store(self.folder), 0

    def close(self) -> None:
        """Let go of the store. Oxigraph closes it when its last reference goes."""
        self.store = ox.Store()

    def _note_written(self, quads: int) -> None:
        self.unflushed += quads
        if self.unflushed > _UNFLUSHED:
            self.flush()

    def _add_in_bulk(self, texts: Iterable[str]) -> None:
        """Have other threads write each text of N-Quads to new files, while this one makes the next."""
        from concurrent.futures import Future, ThreadPoolExecutor  # slow to import, and most commands write nothing

        self.flush()  # the new files bypass the log, and must not outlast what was written before them
        loading = deque[Future[None]]()
        with ThreadPoolExecutor(_THREADS) as threads:
            for text in texts:
                if len(loading) == _THREADS:
                    loading.popleft().result()
                if "_:" in text:  # `bulk_load` lets Python go on, but would rename blank nodes
                    self.store.bulk_extend(_parse(text))
                else:
                    loading.append(threads.submit(self.store.bulk_load, text, ox.RdfFormat.N_QUADS, lenient=True))
            for load in loading:
                load.result()


def _lines(quads: Iterable[Quad]) -> str:
    return "".join([f"{s} {p} {o} {g or ''} .\n" for s, p, o, g in quads])


def _parse(lines: str) -> Iterator[ox.Quad]:
    return ox.parse(lines, ox.RdfFormat.N_QUADS, lenient=True)
