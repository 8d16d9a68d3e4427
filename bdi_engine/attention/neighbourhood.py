"""Finds the things within three links of a case, and weighs them, in bounded time.

Things that are reached along the same properties, and have the same class, are a *group*. A small group is read whole.
Of a hub, only those members are read that its profile or the word index point to.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import islice
from math import sqrt

from bdi_engine.attention import watch_keys
from bdi_engine.attention.gate import rarity
from bdi_engine.attention.searching import Search
from bdi_engine.attention.standing_out import TEXT, Oddity, oddities, surprise
from bdi_engine.attention.topic import Topic
from bdi_engine.beliefs.hub_index import INCOMING, Hub, HubIndex, Kind, class_of, profiles_of
from bdi_engine.beliefs.profile import FEW, Look, Profile, is_time, measure
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple, is_literal
from bdi_engine.rdf.words import is_text, words_in

LINKS = 3
MENTION = "mention"  # in place of a property: a text has the thing's name

_MOST_READ = 160  # members of small groups, at each step
_MOST_HUBS = 6  # at each step
_MOST_NAMED = 8  # things whose names are looked for in texts
_LATEST = 3  # members of a hub that are read
_FEW_VALUES = 3  # with more literals, the values of a property are a group
_PROSE_WORDS = 4

_LINK = 0.85  # what is left of nearness after a link
_WEAK_LINK = 0.5  # and again, if it is a mention or a shared value such as a currency
_TELLING = 0.25  # the match or surprise that another case needs in order to compete
# The relevance of what matches no word: a bare name, a record, and what somebody wrote.
_NAME, _RECORD, _PROSE = 0.05, 0.2, 0.35


@dataclass(eq=False)
class Group:
    """Things of one class that are reached in the same way."""

    profile: Profile
    classes: str = ""
    kind: Kind | None = None  # the link that they share, if there is just one
    nearness: float = 1
    is_aside: bool = False  # they are others like something on the way to them, or belong to such others
    is_by_value: bool = False  # all that they share with it is a value such as a currency
    members: list[Neighbour] = field(default_factory=list)  # those that were read


@dataclass(eq=False)
class Neighbour:
    """A thing, or one of a property's many values, that the search reached."""

    thing: Term
    look: Look
    group: Group
    parent: Neighbour | None = None
    kind: Kind | None = None  # by which it was reached from its parent
    oddities: list[Oddity] = field(default_factory=list)
    words: dict[str, int] = field(default_factory=dict)  # of the topic, each with how many things have it
    is_of_the_case: bool = False  # its words are part of the topic
    weight: float = 1  # its nearness, less if others of its group come first
    relevance: float = 0  # both before `weight`
    surprise: float = 0

    @property
    def link(self) -> Triple | None:
        return self.kind.link(self.thing) if self.kind and self.kind.predicate != MENTION else None

    @property
    def way(self) -> list[Neighbour]:
        """It and those through which it was reached, back to the case."""
        return [self, *(self.parent.way if self.parent else ())]

    @property
    def strength(self) -> float:
        return self.weight * (self.relevance + self.surprise)

    def stands_out_by(self, statement: Triple) -> bool:
        _, predicate, value = statement
        return any(
            is_prose(predicate, value) if odd.predicate == TEXT else odd.predicate == predicate for odd in self.oddities
        )


@dataclass(frozen=True)
class Neighbourhood:
    """The result of `NeighbourSearch.around`."""

    neighbours: Sequence[Neighbour]  # the strongest first
    groups: Sequence[Group]  # the nearest first
    cut: bool  # some things within reach were neither read nor profiled


def is_prose(predicate: Term, value: Term) -> bool:
    return is_text(value) and predicate != RDFS.label and len(words_in(value)) >= _PROSE_WORDS


def relevance_of(said: Collection[tuple[Term, Term]], match: float) -> float:
    """Return the relevance of some properties and values, given how well their words match."""
    only_names = all(predicate in (RDF.type, RDFS.label) for predicate, _ in said)
    least = _NAME if only_names else _PROSE if any(is_prose(*one) for one in said) else _RECORD
    return least + (1 - least) * match


def weight_at(place: int) -> float:
    """Return the weight of the first, second and so on of a group, so that one group cannot take every slot."""
    return sqrt(rarity(place))


_Reached = list[tuple[Term, Neighbour, Kind]]  # members, each with its parent and the link between them


