"""Finds what a workspace may recall for a desire: recent results of actions, and similar past episodes."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nlargest
from typing import TYPE_CHECKING

from bdi_engine.attention.gate import rarity
from bdi_engine.attention.workspace import Recollection, quote_text
from bdi_engine.definition.topics.attention import DEFAULT_ATTENTION, Attention
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import CueRow
from bdi_engine.rdf.phrasing import time_in_words
from bdi_engine.rdf.terms import is_literal, local_name
from bdi_engine.record.record import digest

if TYPE_CHECKING:
    from bdi_engine.desires.desire import Desire
    from bdi_engine.desires.desires import Desires

_MOST_RESULTS = 3
_MOST_LINKS = 12
_RESULT = 0.8  # the relevance of the latest: it is one link from the thing
_EPISODE = 0.5  # of one about the very same things; one about others seldom outweighs a belief
_DECIDERS = {"model": "a model", "person": "a person"}
_OUTCOMES = {"done": "was done", "failed": "failed"}


def settings_of(desires: Desires) -> Attention:
    return desires.versions.current.attention if desires.versions.current else DEFAULT_ATTENTION


def recall(desires: Desires, desire: Desire) -> list[Recollection]:
    return [*_results(desires, desire), *_episodes(desires, desire)]


def note_episode(desires: Desires, desire: Desire) -> None:
    """File a desire under its goal, its things and their links. Each of these cues keeps only its latest episodes."""
    table, most, cues = desires.record.journal.cues, settings_of(desires).episodes, tuple(_cues(desires, desire))
    number = desires.record.count("episode")
    for cue in cues if most else ():
        table.put(CueRow(cue, desire.iri, number, cues))
        for old in sorted(table.where(cue=cue), key=lambda row: row.number)[:-most]:
            table.delete((cue, old.desire))


def _cues(desires: Desires, desire: Desire) -> list[str]:
    """Return the keys under which a desire's episode is indexed: its goal, its things and their links."""
    said = (one for thing in desire.things for one in desires.beliefs.hub_index.said_of(thing).items())
    links = sorted({f"{predicate} {value}" for predicate, values in said for value in values if not is_literal(value)})
    return [digest(desire.goal.iri, cue) for cue in ("", *desire.things, *links[:_MOST_LINKS])]


def _episodes(desires: Desires, desire: Desire) -> Iterator[Recollection]:
    """Yield the past desires that share the most cues with this one.

    They do not say why a plan was chosen, so that no text passes from one decision to the next.
    """
    journal, cues = desires.record.journal, set(_cues(desires, desire))
    filed = {(row.number, row.desire, row.all_cues) for cue in cues for row in journal.cues.where(cue=cue)}
    alike = sorted(((len(cues.intersection(theirs)), number, iri) for number, iri, theirs in filed), reverse=True)
    shared = {iri: count for count, _, iri in alike if iri != desire.iri}
    for place, iri in enumerate(list(shared)[: settings_of(desires).episodes], 1):
        if intention := max(journal.intentions.where(desire=iri), key=lambda row: number_of(row.iri), default=None):
            other, choice = desires.get(iri), journal.choices.get(intention.process)
            by = _DECIDERS.get(choice.decided_by if choice else "", "the agent")
            text = f"Earlier, {by} chose {local_name(intention.plan)}, and the goal is {other.status}"
            text += " for" * bool(other.things)
            relevance = _EPISODE * (shared[iri] / len(cues)) ** 3 * rarity(place)
            yield Recollection("episode", iri, text, tuple(other.things), relevance=relevance)


def _results(desires: Desires, desire: Desire) -> Iterator[Recollection]:
    """Yield the latest calls and failed tasks of this desire, and of each goal's latest desire for the same things."""
    journal = desires.record.journal
    keys = {desire.key, *((thing,) for thing in desire.things)}
    goals = desires.goals.values()
    others = (desires.latest_iri(goal, key) for goal in goals for key in keys if key and len(key) == len(goal.for_each))
    actions = [
        action
        for iri in {desire.iri, *filter(None, others)}
        for intention in journal.intentions.where(desire=iri)
        for execution in journal.executions.where(intention=intention.iri)
        for action in journal.actions.where(execution=execution.iri)
        if action.called or action.outcome != "done"
    ]
    for place, action in enumerate(nlargest(_MOST_RESULTS, actions, key=lambda row: number_of(row.iri)), 1):
        task = quote_text(action.called or local_name(action.task))
        results = tuple(action.results.read().values()) if action.results else ()
        when = time_in_words(action.start, desires.beliefs.zone)
        text = f"On {when} the task {task} {_OUTCOMES.get(action.outcome, 'is in doubt')}"
        text += ", and returned" * bool(results)
        urgency = None if action.outcome == "done" else 1.0
        yield Recollection("result", action.iri, text, results, action.reason, _RESULT * rarity(place), urgency)
