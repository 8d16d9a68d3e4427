"""What one evaluation of a pattern reads from, and what it leaves behind."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Any, TypeAlias

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.values import term_of, with_fixed_offset
from bdi_engine.rdf.terms import Term, Triple, canonical

Bindings: TypeAlias = dict[str, Term]


@dataclass(frozen=True)
class Doubt:
    """Marks a row that could not be judged, because these values could not be used."""

    terms: tuple[Term, ...]


Trail: TypeAlias = tuple[Triple | Doubt, ...]  # the statements that a row matched
Row: TypeAlias = tuple[Bindings, Trail]


def doubtful(trail: Trail) -> bool:
    return Doubt in map(type, trail)


class Setting:
    """The statements and the time that patterns are evaluated against."""

    def __init__(self, world: Statements, now: datetime, zone: tzinfo) -> None:
        self.world = world
        self.now = now
        self.zone = zone
        self.time_left = datetime.max.replace(tzinfo=now.tzinfo) - now
        self.now_term = canonical(term_of(with_fixed_offset(now.astimezone(zone))))

    def over(self, world: Statements) -> "Setting":
        other = object.__new__(Setting)
        vars(other).update(vars(self), world=world)
        return other


class Scope:
    __slots__ = ("alarms", "memo", "row", "setting")

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.row: Row = ({}, ())  # the outermost row being worked on
        self.alarms: list[tuple[datetime, Bindings]] = []
        self.memo: dict[Any, list[Row]] = {}

    def wake_after(self, wait: timedelta = timedelta()) -> None:
        """Note that time alone may change the current row's fate."""
        if wait < self.setting.time_left:
            self.alarms.append((self.setting.now + max(wait, timedelta.resolution), self.row[0]))


@dataclass(slots=True)
class Frame:
    """`given` variables are constants at every depth. `hints` only skip solutions that disagree with them."""

    scope: Scope
    given: Bindings
    hints: Bindings
