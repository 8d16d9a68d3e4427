"""The record's derived properties, such as inverses. A graph *shows* these as well as what it stores.

Writing is the cost, so each fact is stored once. `VIEWS` gives the routes by which every other property is found.
Queries, export and the shape checker all read this one table. A route stays within one graph.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, product
from typing import NamedTuple, TypeAlias

import pyoxigraph as ox

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.oxigraph import graph_in
from bdi_engine.rdf.terms import RDF, Term, Triple, local_name
from bdi_engine.record.vocabulary import BDI, DEFINITION, ENG, RECORD

Pair: TypeAlias = tuple[Term, Term]  # a subject and a value


class Step(NamedTuple):
    """One property of a route, followed forwards or backwards."""

    predicate: Term
    backwards: bool = False


class Route(NamedTuple):
    """A way from a subject to a value, which may ask for a class at either end."""

    steps: tuple[Step, ...]
    subject_class: Term | None = None
    value_class: Term | None = None

    def reverse(self) -> "Route":
        steps = tuple(Step(predicate, not backwards) for predicate, backwards in reversed(self.steps))
        return Route(steps, self.value_class, self.subject_class)


_STATES = (BDI.Belief, BDI.Desire, BDI.Intention)
_PROCESSES = (BDI.BeliefProcess, BDI.DesireProcess, BDI.IntentionProcess, BDI.Planning)
# bdi:Belief: (bdi:isBeliefOf, bdi:hasBelief)
_OWNED = {kind: (BDI[f"is{local_name(kind)}Of"], BDI[f"has{local_name(kind)}"]) for kind in _STATES + _PROCESSES}

# The engine stores the first of each pair, if either.
INVERSES: dict[Term, Term] = {
    BDI.addresses: BDI.isAddressedBy,
    BDI.defines: BDI.isDefinedBy,
    BDI.fulfills: BDI.isFulfilledBy,
    BDI.hasPart: BDI.isPartOf,
    BDI.hasValidity: BDI.isTemporalValidityOf,
    BDI.isAffectedBy: BDI.affects,
    BDI.isCognisedBy: BDI.cognises,
    BDI.isComponentOf: BDI.hasComponent,
    BDI.isExecutedBy: BDI.executes,
    BDI.isGeneratedBy: BDI.generates,
    BDI.isJustifiedBy: BDI.justifies,
    BDI.isMentalProcessOf: BDI.hasMentalProcess,
    BDI.isMentalStateOf: BDI.hasMentalState,
    BDI.isModifiedBy: BDI.modifies,
    BDI.isMotivatedBy: BDI.motivates,
    BDI.isPerceivedBy: BDI.perceives,
    BDI.isProcessedBy: BDI.processes,
    BDI.isSupportedBy: BDI.supports,
    BDI.isSuppressedBy: BDI.suppresses,
    BDI.isTriggeredBy: BDI.triggers,
    BDI.precedes: BDI.follows,
    BDI.reasonsUpon: BDI.isReasonedUponBy,
    BDI.refersTo: BDI.isReferredBy,
    BDI.satisfies: BDI.isSatisfiedBy,
    BDI.specifies: BDI.isSpecifiedBy,
    **dict(_OWNED.values()),
}


def _via(*predicates: Term, subject_class: Term | None = None, value_class: Term | None = None) -> list[Route]:
    """A chain of properties. Other tools' documents may spell any link by its inverse."""
    spellings = [[Step(p), Step(INVERSES[p], True)] if p in INVERSES else [Step(p)] for p in predicates]
    return [Route(steps, subject_class, value_class) for steps in product(*spellings)]


def _any(*predicates: Term) -> list[Route]:
    return [route for predicate in predicates for route in _via(predicate)]


def _table() -> dict[Term, tuple[Route, ...]]:
    state_of = _any(BDI.isMentalStateOf) + _via(BDI.isGeneratedBy, BDI.isProcessedBy)
    process_of = _any(BDI.isMentalProcessOf, BDI.isProcessedBy)
    any_state_of = state_of + _any(*(_OWNED[kind][0] for kind in _STATES))
    any_process_of = process_of + _any(*(_OWNED[kind][0] for kind in _PROCESSES))
    derived = {
        BDI.atTime: _via(BDI.hasValidity),
        BDI.isAffectedBy: _any(BDI.isGeneratedBy, BDI.isModifiedBy, BDI.isSuppressedBy),
        BDI.isJustifiedBy: _via(BDI.isGeneratedBy, BDI.isJustifiedBy),
        BDI.refersTo: _via(BDI.isGeneratedBy, BDI.isTriggeredBy, value_class=BDI.WorldState),
        BDI.isMentalStateOf: any_state_of,
        BDI.isMentalProcessOf: any_process_of,
        BDI.isCognisedBy: any_state_of + any_process_of,
        ENG.about: _via(ENG.isFor),
        ENG.startsAt: _via(BDI.hasStartTime, BDI.time),
        ENG.endsAt: _via(BDI.hasEndTime, BDI.time),
    }
    for kind, (owner, _) in _OWNED.items():
        derived[owner] = [route._replace(subject_class=kind) for route in (state_of if kind in _STATES else process_of)]
    table = {p: tuple(dict.fromkeys(_via(p) + derived.get(p, []))) for p in (*derived, *INVERSES)}
    return table | {inverse: tuple(route.reverse() for route in table[p]) for p, inverse in INVERSES.items()}


