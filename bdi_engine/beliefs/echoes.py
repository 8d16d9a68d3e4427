"""Reports that the agent's own effects have replaced. To hear one again is no news."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.beliefs.ledger import Ledger
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


class Disagreement(NamedTuple):
    source: str
    statement: Triple  # what the source still says
    instead: tuple[Term, ...]  # the values that hold, if the property is functional


class Echoes:
    def __init__(self, record: Record, ledger: Ledger) -> None:
        self._record = record
        self._ledger = ledger

    def overridden_at(self, statement: Triple, time: datetime, functional: Collection[Term]) -> datetime | None:
        """When effects replaced this statement, if it is still the last that the world reported."""
        subject, predicate, value = statement
        supports = self._ledger.supports(statement)
        stale = [b for b in supports if statement in b.overridden and b.until.get(statement, NEVER) > time]
        if not stale:
            return self._record.now if predicate in functional and self._may_repeat_the_erased(statement) else None
        if predicate in functional:
            known = self._ledger.values(subject, predicate)
            reports = [(other, b) for other in known for b in known[other] if b.state.origin == "load"]
            standing = [
                (b.rank, other == value) for other, b in reports if b.reports((subject, predicate, other), time)
            ]
            if standing and not max(standing)[1]:
                return None
        # A source that has overruled the agent since then made the statement true again.
        if any(b.state.origin == "load" and b.valid(statement, self._record.now) for b in supports):
            return None
        return min(belief.overridden[statement] for belief in stale)

    def note_erased_report(self, subject: Term, predicate: Term) -> None:
        """The value that the agent replaced is no longer known, so the next that is reported may be that one."""
        self._record.index.add((ENG.erasedReports, predicate, subject))

    def note_reports(self, statements: Iterable[Triple]) -> None:
        index = self._record.index
        for subject, predicate, _ in statements if any(index.match(ENG.erasedReports, None, None)) else ():
            index.remove((ENG.erasedReports, predicate, subject))

    def _may_repeat_the_erased(self, statement: Triple) -> bool:
        subject, predicate, _ = statement
        world = self._record.world
        if (ENG.erasedReports, predicate, subject) not in self._record.index or statement in world:
            return False
        return bool(world.objects(subject, predicate))

    def note_override(self, belief: Belief) -> None:
        self._record.index.add((belief.iri, ENG.overriddenIn, belief.state.source_key))

    def note_echo(self, belief: Belief) -> None:
        self._record.index.remove((belief.iri, ENG.overriddenIn, belief.state.source_key))
        self._record.index.add((belief.iri, ENG.echoedBy, belief.state.source_key))

    def note_whole_reload(self, source_key: Term) -> None:
        """Whatever a whole file still reports after the agent replaced it is now a disagreement."""
        for iri in list(self._record.index.subjects(ENG.overriddenIn, source_key)):
            self._record.index.remove((iri, ENG.overriddenIn, source_key))
            self._record.index.add((iri, ENG.echoedBy, source_key))

    def note_ending(self, belief: Belief) -> None:
        if belief.overridden and belief.until.keys() >= belief.overridden.keys():
            self.note_forgetting(belief)

    def note_forgetting(self, belief: Belief) -> None:
        for mark in (ENG.overriddenIn, ENG.echoedBy):
            self._record.index.replace(belief.iri, mark)

    def disagreements(self, functional: Collection[Term]) -> Iterator[Disagreement]:
        world, now = self._record.world, self._record.now
        for iri, _, _ in self._record.index.match(None, ENG.echoedBy, None):
            belief = self._ledger.belief(iri)
            for statement in belief.overridden:
                if belief.reports(statement, now) and statement not in world:
                    instead = tuple(world.objects(*statement[:2])) if statement[1] in functional else ()
                    yield Disagreement(belief.state.source, belief.as_given(statement), instead)
