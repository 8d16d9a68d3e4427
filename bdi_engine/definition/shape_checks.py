"""Finds the mistakes in shapes that a validator would pass over, each of which would switch a guardrail off."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import UTC
from difflib import SequenceMatcher
from functools import cache

from bdi_engine.definition.shape_graph import (
    MAX_DEPTH,
    REPEATS,
    TAKE_A_SHAPE,
    TAKE_SHAPES,
    TARGETS,
    ShapeError,
    Shapes,
    regular_expression,
)
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.patterns.values import BadValueError, compare
from bdi_engine.rdf.terms import (
    FALSE,
    OWL,
    RDF,
    SH,
    TRUE,
    XSD,
    Namespace,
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
    """Return whether a term can be the bound of a range. A number in quotes is text, and compares with no number."""
    try:
        return compare("<=", term, term, UTC) and not (
            _is_text(term) and re.fullmatch(r"[+-]?\d*\.?\d+", text_of(term))
        )
    except BadValueError:
        return False


_NODE_KINDS = _terms("IRI Literal BlankNode BlankNodeOrIRI BlankNodeOrLiteral IRIOrLiteral")
_KINDS: list[tuple[str, str, Callable[[Term], bool]]] = [
    ("targetClass targetSubjectsOf targetObjectsOf class datatype severity", "an IRI", is_iri),
    ("equals disjoint lessThan lessThanOrEquals", "a property", is_iri),
    ("minCount maxCount minLength maxLength qualifiedMinCount qualifiedMaxCount", "a whole number", _is_count),
    (
        "minInclusive maxInclusive minExclusive maxExclusive",
        "a well-formed number, time, duration or text, and a number needs no quotes",
        _is_bound,
    ),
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
_PATH_KINDS = (SH.inversePath, SH.alternativePath, *REPEATS)
_VALIDATORS = _terms("validator nodeValidator propertyValidator")
_CONSTRAINTS = {*_EXPECTED, *TARGETS, *TAKE_A_SHAPE, *TAKE_SHAPES, SH.hasValue, SH.sparql} - {
    *_terms("select ask message severity deactivated optional path")
}
_PROPERTIES = {*_EXPECTED, *_CONSTRAINTS, *_PATH_KINDS, *_VALIDATORS} | {
    *_terms("name description order group defaultValue prefixes declare prefix namespace parameter labelTemplate")
}
_VALUES = {
    *_NODE_KINDS,
    *_terms("Shape NodeShape PropertyShape PropertyGroup Violation Warning Info PrefixDeclaration Parameter"),
    *_terms("SPARQLConstraint ConstraintComponent SPARQLAskValidator SPARQLSelectValidator"),
}
_DASH = Namespace("http://datashapes.org/dash#")
_DASH_CONSTRAINTS = """closedByTypes coExistsWith hasValueIn hasValueWithClass nonRecursive reifiableBy rootClass
    singleLine stem subSetOf symmetric uniqueValueForClass uriStart"""
_NOT_APPLIED = {
    **dict.fromkeys(_terms("rule values"), "Write it as an eng:Rule"),
    **dict.fromkeys(_terms("target targetWhere"), "Use sh:targetClass, with an eng:Rule that concludes the class"),
    **dict.fromkeys(_terms("shapesGraph suggestedShapesGraph"), "Name the file with eng:shapes"),
    **dict.fromkeys(_terms("entailment resultAnnotation returnType SPARQLFunction"), "Take it out"),
    **dict.fromkeys([SH.expression, SH.js, *map(_DASH.__getitem__, _DASH_CONSTRAINTS.split())], "Use sh:sparql"),
}
_NEARLY_SHACL = re.compile(r"<https?://(www\.)?w3\.org/ns/shacl", re.IGNORECASE)
# Unlike `name` or `class`, these are hardly ever words of an author's own vocabulary.
_OWN_WORDS = sorted(
    filter(re.compile(".[A-Z]").search, map(local_name, {*_CONSTRAINTS, SH.NodeShape, SH.PropertyShape}))
)
_OWN_WORD = re.compile(f"<(.*?)(?:{'|'.join(_OWN_WORDS)})>")


def is_meant_as_shacl(term: Term, declared: str, *, on_a_shape: bool) -> bool:
    """Whether a property or class is SHACL's, or was meant to be. `declared` is what the file's `sh:` stands for."""
    if term in SH or term in _NOT_APPLIED:
        return True
    namespace = _namespace_of_own_word(term)
    return bool(_NEARLY_SHACL.match(term) or (namespace and (on_a_shape or namespace == declared or _alike(namespace))))


@cache
def _namespace_of_own_word(term: Term) -> str:
    return found[1] if (found := _OWN_WORD.fullmatch(term)) else ""


def _alike(namespace: str) -> bool:
    is_known = namespace in (OWL.base_iri, XSD.base_iri)
    return not is_known and SequenceMatcher(None, namespace, SH.base_iri).ratio() > 0.8


def shape_errors(shapes: Shapes, library: Collection[Term]) -> list[ShapeError]:
    """Run the checks in order, and return the faults of the first that finds any.

    Shapes in `library` may be left unused.
    """
    parameters = {p for s, link, o in shapes.triples if link == SH.parameter for p in shapes.values(o, SH.path)}
    rounds: list[Callable[[Term], object]] = [
        lambda node: _check_applied(shapes, node, parameters),
        lambda node: _check_spelling(shapes, node, parameters),
        lambda node: _check_values(shapes, node),
        lambda node: _check_together(shapes, node),
        shapes.queries,
        lambda node: _check_used(shapes, node, library),
        _nesting_check(shapes),
    ]
    errors = []
    for check in rounds:
        for node in shapes.about:
            try:
                check(node)
            except ShapeError as error:
                errors.append(error)
        if errors:
            break
    return errors


def _words(shapes: Shapes, node: Term, parameters: set[Term]) -> Iterator[tuple[Term, set[Term]]]:
    """Yield each predicate, class, severity and node kind of a node, with the SHACL terms that may stand there."""
    for predicate, values in shapes.about[node].items():
        if predicate in SH or predicate not in parameters:
            yield predicate, _PROPERTIES
        if predicate in (RDF.type, SH.severity, SH.nodeKind):
            yield from ((value, _VALUES) for value in values)


def _check_applied(shapes: Shapes, node: Term, parameters: set[Term]) -> None:
    for term, _ in _words(shapes, node, parameters):
        if term in _NOT_APPLIED:
            raise shapes.fault(
                node, f"{shapes.name(term)} is not supported, and would do nothing. {_NOT_APPLIED[term]}"
            )
        if term not in SH and is_meant_as_shacl(term, "", on_a_shape=True):
            raise shapes.fault(node, f"{term} is not in SHACL's namespace, which is <{SH.base_iri}>")


def _check_spelling(shapes: Shapes, node: Term, parameters: set[Term]) -> None:
    for term, known in _words(shapes, node, parameters):
        if term in SH and term not in known:
            hint = did_you_mean(f"sh:{local_name(term)}", sorted(f"sh:{local_name(word)}" for word in known))
            raise shapes.fault(node, f"sh:{local_name(term)} is not a SHACL term that guardrails apply{hint}")


def _check_values(shapes: Shapes, node: Term) -> None:
    for parameter, values in shapes.about[node].items():
        for value in values if parameter in SH else ():
            _check_value(shapes, node, parameter, value)


def _check_value(shapes: Shapes, node: Term, parameter: Term, value: Term) -> None:
    name = shapes.name(parameter)
    if parameter in _EXPECTED and not _EXPECTED[parameter][1](value):
        raise shapes.fault(node, f"{name} is {shapes.name(value)}, but needs {_EXPECTED[parameter][0]}")
    if parameter in (SH["in"], SH.languageIn, SH.ignoredProperties):
        shapes.items(value)
    elif parameter == SH.sparql and not shapes.values(value, SH.select):
        raise shapes.fault(node, "sh:sparql needs a node with an sh:select query")
    elif parameter in _VALIDATORS and not shapes.values(value, SH.select) + shapes.values(value, SH.ask):
        raise shapes.fault(node, f"{name} needs a node with an sh:select or sh:ask query")
    elif parameter == SH.pattern:
        try:
            regular_expression(text_of(value), "".join(map(text_of, shapes.values(node, SH.flags))))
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
    if SH.ask in said and SH.select in said:
        raise shapes.fault(node, "it can have sh:select or sh:ask, but not both")
    if not _CONSTRAINTS.isdisjoint(said):
        for parameter, place in ((SH.select, SH.sparql), (SH.ask, SH.validator), *((k, SH.path) for k in _PATH_KINDS)):
            if parameter in said:
                name, inside = shapes.name(parameter), shapes.name(place)
                raise shapes.fault(node, f"{name} belongs in {inside} [ ], with no constraint beside it")
    shapes.path(node)


def _check_used(shapes: Shapes, node: Term, library: Collection[Term]) -> None:
    said = shapes.about[node]
    is_shape = not _CONSTRAINTS.isdisjoint(said) or {SH.NodeShape, SH.PropertyShape} & {*said.get(RDF.type, ())}
    if not is_shape or not shapes.is_active(node) or shapes.is_referred_to(node) or shapes.has_target(node):
        return
    if node not in library:
        raise shapes.fault(node, "this shape applies to nothing. Add sh:targetClass or sh:targetNode")
    if not shapes.roots:
        raise shapes.fault(node, "no shape has a target such as sh:targetClass, so nothing would be checked")


def _nesting_check(shapes: Shapes) -> Callable[[Term], None]:
    done: set[Term] = set()

    def visit(shape: Term, outer: tuple[Term, ...]) -> None:
        if shape in outer:
            raise shapes.fault(shape, "it refers back to itself, and SHACL gives that no meaning")
        if len(outer) > MAX_DEPTH:
            raise shapes.fault(shape, f"shapes are nested more than {MAX_DEPTH} deep")
        if shape not in done and shapes.is_active(shape):
            done.add(shape)
            for parameter in (*TAKE_A_SHAPE, *TAKE_SHAPES):
                for member in shapes.members(shape, parameter):
                    visit(member, (*outer, shape))

    return lambda node: visit(node, ()) if shapes.has_target(node) else None
