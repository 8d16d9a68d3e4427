"""Ask a model, check its answer, and send a faulty one back."""

from dataclasses import dataclass, field
from typing import Protocol

from bdi_engine.deliberation.prompt import Prompt, prompt_for
from bdi_engine.deliberation.question import Answer, Question
from bdi_engine.errors import BdiError

ATTEMPTS = 3


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut: bool = False  # it ran into the limit on tokens
    refused: bool = False  # `text` then says why


class ModelError(BdiError):
    """No reply came, and sending the same prompt again would not help."""


class ModelUnreachableError(ModelError):
    """No other prompt would get a reply either: the service is down, or refuses the key or the model's name."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """What the record calls the decider."""

    def reply(self, prompt: Prompt) -> Reply:
        """Raises ModelError if there is none."""


@dataclass
class Consultation:
    answer: Answer | None = None
    faults: list[str] = field(default_factory=list)  # whole sentences, safe to print and to store
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    unreachable: bool = False


def consult(model: Model, question: Question) -> Consultation:
    """A fault of the model or of its service is reported in the result, never raised."""
    from bdi_engine.deliberation.replies import FaultyAnswerError, excerpt, read_answer  # pydantic is slow to import

    result = Consultation()
    prompt = prompt_for(question)
    while result.answer is None and result.calls < ATTEMPTS:
        result.calls += 1
        try:
            reply = model.reply(prompt)
        except ModelError as error:
            result.faults.append(str(error))
            result.unreachable = isinstance(error, ModelUnreachableError)
            break
        result.prompt_tokens += reply.prompt_tokens
        result.completion_tokens += reply.completion_tokens
        if reply.refused:
            result.faults.append(f"The model refused to answer: {excerpt(reply.text)}.")
            break
        try:
            result.answer = read_answer(reply.text, question)
        except FaultyAnswerError as error:
            fault = "The answer was cut off at the limit on tokens." if reply.cut else str(error)
            result.faults.append(fault)
            prompt = prompt.sent_back(reply.text, fault)
    return result
