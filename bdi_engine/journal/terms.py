"""The table `terms`, which holds each term once, so that other tables need only its id."""

from collections.abc import Iterable
from itertools import chain, filterfalse

from bdi_engine.journal.columns import to_json
from bdi_engine.journal.database import Database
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


class Terms:
    """Numbers terms for a commit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._numbers: dict[Term, int] = {}

    def numbers(self, terms: Iterable[Term]) -> dict[Term, int]:
        """Return a mapping that has the id of each of these terms. New terms are stored."""
        numbers, database = self._numbers, self._database
        if unknown := list(filterfalse(numbers.__contains__, dict.fromkeys(terms))):
            if last := database.run("SELECT max(id) FROM terms")[0][0] or 0:
                sql = "SELECT text, terms.id FROM json_each(?) CROSS JOIN terms ON text = value"
                numbers.update(database.run(sql, (to_json(unknown),)))
                unknown = [term for term in unknown if term not in numbers]
            new = {term: number for number, term in enumerate(unknown, last + 1)}
            database.insert("terms (text, id)", list(chain.from_iterable(new.items())), 2)
            numbers.update(new)
        return numbers

    def settle(self) -> None:
        """Keep the cache small between commits."""
        if len(self._numbers) > _CACHED_TERMS:
            self._numbers = {}

    def drop_unused(self, columns: Iterable[tuple[str, str]]) -> None:
        """Delete the terms that are in none of these columns, each of which is named after its table."""
        used = " UNION ".join(f'SELECT "{name}" FROM {table} WHERE "{name}" IS NOT NULL' for table, name in columns)
        self._database.run(f"DELETE FROM terms WHERE id NOT IN ({used})")
        self._numbers = {}
