"""Finds the mistakes in shapes that pySHACL passes over, each of which would switch a guardrail off."""

import re
from collections.abc import Callable

from bdi_engine.errors import did_you_mean
from bdi_engine.guardrails.shapes import TAKE_A_SHAPE, TAKE_SHAPES, TARGETS, Shapes
from bdi_engine.rdf.terms import (
    FALSE,
    RDF,
    SH,
    TRUE,
    XSD,
    Term,
    datatype_of,
    is_iri,
    is_literal,
    local_name,
    text_of,
)


def _terms(names: str) -> list[Term]:
    return [SH[name] for name in names.split()]


def _is_text(term: Term) -> bool:
    return is_literal(term) and datatype_of(term) == XSD.string


def _is_count(term: Term) -> bool:
    return is_literal(term) and datatype_of(term) == XSD.integer and text_of(term).isdecimal()


def _is_bound(term: Term) -> bool:
    """A number in quotes is text, and compares with no number."""
    return is_literal(term) and not (_is_text(term) and re.fullmatch(r"[+-]?\d*\.?\d+", text_of(term)))


_NODE_KINDS = _terms("IRI Literal BlankNode BlankNodeOrIRI BlankNodeOrLiteral IRIOrLiteral")
_KINDS: list[tuple[str, str, Callable[[Term], bool]]] = [
    ("targetClass targetSubjectsOf targetObjectsOf class datatype severity", "an IRI", is_iri),
    ("equals disjoint lessThan lessThanOrEquals", "a property", is_iri),
    ("minCount maxCount minLength maxLength qualifiedMinCount qualifiedMaxCount", "a whole number", _is_count),
    ("minInclusive maxInclusive minExclusive maxExclusive", "a literal, and a number needs no quotes", _is_bound),
    (
        "closed uniqueLang deactivated qualifiedValueShapesDisjoint optional",
        "true or false",
        (TRUE, FALSE).__contains__,
    ),
    ("pattern flags select ask", "text", _is_text),
    ("message", "text", is_literal),
    ("nodeKind", "a kind of node, such as sh:IRI or sh:Literal", _NODE_KINDS.__contains__),
    ("path and or xone in languageIn ignoredProperties", "something other than a literal", lambda t: not is_literal(t)),
]
_EXPECTED = {parameter: (what, test) for names, what, test in _KINDS for parameter in _terms(names)}
_ONLY_ONCE = _terms(
    "path datatype nodeKind minCount maxCount minLength maxLength minInclusive maxInclusive minExclusive maxExclusive "
    "pattern flags languageIn uniqueLang in closed ignoredProperties severity deactivated select ask "
    "qualifiedValueShape qualifiedMinCount qualifiedMaxCount qualifiedValueShapesDisjoint"
)
_NEEDS_ONE_OF = {
    SH.qualifiedValueShape: _terms("qualifiedMinCount qualifiedMaxCount"),
    SH.qualifiedMinCount: [SH.qualifiedValueShape],
    SH.qualifiedMaxCount: [SH.qualifiedValueShape],
    SH.flags: [SH.pattern],
    SH.ignoredProperties: [SH.closed],
    **{parameter: [SH.path] for parameter in _terms("minCount maxCount lessThan lessThanOrEquals uniqueLang")},
}
_UNSUPPORTED = _terms("target expression js entailment")
_PROPERTIES = {*_EXPECTED, *TARGETS, *TAKE_A_SHAPE, *TAKE_SHAPES} | {
    *_terms("hasValue sparql name description order group defaultValue prefixes declare prefix namespace"),
    *_terms("inversePath alternativePath zeroOrMorePath oneOrMorePath zeroOrOnePath shapesGraph suggestedShapesGraph"),
    *_terms("parameter validator nodeValidator propertyValidator labelTemplate"),
    *_terms("rule condition construct subject predicate object"),  # ontologies carry rules; they constrain nothing
}
_VALUES = {
    *_NODE_KINDS,
    *_terms("Shape NodeShape PropertyShape PropertyGroup Violation Warning Info PrefixDeclaration Parameter this"),
    *_terms("SPARQLConstraint ConstraintComponent SPARQLAskValidator SPARQLSelectValidator TripleRule SPARQLRule"),
}
_NEARLY_SHACL = re.compile(r"<https?://(www\.)?w3\.org/ns/shacl", re.IGNORECASE)


