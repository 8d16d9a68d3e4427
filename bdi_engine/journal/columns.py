"""The types that a row's fields can have, and how each is kept in a column.

| Field | Column |
|---|---|
| `str`, `int`, `float`, `bool`, a `Literal` | the same |
| `datetime` | microseconds since 1970, in UTC |
| `Node` | the node's name without the store's namespace, such as `belief-7` |
| `Json`, and any other type | JSON |
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Literal,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

import msgspec

T = TypeVar("T")

Node: TypeAlias = Annotated[str, "node"]  # a term that is usually in the store's own namespace

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_PLAIN = {str: "TEXT", int: "INTEGER", float: "REAL"}
_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode


class Row(msgspec.Struct, frozen=True, gc=False):
    """A row of a table. Its first `KEY` fields are its key, and `INDEXES` lists what else it is looked up by.

    `forget --erase` deletes each row that holds an erased term, unless its class sets `ERASABLE` to False.
    """

    KEY: ClassVar[int] = 1
    INDEXES: ClassVar[tuple[str, ...]] = ()  # each the names of fields, with spaces between
    ERASABLE: ClassVar[bool] = True


class Json(str, Generic[T]):
    """A document as JSON text. Unlike a nested field, it is decoded only when it is read."""

    __slots__ = ()

    @staticmethod
    def of(value: T) -> "Json[T]":
        return Json(to_json(value))

    def read(self) -> T:
        """Return a new copy of the document, in which tuples have become lists."""
        return _decode(self.encode())  # type: ignore[no-any-return]


def to_json(value: object) -> str:
    return _encode(value).decode()


class Codec(NamedTuple):
    """Converts a field's values, other than None, to a column's and back."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


class Column(NamedTuple):
    """A field of a row class."""

    name: str
    type: Any  # without None
    is_optional: bool

    @property
    def sql_type(self) -> str:
        kind = type(get_args(self.type)[0]) if get_origin(self.type) is Literal else self.type
        return "INTEGER" if kind in (bool, datetime) else _PLAIN.get(kind, "TEXT")

    @property
    def is_json(self) -> bool:
        return not (self.type in (*_PLAIN, bool, datetime, Node) or get_origin(self.type) is Literal)

    def codec(self, nodes: Codec) -> Codec | None:
        """Return the conversion for this column, or None if it needs none."""
        if self.type == tuple[Node, ...]:
            return Codec(
                lambda each: to_json(list(map(nodes.encode, each))) if each else "[]",
                lambda text: () if text == "[]" else tuple(map(nodes.decode, _decode(text))),
            )
        if (get_origin(self.type) or self.type) is Json:
            return Codec(str, Json)
        if self.is_json:
            return Codec(to_json, _decoder(self.type))
        return {Node: nodes, bool: Codec(int, bool), datetime: Codec(microseconds, _time)}.get(self.type)


@cache
def columns_of(row_class: type[Row]) -> tuple[Column, ...]:
    columns = []
    for field in msgspec.structs.fields(row_class):
        kinds = get_args(field.type) if get_origin(field.type) in (Union, UnionType) else (field.type,)
        (kind,) = (kind for kind in kinds if kind is not NoneType)
        columns.append(Column(field.name, kind, NoneType in kinds))
    return tuple(columns)


def node_codec(namespace: str) -> Codec:
    """Return the conversion that leaves out a namespace. No term begins with a letter, and every name does."""
    prefix, length = f"<{namespace}", len(namespace) + 1
    return Codec(
        lambda term: term[length:-1] if term.startswith(prefix) and "a" <= term[length] <= "z" else term,
        lambda name: f"{prefix}{name}>" if name >= "a" else name,
    )


@cache
def _decoder(kind: Any) -> Callable[[str], Any]:
    return msgspec.json.Decoder(kind).decode


@lru_cache(maxsize=256)
def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


@lru_cache(maxsize=1024)
def _time(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND
