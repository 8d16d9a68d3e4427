"""The query view's answers: rows with their labels, the same rows as CSV, and hints at misspelt names."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from string import digits
from typing import Any

from bdi_engine.beliefs.naming import is_known
from bdi_engine.errors import did_you_mean
from bdi_engine.explain.wording import Wording
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.results import Results
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.tree import (
    Atom,
    Bind,
    Call,
    Inline,
    Nested,
    Node,
    Path,
    Query,
    Select,
    in_scope,
    mentioned,
    walk,
)
from bdi_engine.rdf.terms import RDF, Term, literal, local_name, text_of
from bdi_engine.reader import Reader
from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.querying import Scope
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI
from bdi_engine.server.explorer.times import meant

MOST_ROWS = 500  # that are shown
_MOST_COMPARED = 2000  # names, with one that is unknown
_MOST_CHECKED = 30  # names in a query


def answer(reader: Reader, query: str, scope: Scope, at: str | None, known_at: str | None) -> bytes:
    """Run a query, and return JSON. Its `file` has the whole answer, so that what is saved is what was shown."""
    return json.dumps(_answer(reader, query, scope, at, known_at)).encode()


def _answer(reader: Reader, query: str, scope: Scope, at: str | None, known_at: str | None) -> dict[str, Any]:
    results = reader.query(query, scope=scope, at=meant(reader.clock, at), known_at=meant(reader.clock, known_at))
    with reader._mind.reading():
        record = reader._mind.record
        parsed = parse_query(query, results.prefixes)
        hints = [*_variable_hints(parsed), *_name_hints(record, parsed, is_empty=not results)]
        found: dict[str, Any] = {"form": results.form, "warnings": [*filter(None, [results.warning]), *hints]}
        if results.form == "ASK":
            return found | {"boolean": results.boolean}
        if results.triples is not None:
            return found | {"file": _written(results, "turtle")}
        wording = Wording(record, reader.clock.zone, whole=True)
        things = {term for row in results.terms for term in row if term and term[0] != '"'}
        labels = {thing: label for thing in things if (label := wording.label(thing))}

        def cell(term: Term) -> dict[str, str | None]:
            if term[0] == '"':
                return {"text": text_of(term), "kind": term.rpartition('"')[2].strip("^@<>")}
            name = local_name(term) if record.owns(term) else shorten(term, results.prefixes).strip("<>")
            return {"text": name, "label": labels.get(term), "iri": text_of(term) if term[0] == "<" else None}

        return found | {
            "variables": results.variables,
            "rows": [[term and cell(term) for term in row] for row in results.terms[:MOST_ROWS]],
            "count": len(results),
            "limited": len(results) == parsed.select.limit,
            "file": _written(_with_labels(results, labels), "csv"),
        }


def _written(results: Results, format: str) -> str:
    results.write(format, stream := io.BytesIO(), results.prefixes)
    return stream.getvalue().decode()


def _with_labels(results: Results, labels: dict[Term, str]) -> Results:
    """Put a column of labels after each column whose things have any."""
    columns = dict[str, list[Term | None]]()
    for place, name in enumerate(results.variables):
        columns[name] = terms = [row[place] for row in results.terms]
        if not labels.keys().isdisjoint(terms):
            columns[f"{name} label"] = [literal(labels[term]) if term in labels else None for term in terms]
    return Results("SELECT", list(columns), list(zip(*columns.values(), strict=True)))


def _variable_hints(query: Query) -> Iterator[str]:
    """Name the variables that are used but get no value, and those that stand once and resemble another."""
    roots: list[Node] = [query.select, *query.template, *query.described]
    nodes = [node for root in roots for node in walk(root)]
    uses = Counter(node for node in nodes if isinstance(node, str) and node[0] == "?")
    binders = (node for node in walk(query.select) if isinstance(node, Atom | Bind | Inline | Nested))
    bound = {name for node in binders for name in in_scope(node)}
    calls = (node for node in nodes if isinstance(node, Call) and node.name in ("COALESCE", "BOUND"))
    optional = {name for call in calls for name in mentioned(call)}  # such as a question's parameters
    unbound = [name for name in uses if name not in bound and name not in optional]
    for name in unbound[:_MOST_CHECKED]:
        yield f"Nothing gives {name} a value{did_you_mean(name, sorted(bound & uses.keys()))}."
    told = set[str]()
    for name in [name for name, count in uses.items() if count == 1 and not unbound][:_MOST_CHECKED]:
        others = [other for other in uses if other.rstrip(digits) != name.rstrip(digits)]
        for other in get_close_matches(name, sorted(set(others) - told), n=1, cutoff=0.85):
            told.add(name)
            yield f"{name} stands only once, and looks like {other}. Are they meant to be the same?"


def _name_hints(record: Record, query: Query, *, is_empty: bool) -> Iterator[str]:
    """Name the properties, classes and things that the store does not know, if that may explain the answer."""
    prefixes = query.prefixes | record.prefixes()
    shipped = {term for triple in ontology_triples() for term in triple if term[0] == "<"}
    for term, noun, link in list(dict.fromkeys(_names(query.select)))[:_MOST_CHECKED]:
        graphs = (record.world, record.definition, record.background)
        if term in shipped or is_known(record, term) or any(any(g.match(None, term, None)) for g in graphs):
            continue
        if any(any(graph.match(None, None, term)) for graph in graphs[1:]):
            continue
        alike = record.world.distinct(link, _MOST_COMPARED) if link or noun == "property" else []
        alike += (subject for subject, _, _ in record.background.match(None, None, None))
        alike += sorted(shipped) if term.startswith(("<http://www.w3.org/", "<urn:bdi", f"<{BDI.base_iri}")) else ()
        nearest = _nearest(term, alike)
        if nearest or is_empty:
            hint = f" (did you mean {shorten(nearest, prefixes)}?)" if nearest else ""
            yield printable(f"The store now has no {noun} {shorten(term, prefixes)}{hint}.")


def _names(select: Select) -> Iterator[tuple[Term, str, Term | None]]:
    """Yield each IRI of the triple patterns, with what it stands for and the property that it is a value of."""
    for atom in (node for node in walk(select) if isinstance(node, Atom)):
        yield from ((link, "property", None) for link in _links(atom.predicate))
        if atom.subject[0] == "<":
            yield atom.subject, "thing", None
        if atom.value[0] == "<":
            link = next(_links(atom.predicate), None)
            yield atom.value, "class" if link == RDF.type else "thing", link


def _links(predicate: Term | Path) -> Iterator[Term]:
    if isinstance(predicate, Path):
        yield from (link for part in predicate.parts for link in _links(part))
    elif predicate[0] == "<":
        yield predicate


def _nearest(term: Term, others: Iterable[Term]) -> Term | None:
    """Return the IRI with the most similar local name, which may be the same one in another namespace."""
    named = {local_name(other).lower(): other for other in others if other[0] == "<"}
    return next((named[name] for name in get_close_matches(local_name(term).lower(), named, n=1, cutoff=0.7)), None)
