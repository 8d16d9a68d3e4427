"""RDF terms, held as their N-Triples text: `<iri>`, `_:label`, `"text"@en` or `"1"^^<datatype>`.

Strings hash and compare several times faster than term objects, and go into JSON and N-Quads as they are.
"""

import json
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TypeAlias

import pyoxigraph as ox

Term: TypeAlias = str
Triple: TypeAlias = tuple[Term, Term, Term]
OxTerm: TypeAlias = ox.NamedNode | ox.BlankNode | ox.Literal


class Namespace:
    """An IRI prefix. `XSD.integer` and `XSD["integer"]` are terms, and `term in XSD` tests one."""

    def __init__(self, base: str) -> None:
        self.base_iri = base

    def __getitem__(self, name: str) -> Term:
        return f"<{self.base_iri}{name}>"

    def __getattr__(self, name: str) -> Term:
        if name.startswith("_"):
            raise AttributeError(name)
        term = self.__dict__[name] = self[name]
        return term

    def __contains__(self, term: Term) -> bool:
        return term.startswith(f"<{self.base_iri}")


RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
SH = Namespace("http://www.w3.org/ns/shacl#")

TRUE = f'"true"^^{XSD.boolean}'
FALSE = f'"false"^^{XSD.boolean}'


def is_iri(term: Term) -> bool:
    return term[0] == "<"


def is_blank(term: Term) -> bool:
    return term[0] == "_"


def is_literal(term: Term) -> bool:
    return term[0] == '"'


def iri(address: str) -> Term:
    """Return the term for an absolute IRI. Raises ValueError for any other text."""
    return str(ox.NamedNode(address))


def literal(text: str, datatype: Term | None = None) -> Term:
    quoted = _quoted(text) if text.isprintable() else str(ox.Literal(text))
    return quoted if datatype is None or datatype == XSD.string else f"{quoted}^^{datatype}"


def _quoted(plain: str) -> Term:
    escaped = plain.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def integer(number: int) -> Term:
    return f'"{number}"^^{XSD.integer}'


def text_of(term: Term) -> str:
    """What SPARQL's STR gives: an IRI without brackets, or a literal's text. A blank node stays as it is."""
    if term[0] == '"':
        end = term.rindex('"')
        text = term[1:end]
        return json.loads(term[: end + 1], strict=False) if "\\" in text else text
    return term[1:-1] if term[0] == "<" else term


def datatype_of(term: Term) -> Term:
    """The datatype of a literal."""
    suffix = term[term.rindex('"') + 1 :]
    if not suffix:
        return XSD.string
    return RDF.langString if suffix[0] == "@" else suffix[2:]


def local_name(term: Term) -> str:
    """The part of an IRI after its last `#`, `/` or `:`."""
    return re.split(r"[#/:]", text_of(term).rstrip("#/"))[-1] if is_iri(term) else text_of(term)


_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def json_literal(data: object) -> Term:
    """Return a string literal that holds the data as JSON."""
    text = _to_json(data)
    return _quoted(text) if text.isascii() and "\x7f" not in text else literal(text)  # JSON escapes the other controls


def json_of(term: Term) -> Any:
    """The inverse of `json_literal`."""
    return json.loads(text_of(term))


def time_text(moment: datetime) -> str:
    """A time in UTC, as the store writes it."""
    text = moment.astimezone(UTC).replace(tzinfo=None).isoformat()
    return (text.rstrip("0") if "." in text else text) + "Z"


@lru_cache(maxsize=256)
def time_literal(moment: datetime) -> Term:
    return f'"{time_text(moment)}"^^{XSD.dateTime}'


@lru_cache(maxsize=4096)
def time_of(term: Term) -> datetime:
    """The inverse of `time_literal`."""
    return datetime.fromisoformat(text_of(term))


def to_oxigraph(term: Term) -> OxTerm:
    if term[0] == "<":
        return ox.NamedNode(term[1:-1])
    if term[0] == "_":
        return ox.BlankNode(term[2:])
    suffix = term[term.rindex('"') + 1 :]
    if suffix.startswith("@"):
        return ox.Literal(text_of(term), language=suffix[1:])
    return ox.Literal(text_of(term), datatype=ox.NamedNode(suffix[3:-1]) if suffix else None)


_XSD = re.escape(XSD.base_iri)
_KEPT_BY_THE_STORE = re.compile(
    rf'"(?:0|-?[1-9]\d*)"\^\^<{_XSD}(?:integer|decimal)>|"(?:true|false)"\^\^<{_XSD}boolean>'
    rf'|"\d{{4}}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d(?:Z|[+-](?!00:00)\d\d:\d\d)?"\^\^<{_XSD}dateTime>'
)


def canonical(term: Term) -> Term:
    """The form in which the store keeps a term: `1.50` as `1.5`, `"007"^^xsd:int` as `7`."""
    return term if term[0] != '"' or term[-1] != ">" else _stored_form(term)


@lru_cache(maxsize=65_536)
def _stored_form(term: Term) -> Term:
    if _KEPT_BY_THE_STORE.fullmatch(term):
        return term
    node = ox.NamedNode(RDF.base_iri)
    scratch = ox.Store()
    scratch.add(ox.Quad(node, node, to_oxigraph(term)))
    return str(next(iter(scratch)).object)
