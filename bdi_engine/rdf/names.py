"""Short names for terms, and text that is safe to print."""

import re
from collections.abc import Mapping

from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, XSD, Term, datatype_of, is_iri, is_literal, text_of

STANDARD_PREFIXES = {
    "rdf": RDF.base_iri,
    "rdfs": RDFS.base_iri,
    "owl": OWL.base_iri,
    "xsd": XSD.base_iri,
    "sh": SH.base_iri,
}

_LOCAL_NAME = re.compile(r"\w(?:[\w.-]*[\w-])?")
_BARE = (XSD.integer, XSD.decimal, XSD.double, XSD.boolean, XSD.dateTime, XSD.date)
# Control characters move a terminal's cursor, and the bidirectional ones reorder what it shows.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def is_utf8(text: str) -> bool:
    """Return whether a text has no lone surrogates, by which Python stands in for bytes that are not UTF-8."""
    return text.encode(errors="ignore").decode() == text


def printable(text: str) -> str:
    """One line, with control characters spelt out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shorten(term: Term, prefixes: Mapping[str, str]) -> str:
    """`ex:INV-42` for an IRI under a known prefix, `250` for a number, `"text"` for text."""
    text = text_of(term)
    if is_iri(term):
        for prefix, base in prefixes.items():
            if text.startswith(base) and _LOCAL_NAME.fullmatch(text, len(base)):
                return f"{prefix}:{text[len(base) :]}"
    elif is_literal(term):
        return printable(text if datatype_of(term) in _BARE else f'"{text}"')
    return printable(term)
