"""Extra state of an intention whose goal may be explored, or whose current task has its own variable scope."""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.terms import Term

EXPLORED = "exploring"  # the option of starting afresh with a model


class Copy(TypedDict):
    """What is known of where a model takes the value of an open variable from."""

    sources: list[list[str]]  # each a variable or a thing, then properties; `^` before one that is followed backwards
    seen: list[str]  # a short digest of each value, to count the distinct ones
    sure: bool  # the match with these sources was not chance


class Move(TypedDict):
    """One step of a route or a habit, without the values of any one case."""

    task: Term
    written: NotRequired[bool]  # it is a step of a written plan
    copies: NotRequired[dict[str, Copy]]
    expects: NotRequired[dict[str, list[str]]]  # for some results of its call, each value or sign that it has met


@dataclass
class Turn:
    """The state of the current task, if it has eng:uses, needs approval or belongs to an episode."""

    bindings: Bindings  # the plan's bindings before the task
    has_begun: bool = False
    values: Bindings = field(default_factory=dict)  # what a model gave its open variables
    copies: dict[str, Copy] = field(default_factory=dict)  # where those were to be found
    evidence: dict[str, Any] | None = None  # the `process` of a model's answer, and the statements that it copied from
    rests_on: list[Any] = field(default_factory=list)  # those and the cited ones; it fails if any is gone
    is_chosen: bool = False  # by a model
    is_declined: bool = False  # the model gave up
    approved: dict[str, str] = field(default_factory=dict)  # the proposal's `fingerprint`, and the `word`
    tries: int = 0
    not_before: str | None = None


@dataclass
class Episode:
    """The state of one attempt at a goal that may be explored: its route, its failures and its cost in model calls."""

    start: int  # the number of the last change to the world before it
    route: list[Move]  # one for each task of the plan
    case: list[Term]
    habit: Term | None = None  # the last that it followed
    written: Term | None = None  # the written plan that it began with
    is_draft: bool = False  # its plan grows by a step at a time
    broke_at: int | None = None  # the place of the first step that failed
    causes: list[str] = field(default_factory=list)  # the kind of each failure that broke a plan or a habit
    broken: str | None = None  # the reason, while no step has been found to go on with
    rest: list[Move] = field(default_factory=list)  # of the plan, from the step that failed
    ahead: list[Move] = field(default_factory=list)  # those of them that a model said to go on with
    early: list[int] = field(default_factory=list)  # the places of steps that a model took from among those
    failures: list[dict[str, Any]] = field(default_factory=list)  # each `task`, `reason` and the steps it came `after`
    checked: int = 0  # completed steps whose results have been held against what was expected
    chosen: int = 0  # steps that a model has picked
    calls: int = 0
    tokens: int = 0
    teaches: bool = True
