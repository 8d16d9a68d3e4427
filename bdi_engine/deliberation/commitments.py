"""What the agent has undertaken and not yet done. The open ones are indexed by their things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import CommitmentRow, Document, OpenCommitmentRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record, digest

_MOST_READ = 100  # about one thing


@dataclass(frozen=True)
class Commitment:
    """Something that the agent has promised to do."""

    iri: Term
    text: str
    about: tuple[Term, ...]
    to: str | None
    plan: Term | None  # that keeps it
    due: datetime | None
    made: datetime
    answer: bool  # a conversation awaits it


def _keys(things: Sequence[Term]) -> list[str]:
    """Return the keys under which the open commitments about these things are listed."""
    return [digest(thing) for thing in things or [""]]


class Commitments:
    """Makes, finds and closes the commitments in a record."""

    def __init__(self, record: Record) -> None:
        self._record, self._journal = record, record.journal

    @property
    def count(self) -> int:
        return int(self._record.header["counts"].get("open commitments", 0))

    @property
    def answers_awaited(self) -> int:
        return int(self._record.header["counts"].get("answers awaited", 0))

    def make(
        self,
        text: str,
        about: Sequence[Term],
        origin: Term,
        *,
        to: str | None = None,
        plan: Term | None = None,
        due: datetime | None = None,
        answer: bool = False,
    ) -> Term:
        """Record an open commitment, and return its IRI. `plan` is the one that keeps it by finishing."""
        iri, evidence = self._record.new_node("commitment"), Document.of({"key": list(about)})
        row = CommitmentRow(iri, text, evidence, origin, self._record.now, to or None, plan, due, answer)
        self._journal.commitments.put(row)
        for key in _keys(about):
            self._journal.open_commitments.put(OpenCommitmentRow(key, int(number_of(iri)), iri))
        self._tally(1, answer)
        return iri

    def close(self, iri: Term, outcome: Literal["kept", "broken", "released"]) -> None:
        if self.is_open(iri):
            self._journal.commitments.update(iri, closed_as=outcome)
            self._journal.open_commitments.delete_where(commitment=iri)
            self._journal.promises.delete(iri)
            self._tally(-1, self._journal.commitments[iri].is_answer)

    def is_open(self, iri: Term) -> bool:
        return not self._journal.commitments[iri].closed_as

    def get(self, iri: Term) -> Commitment:
        row = self._journal.commitments[iri]
        about = tuple(row.evidence.read()["key"])
        return Commitment(iri, row.text, about, row.owed_to, row.kept_by, row.due, row.at, row.is_answer)

    def about(self, things: Sequence[Term], limit: int = _MOST_READ) -> list[Commitment]:
        """Return the open commitments that concern any of these things, newest first."""
        if not self.count:
            return []
        listed = (self._journal.open_commitments.ordered("number", reverse=True, thing=key) for key in _keys(things))
        found = {row.commitment for rows in listed for row in islice(rows, limit)}
        return list(map(self.get, sorted(found, key=number_of, reverse=True)[:limit]))

    def all_open(self) -> Iterator[Commitment]:
        seen = set()
        for row in self._journal.open_commitments:
            if row.commitment not in seen:
                seen.add(row.commitment)
                yield self.get(row.commitment)

    def keep(self, plan: Term, things: Sequence[Term]) -> None:
        """Close as kept the commitments that a plan has met by finishing for these things."""
        for commitment in self.about(things):
            if commitment.plan == plan and set(things) <= set(commitment.about):
                self.close(commitment.iri, "kept")

    def _tally(self, change: int, answer: bool) -> None:
        counts = self._record.header["counts"]
        counts["open commitments"] = self.count + change
        counts["answers awaited"] = self.answers_awaited + change * answer
