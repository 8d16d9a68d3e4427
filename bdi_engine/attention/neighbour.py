"""A thing near a case, and the group in which it was reached."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from bdi_engine.attention.standing_out import WORDING, Norm, Trait
from bdi_engine.beliefs.hub_index import Kind
from bdi_engine.beliefs.profile import Look, Profile
from bdi_engine.rdf.terms import RDFS, Term, Triple, is_literal
from bdi_engine.rdf.words import is_prose, is_text

MENTION = "mention"  # in place of a property: a text has the thing's name

_FEW_VALUES = 3  # with more literals, the values of a property are a group


@dataclass(eq=False)
class Group:
    """Things of one class that are reached in the same way."""

    profile: Profile
    classes: str = ""
    kind: Kind | None = None  # the link that they share, if there is just one
    nearness: float = 1
    is_aside: bool = False  # they are others like something on the way to them, or belong to such others
    is_by_value: bool = False  # all that they share with it is a value such as a currency
    norm: Norm | None = None  # of their class, or else their own
    members: list[Neighbour] = field(default_factory=list)  # those that were read


@dataclass(eq=False)
class Neighbour:
    """A thing, or one of a property's many values, that the search reached."""

    thing: Term
    look: Look
    group: Group
    parent: Neighbour | None = None
    kind: Kind | None = None  # by which it was reached from its parent
    oddities: dict[Trait, float] = field(default_factory=dict)
    words: dict[str, float] = field(default_factory=dict)  # of the topic, each with how many things have it
    is_of_the_case: bool = False  # its words are part of the topic
    is_remote: bool = False  # one of a hub of cases that share only a category with this; any other likeness is chance
    is_value: bool = False  # such as a status or a currency, and no thing in its own right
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

    @cached_property
    def statements(self) -> list[Triple]:
        """What is said of it, without the values that are neighbours themselves."""
        if is_literal(self.thing):
            return [link] if (link := self.link) else []
        return [(self.thing, p, value) for p, values in self.look.items() if not are_many(values) for value in values]

    @cached_property
    def is_routine(self) -> bool:
        """Whether it has prose, and all of that is stock phrases of its class."""
        texts = [value for _, predicate, value in self.statements if predicate != RDFS.label and is_prose(value)]
        return bool(texts and (norm := self.group.norm) and all(map(norm.is_routine, texts)))

    @property
    def strength(self) -> float:
        return strength(self.weight * self.relevance, self.weight * self.surprise)

    def stands_out_by(self, statement: Triple) -> bool:
        _, predicate, value = statement
        is_worded_oddly = WORDING in self.oddities and is_text(value)
        return is_worded_oddly or (predicate, value) in self.oddities or (predicate, None) in self.oddities


def strength(relevance: float, surprise: float) -> float:
    """Return the order in which candidates are picked. It is that of their scores, under the default weights."""
    return 0.35 * relevance + 0.25 * surprise


def are_many(values: Collection[Term]) -> bool:
    return len(values) > _FEW_VALUES and all(map(is_literal, values))
