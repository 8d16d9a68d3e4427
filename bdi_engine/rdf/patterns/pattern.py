"""Patterns, formulas and orderings, as an agent file gives them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from datetime import datetime
from itertools import chain, islice, product
from typing import Any, NamedTuple

from msgspec import Struct

from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns.block import Step
from bdi_engine.rdf.patterns.compiler import PatternCompiler
from bdi_engine.rdf.patterns.decimals import calculated_places, is_decimal
from bdi_engine.rdf.patterns.expressions import Notes, Unbound
from bdi_engine.rdf.patterns.ordering import ordered
from bdi_engine.rdf.patterns.own_functions import is_failure
from bdi_engine.rdf.patterns.scope import (
    Bindings,
    Doubt,
    EvaluationContext,
    Frame,
    Members,
    Row,
    Scope,
    Trail,
    Unknown,
    doubtful,
    in_full,
)
from bdi_engine.rdf.patterns.sites import Site, find_sites, reach
from bdi_engine.rdf.patterns.steps import FilterStep, Match, MinusStep
from bdi_engine.rdf.patterns.values import BadValueError
from bdi_engine.rdf.sparql.parser import parse_expression, parse_ordering, parse_pattern
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Element,
    Filter,
    Group,
    Inline,
    Node,
    conjuncts,
    is_variable,
    mentioned,
    uses_now,
    walk,
)
from bdi_engine.rdf.terms import Term, Triple, text_of

_FEW = 3
_MOST_ROWS_PAST_A_STOP = 10_000  # without the part that failed, a pattern may match far more than its author meant
_REMEMBERED = 256  # kinds of change


class BadValue(NamedTuple):
    """A value that could not be compared or calculated with, and where the world has it."""

    subject: Term | None
    predicate: Term | None
    value: Term

    @property
    def fault(self) -> str:
        return "which cannot be compared or calculated with"


class Solution(Struct, frozen=True):
    """One match of a pattern: its variables' values, and the statements that it matched.

    Of a large group that was aggregated, `listed` has only the leading members, and those among the solution's things.
    """

    bindings: Bindings
    listed: tuple[Triple, ...]
    groups: tuple[Members, ...] = ()

    @property
    def statements(self) -> tuple[Triple, ...]:
        """All that it matched. Ask before the world changes."""
        return (
            (*self.listed, *(one for group in self.groups for one in group.statements)) if self.groups else self.listed
        )

    @property
    def named(self) -> Bindings:
        """The bindings, without those of the pattern's blank nodes."""
        return {name: term for name, term in self.bindings.items() if name[0] == "?"}


class Stop(NamedTuple):
    """The part of a pattern that no row got past."""

    element: Element
    reached: Solution  # the first row to come that far
    obstacles: tuple[Triple, ...]  # what a NOT EXISTS or MINUS found
    instead: tuple[Triple, ...]  # the few values that a property has, if not the one asked for
    pattern: "Pattern"


class Matches(Struct):
    """The result of solving a pattern."""

    solutions: list[Solution]
    doubts: list[tuple[Bindings, list[BadValue]]]  # rows that would be solutions, if their values could be judged
    alarms: list[tuple[datetime, Bindings]]  # when time alone may change whether rows with these bindings match
    depth: int  # how many steps the furthest row passed
    doubtful_rows: list[Row]  # the doubts, with all that they matched
    furthest: Row = ({}, ())  # the first row that passed that many steps
    width: int = 1  # the most rows that any step was given
    is_whole: bool = True  # else these are only the first solutions in some order
    is_sample: bool = False  # other rows may have got further

    @property
    def bad_values(self) -> list[BadValue]:
        return list(dict.fromkeys(value for _, values in self.doubts for value in values))


def bad_values(trail: Trail) -> list[BadValue]:
    """Return the values that made a row doubtful, each with its statement where that is known."""
    doubts = [entry for entry in trail if isinstance(entry, Doubt)]
    terms = dict.fromkeys(term for doubt in doubts for term in doubt.terms)
    found = [BadValue(*entry) for entry in trail if isinstance(entry, tuple) and entry[2] in terms]
    inherited = (BadValue(*cause) for doubt in doubts for cause in doubt.causes)
    loose = [BadValue(None, None, term) for term in terms if not found or is_failure(term)]
    return list(dict.fromkeys(chain(found, loose, inherited)))


