"""Set up the speakers, and hold a conversation on each topic."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from bdi_engine.agent import Agent
from bdi_engine.conversation.hub import Hub
from bdi_engine.conversation.mode import Mode, load_mode
from bdi_engine.conversation.orchestrator import orchestrate
from bdi_engine.conversation.speaker import Speaker
from bdi_engine.conversation.transcript import Transcript
from bdi_engine.conversation.turns import Conversation
from bdi_engine.definition.model import Definition
from bdi_engine.deliberation.chat import ChatModel
from bdi_engine.deliberation.cost import Cost
from bdi_engine.deliberation.limits import Traffic
from bdi_engine.deliberation.model import CapReachedError, Model, ModelUnreachableError, Prompt, Reply
from bdi_engine.errors import InputError, did_you_mean, need_extra
from bdi_engine.progress import Progress
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import text_of

MOST_TOPICS = 1000
LONGEST_TOPIC = 1000


def converse(
    agents: Sequence[Agent],
    topics: str | Iterable[str],
    *,
    mode: str,
    model: str | Model,
    templates: str | os.PathLike[str] | None = None,
    at_once: int = 4,
    traffic: Traffic | None = None,
    progress: Progress | None = None,
) -> Transcript:
    """Hold a conversation on each topic, and return the transcript.

    The agents speak in the order given. `at_once` topics run together, and all calls go through `traffic`.
    """
    need_extra("converse", "poml")
    wanted = checked_topics([topics] if isinstance(topics, str) else topics)
    if at_once < 1:
        raise InputError("At least one topic must run at a time.")
    breaker = _CircuitBreaker(
        (traffic or Traffic(at_once)).limit(ChatModel(model) if isinstance(model, str) else model)
    )
    chosen = load_mode(mode, len(agents), None if templates is None else Path(templates))
    cast = [Speaker(agent.mind, breaker) for agent in agents]
    check_cast([speaker.definition for speaker in cast])
    _check_roles(cast, chosen)
    speakers, spoken = {speaker.name: speaker for speaker in cast}, count(1)

    def on_turn() -> None:
        if progress:
            progress("Conversing", next(spoken), len(wanted) * len(chosen.turns))

    def hold(topic: str) -> Conversation:
        hub = Hub(chosen, speakers, on_turn)
        orchestrate(topic, list(speakers), hub.give_floor)
        return hub.conversation(topic)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            conversations = tuple(pool.map(hold, wanted))
        finally:
            breaker.closed_because = "The conversation was stopped."
    cost = sum((speaker.cost for speaker in cast), Cost())
    return Transcript(
        mode, breaker.name, {speaker.name: text_of(speaker.definition.agent) for speaker in cast}, conversations, cost
    )


def checked_topics(topics: Iterable[str]) -> list[str]:
    """Return the topics with their spacing normalised. Raises InputError if they are empty or beyond the limits."""
    found = [" ".join(topic.split()) for topic in topics]
    if not found or not all(found):
        raise InputError("A conversation needs a topic, and it cannot be empty.")
    if len(found) > MOST_TOPICS:
        raise InputError(f"There are {len(found):,} topics, and the limit is {MOST_TOPICS:,}. Split them.")
    if (longest := max(map(len, found))) > LONGEST_TOPIC:
        raise InputError(f"A topic has {longest:,} characters, and the limit is {LONGEST_TOPIC:,}.")
    return found


def check_cast(cast: Sequence[Definition]) -> None:
    """Raise InputError unless there are at least two distinct speakers, each with a persona."""
    if len(cast) < 2:
        raise InputError("A conversation needs at least two agents.")
    for definition in cast:
        name = printable(definition.speaker.name)
        if not definition.speaker.persona:
            raise InputError(f'{name} has no persona. In its agent file, give the agent an eng:persona "..." .')
        if sum(other.agent == definition.agent or other.speaker.name == definition.speaker.name for other in cast) > 1:
            raise InputError(f"{name} is there twice. Each speaker needs an IRI and a name (rdfs:label) of its own.")


def _check_roles(cast: list[Speaker], mode: Mode) -> None:
    """Refuse a check whose role looks like a typo of one of this mode's. Any other may be for another mode."""
    roles = {role.name for role in mode.turns}
    for speaker in cast:
        for role in sorted({role for check in speaker.definition.speaker.checks for role in check.roles} - roles):
            if hint := did_you_mean(role.lower(), roles):
                raise InputError(
                    printable(f"A check of {speaker.name} is for the role {role}, which {mode.name} lacks{hint}.")
                )


class _CircuitBreaker:
    """Wraps a model so that once the service is down or the batch is stopped, the remaining turns make no call."""

    def __init__(self, model: Model) -> None:
        self.name, self._model = model.name, model
        self.closed_because: str | None = None

    def reply(self, prompt: Prompt) -> Reply:
        if self.closed_because:
            raise CapReachedError(self.closed_because)  # which counts as no call
        try:
            return self._model.reply(prompt)
        except ModelUnreachableError as error:
            self.closed_because = str(error)
            raise
