"""Turns the loads of one command into beliefs. `Loader.load` shows the steps in order."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from pathlib import Path

from bdi_engine.beliefs.base_iris import BaseIris
from bdi_engine.beliefs.belief import NEVER, Belief, State
from bdi_engine.beliefs.belief_base import BeliefBase, by_belief
from bdi_engine.beliefs.blank_identity import follow_blank_nodes
from bdi_engine.beliefs.cadence import note_load
from bdi_engine.beliefs.horizon import check_not_pruned
from bdi_engine.beliefs.inputs import Filtered, Given, Replayed
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.revision import Revision
from bdi_engine.beliefs.source_files import SourceFiles
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.beliefs.stale_amounts import StaleAmounts, Verdict
from bdi_engine.beliefs.stale_reports import StaleReports
from bdi_engine.beliefs.timeline import Load, Stretch
from bdi_engine.beliefs.world import World
from bdi_engine.errors import InputError
from bdi_engine.journal.columns import Json
from bdi_engine.journal.schema import LoadedFileRow, LoadTimeRow
from bdi_engine.progress import Progress
from bdi_engine.rdf.files import Content, Document
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.patterns.values import same_values
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, literal, time_text
from bdi_engine.record.input_log import note_input
from bdi_engine.record.record import Record, digest

_Overrides = dict[tuple[Triple, State], datetime]  # when the agent's work replaced what a load begins


@dataclass(frozen=True)
class LoadOptions:
    """The options of `bdi load`, which apply to all the sources of one command."""

    append: bool = False
    overrule: bool = False
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    same: bool | None = None  # whether a blank node is the look-alike that it replaces
    store: Path | None = None  # the store's folder, by which a move of the project is noticed


@dataclass
class Loaded:
    """What one source's load changed."""

    source: str
    begun: int = 0  # statements
    ended: int = 0
    beliefs: int = 0
    stale: int = 0  # statements that would have been news, had the agent's own work not replaced them
    revised: int = 0  # statements that it had reported before, and whose validity changed
    adjusted: int = 0  # numbers that were adjusted for the agent's changes, which it has not seen
    file: str = ""  # the file that was taken for the source, if it has another name
    state: Term = field(default="", compare=False, repr=False)  # the world state that it brought

    def __str__(self) -> str:
        news = [self._news()] if self.begun or self.ended > self.adjusted or not self.adjusted else []
        if self.adjusted:
            amounts = f"{self.adjusted:,} amount{'' if self.adjusted == 1 else 's'}"
            news.append(f"{amounts} adjusted for the agent's own work, which it has not seen yet")
        return f"{self.source}{f' (read from {self.file})' if self.file else ''}: {'; '.join(news)}"

    def _news(self) -> str:
        stale = f" ({self.stale:,} already replaced by the agent's own work)" if self.stale else ""
        if self.revised and not (self.begun or self.ended):
            return f"a new validity for {self.revised:,} statement{'' if self.revised == 1 else 's'}"
        if not (self.begun or self.ended):
            return f"no news{stale}"
        ended = f", {self.ended:,} ended" if self.ended else ""
        return f"{self.begun:,} new statement{'' if self.begun == 1 else 's'}{ended}{stale}"


