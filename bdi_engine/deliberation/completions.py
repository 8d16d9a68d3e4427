"""The parts of a service's chat completion that are read. The client itself checks none of them."""

import json
from typing import Any

from pydantic import BaseModel

_FILTERED = ("content_filter", "refusal", "safety", "prohibited_content")


class _Chunk(BaseModel):
    """A part of a message's content. Thoughts have another type than "text"."""

    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    """The message of one choice."""

    content: str | list[_Chunk] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    """One choice. A filter may leave it without a message."""

    message: _Message | None = None
    finish_reason: str | None = None


class _Details(BaseModel):
    """The part of the usage that shows whether the model reasoned first."""

    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    """The tokens that a service reports."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class Completion(BaseModel):
    """A chat completion, of which only the first choice counts."""

    choices: list[_Choice]
    usage: _Usage | None = None

    @property
    def text(self) -> str:
        content = self._message.content or ""
        return content if isinstance(content, str) else "".join(one.text for one in content if one.type == "text")

    @property
    def refusal(self) -> str | None:
        is_filtered = not self.choices or self._finish_reason.startswith(_FILTERED)
        return self._message.refusal or ("content filter" if is_filtered else None)

    @property
    def is_cut(self) -> bool:
        return self._finish_reason in ("length", "model_length")

    @property
    def prompt_tokens(self) -> int:
        return (self.usage and self.usage.prompt_tokens) or 0

    @property
    def completion_tokens(self) -> int:
        return (self.usage and self.usage.completion_tokens) or 0

    @property
    def has_reasoned(self) -> bool:
        details = self.usage and self.usage.completion_tokens_details
        return bool(details and details.reasoning_tokens)

    @property
    def _message(self) -> _Message:
        return (self.choices[0].message if self.choices else None) or _Message()

    @property
    def _finish_reason(self) -> str:
        return (self.choices[0].finish_reason or "").lower() if self.choices else ""


def error_status_in(body: bytes) -> int | None:
    """Return the status of an error that a gateway has sent as a success, in place of the choices or inside one."""
    match _loaded(body):
        case {"choices": [{"error": dict() as error}, *_]} | {"error": dict() | str() as error} if error:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return int(code) if code.isdecimal() and 400 <= int(code) < 600 else 502
    return None


def error_message_in(body: bytes) -> str:
    """Return a service's own words for an error, wherever it puts them."""
    said = _loaded(body)
    while not isinstance(said, str):
        match said:
            case [inner, *_] | {"error": dict() as inner} | {"choices": [inner, *_]}:
                said = inner
            case {"message": inner} | {"error": inner} | {"detail": inner} | {"msg": inner}:
                said = inner
            case _:
                said = body.decode(errors="replace")
    return said


def _loaded(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None
