"""Numbers that many rows of a pattern are compared with, such as a balance or a total.

Where a number is only added to, scaled and compared, each row has *thresholds*: the values at which one of its
comparisons turns. While the number crosses none of them, the row passes and fails the same tests.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from bdi_engine.rdf.delta import Delta, Overlay
from bdi_engine.rdf.patterns.block import Step
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.expressions import Unbound
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Frame, Row, Scope, doubtful
from bdi_engine.rdf.patterns.steps import Match
from bdi_engine.rdf.patterns.values import COMPARISONS, BadValueError, as_double, kind_of, value_of
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Call,
    Expression,
    Filter,
    mentioned,
    subquery_in,
    substituted,
    uses_now,
)
from bdi_engine.rdf.terms import Term

# Gives an expression as a line over the number: its slope, its intercept, and the size of the terms that were added up
# to that. NaN where the row has none.
_Line: TypeAlias = Callable[[Scope, Bindings], tuple[float, float, float]]
Owner: TypeAlias = tuple[Term, ...]  # the things whose number it is

ROUNDING = 1e-9  # a bound on the relative error of a calculation in doubles


@dataclass(frozen=True, eq=False)
class SharedNumber:
    """A variable that one triple pattern or aggregate gives, and that the rest of the pattern only compares."""

    pattern: Pattern
    given: frozenset[str]  # the variables that are constants in it
    step: Step
    variable: str
    owners: tuple[str, ...]  # the variables that say whose number it is
    dependents: frozenset[str]  # it, and all that changes with it
    lines: dict[Step, list[_Line]]  # by filter: the difference between the two sides of each comparison
    compared_with: frozenset[str]
    timed: frozenset[Step]  # the filters that the clock can change, which `distances` lets all rows pass

    def owner_in(self, bindings: Bindings) -> Owner | None:
        return tuple(bindings[name] for name in self.owners) if bindings.keys() >= {*self.owners} else None

    def value(self, evaluation: EvaluationContext, owner: Owner) -> float:
        """Return an owner's number. NaN unless it has exactly one."""
        known = dict(zip(self.owners, owner, strict=True))
        given = {name: term for name, term in known.items() if name in self.given}
        rows = list(self.step.apply(Frame(Scope(evaluation), given, {}), (known, ())))
        return (
            _number(rows[0][0].get(self.variable), evaluation)
            if len(rows) == 1 and not doubtful(rows[0][1])
            else math.nan
        )

    def moves(self, now: EvaluationContext, both: EvaluationContext, delta: Delta) -> dict[Owner, tuple[float, float]]:
        """Return the lesser and the greater value of each owner for which a change has replaced one by another."""
        sites = [site for site in self.pattern.sites_touched(delta, self.given) if site.outermost is self.step]
        seeds = (seed for site in sites for gains in (True, False) for seed in site.seeds(both, delta, gains=gains))
        if not (owners := [owner for owner in dict.fromkeys(map(self.owner_in, seeds)) if owner is not None]):
            return {}
        before = now.over(Overlay(now.world, delta.triples(added=False), set(delta.triples(added=True))))
        olds, news = ([self.value(evaluation, owner) for owner in owners] for evaluation in (before, now))
        pairs = zip(owners, olds, news, strict=True)
        return {owner: (min(old, new), max(old, new)) for owner, old, new in pairs if not math.isnan(old + new)}

    def distances(
        self, evaluation: EvaluationContext, given: Bindings, seed: Bindings
    ) -> Iterator[tuple[Bindings, float]]:
        """Yield each row that meets a comparison, with how far its threshold is above the number: at least, at most.

        NaN stands for a distance that is not known, or that is too small to tell its sign.
        """
        frame = Frame(Scope(evaluation, narrows=False), given, seed)
        rows: list[Row] = [(given, ())]
        steps = self.pattern.schedule(tuple(given), tuple(seed))
        for step in steps[: 1 + max(map(steps.index, self.lines), default=-1)]:
            for bindings, _ in rows if step in self.lines else ():
                for slope, intercept, size in (line(frame.scope, bindings) for line in self.lines[step]):
                    if slope or math.isnan(intercept):
                        number, slope = _number(bindings.get(self.variable), evaluation), slope or math.nan
                        distance, error = -intercept / slope - number, ROUNDING * size / abs(slope)
                        ends = (distance - error, distance + error) if abs(distance) > error else (math.nan,)
                        yield from ((bindings, end) for end in ends)
            rows = rows if step in self.timed else [passed for row in rows for passed in step.apply(frame, row)]


@lru_cache(maxsize=1024)
def shared_numbers(
    pattern: Pattern, given: frozenset[str], own: frozenset[str], written: frozenset[Term]
) -> dict[Step, SharedNumber]:
    """Return a pattern's shared numbers, by the step that gives each. One that belongs to `own` variables is none.

    Of those that are compared with each other, only the likeliest to change counts: a total, then one of a property
    that is `written`, then one of a fixed subject.
    """

    def rank(number: SharedNumber) -> tuple[bool, bool, bool]:
        atom = number.step.element
        return isinstance(atom, Atom), isinstance(atom, Atom) and atom.predicate not in written, bool(number.owners)

    found: dict[Step, SharedNumber] = {}
    numbers = filter(None, (_as_shared(pattern, step, given) for step in pattern.schedule(())))
    for number in sorted((number for number in numbers if own.isdisjoint(number.owners)), key=rank):
        if all(number.variable not in other.compared_with for other in found.values()):
            found[number.step] = number
    return found


