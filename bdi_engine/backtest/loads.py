"""Works out what each recorded load said, from the beliefs that its source began and ended."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from bdi_engine.beliefs.belief import NEVER
from bdi_engine.beliefs.belief_base import given_in
from bdi_engine.beliefs.inputs import Replayed
from bdi_engine.beliefs.report import Report
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.node_names import is_part, whole_of
from bdi_engine.journal.schema import WorldStateRow
from bdi_engine.rdf.files import Document
from bdi_engine.rdf.terms import Term, Triple

Position: TypeAlias = tuple[datetime, int]  # a time of validity, and then the order of commit
ENDLESS: Position = (NEVER, 0)


class Said(NamedTuple):
    """How a source gave a statement."""

    about: Term  # the thing whose belief it belongs in
    form: Term | None  # of its literal, if that is not the store's


Statements: TypeAlias = dict[Triple, Said]


class Stretch(NamedTuple):
    """An interval in which a source reported a statement."""

    statement: Triple
    said: Said
    state: WorldStateRow  # the load that began it
    start: Position
    end: Position
    is_stale: bool  # the agent's work had replaced it when it came


class RecordedLoads:
    """The loads of a store, by their `sequence`. Reading them in the order of their validity is fastest."""

    def __init__(self, journal: Journal) -> None:
        states = {row.iri: row for row in journal.world_states if row.origin == "load"}
        self.by_sequence: dict[int, list[WorldStateRow]] = defaultdict(list)
        for state in states.values():
            self.by_sequence[state.sequence].append(state)
        self.stretches = list(_stretches(journal, states))
        self.subjects: dict[str, dict[Term, datetime]] = defaultdict(dict)  # when each source first spoke of each
        self._begun: dict[Term, list[Stretch]] = defaultdict(list)
        by_source = defaultdict(list)
        for stretch in self.stretches:
            self._begun[stretch.state.iri].append(stretch)
            subjects, at = self.subjects[stretch.state.source], stretch.state.at
            subjects[stretch.statement[0]] = min(at, subjects.get(stretch.statement[0], at))
            by_source[stretch.state.source].append(stretch)

        self._cursors = {source: _Cursor(by_source[source]) for source in {state.source for state in states.values()}}

    def said_by(self, load: WorldStateRow) -> Statements:
        reported = self._cursors[load.source].move_to((load.valid_from or load.at, load.sequence))
        if load.mode == "snapshot":
            return {statement: stretches[-1].said for statement, stretches in reported.items()}
        repeated = (tuple(row) for row in (load.repeated.read() if load.repeated else ()) if not row[3:])
        said = {statement: reported[statement][-1].said for statement in repeated if statement in reported}
        return said | {stretch.statement: stretch.said for stretch in self._begun[load.iri]}


def as_content(source: str, digest: str, statements: Statements, *, is_snapshot: bool) -> Replayed:
    """Return statements as input for `Beliefs.load`."""
    groups = defaultdict(list)
    for statement, said in statements.items():
        groups[said.about].append(statement)
    report = Report(dict(groups), snapshot=is_snapshot)
    report.given = {statement: said.form for statement, said in statements.items() if said.form}
    return Replayed(source, digest, lambda: Document(list(statements)), report)


class _Cursor:
    """What one source reports at a position, which can move both ways."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        lasting = [stretch for stretch in stretches if stretch.start < stretch.end]
        ends = ((stretch.end, False, stretch) for stretch in lasting if stretch.end != ENDLESS)
        self._changes = sorted([*((one.start, True, one) for one in lasting), *ends], key=itemgetter(0))
        self._passed = 0
        self._reported: dict[Triple, list[Stretch]] = {}

    def move_to(self, position: Position) -> Mapping[Triple, list[Stretch]]:
        was, now, reported = self._passed, bisect_right(self._changes, position, key=itemgetter(0)), self._reported
        for _, begins, stretch in self._changes[was:now] or reversed(self._changes[now:was]):
            if begins == (was < now):
                reported.setdefault(stretch.statement, []).append(stretch)
            elif len(stretches := reported[stretch.statement]) > 1:
                stretches.remove(stretch)
            else:
                del reported[stretch.statement]
        self._passed = now
        return reported


def _stretches(journal: Journal, states: Mapping[Term, WorldStateRow]) -> Iterator[Stretch]:
    """Yield the stretches of all loads. It reads whole tables, which is several times faster than belief by belief."""
    processes = {row.iri: row for row in journal.processes if row.trigger in states and row.kind == "belief"}
    beliefs = {row.iri: row for row in journal.beliefs if row.process in processes}
    statements = defaultdict(list)
    for subject, predicate, value, belief in journal.said.committed(beliefs):
        statements[belief].append((subject, predicate, value))

    ends: dict[tuple[Term, Triple], Position] = {}
    stale: set[tuple[Term, Triple]] = set()
    of_parts = (row for row in journal.modifications if is_part(row.belief))
    for belief, name in ((row.belief, row.process) for rows in (journal.suppressions, of_parts) for row in rows):
        if process := processes.get(name):
            cause, time = states[process.trigger or ""], process.effective_at or process.at
            end = time, cause.sequence if cause.valid_from == time else 0
            for key in ((whole_of(belief), statement) for statement in statements.get(belief, ())):
                if process.overrides:
                    stale.add(key)
                else:
                    ends[key] = min(end, ends.get(key, ENDLESS))

    for row in (row for row in beliefs.values() if not is_part(row.iri)):
        state, forms, plain = states[processes[row.process].trigger or ""], given_in(row), Said(row.about, None)
        start = row.start, state.sequence
        for statement in statements[row.iri]:
            said, key = Said(row.about, forms[statement]) if statement in forms else plain, (row.iri, statement)
            yield Stretch(statement, said, state, start, ends.get(key, ENDLESS), key in stale)
