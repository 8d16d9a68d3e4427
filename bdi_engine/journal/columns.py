"""The types that a row's fields can have, and how each is kept in a column.

| Field | Column |
|---|---|
| `str`, `int`, `float`, `bool`, a `Literal` | the same |
| `datetime` | microseconds since 1970, in UTC |
| `Node` | a number for a counted name, such as `belief-7`; otherwise the name without the store's namespace |
| `Interned` | the term's id in the table `terms` |
| `Json` | JSON in UTF-8, with namespaces abbreviated |
| any other type | JSON |
"""

import re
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
Interned: TypeAlias = Annotated[str, "interned"]  # a term that many rows repeat; it cannot be optional

# The names that are made by counting. A node's number is `NAME_FORMS` times its count, plus the place of its form here.
NAME_FORMS = 32
_KINDS = ("state", "process", "intention", "execution", "action", "word", "commitment", "letter", "sent", "received")
_COUNTED = (
    "belief-#",
    *(f"belief-#.{part}" for part in range(1, 10)),
    *(f"{kind}-#" for kind in (*_KINDS, "turn", "habit")),
)
# Abbreviations are bytes that UTF-8 never uses, so no text can be mistaken for one.
_LOCAL, _OWN = b"\xff", b"\xfe"
_STANDARD = (
    (b'\\"^^<http://www.w3.org/2001/XMLSchema#', b"\xfd"),
    (b'"<http://www.w3.org/1999/02/22-rdf-syntax-ns#', b"\xfc"),
)
_NAMESPACE = re.compile(rb'"<[^">]{8,200}[#/]')

_REMEMBERED = 50_000  # nodes, about as many as a large commit names
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SCALARS = {  # a BLOB column takes both numbers and text as they are
    str: "TEXT",
    int: "INTEGER",
    float: "REAL",
    bool: "INTEGER",
    datetime: "INTEGER",
    Interned: "INTEGER",
    Node: "BLOB",
}
_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode


class Row(msgspec.Struct, frozen=True, gc=False):
    """A row of a table. Its first `KEY` fields are its key, and `INDEXES` lists what else it is looked up by.

    `forget --erase` deletes each row that holds an erased term, unless its class sets `ERASABLE` to False.
    """

    KEY: ClassVar[int] = 1
    INDEXES: ClassVar[tuple[str, ...]] = ()  # each the names of fields, with spaces between
    ERASABLE: ClassVar[bool] = True
    IS_SHORT: ClassVar[bool] = False  # nearly every row is, though some columns are JSON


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


class _Remembered(dict[str, Any]):
    """The results of a function, which are forgotten whenever there are many."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self._function = function

    def __missing__(self, key: str) -> Any:
        if len(self) > _REMEMBERED:
            self.clear()
        result = self[key] = self._function(key)
        return result


class Column(NamedTuple):
    """A field of a row class."""

    name: str
    type: Any  # without None
    is_optional: bool

    @property
    def sql_type(self) -> str:
        kind = type(get_args(self.type)[0]) if get_origin(self.type) is Literal else self.type
        return "BLOB" if self._is_document else _SCALARS.get(kind, "TEXT")

    @property
    def is_json(self) -> bool:
        return not (self.type in _SCALARS or get_origin(self.type) is Literal)

    @property
    def _is_document(self) -> bool:
        return (get_origin(self.type) or self.type) is Json

    def codec(self, nodes: Codec, documents: Codec) -> Codec | None:
        """Return the conversion for this column, or None if it needs none. A table interns terms itself."""
        if self.type == tuple[Node, ...]:
            return Codec(
                lambda each: to_json(list(map(nodes.encode, each))) if each else "[]",
                lambda text: () if text == "[]" else tuple(map(nodes.decode, _decode(text))),
            )
        if self._is_document:
            return documents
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


def name_codec(namespace: str) -> Codec:
    """Return the conversion that leaves out a namespace. No term begins with a letter, and every name does."""
    prefix, length = f"<{namespace}", len(namespace) + 1
    return Codec(
        lambda term: term[length:-1] if term.startswith(prefix) and "a" <= term[length] <= "z" else term,
        lambda name: f"{prefix}{name}>" if name >= "a" else name,
    )


@lru_cache(maxsize=16)
def node_codec(namespace: str) -> Codec:
    """Return the conversion that numbers counted nodes, in the order of their counts, and names the others."""
    name_of, named = name_codec(namespace)
    forms = [tuple(f"<{namespace}{form}>".rsplit("#", 1)) for form in _COUNTED]
    places = {(head.removesuffix("-"), end): place for place, (head, end) in enumerate(forms)}

    def encode(term: str) -> int | str:
        head, _, tail = term.rpartition("-")
        end = tail.lstrip("0123456789")
        if (place := places.get((head, end))) is not None and tail[0] != "0" and 0 < len(tail) - len(end) < 18:
            return int(tail.removesuffix(end)) * NAME_FORMS + place
        return name_of(term)  # type: ignore[no-any-return]

    def decode(kept: int | str) -> str:
        return str(kept // NAME_FORMS).join(forms[kept % NAME_FORMS]) if isinstance(kept, int) else named(kept)

    return Codec(_Remembered(encode).__getitem__, decode)


def document_codec(namespace: str) -> Codec:
    """Return the conversion that abbreviates the store's namespace, two standard ones, and one of each document's.

    That one is the first that the document has, and is kept in front of it.
    """
    fixed = ((f'"<{namespace}'.encode(), _OWN), *_STANDARD)

    def encode(document: str) -> bytes:
        text = document.encode()
        if local := _NAMESPACE.search(text):
            text = local[0] + _LOCAL + text.replace(local[0], _LOCAL)
        for long, short in fixed:
            text = text.replace(long, short)
        return text

    def decode(text: bytes) -> Json[Any]:
        for long, short in fixed:
            text = text.replace(short, long)
        local, has_local, rest = text.partition(_LOCAL)
        return Json(rest.replace(_LOCAL, local) if has_local else text, "utf-8")

    return Codec(encode, decode)


@cache
def _decoder(kind: Any) -> Callable[[str], Any]:
    return msgspec.json.Decoder(kind).decode


@lru_cache(maxsize=256)
def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


@lru_cache(maxsize=1024)
def _time(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND
