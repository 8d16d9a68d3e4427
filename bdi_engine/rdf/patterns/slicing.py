"""Cuts a pattern down to the parts that give some of its variables their values."""

from functools import lru_cache

from bdi_engine.rdf.patterns.pattern import Pattern
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.sparql.tree import Bind, Filter, has_exists, in_scope, mentioned


@lru_cache(maxsize=1024)
def sources_of(pattern: Pattern, names: frozenset[str], given: frozenset[str], figures: frozenset[str]) -> Pattern:
    """Return the parts of a pattern that these variables depend on, without the filters that only compare figures."""
    elements = [
        one
        for one in pattern.tree.elements
        if not isinstance(one, Filter) or has_exists(one) or figures.isdisjoint(mentioned(one))
    ]
    needed, kept = set(names), set[int]()
    for _ in elements:
        for place, element in enumerate(elements):
            if not needed.isdisjoint([element.variable] if isinstance(element, Bind) else mentioned(element)):
                if in_scope(element):
                    needed |= mentioned(element) - given
                kept.add(place)
    bound = given.union(*(in_scope(elements[place]) for place in kept))
    unbound = pattern.binds - bound  # a test on one of these would mean something else without it
    return Pattern(
        " ".join(sparql(elements[n]) for n in sorted(kept) if unbound.isdisjoint(mentioned(elements[n]))), {}
    )