class NeighbourSearch:
    """One search of the world. `is_case` tells the things that the same goal is wanted for."""

    def __init__(
        self, index: HubIndex, topic: Topic, now: datetime, is_case: Callable[[Term], bool] = lambda thing: False
    ) -> None:
        index.keep()
        self._index, self.topic, self._now, self._is_case = index, topic, now.timestamp(), is_case
        self.support_lookup, self._search = index.support_lookup(), Search(index, topic)
        self._said_of = cache(index.said_of)
        self._seen: set[Term] = set()
        self._groups: list[Group] = []
        self._cut = False
        self.watched: set[Term] = set()  # the `watch_keys` that could change the result

    def around(self, things: Sequence[Term]) -> Neighbourhood:
        """Return the neighbours of some things. The result does not depend on the order of the store's statements."""
        own = Group(Profile())
        looks = self._index.looks([thing for thing in things if not is_literal(thing)])
        level = own.members = [Neighbour(thing, look, own, is_of_the_case=True) for thing, look in looks.items()]
        self._learn_the_case(level)
        for step in range(1, LINKS + 2):
            self._seen.update(near.thing for near in level)
            level.sort(key=lambda near: (-near.group.nearness, -near.surprise, near.thing))
            level = self._step(level, step)
        self.watched |= {thing for thing in self._seen if not is_literal(thing)} | self._search.watched
        neighbours = self._weigh(own)
        return Neighbourhood(neighbours, sorted(self._groups, key=lambda group: -group.nearness), self._cut)

    def statements_of(self, near: Neighbour) -> list[Triple]:
        """Return what is said of a neighbour, without the values that are neighbours themselves."""
        if is_literal(near.thing):
            return [link] if (link := near.link) else []
        return [(near.thing, p, value) for p, values in near.look.items() if not _are_many(values) for value in values]

    def _learn_the_case(self, own: list[Neighbour]) -> None:
        """The case is its things and what they point at, such as a prescription and its drug."""
        for near in own:
            self.topic.add(near.thing, near.look)
        for near in own:
            for thing in sorted(_pointed_at(near.look)):
                self.topic.add(thing, self._said_of(thing))

    def _step(self, level: list[Neighbour], step: int) -> list[Neighbour]:
        """Return the neighbours one link further. After the last link, only the many values of a property are."""
        small: dict[object, _Reached] = defaultdict(list)
        hubs: list[tuple[Neighbour, Kind]] = []
        for place, near in enumerate(level):
            for kind, members in self._links(near, step, is_named=step < LINKS and place < _MOST_NAMED):
                if members is None:
                    hubs.append((near, kind))
                else:
                    fresh = [(one, near, kind) for one in sorted(members) if one not in self._seen]
                    small[near.group, kind.predicate, kind.incoming] += fresh
        hubs.sort(key=lambda hub: -hub[0].group.nearness * (_WEAK_LINK if _is_by_value(*hub) else 1))
        self._cut |= len(hubs) > _MOST_HUBS
        chosen: list[tuple[_Reached, Hub | None]] = [(some, None) for some in self._share_out(small.values())]
        chosen += [self._of_a_hub(near, kind, step) for near, kind in hubs[:_MOST_HUBS]]
        things = dict.fromkeys(member for reached, _ in chosen for member, _, _ in reached)
        looks = self._index.looks(things) if step < LINKS else {thing: self._said_of(thing) for thing in things}
        found: dict[Term, Neighbour] = {}
        for near in (near for reached, hub in chosen for near in self._grouped(reached, hub, looks, hubs)):
            rival = found.setdefault(near.thing, near)
            if near.group.nearness * (1 + near.surprise) > rival.group.nearness * (1 + rival.surprise):
                found[near.thing] = near
        for near in found.values():
            near.group.members.append(near)
        return list(found.values())

    def _links(self, near: Neighbour, step: int, *, is_named: bool) -> Iterator[tuple[Kind, Collection[Term] | None]]:
        """Yield each kind of link at a neighbour, with its members, or None for a hub."""
        thing, goes_on = near.thing, step <= LINKS and not (near.group.is_by_value and near.group.is_aside)
        if is_literal(thing):
            return
        if goes_on:
            self.watched.add(watch_keys.links_to(thing))
        for predicate, values in sorted(near.look.items()):
            kind = Kind(thing, predicate.removeprefix(INCOMING), predicate.startswith(INCOMING))
            if _are_many(values):
                yield kind, values
            elif not values and (goes_on or not kind.incoming):
                yield kind, None if self._index.is_hub(kind) else list(self._index.members(kind))
            elif goes_on and (things := [value for value in values if not is_literal(value)]):
                yield kind, things
        if is_named and not (near.group.is_aside or _is_bare(near)):
            yield Kind(thing, MENTION, True), self._search.mentions(thing, near.look)

    def _share_out(self, groups: Iterable[_Reached]) -> list[_Reached]:
        """Cut the largest groups until all can be read. Of those, the members that a search points to stay."""
        waiting, room = sorted(filter(None, groups), key=lambda some: (some[0][1].group.is_aside, len(some))), _MOST_READ
        kept = []
        for place, reached in enumerate(waiting):
            rivals = sum(other[0][1].group.is_aside == reached[0][1].group.is_aside for other in waiting[place:])
            distinct = list({one[0]: one for one in reversed(reached)}.values())[::-1]
            if len(distinct) > (share := max(room // rivals, room > 0)):
                self._cut = True
                distinct = sorted(distinct, key=lambda one: one[0] not in self._search.leads)[:share]
            kept.append(distinct)
            room -= len(distinct)
        return list(filter(None, kept))

    def _of_a_hub(self, near: Neighbour, kind: Kind, step: int) -> tuple[_Reached, Hub]:
        """Return the members of a hub that are worth reading, and its profiles."""
        hub = self._index.hub(kind) or {}
        total, strengths = sum(profile.size for profile in hub.values()), Counter[Term]()
        self.watched.add(watch_keys.unusual_in(kind))
        for classes, profile in hub.items():
            for odd in oddities(profile, self._now):
                if (odd.predicate, odd.value) not in self.topic.common:
                    strengths[odd.member] = max(strengths[odd.member], odd.surprise)  # type: ignore[assignment]
            if not _are_others(classes, near, kind):
                self.watched.add(watch_keys.arrivals_in(kind))
                for place, member in enumerate(_latest(profile), 1):
                    strengths[member] += (_TELLING + surprise(profile.size, total)) * rarity(place)  # type: ignore[assignment]
        members = sorted(strengths, key=lambda member: (-strengths[member], member))[: 2 * FEW]
        if not _is_by_value(near, kind):
            members += self._search.within(kind, hub, and_beyond=step < LINKS)
        reached = [(member, near, kind) for member in dict.fromkeys(members) if member not in self._seen]
        return reached or [("", near, kind)][:0], hub

    def _grouped(
        self, reached: _Reached, hub: Hub | None, looks: dict[Term, Look], hubs: object
    ) -> Iterator[Neighbour]:
        """Make groups of things that were reached in the same way, and note how each member stands out."""
        if not reached:
            return
        _, parent, kind = reached[0]
        hub = hub or profiles_of({member: looks[member] for member, _, _ in reached})
        sizes, groups, odd = [profile.size for profile in hub.values()], {}, defaultdict(list)
        for classes, profile in hub.items():
            is_by_value, are_others = _is_by_value(parent, kind), _are_others(classes, parent, kind)
            nearness = parent.group.nearness * (1 if is_literal(reached[0][0]) else _LINK)
            nearness *= _WEAK_LINK if kind.predicate == MENTION or (is_by_value and are_others) else 1
            shared = kind if kind.predicate != MENTION and all(one[2] == kind for one in reached) else None
            group = Group(profile, classes, shared, nearness, parent.group.is_aside or are_others, is_by_value)
            groups[classes] = group
            self._groups.append(group)
            for one in oddities(profile, self._now):
                if (one.predicate, one.value) not in self.topic.common:
                    odd[one.member].append(one)
        for member, parent, kind in reached:
            if group_ := groups.get(class_of(looks[member])):
                near = Neighbour(member, looks[member], group_, parent, kind, odd[member])
                near.is_of_the_case = not parent.parent and not kind.incoming
                as_rare = sum(size for size in sizes if size <= group_.profile.size)
                # That few of its parent's group have such a link tells more of the thing at its end.
                way = INCOMING * kind.incoming + kind.predicate
                inherited = [one.surprise for one in parent.oddities if one.predicate == way]
                own = [one.surprise for one in near.oddities if one.predicate[0] != INCOMING or one[2] not in near.look]
                near.surprise = max(surprise(as_rare, sum(sizes)), *inherited, *own, 0)
                yield near

    def _weigh(self, own: Group) -> list[Neighbour]:
        """Match every neighbour against the topic, and return those that compete."""
        groups = [own, *self._groups]
        for near in (near for group in groups for near in group.members):
            near.words = dict.fromkeys(self.words_of(near, self._pairs(near)), 1)
        counts = Counter(word for group in groups for near in group.members for word in near.words)
        competing = []
        for group in groups:
            for near in group.members:
                near.words = {word: max(counts[word], group.profile.count_of(word)) for word in near.words}
                for odd in near.oddities:  # it matters more to stand out by what the topic names
                    if odd.predicate != TEXT and odd.predicate[0] != INCOMING:
                        for word in self.topic.among([odd.predicate]):
                            near.words[word] = min(near.words.get(word, FEW), round(1 / odd.surprise))
                near.relevance = relevance_of(self._pairs(near), match := self.topic.match(near.words))
                is_plain = max(match, near.surprise) < _TELLING
                if not (group.is_aside and is_plain and self._is_idle(near)):
                    competing.append(near)
        by_group = defaultdict(list)
        for near in competing:
            by_group[near.group].append(near)
        for group, members in by_group.items():
            if len(members) > 1:
                members.sort(key=lambda near: (round(near.relevance + near.surprise, 2), self._age(near)), reverse=True)
            for place, near in enumerate(members, 1):
                near.weight = group.nearness * (1 if group is own else weight_at(place))
        return sorted(competing, key=lambda near: (-near.strength, near.thing))

    def words_of(self, near: Neighbour, said: Iterable[tuple[Term, Term]]) -> set[str]:
        """Return the topic's words in a neighbour's name and in these properties and values of it."""
        way = {one.thing for one in near.way}
        terms = [term for one in said if one not in self.topic.common and one[1] not in way for term in one]
        words = self.topic.among([near.thing, *terms])
        return {word for word in words if word in self.topic.asked} if near.is_of_the_case else words

    def _pairs(self, near: Neighbour) -> list[tuple[Term, Term]]:
        return [statement[1:] for statement in self.statements_of(near)]

    def _is_idle(self, near: Neighbour) -> bool:
        """Return whether another thing's being near is no reason to show it: it is one of many, or another case."""
        return any(
            one.group.is_aside and (one.group.is_by_value or one.group.profile.size > FEW or self._is_case(one.thing))
            for one in near.way
        )

    def _age(self, near: Neighbour) -> tuple[float, int, Term]:
        """Return a key by which the latest is greatest: by the past times that it states, and then by its arrival."""
        times = (measure(value) for values in near.look.values() for value in values if is_time(value))
        assert near.kind or not near.parent
        arrival = self._index.arrival(near.kind, near.thing, self.support_lookup) if near.kind else 0
        return max(filter(None, times), default=0), arrival, near.thing


def _are_many(values: Collection[Term]) -> bool:
    return len(values) > _FEW_VALUES and all(map(is_literal, values))


def _pointed_at(look: Look) -> Iterator[Term]:
    linked = (values for predicate, values in look.items() if predicate != RDF.type and len(values) <= FEW)
    return (value for values in linked for value in values if not is_literal(value))


def _is_bare(near: Neighbour) -> bool:
    """Return whether a neighbour is a mere value, such as a status: nothing is said of it but its name."""
    return near.parent is not None and all(p == RDFS.label or p.startswith(INCOMING) for p in near.look)


def _goes_back(parent: Neighbour, kind: Kind) -> bool:
    return parent.kind is not None and parent.kind[1:] == (kind.predicate, not kind.incoming)


def _is_by_value(parent: Neighbour, kind: Kind) -> bool:
    return _goes_back(parent, kind) and _is_bare(parent)


def _are_others(classes: str, parent: Neighbour, kind: Kind) -> bool:
    """Return whether things of these classes, reached by this link, are others like something on the way to them."""
    if classes:
        return any(class_of(one.look) == classes for one in parent.way[1:])
    return parent.parent is not None and _goes_back(parent, kind) and not class_of(parent.parent.look)


def _latest(profile: Profile) -> list[Term]:
    """Return the latest members: by the times that they state, if they do, and by their arrival."""
    times = (column.highest for column in profile.columns.values() if column.highest and is_time(column.highest[0][1]))
    by_time = [member for _, _, member in islice(max(times, default=()), _LATEST)]
    return list(dict.fromkeys([*by_time, *profile.latest[: -_LATEST - 1 : -1]]))
