"""Finds what a workspace may recall for a desire: recent results of actions, and similar past episodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bdi_engine.attention.workspace import Recollection, quote_text
from bdi_engine.beliefs.belief_base import number_of
from bdi_engine.beliefs.neighbourhood import rarity
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION, Attention
from bdi_engine.rdf.terms import is_literal, json_literal, json_of, local_name, time_text
from bdi_engine.record.record import digest
from bdi_engine.record.vocabulary import BDI, ENG

if TYPE_CHECKING:
    from bdi_engine.desires.desire import Desire
    from bdi_engine.desires.desires import Desires

_MOST_RESULTS = 3
_MOST_LINKS = 12
_RESULT = 0.8  # the relevance of the latest: it is one link from the thing
_EPISODE = 0.5  # of one about the very same things
_DECIDERS = {"model": "a model", "person": "a person"}
_OUTCOMES: dict[str | None, str] = {"done": "was done", "failed": "failed"}


def settings_of(desires: Desires) -> Attention:
    return desires.versions.current.attention if desires.versions.current else DEFAULT_ATTENTION


def recall(desires: Desires, desire: Desire) -> list[Recollection]:
    return [*_results(desires, desire), *_episodes(desires, desire)]


def note_episode(desires: Desires, desire: Desire) -> None:
    """File a desire under its goal, its things and their links. Each of these cues keeps only its latest episodes."""
    record, most, cues = desires.record, settings_of(desires).episodes, _cues(desires, desire)
    entry = json_literal([record.count("episode"), desire.iri, cues])
    for cue in cues if most else ():
        filed = sorted(map(json_of, record.index.objects(ENG[f"cue/{cue}"], ENG.episode)), reverse=True)
        others = [json_literal(other) for other in filed if other[1] != desire.iri]
        record.index.replace(ENG[f"cue/{cue}"], ENG.episode, entry, *others[: most - 1])


def _cues(desires: Desires, desire: Desire) -> list[str]:
    """Return the keys under which a desire's episode is indexed: its goal, its things and their links."""
    said = (link for thing in desire.things for link in desires.beliefs.hub_index.said_of(thing))
    links = sorted({f"{predicate} {value}" for predicate, value in said if value and not is_literal(value)})
    return [digest(desire.goal.iri, cue) for cue in ("", *desire.things, *links[:_MOST_LINKS])]


def _episodes(desires: Desires, desire: Desire) -> Iterator[Recollection]:
    """Yield the past desires that share the most cues with this one.

    They do not say why a plan was chosen, so that no text passes from one decision to the next.
    """
    record, cues = desires.record, set(_cues(desires, desire))
    filed = map(json_of, {entry for cue in cues for entry in record.index.objects(ENG[f"cue/{cue}"], ENG.episode)})
    alike = sorted(((len(cues.intersection(theirs)), number, iri) for number, iri, theirs in filed), reverse=True)
    shared = {iri: count for count, _, iri in alike if iri != desire.iri}
    for place, iri in enumerate(list(shared)[: settings_of(desires).episodes], 1):
        if intention := max(record.graph.subjects(BDI.fulfills, iri), key=number_of, default=None):
            other, choice = desires.get(iri), record.get(intention, BDI.isGeneratedBy)
            by = _DECIDERS.get(record.text(choice, ENG.decidedBy) or "", "the agent")
            plan, day = local_name(record.get(intention, BDI.specifies)), time_text(record.time(choice))[:10]
            text = f"On {day} {by} chose {plan}, and the goal is {other.status}" + " for" * bool(other.things)
            relevance = _EPISODE * shared[iri] / len(cues) * rarity(place)
            yield Recollection("episode", iri, text, tuple(other.things), relevance=relevance)


def _results(desires: Desires, desire: Desire) -> Iterator[Recollection]:
    """Yield the latest calls and failed tasks of this desire, and of each goal's latest desire for the same things."""
    record, graph = desires.record, desires.record.graph
    keys = {desire.key, *((thing,) for thing in desire.things)}
    goals = desires.goals.values()
    others = (desires.latest_iri(goal, key) for goal in goals for key in keys if key and len(key) == len(goal.for_each))
    actions = [
        action
        for iri in {desire.iri, *filter(None, others)}
        for intention in graph.subjects(BDI.fulfills, iri)
        for execution in graph.subjects(ENG.carriesOut, intention)
        for action in graph.subjects(BDI.isComponentOf, execution)
        if record.text(action, ENG.called) or record.text(action, ENG.outcome) != "done"
    ]
    for place, action in enumerate(sorted(actions, key=number_of, reverse=True)[:_MOST_RESULTS], 1):
        outcome, results = record.text(action, ENG.outcome), record.data(action, ENG.results) or {}
        task = record.text(action, ENG.called) or local_name(record.get(action, ENG.performs))
        text = (
            f"At {time_text(record.time(action))} the task {quote_text(task)} {_OUTCOMES.get(outcome, 'is in doubt')}"
        )
        text += ", and returned" * bool(results)
        reason, urgency = record.text(action, ENG.reason), None if outcome == "done" else 1.0
        yield Recollection("result", action, text, tuple(results.values()), reason, _RESULT * rarity(place), urgency)
