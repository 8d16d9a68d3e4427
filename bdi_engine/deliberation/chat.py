"""A model behind any service that speaks Chat Completions."""

from __future__ import annotations

import json
import os
import re
import threading
import time
import weakref
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bdi_engine.deliberation.model import (
    GATES,
    ModelError,
    ModelUnreachableError,
    Prompt,
    PromptTooLongError,
    Reply,
    excerpt,
)
from bdi_engine.errors import InputError

if TYPE_CHECKING:
    import openai

_OPENAI_HOST = "api.openai.com"
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and blanking "x" or "none" would garble answers
# The client imports its parts lazily and in circles, which two threads must not do at once.
_IMPORTING = threading.Lock()
_BOUNDS = ("maxItems", "maxLength")
_JSON_MODE = {"type": "json_object"}
_NO_SCHEMA = re.compile(r"response_format|schema|grammar|maxItems|maxLength", re.IGNORECASE)
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)


class ChatModel:
    """A model behind an OpenAI-compatible Chat Completions service.

    `base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY. Nothing is sent before a question is.

    `timeout` is in seconds for one request. `retries` counts further tries after a timeout, a lost connection, a 429 or
    a 5xx; the client waits between them, as long as `Retry-After` asks. `max_tokens` bounds a reply. A model that does
    not think before it answers is held to what its prompt can need, if that is less.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 2,
        max_tokens: int = 4096,
    ) -> None:
        self.name = name
        self._base_url = (base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{_OPENAI_HOST}/v1").strip()
        self._service = _host_of(self._base_url)
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        self._timeout, self._retries = timeout, retries
        self._max_tokens = max_tokens
        self._thinks = False  # before it answers, in tokens that count against the limit
        self._rejected: set[str] = set()  # settings that the service has refused
        if not name.strip():
            raise InputError("The model's name is empty.")
        if not self._key and self._service == _OPENAI_HOST:
            raise InputError(
                f"The model {name} needs a key. Set OPENAI_API_KEY, or point OPENAI_BASE_URL at a local server."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("The API key (OPENAI_API_KEY) holds a line break or another character that no key has.")

    def reply(self, prompt: Prompt) -> Reply:
        began = time.monotonic()
        with _IMPORTING:
            import openai
            from pydantic import ValidationError

            from bdi_engine.deliberation.replies import Completion, Usage

            create = self._create
        starting = time.monotonic() - began
        try:
            completion = Completion.model_validate_json(self._request(create, prompt))
        except openai.APIStatusError as error:
            raise self._explain(error) from None
        except openai.APITimeoutError:
            silence = f"{self._service} did not answer within {self._timeout:g} s."
            raise ModelUnreachableError(silence, of_this_prompt=True) from None
        except openai.OpenAIError:
            raise ModelUnreachableError(f"{self._service} cannot be reached. Is OPENAI_BASE_URL right?") from None
        except ValidationError:
            raise ModelUnreachableError(
                f"What {self._service} sent is no chat completion. Is OPENAI_BASE_URL right? Most end in /v1."
            ) from None
        choice, usage = completion.choices[0], completion.usage or Usage()
        refusal = choice.message.refusal or ("content filter" if choice.finish_reason == "content_filter" else "")
        answer = choice.message.content or ""
        self._thinks |= bool(usage.completion_tokens_details and usage.completion_tokens_details.reasoning_tokens)
        self._thinks |= choice.finish_reason == "length" and len(answer) <= (usage.completion_tokens or 0) / 2
        return Reply(
            self._without_key(refusal or answer),
            usage.prompt_tokens or 0,
            usage.completion_tokens or 0,
            cut=choice.finish_reason == "length",
            refused=bool(refusal),
            waited=starting,
        )

    @cached_property
    def _create(self) -> Callable[..., Any]:
        import openai

        client = openai.OpenAI(
            base_url=self._base_url,
            api_key=self._key or "none",
            timeout=self._timeout,
            max_retries=self._retries,
            http_client=openai.DefaultHttpxClient(event_hooks={"request": [_pass_gates]}),
        )
        weakref.finalize(self, client.close).atexit = False  # a request may be under way on a daemon thread
        return client.chat.completions.with_raw_response.create

    def _request(self, create: Callable[..., Any], prompt: Prompt) -> bytes:
        """Send a prompt, and send it again without each setting that the service rejects."""
        import openai

        while True:
            settings = self._settings(prompt)
            try:
                return bytes(create(model=self.name, **settings).content)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                complaint = error.response.text
                optional = [name for name in settings if name not in ("messages", "response_format")]
                rejected = next((name for name in optional if name in complaint), None)
                if (
                    not rejected
                    and (form := settings["response_format"]) != _JSON_MODE
                    and _NO_SCHEMA.search(complaint)
                ):
                    rejected = f"{'schema' if form == _unbounded(form) else 'bounds'} of {prompt.purpose}"
                if rejected is None or _OVERFLOW.search(complaint):
                    raise
                self._rejected.add(rejected)

    def _settings(self, prompt: Prompt) -> dict[str, Any]:
        """Return the parameters of a request, leaving out those that the service has rejected.

        Reasoning models reject a temperature, and older servers know the limit only as `max_tokens`.

        Not every strict mode takes bounds. A service that has none, or for which the schema is too large, is told the
        schema in words.
        """
        limit = "max_tokens" if "max_completion_tokens" in self._rejected else "max_completion_tokens"
        fitted = None if self._thinks or "temperature" in self._rejected else prompt.most_tokens
        optional = {"temperature": prompt.temperature, limit: min(fitted or self._max_tokens, self._max_tokens)}
        settings: dict[str, Any] = {name: value for name, value in optional.items() if name not in self._rejected}
        if f"schema of {prompt.purpose}" not in self._rejected:
            schema = _unbounded(prompt.schema) if f"bounds of {prompt.purpose}" in self._rejected else prompt.schema
            form = {"name": prompt.purpose, "strict": True, "schema": schema}
            strict = {"type": "json_schema", "json_schema": form}
            return {**settings, "messages": list(prompt.messages), "response_format": strict}
        first, *others = prompt.messages
        told = {
            **first,
            "content": f"{first['content']}\nYour answer fits this JSON schema: {json.dumps(prompt.schema)}",
        }
        return {**settings, "messages": [told, *others], "response_format": _JSON_MODE}

    def _explain(self, error: openai.APIStatusError) -> ModelError:
        """Turn an HTTP error into the ModelError that tells the user what to do."""
        status = error.status_code
        if status in (401, 403):  # the service's own words may quote a part of the key
            return ModelUnreachableError(f"{self._service} refused access ({status}). Check OPENAI_API_KEY.")
        said = error.body.get("message") if isinstance(error.body, dict) else None
        detail = f"{status}: {excerpt(self._without_key(str(said or error.message)))}"
        if status == 413 or (status != 429 and _OVERFLOW.search(error.response.text)):
            return PromptTooLongError(f"The question is too long for the context of {self.name} ({detail}).")
        if status in (400, 422):
            return ModelError(f"{self._service} rejected the question ({detail}).")
        if status == 404:
            return ModelUnreachableError(f"{self._service} has no model {self.name} at that address ({detail}).")
        fault = "says that a rate limit or quota is used up" if status == 429 else "failed"
        pause = _seconds_in(error.response.headers.get("retry-after", ""))
        return ModelUnreachableError(f"{self._service} {fault} ({detail}).", pause, of_this_prompt=status in (500, 504))

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _pass_gates(request: object) -> None:
    for gate in GATES.get():
        gate()


def _unbounded(schema: Any) -> Any:
    if isinstance(schema, dict):
        return {key: _unbounded(part) for key, part in schema.items() if not (key in _BOUNDS and isinstance(part, int))}
    return list(map(_unbounded, schema)) if isinstance(schema, list) else schema


def _seconds_in(retry_after: str) -> float:
    """Return the seconds that a Retry-After header asks for. It holds a number or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date else 0


def _host_of(address: str) -> str:
    """Return an address's host and port. Messages name only those, since the rest may hold a secret."""
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and address.isprintable():
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise InputError("The model's address (OPENAI_BASE_URL) must look like http://localhost:8080/v1.")
