"""A choice that takes judgement, and the answer to it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

from bdi_engine.attention.workspace import Workspace
from bdi_engine.deliberation.commitments import Commitment
from bdi_engine.deliberation.workspace import digest
from bdi_engine.rdf.terms import Term, local_name

WAIT = "wait"


@dataclass(frozen=True)
class Option:
    """A plan whose context holds, with the values that the context bound."""

    plan: Term
    name: str
    label: str
    comment: str | None = None
    values: dict[str, Term] = field(default_factory=dict)
    promises: dict[Term, str] = field(default_factory=dict)  # the plans that may be promised with it, with their labels


@dataclass(frozen=True)
class Question:
    """All that a model or a person is shown in order to choose a plan."""

    goal_label: str
    things: Sequence[Term]
    guidance: str
    workspace: Workspace
    options: Sequence[Option]
    prefixes: Mapping[str, str]
    trends: Sequence[str] = ()
    commitments: Sequence[Commitment] = ()  # the open ones about its things
    awaited: bool = False  # a conversation awaits an answer about them
    speaks: bool = False  # something uses the answer's speech, constraints and summary
    may_look: bool = False  # closer, in place of waiting

    @property
    def fingerprint(self) -> str:
        """A digest that changes with the candidates, the options or the guidance, and with nothing else."""
        options = [
            (option.plan, option.label, option.comment or "", sorted(option.values.items())) for option in self.options
        ]
        return digest([self.workspace.fingerprint, sorted(options), self.guidance])

    def to_json(self) -> dict[str, Any]:
        """What the record needs, beside the workspace and the things, to ask it again."""
        return {
            "label": self.goal_label,
            "guidance": self.guidance,
            "options": list(map(asdict, self.options)),
            "trends": self.trends,
            "commitments": [one.iri for one in self.commitments],
            "awaited": self.awaited,
            "speaks": self.speaks,
        }

    @property
    def promisable(self) -> dict[str, Term]:
        """The plans that some option may promise, by name."""
        return {local_name(plan): plan for option in self.options for plan in option.promises}

    @property
    def choices(self) -> dict[str, Option]:
        """The options by name. One that is called `wait`, or like an earlier one, gets a number: `Pay-2`."""
        reserved = {option.name.casefold() for option in self.options}
        taken = {WAIT, ""}
        named = {}
        for option in self.options:
            name = option.name
            if name.casefold() in taken:
                numbered = (f"{option.name}-{number}" for number in count(2))
                name = next(free for free in numbered if free.casefold() not in taken | reserved)
            taken.add(name.casefold())
            named[name] = option
        return named


@dataclass(frozen=True)
class Answer:
    """A model's well-formed answer to a `Question`."""

    choice: Option | None  # None: wait
    reason: str
    cites: tuple[Term, ...] = ()
    confidence: float | None = None  # as it was stated
    summary: str = ""
    speech: str = ""
    constraints: tuple[str, ...] = ()
    promises: tuple[Term, ...] = ()
    look: tuple[str, str] | None = None  # at what and for what it wants to look closer before it chooses