class Loader:
    """Runs one load command. Afterwards the caller must apply `amounts`, and run inference."""

    def __init__(self, record: Record, belief_base: BeliefBase, world: World, options: LoadOptions) -> None:
        self._record, self._belief_base, self._world, self._options = record, belief_base, world, options
        self._sources = Sources(record, belief_base)
        self._stale = StaleReports(record, belief_base)
        self._bases = BaseIris(record, belief_base, options.store)
        self._documents: dict[Content, Document] = {}
        self._reports: dict[tuple[Content, ...], Report] = {}
        self._verdicts: dict[tuple[Revision, Triple], Verdict] = {}
        self.amounts: dict[tuple[Term, Term], list[Verdict]] = defaultdict(list)  # that are yet to be adjusted
        self._start = options.valid_from or record.now
        self._until = options.valid_until or NEVER
        self._functional = set(world.functional)
        self._sequence = record.count("change")
        note_input(record, "overrule" if options.overrule else "load")
        check_not_pruned(record, self._start, "nothing can be loaded from")
        if options.overrule and self._stale.has_overridden_since(self._start):
            raise InputError(
                f"A load that is valid from {time_text(self._start)} cannot overrule what the agent has done since. "
                "Leave out --valid-from to let it win from now."
            )
        if self._until <= self._start:
            raise InputError(
                f"The load would end ({time_text(self._until)}) no later than it begins ({time_text(self._start)})."
            )

    def load(self, sources: Mapping[str, Sequence[Content]], progress: Progress) -> list[Loaded]:
        """Identify and read every source, work out what changes, and only then write the beliefs."""
        loads, files = [], SourceFiles(self._record, self._belief_base)
        found = files.identify(sources, append=self._options.append, report_of=self._report_of)
        self._bases.note_names(found, append=self._options.append)
        for done, (source, contents) in enumerate(found):
            progress(f"Reading {source.name}", done, len(found))
            loads.append(self._read_source(source, contents, alone=len(found) == 1))
        revisions = [
            Revision(self._record, self._belief_base, source, load, report, self._functional)
            for source, load, report in loads
            if report
        ]
        if self._options.overrule:
            for revision in revisions:
                beaten = (s for s in revision.report.owners if s not in self._world.graph or self._world.in_conflict(s))
                revision.report.anew.update(filter(revision.reporter, beaten))
        if len(revisions) > 1:
            self._restart_rivals(revisions)
        results = {
            source.name: Loaded(source.name, state=load.state.iri, file=files.taken.get(source.name, ""))
            for source, load, _ in loads
        }
        # Staleness is judged before any of the command is believed.
        if revisions and self._record.header["counts"].get("action"):
            self._weigh_amounts(revisions, sources, results)
        overrides = [self._work_out(revision) for revision in revisions]
        for revision, overridden in zip(revisions, overrides, strict=True):
            if revision.is_all_news and not (overridden or self._verdicts):
                self._believe_all(revision, results[revision.source.name], progress)
            else:
                self._apply(revision, overridden, results[revision.source.name], progress)
        for source, load, report in loads:
            self._remember(source, load, report)
        return list(results.values())

    def _read_source(
        self, source: Source, contents: Sequence[Content], *, alone: bool
    ) -> tuple[Source, Load, Report | None]:
        """Check one source's input, and record its world state.

        The report is None if the same bytes can bring no news.
        """
        options = self._options
        fingerprint = digest(*(content.digest for content in contents))
        plain = not (options.append or options.valid_until or source.has_load_after(self._start))
        report = None
        may_be_news = not (plain and alone and fingerprint == source.digest) or options.overrule
        if may_be_news and isinstance(contents[0], Replayed):
            report = contents[0].report
            self._check_report(source, report, [{value for _, _, value in report.statements}])
        elif may_be_news:
            report = self._report_of(contents, source)
            self._check_report(source, report, [self._documents[content].terms for content in contents])
            follow_blank_nodes(self._record, self._belief_base, source, report, options.same)
            if report.snapshot:
                self._check_not_emptied(source, contents)
                source.statements = sum(map(len, report.groups.values()))
            for content in contents:
                self._record.learn_prefixes(self._documents[content].prefixes)
        if not source.has_load_after(self._start):
            source.digest = fingerprint if plain else ""
        mode = "append" if options.append else "snapshot"
        state = self._belief_base.new_state(
            "load",
            source.name,
            self._sequence,
            valid_from=self._start,
            valid_until=options.valid_until,
            mode=mode,
            digest=fingerprint,
            tables=Json.of(report.tables) if report and report.tables else None,
        )
        for table in report.tables if report else ():
            self._record.journal.loaded_files.add(LoadedFileRow(source.name, literal(table.name)))
        return source, Load(state, self._start, self._until), report

    def _report_of(self, contents: Sequence[Content], source: Source | None = None) -> Report:
        """Parse inputs into a report. It is cached, since it may be needed first to find its source."""
        documents = self._bases.documents(source, contents, append=self._options.append)
        if (key := tuple(contents)) not in self._reports or documents != [self._documents[each] for each in key]:
            self._documents |= zip(contents, documents, strict=True)
            self._reports[key] = Report.of(documents, snapshot=not self._options.append)
        return self._reports[key]

    def _check_not_emptied(self, source: Source, contents: Sequence[Content]) -> None:
        """Refuse an empty input for a source that had statements.

        An export that failed, or was caught as it was written, would end all that its source had said. A file that
        holds several tables is empty only if all of them are.
        """
        filled = {content.name for content in contents if self._documents[content].triples}
        empty = [content for content in contents if isinstance(content, Given) and content.name not in filled]
        names = [content.file.path.name if content.file else "" for content in empty]
        is_alone, name = len(empty) == len(contents), printable(source.name)
        for content, file in zip(empty, names, strict=True):
            if (is_alone or file not in source.empty_files) and self._sources.says_anything(source):
                way = f"`bdi forget {shlex.quote(name)}` ends what it said" if is_alone else "leave that file out"
                raise InputError(
                    f"{printable(content.name)} has no statements, and the source {name} had some. "
                    f"If that is meant, {way}."
                )
        source.empty_files = tuple(names)

    def _check_report(self, source: Source, report: Report, terms: list[Collection[Term]]) -> None:
        """Refuse a report that names a node of the record, and note the properties that it declares functional."""
        own = f"<{self._record.namespace}"
        graph_names = ((name, RDF.type, name) for names in report.graphs.values() for name in names)
        telling = any(OWL.FunctionalProperty in some or own in "".join(some) for some in terms)
        for subject, predicate, value in chain(report.statements if telling else (), graph_names):
            if value == OWL.FunctionalProperty and predicate == RDF.type:
                self._functional.add(subject)
            if subject.startswith(own) or value.startswith(own) or predicate.startswith(own):
                node = next(term for term in (subject, predicate, value) if term.startswith(own))
                raise InputError(
                    f"{source.name} speaks of {node}, a node of this store's own record. "
                    "Only the engine writes the record."
                )

    def _restart_rivals(self, revisions: list[Revision]) -> None:
        """Make rival values from several files of the command begin together, so that they conflict.

        Otherwise a value that is news in one file would silently outrank what another file still says.
        """
        said: dict[tuple[Term, Term], list[tuple[Revision, Triple]]] = defaultdict(list)
        for revision in revisions:
            for statement in revision.report.owners:
                if statement[1] in self._functional:
                    said[statement[:2]].append((revision, statement))
        for rivals in said.values():
            differ = len({statement for _, statement in rivals}) > 1 and len({r for r, _ in rivals}) > 1
            if differ and not all(revision.reporter(statement) for revision, statement in rivals):
                for revision, statement in rivals:
                    revision.report.anew.add(statement)

    def _weigh_amounts(
        self, revisions: list[Revision], sources: Mapping[str, Sequence[Content]], results: dict[str, Loaded]
    ) -> None:
        """Judge each reported number that the agent has changed, and queue its adjustment in `amounts`."""
        own_work = {name: c.own_work for name, contents in sources.items() for c in contents if isinstance(c, Filtered)}
        amounts = StaleAmounts(self._record, self._belief_base, self._functional, revisions, own_work)
        self._verdicts = amounts.weigh_loads(overrule=self._options.overrule)
        for (revision, statement), verdict in self._verdicts.items():
            if verdict.value:
                self.amounts[statement[:2]].append(verdict)
            if not verdict.stale_from:
                revision.report.anew.add(statement)  # it is news even if the source said so before
                continue
            if not verdict.is_final:
                revision.source.digest = ""
            if verdict.value and not same_values([verdict.value], self._world.graph.objects(*statement[:2])):
                results[revision.source.name].adjusted += 1

    def _work_out(self, revision: Revision) -> _Overrides:
        has_acted = self._record.header["counts"].get("action")
        if has_acted or not revision.is_all_news:
            revision.work_out()
        return self._stale_in(revision) if has_acted else {}

    def _stale_in(self, revision: Revision) -> _Overrides:
        """Return the statements that a load begins and the agent's work has overridden, each with the time."""
        found = {}
        for statement, stretch in revision.beginnings:
            if extended := revision.extended(statement, stretch):
                time = extended.overridden.get(statement)
            elif verdict := self._verdicts.get((revision, statement)):
                time = verdict.stale_from
            elif self._options.overrule and stretch.state == revision.load.state:
                time = None
            else:
                time = self._stale.overridden_at(statement, stretch.start, self._functional)
            if time and time < stretch.end:
                found[statement, stretch.state] = time
        return found

    def _believe_all(self, revision: Revision, result: Loaded, progress: Progress) -> None:
        """Do what `_apply` does, faster, when every statement simply begins."""
        report, (state, start, _) = revision.report, revision.load
        self._stale.note_reports(report.statements)
        for done, (about, statements) in enumerate(report.groups.items()):
            if done % 500 == 0:
                progress(f"Believing {result.source}", done, len(report.groups))
            given = {s: report.given[s] for s in statements if s in report.given} if report.given else {}
            graphs, rows = _graphs_of(report, statements), report.rows_of(statements)
            belief = self._belief_base.begin(state, start, about, statements, given, graphs, rows=rows)
            self._world.revisit_at(start, belief)
            self._world.admit(belief)
        result.beliefs, result.begun = len(report.groups), sum(map(len, report.groups.values()))
        self._note_repeats(revision, ())

    def _apply(
        self,
        revision: Revision,
        overridden: _Overrides,
        result: Loaded,
        progress: Progress,
    ) -> None:
        """Write a revision's endings and beginnings as beliefs, and count them in `result`."""
        self._cut(revision.cuts, revision.load.state)
        self._stale.note_reports(statement for statement, _ in revision.beginnings)
        groups: dict[tuple[State, Term], dict[Triple, Stretch]] = defaultdict(dict)
        for statement, stretch in revision.beginnings:
            groups[stretch.state, revision.owner(statement)][statement] = stretch
        for done, ((state, about), stretches) in enumerate(groups.items()):
            if done % 500 == 0:
                progress(f"Believing {result.source}", done, len(groups))
            belief = self._begin(revision, state, about, stretches)
            self._world.revisit_at(belief.start, belief)
            if cuts := [(belief, s, stretch.end) for s, stretch in stretches.items() if stretch.end != NEVER]:
                self._cut(cuts, revision.load.state)
            for time in (
                sorted({overridden[s, state] for s in stretches if (s, state) in overridden}) if overridden else ()
            ):
                stale = [statement for statement in stretches if overridden.get((statement, state)) == time]
                self._belief_base.end(belief, stale, time, revision.load.state, overrides=True)
                self._stale.note_repeat(belief, stale)
                self._end_forgotten_reports(stale, revision.load.state)
            self._world.admit(belief)
        self._world.refresh(statement for _, statement, _ in revision.cuts)
        own = revision.load.state
        result.beliefs = len(groups)
        result.begun = sum(stretch.state == own and (s, own) not in overridden for s, stretch in revision.beginnings)
        result.ended = len({statement for _, statement, _ in revision.cuts if statement not in revision.report.owners})
        moved = [*(cut[1] for cut in revision.cuts), *(s for s, stretch in revision.beginnings if stretch.state != own)]
        result.revised = 0 if overridden else len(revision.report.owners.keys() & moved)
        result.stale = sum(state == own for _, state in overridden)
        report = revision.report
        news = set() if report.snapshot else {s for s, stretch in revision.beginnings if stretch.state == own}
        self._note_repeats(revision, [] if report.snapshot else [s for s in report.owners if s not in news])

    def _begin(self, revision: Revision, state: State, about: Term, stretches: dict[Triple, Stretch]) -> Belief:
        statements, start = list(stretches), next(iter(stretches.values())).start
        given = {statement: stretch.form for statement, stretch in stretches.items() if stretch.form}
        note = None
        for statement in statements if self._verdicts else ():
            if (verdict := self._verdicts.get((revision, statement))) and not verdict.stale_from:
                note = verdict.reason
        report = revision.report
        rows = report.rows_of(statements) if state == revision.load.state else None  # or they are another load's
        return self._belief_base.begin(
            state, start, about, statements, given, _graphs_of(report, statements), note, rows
        )

    def _end_forgotten_reports(self, stale: list[Triple], cause: State) -> None:
        """End forgotten sources' reports of stale statements that this load repeats.

        A forgotten source never withdraws a report, so the one that repeats it takes its place.
        """
        for statement in stale:
            for belief in list(self._belief_base.supports(statement)):
                if belief.state.origin == "load" and not self._sources.stands_by(belief):
                    self._belief_base.end(belief, [statement], max(self._record.now, belief.start), cause)

    def _cut(self, cuts: list[tuple[Belief, Triple, datetime]], cause: State) -> None:
        for time in sorted({time for _, _, time in cuts}):
            self._record.journal.load_times.put(LoadTimeRow(cause.source, time, cause.iri))
            for belief, statements in by_belief((b, s) for b, s, when in cuts if when == time).items():
                self._belief_base.end(belief, statements, time, cause)
                self._world.revisit_at(time, belief)
                self._stale.note_ending(belief)

    def _note_repeats(self, revision: Revision, repeated: Sequence[Triple]) -> None:
        """Record what an appended load repeated, and what any load restarted. A file that arrives late needs both."""
        state, report = revision.load.state, revision.report
        if rows := [*repeated, *([*statement, "anew"] for statement in sorted(report.anew))]:
            self._record.journal.world_states.update(state.iri, repeated=Json.of(rows))
        for statement in repeated:
            if (belief := revision.reporter(statement)) and statement in belief.overridden:
                self._stale.note_repeat(belief, [statement])

    def _remember(self, source: Source, load: Load, report: Report | None) -> None:
        if not source.has_load_after(load.start):
            source.valid_from, source.forgotten = load.start.isoformat(), False
            if report is None or report.snapshot:
                self._stale.note_whole_reload(source.name)
        self._record.journal.load_times.put(LoadTimeRow(source.name, load.start, load.state.iri))
        if source.last_loaded:
            note_load(self._record.journal, source.name, datetime.fromisoformat(source.last_loaded), self._record.now)
        source.loads += 1
        source.last_loaded = self._record.now.isoformat()
        source.expires |= load.until != NEVER
        self._sources.save(source)


def _graphs_of(report: Report, statements: Sequence[Triple]) -> tuple[Term, ...]:
    if not report.graphs:
        return ()
    return tuple(sorted({name for statement in statements for name in report.graphs.get(statement, ())}))