def _as_shared(pattern: Pattern, step: Step, given: frozenset[str]) -> SharedNumber | None:
    element, others = step.element, [other for other in pattern.schedule(()) if other is not step]
    if type(step) is Match and isinstance(element, Atom):
        outputs = {element.value} & step.binds - {element.subject, str(element.predicate)}
        owners = step.binds - outputs
    elif subquery_in(element) and step.binds - step.certain and not uses_now(element):
        outputs, owners = {*step.binds - step.certain}, step.certain | (given & step.variables)
    else:
        return None
    used = sorted(name for name in outputs if any(name in other.variables for other in others)) or sorted(outputs)[:1]
    if len(used) != 1 or not given.isdisjoint(outputs):
        return None
    definitions: dict[str, Expression] = {used[0]: used[0]}
    differences: dict[Step, list[Expression]] = {}
    for other in others:
        part, is_later = other.element, pattern.parts.index(other.element) > pattern.parts.index(element)
        if other.variables.isdisjoint(definitions):
            continue
        if isinstance(part, Filter) and (found := _differences(substituted(part.condition, definitions), used[0])):
            differences[other] = found
        elif isinstance(part, Bind) and is_later and part.variable not in {*given, *pattern.matched, *definitions}:
            definitions[part.variable] = substituted(part.expression, definitions)
        else:
            return None
    compiler = PatternCompiler(pattern.tree)
    try:
        lines = {test: [_line(each, used[0], compiler) for each in found] for test, found in differences.items()}
        for expression in definitions.values():
            _line(expression, used[0], compiler)
    except ValueError:
        return None
    compared = {name for found in differences.values() for each in found for name in mentioned(each)}
    for bind in reversed([part for part in pattern.parts if isinstance(part, Bind)]):
        compared |= mentioned(bind) if bind.variable in compared else set()
    timed, tests = _timed(pattern), [each for found in differences.values() for each in found]
    if timed is None or any(map(uses_now, tests)) or not compared.isdisjoint(timed[0]):
        return None
    dependents = frozenset((*outputs, *definitions))
    return SharedNumber(
        pattern, given, step, used[0], tuple(sorted(owners)), dependents, lines, frozenset(compared), timed[1]
    )


def _timed(pattern: Pattern) -> tuple[set[str], frozenset[Step]] | None:
    """Return the variables and the filters that the clock can change. None if it can change a step of another kind."""
    names: set[str] = set()
    for bind in (part for part in pattern.parts if isinstance(part, Bind)):
        names |= {bind.variable} if uses_now(bind) or names & mentioned(bind) else set()
    steps = [step for step in pattern.schedule(()) if uses_now(step.element) or names & step.variables]
    is_plain = all(isinstance(step.element, Bind | Filter) for step in steps)
    return (names, frozenset(step for step in steps if step.is_filter)) if is_plain else None


def _differences(condition: Expression, variable: str) -> list[Expression]:
    """Return left less right of each comparison with a variable in it. Empty if it is used in another way too."""
    match condition:
        case Call("&&" | "||" | "!", parts):
            found = [_differences(part, variable) for part in parts if variable in mentioned(part)]
            return [each for part in found for each in part] if all(found) else []
        case Call(name, (left, right)) if name in COMPARISONS:
            return [Call("-", (left, right))]
    return []


def _line(expression: Expression, variable: str, compiler: PatternCompiler) -> _Line:
    """Compile an expression as a line over a variable. Raises ValueError if it is none."""
    if expression == variable:
        return lambda scope, bindings: (1.0, 0.0, 0.0)
    if variable not in mentioned(expression):
        evaluate = compiler.expression(expression, [])

        def constant(scope: Scope, bindings: Bindings) -> tuple[float, float, float]:
            try:
                value = _number(evaluate(scope, bindings, []), scope.evaluation)
            except (Unbound, BadValueError):
                value = math.nan
            return 0.0, value, abs(value)

        return constant
    match expression:
        case Call("COALESCE", (first, *_)) if first == variable:  # the rest count only where it is no number
            return _line(first, variable, compiler)
    if not (
        isinstance(expression, Call) and expression.name in ("+", "-", "*", "/") and len(expression.arguments) == 2
    ):
        raise ValueError(expression)
    name, varies = expression.name, [variable in mentioned(part) for part in expression.arguments]
    if (name == "*" and all(varies)) or (name == "/" and varies[1]):
        raise ValueError(expression)
    left, right = (_line(part, variable, compiler) for part in expression.arguments)

    def combined(scope: Scope, bindings: Bindings) -> tuple[float, float, float]:
        (a, b, m), (c, d, n) = left(scope, bindings), right(scope, bindings)
        if name in "+-":
            return (a + c, b + d, m + n) if name == "+" else (a - c, b - d, m + n)
        if name == "*":
            return a * d + b * c, b * d, m * n
        return (a / d, b / d, m / n) if d else (math.nan,) * 3

    return combined


def _number(term: Term | None, evaluation: EvaluationContext) -> float:
    value = value_of(term, evaluation.zone) if term else None
    return number if kind_of(value) == "number" and math.isfinite(number := as_double(value)) else math.nan
