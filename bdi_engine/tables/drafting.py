"""Drafts a mapping from a table. If the table can be read in two ways, the draft is refused until it is edited."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import msgspec

from bdi_engine.errors import InputError
from bdi_engine.rdf.terms import iri
from bdi_engine.tables.datatypes import Datatype
from bdi_engine.tables.files import is_json, read_table, unpacked
from bdi_engine.tables.mapping import CONTEXT, Dialect
from bdi_engine.tables.records import find_records, json_documents, read_json
from bdi_engine.tables.table import EXACT_DIGITS, Cell, Table, Typed, folded, refusal, shown

_Description = str | dict[str, Any]  # of a datatype

_NULLS = {"n/a", "na", "#n/a", "null", "none", "nan", "-", "\\n"}
_BOOLEANS = ("true|false", "yes|no", "y|n", "ja|nein", "wahr|falsch", "oui|non")
_SEPARATORS = ((".", None), (",", None), (".", ","), (",", "."), (",", " "), (".", " "), (".", "'"))
_DAYS = ("yyyy-MM-dd", "yyyy/MM/dd", "dd.MM.yyyy", "dd.MM.yy", "d MMM yyyy", "d-MMM-yyyy", "d-MMM-yy", "MMM d, yyyy")
_DAYS += tuple(  # type: ignore[assignment]
    mark.join((*order, year)) for mark in "/-" for year in ("yyyy", "yy") for order in (("dd", "MM"), ("MM", "dd"))
)
_CLOCKS = (" HH:mm", " HH:mm:ss", " h:mm a", " h:mm:ss a")
_KEY_TITLE = re.compile(r"(\b|_)(id|key|no|nr|ref|reference|code)\b|(number|nummer|nr)\W*$")
_CODE = re.compile(r"[A-Za-z]+[-/_]?\d[\w/-]*")
_DATE = re.compile(
    r"(?<!\d)(\d\d?[-_.]\d\d?[-_.]20\d\d|20\d\d[-_.]?[01]\d([-_.]?[0-3]\d([-_T ]?\d[\d_-]{3,7})?)?)(?!\d)"
)
_MONEY = re.compile(r"-?((?:[$€£¥]|[A-Z]{3} ) ?)?-?\d[\d.,' \u00a0\u202f]*?(\s?[$€£¥]|\s[A-Z]{3})?")
_SAMPLE = 200  # cells of a column, on which a datatype is tried first


@dataclass
class Draft:
    """A mapping, and what its user should check in it."""

    mapping: dict[str, Any]
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        """The JSON, with a line for each column."""
        columns = self.mapping["tableSchema"]["columns"]
        outline = self.mapping | {"tableSchema": self.mapping["tableSchema"] | {"columns": []}}
        head, _, tail = json.dumps(outline, indent=2, ensure_ascii=False).rpartition("[]")
        lines = ",\n".join(f"      {json.dumps(column, ensure_ascii=False)}" for column in columns)
        return f"{head}[\n{lines}\n    ]{tail}"


def draft_for_file(data: bytes, name: str, kind: str | None, dialect: Dialect, namespace: str) -> Draft:
    notes = []
    try:
        content = unpacked(data, name, dialect)
    except InputError:
        dialect.encoding = "windows-1252"
        content = unpacked(data, name, dialect)
        notes.append("The file is not UTF-8, and was read as windows-1252. Check its accented letters.")
    if isinstance(content, str) and is_json(content, kind):
        documents = json_documents(content, name)
        if dialect.records is None and len(documents) == 1:
            count, path = find_records(*documents.values())
            dialect.records = path if count and path else None
            notes += [f'The records were taken from "{path}". --records names others.'] * bool(dialect.records)
        table = read_json(documents, name, dialect.records)
    else:
        dialect.total_row = True
        table = read_table(data, name, kind, dialect, None)
    draft = _draft(table, PurePath(name).name, namespace)
    said = {key: value for key in ("encoding", "sheet", "records") if (value := getattr(dialect, key))}
    if table.had_total:
        said["totalRow"] = True
        notes.append("The last row looks like a total, and totalRow leaves it out.")
    schema = draft.mapping.pop("tableSchema")
    return Draft(draft.mapping | ({"dialect": said} if said else {}) | {"tableSchema": schema}, notes + draft.notes)


def draft_for_query(table: Table, sql: str, namespace: str) -> Draft:
    first = re.search(r"\bfrom\s+(?:\w+\.)?\W?(\w+)", sql, re.IGNORECASE)
    return _draft(table, first[1] if first else "query", namespace)


def _draft(table: Table, url: str, namespace: str) -> Draft:
    try:
        iri(namespace := namespace if namespace.endswith(("#", "/", ":")) else f"{namespace}#")
    except ValueError:
        raise refusal(namespace, "a namespace is an IRI, such as https://example.org/payables#") from None
    if not table.numbers:
        raise refusal(table.place, "it has no rows to draft a mapping from")
    # A draft from tomorrow's export must name the same things.
    kind = _name(_DATE.sub("", url).partition(".")[0].strip("-_ ") or "row", [])
    notes: list[str] = []
    columns: list[dict[str, Any]] = []
    key, counts = None, Counter(map(folded, table.titles))
    for at, title in enumerate(table.titles):
        if counts[folded(title)] > 1 and title:
            notes.append(f"Column {at + 1} is left out, since another is called {shown(title)} too.")
        elif title:
            cells = [cell.strip() if isinstance(cell, str) else cell for cell in table.column(at)]
            if not any(cells) and any(other.startswith(f"{title}.") for other in table.titles):
                continue  # it is null in some records, and has keys of its own in others
            if title.startswith("../") and any(isinstance(cell, tuple) for cell in cells):
                continue  # a list beside the records is another table
            column = {"name": _name(title, [each["name"] for each in columns]), "titles": title}
            remarks: list[str] = []
            typed = _typing(cells, table, remarks)
            is_unique = all(cells) and len(set(cells)) == len(cells) and not isinstance(cells[0], tuple)
            is_name = typed.get("datatype", "integer") == "integer" and (
                not columns or _KEY_TITLE.search(folded(title)) or all(_CODE.fullmatch(str(cell)) for cell in cells)
            )
            if not key and is_unique and is_name:
                # Invoice 1 is not supplier 1.
                is_number = any(isinstance(cell, Typed) or str(cell).isdigit() for cell in cells)
                key, typed, remarks = column | {"start": f"{kind}-" * is_number}, _key_typing(cells), []
            elif not table.has_header and None in cells:
                typed["required"] = False
            columns.append(column | typed)
            notes += [f"Column {shown(title)}: {remark}." for remark in remarks]
    schema: dict[str, Any] = {"propertyUrl": f"{namespace}{{_name}}"}
    if key:
        schema = {"aboutUrl": f"{namespace}{key['start']}{{{key['name']}}}"} | schema
        notes.insert(0, f"Each row is named by {shown(key['titles'])}. If that is not its key, change aboutUrl.")
    else:
        notes.insert(0, f'No key was found. Name the rows with an "aboutUrl" such as "{namespace}{{a}}-{{b}}".')
    columns.append({"virtual": True, "propertyUrl": "rdf:type", "valueUrl": namespace + kind[0].upper() + kind[1:]})
    return Draft({"@context": CONTEXT, "url": url, "tableSchema": schema | {"columns": columns}}, notes)


def _name(title: str, taken: Sequence[str]) -> str:
    """Return a title as a name in camel case, of the letters that a template's variable may have."""
    plain = unicodedata.normalize("NFKD", title.replace("ß", "ss")).encode("ascii", "ignore").decode()
    first, *rest = [w.lower() if w.isupper() else w for w in re.findall("[A-Za-z0-9]+", plain)] or ["column"]
    name = first[0].lower() + first[1:] + "".join(word[0].upper() + word[1:] for word in rest)
    return next(each for n in range(1, len(taken) + 2) if (each := f"{name}{n if n > 1 else ''}") not in taken)


