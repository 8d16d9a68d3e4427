"""Applies a mapping to tables. It works a column at a time, and converts each distinct cell once."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate, chain, repeat
from typing import Any, TypeAlias, TypeVar
from urllib.parse import unquote

from bdi_engine.rdf.files import Document, TableOrigin
from bdi_engine.rdf.names import is_utf8
from bdi_engine.rdf.syntax.faults import MAX_STATEMENTS
from bdi_engine.rdf.terms import Term, Triple, canonical, literal, text_of
from bdi_engine.tables.mapping import ROW_VARIABLES, Column, TableMapping
from bdi_engine.tables.table import Cell, Table, Typed, folded, missing_columns, refusal, shown
from bdi_engine.tables.templates import Template

Value: TypeAlias = str | tuple[str, ...] | None  # of a cell, or the terms made of it: one, several or none
_Item = TypeVar("_Item", bound=Hashable)
_TRIMS: dict[object, Callable[[str], str]] = {False: str, "false": str, "start": str.lstrip, "end": str.rstrip}


def statements_of(tables: Sequence[Table], mapping: TableMapping) -> Document:
    """Return what the rows of these tables say together, or raise InputError for the first fault in them."""
    return _Conversion(tables, mapping).document()


class _Conversion:
    """The rows of some tables, one after another. Every list here has an item for each row."""

    def __init__(self, tables: Sequence[Table], mapping: TableMapping) -> None:
        self._tables, self._mapping = tables, mapping
        self._starts = [0, *accumulate(len(table.numbers) for table in tables)]
        self._count = self._starts[-1]
        self._columns = {column.name: column for column in mapping.columns if column.titles}
        self._check_size(self._count * sum(column.is_output for column in mapping.columns))
        self._cells: dict[str, list[Cell]] = {name: [] for name in self._columns}
        for table in tables:
            for name, cells in self._cells_in(table).items():
                self._cells[name] += cells
        self._values = {name: self._read(column, self._cells[name]) for name, column in self._columns.items()}
        self._iris: dict[object, list[Value]] = {}

    def document(self) -> Document:
        mapping, said = self._mapping, []
        blank: list[Value] = [f"_:row{index}" for index in range(self._count)]
        keys = list(zip(*(self._keys(name) for name in mapping.key), strict=True))
        for name, values in self._values.items() if len(set(keys)) < len(keys) else ():
            self._check_agreement(keys, values, self._columns[name], empty_counts=True)
        for column in filter(lambda column: column.is_output, mapping.columns):
            subjects = self._expand(column.about, column) if column.about else blank
            predicates, objects = self._expand(column.property, column), self._objects(column)
            self._check_named(column, column.about, subjects, objects)
            self._check_named(column, column.property, predicates, objects)
            if column.titles and column.name not in mapping.key and column.about and len(set(subjects)) < self._count:
                is_key = not mapping.key and column.about.text == mapping.about
                slots = list(zip(subjects, predicates, strict=True))
                self._check_agreement(slots, objects, column, empty_counts=is_key)
            said.append(zip(subjects, predicates, objects, strict=True))
        origins, numbers = [], list[int]()
        for table in self._tables:
            origins.append(TableOrigin(after := numbers[-1] if numbers else 0, table.name, table.sheet, table.unit))
            numbers += [after + number for number in table.numbers]
        rows: dict[Triple, int] = {}
        note: Callable[[Any, int], int] = rows.setdefault
        for number, statements in zip(numbers, zip(*said, strict=True), strict=False):
            for statement in statements:
                subject, predicate, value = statement
                if not (subject and predicate and value):
                    continue
                if type(value) is str:
                    note(statement, number)
                else:
                    for item in value:
                        note((subject, predicate, item), number)
                    self._check_size(len(rows))
        return Document(list(rows), dict(mapping.prefixes), rows=rows, tables=origins)

    def _cells_in(self, table: Table) -> dict[str, Sequence[Cell]]:
        """Find the mapping's columns in a table, by their titles."""
        titles, found, missing = list(map(folded, table.titles)), dict[str, Sequence[Cell]](), []
        for name, column in self._columns.items():
            own = set(map(folded, column.titles))
            places = [at for at, title in enumerate(titles) if title in own]
            if len(places) > 1:
                which = " and ".join(str(at + 1) for at in places)
                raise refusal(table.place, f"the columns {which} could each be {shown(column.titles[0])}")
            if places:
                found[name] = table.column(places[0])
            elif not table.has_header and (column.required is False or not table.numbers or _is_in_null(own, table)):
                found[name] = [None] * len(table.numbers)
            else:
                missing.append(column.titles[0])
        if missing:
            used = {folded(title) for column in self._columns.values() for title in column.titles}
            raise missing_columns(table, missing, [title for title in table.titles if folded(title) not in used])
        return found

    def _read(self, column: Column, cells: Sequence[Cell]) -> list[Value]:
        """Return the values of a column's cells, by the steps of CSVW's "Parsing Cells"."""
        trim, nulls = _TRIMS.get(self._mapping.dialect.trim, str.strip), {"", *column.nulls}

        def items(cell: Cell, separator: str | None) -> list[str]:
            if isinstance(cell, tuple):
                return [item for each in cell for item in items(each, None)]
            if isinstance(cell, Typed):
                return [] if cell.text in nulls else [column.parse(cell)]
            if (text := trim(cell or "") or column.default) in nulls:
                return []
            if separator:
                return [item for part in text.split(separator) for item in items(part, None)]
            if not text.isascii():  # or a name that was saved on a Mac would be another thing's
                text = unicodedata.normalize("NFC", text)
            if not text.isprintable():
                text = text.replace("\r\n", "\n")
                if not is_utf8(text):
                    raise ValueError("is not valid Unicode")
            return [column.parse(text)]

        def value(cell: Cell) -> Value:
            for item in cell if isinstance(cell, tuple) else [cell]:
                if isinstance(item, Typed) and item.kind == "unusable" and item.text.split()[-1] not in nulls:
                    raise ValueError(f"the cell is {item.text}")
            try:
                found = [] if isinstance(cell, Typed) and cell.kind == "unusable" else items(cell, column.separator)
            except ValueError as error:
                raise ValueError(f"{shown(cell)} {error}") from None
            if not found and column.required:
                raise ValueError("the cell is empty, and the mapping requires a value")
            return found[0] if len(found) == 1 else tuple(sorted(set(found))) or None

        return self._each(value, cells, column)

    def _objects(self, column: Column) -> list[Value]:
        values = self._values[column.name] if column.titles else self._read(column, [None] * self._count)
        if column.value:
            iris = self._expand(column.value, column, each=True)
            return (
                [made if value else None for made, value in zip(iris, values, strict=True)] if column.titles else iris
            )

        def term(value: Value) -> Value:
            if isinstance(value, tuple):
                return tuple(literal(item) + column.suffix for item in value)
            return value and literal(value) + column.suffix

        return self._each(term, values, column)

    def _expand(self, template: Template, column: Column, *, each: bool = False) -> list[Value]:
        """Return a template's IRIs, with None where it lacks a value. With `each`, each item of a list gives one."""
        names = list(map(unquote, template.variables))
        own = {"_name": column.name, "_column": str(self._mapping.columns.index(column) + 1)}
        listed = names.index(column.name) if each and column.name in names else None
        key = (template.text, listed, *(own.get(name) for name in names))

        def made(values: tuple[Any, ...]) -> Value:
            if None in values:
                return None
            try:
                if listed is None or isinstance(values[listed], str):
                    return template.expand(values)
                return tuple(template.expand((*values[:listed], v, *values[listed + 1 :])) for v in values[listed])
            except ValueError as error:
                raise ValueError(f"{template.text} makes no IRI of {', '.join(map(shown, values))} ({error})") from None

        if key not in self._iris:
            for at, name in enumerate(names):
                if at != listed and name in self._columns and not self._columns[name].separator:
                    self._check_single(self._columns[name], template)
            parts = [[own[name]] * self._count if name in own else self._keys(name) for name in names]
            self._iris[key] = self._each(made, list(zip(*parts, strict=True)) or [()] * self._count, column)
        return self._iris[key]

    def _keys(self, name: str) -> Sequence[Value]:
        """Return a variable's values in their canonical form, so that 1.50 and 1.5 name the same thing."""
        if name in ROW_VARIABLES:
            rows = (range(1, len(t.numbers) + 1) if name == "_row" else t.numbers for t in self._tables)
            return list(map(str, chain.from_iterable(rows)))
        column = self._columns[name]
        if not column.suffix.endswith(("#decimal>", "#double>", "#float>", "#dateTime>")):
            return self._values[name]
        return self._each(
            lambda value: text_of(canonical(literal(value) + column.suffix)) if isinstance(value, str) else value,
            self._values[name],
            column,
        )

    def _each(self, convert: Callable[[_Item], Value], items: Sequence[_Item], column: Column) -> list[Value]:
        """Convert each distinct item once. A ValueError becomes a refusal that names the first row with that item."""
        converted: dict[_Item, Value] = dict.fromkeys(items)
        for item in converted:
            try:
                converted[item] = convert(item)
            except ValueError as error:
                raise refusal(self._place(items.index(item), column), str(error)) from None
        return list(map(converted.__getitem__, items))

    def _check_single(self, column: Column, template: Template) -> None:
        """Refuse a list where one name is needed, as when a dictionary of columns is given for a row."""
        if tuple in (kinds := list(map(type, self._values[column.name]))):
            cause = f"the cell has several values, and {template.text} needs one for a name"
            raise refusal(self._place(kinds.index(tuple), column), cause)

    def _check_named(self, column: Column, template: Template | None, iris: list[Value], objects: list[Value]) -> None:
        """Refuse a row that lacks its own name, or the name of what a cell speaks of."""
        if template and None in iris:
            needs = repeat(True) if template.text == self._mapping.about else objects if column.titles else ()
            for index, (made, is_needed) in enumerate(zip(iris, needs, strict=False)):
                if is_needed and not made:
                    names = (name for name in map(unquote, template.variables) if name in self._columns)
                    empty = next(name for name in names if not self._values[name][index])
                    cause = f"the cell is empty, and {template.text} needs it for a name"
                    raise refusal(self._place(index, self._columns[empty]), cause)

    def _check_agreement(self, keys: Sequence[Any], values: list[Value], column: Column, *, empty_counts: bool) -> None:
        def term(value: Value) -> Term | Value:
            is_bare = values is self._values[column.name]
            return canonical(literal(value) + column.suffix if is_bare else value) if isinstance(value, str) else value

        firsts: dict[Any, int] = {}
        for index, (key, value) in enumerate(zip(keys, values, strict=True)):
            if (value or empty_counts) and any(key):
                first = firsts.setdefault(key, index)
                if values[first] != value and term(values[first]) != term(value):
                    cells, name = self._cells[column.name], " ".join(map(str, key[: len(self._mapping.key) or 1]))
                    name = name if values is self._values[column.name] else key[0]
                    raise refusal(
                        self._place(index, column),
                        f"{shown(cells[index])} disagrees with {shown(cells[first])} in {self._place(first)}, "
                        f"and both rows are about {name}",
                    )

    def _check_size(self, statements: int) -> None:
        if statements > MAX_STATEMENTS:
            raise refusal(self._tables[0].place, f"it is past the limit of {MAX_STATEMENTS:,} statements. Split it")

    def _place(self, index: int, column: Column | None = None) -> str:
        at = bisect_right(self._starts, index) - 1
        row = self._tables[at].place_of(index - self._starts[at])
        return f"{row}, column {shown((column.titles or [column.name])[0])}" if column else row


def _is_in_null(titles: set[str], table: Table) -> bool:
    """Return whether records lack a nested key only because what would hold it is null or empty."""
    outer = (at for at, key in enumerate(table.titles) if any(t.startswith(f"{folded(key)}.") for t in titles))
    return any(not any(table.column(at)) for at in outer) and not any(
        folded(key).startswith(title.rpartition(".")[0] + ".") for key in table.titles for title in titles
    )
