"""An index for reading a thing's links in bounded time, however many it has.

A *kind of link* is one property, in one direction, at one thing: "has ex:supplier ex:Acme". One that many things share
is a *hub*, and has a stored `Profile` for each class of its members. Every thing is also listed under its words and its
links, so that a hub can be searched. None of this is kept before the first call of `HubIndex.keep`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

import msgspec

from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.profile import Look, Profile
from bdi_engine.beliefs.support_lookup import SupportLookup
from bdi_engine.journal.columns import Json
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import HubRow, PropertyRow
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal
from bdi_engine.rdf.words import is_text, words_in
from bdi_engine.record.record import Record

HUB_SIZE = 64  # things that share a kind of link, above which they are a hub
INCOMING = "^"  # before a property in a `Look`
IN_TEXT = "¶"  # before a word in the word index: it is in a string, and not only in a name
_LINK = "§"
# A hub whose profile has lost track is read anew, but only so many members for each that has changed, and never many
# more than one commit changed. So the cost of a change has a bound.
_READS_PER_CHANGE = 32
_MOST_CHANGES_SAVED_UP = 128

Hub: TypeAlias = dict[str, Profile]  # by `class_of` its members
_Changes: TypeAlias = dict[Term, dict[tuple[Term, Term], bool]]  # by subject: what it gained and lost
_Moves: TypeAlias = dict["Kind", dict[Term, bool]]  # who joined (True) and who left
_read_hub = msgspec.json.Decoder(Hub).decode


class Kind(NamedTuple):
    """A kind of link: one property, in one direction, at one thing. Its *members* are the terms at the other end."""

    thing: Term
    predicate: Term
    incoming: bool

    def link(self, member: Term) -> Triple:
        return (member, self.predicate, self.thing) if self.incoming else (self.thing, self.predicate, member)

    @property
    def most_unprofiled(self) -> int:
        """The members that it can have without being a hub. Every class is one, for things to be compared with."""
        return 0 if self.incoming and self.predicate == RDF.type else HUB_SIZE

    @property
    def token(self) -> str:
        """Under which the word index lists its members."""
        return _token(*self)


def class_of(look: Look) -> str:
    """Return a thing's classes as one key."""
    return " ".join(sorted(look.get(RDF.type, ())))


