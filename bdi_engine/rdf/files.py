"""Reads RDF from files, standard input, text and rdflib graphs."""

import codecs
import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import pyoxigraph as ox

from bdi_engine.errors import InputError
from bdi_engine.rdf.formats import FORMATS, format_named, format_of
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.syntax import json_ld, rdf_xml, turtle
from bdi_engine.rdf.syntax.faults import MAX_BYTES, MAX_STATEMENTS, Fault, max_expansion
from bdi_engine.rdf.syntax.rdf_xml_grammar import OWL_XML
from bdi_engine.rdf.terms import Term, Triple

if TYPE_CHECKING:
    import rdflib

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_TOO_LARGE = f"larger than the limit of {MAX_BYTES >> 30} GiB. Split it into several files"


class TableOrigin(NamedTuple):
    """A table that statements were made from. Where there are several, their rows are numbered on from `after`."""

    after: int
    name: str
    sheet: str
    unit: str  # what it calls a row


@dataclass
class Document:
    """The statements and prefixes of a parsed input.

    Literals are as given. Named graphs are merged, and `graphs` says which IRI-named ones held a statement.
    """

    triples: list[Triple]
    prefixes: dict[str, str] = field(default_factory=dict)
    graphs: dict[Triple, list[Term]] = field(default_factory=dict)
    rows: dict[Triple, int] = field(default_factory=dict)  # the first row of `tables` that gave each statement
    tables: list[TableOrigin] = field(default_factory=list)

    @cached_property
    def terms(self) -> Collection[Term]:
        """Each term of its statements, once."""
        return set(chain.from_iterable(self.triples))


@dataclass(frozen=True)
class Content:
    """Input that has been read but not parsed. Equal digests mean equal documents."""

    name: str
    digest: str
    _parse: Callable[[], Document] = field(repr=False, compare=False)
    address: str | None = field(default=None, kw_only=True)  # of a file: what its relative IRIs are resolved against

    def document(self) -> Document:
        return self._parse()


def read_file(path: Path, input_format: str | None = None, contexts: Mapping[str, Path] | None = None) -> Content:
    """Read an RDF file, without parsing it yet. `contexts` maps the URLs of JSON-LD contexts to local copies."""
    data = file_bytes(path)
    chosen = format_named(input_format) if input_format else format_of(path)
    if chosen is None and path.suffix.lower() == ".owx":
        raise InputError(f"{printable(str(path))}: {OWL_XML}.")
    if chosen is None:
        raise InputError(
            f"The format of {printable(str(path))} cannot be told from its extension. "
            f"Name it with --input-format: {', '.join(FORMATS)}. A table needs a mapping: see `bdi map`."
        )
    base = Path(os.path.abspath(path)).as_uri()
    return _Input(str(path), data, chosen, not input_format, base, contexts).content()


def read_bytes(
    data: bytes, name: str, input_format: str | None = None, contexts: Mapping[str, Path] | None = None
) -> Content:
    """Read RDF from bytes, as Turtle by default. Relative IRIs need a base in the data."""
    _refuse_if_over(MAX_BYTES, len(data), name)
    return _Input(name, data, format_named(input_format or "turtle"), not input_format, None, contexts).content()


def read_text(
    text: str, name: str, input_format: str | None = None, contexts: Mapping[str, Path] | None = None
) -> Content:
    # The mark overrides any encoding that an XML declaration in the text names.
    data = codecs.BOM_UTF8 + text.removeprefix("\ufeff").encode(errors="surrogatepass")
    return read_bytes(data, name, input_format, contexts)


