"""The hub picks each turn's role, and hands on what was said. Speakers hear each other only through it."""

from collections.abc import Callable, Mapping
from uuid import uuid4

from bdi_engine.conversation.mode import Mode
from bdi_engine.conversation.speaker import NoTurnError, Speaker
from bdi_engine.conversation.turns import Conversation, Turn
from bdi_engine.conversation.utterance import Cue, Remark


class Hub:
    """Holds the turns of one conversation."""

    def __init__(self, mode: Mode, speakers: Mapping[str, Speaker], on_turn: Callable[[], None]) -> None:
        self._mode, self._speakers, self._on_turn = mode, speakers, on_turn
        self._iri = uuid4().urn
        self._turns: list[Turn] = []
        self._broke_off: str | None = None

    def give_floor(self, topic: str, name: str) -> bool:
        """Have the named speaker take the next turn. Return whether the conversation goes on."""
        role = self._mode.turns[len(self._turns)]
        # What a speaker was shown and what it cited stay its own.
        heard = tuple(
            Remark(turn.iri, turn.speaker, turn.role, turn.text, turn.stance, turn.reason) for turn in self._turns
        )
        others = tuple(other for other in self._speakers if other != name)
        try:
            self._turns.append(self._speakers[name].speak(Cue(self._iri, self._mode.name, topic, role, others, heard)))
        except NoTurnError as error:
            self._broke_off = f"{name} gave no {role.name}. {error}"
            return False
        self._on_turn()
        return len(self._turns) < len(self._mode.turns)

    def conversation(self, topic: str) -> Conversation:
        return Conversation(self._iri, topic, tuple(self._turns), self._broke_off)
