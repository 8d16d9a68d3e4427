"""Triples in the journal: the graphs that change, and what each belief says."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from itertools import chain, groupby, repeat
from operator import itemgetter

from bdi_engine.journal.columns import NAME_FORMS, Codec, microseconds, to_json
from bdi_engine.journal.database import Database
from bdi_engine.journal.inserting import insert
from bdi_engine.journal.node_names import is_part
from bdi_engine.journal.schema import Tables
from bdi_engine.journal.terms import Terms, distinct_ids, id_of, text_of
from bdi_engine.journal.time_index import OPEN, SaidAt, index_anew, index_cuts
from bdi_engine.rdf.graph import Graph, in_batches
from bdi_engine.rdf.terms import Term, Triple

_PLACES = ("subject", "predicate", "object")
_IS_STATEMENT = " AND ".join(f"{place} = {id_of()}" for place in _PLACES)
_IF_NEW = "ON CONFLICT DO NOTHING"
_TEXTS = ", ".join(map(text_of, _PLACES))
_STATEMENT = itemgetter(0, 1, 2)

TERM_COLUMNS = tuple((table, place) for table in ("statements", "said") for place in _PLACES)

Numbered = tuple[int, int, int, int]  # a graph, and the three terms of a statement


class StoredGraph(Graph):
    """A graph in the table `statements`."""

    def __init__(self, database: Database, number: int) -> None:
        self._database, self.number = database, number
        super().__init__(self._committed)

    def distinct(self, predicate: Term | None, most: int) -> list[Term]:
        """Return some of a property's committed values or, without one, of the graph's properties."""
        column, condition = ("object", f" AND predicate = {id_of('?1')}") if predicate else ("predicate", "")
        ids = distinct_ids(column, "statements INDEXED BY statements_by_predicate", f"graph = {self.number}{condition}")
        sql = f"SELECT {text_of('each.id')} FROM ({ids}) AS each LIMIT {most}"
        return [term for (term,) in self._database.run(sql, (predicate,) if predicate else ())]

    def _committed(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterable[Triple]:
        sql = _matching("statements", "graph", subject is not None, predicate is not None, value is not None)
        return self._database.select(sql, (self.number, *filter(None, (subject, predicate, value))))

    def pointing_at(self, things: Collection[Term], predicates: Collection[Term]) -> set[tuple[Term, Term]]:
        """Return each of these properties with each of these things that is a value of it. No subject is read."""
        listed = "SELECT terms.id, text FROM json_each(?) CROSS JOIN terms ON text = value"
        sql = f"""WITH things AS MATERIALIZED ({listed}), links AS MATERIALIZED ({listed})
            SELECT links.text, things.text FROM things CROSS JOIN links WHERE EXISTS (SELECT 1 FROM statements
                INDEXED BY statements_by_predicate WHERE graph = ? AND predicate = links.id AND object = things.id)"""
        found = set(self._database.run(sql, (to_json([*things]), to_json([*predicates]), self.number)))
        found -= {one for one in found.intersection(s[1:] for s in self.removed) if not any(self.subjects(*one))}
        asked = set(things)
        for predicate in predicates if self.new or self.added else ():
            added = self._added_by_value(predicate)
            found.update((predicate, thing) for thing in added.keys() & asked if added[thing])
        return found

    def write(self, terms: Terms) -> Iterator[Numbered]:
        """Write the changes, inside the journal's transaction, and return the changed statements."""
        old, new = _ids(self.removed, terms), _ids(self.additions(), terms)
        if self.removed:
            sql = f"DELETE FROM statements WHERE graph = {self.number} AND subject = ? AND predicate = ? AND object = ?"
            self._database.run_for_each(sql, zip(*old.values(), strict=True))
        insert(self._database, "statements", {"graph": (self.number,), **new}, len(new["subject"]), _IF_NEW)
        return chain.from_iterable(zip(repeat(self.number), *each.values()) for each in (old, new))


