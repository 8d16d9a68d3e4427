"""Finds the unusual members of a hub: the many things that share one link, such as a supplier's invoices.

A *trait* is a property that a member has, or one value of it. Members are listed only under the traits that few have.
So an ordinary member costs a few counts, and the unusual ones are known without reading the others.
"""

from bisect import insort
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from operator import itemgetter
from typing import NamedTuple, Self, TypeAlias

from bdi_engine.rdf.terms import RDF, RDFS, XSD, Term, is_blank, text_of

Trait: TypeAlias = tuple[Term, Term | None]
Name: TypeAlias = str  # of a trait: the property's digest, then the value's

PLAIN = (RDF.type, RDFS.Resource)  # the class of what has no other
RARE = 16  # members of a trait that are listed
_MOST_VALUES = 32  # of one property; with more, such as amounts, no value stands out
_MOST_TRAITS = 1024
_LATEST = 3
_LATEST_AMONG = 1.5  # to be the latest tells a little less than to be the only one
_DIGEST = 12  # characters
_TIMES = (XSD.dateTime, XSD.date)


class Unusual(NamedTuple):
    """How a member stands out from the others, and by which trait."""

    among: float  # it is one of about so many
    trait: Name
    is_latest: bool = False  # of the class that is its trait, which need not be rare


@dataclass
class Hub:
    """A summary of the things that share a link: counts of common traits, and the members of rare ones."""

    size: int = 0
    common: dict[Name, int] = field(default_factory=dict)  # how many members have each
    values: dict[Name, int] = field(default_factory=dict)  # how many each property has; it stops above the bound
    latest: dict[Name, list[tuple[float, Term]]] = field(default_factory=dict)  # of each class, the latest last
    rare: dict[Name, set[Term]] = field(default_factory=dict)
    thinned: set[Trait] = field(default_factory=set)  # common ones that have become rare; their members are unknown

    @classmethod
    def of(cls, members: Iterable[tuple[Term, Collection[Trait]]]) -> Self:
        """Build a hub from its members and their traits, in order of arrival.

        One like many before it is only counted.
        """
        hub = cls()
        varied: set[Term] = set()
        classes: dict[frozenset[Trait], list[Name]] = {}  # of each look that is ordinary
        repeats: Counter[frozenset[Trait]] = Counter()
        for member, said in members:
            look = frozenset([(trait[0], None) if trait[0] in varied else trait for trait in said])
            if look in classes:
                repeats[look] += 1
                for name in classes[look]:
                    hub._arrive(member, name, _time_in(said))
                continue
            hub.change(member, frozenset(), traits_of(said))
            varied.update(predicate for predicate, _ in said if hub.variety(predicate) > _MOST_VALUES)
            varied.discard(RDF.type)
            if all(name_of(trait) in hub.common for trait in traits_of(look)):
                classes[look] = [name_of(trait) for trait in traits_of(look) if trait[0] == RDF.type and trait[1]]
        for look, count in repeats.items():
            hub.size += count
            for name in hub.common.keys() & map(name_of, traits_of(look)):
                hub.common[name] += count
        return hub

    def change(self, member: Term, before: Set[Trait], after: Set[Trait]) -> None:
        """Update the summary for a member whose traits changed.

        No traits `before` is a join, and none `after` a leave.
        """
        self.size += bool(after) - bool(before)
        for trait in before - after:
            self._lose(member, trait)
        for trait in after - before if before else after:
            self._gain(member, trait)
        time = _time_in(after)
        for trait in after - before if time == _time_in(before) else after:
            if trait[0] == RDF.type and trait[1]:
                self._leave_latest(member, name_of(trait))
                self._arrive(member, name_of(trait), time)

    def relist(self, trait: Trait, members: set[Term]) -> None:
        """Make a trait that was common rare again, with these members."""
        del self.common[name_of(trait)]
        self.rare[name_of(trait)] = members

    def unusual(self) -> dict[Term, Unusual]:
        """Return each member that has a rare trait, with its most telling one.

        A value tells less when its property has many rare values: of thirty due dates, each is rare.
        """
        rare_values = Counter(name[:_DIGEST] for name in self.rare if len(name) > _DIGEST)
        found: dict[Term, Unusual] = {}
        for name, members in self.rare.items():
            unusual = Unusual(len(members) * (rare_values[name[:_DIGEST]] if len(name) > _DIGEST else 1), name)
            for member in members if unusual.among < self.size else ():
                found[member] = min(found.get(member, unusual), unusual)
        return found

    def newest(self, share: float) -> Iterator[tuple[Term, Unusual]]:
        """Yield the latest members of each class that makes up no more than this share of the hub."""
        for name, latest in self.latest.items():
            if (self.common.get(name) or len(self.rare.get(name, ()))) <= share * self.size:
                for rank, (_, member) in enumerate(reversed(latest), 1):
                    yield member, Unusual(_LATEST_AMONG * rank, name, is_latest=True)

    def variety(self, predicate: Term) -> int:
        """Return how many values the members have for a property, up to a bound."""
        return self.values.get(_digest(predicate), 0)

    def _gain(self, member: Term, trait: Trait) -> None:
        owner = _digest(trait[0])
        if trait[1] and self.values.get(owner, 0) > _MOST_VALUES:
            return
        name = name_of(trait)
        if name in self.common:
            self.common[name] += 1
        elif name in self.rare:
            self.rare[name].add(member)
            if len(self.rare[name]) > RARE:
                self.common[name] = len(self.rare.pop(name))
        elif len(self.rare) + len(self.common) < _MOST_TRAITS:
            self.rare[name] = {member}
            if trait[1]:
                self._count_value(owner)

    def _count_value(self, owner: Name) -> None:
        self.values[owner] = self.values.get(owner, 0) + 1
        if self.values[owner] > _MOST_VALUES:
            for traits in (self.rare, self.common):
                for name in [name for name in traits if name.startswith(owner) and name != owner]:
                    del traits[name]

    def _lose(self, member: Term, trait: Trait) -> None:
        name = name_of(trait)
        self._leave_latest(member, name)
        if name in self.common:
            self.common[name] -= 1
            if self.common[name] <= RARE // 2:
                self.thinned.add(trait)
        elif name in self.rare:
            self.rare[name].discard(member)
        else:
            return
        if not self.common.get(name) and not self.rare.get(name):
            for traits in (self.rare, self.common, self.latest):
                traits.pop(name, None)
            if trait[1]:
                self.values[name[:_DIGEST]] -= 1

    def _leave_latest(self, member: Term, name: Name) -> None:
        if name in self.latest:
            self.latest[name] = [entry for entry in self.latest[name] if entry[1] != member]

    def _arrive(self, member: Term, name: Name, time: float) -> None:
        """List a member among the latest of its class, by the time that it states and then by order of arrival."""
        if name in self.latest or len(self.latest) < _MOST_VALUES:
            latest = self.latest.setdefault(name, [])
            if len(latest) < _LATEST or time >= latest[0][0]:
                insort(latest, (time, member), key=itemgetter(0))
                del latest[:-_LATEST]


