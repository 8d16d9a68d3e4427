"""Fill a workspace: find the candidates, put them through the gate, and compress what ignites."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import asdict, replace
from datetime import datetime
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from bdi_engine.attention import bounds, gate
from bdi_engine.attention.compression import Compression
from bdi_engine.attention.group_summary import GroupSummary, summary_of
from bdi_engine.attention.memory import Memory
from bdi_engine.attention.neighbour import Group
from bdi_engine.attention.neighbourhood import NeighbourSearch
from bdi_engine.attention.topic import Topic
from bdi_engine.attention.workspace import Contender, Excerpt, Recollection, Workspace
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION, Attention
from bdi_engine.deliberation.candidates import Candidate, find_candidates, reserve_of
from bdi_engine.deliberation.naming import with_names
from bdi_engine.deliberation.recalling import recall, settings_of
from bdi_engine.rdf.terms import Term, Triple, time_text

if TYPE_CHECKING:
    from bdi_engine.beliefs.belief import Belief
    from bdi_engine.beliefs.beliefs import Beliefs
    from bdi_engine.desires.desire import Desire
    from bdi_engine.desires.desires import Desires

# The author said that the model must see it all, and the part left out may be the one that decides.
TOO_MUCH_TO_SHOW = (
    f"It was not asked, for eng:show matches more than can be shown ({bounds.SHOWN.statements} statements, "
    f"{bounds.SHOWN.all_values:,} characters). Narrow the pattern to the desire's things, or use `bdi decide`."
)

_RUNNERS_UP = 5
_MOST_GROUPS = 3
_LARGE_GROUP = 16  # members, above which it is summarised
_RECALLED = 0.5  # the surprise of the latest commitment or result


def attend(
    desires: Desires,
    desire: Desire,
    *,
    matched: Sequence[Triple] = (),
    shown: Sequence[Triple] = (),
    recollections: Sequence[Recollection] = (),
    load: float | None = None,
    things: Sequence[Term] | None = None,
    with_reserve: bool = False,
) -> tuple[Workspace, dict[str, Any]]:
    """`gather` for a desire, with its agent's settings, its recent results and similar episodes."""

    def urgency_of(thing: Term) -> float:
        others = (desires.latest(goal, (thing,)) for goal in desires.goals.values() if len(goal.for_each) == 1)
        return max((float(other.urgency) for other in others if other and not other.status.ended), default=0)

    return gather(
        desires.beliefs,
        things=desire.things if things is None else things,
        matched=matched,
        shown=shown,
        topic=topic_of(desires, desire, matched),
        is_closed=desire.goal.show_only,
        urgency=desire.urgency,
        now=desires.record.now,
        memory=desire.memory,
        settings=settings_of(desires),
        recollections=[*recollections, *recall(desires, desire)],
        load=load,
        urgency_of=urgency_of,
        with_reserve=with_reserve,
    )


def topic_of(desires: Desires, desire: Desire, matched: Iterable[Triple]) -> Topic:
    """Return what a desire's choice is about: its goal's guidance, plans and tasks, and its things."""
    goal = desire.goal
    named = (goal, *goal.plans, *(goal.learning.tasks if goal.learning else ()))
    texts = [goal.guidance or "", *(text for one in named for text in (one.label, one.comment) if text)]
    return Topic(texts, matched, lambda thing: len(goal.for_each) == 1 and bool(desires.latest_iri(goal, (thing,))))


