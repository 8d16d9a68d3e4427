"""A SHACL shapes graph: its shapes, their targets, paths and queries."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from bdi_engine.errors import InputError
from bdi_engine.rdf.names import STANDARD_PREFIXES, shorten
from bdi_engine.rdf.patterns.own_functions import own_calls
from bdi_engine.rdf.patterns.paths import links
from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Atom, Nested, Path, in_scope, walk
from bdi_engine.rdf.terms import (
    OWL,
    RDF,
    RDFS,
    SH,
    TRUE,
    Term,
    Triple,
    canonical,
    is_blank,
    is_iri,
    local_name,
    text_of,
)

TARGETS = (SH.targetNode, SH.targetClass, SH.targetSubjectsOf, SH.targetObjectsOf)
TAKE_A_SHAPE = (SH.property, SH.node, SH["not"], SH.qualifiedValueShape)
TAKE_SHAPES = (SH["and"], SH["or"], SH.xone)
REPEATS = {SH.zeroOrMorePath: "*", SH.oneOrMorePath: "+", SH.zeroOrOnePath: "?"}
MAX_DEPTH = 32


class ShapeError(InputError):
    """A fault in a shape. `node` is the outermost shape around it, and `trail` leads from there to the fault."""

    def __init__(self, name: str, node: Term, trail: str, cause: str) -> None:
        super().__init__(f"The guardrail {name}{trail}: {cause}.")
        self.node, self.trail, self.cause = node, trail, cause


class QueryConstraint(NamedTuple):
    """A SHACL constraint in SPARQL. The rows of a SELECT are violations, and an ASK must hold for each value."""

    pattern: Pattern
    is_ask: bool
    given: dict[str, Term]  # the shape, and the values of its component's parameters
    messages: list[Term]
    predicates: frozenset[Term | None]  # those that it reads; None: any


class Shapes:
    """An index of a shapes graph, which also compiles its paths and queries."""

    def __init__(self, triples: Iterable[Triple], prefixes: Mapping[str, str]) -> None:
        self.triples = list(dict.fromkeys(triples))
        self.prefixes = {**STANDARD_PREFIXES, **prefixes}
        self.about: dict[Term, dict[Term, list[Term]]] = {}
        self._queries: dict[Term, list[QueryConstraint]] = {}
        self._incoming: defaultdict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        for subject, predicate, value in self.triples:
            self.about.setdefault(subject, {}).setdefault(predicate, []).append(value)
            self._incoming[value].append((subject, predicate))

    def values(self, node: Term, predicate: Term) -> list[Term]:
        return self.about.get(node, {}).get(predicate, [])

    def subjects(self, predicate: Term, value: Term) -> list[Term]:
        return [subject for subject, link in self._incoming.get(value, ()) if link == predicate]

    def is_referred_to(self, node: Term) -> bool:
        return node in self._incoming

    def items(self, head: Term) -> list[Term]:
        """Return the members of an RDF list. Raises ShapeError if it is not well formed."""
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
        return list(filter(self.has_target, self.about))

    def has_target(self, node: Term) -> bool:
        return any(self.values(node, target) for target in TARGETS) or bool(self.target_classes(node))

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
        """Return the shapes that a parameter such as `sh:or` checks a shape's values against."""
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

    def queries(self, shape: Term) -> list[QueryConstraint]:
        """A shape's constraints in SPARQL, those of the author's own constraint components included."""
        if shape not in self._queries:
            own = filter(self.is_active, self.values(shape, SH.sparql))
            found = [self._compile(shape, node, {}, []) for node in own]
            self._queries[shape] = [*found, *(q for component in self._components for q in self._use(component, shape))]
        return self._queries[shape]

    @cached_property
    def _components(self) -> list[Term]:
        return [node for node, said in self.about.items() if SH.parameter in said and node not in SH]

    def _use(self, component: Term, shape: Term) -> Iterator[QueryConstraint]:
        paths = {path: node for node in self.values(component, SH.parameter) for path in self.values(node, SH.path)}
        needed = [path for path, node in paths.items() if TRUE not in self.values(node, SH.optional)]
        given = {path: values for path in paths if (values := self.values(shape, path))}
        if given.keys().isdisjoint(needed or paths):
            return
        if missing := [path for path in needed if path not in given]:
            raise self.fault(shape, f"{self.name(component)} also needs {self.name(missing[0])}")
        kind = SH.propertyValidator if self.values(shape, SH.path) else SH.nodeValidator
        validators = self.values(component, kind) or self.values(component, SH.validator)
        if not validators:
            raise self.fault(shape, f"{self.name(component)} needs {self.name(kind)} or sh:validator to check it")
        for node, chosen in product(validators, product(*given.values())):
            arguments = {f"?{local_name(path)}": canonical(value) for path, value in zip(given, chosen, strict=True)}
            yield self._compile(shape, node, arguments, self.values(component, SH.message))

    def _compile(self, shape: Term, node: Term, given: dict[str, Term], messages: list[Term]) -> QueryConstraint:
        is_ask, path = bool(self.values(node, SH.ask)), self.path(shape)
        [text] = map(text_of, self.values(node, SH.ask if is_ask else SH.select))
        try:
            bound = re.sub(r"[$?]PATH\b", lambda _: path_text(path), text) if path else text
            query = parse_query(bound, self.query_prefixes(node))
            parts = list(walk(query.select))
            if query.dataset or any(isinstance(part, Nested) and part.graph for part in parts):
                raise self.fault(node, "a guardrail sees only the world, so its query cannot use FROM or GRAPH")
            pattern = Pattern(f"{{ {sparql(query.select)} }}", {})
        except SparqlError as error:
            raise self.fault(node, f"in its query, {str(error).removesuffix('.')}") from None
        if query.form != ("ASK" if is_ask else "SELECT") or not (is_ask or "?this" in in_scope(query.select)):
            raise self.fault(node, "its query must be an ASK" if is_ask else "its query must SELECT $this")
        for call in own_calls(pattern.tree):
            advice = "A guardrail cannot call a @function: let a rule conclude its result"
            raise self.fault(node, f"in its query, there is no function {self.name(call.name)}. {advice}")
        if pattern.uses_now:
            raise self.fault(node, "NOW() here would not follow the agent's clock. Test time in eng:requires")
        read = (name for part in parts if isinstance(part, Atom) for name, _ in links(part.predicate))
        predicates = frozenset(name if name and is_iri(name) else None for name in read)
        messages = self.values(node, SH.message) or messages
        return QueryConstraint(pattern, is_ask, {"?currentShape": shape, **given}, messages, predicates)

    def query_predicates(self, shape: Term) -> set[Term | None]:
        """Return the predicates that a shape's SPARQL reads. None stands for any predicate."""
        return {predicate for query in self.queries(shape) for predicate in query.predicates}

    def query_prefixes(self, node: Term) -> dict[str, str]:
        """Return a query's prefixes. Its `sh:prefixes` win over those declared elsewhere, and those over the file's."""
        near = [entry for holder in self.values(node, SH.prefixes) for entry in self.values(holder, SH.declare)]
        return self.prefixes | {
            text_of(prefix): text_of(base)
            for entry in (*self.about, *near)
            for prefix in self.values(entry, SH.prefix)
            for base in self.values(entry, SH.namespace)
        }

    def name(self, term: Term) -> str:
        return "a blank node" if is_blank(term) else shorten(term, self.prefixes)

    def fault(self, node: Term, message: str) -> ShapeError:
        """Return an error about a node. A blank node is described by the path to it from a named one."""
        trail: list[str] = []
        while not (is_iri(node) and node in self.about) and self._incoming.get(node) and len(trail) < 10_000:
            on = [self.name(path) for path in self.values(node, SH.path) if is_iri(path)]
            node, link = self._incoming[node][0]
            trail.append("" if link in RDF else f", sh:{local_name(link)}" + "".join(f" on {path}" for path in on))
        return ShapeError(self.name(node), node, "".join(reversed(trail[:MAX_DEPTH])), message)


def path_text(path: Path | Term, prefixes: Mapping[str, str] | None = None) -> str:
    """A path in SPARQL's syntax."""
    if isinstance(path, str):
        return path if prefixes is None else shorten(path, prefixes)
    parts = [f"({path_text(p, prefixes)})" if isinstance(p, Path) else path_text(p, prefixes) for p in path.parts]
    if path.operator in "/|":
        return path.operator.join(parts)
    return f"^{parts[0]}" if path.operator == "^" else f"{parts[0]}{path.operator}"


@cache
def regular_expression(pattern: str, flags: str) -> re.Pattern[str]:
    """Compile an `sh:pattern` with its `sh:flags`. Raises re.error."""
    if unknown := set(flags) - set("imsxq"):
        raise re.error(f"{min(unknown)} is not a flag")
    if "q" in flags:
        pattern = re.escape(pattern)
    elif "m" not in flags:  # Python's $ would also match before a last line break
        pattern = re.sub(r"\\.|\[(?:\\.|[^]\\])*]|(\$)", lambda found: r"\Z" if found[1] else found[0], pattern)
    return re.compile(pattern, sum(re.RegexFlag[flag.upper()] for flag in set(flags) - {"q"}))
