"""Turtle, TriG, N-Triples and N-Quads."""

import re

from bdi_engine.rdf.syntax.faults import Fault

TRIPLE_TERMS = "RDF 1.2 triple terms and annotations are not supported. Describe the statement with rdf:Statement"

# Everything up to the first `<<` that is not inside a string, an IRI or a comment.
_BEFORE_A_TRIPLE_TERM = re.compile(
    r"""(?: [^"'<\#\\]++ | \\. | \#[^\n\r]*+ | <(?!<)[^>]*+>
          | "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | "(?:[^"\\]++|\\.)*+"
          | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3} | '(?:[^'\\]++|\\.)*+'
        )*+ (?=<<)""",
    re.VERBOSE | re.DOTALL,
)


def prepare(text: str) -> str:
    # Line ends inside triple quotes are part of the literal, so they must not depend on who saved the file.
    if "\r" in text:
        text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    # Oxigraph overflows its stack on deeply nested triple terms, so it never sees one.
    if "<<" in text and (found := _BEFORE_A_TRIPLE_TERM.match(text)):
        raise Fault.at(TRIPLE_TERMS, found[0])
    return text
