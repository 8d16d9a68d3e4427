"""Lets a long scan for subjects skip those that the rest of its group would reject.

The scan goes in step with every other way to list the same subjects, and ends with the shortest. Those ways are the
other triple patterns about them whose values are known, and the *ranges* that comparisons allow in an index.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any, TypeAlias

from bdi_engine.rdf.byte_keys import ordered_key
from bdi_engine.rdf.patterns import views
from bdi_engine.rdf.patterns.block import Block, Link, Step
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound, is_plain_function, slope
from bdi_engine.rdf.patterns.scope import Bindings, Frame, Row, Scope, doubtful
from bdi_engine.rdf.patterns.sorted_rows import Place, SortedRows
from bdi_engine.rdf.patterns.steps import BindStep, Match, OptionalStep
from bdi_engine.rdf.patterns.values import BadValueError, as_double, is_bad, kind_of, value_of
from bdi_engine.rdf.sorted_map import END
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Call,
    Exists,
    Expression,
    Filter,
    Group,
    conjuncts,
    has_exists,
    is_variable,
    mentioned,
    substituted,
    uses_now,
    walk,
)
from bdi_engine.rdf.terms import XSD, Term, Triple, is_literal

_Bound: TypeAlias = Callable[[Frame, Bindings], Term | None]
_Key: TypeAlias = tuple[bytes, Any]  # a kind of value, and a value of that kind

_FEW = 8  # subjects, which are scanned before anything else is tried. Each turn then takes twice as many.
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "SAMETERM": "="}
_NUMBER, _TIME, _TEXT, _THING = b"0", b"1", b"2", b"3"
_ZONES_APART = 2 * 86_400  # seconds; two dates compare by their days, whatever their zones


@dataclass(eq=False)
class Range:
    """A test that some `value` of a subject must pass: `value operator bound`."""

    variable: str  # the subject
    atoms: tuple[Atom, ...]  # that give the value's variables
    value: Expression
    operator: str
    needs: frozenset[str]  # the variables that the bound is worked out from
    bound: _Bound
    step: Step  # that makes the test
    is_fixed: bool  # the bound depends on those variables alone
    index_for: Callable[["Range", Atom], views.ViewDefinition[SortedRows]]

    def subjects(self, frame: Frame, known: Bindings, index: SortedRows) -> Iterator[Term] | None:
        """Return the subjects in an index that may pass, or whose value cannot be judged. None if all may."""
        if (term := self.bound(frame, known)) is None or (key := _key_of(term, frame.scope)) is None:
            return None
        (kind, low), high, entries = key, key[1], index.sorted
        if kind == _THING and self.operator != "=":
            return None
        if term.endswith(XSD.date):
            low, high = low - _ZONES_APART, high + _ZONES_APART
        start = kind if "<" in self.operator else kind + ordered_key(low)
        stop = (kind if ">" in self.operator else kind + ordered_key(high)) + END
        found = chain(entries.items(start, stop), entries.items(high=kind), entries.items(kind + END))
        return (row[self.variable] for row in chain((row.bindings for _, row in found), index.unsorted.values()))

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        """As a `Link`, extend a row by each subject that may pass."""
        index = self.index_for(self, self.atoms[0]).collect(Frame(frame.scope, {}, {}))
        subjects = self.subjects(frame, row[0], index)
        return [row] if subjects is None else [({**row[0], self.variable: one}, row[1]) for one in set(subjects)]


class Narrowing:
    """The ways to narrow the scans of one group. They are worked out when a scan first turns out to be long."""

    def __init__(
        self,
        block: Block,
        compile_group: Callable[[Group], Block],
        compile_expression: Callable[[Expression], Evaluator],
        slopes: dict[str, int],
    ) -> None:
        self._block, self._compile_group, self._compile, self._slopes = block, compile_group, compile_expression, slopes
        self._matches = [step for step in block.steps if type(step) is Match and _is_about_a_variable(step.atom)]
        self._outer: tuple[Narrowing, Step] | None = None  # the group and step whose row its filters see
        self._indexes: dict[tuple[Range, Atom], views.ViewDefinition[SortedRows]] = {}

    def attach(self) -> None:
        self._block.lookahead = self
        for match in self._matches:
            match.narrow = self._narrow
        for step in self._block.steps:
            for inner in step.inner:
                if (inner.sees_row or isinstance(step, OptionalStep)) and isinstance(inner.block.lookahead, Narrowing):
                    inner.block.lookahead._outer = self, step

    def anticipates(self, scan: Step, later: Step) -> bool:
        if not (isinstance(scan, Match) and scan in self._matches):
            return False
        is_sibling = isinstance(later, Match) and later.slots[0] == scan.slots[0]
        return is_sibling or any(each.variable == scan.slots[0] for each in self._ranges)

    @cached_property
    def links(self) -> Sequence[Link]:
        """Its BINDs and its tests for equality, also with the row that it is inside."""
        ranges = list(self._ranges)
        if self._outer:
            outer, step = self._outer
            seen = outer._block.certain_before(step)
            for test, operator, value, bound in self._comparisons():
                found = outer._ranges_for(value, operator, bound, test)
                ranges += (each for each in found if {each.variable, *mentioned(value)} <= seen)
        usable = (each for each in ranges if each.operator == "=" and each.is_fixed and each.needs)
        return [*(step for step in self._binds if _is_plain(step.element)), *usable]

    def _narrow(self, match: Match, frame: Frame, bindings: Bindings, found: Iterator[Triple]) -> Iterator[Triple]:
        yield from (first := list(islice(found, _FEW)))
        if len(first) < _FEW:
            return
        seen, world, (_, predicate, value) = set(first), frame.scope.evaluation.world, match.known(frame, bindings)
        lists = (*self._siblings(match, frame, bindings), *self._in_ranges(match, frame, bindings, build=False))
        others: list[tuple[list[Term], Iterator[Term]]] = [([], each) for each in lists]

        def unseen(statements: Iterable[Triple]) -> Iterator[Triple]:
            for statement in statements:
                if statement not in seen:
                    seen.add(statement)
                    yield statement

        for turn in count():
            size = _FEW << turn
            if size == views.LARGE:
                others += (([], each) for each in self._in_ranges(match, frame, bindings, build=True))
            is_done = False
            for listed, other in others:  # all of them, so that the row that gets furthest is likely to be among these
                listed += (more := list(islice(other, size)))
                # The start of any list is a likely place for a match, if one is all that is needed.
                subjects = listed if len(more) < size else more[:_FEW] if len(listed) == size else ()
                yield from unseen(one for subject in subjects for one in world.match(subject, predicate, value))
                is_done |= len(more) < size
            if is_done:
                return
            yield from unseen(own := list(islice(found, size)))
            if len(own) < size:
                return

    def _siblings(self, match: Match, frame: Frame, bindings: Bindings) -> Iterator[Iterator[Term]]:
        """Yield the subjects that each other triple pattern with a known value allows."""
        evaluation = frame.scope.evaluation
        for other in self._matches:
            _, predicate, value = other.known(frame, bindings)
            if other is not match and other.slots[0] == match.slots[0] and predicate and value:
                may_doubt = other.asks_typed_value and evaluation.unknown.ill_formed.get(predicate)
                if not (may_doubt or evaluation.unknown.concerns([predicate])):
                    yield map(itemgetter(0), evaluation.world.match(None, predicate, value))

    def _in_ranges(self, match: Match, frame: Frame, bindings: Bindings, *, build: bool) -> Iterator[Iterator[Term]]:
        """Yield the subjects that each range allows, if it has an index. With `build`, if it has earned one now."""
        if not frame.scope.evaluation.views:
            return
        sees_hints = self._outer and isinstance(self._outer[1], OptionalStep)
        known = {name: term for name, term in frame.hints.items() if sees_hints or name in self._block.certain}
        known |= bindings
        value = match.slots[2]
        within = Frame(frame.scope, {}, {value: known[value]} if value in known else {})
        for each in self._ranges:
            values = frame.hints | known if isinstance(each.step, BindStep) else known
            if each.variable != match.slots[0] or not each.needs <= values.keys():
                continue
            definition = self._index_for(each, match.atom)
            if frame.scope.evaluation.unknown.concerns(definition.predicates):
                continue
            index = definition.kept(within)
            if build:
                index = definition.collect(within) if not index and definition.is_asked_again(within) else None
            if index and (subjects := each.subjects(frame, values, index)):
                yield subjects

    def _index_for(self, test: Range, scanned: Atom) -> views.ViewDefinition[SortedRows]:
        """Return the view of the subjects that a triple pattern finds, in the order of a range's value."""
        if (test, scanned) not in self._indexes:
            group = Group(tuple(dict.fromkeys((scanned, *test.atoms))))
            self._indexes[test, scanned] = self._sorted(group, test.value)
        return self._indexes[test, scanned]

    def _sorted(self, group: Group, value: Expression) -> views.ViewDefinition[SortedRows]:
        rows = partial(SortedRows, partial(_place_in, self._compile(value)))
        return views.ViewDefinition(self._compile_group(group), [group, value], rows, "range")

    @cached_property
    def _binds(self) -> list[BindStep]:
        """The BINDs whose variables all have their values from triple patterns or BINDs before them."""
        found: list[BindStep] = []
        for step in self._block.steps:
            known = {*self._block.certain_before(step), *(earlier.variable for earlier in found)}
            found += [step] if isinstance(step, BindStep) and step.needs <= known else []
        return found

    @cached_property
    def _definitions(self) -> dict[str, Expression]:
        """The expression for each variable that only a BIND gives, with those before it written out."""
        found: dict[str, Expression] = {}
        for step in self._binds:
            assert isinstance(step.element, Bind)
            if sum(step.variable in other.binds for other in self._block.steps) == 1:
                found[step.variable] = substituted(step.element.expression, found)
        return found

    @cached_property
    def _ranges(self) -> list[Range]:
        found = [
            each for step, *test in self._comparisons() for each in self._ranges_for(test[1], test[0], test[2], step)
        ]
        for step in self._block.steps:
            if step in self._binds and isinstance(step.element, Bind):
                found += self._ranges_for(step.element.expression, "=", step.element.variable, step)
            for part in conjuncts(step.element.condition) if isinstance(step.element, Filter) else ():
                found += self._ranges_of_extremes(part.group, step) if isinstance(part, Exists) and part.negated else ()
        return found

    def _comparisons(self) -> Iterator[tuple[Step, Any, Any, Any]]:
        """Yield each comparison that every row must pass, both ways round: its step, operator and operands."""
        for step in self._block.steps:
            for part in conjuncts(step.element.condition) if isinstance(step.element, Filter) else ():
                yield from ((step, *each) for each in _both_ways(part))

    def _ranges_for(self, value: Expression, operator: str, bound: Expression, step: Step) -> Iterator[Range]:
        match value := substituted(value, self._definitions):
            case Call("-", (Call("NOW") as now, time)) if isinstance(bound, str) and bound.endswith(
                XSD.dayTimeDuration
            ):
                value, operator, bound = time, _MIRRORED[operator], Call("-", (now, bound))
        moves = slope(bound, self._slopes)
        # What a moving bound leaves out has no alarm, so it must never come back in.
        if not has_exists(bound) and _calls_are_plain(bound) and (not moves or (moves == 1 and ">" in operator)):
            evaluate, is_fixed = partial(_value_or_none, self._compile(bound)), not uses_now(bound)
            yield from self._ranges_within(value, operator, frozenset(mentioned(bound)), evaluate, step, is_fixed)

    def _ranges_of_extremes(self, group: Group, step: Step) -> Iterator[Range]:
        """Yield the range that "there is no later one" allows: from the greatest value that the group finds."""
        for test in (element for element in group.elements if isinstance(element, Filter)):
            rest = Group(tuple(element for element in group.elements if element is not test))
            for operator, inner, outer in _both_ways(test.condition):
                if operator == "=" or not (isinstance(inner, str) and isinstance(outer, str)):
                    continue
                if outer not in mentioned(rest) and inner not in self._block.binds and is_variable(inner):
                    needs = frozenset(mentioned(rest) & self._block.binds)
                    extreme = partial(_extreme, self._sorted(rest, inner), inner, ">" in operator)
                    yield from self._ranges_within(outer, operator, needs, extreme, step, False)

    def _ranges_within(
        self, value: Expression, operator: str, needs: frozenset[str], bound: _Bound, step: Step, is_fixed: bool
    ) -> Iterator[Range]:
        """Yield a range for each subject whose own properties give all of a value's variables."""
        names = mentioned(value)
        if not (names and names.isdisjoint(needs) and _is_plain(value)):
            return
        for subject in dict.fromkeys(match.atom.subject for match in self._matches):
            atoms = {match.atom.value: match.atom for match in self._matches if match.atom.subject == subject}
            if names - {subject} <= atoms.keys() and subject not in needs:
                own = tuple(atoms[name] for name in sorted(names - {subject})) or (*atoms.values(),)[:1]
                yield Range(subject, own, value, operator, needs, bound, step, is_fixed, self._index_for)