class HubIndex:
    """Stores the hubs and the word index, and updates them before each commit."""

    def __init__(self, record: Record, belief_base: BeliefBase) -> None:
        self._record, self._belief_base, self.world = record, belief_base, record.world
        self._journal = record.journal
        self.having, self.having_both = record.journal.words.having, record.journal.words.having_both
        self._pending: list[tuple[Triple, bool]] = []
        record.before_commit.append(self._apply_pending)

    @cached_property
    def _linking(self) -> set[Term]:
        """The properties, other than rdf:type, by which some thing has pointed at another."""
        return set(self._journal.linking_properties.all_keys())

    @cached_property
    def _listing(self) -> set[Term]:
        """The properties of which some thing has had a hub of values."""
        return set(self._journal.listing_properties.all_keys())

    def note(self, changes: Iterable[tuple[Triple, bool]]) -> None:
        """Queue changes to the world, if the index is being kept."""
        if "keeps_hubs" in self._record.header:
            self._pending += changes

    def keep(self) -> None:
        """Bring the index up to date, and keep it so from now on. The first call reads the whole world."""
        if "keeps_hubs" not in self._record.header:
            self._record.header["keeps_hubs"] = True
            self._journal.hubs.delete_where()
            self._follow(_net((statement, True) for statement in self.world.match(None, None, None)), in_order=False)
        self._apply_pending()

    def hub(self, kind: Kind) -> Hub | None:
        """Return the profiles of a kind of link, or None if it has too few members to be a hub."""
        row = self._journal.hubs.get(kind)
        return _read_hub(row.profiles.encode()) if row else None

    def is_hub(self, kind: Kind) -> bool:
        return kind in self._journal.hubs

    def largest_classes(self, most: int) -> list[Term]:
        rows = (row for row in self._journal.hubs.where(predicate=RDF.type) if row.incoming)
        return [row.thing for row in sorted(rows, key=lambda row: (-row.size, row.thing))[:most]]

    def members(self, kind: Kind) -> Iterator[Term]:
        if kind.incoming:
            return self.world.subjects(kind.predicate, kind.thing)
        return (value for _, _, value in self.world.match(kind.thing, kind.predicate, None))

    def said_of(self, thing: Term) -> Look:
        """Return a thing's values by property, with none for a property that has a hub of them.

        A literal is its own rdf:value.
        """
        if is_literal(thing):
            return {RDF.value: (thing,)}
        said: Look | None = self.world.describe_if_small(thing)
        if said is None:
            kinds = (Kind(thing, predicate, False) for predicate in self._journal.world_properties.all_keys())
            said = {kind.predicate: some for kind in kinds if (some := [*islice(self.members(kind), HUB_SIZE + 1)])}
        return {predicate: values if len(values) <= HUB_SIZE else () for predicate, values in said.items()}

    def looks(self, things: Collection[Term], said_of: Callable[[Term], Look] | None = None) -> dict[Term, Look]:
        """Return what is said of each thing, and by which properties it is pointed at. `said_of` may be a cache."""
        looks = {thing: dict((said_of or self.said_of)(thing)) for thing in things}
        for predicate, thing in self.world.pointing_at([one for one in things if not is_literal(one)], self._linking):
            looks[thing][INCOMING + predicate] = ()
        return {**looks}

    def kinds_with(self, thing: Term, said: Look) -> list[Kind]:
        """Return the kinds of link that have a thing as a member and may be hubs."""
        kinds = [Kind(value, p, True) for p, values in said.items() for value in values if not is_literal(value)]
        for predicate in self._listing:
            owners = islice(self.world.subjects(predicate, thing), HUB_SIZE)
            kinds += [Kind(owner, predicate, False) for owner in owners]
        return kinds

    def support_lookup(self) -> SupportLookup:
        return SupportLookup(self._record, self._belief_base)

    def arrival(self, kind: Kind, member: Term, support_lookup: SupportLookup) -> float:
        """Return a number that orders members by when they were first believed in."""
        if kind.incoming:
            return min(map(number_of, self._belief_base.live_about(member)), default=0)
        return min((number_of(belief.iri) for belief in support_lookup.supports(kind.link(member))), default=0)

    def _apply_pending(self) -> None:
        if self._pending:
            pending, self._pending = self._pending, []
            self._follow(_net(pending), in_order=True)

    def _follow(self, changes: _Changes, *, in_order: bool) -> None:
        moves = self._moves(changes)
        pointed_at = (kind.thing for kind in moves if kind.incoming)
        listed = [member for kind, members in moves.items() if not kind.incoming for member in members]
        # What is only pointed at matters only if it is a member of something itself.
        members = (thing for thing in pointed_at if self._listing or self.world.has_subject(thing))
        looks = self.looks(dict.fromkeys(chain(members, listed, changes)))
        kinds = {thing: self.kinds_with(thing, look) for thing, look in looks.items()}
        touched = defaultdict(dict, {kind: dict.fromkeys(moved) for kind, moved in moves.items()})
        for thing in looks:
            for kind in kinds[thing]:
                touched[kind][thing] = None
        for kind, things in touched.items():
            moved, was_hub = moves.get(kind, {}), self.is_hub(kind)
            if hub := self.hub(kind):
                before = {one: self._before(one, looks[one], changes, moves) for one in things if not moved.get(one)}
                if self._update(kind, hub, before, {one: looks[one] for one in things if moved.get(one, True)}):
                    continue
            if (was_hub or any(moved.values())) and any(islice(self.members(kind), kind.most_unprofiled, None)):
                self._read_anew(kind, moved if in_order else {}, looks)
            elif was_hub:
                self._journal.hubs.delete(kind)
            if not kind.incoming and self.is_hub(kind) != was_hub:
                listed += self.members(kind)
        for thing in dict.fromkeys(chain(changes, listed)):
            look = looks.get(thing) or self.said_of(thing)
            hubs = [kind for kind in kinds.get(thing) or self.kinds_with(thing, look) if kind[2] or self.is_hub(kind)]
            self._journal.words.put(thing, _tokens(look, hubs) if hubs or not is_literal(thing) else ())

    def _moves(self, changes: _Changes) -> _Moves:
        """Return who joined and left each kind of link. Outgoing links count only where they are or become a hub."""
        moves: _Moves = defaultdict(dict)
        for thing, said in changes.items():
            now = self.said_of(thing)
            for (predicate, value), added in said.items():
                if not is_literal(value):
                    moves[Kind(value, predicate, True)][thing] = added
                    if predicate not in self._linking and predicate != RDF.type:
                        self._linking.add(predicate)
                        self._journal.linking_properties.add(PropertyRow(predicate))
                is_crowded = predicate in now and not now[predicate]
                if is_crowded or (predicate in self._listing and self.is_hub(Kind(thing, predicate, False))):
                    moves[Kind(thing, predicate, False)][value] = added
                    if predicate not in self._listing:
                        self._listing.add(predicate)
                        self._journal.listing_properties.add(PropertyRow(predicate))
        return moves

    def _before(self, thing: Term, now: Look, changes: _Changes, moves: _Moves) -> Look:
        """Return a thing's look as it was before these changes."""
        look, changed = dict(now), defaultdict[Term, dict[Term, bool]](dict)
        for (predicate, value), added in changes.get(thing, {}).items():
            changed[predicate][value] = added
        for predicate, moved in changed.items():
            values = self._members_before(Kind(thing, predicate, False), moved, HUB_SIZE + 1)
            look[predicate] = values if len(values) <= HUB_SIZE else ()
            if not values:
                del look[predicate]
        for kind in (Kind(thing, predicate, True) for predicate in self._linking):
            if kind in moves:
                look[INCOMING + kind.predicate] = ()
                if not self._members_before(kind, moves[kind], 1):
                    del look[INCOMING + kind.predicate]
        return look

    def _members_before(self, kind: Kind, moved: Mapping[Term, bool], most: int) -> list[Term]:
        stayed = (member for member in self.members(kind) if member not in moved)
        return list(islice(chain((member for member, joined in moved.items() if not joined), stayed), most))

    def _update(self, kind: Kind, hub: Hub, before: Mapping[Term, Look], after: Mapping[Term, Look]) -> bool:
        """Apply changes to a hub. Return False if it must be read anew or dissolved instead."""
        same = {member for member, look in before.items() if _is_same(look, after.get(member))}
        old, new = (_by_class({m: look for m, look in some.items() if m not in same}) for some in (before, after))
        for key in {**old, **new}:
            hub.setdefault(key, Profile()).change(old.get(key, {}), new.get(key, {}))
            if hub[key].size <= 0:
                del hub[key]
        size, changed = sum(profile.size for profile in hub.values()), len({*before, *after} - same)
        credit = self._journal.hubs[kind].changes + changed
        can_read = size <= _READS_PER_CHANGE * credit
        if size <= kind.most_unprofiled or (can_read and any(profile.has_lost_track for profile in hub.values())):
            return False
        self._journal.hubs.add(HubRow(*kind, size, min(credit, _MOST_CHANGES_SAVED_UP), Json.of(hub)))
        return True

    def _read_anew(self, kind: Kind, arrivals: Mapping[Term, bool], known: Mapping[Term, Look]) -> None:
        support_lookup = self.support_lookup()
        earlier = [member for member in self.members(kind) if member not in arrivals]
        earlier.sort(key=lambda member: (self.arrival(kind, member, support_lookup), member))
        read = self.looks([member for member in earlier if member not in known])
        members = [*earlier, *(member for member, joined in arrivals.items() if joined)]
        looks = {member: known[member] if member in known else read[member] for member in members}
        self._journal.hubs.put(HubRow(*kind, len(looks), 0, Json.of(profiles_of(looks))))