def _key_typing(cells: Sequence[Cell]) -> dict[str, Any]:
    """Keep a key of digits as text, and refuse what a spreadsheet may make of it: 7 for 007, or 4.5E+15."""
    texts = [cell.text if isinstance(cell, Typed) else str(cell) for cell in cells]
    if not all(re.fullmatch("[0-9]+", text) for text in texts):
        return {}
    is_padded = any(len(text) > 1 and text[0] == "0" for text in texts)
    return {"datatype": {"base": "string", "format": f"[0-9]{{{min(map(len, texts))},}}" if is_padded else "[0-9]+"}}


def _typing(cells: Sequence[Cell], table: Table, remarks: list[str]) -> dict[str, Any]:
    """Return the datatype and null of a column, or nothing for text."""
    items = (item for cell in cells for item in (cell if isinstance(cell, tuple) else [cell]))
    distinct = [item for item in dict.fromkeys(items) if item and not isinstance(item, tuple)]
    if unusable := next((v for v in distinct if isinstance(v, Typed) and v.kind == "unusable"), None):
        remarks.append(f"a cell is {unusable.text}, and will be refused")
    nulls = [value for value in distinct if isinstance(value, str) and value.casefold() in _NULLS]
    values = [v for v in distinct if v not in nulls and not (isinstance(v, Typed) and v.kind == "unusable")]
    # Such digits are a code, and as a number they would lose their zeros, or in other programs their end.
    code = re.compile(rf"[0+]\d+|\d{{{EXACT_DIGITS + 1},}}")
    if not values or any(isinstance(value, str) and code.fullmatch(value) for value in values):
        return {}
    readings: dict[tuple[str | None, ...], _Description] = {}  # of those that agree on every value, the plainest
    nearest: tuple[str | None, ...] = ()
    for description in _candidates(values):
        read = _read(description, values[:_SAMPLE])
        if None not in read and None not in (read := _read(description, values)):
            if not readings or _base(description) == _base(next(iter(readings.values()))):
                readings.setdefault(read, description)
        elif sum(map(bool, read)) > sum(map(bool, nearest)):
            nearest = read
    if not readings:
        if 2 * sum(map(bool, nearest)) > len(nearest) and (odd := values[nearest.index(None)]) in cells:
            where = f"{table.unit} {table.numbers[cells.index(odd)]}"
            remarks.append(f"it is left as text, since {shown(odd)} in {where} is not written like the others")
        return {}
    chosen = _settled(readings, values, remarks)
    if chosen == "double":
        remarks.append("it is read as binary floats. If it is money, round it in the source, and make it a decimal")
    if nulls:
        remarks.append(f"{' and '.join(map(shown, nulls))} is taken to mean no value")
    return {"datatype": chosen} | ({"null": ["", *nulls]} if nulls else {})


