"""What a model or a person is told of a group that is too large to show."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bdi_engine.attention.topic import Topic
from bdi_engine.beliefs.hub_index import INCOMING, Kind
from bdi_engine.beliefs.profile import Column, Profile
from bdi_engine.rdf.english import listed
from bdi_engine.rdf.phrasing import Phrasing
from bdi_engine.rdf.terms import RDF, Term, Triple, is_literal

_MOST_PROPERTIES = 5
_COMMONEST, _RAREST = 2, 2  # values that are named
_LONGEST_VALUE = 40  # characters of a literal


@dataclass(frozen=True)
class PropertySummary:
    """What a group's members have for one property."""

    predicate: Term
    having: int
    span: tuple[Term, ...] = ()  # the lowest and the highest
    values: tuple[tuple[Term, int], ...] = ()  # the commonest and the rarest, each with its count
    other_values: int = 0

    def text(self, wording: Phrasing, size: int) -> str:
        said = [f"{wording.name(value)} ({count:,})" for value, count in self.values]
        said += [f"{self.other_values} more"] * bool(self.other_values)
        said += [" to ".join(map(wording.name, dict.fromkeys(self.span)))] * bool(self.span)
        if self.having < size:
            said.append(f"{self.having:,} with it" if 2 * self.having < size else f"{size - self.having:,} without")
        return f"{wording.noun(self.predicate)}: {', '.join(said)}"


@dataclass(frozen=True)
class GroupSummary:
    """The things of one class that share a link: how many they are, and what they have."""

    thing: Term
    predicate: Term
    incoming: bool
    classes: tuple[Term, ...]
    size: int
    properties: tuple[PropertySummary, ...]
    latest: Term | None  # to join or change
    rests_on: tuple[Term, ...]  # the beliefs that its extremes come from, so that erasing one reaches it

    @property
    def kind(self) -> Kind:
        return Kind(self.thing, self.predicate, self.incoming)

    def title(self, wording: Phrasing) -> str:
        what = f"things of the kind {listed(map(wording.noun, self.classes))}" if self.classes else "things"
        link, name = wording.verb(self.predicate, self.thing), wording.name(self.thing)
        return f"{self.size:,} {what}, " + (f"each of which {link} {name}" if self.incoming else f"which {name} {link}")

    def text(self, wording: Phrasing) -> str:
        said = [one.text(wording, self.size) for one in self.properties]
        said += [f"latest: {wording.name(self.latest)}"] if self.latest else []
        return f"{self.title(wording)}. {'; '.join(said)}".strip().removesuffix(".") + "."

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> GroupSummary:
        return cls(**{**data, "properties": tuple(PropertySummary(**one) for one in data["properties"])})


def summary_of(
    kind: Kind, classes: str, profile: Profile, topic: Topic, belief_of: Callable[[Triple], Term | None]
) -> GroupSummary:
    """Summarise a profile. The properties that the topic names come first, and then those with an exception."""

    def order(one: PropertySummary) -> tuple[bool, bool, int, Term]:
        fewest = min(n for n in (one.having, profile.size - one.having, *(n for _, n in one.values)) if n)
        return not topic.among([one.predicate]) & topic.asked, one.having == 1, fewest, one.predicate

    columns = ((p, column) for p, column in profile.columns.items() if p != RDF.type and not p.startswith(INCOMING))
    found = (_property(p, column) for p, column in columns if not (kind.incoming and p == kind.predicate))
    telling = [one for one in found if one.span or one.values or one.having < profile.size]
    properties = sorted(telling, key=order)[:_MOST_PROPERTIES]
    beliefs = map(belief_of, (link for one in properties for link in _sources(kind, one, profile)))
    latest = next(
        (member for member in reversed(profile.latest) if member[0] == "<" and not topic.is_case(member)), None
    )
    rests_on = tuple(dict.fromkeys(filter(None, beliefs)))
    return GroupSummary(*kind, tuple(classes.split()), profile.size, tuple(properties), latest, rests_on)


def _property(predicate: Term, column: Column) -> PropertySummary:
    if column.lowest and column.highest:
        return PropertySummary(predicate, column.having.count, (column.lowest[0][1], column.highest[0][1]))
    counts = sorted(((value, one.count) for value, one in (column.values or {}).items()), key=lambda n: (-n[1], n[0]))
    if column.measured or 2 * len(counts) > column.having.count:  # mostly different, as names are
        counts = []
    short = [one for one in counts if not is_literal(one[0]) or len(one[0].rpartition('"')[0]) <= _LONGEST_VALUE]
    named = tuple(dict.fromkeys([*short[:_COMMONEST], *short[-_RAREST:]]))
    return PropertySummary(predicate, column.having.count, (), named, len(counts) - len(named) if named else 0)


def _sources(kind: Kind, summary: PropertySummary, profile: Profile) -> Iterator[Triple]:
    column = profile.columns[summary.predicate]
    for _, value, member in (column.lowest[0], column.highest[0]) if summary.span else ():
        yield kind.link(member) if is_literal(member) else (member, summary.predicate, value)
