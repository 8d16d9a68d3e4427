"""A belief, and when each of its statements counts."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct, field

from bdi_engine.journal.schema import Origin
from bdi_engine.rdf.patterns.values import identity
from bdi_engine.rdf.terms import Term, Triple

NEVER = datetime.max.replace(tzinfo=UTC)
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_SEARCHED = 16  # statements of a belief, above which they are looked up and not gone through


class State(Struct, frozen=True, gc=False):
    """A `bdi:WorldState`: one load of one source, the effects of one task, or one round of inference."""

    iri: Term
    origin: Origin
    source: str
    source_key: Term  # under which the index lists the source's live beliefs
    sequence: int  # the order of commit; the sources of one command share one
    snapshot: bool = False  # it says all that its source has to say


class Belief(Struct, eq=False, gc=False):
    """Statements about one thing, from one world state, with the times at which they begin and end.

    A statement ends in two ways: its source stops saying it (`until`), or the agent's effects override it. An
    overridden statement does not hold, but is still the source's report, so that repeating it is no news.
    """

    iri: Term
    about: Term
    state: State
    start: datetime
    statements: tuple[Triple, ...]
    given: dict[Triple, Term]  # literals that arrived in another form than the store's
    process: Term = ""  # that began it, if it is recorded
    until: dict[Triple, datetime] = field(default_factory=dict)
    overridden: dict[Triple, datetime] = field(default_factory=dict)
    parts: dict[Triple, list[Term]] = field(default_factory=dict)  # by each statement that they have
    part_count: int = 0
    _values: dict[tuple[Term, Term], dict[Term, None]] | None = None

    @property
    def rank(self) -> tuple[datetime, int]:
        """The sort key by which a later belief wins: start of validity, then order of commit."""
        return self.start, self.state.sequence

    def says(self, statement: Triple) -> bool:
        if len(self.statements) <= _SEARCHED:
            return statement in self.statements
        return statement[2] in self.values(statement[0], statement[1])

    def values(self, subject: Term, predicate: Term) -> Collection[Term]:
        """Return the values that it gives a subject's property, whether or not they have ended."""
        if len(self.statements) <= _SEARCHED:
            return [o for s, p, o in self.statements if p == predicate and s == subject]
        if self._values is None:
            self._values = {}
            for s, p, o in self.statements:
                self._values.setdefault((s, p), {})[o] = None
        return self._values.get((subject, predicate), ())

    def add_part(self, part: Term, statements: Iterable[Triple]) -> None:
        self.part_count += 1
        for statement in statements:
            self.parts.setdefault(statement, []).append(part)

    def parts_with(self, statements: Iterable[Triple]) -> set[Term]:
        """Return the parts that have any of these statements."""
        return {part for statement in statements for part in self.parts.get(statement, ())} if self.parts else set()

    def end(self, statement: Triple) -> datetime:
        """Return when a statement stops holding, or NEVER."""
        until, overridden = self.until.get(statement, NEVER), self.overridden.get(statement, NEVER)
        return until if until <= overridden else overridden

    def last_end(self, statements: Iterable[Triple], *, as_reported: bool = False) -> datetime:
        """Return when the last of these statements ends. With `as_reported`, overrides do not count."""
        last = _EARLIEST
        for statement in statements:
            if statement not in self.until and (as_reported or statement not in self.overridden):
                return NEVER
            last = max(last, self.until[statement] if as_reported else self.end(statement))
        return last

    def cut(self, statements: Iterable[Triple], time: datetime, *, overrides: bool) -> None:
        """End statements at a time, unless they end sooner. What the source no longer says cannot be overridden."""
        ends = self.overridden if overrides else self.until
        for statement in statements:
            if time < ends.get(statement, NEVER) and time < self.until.get(statement, NEVER):
                ends[statement] = time

    def valid(self, statement: Triple, time: datetime) -> bool:
        """Return whether this belief supports a statement at a time."""
        return self.start <= time and (not (self.until or self.overridden) or time < self.end(statement))

    def reports(self, statement: Triple, time: datetime) -> bool:
        """Return whether the source says a statement at a time, even if the agent has overridden it."""
        return self.start <= time < self.until.get(statement, NEVER)

    def is_over(self, statement: Triple, now: datetime) -> bool:
        """Return whether the source neither says a statement now nor ever will by this belief."""
        return statement in self.until and self.until[statement] <= max(now, self.start)

    def as_given(self, statement: Triple) -> Triple:
        """Return a statement with its literal in the form that the source wrote."""
        return (statement[0], statement[1], self.given[statement]) if statement in self.given else statement


@dataclass(frozen=True)
class Held:
    """The part of a belief that holds now."""

    belief: Term
    about: Term
    statements: tuple[Triple, ...]
    source: str
    start: datetime


def belief_to_cite(supports: Iterable[Belief]) -> Belief | None:
    """Return the belief to cite for a statement: the latest, and a reported one before a derived one."""
    return max(supports, key=lambda belief: (belief.state.origin != "inference", belief.rank), default=None)


def prevailing(supports: Iterable[tuple[Term, Belief]]) -> list[Term]:
    """Return the values of a functional property that hold: the latest, and any loaded together with it."""
    supports = list(supports)
    if len(supports) < 2:
        return [value for value, _ in supports]
    latest = max(belief.rank for _, belief in supports)
    whole_files = {b.state.source_key for _, b in supports if b.rank == latest and b.state.snapshot}
    holding = {value for value, b in supports if b.rank == latest or b.state.source_key in whole_files}
    return list({identity(value): value for value in sorted(holding)}.values())
