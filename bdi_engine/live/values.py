"""The result of a call, as a person types it."""

import re
from collections.abc import Mapping

import pyoxigraph as ox

from bdi_engine.agent import Agent
from bdi_engine.errors import InputError
from bdi_engine.execution.words import Recorded

# Digits with a leading zero are a reference such as 00417, and a number would lose the zeros.
_TURTLE = re.compile(r'true|false|[+-]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?|<.*>|".*')


def resolve_as_typed(
    agent: Agent, thing: str, *, done: bool, results: Mapping[str, str], by: str | None, reason: str | None
) -> Recorded:
    values = {name: value_of(text, agent.prefixes) for name, text in results.items()}
    return agent.resolve(thing, done=done, results=values, by=by, reason=reason)


def value_of(text: str, prefixes: Mapping[str, str]) -> object:
    """Text, unless it is Turtle for a number, a boolean, an IRI or a quoted literal."""
    prefix = re.fullmatch(r"([\w.-]*):\S+", text)
    if not (_TURTLE.fullmatch(text) or (prefix and prefix[1] in prefixes)):
        return text
    declared = "".join(f"PREFIX {name}: <{base}>\n" for name, base in prefixes.items() if f"{name}:" in text)
    try:
        (statement,) = ox.parse(f"{declared}[] a {text} .", ox.RdfFormat.TURTLE)
    except (SyntaxError, ValueError):
        raise InputError(f'{text} is not one value in Turtle. To give it as text, write "{text}".') from None
    return statement.object
