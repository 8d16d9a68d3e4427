"""What sets a few things apart from the many that share a link with them.

A *trait* is a property that a member has, or one value of it. Members are listed only under the traits that few have.
So an ordinary member costs a few counts, and the unusual ones are known without reading the others.
"""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

from bdi_engine.rdf.terms import RDF, XSD, Term, text_of

Trait: TypeAlias = tuple[Term, Term | None]
Name: TypeAlias = str  # of a trait: the property's digest, then the value's

RARE = 16  # members of a trait that are listed
_MOST_VALUES = 32  # of one property; with more, such as amounts, no value stands out
_MOST_TRAITS = 1024
_LATEST = 3
_LATEST_AMONG = 1.5  # to be the latest tells a little less than to be the only one
_DIGEST = 12  # characters


class Unusual(NamedTuple):
    among: float  # it is one of about so many
    trait: Name


@dataclass
class Crowd:
    size: int = 0
    common: dict[Name, int] = field(default_factory=dict)  # how many members have each
    values: dict[Name, int] = field(default_factory=dict)  # how many each property has; it stops above the bound
    latest: dict[Name, list[tuple[float, Term]]] = field(default_factory=dict)  # of each class, the latest last
    rare: dict[Name, set[Term]] = field(default_factory=dict)
    thinned: set[Trait] = field(default_factory=set)  # common ones that have become rare; their members are unknown

    def change(self, member: Term, before: Set[Trait], after: Set[Trait]) -> None:
        """A thing that is no member has no traits."""
        self.size += bool(after) - bool(before)
        for trait in before - after:
            self._lose(member, trait)
        for trait in after - before if before else after:
            self._gain(member, trait)
            if trait[0] == RDF.type and trait[1]:
                self._arrive(member, name_of(trait), _time_in(after))

    def relist(self, trait: Trait, members: set[Term]) -> None:
        del self.common[name_of(trait)]
        self.rare[name_of(trait)] = members

    def unusual(self) -> dict[Term, Unusual]:
        """A value tells the less, the more rare values its property has: of thirty due dates, each is rare."""
        rare_values = Counter(name[:_DIGEST] for name in self.rare if len(name) > _DIGEST)
        found: dict[Term, Unusual] = {}
        for name, members in self.rare.items():
            unusual = Unusual(len(members) * (rare_values[name[:_DIGEST]] if len(name) > _DIGEST else 1), name)
            for member in members if unusual.among < self.size else ():
                found[member] = min(found.get(member, unusual), unusual)
        return found

    def newest(self, share: float) -> Iterator[tuple[Term, Unusual]]:
        """The latest of each class that makes up no more than this share."""
        for name, latest in self.latest.items():
            if (self.common.get(name) or len(self.rare.get(name, ()))) <= share * self.size:
                for rank, (_, member) in enumerate(reversed(latest), 1):
                    yield member, Unusual(_LATEST_AMONG * rank, name)

    def variety(self, predicate: Term) -> int:
        """How many values the members have for a property, up to a bound."""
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
        if name in self.latest:
            self.latest[name] = [entry for entry in self.latest[name] if entry[1] != member]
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

    def _arrive(self, member: Term, name: Name, time: float) -> None:
        """Members go by the times that they state, and then by their order of arrival."""
        if name in self.latest or len(self.latest) < _MOST_VALUES:
            latest = self.latest.setdefault(name, [])
            latest.insert(sum(earlier <= time for earlier, _ in latest), (time, member))
            del latest[:-_LATEST]


@lru_cache(maxsize=4096)
def name_of(trait: Trait) -> Name:
    return _digest(trait[0]) + (_digest(trait[1]) if trait[1] else "")


def is_of(name: Name, predicate: Term) -> bool:
    return name.startswith(_digest(predicate))


@lru_cache(maxsize=4096)
def _digest(term: Term) -> str:
    return blake2b(term.encode(), digest_size=_DIGEST // 2).hexdigest()


def _time_in(traits: Set[Trait]) -> float:
    times = (_seconds(value) for _, value in traits if value and value.endswith((XSD.dateTime, XSD.date)))
    return max(times, default=0)


@lru_cache(maxsize=4096)
def _seconds(term: Term) -> float:
    try:
        moment = datetime.fromisoformat(text_of(term)[: 10 if term.endswith(XSD.date) else None])
    except ValueError:
        return 0
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
