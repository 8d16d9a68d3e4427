"""One conversation: its turns, the verdicts of their checks, and how consistent it was."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Verdict:
    """The result of one check on a turn."""

    check: str
    aspect: str  # persona, topic, role or logic
    fault: str | None  # None: it passed


@dataclass(frozen=True)
class Citation:
    """A belief that a speaker drew on."""

    belief: str  # its IRI in the speaker's store
    source: str
    says: str


@dataclass(frozen=True)
class Turn:
    """What one speaker said, and how it fared in the checks."""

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
    """How many checks were passed, of how many."""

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
    """The turns on one topic."""

    iri: str
    topic: str
    turns: tuple[Turn, ...]
    broke_off: str | None  # why it ended early

    def consistency(self, speaker: str | None = None, *, first_try: bool = False) -> Consistency:
        """Count the checks passed by one speaker or by all. With `first_try`, before any turn was asked for again."""
        turns = (turn for turn in self.turns if speaker in (None, turn.speaker))
        verdicts = [verdict for turn in turns for verdict in (first_try and turn.first_try) or turn.checks]
        return Consistency(sum(not verdict.fault for verdict in verdicts), len(verdicts))
