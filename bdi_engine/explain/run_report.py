"""What a run did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from bdi_engine.deliberation.cost import Cost
from bdi_engine.desires.desire import Desire
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.wait_index import CALLING, RESUME
from bdi_engine.explain.affected import Affected
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.english import capitalised, counted, listed, quoted, sentence
from bdi_engine.explain.judgements import cost_in_words
from bdi_engine.explain.messages import Messages
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.steps import Step
from bdi_engine.explain.waiting import Waiting, why_held
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.call_log import unsure_since
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.patterns.own_functions import NOT_CALLED
from bdi_engine.rdf.terms import local_name, text_of
from bdi_engine.record.vocabulary import Status

_LISTED = 20  # of each kind
_ORDER = sorted(Status, key=lambda status: not status.ended)
_NEED_A_PERSON = (Status.UNDECIDED, Status.UNAPPROVED, Status.IN_DOUBT)


@dataclass(frozen=True)
class DesireOutcome:
    """How one desire stands after a run."""

    desire: str  # its IRI
    goal: str  # the goal's label
    things: tuple[str, ...]  # as short names
    status: Status
    plan: str | None  # the label of the last plan that it took up in this run
    outcome: str | None  # why it ended
    waits_for: str | None = None  # only for the first open ones


@dataclass(frozen=True)
class Call:
    """A call to an action that a run made, or that a dry run would make."""

    action: str
    arguments: dict[str, str]
    continues_batch: bool = False  # the items of a batch are listed one by one


@dataclass
class RunReport:
    """What a run did. `str` gives the text that `bdi run` prints."""

    desires: list[DesireOutcome] = field(default_factory=list)  # those that formed, moved or ended
    calls: list[Call] = field(default_factory=list)
    affected: list[Affected] = field(default_factory=list)  # in a dry run, the open intentions of other versions
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    totals: dict[Status, int] = field(default_factory=dict)  # of the whole store
    dry_run: bool = False
    stopped: bool = False  # asked to, before it came to rest
    cost: Cost = field(default_factory=Cost)  # of asking the model
    asking: int = 0  # after a step, the questions that are with the model or wait their turn
    calling: int = 0  # the calls that are still under way, and the desires that wait for room for theirs
    next_in: float = 0  # the seconds until the next step is due
    lines: list[str] = field(default_factory=list, repr=False)  # the first desires and calls, in words
    told: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False)  # by desire: its goal's line, its own
    # Problems without the values that they quote. Empty if an event's line tells of it, and None if it only counts.
    for_log: dict[str, str | None] = field(default_factory=dict, repr=False)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def summary(self) -> str:
        counts = Counter(desire.status for desire in self.desires)
        moved = listed(f"{counts[status]:,} {status}" for status in _ORDER if counts[status])
        text = f"{counted(len(self.desires), 'desire')}: {moved}." if moved else "Nothing new to do."
        if count := sum(not call.continues_batch for call in self.calls):
            text += f" {counted(count, 'call')} {'would be ' if self.dry_run else ''}made"
            text += f", for {len(self.calls):,} items." if count < len(self.calls) else "."
        if self.cost:
            text += f" The model: {cost_in_words(self.cost)}."
        earlier = {status: self.totals.get(status, 0) - counts[status] for status in _ORDER if not status.ended}
        if waiting := listed(f"{count:,} {status}" for status, count in earlier.items() if count > 0):
            text += f" Still open from before: {waiting}."
        if not self.dry_run and any(self.totals.get(status) for status in _NEED_A_PERSON):
            text += " To see what needs you: bdi status"
        if self.stopped:
            text = f"The run was stopped early, and the next goes on from here. {text}"
        return f"Dry run: nothing was called or stored. {text}" if self.dry_run else text

    def extend(self, later: "RunReport") -> None:
        """Add the report of a later step. Each desire is listed once, as it last stood."""
        if later.desires:
            desires = {each.desire: each for each in self.desires}
            for each in later.desires:
                earlier = desires.get(each.desire)
                desires[each.desire] = replace(each, plan=earlier.plan) if earlier and not each.plan else each
                self.told.pop(each.desire, None)
            self.desires, self.told = (
                list(desires.values()),
                dict(islice((self.told | later.told).items(), 2 * _LISTED)),
            )
            self.lines = _lines(self)
        self.calls += later.calls
        self.notes = list(dict.fromkeys(self.notes + later.notes))
        self.problems = list(dict.fromkeys(self.problems + later.problems))
        self.totals, self.cost, self.stopped = later.totals or self.totals, self.cost + later.cost, later.stopped
        self.asking, self.calling, self.next_in = later.asking, later.calling, later.next_in

    def __str__(self) -> str:
        notes = [f"Note: {note}" for note in self.notes]
        told = _first((one.text for one in self.affected), len(self.affected), "intention")
        affected = ["Open intentions that this version affects:", *(f"  - {line}" for line in told)] if told else []
        blocks = [affected, self.lines, [*notes, *(f"Problem: {problem}" for problem in self.problems)], [self.summary]]
        return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block)

    def _repr_html_(self) -> str:
        from bdi_engine.explain.picture.showing import outcomes_in_a_notebook

        remarks = [
            *left_out(len(self.desires) - _LISTED, "more desire"),
            *(Step("call", line) for line in self.lines if line.startswith("Would call")),
            *(Step("note", one.text) for one in self.affected[:_LISTED]),
            *(Step("note", note) for note in self.notes),
            *(Step("failure", problem) for problem in self.problems),
        ]
        return outcomes_in_a_notebook(self.summary, list(map(_table_row, self.desires[:_LISTED])), remarks)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _table_row(desire: DesireOutcome) -> tuple[str, str, str, str]:
    how = desire.waits_for or desire.plan or sentence(capitalised(desire.outcome or "it waits"))
    if desire.plan and desire.outcome not in (None, "its plan finished"):
        how = f"{desire.plan}: {desire.outcome}"
    return ", ".join(desire.things), desire.goal, desire.status, how


def report_of(desires: Desires, *, dry_run: bool, stopped: bool) -> RunReport:
    """Build the report of the run that has just ended, from its log."""
    log, record, prefixes = desires.log, desires.record, desires.record.prefixes()
    report = RunReport(dry_run=dry_run, stopped=stopped, totals={status: desires.count(status) for status in Status})
    view = WorldView(Provenance(desires))
    wording, waiting = view.wording, Waiting(view, is_brief=True)
    told = Counter[bool]()
    for desire in log.desires.values():
        things, plan = tuple(shorten(thing, prefixes) for thing in desire.things), log.plans.get(desire.iri)
        ending, label = record.journal.desires[desire.iri].outcome, plan.label if plan else None
        outcome = DesireOutcome(text_of(desire.iri), desire.goal.label, things, desire.status, label, ending)
        told[desire.status.ended] += 1
        if told[desire.status.ended] <= _LISTED:
            if not desire.status.ended:
                outcome = replace(outcome, waits_for=waiting.briefly(desire))
            how = f", by the plan {wording.title(plan)}" if plan and ending == "its plan finished" else f": {ending}"
            state = f"{'would be ' * dry_run}{desire.status}{f'. {outcome.waits_for}' if outcome.waits_for else how}"
            text = f"{wording.things(desire.goal, desire.key)}: {state}" if things else capitalised(state)
            report.told[outcome.desire] = f"Goal {wording.title(desire.goal)}", f"  - {sentence(text)}"
        report.desires.append(outcome)
    report.lines = _lines(report)
    report.calls = [
        Call(call.name, {n: text_of(v) for n, v in call.arguments.items()}, call.continues_batch) for call in log.calls
    ]
    if dry_run:
        calls = (
            f"Would call {quoted(c.name)}{f' with {wording.values(c.arguments)}' if c.arguments else ''}."
            for c in log.calls
        )
        report.lines += _first(calls, len(log.calls), "call")
        messages = Messages(view.provenance)
        unsent = messages.dry_run_messages()
        report.lines += _first(map(messages.would_send, unsent), len(unsent), "message")
    report.for_log, report.notes = _problems(view, waiting), _notes(view)
    report.problems = list(report.for_log)
    return report


def _lines(report: RunReport) -> list[str]:
    goals = dict[str, list[str]]()
    for goal, line in report.told.values():
        goals.setdefault(goal, [goal]).append(line)
    more = [f"(and {counted(untold, 'more desire')})"] if (untold := len(report.desires) - len(report.told)) else []
    return [line for lines in (*goals.values(), more) for line in lines]


def lost_calls(count: int, log: Path | None) -> str:
    """Word the warning that the call log has calls which the store lacks."""
    return (
        f"The store has no record of {counted(count, 'call')} that it made, nor of the effects. Was it restored? "
        "If it comes to such a call again, that is left in doubt, or is repeated with the same key if the action is "
        f"idempotent. The keys of all its calls are in {log}."
    )


def _first(sentences: Iterable[str], total: int, noun: str) -> list[str]:
    more = [f"And {counted(total - _LISTED, f'more {noun}')}."] if total > _LISTED else []
    return [*map(printable, islice(sentences, _LISTED)), *more]


def _problems(view: WorldView, waiting: Waiting) -> dict[str, str | None]:
    """Return the problems, each as `RunReport.for_log` has it."""
    desires, wording = view.provenance.desires, view.wording
    log, record = desires.log, desires.record

    def aim(desire: Desire) -> str:
        return wording.aim(desire.goal, desire.key)

    def doubt(desire: Desire) -> str:
        return waiting.briefly(desire).replace("It", f"The goal {aim(desire)}", 1)

    problems = dict[str, str | None]()

    def add(sentences: Iterable[str], total: int, noun: str, logged: Iterable[str] = repeat("")) -> None:
        lines = _first(sentences, total, noun)
        problems.update(zip(lines[:_LISTED], map(printable, logged), strict=False))
        problems.update(dict.fromkeys(lines[_LISTED:]))

    failed = [desire for desire in log.desires.values() if desire.status is Status.FAILED]
    failures = (sentence(f"The goal {aim(d)} failed: {record.journal.desires[d.iri].outcome}") for d in failed)
    add(failures, len(failed), "failure")
    if desires.wait_index.count(RESUME) and unsure_since(record):
        held = f"{why_held(record)} See `bdi status`, and then give `bdi resume`."
        problems[held] = held
    if count := desires.count(Status.IN_DOUBT):
        calling = desires.wait_index.holders(CALLING)  # a doubt is no problem while its repeat is under way
        repeated = {iri for iri in calling if record.journal.desires[iri].status == Status.IN_DOUBT}
        doubted = (desires.get(iri) for iri in desires.with_status(Status.IN_DOUBT) if iri not in repeated)
        add(map(doubt, doubted), count - len(repeated), "doubt")
    wrong = (sentence(f"In the goal {aim(desire)}, {remark}") for desire, remark in log.wrong_answers)
    logged = (sentence(f"For {local_name(desire.iri)}, {remark}") for desire, remark in log.wrong_answers)
    add(wrong, len(log.wrong_answers), "late result", logged)
    stored, of_rules = desires.bad_values, (value for value, _ in desires.beliefs.bad_values())
    others = dict.fromkeys([*log.bad_values, *(value for value in of_rules if not value.value.endswith(NOT_CALLED))])
    bad = [value for value in others if not stored.is_standing(value)]
    total, bad = len(bad) + stored.standing_count, [*bad, *islice(stored.standing(), _LISTED)]
    places = (" ".join(shorten(term, wording.prefixes) for term in value[:2] if term) for value in bad)
    logged = (f"A value cannot be used{f' ({place})' * bool(place)}. See `bdi status`." for place in places)
    add((view.bad_value(value).text for value in bad), total, "bad value", logged)
    faults = (
        sentence(f"The model gave no usable answer on {aim(d)}: {fault}") for d, fault in log.model_faults.items()
    )
    logged = (f"The model gave no usable answer. See `bdi explain {local_name(d.iri)}`." for d in log.model_faults)
    add(faults, len(log.model_faults), "unanswered question", logged)
    if log.livelocked:
        goals = listed(f"{wording.title(goal)} ({shorten(goal.iri, wording.prefixes)})" for goal in log.livelocked)
        endless = f"The agent would never come to rest, and was stopped. These goals keep being wanted anew: {goals}."
        problems[endless] = endless
    return problems


def _notes(view: WorldView) -> list[str]:
    log, wording = view.provenance.desires.log, view.wording

    def held_back(before: Desire) -> str:
        achieved = before.status is Status.ACHIEVED
        why = "it was achieved before, and the goal does not repeat" if achieved else "a call from the last try stands"
        return f"The goal {wording.aim(before.goal, before.key)} is wanted, but was held back: {why}."

    warnings = (sentence(f"In the goal {wording.aim(d.goal, d.key)}, {warning}") for d, warning in log.warnings)
    held = _first(map(held_back, log.held_back.values()), len(log.held_back), "held-back desire")
    return held + _first(warnings, len(log.warnings), "warning")
