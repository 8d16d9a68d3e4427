"""Reads and checks a mapping: CSVW metadata, from a file or a dictionary. Nothing that it names is fetched."""

import codecs
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar
from urllib.parse import quote, unquote, urljoin

import msgspec
import pyoxigraph as ox
from msgspec import Meta, Struct

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.plain_text import read_plain_text
from bdi_engine.rdf.terms import XSD, iri, literal
from bdi_engine.tables.datatypes import Datatype, Parse
from bdi_engine.tables.table import Wanted, refusal
from bdi_engine.tables.templates import PREFIXES, Template

MappingInput: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

CONTEXT = "http://www.w3.org/ns/csvw"
MAX_MAPPING_BYTES = 1 << 20
ROW_VARIABLES = ("_row", "_sourceRow")
# They say nothing that changes a statement.
_IGNORED = {"notes", "textDirection", "tableDirection", "rowTitles", "foreignKeys", "transformations"}
_IGNORED |= {"lineTerminators", "skipBlankRows", "skipInitialSpace"}

_Character = Annotated[str, Meta(pattern=r"^[^\r\n]\Z")]
_Count = Annotated[int, Meta(ge=0, le=10_000)]
_Description = TypeVar("_Description", bound=Struct)


class Dialect(Struct, rename="camel"):
    """How a file is written. `sheet`, `records` and `totalRow` are additions to CSVW."""

    delimiter: _Character = ","
    quote_char: _Character | None = '"'
    double_quote: bool = True
    encoding: str | None = None
    comment_prefix: str | None = None
    trim: bool | Literal["true", "false", "start", "end"] = True
    header: bool = True
    header_row_count: _Count | None = None
    skip_rows: _Count = 0
    skip_columns: _Count = 0
    sheet: str | None = None
    records: str | None = None
    total_row: bool | None = None  # whether a last row that looks like a total is one

    def __post_init__(self) -> None:
        if len({self.delimiter, self.quote_char, "\\"}) < 3:
            raise ValueError("delimiter and quoteChar must differ, and neither can be a backslash")

    @property
    def has_header(self) -> bool:
        return self.header if self.header_row_count is None else self.header_row_count > 0

    def titles_by_position(self, wanted: Wanted | None) -> list[str]:
        """Return the titles for a table without a header, whose columns are in the mapping's order."""
        return [""] * self.skip_columns + [titles[0] for titles in wanted or ()]


class _Inherited(Struct, rename="camel"):
    """The properties that pass from a group to its tables, and from a table and its schema to the columns."""

    about_url: str | None = None
    property_url: str | None = None
    value_url: str | None = None
    datatype: str | dict[str, Any] = "string"
    default: str = ""
    lang: str = "und"
    null: str | list[str] = ""
    ordered: bool = False
    required: bool | None = None
    separator: Annotated[str, Meta(min_length=1)] | None = None


class _Column(_Inherited):
    name: str | None = None
    titles: str | list[str] | dict[str, str | list[str]] = []
    virtual: bool = False
    suppress_output: bool = False


class _Schema(_Inherited):
    columns: list[dict[str, Any]] = []
    primary_key: str | list[str] = []


class _Table(_Inherited):
    url: str = ""
    dialect: dict[str, Any] = {}
    table_schema: dict[str, Any] = {}
    suppress_output: bool = False
    tables: list[dict[str, Any]] | None = None


@dataclass
class Column:
    """A column of a mapping, with all that it inherits. A virtual one has no titles."""

    name: str
    titles: list[str]
    parse: Parse
    suffix: str  # of its literals: a datatype, a language or nothing
    nulls: list[str]
    default: str
    separator: str | None
    required: bool | None
    is_output: bool
    about: Template | None
    property: Template
    value: Template | None


@dataclass
class TableMapping:
    """The mapping of one table. `url` names the source, and `base` is what relative IRIs are resolved against."""

    url: str
    base: str
    digest: str
    prefixes: dict[str, str]
    dialect: Dialect
    columns: list[Column]
    key: list[str]  # the names in primaryKey
    about: str | None  # the aboutUrl of columns that have none of their own

    @property
    def wanted(self) -> Wanted:
        return [column.titles for column in self.columns if column.titles]


