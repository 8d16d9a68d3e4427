"""The beliefs that compete for a workspace: the strongest of those near its things, without duplicates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING

from bdi_engine.attention.neighbour import Neighbour, strength
from bdi_engine.attention.neighbourhood import Neighbourhood, NeighbourSearch
from bdi_engine.attention.weighing import relevance_of, words_of
from bdi_engine.beliefs.support_lookup import HUGE
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.rdf.words import is_prose

if TYPE_CHECKING:
    from bdi_engine.beliefs.belief import Belief
    from bdi_engine.beliefs.beliefs import Beliefs

_FURTHER = 0.88  # for each belief about the same thing that comes first, so that one thing cannot take every slot
_MOST_IN_RESERVE = 256
_THINGS_A_CANDIDATE = 3  # read at most, for duplicates are read and add none


@dataclass
class Candidate:
    """A belief that competes for a slot in the workspace."""

    belief: Belief
    near: Neighbour
    statements: frozenset[Triple]  # without those that the first slot shows
    left_out: int
    relevance: float
    surprise: float
    telling: set[Triple]  # its link, and what matches or stands out. Compression cuts them last.
    alike: list[Term] = field(default_factory=list)

    @property
    def strength(self) -> float:
        return strength(self.relevance, self.surprise)


def find_candidates(
    beliefs: Beliefs, search: NeighbourSearch, neighbours: Sequence[Neighbour], shown: Set[Triple], most: int
) -> tuple[list[Candidate], bool]:
    """Return the candidates, strongest first and then newest, and whether any were left out.

    A second source that says the same is no candidate. Nor is the same said of another thing by the same link.
    """
    distinct: dict[object, Candidate] = {}
    met: dict[Term, Candidate] = {}
    described, read = [near for near in neighbours if near.statements], 0
    for near in described[: _THINGS_A_CANDIDATE * most]:
        if sum(candidate.strength >= near.strength for candidate in distinct.values()) >= most:
            break
        read += 1
        for candidate in candidates_about(beliefs, search, near, shown):
            if (earlier := met.setdefault(candidate.belief.iri, candidate)) is not candidate:
                earlier.statements |= candidate.statements
                earlier.telling |= candidate.telling if len(earlier.telling) < most // 2 else set()
                continue
            first = distinct.setdefault(_duplicate_key(candidate), candidate)
            if near.thing != first.near.thing and near.thing not in first.alike:
                first.alike.append(near.thing)
    ranked = sorted(distinct.values(), key=lambda one: (-one.strength, _age(one.belief)))
    return ranked[:most], len(ranked) > most or read < len(described)


def reserve_of(
    beliefs: Beliefs, search: NeighbourSearch, around: Neighbourhood, shown: Set[Triple], seated: Collection[Term]
) -> list[Candidate]:
    """Return beliefs with prose that have no slot, the strongest first. Their meaning may yet win them one."""
    everyone = chain(around.neighbours, search.unread(around.groups))
    written = (near for near in everyone if any(is_prose(value) for _, _, value in near.statements))
    found = (
        one for near in islice(written, _MOST_IN_RESERVE) for one in candidates_about(beliefs, search, near, shown)
    )
    return list({one.belief.iri: one for one in found if one.belief.iri not in seated}.values())


def _duplicate_key(candidate: Candidate) -> object:
    near = candidate.near
    said = frozenset(statement[statement[0] == near.thing :] for statement in candidate.statements)
    return near.kind or near.thing, said


def candidates_about(
    beliefs: Beliefs, search: NeighbourSearch, near: Neighbour, shown: Set[Triple]
) -> Iterator[Candidate]:
    """Yield the beliefs about one neighbour, the most telling first. Each after it counts for less."""
    said: dict[Term, tuple[Belief, list[Triple]]] = {}
    for statement in sorted(set(near.statements) - shown):
        if found := search.support_lookup.support(statement):
            said.setdefault(found.iri, (found, []))[1].append(statement)
    scores: dict[Term, tuple[float, float]] = defaultdict(lambda: (near.relevance, near.surprise))
    if len(said) > 1:
        any_stands_out = any(near.stands_out_by(one) for _, statements in said.values() for one in statements)
        for iri, (_, statements) in said.items():
            pairs = [statement[1:] for statement in statements]
            words = {word: near.words.get(word, 1) for word in words_of(search.topic, near, pairs)}
            stands_out = any(map(near.stands_out_by, statements)) if any_stands_out else near.link in statements
            scores[iri] = relevance_of(near, pairs, search.topic.match(words)), near.surprise * stands_out
    ranked = sorted(said.values(), key=lambda one: (-strength(*scores[one[0].iri]), _age(one[0])))
    for place, (belief, statements) in enumerate(ranked):
        is_huge = search.support_lookup.is_huge(belief.iri)
        held = frozenset(statements if is_huge else beliefs.held(belief.iri).statements) - shown
        telling = {
            one for one in statements if near.stands_out_by(one) or words_of(search.topic, near, [one[1:]], named=False)
        }
        telling |= {one for one in held if one == near.link}
        relevance, surprise = (near.weight * _FURTHER**place * part for part in scores[belief.iri])
        yield Candidate(belief, near, held, HUGE * is_huge, relevance, surprise, telling)


def _age(belief: Belief) -> tuple[float, int, Term]:
    return -belief.start.timestamp(), -belief.state.sequence, belief.iri
