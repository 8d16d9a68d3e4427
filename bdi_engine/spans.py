"""OpenTelemetry spans. They hold names, counts and the types of errors, and never a value or an error's message."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from opentelemetry.trace import Span

Attributes: TypeAlias = dict[str, str | int | float | bool]

_UNTRACED = nullcontext()


def is_tracing() -> bool:
    """An SDK that has been set up has imported the API. Until then, importing it would only slow each start."""
    return "opentelemetry.trace" in sys.modules


def span(name: str, attributes: Callable[[], Attributes] = dict) -> AbstractContextManager[Span | None]:
    """Return a span for a block. It is the current one inside, and None if nothing is traced."""
    return _span(start_span(name, attributes())) if is_tracing() else _UNTRACED


def start_span(name: str, attributes: Attributes) -> Span:
    from opentelemetry import trace

    return trace.get_tracer("bdi_engine").start_span(name, attributes=attributes)


def make_current(started: Span) -> None:
    """Make a span the parent of those begun in this context, which must be a copy that is then dropped."""
    from opentelemetry import context, trace

    context.attach(trace.set_span_in_context(started))


def end_span(started: Span, error_type: str | None = None) -> None:
    """End a span, unless it has ended."""
    from opentelemetry.trace import StatusCode

    if started.is_recording():
        if error_type:
            started.set_attribute("error.type", error_type)
            started.set_status(StatusCode.ERROR)
        started.end()


@contextmanager
def _span(started: Span) -> Iterator[Span]:
    from opentelemetry.trace import use_span

    error_type = None
    try:
        with use_span(started, record_exception=False, set_status_on_exception=False):
            yield started
    except BaseException as error:
        error_type = type(error).__name__
        raise
    finally:
        end_span(started, error_type)
