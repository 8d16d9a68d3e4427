"""The engine's exceptions and warnings, and helpers for their messages."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches


class BdiError(Exception):
    """Base of the engine's errors. The message is complete, and is meant to be shown as it is."""


class InputError(BdiError):
    """A file, query, name or option is wrong. Nothing was changed."""


class DefinitionError(InputError):
    """The agent file is wrong. The message names the file, the node and the fault."""


class StoreError(BdiError):
    """The store cannot be opened or written."""


class RecordError(BdiError):
    """A change broke the record's own shapes, and was not committed."""


class BadValueWarning(UserWarning):
    """A query met values that it could not compare or calculate with, so its answer may be incomplete."""


def need_extra(extra: str, *modules: str) -> None:
    """Raise InputError, naming the pip extra to install, unless all these modules are installed."""
    from importlib.util import find_spec

    if not all(map(find_spec, modules)):
        raise InputError(
            f"This needs the extra '{extra}'. In a clone of bdi-engine, install it with: pip install \".[{extra}]\""
        )


def did_you_mean(wrong: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing if no known word is close."""
    close = get_close_matches(wrong, list(known), n=1, cutoff=0.7)
    return f" (did you mean {close[0]}?)" if close else ""


def release_frames(error: BaseException | None) -> None:
    """Clear the local variables that an error and its causes hold on to, such as an open Oxigraph store."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
