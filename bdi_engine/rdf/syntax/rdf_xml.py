"""RDF/XML goes through Expat first.

Oxigraph's own XML reader knows only UTF-8 and some entities, keeps Windows line ends, and accepts a file cut short.
"""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn
from xml.parsers import expat

import pyoxigraph as ox

from bdi_engine.rdf.syntax.faults import MAX_ENTITIES, MAX_NESTING, Fault, max_expansion
from bdi_engine.rdf.syntax.rdf_xml_grammar import Grammar

_ESCAPES = {ord(special): f"&#{ord(special)};" for special in '&<>"\r'}
_needs_escapes = re.compile('[&<>"\r]').search


def prepare(source: bytes | str) -> str:
    """The same document with no DTD. Bytes are decoded as their XML declaration says."""
    plain = io.StringIO(newline="")
    _Rewriter(source, plain.write).run()
    return plain.getvalue()


def locate(source: bytes | str, base: str | None) -> tuple[int, int]:
    """The line and column at which Oxigraph gives up. It does not say, so it is fed one tag at a time."""
    pieces: list[tuple[bytes, tuple[int, int]]] = []
    rewriter: _Rewriter = _Rewriter(source, lambda piece: pieces.append((piece.encode(), rewriter.place())))
    rewriter.run()
    feed: Any = _Feed(pieces[::-1])
    with suppress(SyntaxError):
        for _ in ox.parse(feed, ox.RdfFormat.RDF_XML, base_iri=base):
            pass
    place: tuple[int, int] = feed.place
    return place


class _Feed:
    """A stream of pieces that remembers the source position of the last one read."""

    def __init__(self, pieces: list[tuple[bytes, tuple[int, int]]]) -> None:
        self._pieces = pieces  # last first
        self._current = io.BytesIO()
        self.place = (1, 1)

    def read(self, size: int) -> bytes:
        while not (data := self._current.read(size)) and self._pieces:
            piece, self.place = self._pieces.pop()
            self._current = io.BytesIO(piece)
        return data


class _Rewriter:
    """Parses XML with Expat, checks it, and writes it out again with its entities expanded."""

    def __init__(self, source: bytes | str, write: Callable[[str], object]) -> None:
        self._source, self._write = source, write
        self._room = max_expansion(len(source))
        self._depth = self._entities = 0
        self._grammar = Grammar()
        parser = self._parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = self._entity
        parser.NotStandaloneHandler = self._outside

    def run(self) -> None:
        try:
            self._parser.Parse(self._source, True)
        except expat.ExpatError as error:
            message = expat.ErrorString(error.code)
            if "amplification" in message:
                self._refuse("its entities expand to far more text than the file holds")
            if self._depth and message == expat.errors.XML_ERROR_NO_ELEMENTS:
                self._refuse("the file ends before its elements are closed")
            if self._depth and message == expat.errors.XML_ERROR_INVALID_TOKEN:
                self._refuse("XML does not allow this character here, or the file is not in the encoding it declares")
            raise Fault(message, *self.place(), foreign=not self._depth) from None
        except (LookupError, ValueError):
            raise Fault("the encoding that it declares is not supported. Save it as UTF-8", 1) from None

    def place(self) -> tuple[int, int]:
        return self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber + 1

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self._refuse(f"elements are nested more than {MAX_NESTING} deep, which is the limit")
        try:
            self._grammar.start(name, attributes)
        except Fault as fault:
            self._refuse(str(fault))
        for key, value in attributes.items():
            name += f' {key}="{self._escape(value)}"'
        self._write(f"<{name}>")

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._grammar.end()
        self._write(f"</{name}>")

    def _text(self, text: str) -> None:
        self._write(self._escape(text))

    def _escape(self, text: str) -> str:
        self._room -= len(text)
        if self._room < 0:
            self._refuse("its entities expand to far more text than the file holds")
        return text.translate(_ESCAPES) if _needs_escapes(text) else text

    def _entity(self, name: str, _is_parameter: bool, value: str | None, *_: str | None) -> None:
        if value is None:
            self._refuse(f"the entity {name} is external, and is never opened. Put its text in the file")
        self._entities += 1
        if self._entities > MAX_ENTITIES:  # Expat expands a chain of entities by recursion
            self._refuse(f"it declares more than {MAX_ENTITIES:,} entities, which is the limit")

    def _outside(self) -> NoReturn:
        self._refuse("external DTDs and parameter entities are never read. Declare the entities in the file itself")

    def _refuse(self, message: str) -> NoReturn:
        raise Fault(message, *self.place()) from None
