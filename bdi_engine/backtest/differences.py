"""The result of a backtest: a row for each thing that would have gone differently."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bdi_engine.backtest.outcomes import NOT_WANTED, Outcome, differences, differs_in_plan, differs_in_status, outcomes
from bdi_engine.backtest.replay import Replay
from bdi_engine.backtest.work import Things
from bdi_engine.beliefs.horizon import horizon_of
from bdi_engine.definition.action_runner import ActionRunner
from bdi_engine.definition.model import AgentFile
from bdi_engine.desires.desire import Desire, bindings_for
from bdi_engine.errors import InputError
from bdi_engine.explain.counts import Groups
from bdi_engine.explain.english import counted, listed, sentence
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.explain.report_rows import ReportRow, ReportRows, call_text, identifier
from bdi_engine.explain.sheet import Sheet
from bdi_engine.explain.world_view import WorldView
from bdi_engine.mind import Mind
from bdi_engine.progress import Progress
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, time_text
from bdi_engine.record.vocabulary import ENG, Status

_MOST_LISTED = 5  # calls in a cell, and assumptions of one kind


class Difference(NamedTuple):
    """One row. `docs/backtests.md` explains the columns."""

    thing: str
    goal: str
    old_status: str
    new_status: str
    difference: str
    reason: str
    assumed: str
    old_plan: str
    new_plan: str
    old_calls: str
    new_calls: str
    old_effects: str
    new_effects: str
    old_time: datetime | None
    new_time: datetime | None
    other_goals: str


class Backtest(Sheet):
    """The rows and totals of a backtest, and `notes` on it as a whole. `brief` has few enough columns to print."""

    def __init__(
        self, rows: list[Difference], totals: dict[str, int], notes: list[str], guard: Callable[[Path], object]
    ) -> None:
        super().__init__(Difference._fields, rows, totals, guard)
        self.notes = notes
        lines = [(row.thing, row.goal, _brief(row, "old"), _brief(row, "new"), row.reason, row.assumed) for row in rows]
        self.brief = Sheet(("thing", "goal", "old", "new", "reason", "assumed"), lines, totals, guard)

    def __str__(self) -> str:
        return str(self.brief) if self else f"Nothing would have gone differently.\n\n{self.totals_line}"


def backtest(
    old: Mind,
    file: AgentFile,
    runner: ActionRunner,
    period: tuple[datetime | None, datetime | None],
    progress: Progress,
    guard: Callable[[Path], object],
) -> Backtest:
    """Run a version of the agent over the history of a store that is open for reading. Raises InputError."""
    _check(old, *period)
    with Replay(old, file, runner) as replay:
        replay.run(*period, progress)
        progress("Comparing", 0, 0)
        with replay.new.mind.reading():
            comparison = _Comparison(replay, period[1])
            return Backtest(comparison.rows, comparison.totals(), list(comparison.notes(period[0])), guard)


def _check(old: Mind, start: datetime | None, end: datetime | None) -> None:
    if start and end and end < start:
        raise InputError("The period ends before it begins.")
    if horizon := horizon_of(old.record):
        raise InputError(
            f"A backtest needs the store's whole history, and that before {time_text(horizon)} has been pruned. "
            "Restore an older backup into a new store, and test on that."
        )
    if not (first := min((row.since for row in old.journal.definition_changes), default=None)):
        raise InputError("No agent has run with this store, so there is nothing to compare with.")
    if (end and end < first) or (start and start > (old.record.clock or first)):
        period = f"{time_text(first)} to {time_text(old.record.clock or first)}"
        raise InputError(f"Nothing was recorded in that period. The agent's history runs from {period}.")


class _Comparison:
    """Compares the two stores of a finished replay."""

    def __init__(self, replay: Replay, until: datetime | None) -> None:
        self._replay, self._desires = replay, (desires := replay.new.mind.desires)
        self._view = WorldView(provenance := Provenance(desires))
        self._wording = provenance.wording
        replay.new.read_effects()
        renamed = {former: goal.iri for goal in desires.goals.values() for former in goal.formerly}
        renamed = {former: goal for former, goal in renamed.items() if former not in desires.goals}
        self._old, self._new = outcomes(replay.old, until, renamed), outcomes(replay.new, None, renamed)
        self._things = sorted(things for things in {*self._old, *self._new} if ENG.erased not in things)
        ways = {things: differences(self._old[things], self._new[things], replay.inputs) for things in self._things}
        goals = {things: self._goals(things) for things in self._things if ways[things]}
        shown = [one.row.iri for things in goals if (one := self._new[things].goals.get(goals[things][0]))]
        reports = dict(zip(shown, ReportRows(provenance, Groups(desires, self._wording)).of(shown), strict=True))
        self.rows = [self._row(things, goals[things], ways[things], reports) for things in goals]

    def totals(self) -> dict[str, int]:
        kinds = Counter(
            f"{row.old_status} -> {row.new_status}"
            if row.difference.startswith("status")
            else f"different in {row.difference.partition(',')[0]}"
            for row in self.rows
        )
        old, new = (sum(len(side[things].calls) for things in self._things) for side in (self._old, self._new))
        return {
            "compared": len(self._things),
            "different": len(self.rows),
            **dict(kinds.most_common()),
            "with an assumption": sum(bool(row.assumed) for row in self.rows),
            "old calls": old,
            "new calls": new,
        }

    def notes(self, start: datetime | None) -> Iterator[str]:
        old, wording = self._replay.old.mind, self._wording
        for subject, predicate in list(dict.fromkeys(s[:2] for s in self._replay.corrected))[:_MOST_LISTED]:
            yield (
                f"The reported {wording.noun(predicate)} of {wording.name(subject)} was corrected for the difference "
                "between the two versions' work."
            )
        changes = [row.since for row in old.journal.definition_changes.ordered("number")][1:]
        if changes and not (start and start >= changes[-1]):
            yield (
                f"The record is the work of {counted(len(changes) + 1, 'version')}. "
                f"To compare with the last alone, give --from {changes[-1].isoformat()}."
            )
        if slow := [printable(name) for name in self._replay.slow_actions]:
            yield f"The rate or batch_wait of {listed(slow)} holds no call back here, which may make a difference."
        if erased := [printable(source.name) for source in old.beliefs.sources.all() if source.was_erased]:
            yield f"What was erased of {listed(erased)} could not be replayed, which may itself make a difference."

    def _goals(self, things: Things) -> list[Term]:
        """Return the goals of some things. The first is the one that best explains how their outcomes differ."""
        old, new = self._old[things], self._new[things]
        called = {act.intention.desire for act in (*old.calls, *new.calls)}

        def rank(goal: Term) -> tuple[object, ...]:
            both = [side.goals[goal] for side in (old, new) if goal in side.goals]
            is_open = goal in new.goals and new.status(goal) not in (Status.ACHIEVED, Status.DROPPED)
            status, plan = differs_in_status(old, new, goal), len(both) == 2 and differs_in_plan(*both)
            has_called = any(one.row.iri in called for one in both)
            return not status, not (status and is_open), not plan, not has_called, both[-1].row.start, goal

        return sorted({*old.goals, *new.goals}, key=rank)

    def _row(self, things: Things, goals: list[Term], ways: list[str], reports: dict[Term, ReportRow]) -> Difference:
        old, new, goal = self._old[things], self._new[things], goals[0]
        was, now = old.goals.get(goal), new.goals.get(goal)
        report = reports[now.row.iri] if now else None
        others = (
            f"{self._label(things, other)}: {old.status(other)} -> {new.status(other)}"
            for other in goals[1:]
            if differs_in_status(old, new, other)
        )
        return Difference(
            report.thing if report else ", ".join(map(identifier, self._old_desire(things, goal).things)),
            self._label(things, goal),
            str(old.status(goal)),
            str(new.status(goal)),
            ", ".join(ways),
            report.reason if report else self._why_not_wanted(things, goal),
            " ".join(self._assumptions(things, goal)),
            printable(was.plan_label) if was else "",
            report.plan if report else "",
            _calls(old),
            _calls(new),
            self._changes(old, new),
            self._changes(new, old),
            *self._times(old, new),
            "; ".join(others),
        )

    def _times(self, old: Outcome, new: Outcome) -> tuple[datetime | None, datetime | None]:
        """Return when each last acted, unless they differ only at an earlier step."""
        pairs = zip(old.times, new.times, strict=True) if len(old.times) == len(new.times) else ()
        apart = [pair for pair in pairs if not self._replay.inputs.is_same_time(*pair)]
        was, now = apart[-1] if apart else (max(old.times, default=None), max(new.times, default=None))
        return was and was.astimezone(self._wording.zone), now and now.astimezone(self._wording.zone)

    def _old_desire(self, things: Things, goal: Term) -> Desire:
        return self._replay.old.mind.desires.get(self._old[things].goals[goal].row.iri)

    def _label(self, things: Things, goal: Term) -> str:
        if goal in self._new[things].goals:
            return self._wording.label_of(self._desires.get(self._new[things].goals[goal].row.iri).goal)
        return self._wording.label_of(self._desires.goals.get(goal) or self._old_desire(things, goal).goal)

    def _why_not_wanted(self, things: Things, iri: Term) -> str:
        goal, key = self._desires.goals.get(iri), self._old_desire(things, iri).key
        if not goal or len(goal.for_each) != len(key):
            return "The new version has no such goal."
        seed = bindings_for(goal, key)
        if goal.when and not goal.when.solve(self._view.evaluation, seed=seed).solutions:
            return self._view.no_match(f"It is {NOT_WANTED}", goal.when, seed=seed).text
        return "It was never wanted while the goal was unmet."

    def _assumptions(self, things: Things, goal: Term) -> Iterator[str]:
        wording, status = self._wording, self._new[things].status(goal)
        calls = (
            sentence(
                f"The call to {printable(name)} succeeds"
                + f", as a recorded call did, with {wording.values(results)}" * bool(results)
            )
            for name, results in self._replay.calls.assumed.get(things, ())
        )
        yield from list(dict.fromkeys(calls))[:_MOST_LISTED]
        if status in (Status.UNAPPROVED, Status.UNDECIDED) and status != self._old[things].status(goal):
            yield "Nobody answers, since the record has no answer to this question."
        sources = defaultdict(list)
        for source, statement in self._replay.echoes.held_back.get(things, {}).items():
            sources[statement].append(printable(source))
        for statement, names in list(sources.items())[:_MOST_LISTED]:
            change = f"report that {wording.statement(statement)}" if statement else "drop it"
            yield sentence(f"Until the old call is made, {listed(names)} would not {change}")

    def _changes(self, own: Outcome, other: Outcome) -> str:
        """Word the effects and messages that only one version has."""
        changes = [*(own.effects - other.effects), *(own.messages - other.messages)]
        texts = [" ".join([*filter(None, [how]), *map(identifier, terms)]) for how, *terms in changes[:_MOST_LISTED]]
        return "; ".join(texts + [f"({counted(len(changes) - _MOST_LISTED, 'other')})"] * (len(changes) > _MOST_LISTED))


def _brief(row: Difference, side: str) -> str:
    """Return one version's status and, unless that is the difference, what is."""
    cells, ways = row._asdict(), row.difference.split(", ")
    text, when = cells[f"{side}_status"], cells[f"{side}_time"]
    if ways[0] != "status":
        text += f" by {cells[f'{side}_plan']}" * ("plan" in ways)
        text += f" on {when:%Y-%m-%d %H:%M}" if when and "time" in ways else ""
        details = cells[f"{side}_calls"] or "no call" if "calls" in ways else cells[f"{side}_effects"]
        text += f": {details}" * bool(details)
    return str(text)


def _calls(outcome: Outcome) -> str:
    rows, more = [act.row for act in outcome.calls[-_MOST_LISTED:]], len(outcome.calls) - _MOST_LISTED
    texts = [
        call_text(row.called or "", contents(row.arguments)) + f" [{row.outcome}]" * (row.outcome != "done")
        for row in rows
    ]
    return "; ".join([f"({counted(more, 'earlier call')})"] * (more > 0) + texts)
