"""The state of one evaluation of a pattern: its inputs, its rows, and the doubts and alarms that it gathers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from typing import Any, TypeAlias

from msgspec import Struct

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns.member_statements import MemberStatements
from bdi_engine.rdf.patterns.own_functions import Functions, not_called
from bdi_engine.rdf.patterns.unknown import Cause, PossibleStatements, UnknownStatements
from bdi_engine.rdf.patterns.values import BadValueError, term_of, with_fixed_offset
from bdi_engine.rdf.patterns.view_cache import ViewCache
from bdi_engine.rdf.terms import Term, Triple, canonical

Bindings: TypeAlias = dict[str, Term]

EVERY_ROW: Bindings = {}  # in an alarm that concerns the whole pattern, whatever it was asked about


@dataclass(frozen=True)
class Doubt:
    """Marks a row that could not be judged, because it met values that could not be used, or an unknown statement."""

    terms: tuple[Term, ...] = ()
    variables: frozenset[str] = frozenset()  # left unbound, though they may well have a value
    statement: Triple | None = None
    causes: tuple[Cause, ...] = ()  # of that statement


@dataclass(frozen=True, eq=False)
class Members:
    """Stands in a trail for all that the members of a large group matched."""

    name: tuple[str, ...]  # the same for this group at all times
    predicates: frozenset[Term]
    evaluation: "EvaluationContext"  # in which it was found
    latest: MemberStatements  # good until the next evaluation
    find: Callable[["EvaluationContext"], MemberStatements]

    @property
    def statements(self) -> list[Triple]:
        return sorted(self.find(self.evaluation))

    def matching(self, subject: Term | None, predicate: Term | None) -> list[Triple]:
        """Return its statements that have a subject and a property. None stands for any."""
        if predicate and predicate not in self.predicates:
            return []
        own = self.find(self.evaluation)
        found = self.evaluation.world.match(subject, predicate, None) if subject else own
        return sorted(one for one in found if one in own and predicate in (None, one[1]))


Trail: TypeAlias = tuple[Triple | Doubt | Members, ...]  # the statements that a row matched
Row: TypeAlias = tuple[Bindings, Trail]


def doubtful(trail: Trail) -> bool:
    """Return whether a row with this trail could not be judged."""
    return Doubt in map(type, trail)


def in_full(trail: Trail) -> Trail:
    """Return a trail with the statements of its large groups in their place."""
    return tuple(part for entry in trail for part in (entry.statements if isinstance(entry, Members) else (entry,)))


def unknown_variables(row: Row) -> set[str]:
    """Return the variables that a row lacks because their values could not be computed."""
    return {name for entry in row[1] if isinstance(entry, Doubt) for name in entry.variables if name not in row[0]}


def without_variables(trail: Trail) -> Trail:
    """Return an inner group's trail, for a row that takes none of that group's variables."""
    return tuple(replace(entry, variables=frozenset()) if isinstance(entry, Doubt) else entry for entry in trail)


class Unknown(BadValueError):
    """An expression depends on something that is not known. Unlike other errors, COALESCE and BOUND pass it on."""

    def __init__(self, trail: Trail = ()) -> None:
        super().__init__()
        self.trail = trail


class PartialBindings(dict[str, Term]):
    """A row's bindings. Reading a variable whose value is not known raises Unknown."""

    def __init__(self, row: Row) -> None:
        super().__init__(row[0])
        self.unknown = unknown_variables(row)

    def __missing__(self, name: str) -> Term:
        raise Unknown() if name in self.unknown else KeyError(name)


class EvaluationContext:
    """The statements and the time that patterns are evaluated against.

    With `views`, large groups are kept up between evaluations, and appear in trails as `Members`.
    """

    def __init__(
        self,
        world: Statements,
        now: datetime,
        zone: tzinfo,
        unknown: UnknownStatements | None = None,
        functions: Functions = not_called,
        views: ViewCache | None = None,
    ) -> None:
        self.world, self.views = world, views
        self.unknown = unknown or UnknownStatements()
        self.functions = functions
        self.now = now
        self.zone = zone
        self.time_left = datetime.max.replace(tzinfo=now.tzinfo) - now
        self.now_term = canonical(term_of(with_fixed_offset(now.astimezone(zone))))

    def over(self, world: Statements) -> "EvaluationContext":
        """Return a copy that reads other statements."""
        other = object.__new__(EvaluationContext)
        vars(other).update(vars(self), world=world)
        return other

    def at(self, now: datetime) -> "EvaluationContext":
        """Return a copy for another time."""
        return EvaluationContext(self.world, now, self.zone, self.unknown, self.functions, self.views)

    @property
    def possible(self) -> Statements:
        """The true statements together with the unknown ones."""
        return PossibleStatements(self.world, self.unknown) if self.unknown.causes else self.world


class Scope:
    """The mutable state of one evaluation: the current row, its alarms, and the answers of its subqueries."""

    __slots__ = ("alarms", "evaluation", "has_doubts", "has_members", "memo", "narrows", "row", "width")

    def __init__(self, evaluation: EvaluationContext, *, narrows: bool = True) -> None:
        self.evaluation = evaluation
        self.narrows = narrows  # whether a scan may skip rows that a later step would reject
        self.has_members = False  # whether any trail has `Members`
        self.has_doubts = False  # until then, no row needs searching for unknown variables
        self.row: Row = ({}, ())  # the outermost row being worked on
        self.width = 1  # the most rows that an outermost step has been given
        self.alarms: list[tuple[datetime, Bindings]] = []
        self.memo: dict[Any, list[Row]] = {}

    def doubt(self, error: BadValueError, *variables: str) -> Trail:
        """Return what a row's trail gains from an error that leaves these variables without a value."""
        self.has_doubts = True
        return (*(error.trail if isinstance(error, Unknown) else ()), Doubt(error.terms, frozenset(variables)))

    def wake_after(self, wait: timedelta = timedelta()) -> None:
        """Set an alarm, because after this long time alone may change whether the current row matches."""
        if wait < self.evaluation.time_left:
            self.alarms.append((self.evaluation.now + max(wait, timedelta.resolution), self.row[0]))


class Frame(Struct):
    """What a group is evaluated with.

    `given` variables are constants at every depth. `hints` only skip solutions that disagree with them.
    """

    scope: Scope
    given: Bindings
    hints: Bindings
