"""`Agent`, the public Python API. The BDI loop behind `run` and `step` is in `interpreter.py`."""

from __future__ import annotations

import getpass
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from bdi_engine.beliefs.inputs import Input, is_rdf, read_inputs, source_name
from bdi_engine.beliefs.loading import Loaded, LoadOptions
from bdi_engine.beliefs.own_files import note_files, overwrite_guard, stored_mappings
from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.functions import load_functions
from bdi_engine.definition.importing import digest_of_code
from bdi_engine.definition.model import AgentFile, NamedMapping
from bdi_engine.definition.reading import read_agent
from bdi_engine.deliberation.embedding import Embedder, embedder_named
from bdi_engine.errors import InputError
from bdi_engine.explain.run_report import RunReport
from bdi_engine.intentions.approval_lists import Approval, Approved
from bdi_engine.intentions.operator_commands import OperatorCommands, Recorded
from bdi_engine.interpreter import Interpreter
from bdi_engine.journal.failed_loads import clear_failed_load, clear_failed_loads, note_failed_loads
from bdi_engine.mind import Mind
from bdi_engine.progress import Progress, no_progress
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.files import Content
from bdi_engine.rdf.names import is_utf8
from bdi_engine.reader import Reader
from bdi_engine.record.clock import Clock, Time
from bdi_engine.spans import span
from bdi_engine.store_access import IfServed

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from bdi_engine.backtest.differences import Backtest
    from bdi_engine.comprehension.reading import Reading
    from bdi_engine.deliberation.broadcast import Kind, Listener
    from bdi_engine.deliberation.decision import Decision
    from bdi_engine.deliberation.limits import Traffic
    from bdi_engine.deliberation.model import Model
    from bdi_engine.explain.replay import Replay
    from bdi_engine.habits.listing import HabitSummary
    from bdi_engine.live.agent import LiveAgent
    from bdi_engine.remote.report import PushReport
    from bdi_engine.retention.forgetting import Forgotten
    from bdi_engine.retention.pruning import Pruned
    from bdi_engine.retention.restoring import Restored
    from bdi_engine.tables.finding import Mappings

PathLike: TypeAlias = str | os.PathLike[str]


