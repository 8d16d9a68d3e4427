"""The kinds of step that a pattern compiles to. Each takes a row and gives the rows that extend it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.patterns import paths
from bdi_engine.rdf.patterns.block import Block, Inner, Step
from bdi_engine.rdf.patterns.expressions import Evaluator, Notes, Unbound
from bdi_engine.rdf.patterns.scope import (
    Bindings,
    Doubt,
    Frame,
    PartialBindings,
    Row,
    Scope,
    Trail,
    Unknown,
    doubtful,
    without_variables,
)
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.patterns.values import BadValueError, is_bad, is_typed, truth
from bdi_engine.rdf.sparql.tree import Atom, Bind, Element, Inline, Path, is_variable, mentioned, subquery_in
from bdi_engine.rdf.terms import FALSE, TRUE, Triple, canonical


def merge(bindings: Bindings, more: Bindings) -> Bindings | None:
    """Return the union of two sets of bindings, or None if they disagree."""
    merged = {**more, **bindings}
    return merged if more.items() <= merged.items() else None


class Match(Step):
    """A triple pattern."""

    # Given what a scan for subjects finds, this yields those of them that the rest of the group may accept.
    narrow: Callable[["Match", Frame, Bindings, Iterator[Triple]], Iterator[Triple]] | None = None

    def __init__(self, atom: Atom) -> None:
        super().__init__(atom)
        self.certain = self.binds
        self.atom = atom
        self.slots = (atom.subject, atom.predicate if isinstance(atom.predicate, str) else "<>", atom.value)
        self.places = [(place, slot) for place, slot in enumerate(self.slots) if is_variable(slot)]
        self.fixed = [(place, slot) for place, slot in enumerate(self.slots) if not is_variable(slot)]
        self._constants = [None if is_variable(slot) else slot for slot in self.slots]
        self._subject_varies, self._one_property = self._constants[0] is None, self._constants[1] is not None
        # An ill-formed value, such as "True"^^xsd:boolean, may be meant for the one that is asked for.
        self.asks_typed_value = self._one_property and is_typed(atom.value)

    def cost(self, bound: frozenset[str]) -> int:
        subject, _, value = self.slots
        if subject in bound or not is_variable(subject):
            return 2
        return 3 if value in bound else 8 if is_variable(value) else 6

    def unify(self, triple: Sequence[str], bindings: Bindings) -> Bindings | None:
        """Return the bindings extended by a statement's terms, or None if they disagree."""
        extended = dict(bindings)
        for place, variable in self.places:
            if extended.setdefault(variable, triple[place]) != triple[place]:
                return None
        return extended

    def fit(self, triple: Sequence[str], bindings: Bindings) -> Bindings | None:
        """`unify` for a statement that may have ANY in it, which binds nothing."""
        extended = dict(bindings)
        for slot, term in zip(self.slots, triple, strict=True):
            if term not in (ANY, "") and term != (extended.setdefault(slot, term) if is_variable(slot) else slot):
                return None
        return extended

    def known(self, frame: Frame, bindings: Bindings) -> list[str | None]:
        """Return the subject, predicate and value to look up, with None for each that is not yet known."""
        terms = self._constants.copy()
        for place, variable in self.places:
            terms[place] = bindings.get(variable) or frame.hints.get(variable)
        return terms

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        bindings, trail = row
        evaluation = frame.scope.evaluation
        subject, predicate, value = self.slots
        known = bindings.get(subject) if self._subject_varies else subject
        if known and self._one_property and not evaluation.unknown.causes:
            # Nearly every step reads one property of a known subject, so that case takes the short way.
            values = evaluation.world.objects(known, predicate)
            if not values:
                return ()
            if wanted := self._constants[2] or bindings.get(value):
                if wanted in values:
                    return [(bindings, (*trail, (known, predicate, wanted)))]
                return self._doubtful_rows(frame, bindings, trail) if self.asks_typed_value else ()
            if len(values) == 1 and value not in frame.hints:
                [found] = values
                return (({**bindings, value: found}, (*trail, (known, predicate, found))),)
        if self.asks_typed_value or evaluation.unknown.causes:
            return chain(self._search(frame, bindings, trail), self._doubtful_rows(frame, bindings, trail))
        return self._search(frame, bindings, trail)

    def _search(self, frame: Frame, bindings: Bindings, trail: Trail) -> Iterator[Row]:
        found = frame.scope.evaluation.world.match(*(known := self.known(frame, bindings)))
        if known[0] is None and self.narrow and frame.scope.narrows:
            found = self.narrow(self, frame, bindings, found)
        for triple in found:
            if (extended := self.unify(triple, bindings)) is not None:
                yield extended, (*trail, triple)

    def _doubtful_rows(self, frame: Frame, bindings: Bindings, trail: Trail) -> Iterator[Row]:
        """Yield the rows that an unknown statement or an ill-formed value would give."""
        scope, world = frame.scope, frame.scope.evaluation.world
        subject, predicate, _ = asked = self.known(frame, bindings)
        for triple in scope.evaluation.unknown.match(*asked) if scope.evaluation.unknown.causes else ():
            # One that is true in some other way has given its row already.
            filled = [wanted or ANY if term == ANY else term for term, wanted in zip(triple, asked, strict=True)]
            if (extended := self.fit(triple, bindings)) is not None and not any(world.match(*filled)):
                yield extended, (*trail, self._doubt(scope, triple, extended))
        if not self.asks_typed_value:
            return
        for owner in [subject] if subject else list(scope.evaluation.unknown.ill_formed.get(self.slots[1], ())):
            for triple in world.match(owner, predicate, None):
                if is_bad(triple[2]) and self.slots[2] not in world.objects(*triple[:2]):
                    yield bindings | dict.fromkeys(self.binds, triple[0]), (*trail, triple, Doubt(triple[2:]))

    def _doubt(self, scope: Scope, statement: Triple, bindings: Bindings) -> Doubt:
        scope.has_doubts = True
        return Doubt((), self.binds.difference(bindings), statement, scope.evaluation.unknown.causes[statement])


