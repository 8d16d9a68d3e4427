"""One load against the same source's other loads: which statements begin, and which end."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime

from bdi_engine.beliefs.belief import NEVER, Belief
from bdi_engine.beliefs.ledger import Ledger
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.beliefs.timeline import Load, Stance, Stretch, stretches
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import ENG


class Revision:
    """Works out the changes, and writes nothing."""

    def __init__(
        self, record: Record, ledger: Ledger, source: Source, load: Load, report: Report, functional: Collection[Term]
    ) -> None:
        self._record, self._ledger, self._functional = record, ledger, functional
        self.source, self.load, self.report = source, load, report
        self._later: list[tuple[Load, Report | None]] = []
        self._earlier: dict[Triple, list[Belief]] = defaultdict(list)  # reported from this load's start onwards
        self.cuts: list[tuple[Belief, Triple, datetime]] = []
        self.beginnings: list[tuple[Triple, Stretch]] = []
        for belief, statement in self._concerned():
            if belief.until.get(statement, NEVER) > max(belief.start, load.start):
                self._earlier[statement].append(belief)

    def reporter(self, statement: Triple) -> Belief | None:
        """The source's belief in a statement, at the time from which this load is valid."""
        reporting = [b for b in self._earlier.get(statement, ()) if b.reports(statement, self.load.start)]
        return max(reporting, key=lambda belief: belief.until.get(statement, NEVER), default=None)

    def owner_and_form(self, statement: Triple) -> tuple[Term, Term | None]:
        if statement in self.report.owners:
            return self.report.owners[statement], self.report.given.get(statement)
        belief = self._earlier[statement][0]
        return belief.about, belief.given.get(statement)

    def work_out(self) -> None:
        report, earlier = self.report, self._earlier
        open_ended = not (self._later or self.source.expires or self.load.until != NEVER)
        fresh = Stretch(*self.load)
        for statement in {**report.owners, **earlier} if earlier else report.owners:
            if statement not in earlier and not self._later:
                self.beginnings.append((statement, fresh))
                continue
            stance, reporter = report.stance(statement, self._functional), self.reporter(statement)
            if stance is Stance.SAYS and reporter and reporter.given.get(statement) != report.given.get(statement):
                stance = Stance.SAYS_ANEW
            unchanged = open_ended and reporter if stance is Stance.SAYS else not reporter and stance is Stance.DENIES
            if stance is not Stance.SILENT and not unchanged:
                self._reconcile(statement, stance, reporter)

    def _reconcile(self, statement: Triple, stance: Stance, reporter: Belief | None) -> None:
        running = Stretch(reporter.state, reporter.start, NEVER) if reporter else None
        stances = [(self.load, stance), *((load, self._stance(statement, load, said)) for load, said in self._later)]
        wanted = {(stretch.state, stretch.start): stretch for stretch in stretches(running, stances)}
        missing = dict(wanted)
        for belief in self._earlier.get(statement, ()):
            key, until = (belief.state, belief.start), belief.until.get(statement, NEVER)
            end = wanted[key].end if key in wanted else belief.start
            if end < until:
                self.cuts.append((belief, statement, end))
            if end <= until:
                missing.pop(key, None)
        self.beginnings += [(statement, stretch) for stretch in missing.values()]

    def _stance(self, statement: Triple, load: Load, appended: Report | None) -> Stance:
        if appended:
            return appended.stance(statement, self._functional)
        said = any(belief.reports(statement, load.start) for belief in self._earlier.get(statement, ()))
        return Stance.SAYS if said else Stance.DENIES

    def _concerned(self) -> Iterator[tuple[Belief, Triple]]:
        ledger, source, start = self._ledger, self.source, self.load.start
        if source.has_load_after(start) or (source.expires and start < self._record.now):
            beliefs = self._history()
        elif self.report.snapshot:
            beliefs = ledger.live_from(source.key) if source.loads else []
        else:
            beliefs = []
            for (subject, predicate), said in self.report.values.items() if source.loads else ():
                for value in ledger.values(subject, predicate) if predicate in self._functional else said:
                    statement = (subject, predicate, value)
                    yield from ((b, statement) for b in ledger.supports(statement) if b.state.source_key == source.key)
        yield from ((belief, statement) for belief in beliefs for statement in belief.statements)

    def _history(self) -> list[Belief]:
        """Every belief that the source ever brought. Only a load into the past reads so much."""
        beliefs = self._ledger.live_from(self.source.key) if self.source.forgotten_at else []
        for load in Sources(self._record, self._ledger).loads(self.source.name, after=self.source.forgotten_at):
            brought = [self._ledger.belief(iri) for iri in self._ledger.generated_for(load.state.iri)]
            beliefs += brought
            if load.start > self.load.start:
                repeated = [tuple(triple) for triple in self._record.data(load.state.iri, ENG.repeated) or ()]
                said = dict.fromkeys([*repeated, *(s for belief in brought for s in belief.statements)], "")
                self._later.append((load, None if load.state.snapshot else Report(said, snapshot=False)))
        return list(dict.fromkeys(beliefs))