def _is_about_a_variable(atom: Atom) -> bool:
    return is_variable(atom.subject) and not is_variable(str(atom.predicate)) and atom.subject != atom.value


def _calls_are_plain(node: Expression | Bind) -> bool:
    return all(is_plain_function(part.name) for part in walk(node) if isinstance(part, Call))


def _is_plain(node: Any) -> bool:
    """Return whether an expression's value depends on those of its variables alone, and needs them all."""
    names = {part.name for part in walk(node) if isinstance(part, Call)}
    return _calls_are_plain(node) and not has_exists(node) and names.isdisjoint(("NOW", "BOUND", "COALESCE"))


def _both_ways(condition: Expression) -> list[tuple[str, Expression, Expression]]:
    match condition:
        case Call(name, (left, right)) if name in _MIRRORED:
            return [(_MIRRORED[_MIRRORED[name]], left, right), (_MIRRORED[name], right, left)]
    return []


def _value_or_none(evaluator: Evaluator, frame: Frame, bindings: Bindings) -> Term | None:
    try:
        return evaluator(frame.scope, bindings, [])
    except (Unbound, BadValueError):
        return None


def _extreme(
    definition: views.ViewDefinition[SortedRows], name: str, is_last: bool, frame: Frame, bindings: Bindings
) -> Term | None:
    if name in bindings:
        return None
    row = definition.collect(Frame(frame.scope, bindings, {})).sorted.first(reverse=is_last)
    return row.bindings[name] if row else None


def _place_in(evaluator: Evaluator, scope: Scope, row: Row) -> Place | None:
    term = None if doubtful(row[1]) else _value_or_none(evaluator, Frame(scope, {}, {}), row[0])
    return Place(key[0], ordered_key(key[1])) if term and (key := _key_of(term, scope)) else None


def _key_of(term: Term, scope: Scope) -> _Key | None:
    """Return a key that is in the same order as the values of a kind, though close ones may share it."""
    value = value_of(term, scope.evaluation.zone)
    if kind_of(value) == "number" and not is_bad(term):
        return _NUMBER, as_double(value)
    if isinstance(value, datetime):
        return _TIME, value.timestamp()
    return (_TEXT, value) if isinstance(value, str) else None if is_literal(term) else (_THING, term)
