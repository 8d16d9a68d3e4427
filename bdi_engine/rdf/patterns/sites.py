"""From a changed statement to the solutions that it can have made or ended.

Each triple pattern is a *site*. A statement that fits one binds some variables, and joins with the triple patterns
around it carry those out to the top. The result is a *seed*: every solution that changed agrees with some seed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.patterns import paths
from bdi_engine.rdf.patterns.block import Block, Link, Step
from bdi_engine.rdf.patterns.scope import Bindings, EvaluationContext, Frame, Row, Scope
from bdi_engine.rdf.patterns.steps import BindStep, Match, PathMatch
from bdi_engine.rdf.patterns.unknown import ANY
from bdi_engine.rdf.patterns.values import is_bad
from bdi_engine.rdf.sparql.tree import is_variable
from bdi_engine.rdf.terms import Term, Triple


@dataclass(frozen=True)
class Site:
    """One triple pattern, with its position in the whole pattern."""

    match: Match
    positive: bool | None  # whether a statement that fits it makes solutions, or ends them; None: either
    outermost: Step
    exits: tuple[tuple[Block, frozenset[str]], ...]  # the groups around it, innermost first, and what leaves each
    match_is_alone: bool  # no other part of its group binds its variables

    @cached_property
    def predicates(self) -> set[Term | None]:
        if isinstance(self.match, PathMatch):
            # With both ends free, a path of no length matches every node of every statement.
            free = len(self.match.places) == 2 and paths.may_be_empty(self.match.path) and self.match_is_alone
            return {None} if free else {name for name, _ in paths.links(self.match.path)}
        return {None if is_variable(self.match.slots[1]) else self.match.slots[1]}

    def seeds(self, both: EvaluationContext, delta: Delta, *, gains: bool) -> Iterator[Bindings]:
        """Yield the seeds of the solutions that a change made here or, without `gains`, ended.

        `both` holds the statements from before the change as well as those from after it.
        """
        for added in (True, False) if self.positive is None else (self.positive == gains,):
            for predicate in self.predicates:
                for triple in delta.triples(predicate, added=added):
                    for seed in self._fit(both, triple):
                        if self.exits:
                            yield from self._carry(both, seed, 0)
                        else:
                            yield seed

    def _fit(self, both: EvaluationContext, triple: Triple) -> Iterable[Bindings]:
        match = self.match
        if not isinstance(match, PathMatch):
            if match.asks_typed_value and is_bad(triple[2]):
                triple = (triple[0], triple[1], ANY)
            for place, term in match.fixed:
                if triple[place] != term and triple[place] != ANY:
                    return ()
            seed = match.fit(triple, {}) if ANY in triple else match.unify(triple, {})
            return () if seed is None else (seed,)
        if not match.places:
            return ({},)
        subject, _, value = match.slots
        end = subject if is_variable(subject) else value
        nodes = set(paths.leading_to(both.possible, match.path, triple, end == subject))
        return ({} if node == ANY else {end: node} for node in nodes.union(triple[::2]))

    def _carry(self, both: EvaluationContext, seed: Bindings, level: int) -> Iterator[Bindings]:
        if level == len(self.exits):
            yield seed
            return
        block, leaving = self.exits[level]
        for extended in reach(both, block, seed, leaving):
            yield from self._carry(both, extended, level + 1)


def find_sites(block: Block, given: frozenset[str]) -> list[Site]:
    return [site for step in block.steps for site in _sites(block, step, step, True, (), given)]


def _sites(
    block: Block,
    step: Step,
    outermost: Step,
    positive: bool | None,
    exits: tuple[tuple[Block, frozenset[str]], ...],
    given: frozenset[str],
) -> Iterator[Site]:
    if isinstance(step, Match):
        alone = not any(step.variables & other.certain for other in block.steps if type(other) is Match)
        yield Site(step, positive, outermost, exits, alone and not step.variables & given)
    for inner in step.inner:
        leaving = given | (block.certain_before(step) if inner.shows is None else inner.shows)
        if step.is_filter:
            leaving |= {other.variable for other in block.steps if isinstance(other, BindStep)}
        polarity = None if positive is None or inner.positive is None else positive == inner.positive
        for part in inner.block.steps:
            within = ((inner.block, leaving), *exits)
            yield from _sites(inner.block, part, outermost, polarity, within, leaving if inner.sees_row else given)


def reach(both: EvaluationContext, block: Block, seed: Bindings, wanted: frozenset[str]) -> Iterator[Bindings]:
    """Extend a seed to as many of the wanted variables as the group's triple patterns link it to, and keep those."""
    if seed.keys() == wanted:
        return iter((seed,))
    route = _route(block, tuple(seed), wanted)
    rows: Iterator[Row] = iter([(seed, ())])
    if route:
        frame = Frame(Scope(both, narrows=False), {}, {})
        for match in route:
            rows = _through(match, frame, rows)
    return ({name: term for name, term in bindings.items() if name in wanted} for bindings, _ in rows)


def _through(match: Match | Link, frame: Frame, rows: Iterator[Row]) -> Iterator[Row]:
    return (extended for row in rows for extended in match.apply(frame, row))


@lru_cache(maxsize=4096)
def _route(block: Block, known: tuple[str, ...], wanted: frozenset[str]) -> tuple[Match | Link, ...]:
    """The triple patterns and links on the shortest ways from the known variables to the wanted ones."""
    ways: dict[str, tuple[Match | Link, ...]] = dict.fromkeys(known, ())
    frontier = list(known)
    for variable in frontier:
        for step in block.steps:
            if isinstance(step, Match) and variable in step.variables:
                for other in sorted(step.variables - ways.keys()):
                    ways[other] = (*ways[variable], step)
                    frontier.append(other)
        for link in block.lookahead.links if block.lookahead else ():
            if variable in link.needs and link.needs <= ways.keys() and link.variable not in ways:
                ways[link.variable] = (*(step for name in sorted(link.needs) for step in ways[name]), link)
                frontier.append(link.variable)
    return tuple(dict.fromkeys(match for variable in frontier if variable in wanted for match in ways[variable]))