def _settled(readings: dict[Any, Any], values: Sequence[Cell], remarks: list[str]) -> _Description:
    """Return the one datatype that fits, or else one that leaves the choice to the user."""
    (first, chosen), *rivals = readings.items()
    if rivals:
        (second, rival), base = rivals[0], _base(chosen)
        at = next(at for at, value in enumerate(first) if value != second[at])
        doubt = f"{shown(values[at])} may be {first[at]} or {second[at]}"
        if base == "decimal":
            remarks.append(f"{doubt}. Choose its decimalChar and groupChar before you load")
            pattern = {k: v for k, v in rival["format"].items() if k == "pattern"}
            return {"base": base, "format": {"decimalChar": ". or ,", "groupChar": ", or ."} | pattern}
        remarks.append(f"{doubt}. Choose its format before you load")
        return {"base": base, "format": f"{chosen['format']} or {rival['format']}"}
    if isinstance(chosen, dict) and re.search(r"\byy\b", str(chosen["format"])):
        remarks.append("its years have two digits, and are read as 2000 to 2099")
    if isinstance(chosen, dict) and "dd.MM." in str(chosen["format"]) and all(day[8:10] <= "12" for day in first):
        remarks.append(f"{shown(values[0])} is read with the day first, as is usual with dots. No day is above 12")
    return chosen  # type: ignore[no-any-return]


def _candidates(values: Sequence[str | Typed]) -> Iterator[_Description]:
    """Yield the datatypes that a column might have, the plainest first."""
    texts = [value for value in values if isinstance(value, str)]
    if all(re.fullmatch(r"-?\d+", text) for text in texts):
        yield "integer"
    money = next((m for text in texts[:_SAMPLE] if (m := _MONEY.fullmatch(text)) and (m[1] or m[2])), None)
    positive = f"{money[1] or ''}0.00{money[2] or ''}" if money else "0.00"
    negative = next((f";({positive})" if t[0] == "(" else f";{positive}-" for t in texts if t[-1] in ")-"), "")
    pattern = {"pattern": positive + negative} if money or negative else {}
    for point, group in _SEPARATORS:
        # Today's amounts may all be below a thousand, and tomorrow's not.
        form = {"decimalChar": point, "groupChar": group} if group else {"decimalChar": point}
        if (point, group) != (",", None):
            yield "decimal" if form | pattern == {"decimalChar": "."} else {"base": "decimal", "format": form | pattern}
    if len(texts) < len(values) or any(re.fullmatch(r"-?\d\.\d+[eE][+-]?\d+", text) for text in texts):
        yield "double"
    for words in _BOOLEANS:
        yield "boolean" if words == "true|false" else {"base": "boolean", "format": words}
    yield from ("date", "dateTime", "time")
    yield from ({"base": "date", "format": day} for day in _DAYS)
    yield from ({"base": "dateTime", "format": day + clock} for day in _DAYS for clock in _CLOCKS)


def _base(description: _Description) -> str:
    return description if isinstance(description, str) else str(description["base"])


def _read(description: _Description, values: Sequence[str | Typed]) -> tuple[str | None, ...]:
    """Return what a datatype makes of each value, with None where it does not fit."""
    parse = msgspec.convert({"base": description} if isinstance(description, str) else description, Datatype).parser()

    def read(value: str | Typed) -> str | None:
        with suppress(ValueError):
            return parse(value)
        return None

    return tuple(map(read, values))
