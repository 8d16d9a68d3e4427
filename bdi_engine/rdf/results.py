"""A query's results, and their conversion to JSON, CSV, TSV, HTML, pandas and rdflib."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, tzinfo
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypeAlias, overload

from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.rdf.formats import FORMATS
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.rdf.patterns.values import python_value
from bdi_engine.rdf.terms import RDF, XSD, Term, Triple, datatype_of, is_blank, is_iri, is_literal, literal, text_of

if TYPE_CHECKING:
    import pandas
    import rdflib

Form: TypeAlias = Literal["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
Cells: TypeAlias = tuple[Term | None, ...]

RESULT_FORMATS = ("json", "csv", "tsv")

_MOST_DRAWN = 50  # rows
_MOST_NAMED = 5  # bad values
_LONGEST_NAME = 100  # characters
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]|[\t\r\n]")
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_BARE_IN_TSV = {XSD.integer: "[+-]?[0-9]+", XSD.decimal: r"[+-]?[0-9]*\.[0-9]+", XSD.boolean: "true|false"}


class Row:
    """One solution. `row["i"]`, `row.i` and `row[0]` give a Python value, or None where the variable is unbound."""

    __slots__ = ("_cells", "_columns", "_zone")

    def __init__(self, columns: Mapping[str, int], cells: Cells, zone: tzinfo) -> None:
        self._columns, self._cells, self._zone = columns, cells, zone

    def __getitem__(self, key: str | int) -> Any:
        term = self._cells[self._columns[key.removeprefix("?")] if isinstance(key, str) else key]
        return None if term is None else python_value(term, self._zone)

    def __getattr__(self, name: str) -> Any:
        if name in self.__slots__:  # not yet set, while it is being copied
            raise AttributeError(name)
        if name not in self._columns:
            raise AttributeError(f"The query selects no ?{name}{did_you_mean(name, self._columns)}.")
        return self[name]

    def keys(self) -> list[str]:
        """The variables, so that `dict(row)` works."""
        return list(self._columns)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._cells)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Row | tuple) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{name}={self[name]!r}' for name in self._columns)})"


class Results(Sequence[Row]):
    """A sequence of rows. Those of CONSTRUCT and DESCRIBE are the statements; ASK has none, only `boolean`."""

    def __init__(
        self,
        form: Form,
        variables: Sequence[str] = (),
        terms: Sequence[Cells] = (),
        *,
        boolean: bool | None = None,
        zone: tzinfo = UTC,
    ) -> None:
        self.form = form
        self.variables = list(variables)  # without question marks
        self.terms = terms
        self.boolean = boolean
        self.prefixes: Mapping[str, str] = {}  # for showing it
        self.bad_values: Sequence[BadValue] = ()  # those that could not be compared or calculated with
        self._zone = zone

    @property
    def warning(self) -> str | None:
        """One line that names the bad values, if there are any."""
        if not (count := len(self.bad_values)):
            return None

        def name(term: Term) -> str:
            whole = is_literal(term) and not term.endswith('"') and datatype_of(term) != RDF.langString
            text = literal(text_of(term)) if whole else shorten(term, self.prefixes)
            text = text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}..."
            return f"{text}^^{shorten(datatype_of(term), self.prefixes)}" if whole else text

        named = "; ".join(" ".join(map(name, filter(None, bad))) for bad in self.bad_values[:_MOST_NAMED])
        more = f"; and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
        return printable(
            f"The answer may be incomplete: {count:,} value{'s' * (count > 1)} could not be compared or calculated "
            f"with: {named}{more}. "
            "Correct the data, or let the query or rule leave such values out with a test such as isNumeric."
        )

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.variables)}

    @classmethod
    def of_triples(cls, form: Form, triples: Sequence[Triple], zone: tzinfo = UTC) -> "Results":
        return cls(form, ("subject", "predicate", "object"), triples, zone=zone)

    @property
    def triples(self) -> Sequence[Triple] | None:
        """None unless the query was a CONSTRUCT or DESCRIBE."""
        statements: Any = self.terms if self.form in ("CONSTRUCT", "DESCRIBE") else None
        return statements  # type: ignore[no-any-return]

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [Row(self._columns, cells, self._zone) for cells in self.terms[index]]
        return Row(self._columns, self.terms[index], self._zone)

    def __len__(self) -> int:
        return len(self.terms)

    def __bool__(self) -> bool:
        return bool(self.boolean or self.terms)

    def __repr__(self) -> str:
        if self.form == "ASK":
            return f"Results({self.boolean})"
        more = f" and {len(self) - 10:,} more" if len(self) > 10 else ""
        return f"Results({self[:10]}{more})"

    def _repr_html_(self) -> str:
        return self._html() + (f"<p>{escape(self.warning)}</p>" if self.warning else "")

    def _html(self) -> str:
        if self.form == "ASK":
            return f"<p>{'Yes' if self.boolean else 'No'}.</p>"

        def row(tag: str, cells: Iterable[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        rows = (row("td", (shorten(t, self.prefixes) if t else "" for t in ts)) for ts in self.terms[:_MOST_DRAWN])
        count = f"{len(self):,} row{'' if len(self) == 1 else 's'}"
        if len(self) > _MOST_DRAWN:
            count = f"The first {_MOST_DRAWN} of {count}"
        table = f"<thead>{row('th', self.variables)}</thead><tbody>{''.join(rows)}</tbody>"
        # Jupyter would set the text between two dollar signs as a formula.
        return f'<table class="tex2jax_ignore mathjax_ignore">{table}</table><p>{count}</p>'

    def to_pandas(self) -> "pandas.DataFrame":
        """A column for each variable, with the values that rows give. Decimals stay exact. ASK gives one cell."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise InputError("This needs pandas. Install it with: pip install pandas") from None
        if self.form == "ASK":
            return pandas.DataFrame({"boolean": [self.boolean]})
        columns = {}
        for name in self.variables:
            # Left to itself, pandas would round whole numbers to floats in a column that has a gap or a float.
            values = [row[name] for row in self]
            kinds = set(map(type, values)) - {type(None)}
            if kinds == {int} and all(abs(value or 0) < 2**63 for value in values):
                columns[name] = pandas.Series(values, dtype="Int64")
            else:
                columns[name] = pandas.Series(values, dtype=object if int in kinds else None)
        return pandas.DataFrame(columns)

    def to_rdflib(self) -> "rdflib.Graph | rdflib.query.Result":
        """A graph for CONSTRUCT and DESCRIBE. For SELECT and ASK, what rdflib's own `query` returns."""
        import rdflib.query

        from bdi_engine.rdf.rdflib_terms import to_rdflib

        if self.triples is not None:
            graph = rdflib.Graph()
            for prefix, base in self.prefixes.items():
                graph.bind(prefix, base, replace=True)
            return graph.addN((to_rdflib(s), to_rdflib(p), to_rdflib(o), graph) for s, p, o in self.triples)
        result = rdflib.query.Result(self.form)
        result.askAnswer, result.vars = self.boolean, [rdflib.Variable(name) for name in self.variables]
        result.bindings = [
            {name: to_rdflib(term) for name, term in zip(result.vars, cells, strict=True) if term}
            for cells in self.terms
        ]
        return result

    def write(self, output_format: str, stream: BinaryIO, prefixes: Mapping[str, str] | None = None) -> None:
        """W3C results as json, csv or tsv; statements also in any RDF format. A refusal comes before any output."""
        name = output_format.lower()
        if name in RESULT_FORMATS:
            lines = {"json": self._json, "csv": self._csv, "tsv": self._tsv}[name]()
            stream.writelines(line.encode() for line in lines)
        elif self.triples is not None:
            from bdi_engine.rdf.writing import write_rdf

            write_rdf(((*triple, None) for triple in self.triples), output_format, prefixes or {}, stream)
        else:
            hint = " RDF needs a CONSTRUCT or DESCRIBE query." if name in FORMATS else ""
            raise InputError(
                f"The answer to {self.form} cannot be written as {printable(output_format)}. "
                f"Choose one of {', '.join(RESULT_FORMATS)}.{hint}"
            )

    def _json(self) -> Iterator[str]:
        end = f', "warning": {json.dumps(self.warning)}}}\n' if self.warning else "}\n"
        if self.form == "ASK":
            yield f'{{"head": {{}}, "boolean": {json.dumps(self.boolean)}{end}'
            return
        yield f'{{"head": {json.dumps({"vars": self.variables})}, "results": {{"bindings": ['
        for position, cells in enumerate(self.terms):
            solution = {name: _json_term(term) for name, term in zip(self.variables, cells, strict=True) if term}
            yield f"{',' if position else ''}\n{json.dumps(solution)}"
        yield "\n]}" + end

    def _csv(self) -> Iterator[str]:
        yield (json.dumps(self.boolean) if self.form == "ASK" else ",".join(self.variables)) + "\r\n"
        yield from (",".join(csv_cell(text_of(t)) if t else "" for t in cells) + "\r\n" for cells in self.terms)

    def _tsv(self) -> Iterator[str]:
        yield (json.dumps(self.boolean) if self.form == "ASK" else "\t".join(f"?{v}" for v in self.variables)) + "\n"
        yield from ("\t".join(map(_tsv_cell, cells)) + "\n" for cells in self.terms)


def _json_term(term: Term) -> dict[str, str]:
    if is_iri(term):
        return {"type": "uri", "value": text_of(term)}
    if is_blank(term):
        return {"type": "bnode", "value": term[2:]}
    found, datatype = {"type": "literal", "value": text_of(term)}, datatype_of(term)
    if datatype == RDF.langString:
        return found | {"xml:lang": term.rpartition("@")[2]}
    return found if datatype == XSD.string else found | {"datatype": text_of(datatype)}


def csv_cell(text: str) -> str:
    """Return a text as a field of CSV that a spreadsheet does not take for a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text  # which a spreadsheet takes to mean text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _tsv_cell(term: Term | None) -> str:
    if term and term[0] == '"' and (bare := _BARE_IN_TSV.get(datatype_of(term))) and re.fullmatch(bare, text_of(term)):
        return text_of(term)
    return (term or "").replace("\t", "\\t")
