"""Finds the things within three links of a case, in bounded time.

Things that are reached along the same properties, and have the same class, are a *group*. A small group is read whole.
Of a hub, only those members are read that its profile or the word index point to.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from bdi_engine.attention import watch_keys
from bdi_engine.attention.comparing import compare
from bdi_engine.attention.gate import rarity
from bdi_engine.attention.neighbour import MENTION, Group, Neighbour, are_many
from bdi_engine.attention.searching import Search
from bdi_engine.attention.standing_out import TELLING, WORDING, Norm, Trait, surprise
from bdi_engine.attention.topic import Topic
from bdi_engine.attention.weighing import weigh
from bdi_engine.beliefs.hub_index import INCOMING, HubIndex, Kind, class_of, profiles_of
from bdi_engine.beliefs.profile import FEW, Look, Profile, is_time
from bdi_engine.rdf.terms import RDF, RDFS, Term, is_literal, time_literal

LINKS = 3

_MOST_READ = 96  # members of small groups, at each step
_MOST_UNREAD = 256
_MOST_HUBS = 6  # at each step
_MOST_NAMED = 8  # things whose names are looked for in texts
_LATEST = 3  # members of a hub that are read

_LINK = 0.85  # what is left of nearness after a link
_MENTION = 0.7  # and again, if a text only mentions a thing
_BY_VALUE = 0.25  # or if it leads to other things with the same value, such as a currency


@dataclass(frozen=True)
class Neighbourhood:
    """The result of `NeighbourSearch.around`."""

    neighbours: Sequence[Neighbour]  # the strongest first
    groups: Sequence[Group]  # the nearest first
    cut: bool  # some things within reach were neither read nor profiled


_Reached = list[tuple[Term, Neighbour, Kind]]  # members, each with its parent and the link between them


class NeighbourSearch:
    """One search of the world. It adds the words of the case to its topic."""

    def __init__(self, index: HubIndex, topic: Topic, now: datetime) -> None:
        index.keep()
        self._index, self.topic, self._moment, self._now = index, topic, now, now.timestamp()
        self.support_lookup, self._search = index.support_lookup(), Search(index, topic, self._now)
        self._said_of = self._search.said_of
        self._seen: set[Term] = set()
        self._groups: list[Group] = []
        self._cut = False
        self.watched: set[Term] = set()  # the `watch_keys` that could change the result

    def around(self, things: Sequence[Term]) -> Neighbourhood:
        """Return the neighbours of some things. The result does not depend on the order of the store's statements."""
        own = Group(Profile())
        looks = self._search.looks([thing for thing in things if not is_literal(thing)])
        level = own.members = [Neighbour(thing, look, own, is_of_the_case=True) for thing, look in looks.items()]
        self._learn_the_case(level)
        for step in range(1, LINKS + 2):
            self._seen.update(near.thing for near in level)
            level.sort(key=lambda near: (-near.group.nearness, -near.surprise, near.thing))
            level = self._step(level, step)
        self.watched |= {thing for thing in self._seen if not is_literal(thing)} | self._search.watched
        groups = [own, *self._groups]
        compare([near for group in groups for near in group.members], self._now)
        neighbours = weigh(groups, self.topic, self._arrival)
        return Neighbourhood(neighbours, sorted(self._groups, key=lambda group: -group.nearness), self._cut)

    def unread(self, groups: Iterable[Group]) -> Iterator[Neighbour]:
        """Yield more members of those groups that have texts and were not read whole, the latest first."""
        for group in groups:
            if (kind := group.kind) and group.profile.texts and group.members and not group.is_aside:
                for thing in self._index.having([kind.token], _MOST_UNREAD):
                    if thing not in self._seen and class_of(look := self._said_of(thing)) == group.classes:
                        yield Neighbour(thing, look, group, group.members[0].parent, kind, weight=group.nearness)

    def _arrival(self, near: Neighbour) -> float:
        return self._index.arrival(near.kind, near.thing, self.support_lookup) if near.kind else 0

    def _learn_the_case(self, own: list[Neighbour]) -> None:
        """The case is its things and what they point at, such as a prescription and its drug."""
        for near in own:
            self.topic.add(near.thing, near.look)
            for value in sorted(value for values in near.look.values() for value in values if is_time(value)):
                self.topic.add_day(value)
        self.topic.add_day(time_literal(self._moment))
        for near in own:
            for thing in sorted(_pointed_at(near.look)):
                self.topic.add(thing, self._said_of(thing))

    def _step(self, level: list[Neighbour], step: int) -> list[Neighbour]:
        """Return the neighbours one link further. After the last, only many values and striking exceptions are."""
        small: dict[object, _Reached] = defaultdict(list)
        hubs: list[tuple[Neighbour, Kind]] = []
        for place, near in enumerate(level):
            for kind, members in self._links(near, step, place):
                if members is None:
                    hubs.append((near, kind))
                else:
                    fresh = [(one, near, kind) for one in sorted(members) if one not in self._seen]
                    small[near.group, kind.predicate, kind.incoming] += fresh
        hubs.sort(key=lambda hub: -hub[0].group.nearness * (_BY_VALUE if _is_by_value(*hub) else 1))
        self._cut |= len(hubs) > _MOST_HUBS
        chosen: list[tuple[_Reached, dict[str, Norm]]] = [(some, {}) for some in self._share_out(small.values())]
        chosen += [self._of_a_hub(near, kind, step) for near, kind in hubs[:_MOST_HUBS]]
        things = dict.fromkeys(member for reached, _ in chosen for member, _, _ in reached)
        looks = self._search.looks(things) if step < LINKS else {thing: self._said_of(thing) for thing in things}
        found: dict[Term, Neighbour] = {}
        for near in (near for reached, norms in chosen for near in self._grouped(reached, norms, looks, step)):
            rival = found.setdefault(near.thing, near)
            if near.group.nearness * (1 + near.surprise) > rival.group.nearness * (1 + rival.surprise):
                found[near.thing] = near
        for near in found.values():
            near.group.members.append(near)
        return list(found.values())

    def _links(self, near: Neighbour, step: int, place: int) -> Iterator[tuple[Kind, Collection[Term] | None]]:
        """Yield each kind of link at a neighbour, with its members, or None for a hub."""
        thing, goes_on = near.thing, step <= LINKS and (not near.group.is_aside or self._leads_on(near))
        if step > LINKS and not near.group.is_aside:
            yield from self._search.exceptions_at(thing)
        if is_literal(thing) or not (goes_on or any(len(values) not in (1, 2) for values in near.look.values())):
            return
        if goes_on:
            self.watched.add(watch_keys.links_to(thing))
        for predicate, values in sorted(near.look.items()):
            kind = Kind(thing, predicate.removeprefix(INCOMING), predicate.startswith(INCOMING))
            if are_many(values):
                yield kind, values
            elif not values and (goes_on or not kind.incoming):
                yield kind, None if self._index.is_hub(kind) else list(self._index.members(kind))
            elif goes_on and (things := [value for value in values if not is_literal(value)]):
                yield kind, things
        if step <= LINKS and not (near.group.is_aside or near.is_value):
            by_name = step < LINKS and place < _MOST_NAMED
            yield Kind(thing, MENTION, True), self._search.mentions(thing, near.look, by_name=by_name)

    def _leads_on(self, other: Neighbour) -> bool:
        """Return whether the links of another case, or of some other thing aside, are worth following."""
        if other.group.is_by_value:
            return False
        is_odd = max(other.oddities.values(), default=0) >= TELLING
        return is_odd or other.group.profile.size <= FEW or other.thing in self._search.leads

    def _share_out(self, groups: Iterable[_Reached]) -> list[_Reached]:
        """Cut the largest groups until all can be read. Of those, the members that a search points to stay."""
        waiting, room = (
            sorted(filter(None, groups), key=lambda some: (some[0][1].group.is_aside, len(some))),
            _MOST_READ,
        )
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

    def _of_a_hub(self, near: Neighbour, kind: Kind, step: int) -> tuple[_Reached, dict[str, Norm]]:
        """Return the members of a hub that are worth reading, and the norm of each class in it."""
        norms, strengths = self._search.norms(kind), defaultdict[Term, float](float)
        total = sum(norm.profile.size for norm in norms.values())
        self.watched.add(watch_keys.unusual_in(kind))
        for classes, norm in norms.items():
            are_others = near.group.is_aside or _are_others(classes, near, kind)
            for member, oddities in norm.named.items():
                if (found := max(self._telling(oddities).values(), default=0)) and (found >= TELLING or not are_others):
                    strengths[member] = found
            if not are_others:
                self.watched.add(watch_keys.arrivals_in(kind))
                for place, member in enumerate(_latest(norm.profile), 1):
                    strengths[member] += (TELLING + surprise(norm.profile.size, total)) * rarity(place)
        members = sorted(strengths.keys() - self._seen, key=lambda member: (-strengths[member], member))
        if _is_by_value(near, kind):
            members = members[:FEW]
        else:
            members = [*members[: 2 * FEW], *self._search.within(kind, and_beyond=step < LINKS)]
        # One member at least, so that the group is known even if none stands out.
        members = members or next(iter(norms.values())).profile.latest[-1:]
        return [(member, near, kind) for member in dict.fromkeys(members)], norms

    def _grouped(
        self, reached: _Reached, of_a_hub: dict[str, Norm], looks: dict[Term, Look], step: int
    ) -> Iterator[Neighbour]:
        """Make a group of each class of things that were reached in the same way, and note how they stand out."""
        by_class: dict[str, _Reached] = defaultdict(list)
        for one in reached:
            by_class[class_of(looks[one[0]])].append(one)
        sizes = [norm.profile.size for norm in of_a_hub.values()] or list(map(len, by_class.values()))
        for classes, members in by_class.items():
            of_the_class = self._search.norm_of_class(classes)
            norm = of_a_hub.get(classes)
            if not norm and (len(members) > FEW or not of_the_class):
                norm = Norm(profiles_of({member: looks[member] for member, _, _ in members})[classes], self._now)
            group = _group(members, classes, norm.profile if norm else Profile(len(members)))
            group.norm = of_the_class or norm
            self._groups.append(group)
            alike = Counter(parent for _, parent, _ in members)
            of_its_class = surprise(sum(size for size in sizes if size <= group.profile.size), sum(sizes))
            for member, parent, kind in members:
                if member in self._seen:
                    continue
                near = Neighbour(member, looks[member], group, parent, kind)
                near.is_value = self._is_value(near.look, parent, kind)
                is_another_case = group.is_aside and self.topic.is_case(member)
                near.is_of_the_case = not (parent.parent or kind.incoming or is_literal(member))
                for each in filter(None, (norm, of_the_class)):
                    for trait, found in self._telling(
                        each.oddities(member, near.look, links_to_it=step < LINKS)
                    ).items():
                        if trait != WORDING or each is of_the_class or of_a_hub or not of_the_class:
                            near.oddities[trait] = max(near.oddities.get(trait, 0), found)
                if group.is_aside and group.norm and group.norm.profile.size <= FEW:  # too few to tell what is usual
                    known = {predicate for one in parent.way for predicate in one.look}
                    near.oddities |= {(predicate, None): TELLING for predicate in near.look.keys() - known}
                near.oddities.pop((kind.predicate, parent.thing), None)  # it was reached because it has that
                if is_another_case:
                    self._leave_out_own_work(near)
                # That few have a link tells of the thing that has it, or if it is incoming of the thing that points.
                own = [n for (p, _), n in near.oddities.items() if not (p.startswith(INCOMING) and p in near.look)]
                by_link = parent.oddities.get((INCOMING * kind.incoming + kind.predicate, None), 0)
                near.surprise = max(of_its_class, by_link * rarity(alike[parent]), *own)
                if is_another_case and group.is_by_value and self._is_category(kind, of_the_class):
                    near.oddities, near.surprise = {}, 0  # that was a matter for its own decision
                    near.is_remote = bool(of_a_hub)
                yield near

    def _is_value(self, look: Look, parent: Neighbour, kind: Kind) -> bool:
        """A mere value has no more than a name, is used by one property, and is one of few that this has."""
        if kind.incoming or not look.keys() <= {RDFS.label, INCOMING + kind.predicate}:
            return False
        norm = self._search.norm_of_class(class_of(parent.look))
        column = norm.profile.columns.get(kind.predicate) if norm else None
        return not column or (column.values is not None and len(column.values) <= FEW)

    def _is_category(self, kind: Kind, of_the_class: Norm | None) -> bool:
        """Return whether the guidance sorts cases by a shared value: it names that, and another of its property.

        Any other value may be a party, such as a claimant, whose one case tells of the next.
        """
        column = of_the_class.profile.columns.get(kind.predicate) if of_the_class else None
        named = [value for value in (column and column.values) or () if self.topic.names(value)]
        return kind.thing in named and len(named) > 1

    def _leave_out_own_work(self, case: Neighbour) -> None:
        """Disregard what the agent has made of another case: it says nothing of this one."""
        support, states = self.support_lookup.support, {predicate for predicate, _ in self.topic.common}
        said = ((case.thing, p, value) for p, values in case.look.items() if not are_many(values) for value in values)
        beliefs = ((one[1], support(one)) for one in said)
        own = {predicate for predicate, belief in beliefs if belief and belief.state.origin == "effect"}
        own |= states - case.look.keys()
        case.look = {predicate: values for predicate, values in case.look.items() if predicate not in own}
        case.oddities = {trait: found for trait, found in case.oddities.items() if trait[0] not in own}

    def _telling(self, oddities: dict[Trait, float]) -> dict[Trait, float]:
        """Leave out what makes a thing a case of the goal."""
        return {trait: found for trait, found in oddities.items() if trait not in self.topic.common}


def _group(members: _Reached, classes: str, profile: Profile) -> Group:
    member, parent, kind = members[0]
    is_by_value, are_others = _is_by_value(parent, kind), _are_others(classes, parent, kind)
    nearness = parent.group.nearness * (1 if is_literal(member) else _LINK)
    nearness *= _MENTION if kind.predicate == MENTION else _BY_VALUE if is_by_value and are_others else 1
    shared = kind if kind.predicate != MENTION and all(one[2] == kind for one in members) else None
    return Group(profile, classes, shared, nearness, parent.group.is_aside or are_others, is_by_value)


def _pointed_at(look: Look) -> Iterator[Term]:
    linked = (values for predicate, values in look.items() if predicate != RDF.type and len(values) <= FEW)
    return (value for values in linked for value in values if not is_literal(value))


def _goes_back(parent: Neighbour, kind: Kind) -> bool:
    return parent.kind is not None and parent.kind[1:] == (kind.predicate, not kind.incoming)


def _is_by_value(parent: Neighbour, kind: Kind) -> bool:
    return _goes_back(parent, kind) and parent.is_value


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
