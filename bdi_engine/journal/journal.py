"""The journal of one agent: its tables, graphs and header, which are committed together."""

import secrets
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from bdi_engine.changes import note_change
from bdi_engine.errors import StoreError
from bdi_engine.journal.columns import Json, Row, node_codec, to_json
from bdi_engine.journal.database import Database
from bdi_engine.journal.schema import FIXED_TABLES, FORMAT, GRAPHS, ROW_CLASSES, Header, RecordRow, Tables
from bdi_engine.journal.statements import TERM_COLUMNS, Numbered, Said, StoredGraph, look_up
from bdi_engine.journal.stored_maps import StoredMaps
from bdi_engine.journal.table import Table, create_table, interned_fields
from bdi_engine.journal.terms import Terms
from bdi_engine.journal.word_index import WordIndex
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.terms import Term, Triple

R = TypeVar("R", bound=Row)

_LOGGED_AT_ONCE = 50_000  # changes
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Revision(NamedTuple):
    """A commit. Its random token tells it from the one with the same number in a copy that went another way."""

    number: int
    token: int


EMPTY = Revision(0, 0)


def open_database(file: Path | None, *, create: bool = False) -> Database:
    """Open a journal's database. One in memory, or with `create` an empty one, gets the schema."""
    database = Database(file, create=create)
    try:
        version = database.run("PRAGMA user_version")[0][0]
        if not version and (create or not file):
            with database.transaction(durable=True):
                for sql in (*_schema(), f"PRAGMA user_version = {FORMAT}"):
                    database.run(sql)
        elif version != FORMAT:
            assert file
            raise StoreError(
                f"The store {file.parent} has a journal that is empty or not its own, and is not taken for new. "
                "Put it back whole, or restore a backup."
            )
    except BaseException:
        database.close()
        raise
    return database


