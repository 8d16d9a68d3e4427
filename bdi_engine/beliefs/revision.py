"""Compares one load with the same source's other loads, to find which statements begin and which end."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import chain

from bdi_engine.beliefs.belief import NEVER, Belief, State
from bdi_engine.beliefs.belief_base import BeliefBase
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.beliefs.timeline import Load, Stance, Stretch, stretches
from bdi_engine.journal.node_names import number_of
from bdi_engine.rdf.terms import Term, Triple
from bdi_engine.record.record import Record


class Revision:
    """The changes that one load makes. `work_out` fills `cuts` and `beginnings`, and nothing is written."""

    def __init__(
        self,
        record: Record,
        belief_base: BeliefBase,
        source: Source,
        load: Load,
        report: Report,
        functional: Collection[Term],
    ) -> None:
        self._record, self._belief_base, self._functional = record, belief_base, functional
        self.source, self.load, self.report = source, load, report
        self._later: list[tuple[Load, Report]] = []
        self._earlier: dict[Triple, list[Belief]] = defaultdict(list)  # reported from this load's start onwards
        self._repeated: dict[Term, Belief] = {}  # by thing: a belief that a whole file says again just as it is
        self.cuts: list[tuple[Belief, Triple, datetime]] = []
        self.beginnings: list[tuple[Triple, Stretch]] = []
        for belief, statement in self._concerned():
            if belief.until.get(statement, NEVER) > max(belief.start, load.start):
                self._earlier[statement].append(belief)
        for statement in list(self._earlier) if self._repeated else ():
            self._compare_in_full(statement)

    def _compare_in_full(self, statement: Triple) -> None:
        """Stop treating the belief of a statement's thing as a whole that is repeated."""
        if belief := self._repeated.pop(self.report.owners.get(statement, ""), None):
            for each in belief.statements:
                self._earlier[each].insert(0, belief)

    def reporter(self, statement: Triple) -> Belief | None:
        """Return the source's belief in a statement at the time from which this load is valid, if any."""
        if self._repeated and (belief := self._repeated.get(self.report.owners.get(statement, ""))):
            return belief
        reporting = [b for b in self._earlier.get(statement, ()) if b.reports(statement, self.load.start)]
        return max(reporting, key=lambda belief: belief.until.get(statement, NEVER), default=None)

    def is_news(self, statement: Triple) -> bool:
        return not ((self._repeated or statement in self._earlier) and self.reporter(statement))

    def owner(self, statement: Triple) -> Term:
        """Return the thing whose belief a statement belongs in."""
        return self.report.owners.get(statement) or self._earlier[statement][0].about

    def extended(self, statement: Triple, stretch: Stretch) -> Belief | None:
        """Return the belief that a stretch takes over from, if the stretch only gives it a later end."""
        earlier = self._earlier.get(statement, ())
        return next((b for b in earlier if (b.state, b.start) == (stretch.state, stretch.start)), None)

    @property
    def is_all_news(self) -> bool:
        """Whether the source has said nothing else that bears on this load, and the load has no end."""
        return not (self._earlier or self._repeated or self._later) and self.load.until == NEVER

    def work_out(self) -> None:
        report, earlier, expires = self.report, self._earlier, self.load.until != NEVER
        fresh = Stretch(*self.load)
        for statement in report.anew:
            self._compare_in_full(statement)
        said = (
            statement for owner, group in report.groups.items() if owner not in self._repeated for statement in group
        )
        for statement in dict.fromkeys(chain(said, earlier)):
            form = report.given.get(statement)
            if statement not in earlier and not self._later:
                self.beginnings.append((statement, fresh._replace(form=form) if form else fresh))
                continue
            stance, reporter = report.stance(statement, self._functional, expires=expires), self.reporter(statement)
            if stance is Stance.SAYS and reporter and not self._later:
                unchanged = (reporter.until.get(statement, NEVER), reporter.given.get(statement)) == (fresh.end, form)
            else:
                unchanged = stance is Stance.SILENT or (stance is Stance.DENIES and not reporter)
            if not unchanged:
                self._reconcile(statement, stance, reporter)

    def _reconcile(self, statement: Triple, stance: Stance, reporter: Belief | None) -> None:
        running = Stretch(reporter.state, reporter.start, NEVER, reporter.given.get(statement)) if reporter else None
        later = (self._stance(statement, load, said) for load, said in self._later)
        stances = [(self.load, stance, self.report.given.get(statement)), *later]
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

    def _stance(self, statement: Triple, load: Load, said: Report) -> tuple[Load, Stance, Term | None]:
        """Return what a later load said of a statement.

        Of a whole file, that is whatever the source was reporting once the file had arrived.
        """
        if not said.snapshot:
            stance = said.stance(statement, self._functional, expires=load.until != NEVER)
        else:
            stance = Stance.SAYS_ANEW if statement in said.anew else Stance.SAYS
        if stance in (Stance.SILENT, Stance.DENIES):
            return load, stance, None
        for belief in self._earlier.get(statement, ()):
            if belief.reports(statement, load.start) and belief.rank <= (load.start, load.state.sequence):
                return load, stance, belief.given.get(statement)
        return load, Stance.DENIES, None

    def _concerned(self) -> Iterable[tuple[Belief, Triple]]:
        """Return the source's earlier beliefs and statements that this load may change, and fill `_later`."""
        source, start = self.source, self.load.start
        if not (source.has_load_after(start) or (source.expires and start < self._record.now)):
            return self._live() if source.loads else ()
        sources = Sources(self._record, self._belief_base)
        self._later = [(load, self._report_in(load.state)) for load in sources.loads_after(source, start)]
        ended = ((belief, s) for belief in sources.ended_after(source, start) for s in belief.statements)
        return sorted(dict.fromkeys([*ended, *self._live()]), key=lambda pair: (pair[0].rank, number_of(pair[0].iri)))

    def _live(self) -> Iterator[tuple[Belief, Triple]]:
        belief_base, key = self._belief_base, self.source.key
        if self.report.snapshot:
            for belief in belief_base.live_from(key):
                if self._is_repeated(belief):
                    self._repeated[belief.about] = belief
                else:
                    yield from ((belief, statement) for statement in belief.statements)
            return
        for (subject, predicate), said in self.report.values.items():
            for value in belief_base.values(subject, predicate) if predicate in self._functional else said:
                statement = (subject, predicate, value)
                yield from ((b, statement) for b in belief_base.supports(statement) if b.state.source_key == key)

    def _is_repeated(self, belief: Belief) -> bool:
        """Return whether the report says of a belief's thing just what that says, so that nothing about it changes."""
        said, given = self.report.groups.get(belief.about, ()), self.report.given
        if belief.until or belief.start > self.load.start or self.load.until != NEVER or self._later:
            return False
        if belief.about in self._repeated or len(said) != len(belief.statements) or {*said} != {*belief.statements}:
            return False
        return belief.given == ({each: given[each] for each in said if each in given} if given else {})

    def _report_in(self, state: State) -> Report:
        """Return what an earlier command's load said. Of a whole file, only what it began anew is known."""
        repeated = self._record.journal.world_states[state.iri].repeated
        rows = repeated.read() if repeated else ()
        brought = () if state.snapshot else map(self._belief_base.belief, self._belief_base.generated_for(state.iri))
        news = (statement for belief in brought for statement in belief.statements)
        said = Report({"": [*(tuple(row[:3]) for row in rows), *news]}, snapshot=state.snapshot)
        said.anew = {tuple(row[:3]) for row in rows if row[3:]}
        return said
