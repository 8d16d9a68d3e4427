"""A choice that takes judgement, and the answer to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from bdi_engine.deliberation.workspace import Workspace, digest
from bdi_engine.rdf.terms import Term

WAIT = "wait"


@dataclass(frozen=True)
class Option:
    """A plan whose context holds, with the values that the context bound."""

    plan: Term
    name: str
    label: str
    comment: str | None = None
    values: dict[str, Term] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    goal_label: str
    things: Sequence[Term]
    guidance: str
    workspace: Workspace
    options: Sequence[Option]
    prefixes: Mapping[str, str]

    @property
    def fingerprint(self) -> str:
        """Changes with the candidates, the options or the guidance, and with nothing else."""
        options = [
            (option.plan, option.label, option.comment or "", sorted(option.values.items())) for option in self.options
        ]
        return digest([self.workspace.fingerprint, sorted(options), self.guidance])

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
    choice: Option | None  # None: wait
    reason: str
    cites: tuple[Term, ...] = ()
