"""An Oxigraph store whose changes gather in memory and are committed all at once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from bdi_engine.errors import StoreError
from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.terms import Term, Triple, to_oxigraph

JOURNAL: Term = "<urn:bdi-engine:graph:journal>"
_BULK = 5000  # changed subjects, from which writing new files beats a transaction
_LONGEST_LOG = 4 << 20  # bytes; what is in the log is also in memory, and is read again at the next opening
_JOURNAL = ox.NamedNode(JOURNAL[1:-1])


class Store:
    """A few long-lived graphs that change, and any number of small ones that are written once."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        try:
            self.oxigraph = ox.Store(folder)
        except (OSError, RuntimeError) as error:
            if "lock" in str(error).rpartition(str(folder))[2].lower():
                raise StoreError("is in use by another program. Wait for that to end, then try again.") from None
            raise StoreError(f"cannot be opened: {error}") from None
        for log in folder.glob("LOG.old.*") if folder else ():
            log.unlink(missing_ok=True)  # each opening leaves one, and Oxigraph would keep a thousand
        self._graphs: dict[Term | None, Graph] = {}
        self._written_once: dict[Term, Sequence[Triple]] = {}
        self.was_written = False
        self._recover()

    def graph(self, name: Term | None) -> Graph:
        if name not in self._graphs:
            self._graphs[name] = Graph(self.oxigraph, name)
        return self._graphs[name]

    def write_once(self, name: Term, triples: Sequence[Triple]) -> None:
        """Add a named graph that will never change, as part of the next commit."""
        self._written_once[name] = triples

    def read(self, name: Term, most: int | None = None) -> Sequence[Triple]:
        """The statements of a graph that was written once."""
        if name in self._written_once:
            return self._written_once[name][:most]
        quads = islice(self.oxigraph.quads_for_pattern(None, None, None, ox.NamedNode(name[1:-1])), most)
        return [(str(quad.subject), str(quad.predicate), str(quad.object)) for quad in quads]

    def graphs_containing(self, triple: Triple) -> Iterator[Term]:
        """The committed named graphs that hold a statement."""
        subject, predicate, value = map(to_oxigraph, triple)
        for quad in self.oxigraph.quads_for_pattern(subject, predicate, value):  # type: ignore[arg-type]
            if isinstance(quad.graph_name, ox.NamedNode):
                yield str(quad.graph_name)

    def said_in_several_graphs(self, predicate: Term) -> Iterator[Triple]:
        """The statements with this property that more than one committed named graph holds."""
        pattern = f"GRAPH ?g {{ ?s {predicate} ?o }}"
        rows: Any = self.oxigraph.query(f"SELECT ?s ?o {{ {pattern} }} GROUP BY ?s ?o HAVING (COUNT(*) > 1)")
        return ((str(subject), predicate, str(value)) for subject, value in rows)

    @property
    def uncommitted_subjects(self) -> int:
        total = 0
        for graph in self._graphs.values():
            total += len(graph.new) + len(graph.added) + len(graph.removed)
        return total

    def commit(self, *, durable: bool = False) -> None:
        """Write every change or none. With `durable`, it also survives a power cut.

        Oxigraph can add and remove in one transaction only through SPARQL Update, which cannot name a blank node.
        So the additions carry a note of the removals, and whoever next opens the store finishes an interrupted one.
        """
        removals = "".join(chain.from_iterable(graph.removals() for graph in self._graphs.values()))
        notes = [ox.Quad(_JOURNAL, _JOURNAL, ox.Literal(removals), _JOURNAL)] if removals else []
        with _writing():
            if self.uncommitted_subjects <= _BULK:
                self._add("".join([*self._additions(), *(f"{note} .\n" for note in notes)]))
            elif self.folder:
                # Three times faster, and atomic too. It bypasses the log, so earlier commits must reach the disk first.
                self.flush()
                self.oxigraph.bulk_extend(chain(parse_nquads(self._additions(), 10), notes))
            else:
                self._load_into_memory(notes)
            for note in notes:
                self._finish(note)
            self.was_written = True
            if durable:
                self.sync()
        self._settle(committed=True)

    def _add(self, nquads: str) -> None:
        """In one transaction. Loading text is a quarter faster than adding quads, but would rename blank nodes."""
        if "_" in nquads and "_:" in nquads:  # one character is found many times faster than two
            self.oxigraph.extend(parse_nquads([nquads]))
        else:
            self.oxigraph.load(nquads, ox.RdfFormat.N_QUADS, lenient=True)

    def _load_into_memory(self, notes: list[ox.Quad]) -> None:
        def load_all() -> None:
            for piece in self._additions():
                self._add(piece)
            self.oxigraph.extend(notes)

        try:
            load_all()
        except KeyboardInterrupt:
            load_all()  # a store in memory outlives Ctrl-C, and must not be left with half a commit
            raise

    def sync(self) -> None:
        """Make what is committed survive a power cut. Syncing RocksDB's log does that far sooner than a flush."""
        if not self.folder:
            return
        try:
            if 0 < self.log_size < _LONGEST_LOG:
                for path in (*self.folder.glob("*.log"), self.folder):
                    sync_path(path)
                return
        except OSError:  # Windows syncs nothing that is open for reading, and a log may have just been retired
            pass
        self.flush()

    @property
    def log_size(self) -> int:
        """The bytes that are committed and not yet flushed. Raises OSError if a flush is just ending."""
        return sum(log.stat().st_size for log in self.folder.glob("*.log")) if self.folder else 0

    def flush(self) -> None:
        if self.folder:
            with _writing():
                self.oxigraph.flush()

    def rollback(self) -> None:
        self._settle(committed=False)
        self._recover()

    def _recover(self) -> None:
        """Finish the removals of a commit that was interrupted."""
        for note in list(self.oxigraph.quads_for_pattern(_JOURNAL, _JOURNAL, None, _JOURNAL)):
            with _writing():
                self._finish(note)

    def close(self) -> None:
        """Release the lock. Oxigraph does so when its last reference goes."""
        for graph in self._graphs.values():
            vars(graph).clear()
        vars(self).pop("oxigraph", None)

    def _additions(self) -> Iterator[str]:
        for graph in self._graphs.values():
            yield from graph.additions()
        for some in in_batches(self._written_once.items()):
            yield "".join([f"{s} {p} {o} {name} .\n" for name, triples in some for s, p, o in triples])

    def _finish(self, note: ox.Quad) -> None:
        """Remove the statements that a commit's note lists, and then the note."""
        assert isinstance(note.object, ox.Literal)
        for quad in parse_nquads([note.object.value]):
            self.oxigraph.remove(quad)
        self.oxigraph.remove(note)

    def _settle(self, *, committed: bool) -> None:
        self._written_once = {}
        for graph in self._graphs.values():
            graph.settle(committed=committed)


def sync_path(path: Path) -> None:
    """Make a file, or a folder's entries, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise StoreError(
            f"The store could not be written: {error}. Free some disk space and run again; what was committed is safe."
        ) from None


def parse_nquads(pieces: Iterable[str], at_a_time: int = 2000) -> Iterator[ox.Quad]:
    """Parse the engine's own N-Quads text, without validating it."""
    batches = in_batches(pieces, at_a_time)
    return chain.from_iterable(ox.parse("".join(batch), ox.RdfFormat.N_QUADS, lenient=True) for batch in batches)
