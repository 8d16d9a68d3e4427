"""Finds the beliefs that may have said something at a time, without going through the others.

Each row of `said` has the `start` of its belief and a `span`: the statement held for less than 2**span microseconds.
Within one span, all that held at a time began shortly before it, which is one range of the index. A statement that has
been cut short also has the time at which it was `recorded`, and a `known_span` for how long after that the last cut
came. By these, a question about what was known finds the statements that did not hold after all. Most
statements are recorded as they begin and cut as they end, so the index by time finds those, and the index of cuts has
only the others.

The columns only narrow a search, and follow from the rows of the record. The rows of a part have no `start` or `span`,
and are not in the index by time.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property
from operator import itemgetter
from typing import Any

from bdi_engine.journal.columns import Codec, microseconds
from bdi_engine.journal.database import Database
from bdi_engine.journal.node_names import whole_of
from bdi_engine.journal.schema import KNOWN_APART, ModificationRow, SuppressionRow, Tables
from bdi_engine.journal.terms import distinct_ids, id_of, text_of
from bdi_engine.rdf.graph import Graph
from bdi_engine.rdf.terms import Term, Triple

OPEN = 62  # the span of a statement that has no end

_FEW = 8  # rows, which are read without regard to their spans
_SLOT = f"predicate = {id_of()} AND subject = {id_of()}"
_COLUMNS = f"start, belief, {text_of('object')}"
_CUT = "UPDATE said SET span = min(span, ?1), recorded = ?2, known_span = max(coalesce(known_span, 0), ?3)"
_IS_WHOLE = " AND span IS NOT NULL"  # the condition of the index by time
_START = itemgetter(0)


def index_cuts(
    database: Database, tables: Tables, nodes: Codec, cuts: Iterable[SuppressionRow | ModificationRow]
) -> None:
    """Shorten the spans of the statements that these rows end. A cut whose other rows are still to come is skipped."""
    wholes, parts = [], []
    for cut in cuts:
        whole = whole_of(cut.belief)
        if whole == cut.belief and not isinstance(cut, SuppressionRow):
            continue  # its part has a row too
        belief, ending = tables.beliefs.get(whole), tables.processes.get(cut.process)
        if belief and ending and (beginning := tables.processes.get(belief.process)):
            held, known = _span(belief.start, ending.effective_at or ending.at), _span(beginning.at, ending.at)
            values = (held, microseconds(beginning.at), known, nodes.encode(whole))
            if whole == cut.belief:
                wholes.append(values)
            else:
                parts.append((*values, nodes.encode(cut.belief)))
    if wholes:
        database.run_for_each(f"{_CUT} WHERE belief = ?4", wholes)
    if parts:
        rows = "SELECT ?4, subject, predicate, object FROM said WHERE belief = ?5"
        database.run_for_each(f"{_CUT} WHERE (belief, subject, predicate, object) IN ({rows})", parts)


def index_anew(database: Database, tables: Tables, nodes: Codec, written: Collection[Term]) -> None:
    """Work out the times of the beliefs that were just written, and again of all that have a changed row or process."""
    touched = {*written, *tables.beliefs.changed}
    for process in tables.processes.changed:
        touched.update(row.iri for row in tables.beliefs.where(process=process))
        touched.update(row.belief for row in tables.suppressions.where(process=process))
        touched.update(row.belief for row in tables.modifications.where(process=process))
    rows = list(filter(None, map(tables.beliefs.get, set(map(whole_of, touched)))))
    sql = f"UPDATE said SET start = ?, span = {OPEN}, recorded = NULL, known_span = NULL WHERE belief = ?"
    database.run_for_each(sql, [(microseconds(r.start), nodes.encode(r.iri)) for r in rows if r.iri not in written])
    if tables.suppressions:
        index_cuts(database, tables, nodes, (cut for row in rows for cut in tables.suppressions.where(belief=row.iri)))
    if tables.modifications:
        parts = (link.part for row in rows for link in tables.parts.where(belief=row.iri))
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
        self._new_by_slot: dict[tuple[Term, Term], list[tuple[int, int, Term]]] = {}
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
        where = f"WHERE {_SLOT}{f' AND object = {id_of()}' if value else ''}"
        index = "said_by_statement" if value else "said_by_time"
        sql = f"SELECT {_COLUMNS} FROM said INDEXED BY {index} {where}{'' if value else _IS_WHOLE} LIMIT {_FEW + 1}"
        rows = self._database.run(sql, given)
        if len(rows) <= _FEW:
            found: list[Iterable[Any]] = []
            rows = [row for row in rows if row[0] is not None and row[0] <= self._time]
        else:
            found = list(self._spanning("time", "span", "start", self._time, where, given))
            rows = []
            if self._known_at is not None:
                cut_later = self._spanning("cut", "known_span", "recorded", self._known_at, where, given)
                rows = [row for some in cut_later for row in some if row[0] <= self._time]
                if self._known_at < self._time:
                    found += self._spanning("time", "span", "start", self._known_at, where, given, below=OPEN)
        rows += (row for row in new or () if value in (None, row[2]))
        rows.sort(key=_START, reverse=True)
        for _, name, said in heapq.merge(rows, *found, key=_START, reverse=True) if found else rows:
            yield said, self._nodes.decode(name)

    @cached_property
    def _predicates(self) -> list[Term]:
        return list(self._distinct("predicate", "time"))

    def _spanning(
        self, index: str, span: str, start: str, time: int, where: str, given: Sequence[Term], below: int = 64
    ) -> Iterator[Iterable[Any]]:
        """Yield, for each span `below` a limit that a slot has, the rows that began at most that long before a time."""
        said, length = f"said INDEXED BY said_by_{index}", 0
        is_listed = f" AND {KNOWN_APART}" * (index == "cut")
        next_span = f"SELECT min({span}) FROM {said} WHERE {_SLOT}{is_listed} AND {span} > ?"
        rows = f"{where}{is_listed} AND {span} = ? AND {start} BETWEEN ? AND ?"
        sql = f"SELECT {_COLUMNS} FROM {said} {rows} ORDER BY {start} DESC"
        while (length := self._database.run(next_span, (*given[:2], length))[0][0]) and length < below:
            yield self._database.select(sql, (*given, length, time - (1 << length), time))

    def _distinct(self, column: str, index: str, **equal: Term) -> Iterator[Term]:
        return (term for (term,) in self._database.select(_skip_scan(column, index, *equal), tuple(equal.values())))


@cache
def _skip_scan(column: str, index: str, *given: str) -> str:
    """Return the query for a column's distinct terms, among the rows that have the given ones."""
    equal = " AND ".join(f"{name} = {id_of(f'?{place}')}" for place, name in enumerate(given, 1)) or "true"
    ids = distinct_ids(column, f"said INDEXED BY said_by_{index}", equal + _IS_WHOLE * (index == "time"))
    return f"SELECT {text_of('each.id')} FROM ({ids}) AS each"


def _span(start: datetime, end: datetime) -> int:
    return max(microseconds(end) - microseconds(start), 0).bit_length()
