"""An index for reading a thing's links in bounded time, however many it has.

A *kind of link* is one property, in one direction, at one thing: "has ex:supplier ex:Acme". One that many things share
is summarised as a `Hub`. Only things with a hub have rows, and only from the first call of `HubIndex.keep`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.hub import PLAIN, RARE, Hub, Trait, name_of, traits_of
from bdi_engine.beliefs.support_lookup import SupportLookup
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import HubRow, HubSideRow, PropertyRow
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal
from bdi_engine.record.record import Record

HUB_SIZE = 64  # things that share a kind of link, above which they are a hub
_DISSOLVE_AT = HUB_SIZE // 2  # a hub that shrinks to this size is dissolved
_MOST_SEARCHED = 5000  # statements read to find the last members of a trait that was common

_Changes: TypeAlias = dict[Term, dict[tuple[Term, Term], bool]]  # by subject: what it gained and lost


class Kind(NamedTuple):
    """A kind of link: one property, in one direction, at one thing. Its *members* are the terms at the other end."""

    thing: Term
    predicate: Term
    incoming: bool

    def link(self, member: Term) -> Triple:
        return (member, self.predicate, self.thing) if self.incoming else (self.thing, self.predicate, member)

    @property
    def is_class(self) -> bool:
        return self.incoming and self.predicate == RDF.type


class HubIndex:
    """Stores the hubs, and updates them before each commit.

    A *side* is all of a thing's links in one direction. One with a hub lists its properties.
    """

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._record, self._belief_base, self._world = record, belief_base, record.world
        self._journal = record.journal
        self._pending: list[tuple[Triple, bool]] = []
        record.before_commit.append(self._apply_pending)

    @cached_property
    def _listing(self) -> set[Term]:
        """The properties by which some thing points at a hub of other things."""
        return set(self._journal.listing_properties.all_keys())

    def note(self, changes: Iterable[tuple[Triple, bool]]) -> None:
        """Queue changes to the world, if the index is being kept."""
        if "keeps_hubs" in self._record.header:
            self._pending += changes

    def keep(self) -> None:
        """Bring the index up to date, and keep it so from now on. The first call reads the whole world."""
        if "keeps_hubs" not in self._record.header:
            self._record.header["keeps_hubs"] = True
            self._follow(_net((statement, True) for statement in self._world.match(None, None, None)), in_order=False)
        self._apply_pending()

    def links(self, thing: Term, *, incoming: bool) -> dict[Term, list[Term] | None]:
        """Return, by property, the terms at the other end of a thing's links; None for a hub."""
        found: dict[Term, list[Term] | None] = {}
        if side := self._side(thing, incoming):
            for predicate in side:
                if self.is_hub(kind := Kind(thing, predicate, incoming)):
                    found[predicate] = None
                elif members := list(self._members(kind)):
                    found[predicate] = members
            return found
        grouped = defaultdict(list)
        for subject, predicate, value in self._world.match(*((None, None, thing) if incoming else (thing, None, None))):
            grouped[predicate].append(subject if incoming else value)
        return {**grouped}

    def is_hub(self, kind: Kind) -> bool:
        return kind in self._journal.hubs

    def count(self, kind: Kind, most: int) -> int:
        """Return the number of a kind's members, up to `most`."""
        return most if self.is_hub(kind) else len(list(islice(self._members(kind), most)))

    def crowd(self, kind: Kind) -> Hub:
        """Return the stored hub of a kind of link, which must have one."""
        row = self._journal.hubs[kind]
        latest = {name: list(members) for name, members in row.latest.items()}
        rare = {name: set(members) for name, members in row.rare.items()}
        return Hub(row.size, dict(row.common), dict(row.values), latest, rare)

    def survey(self, members: Iterable[Term]) -> Hub:
        """Build a temporary hub by reading each member. Give them in their order of arrival."""
        return Hub.of((member, self.said_of(member)) for member in members)

    def survey_classes(self, members: Iterable[Term]) -> Hub:
        """Like `survey`, but cheaper: it reads only the members' classes, and cannot tell the latest."""
        said = ((member, [one[1:] for one in self._world.match(member, RDF.type, None)]) for member in sorted(members))
        return replace(Hub.of(said), latest={})

    def said_of(self, thing: Term) -> set[Trait]:
        """Return a thing's properties and values. A property whose values are a hub comes with None."""
        if is_literal(thing):
            return set()
        few: set[Trait] = {
            statement[1:] for statement in islice(self._world.match(thing, None, None), _DISSOLVE_AT + 1)
        }
        if len(few) <= _DISSOLVE_AT:
            return few
        links = self.links(thing, incoming=False).items()
        return {(predicate, value) for predicate, values in links for value in values or (None,)}

    def kinds_with(self, thing: Term, but: Set[Trait] = frozenset()) -> list[Kind]:
        """Return the kinds of link that have a thing as a member and may be hubs, except by the links in `but`."""
        kinds = [Kind(value, p, True) for p, value in self.said_of(thing) - but if value and not is_literal(value)]
        for predicate in self._listing:
            kinds += [
                Kind(owner, predicate, False) for owner in islice(self._world.subjects(predicate, thing), HUB_SIZE)
            ]
        return kinds

    def support_lookup(self) -> SupportLookup:
        return SupportLookup(self._record, self._belief_base)

    def by_arrival(self, kind: Kind, members: Iterable[Term], support_lookup: SupportLookup) -> list[Term]:
        """Sort members by when they were first believed in."""

        def beliefs(member: Term) -> list[Term]:
            if kind.incoming:
                return self._belief_base.live_about(member)
            return [belief.iri for belief in support_lookup.supports(kind.link(member))]

        return sorted(members, key=lambda member: (min(map(number_of, beliefs(member)), default=0), member))

    def _apply_pending(self) -> None:
        if self._pending:
            pending, self._pending = self._pending, []
            self._follow(_net(pending), in_order=True)

    def _follow(self, changes: _Changes, *, in_order: bool) -> None:
        new = {thing: said.keys() for thing, said in changes.items() if self._is_new_and_small(thing, said)}
        moves = self._moves(changes, new)
        changed: dict[Kind, list[Term]] = defaultdict(list)
        for kind, members in moves.items():
            if self.is_hub(kind):
                changed[kind] += members
        # Of a thing that is new, all links have moved. Others may have changed inside the hubs that they stay in.
        for thing, said in changes.items():
            for kind in self.kinds_with(thing, but=said.keys()) if self._listing or thing not in new else ():
                if self.is_hub(kind) and not kind.is_class and thing not in moves.get(kind, ()):
                    changed[kind].append(thing)
        for kind, things in changed.items():
            self._update(kind, things, moves.get(kind, {}), changes)
        for kind, members in moves.items():
            if not self.is_hub(kind) and any(members.values()):
                self._promote_if_large(kind, members if in_order else {}, new)

    def _is_new_and_small(self, thing: Term, said: Mapping[tuple[Term, Term], bool]) -> bool:
        if len(said) > _DISSOLVE_AT or not all(said.values()):
            return False
        return not any(islice(self._world.match(thing, None, None), len(said), None))

    def _moves(self, changes: _Changes, new: Collection[Term]) -> dict[Kind, dict[Term, bool]]:
        """Return who joined (True) and who left each kind of link.

        Outgoing links count only where they may be a hub.
        """
        moves: dict[Kind, dict[Term, bool]] = defaultdict(dict)
        for thing, said in changes.items():
            says_much = thing not in new and (
                not all(said.values()) or any(islice(self._world.match(thing, None, None), _DISSOLVE_AT, None))
            )
            for (predicate, value), added in said.items():
                if not is_literal(value):
                    moves[Kind(value, predicate, True)][thing] = added
                if says_much:
                    moves[Kind(thing, predicate, False)][value] = added
        return moves

    def _promote_if_large(
        self, kind: Kind, arrivals: Mapping[Term, bool], new: Mapping[Term, Collection[Trait]]
    ) -> None:
        """Make a hub of a kind of link that has grown, if it now has enough members."""
        thing, incoming, sides = kind.thing, kind.incoming, self._journal.hub_sides
        is_large = any(islice(self._members(kind), HUB_SIZE, None))
        if any(sides.where(thing=thing, incoming=incoming)):
            sides.add(HubSideRow(thing, incoming, kind.predicate))
        elif is_large:
            for predicate in self._predicates(thing, incoming):
                sides.put(HubSideRow(thing, incoming, predicate))
        if not is_large:
            return
        members = list(self._members(kind))
        if kind.is_class:  # that a thing is unusual for its class makes it no neighbour
            self._save(kind, Hub(len(members)))
            return
        earlier = self.by_arrival(kind, (member for member in members if member not in arrivals), self.support_lookup())
        members = [*earlier, *(member for member, added in arrivals.items() if added)]
        self._save(kind, Hub.of((member, new.get(member) or self.said_of(member)) for member in members))

    def _update(self, kind: Kind, things: list[Term], moved: Mapping[Term, bool], changes: _Changes) -> None:
        hub = self.crowd(kind)
        # Those who leave go first, so that a trait whose members are all replaced is counted afresh.
        for thing in sorted(things, key=lambda thing: moved.get(thing, True)):
            if kind.is_class:
                hub.size += 1 if moved[thing] else -1
                continue
            now, said = self.said_of(thing), changes.get(thing, {})
            before = set() if moved.get(thing) else traits_of((now - said.keys()) | {t for t in said if not said[t]})
            hub.change(thing, before, traits_of(now) if moved.get(thing, True) else set())
        if hub.size <= _DISSOLVE_AT:
            self._dissolve(kind)
            return
        for trait in hub.thinned:
            if hub.common.get(name_of(trait), RARE) <= RARE // 2 and (members := self._having(kind, trait)):
                hub.relist(trait, members)
        self._save(kind, hub)

    def _having(self, kind: Kind, trait: Trait) -> set[Term]:
        """Return the members that have a trait, by searching the smaller of the two sets. If both are large, none."""
        holders = (statement[0] for statement in self._world.match(None, *trait))
        searches: list[tuple[Iterator[Term], Callable[[Term], bool]]] = [
            (self._members(kind), lambda thing: trait in traits_of(self.said_of(thing))),
            (holders, lambda thing: kind.link(thing) in self._world),
        ]
        lists = [
            (list(islice(things, _MOST_SEARCHED)), fits) for things, fits in searches[: 1 if trait == PLAIN else 2]
        ]
        things, fits = min(lists, key=lambda search: len(search[0]))
        return set(filter(fits, things)) if len(things) < _MOST_SEARCHED else set()

    def _save(self, kind: Kind, hub: Hub) -> None:
        values = {name: count for name, count in hub.values.items() if count}
        rare = {name: sorted(members) for name, members in hub.rare.items()}
        self._journal.hubs.add(HubRow(*kind, hub.size, hub.common, values, hub.latest, rare))
        if not kind.incoming and not all(is_literal(member) for found in hub.latest.values() for _, member in found):
            self._listing.add(kind.predicate)
            self._journal.listing_properties.add(PropertyRow(kind.predicate))

    def _dissolve(self, kind: Kind) -> None:
        thing, _, incoming = kind
        self._journal.hubs.delete(kind)
        if not any(self.is_hub(Kind(thing, predicate, incoming)) for predicate in self._side(thing, incoming)):
            self._journal.hub_sides.delete_where(thing=thing, incoming=incoming)

    def _side(self, thing: Term, incoming: bool) -> list[Term]:
        """Return the properties of a thing's links in one direction, if one of them has a hub."""
        return [row.predicate for row in self._journal.hub_sides.where(thing=thing, incoming=incoming)]

    def _members(self, kind: Kind) -> Iterator[Term]:
        if kind.incoming:
            return self._world.subjects(kind.predicate, kind.thing)
        return (value for _, _, value in self._world.match(kind.thing, kind.predicate, None))

    def _predicates(self, thing: Term, incoming: bool) -> list[Term]:
        if not incoming:
            return list(self._world.describe(thing))
        return [p for p in self._journal.world_properties.all_keys() if any(self._world.subjects(p, thing))]


def _net(changes: Iterable[tuple[Triple, bool]]) -> _Changes:
    """Group changes by subject, without those that cancel out."""
    net: _Changes = defaultdict(dict)
    for statement, added in changes:
        if net[statement[0]].pop(statement[1:], None) is None:
            net[statement[0]][statement[1:]] = added
    return net
