"""Fill a desire's workspace: find the candidates, and put them through the gate."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from bdi_engine.attention import bounds, gate
from bdi_engine.attention.memory import Memory
from bdi_engine.attention.workspace import Contender, Excerpt, Workspace
from bdi_engine.beliefs.neighbourhood import Neighbour, neighbourhood
from bdi_engine.rdf.terms import Term, Triple, time_text

if TYPE_CHECKING:
    from bdi_engine.beliefs.belief import Held
    from bdi_engine.beliefs.beliefs import Beliefs

__all__ = ["Workspace", "digest", "gather"]

MOST_PER_THING = 16
MOST_CANDIDATES = 64
_OLDER = 0.85  # for each newer belief about the same thing, so that one busy thing cannot take every slot
_RUNNERS_UP = 5
_CROWDS_NAMED = 5


@dataclass(frozen=True)
class _Candidate:
    held: Held
    statements: frozenset[Triple]  # without those that the first slot shows
    relevance: float
    link: Triple | None


def gather(
    beliefs: Beliefs,
    *,
    things: Sequence[Term],
    matched: Sequence[Triple],
    shown: Sequence[Triple],
    urgency: float,
    now: datetime,
    memory: dict[str, Any] | None,
) -> tuple[Workspace, dict[str, Any]]:
    """The workspace, and the desire's memory for the next call. With nothing changed, the memory stays as it is."""
    given = {*matched, *shown}
    first_slot = {
        statement: bounds.clip(statement, bound)
        for statements, bound in ((set(matched), bounds.MATCHED), (set(shown), bounds.SHOWN))
        for statement in bounds.fit(statements, bound)
    }
    around = neighbourhood(beliefs.world, things, beliefs.predicates())
    candidates, cut = _candidates(beliefs, around.neighbours, set(first_slot))

    fingerprint = digest([sorted(given), sorted(candidates)])
    this_round = Memory(**memory or {}).begin_round(fingerprint, candidates)
    scores = {
        key: gate.score(float(urgency), candidate.relevance, news=key in this_round.news)
        for key, candidate in candidates.items()
    }
    ignited, others = gate.ignite(scores, this_round.threshold)
    this_round.next_threshold = gate.adapt(this_round.threshold, len(candidates), len(ignited))
    winners = ignited[: gate.SLOTS - 1]

    def contenders(keys: Iterable[str]) -> tuple[Contender, ...]:
        return tuple(Contender(candidates[key].held.belief, candidates[key].held.about, scores[key]) for key in keys)

    workspace = Workspace(
        at=time_text(now),
        fingerprint=fingerprint,
        threshold=this_round.threshold,
        matched=tuple(_by_belief(beliefs, first_slot)),
        matched_left_out=len(given) - len(first_slot),
        slots=tuple(_slot(candidates[key]) for key in winners),
        candidates=len(candidates),
        winners=contenders(winners),
        runners_up=contenders([*ignited[len(winners) :], *others][:_RUNNERS_UP]),
        crowded=tuple((kind.thing, kind.predicate, kind.incoming) for kind in around.crowded[:_CROWDS_NAMED]),
        cut=cut or around.cut or len(around.crowded) > _CROWDS_NAMED,
    )
    return workspace, asdict(this_round)


def digest(data: object) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()[:16]


def _candidates(
    beliefs: Beliefs, neighbours: Sequence[Neighbour], already_shown: set[Triple]
) -> tuple[dict[str, _Candidate], bool]:
    """The most relevant beliefs, newest first among equals, and whether any were left out.

    They are keyed by what they say, so a second source that says the same takes no slot and reopens no question.
    """
    found: dict[Term, _Candidate] = {}
    cut = False
    lowest = 1.0
    for near in neighbours:
        if len(found) >= MOST_CANDIDATES and near.relevance < lowest:
            cut = True
            break
        lowest = near.relevance
        about = beliefs.about(near.thing, MOST_PER_THING + 1)
        cut |= len(about) > MOST_PER_THING
        ranked = [(held, near.relevance * _OLDER**newer) for newer, held in enumerate(about[:MOST_PER_THING])]
        # The link may be old, or be made by a blank node, whose statements are part of its owner's belief.
        link = near.link if near.link and near.link[0] == near.thing else None
        if link and (len(about) != 1 or link not in about[0].statements) and (linking := beliefs.behind(link)):
            ranked.insert(0, (linking, near.relevance))
        for held, relevance in ranked:
            if held.belief not in found and (statements := frozenset(held.statements) - already_shown):
                found[held.belief] = _Candidate(held, statements, relevance, link)

    distinct: dict[str, _Candidate] = {}
    for candidate in sorted(found.values(), key=lambda one: (-one.relevance, -one.held.start.timestamp())):
        distinct.setdefault(digest(sorted(candidate.statements)), candidate)
    return dict(list(distinct.items())[:MOST_CANDIDATES]), cut or len(distinct) > MOST_CANDIDATES


def _slot(candidate: _Candidate) -> Excerpt:
    kept = [bounds.clip(one, bounds.BELIEF) for one in bounds.fit(candidate.statements, bounds.BELIEF, candidate.link)]
    return _excerpt(candidate.held, kept, len(candidate.statements) - len(kept))


def _by_belief(beliefs: Beliefs, clipped: dict[Triple, Triple]) -> Iterator[Excerpt]:
    groups: dict[Term | None, tuple[Held | None, list[Triple]]] = {}
    for statement in sorted(clipped):
        held = beliefs.behind(statement)
        groups.setdefault(held.belief if held else None, (held, []))[1].append(clipped[statement])
    return (_excerpt(held, statements) for held, statements in groups.values())


def _excerpt(held: Held | None, statements: Sequence[Triple], left_out: int = 0) -> Excerpt:
    if held is None:
        return Excerpt(None, None, None, tuple(statements), left_out)
    return Excerpt(held.belief, held.source, time_text(held.start), tuple(statements), left_out)
