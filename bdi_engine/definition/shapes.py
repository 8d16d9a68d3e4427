"""Separates an author's guardrails (SHACL shapes) from the background statements."""

from collections.abc import Mapping

from bdi_engine.definition.faults import Faults
from bdi_engine.definition.shape_checks import is_meant_as_shacl, shape_errors
from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.definition.source_nodes import Source
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, Term, Triple, is_blank

_CLASSES = (RDFS.Class, OWL.Class)


def split_shapes(
    files: Mapping[Source, list[Triple]], prefixes: Mapping[str, str], faults: Faults
) -> tuple[list[Triple], list[Triple]]:
    """Return the statements of the guardrails, checked, and the rest. The agent file must be first in `files`."""
    guarding = [source for number, source in enumerate(files) if not number or source.defines or source.is_shapes]
    said = [triple for source in guarding for triple in files[source]]
    declarations = {o for _, p, o in said if p == SH.parameter}
    parameters = {o for s, p, o in said if p == SH.path and s in declarations}
    shapes: dict[Triple, Source] = {}
    background: list[Triple] = []
    for source, triples in files.items():
        if source in guarding:
            own, triples = _split(source, triples, parameters)
            shapes |= dict.fromkeys(own, source)
            if source.is_shapes and not own:
                faults.add(source.name, "eng:shapes names this file, but it holds no SHACL shape")
        elif _has_only_shapes(source, triples):
            faults.add(source.name, "it holds only shapes, and imported they guard nothing. Name it with eng:shapes")
        background += triples
    homes = {s: source for (s, _, _), source in shapes.items()}
    # A file of shapes may be a library, of which only some are used.
    library = {node for node, source in homes.items() if source.is_shapes}
    for error in shape_errors(Shapes(shapes, prefixes), library):
        faults.add(homes[error.node].place(error.node) + error.trail, error.cause)
    return list(shapes), background


def _split(source: Source, triples: list[Triple], parameters: set[Term]) -> tuple[list[Triple], list[Triple]]:
    """The statements of one file that make up shapes, and the rest. A shape that is a class is in both."""

    def is_shacl(predicate: Term, value: Term, *, on_a_shape: bool = True) -> bool:
        word = value if predicate == RDF.type else predicate
        return is_meant_as_shacl(word, source.prefixes["sh"], on_a_shape=on_a_shape)

    about: dict[Term, list[Triple]] = {}
    for triple in triples:
        about.setdefault(triple[0], []).append(triple)
    roots = dict.fromkeys(s for s, p, o in triples if is_shacl(p, o, on_a_shape=False))
    classes = {s for s, p, o in triples if s in roots and p == RDF.type and o in _CLASSES}
    shapes: dict[Triple, None] = {}
    seen: set[Term] = set()
    nodes = list(roots)
    for node in nodes:  # grows with the blank nodes that hang from the shapes
        for s, p, o in about.get(node, ()) if node not in seen else ():
            if is_blank(s) or is_shacl(p, o) or p in parameters or p in (RDFS.label, RDFS.comment) or o in _CLASSES:
                shapes[s, p, o] = None
                nodes += [o] if is_blank(o) else []
        seen.add(node)
    rest = [(s, p, o) for s, p, o in triples if (s, p, o) not in shapes or (s in classes and not is_shacl(p, o))]
    return list(shapes), rest


def _has_only_shapes(source: Source, triples: list[Triple]) -> bool:
    """Return whether a file holds nothing but shapes, unlike an ontology that happens to have some."""
    if any(p == RDF.type and o in _CLASSES for _, p, o in triples):
        return False
    shapes, rest = _split(source, triples, set())
    described = {s for s, _, _ in shapes} | {s for s, _, o in rest if o == OWL.Ontology}
    return bool(shapes) and all(s in described for s, _, _ in rest)
