"""What patterns see: the world, and four properties of the agent's own desires."""

from collections.abc import Collection, Iterator

from bdi_engine.rdf.graph import Statements
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.vocabulary import ENG

# As patterns name them, and as the record stores them. No loaded file can speak for these.
DESIRE_PROPERTIES = {ENG.goal: ENG.goal, ENG.about: ENG.isFor, ENG.status: ENG.status, ENG.since: ENG.since}


class WorldAndDesires:
    """The world, with the `DESIRE_PROPERTIES` answered from the record."""

    def __init__(self, world: Statements, record: Statements) -> None:
        self._world = world
        self._record = record

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        if predicate in DESIRE_PROPERTIES:
            return self._record.objects(subject, DESIRE_PROPERTIES[predicate])
        return self._world.objects(subject, predicate)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if predicate is None or predicate not in DESIRE_PROPERTIES:
            return self._world.match(subject, predicate, value)
        return ((s, predicate, o) for s, _, o in self._record.match(subject, DESIRE_PROPERTIES[predicate], value))
