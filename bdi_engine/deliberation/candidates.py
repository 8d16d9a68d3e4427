"""The beliefs that compete for a workspace: the most relevant of those near its things, without duplicates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bdi_engine.beliefs.neighbourhood import Neighbour, NeighbourSearch, Tie, rarity
from bdi_engine.beliefs.support_lookup import HUGE
from bdi_engine.rdf.terms import RDF, RDFS, Term, Triple, is_literal

if TYPE_CHECKING:
    from bdi_engine.beliefs.belief import Belief
    from bdi_engine.beliefs.beliefs import Beliefs

_FURTHER = 0.85  # for each belief about the same thing that comes first, so that one busy thing cannot take every slot
_ONLY_FIELDS = 0.7  # a model judges by what somebody wrote, more than by the fields of a record at some distance
_PROSE_WORDS = 4
_PROSE_BYTES = 16  # beyond one a character, for scripts that have no spaces
_ONLY_NAMES = 0.3
_USUAL = 16  # nearly everything has a name and points at records, so those are as little novel as one of so many
_NAMING = {RDF.type, RDFS.label}
_THINGS_A_CANDIDATE = 2  # read at most, for duplicates are read and add none


@dataclass
class Candidate:
    """A belief that competes for a slot in the workspace."""

    belief: Belief
    near: Neighbour
    statements: frozenset[Triple]  # without those that the first slot shows
    left_out: int
    relevance: float
    among: float
    alike: list[Term] = field(default_factory=list)

    @property
    def telling(self) -> Iterator[Triple]:
        """The statements that link it to the desire's things or make it stand out. Compression cuts them last."""
        return (one for one in self.statements if one == self.near.link or self.near.stands_out_by(one))


def find_candidates(
    beliefs: Beliefs, surroundings: NeighbourSearch, neighbours: Sequence[Neighbour], shown: Set[Triple], most: int
) -> tuple[list[Candidate], bool]:
    """Return the candidates, most relevant first and then newest, and whether any were left out.

    A second source that says the same is no candidate. Nor is the same said of another thing by the same link.
    """
    distinct: dict[object, Candidate] = {}
    met: set[Term] = set()
    read = 0
    for near in neighbours[: _THINGS_A_CANDIDATE * most]:
        if sum(candidate.relevance >= near.relevance for candidate in distinct.values()) >= most:
            break
        read += 1
        for candidate in _about(beliefs, surroundings, near, shown):
            if candidate.belief.iri not in met:
                met.add(candidate.belief.iri)
                first = distinct.setdefault(_duplicate_key(candidate), candidate)
                if near.thing != first.near.thing and near.thing not in first.alike:
                    first.alike.append(near.thing)
    ranked = sorted(distinct.values(), key=lambda one: (-one.relevance, _age(one.belief)))
    return ranked[:most], len(ranked) > most or read < len(neighbours)


def _duplicate_key(candidate: Candidate) -> object:
    near = candidate.near
    said = frozenset(statement[statement[0] == near.thing :] for statement in candidate.statements)
    return near.kind or near.thing, said


def _about(beliefs: Beliefs, surroundings: NeighbourSearch, near: Neighbour, shown: Set[Triple]) -> Iterator[Candidate]:
    """Yield the candidates about one neighbouring thing.

    The latest belief of each property comes before the second of any, so an old remark outlasts many readings.
    """
    said: dict[Belief, list[Triple]] = defaultdict(list)
    by_property: dict[Term, set[Belief]] = defaultdict(set)
    one_of: dict[Term, Belief] = {}  # each look-up of a huge belief returns another object
    linking = near.link if near.kind and near.kind.incoming else None
    for statement in {*surroundings.statements_of(near.thing), *filter(None, [linking])} - shown:
        if found := surroundings.support_lookup.support(statement):
            belief = one_of.setdefault(found.iri, found)
            said[belief].append(statement)
            by_property[statement[1]].add(belief)
    places: dict[Belief, tuple[int, int]] = {}  # among those with the same property, and how many those are
    for sharing in by_property.values():
        for place, belief in enumerate(sorted(sharing, key=_age), 1):
            places[belief] = min(places.get(belief, (place, len(sharing))), (place, len(sharing)))

    def order(belief: Belief) -> tuple[object, ...]:
        tells = any(map(near.stands_out_by, said[belief]))
        only_names = all(statement[1] in _NAMING for statement in said[belief])
        return not tells, linking not in said[belief], only_names, places[belief], _age(belief)

    for position, belief in enumerate(sorted(said, key=order)):
        is_huge = surroundings.support_lookup.is_huge(belief.iri)
        statements = frozenset(said[belief] if is_huge else beliefs.held(belief.iri).statements) - shown
        place, among = places[belief] if position else (1, 1)
        relevance = near.relevance * rarity(place) * _FURTHER**position
        is_odd = near.tie is Tie.ODD and any(map(near.stands_out_by, statements))
        if not is_odd and all(statement[1] in _NAMING for statement in statements):
            relevance, among = relevance * _ONLY_NAMES, _USUAL
        elif near.tie in (Tie.PLAIN, Tie.POINTED_AT) and not any(map(_is_prose, statements)):
            relevance, among = relevance * _ONLY_FIELDS, _USUAL if near.tie is Tie.POINTED_AT else among
        yield Candidate(belief, near, statements, HUGE * is_huge, relevance, max(near.among, among))


def _is_prose(statement: Triple) -> bool:
    _, predicate, value = statement
    is_long = value.count(" ") + 1 >= _PROSE_WORDS or len(value.encode(errors="replace")) - len(value) >= _PROSE_BYTES
    return is_long and is_literal(value) and predicate not in _NAMING


def _age(belief: Belief) -> tuple[float, int, Term]:
    return -belief.start.timestamp(), -belief.state.sequence, belief.iri
