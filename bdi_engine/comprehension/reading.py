"""What a model read in a text: shown to a person, kept in a file, and accepted as it is or not at all."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from bdi_engine.comprehension.texts import MOST_BYTES
from bdi_engine.deliberation.cost import Cost
from bdi_engine.errors import InputError
from bdi_engine.explain.english import counted, listed, quoted
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.plain_text import read_plain_text
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple
from bdi_engine.rdf.writing import replace_file


class Claim(NamedTuple):
    """A statement that a model read, in N-Triples terms, with the passage that gives it."""

    subject: Term
    predicate: Term
    value: Term
    passage: str

    @property
    def statement(self) -> Triple:
        return self.subject, self.predicate, self.value


@dataclass(frozen=True)
class Outlook:
    """What accepting would do to the world."""

    new_things: tuple[Term, ...] = ()
    known: tuple[Triple, ...] = ()  # claims that are believed already
    stale: tuple[Triple, ...] = ()  # claims that the agent's own work has replaced, and that would not hold
    ends: tuple[tuple[Term, Term, Term, str], ...] = ()  # statements, each with its source if that is another
    follows: tuple[Triple, ...] = ()
    look_alikes: tuple[tuple[Term, Term], ...] = ()  # a new thing, and a known one of which all the same is said


@dataclass(frozen=True)
class Reading:
    """The checked claims from one text, and what accepting them would do."""

    source: str
    digest: str  # of the text
    model: str
    store: str  # the id of the one that it was checked against
    claims: tuple[Claim, ...] = ()
    outlook: Outlook = field(default_factory=Outlook)
    faults: tuple[str, ...] = ()  # one for each answer, if none passed
    read_before: str | None = None  # the source that has this text already
    attachments: tuple[str, ...] = ()  # which were not read
    is_full: bool = False  # it has as many statements as were allowed, so the text may hold more
    cost: Cost = field(default_factory=Cost)
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def ok(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def to_json(self) -> str:
        data = {**asdict(self), "claims": [claim._asdict() for claim in self.claims]}
        return json.dumps({**data, "checksum": _checksum(data)}, ensure_ascii=False, indent=2)

    def save(self, file: str | os.PathLike[str]) -> None:
        with replace_file(Path(file), '"checksum"') as stream:
            stream.write(f"{self.to_json()}\n".encode())

    @classmethod
    def open(cls, file: str | os.PathLike[str]) -> Reading:
        """Load a saved reading. One that was edited is refused, so that no edit is recorded as the model's."""
        name = printable(os.fspath(file))
        try:
            data = json.loads(read_plain_text(Path(file), MOST_BYTES))
            if data.pop("checksum") != _checksum(data):
                raise InputError(f"{name} was changed after it was shown. To state facts yourself, use `bdi load`.")
            outlook = Outlook(**{part: _tuples(items) for part, items in data["outlook"].items()})
            parts = {"claims": tuple(Claim(**claim) for claim in data["claims"]), "cost": Cost(**data["cost"])}
            return cls(**{**{part: _tuples(value) for part, value in data.items()}, **parts, "outlook": outlook})
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{name} is not a reading. `bdi read FILE --save READING` writes one.") from None

    def _lines(self) -> Iterator[str]:
        if self.read_before:
            yield f"{self.source}: this text was already accepted, as {self.read_before}. No model was asked."
            return
        asked = f"{counted(self.cost.calls, 'call')}, {counted(self.cost.tokens, 'token')}"
        if self.faults:
            yield f"{self.source}: no answer of {self.model} passed the checks ({asked}), so nothing changed."
            yield from (f"  - {fault}" for fault in self.faults)
        else:
            yield f"{self.source}: the model {self.model} read {counted(len(self.claims), 'statement')} ({asked})."
        outlook, passage = self.outlook, None
        for claim in self.claims:
            if passage != (passage := claim.passage):
                yield from ("", f"  {quoted(passage)}")
            if claim.statement in outlook.stale:
                yield f"    x {self._say(claim.statement)} (will not hold: the agent's own work has replaced it)"
            elif claim.statement in outlook.known:
                yield f"    = {self._say(claim.statement)} (believed already)"
            else:
                yield f"    + {self._say(claim.statement)}"
        ends = [f"  - {self._say(row[:3])}" + (f" (from {row[3]})" if row[3] else "") for row in outlook.ends]
        yield from ("", "It would replace or end:", *ends) if ends else ()
        follows = [f"  + {self._say(statement)}" for statement in outlook.follows]
        yield from ("", "It would follow that:", *follows) if follows else ()
        notes = [f"New to the agent: {listed(map(self._name, outlook.new_things))}."] * bool(outlook.new_things)
        notes += [
            f"Take care: all this is also believed of {self._name(other)}, so {self._name(thing)} may be a duplicate."
            for thing, other in outlook.look_alikes
        ]
        notes += [
            f"Take care: {self._name(thing)} is taken for another thing than {self._name(other)}, which has the same "
            "name. If they are one, read it again with --same."
            for thing, predicate, other, _ in self.claims
            if predicate == OWL.differentFrom
        ]
        notes += ["No more statements were allowed for a text of this length, so some may be missing."] * self.is_full
        notes += [f"Attachments were not read: {listed(self.attachments)}."] * bool(self.attachments)
        yield from ("", *notes) if notes else ()

    def _say(self, statement: Triple) -> str:
        return " ".join("a" if term == RDF.type else self._name(term) for term in statement)

    def _name(self, term: Term) -> str:
        return shorten(term, self.prefixes)


def _checksum(data: dict[str, Any]) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
