"""The loads of one command, turned into beliefs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from bdi_engine.beliefs.belief import NEVER, Belief, State
from bdi_engine.beliefs.echoes import Echoes
from bdi_engine.beliefs.horizon import check_not_pruned
from bdi_engine.beliefs.ledger import Ledger, by_belief
from bdi_engine.beliefs.report import Report
from bdi_engine.beliefs.revision import Revision
from bdi_engine.beliefs.sources import Source, Sources
from bdi_engine.beliefs.timeline import Load
from bdi_engine.beliefs.world import World
from bdi_engine.errors import InputError
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import OWL, RDF, Term, Triple, json_literal, literal, time_literal, time_text
from bdi_engine.record.record import Record, digest
from bdi_engine.record.vocabulary import ENG


@dataclass(frozen=True)
class LoadOptions:
    append: bool = False
    overrule: bool = False
    valid_from: datetime | None = None
    valid_until: datetime | None = None


@dataclass
class Loaded:
    """What one source's load changed."""

    source: str
    begun: int = 0  # statements
    ended: int = 0
    beliefs: int = 0

    def __str__(self) -> str:
        if not (self.begun or self.ended):
            return f"{self.source}: no news"
        ended = f", {self.ended:,} ended" if self.ended else ""
        return f"{self.source}: {self.begun:,} new statement{'' if self.begun == 1 else 's'}{ended}"