def traits_of(said: Collection[Trait]) -> set[Trait]:
    """Return the traits that follow from a thing's properties and values."""
    traits: set[Trait] = {(predicate, None) for predicate, _ in said}
    traits.update([trait for trait in said if trait[1] and not is_blank(trait[1])])
    return traits if (RDF.type, None) in traits else traits | {PLAIN, (RDF.type, None)}


@lru_cache(maxsize=4096)
def name_of(trait: Trait) -> Name:
    """Return the digest under which a trait is stored."""
    return _digest(trait[0]) + (_digest(trait[1]) if trait[1] else "")


def is_of(name: Name, predicate: Term) -> bool:
    """Return whether a trait's name belongs to a property."""
    return name.startswith(_digest(predicate))


@lru_cache(maxsize=4096)
def _digest(term: Term) -> str:
    return blake2b(term.encode(), digest_size=_DIGEST // 2).hexdigest()


def _time_in(said: Iterable[Trait]) -> float:
    return max([_seconds(value) for _, value in said if value and value.endswith(_TIMES)], default=0)


@lru_cache(maxsize=4096)
def _seconds(term: Term) -> float:
    try:
        moment = datetime.fromisoformat(text_of(term)[: 10 if term.endswith(XSD.date) else None])
    except ValueError:
        return 0
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