def _solution(bindings: Bindings, trail: Trail) -> Solution:
    """Return a row as a solution. Call it before the next evaluation."""
    listed, groups = [one for one in trail if isinstance(one, tuple)], [g for g in trail if isinstance(g, Members)]
    for group in groups:
        for thing, name in product(sorted(set(bindings.values())), sorted(group.predicates)):
            said = islice(group.evaluation.world.match(thing, name, None), _FEW) if thing[0] != '"' else ()
            listed += sorted(one for one in said if one in group.latest and one not in listed)
    return Solution(bindings, tuple(listed), tuple(groups))


def _free_variables(nodes: Iterable[Node]) -> frozenset[str]:
    parts = [part for node in nodes for part in walk(node)]
    bound = {name for part in parts if isinstance(part, Atom | Inline) for name in mentioned(part)}
    bound |= {part.variable for part in parts if isinstance(part, Bind)}
    return frozenset(part for part in parts if isinstance(part, str) and part[0] == "?") - bound


class Pattern:
    """A compiled graph pattern: the inside of a SPARQL `WHERE { }`."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        self.text = text
        self.tree = parse_pattern(text, prefixes, base)
        self._block = PatternCompiler(self.tree).block(self.tree)
        self.length = len(self._block.steps)  # of its outermost steps
        self.parts = [step.element for step in self._block.steps]
        self._conjuncts: dict[Step, list[Step]] = {}
        self._sites: dict[frozenset[str], list[Site]] = {}
        self._touched: dict[tuple[frozenset[Term], frozenset[str]], list[Site]] = {}
        self.variables = frozenset(mentioned(self.tree))
        self.matched = self._block.certain  # taken from statements in every solution
        self.computed = {node.variable for node in walk(self.tree) if isinstance(node, Bind)}
        self._atoms_and_binds = [node for node in walk(self.tree) if isinstance(node, Atom | Bind)]
        self.binds = frozenset(name for name in self._block.binds if name[0] == "?")
        self.certain = self.binds & (self.matched | self.computed)
        self.reads = _free_variables([self.tree])
        self.uses_now = uses_now(self.tree)
        sites = self.sites(frozenset())
        self.predicates = [(name, site.positive is True) for site in sites for name in site.predicates]
        self.properties_read = [site.match.slots[:2] for site in sites]  # each a subject and a property
        self._watched = {name for name, _ in self.predicates}

    def solve(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Matches:
        """Find all solutions.

        `given` values are constants, inside subqueries too. A `seed` keeps only the solutions that agree with it.
        """
        scope = Scope(evaluation)
        rows, depth = self._block.furthest(Frame(scope, given or {}, seed or {}))
        found = Matches([], [], scope.alarms, depth, [], rows[0], scope.width)
        for bindings, trail in rows if depth == self.length else ():
            if seed and not seed.items() <= (seed | bindings).items():
                continue
            if doubtful(trail):
                found.doubts.append((bindings, bad_values(trail)))
                found.doubtful_rows.append((bindings, in_full(trail) if scope.has_members else trail))
            elif scope.has_members:
                found.solutions.append(_solution(bindings, trail))
            else:
                found.solutions.append(Solution(bindings, trail))  # type: ignore[arg-type]
        return found

    def sample(self, evaluation: EvaluationContext, given: Bindings) -> Matches:
        """Like `solve` for a pattern that is known to have no solution, but from its first few rows."""
        rows, depth = self._block.furthest(Frame(Scope(evaluation), given, {}), _FEW)
        return Matches([], [], [], depth, [], rows[0], is_sample=True)

    def stop(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Stop | None:
        """Return where matching fails, to explain why there is no solution. None if some row gets to the end."""
        frame = Frame(Scope(evaluation), given or {}, seed or {})
        rows, depth = self._block.furthest(frame)
        if depth == self.length:
            return None
        return self._stop_at(self._block.schedule(tuple(frame.given), tuple(frame.hints))[depth], frame, rows[0])

    def first_stop(self, evaluation: EvaluationContext, given: Bindings, found: Matches) -> Stop:
        """Return the first of `stops`, from what `solve` has found already."""
        frame, step = Frame(Scope(evaluation), given, {}), self._block.schedule(tuple(given))[found.depth]
        return self._stop_at(self._failing(step, frame, found.furthest)[0], frame, found.furthest)

    def stops(
        self, evaluation: EvaluationContext, given: Bindings | None = None, seed: Bindings | None = None
    ) -> Iterator[Stop]:
        """Yield each part that fails once those before it are left out, unless it needs a value from one of them."""
        frame = Frame(Scope(evaluation, narrows=False), given or {}, seed or {})
        rows: list[Row] = [(frame.given, ())]
        unknown, most = set[str](), None
        for step in self._block.schedule(tuple(frame.given), tuple(frame.hints)):
            if unknown.isdisjoint(step.variables):
                passed = list(islice((new for row in rows for new in step.apply(frame, row)), most))
                if len(passed) == most:
                    return
                if passed:
                    rows = passed
                    continue
                yield from (self._stop_at(part, frame, rows[0]) for part in self._failing(step, frame, rows[0]))
            hinted = {name: frame.hints[name] for name in step.binds.intersection(frame.hints)}
            rows, most = [(hinted | bindings, trail) for bindings, trail in rows], _MOST_ROWS_PAST_A_STOP
            unknown |= step.binds.difference(rows[0][0])

    def failing_part(self, evaluation: EvaluationContext, given: Bindings, found: Matches) -> Element:
        """Return the element of `first_stop`, with less work."""
        step = self._block.schedule(tuple(given))[found.depth]
        return self._failing(step, Frame(Scope(evaluation), given, {}), found.furthest)[0].element

    def _failing(self, step: Step, frame: Frame, row: Row) -> list[Step]:
        """Return a step that has rejected a row or, if it is a filter with `&&`, those of its tests that do."""
        if (tests := self._conjuncts.get(step)) is None:
            filters = map(Filter, conjuncts(step.element.condition)) if isinstance(step.element, Filter) else ()
            tests = self._conjuncts[step] = PatternCompiler(self.tree).block(Group(tuple(filters))).steps
        return (len(tests) > 1 and [test for test in tests if not any(test.apply(frame, row))]) or [step]

    def _stop_at(self, step: Step, frame: Frame, row: Row) -> Stop:
        (bindings, trail), evaluation = row, frame.scope.evaluation
        notes: Notes = []
        if isinstance(step, FilterStep):
            try:
                step.condition(frame.scope, bindings, notes)
            except (Unbound, BadValueError):
                notes = []
        elif isinstance(step, MinusStep):
            notes += next(step.obstacles(frame, row))[1]
        others: list[Triple] = []
        if type(step) is Match and all(asked := step.known(frame, bindings)):
            others = list(islice(evaluation.world.match(asked[0], asked[1], None), _FEW + 1))
        reached, instead = _solution(frame.hints | bindings, trail), others if len(others) <= _FEW else []
        return Stop(step.element, reached, _solution({}, tuple(notes)).statements, tuple(sorted(instead)), self)

    def places(
        self, values: Bindings, forms: Mapping[Term, Term], statements: Iterable[Sequence[Any]]
    ) -> dict[str, int]:
        """Return the decimal places of the values that a solution calculated, by variable.

        `forms` maps its values to how they were given, and `statements` are those that it matched, as given.
        """
        for name in self.computed:
            if is_decimal(values.get(name, "")):
                given = {variable: forms.get(term, term) for variable, term in values.items()}
                return calculated_places(self._atoms_and_binds, given, statements)
        return {}

    def tested_properties(self, given: Iterable[str]) -> set[Term | None]:
        """Return the properties of which it asks more than whether they have a value. None stands for all."""
        uses = Counter(node for node in chain(walk(self.tree), given) if isinstance(node, str) and is_variable(node))
        sites = self.sites(frozenset())
        tested = (site for site in sites if type(site.match) is not Match or uses[site.match.slots[2]] != 1)
        return {name for site in tested for name in site.predicates}

    def sites(self, given: frozenset[str]) -> list[Site]:
        """Return every triple pattern in it, at any depth, as a `Site`. The `given` variables are constants."""
        if given not in self._sites:
            self._sites[given] = find_sites(self._block, given)
        return self._sites[given]

    def touched_by(self, predicates: Set[Term]) -> bool:
        """Return whether a change to any of these predicates can alter the solutions."""
        return None in self._watched or not self._watched.isdisjoint(predicates)

    def seeds(
        self, both: EvaluationContext, delta: Delta, *, gains: bool, given: frozenset[str] = frozenset()
    ) -> Iterator[Bindings]:
        """Yield partial bindings from which to find the solutions that a change made or, without `gains`, ended.

        Every such solution agrees with one of them. `both` holds the statements from before and after the change.
        """
        touched = self.sites_touched(delta, given)
        return chain.from_iterable([site.seeds(both, delta, gains=gains) for site in touched])

    def sites_touched(self, delta: Delta, given: frozenset[str]) -> list[Site]:
        """Return the sites whose predicates occur in a change."""
        key = (delta.predicates, given)
        if (touched := self._touched.get(key)) is None:
            if len(self._touched) > _REMEMBERED:
                self._touched.clear()
            touched = self._touched[key] = [
                site for site in self.sites(given) if None in site.predicates or not key[0].isdisjoint(site.predicates)
            ]
        return touched

    def reach(self, both: EvaluationContext, seed: Bindings, wanted: frozenset[str]) -> Iterator[Bindings]:
        """Extend a seed to the `wanted` variables. See `sites.reach`."""
        return reach(both, self._block, seed, wanted)

    def schedule(self, given: tuple[str, ...], hinted: tuple[str, ...] = ()) -> Sequence[Step]:
        """Return its outermost steps in the order in which they run."""
        return self._block.schedule(given, hinted)

    def depth_of(self, site: Site, given: tuple[str, ...]) -> int:
        """How many steps a row passes before a site can stop it."""
        bound, lookahead = set(given), self._block.lookahead
        for depth, step in enumerate(self._block.schedule(given)):
            is_scan = isinstance(step, Match) and step.slots[0] not in bound
            if step is site.outermost or (is_scan and lookahead and lookahead.anticipates(step, site.outermost)):
                return depth
            bound |= step.certain
        raise ValueError(site)

    @property
    def normal_form(self) -> str:
        """Its text, whatever the layout and prefixes."""
        return sparql(self.tree)


class Formula:
    """One SPARQL expression."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        self.text = text
        self.tree = tree = parse_expression(text, prefixes, base)
        self.reads = _free_variables([tree])
        self._evaluate = PatternCompiler(tree).expression(tree, [])

    def value(self, evaluation: EvaluationContext, bindings: Bindings) -> Term | None:
        """None if a variable in it is unbound. Raises BadValueError."""
        try:
            return self._evaluate(Scope(evaluation), bindings, [])
        except Unknown as error:
            raise BadValueError(*(bad.value for bad in bad_values(error.trail))) from None
        except Unbound:
            return None


