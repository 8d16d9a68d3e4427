"""Tells the annotations that no RDF term can ever be converted to, such as `list[str]`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

ADVICE = "Use str, a number or time type, or an enum. To pass several values, give each a parameter of its own"

_VALUES = (str, bytes, bool, int, float, Decimal, date, time, datetime, timedelta)


def is_unfillable(annotation: Any) -> bool:
    """Return True only if that is certain. A validator may turn text into anything."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return is_unfillable(parts[0]) and not any(map(_has_own_schema, parts[1:]))
    if origin in (Union, UnionType):
        return all(map(is_unfillable, parts))
    kind = origin or annotation
    if kind in (Sequence, Callable) or hasattr(kind, "__required_keys__"):  # pydantic takes no text for a sequence
        return True
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False) or issubclass(kind, Enum):
        return False
    if any(issubclass(value, kind) for value in _VALUES) or kind.__module__.startswith(("rdflib", "pyoxigraph")):
        return False
    if (decorators := getattr(kind, "__pydantic_decorators__", None)) is not None:
        return not (decorators.model_validators or getattr(kind, "__pydantic_root_model__", False))
    if _has_own_schema(kind):
        return False
    return is_dataclass(kind) or (issubclass(kind, Collection) and kind is not bytearray) or _is_unknown(kind)


def _has_own_schema(thing: object) -> bool:
    return hasattr(thing, "__get_pydantic_core_schema__")


def _is_unknown(kind: type) -> bool:
    """Whether pydantic has no conversion to a class, and so would take only its instances."""
    from pydantic import PydanticUserError, TypeAdapter

    try:
        TypeAdapter(kind)
    except PydanticUserError:
        return True
    return False
