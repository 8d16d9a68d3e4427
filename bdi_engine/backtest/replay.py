"""Takes a store in memory through the recorded inputs of another. Start at `Replay.run`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from bdi_engine.backtest.amounts import Amounts
from bdi_engine.backtest.answers import RecordedAnswers
from bdi_engine.backtest.calls import ReplayDispatcher
from bdi_engine.backtest.choices import RecordedModel, RecordedRequests
from bdi_engine.backtest.echoes import Echoes
from bdi_engine.backtest.inputs import Inputs
from bdi_engine.backtest.loads import RecordedLoads, Statements, as_content
from bdi_engine.backtest.versions import recorded_files, recorded_runner
from bdi_engine.backtest.work import Work
from bdi_engine.beliefs.base_iris import BaseIris
from bdi_engine.beliefs.loading import LoadOptions
from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.model import AgentFile
from bdi_engine.deliberation.scheduler import RunScheduler
from bdi_engine.interpreter import Interpreter
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import Header, InputRow, ReceivedRow
from bdi_engine.messages.inbox import Inbox
from bdi_engine.messages.message import Message, address_of, content_of, key_of
from bdi_engine.mind import Mind
from bdi_engine.progress import Progress, no_progress
from bdi_engine.rdf.delta import Delta
from bdi_engine.rdf.files import Content
from bdi_engine.record.clock import Clock, zone_named
from bdi_engine.record.input_log import RUNS
from bdi_engine.record.record import digest
from bdi_engine.retention.forgetting import forget_source

CORRECTIONS = "the backtest"  # the source of the numbers that `Amounts` corrects


class _Simulation(Interpreter):
    """The ordinary loop, with the recorded model. It commits only at the end of a run, and writes no letter."""

    def __init__(self, mind: Mind, model: RecordedModel) -> None:
        super().__init__(mind, None, None, None, no_progress, Path())
        self._recorded = model

    def _choose_scheduler(self, on_answer: Callable[[], object] | None) -> None:
        if self._recorded.unused:
            self._scheduler = RunScheduler(self._recorded, self._traffic, self._settings, self._dispatcher.notify)
            self._scheduler.requests = RecordedRequests(self._recorded, self._dispatcher.notify)

    def _has_calls_within(self, seconds: float) -> bool:
        return bool(self._dispatcher.under_way)

    def _commit(self, durable: bool = False) -> None:
        self._dispatcher.note_commit()

    def _write_letters(self) -> list[str]:
        return []


class Replay:
    """One backtest. The old store must be open for reading for as long as this is used."""

    def __init__(self, old: Mind, file: AgentFile, runner: ActionRunner) -> None:
        # With the old store's IRIs for relative ones, and no path from which to move them again.
        self._file = replace(BaseIris(old.record, old.beliefs.belief_base, old.folder).of_agent(file), path=None)
        self._mind = _scratch_store(old, file.path.name if file.path else "")
        self._runner, self.old, self.new = runner, Work(old), Work(self._mind)
        self.inputs, self._loads = Inputs(old.journal), RecordedLoads(old.journal)
        self.calls = self._mind.dispatcher = ReplayDispatcher(self.old, self.new, self.inputs)
        self.echoes = Echoes(self.old, self.new, self._loads, self.calls)
        self._amounts = Amounts(self.old.read_effects(), self._loads, self.new)
        self._answers = RecordedAnswers(self.old, self.new)
        self._interpreter = _Simulation(self._mind, RecordedModel(self.old, self.new))
        self._mail: list[ReceivedRow] = []
        self._told = set[str]()  # the states of the messages that are replayed, whose loads are then no inputs
        self._has_agent = False
        self.corrected: Statements = {}

    @property
    def slow_actions(self) -> list[str]:
        """The actions whose calls may wait over a minute for the real clock, which a replay does not follow."""
        policies = {name: action.policy for name, action in self._runner.actions.items()}
        return [name for name, one in policies.items() if max(one.rate.seconds if one.rate else 0, one.batch_wait) > 60]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with closing(self._mind):
            self._interpreter.close()

    def run(self, start: datetime | None, end: datetime | None, progress: Progress) -> None:
        """Go through the inputs up to `end`. Until `start`, the recorded versions are followed."""
        recorded, is_new = recorded_files(self.old.mind), False
        earlier = recorded_runner(self._runner, (one for one in self.calls.recorded if start and one.row.start < start))
        for done, (row, was_live, next_input) in enumerate(self.inputs.in_order()):
            progress("Replaying", done, len(self.inputs.rows))
            if start and row.at >= start and not is_new and self._has_agent:
                self._follow_timers(start if was_live else None)
                is_new = self._install(start, self._file, self._runner)
            self._follow_timers(min(row.at, end or row.at) if was_live else None)
            if end and row.at > end:
                break
            self._set_clock(row.at)
            if row.kind == "version" and start and row.at < start:
                self._install(row.at, next(recorded), earlier)
            elif not is_new and row.kind in ("version", *RUNS) and not (start and row.at < start):
                is_new = self._install(row.at, self._file, self._runner)
            self.calls.next_input = min(next_input, end or next_input)
            self._take(row)

    def _take(self, row: InputRow) -> None:
        mind, journal = self._mind, self.old.journal
        with mind.writing():
            if row.kind in ("load", "overrule"):
                self._replay_load(row)
            elif row.kind == "forget":
                for state in self._loads.by_sequence[row.changes]:
                    forget_source(mind.beliefs, mind.triggers, mind.beliefs.sources.named(state.source))
            elif row.kind == "message" and (received := journal.received.get(row.node)):
                self._told.add(received.state or "")
                self._mail.append(received)
                self._deliver_mail()
            elif row.kind == "answer" and (answer := journal.answers.get(row.node)):
                self.calls.answers_given.add(answer.iri)
                self._answers.add(answer)
            elif row.kind in RUNS:
                self._catch_up(row)
        if row.kind in RUNS and self._has_agent:
            self._run()

    def _catch_up(self, row: InputRow) -> None:
        """Before a run, tell the new version what it is owed by now."""
        self.calls.catch_up()
        self._deliver_mail()
        for source, statements in self.echoes.released():
            self._append(source, statements, LoadOptions(append=True))
        if corrections := self._amounts.corrections((row.at, row.changes)):
            self._append(CORRECTIONS, corrections, LoadOptions(append=True, overrule=True))
            self.corrected |= corrections

    def _run(self) -> None:
        """Run the agent, and again for as long as it comes to questions that people had answered by now."""
        while True:
            moved = [f"<{one.desire}>" for one in self._interpreter.run().desires]
            if not self._answers.has_any_for(moved):
                return
            with self._mind.writing():
                if not self._answers.give_to(moved):
                    return

    def _follow_timers(self, until: datetime | None) -> None:
        """Run at each time before `until` at which a live agent would have woken by itself."""
        while until and self._has_agent and (due := self._mind.next_timer) and due < until:
            self._set_clock(max(due, self._mind.clock.now() + timedelta.resolution))
            self._run()

    def _set_clock(self, time: datetime) -> None:
        clock = self._mind.clock
        clock.held = max(time, clock.held or time)

    def _install(self, time: datetime, file: AgentFile, runner: ActionRunner) -> bool:
        self._set_clock(time)
        self._mind.replace_agent_file(file)
        self._interpreter.replace_runner(runner)
        with self._mind.writing():
            self._has_agent = True
        return True

    def _replay_load(self, row: InputRow) -> None:
        loads, sources = [load for load in self._loads.by_sequence[row.changes] if load.iri not in self._told], {}
        for load in loads:
            said = self._loads.said_by(load)
            changed = sorted(map(" ".join, self.echoes.take_out(row, load, said)))
            mark = digest(load.digest or load.iri, *changed)
            sources[load.source] = [as_content(load.source, mark, said, is_snapshot=load.mode == "snapshot")]
        for load in loads[:1]:
            start = load.valid_from if load.valid_from != load.at else None
            self._load(sources, LoadOptions(load.mode == "append", row.kind == "overrule", start, load.valid_until))

    def _append(self, source: str, statements: Statements, options: LoadOptions) -> None:
        mark = digest(source, str(self._mind.record.header["counts"].get("change")))
        self._load({source: [as_content(source, mark, statements, is_snapshot=False)]}, options)

    def _load(self, sources: Mapping[str, Sequence[Content]], options: LoadOptions) -> None:
        mind, start = self._mind, options.valid_from
        if options.overrule and start and mind.beliefs.stale_reports.has_overridden_since(start):
            options = replace(options, valid_from=None)  # the new version has acted since, which would refuse the load
        _, changes = mind.beliefs.load(sources, options, no_progress)
        if mind.desires.wait_index.any:
            mind.triggers.note_between_runs(Delta(changes))

    def _deliver_mail(self) -> None:
        """Receive the recorded messages. A reply waits until the new version has sent what it replies to."""
        mind, mail, self._mail = self._mind, self._mail, []
        for row in mail:
            said = row.message.read()
            question = mind.record.node(f"sent-{said.get('answers')}")
            if question in self.old.journal.sent and question not in mind.journal.sent:
                self._mail.append(row)
            elif not said.get("second"):
                content, address = content_of(said.get("content", {})), address_of(mind.record)
                message = Message(key_of(row.iri), row.sender, address, content, said.get("answers"), said.get("reply"))
                Inbox(mind.desires, mind.triggers).receive(message)


def _scratch_store(old: Mind, file_name: str) -> Mind:
    """Return an empty store in memory that has the old one's zone and id, so that it gives its calls the same keys."""
    header = old.record.header
    zone = zone_named(header["zone"].removeprefix("UTC") or "UTC") if "zone" in header else old.clock.zone
    mind = Mind(None, Clock(zone), None, file_name)
    Journal(mind.journal.database, Header(id=header["id"], counts={}, address=address_of(old.record))).commit()
    return mind
