"""What `validate` says of the world: where it contradicts its axioms, and which axioms are not kept up."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, product

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import OWL, RDF, Term, is_blank, text_of

_Finding = tuple[Term, str, tuple[Term, ...]]  # the thing, and a sentence with gaps for it and for these terms

# The predicate and value that show each kind of axiom.
_NOT_KEPT_UP: tuple[tuple[Term, Term | None], ...] = (
    (OWL.sameAs, None),
    (RDF.type, OWL.InverseFunctionalProperty),
    (OWL.hasKey, None),
    (OWL.intersectionOf, None),
    (OWL.unionOf, None),
    (OWL.oneOf, None),
    (OWL.someValuesFrom, None),
    (OWL.allValuesFrom, None),
    (OWL.hasValue, None),
    (OWL.maxCardinality, None),
    (OWL.maxQualifiedCardinality, None),
)
_BEYOND_OWL_RL: tuple[tuple[Term, Term | None], ...] = (
    (RDF.type, OWL.ReflexiveProperty),
    (OWL.disjointUnionOf, None),
    (OWL.hasSelf, None),
    (OWL.cardinality, None),
    (OWL.minCardinality, None),
    (OWL.qualifiedCardinality, None),
    (OWL.minQualifiedCardinality, None),
    (OWL.withRestrictions, None),
)


def contradictions(world: Statements, prefixes: Mapping[str, str]) -> list[tuple[Term, str]]:
    """Return each contradiction as a thing and a sentence. The world should already hold its consequences."""
    checks = (_of_classes, _of_properties, _of_identity, _of_prohibitions, _of_functional_properties)
    return sorted(
        {
            (thing, sentence.format(*(_name(world, term, prefixes) for term in (thing, *others))))
            for check in checks
            for thing, sentence, others in check(world)
        }
    )


def axioms_not_kept_up(world: Statements, prefixes: Mapping[str, str]) -> list[str]:
    """Return a sentence for each kind of axiom that the world has, and whose consequences are not believed."""
    sentences = []
    for kinds, remedy in ((_NOT_KEPT_UP, "--owl-rl applies {}"), (_BEYOND_OWL_RL, "OWL 2 RL does not cover {}")):
        for predicate, value in kinds:
            if count := sum(s != o for s, _, o in world.match(None, predicate, value)):
                kind = shorten(value or predicate, {**prefixes, "owl": OWL.base_iri})
                axioms, them = ("axiom is", "it") if count == 1 else ("axioms are", "them")
                sentences.append(f"{count:,} {kind} {axioms} not kept up; {remedy.format(them)}.")
    return sentences


def _of_classes(world: Statements) -> Iterator[_Finding]:
    for thing in _members(world, OWL.Nothing):
        yield thing, "{} is a {}, the class that has no members.", (OWL.Nothing,)
    disjoint = _pairs(world, OWL.disjointWith, OWL.AllDisjointClasses) | _pairs_in_lists(world, OWL.disjointUnionOf)
    for pairs, relation in ((disjoint, "disjoint"), (_pairs(world, OWL.complementOf), "each other's complement")):
        members = {name: set(_members(world, name)) for name in {name for pair in pairs for name in pair}}
        for one, other in pairs:
            for thing in members[one] & members[other]:
                yield thing, f"{{}} is both a {{}} and a {{}}, which are {relation}.", (one, other)


def _of_properties(world: Statements) -> Iterator[_Finding]:
    for one, other in _pairs(world, OWL.propertyDisjointWith, OWL.AllDisjointProperties):
        for thing, _, value in world.match(None, one, None):
            if value in world.objects(thing, other):
                yield thing, "{} has {} as both its {} and its {}, which are disjoint.", (value, one, other)
    for name in _members(world, OWL.IrreflexiveProperty):
        for thing, _, value in world.match(None, name, None):
            if thing == value:
                yield thing, "{} has itself as its {}, which is irreflexive.", (name,)
    for name in _members(world, OWL.AsymmetricProperty):
        for thing, _, value in world.match(None, name, None):
            if thing <= value and thing in world.objects(value, name):
                yield thing, "{} and {} have each other as their {}, which is asymmetric.", (value, name)


def _of_identity(world: Statements) -> Iterator[_Finding]:
    different = _pairs(world, OWL.differentFrom, OWL.AllDifferent) | _pairs_in_lists(world, OWL.distinctMembers)
    aliases = _aliases(world)
    for one, other in different:
        if one == other and one not in aliases:
            yield one, "{} is different from itself.", ()
        elif one != other and other in aliases.get(one, ()):
            yield one, "{} is both the same as {} and different from it.", (other,)


def _of_prohibitions(world: Statements) -> Iterator[_Finding]:
    for denial, _, thing in world.match(None, OWL.sourceIndividual, None):
        denied = {*world.objects(denial, OWL.targetIndividual), *world.objects(denial, OWL.targetValue)}
        for name in world.objects(denial, OWL.assertionProperty):
            for value in denied.intersection(world.objects(thing, name)):
                yield thing, "{} has {} as its {}, which a negative assertion denies.", (value, name)
    for bound in (OWL.maxCardinality, OWL.maxQualifiedCardinality):
        for restriction in (s for s, _, most in world.match(None, bound, None) if text_of(most) == "0"):
            classes = set(world.objects(restriction, OWL.onClass)) - {OWL.Thing}
            for name in world.objects(restriction, OWL.onProperty):
                for thing in _members(world, restriction):
                    for value in world.objects(thing, name):
                        if classes.issubset(world.objects(value, RDF.type)):
                            yield thing, "{} has {} as its {}, of which its class allows none.", (value, name)


def _of_functional_properties(world: Statements) -> Iterator[_Finding]:
    aliases = _aliases(world)
    for name in _members(world, OWL.FunctionalProperty):
        values_of: dict[Term, list[Term]] = {}
        for thing, _, value in world.match(None, name, None):
            values_of.setdefault(thing, []).append(value)
        for thing, values in values_of.items():
            if len(values) > 1 and not aliases.get(values[0], set()).issuperset(values):
                gaps = ", ".join(["{}"] * len(values))
                yield thing, f"{{}} has {len(values)} values of the functional {{}}: {gaps}.", (name, *sorted(values))


def _members(world: Statements, name: Term) -> list[Term]:
    return [thing for thing, _, _ in world.match(None, RDF.type, name)]


def _pairs(world: Statements, predicate: Term, group_class: Term | None = None) -> set[tuple[Term, Term]]:
    """Return the pairs that a symmetric predicate relates, and every two members of each group, each pair once."""
    pairs = {(min(one, other), max(one, other)) for one, _, other in world.match(None, predicate, None)}
    for group in _members(world, group_class) if group_class else ():
        pairs |= _pairs_in_lists(world, OWL.members, group)
    return pairs


def _pairs_in_lists(world: Statements, predicate: Term, owner: Term | None = None) -> set[tuple[Term, Term]]:
    pairs: set[tuple[Term, Term]] = set()
    for _, _, cell in world.match(owner, predicate, None):
        items: dict[Term, Collection[Term]] = {}  # under owl:sameAs, an item has several names
        while cell not in items and (firsts := world.objects(cell, RDF.first)):
            items[cell] = firsts
            cell = min(world.objects(cell, RDF.rest), default=RDF.nil)
        pairs.update((min(pair), max(pair)) for two in combinations(items.values(), 2) for pair in product(*two))
    return pairs


def _aliases(world: Statements) -> dict[Term, set[Term]]:
    """Return, for each name that `owl:sameAs` links to another, all the names of that thing."""
    groups: dict[Term, set[Term]] = {}
    for one, _, other in world.match(None, OWL.sameAs, None):
        smaller, larger = sorted((groups.setdefault(one, {one}), groups.setdefault(other, {other})), key=len)
        if smaller is not larger:
            larger |= smaller
            groups.update(dict.fromkeys(smaller, larger))
    return groups


def _name(world: Statements, term: Term, prefixes: Mapping[str, str]) -> str:
    """Return a term's short name. An unnamed complement is called by the class that it excludes."""
    if is_blank(term) and (excluded := world.objects(term, OWL.complementOf)):
        return f"[not {shorten(min(excluded), prefixes)}]"
    return shorten(term, prefixes)
