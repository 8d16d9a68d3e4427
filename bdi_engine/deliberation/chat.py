"""A model behind any service that speaks Chat Completions."""

from __future__ import annotations

import math
import os
import re
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from bdi_engine.deliberation.chat_dialect import OVERFLOW, Dialect, Request
from bdi_engine.deliberation.model import (
    GATES,
    ModelError,
    ModelUnreachableError,
    Prompt,
    PromptTooLongError,
    Reply,
    excerpt,
)
from bdi_engine.deliberation.reply_text import without_thoughts
from bdi_engine.errors import InputError

if TYPE_CHECKING:
    import openai

    from bdi_engine.deliberation.completions import Completion

_OPENAI_HOST = "api.openai.com"
_SHORTEST_SECRET = 8  # a shorter key is a placeholder, and blanking "x" or "none" would garble answers
# The client imports its parts lazily and in circles, which two threads must not do at once.
_IMPORTING = threading.Lock()
_FILTERED = re.compile(r"flagged|moderation|content[ _](filter|policy|management)|guardrail", re.IGNORECASE)
_WRONG_KEY = re.compile(r"API[ _]key[ _](not valid|invalid|expired)|incorrect API key", re.IGNORECASE)
_WORD = re.compile(r"\d+|[^\s\d]+")  # each takes at least one token
_LEAST_CONTEXT = 1000  # tokens. A lower count is of a short prompt, or leaves out what the service had cached.
_NEAR_CONTEXT, _PROBE_TOKENS = 8, 16


