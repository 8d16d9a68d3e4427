"""What an action's annotations say about its arguments and results."""

import inspect
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import cached_property, lru_cache, reduce
from operator import or_
from types import CodeType, GenericAlias, NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from bdi_engine.definition.unfillable import ADVICE, is_unfillable
from bdi_engine.definition.variables import Signature
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.values import Duration, python_value, value_of
from bdi_engine.rdf.terms import RDFS, XSD, Term, text_of, to_oxigraph

IRI = RDFS.Resource  # in the place of a datatype
# By the name of the class, so that rdflib need not be imported. Of a union's classes, the first here counts.
_DATATYPES = {
    "str": XSD.string,
    "Decimal": XSD.decimal,
    "float": XSD.double,
    "int": XSD.integer,
    "bool": XSD.boolean,
    "datetime": XSD.dateTime,
    "date": XSD.date,
    "time": XSD.time,
    "timedelta": XSD.dayTimeDuration,
    "URIRef": IRI,
    "NamedNode": IRI,
}
_PLAIN_TYPES = {kind.__name__: kind for kind in (Decimal, float, int, bool, datetime, date, time, timedelta)}


class Parameter:
    """One parameter of an action, which converts RDF terms to the type in its annotation."""

    def __init__(self, function: Callable[..., Any], declared: inspect.Parameter) -> None:
        self.name = declared.name
        self.has_default = declared.default is not declared.empty
        try:
            self._type = annotation_of(function, declared.annotation)
        except Exception as error:  # the annotation is the author's code
            raise TypeError(f"the annotation of {self.name} cannot be read: {error}") from error
        self._options = options_of(self._type)
        self.is_required = not self.has_default and NoneType not in self._options
        # It asks for the text or for the literal itself, so it can be given one that is no value.
        self.takes_text = self._options <= {str, NoneType} or any(
            isinstance(option, type) and option.__name__ == "Literal" for option in self._options
        )

    @property
    def fault(self) -> str | None:
        """What is wrong, if it needs a value and its type can never be given one."""
        if not (self.is_required and is_unfillable(self._type)):
            return None
        kind = self._type.__name__ if isinstance(self._type, type) else str(self._type).replace("typing.", "")
        return f"{self.name} has the type {kind}, which no RDF value can fill. {ADVICE}"

    @property
    def plain_types(self) -> list[str]:
        """The names of the number and time types that it takes. Empty if it takes others too, or has a validator."""
        options = self._options - {NoneType}
        is_plain = options <= set(_PLAIN_TYPES.values()) and not _converts(self._type)
        return sorted(option.__name__ for option in options) if is_plain else []

    def value(self, term: Term | None, zone: tzinfo) -> object:
        """Convert a term to this parameter's type. Raises ValueError if it does not fit."""
        if term is None:
            if self.is_required:
                raise ValueError(f"?{self.name} has no value")
            return None
        value = self._as_term(term)
        if value is None:
            value = python_value(term, zone)
            if str in self._options and self._options <= {str, NoneType}:
                value = text_of(term)
            elif type(value) is date and datetime in self._options and date not in self._options:
                value = value_of(term, zone)  # midnight in the agent's zone, where pydantic would give it none
        if self._type is Any or self._type is type(value):
            return value
        from pydantic import ValidationError

        misfit = f"?{self.name} is {shorten(term, {})}, which does not fit"
        try:
            converted = self._adapter.validate_python((value,))[0]
        except ValidationError as error:
            raise ValueError(f"{misfit}. {printable(error.errors()[0]['msg'])}") from error
        if _is_guess(term, value, converted):
            raise ValueError(f"{misfit} the type {type(converted).__name__}")
        return converted

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The parameter's JSON schema: its `type` and any `enum`. Bounds are left for `value` to check."""
        from pydantic import PydanticUserError

        try:
            whole = self._adapter.json_schema()
        except PydanticUserError:  # a class that JSON has no form for, such as URIRef
            return {"type": "string"}
        own = whole["prefixItems"][0]
        own = next(option for option in own.get("anyOf", [own]) if option.get("type") != "null")
        own = whole["$defs"][own["$ref"].rpartition("/")[2]] if "$ref" in own else own
        words = own.get("enum") or ([own["const"]] if "const" in own else None)
        kind = own.get("type") if own.get("type") in ("integer", "number", "boolean") else "string"
        return {"type": kind, "enum": words} if words else {"type": kind}

    def _as_term(self, term: Term) -> object:
        """Return the term as a pyoxigraph or rdflib object if the annotation asks for one, else None."""
        node = to_oxigraph(term)
        if type(node) in self._options:
            return node
        if "rdflib" in sys.modules:  # else no annotation can name its classes
            from bdi_engine.rdf.rdflib_terms import to_rdflib

            converted = to_rdflib(term)
            if any(option in type(converted).__mro__ for option in self._options - {str, object}):
                return converted
        return None

    @cached_property
    def _adapter(self) -> Any:
        from pydantic import ConfigDict, TypeAdapter

        # In a tuple, any type takes the configuration, also those that have one of their own.
        wrapped: Any = GenericAlias(tuple, self._type)
        return TypeAdapter(wrapped, config=ConfigDict(arbitrary_types_allowed=True))