class Journal(Tables):
    """What a database holds, with the changes that have gathered over it. To drop those, make another `Journal`.

    It caches what it reads, so it must also be replaced once another has committed. `header` is that of a store which
    this one is to become.
    """

    def __init__(self, database: Database, header: Header | None = None) -> None:
        self.database = database
        self.revision = self._latest()
        stored: Any = {name: Json(text).read() for name, text in database.run("SELECT name, value FROM header")}
        self._stored_header = to_json(stored)
        self.header: Header = header or stored or Header(id=secrets.token_hex(8), counts={})
        self.namespace = f"urn:bdi:{self.header['id']}:"
        self._nodes = node_codec(self.namespace)
        self._tables: list[Table[Any]] = []
        self._terms = Terms(database)
        self.graphs = {name: StoredGraph(database, number) for number, name in enumerate(GRAPHS)}
        self.said = Said(database, self._nodes, self)
        self.words, self.views = WordIndex(database), StoredMaps(database)
        self._renews_projection = False

    def open_table(self, name: str, row_class: type[R]) -> Table[R]:
        table = vars(self)[name] = Table(self.database, self._terms, name, row_class, self.namespace)
        self._tables.append(table)
        return table

    def table(self, name: str) -> Table[Any]:
        table: Table[Any] = getattr(self, name)
        return table

    def bookkeeping(self) -> Iterator[Table[Any]]:
        """Yield the tables of rows that are no part of the record."""
        return (self.table(name) for name, row_class in ROW_CLASSES.items() if not issubclass(row_class, RecordRow))

    def committed(self) -> "Journal":
        """Return the same journal without its uncommitted changes, to be read until the next commit."""
        return Journal(self.database, self.header if self._stored_header == "{}" else None)

    @property
    def is_outdated(self) -> bool:
        """Whether another journal has committed to the database since this one was made. Raises StoreError."""
        self.database.check_in_place()
        return self._latest() != self.revision

    @property
    def uncommitted(self) -> int:
        """About how many rows and subjects have changed."""
        rows = sum(len(table.changed) for table in self._tables)
        return rows + len(self.said.changed) + sum(graph.uncommitted for graph in self.graphs.values())

    @property
    def has_changes(self) -> bool:
        return bool(self.uncommitted) or to_json(self.header) != self._stored_header

    @property
    def changed_nodes(self) -> list[Term]:
        """The nodes of the record that have uncommitted changes."""
        tables = [table for table in self._tables if table.changed and issubclass(table.row_class, RecordRow)]
        nodes = (table.changed if table.row_class.KEY == 1 else [key[0] for key in table.changed] for table in tables)
        return list(dict.fromkeys(chain.from_iterable(nodes)))

    def renew_projection(self) -> None:
        """Have the next commit forget all earlier ones, so that the RDF is projected anew."""
        self._renews_projection = True

    def commit(self, *, durable: bool = False, in_a_run: bool = False) -> None:
        """Write every change or none. With `durable`, it also survives a power cut. After a failure, drop this."""
        database, header = self.database, to_json(self.header)
        tables = [table for table in self._tables if table.changed]
        graphs = [graph for graph in self.graphs.values() if graph.uncommitted]
        revision = Revision(self.revision.number + 1, secrets.randbits(62))
        if database.file:
            note_change()
        with database.transaction(durable=durable):
            if self.is_outdated:
                raise StoreError("Another program has written to the store meanwhile. Nothing was committed.")
            for table in tables:
                table.write()
            statements = [graph.write(self._terms) for graph in graphs]
            self.said.write(self._terms, anew=self._renews_projection and self.revision != EMPTY)
            self.words.write(self._terms)
            self.views.write()
            if header != self._stored_header:
                self._write_header(header)
            self._log(revision, chain.from_iterable(statements))
        for table in tables if in_a_run else self._tables:  # a run may have left any with a large cache
            table.settle(in_a_run=in_a_run)
        for settle in (*(graph.settle for graph in graphs), self.said.settle, self._terms.settle):
            settle()
        self.words.settle()
        self.views.settle()
        self.revision, self._stored_header, self._renews_projection = revision, header, False

    def follows(self, revision: Revision) -> bool:
        """Return whether a revision is this journal's latest commit, or one whose later changes it still lists."""
        return bool(self.database.run("SELECT 1 FROM commits WHERE number = ? AND token = ?", revision))

    def backlog(self, revision: Revision) -> int:
        """Return how much later commits have changed, by the length of their lists. A node is more work to project."""
        sql = "SELECT 2 * total(length(nodes)) + total(length(statements)) FROM commits WHERE number > ?"
        return int(self.database.run(sql, (revision.number,))[0][0])

    def nodes_changed_since(self, revision: Revision) -> Iterator[Term]:
        """Yield the nodes of the record that later commits have changed. In a long backlog, some come again."""
        for names in in_batches(self._logged("nodes", revision), _LOGGED_AT_ONCE):
            yield from map(self._nodes.decode, dict.fromkeys(names))

    def statements_changed_since(self, revision: Revision) -> Iterator[tuple[str, Triple, bool]]:
        """Yield each statement that later commits added or removed, after its graph's name, and whether it holds."""
        for statements in in_batches(in_batches(self._logged("statements", revision), 4), _LOGGED_AT_ONCE):
            changed: Any = dict.fromkeys(map(tuple, statements))
            yield from ((GRAPHS[graph], triple, holds) for graph, triple, holds in look_up(self.database, changed))

    def clear(self) -> None:
        """Delete everything, inside `Database.transaction`. Make another `Journal` after that."""
        # FTS5 keeps the table `words` in others, which only it may change.
        for (name,) in self.database.run(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'words_*'"
        ):
            self.database.run(f"DELETE FROM {name}")

    def require_compaction(self) -> None:
        """Note, as part of the next commit, that the files must keep no trace of what it deletes."""
        self.header["uncompacted"] = True
        self.renew_projection()

    @property
    def needs_compaction(self) -> bool:
        return "uncompacted" in self.header

    def compact(self) -> bool:
        """Rewrite the database, so that no file holds what was deleted. Return False if a reader prevents that.

        Until it succeeds, `needs_compaction` stays true, also for whoever opens the journal next.
        """
        with self.database.transaction(durable=True):
            self.renew_projection()  # the lists of earlier commits name terms that are about to go
            self.commit()
            self.words.drop_deleted()
            self.database.run("DELETE FROM desire_counts WHERE NOT number")
            interned = ((name, field) for name, kind in ROW_CLASSES.items() for field in interned_fields(kind))
            self._terms.drop_unused((*TERM_COLUMNS, *interned))
        self.database.vacuum()
        if not self.database.empty_the_log():
            return False
        self.header.pop("uncompacted", None)
        self.commit()
        return True

    def _latest(self) -> Revision:
        rows = self.database.run("SELECT number, token FROM commits ORDER BY number DESC LIMIT 1")
        return Revision(*rows[0]) if rows else EMPTY

    def _write_header(self, header: str) -> None:
        old, new = _members(self._stored_header), _members(header)
        changed = [(name, str(value, "utf-8")) for name, value in new.items() if old.get(name) != value]
        self.database.run_for_each("REPLACE INTO header VALUES (?, ?)", changed)
        for name in old.keys() - new.keys():
            self.database.run("DELETE FROM header WHERE name = ?", (name,))

    def _log(self, revision: Revision, changed: Iterable[Numbered]) -> None:
        nodes, statements = list[int | str](), list[int]()
        if self._renews_projection or self.revision == EMPTY:  # then no projection can go on from an earlier commit
            self.database.run("DELETE FROM commits")
        else:
            nodes, statements = list(map(self._nodes.encode, self.changed_nodes)), list(chain.from_iterable(changed))
        lists = (to_json(each) if each else None for each in (nodes, statements))
        self.database.run("INSERT INTO commits VALUES (?, ?, ?, ?)", (*revision, *lists))

    def _logged(self, column: str, since: Revision) -> Iterator[Any]:
        sql = f"SELECT {column} FROM commits WHERE number > ? AND {column} IS NOT NULL"
        return chain.from_iterable(Json[Any](text).read() for (text,) in self.database.select(sql, (since.number,)))


@cache
def _schema() -> tuple[str, ...]:
    return (*(sql for name, row_class in ROW_CLASSES.items() for sql in create_table(name, row_class)), *FIXED_TABLES)
