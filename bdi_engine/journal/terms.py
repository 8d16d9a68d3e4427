"""The table `terms`, which holds each term once, so that other tables need only its id."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from bdi_engine.journal.columns import to_json
from bdi_engine.journal.database import Database
from bdi_engine.journal.inserting import insert
from bdi_engine.rdf.terms import Term

_CACHED_TERMS = 50_000


def id_of(text: str = "?") -> str:
    """Return the SQL for a term's id, which is NULL if it has none."""
    return f"(SELECT id FROM terms WHERE text = {text})"


def text_of(column: str) -> str:
    """Return the SQL for the term whose id a column holds."""
    return f"(SELECT text FROM terms WHERE terms.id = {column})"


def distinct_ids(column: str, source: str, condition: str) -> str:
    """Return the query for a column's distinct ids, which leaps from each to the next in an index."""
    following = f"SELECT min({column}) FROM {source} WHERE {condition} AND {column} > found.id"
    return f"""WITH RECURSIVE found(id) AS (SELECT 0 UNION ALL SELECT ({following}) FROM found WHERE id IS NOT NULL)
        SELECT id FROM found WHERE id > 0"""


class _Ids(dict[Term, int]):
    """The ids of terms. One that it lacks gets the next id, and is listed in `new`."""

    def __init__(self, last: int) -> None:
        self.last, self.new = last, list[Term]()

    def __missing__(self, term: Term) -> int:
        self.new.append(term)
        self.last = self[term] = self.last + 1
        return self.last


class Terms:
    """Numbers terms for a commit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ids: _Ids | None = None
        self._has_all = False  # whether every stored term is in `_ids`

    def ids(self, terms: Sequence[Term]) -> list[int]:
        """Return the id of each of these terms. New terms are stored."""
        database, ids = self._database, self._ids
        if ids is None:
            ids = self._ids = _Ids(database.run("SELECT max(id) FROM terms")[0][0] or 0)
            self._has_all = not ids.last
        if not self._has_all and (unknown := list(dict.fromkeys(filterfalse(ids.__contains__, terms)))):
            sql = "SELECT text, terms.id FROM json_each(?) CROSS JOIN terms ON text = value"
            ids.update(database.run(sql, (to_json(unknown),)))
        found = list(map(ids.__getitem__, terms))
        if count := len(ids.new):
            insert(database, "terms", {"id": range(ids.last - count + 1, ids.last + 1), "text": ids.new}, count)
            ids.new = []
        return found

    def id(self, term: Term) -> int:
        return (self._ids and self._ids.get(term)) or self.ids((term,))[0]

    def settle(self) -> None:
        """Keep the cache small between commits."""
        if self._ids and len(self._ids) > _CACHED_TERMS:
            self._ids = None

    def drop_unused(self, columns: Iterable[tuple[str, str]]) -> None:
        """Delete the terms that are in none of these columns, each of which is named after its table."""
        used = " UNION ".join(f'SELECT "{name}" FROM {table} WHERE "{name}" IS NOT NULL' for table, name in columns)
        self._database.run(f"DELETE FROM terms WHERE id NOT IN ({used})")
        self._ids = None
