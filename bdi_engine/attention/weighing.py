"""Weighs the things near a case: how relevant each is, and which of them compete."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from math import sqrt

from bdi_engine.attention.gate import rarity
from bdi_engine.attention.neighbour import Group, Neighbour
from bdi_engine.attention.standing_out import TELLING, Norm
from bdi_engine.attention.topic import Topic
from bdi_engine.beliefs.profile import FEW, is_time, measure
from bdi_engine.rdf.terms import RDF, RDFS, Term, is_literal
from bdi_engine.rdf.words import is_prose

_LATEST_SURPRISE = 0.1  # that is added for the latest of a group
# The relevance of what matches no word: a bare name, a record, a stock phrase, and other prose.
_NAME, _RECORD, _ROUTINE, _PROSE = 0.05, 0.2, 0.3, 0.4
_OWN = 0.4  # more for what is said of the case's own things


def weigh(groups: Sequence[Group], topic: Topic, arrival: Callable[[Neighbour], float]) -> list[Neighbour]:
    """Match the members of these groups against the topic, and return those that compete, the strongest first."""
    pairs = {near: [one[1:] for one in near.statements] for group in groups for near in group.members}
    words = {near: words_of(topic, near, said) for near, said in pairs.items()}
    counts = Counter(word for found in words.values() for word in found)
    competing = []
    for near, found in words.items():
        group = near.group
        near.words = {word: max(counts[word], _per_hundred(group.norm, word)) for word in found}
        for (predicate, _), odd in near.oddities.items():  # it matters more to stand out by what the topic names
            for word in topic.among([predicate]) if predicate[0] == "<" else ():
                near.words[word] = min(near.words.get(word, 100), 1 / odd**2)
        near.relevance = relevance_of(near, pairs[near], match := topic.match(near.words))
        if not (group.is_aside and max(match, near.surprise) < TELLING and _is_idle(near, topic)):
            competing.append(near)
    by_group = defaultdict(list)
    for near in competing:
        by_group[near.group].append(near)
    for group, members in by_group.items():
        if len(members) > 1:
            members.sort(key=lambda near: (_last_time(near), arrival(near), near.thing), reverse=True)
            members[0].surprise = min(members[0].surprise + _LATEST_SURPRISE * (not group.is_aside), 1)
            members.sort(key=lambda near: -round(near.strength, 3))
        for place, near in enumerate(members, 1):
            # So that one group cannot take every slot. Other cases give way sooner.
            share = rarity(place) if group.is_aside else sqrt(rarity(place))
            near.weight = group.nearness * (share if near.parent else 1)
    return sorted(competing, key=lambda near: (-near.strength, near.thing))


def words_of(topic: Topic, near: Neighbour, said: Iterable[tuple[Term, Term]], *, named: bool = True) -> set[str]:
    """Return the topic's words in these properties and values of a neighbour, and if `named` in its name."""
    way = {one.thing for one in near.way}
    terms = [term for one in said if one not in topic.common and one[1] not in way for term in one]
    words = topic.among(terms) | topic.days_within(terms)
    name = topic.among([near.thing] * (named or is_literal(near.thing)))
    # What the case itself says is no match for it.
    if near.is_of_the_case or near.is_remote:
        return {word for word in words | name if word in topic.asked}
    is_named_by_it = near.parent and near.parent.is_of_the_case and not (near.kind and near.kind.incoming)
    return words | {word for word in name if word in topic.asked or not is_named_by_it}


def relevance_of(near: Neighbour, said: Collection[tuple[Term, Term]], match: float) -> float:
    """Return the relevance of some of a neighbour's properties and values, given how well their words match."""
    only_names = all(predicate in (RDF.type, RDFS.label) for predicate, _ in said)
    has_prose = any(predicate != RDFS.label and is_prose(value) for predicate, value in said)
    least = _NAME if only_names else _RECORD if not has_prose else _ROUTINE if near.is_routine else _PROSE
    least += _OWN * (near.parent is None)
    return least + (1 - least) * match


def _is_idle(near: Neighbour, topic: Topic) -> bool:
    """Return whether another thing's being near is no reason to show it: it is one of many, or another case."""
    return any(
        one.group.is_aside and (one.group.is_by_value or one.group.profile.size > FEW or topic.is_case(one.thing))
        for one in near.way
    )


def _last_time(near: Neighbour) -> float:
    times = (measure(value) for values in near.look.values() for value in values if is_time(value))
    return max(filter(None, times), default=0)


def _per_hundred(norm: Norm | None, word: str) -> float:
    return norm.count_of(word) * min(100 / norm.profile.size, 1) if norm else 0
