"""The read-only half of the `Agent` API: queries, exports, validation and explanations."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, get_args

from bdi_engine.beliefs.exporting import What, current_statements, past_statements
from bdi_engine.beliefs.given_forms import GivenForms
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.beliefs.own_files import overwrite_guard, refuse_own_file
from bdi_engine.beliefs.past import PastWorld
from bdi_engine.beliefs.past_definitions import PastDefinitions
from bdi_engine.beliefs.sources import Source
from bdi_engine.errors import BadValueWarning, InputError
from bdi_engine.mind import Mind
from bdi_engine.rdf.formats import FORMATS, format_named, format_of
from bdi_engine.rdf.oxigraph import Quad
from bdi_engine.rdf.terms import Triple, time_literal
from bdi_engine.record.clock import Clock, Time
from bdi_engine.record.event_log import NOW, START

if TYPE_CHECKING:
    from bdi_engine.explain.events import Event
    from bdi_engine.explain.sheet import Sheet
    from bdi_engine.explain.soundness import Soundness
    from bdi_engine.explain.status import Overview
    from bdi_engine.explain.trace import Explanation, Trace
    from bdi_engine.habits.listing import HabitSummary
    from bdi_engine.intentions.approval_lists import Approvals
    from bdi_engine.rdf.results import Results
    from bdi_engine.record.querying import Scope


class Reader:
    """Answers questions about an agent, without changing its store."""

    def __init__(self, mind: Mind) -> None:
        self._mind = mind
        self._home = mind.folder.parent if mind.folder else Path.cwd()  # what files are named from

    @property
    def clock(self) -> Clock:
        return self._mind.clock

    @property
    def prefixes(self) -> dict[str, str]:
        """The prefixes that names and queries may use: the agent file's, then those of loaded files."""
        with self._mind.reading():
            return self._mind.record.prefixes()

    def query(
        self, sparql: str, *, scope: Scope = "all", at: Time | None = None, known_at: Time | None = None
    ) -> Results:
        """Run a SPARQL query. `at` asks what was true at a time, `known_at` what the agent believed then."""
        is_present = at is None and known_at is None
        if not is_present or (results := self._mind.read_committed(self._answer, sparql, scope)) is None:
            with self._mind.reading(as_rdf=True):
                results = self._query(sparql, scope, at, known_at)
        if results.bad_values:
            warnings.warn(str(results.warning), BadValueWarning, stacklevel=2)
        return results

    def ask(self, question: str, **parameters: str) -> Results:
        """Answer a competency question, by its name or number. Parameters are things, or times."""
        from bdi_engine.record.questions import find_question

        found, mind = find_question(question), self._mind
        with mind.reading(as_rdf=True):
            bindings = {}
            for name, value in parameters.items():
                if name not in found.parameters:
                    known = ", ".join(found.parameters) or "none"
                    raise InputError(f"The question {found.name} has no parameter {name}. It has: {known}.")
                moment = mind.clock.time(value) if name == "time" else None
                bindings[name] = time_literal(moment) if moment else find_thing(mind.record, value)
            return self._query(found.text, "all", None, None, bindings)

    def export(
        self,
        target: str | os.PathLike[str] | BinaryIO | None = None,
        *,
        what: What = "world",
        format: str | None = None,
        inferred: bool = False,
        owl_rl: bool = False,
        at: Time | None = None,
        known_at: Time | None = None,
    ) -> str | None:
        """Write RDF to a file or a stream or, with no target, return it. The format follows the file's name."""
        from bdi_engine.rdf.writing import replace_file, write_rdf

        if what not in get_args(What):
            raise InputError(f"{what} cannot be exported. Choose from: {', '.join(get_args(What))}.")
        if owl_rl and what != "world":
            raise InputError("--owl-rl draws the consequences of the whole world, so it goes only with --what world.")
        path = Path(target) if isinstance(target, str | os.PathLike) else None
        if path and not format and path.suffix.lower() in (".csv", ".tsv"):
            raise InputError("An export is RDF. For a table, use bdi query with --format csv or tsv.")
        name = format_named(format or (path and format_of(path)) or ("trig" if what == "all" else "turtle"))
        with self._mind.reading(as_rdf=what in ("record", "all")):
            if path:
                refuse_own_file(path, self._mind.beliefs, self._home)
            quads, prefixes = self._exported(what, name, inferred or owl_rl, at, known_at), self._mind.record.prefixes()
            if owl_rl:
                quads = self._with_owl_rl({quad[:3] for quad in quads}, at, known_at)
            if path:
                with replace_file(path) as stream:
                    write_rdf(quads, name, prefixes, stream)
                return None
            memory = io.BytesIO()
            write_rdf(quads, name, prefixes, memory if target is None else target)  # type: ignore[arg-type]
            return memory.getvalue().decode() if target is None else None

    def validate(self, *, owl_rl: bool = False) -> Soundness:
        """Check the record by its shapes and questions, and the world by its axioms and guardrails."""
        from bdi_engine.explain.soundness import soundness
        from bdi_engine.record.validation import validate_journal

        mind = self._mind
        with mind.reading():
            journal, now, prefixes = mind.journal.committed(), mind.record.now, mind.record.prefixes()
            record = validate_journal(journal, now, mind.clock.zone, prefixes)
            return soundness(record, mind.beliefs, mind.versions.current, owl_rl=owl_rl)

    def explain(self, thing: str, *, across: bool = True) -> Explanation:
        """The backward trace of a thing or a node of the record. With `across`, it goes on into senders' stores."""
        from bdi_engine.explain.across_stores import follow_messages
        from bdi_engine.explain.why import explain

        mind = self._mind
        with mind.reading():
            explanation = explain(mind.desires, find_thing(mind.record, thing))
        return follow_messages(explanation, mind, across)

    def why_not(self, thing: str, *, at: Time | None = None) -> Trace:
        """What keeps each goal and plan from being taken up for a thing, by what the agent believed at a time."""
        from bdi_engine.explain.why_not import why_not

        mind = self._mind
        with mind.reading():
            return why_not(mind.desires, find_thing(mind.record, thing), mind.clock.time(at))

    def status(self, *, limit: int = 20) -> Overview:
        """What is open, what it waits for, and the command that moves it. `limit` bounds each section."""
        from bdi_engine.explain.status import status

        mind = self._mind
        with mind.reading():
            return status(mind.desires, _checked(limit))

    def approvals(self, *, by: str | None = None, goal: str | None = None, limit: int = 1000) -> Approvals:
        """What waits for approval, most urgent first, with its total. With `by`, only what that person can approve."""
        from bdi_engine.intentions.approval_lists import waiting_approvals

        mind = self._mind
        with mind.reading():
            return waiting_approvals(mind.desires, mind.triggers.conditions, by, goal, _checked(limit))

    def report(
        self,
        *,
        goal: str | None = None,
        status: str | Iterable[str] | None = None,
        obstacle: str | None = None,
        held_up_by: str | None = None,
        name: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        sort: str = "formed",
        offset: int = 0,
        limit: int | None = None,
    ) -> Sheet:
        """A row for each desire that passes the filters, with its reason, plan, approvers and calls.

        `obstacle` and `name` are parts of those texts. `since` and `until` bound the time at which it got its status.
        """
        from bdi_engine.explain.report import DesireList, Filters

        mind, filters = self._mind, Filters(goal, status, obstacle, held_up_by, name, since, until)
        if mind.rehearsing:
            raise InputError("A report is of what has been stored. In a rehearsal, use the result of `run`.")
        with mind.reading():
            found = DesireList(mind.desires, mind.clock, filters, sort)
            return found.sheet(_checked(offset), limit and _checked(limit), overwrite_guard(mind.beliefs, self._home))

    def history(self, thing: str, *, limit: int = 100) -> Trace:
        """The latest `limit` beliefs about a thing, oldest first, with what became of each statement."""
        from bdi_engine.explain.history import history

        mind = self._mind
        with mind.reading():
            return history(mind.desires, find_thing(mind.record, thing), _checked(limit))

    def events(self, *, after: str = START, limit: int | None = None) -> list[Event]:
        """What was committed after a cursor, oldest first. Raises InputError if some of that cannot be told."""
        from bdi_engine.explain.events import events_after

        with self._mind.reading():
            return list(islice(events_after(self._mind.desires, after), limit and _checked(limit)))

    def cursor(self, after: str = NOW) -> str:
        """The cursor of the newest event. Given a cursor, `start` or `now`, it checks that and returns its place."""
        with self._mind.reading():
            return self._mind.record.events.resolve(after)

    def sources(self) -> list[Source]:
        with self._mind.reading():
            return self._mind.beliefs.sources.all()

    def habits(self) -> list[HabitSummary]:
        """What the agent has learned: each habit with its reliability, what it has saved, and its Turtle."""
        from bdi_engine.habits.listing import summaries

        with self._mind.reading():
            return summaries(self._mind.desires)

    def habit(self, name: str) -> HabitSummary:
        """Return one learned habit, by a name such as `habit-1`."""
        from bdi_engine.habits.listing import habit_named, summary_of

        with self._mind.reading():
            return summary_of(self._mind.desires, habit_named(self._mind.desires, name))

    def _past(self, at: Time | None, known_at: Time | None) -> tuple[datetime, PastWorld] | None:
        clock = self._mind.clock
        known, true = clock.time(known_at), clock.time(at)
        time = true or known
        return (time, self._mind.beliefs.world_at(time, known)) if time else None

    def _query(
        self,
        sparql: str,
        scope: Scope,
        at: Time | None,
        known_at: Time | None,
        bindings: Mapping[str, str] | None = None,
    ) -> Results:
        """Answer a query about any time. `bindings` are given only for a competency question."""
        mind, past = self._mind, self._past(at, known_at)
        now, world = past or (mind.clock.now(), None)
        return self._answer(now, sparql, scope, bindings, world, mind.clock.time(known_at))

    def _answer(
        self,
        now: datetime,
        sparql: str,
        scope: Scope,
        bindings: Mapping[str, str] | None = None,
        past: PastWorld | None = None,
        known_at: datetime | None = None,
    ) -> Results:
        from bdi_engine.query_stores import QueryStores
        from bdi_engine.record.querying import run_query

        stores = QueryStores(self._mind, GivenForms(self._mind.beliefs), past, known_at)
        prefixes = self._mind.record.prefixes()
        results = run_query(
            stores.store_for,
            sparql,
            prefixes,
            scope=scope,
            now=now,
            zone=self._mind.clock.zone,
            bindings=bindings,
            forms=stores.forms,
            unknown=stores.unknown_for if bindings is None else None,  # the record has nothing unknown
            world_uses=stores.world_uses,
        )
        results.prefixes = prefixes
        return results

    def _exported(
        self, what: What, name: str, inferred: bool, at: Time | None, known_at: Time | None
    ) -> Iterator[Quad]:
        from bdi_engine.record.backup import backup_quads, record_quads

        mind = self._mind
        if what in ("record", "all"):
            if at or known_at or inferred:
                raise InputError(
                    "--at, --known-at and --inferred are for the world and effects. The record holds all times."
                )
            if what == "all" and name not in ("trig", "nquads"):
                raise InputError("A backup has named graphs. Write it as TriG (.trig) or N-Quads (.nq).")
            if what == "all":
                return backup_quads(mind.journal.committed())
            return record_quads(mind.rdf("world", "record", "beliefs"), with_beliefs=FORMATS[name].has_graphs)
        past = self._past(at, known_at)
        statements: Iterable[Triple] = (
            past_statements(past[1].whole(), what, inferred)
            if past
            else current_statements(mind.beliefs, what, inferred)
        )
        return ((*statement, None) for statement in sorted(statements))

    def _with_owl_rl(self, statements: set[Triple], at: Time | None, known_at: Time | None) -> Iterator[Quad]:
        """Add the OWL 2 RL closure. The agent file's background counts as a premise, but is left out."""
        from bdi_engine.beliefs.owl_rl import closure

        record, clock = self._mind.record, self._mind.clock
        background = set(record.background.match(None, None, None))
        if time := clock.time(at) or clock.time(known_at):
            definitions = PastDefinitions(record)
            background = definitions.background(definitions.time_for(time, clock.time(known_at)))
        background -= statements
        return ((*triple, None) for triple in closure(statements | background)[0] if triple not in background)


def _checked(limit: int) -> int:
    if limit < 0:
        raise InputError(f"The limit is {limit}, and cannot be less than 0.")
    return min(limit, 1 << 62)  # which SQLite and `islice` still take
