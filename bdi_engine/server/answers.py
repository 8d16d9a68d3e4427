"""The functions that reader processes run for the routes. They also serialize, so a large answer blocks nobody."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph as ox

from bdi_engine.errors import InputError
from bdi_engine.explain.trace import Trace
from bdi_engine.rdf.results import Results
from bdi_engine.rdf.sparql.parser import parse_query
from bdi_engine.rdf.sparql.printer import query_text
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.terms import RDF, XSD, Term, datatype_of, is_blank, is_iri, text_of, time_text
from bdi_engine.reader import Reader
from bdi_engine.server import media

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def sparql(
    reader: Reader, /, query: str, accept: str, dataset: Sequence[tuple[str, bool]], **options: Any
) -> tuple[bytes, str, str | None]:
    """Run a query, and return the body, its media type and any warning.

    `dataset` replaces the query's own: graphs, each with whether it is a named one.
    """
    results = reader.query(_with_dataset(query, dataset, reader.prefixes) if dataset else query, **options)
    offered = media.RESULTS if results.triples is None else media.RDF
    chosen, stream = media.negotiate(accept, tuple(offered)), io.BytesIO()
    if offered[chosen] == "xml":
        stream.writelines(line.encode() for line in _xml(results))
    else:
        results.write(offered[chosen], stream, None if results.triples is None else reader.prefixes)
    return stream.getvalue(), chosen, results.warning


def trace(reader: Reader, verb: str, format: str, arguments: Sequence[str], options: dict[str, Any]) -> str:
    """Call the reader's method `verb`, and render its answer."""
    answer: Trace = getattr(reader, verb)(*arguments, **options)
    return answer.render(format)


def report(reader: Reader, format: str, options: dict[str, Any]) -> bytes:
    return reader.report(**options).encoded(format)


def surroundings(reader: Reader) -> dict[str, Any]:
    clock = reader.clock
    return {"now": time_text(clock.now()), "timezone": str(clock.zone), "prefixes": reader.prefixes}


def _with_dataset(query: str, dataset: Sequence[tuple[str, bool]], prefixes: dict[str, str]) -> str:
    try:
        graphs = tuple((str(ox.NamedNode(graph)), named) for graph, named in dataset)
        return query_text(replace(parse_query(query, prefixes), dataset=graphs))
    except RecursionError:
        raise InputError("The query cannot be run: it is nested too deeply.") from None
    except SparqlError as error:
        raise InputError(f"The query cannot be run: {error}.") from None
    except ValueError as error:
        raise InputError(f"A graph must be named by an absolute IRI: {error}.") from None


def _xml(results: Results) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="utf-8"?>\n<sparql xmlns="http://www.w3.org/2005/sparql-results#">\n<head>'
    yield from (f"<variable name={quoteattr(name)}/>" for name in results.variables)
    if results.form == "ASK":
        yield f"</head>\n<boolean>{'true' if results.boolean else 'false'}</boolean>\n</sparql>\n"
        return
    yield "</head>\n<results>\n"
    for row in results.terms:
        bound = ((name, term) for name, term in zip(results.variables, row, strict=True) if term)
        bindings = "".join(f"<binding name={quoteattr(name)}>{_xml_term(term)}</binding>" for name, term in bound)
        yield f"<result>{bindings}</result>\n"
    yield "</results>\n</sparql>\n"


def _xml_term(term: Term) -> str:
    if is_blank(term):
        return f"<bnode>{escape(term[2:])}</bnode>"
    text = escape(text_of(term), {"\r": "&#13;"})
    if _NOT_IN_XML.search(text):
        raise media.NotAcceptableError("The answer holds a control character, which XML cannot. Ask for JSON.")
    if is_iri(term):
        return f"<uri>{text}</uri>"
    if (datatype := datatype_of(term)) == RDF.langString:
        return f"<literal xml:lang={quoteattr(term.rpartition('@')[2])}>{text}</literal>"
    typed = "" if datatype == XSD.string else f" datatype={quoteattr(text_of(datatype))}"
    return f"<literal{typed}>{text}</literal>"
