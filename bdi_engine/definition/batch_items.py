"""The items of an action that takes a batch. Tasks see it as if it took one item's fields, and returned one result."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import reduce, wraps
from operator import or_
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from bdi_engine.definition.annotations import annotation_of, options_of

_HOW = (
    "an action with batch= takes one list, as in items: list[Payment], of a TypedDict, a dataclass or a pydantic model"
)


class BatchItems:
    """The type of the items that a function takes. Raises TypeError if it takes anything else."""

    def __init__(self, function: Callable[..., Any], parameters: Sequence[inspect.Parameter]) -> None:
        try:
            (declared,) = [one for one in parameters if one.default is one.empty] or parameters
            (self._type,) = _items_of(annotation_of(function, declared.annotation))
        except Exception:  # the annotation is the author's code
            raise TypeError(_HOW) from None
        self.parameter = declared.name
        try:
            hints = get_type_hints(self._type, include_extras=True)
        except Exception as error:
            raise TypeError(f"the annotations of its items cannot be read: {error}") from error
        fields = [
            inspect.Parameter(name, declared.KEYWORD_ONLY, annotation=_bare(hints[name]), default=default)
            for name, default in self._defaults().items()
        ]

        @wraps(function)
        def one_item() -> None: ...

        vars(one_item)["__signature__"] = inspect.Signature(fields, return_annotation=_result_of(function))
        self.as_function: Callable[..., Any] = one_item  # only its signature is of use

    def build(self, values: Mapping[str, object]) -> object:
        """Return an item with these fields. Raises what its class raises."""
        if hasattr(self._type, "model_validate"):
            return self._type.model_validate(values, by_name=True)
        return self._type(**values)

    def _defaults(self) -> dict[str, object]:
        """Return None for each field that may be left out, and `Parameter.empty` for the others."""
        kind: Any = self._type
        if hasattr(kind, "model_fields"):
            required = {name: field.is_required() for name, field in kind.model_fields.items()}
        elif hasattr(kind, "__dataclass_fields__"):
            required = {name: one.default is one.empty for name, one in inspect.signature(kind).parameters.items()}
        elif hasattr(kind, "__required_keys__"):
            required = {name: name in kind.__required_keys__ for name in kind.__annotations__}
        else:
            raise TypeError(_HOW)
        return {name: inspect.Parameter.empty if is_required else None for name, is_required in required.items()}


def _items_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (list, Sequence) else ()


def _bare(hint: Any) -> Any:
    is_marked = getattr(get_origin(hint), "_name", "") in ("Required", "NotRequired", "ReadOnly")
    return _bare(get_args(hint)[0]) if is_marked else hint


def _result_of(function: Callable[..., Any]) -> Any:
    """Return the type of one item's result, as far as the function's annotation says."""
    try:
        lists = options_of(annotation_of(function, inspect.signature(function).return_annotation)) - {NoneType}
    except Exception:  # a type imported only for a type checker says nothing here
        return Any
    kinds = {kind for one in lists for item in _items_of(one) or [Any] for kind in options_of(item)}
    return reduce(
        or_, (kind for kind in kinds if not (isinstance(kind, type) and issubclass(kind, Exception))), NoneType
    )
