"""A shapes graph, read without pySHACL: its shapes, their targets, paths and queries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import STANDARD_PREFIXES, shorten
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Atom, Call, Nested, Path, in_scope, walk
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, TRUE, Term, Triple, is_blank, is_iri, local_name, text_of

TARGETS = (SH.targetNode, SH.targetClass, SH.targetSubjectsOf, SH.targetObjectsOf)
TAKE_A_SHAPE = (SH.property, SH.node, SH["not"], SH.qualifiedValueShape)
TAKE_SHAPES = (SH["and"], SH["or"], SH.xone)
REPEATS = {SH.zeroOrMorePath: "*", SH.oneOrMorePath: "+", SH.zeroOrOnePath: "?"}
MAX_DEPTH = 32


class Shapes:
    def __init__(self, triples: Iterable[Triple], prefixes: Mapping[str, str]) -> None:
        self.triples = list(dict.fromkeys(triples))
        self.prefixes = {**STANDARD_PREFIXES, **prefixes}
        self.about: dict[Term, dict[Term, list[Term]]] = {}
        self._incoming: defaultdict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        for subject, predicate, value in self.triples:
            self.about.setdefault(subject, {}).setdefault(predicate, []).append(value)
            self._incoming[value].append((subject, predicate))

    def values(self, node: Term, predicate: Term) -> list[Term]:
        return self.about.get(node, {}).get(predicate, [])

    def subjects(self, predicate: Term, value: Term) -> list[Term]:
        return [subject for subject, link in self._incoming.get(value, ()) if link == predicate]

    def items(self, head: Term) -> list[Term]:
        cells: dict[Term, Term] = {}
        cell = head
        while cell != RDF.nil:
            first, rest = self.values(cell, RDF.first), self.values(cell, RDF.rest)
            if len(first) != 1 or len(rest) != 1 or cell in cells:
                raise self.fault(head, "a list in round brackets is needed here")
            cells[cell], cell = first[0], rest[0]
        return list(cells.values())

    def is_active(self, shape: Term) -> bool:
        return TRUE not in self.values(shape, SH.deactivated)

    @cached_property
    def roots(self) -> list[Term]:
        """The shapes that have targets."""
        return [
            node
            for node, said in self.about.items()
            if any(target in said for target in TARGETS) or self.target_classes(node)
        ]

    def target_classes(self, shape: Term) -> list[Term]:
        kinds = self.values(shape, RDF.type)
        implicit = not self._kinds_of_class.isdisjoint(kinds) and any(p in SH for p in self.about[shape])
        return self.values(shape, SH.targetClass) + [shape] * implicit

    @cached_property
    def _kinds_of_class(self) -> set[Term]:
        kinds = [RDFS.Class, OWL.Class]
        for kind in kinds:
            kinds += [narrower for narrower in self.subjects(RDFS.subClassOf, kind) if narrower not in kinds]
        return set(kinds)

    def members(self, shape: Term, parameter: Term) -> list[Term]:
        """The shapes that one parameter holds a shape's values against."""
        found = self.values(shape, parameter)
        if parameter in TAKE_SHAPES:
            return [member for head in found for member in self.items(head)]
        if parameter == SH.qualifiedValueShape and TRUE in self.values(shape, SH.qualifiedValueShapesDisjoint):
            siblings = [s for parent in self.subjects(SH.property, shape) for s in self.values(parent, SH.property)]
            return found + [other for sibling in siblings for other in self.values(sibling, parameter)]
        return found

    def path(self, shape: Term) -> Path | Term | None:
        """A property shape's path, in which only single predicates are inverted."""
        return next((self._path(node, False, 0) for node in self.values(shape, SH.path)), None)

    def _path(self, node: Term, inverse: bool, depth: int) -> Path | Term:
        if is_iri(node) and node != RDF.nil:
            return Path("^", (node,)) if inverse else node
        said = self.about.get(node, {})
        kinds = [kind for kind in (RDF.first, SH.alternativePath, SH.inversePath, *REPEATS) if kind in said]
        if len(kinds) != 1 or len(said[kinds[0]]) != 1 or depth > 8:
            raise self.fault(node, "a path must be a property, a list of paths, or one of SHACL's kinds of path")
        kind, inner = kinds[0], said[kinds[0]][0]
        if kind == SH.inversePath:
            return self._path(inner, not inverse, depth + 1)
        if kind in REPEATS:
            return Path(REPEATS[kind], (self._path(inner, inverse, depth + 1),))  # type: ignore[arg-type]
        parts = [self._path(part, inverse, depth + 1) for part in self.items(node if kind == RDF.first else inner)]
        if len(parts) < 2:
            raise self.fault(node, "a list of paths needs at least two")
        return Path("/", tuple(parts[::-1] if inverse else parts)) if kind == RDF.first else Path("|", tuple(parts))

    def queries(self, shape: Term) -> list[Term]:
        """The nodes that hold the SPARQL of a shape's constraints, its own constraint components' included."""
        found = [node for node in self.values(shape, SH.sparql) if self.is_active(node)]
        for component in self._components:
            parameters = [p for node in self.values(component, SH.parameter) for p in self.values(node, SH.path)]
            if any(self.values(shape, parameter) for parameter in parameters):
                kind = SH.propertyValidator if self.values(shape, SH.path) else SH.nodeValidator
                found += self.values(component, kind) + self.values(component, SH.validator)
        return found

    @cached_property
    def _components(self) -> list[Term]:
        return [node for node, said in self.about.items() if SH.parameter in said and node not in SH]

    def query_predicates(self, shape: Term) -> set[Term | None]:
        """What a shape's SPARQL reads. None stands for any predicate."""
        found: set[Term | None] = set()
        path = self.path(shape)
        for node in self.queries(shape):
            for text in map(text_of, self.values(node, SH.select) + self.values(node, SH.ask)):
                try:
                    bound = re.sub(r"[$?]PATH\b", lambda _: path_text(path), text) if path else text
                    query = parse_query(bound, self.query_prefixes(node))
                except SparqlError as error:
                    raise self.fault(node, f"in its query, {str(error).removesuffix('.')}") from None
                if self.values(node, SH.select) and (query.form != "SELECT" or "?this" not in in_scope(query.select)):
                    raise self.fault(node, "its query must SELECT $this")
                parts = list(walk(query.select))
                if query.dataset or any(isinstance(part, Nested) and part.graph for part in parts):
                    raise self.fault(node, "a guardrail sees only the world, so its query cannot use FROM or GRAPH")
                if any(isinstance(part, Call) and part.name == "NOW" for part in parts):
                    raise self.fault(node, "NOW() here would not follow the agent's clock. Test time in eng:requires")
                found.update(p for part in parts if isinstance(part, Atom) for p in _predicates(part.predicate))
        return found

    def query_prefixes(self, node: Term) -> dict[str, str]:
        """Those that the query's `sh:prefixes` declare, then any declared elsewhere, then the file's own."""
        near = [entry for holder in self.values(node, SH.prefixes) for entry in self.values(holder, SH.declare)]
        return self.prefixes | {
            text_of(prefix): text_of(base)
            for entry in (*self.about, *near)
            for prefix in self.values(entry, SH.prefix)
            for base in self.values(entry, SH.namespace)
        }

    def name(self, term: Term) -> str:
        return "a blank node" if is_blank(term) else shorten(term, self.prefixes)

    def fault(self, node: Term, message: str) -> InputError:
        """An error that finds a node for the author: a blank one by the way to it from a named one."""
        trail: list[str] = []
        while not is_iri(node) and self._incoming.get(node) and len(trail) < 10_000:
            on = [self.name(path) for path in self.values(node, SH.path) if is_iri(path)]
            node, link = self._incoming[node][0]
            trail.append("" if link in RDF else f", sh:{local_name(link)}" + "".join(f" on {path}" for path in on))
        return InputError(f"The guardrail {self.name(node)}{''.join(reversed(trail[:MAX_DEPTH]))}: {message}.")


def path_text(path: Path | Term, prefixes: Mapping[str, str] | None = None) -> str:
    """A path in SPARQL's syntax."""
    if isinstance(path, str):
        return path if prefixes is None else shorten(path, prefixes)
    parts = [f"({path_text(p, prefixes)})" if isinstance(p, Path) else path_text(p, prefixes) for p in path.parts]
    if path.operator in "/|":
        return path.operator.join(parts)
    return f"^{parts[0]}" if path.operator == "^" else f"{parts[0]}{path.operator}"


def _predicates(path: Path | Term) -> Iterator[Term | None]:
    if isinstance(path, str):
        yield path if is_iri(path) else None
    elif path.operator == "!":
        yield None
    else:
        for part in path.parts:
            yield from _predicates(part)
