"""The workspace: all that the one who decides is told of the world, and the template that it is told in."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from bdi_engine.attention import gate
from bdi_engine.attention.gate import Score
from bdi_engine.beliefs.support_lookup import HUGE
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal, local_name, text_of

_NUMBER_OR_TIME = re.compile(r"[-+.:\dTZEe]+|true|false")
_URGENT, _MATCHED, _RELATED, _LINKS = "Urgent:", "What the goal matched:", "Related beliefs:", "How they are linked:"
_RECALLED = {"commitment": "Open commitments:", "result": "Recent action results:", "episode": "Similar past episodes:"}
_ALIKE_NAMED = 3


@dataclass(frozen=True)
class Excerpt:
    """Statements of one belief, or of the background if `belief` is None."""

    belief: Term | None
    source: str | None
    since: str | None
    statements: tuple[Triple, ...]
    left_out: int = 0  # from HUGE on, they were not counted
    alike: tuple[Term, ...] = ()  # other things of which the same is believed
    summary: str | None = None  # a model's, which is shown in place of the statements

    def lines(self, prefixes: Mapping[str, str]) -> Iterator[str]:
        if self.belief:
            yield f"  [{local_name(self.belief)}] from {quote_text(self.source or '')}, since {self.since}"
        else:
            yield "  From the agent itself"
        if self.summary is not None:
            yield f"    in a model's summary: {quote_text(self.summary)}"
            return
        for subject, predicate, value in self.statements:
            yield f"    {quote(subject, prefixes)} {_verb(predicate, prefixes)} {quote(value, prefixes)}"
        if self.left_out:
            yield f"    (cut: {self.left_out if self.left_out < HUGE else 'many'} more statements)"
        if self.alike:
            named = ", ".join(quote(thing, prefixes) for thing in self.alike[:_ALIKE_NAMED])
            yield f"    (the same is believed of {named}{' and others' * (len(self.alike) > _ALIKE_NAMED)})"


@dataclass(frozen=True)
class Recollection:
    """A commitment, a result or an episode from the record, which competes with beliefs for a slot.

    What it tells of the world is in `terms` and `reason`.
    """

    kind: Literal["commitment", "result", "episode"]
    node: Term
    text: str
    terms: tuple[Term, ...] = ()
    reason: str | None = None
    relevance: float = 1.0
    urgency: float | None = None  # None: the desire's

    def line(self, prefixes: Mapping[str, str]) -> str:
        terms = ", ".join(quote(term, prefixes) for term in self.terms)
        return " ".join(filter(None, (printable(self.text), terms, self.reason and f"({quote_text(self.reason)})")))


@dataclass(frozen=True)
class Contender:
    """A belief or a recollection that competed for a slot."""

    belief: Term  # or the recollection's node
    about: Term
    score: Score
    kind: str = "belief"


@dataclass(frozen=True)
class Overflow:
    """The beliefs that had to be cut to fit the budget, at greater length."""

    excerpts: tuple[Excerpt, ...]
    aim: int  # tokens for their summaries
    most: int  # tokens for the workspace with them


@dataclass(frozen=True)
class Workspace:
    """The beliefs and recollections shown for one decision, with the scores by which they were chosen."""

    at: str
    fingerprint: str  # of the statements that competed or were matched; scores and time are no part of it
    threshold: float
    matched: tuple[Excerpt, ...]  # the first slot: what the goal's patterns matched
    matched_left_out: int
    slots: tuple[Excerpt, ...]  # the beliefs in the others, highest activation first
    candidates: int
    winners: tuple[Contender, ...]  # one for each of `slots` and `recalled`
    runners_up: tuple[Contender, ...]
    crowded: tuple[tuple[Term, Term, bool], ...]  # links too common to read whole: thing, property, whether incoming
    cut: bool  # some beliefs nearby did not even compete
    urgency: float = 1.0  # the desire's
    recalled: tuple[Recollection, ...] = ()
    links: tuple[Excerpt, ...] = ()  # what leads to the slots' things, where no slot says it
    budget: int | None = None  # the tokens that it was cut to, if it was too long
    summariser: str | None = None

    # These are not recorded.
    watched: tuple[Term, ...] = field(default=(), compare=False)  # see `neighbourhood.affected_keys`
    shows_all: bool = field(default=True, compare=False)  # of what eng:show matched
    overflow: Overflow | None = field(default=None, compare=False)
    # Returns the workspace cut to about half, if it can be.
    smaller: Callable[[], Workspace | None] = field(default=lambda: None, compare=False)

    @property
    def beliefs(self) -> tuple[Term, ...]:
        """Every belief that is shown."""
        excerpts = (*self.matched, *self.slots, *self.links)
        return tuple(dict.fromkeys(excerpt.belief for excerpt in excerpts if excerpt.belief))

    def lines(self, prefixes: Mapping[str, str], first: str = _MATCHED) -> list[str]:
        """Return the text for a model, without scores or runners-up. `first` is the heading of the first slot."""
        sections: dict[str, list[str]] = {name: [] for name in (_URGENT, first, _RELATED, _LINKS, *_RECALLED.values())}
        urgent = {winner.belief for winner in self.winners if winner.score.urgency > self.urgency}
        for title, excerpts in ((first, self.matched), (_RELATED, self.slots), (_LINKS, self.links)):
            for excerpt in excerpts:
                sections[_URGENT if title == _RELATED and excerpt.belief in urgent else title] += excerpt.lines(
                    prefixes
                )
        for one in self.recalled:
            sections[_URGENT if one.node in urgent else _RECALLED[one.kind]].append(f"  {one.line(prefixes)}")
        if self.matched_left_out:
            sections[first].append(f"  (cut: {self.matched_left_out} more statements)")
        lines = [line for title, section in sections.items() if section for line in (title, *section)]
        if (unseen := self.candidates - len(self.slots)) or self.cut:
            count = ("more than " if self.cut else "") + str(unseen) if unseen else "some"
            lines.append(f"(cut: {count} of the related beliefs not shown)")
        if self.crowded:
            forms = "; ".join(_form(*kind, prefixes) for kind in self.crowded)
            lines.append(f"(cut: too many statements to read of the form {forms})")
        return lines or ["Nothing is believed about it."]

    def to_json(self) -> dict[str, Any]:
        recorded = {part.name for part in fields(self) if part.compare}
        return {name: value for name, value in asdict(replace(self, overflow=None)).items() if name in recorded}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Workspace:
        parts = {name: _tuples(value) for name, value in data.items()}
        for name in ("matched", "slots", "links"):
            parts[name] = tuple(Excerpt(**item) for item in parts.get(name, ()))
        for name in ("winners", "runners_up"):
            parts[name] = tuple(Contender(**{**item, "score": _score(item["score"])}) for item in parts[name])
        parts["recalled"] = tuple(Recollection(**item) for item in parts.get("recalled", ()))
        return cls(**parts)


def quote(term: Term, prefixes: Mapping[str, str]) -> str:
    """A term on one line. Text cannot leave its quotation marks, whatever datatype it claims."""
    short = shorten(term, prefixes)
    return short if not is_literal(term) or _NUMBER_OR_TIME.fullmatch(short) else quote_text(text_of(term))


def quote_text(text: str) -> str:
    """Return untrusted text as a quoted string on one line, safe to put in a prompt."""
    # Some servers read `<|...|>` in a message as a change of speaker.
    return printable(json.dumps(text, ensure_ascii=False)).replace("<|", "\\u003c|")


def _verb(predicate: Term, prefixes: Mapping[str, str]) -> str:
    return "is a" if predicate == RDF.type else quote(predicate, prefixes)


def _form(thing: Term, predicate: Term, incoming: bool, prefixes: Mapping[str, str]) -> str:
    name, link = quote(thing, prefixes), _verb(predicate, prefixes)
    return f"... {link} {name}" if incoming else f"{name} {link} ..."


def _tuples(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _tuples(value) for name, value in data.items()}
    return tuple(map(_tuples, data)) if isinstance(data, list | tuple) else data


def _score(parts: Mapping[str, float]) -> Score:
    """Read a stored score. One from before the weights could be set has no activation, and gets the default's."""
    return Score(**parts) if "activation" in parts else gate.score(DEFAULT_ATTENTION, **parts)