def read_mapping(given: MappingInput, home: Path) -> list[TableMapping]:
    """Return the mapping of each table that the metadata describes. Raises InputError."""
    name, path = ("The mapping", home / "mapping") if isinstance(given, Mapping) else (str(given), Path(given))
    try:
        text = json.dumps(dict(given), default=str) if isinstance(given, Mapping) else None
        text = text or read_plain_text(path, MAX_MAPPING_BYTES)
        data = json.loads(text, parse_float=str)
        if not isinstance(data, dict) or not data.keys() & {"tableSchema", "tables"}:
            raise ValueError("this is no mapping, since it has no tableSchema. `bdi map FILE` drafts one")
        json.dumps(data, ensure_ascii=False).encode()  # raises for half a character
        base, prefixes = _context(data.get("@context", CONTEXT), Path(os.path.abspath(path)).as_uri())
        group = _described(data, _Table)
        shared = {key: value for key, value in data.items() if key != "tables"}
        tables = [shared] if group.tables is None else [shared | table for table in group.tables]
        return [_table(table, base, prefixes) for table in tables if not table.get("suppressOutput")]
    except json.JSONDecodeError as error:
        raise refusal(f"{name}, line {error.lineno}, column {error.colno}", f"this is not JSON ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise refusal(name, str(error)) from None


def _context(context: object, address: str) -> tuple[str, dict[str, str]]:
    """Return the base and the prefixes of a @context."""
    local: dict[str, Any] = {}
    for part in context if isinstance(context, list) else [context]:
        if isinstance(part, dict) and all(isinstance(value, str) for value in part.values()):
            local |= part
        elif str(part).replace("https:", "http:").rstrip("#") != CONTEXT:
            raise ValueError(f'nothing is fetched, so @context takes only "{CONTEXT}" and an object of prefixes')
    prefixes = {name: iri(base)[1:-1] for name, base in local.items() if not name.startswith("@")}
    return urljoin(address, local.get("@base", "")), prefixes


def _described(data: dict[str, Any], kind: type[_Description]) -> _Description:
    """Convert a description. A misspelt property is a fault, since ignoring it would change the statements."""
    known = kind.__struct_encode_fields__
    for key, value in data.items():
        if key not in known and key not in _IGNORED and ":" not in key and not key.startswith("@"):
            raise ValueError(f'"{key}" is no property that belongs there{did_you_mean(key, known)}')
        if key in ("tableSchema", "dialect") and isinstance(value, str):
            raise ValueError(f"nothing is fetched, so write the {key} itself in place of its address")
    return msgspec.convert(data, kind)


def _table(data: dict[str, Any], base: str, prefixes: dict[str, str]) -> TableMapping:
    table = _described(data, _Table)
    schema, dialect = _described(table.table_schema, _Schema), _described(table.dialect, Dialect)
    if dialect.encoding:
        try:
            b"\0\0\0\0".decode(dialect.encoding)
        except LookupError:
            raise ValueError(f"there is no encoding {dialect.encoding}") from None
        if codecs.lookup(dialect.encoding).name == "iso8859-1":  # as on the web: files so labelled have € in them
            dialect.encoding = "windows-1252"
    base = urljoin(base, quote(table.url, safe="/:%?=&"))
    inherited = {k: v for k, v in (data | table.table_schema).items() if k in _Inherited.__struct_encode_fields__}
    columns = []
    for number, column in enumerate(schema.columns, 1):
        try:
            columns.append(_column(_described(inherited | column, _Column), number, PREFIXES | prefixes, base))
        except ValueError as error:
            raise ValueError(f"column {column.get('name') or column.get('titles') or number}: {error}") from None
    names, key = [column.name for column in columns if column.titles], _listed(schema.primary_key)
    if not names:
        raise ValueError("its tableSchema lists no columns. `bdi map FILE` drafts them")
    if len(set(names)) < len(names):
        raise ValueError(f"two columns have the name {max(names, key=names.count)}")
    templates = [template for c in columns for template in (c.about, c.property, c.value) if template]
    uses = [(t.text, v) for t in templates for v in t.variables if v not in (*ROW_VARIABLES, "_name", "_column")]
    for user, name in (*uses, *(("primaryKey", name) for name in key)):
        if unquote(name) not in names:
            raise ValueError(f"{user} uses {name}, and no column has that name{did_you_mean(name, names)}")
    digest = sha256(json.dumps([data, base], sort_keys=True).encode()).hexdigest()
    about = inherited.get("aboutUrl")
    return TableMapping(table.url, base, digest, prefixes, dialect, columns, list(map(unquote, key)), about)


def _column(column: _Column, number: int, prefixes: dict[str, str], base: str) -> Column:
    by_language = column.titles.values() if isinstance(column.titles, dict) else [column.titles]
    titles = [title for some in by_language for title in _listed(some)]
    name = unquote(column.name) if column.name else titles[0] if titles else f"_col.{number}"
    if column.virtual and not (column.value_url or column.default):
        raise ValueError("a virtual column needs a valueUrl or a default")
    if column.ordered and column.separator:
        raise ValueError('"ordered" lists are not supported. Each item becomes a statement of its own')
    described = {"base": column.datatype} if isinstance(column.datatype, str) else column.datatype
    bounds = {k: str(v) for k, v in described.items() if k.startswith(("min", "max")) and not k.endswith("Length")}
    datatype = _described(described | bounds, Datatype)
    parse, kind = datatype.parser(), iri(str(described["@id"])) if "@id" in described else datatype.iri
    has_language = kind == XSD.string and column.lang != "und"
    empty = str(ox.Literal("", language=column.lang)) if has_language else literal("", kind)

    def template(text: str | None) -> Template | None:
        return None if text is None else Template(text, prefixes, base)

    return Column(
        name=name,
        titles=[] if column.virtual else titles or [name],
        parse=parse,
        suffix=empty[2:],
        nulls=_listed(column.null),
        default=column.default,
        separator=column.separator,
        required=column.required,
        is_output=not column.suppress_output,
        about=template(column.about_url),
        property=Template(column.property_url or "{#_name}", prefixes, base),
        value=template(column.value_url),
    )


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
