"""Ask a model, check its answer, and send a faulty one back."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, Self, TypeVar

from bdi_engine.attention.workspace import quote_text
from bdi_engine.deliberation.cost import Cost
from bdi_engine.deliberation.reply_text import json_in
from bdi_engine.errors import BdiError
from bdi_engine.spans import span

ATTEMPTS = 3
_LONGEST_ECHO = 1000

T = TypeVar("T")

# A model that may send a prompt more than once calls these before each request. Limits wait or raise in them.
GATES: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("gates", default=())


@dataclass(frozen=True)
class Prompt:
    """The messages for a model, and the JSON schema that its answer must fit."""

    messages: tuple[dict[str, str], ...]  # each with a `role` and a `content`
    schema: Mapping[str, Any]  # of the JSON object that is asked for
    purpose: str = "answer"  # the schema's name: decision, summary, speech and so on
    temperature: float = 0
    most_tokens: int | None = None  # that a sound answer can need, and so all that a model which loops may cost

    @classmethod
    def of(
        cls,
        purpose: str,
        instructions: str,
        text: str,
        schema: Mapping[str, Any],
        temperature: float = 0,
        *,
        most_tokens: int | None = None,
    ) -> Self:
        """Make a prompt of one system message and one user message."""
        messages = ({"role": "system", "content": instructions}, {"role": "user", "content": text})
        return cls(messages, schema, purpose, temperature, most_tokens)

    @property
    def text(self) -> str:
        return "\n\n".join(message["content"] for message in self.messages)

    @property
    def choices(self) -> tuple[str, ...]:
        """The values that the answer's `choice` may have. For a decision: the options' names, then "wait"."""
        return tuple(self.schema["properties"].get("choice", {}).get("enum", ()))

    @property
    def beliefs(self) -> tuple[str, ...]:
        """The numbers of the facts that may be cited."""
        return tuple(self.schema["properties"].get("cites", {}).get("items", {}).get("enum", ()))

    def sent_back(self, answer: str, fault: str) -> Self:
        """Return this prompt followed by a faulty answer and a request to correct it."""
        correction = (
            {"role": "assistant", "content": answer[:_LONGEST_ECHO].strip() or "(nothing)"},
            {"role": "user", "content": f"{fault} Answer again, briefly."},
        )
        return replace(self, messages=(*self.messages, *correction))


def strict_object(**properties: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of an object as every strict mode wants it: all fields required, and no others."""
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


@dataclass(frozen=True)
class Reply:
    """A model's raw reply, and the tokens that it took."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut: bool = False  # it ran into the limit on tokens
    refused: bool = False  # `text` then says why
    waited: float = 0  # the seconds that it was held back on this side, which are no part of the model's latency


class ModelError(BdiError):
    """No reply came, and sending the same prompt again would not help."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the model's context. A shorter one might."""


class ModelUnreachableError(ModelError):
    """No other prompt would get a reply either: the service is down, or refuses the key or the model's name."""

    def __init__(self, message: str, retry_after: float = 0, *, of_this_prompt: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # the seconds for which the service asked to be left alone
        self.of_this_prompt = of_this_prompt  # this prompt may be the cause, as of a timeout or a crash


class CapReachedError(ModelError):
    """Nothing was sent, for the calls or tokens allowed are used up."""


class FaultyAnswerError(Exception):
    """A reply failed a check. The message is sent back to the model, and also shown to the user."""


class Model(Protocol):
    """What the engine needs of a model."""

    @property
    def name(self) -> str:
        """What the record calls the decider."""

    def reply(self, prompt: Prompt) -> Reply:
        """Send a prompt, and return the reply or raise ModelError.

        Several threads call this at once, unless the model has `at_once = 1`.
        """


@dataclass
class Consultation(Generic[T]):
    """The result of `consult`: the answer if one passed, the faults on the way, and the cost."""

    answer: T | None = None
    text: str = ""  # the last reply, as it came
    faults: list[str] = field(default_factory=list)  # whole sentences, safe to print and to store
    cost: Cost = field(default_factory=Cost)
    error: ModelError | None = None  # what ended it, if the last call brought no reply

    @property
    def unreachable(self) -> bool:
        return isinstance(self.error, ModelUnreachableError)

    @property
    def capped(self) -> bool:
        return isinstance(self.error, CapReachedError)


def consult(model: Model, prompt: Prompt, read: Callable[[str], T], attempts: int = ATTEMPTS) -> Consultation[T]:
    """Ask a model, and send a faulty answer back until one passes or the attempts are used up.

    `read` makes the answer of a reply's JSON, or raises FaultyAnswerError. It may run on any thread.

    A fault of the model or of its service is reported in the result, never raised.
    """
    result: Consultation[T] = Consultation()
    first_length = 0
    for _ in range(attempts):
        began = time.monotonic()
        try:
            with span("ask model", lambda: {"gen_ai.request.model": model.name}) as asking:
                reply = model.reply(prompt)
                if asking:
                    asking.set_attribute("gen_ai.usage.input_tokens", reply.prompt_tokens)
                    asking.set_attribute("gen_ai.usage.output_tokens", reply.completion_tokens)
        except ModelError as error:
            result.error = error
            result.faults.append(str(error))
            result.cost += Cost() if result.capped else Cost(1, seconds=time.monotonic() - began)
            break
        result.cost += Cost(1, reply.prompt_tokens, reply.completion_tokens, time.monotonic() - began - reply.waited)
        result.text = reply.text
        if reply.refused:
            result.faults.append(f"The model refused to answer: {excerpt(reply.text)}.")
            break
        if 0 < reply.prompt_tokens < first_length / 2:  # the service dropped the question to fit the correction
            result.error = PromptTooLongError(f"The question is too long for the context of {model.name}.")
            result.faults.append(str(result.error))
            break
        first_length, text = first_length or reply.prompt_tokens, json_in(reply.text, cut=reply.cut)
        try:
            result.answer = read(text)
            break
        except FaultyAnswerError as error:
            fault = "The answer was cut off at the limit on tokens." if reply.cut else str(error)
            result.faults.append(fault)
            prompt = prompt.sent_back(text, fault)
    return result


def excerpt(text: str) -> str:
    """Return a model's or a service's words shortened and quoted, for a message."""
    return quote_text(shortened(text, 300))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} [cut]"
