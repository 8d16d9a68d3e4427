"""What the agent has undertaken and not yet done. The open ones are indexed by their things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import TRUE, Term, json_literal, literal, time_literal, time_of
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import BDI, ENG

_ALL = ENG["commitments/all"]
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


def _index_nodes(things: Sequence[Term]) -> list[Term]:
    """Return the index nodes under which the commitments about these things are listed."""
    return [ENG[f"commitments/{digest(thing)}"] for thing in things or [""]]


class Commitments:
    """Makes, finds and closes the commitments in a record."""

    def __init__(self, record: Record) -> None:
        self._record = record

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
        record = self._record
        given = {
            ENG.reason: literal(text),
            ENG.evidence: json_literal({"key": list(about)}),
            BDI.isTriggeredBy: origin,
            BDI.atTime: record.moment(),
            ENG.owedTo: to and literal(to),
            ENG.keptBy: plan,
            ENG.dueAt: due and time_literal(due),
            ENG.isAnswer: TRUE if answer else None,
        }
        description: Description = {name: (value,) for name, value in given.items() if value}
        iri = record.create("commitment", ENG.Commitment, description)
        for node in (_ALL, *_index_nodes(about)):
            record.index.add((node, ENG.entry, iri))
        self._tally(1, answer)
        return iri

    def close(self, iri: Term, outcome: Literal["kept", "broken", "released"]) -> None:
        record = self._record
        if not self.is_open(iri):
            return
        for node in list(record.index.subjects(ENG.entry, iri)):
            record.index.remove((node, ENG.entry, iri))
        record.graph.add((iri, ENG.closedAs, literal(outcome)))
        self._tally(-1, self.get(iri).answer)

    def is_open(self, iri: Term) -> bool:
        return not self._record.graph.value(iri, ENG.closedAs)

    def get(self, iri: Term) -> Commitment:
        record = self._record
        due = record.graph.value(iri, ENG.dueAt)
        return Commitment(
            iri,
            record.text(iri, ENG.reason) or "",
            tuple(record.data(iri, ENG.evidence)["key"]),
            record.text(iri, ENG.owedTo),
            record.graph.value(iri, ENG.keptBy),
            time_of(due) if due else None,
            record.time(iri),
            bool(record.graph.value(iri, ENG.isAnswer)),
        )

    def about(self, things: Sequence[Term], limit: int = _MOST_READ) -> list[Commitment]:
        """Return the open commitments that concern any of these things, newest first."""
        if not self.count:
            return []
        found = {iri for node in _index_nodes(things) for iri in islice(self._listed(node), _MOST_READ)}
        return [self.get(iri) for iri in sorted(found, key=lambda iri: (len(iri), iri), reverse=True)[:limit]]

    def all_open(self) -> Iterator[Commitment]:
        return map(self.get, self._listed(_ALL))

    def keep(self, plan: Term, things: Sequence[Term]) -> None:
        """Close as kept the commitments that a plan has met by finishing for these things."""
        for commitment in self.about(things):
            if commitment.plan == plan and set(things) <= set(commitment.about):
                self.close(commitment.iri, "kept")

    def _listed(self, node: Term) -> Iterator[Term]:
        return (iri for _, _, iri in self._record.index.match(node, ENG.entry, None))

    def _tally(self, change: int, answer: bool) -> None:
        counts = self._record.header["counts"]
        counts["open commitments"] = self.count + change
        counts["answers awaited"] = self.answers_awaited + change * answer
