"""Converts the plainest values of a command line, which Typer would import Pydantic for: a fifth of each start."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import typer
from typer.core import TyperCommand


class PlainValuesCommand(TyperCommand):
    """A command that leaves to Typer only the values that need a check, and those that it must refuse."""

    def get_params(self, ctx: Any) -> list[Any]:
        return with_plain_values(super().get_params(ctx), self.callback)


def with_plain_values(parameters: list[Any], command: Any) -> list[Any]:
    """Have a command's parameters convert their plain values themselves."""
    for parameter in parameters:
        # Should Typer stop calling this method, it converts everything itself again.
        converter = _Converter(parameter, command.__annotations__.get(parameter.name))
        parameter.get_runtime_param = converter.itself
    return parameters


class _Converter:
    def __init__(self, parameter: Any, hint: Any) -> None:
        kind, *_, declared = get_args(hint) or (None, None)
        self._parameter = parameter
        self._parser: Callable[[Any], object] | None = getattr(declared, "parser", None)
        if not self._parser and {kind, *get_args(kind)} & {Path, list[Path]}:
            self._parser = _readable_path

    def itself(self) -> "_Converter":
        return self

    def coerce(self, value: Any, **where: Any) -> Any:
        if value is None or (not self._parser and (value is self._parameter.default or isinstance(value, bool))):
            return value
        with suppress(typer.BadParameter):
            if self._parser:
                return list(map(self._parser, value)) if isinstance(value, list | tuple) else self._parser(value)
        return type(self._parameter).get_runtime_param(self._parameter).coerce(value, **where)


def _readable_path(given: str) -> Path:
    if os.path.exists(given) and not os.access(given, os.R_OK):
        raise typer.BadParameter(given)
    return Path(given)
