"""Refuses a test for the absence of a misspelt name, which would always pass."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bdi_engine.definition.building import Dialect
from bdi_engine.definition.faults import Faults
from bdi_engine.definition.grammar import Value
from bdi_engine.definition.language import PROPERTIES, is_ours, name_of
from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.patterns.template import Template
from bdi_engine.rdf.sparql.tree import Call, Inline, Slot, is_variable, walk
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, Term, Triple, integer, is_iri, local_name, text_of
from bdi_engine.record.vocabulary import ENG

_Use = tuple[Term | None, Term]  # a property, after None; or a value, after its property

_KINDS = {None: RDF.Property, RDF.type: RDFS.Class}  # shown in full, as a file may lack their prefixes
_CONCLUDE_CLASSES = (RDFS.subClassOf, OWL.equivalentClass, RDFS.domain, RDFS.range)
_CONCLUDE_PROPERTIES = (RDFS.subPropertyOf, OWL.equivalentProperty, OWL.inverseOf, OWL.propertyChainAxiom)


def check_negated_names(
    statements: Mapping[Triple, Dialect | None],
    background: Sequence[Triple],
    shapes: Shapes,
    places: Mapping[Term, str],
    faults: Faults,
) -> None:
    """Add a fault for each negated name that nothing states and that is one typo from a name that is stated.

    `statements` are those of the definition, with the dialect of each that holds SPARQL.
    """
    texts = [(s, p, text_of(o), dialect) for (s, p, o), dialect in statements.items() if dialect]
    stated = list(background)
    for _, part, text, dialect in texts:
        if PROPERTIES[part].value == Value.TEMPLATE and part != ENG.retract:
            stated += ((a.subject, str(a.predicate), a.value) for a in Template(text, *dialect).atoms)
    negated = [
        (node, name_of(part), dialect.prefixes, use)
        for node, part, text, dialect in texts
        if PROPERTIES[part].value == Value.PATTERN
        for use in _negated(Pattern(text, *dialect))
    ]
    forbidding = dict(_forbidding(shapes))
    negated += [
        (shapes.fault(s, "").node, "the guardrail", shapes.prefixes, use) for (s, _, _), use in forbidding.items()
    ]
    known = {term for triple in (*stated, *shapes.triples, *statements) if triple not in forbidding for term in triple}
    for node, part, prefixes, (place, name) in negated:
        if name in known or is_ours(name):
            continue
        others = {other for triple in stated for at, other in _uses(triple) if at == place and is_iri(other)}
        if meant := min((other for other in others if _is_near(name, other)), default=None):
            wrong, right = (shorten(term, prefixes) for term in (name, meant))
            faults.add(
                places.get(node) or shapes.name(node),
                f"{part} depends on the absence of {wrong}, which nothing in the definition states "
                f"(did you mean {right}?). If your data does state it, declare it in the agent file: "
                f"{wrong} a {_KINDS.get(place, RDFS.Resource)} .",
            )


def _forbidding(shapes: Shapes) -> Iterator[tuple[Triple, _Use]]:
    """Yield the statements of shapes that name a class or property under `sh:not`, or with `sh:maxCount 0`."""
    inner = [value for _, predicate, value in shapes.triples if predicate == SH["not"]]
    inner += [shape for outer in inner for shape in shapes.values(outer, SH.property)]
    for shape in inner:
        yield from (((shape, SH["class"], name), (RDF.type, name)) for name in shapes.values(shape, SH["class"]))
    for shape in (*inner, *shapes.subjects(SH.maxCount, integer(0))):
        yield from (((shape, SH.path, name), (None, name)) for name in filter(is_iri, shapes.values(shape, SH.path)))


def _negated(pattern: Pattern) -> Iterator[_Use]:
    """Yield the names under NOT EXISTS, MINUS, OPTIONAL or an aggregate."""
    for site in pattern.sites(frozenset()):
        for name in sorted(filter(None, site.predicates)) if site.positive is not True else ():
            yield None, name
            for value in filter(is_iri, _named_values(pattern, site.match.slots[2])):
                yield name, value
                if name == RDFS.subClassOf:  # as in `?x a/rdfs:subClassOf* ex:Held`
                    yield RDF.type, value


def _named_values(pattern: Pattern, slot: Slot) -> Iterator[Slot]:
    """Yield a slot and, for a variable, what VALUES, `=` or IN lets it be."""
    yield slot
    for node in walk(pattern.tree) if is_variable(slot) else ():
        if isinstance(node, Inline) and slot in node.variables:
            yield from filter(None, (row[node.variables.index(slot)] for row in node.rows))
        elif isinstance(node, Call) and node.name in ("=", "IN") and slot in node.arguments:
            yield from (argument for argument in node.arguments if isinstance(argument, str))


def _uses(triple: Triple) -> Iterator[_Use]:
    """Yield the names that a statement states, or lets follow if it is an axiom."""
    subject, predicate, value = triple
    yield from ((None, predicate), (predicate, value))
    if predicate in _CONCLUDE_CLASSES:
        yield RDF.type, value
    if predicate == OWL.equivalentClass:
        yield RDF.type, subject
    if predicate in _CONCLUDE_PROPERTIES:
        yield from ((None, subject), (None, value))


def _is_near(one: Term, other: Term) -> bool:
    """Return whether two IRIs differ by one typo, in the local name or in the namespace."""
    (space, name), (other_space, other_name) = _parts(one), _parts(other)
    if space + name == other_space + other_name:
        return True
    if name == other_name:
        return _is_typo(space, other_space)
    if space != other_space or name.rstrip("0123456789") == other_name.rstrip("0123456789"):
        return False
    short, long = sorted((name, other_name), key=len)
    if long in (f"{short}s", f"{short}es", f"{short[:-1]}ies"):
        return True
    # Neither ex:GradeA and ex:GradeB nor ex:locked and ex:blocked are typos.
    is_series = all(re.search(r"[a-z_-][A-Z]$", local_name(term)) for term in (one, other))
    begins_alike = short[:1] == long[:1] or short[1::-1] == long[:2]
    return (len(long) > 3 or sorted(short) == sorted(long)) and begins_alike and not is_series and _is_typo(short, long)


def _parts(term: Term) -> tuple[str, str]:
    """Return the namespace and the local name, without case, punctuation, `http(s)` and `www`."""
    name = local_name(term)
    space = re.sub(r"^https?://(www\.)?", "", text_of(term).rstrip("#/").removesuffix(name))
    return re.sub(r"[\W_]", "", space).lower(), re.sub(r"[\W_]", "", name).lower()


def _is_typo(one: str, other: str) -> bool:
    """Whether one letter is added, left out or replaced, or two change places."""
    same = next((place for place, (a, b) in enumerate(zip(f"{one} ", other, strict=False)) if a != b), len(other))
    a, b = one[same:], other[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[1::-1], a[2:]) == (b[:2], b[2:])
