"""The shipped ontology."""

from functools import cache
from hashlib import blake2b

import pyoxigraph as ox

from bdi_engine.rdf.terms import Term, Triple, is_blank
from bdi_engine.shipped import SHIPPED

_INSTALLED = ("ontology/bdi.ttl", "ontology/engine.ttl")


def read_shipped(*paths: str) -> list[Triple]:
    """The statements of shipped Turtle files, with the same blank node labels on every reading."""
    labels: dict[Term, Term] = {}

    def named(node: object) -> Term:
        term = str(node)
        return labels.setdefault(term, f"_:shipped{len(labels)}") if is_blank(term) else term

    quads = (quad for path in paths for quad in ox.parse((SHIPPED / path).read_bytes(), ox.RdfFormat.TURTLE))
    return [(named(quad.subject), str(quad.predicate), named(quad.object)) for quad in quads]


@cache
def ontology_triples() -> tuple[Triple, ...]:
    """The BDI ontology and the engine's terms, as queries see them."""
    return tuple(read_shipped(*_INSTALLED))


@cache
def ontology_version() -> str:
    return blake2b(b"".join((SHIPPED / path).read_bytes() for path in _INSTALLED), digest_size=8).hexdigest()
