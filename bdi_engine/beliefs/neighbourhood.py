"""The things within two links of some others, and how relevant each is, at a cost that the world's size does not set.

A *kind of link* is one property, in one direction, at one thing: "has ex:supplier ex:Acme". Each kind is counted
on its own, so one memo about a supplier is found beside 100,000 invoices that are never read.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import log2

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal

MOST_PER_KIND = 256
MOST_FOLLOWED = 32  # things whose links are followed, at each of the two steps
MOST_THINGS = 128

_LINK_WEIGHT = 0.8
_TYPE_WEIGHT = 0.4  # a class says less about one thing than its other links do
_COMMON = 16  # this many things with the same value make it as common as any


@dataclass(frozen=True)
class Neighbour:
    thing: Term
    relevance: float
    link: Triple | None  # the statement by which it was reached; None for the things themselves


@dataclass(frozen=True, order=True)
class Kind:
    thing: Term
    predicate: Term
    incoming: bool


@dataclass(frozen=True)
class Neighbourhood:
    neighbours: tuple[Neighbour, ...]  # most relevant first
    crowded: tuple[Kind, ...]  # shared by too many things to be followed
    cut: bool  # less relevant things were left out


def neighbourhood(world: Statements, things: Sequence[Term], predicates: Collection[Term]) -> Neighbourhood:
    """The result depends on the world's statements alone, not on the order in which the store lists them.

    That is why a crowded kind is not sampled: the sample would be an accident of that order.
    """
    found = {thing: Neighbour(thing, 1.0, None) for thing in things if not is_literal(thing)}
    followed: set[Term] = set()
    crowded: list[Kind] = []
    cut = False
    for _ in range(2):
        frontier = _ranked(near for near in found.values() if near.thing not in followed)
        cut |= len(frontier) > MOST_FOLLOWED
        followed.update(found)
        for near in frontier[:MOST_FOLLOWED]:
            for kind, links in _kinds(world, near.thing, predicates):
                if len(links) > MOST_PER_KIND:
                    crowded.append(kind)
                    continue
                relevance = near.relevance * _strength(kind.predicate, len(links))
                for link in links:
                    other = link[0] if kind.incoming else link[2]
                    if other not in found or found[other].relevance < relevance:
                        found[other] = Neighbour(other, relevance, link)
    ranked = _ranked(found.values())
    neighbours = _ranked(_discounted(world, near) for near in ranked[:MOST_THINGS])
    return Neighbourhood(tuple(neighbours), tuple(crowded), cut or len(ranked) > MOST_THINGS)


def _strength(predicate: Term, sharing: int) -> float:
    return (_TYPE_WEIGHT if predicate == RDF.type else _LINK_WEIGHT) * _rarity(sharing)


def _discounted(world: Statements, near: Neighbour) -> Neighbour:
    """A value that many things have, such as a currency, tells less. A rare link to that value loses nothing."""
    if near.link is None or near.link[2] != near.thing:
        return near
    sharing = len(list(islice(world.match(None, near.link[1], near.thing), _COMMON)))
    return replace(near, relevance=near.relevance * (1 + _rarity(sharing)) / 2)


def _rarity(sharing: int) -> float:
    return 1 / (1 + log2(sharing))


def _ranked(neighbours: Iterable[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda near: (-near.relevance, near.thing))


def _kinds(world: Statements, thing: Term, predicates: Collection[Term]) -> Iterator[tuple[Kind, list[Triple]]]:
    """Each kind of link at a thing, with its statements: all of them, or one more than the bound."""
    for subject, value in ((thing, None), (None, thing)):
        statements = list(islice(world.match(subject, None, value), MOST_PER_KIND + 1))
        by_predicate: dict[Term, list[Triple]] = defaultdict(list)
        for statement in statements:
            by_predicate[statement[1]].append(statement)
        if len(statements) > MOST_PER_KIND:  # rare kinds may lie behind the common ones, so ask for each
            for predicate in {*predicates, *by_predicate}:
                if len(by_predicate[predicate]) <= MOST_PER_KIND:
                    by_predicate[predicate] = list(islice(world.match(subject, predicate, value), MOST_PER_KIND + 1))
        for predicate, links in sorted(by_predicate.items()):
            if len(links) <= MOST_PER_KIND:
                links = [link for link in links if not is_literal(link[2])]
            if links:
                yield Kind(thing, predicate, incoming=subject is None), links
