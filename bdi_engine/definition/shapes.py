"""Tells an author's guardrails from the background."""

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.sources import Source
from bdi_engine.errors import did_you_mean
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, Term, Triple, is_blank, local_name

# A validator passes over a property that it does not know, so a misspelt guardrail would guard nothing.
_SHACL_PROPERTIES = """
    alternativePath and annotationProperty annotationValue annotationVarName ask class closed condition construct
    datatype deactivated declare defaultValue description disjoint entailment equals expression filterShape flags group
    hasValue ignoredProperties in intersection inversePath labelTemplate languageIn lessThan lessThanOrEquals maxCount
    maxExclusive maxInclusive maxLength message minCount minExclusive minInclusive minLength name namespace node
    nodeKind nodeValidator nodes not object oneOrMorePath optional or order parameter path pattern predicate prefix
    prefixes property propertyValidator qualifiedMaxCount qualifiedMinCount qualifiedValueShape
    qualifiedValueShapesDisjoint resultAnnotation returnType rule select severity shapesGraph sparql subject
    suggestedShapesGraph target targetClass targetNode targetObjectsOf targetSubjectsOf union uniqueLang update
    validator xone zeroOrMorePath zeroOrOnePath
"""
_KNOWN = frozenset(SH[name] for name in _SHACL_PROPERTIES.split())
_CLASSES = (RDFS.Class, OWL.Class)


def split_shapes(source: Source, triples: list[Triple], faults: Faults) -> tuple[list[Triple], list[Triple]]:
    """The statements of one file that make up shapes, and the rest. A shape that is a class is in both."""
    about: dict[Term, list[Triple]] = {}
    for triple in triples:
        about.setdefault(triple[0], []).append(triple)
    roots = dict.fromkeys(s for s, p, o in triples if _is_shacl(p, o))
    classes = {s for s, p, o in triples if s in roots and p == RDF.type and o in _CLASSES}
    shapes: dict[Triple, None] = {}
    seen: set[Term] = set()
    for root in sorted(roots, key=is_blank):
        nodes = [root]
        for node in nodes:  # grows with the blank nodes that hang from the shape
            for s, p, o in about.get(node, ()) if node not in seen else ():
                if is_blank(s) or _is_shacl(p, o) or p in (RDFS.label, RDFS.comment) or o in _CLASSES:
                    shapes[s, p, o] = None
                    nodes += [o] if is_blank(o) else []
                if p in SH and p not in _KNOWN:
                    hint = did_you_mean(f"sh:{local_name(p)}", [f"sh:{name}" for name in _SHACL_PROPERTIES.split()])
                    faults.add(source.place(root), f"{source.show(p)} is not a SHACL property{hint}")
            seen.add(node)
    if source.is_shapes and not shapes:
        faults.add(source.name, "eng:shapes names this file, but it holds no SHACL shape")
    rest = [(s, p, o) for s, p, o in triples if (s, p, o) not in shapes or (s in classes and not _is_shacl(p, o))]
    return list(shapes), rest


def check_targets(source: Source, own: list[Triple], all_shapes: list[Triple], faults: Faults) -> None:
    """A shape that has no target and is part of no other checks nothing."""
    applied = {o for _, _, o in all_shapes}
    applied |= {s for s, p, o in all_shapes if p.startswith(SH.target[:-1]) or p == SH.deactivated or o in _CLASSES}
    for shape, predicate, value in own:
        if predicate == RDF.type and value in (SH.NodeShape, SH.PropertyShape) and shape not in applied:
            faults.add(source.place(shape), "this shape applies to nothing. Add sh:targetClass or sh:targetNode")


def _is_shacl(predicate: Term, value: Term) -> bool:
    return predicate in SH or (predicate == RDF.type and value in SH)
