"""The workspace: all that the one who decides is told of the world, and the template that it is told in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from bdi_engine.attention import gate
from bdi_engine.attention.gate import Score
from bdi_engine.attention.group_summary import GroupSummary
from bdi_engine.attention.wording import PromptWording, VerbatimWording, quote, quote_text
from bdi_engine.beliefs.support_lookup import HUGE
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION
from bdi_engine.rdf.english import listed, sentence
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.phrasing import Phrasing
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.clock import zone_named

__all__ = ["Contender", "Excerpt", "Overflow", "Recollection", "Workspace", "quote", "quote_text"]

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

    def text(self, wording: PromptWording) -> str:
        if self.summary is not None:
            return f"In a model's summary: {quote_text(self.summary)}"
        said = [wording.statements(self.statements)]
        if self.left_out:
            said.append(f"(cut: {self.left_out if self.left_out < HUGE else 'many'} more statements)")
        if self.alike:
            others = ["others"] * (len(self.alike) > _ALIKE_NAMED)
            said.append(f"The same holds for {listed([*map(wording.name, self.alike[:_ALIKE_NAMED]), *others])}.")
        return wording.separator.join(filter(None, said))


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

    def line(self, name: Callable[[Term], str]) -> str:
        terms = ", ".join(map(name, self.terms))
        return " ".join(filter(None, (printable(self.text), terms, self.reason and f"({quote_text(self.reason)})")))


@dataclass(frozen=True)
class Contender:
    """A belief or a recollection that competed for a slot."""

    belief: Term  # or the recollection's node
    about: Term
    score: Score
    kind: str = "belief"


@dataclass(frozen=True)
class Finding:
    """What came of looking closer: at a group's members, or at one thing."""

    group: GroupSummary | None
    thing: Term | None  # with neither, what was asked for is not there
    asked_for: str
    count: int = 0  # of the members that match
    is_whole: bool = True  # False: more may match
    excerpts: tuple[Excerpt, ...] = ()

    def text(self, wording: Phrasing) -> str:
        if self.group:
            count = f"{'' if self.is_whole else 'at least '}{self.count:,}" if self.count else "none"
            searched = "" if self.count or self.is_whole else ", but they are too many to go through"
            return f"for {quote_text(self.asked_for)} among the {self.group.title(wording)}: found {count}{searched}"
        return (
            f"at {wording.name(self.thing)}" if self.thing else f"for {quote_text(self.asked_for)}, which is not here"
        )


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
    cut: bool  # some beliefs nearby did not even compete
    urgency: float = 1.0  # the desire's
    recalled: tuple[Recollection, ...] = ()
    links: tuple[Excerpt, ...] = ()  # what leads to the slots' things, where no slot says it
    groups: tuple[GroupSummary, ...] = ()  # those nearby that are too large to show
    findings: tuple[Finding, ...] = ()
    budget: int | None = None  # the tokens that it was cut to, if it was too long
    summariser: str | None = None
    labels: tuple[tuple[Term, Term], ...] = ()  # of the things, classes and properties that it mentions
    senders: tuple[tuple[Term, Term], ...] = ()  # for each belief that came by message, the agent that sent it
    zone: str = "UTC"  # in which times are told
    verbatim: bool = False  # told term for term, and not in sentences

    # These are not recorded.
    watched: tuple[Term, ...] = field(default=(), compare=False)  # see `watch_keys`
    shows_all: bool = field(default=True, compare=False)  # of what eng:show matched
    reserve: Workspace | None = field(default=None, compare=False)  # more beliefs, for an embedding model to pick from
    overflow: Overflow | None = field(default=None, compare=False)
    # Returns the workspace cut to about half, if it can be.
    smaller: Callable[[], Workspace | None] = field(default=lambda: None, compare=False)

    @property
    def beliefs(self) -> tuple[Term, ...]:
        """Every belief that is shown."""
        return tuple(dict.fromkeys(excerpt.belief for excerpt in self.excerpts if excerpt.belief))

    @property
    def excerpts(self) -> tuple[Excerpt, ...]:
        return (*self.matched, *self.slots, *self.links, *(one for found in self.findings for one in found.excerpts))

    @property
    def citable(self) -> dict[str, Term]:
        """The beliefs that are shown, by the numbers under which they are."""
        return {str(number): belief for number, belief in enumerate(self.beliefs, 1)}

    def wording(self, prefixes: Mapping[str, str]) -> PromptWording:
        kind = VerbatimWording if self.verbatim else PromptWording
        return kind(prefixes, zone_named(self.zone), dict(self.labels).get)

    def lines(self, prefixes: Mapping[str, str]) -> list[str]:
        """Return the text for a model, without scores or runners-up."""
        return self.worded(self.wording(prefixes))

    def worded(self, wording: PromptWording) -> list[str]:
        """Return `lines` in the wording of a prompt that names other things too. Each belief is one numbered fact."""
        numbers, senders = {belief: number for number, belief in self.citable.items()}, dict(self.senders)
        urgent = {winner.belief for winner in self.winners if winner.score.urgency > self.urgency}
        lines = []
        for belief, excerpts in _by_belief(self.excerpts).items():
            sender = [f"From {wording.name(senders[belief])}:"] if belief in senders else []
            text = wording.separator.join(excerpt.text(wording) for excerpt in excerpts)
            mark = f"[{numbers[belief]}]" if belief else "-"
            lines.append(" ".join([mark, *["Urgent:"] * (belief in urgent), *sender, text]))
        lines += (f"- {'Urgent: ' * (one.node in urgent)}{sentence(one.line(wording.name))}" for one in self.recalled)
        lines += (f"- Group {number}: {group.text(wording)}" for number, group in enumerate(self.groups, 1))
        for found in self.findings:
            shown = listed(f"[{number}]" for one in found.excerpts if one.belief and (number := numbers[one.belief]))
            lines.append(f"- You looked {found.text(wording)}.{f' See {shown}.' if shown else ''}")
        if self.matched_left_out:
            lines.append(f"(cut: {self.matched_left_out} more statements)")
        if (unseen := self.candidates - len(self.slots)) or self.cut:
            count = ("more than " if self.cut else "") + str(unseen) if unseen else "some"
            lines.append(f"(cut: {count} of the related beliefs not shown)")
        return lines or ["Nothing is believed about it."]

    def to_json(self) -> dict[str, Any]:
        recorded = {part.name for part in fields(self) if part.compare}
        return {
            name: value
            for name, value in asdict(replace(self, overflow=None, reserve=None)).items()
            if name in recorded
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Workspace:
        parts = {name: _tuples(value) for name, value in data.items()}
        for name in ("matched", "slots", "links"):
            parts[name] = tuple(Excerpt(**item) for item in parts.get(name, ()))
        for name in ("winners", "runners_up"):
            parts[name] = tuple(Contender(**{**item, "score": _score(item["score"])}) for item in parts[name])
        parts["recalled"] = tuple(Recollection(**item) for item in parts.get("recalled", ()))
        parts["groups"] = tuple(map(GroupSummary.from_json, parts.get("groups", ())))
        parts["findings"] = tuple(map(_finding, parts.get("findings", ())))
        parts["cut"] |= bool(parts.pop("crowded", ()))  # format 1 only named such groups
        return cls(**parts)


def _by_belief(excerpts: Iterable[Excerpt]) -> dict[Term | None, list[Excerpt]]:
    """Group excerpts by belief, and join those of one belief into one unless a summary stands for either."""
    groups: dict[Term | None, list[Excerpt]] = {}
    for one in excerpts:
        group = groups.setdefault(one.belief, [])
        if group and one.summary is None and group[-1].summary is None:
            last = group.pop()
            statements = tuple(dict.fromkeys(last.statements + one.statements))
            one = replace(
                one, statements=statements, left_out=last.left_out + one.left_out, alike=last.alike + one.alike
            )
        group.append(one)
    return groups


def _finding(parts: Mapping[str, Any]) -> Finding:
    group, excerpts = parts["group"], tuple(Excerpt(**item) for item in parts["excerpts"])
    return Finding(**{**parts, "group": group and GroupSummary.from_json(group), "excerpts": excerpts})


def _tuples(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _tuples(value) for name, value in data.items()}
    return tuple(map(_tuples, data)) if isinstance(data, list | tuple) else data


def _score(parts: Mapping[str, float]) -> Score:
    """Read a stored score. One from before the weights could be set has no activation, and gets the default's."""
    return Score(**parts) if "activation" in parts else gate.score(DEFAULT_ATTENTION, **parts)