class Prepared:
    """An agent file, read and checked, with its actions imported. Many agents can share one."""

    def __init__(self, path: PathLike, actions: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self.path, self.replacements = Path(path), actions or {}
        file = read_agent(self.path)
        self.runner = ActionRunner(file, self.replacements)
        self.actions = self.runner.actions
        functions = load_functions(file)
        file = replace(file, functions=functions, code=digest_of_code(file.action_files) if functions else None)
        self.file = replace(file, actions=frozenset(self.actions), path=self.path.absolute())


class Agent(Reader):
    """A BDI agent over one store. With no `store` it lives in memory, and with no agent file it only perceives.

    `now` holds its clock still. `model` is a name at the OpenAI-compatible endpoint, or a `Model`; without one, no
    data goes to any model. Agents that share a `traffic` share its limits. `progress` is told what is being done, how
    much of it is done, and how much there is. With `read_only` it keeps nobody out, and can be opened while another
    program writes: each answer shows that program's latest commit. `actions` replaces actions by name, for tests.
    """

    _if_served: IfServed = "refuse"

    def __init__(
        self,
        agent_file: PathLike | Prepared | None = None,
        *,
        store: PathLike | None = None,
        now: Time | None = None,
        timezone: str | tzinfo | None = None,
        model: str | Model | None = None,
        embedder: str | Embedder | None = None,
        traffic: Traffic | None = None,
        progress: Progress | None = None,
        read_only: bool = False,
        actions: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        if actions and (agent_file is None or isinstance(agent_file, Prepared)):
            raise InputError("actions needs the path of an agent file.")
        if read_only and store is None:
            raise InputError("read_only needs a store to read.")
        clock, folder = Clock(timezone, now), None if store is None else Path(store).absolute()
        self._home, self._is_read_only = folder.parent if folder else Path.cwd(), read_only
        prepared = (
            agent_file if agent_file is None or isinstance(agent_file, Prepared) else Prepared(agent_file, actions)
        )
        self._file: AgentFile | None = prepared.file if prepared else None
        self._replacements = prepared.replacements if prepared else {}
        if isinstance(model, str):
            from bdi_engine.deliberation.chat import ChatModel

            model, embedder = ChatModel(model), embedder or os.environ.get("BDI_EMBEDDING_MODEL") or None
        embedder = embedder_named(embedder) if isinstance(embedder, str) else embedder
        self._model = traffic.limit(model) if traffic and model else model  # for `read`
        self._progress: Progress = progress or no_progress
        self.on_answer: Callable[[], object] | None = None  # called from another thread when a step has work to do
        file_name = source_name(prepared.path, self._home) if prepared else ""
        super().__init__(
            Mind(
                folder,
                clock,
                self._file,
                file_name,
                read_only=read_only,
                if_served=self._if_served,
                progress=self._progress,
            )
        )
        runner = prepared.runner if prepared else None
        self._interpreter = Interpreter(self._mind, runner, model, traffic, self._progress, self._home, embedder)
        try:
            self._mind.check_owner()
        except InputError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let others open the store."""
        self._mind.close()
        self._interpreter.close()

    @property
    def now(self) -> datetime:
        """Set it to hold the clock at another time, or to None to follow the real one."""
        return self._mind.clock.now()

    @now.setter
    def now(self, time: Time | None) -> None:
        self._mind.clock.held = self._mind.clock.time(time)

    @property
    def mind(self) -> Mind:
        """The open store, for the engine's own packages. It is no part of the stable API."""
        return self._mind

    @property
    def skipped_imports(self) -> tuple[str, ...]:
        """The remote `owl:imports` of the agent file, which are never fetched."""
        return self._file.skipped_imports if self._file else ()

    def load(
        self,
        *inputs: Input,
        text: str | None = None,
        source: str | None = None,
        append: bool = False,
        overrule: bool = False,
        same: bool | None = None,
        valid_from: Time | None = None,
        valid_until: Time | None = None,
        input_format: str | None = None,
        contexts: Mapping[str, PathLike] | None = None,
        map: PathLike | Mapping[str, Any] | None = None,
        database: str | None = None,
        sql: str | None = None,
        timeout: float = 60,
    ) -> list[Loaded]:
        """Perceive files, bytes, rdflib graphs, text or rows: all of them or, if any is at fault, none.

        `map` is the mapping for the tables among them. The result of `sql` on a `database` is a table too.
        """
        if database is not None or sql is not None:
            from bdi_engine.tables.databases import Query

            inputs = (*inputs, Query(database or "", sql or "", timeout))
        clock = self._mind.clock
        options = LoadOptions(append, overrule, clock.time(valid_from), clock.time(valid_until), same)
        files = [source_name(Path(item), self._home) for item in inputs if isinstance(item, str | os.PathLike)]
        with span("load") as loading, self._noting_failure({source} if source else set(files)) as names:
            sources = self._read_inputs(inputs, text, source, input_format, contexts, map)
            if not sources:
                raise InputError("There is nothing to load. Give a file, a graph or text.")
            names.update(sources)
            with self._mind.writing():
                if source:
                    note_files(self._mind.record, source, files)
                return self._load_sources(sources, options, loading)

    def load_from(
        self,
        endpoint: str,
        query: str | os.PathLike[str],
        *,
        source: str | None = None,
        append: bool = False,
        overrule: bool = False,
        same: bool | None = None,
        valid_from: Time | None = None,
        valid_until: Time | None = None,
        timeout: float = 60,
    ) -> Loaded:
        """Perceive a SPARQL endpoint's answer to a CONSTRUCT query (text, or a Path), if it is shown to be whole."""
        from bdi_engine.remote.loading import fetch

        mind = self._mind
        options = LoadOptions(append, overrule, mind.clock.time(valid_from), mind.clock.time(valid_until), same)
        with span("load") as loading, self._noting_failure(set()) as names:
            answer = fetch(mind, self._home, endpoint, query, source, timeout, names.add, append=append)
            with mind.writing():
                return self._load_sources(answer.report(mind.beliefs, overrule=overrule), options, loading)[0]

    def push(
        self,
        endpoint: str,
        *,
        update_endpoint: str | None = None,
        graph: str | None = None,
        dry_run: bool = False,
        again: bool = False,
        overrule: bool = False,
        timeout: float = 60,
    ) -> PushReport:
        """Send the effects that a remote store has not had yet, by SPARQL Update. What others changed there stands."""
        from bdi_engine.remote.pushing import Push

        push = Push(self._mind, endpoint, update_endpoint, graph, timeout)
        return push.run(dry_run=dry_run, again=again, overrule=overrule)

    def read(
        self,
        file: PathLike | None = None,
        *,
        text: str | None = None,
        source: str | None = None,
        same: bool | None = None,
    ) -> Reading:
        """Have the model turn a note or an e-mail into checked statements. Nothing is believed before `accept`."""
        from bdi_engine.comprehension.comprehending import named_text, read

        return read(self._mind, self._model, *named_text(file, text, source, self._home), same)

    def accept(self, reading: Reading, *, by: str | None = None) -> Loaded:
        """Believe exactly what a reading shows, without asking the model again."""
        from bdi_engine.comprehension.comprehending import accept

        return accept(self._mind, reading, by or login_name())

    def run(self, *, dry_run: bool = False) -> RunReport:
        """Reason and act until nothing is left to do. A dry run calls and stores nothing."""
        return self._interpreter.run(dry_run=dry_run)

    def step(self, *, patience: float = math.inf) -> RunReport:
        """Do all that is due, and never wait for a model. The report's `next_in` says when to step again.

        It waits `patience` seconds for a call to end. One that takes longer goes on, and `on_answer` tells of its end.
        """
        return self._interpreter.step(lambda: self.on_answer and self.on_answer(), patience)

    def live(
        self,
        *,
        token: str | None = None,
        hosts: Sequence[str] = (),
        open_reads: bool = False,
        time_limit: float = 30,
        memory_limit: int = 2048,
        size_limit: int = 100,
        webhook: str | None = None,
    ) -> LiveAgent:
        """Hand the agent over to `async with`, in which it acts by itself and its verbs are awaited.

        `hosts` names what `asgi` answers to besides localhost. The other options are as for `bdi serve`.
        """
        from bdi_engine.live.agent import LiveAgent
        from bdi_engine.live.limits import Limits

        try:
            return LiveAgent(self, token, hosts, open_reads, Limits(time_limit, memory_limit, size_limit), webhook)
        except InputError:
            self.close()
            raise

    def listen(self, listener: Listener, kind: Kind = "other", *, after: str | None = None) -> Callable[[], None]:
        """Have a function called with committed decisions, on a thread of its own. Call the result to unsubscribe.

        With the cursor `after`, it first gets those that it has missed, and none is ever skipped.
        """
        mind = self._mind
        if after is None:
            return mind.broadcast.listen(listener, kind)
        if self._is_read_only or mind.rehearsing:
            raise InputError("Nothing is committed by a read-only agent or in a rehearsal. Ask for `events` instead.")
        with mind.reading():
            unsubscribe = mind.broadcast.listen(listener, kind, mind.record.events.resolve(after))
            mind.broadcast.send(mind.record, mind.versions, mind.record.events.last)
        return unsubscribe

    @property
    def latest_decision(self) -> Decision | None:
        """The last one that was committed. It stays in force while the model cannot be reached."""
        return self._interpreter.latest_decision

    @property
    def state(self) -> str:
        """What the controller is doing: idle, collecting, compressing, deciding, broadcasting or fallback."""
        return self._interpreter.state

    def stop(self) -> None:
        """Make a run end once its current intention has ended or paused. Safe from a signal handler or a thread."""
        self._interpreter.stop()

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Inside, loads and runs call and store nothing, and a run sees the loads before it."""
        with self._mind.rehearsal():
            yield

    def decide(
        self, thing: str, plan: str, *, by: str | None = None, reason: str | None = None, fingerprint: str | None = None
    ) -> Recorded:
        """Choose a plan in place of a model. `by` defaults to the user's login name.

        With the `fingerprint` that `status` gave, this and the other answers are refused if what it showed has changed.
        """
        with self._operator_commands(by, reason) as commands:
            return commands.decide(thing, plan, fingerprint)

    def approve(
        self, thing: str, *, by: str | None = None, reason: str | None = None, fingerprint: str | None = None
    ) -> Recorded:
        """Allow the calls, on the values, that `status` shows."""
        with self._operator_commands(by, reason) as commands:
            return commands.approve(thing, fingerprint)

    def approve_many(
        self,
        approvals: Iterable[Approval] | Mapping[str, str | None],
        *,
        by: str | None = None,
        reason: str | None = None,
    ) -> Approved:
        """Approve what `approvals()` listed, or things by their fingerprints. One that is refused stops no other."""
        pairs = approvals.items() if isinstance(approvals, Mapping) else [(a.desire, a.fingerprint) for a in approvals]
        with self._operator_commands(by, reason) as commands:
            return commands.approve_many(pairs)

    def reject(
        self, thing: str, *, by: str | None = None, reason: str | None = None, fingerprint: str | None = None
    ) -> Recorded:
        """Remove the option that waits for approval, for as long as its values stay the same."""
        with self._operator_commands(by, reason) as commands:
            return commands.reject(thing, fingerprint)

    def retry(
        self,
        thing: str,
        *,
        again: bool = False,
        replan: bool = False,
        by: str | None = None,
        reason: str | None = None,
        fingerprint: str | None = None,
    ) -> Recorded:
        """Give a failed or unconfirmed desire another try. Only with `again` does that repeat a call that stands.

        With `replan`, move an open intention to the version of the agent file that the store last ran with.
        """
        if again and replan:
            raise InputError("Give either --again or --replan. A move to the new version repeats no call that stands.")
        with self._operator_commands(by, reason) as commands:
            return commands.replan(thing, fingerprint) if replan else commands.retry(thing, again, fingerprint)

    def resolve(
        self,
        thing: str,
        *,
        done: bool,
        again: bool = False,
        results: Mapping[str, object] | None = None,
        by: str | None = None,
        reason: str | None = None,
        fingerprint: str | None = None,
    ) -> Recorded:
        """Say whether a call in doubt happened, and what it returned. With `again`, one that did not is made again.

        A result that is text takes the type that the action declares.
        """
        with self._operator_commands(by, reason) as commands:
            return commands.resolve(thing, done, again, results, fingerprint)

    def resume(self, *made: str, by: str | None = None, reason: str | None = None) -> Recorded:
        """Let a restored or copied store make calls again. Those for the things in `made` are left in doubt instead."""
        with self._operator_commands(by, reason) as commands:
            return commands.resume(made)

    def release(self, thing: str, *, by: str | None = None) -> Recorded:
        """Close an open commitment that will not be kept, or was kept in another way."""
        with self._operator_commands(by, None) as commands:
            return commands.release(thing)

    def replay(
        self,
        model: str | Model,
        *,
        instructions: str | None = None,
        guidance: str | None = None,
        thing: str | None = None,
        limit: int = 100,
    ) -> Replay:
        """Put the latest recorded questions to a model again, and report where it differs. Nothing is changed."""
        from bdi_engine.explain.replay import recorded_questions, replay

        with self._mind.reading():
            recorded = recorded_questions(self._mind.desires, thing, limit)
        return replay(recorded, model, instructions, guidance, self._progress)

    def backtest(self, agent_file: PathLike, *, since: Time | None = None, until: Time | None = None) -> Backtest:
        """Run another version over the recorded loads and clock, and return what would have gone differently.

        It takes over at `since`, or else at the start. Nothing is called, no model is asked, and nothing is stored.
        """
        from bdi_engine.backtest.differences import backtest
        from bdi_engine.explain.report import end_of

        mind, other = self._mind, Prepared(agent_file, self._replacements)
        if mind.rehearsing:
            raise InputError("A backtest is of what has been stored, so it cannot be part of a rehearsal.")
        with span("backtest"), mind.reading():
            period = mind.clock.time(since), end_of(until, mind.clock)
            guard = overwrite_guard(mind.beliefs, self._home)
            return backtest(mind, other.file, other.runner, period, self._progress, guard)

    def forget(self, source: PathLike, *, erase: bool = False) -> Forgotten:
        """End what a source supports. With `erase`, its statements and all that quotes them leave history and disk."""
        from bdi_engine.retention.erasing import erase_source
        from bdi_engine.retention.forgetting import forget_source, known_source

        mind = self._mind
        with mind.rewriting() if erase else mind.writing():
            known = known_source(mind.beliefs, os.fspath(source), self._home)
            if erase:
                forgotten = erase_source(mind.desires, mind.triggers, known)
            else:
                forgotten = forget_source(mind.beliefs, mind.triggers, known)
            if mind.folder and erase:  # the message about any source may quote what is erased
                clear_failed_loads(mind.folder)
            elif mind.folder and not mind.rehearsing:
                clear_failed_load(mind.folder, known.name)
            return forgotten

    def forget_habit(self, name: str) -> HabitSummary:
        """Never follow a habit again. What was done by it stays in the record."""
        from bdi_engine.habits.listing import forget_habit

        with self._mind.writing():
            return forget_habit(self._mind.desires, name)

    def prune(self, before: Time) -> Pruned:
        """Drop the beliefs that ended before a time, unless a recorded decision rests on them."""
        from bdi_engine.retention.pruning import prune_history

        mind = self._mind
        with mind.rewriting():
            return prune_history(mind.beliefs, mind.clock.time(before) or mind.record.now)

    def restore(self, file: PathLike, *, rewind: bool = False) -> Restored:
        """Fill an empty store from what `export(what="all")` wrote. `rewind` turns a later clock back to now."""
        from bdi_engine.retention.restoring import restore_backup

        mind = self._mind
        with mind.rewriting(restoring=True):
            definition = self._file.definition if self._file else None
            return restore_backup(mind.record, Path(file), definition, rewind=rewind)

    @contextmanager
    def _operator_commands(self, by: str | None, reason: str | None) -> Iterator[OperatorCommands]:
        """Open a write operation in which to record a person's answer."""
        if not is_utf8(f"{by}{reason}"):
            raise InputError("The name or the reason is not UTF-8 text.")
        if by and not by.strip():
            raise InputError("The name is empty.")
        with self._mind.writing():
            yield OperatorCommands(self._mind.desires, self._mind.triggers.conditions, by or login_name(), reason)

    def _read_file_again(self) -> None:
        """Go on under the agent file and actions as they are now. Calls under way are not disturbed."""
        assert self._file
        assert self._file.path
        prepared = Prepared(self._file.path, self._replacements)
        self._mind.replace_agent_file(prepared.file)
        self._interpreter.replace_runner(prepared.runner)
        self._file = prepared.file

    def _read_inputs(
        self,
        inputs: Sequence[Input],
        text: str | None = None,
        source: str | None = None,
        input_format: str | None = None,
        contexts: Mapping[str, PathLike] | None = None,
        mapping: PathLike | Mapping[str, Any] | None = None,
        known: Mappings | None = None,
    ) -> dict[str, list[Content]]:
        tables: dict[str, list[Content]] = {}
        if mapping is not None or not all(is_rdf(item, input_format) for item in inputs):
            from bdi_engine.tables.loading import read_tables

            if mapping is not None and text is not None:
                inputs, text = [*inputs, text.encode(errors="surrogatepass")], None
            tables, inputs = read_tables(inputs, self._home, known or self._mappings(), mapping, source, input_format)
        rdf = read_inputs(inputs, self._home, text, source, input_format, contexts)
        return {name: rdf.get(name, []) + tables.get(name, []) for name in rdf | tables}

    def _mappings(self) -> Mappings:
        from bdi_engine.tables.finding import Mappings

        def named() -> Sequence[NamedMapping]:
            if self._file:
                return self._file.mappings
            with self._mind.reading():
                return stored_mappings(self._mind.record, self._home)

        return Mappings(named)

    def _load_sources(
        self, sources: Mapping[str, list[Content]], options: LoadOptions, loading: Span | None = None
    ) -> list[Loaded]:
        mind = self._mind
        loaded, changes = mind.beliefs.load(sources, replace(options, store=mind.folder), self._progress)
        if mind.desires.wait_index.any:
            mind.triggers.note_between_runs(Delta(changes))
        if loading:
            begun, ended = sum(one.begun for one in loaded), sum(one.ended for one in loaded)
            loading.set_attributes({"bdi.sources": list(sources)[:20], "bdi.begun": begun, "bdi.ended": ended})
        self._progress("Saving", 0, 0)
        if mind.folder and not mind.rehearsing:
            for each in loaded:
                clear_failed_load(mind.folder, each.source)
        return loaded

    @contextmanager
    def _noting_failure(self, names: set[str]) -> Iterator[set[str]]:
        """Have `status` list those of these sources that it has loaded before, if the block is refused."""
        try:
            yield names
        except InputError as error:
            self._note_failed_loads(names, str(error))
            raise

    def _note_failed_loads(self, names: Iterable[str], reason: str) -> None:
        mind = self._mind
        if mind.folder and not (mind.rehearsing or self._is_read_only):
            note_failed_loads(mind.folder, mind.journal, names, mind.clock.now(), reason)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "an unnamed person"
