"""Finds the things within two links of some others, and ranks them by relevance, in bounded time.

A link counts for more when fewer things share it. A thing with a rare trait is counted only among those that have the
trait too, so one memo about a supplier stands alone beside 100,000 invoices that are never read.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from math import log2
from typing import NamedTuple

from bdi_engine.beliefs.hub import Hub, Name, Unusual, is_of
from bdi_engine.beliefs.hub_index import HubIndex, Kind
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import ENG

MOST_FOLLOWED = 24  # things whose links are followed, at each of the two steps
MOST_THINGS = 256
_MOST_SURVEYED = 256  # members of small kinds that are read to tell them apart
_MOST_CLASSED = 1024  # more, of which only the classes are read
_MOST_FROM_A_HUB = 16

_LINK_WEIGHT = 0.8
_TYPE_WEIGHT = 0.4  # a class says less about one thing than its other links do
_POINTED_AT = 0.6  # so that a supplier's bank comes after the supplier, and after what is said about the supplier
_COMMON = 16  # this many things with the same value make it as common as any
_MINORITY = 1 / 3
_SAME_CLASS = 1.5
_FEW_VALUES = 4


class Tie(Enum):
    """How a neighbour is related to the things that the search began from."""

    OWN = auto()  # one of the things themselves, or one link away and no value that others share
    ODD = auto()  # further off, with a rare trait
    PLAIN = auto()
    POINTED_AT = auto()  # a neighbour's link to it is all that there is


class Neighbour(NamedTuple):
    """A thing that the search reached, with its relevance from 0 to 1 and the way to it."""

    thing: Term
    relevance: float
    among: float = 1  # it is one of about so many that are reached in the same way
    kind: Kind | None = None  # by which it was reached; None for the things themselves
    trait: Name | None = None  # what sets it apart from the others of its kind
    origin: Term = ""
    tie: Tie = Tie.OWN

    @property
    def link(self) -> Triple | None:
        return self.kind.link(self.thing) if self.kind else None

    def stands_out_by(self, statement: Triple) -> bool:
        return self.trait is not None and is_of(self.trait, statement[1])


@dataclass(frozen=True)
class Neighbourhood:
    """The result of `NeighbourSearch.around`."""

    neighbours: tuple[Neighbour, ...]  # most relevant first
    crowded: tuple[Kind, ...]  # of these, only the unusual and the latest members were looked at
    cut: bool  # less relevant things were left out


def rarity(sharing: float) -> float:
    """Return a weight that is 1 for a link that one thing has, and falls as more share it."""
    return 1 / (1 + log2(sharing))


class NeighbourSearch:
    """Searches the world for neighbours. It caches what it reads, so make a new one after any change."""

    def __init__(self, hub_index: HubIndex) -> None:
        hub_index.keep()
        self._hub_index, self.support_lookup = hub_index, hub_index.support_lookup()
        self._unsurveyed, self._unclassed = _MOST_SURVEYED, _MOST_CLASSED
        self.watched: set[Term] = set()  # the keys from `affected_keys` that could change the result
        self._said_of, self._links, self._hub = (
            cache(hub_index.said_of),
            cache(hub_index.links),
            cache(hub_index.crowd),
        )
        self._shared_links = cache(self._find_shared_links)

    def around(self, things: Sequence[Term]) -> Neighbourhood:
        """Return the neighbours of some things. The result does not depend on the order of the store's statements."""
        found = {thing: Neighbour(thing, 1.0, origin=thing) for thing in things if not is_literal(thing)}
        followed: set[Term] = set()
        crowded: list[Kind] = []
        cut = False
        for _ in range(2):
            frontier = _ranked(near for near in found.values() if near.thing not in followed)
            cut |= len(frontier) > MOST_FOLLOWED
            followed.update(found)
            for near in frontier[:MOST_FOLLOWED]:
                self.watched |= {near.thing, _links_to(near.thing)}
                for kind, members, total in self._kinds(near.thing):
                    crowded += [kind] * (members is None)
                    for other in self._reached(near, kind, members, total):
                        if other.thing not in found or found[other.thing].relevance < other.relevance:
                            found[other.thing] = other
        ranked = _ranked(found.values())
        neighbours = _ranked(map(self._discounted, ranked[:MOST_THINGS]))
        return Neighbourhood(tuple(neighbours), tuple(crowded), cut or len(ranked) > MOST_THINGS)

    def statements_of(self, thing: Term) -> Iterator[Triple]:
        """Yield a thing's statements. Of a property whose values are a hub, only the latest."""
        self.watched.add(thing)
        for predicate, values in self._links(thing, incoming=False).items():
            latest = (value for value, _ in self._hub(Kind(thing, predicate, False)).newest(1)) if not values else ()
            yield from ((thing, predicate, value) for value in values or latest)

    def _kinds(self, thing: Term) -> Iterator[tuple[Kind, list[Term] | None, int]]:
        """Yield each kind of link at a thing, its members (None for a hub), and the link count in its direction."""
        for incoming in (False, True):
            kinds = {
                Kind(thing, predicate, incoming): ends and [end for end in ends if not is_literal(end)]
                for predicate, ends in sorted(self._links(thing, incoming=incoming).items())
            }
            total = sum(self._hub(kind).size if members is None else len(members) for kind, members in kinds.items())
            yield from ((kind, members, total) for kind, members in kinds.items() if members != [])

    def _reached(self, near: Neighbour, kind: Kind, members: list[Term] | None, total: int) -> Iterator[Neighbour]:
        hub = self._hub(kind) if members is None else self._survey(kind, members)
        # Going back down the same property leads to the thing's peers. That one of those is the latest says little.
        to_peers = near.kind is not None and kind.incoming and near.kind[1:] == (kind.predicate, False)
        unusual = {thing: Unusual(_among(n, total), trait) for thing, (n, trait, _) in hub.unusual().items()}
        for member, newest in hub.newest(_MINORITY if to_peers else 1):
            unusual[member] = min(unusual.get(member, newest), newest)
        if members is None:
            self.watched |= {_unusual_in(kind)} if to_peers else {_unusual_in(kind), _arrivals_in(kind)}
            things = (thing for thing in unusual if not is_literal(thing))
            members = sorted(things, key=lambda thing: (unusual[thing], thing))[:_MOST_FROM_A_HUB]
        for member in members:
            among, trait, tie = _among(hub.size, total), None, Tie.PLAIN if kind.incoming else Tie.POINTED_AT
            if (apart := unusual.get(member)) and apart.among < among:
                among, trait, tie = apart.among, apart.trait, Tie.PLAIN if apart.is_latest else Tie.ODD
            if to_peers and hub.values:
                among *= self._remoteness(near.origin, member, hub)
            relevance = near.relevance * (_TYPE_WEIGHT if kind.predicate == RDF.type else _LINK_WEIGHT) * rarity(among)
            yield Neighbour(member, relevance, among, kind, trait, near.origin, tie if near.kind else Tie.OWN)

    def _remoteness(self, thing: Term, peer: Term, hub: Hub) -> float:
        """Return a factor of 1 or more by which a peer is less relevant to a thing.

        An odd invoice in the same currency is one of many more if it is from another supplier, for there are many
        suppliers. Another status hardly counts. And anything of another class is more telling than one more invoice.
        """
        theirs = self._said_of(peer)
        properties = {predicate for predicate, _ in theirs}
        remoteness = 1.0
        for predicate, value in self._shared_links(thing):
            if predicate == RDF.type:
                remoteness *= _SAME_CLASS if (predicate, value) in theirs and remoteness == 1 else 1
            elif predicate in properties and (predicate, value) not in theirs:
                remoteness *= max(hub.variety(predicate) / _FEW_VALUES, 1)
        return remoteness

    def _find_shared_links(self, thing: Term) -> list[tuple[Term, Term]]:
        """Return a thing's links that something else has too, its classes first."""
        links = ((predicate, value) for predicate, value in self._said_of(thing) if value and not is_literal(value))
        shared = (link for link in links if self._hub_index.count(Kind(link[1], link[0], True), 2) > 1)
        return sorted(shared, key=lambda link: (link[0] != RDF.type, link))

    def _survey(self, kind: Kind, members: list[Term]) -> Hub:
        if kind.is_class or not 1 < len(members) <= max(self._unsurveyed, self._unclassed):
            return Hub(len(members))
        if len(members) > self._unsurveyed:
            self._unclassed -= len(members)
            return self._hub_index.survey_classes(members)
        self._unsurveyed -= len(members)
        return self._hub_index.survey(self._hub_index.by_arrival(kind, members, self.support_lookup))

    def _discounted(self, near: Neighbour) -> Neighbour:
        """Lower the relevance of a value that many things have, such as a currency. A rare link to it loses nothing."""
        if near.kind is None or near.kind.incoming:
            return near
        sharing = self._hub_index.count(Kind(near.thing, near.kind.predicate, True), _COMMON)
        weight = (1 + rarity(sharing)) / 2 * (_POINTED_AT if near.tie is Tie.POINTED_AT else 1)
        tie = Tie.PLAIN if near.tie is Tie.OWN and sharing > 1 else near.tie
        return near._replace(relevance=near.relevance * weight, tie=tie)


