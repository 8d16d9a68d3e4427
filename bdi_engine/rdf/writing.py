"""Writes RDF with its literals unchanged, and replaces files atomically."""

import gzip
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

import pyoxigraph as ox

from bdi_engine.errors import InputError
from bdi_engine.rdf.formats import FORMATS, format_named
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import RDF, Term, is_blank, is_literal, text_of

_LETTERS = "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
# Not compiled here, since their wide ranges would slow the start of every command.
_PREFIX = f"(?:[{_LETTERS}](?:[{_LETTERS}0-9_.-]*[{_LETTERS}0-9_-])?)?"
_ENDS_IN_AN_XML_NAME = f"[{_LETTERS}_][{_LETTERS}0-9_.-]*>$"
_READ_AHEAD = 50  # batches of 2000 quads
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_rdf(quads: Iterable[Quad], output_format: str, prefixes: Mapping[str, str], target: BinaryIO) -> None:
    """Serialise quads in the order given, so keep a subject's together. A refusal comes before any output.

    A format with graphs refuses nothing, so it is written as the quads come. A long file then declares every prefix.
    """
    name = format_named(output_format)
    known = FORMATS[name]
    if not known.has_graphs:
        quads = _without_graphs(quads, known.title)
    if name == "rdfxml":
        quads = _fit_for_xml(quads)
    lines = (f"{s} {p} {o} {graph} .\n" if graph else f"{s} {p} {o} .\n" for s, p, o, graph in quads)
    rest = map("".join, in_batches(lines, 2000))
    first = list(islice(rest, _READ_AHEAD if known.has_graphs else None))
    batches, is_long = chain(first, rest), known.has_graphs and len(first) == _READ_AHEAD
    if name in ("ntriples", "nquads"):
        target.writelines(batch.encode() for batch in batches)
        return
    used = {
        prefix: base
        for prefix, base in prefixes.items()
        if re.fullmatch(_PREFIX, prefix) and _is_iri(base) and (is_long or any(f"<{base}" in batch for batch in first))
    }
    parsed = chain.from_iterable(ox.parse(batch, ox.RdfFormat.N_QUADS, lenient=True) for batch in batches)
    if name == "rdfxml":
        free = {prefix: base for prefix, base in used.items() if not re.match(r"(?i:xml)|rdf$|its$|$", prefix)}
        # An XML reader would turn a bare carriage return into a line feed.
        target.write((ox.serialize(parsed, format=known.oxigraph, prefixes=free) or b"").replace(b"\r", b"&#13;"))
    elif name == "jsonld" and not first:
        target.write(b'{"@graph": []}')
    else:
        ox.serialize(parsed, target, known.oxigraph, prefixes=None if name == "jsonld" else used)
    if name in ("rdfxml", "jsonld"):
        target.write(b"\n")


@contextmanager
def replace_file(path: Path, mark: str | None = None) -> Iterator[BinaryIO]:
    """Open a stream that replaces the file only if the block succeeds. A name ending in `.gz` is gzipped.

    `mark` is text that all files of this kind hold. A file that has something else in it is not replaced.
    """
    try:
        _refuse_if_in_a_store(path)
        if mark and path.is_file() and (content := _content(path)).strip() and mark.encode() not in content:
            raise InputError(
                printable(f"{path} is not an earlier result of this command, and writing there would destroy it. ")
                + "Name another file, or delete that one first."
            )
        if path.is_dir():
            raise InputError(f"{printable(str(path))} is a folder. Name a file in it.")
        # Renaming over a pipe or a device would remove it.
        with path.open("wb") if path.exists() and not path.is_file() else _draft_of(path) as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield stream
    except OSError as error:
        cause = "its folder does not exist" if not path.parent.exists() else error.strerror or error
        raise InputError(f"{printable(str(path))} cannot be written: {cause}.") from None


def _content(path: Path) -> bytes:
    content = path.read_bytes()
    with suppress(OSError, EOFError, zlib.error):
        return gzip.decompress(content)
    return content


def _refuse_if_in_a_store(path: Path) -> None:
    for folder in Path(os.path.realpath(path)).parents:
        if os.path.isfile(folder / "format") and any(
            path for data in ("journal.sqlite", "oxigraph*") for path in folder.glob(data)
        ):
            raise InputError(
                printable(f"{path} is inside the store {folder}, which writing there could destroy. ")
                + "Name a file outside it."
            )


@contextmanager
def _draft_of(path: Path) -> Iterator[BinaryIO]:
    final = Path(os.path.realpath(path))  # a link stays a link
    draft = final.with_name(f".bdi-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            if final.exists():
                final.open("ab").close()  # a read-only file is not replaced
                shutil.copymode(final, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)


def _is_iri(address: str) -> bool:
    try:
        ox.NamedNode(address)
    except ValueError:
        return False
    return True


def _without_graphs(quads: Iterable[Quad], title: str) -> Iterator[Quad]:
    for quad in quads:
        if quad[3]:
            others = ", ".join(name for name, known in FORMATS.items() if known.has_graphs)
            raise InputError(f"{title} cannot hold named graphs. Choose one of these formats: {others}.")
        yield quad


def _fit_for_xml(quads: Iterable[Quad]) -> Iterator[Quad]:
    """Refuse statements for which Oxigraph would write ill-formed XML, and make blank labels valid XML names."""

    def refuse(what: str) -> InputError:
        return InputError(printable(f"RDF/XML cannot hold {what}. Choose another format, such as turtle."))

    def node(term: Term) -> Term:
        return f"_:n{term[2:]}" if is_blank(term) and term[2] in "0123456789n" else term

    for subject, predicate, value, _ in quads:
        if not re.search(_ENDS_IN_AN_XML_NAME, predicate) or predicate in _XML_SYNTAX:
            raise refuse(f"the property {predicate}")
        if is_literal(value) and _NOT_IN_XML.search(text_of(value)):
            raise refuse(f"the control character in the {predicate} of {subject}")
        yield node(subject), predicate, node(value), None


_XML_SYNTAX = {RDF[word] for word in ("RDF", "Description", "ID", "about", "parseType", "resource", "nodeID", "li")}
