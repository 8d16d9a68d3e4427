"""Checks elements and attributes against RDF/XML's grammar, since Oxigraph silently drops what is out of place."""

import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.syntax.faults import Fault
from bdi_engine.rdf.terms import OWL, RDF

OWL_XML = "this is OWL/XML, which is not an RDF format. Save it as RDF/XML or Turtle, as Protégé does with Save as"

# What an element may hold. A `value` is text or one node, and `xml` is a literal in which anything goes.
_Content: TypeAlias = Literal["document", "nodes", "properties", "value", "no more", "text", "nothing", "xml"]

_NAMES = ("about", "ID", "nodeID")
_SYNTAX = (*_NAMES, "resource", "datatype", "parseType")
_PROPERTY = re.compile(r"type|value|subject|predicate|object|first|rest|language|direction|_[1-9][0-9]*")
_LEFT_TO_OXIGRAPH = ("version", "annotation", "annotationNodeID")  # of RDF 1.2
_CONFUSABLE = re.compile(r"w3\.org/.*(rdf-syntax|rdf-schema|/owl)|rdf-syntax-ns", re.IGNORECASE)
_SAYS_NOTHING = ("http://www.w3.org/2001/XMLSchema-instance", "http://www.w3.org/2005/11/its")
_PARSE_TYPES: dict[str, _Content] = {"Resource": "properties", "Collection": "nodes", "Literal": "xml"}
_FULL = {
    "no more": "is a second node in one property. Repeat the property for each node",
    "text": "is inside a property with rdf:datatype, which can hold only text",
    "nothing": "is inside a property whose attributes already give its value",
}
_OWL_XML_PARTS = ("Prefix", "Import", "Annotation", "Declaration", "SubClassOf", "ClassAssertion")  # that come first
_REMEMBERED = 10_000  # kinds of tag


class Grammar:
    """Checks a document one tag at a time. Raises Fault, without a line or column."""

    def __init__(self) -> None:
        self._contents: list[_Content] = ["document"]
        self._scopes = [_Scope({})]
        self._blanks = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        """Check a start tag. It may add an attribute, without which Oxigraph would lose a valid statement."""
        place, scope = self._contents[-1], self._scopes[-1]
        if place == "value":
            self._contents[-1] = "no more"
        key = (place, name, *attributes)
        if not (found := scope.known.get(key)):
            if declared := {key[6:]: value for key, value in attributes.items() if key.partition(":")[0] == "xmlns"}:
                scope = _Scope(scope.namespaces | declared)
            found = scope.check(place, name, attributes)
            if not declared and len(scope.known) < _REMEMBERED:
                scope.known[key] = found
        content, parse_type, blank = found
        if parse_type:
            if (given := attributes[parse_type]) not in _PARSE_TYPES:
                hint = did_you_mean(given, _PARSE_TYPES)
                raise Fault(f'{parse_type} is "{given}", and must be Resource, Collection or Literal{hint}')
            content = _PARSE_TYPES[given]
        if blank:
            self._blanks += 1
            attributes[blank] = f"bdi-engine-typed-{self._blanks}"
        self._contents.append(content)
        self._scopes.append(scope)

    def end(self) -> None:
        self._contents.pop()
        self._scopes.pop()


# An element's content, the attribute that overrides that, and the rdf:nodeID attribute that it needs, if any.
_Verdict: TypeAlias = tuple[_Content, str, str]


class _Scope:
    """The namespaces in force, and the verdicts on the tags that were met under them."""

    def __init__(self, namespaces: dict[str, str]) -> None:
        self.namespaces = namespaces
        self.known: dict[tuple[str, ...], _Verdict] = {}

    def check(self, place: _Content, name: str, attributes: Iterable[str]) -> _Verdict:
        if place == "xml":
            return "xml", "", ""
        if place in _FULL:
            raise Fault(f"<{name}> {_FULL[place]}")
        namespace, word = self._expand(name)
        if namespace == OWL.base_iri and (
            "ontologyIRI" in attributes if place == "document" else place == "properties" and word in _OWL_XML_PARTS
        ):
            raise Fault(OWL_XML)
        syntax, properties = self._sort(attributes)

        def allow(allowed: Iterable[str], what: str, *, takes_properties: bool = False) -> None:
            extra = [key for word, key in syntax.items() if word not in allowed]
            if extra := extra + [key for key in properties if not takes_properties]:
                raise Fault(f"{extra[0]} would be lost: RDF/XML does not allow it on <{name}>, {what}")

        if place == "document" and self._expand(name) == (RDF.base_iri, "RDF"):
            allow((), "which only holds the nodes")
            return "nodes", "", ""
        if place != "properties":
            allow(
                [word for word in syntax if word in _NAMES][:1],
                "a node, which is named by one rdf:about",
                takes_properties=True,
            )
            return "properties", "", ""
        if "about" in syntax:
            allow({*syntax} - {"about"}, "a property, whose value is named by rdf:resource", takes_properties=True)
        for word in ("parseType", "datatype"):
            if word in syntax:
                allow(("ID", word), f"which has {syntax[word]}")
                return "text", syntax.get("parseType", ""), ""
        named = [word for word in syntax if word != "ID"][:1]
        allow(("ID", *named), "whose value already has a name", takes_properties=True)
        # Oxigraph takes <p rdf:type="T"/> for empty text, unless the node has a label.
        typed = [key for key in properties if not named and self._expand(key) == (RDF.base_iri, "type")]
        return "nothing" if named or properties else "value", "", typed[0].replace(":type", ":nodeID") if typed else ""

    def _sort(self, attributes: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """The attributes of RDF's syntax by their local names, and those that are statements."""
        syntax: dict[str, str] = {}
        properties = []
        for key in attributes:
            namespace, word = self._expand(key)
            if key.lower().startswith("xml") or ":" not in key or namespace in _SAYS_NOTHING:
                continue  # Oxigraph refuses any other that has no prefix
            if namespace != RDF.base_iri:
                if word in _SYNTAX and _CONFUSABLE.search(namespace):
                    raise Fault(f"{key} is not in RDF's namespace, which is <{RDF.base_iri}>")
                properties.append(key)
            elif word in _SYNTAX and word not in syntax:
                syntax[word] = key
            elif _PROPERTY.fullmatch(word):
                properties.append(key)
            elif word not in _LEFT_TO_OXIGRAPH:
                hint = did_you_mean(f"rdf:{word}", [f"rdf:{known}" for known in _SYNTAX])
                raise Fault(f"{key} is not an attribute that RDF/XML allows here{hint}")
        return syntax, properties

    def _expand(self, name: str) -> tuple[str, str]:
        prefix, _, word = name.rpartition(":")
        return self.namespaces.get(prefix, ""), word
