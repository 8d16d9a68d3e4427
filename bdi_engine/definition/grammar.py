"""The types with which `language.py` and the topics declare the properties of the agent language."""

from enum import Enum, auto
from typing import NamedTuple

from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import BDI, ENG

AGENT, GOAL, PLAN, TASK, RULE = (BDI.Agent, BDI.Goal, BDI.Plan, BDI.Task, ENG.Rule)
TABLE = ENG.Table


class Value(Enum):
    """The kind of value that a property takes."""

    FILE = auto()
    NODE = auto()
    LIST = auto()
    TEXT = auto()
    FLAG = auto()
    NUMBER = auto()
    WHOLE_NUMBER = auto()
    DURATION = auto()
    SCHEDULE = auto()
    VARIABLES = auto()
    URGENCY = auto()
    DEADLINE = auto()
    PATTERN = auto()
    TEMPLATE = auto()
    ORDERING = auto()


class Property(NamedTuple):
    """The declaration of a property: the kinds of node that may have it, and the values that it takes."""

    kinds: tuple[Term, ...]
    value: Value
    many: bool = False
    bounds: tuple[float, float] | None = None  # of a number, both included
    words: tuple[str, ...] = ()  # the only texts that it takes
    needed: bool = False