def check(shapes: Shapes) -> None:
    for subject, predicate, _ in shapes.triples:
        if predicate in _UNSUPPORTED:
            raise shapes.fault(subject, f"{shapes.name(predicate)} is not in SHACL Core, and is not supported")
    for subject, predicate, value in shapes.triples:
        _check_spelling(shapes, subject, predicate, _PROPERTIES)
        if predicate in (RDF.type, SH.severity, SH.nodeKind):
            _check_spelling(shapes, subject, value, _VALUES)
    for subject, predicate, value in shapes.triples:
        _check_value(shapes, subject, predicate, value)
    for node in shapes.about:
        _check_together(shapes, node)
    declared = shapes.subjects(RDF.type, SH.NodeShape) + shapes.subjects(RDF.type, SH.PropertyShape)
    declared += [node for node, said in shapes.about.items() if SH.property in said]
    if declared and not shapes.roots:
        raise shapes.fault(declared[0], "no shape has a target such as sh:targetClass, so nothing would be checked")


def _check_spelling(shapes: Shapes, node: Term, term: Term, known: set[Term]) -> None:
    if term in SH and term not in known:
        hint = did_you_mean(f"sh:{local_name(term)}", sorted(f"sh:{local_name(word)}" for word in known))
        raise shapes.fault(node, f"sh:{local_name(term)} is not a SHACL term{hint}")
    if term not in SH and _NEARLY_SHACL.match(term):
        raise shapes.fault(node, f"{term} is not in SHACL's namespace, which is <{SH.base_iri}>")


def _check_value(shapes: Shapes, node: Term, parameter: Term, value: Term) -> None:
    if parameter not in SH:
        return
    name = shapes.name(parameter)
    if parameter in _EXPECTED and not _EXPECTED[parameter][1](value):
        raise shapes.fault(node, f"{name} is {shapes.name(value)}, but needs {_EXPECTED[parameter][0]}")
    if parameter in (SH["in"], SH.languageIn, SH.ignoredProperties):
        shapes.items(value)
    elif parameter == SH.sparql and not shapes.values(value, SH.select):
        raise shapes.fault(node, "sh:sparql needs a node with an sh:select query")
    elif parameter == SH.pattern:
        try:
            re.compile(text_of(value))
        except re.error as error:
            raise shapes.fault(node, f"sh:pattern is not a regular expression: {error}") from None
    elif parameter in TAKE_A_SHAPE or parameter in TAKE_SHAPES:
        members = shapes.items(value) if parameter in TAKE_SHAPES else [value]
        if not members:
            raise shapes.fault(node, f"{name} needs at least one shape")
        for member in members:
            if is_literal(member) or (is_iri(member) and member not in shapes.about):
                hint = did_you_mean(shapes.name(member), map(shapes.name, filter(is_iri, shapes.about)))
                raise shapes.fault(node, f"{name} names {shapes.name(member)}, which is not a shape{hint}")
        if parameter == SH.property and not shapes.values(value, SH.path):
            raise shapes.fault(value, "a property shape needs sh:path")
        if parameter == SH.node and shapes.values(value, SH.path):
            raise shapes.fault(value, "sh:node cannot take a shape with sh:path. Use sh:property")


def _check_together(shapes: Shapes, node: Term) -> None:
    said = shapes.about[node]
    for parameter, values in said.items():
        if len(values) > 1 and parameter in _ONLY_ONCE:
            raise shapes.fault(node, f"{shapes.name(parameter)} can have only one value")
        if (others := _NEEDS_ONE_OF.get(parameter)) and not any(other in said for other in others):
            raise shapes.fault(node, f"{shapes.name(parameter)} needs {' or '.join(map(shapes.name, others))}")
    if SH.NodeShape in said.get(RDF.type, ()) and SH.path in said:
        raise shapes.fault(node, "a node shape cannot have sh:path. Put the path inside sh:property [ ]")
    if SH.PropertyShape in said.get(RDF.type, ()) and SH.path not in said:
        raise shapes.fault(node, "a property shape needs sh:path")
    shapes.path(node)
