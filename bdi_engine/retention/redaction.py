"""Takes what was quoted from erased beliefs out of the record of decisions.

A desire with its intentions, actions, choices and approvals is one *case*. If any part of a case rests on an erased
belief, any value in it may have been computed from one. So it keeps only the values that its remaining evidence vouches
for, and none of its free text.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import asdict

from bdi_engine.beliefs.members import Referrers
from bdi_engine.desires.ranks import NO_DEADLINE
from bdi_engine.journal.columns import Json, Row
from bdi_engine.journal.schema import DesireThingRow
from bdi_engine.journal.table import Table
from bdi_engine.rdf.terms import (
    RDF,
    Term,
    Triple,
    canonical,
    is_literal,
)
from bdi_engine.record.mapping import KINDS, kind_of
from bdi_engine.record.record import Record
from bdi_engine.retention.erased_terms import ERASED, ERASED_TEXT, ErasedTerms

# For each kind of node that can belong to a case: its table, and the field that leads towards the desire.
_TOWARDS_THE_DESIRE = {
    "action": ("actions", "execution"),
    "execution": ("executions", "intention"),
    "intention": ("intentions", "desire"),
    "word": ("answers", "desire"),
    "process": ("processes", "trigger"),
    "commitment": ("commitments", "trigger"),
    "letter": ("letters", "intention"),
}
_TABLES = {mapping.table for kind in ("desire", *_TOWARDS_THE_DESIRE) for mapping in KINDS[kind]} | {"desire_states"}
_TEXT_FIELDS = ("reason", "outcome", "text", "file")
_FREE_TEXT = ("reason", "unwinding", "broken", "undo_failure", "tried", "speech", "constraints", "summary", "asked_for")
_AUTHORS_TEXT = ("part", "text", "guidance", "option", "source")
_STOCK_PHRASES = {
    *("started", "done", "failed", "in-doubt", "wait", "finished", "its plan finished", "the world confirmed it"),
    *("it came about by other means", "it is no longer wanted", "its goal is no longer in the agent file"),
}
_TERM = re.compile(r'<[^<> ]*>|_:\S+|".*"(?:@[\w-]+|\^\^<[^<> ]*>)?', re.DOTALL)


def case_of(record: Record, node: Term) -> Term | None:
    """Return the desire that a record node belongs to, if any."""
    while link := _TOWARDS_THE_DESIRE.get(kind_of(node, record.namespace)):
        row = record.journal.table(link[0]).get(node)
        node = (row and getattr(row, link[1])) or ""
    return node if node and node in record.journal.desires else None


def strings_in(data: Any) -> Iterator[str]:
    """Yield every string in JSON data, keys included."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in (*data, *data.values()) if isinstance(data, dict) else data:
            yield from strings_in(item)


def terms_in(data: Any) -> Iterator[Term]:
    """Yield the strings in JSON data that are RDF terms."""
    return filter(_TERM.fullmatch, strings_in(data))


class Cases:
    """An index of the record's cases by the terms that they mention. A case is named by its desire."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._rows: dict[Term, list[tuple[Table[Any], Row]]] = defaultdict(list)
        self._mentions: dict[Term, set[Term]] = defaultdict(set)  # the cases in which each term occurs
        self._subgoals: dict[Term | None, set[Term]] = defaultdict(set)
        for table in map(record.journal.table, _TABLES):
            for row in table:
                if case := case_of(record, _node_of(row)):
                    self._rows[case].append((table, row))
                    values = [value for name, value in asdict(row).items() if name not in _TEXT_FIELDS]
                    for term in terms_in([value.read() if isinstance(value, Json) else value for value in values]):
                        self._mentions[term].add(case)
        for link in record.journal.subgoals:
            self._subgoals[case_of(record, link.intention)].add(link.desire)

    def citing(self, terms: Iterable[Term]) -> set[Term]:
        """Return the cases that mention any of these terms, or counted such a belief, and their subgoals."""
        terms = set(terms)
        found = [case for term in terms for case in self._mentions.get(term, ())]
        if members := [row for row in self._record.journal.members if row.belief in terms]:
            referrers = Referrers(self._mentions.items())
            found += (case for row in members for cases in referrers.take(row) for case in cases)
        return self.with_subgoals(found)

    def with_subgoals(self, cases: Iterable[Term]) -> set[Term]:
        """Return these cases and all their subgoals, which were handed their parents' values."""
        found = list(set(cases))
        known = set(found)
        for case in found:
            found += self._subgoals[case] - known
            known |= self._subgoals[case]
        return known

    def naming(self, secrets: ErasedTerms) -> set[Term]:
        """Return the cases that mention an erased name or text.

        Equal numbers and dates may be chance, and do not count.
        """
        named = (term for term in self._mentions if not self._record.owns(term) and not is_plain_value(term))
        return self.citing(term for term in named if term in secrets)

    def having_read(self, statements: Iterable[Triple]) -> set[Term]:
        """Return the cases whose read sets have any of these statements.

        An intention also notes functional values that its patterns looked at and did not match.
        """
        erased = {" ".join(statement) for statement in statements}
        return self.with_subgoals(
            state.desire
            for state in self._record.journal.desire_states
            if state.frame
            for reading in Json[Any](state.frame).read()["readings"]
            for place, values in reading["reads"].items()
            if any(f"{place} {value}" in erased for value in values)
        )

    def quoted(self, case: Term, beliefs: Collection[Term]) -> set[Term]:
        """Return the subjects and values that a case's patterns matched in these beliefs."""
        rows = _rows_in([_documents(row).get("evidence") for _, row in self._rows[case]])
        return {canonical(term) for row in rows if row[3] in beliefs for term in (row[0], row[2])}

    def redact(
        self,
        tainted: Collection[Term],
        beliefs: Collection[Term],
        secrets: ErasedTerms,
        needed: Mapping[Term, set[Term]],
    ) -> None:
        """Redact the tainted cases in full, and secrets in the free text of all others.

        `needed` has, by case, more terms that are known to come from elsewhere.
        """
        journal = self._record.journal
        withdrawn = {_node_of(row) for case in tainted for _, row in self._rows.get(case, ())}
        for case, rows in self._rows.items():
            documents = [_documents(row) for _, row in rows]
            redaction = _Redaction(self._record, beliefs, withdrawn, secrets, whole=case in tainted)
            if case in tainted:
                key = journal.desires[case].evidence.read()["key"]
                redaction.vouch([*key, *needed.get(case, ())], documents)
                for old in journal.desire_things.delete_where(desire=case):
                    journal.desire_things.put(DesireThingRow(case, redaction.term(old.thing)))
                journal.desires.update(case, held_up_by=None)
                if case in journal.ranks:
                    journal.ranks.update(case, deadline=NO_DEADLINE)
            for (table, row), fields in zip(rows, documents, strict=True):
                kept = {name: redaction.data(data, name) for name, data in fields.items()}
                changes: dict[str, str] = {name: Json.of(data) for name, data in kept.items() if data != fields[name]}
                changes |= {name: redaction.text(text) for name in _TEXT_FIELDS if (text := getattr(row, name, None))}
                if changes:
                    table.update(table.key_of(row), **changes)


