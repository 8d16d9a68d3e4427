"""Words a request as one Chat Completions service wants it, which is learned from what that service rejects."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from bdi_engine.deliberation.model import Prompt

OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) (is )?too long|input token count|maximum (prompt|model) len"
    r"|`inputs`|reduce the length",
    re.IGNORECASE,
)

_ABOUT_LIMIT = re.compile(r"max_?(completion_|new_|output_?)?tokens|in the (completion|output)", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"response_format|schema|grammar|json[_ ](object|mode)|maxItems|maxLength", re.IGNORECASE)
_UNKNOWN = re.compile(r"unsupported|unknown|unrecogni[sz]ed|not (supported|permitted)", re.IGNORECASE)
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")  # Ollama ignores the second without a word
_USUAL_LIMIT, _LEAST_LIMIT = 4096, 256


class _Format(IntEnum):
    """The ways to ask for JSON, best first. The last two tell the schema in words."""

    SCHEMA, PLAIN_SCHEMA, JSON_MODE, NONE = range(4)


class Dialect:
    """What is known of a service and its model. Only a request that it has accepted adds to that."""

    def __init__(self, max_tokens: int) -> None:
        self.thinks = False  # before it answers, in tokens that count against the limit
        self._max_tokens = self._accepted_limit = max_tokens
        self._rejected: set[str] = set()  # parameters
        self._formats: dict[str, _Format] = {}  # by the purpose of a prompt

    def request_for(self, prompt: Prompt) -> Request:
        needed = self._max_tokens if self.thinks else prompt.most_tokens or _USUAL_LIMIT
        form = self._formats.get(prompt.purpose, _Format.SCHEMA)
        return Request(prompt, needed, self._accepted_limit, form, set(self._rejected))

    def learn(self, accepted: Request, *, was_cut: bool) -> None:
        """Word later requests like this one. A lowered limit is kept only until it cuts an answer."""
        self._rejected |= accepted.rejected
        self._formats[accepted.prompt.purpose] = accepted.form
        if was_cut or accepted.is_lowered:
            self._accepted_limit = self._max_tokens if was_cut else accepted.limit


@dataclass
class Request:
    """A prompt with the parameters to send it with."""

    prompt: Prompt
    needed: int  # tokens for the answer alone
    most: int  # tokens for thoughts and answer
    form: _Format
    rejected: set[str]
    is_lowered: bool = False

    @property
    def limit(self) -> int:
        """The limit on the reply's tokens. Only reasoning models reject a temperature."""
        return self.most if "temperature" in self.rejected else min(self.needed, self.most)

    @property
    def parameters(self) -> dict[str, Any]:
        prompt, parameters = self.prompt, dict(self._optional())
        first, *others = prompt.messages
        if self.form >= _Format.JSON_MODE:
            told = f"{first['content']}\nYour answer fits this JSON schema: {json.dumps(prompt.schema)}"
            first = {**first, "content": told}
        if self.form == _Format.JSON_MODE:
            parameters["response_format"] = {"type": "json_object"}
        elif self.form != _Format.NONE:
            schema = _plain(prompt.schema) if self.form == _Format.PLAIN_SCHEMA else prompt.schema
            strict = {"name": prompt.purpose, "strict": True, "schema": schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": strict}
        return {**parameters, "messages": [first, *others]}

    def give_way(self, complaint: str) -> bool:
        """Give up what the service complains of. Return False if nothing is left that would help."""
        if _ABOUT_LIMIT.search(complaint) and not _UNKNOWN.search(complaint) and self.limit > _LEAST_LIMIT:
            self.most, self.is_lowered = max(self.limit // 2, _LEAST_LIMIT), True
        elif OVERFLOW.search(complaint):
            return False
        elif named := [name for name, _ in self._optional() if name in complaint]:
            self.rejected.add(named[0])
        elif _ABOUT_FORMAT.search(complaint) and self.form != _Format.NONE:
            self.form = _Format(self.form + 1)
        else:
            return False
        return True

    def _optional(self) -> Iterator[tuple[str, Any]]:
        if "temperature" not in self.rejected:
            yield "temperature", self.prompt.temperature
        if name := next((name for name in _LIMIT_NAMES if name not in self.rejected), None):
            yield name, self.limit


def _plain(schema: Any) -> Any:
    """Return a schema without what some strict modes refuse: bounds, and an enum of anything but strings."""
    if isinstance(schema, dict):
        return {key: _plain(part) for key, part in schema.items() if not _is_refused(key, part)}
    return list(map(_plain, schema)) if isinstance(schema, list) else schema


def _is_refused(key: str, part: object) -> bool:
    if key == "enum" and isinstance(part, list):
        return any(isinstance(value, int | float) for value in part)
    return key in ("maxItems", "maxLength") and isinstance(part, int)