def profiles_of(looks: Mapping[Term, Look]) -> Hub:
    """Return a profile for each class of these members. Give the latest last."""
    hub = {}
    for key, members in _by_class(looks).items():
        hub[key] = Profile()
        hub[key].change({}, members)
    return hub


def _by_class(looks: Mapping[Term, Look]) -> dict[str, dict[Term, Look]]:
    found: dict[str, dict[Term, Look]] = defaultdict(dict)
    for member, look in looks.items():
        found[class_of(look)][member] = look
    return found


def _is_same(one: Look, other: Look | None) -> bool:
    return other is not None and one.keys() == other.keys() and all({*one[p]} == {*other[p]} for p in one)


def _tokens(look: Look, kinds: Collection[Kind]) -> set[str]:
    """Return what the word index lists a thing under: the words of its values, and the kinds of link that it is in."""
    tokens = {kind.token for kind in kinds}
    for values in look.values():
        for value in values:
            tokens |= words_in(value)
            if is_text(value):
                tokens.update([IN_TEXT + word for word in words_in(value)])
    return tokens


@lru_cache(maxsize=4096)
def _token(thing: Term, predicate: Term, incoming: bool) -> str:
    return _LINK + blake2b(f"{thing} {predicate} {incoming}".encode(), digest_size=5).hexdigest()


def _net(changes: Iterable[tuple[Triple, bool]]) -> _Changes:
    """Group changes by subject, without those that cancel out."""
    net: _Changes = defaultdict(dict)
    for statement, added in changes:
        if net[statement[0]].pop(statement[1:], None) is None:
            net[statement[0]][statement[1:]] = added
    return net
