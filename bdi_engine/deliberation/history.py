"""The latest judgements about the same things: the trends in them, and the answers that can be given again."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from bdi_engine.definition.topics.controller import Controller
from bdi_engine.deliberation.question import WAIT
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.rdf.terms import Term, json_literal, json_of, local_name
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG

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
        stored = record.index.value(ENG[f"judged/{self._key}"], ENG.entry)
        self._kept: Json = json_of(stored) if stored else {"actions": [], "idle": 0, "answers": []}

    @property
    def trends(self) -> list[str]:
        return trends_in(self._kept["actions"], self._kept["idle"], self._settings)

    def answer_to(self, question: str) -> Json | None:
        """Return the cached answer with this key, and its `process`, unless it has expired."""
        for answer in reversed(self._kept["answers"]):
            if answer["key"] == question:
                age = self._record.now - self._record.time(answer["process"])
                return answer if age.total_seconds() < self._settings.cache_lifetime else None
        return None

    def note(self, process: Term, plan: Term | None, answer: Json | None) -> None:
        """Add a decision, and cache its `answer` if there is one."""
        kept, settings = self._kept, self._settings
        kept["actions"] = [*kept["actions"], plan or WAIT][-max(settings.rut_window, settings.swing_length) :]
        kept["idle"] += 1
        kept["process"] = process
        if answer:
            kept["answers"] = [*kept["answers"], {**answer, "process": process}][-_ANSWERS_KEPT:]
        self._save()

    def note_progress(self) -> None:
        """Reset the count of decisions since a plan last finished."""
        if self._kept["idle"]:
            self._kept["idle"] = 0
            self._save()

    def note_failure(self) -> None:
        """Drop the cached answers, since the model gave them without knowing that the plan would fail."""
        if self._kept["answers"]:
            self._kept["answers"] = []
            self._save()

    def _save(self) -> None:
        self._record.index.replace(ENG[f"judged/{self._key}"], ENG.entry, json_literal(self._kept))
        listed = [entry for entry in trending(self._record) if entry[0] != self._key]
        listed += [[self._key, self._kept["process"]]] * bool(self.trends)
        self._record.index.replace(ENG.trends, ENG.entry, *([json_literal(listed[-_TRENDS_LISTED:])] if listed else []))


def trending(record: Record) -> list[list[str]]:
    """For the things that show a trend, a key and the process of the last decision. The newest come last."""
    stored = record.index.value(ENG.trends, ENG.entry)
    return json_of(stored) if stored else []