VIEWS = _table()
LINKS = frozenset(step.predicate for ways in VIEWS.values() for route in ways for step in route.steps)

# The properties whose values a route reads further, and those whose values it needs the class of.
_FORWARDS = [route for ways in VIEWS.values() for route in ways if not any(step.backwards for step in route.steps)]
PASSED_THROUGH = frozenset(step.predicate for route in _FORWARDS for step in route.steps[:-1])
CLASS_MATTERS = frozenset(route.steps[-1].predicate for route in _FORWARDS if route.value_class)

NEVER_STORED = frozenset(INVERSES.values()).union(
    (BDI.isAffectedBy, BDI.isCognisedBy, BDI.isMentalProcessOf, BDI.isMentalStateOf, ENG.startsAt, ENG.endsAt),
    (owner for owner, _ in _OWNED.values()),
)


def stated(predicate: Term) -> Route:
    """Return the route of a property that is simply stored."""
    return Route((Step(predicate),))


def routes(predicate: Term) -> tuple[Route, ...]:
    """Every way in which a property can hold, that of being stated among them."""
    return VIEWS.get(predicate) or (stated(predicate),)


def follow(graph: Statements, subject: Term, route: Route) -> Iterator[Term]:
    """The values that a route leads to. One may come more than once."""
    if route.subject_class and route.subject_class not in graph.objects(subject, RDF.type):
        return iter(())
    nodes: Iterable[Term] = (subject,)
    for step in route.steps:
        nodes = _take(graph, nodes, step)
    if route.value_class:
        return (node for node in nodes if route.value_class in graph.objects(node, RDF.type))
    return iter(nodes)


def _take(graph: Statements, nodes: Iterable[Term], step: Step) -> Iterator[Term]:
    for node in nodes:
        if step.backwards:
            yield from (subject for subject, _, _ in graph.match(None, step.predicate, node))
        else:
            yield from graph.objects(node, step.predicate)


def shown_about(graph: Statements, subject: Term) -> Iterator[Triple]:
    """What a graph shows of one subject. A statement may come more than once."""
    yield from graph.match(subject, None, None)
    for predicate, ways in VIEWS.items():
        yield from ((subject, predicate, value) for route in ways for value in follow(graph, subject, route))


def shown(graph: Statements) -> Iterator[Triple]:
    """All that a graph states and shows, each statement once."""
    yield from graph.match(None, None, None)
    yield from derived(chain.from_iterable(graph.match(None, link, None) for link in (*sorted(LINKS), RDF.type)))


def derived(stated: Iterable[Triple], starts: Container[Term] | None = None) -> Iterator[Triple]:
    """Yield what these statements show and do not state, each once.

    With `starts`, yield only what routes from those nodes show, and its inverse.
    """
    links: dict[Term, list[Pair]] = {predicate: [] for predicate in (*LINKS, RDF.type)}
    for subject, predicate, value in stated:
        if predicate in links:
            links[predicate].append((subject, value))

    @cache
    def members(kind: Term) -> set[Term]:
        return {node for node, its_kind in links[RDF.type] if its_kind == kind}

    @cache
    def joined(steps: tuple[Step, ...]) -> Sequence[Pair]:
        if len(steps) == 1:
            pairs = links[steps[0].predicate]
            return [(value, subject) for subject, value in pairs] if steps[0].backwards else pairs
        ends: dict[Term, list[Term]] = {}
        for middle, end in joined(steps[1:]) if joined(steps[:1]) else ():
            ends.setdefault(middle, []).append(end)
        return [(start, end) for start, middle in joined(steps[:1]) for end in ends.get(middle, ())]

    def along(route: Route) -> Sequence[Pair]:
        pairs = joined(route.steps)
        for place, kind in enumerate((route.subject_class, route.value_class)):
            if kind:
                fitting = members(kind)
                pairs = [pair for pair in pairs if pair[place] in fitting]
        return pairs

    inverses = set(INVERSES.values())
    for predicate in (predicate for predicate in VIEWS if predicate not in inverses):
        pairs = dict.fromkeys(chain.from_iterable(map(along, VIEWS[predicate])))
        if starts is not None:
            pairs = {pair: None for pair in pairs if pair[0] in starts}
        known = set(links[predicate])  # below, a literal cannot be a subject
        yield from [(s, predicate, o) for s, o in pairs if s[0] != '"' and (s, o) not in known]
        if inverse := INVERSES.get(predicate):
            known = set(links[inverse])
            yield from [(o, inverse, s) for s, o in pairs if o[0] != '"' and (o, s) not in known]


def shown_record(store: ox.Store) -> Iterator[Triple]:
    """The committed record and the definition, with all that they show. The two have no statement in common."""
    for name in (DEFINITION, RECORD):
        yield from shown(graph_in(store, name))
