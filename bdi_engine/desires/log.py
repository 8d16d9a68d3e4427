"""What happened in one run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bdi_engine.definition.model import Goal, Plan
from bdi_engine.desires.desire import Desire, Key
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.terms import Term


class CallMade(NamedTuple):
    """A call of an action, for the run's report."""

    desire: Desire
    name: str
    arguments: dict[str, Term]
    continues_batch: bool


@dataclass
class RunLog:
    """What a run collects for its report. It is not stored."""

    desires: dict[Term, Desire] = field(default_factory=dict)  # those that formed, moved or ended
    plans: dict[Term, Plan] = field(default_factory=dict)  # the last that each took up
    calls: list[CallMade] = field(default_factory=list)
    held_back: dict[tuple[Goal, Key], Desire] = field(default_factory=dict)  # with the desire that went before
    bad_values: dict[BadValue, Goal] = field(default_factory=dict)
    model_faults: dict[Desire, str] = field(default_factory=dict)
    attempted: set[Term] = field(default_factory=set)  # the calls that are not to be made again in this run
    alert: bool = False  # a plan has failed
    warnings: list[tuple[Desire, str]] = field(default_factory=list)
    wrong_answers: list[tuple[Desire, str]] = field(default_factory=list)  # that a late result has belied
    livelocked: dict[Goal, None] = field(default_factory=dict)  # stopped, because they never come to rest
