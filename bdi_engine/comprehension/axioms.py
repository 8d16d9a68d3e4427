"""Finds the contradictions and duplicates that a change adds, looking only at the things that it touches."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from bdi_engine.beliefs.consistency import contradictions
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import OWL, RDF, RDFS, XSD, Term, Triple, datatype_of, is_literal, literal, text_of

_MOST_COMPARED = 200  # things that share a value
_NUMBERS = (XSD.integer, XSD.decimal, XSD.double)


def added_contradictions(
    before: Statements, after: Statements, added: Collection[Triple], prefixes: Mapping[str, str]
) -> list[str]:
    """Describe each contradiction or shared key that is new in `after`, which holds the consequences already."""
    things = {term for triple in added for term in triple[::2] if not is_literal(term)}
    old = set(contradictions(_Around(before, things), prefixes))
    found = [finding[1] for finding in contradictions(_Around(after, things), prefixes) if finding not in old]
    for thing, names in _keys(after, added):
        if (twin := _sharing(after, thing, names)) and not _sharing(before, thing, names):
            key = " and ".join(shorten(name, prefixes) for name in names if name != RDF.type)
            found.append(
                f"{shorten(thing, prefixes)} has the same {key} as {shorten(twin, prefixes)}, so it is that thing."
            )
    return list(dict.fromkeys(found))


def look_alike(world: Statements, thing: Term) -> Term | None:
    """Another thing of which all the same is said, as when a reminder calls an invoice by another name."""
    names = sorted({name for _, name, _ in world.match(thing, None, None)} - {RDFS.label, RDFS.comment})
    return _sharing(world, thing, names) if len(names) > 2 else None


class _Around:
    """A view of the world with all its axioms, and otherwise only the statements about some things."""

    def __init__(self, world: Statements, things: Collection[Term]) -> None:
        self._world, self._things = world, sorted(things)
        self.objects = world.objects

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if subject:
            return self._world.match(subject, predicate, value)
        if predicate in (OWL.sameAs, OWL.differentFrom):
            ends = [pair for thing in self._things for pair in ((thing, None), (None, thing))]
            return (triple for one, other in ends for triple in self._world.match(one, predicate, other))
        if (predicate or "") in OWL or (predicate == RDF.type and value != OWL.Nothing and (value or "") in OWL):
            return self._world.match(None, predicate, value)
        return (triple for thing in self._things for triple in self._world.match(thing, predicate, value))


def _keys(world: Statements, added: Collection[Triple]) -> Iterator[tuple[Term, list[Term]]]:
    for thing, name, _ in added:
        if OWL.InverseFunctionalProperty in world.objects(name, RDF.type):
            yield thing, [name]
    for thing in sorted({triple[0] for triple in added}):
        yield from ((thing, [RDF.type, *names]) for names in key_properties(world, thing))


def key_properties(world: Statements, thing: Term) -> Iterator[list[Term]]:
    """Yield the properties of each `owl:hasKey` on a thing's classes."""
    for head in (head for kind in world.objects(thing, RDF.type) for head in world.objects(kind, OWL.hasKey)):
        cells = [head]
        for cell in cells:
            cells += [rest for rest in world.objects(cell, RDF.rest) if rest not in cells]
        if names := [name for cell in cells for name in world.objects(cell, RDF.first)]:
            yield names


def _sharing(world: Statements, thing: Term, names: list[Term]) -> Term | None:
    """Another thing that has one of its values for each property. The rarest property gives the candidates."""
    values = {name: {form for value in world.objects(thing, name) for form in value_forms(value)} for name in names}
    sharers = [
        [other for value in values[name] for other, _, _ in islice(world.match(None, name, value), _MOST_COMPARED)]
        for name in names
    ]
    fewest = min(sharers, key=len)
    for other in sorted(set(fewest) - {thing}):
        if all(values[name].intersection(world.objects(other, name)) for name in names):
            return other
    return None


def value_forms(value: Term) -> list[Term]:
    """Return a number in each numeric datatype, since 1250 is the same amount as an integer or as a decimal."""
    is_number = is_literal(value) and datatype_of(value) in _NUMBERS
    return [literal(text_of(value), kind) for kind in _NUMBERS] if is_number else [value]
