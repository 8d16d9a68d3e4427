"""Stores of the engine's layout, filled directly."""

from datetime import UTC, datetime

import pyoxigraph as ox

from bdi_engine.record.ontology import ontology_triples
from bdi_engine.record.querying import run_query
from bdi_engine.record.vocabulary import BUILT_IN_PREFIXES, GRAPHS, ONTOLOGY

NOW = datetime(2026, 5, 15, 9, tzinfo=UTC)
PREFIXES = {"": "http://e/", "r": "urn:bdi:00:", "graph": GRAPHS.base_iri, **BUILT_IN_PREFIXES}


def declared(text):
    return "".join(f"PREFIX {name}: <{base}>\n" for name, base in PREFIXES.items()) + text


def triples_of(turtle):
    return [(str(q.subject), str(q.predicate), str(q.object)) for q in ox.parse(declared(turtle), ox.RdfFormat.TURTLE)]


def quads(triples, graph=""):
    return ox.parse("".join(f"{s} {p} {o} {graph} .\n" for s, p, o in triples), ox.RdfFormat.N_QUADS)


def store_of(trig):
    store = ox.Store()
    store.load(declared(trig), ox.RdfFormat.TRIG)
    store.extend(quads(ontology_triples(), ONTOLOGY))
    return store


def ask(store, text, zone=UTC, now=NOW, **options):
    return run_query(store, text, PREFIXES, now=now, zone=zone, **options)
