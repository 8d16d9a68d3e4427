"""One conversation: its turns, the verdicts of their checks, and how consistent it was."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Verdict:
    check: str
    aspect: str  # persona, topic, role or logic
    fault: str | None  # None: it passed


@dataclass(frozen=True)
class Citation:
    belief: str  # its IRI in the speaker's store
    source: str
    says: str


@dataclass(frozen=True)
class Turn:
    iri: str  # in the speaker's store
    number: int
    speaker: str
    role: str
    text: str
    stance: str | None
    reason: str
    change: str
    cites: tuple[Citation, ...]
    checks: tuple[Verdict, ...]
    first_try: tuple[Verdict, ...] | None  # if there was a second


class Consistency(NamedTuple):
    passed: int
    checks: int

    @property
    def share(self) -> float | None:
        """The response consistency index. None if no check was made."""
        return self.passed / self.checks if self.checks else None

    def __str__(self) -> str:
        return "no checks" if self.share is None else f"{self.share:.2f} ({self.passed} of {self.checks} checks)"


@dataclass(frozen=True)
class Conversation:
    iri: str
    topic: str
    turns: tuple[Turn, ...]
    broke_off: str | None  # why it ended early

    def consistency(self, speaker: str | None = None, *, first_try: bool = False) -> Consistency:
        turns = (turn for turn in self.turns if speaker in (None, turn.speaker))
        verdicts = [verdict for turn in turns for verdict in (first_try and turn.first_try) or turn.checks]
        return Consistency(sum(not verdict.fault for verdict in verdicts), len(verdicts))
