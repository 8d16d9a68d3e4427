"""pySHACL's verdicts, over a view of the world that copies nothing. Importing this imports pySHACL."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import product
from typing import Any

import rdflib
from pyshacl.errors import ReportableRuntimeError
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shapes_graph import ShapesGraph
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.algebra import traverse
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.sparql import Query
from rdflib.store import Store

from bdi_engine.errors import InputError
from bdi_engine.guardrails.shapes import MAX_DEPTH, REPEATS, Shapes
from bdi_engine.guardrails.view import View
from bdi_engine.guardrails.violation import PARAMETERS, Result
from bdi_engine.rdf.rdflib_terms import from_rdflib, to_rdflib
from bdi_engine.rdf.sparql.tree import Path
from bdi_engine.rdf.terms import RDF, SH, XSD, Term, Triple, is_iri, is_literal, literal, text_of

# Without a handler, rdflib prints a traceback for each ill-formed literal. Shapes report those.
logging.getLogger("rdflib.term").addHandler(logging.NullHandler())

_node = lru_cache(maxsize=4096)(to_rdflib)
_EXECUTOR = SHACLExecutor(max_validation_depth=MAX_DEPTH * 2)
_STOCK = '"Parameterised SHACL Query'  # how pySHACL's message begins when the author gave none
_PATH_KINDS = {"^": SH.inversePath, "|": SH.alternativePath} | {sign: kind for kind, sign in REPEATS.items()}


class _ViewStore(Store):
    view: View
    read: set[Triple] | None = None

    def triples(self, triple_pattern: Any, context: Any = None) -> Any:
        for triple in self.view.match(*(None if node is None else from_rdflib(node) for node in triple_pattern)):
            if self.read is not None:
                self.read.add(triple)
            yield tuple(map(_node, triple)), iter(())


class _World(rdflib.Graph):
    def query(self, query_object: Any, *arguments: Any, **options: Any) -> Any:
        return super().query(_prepared(query_object), *arguments, **options)


@lru_cache(maxsize=256)
def _prepared(text: str) -> Query:
    """pySHACL would parse a query again for each focus node."""

    # rdflib reads escapes its own way, so its reading of the query is checked as well as ours.
    def stay_local(part: Any) -> None:
        if isinstance(part, dict) and getattr(part, "name", None) in ("ServiceGraphPattern", "DatasetClause"):
            raise InputError("SERVICE and FROM would reach the network, which guardrails never do.")

    traverse(parseQuery(text)[1], visitPre=stay_local)
    return prepareQuery(text)


class Verdicts:
    def __init__(self, shapes: Shapes, used: list[Term]) -> None:
        self._shapes = shapes
        self._store = _ViewStore()
        self._world = _World(self._store, bind_namespaces="none")
        graph = rdflib.Graph(bind_namespaces="none")
        for subject, predicate, value in _for_pyshacl(shapes, used):
            graph.add((to_rdflib(subject), to_rdflib(predicate), to_rdflib(value)))
        try:
            self._loaded: dict[Term, Any] = {from_rdflib(shape.node): shape for shape in ShapesGraph(graph).shapes}
        except ReportableRuntimeError as error:
            raise InputError(f"The guardrails are ill formed: {_cause(error)}.") from None

    def try_out(self, view: View, shape: Term) -> None:
        """Raises InputError if pySHACL cannot run a shape."""
        try:
            self._validate(view, shape, RDF.nil)
        except Exception as error:  # pySHACL and rdflib raise plain Exception too
            raise self._shapes.fault(shape, f"it cannot be run: {_cause(error)}") from None

    def results(self, view: View, shape: Term, focus: Term) -> list[Result]:
        try:
            return [self._result(node, report) for _, node, report in self._validate(view, shape, focus)]
        except Exception as error:  # a guardrail that cannot be checked must not pass
            return [Result(shape, None, focus, None, None, f"it could not be checked: {_cause(error)}")]

    def grounds(self, view: View, result: Result) -> set[Hashable]:
        """What a violation consists of, beyond its node and value. One that gains a ground is not the same."""
        shapes, shape, parameter = self._shapes, result.shape, result.parameter
        if parameter in (SH.node, SH["and"], SH["or"]):
            inner = [
                r for m in shapes.members(shape, parameter) for r in self.results(view, m, result.value or result.focus)
            ]
            return {(found[:5], ground) for found in inner for ground in (None, *self.grounds(view, found))}
        if parameter in (SH.lessThan, SH.lessThanOrEquals):
            return {value for other in shapes.values(shape, parameter) for value in view.step(result.focus, other)}
        if parameter == SH.maxCount:
            return set(self._values(view, result))
        if parameter == SH.minCount:
            return set(range(len(self._values(view, result)), int(text_of(shapes.values(shape, parameter)[0]))))
        if parameter == SH.uniqueLang:
            tags = {value: value.rpartition('"')[2] for value in self._values(view, result) if is_literal(value)}
            counts = Counter(tags.values())
            return {value for value, tag in tags.items() if tag[:1] == "@" and counts[tag] > 1}
        # For the rest there is no telling better from worse, so any change to what they read counts.
        if parameter is None:
            wanted = shapes.query_predicates(shape) or {None}
            read = [t for t in self._read(view, [shape], [result.focus]) if None in wanted or t[1] in wanted]
            return {frozenset([*self._values(view, result), *read])}
        if parameter in (SH["not"], SH.xone):
            return {frozenset(self._read(view, shapes.members(shape, parameter), [result.value or result.focus]))}
        if parameter in (SH.qualifiedMinCount, SH.qualifiedMaxCount):
            values = self._values(view, result)
            return {frozenset([*values, *self._read(view, shapes.members(shape, SH.qualifiedValueShape), values)])}
        return set()

    def _read(self, view: View, shapes: list[Term], nodes: list[Term]) -> set[Triple]:
        read = self._store.read = set[Triple]()
        for shape, node in product(shapes, nodes):
            self.results(view, shape, node)
        self._store.read = None
        return read

    def _validate(self, view: View, shape: Term, focus: Term) -> Any:
        self._store.view = view
        with warnings.catch_warnings(action="ignore"):  # rdflib's, about ill-formed literals
            return self._loaded[shape].validate(_EXECUTOR, self._world, focus=[_node(focus)])[1]

    def _values(self, view: View, result: Result) -> list[Term]:
        self._store.view = view
        [values] = self._loaded[result.shape].value_nodes(self._world, [_node(result.focus)]).values()
        return list(map(from_rdflib, values))

    def _result(self, node: rdflib.BNode, report: list[tuple[Any, Any, Any]]) -> Result:
        parts = [(key, value) for subject, key, value in report if subject == node]  # the rest are inner results
        pairs = [(f"<{key}>", from_rdflib(value[1] if isinstance(value, tuple) else value)) for key, value in parts]
        found = dict(pairs)
        shape, path = found[SH.sourceShape], found.get(SH.resultPath)
        parameter = PARAMETERS.get(found[SH.sourceConstraintComponent])
        messages = [value for key, value in pairs if key == SH.resultMessage and not value.startswith(_STOCK)]
        remarks = self._shapes.values(shape, SH.message) if parameter else messages
        # Of several languages, the one without a tag or in English.
        remark = min(remarks, key=lambda text: (not re.search(r'"(@en\b[^"]*)?$', text), text), default='""')
        return Result(
            shape,
            parameter,
            found[SH.focusNode],
            path if path and is_iri(path) else None,
            found.get(SH.value),
            text_of(remark),
            found[SH.resultSeverity] == SH.Violation,
        )


def _cause(error: Exception) -> str:
    return str(getattr(error, "message", error)).partition("\n")[0].removesuffix(".") or type(error).__name__


def _for_pyshacl(shapes: Shapes, used: list[Term]) -> Iterator[Triple]:
    """The shapes, with paths rewritten, since pySHACL follows an inverted sequence in the wrong order."""
    triples: list[Triple] = []

    def blank(*pairs: tuple[Term, Term]) -> Term:
        node = f"_:path{len(triples)}"
        triples.extend((node, predicate, value) for predicate, value in pairs)
        return node

    def write(path: Path | Term) -> Term:
        if isinstance(path, str):
            return path
        if path.operator not in "/|":
            return blank((_PATH_KINDS[path.operator], write(path.parts[0])))
        head = RDF.nil
        for part in reversed(path.parts):
            head = blank((RDF.first, write(part)), (RDF.rest, head))
        return head if path.operator == "/" else blank((SH.alternativePath, head))

    paths = {shape: shapes.path(shape) for shape in used}
    for shape, path in paths.items():
        yield (shape, SH.path, write(path)) if path else (shape, RDF.type, SH.NodeShape)
    queries = {node for shape in used for node in shapes.queries(shape)}
    for node in queries:
        for prefix, base in shapes.query_prefixes(node).items():
            entry = blank((SH.prefix, literal(prefix)), (SH.namespace, literal(base, XSD.anyURI)))
            triples.append((node, SH.prefixes, blank((SH.declare, entry))))
    yield from triples
    for triple in shapes.triples:
        if not (triple[1] == SH.path and triple[0] in paths) and triple[1] not in (SH.prefixes, SH.declare):
            yield triple