def read_graph(graph: "rdflib.Graph", name: str) -> Content:
    """Copy what an rdflib graph or dataset holds now. Later changes to it are not seen."""
    from bdi_engine.rdf.rdflib_terms import quads_of

    try:
        quads = list(quads_of(graph))
        document = _collect(iter(quads), has_graphs=True, room=max_expansion(MAX_BYTES))
    except (Fault, ValueError) as error:
        raise InputError(printable(f"{name}: {error}.")) from None
    text = "\n".join(sorted(map(str, quads)))
    # rdflib binds dozens of prefixes unasked.
    document.prefixes = {prefix: str(base) for prefix, base in graph.namespaces() if f"<{base}" in text}
    return Content(name, _digest([text.encode(), repr(document.prefixes).encode()]), lambda: document)


def read_stream(stream: BinaryIO, name: str, most: int = MAX_BYTES) -> bytes:
    """All of a stream such as standard input, giving up at the limit on size."""
    data = io.BytesIO()
    while chunk := stream.read(1 << 20):
        data.write(chunk)
        _refuse_if_over(most, data.tell(), name)
    return data.getvalue()


def _refuse_if_over(most: int, size: int, name: str) -> None:
    if size > most:
        too_large = _TOO_LARGE if most == MAX_BYTES else f"larger than the limit of {most:,} bytes"
        raise InputError(f"{printable(name)} is {too_large}.")


def file_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    """Read a file of at most `most` bytes. Raises InputError."""
    name = printable(str(path))
    try:
        if path.is_dir():
            raise InputError(f"{name} is a folder. Name the files in it.")
        _refuse_if_over(most, path.stat().st_size, name)
        with path.open("rb") as stream:
            return read_stream(stream, name, most)
    except FileNotFoundError:
        remote = path.parts[0] in ("http:", "https:")
        raise InputError(f"{name} does not exist." + " Nothing is fetched: download it first." * remote) from None
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


class _Input:
    """Bytes in a known format, which it parses on demand."""

    def __init__(
        self, name: str, data: bytes, chosen: str, guessed: bool, base: str | None, contexts: Mapping[str, Path] | None
    ) -> None:
        self._name, self._data, self._format, self._guessed, self._base = name, data, chosen, guessed, base
        self._contexts = {url: file_bytes(path) for url, path in (contexts or {}).items() if chosen == "jsonld"}

    def content(self) -> Content:
        copies = [part for url, data in sorted(self._contexts.items()) for part in (ascii(url).encode(), data)]
        digest = _digest([self._data, f"{self._format} {self._base}".encode(), *copies])
        return Content(self._name, digest, self._document, address=self._base)

    def _document(self) -> Document:
        try:
            data = decompress(self._data)
            if self._format == "rdfxml":
                return self._xml(decode(data) if data.startswith(tuple(_MARKS)) else data)
            if self._format == "jsonld":
                return self._json(decode(data))
            return self._turtle(decode(data))
        except Fault as fault:
            raise InputError(self._message(fault)) from None
        except MemoryError:
            raise InputError(f"{printable(self._name)} does not fit in memory. Split it into several files.") from None

    def _turtle(self, text: str) -> Document:
        is_terse = self._format in ("turtle", "trig")
        text = turtle.prepare(text, has_brackets=is_terse)
        try:
            return self._parse(text)
        except Fault as fault:
            raise turtle.with_hint(fault, text) if is_terse and not fault.foreign else fault from None

    def _xml(self, source: bytes | str) -> Document:
        plain = rdf_xml.prepare(source)
        try:
            return self._parse(plain)
        except Fault as fault:
            if isinstance(fault.__context__, SyntaxError):
                fault.line, fault.column = rdf_xml.locate(source, self._base)
            raise

    def _json(self, text: str) -> Document:
        source = json_ld.JsonLd(text, lambda url: decode(self._contexts[url]) if url in self._contexts else None)
        document = self._parse(source.text)
        if not document.triples and not source.says_it_is_empty:
            raise Fault('this JSON holds no RDF statements. If an empty world is meant, write {"@graph": []}')
        return document

    def _parse(self, text: str) -> Document:
        known, is_json = FORMATS[self._format], self._format == "jsonld"
        parser = ox.parse(text, known.oxigraph, base_iri=self._base, lenient=is_json)
        document = _collect(json_ld.checked(parser) if is_json else parser, known.has_graphs, max_expansion(len(text)))
        document.prefixes = parser.prefixes
        return document

    def _message(self, fault: Fault) -> str:
        place = "".join(f", {unit} {n}" for unit, n in (("line", fault.line), ("column", fault.column)) if n)
        cause = str(fault) if len(str(fault)) < 600 else f"{str(fault)[:300]} ... {str(fault)[-200:]}"
        if fault.foreign and self._guessed:
            title = FORMATS[self._format].title
            cause = f"this is not {title} ({cause}). If it is in another format, name that with --input-format"
        return printable(f"{self._name}{place}: {cause.removesuffix('.')}.")


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def decompress(data: bytes) -> bytes:
    """Return data without its gzip compression, if it has any. Raises Fault."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = 0
            while chunk := stream.read(1 << 20):  # measured first, so that a bomb takes no memory
                size += len(chunk)
                if size > MAX_BYTES:
                    raise Fault(f"decompressed, it is {_TOO_LARGE}")
            stream.seek(0)
            return stream.read(size)
    except (EOFError, OSError, zlib.error):
        raise Fault("the gzip data is cut short or damaged") from None


def decode(data: bytes) -> str:
    """Decode text as its byte order mark says, or else as UTF-8. Raises Fault."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data[:2]:
        raise Fault("this is not UTF-8 text, and may be UTF-16 without a byte order mark. Save it as UTF-8", 1)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        title = encoding.removesuffix("-sig").upper()
        message = f"this is not {title} text (byte 0x{error.object[error.start]:02X}). Save it as UTF-8"
        before = error.object[: error.start].decode(encoding, "replace")
        raise Fault.at(message, before if "\n" in before else before.replace("\r", "\n")) from None


