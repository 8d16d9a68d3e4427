"""The part of the ontology that a text calls for: a bounded choice of classes, properties and known things.

Few worlds declare all their terms. So the agent file's patterns and shapes count too, and a sample of each property's
statements shows what its values are like.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.comprehension.mentions import Mentions, is_reserved, label_of, name_stems, stems
from bdi_engine.definition.model import Definition
from bdi_engine.definition.shape_graph import Shapes
from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.sparql.tree import Atom, walk
from bdi_engine.rdf.terms import OWL, RDF, RDFS, SH, XSD, Term, Triple, datatype_of, is_iri, is_literal, text_of

MOST_CLASSES, MOST_PROPERTIES, MOST_THINGS = 20, 30, 30
THING = OWL.Thing  # the datatype of a property that leads to things

_MOST_DECLARED = 5000  # of each kind of term
_SAMPLE = 24
_MOST_CHOICES = 12
_CLASSES = (OWL.Class, RDFS.Class)
_PROPERTIES = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.FunctionalProperty)
_OF_ANY_THING = (THING, OWL.NamedIndividual, RDFS.Resource)
_ALWAYS = (RDFS.label, RDFS.comment)


@dataclass(frozen=True)
class Property:
    """What a model is told of a property: what it applies to, and which values it takes."""

    datatype: Term | None  # None: nothing shows what it takes
    domains: tuple[Term, ...]
    ranges: tuple[Term, ...]  # classes
    choices: tuple[Term, ...]
    is_functional: bool


@dataclass(frozen=True)
class Vocabulary:
    """The classes, properties and known things that a model may use for one text."""

    classes: tuple[Term, ...]
    properties: dict[Term, Property]
    things: dict[Term, str]  # with the words by which the text mentions each
    notes: dict[Term, str]  # labels and comments
    kinds: dict[Term, tuple[Term, ...]]  # of things, their classes; of classes, the next wider ones
    prefixes: dict[str, str]


def vocabulary_for(text: str, beliefs: Beliefs, definition: Definition | None) -> Vocabulary:
    return _VocabularyChooser(beliefs, definition).choose(text)


def wider_classes(world: Statements, classes: Iterable[Term]) -> set[Term]:
    """Return these classes with all their superclasses and equivalent classes."""
    found = list(dict.fromkeys(classes))
    for name in found:
        above = (*world.objects(name, RDFS.subClassOf), *world.objects(name, OWL.equivalentClass))
        found += [other for other in above if other not in found]
    return set(found)


def is_vocabulary(beliefs: Beliefs, term: Term) -> bool:
    """Return whether a term is a class, a property, or part of the agent or its record. No text may describe those."""
    world, record = beliefs.world, beliefs.record
    return (
        is_reserved(term)
        or record.owns(term)
        or record.definition.has_subject(term)
        or term in beliefs.predicates()
        or any(is_reserved(kind) and kind not in _OF_ANY_THING for kind in world.objects(term, RDF.type))
        or any(world.objects(term, axiom) for axiom in (RDFS.subClassOf, RDFS.domain, RDFS.range))
        or any(any(world.match(None, link, term)) for link in (RDF.type, RDFS.subClassOf))
    )


class _VocabularyChooser:
    """Ranks the world's classes and properties by how well they fit a text."""

    def __init__(self, beliefs: Beliefs, definition: Definition | None) -> None:
        self._beliefs, self._world = beliefs, beliefs.world
        self._shapes = Shapes(definition.shapes if definition else (), {})
        self._written: dict[Term, list[Term]] = defaultdict(list)  # the values in the agent's patterns, by property
        for atom in _atoms(definition) if definition else ():
            if isinstance(atom.predicate, str) and is_iri(atom.predicate):
                self._written[atom.predicate] += [atom.value] if atom.value[0] in '<"' else []
        for _, predicate, value in self._shapes.triples:
            if is_iri(value) and predicate in (SH.path, SH.targetClass, SH["class"]):
                self._written[value if predicate == SH.path else RDF.type] += [value] * (predicate != SH.path)

    def choose(self, text: str) -> Vocabulary:
        world, words = self._world, stems(text)
        found = Mentions(self._beliefs.record).within(text)
        terms = (thing for thing in found if thing not in self._written and not is_vocabulary(self._beliefs, thing))
        things = {thing: found[thing] for thing in islice(terms, MOST_THINGS)}
        named = [thing for thing, name in things.items() if not (name.islower() and name.replace(" ", "").isalpha())]
        said = [triple for thing in named or things for triple in islice(world.match(thing, None, None), 4 * _SAMPLE)]
        in_use = {value if predicate == RDF.type else predicate for _, predicate, value in said}
        in_use |= {*self._written, *self._written[RDF.type]}

        def weight(term: Term) -> float:
            name = name_stems(world, term)
            shared = len(name & words)
            return (shared and shared**3 / len(name) ** 2 + 2 * (name <= words)) + 1.5 * (term in in_use)

        names = {*self._beliefs.predicates(), *self._written, *self._declared(_PROPERTIES, RDFS.domain, RDFS.range)}
        classes = {*self._declared(_CLASSES, RDFS.subClassOf), *self._written[RDF.type]}
        classes |= {kind for _, p, kind in said if p == RDF.type} | {t for t in found if self._members(t)}
        fitting = wider_classes(world, (kind for kind in _best(classes, weight, MOST_CLASSES) if weight(kind)))
        members = (member for kind in fitting for member in self._members(kind))
        in_use |= {
            predicate for member in members for _, predicate, _ in islice(world.match(member, None, None), _SAMPLE)
        }
        in_use |= {name for kind in fitting for name in islice(world.subjects(RDFS.domain, kind), _MOST_DECLARED)}
        samples = {name: self._sample(name) for name in _best(names, weight, MOST_PROPERTIES)}
        properties = {name: self._property(name, sample) for name, sample in samples.items()}
        ends = (end for sample in samples.values() for triple in sample for end in triple[::2] if is_iri(end))
        near = {kind for end in ends for kind in world.objects(end, RDF.type)}
        near |= {kind for known in properties.values() for kind in (*known.domains, *known.ranges)}
        chosen = _best(classes | near, lambda kind: weight(kind) + (kind in near), MOST_CLASSES)
        choices = {value for known in properties.values() for value in known.choices}
        things = {thing: name for thing, name in things.items() if thing not in {*chosen, *choices}}
        return Vocabulary(
            classes=tuple(sorted(chosen)),
            properties={**dict(sorted(properties.items())), **dict.fromkeys(_ALWAYS, _TEXT)},
            things=things,
            notes={term: self._note(term, term not in things) for term in (*chosen, *properties, *things)},
            kinds={
                term: self._narrowest(world.objects(term, link))
                for terms, link in ((things, RDF.type), (chosen, RDFS.subClassOf))
                for term in terms
            },
            prefixes=self._beliefs.record.prefixes(),
        )

    def _declared(self, kinds: tuple[Term, ...], *axioms: Term) -> Iterator[Term]:
        for predicate, value in (*((RDF.type, kind) for kind in kinds), *((axiom, None) for axiom in axioms)):
            yield from (term for term, _, _ in islice(self._world.match(None, predicate, value), _MOST_DECLARED))

    def _narrowest(self, classes: Collection[Term]) -> tuple[Term, ...]:
        wider = {above for kind in classes for above in self._world.objects(kind, RDFS.subClassOf)}
        return tuple(sorted(filter(_is_own, classes), key=lambda kind: (kind in wider, kind))[:3])

    def _members(self, kind: Term) -> list[Term]:
        return list(islice(self._world.subjects(RDF.type, kind), 3))

    def _sample(self, name: Term) -> list[Triple]:
        return list(islice(self._world.match(None, name, None), _SAMPLE))

    def _property(self, name: Term, sample: list[Triple]) -> Property:
        world, shapes = self._world, self._shapes
        constraints = shapes.subjects(SH.path, name)
        ranges = [*world.objects(name, RDFS.range)]
        ranges += [
            value for shape in constraints for p in (SH.datatype, SH["class"]) for value in shapes.values(shape, p)
        ]
        allowed = [
            item for shape in constraints for head in shapes.values(shape, SH["in"]) for item in shapes.items(head)
        ]
        values = [*allowed, *self._written.get(name, ()), *(self._beliefs.as_given(triple)[2] for triple in sample)]
        datatypes = Counter(datatype_of(value) if is_literal(value) else THING for value in values)
        datatype = max(sorted(datatypes), key=datatypes.__getitem__, default=None)
        if datatype == XSD.integer:  # whole numbers so far do not show that there can be no others
            datatype = XSD.decimal
        if declared := [kind for kind in ranges if kind in XSD]:
            datatype = min(declared)
        elif any(map(_is_own, ranges)) or OWL.ObjectProperty in world.objects(name, RDF.type):
            datatype = THING
        elif datatype == RDF.langString or (not datatype and RDFS.Literal in ranges):
            datatype = XSD.string
        # A value that many statements share and of which nothing is said, such as ex:Open, is one of a few.
        shared = [v for v, count in Counter(values).items() if count > 1 and is_iri(v) and not world.has_subject(v)]
        written = [value for value in self._written.get(name, ()) if datatype in (THING, XSD.string)]
        return Property(
            datatype,
            domains=tuple(sorted(filter(_is_own, world.objects(name, RDFS.domain)))[:3]),
            ranges=tuple(sorted(set(filter(_is_own, ranges)))[:3]),
            choices=tuple(dict.fromkeys(allowed or [*sorted(written), *sorted(shared)]))[:_MOST_CHOICES],
            is_functional=name in self._beliefs.current.functional,
        )

    def _note(self, term: Term, with_comment: bool) -> str:
        comments = sorted(filter(is_literal, self._world.objects(term, RDFS.comment)))[:with_comment]
        return ": ".join(filter(None, [label_of(self._world, term), *map(text_of, comments)]))


_TEXT = Property(XSD.string, (), (), (), is_functional=False)


def _is_own(term: Term) -> bool:
    return is_iri(term) and not is_reserved(term)


def _best(terms: Iterable[Term], weight: Callable[[Term], float], most: int) -> list[Term]:
    return sorted(filter(_is_own, terms), key=lambda term: (-weight(term), term))[:most]


def _atoms(definition: Definition) -> Iterator[Atom]:
    goals = definition.goals.values()
    plans = [plan for goal in goals for plan in goal.plans]
    tasks = [task for plan in plans for task in plan.tasks_and_undos]
    patterns = [pattern for goal in goals for pattern in (goal.when, goal.achieved, *goal.show)]
    patterns += [*(plan.context for plan in plans), *(rule.when for rule in definition.rules)]
    patterns += [pattern for task in tasks for pattern in (task.wait_for, task.requires)]
    yield from (node for pattern in patterns if pattern for node in walk(pattern.tree) if isinstance(node, Atom))
    yield from (atom for task in tasks if task.asserts for atom in task.asserts.atoms)
