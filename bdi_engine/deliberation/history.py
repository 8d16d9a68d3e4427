"""The latest judgements about the same things: the trends in them, and the answers that can be given again."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.question import WAIT
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import CachedAnswerRow, HistoryRow
from bdi_engine.rdf.terms import Term, local_name
from bdi_engine.record.record import Record, digest

_ANSWERS_KEPT = 8
_TRENDS_LISTED = 100


def trends_in(actions: Sequence[str], idle: int, settings: Controller) -> list[str]:
    """Describe any rut, swing or stall in recent decisions.

    `actions` are plans or "wait", oldest first. `idle` counts the decisions since a plan last finished.
    """
    found = []
    latest, swing = actions[-settings.rut_window :], actions[-settings.swing_length :]
    for action, count in Counter(latest).most_common(1):
        if count >= settings.rut_count:
            found.append(f"A rut: {_name(action)} was chosen in {count} of the last {len(latest)} decisions.")
    if len(swing) == settings.swing_length and len(set(swing)) == 2 and all(a != b for a, b in pairwise(swing)):
        found.append(
            f"A swing: the last {len(swing)} decisions alternate between {' and '.join(map(_name, swing[:2]))}."
        )
    if idle >= settings.stall_cycles:
        found.append(f"A stall: no plan has finished in the last {idle} decisions.")
    return found


def _name(action: str) -> str:
    return action if action == WAIT else local_name(action)


class History:
    """The recent decisions about a desire's things, for whichever goal. A goal with no things has its own history."""

    def __init__(self, record: Record, desire: Desire, settings: Controller) -> None:
        self._record, self._settings = record, settings
        self._key = digest(*sorted(desire.key) or [desire.goal.iri])
        self._histories, self._answers = record.journal.histories, record.journal.cached_answers

    @property
    def trends(self) -> list[str]:
        row = self._histories.get(self._key)
        return trends_in(row.actions, row.idle, self._settings) if row else []

    def answer_to(self, question: str) -> CachedAnswerRow | None:
        """Return the cached answer to the question with this key, unless it has expired."""
        if not (answer := self._answers.get((self._key, question))):
            return None
        age = self._record.now - self._record.journal.processes[answer.process].at
        return answer if age.total_seconds() < self._settings.cache_lifetime else None

    def note(self, process: Term, plan: Term | None, answer: Json | None) -> None:
        """Add a decision, and cache its `answer` if there is one."""
        row, kept = self._histories.get(self._key), max(self._settings.rut_window, self._settings.swing_length)
        actions, idle = (row.actions, row.idle) if row else ((), 0)
        self._save(process, (*actions, plan or WAIT)[-kept:], idle + 1)
        if answer:
            self._answers.put(CachedAnswerRow(self._key, answer["key"], process, tuple(answer["cites"])))
            cached = sorted(self._answers.where(things=self._key), key=lambda one: number_of(one.process))
            for old in cached[:-_ANSWERS_KEPT]:
                self._answers.delete((self._key, old.question))

    def note_progress(self) -> None:
        """Reset the count of decisions since a plan last finished."""
        if (row := self._histories.get(self._key)) and row.idle:
            self._save(row.process, row.actions, 0)

    def note_failure(self) -> None:
        """Drop the cached answers, since the model gave them without knowing that the plan would fail."""
        self._answers.delete_where(things=self._key)

    def _save(self, process: Term, actions: tuple[str, ...], idle: int) -> None:
        has_trend = bool(trends_in(actions, idle, self._settings))
        self._histories.put(HistoryRow(self._key, process, int(number_of(process)), actions, idle, has_trend))


def trending(record: Record) -> list[tuple[str, Term]]:
    """For the things that show a trend, return a key and the process of the last decision. The newest come last."""
    rows = islice(record.journal.histories.ordered("number", reverse=True, has_trend=True), _TRENDS_LISTED)
    return [(row.things, row.process) for row in rows][::-1]