class Loader:
    def __init__(self, record: Record, ledger: Ledger, world: World, options: LoadOptions) -> None:
        self._record, self._ledger, self._world, self._options = record, ledger, world, options
        self._sources = Sources(record, ledger)
        self._echoes = Echoes(record, ledger)
        self._start = options.valid_from or record.now
        self._until = options.valid_until or NEVER
        self._functional = set(world.functional)
        self._sequence = record.count("change")
        check_not_pruned(record, self._start, "nothing can be loaded from")
        if self._until <= self._start:
            raise InputError(
                f"The load would end ({time_text(self._until)}) no later than it begins ({time_text(self._start)})."
            )

    def load(self, sources: Mapping[str, Sequence[Content]], progress: Callable[[str, int, int], None]) -> list[Loaded]:
        heard = []
        for done, (name, contents) in enumerate(sources.items()):
            progress(f"Reading {name}", done, len(sources))
            heard.append(self._hear(self._sources.named(name), contents, alone=len(sources) == 1))
        revisions = [
            Revision(self._record, self._ledger, source, load, report, self._functional)
            for source, load, report in heard
            if report
        ]
        if self._options.overrule:
            for revision in revisions:
                revision.report.anew.update(s for s in revision.report.owners if s not in self._world.graph)
        if len(revisions) > 1:
            self._restart_rivals(revisions)
        for revision in revisions:
            revision.work_out()
        # Echoes are judged by what was reported before this command.
        echoes = [self._echoes_in(revision) for revision in revisions]
        results = {name: Loaded(name) for name in sources}
        for revision, echoed in zip(revisions, echoes, strict=True):
            self._apply(revision, echoed, results[revision.source.name], progress)
        for source, load, report in heard:
            self._remember(source, load, report)
        return list(results.values())

    def _hear(self, source: Source, contents: Sequence[Content], *, alone: bool) -> tuple[Source, Load, Report | None]:
        options = self._options
        fingerprint = digest(*(content.digest for content in contents))
        plain = not (options.append or options.valid_until or source.has_load_after(self._start))
        report = None
        if not (plain and alone and fingerprint == source.digest) or options.overrule:
            documents = [content.document() for content in contents]
            report = Report.of(documents, snapshot=not options.append)
            self._check(source, report)
            for document in documents:
                self._record.learn_prefixes(document.prefixes)
        if not source.has_load_after(self._start):
            source.digest = fingerprint if plain else ""
        description: Description = {
            ENG.validFrom: (time_literal(self._start),),
            ENG.mode: (literal("append" if options.append else "snapshot"),),
            ENG.digest: (literal(fingerprint),),
        }
        if options.valid_until:
            description[ENG.validUntil] = (time_literal(options.valid_until),)
        state = self._ledger.new_state("load", source.name, self._sequence, description)
        return source, Load(state, self._start, self._until), report

    def _check(self, source: Source, report: Report) -> None:
        own = f"<{self._record.namespace}"
        for subject, predicate, value in report.owners:
            if value == OWL.FunctionalProperty and predicate == RDF.type:
                self._functional.add(subject)
            if subject.startswith(own) or value.startswith(own) or predicate.startswith(own):
                node = next(term for term in (subject, predicate, value) if term.startswith(own))
                raise InputError(
                    f"{source.name} speaks of {node}, a node of this store's own record. "
                    "Only the engine writes the record."
                )

    def _restart_rivals(self, revisions: list[Revision]) -> None:
        """A value that is news in one file conflicts with what another file of the command still says."""
        said: dict[tuple[Term, Term], list[tuple[Revision, Triple]]] = defaultdict(list)
        for revision in revisions:
            for statement in revision.report.owners:
                if statement[1] in self._functional:
                    said[statement[:2]].append((revision, statement))
        for rivals in said.values():
            if len({statement for _, statement in rivals}) > 1 and not all(r.reporter(s) for r, s in rivals):
                for revision, statement in rivals:
                    revision.report.anew.add(statement)

    def _echoes_in(self, revision: Revision) -> dict[Triple, datetime]:
        if self._options.overrule or not self._record.header["counts"].get("action"):
            return {}
        times = ((s, self._echoes.overridden_at(s, self._start, self._functional)) for s, _ in revision.beginnings)
        return {statement: time for statement, time in times if time}

    def _apply(
        self,
        revision: Revision,
        echoed: dict[Triple, datetime],
        result: Loaded,
        progress: Callable[[str, int, int], None],
    ) -> None:
        self._cut(revision.cuts, revision.load.state)
        self._echoes.note_reports(statement for statement, _ in revision.beginnings)
        groups: dict[tuple[State, datetime, Term], dict[Triple, datetime]] = defaultdict(dict)
        for statement, (state, start, end) in revision.beginnings:
            groups[state, start, revision.owner_and_form(statement)[0]][statement] = end
        for done, ((state, start, about), ends) in enumerate(groups.items()):
            if done % 500 == 0:
                progress(f"Believing {result.source}", done, len(groups))
            belief = self._begin(revision, state, start, about, list(ends))
            self._world.revisit_at(start, belief)
            if min(ends.values()) != NEVER:
                self._cut([(belief, s, end) for s, end in ends.items() if end != NEVER], revision.load.state)
            for time in {echoed[statement] for statement in ends if statement in echoed} if echoed else ():
                stale = [statement for statement in ends if echoed.get(statement) == time]
                self._ledger.end(belief, stale, max(time, start), revision.load.state, overrides=True)
                self._echoes.note_echo(belief)
            self._world.admit(belief)
        self._world.refresh(statement for _, statement, _ in revision.cuts)
        result.beliefs = len(groups)
        result.begun = len({s for s, _ in revision.beginnings if s in revision.report.owners}) - len(echoed)
        result.begun = max(result.begun, 0)
        result.ended = len({statement for _, statement, _ in revision.cuts if statement not in revision.report.owners})
        if not revision.report.snapshot:
            self._note_repeats(revision)

    def _begin(
        self, revision: Revision, state: State, start: datetime, about: Term, statements: list[Triple]
    ) -> Belief:
        forms = ((statement, revision.owner_and_form(statement)[1]) for statement in statements)
        given = {statement: form for statement, form in forms if form}
        graphs = revision.report.graphs
        names = (
            tuple(sorted({name for statement in statements for name in graphs.get(statement, ())})) if graphs else ()
        )
        return self._ledger.begin(state, start, about, statements, given, {ENG.inGraph: names} if names else None)

    def _cut(self, cuts: list[tuple[Belief, Triple, datetime]], cause: State) -> None:
        for time in sorted({time for _, _, time in cuts}):
            for belief, statements in by_belief((b, s) for b, s, when in cuts if when == time).items():
                self._ledger.end(belief, statements, time, cause)
                self._world.revisit_at(time, belief)
                self._echoes.note_ending(belief)

    def _note_repeats(self, revision: Revision) -> None:
        """A file that arrives late needs to know all that an appended load said, news or not."""
        state = revision.load.state
        news = {statement for statement, stretch in revision.beginnings if stretch.state == state}
        repeated = [statement for statement in revision.report.owners if statement not in news]
        if repeated:
            self._record.graph.add((state.iri, ENG.repeated, json_literal(repeated)))
        for statement in repeated:
            if (belief := revision.reporter(statement)) and statement in belief.overridden:
                self._echoes.note_echo(belief)

    def _remember(self, source: Source, load: Load, report: Report | None) -> None:
        if not source.has_load_after(load.start):
            source.valid_from, source.forgotten = load.start.isoformat(), False
            if report is None or report.snapshot:
                self._echoes.note_whole_reload(source.key)
        source.loads += 1
        source.last_loaded = self._record.now.isoformat()
        source.expires |= load.until != NEVER
        self._sources.save(source)
