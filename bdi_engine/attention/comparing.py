"""What stands out only beside the case or beside another thing near it, and so is in no profile."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import TypeAlias

from bdi_engine.attention.gate import rarity
from bdi_engine.attention.neighbour import Neighbour
from bdi_engine.attention.standing_out import Trait, surprise
from bdi_engine.beliefs.profile import FEW, is_time, measure
from bdi_engine.rdf.english import words_of
from bdi_engine.rdf.terms import RDF, Term, local_name
from bdi_engine.rdf.words import is_prose, is_text, words_in

_SHORTEST_IDENTIFIER = 5  # digits; with fewer, two things share one by chance
_LONGEST_IDENTIFIER = 80  # characters
_CHANCE = 0.8  # the most surprise for what may be chance: a time that is close, or a second role
_EXCEPTION = 4  # an order that at most one pair in so many has is one
_WEAK = 0.5  # what is left of a surprise that has an ordinary explanation

_Figure: TypeAlias = tuple[Neighbour, Term, Term, float]  # a thing, a property, its number or time, and its measure
_Found: TypeAlias = Iterator[tuple[Neighbour, Trait, float]]


def compare(neighbours: Sequence[Neighbour], now: float) -> None:
    """Add to the oddities and the surprise of these neighbours, among which are the case's own things."""
    figures = {near: list(islice(_figures(near), FEW)) for near in neighbours if not near.group.is_aside}
    found = chain(_close_calls(figures, now), _out_of_order(figures), _shared(neighbours), _second_roles(list(figures)))
    for near, trait, odd in found:
        if odd > near.oddities.get(trait, 0):
            near.oddities[trait], near.surprise = odd, max(near.surprise, odd)


def is_identifier(value: Term) -> bool:
    """Return whether a value is a text such as an account number, which two things do not share by chance."""
    is_name = is_text(value) and len(value) <= _LONGEST_IDENTIFIER and not (is_prose(value) or is_time(value))
    return is_name and sum(map(str.isdigit, value)) >= _SHORTEST_IDENTIFIER


def _figures(near: Neighbour) -> Iterator[_Figure]:
    for predicate, values in sorted(near.look.items()):
        if len(values) == 1 and (at := measure(value := next(iter(values)))) is not None:
            yield near, predicate, value, at


def _close_calls(figures: dict[Neighbour, list[_Figure]], now: float) -> _Found:
    """Yield the figures that are on the rare side of one of the case, and the times that are close to one or to now.

    Both are judged by the range that the property has in the thing's class.
    """
    own = [one for near, some in figures.items() if not near.parent for one in some]
    days = [now, *(at for _, _, value, at in own if is_time(value))]
    for near, predicate, value, at in chain.from_iterable(some for near, some in figures.items() if near.parent):
        column = near.group.norm.profile.columns.get(predicate) if near.group.norm else None
        if not (column and column.measured > FEW and column.lowest and column.highest):
            continue
        low, high = column.lowest[0][0], column.highest[0][0]
        numbers = (one[3] for one in own if not is_time(one[2]) and one[1] != predicate and _akin(one[1], predicate))
        # In a log something is always recent, and a stock phrase is no news.
        weight = 1 if not is_time(value) or high > now else _WEAK * (not near.is_routine)
        for mark in (days if is_time(value) else numbers) if low < high else ():
            side = (mark - low if at < mark else high - mark) / (high - low) if at != mark else 1
            gap = abs(at - mark) / (high - low) if is_time(value) else 1
            by_side, by_gap = (surprise(max(share, 1 / column.measured), 1) for share in (side, gap))
            yield near, (predicate, value), weight * max(min(2 * by_side, 1), _CHANCE * by_gap)


def _out_of_order(figures: dict[Neighbour, list[_Figure]]) -> _Found:
    """Yield two figures of one thing, or of two linked things, whose order is not that of the same two elsewhere."""
    orders: dict[object, list[tuple[int, _Figure, _Figure]]] = defaultdict(list)
    for near, some in figures.items():
        for place, one in enumerate(some):
            for other in (*some[:place], *(figures.get(near.parent, ()) if near.parent else ())):
                if is_time(one[2]) == is_time(other[2]):
                    key = near.group, one[1], other[1], other[0] is near
                    orders[key].append(((one[3] > other[3]) - (one[3] < other[3]), one, other))
    for pairs in orders.values():
        counts = Counter(order for order, _, _ in pairs)
        for order, one, other in pairs:
            if order and _EXCEPTION * counts[order] <= len(pairs):
                are_related = 2 * counts[0] > len(pairs) or _akin(one[1], other[1])  # mostly equal, or named alike
                odd = surprise(counts[order], 2 * len(pairs)) * (1 if are_related else _WEAK)
                yield from ((near, (predicate, value), odd) for near, predicate, value, _ in (one, other))


def _shared(neighbours: Sequence[Neighbour]) -> _Found:
    """Yield the two things that have one identifier, unless that is how many such things refer to each other."""
    holders: dict[Term, dict[Neighbour, Term]] = defaultdict(dict)
    for near in neighbours:
        for _, predicate, value in near.statements:
            if is_identifier(value):
                holders[value][near] = predicate
    pairs = {v: two for v, two in holders.items() if len(two) == 2 and not all(one.group.is_aside for one in two)}
    counts = Counter(frozenset(two.values()) for two in pairs.values())
    for value, two in pairs.items():
        odd = rarity(counts[frozenset(two.values())])
        yield from ((near, (predicate, value), odd) for near, predicate in two.items())


def _second_roles(neighbours: Sequence[Neighbour]) -> _Found:
    """Yield what points at a thing that was reached by another way and another property, and so closes a circle."""
    reached = {near.thing: near for near in neighbours if near.kind and not near.is_value}
    links = [
        (near, predicate, value)
        for near in neighbours
        for _, predicate, value in near.statements
        if (other := reached.get(value)) and other.kind and predicate not in (RDF.type, other.kind.predicate)
        if other not in near.way and near not in other.way
    ]
    counts = Counter(predicate for _, predicate, _ in links)
    return ((near, (predicate, value), _CHANCE * rarity(counts[predicate])) for near, predicate, value in links)


@lru_cache(maxsize=4096)
def _akin(one: Term, other: Term) -> bool:
    """Return whether two properties have a word or a unit in common, as `netKg` and `mostKg` have."""
    last_words = {words_of(local_name(predicate)).rpartition(" ")[2] for predicate in (one, other)}
    return len(last_words) == 1 or bool(words_in(one) & words_in(other))