class Ordering:
    """Compiled sort keys: what follows `ORDER BY`."""

    def __init__(self, text: str, prefixes: Mapping[str, str], base: str | None = None) -> None:
        self.text = text
        keys = parse_ordering(text, prefixes, base)
        self.tree = Group(tuple(Filter(key) for key, _ in keys))  # for walking its expressions
        self.reads = _free_variables([self.tree])
        self.keys = [(PatternCompiler(key).expression(key, []), descending) for key, descending in keys]

    def sort(self, evaluation: EvaluationContext, solutions: list[Solution]) -> tuple[list[Solution], list[BadValue]]:
        """Return the solutions in order, ties going by text, and any bad values that make the order unreliable."""
        rows: list[Row] = [(one.bindings, (*one.listed, *one.groups)) for one in by_text(solutions)]
        rows = ordered(Scope(evaluation), rows, self.keys)
        bad = next((bad_values(trail) for _, trail in rows if doubtful(trail)), [])
        by_row = {id(solution.bindings): solution for solution in solutions}
        return [by_row[id(bindings)] for bindings, _ in rows], bad


def by_text(solutions: list[Solution]) -> list[Solution]:
    """Sort solutions by their values' text, taking the variables in the order of their names."""
    if len(solutions) < 2:
        return solutions
    return sorted(solutions, key=lambda found: text_key(found.bindings))


def text_key(bindings: Bindings) -> list[tuple[str, str, Term]]:
    return [(name, text_of(term), term) for name, term in sorted(bindings.items())]