def _ids(statements: Iterable[Triple], terms: Terms) -> dict[str, list[int]]:
    """Return the columns of ids for some statements."""
    ids = terms.ids(list(chain.from_iterable(statements)))
    return {"subject": ids[0::3], "predicate": ids[1::3], "object": ids[2::3]}


def look_up(database: Database, statements: Collection[Numbered]) -> Iterator[tuple[int, Triple, bool]]:
    """Yield each of these statements with its graph's number, and whether that graph has it now."""
    for some in in_batches(statements, 64):  # in half the time of one by one
        sql = f"""WITH asked (g, s, p, o) AS (VALUES {",".join(["(?,?,?,?)"] * len(some))})
            SELECT g, {", ".join(map(text_of, "spo"))}, EXISTS (
                SELECT 1 FROM statements WHERE graph = g AND subject = s AND predicate = p AND object = o) FROM asked"""
        for graph, subject, predicate, value, holds in database.run(sql, list(chain.from_iterable(some))):
            yield graph, (subject, predicate, value), bool(holds)


class Said:
    """The statements of each belief, or part of a belief. They never change, unless they are erased or pruned."""

    def __init__(self, database: Database, nodes: Codec, tables: Tables) -> None:
        self._database, self._nodes, self._tables = database, nodes, tables
        self.changed: dict[Term, Sequence[Triple]] = {}
        self._replaced: set[Term] = set()
        self._prefetched: dict[Term, list[Triple]] = {}

    def add(self, belief: Term, statements: Sequence[Triple]) -> None:
        """Give a new belief its statements."""
        self.changed[belief] = statements

    def replace(self, belief: Term, statements: Sequence[Triple]) -> None:
        self._replaced.add(belief)
        self.changed[belief] = statements

    def read(self, belief: Term, most: int | None = None) -> Sequence[Triple]:
        if belief in self.changed:
            return self.changed[belief][:most]
        if belief in self._prefetched:
            return self._prefetched[belief][:most]
        sql = _matching("said", "belief", False, False, False) + " LIMIT ?"
        return self._database.run(sql, (self._nodes.encode(belief), -1 if most is None else most))

    @contextmanager
    def prefetching(self, beliefs: Iterable[Term]) -> Iterator[None]:
        """Read the committed statements of these beliefs at once, for `read` inside the block."""
        for belief, rows in groupby(self.committed(beliefs), itemgetter(3)):
            self._prefetched.setdefault(belief, []).extend(map(_STATEMENT, rows))
        try:
            yield
        finally:
            self._prefetched = {}

    def committed(self, beliefs: Iterable[Term]) -> Iterator[tuple[Term, Term, Term, Term]]:
        """Yield the committed statements of these beliefs, each followed by its belief."""
        sql = f"SELECT {_TEXTS}, belief FROM said WHERE belief IN (SELECT value FROM json_each(?))"
        for some in in_batches(beliefs, 10_000):
            names = {self._nodes.encode(belief): belief for belief in some}
            yield from ((s, p, o, names[name]) for s, p, o, name in self._database.select(sql, (to_json([*names]),)))

    def members_of(self, group: str) -> dict[Triple, bool]:
        """Return the committed statements of a group, each with whether its belief is sure to say it still."""
        tables, is_said = self._tables, "belief = m.belief AND subject = m.subject AND predicate = m.predicate"
        sql = f"""SELECT {", ".join(map(text_of, ("m.subject", "m.predicate", "m.value")))}, belief,
            EXISTS (SELECT 1 FROM said WHERE {is_said} AND object = m.value AND span = {OPEN})
            FROM members AS m WHERE "group" = ? AND until = 0"""
        cut = {self._nodes.encode(key[0]) for key in (*tables.suppressions.changed, *tables.modifications.changed)}
        return {row[:3]: row[4] and row[3] not in cut for row in self._database.run(sql, (group,))}

    def saying(self, statement: Triple) -> Iterator[Term]:
        """Yield the committed beliefs and parts that say a statement."""
        sql = f"SELECT belief FROM said INDEXED BY said_by_statement WHERE {_IS_STATEMENT}"
        return (self._nodes.decode(name) for (name,) in self._database.select(sql, statement))

    def at(self, time: datetime, known_at: datetime | None) -> SaidAt:
        """Return a search for what may have held at a time, as it was known at another."""
        new = {belief: (start, self.changed[belief]) for belief, start in self._starts().items()}
        return SaidAt(self._database, self._nodes, new, time, known_at)

    def latest_about(self, thing: Term, limit: int) -> tuple[list[Term], int]:
        """Return the latest beliefs about a thing, latest first and without parts, and how many there are in all."""
        rows = f"FROM beliefs WHERE about = {id_of()} AND iri % {NAME_FORMS} = 0 AND iri < ''"  # text sorts last
        sql = f"SELECT iri {rows} ORDER BY iri DESC LIMIT ?"
        stored = [self._nodes.decode(name) for (name,) in self._database.run(sql, (thing, min(limit, 1 << 62)))]
        new = [belief for belief in reversed(self._starts()) if self._tables.beliefs[belief].about == thing]
        return [*new, *stored][:limit], len(new) + self._database.run(f"SELECT count(*) {rows}", (thing,))[0][0]

    def write(self, terms: Terms, *, anew: bool) -> None:
        """Write the changes, inside the journal's transaction and after the rows of the record.

        Without `anew`, the commit must only have begun beliefs and cut them short, as the first one has.
        """
        database, tables, name_of = self._database, self._tables, self._nodes.encode
        if self._replaced:
            database.run_for_each("DELETE FROM said WHERE belief = ?", [(name_of(b),) for b in self._replaced])
        by_start = defaultdict[int | None, list[Term]](list)
        for belief in self.changed:
            by_start[self._start(belief)].append(belief)
        for start, beliefs in by_start.items():
            said = list(map(self.changed.__getitem__, beliefs))
            names = list(chain.from_iterable(map(repeat, map(name_of, beliefs), map(len, said))))
            times = {} if start is None else {"start": (start,), "span": (OPEN,)}
            columns = {"belief": names, **_ids(chain.from_iterable(said), terms), **times}
            insert(database, "said", columns, len(names), _IF_NEW)
        if anew:
            index_anew(database, tables, self._nodes, self.changed)
        elif tables.suppressions.changed or tables.modifications.changed:
            cuts = filter(None, (*tables.suppressions.changed.values(), *tables.modifications.changed.values()))
            index_cuts(database, tables, self._nodes, cuts)

    def _starts(self) -> dict[Term, int]:
        """Return the start of each whole belief that has uncommitted statements."""
        return {belief: start for belief in self.changed if (start := self._start(belief)) is not None}

    def _start(self, belief: Term) -> int | None:
        row = None if is_part(belief) else self._tables.beliefs.get(belief)
        return microseconds(row.start) if row else None

    def settle(self) -> None:
        """Forget the changes, which have been committed."""
        self.changed, self._replaced = {}, set()


@cache
def _matching(table: str, owner: str, *is_given: bool) -> str:
    """Return the query for the statements of one graph or belief. Its values are that, and then the given terms."""
    given = [place for place, flag in zip(_PLACES, is_given, strict=True) if flag]
    marks = {place: f"?{number}" for number, place in enumerate(given, 2)}
    texts = ", ".join(marks.get(place) or text_of(place) for place in _PLACES)
    conditions = "".join(f" AND {place} = {id_of(mark)}" for place, mark in marks.items())
    # Without statistics, SQLite would scan a whole graph by the key where the index fits better.
    index = "" if not given or "subject" in given else " INDEXED BY statements_by_predicate"
    if given == ["object"]:  # rare enough to do without an index of its own
        conditions += f" AND predicate IN ({distinct_ids('predicate', table + index, f'{owner} = ?1')})"
    return f"SELECT {texts} FROM {table}{index} WHERE {owner} = ?1{conditions}"
