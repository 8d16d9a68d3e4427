"""How a goal's recent steps and episodes went. They are kept as the names of tasks, with nothing of the world."""

import re
from collections.abc import Iterable
from typing import TypedDict

from bdi_engine.rdf.terms import Term, is_iri, json_literal, json_of, local_name
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

_RECENT_STEPS = 20
_RECENT_EPISODES = 30
_MOST_OFFERED = 3


class Past(TypedDict):
    """An earlier episode, as a model is shown it."""

    steps: list[tuple[str, bool]]  # each task's name, and whether it was done
    reached: bool


def cause_of(reason: str, terms: Iterable[Term]) -> str:
    """Return a digest that is the same for failures of the same kind.

    It leaves out words with a digit, and the names of the case's things. A number such as 403 or 503 stays, since it
    may be all that a service says.
    """
    names = {name for term in terms if is_iri(term) for name in re.findall(r"\w+", local_name(term))}
    parts = ((word, re.findall(r"\w+", word)) for word in reason.split())
    kept = (
        word
        for word, within in parts
        if names.isdisjoint(within) and (not re.search(r"\d", word) or re.fullmatch(r"\W*[45]\d\d\W*", word))
    )
    return digest(*kept)[:8]


def note_step(record: Record, goal: Term, *, failed: bool) -> None:
    outcomes = record.header.setdefault("step_errors", {})
    outcomes[goal] = (outcomes.get(goal, "") + str(int(failed)))[-_RECENT_STEPS:]


def error_rate(record: Record, goal: Term) -> float:
    """Return the share of a goal's recent steps that failed."""
    outcomes: str = record.header.get("step_errors", {}).get(goal, "")
    return outcomes.count("1") / len(outcomes) if outcomes else 0


def note_episode(record: Record, goal: Term, episode: Past) -> None:
    others = [past for past in _episodes(record, goal) if past != episode]
    record.index.replace(goal, ENG.episodes, json_literal([episode, *others][:_RECENT_EPISODES]))


def similar_episodes(record: Record, goal: Term, steps: list[tuple[str, bool]]) -> list[Past]:
    """Return the past episodes most like these steps: by shared failures, then shared steps, then success."""

    def likeness(past: Past) -> tuple[int, int, bool]:
        shared = set(past["steps"]).intersection(steps)
        return sum(not done for _, done in shared), len(shared), past["reached"]

    return sorted(_episodes(record, goal), key=likeness, reverse=True)[:_MOST_OFFERED]


def _episodes(record: Record, goal: Term) -> list[Past]:
    stored = record.index.value(goal, ENG.episodes)
    kept = json_of(stored) if stored else ()
    return [{"steps": [(name, done) for name, done in past["steps"]], "reached": past["reached"]} for past in kept]