@lru_cache(maxsize=4096)
def fits(term: Term, plain_types: tuple[str, ...], zone: tzinfo) -> bool:
    """Return whether a parameter with these `plain_types` takes a term, without importing any action."""
    try:
        _plain_parameter(plain_types).value(term, zone)
    except ValueError:
        return False
    return True


@lru_cache
def _plain_parameter(plain_types: tuple[str, ...]) -> Parameter:
    annotation = reduce(or_, map(_PLAIN_TYPES.__getitem__, plain_types))
    return Parameter(fits, inspect.Parameter("value", inspect.Parameter.KEYWORD_ONLY, annotation=annotation))


def _converts(annotation: Any) -> bool:
    """Return whether an annotation has a custom validator, which may accept what its type would refuse."""
    return hasattr(annotation, "__get_pydantic_core_schema__") or any(map(_converts, get_args(annotation)))


def signature_of(function: Callable[..., Any], parameters: list[Parameter]) -> Signature:
    """Return the variables that a function needs, and those that it returns or may return."""
    needs = frozenset(f"?{parameter.name}" for parameter in parameters if parameter.is_required)
    try:
        returns = options_of(annotation_of(function, inspect.signature(function).return_annotation)) - {NoneType}
    except Exception:  # a type imported only for a type checker says nothing here
        returns = {Any}
    # typing.is_typeddict does not know those of typing_extensions.
    if all(hasattr(option, "__required_keys__") for option in returns):
        return Signature(needs, frozenset(f"?{key}" for option in returns for key in option.__annotations__), False)
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Signature(needs, frozenset(), True, frozenset(f"?{text.removeprefix('?')}" for text in _texts(code)))


def result_types_of(function: Callable[..., Any]) -> dict[str, Term]:
    """The datatype of each result that the return annotation declares, by variable."""
    try:
        returns = options_of(annotation_of(function, inspect.signature(function).return_annotation))
        hints = {k: v for one in returns if hasattr(one, "__required_keys__") for k, v in get_type_hints(one).items()}
    except Exception:  # as in `signature_of`
        return {}
    kinds = {key: {getattr(option, "__name__", "") for option in options_of(hint)} for key, hint in hints.items()}
    return {f"?{key}": next((t for n, t in _DATATYPES.items() if n in kinds[key]), XSD.string) for key in kinds}


def _is_guess(term: Term, value: object, converted: object) -> bool:
    """Return whether pydantic guessed at a value, which an action should not act on.

    It reads true as 1, a number as seconds and a month as 30 days.
    """
    if isinstance(converted, date | time | timedelta):
        read = value_of(term, UTC)
        return isinstance(read, int | float | Decimal) or (isinstance(read, Duration) and read.months != 0)
    return isinstance(value, bool) and type(converted) in (int, float)


def annotation_of(function: Callable[..., Any], annotation: Any) -> Any:
    """Evaluate one annotation by itself, so that one which cannot be read does not hide the others."""
    if annotation is inspect.Parameter.empty:
        return Any
    names = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(SimpleNamespace(__annotations__={"it": annotation}), names, include_extras=True)["it"]


def options_of(annotation: Any) -> set[Any]:
    """Return the types in a union, or the one type of any other annotation."""
    if get_origin(annotation) is Annotated:
        return options_of(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return {option for part in get_args(annotation) for option in options_of(part)}
    return {annotation}


def _texts(constant: object) -> set[str]:
    """The strings written in a function, among which are the keys of any dict that it builds."""
    if isinstance(constant, CodeType):
        return _texts(constant.co_consts)
    if isinstance(constant, tuple):
        return {text for part in constant for text in _texts(part)}
    return {constant} if isinstance(constant, str) else set()