def affected_keys(hub_index: HubIndex, changed: Iterable[Triple]) -> set[Term]:
    """Return the keys that changed statements affect. A search is out of date if its `watched` has one of them.

    One more ordinary invoice does not affect its supplier.
    """
    hub_index.keep()
    statements, hub_of = list(changed), cache(hub_index.crowd)
    stirred = {subject for subject, _, _ in statements}
    members = {(Kind(value, predicate, True), subject) for subject, predicate, value in statements}
    members.update((kind, thing) for thing in stirred for kind in hub_index.kinds_with(thing))
    for kind, thing in members:
        if is_literal(kind.thing):
            continue
        if not hub_index.is_hub(kind):
            stirred.add(_links_to(kind.thing))
            continue
        hub = hub_of(kind)
        if any(thing in listed for listed in hub.rare.values()) or thing in dict(hub.newest(_MINORITY)):
            stirred.add(_unusual_in(kind))
        elif thing in dict(hub.newest(1)):
            stirred.add(_arrivals_in(kind))
    return stirred


# Waiting desires store the next three kinds of key, so they must never change.


def _links_to(thing: Term) -> Term:
    return ENG[f"to/{digest(thing)}"]


def _unusual_in(kind: Kind) -> Term:
    return ENG[f"crowd/{digest(*kind.link(''))}"]


def _arrivals_in(kind: Kind) -> Term:
    return f"{_unusual_in(kind)[:-1]}/latest>"


def _among(count: float, total: int) -> float:
    """Discount a count that is a small part of the total: three among 100,000 stand out nearly as one does."""
    return float(count ** (log2(count) / log2(total))) if total > 1 else 1


def _ranked(neighbours: Iterable[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda near: (-near.relevance, near.thing))
