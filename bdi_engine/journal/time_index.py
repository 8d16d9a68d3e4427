"""Finds the beliefs that may have said something at a time, without going through the others.

Each row of `said` has the `start` of its belief and a `span`: the statement held for less than 2**span microseconds.
Within one span, all that held at a time began shortly before it, which is one range of the index. A statement that has
been cut short also has the time at which it was `recorded`, and a `known_span` for how long after that the last cut
came. By these, a question about what was known finds the statements that did not hold after all.

The columns only narrow a search, and follow from the rows of the record. The rows of a part have no `start`.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from operator import itemgetter
from typing import Any

from bdi_engine.journal.columns import Codec, microseconds
from bdi_engine.journal.database import Database
from bdi_engine.journal.schema import ModificationRow, SuppressionRow, Tables
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple

OPEN = 62  # the span of a statement that has no end

_FEW = 8  # rows, which are read without regard to their spans
_NUMBER = "(SELECT id FROM terms WHERE text = ?)"
_SLOT = f"predicate = {_NUMBER} AND subject = {_NUMBER}"
_COLUMNS = "start, belief, (SELECT text FROM terms WHERE id = object)"
_CUT = "UPDATE said SET span = min(span, ?1), recorded = ?2, known_span = max(coalesce(known_span, 0), ?3)"
_START = itemgetter(0)


def index_cuts(
    database: Database, tables: Tables, nodes: Codec, cuts: Iterable[SuppressionRow | ModificationRow]
) -> None:
    """Shorten the spans of the statements that these rows end. A cut whose other rows are still to come is skipped."""
    wholes, parts = [], []
    for cut in cuts:
        whole, is_part, _ = (name := nodes.encode(cut.belief)).partition(".")
        belief, ending = tables.beliefs.get(nodes.decode(whole)), tables.processes.get(cut.process)
        if belief and ending and (beginning := tables.processes.get(belief.process)):
            held, known = _span(belief.start, ending.effective_at or ending.at), _span(beginning.at, ending.at)
            if is_part:
                parts.append((held, microseconds(beginning.at), known, whole, name))
            elif isinstance(cut, SuppressionRow):
                wholes.append((held, microseconds(beginning.at), known, whole))
    if wholes:
        database.run_for_each(f"{_CUT} WHERE belief = ?4", wholes)
    if parts:
        rows = "SELECT ?4, subject, predicate, object FROM said WHERE belief = ?5"
        database.run_for_each(f"{_CUT} WHERE (belief, subject, predicate, object) IN ({rows})", parts)


def index_anew(database: Database, tables: Tables, nodes: Codec, changed: Iterable[Term]) -> None:
    """Work out again the times of these beliefs, and of all that have a changed row or process."""
    touched = {*changed, *tables.beliefs.changed}
    for process in tables.processes.changed:
        touched.update(row.iri for row in tables.beliefs.where(process=process))
        touched.update(row.belief for row in tables.suppressions.where(process=process))
        touched.update(row.belief for row in tables.modifications.where(process=process))
    wholes = {nodes.decode(nodes.encode(iri).partition(".")[0]) for iri in touched}
    rows = list(filter(None, map(tables.beliefs.get, wholes)))
    sql = f"UPDATE said SET start = ?, span = {OPEN}, recorded = NULL, known_span = NULL WHERE belief = ?"
    database.run_for_each(sql, [(microseconds(row.start), nodes.encode(row.iri)) for row in rows])
    parts = (link.part for row in rows for link in tables.parts.where(belief=row.iri))
    index_cuts(database, tables, nodes, (cut for row in rows for cut in tables.suppressions.where(belief=row.iri)))
    index_cuts(database, tables, nodes, (cut for part in parts for cut in tables.modifications.where(belief=part)))


class SaidAt:
    """Searches what beliefs say for one time, as it was known at another. It may find more than held."""

    def __init__(
        self,
        database: Database,
        nodes: Codec,
        uncommitted: Mapping[Term, tuple[int, Sequence[Triple]]],
        time: datetime,
        known_at: datetime | None,
    ) -> None:
        self._database, self._nodes, self._time = database, nodes, microseconds(time)
        self._known_at = microseconds(known_at) if known_at else None
        self._new = Graph()
        self._new_by_slot: dict[tuple[Term, Term], list[tuple[int, str, Term]]] = {}
        for belief, (start, statements) in uncommitted.items():
            for statement in statements if start <= self._time else ():
                self._new.add(statement)
                self._new_by_slot.setdefault(statement[:2], []).append((start, nodes.encode(belief), statement[2]))

    def slots(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[tuple[Term, Term]]:
        """Yield, once each, the subject and property of all that was ever said and fits a pattern."""
        new = dict.fromkeys(statement[:2] for statement in self._new.match(subject, predicate, value))
        yield from new
        for name in (predicate,) if predicate else self._predicates:
            if subject:
                subjects: Iterable[Term] = (subject,)
            elif value:
                subjects = self._distinct("subject", "statement", object=value, predicate=name)
            else:
                subjects = self._distinct("subject", "time", predicate=name)
            yield from ((each, name) for each in subjects if (each, name) not in new)

    def values(self, subject: Term, predicate: Term, value: Term | None = None) -> Iterator[tuple[Term, Term]]:
        """Yield the values of a slot, each with a belief that says it, latest start first. `value` narrows them."""
        slot, new = (predicate, subject), self._new_by_slot.get((subject, predicate))
        given = (*slot, value) if value else slot
        where = f"WHERE {_SLOT}{f' AND object = {_NUMBER}' if value else ''}"
        index = "said_by_statement" if value else "said_by_time"
        rows = self._database.run(f"SELECT {_COLUMNS} FROM said INDEXED BY {index} {where} LIMIT {_FEW + 1}", given)
        if len(rows) <= _FEW:
            found: list[Iterable[Any]] = []
            rows = [row for row in rows if row[0] is not None and row[0] <= self._time]
        else:
            found = list(self._spanning("time", "span", "start", self._time, where, given))
            rows = []
            if self._known_at is not None:
                cut_later = self._spanning("cut", "known_span", "recorded", self._known_at, where, given)
                rows = [row for some in cut_later for row in some if row[0] <= self._time]
        rows += (row for row in new or () if value in (None, row[2]))
        rows.sort(key=_START, reverse=True)
        for _, name, said in heapq.merge(rows, *found, key=_START, reverse=True) if found else rows:
            yield said, self._nodes.decode(name)

    @cached_property
    def _predicates(self) -> list[Term]:
        return list(self._distinct("predicate", "time"))

    def _spanning(
        self, index: str, span: str, start: str, time: int, where: str, given: Sequence[Term]
    ) -> Iterator[Iterable[Any]]:
        """Yield, for each span that a slot has, the rows that began at most that long before a time."""
        said, length = f"said INDEXED BY said_by_{index}", 0
        next_span = f"SELECT min({span}) FROM {said} WHERE {_SLOT} AND {span} > ?"
        sql = f"SELECT {_COLUMNS} FROM {said} {where} AND {span} = ? AND {start} BETWEEN ? AND ? ORDER BY {start} DESC"
        while length := self._database.run(next_span, (*given[:2], length))[0][0]:
            yield self._database.select(sql, (*given, length, time - (1 << length), time))

    def _distinct(self, column: str, index: str, **equal: Term) -> Iterator[Term]:
        return (term for (term,) in self._database.select(_skip_scan(column, index, *equal), tuple(equal.values())))


@cache
def _skip_scan(column: str, index: str, *given: str) -> str:
    """Return the query for a column's distinct terms, which leaps from each to the next in an index."""
    equal = "".join(f" AND {name} = {_NUMBER.replace('?', f'?{place}')}" for place, name in enumerate(given, 1))
    following = f"SELECT min({column}) FROM said INDEXED BY said_by_{index} WHERE {column} > found.id{equal}"
    return f"""WITH RECURSIVE found(id) AS (SELECT 0 UNION ALL SELECT ({following}) FROM found WHERE id IS NOT NULL)
        SELECT (SELECT text FROM terms WHERE terms.id = found.id) FROM found WHERE id > 0"""


def _span(start: datetime, end: datetime) -> int:
    return max(microseconds(end) - microseconds(start), 0).bit_length()