class PathMatch(Match):
    """A triple pattern whose predicate is a property path."""

    def __init__(self, atom: Atom, path: Path) -> None:
        super().__init__(atom)
        self.path = path

    def apply(self, frame: Frame, row: Row) -> Iterator[Row]:
        bindings, trail = row
        evaluation, reached = frame.scope.evaluation, set()
        for ends, way in self._walks(evaluation.world, frame, bindings):
            if (extended := self.unify(ends, bindings)) is not None:
                reached.add(ends)
                yield extended, trail + way
        unknown = evaluation.unknown
        if unknown.causes and any(unknown.match(None, name, None) for name, _ in paths.links(self.path)):
            for ends, way in self._walks(evaluation.possible, frame, bindings):
                if ends not in reached and (extended := self.fit(ends, bindings)) is not None:
                    marked = (self._doubt(frame.scope, s, extended) if s in unknown.causes else s for s in way)
                    yield extended, (*trail, *marked)

    def _walks(
        self, world: Statements, frame: Frame, bindings: Bindings
    ) -> Iterator[tuple[Triple, tuple[Triple, ...]]]:
        subject, _, value = self.known(frame, bindings)
        forwards = subject is not None or value is None
        for start in [known] if (known := subject or value) else paths.starts(world, self.path):
            for end, way in paths.follow(world, self.path, start, forwards):
                ends = (start, "", end) if forwards else (end, "", start)
                if value is None or ends[2] in (value, ANY):
                    yield ends, way


class FilterStep(Step):
    """`FILTER`. A row that it cannot judge goes on, marked, and is reported only if all the rest accepts it."""

    is_filter = True
    condition: Evaluator

    def cost(self, bound: frozenset[str]) -> int:
        return 0

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        scope = frame.scope
        notes: Notes = []
        try:
            verdict = self.condition(scope, PartialBindings(row) if scope.has_doubts else row[0], notes)
            if verdict is not TRUE and (verdict is FALSE or not truth(verdict)):
                return ()
        except BadValueError as error:
            notes += scope.doubt(error)
        except Unbound:
            return ()
        return ((row[0], (*row[1], *notes)) if notes else row,)


