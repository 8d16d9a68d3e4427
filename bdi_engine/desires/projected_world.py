"""The world as it will be if the desires that hold reservations complete their plans."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC
from decimal import Decimal
from typing import Literal, TypeAlias

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.desires.reservations import ANY, Lookup, Rank, Reservations, rank_of
from bdi_engine.journal.schema import ReservationRow
from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.patterns.values import operate, term_of
from bdi_engine.rdf.terms import Term, Triple

# Some of them may fail. So a limit must also hold if only what lessens comes about, or only what adds.
Side: TypeAlias = Literal["both", "less", "more"]


class ProjectedWorld(Layer):
    """A view of `world` with reservations applied: for each property, those that rank before its cutoff.

    `ignored` has those of the asking desire, and of the desires that it works with.
    """

    def __init__(
        self,
        world: Statements,
        reservations: Reservations,
        cutoffs: Mapping[Term, Rank],
        ignored: Collection[ReservationRow],
        side: Side = "both",
    ) -> None:
        self._world, self._reservations, self.cutoffs = world, reservations, cutoffs
        self._ignored, self._side = ignored, side
        self.met: dict[Lookup, None] = {}  # the lookups whose answers a reservation has changed
        self.sides: set[Side] = set()  # in which directions
        self.unknown: dict[Lookup, None] = {}  # those whose answers are to change in a way that nobody knows yet

    def other(self, side: Side, world: Statements | None = None) -> "ProjectedWorld":
        """Return a view of another side, perhaps over another world, that shares this one's notes of what it met."""
        view = ProjectedWorld(world or self._world, self._reservations, self.cutoffs, self._ignored, side)
        view.met, view.sides, view.unknown = self.met, self.sides, self.unknown
        return view

    def rows(self, lookup: Lookup, *, but_differences: bool = False) -> Iterator[ReservationRow]:
        """Yield the reservations that count, of those that a lookup finds."""
        if lookup[1] in self.cutoffs and (ranked := self._reservations.find(lookup)):
            rows = ranked.before(self.cutoffs[lookup[1]], but_differences=but_differences)
            yield from (row for row in rows if row not in self._ignored)

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        self._note_unknown((subject, predicate, None), (ANY, predicate, None))
        return self._values(subject, predicate, (subject, predicate, None))

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if predicate is None:
            yield from (one for one in self._world.match(subject, None, value) if one[1] not in self.cutoffs)
            yield from (one for each in self.cutoffs for one in self.match(subject, each, value))
        elif predicate not in self.cutoffs:
            yield from self._world.match(subject, predicate, value)
        elif subject:
            yield from ((subject, predicate, one) for one in self.objects(subject, predicate) if value in (None, one))
        else:
            lookup, seen = (None, predicate, value), set[Term]()
            self._note_unknown(lookup, (None, predicate, ANY))
            for subjects in ((one[0] for one in self._world.match(*lookup)), (r.subject for r in self.rows(lookup))):
                for each in subjects:
                    if each not in seen:
                        seen.add(each)
                        values = self._values(each, predicate, lookup)
                        yield from ((each, predicate, one) for one in values if value in (None, one))

    def changes(self, predicates: Iterable[Term]) -> tuple[list[Triple], set[Triple]]:
        """Return the statements of these properties that this view adds to the world, and those that it removes."""
        added, removed = list[Triple](), set[Triple]()
        for predicate in predicates:
            self._note_unknown(lookup := (None, predicate, None))
            for subject in dict.fromkeys(row.subject for row in self.rows(lookup)):
                now, then = self._world.objects(subject, predicate), self._values(subject, predicate, lookup)
                added += ((subject, predicate, value) for value in then if value not in now)
                removed.update((subject, predicate, value) for value in now if value not in then)
        return added, removed

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]] | None:
        # A copy does the looking, since only what a pattern reads may count as met.
        copy = ProjectedWorld(self._world, self._reservations, self.cutoffs, self._ignored, self._side)
        added, removed = copy.changes(name for name in predicates if name in self.cutoffs)
        self.sides |= copy.sides
        return None if copy.unknown else (self._world, [*added, *removed])

    def _note_unknown(self, *lookups: Lookup) -> None:
        for lookup in lookups:
            if (cutoff := self.cutoffs.get(lookup[1])) and (ranked := self._reservations.find(lookup)):
                first = next((row for row in ranked.unknown if row not in self._ignored), None)
                if first and rank_of(first) < cutoff:
                    self.unknown[lookup] = None

    def _values(self, subject: Term, predicate: Term, asked: Lookup) -> Collection[Term]:
        now, slot = self._world.objects(subject, predicate), (subject, predicate, None)
        if predicate not in self.cutoffs or not (ranked := self._reservations.find(slot)):
            return now
        cutoff, values = self.cutoffs[predicate], dict.fromkeys(now)
        rows = [row for row in ranked.statements if rank_of(row) < cutoff and row not in self._ignored]
        for row in rows:
            if row.kind == "set":
                values = {}
            elif row.kind == "remove" and self._takes("less"):
                values.pop(row.value, None)
        values |= {row.value: None for row in rows if row.kind == "set" or (row.kind == "add" and self._takes("more"))}
        less, more = ranked.sums_before(cutoff)
        for row in self._ignored:
            if (row.kind, row.subject, row.predicate) == ("difference", subject, predicate) and rank_of(row) < cutoff:
                step = amount(row.value) or Decimal(0)
                less, more = (less - step, more) if step < 0 else (less, more - step)
        if total := sum(part for part, side in ((less, "less"), (more, "more")) if part and self._takes(side)):
            difference = term_of(int(total) if total == int(total) else total)
            values = {v if amount(v) is None else operate("+", v, difference, UTC): None for v in values}
        if values.keys() != set(now):
            # A lookup by value does not find the reservation that replaces that value.
            self.met[asked if asked[2] is None or any(row.value == asked[2] for row in rows) else slot] = None
        return values

    def _takes(self, side: str) -> bool:
        """Note that a reservation goes in this direction, and return whether this view has those."""
        self.sides.add("less" if side == "less" else "more")
        return self._side in ("both", side)
