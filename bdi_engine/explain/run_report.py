"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field

from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.names import shorten
from bdi_engine.rdf.terms import text_of
from bdi_engine.record.vocabulary import ENG, Status


@dataclass(frozen=True)
class DesireOutcome:
    desire: str  # its IRI
    goal: str  # the goal's label
    things: tuple[str, ...]  # as short names
    status: Status
    plan: str | None  # the label of the last plan that it took up in this run
    outcome: str | None  # why it ended


@dataclass(frozen=True)
class Call:
    action: str
    arguments: dict[str, str]


@dataclass
class RunReport:
    desires: list[DesireOutcome] = field(default_factory=list)  # those that formed, moved or ended
    calls: list[Call] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    totals: dict[Status, int] = field(default_factory=dict)  # of the whole store
    dry_run: bool = False
    stopped: bool = False  # asked to, before it came to rest

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        counts = Counter(desire.status for desire in self.desires)
        summary = ", ".join(f"{count} {status}" for status, count in counts.items()) or "Nothing to do."
        return "\n".join([summary, *self.notes, *self.problems])


def report_of(desires: Desires, *, dry_run: bool, stopped: bool) -> RunReport:
    log, record, prefixes = desires.log, desires.record, desires.record.prefixes()
    report = RunReport(dry_run=dry_run, stopped=stopped, totals={status: desires.count(status) for status in Status})
    for desire in log.desires.values():
        things, plan = tuple(shorten(thing, prefixes) for thing in desire.things), log.plans.get(desire.iri)
        outcome = record.text(desire.iri, ENG.outcome)
        report.desires.append(
            DesireOutcome(text_of(desire.iri), desire.goal.label, things, desire.status, plan and plan.label, outcome)
        )
        if desire.status is Status.FAILED:
            report.problems.append(f"{desire.goal.label} failed for {' '.join(things)}: {outcome}")
    report.calls = [Call(call.name, {n: text_of(v) for n, v in call.arguments.items()}) for call in log.calls]
    if count := desires.count(Status.IN_DOUBT):
        report.problems.append(f"{count} in doubt")
    for value in log.bad_values:
        report.problems.append("Could not compare " + " ".join(shorten(term, prefixes) for term in value if term))
    report.problems += [f"The model gave no usable answer: {fault}" for fault in log.model_faults.values()]
    if log.restless:
        report.problems.append("Never come to rest: " + ", ".join(goal.name for goal in log.restless))
    report.notes += [f"{goal.label} was held back for {key}" for goal, key in log.held_back]
    report.notes += [warning for _, warning in log.warnings]
    return report