class ChatModel:
    """A model behind an OpenAI-compatible Chat Completions service. Nothing is sent before a question is.

    `base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY, and the limits to BDI_MODEL_TIMEOUT,
    BDI_MODEL_RETRIES and BDI_MODEL_MAX_TOKENS.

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
        timeout: float | None = None,
        retries: int | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.name = name
        self._base_url = (base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{_OPENAI_HOST}/v1").strip()
        self._service = _host_of(self._base_url)
        self._key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        self._timeout = _limit("BDI_MODEL_TIMEOUT", 120, least=1) if timeout is None else timeout
        self._retries = _limit("BDI_MODEL_RETRIES", 2, least=0) if retries is None else retries
        self._dialect = Dialect(max_tokens or _limit("BDI_MODEL_MAX_TOKENS", 16_384, least=1))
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
            create = self._create
        starting = time.monotonic() - began
        request = self._dialect.request_for(prompt)
        completion = self._complete(create, request)
        is_all_thought = (
            completion.is_cut and len(without_thoughts(completion.text)) <= completion.completion_tokens / 2
        )
        self._dialect.thinks |= completion.has_reasoned or is_all_thought
        self._dialect.learn(request, was_cut=completion.is_cut)
        if self._has_cut_prompt(create, request, completion.prompt_tokens):
            raise PromptTooLongError(
                f"The question is too long for the context of {self.name}: {self._service} read only "
                f"{completion.prompt_tokens:,} tokens of it. Raise the server's context length."
            )
        return Reply(
            self._without_key(completion.refusal or completion.text),
            completion.prompt_tokens,
            completion.completion_tokens,
            cut=completion.is_cut,
            refused=bool(completion.refusal),
            waited=starting,
        )

    @cached_property
    def _create(self) -> Callable[..., Completion]:
        import openai

        from bdi_engine.deliberation.completions import Completion, error_status_in

        def set_true_status(response: Any) -> None:  # so that the client retries and raises as for any error
            if response.is_success:
                response.status_code = error_status_in(response.read()) or response.status_code

        address, _, query = self._base_url.partition("?")
        parameters = dict(parse_qsl(query))
        client = openai.OpenAI(
            base_url=address,
            api_key=self._key or "none",
            default_query=parameters,
            default_headers={"api-key": self._key} if "api-version" in parameters else None,  # Azure's deployments
            timeout=self._timeout,
            max_retries=self._retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"request": [_pass_gates], "response": [set_true_status]}
            ),
        )
        weakref.finalize(self, client.close).atexit = False  # a request may be under way on a daemon thread
        create = client.chat.completions.with_raw_response.create
        return lambda **given: Completion.model_validate_json(create(**given).content)

    def _complete(self, create: Callable[..., Completion], request: Request) -> Completion:
        """Send a request, and send it again without each thing that the service rejects."""
        import openai
        from pydantic import ValidationError

        while True:
            try:
                return create(model=self.name, **request.parameters)
            except openai.APIStatusError as error:
                if error.status_code not in (400, 422) or not request.give_way(error.response.text):
                    raise self._explain(error) from None
            except openai.APITimeoutError:
                silence = f"{self._service} did not answer within {self._timeout:g} s (BDI_MODEL_TIMEOUT)."
                raise ModelUnreachableError(silence, of_this_prompt=True) from None
            except openai.OpenAIError:
                raise ModelUnreachableError(f"{self._service} cannot be reached. Is OPENAI_BASE_URL right?") from None
            except ValidationError:
                raise ModelUnreachableError(
                    f"What {self._service} sent is no chat completion. Is OPENAI_BASE_URL right? Most end in /v1.",
                    of_this_prompt=True,
                ) from None

    def _has_cut_prompt(self, create: Callable[..., Completion], request: Request, counted: int) -> bool:
        """Return whether the service left out a part of the prompt, which shows only in the tokens that it counted."""
        prompt = request.prompt
        if counted < _LEAST_CONTEXT:
            return False
        if counted < len(_WORD.findall(prompt.text)):
            return True
        if abs(counted - 2 ** round(math.log2(counted))) > _NEAR_CONTEXT:
            return False
        # Contexts are powers of two, but so is a prompt now and then. If it was cut, a longer one counts the same.
        *earlier, last = prompt.messages
        longer = replace(prompt, messages=(*earlier, {**last, "content": last["content"] + " ." * 32}))
        probe = replace(request, prompt=longer, most=_PROBE_TOKENS)
        try:
            return self._complete(create, probe).prompt_tokens == counted
        except PromptTooLongError:  # so it is a service that says so
            return False

    def _explain(self, error: openai.APIStatusError) -> ModelError:
        """Turn an HTTP error into the ModelError that tells the user what to do."""
        from bdi_engine.deliberation.completions import error_message_in

        status, body = error.status_code, error.response.text
        is_filtered = status in (403, 451) and _FILTERED.search(body)
        if (status in (401, 403) and not is_filtered) or _WRONG_KEY.search(
            body
        ):  # its words may quote a part of the key
            return ModelUnreachableError(f"{self._service} refused access ({status}). Check OPENAI_API_KEY.")
        detail = f"{status}: {excerpt(self._without_key(error_message_in(error.response.content)))}"
        if status == 413 or (status != 429 and OVERFLOW.search(body)):
            return PromptTooLongError(f"The question is too long for the context of {self.name} ({detail}).")
        if status in (400, 422) or is_filtered:
            return ModelError(f"{self._service} rejected the question ({detail}).")
        if status == 404:
            return ModelUnreachableError(f"{self._service} has no model {self.name} at that address ({detail}).")
        fault = "says that a rate limit or quota is used up" if status in (402, 429) else "failed"
        pause, may_be_prompt = (
            _seconds_in(error.response.headers.get("retry-after", "")),
            status in (408, 500, 502, 504),
        )
        return ModelUnreachableError(f"{self._service} {fault} ({detail}).", pause, of_this_prompt=may_be_prompt)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _pass_gates(request: object) -> None:
    for gate in GATES.get():
        gate()


def _limit(variable: str, default: int, least: int) -> int:
    """Return the whole number that an environment variable sets."""
    text = os.environ.get(variable, "").strip() or str(default)
    if not re.fullmatch(r"\d{1,9}", text) or int(text) < least:
        raise InputError(f"{variable} must be a whole number, at least {least}. It is {excerpt(text)}.")
    return int(text)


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
