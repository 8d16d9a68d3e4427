"""Subqueries: grouping, aggregates, order and limits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce

from bdi_engine.rdf.patterns.block import Block
from bdi_engine.rdf.patterns.expressions import Evaluator, Unbound
from bdi_engine.rdf.patterns.scope import Bindings, Doubt, Frame, Row, Scope, Trail, doubtful
from bdi_engine.rdf.patterns.steps import Inner, Step, joined
from bdi_engine.rdf.patterns.values import Unusable, compare, operate, sort_key
from bdi_engine.rdf.sparql.tree import Aggregate, Call, Select, walk
from bdi_engine.rdf.terms import Term, integer, is_literal, literal, text_of

SortKeys = Sequence[tuple[Evaluator, bool]]


def ordered(scope: Scope, rows: Iterable[Row], keys: SortKeys) -> list[Row]:
    """A stable sort. Rows whose keys do not compare with each other are all marked as doubtful."""
    result, zone = list(rows), scope.setting.zone
    for key, descending in reversed(keys):
        valued = [_value(scope, key, row) for row in result]
        terms = [term for term, _ in valued if term]
        try:
            for term in terms[1:]:
                _check_comparable(terms[0], term, scope)
        except Unusable as error:
            culprits = tuple(e for term, row in valued if term in error.terms for e in row[1])
            valued = [(term, (row[0], (*row[1], *culprits, Doubt(error.terms)))) for term, row in valued]
        result = [row for _, row in sorted(valued, key=lambda pair: sort_key(pair[0], zone), reverse=descending)]
    return result


def _check_comparable(first: Term, second: Term, scope: Scope) -> None:
    if is_literal(first) and is_literal(second):
        compare("=", first, second, scope.setting.zone)


def _value(scope: Scope, evaluator: Evaluator, row: Row) -> tuple[Term | None, Row]:
    try:
        return evaluator(scope, row[0], []), row
    except Unusable as error:
        return None, (row[0], (*row[1], Doubt(error.terms)))
    except Unbound:
        return None, row


@dataclass
class Modifiers:
    """A subquery's clauses, compiled. Each aggregate has been given a variable of its own."""

    keys: list[tuple[str, Evaluator]] = field(default_factory=list)
    aggregates: list[tuple[str, Aggregate, Evaluator | None]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)  # HAVING, then the computed columns
    order: list[tuple[Evaluator, bool]] = field(default_factory=list)


class Subquery(Step):
    def __init__(self, select: Select, block: Block, modifiers: Modifiers) -> None:
        super().__init__(select)
        self._select, self._block, self._modifiers = select, block, modifiers
        self._grouped = bool(modifiers.keys or modifiers.aggregates)
        self._timed = any(isinstance(node, Call) and node.name == "NOW" for node in walk(select))
        sliced = select.limit is not None or select.offset > 0
        passing = self.binds & block.binds
        if self._grouped:
            passing &= {key for key in select.group_by if isinstance(key, str)}
        self.certain = passing & block.certain
        self._passing = frozenset() if sliced else self.certain if self._grouped else passing
        self.inner = [Inner(block, None if sliced or self._grouped else True, self._passing)]

    def cost(self, bound: frozenset[str]) -> int:
        return 4 if self._passing & bound else 7

    def apply(self, frame: Frame, row: Row) -> Iterable[Row]:
        hints = {name: term for name, term in (frame.hints | row[0]).items() if name in self._passing}
        question = (self, *frame.given.items(), None, *hints.items())
        if self._timed or question not in frame.scope.memo:
            frame.scope.memo[question] = self._answer(Frame(frame.scope, frame.given, hints))
        return joined(row, frame.scope.memo[question])

    def _answer(self, frame: Frame) -> list[Row]:
        select, modifiers = self._select, self._modifiers
        rows = list(self._block.solve(frame))
        if self._grouped:
            rows = self._groups(frame, rows)
        for step in modifiers.steps:
            rows = [result for row in rows for result in step.apply(frame, row)]
        if sliced := select.limit is not None or select.offset > 0:
            rows = ordered(frame.scope, sorted(rows, key=lambda row: sorted(row[0].items())), modifiers.order)
        rows = [({name: term for name, term in row[0].items() if name in self.binds}, row[1]) for row in rows]
        if select.distinct:
            rows = list({(frozenset(row[0].items()), doubtful(row[1])): row for row in rows}.values())
        if not sliced:
            return rows
        # A row that could not be judged might have changed which rows make the cut.
        unsure = next((trail for _, trail in rows if doubtful(trail)), ())
        return [(bindings, trail + unsure) for bindings, trail in rows[select.offset :][: select.limit]]

    def _groups(self, frame: Frame, rows: list[Row]) -> list[Row]:
        groups: dict[tuple[Term | None, ...], list[Row]] = {} if self._modifiers.keys else {(): []}
        for row in rows:
            values = []
            for _, key in self._modifiers.keys:
                value, row = _value(frame.scope, key, row)
                values.append(value)
            groups.setdefault(tuple(values), []).append(row)
        return [self._summary(frame, values, members) for values, members in groups.items()]

    def _summary(self, frame: Frame, values: tuple[Term | None, ...], members: list[Row]) -> Row:
        bindings: Bindings = dict(frame.given)
        bindings.update((name, value) for (name, _), value in zip(self._modifiers.keys, values, strict=True) if value)
        decisive: Trail = ()
        for name, aggregate, argument in self._modifiers.aggregates:
            if argument is None:
                rows = {frozenset(row[0].items()) for row in members} if aggregate.distinct else members
                bindings[name] = integer(len(rows))
                continue
            valued = [_value(frame.scope, argument, row) for row in members]
            members = [row for _, row in valued]
            terms = [term for term, _ in valued if term]
            try:
                result = _aggregate(aggregate, list(dict.fromkeys(terms)) if aggregate.distinct else terms, frame.scope)
            except Unusable as error:
                decisive += (Doubt(error.terms),)
                continue
            if result is not None:
                bindings[name] = result
                decisive += next((row[1] for term, row in valued if term == result), ())
        return bindings, decisive + tuple(entry for row in members for entry in row[1])


def _aggregate(aggregate: Aggregate, terms: list[Term], scope: Scope) -> Term | None:
    zone = scope.setting.zone
    if aggregate.name == "COUNT":
        return integer(len(terms))
    if aggregate.name == "GROUP_CONCAT":
        separator = " " if aggregate.separator is None else aggregate.separator
        return literal(separator.join(sorted(map(text_of, terms))))
    if aggregate.name in ("SUM", "AVG"):
        total = reduce(lambda left, right: operate("+", left, right, zone), terms, integer(0))
        return operate("/", total, integer(len(terms)), zone) if terms and aggregate.name == "AVG" else total
    for term in terms[1:] if aggregate.name != "SAMPLE" else ():
        _check_comparable(terms[0], term, scope)
    choose = max if aggregate.name == "MAX" else min
    return choose(terms, key=lambda term: sort_key(term, zone), default=None) if terms else None
