"""The table `words`: a full-text index (FTS5) that finds things by tokens, such as the words in their statements."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from bdi_engine.journal.database import Database
from bdi_engine.journal.terms import Terms, text_of
from bdi_engine.rdf.terms import Term

_READING = 16  # to read a thing's tokens costs as much as to pass so many things in a list


class WordIndex:
    """Things by their tokens, which are letters, digits and signs beyond ASCII. Reads see uncommitted changes."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.changed: dict[Term, str] = {}
        self._changed_by_token: dict[str, dict[Term, None]] | None = None

    def put(self, thing: Term, tokens: Collection[str]) -> None:
        """Make these a thing's only tokens."""
        self.changed[thing] = " ".join(tokens)
        self._changed_by_token = None

    def having(self, tokens: Sequence[str], most: int) -> list[Term]:
        """Return things that have all these tokens, those that the store met last first."""
        sql = f"SELECT {text_of('words.rowid')} FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?"
        return self._with_changes(tokens, most, sql, (" AND ".join(f'"{token}"' for token in tokens), most))

    def having_both(self, word: str, token: str, most: int, reach: int) -> list[Term]:
        """Like `having`, in bounded time. Of a word that over `reach` things have, only the last few are tried.

        FTS5 cannot be stopped while it goes through two long lists that seldom meet.
        """
        last = "FROM words(?1) ORDER BY rowid DESC LIMIT"
        [(count,)] = self._database.run(f"SELECT count(*) FROM (SELECT rowid {last} ?2)", (f'"{word}"', reach + 1))
        if (few := reach // _READING + 1) < count <= reach:
            return self.having([word, token], most)
        tried = f"SELECT rowid AS thing, tokens {last} ?2"
        sql = f"SELECT {text_of('thing')} FROM ({tried}) WHERE instr(tokens, ?3) LIMIT ?4"
        return self._with_changes([word, token], most, sql, (f'"{word}"', few, token, most))

    def write(self, terms: Terms) -> None:
        """Write the changes, inside the journal's transaction."""
        if self.changed:
            rows = sorted(zip(terms.ids(list(self.changed)), self.changed.values(), strict=True))
            self._database.run_for_each("DELETE FROM words WHERE rowid = ?", [row[:1] for row in rows if not row[1]])
            sql = "REPLACE INTO words (rowid, tokens) VALUES (?, ?)"
            self._database.run_for_each(sql, [row for row in rows if row[1]])

    def settle(self) -> None:
        """Forget the changes, which have been committed."""
        self.changed, self._changed_by_token = {}, None

    def drop_deleted(self) -> None:
        """Write the index anew, inside a transaction. Until then it only marks the tokens that were deleted."""
        self._database.run("INSERT INTO words (words) VALUES ('rebuild')")

    def _with_changes(self, tokens: Sequence[str], most: int, sql: str, values: Sequence[object]) -> list[Term]:
        found = list(islice(self._uncommitted(tokens), most)) if self.changed else []
        return [*found, *(thing for (thing,) in self._database.run(sql, values) if thing not in self.changed)][:most]

    def _uncommitted(self, tokens: Sequence[str]) -> "filter[Term]":
        if self._changed_by_token is None:
            self._changed_by_token = defaultdict(dict)
            for thing, text in self.changed.items():
                for token in text.split():
                    self._changed_by_token[token][thing] = None
        fewest, *others = sorted((self._changed_by_token[token] for token in tokens), key=len)
        return filter(lambda thing: all(thing in having for having in others), reversed(fewest))