class BindStep(Step):
    """`BIND`. A variable that already has a value keeps it, so the step then tests for equality."""

    ordered = True
    expression: Evaluator

    def __init__(self, bind: Bind, *, may_fail: bool) -> None:
        super().__init__(bind)
        self.variable, self.needs = bind.variable, frozenset(mentioned(bind.expression))
        self._may_fail = may_fail

    def cost(self, bound: frozenset[str]) -> int:
        return 1

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        (bindings, trail), scope = row, frame.scope
        notes: Notes = []
        try:
            value = self.expression(scope, PartialBindings(row) if scope.has_doubts else bindings, notes)
        except BadValueError as error:
            if self._may_fail and not isinstance(error, Unknown):
                return (row,)
            return ((bindings, (*trail, *notes, *scope.doubt(error, self.variable))),)
        except Unbound:
            return (row,)
        if (bindings.get(self.variable) or frame.hints.get(self.variable, value)) != value:
            return ()
        return (({**bindings, self.variable: value}, (*trail, *notes)),)


class ValuesStep(Step):
    """`VALUES`."""

    def __init__(self, inline: Inline) -> None:
        super().__init__(inline)
        self._rows = [
            {variable: canonical(cell) for variable, cell in zip(inline.variables, cells, strict=True) if cell}
            for cells in inline.rows
        ]
        self.certain = self.binds.intersection(*self._rows)

    def cost(self, bound: frozenset[str]) -> int:
        return 3

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        return [(merged, row[1]) for values in self._rows if (merged := merge(row[0], values)) is not None]


class UnionStep(Step):
    """A nested group, or `UNION`."""

    def __init__(self, element: Element, blocks: list[Block]) -> None:
        super().__init__(element)
        self.certain = frozenset.intersection(*(block.certain for block in blocks))
        self.inner = [Inner(block, True, block.binds) for block in blocks]

    def cost(self, bound: frozenset[str]) -> float:
        own = super().cost(bound)
        return min(own, self.inner[0].block.steps[0].cost(bound)) if subquery_in(self.element) else own

    def apply(self, frame: Frame, row: Row) -> Iterator[Row]:
        within = Frame(frame.scope, frame.given, {**frame.hints, **row[0]})
        for inner in self.inner:
            yield from joined(row, inner.block.solve(within))


def joined(row: Row, others: Iterable[Row]) -> Iterator[Row]:
    """Yield the row merged with each of the others that agrees with it."""
    for bindings, trail in others:
        if (merged := merge(row[0], bindings)) is not None:
            yield merged, row[1] + trail


class OptionalStep(Step):
    """`OPTIONAL`. Its own filters see the outer row too."""

    ordered = True

    def __init__(self, element: Element, block: Block) -> None:
        super().__init__(element)
        self._block = block
        self.inner = [Inner(block, None, None)]

    def cost(self, bound: frozenset[str]) -> int:
        return 5

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        if self.reads_unknown(frame.scope, row):
            return ((row[0], (*row[1], Doubt((), self.binds))),)
        rows = list(joined(row, self._block.solve(Frame(frame.scope, frame.given, row[0]), outer=row[0])))
        if rows and all(doubtful(trail[len(row[1]) :]) for _, trail in rows):
            # It may also be that nothing matches.
            rows.append((row[0], row[1] + without_variables(rows[0][1][len(row[1]) :])))
        return rows or (row,)


class MinusStep(Step):
    """`MINUS`."""

    ordered = True

    def __init__(self, element: Element, block: Block) -> None:
        super().__init__(element)
        self._block = block
        self.inner = [Inner(block, False, None)]

    def cost(self, bound: frozenset[str]) -> int:
        return 1

    def obstacles(self, frame: Frame, row: Row) -> Iterator[Row]:
        """Yield the inner solutions that remove this row."""
        shared = self._block.binds.intersection(row[0])
        for other in self._block.solve(Frame(frame.scope, frame.given, row[0])) if shared else ():
            if not shared.isdisjoint(other[0]) and merge(row[0], other[0]) is not None:
                yield other

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        for _, trail in () if self.reads_unknown(frame.scope, row) else self.obstacles(frame, row):
            if not doubtful(trail):
                return ()
            row = (row[0], row[1] + without_variables(trail))
        return (row,)