def gather(
    beliefs: Beliefs,
    *,
    things: Sequence[Term],
    now: datetime,
    matched: Sequence[Triple] = (),
    shown: Sequence[Triple] = (),
    topic: Topic | None = None,
    is_closed: bool = False,
    urgency: float = 0.5,
    memory: dict[str, Any] | None = None,
    settings: Attention = DEFAULT_ATTENTION,
    recollections: Sequence[Recollection] = (),
    load: float | None = None,
    urgency_of: Callable[[Term], float] = lambda thing: 0,
    verbatim: bool = False,
    with_reserve: bool = False,
) -> tuple[Workspace, dict[str, Any]]:
    """Return the workspace about some things, and the memory for the next call.

    With nothing changed, the memory stays as it is. Recollections are no part of the fingerprint, or each decision
    would reopen every question that waits; nor are the summaries of groups, which any new member changes.

    One that `is_closed` holds nothing but what is to be `shown`.
    """
    if is_closed:
        things, matched, recollections = (), (), ()
    given, asked_for, urgency = {*matched, *shown}, set(bounds.fit(set(shown), bounds.SHOWN)), round(float(urgency), 4)
    first_slot = {*bounds.fit(set(matched), bounds.SLOT), *asked_for}
    search = NeighbourSearch(beliefs.hub_index, topic or Topic(), now)
    around, support = search.around(things), search.support_lookup.support
    found, cut = find_candidates(beliefs, search, around.neighbours, first_slot, settings.candidates)
    candidates = {digest([sorted(one.statements), sorted(one.alike)]): one for one in found}
    fingerprint = digest([sorted(given), sorted(candidates)])
    this_round = Memory(**memory or {"next_threshold": settings.first_threshold}).begin_round(fingerprint, candidates)
    threshold = gate.within_bounds(settings, this_round.threshold)

    contenders: dict[str, Contender] = {}
    for key, one in candidates.items():
        own = 1 if any(map(beliefs.current.in_conflict, one.statements)) else urgency_of(one.near.thing)
        novelty = gate.novelty(one.surprise, news=key in this_round.news)
        score = gate.score(settings, gate.urgency(urgency, own, one.relevance), one.relevance, novelty)
        contenders[key] = Contender(one.belief.iri, one.belief.about, score)
    recalled = _within_limits(recollections, settings)
    contenders |= _recalled_contenders(recalled.values(), urgency, settings)
    ignited, others = gate.ignite({key: contender.score for key, contender in contenders.items()}, threshold)
    this_round.next_threshold = gate.adapt(settings, threshold, len(candidates), len(candidates.keys() & ignited))

    # What did not ignite takes a slot that would stay empty.
    ranked = [*ignited, *others]
    surplus = [key for key in ranked if key in recalled][settings.slots // 2 :]
    # A belief about the things themselves that has the first slot needs no second one for the rest of what it says.
    matching = tuple(excerpts_by_belief(support, first_slot))
    seated = {excerpt.belief for excerpt in matching}
    free = [key for key, one in candidates.items() if one.belief.iri in seated and one.near.thing in things]
    admitted = {*free, *[key for key in ranked if key not in (*surplus, *free)][: settings.slots - 1]}
    winners = [key for key in ranked if key in admitted]
    losers = [key for key in ranked if key not in admitted]
    won = [candidates[key] for key in winners if key in candidates]
    said = first_slot.union(*(one.statements for one in won))
    whole = Workspace(
        at=time_text(now),
        fingerprint=fingerprint,
        threshold=threshold,
        matched=matching,
        matched_left_out=len(given) - len(first_slot),
        slots=tuple(_slots(won)),
        candidates=len(candidates),
        winners=tuple(contenders[key] for key in winners),
        runners_up=tuple(contenders[key] for key in losers[:_RUNNERS_UP]),
        groups=tuple(_summaries(around.groups, search)),
        cut=cut or around.cut,
        watched=tuple(sorted(search.watched.union(s for one in found for s, _, _ in one.statements))),
        shows_all=bounds.holds(bounds.SHOWN, set(shown)),
        urgency=urgency,
        verbatim=verbatim,
        recalled=tuple(recalled[key] for key in winners if key in recalled),
        links=_links(support, won, said),
    )
    if with_reserve:
        others_near = reserve_of(beliefs, search, around, first_slot, whole.beliefs)
        scores = (gate.score(settings, urgency, one.relevance, one.surprise) for one in others_near)
        reserve = replace(
            whole,
            matched=(),
            slots=tuple(_excerpt(one.belief, bounds.fit(one.statements, bounds.BELIEF)) for one in others_near),
            winners=tuple(
                Contender(one.belief.iri, one.belief.about, score)
                for one, score in zip(others_near, scores, strict=True)
            ),
            links=_links(support, others_near, said),
        )
        whole = replace(whole, reserve=with_names(beliefs, reserve))
    telling = {statement for one in won for statement in one.telling}
    compression = Compression(with_names(beliefs, whole), beliefs.record.prefixes(), asked_for, telling)
    return compression.to(settings.budget(load), summarises=settings.summarises), asdict(this_round)


def digest(data: object) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()[:16]


def _within_limits(recollections: Sequence[Recollection], settings: Attention) -> dict[Term, Recollection]:
    ranked = sorted({one.node: one for one in recollections}.values(), key=lambda one: -one.relevance)
    surplus = [one.node for one in ranked if one.kind == "episode"][settings.episodes :]
    return {one.node: one for one in ranked[: settings.candidates] if one.node not in surplus}


def _recalled_contenders(recalled: Iterable[Recollection], urgency: float, settings: Attention) -> dict[str, Contender]:
    contenders = {}
    places: Counter[str] = Counter()
    for one in recalled:
        places[one.kind] += 1
        own = gate.urgency(urgency, one.urgency or 0, one.relevance)
        novelty = 0 if one.kind == "episode" else _RECALLED * gate.rarity(places[one.kind])
        contenders[one.node] = Contender(
            one.node, one.node, gate.score(settings, own, one.relevance, novelty), one.kind
        )
    return contenders


def _summaries(groups: Sequence[Group], search: NeighbourSearch) -> Iterator[GroupSummary]:
    """Summarise the nearest large groups. Things that only share a value with the case get one summary at most."""

    def belief_of(statement: Triple) -> Term | None:
        return belief.iri if (belief := search.support_lookup.support(statement)) else None

    large = [group for group in groups if group.kind and group.profile.size > _LARGE_GROUP]
    telling = [group for group in large if not (group.is_aside and group.is_by_value)]
    for group in telling[:_MOST_GROUPS] or sorted(large, key=lambda group: group.profile.size)[:1]:
        assert group.kind
        yield summary_of(group.kind, group.classes, group.profile, search.topic, belief_of)


def _links(
    support: Callable[[Triple], Belief | None], candidates: Iterable[Candidate], said: Set[Triple]
) -> tuple[Excerpt, ...]:
    """Return the links on the way to these candidates, other than those that are `said` already."""
    links = dict.fromkeys(link for one in candidates for near in one.near.way if (link := near.link))
    return tuple(_excerpt(belief, [link]) for link in links if link not in said and (belief := support(link)))


def _slots(winners: Iterable[Candidate]) -> Iterator[Excerpt]:
    """Yield an excerpt for each winner, without the statements that an earlier one shows."""
    said: set[Triple] = set()
    for one in winners:
        kept = bounds.fit(fresh := one.statements - said, bounds.SLOT, set(one.telling))
        said.update(kept)
        left_out = one.left_out + len(fresh) - len(kept)
        yield replace(_excerpt(one.belief, kept), left_out=left_out, alike=tuple(one.alike))


def excerpts_by_belief(support: Callable[[Triple], Belief | None], statements: Iterable[Triple]) -> Iterator[Excerpt]:
    groups: dict[Term | None, tuple[Belief | None, list[Triple]]] = {}
    for statement in sorted(statements):
        belief = support(statement)
        groups.setdefault(belief.iri if belief else None, (belief, []))[1].append(statement)
    return (_excerpt(belief, said) for belief, said in groups.values())


def _excerpt(belief: Belief | None, statements: Sequence[Triple]) -> Excerpt:
    if belief is None:
        return Excerpt(None, None, None, tuple(statements))
    return Excerpt(belief.iri, belief.state.source, time_text(belief.start), tuple(statements))
