"""How a goal's recent steps and episodes went. They are kept as the names of tasks, with nothing of the world."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from bdi_engine.journal.schema import ExplorationRow, PastEpisodeRow
from bdi_engine.rdf.terms import Term, is_iri, local_name
from bdi_engine.record.record import Record, digest

_RECENT_STEPS = 20
_RECENT_EPISODES = 30
_MOST_OFFERED = 3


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


def exploration_of(record: Record, goal: Term) -> ExplorationRow:
    return record.journal.explorations.get(goal) or ExplorationRow(goal)


def note_step(record: Record, goal: Term, *, failed: bool) -> None:
    row = exploration_of(record, goal)
    record.journal.explorations.add(replace(row, failures=(*row.failures, failed)[-_RECENT_STEPS:]))


def error_rate(record: Record, goal: Term) -> float:
    """Return the share of a goal's recent steps that failed."""
    failures = exploration_of(record, goal).failures
    return sum(failures) / len(failures) if failures else 0


def note_episode(record: Record, goal: Term, steps: list[tuple[str, bool]], *, reached: bool) -> None:
    """Keep an episode as a goal's newest, in place of any that went the same way."""
    table = record.journal.past_episodes
    earlier = list(table.ordered("number", reverse=True, goal=goal))
    kept = [past for past in earlier if (past.steps, past.reached) != (steps, reached)][: _RECENT_EPISODES - 1]
    for past in earlier:
        if past not in kept:
            table.delete((goal, past.number))
    table.put(PastEpisodeRow(goal, kept[0].number + 1 if kept else 0, steps, reached))


def similar_episodes(record: Record, goal: Term, steps: list[tuple[str, bool]]) -> list[PastEpisodeRow]:
    """Return the past episodes most like these steps: by shared failures, then shared steps, success and recency."""

    def likeness(past: PastEpisodeRow) -> tuple[int, int, bool, int]:
        shared = set(past.steps).intersection(steps)
        return sum(not done for _, done in shared), len(shared), past.reached, past.number

    return sorted(record.journal.past_episodes.where(goal=goal), key=likeness, reverse=True)[:_MOST_OFFERED]
