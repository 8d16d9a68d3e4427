"""What was said, and how consistent it was."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from bdi_engine.deliberation.cost import Cost
from bdi_engine.errors import InputError
from bdi_engine.rdf.names import printable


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


@dataclass(frozen=True)
class Transcript:
    formats: ClassVar[tuple[str, ...]] = ("text", "json", "turtle")

    mode: str
    model: str
    speakers: dict[str, str]  # each one's IRI, by name
    conversations: tuple[Conversation, ...]  # in the order of their topics
    cost: Cost

    @property
    def ok(self) -> bool:
        """Whether every conversation came to its end, whatever its checks found."""
        return not any(conversation.broke_off for conversation in self.conversations)

    def consistency(self, speaker: str | None = None, *, first_try: bool = False) -> Consistency:
        """Over all the topics: of one speaker, by name, or of all."""
        if speaker is not None and speaker not in self.speakers:
            raise InputError(printable(f"{speaker} did not speak. The speakers are: {', '.join(self.speakers)}."))
        each = [conversation.consistency(speaker, first_try=first_try) for conversation in self.conversations]
        return Consistency(sum(one.passed for one in each), sum(one.checks for one in each))

    def render(self, format: str = "text") -> str:
        from bdi_engine.conversation import formats

        if format not in self.formats:
            raise InputError(
                f"{printable(format)} is not a format of a transcript. Choose from: {', '.join(self.formats)}."
            )
        return str(getattr(formats, f"as_{format}")(self))

    def __str__(self) -> str:
        return self.render()
