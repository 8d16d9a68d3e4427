"""Selects, sorts and counts the committed desires in SQL, from one index and without reading their rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from bdi_engine.journal.columns import microseconds, node_codec, to_json
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DesireRow
from bdi_engine.journal.terms import id_of, text_of
from bdi_engine.rdf.terms import Term

GroupKey: TypeAlias = tuple[str, Term, Term]  # a status, a goal and a reason
Order: TypeAlias = Literal["group", "thing", "formed", "since", "deadline"]

_INDEX = "desires_by_status_goal_status_reason_since_start"
_ORDERS: dict[Order, str] = {
    "group": "g.key",
    "formed": "start",
    "since": "since",
    "deadline": "coalesce((SELECT deadline FROM ranks WHERE desire = d.iri), 1e12)",
}
# Going by the things takes half the time of looking up each desire's.
_BY_THING = """SELECT e.rowid FROM desire_things INDEXED BY desire_things_by_thing CROSS JOIN desires e CROSS JOIN terms
    WHERE e.iri = desire AND terms.id = thing AND +e.rowid IN (SELECT d.rowid {})
    ORDER BY rtrim(text, '>0123456789'), length(text), text"""


def count_desires(journal: Journal) -> Counter[GroupKey]:
    """Return the size of each group, with uncommitted changes, and without going through the others."""
    decode, desires = node_codec(journal.namespace).decode, journal.desires
    rows = journal.database.run(f"SELECT status, {text_of('goal')}, reason, number FROM desire_counts WHERE number")
    counts = Counter({(status, goal, reason and decode(reason)): number for status, goal, reason, number in rows})
    counts.subtract(map(_group_of, desires.committed_among(desires.changed)))
    counts.update(map(_group_of, filter(None, desires.changed.values())))
    return +counts


def _group_of(row: DesireRow) -> GroupKey:
    return row.status, row.goal, row.status_reason or ""


@dataclass(frozen=True)
class Selection:
    """The desires of some groups that meet every other field that is given."""

    groups: Sequence[GroupKey]
    since: datetime | None = None  # when it got its status, at the earliest
    until: datetime | None = None  # and at the latest
    held_up_by: Term | None = None
    text: str | None = None  # a part of the local name of one of its things, or of a value of theirs for `labels`
    labels: Collection[Term] = ()


class Listing:
    """The answers about one selection."""

    def __init__(self, journal: Journal, selection: Selection) -> None:
        self._database, self._nodes = journal.database, node_codec(journal.namespace)
        self._groups = selection.groups
        groups = [(status, goal, self._nodes.encode(reason)) for status, goal, reason in selection.groups]
        self._values: list[object] = [to_json(groups)]
        status, goal, reason = (f"json_extract(g.value, '$[{place}]')" for place in range(3))
        self._of_group = f"""desires d INDEXED BY {_INDEX}
            WHERE status = {status} AND goal = {id_of(goal)} AND status_reason = {reason}"""
        if selection.since:
            self._require("since >= ?", microseconds(selection.since))
        if selection.until:
            self._require("since <= ?", microseconds(selection.until))
        if selection.held_up_by:
            held_up = "+d.rowid IN (SELECT rowid FROM desires WHERE held_up_by = ?)"
            self._require(held_up, self._nodes.encode(selection.held_up_by))
        if selection.text:
            self._require_name(selection.text, selection.labels, [each[:-1] for each in journal.namespaces.all_keys()])

    @cached_property
    def counts(self) -> dict[GroupKey, int]:
        """Return how many of each group's desires are selected."""
        sql = f"SELECT (SELECT count(*) FROM {self._of_group}) FROM json_each(?) g"
        return dict(zip(self._groups, self._column(sql, *self._values[1:], self._values[0]), strict=True))

    def desires(self, order: Order, *, reverse: bool, offset: int, limit: int | None) -> list[Term]:
        """Return a page of the desires. Ties are in the order of their forming."""
        if order == "thing":
            numbers = self._by_thing()[:: -1 if reverse else 1][offset:][:limit]
        else:
            keys = ", ".join(f"{key}{' DESC' * reverse}" for key in (_ORDERS[order], "d.rowid"))
            sql = f"SELECT d.rowid {self._rows} ORDER BY {keys} LIMIT ? OFFSET ?"
            numbers = self._column(sql, *self._values, -1 if limit is None else limit, offset)
        sql = "SELECT iri FROM json_each(?) CROSS JOIN desires ON desires.rowid = value"
        return list(map(self._nodes.decode, self._column(sql, to_json(numbers))))

    def by_hour(self, time: Literal["start", "since"], origin: datetime) -> list[tuple[int, int]]:
        """Count the desires that formed, or got their status, in each hour from a time on. The first hour is 0."""
        start = microseconds(origin)
        sql = f"SELECT ({time} - ?) / 3600000000 AS hour, count(*) {self._rows} AND {time} >= ? GROUP BY hour"
        return self._database.run(sql, [start, *self._values, start])

    @property
    def _rows(self) -> str:
        return f"FROM json_each(?) g CROSS JOIN {self._of_group}"

    def _by_thing(self) -> list[int]:
        """Order the desires by the IRI of their first thing, with INV-9 before INV-10. Those with none come last."""
        numbers = dict.fromkeys(self._column(_BY_THING.format(self._rows), *self._values))
        if len(numbers) < sum(self.counts.values()):
            numbers |= dict.fromkeys(self._column(f"SELECT d.rowid {self._rows} ORDER BY d.rowid", *self._values))
        return list(numbers)

    def _column(self, sql: str, *values: object) -> list[Any]:
        return [value for (value,) in self._database.run(sql, values)]

    def _require(self, condition: str, *values: object) -> None:
        self._of_group += f" AND {condition}"
        self._values += values

    def _require_name(self, text: str, labels: Collection[Term], namespaces: list[str]) -> None:
        name, spellings = "text", list(dict.fromkeys([text, quote(text, safe="")]))
        hidden = sorted((each for each in namespaces if text.lower() in each.lower()), key=len, reverse=True)[:20]
        for _ in hidden:
            name = f"replace({name}, ?, '')"
        named = " OR ".join([f"{name} LIKE ? ESCAPE '\\'"] * len(spellings))
        labelled = f"""SELECT subject FROM json_each(?) p CROSS JOIN statements INDEXED BY statements_by_predicate
            CROSS JOIN terms WHERE graph = 0 AND predicate = {id_of("p.value")} AND terms.id = object
            AND text LIKE ? ESCAPE '\\'"""
        # Once, for the counts and the page both need it.
        sql = f"""SELECT json_group_array(e.rowid) FROM desire_things INDEXED BY desire_things_by_thing CROSS JOIN terms
            CROSS JOIN desires e WHERE terms.id = thing AND ({named} OR +thing IN ({labelled})) AND e.iri = desire"""
        patterns = (value for spelling in spellings for value in (*hidden, _containing(spelling)))
        (numbers,) = self._column(sql, *patterns, to_json(list(labels)), _containing(text))
        self._require("+d.rowid IN (SELECT value FROM json_each(?))", numbers)


def _containing(text: str) -> str:
    return "%" + text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