def _collect(quads: Iterator[ox.Quad], has_graphs: bool, room: int) -> Document:
    """Gather parsed quads into a document. `room` limits their total length in characters."""
    triples: dict[Triple, None] = {}
    graphs: dict[Triple, list[Term]] = {}
    shared = (terms := dict[Term, Term]()).setdefault  # one string for each term halves the memory
    graph_names: dict[Term, Term] = {}
    count = 0
    try:
        # One conversion to text for each statement costs about half of one for each term.
        for count, line in enumerate(map(str, islice(quads, MAX_STATEMENTS + 1)), 1):  # noqa: B007
            subject, predicate, value = line.split(" ", 2)
            name = ""
            if has_graphs and " " in value:
                rest, _, last = value.rpartition(" ")
                if '"' not in last and last != ")>>":
                    value, name = rest, last
            room -= len(line)
            if room < 0 or value[-1] in "rl" or value[1] == "<":
                _refuse_if_unsupported(subject, value, room)
            triple = (shared(subject, subject), shared(predicate, predicate), shared(value, value))
            triples[triple] = None
            if name and name[0] == "<" and name not in (names := graphs.setdefault(triple, [])):
                names.append(graph_names.setdefault(name, name))
    except SyntaxError as error:
        raise Fault.from_oxigraph(error, foreign=not count) from None
    if count > MAX_STATEMENTS:
        raise Fault(f"it has more than {MAX_STATEMENTS:,} statements, which is the limit. Split it into several files")
    document = Document(list(triples), graphs=graphs)
    document.terms = terms.keys()
    return document


def _refuse_if_unsupported(subject: Term, value: Term, room: int) -> None:
    if room < 0:
        raise Fault("its prefixes expand to far more text than the file holds")
    if value.startswith("<<"):
        raise Fault(turtle.TRIPLE_TERMS)
    if value[0] == '"' and value.endswith(("--ltr", "--rtl")):
        raise Fault(f"{subject} has the value {value}, and RDF 1.2 text directions are not supported")
