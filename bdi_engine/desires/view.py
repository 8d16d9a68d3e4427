"""What patterns see: the world, and four properties of the agent's own desires."""

from collections.abc import Collection, Iterable, Iterator

from bdi_engine.definition.language import DESIRE_PROPERTIES
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DesireRow
from bdi_engine.rdf.graph import Layer, Statements
from bdi_engine.rdf.terms import Term, Triple, literal, text_of, time_literal
from bdi_engine.record.vocabulary import ENG


class WorldAndDesires(Layer):
    """The world, with the `DESIRE_PROPERTIES` answered from the record."""

    def __init__(self, world: Statements, journal: Journal) -> None:
        self._world, self._journal = world, journal

    def peel(self, predicates: Collection[Term]) -> tuple[Statements, Iterable[Triple]] | None:
        return None if any(name in DESIRE_PROPERTIES for name in predicates) else (self._world, ())

    def objects(self, subject: Term, predicate: Term) -> Collection[Term]:
        if predicate in DESIRE_PROPERTIES:
            return [value for _, _, value in self.match(subject, predicate, None)]
        return self._world.objects(subject, predicate)

    def match(self, subject: Term | None, predicate: Term | None, value: Term | None) -> Iterator[Triple]:
        if predicate is None or predicate not in DESIRE_PROPERTIES:
            return self._world.match(subject, predicate, value)
        if predicate == ENG.about:
            known = {"desire": subject} if subject else {"thing": value} if value else {}
            pairs = ((row.desire, row.thing) for row in self._journal.desire_things.where(**known))
        else:
            pairs = ((row.iri, _value(row, predicate)) for row in self._candidates(subject, predicate, value))
        return ((desire, predicate, found) for desire, found in pairs if value in (None, found))

    def _candidates(self, subject: Term | None, predicate: Term, value: Term | None) -> Iterable[DesireRow]:
        desires = self._journal.desires
        if subject:
            return filter(None, [desires.get(subject)])
        if not value or predicate == ENG.since:
            return desires
        return desires.where(goal=value) if predicate == ENG.goal else desires.where(status=text_of(value))


def _value(row: DesireRow, predicate: Term) -> Term:
    if predicate == ENG.goal:
        return row.goal
    return literal(row.status) if predicate == ENG.status else time_literal(row.since)
