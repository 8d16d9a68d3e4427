"""The workspace: all that the one who decides is told of the world."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from bdi_engine.attention.gate import Score
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal, local_name, text_of

_NUMBER_OR_TIME = re.compile(r"[-+.:\dTZEe]+|true|false")


@dataclass(frozen=True)
class Excerpt:
    """Statements of one belief, or of the background if `belief` is None."""

    belief: Term | None
    source: str | None
    since: str | None
    statements: tuple[Triple, ...]
    left_out: int = 0


@dataclass(frozen=True)
class Contender:
    """A belief that competed for a slot."""

    belief: Term
    about: Term
    score: Score


@dataclass(frozen=True)
class Workspace:
    at: str
    fingerprint: str  # of the statements that competed or were matched; scores and time are no part of it
    threshold: float
    matched: tuple[Excerpt, ...]  # the first slot: what the goal's patterns matched
    matched_left_out: int
    slots: tuple[Excerpt, ...]  # the others, highest activation first
    candidates: int
    winners: tuple[Contender, ...]  # one for each of `slots`
    runners_up: tuple[Contender, ...]
    crowded: tuple[tuple[Term, Term, bool], ...]  # links too common to follow: thing, property, whether incoming
    cut: bool  # some beliefs nearby did not even compete

    @property
    def beliefs(self) -> tuple[Term, ...]:
        """Every belief that is shown."""
        return tuple(dict.fromkeys(excerpt.belief for excerpt in (*self.matched, *self.slots) if excerpt.belief))

    def lines(self, prefixes: Mapping[str, str]) -> list[str]:
        """What a model reads. It is told neither the scores nor the runners-up."""
        lines = []
        if self.matched:
            lines.append("What the goal matched:")
            lines += [line for excerpt in self.matched for line in _excerpt_lines(excerpt, prefixes)]
        if self.matched_left_out:
            lines.append(f"  (cut: {self.matched_left_out} more statements)")
        if self.slots:
            lines.append("Related beliefs:")
            lines += [line for excerpt in self.slots for line in _excerpt_lines(excerpt, prefixes)]
        if (unseen := self.candidates - len(self.slots)) or self.cut:
            count = ("more than " if self.cut else "") + str(unseen) if unseen else "some"
            lines.append(f"(cut: {count} of the related beliefs not shown)")
        for thing, predicate, incoming in self.crowded:
            name, link = quote(thing, prefixes), _verb(predicate, prefixes)
            pattern = f"... {link} {name}" if incoming else f"{name} {link} ..."
            lines.append(f"(cut: too many statements to read of the form {pattern})")
        return lines or ["Nothing is believed about it."]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Workspace:
        fields = {**data, "crowded": tuple(map(tuple, data["crowded"]))}
        for name in ("matched", "slots"):
            fields[name] = tuple(
                Excerpt(**{**item, "statements": tuple(map(tuple, item["statements"]))}) for item in data[name]
            )
        for name in ("winners", "runners_up"):
            fields[name] = tuple(Contender(**{**item, "score": Score(**item["score"])}) for item in data[name])
        return cls(**fields)


def quote(term: Term, prefixes: Mapping[str, str]) -> str:
    """A term on one line. Text cannot leave its quotation marks, whatever datatype it claims."""
    short = shorten(term, prefixes)
    return short if not is_literal(term) or _NUMBER_OR_TIME.fullmatch(short) else quote_text(text_of(term))


def quote_text(text: str) -> str:
    # Some servers read `<|...|>` in a message as a change of speaker.
    return printable(json.dumps(text, ensure_ascii=False)).replace("<|", "\\u003c|")


def _verb(predicate: Term, prefixes: Mapping[str, str]) -> str:
    return "is a" if predicate == RDF.type else quote(predicate, prefixes)


def _excerpt_lines(excerpt: Excerpt, prefixes: Mapping[str, str]) -> Iterator[str]:
    if excerpt.belief:
        yield f"  [{local_name(excerpt.belief)}] from {quote_text(excerpt.source or '')}, since {excerpt.since}"
    else:
        yield "  From the agent itself"
    for subject, predicate, value in excerpt.statements:
        yield f"    {quote(subject, prefixes)} {_verb(predicate, prefixes)} {quote(value, prefixes)}"
    if excerpt.left_out:
        yield f"    (cut: {excerpt.left_out} more statements)"