def _node_of(row: Row) -> Term:
    return str(getattr(row, row.__struct_fields__[0]))


def _documents(row: Row) -> dict[str, Any]:
    """Return the fields of a row that are JSON, decoded. `exploring` holds nothing from the world."""
    return {name: one.read() for name, one in asdict(row).items() if isinstance(one, Json) and name != "exploring"}


def is_plain_value(term: Term) -> bool:
    """Return whether a term is a number, truth value or time."""
    return is_literal(term) and "^^<http://www.w3.org/2001/XMLSchema#" in term and not term.endswith("#anyURI>")


class _Redaction:
    """Redacts one case. Unless `whole`, only free text that holds a secret goes."""

    def __init__(
        self, record: Record, beliefs: Collection[Term], withdrawn: set[Term], secrets: ErasedTerms, *, whole: bool
    ) -> None:
        self._record, self._beliefs, self._secrets, self._whole = record, beliefs, secrets, whole
        self._withdrawn = withdrawn  # the nodes of tainted cases, which other cases may have recalled
        self._vouched: set[Term] = set()

    def vouch(self, terms: list[Term], data: Any) -> None:
        """Allow these terms to stay, and those that `data` quotes from the background or from beliefs that stay."""
        self._vouched.update(map(canonical, (*terms, *self._cited(data))))

    def term(self, term: Term) -> Term:
        record = self._record
        if not self._whole or record.owns(term) or (term[0] == "<" and record.definition.objects(term, RDF.type)):
            return term
        return term if canonical(term) in self._vouched and term not in self._secrets else ERASED

    def text(self, text: str) -> str:
        return ERASED_TEXT if text not in _STOCK_PHRASES and (self._whole or self._secrets.are_in(text)) else text

    def data(self, data: Any, name: str = "") -> Any:
        if isinstance(data, str):
            if name in _FREE_TEXT:
                return self.text(data)
            return self.term(data) if name not in _AUTHORS_TEXT and _TERM.fullmatch(data) else data
        if isinstance(data, list):
            if name in ("crowded", "groups", "findings", "labels", "senders") and self._whole:
                return []
            if name == "recalled":
                data = [item for item in data if item["node"] not in self._withdrawn]
            return [self.data(item, name) for item in data if not self._cites_erased_belief(item)]
        if not isinstance(data, dict):
            return data
        if name == "arguments":  # an action may call a parameter `text` or `source`, and its value is no author's
            return {key: value and self.term(value) for key, value in data.items()}
        if name == "copies":  # the ways along which a model found its values name properties
            links = (link.removeprefix("^") for link in strings_in(data))
            return {} if self._whole or any(link in self._secrets for link in terms_in([*links])) else data
        if name == "tried":
            return {option: self.text(reason) for option, reason in data.items()}
        kept = {key: self.data(value, key) for key, value in data.items() if not self._is_dropped(key, name)}
        # A later try must find a value missing, and never pass the placeholder to an action.
        return {key: v for key, v in kept.items() if v != ERASED} if name in ("bindings", "values") else kept

    def _is_dropped(self, key: str, within: str) -> bool:
        if within == "forms":
            return self.term(key) == ERASED
        if within in ("reads", "before"):
            return ERASED in map(self.term, key.split(" "))
        return key in self._beliefs or (key == "deadline" and self._whole)

    def _cites_erased_belief(self, item: Any) -> bool:
        belief = item.get("belief") if isinstance(item, dict) else item[3] if _is_row(item) else None
        return belief in self._beliefs

    def _cited(self, data: Any) -> Iterator[Term]:
        """Yield the terms of statements that are quoted from the background, or from a belief that stays."""
        if self._cites_erased_belief(data):
            return
        if _is_row(data) or (isinstance(data, dict) and "belief" in data):
            yield from terms_in(data)
        elif isinstance(data, dict | list):
            for item in data.values() if isinstance(data, dict) else data:
                yield from self._cited(item)


def _rows_in(data: Any) -> Iterator[list[Term]]:
    if _is_row(data):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _rows_in(item)


def _is_row(item: Any) -> bool:
    """Return whether JSON data is a row of evidence: a statement, followed by the belief that it held by."""
    if not (isinstance(item, list) and len(item) == 4 and all(isinstance(term, str) for term in item[:3])):
        return False
    return item[3] is None or (isinstance(item[3], str) and ":belief-" in item[3])
