"""The answer of `bdi status`: what is open, what it waits for, and the command that moves it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from heapq import nsmallest
from itertools import islice
from typing import Any, TypeVar

from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.ranks import count_ranked, is_settled, most_urgent
from bdi_engine.desires.wait_index import CALLING, RESUME, TURN
from bdi_engine.explain.commands import command
from bdi_engine.explain.counts import Count, Groups, counts_section
from bdi_engine.explain.cuts import first_sorted
from bdi_engine.explain.english import counted, listed
from bdi_engine.explain.judgements import controller_sections, model_section
from bdi_engine.explain.messages import Messages
from bdi_engine.explain.provenance import Provenance
from bdi_engine.explain.source_problems import source_sections
from bdi_engine.explain.steps import Step, cut
from bdi_engine.explain.trace import Trace
from bdi_engine.explain.waiting import Waiting, why_held
from bdi_engine.explain.world_view import WorldView
from bdi_engine.intentions.call_log import unsure_since
from bdi_engine.journal.schema import OvertakenRow
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import text_of, time_text
from bdi_engine.record.timers import TimerQueue
from bdi_engine.record.vocabulary import Status

T = TypeVar("T")

_TIES = 1000  # equally urgent desires that are read beyond the limit, to put them in the order of their names
_MOST_OBSTACLES = 20  # of one goal and status
_MOST_COUNTED = 1000  # stale statements
_NEED_A_PERSON = {
    Status.IN_DOUBT: "Calls in doubt",
    Status.UNAPPROVED: "To approve",
    Status.UNDECIDED: "To decide",
    Status.FAILED: "Failed",
}
_WAIT = {Status.UNCONFIRMED: "Not confirmed", Status.ACTIVE: "Plans under way", Status.PENDING: "Pending"}


@dataclass
class Overview(Trace):
    """The answer of `bdi status`. Each step is a section, whose `kind` is a status or names a problem."""

    @property
    def totals(self) -> dict[str, int]:
        """How many of the store's desires have each status."""
        return dict(self.facts["totals"])

    @property
    def counts(self) -> list[Count]:
        """The same by goal, status and kind of obstacle. What needs a person comes first."""
        return [Count(**count) for count in self.facts["counts"]]

    def render(self, format: str = "text") -> str:
        summary = [counts_section(self.counts, _MOST_OBSTACLES)] if format == "text" and self.counts else []
        return Trace(self.title, [*summary, *self.steps], self.facts).render(format)

    @property
    def commands(self) -> list[str]:
        return [step.text for step in self.walk() if step.kind == "command"]


def status(desires: Desires, limit: int) -> Overview:
    """Build the overview, with at most `limit` entries in each section."""
    survey = _Sections(desires, limit)
    totals = {str(each): desires.count(each) for each in Status}
    counts = listed(f"{count:,} {name}" for name, count in totals.items() if count)
    steps = [section for section in survey.sections() if section.steps]
    title = f"Desires: {counts}." if counts else "There are no desires."
    steps = steps or [Step("note", "Nothing is waiting.")]
    steps += [section for section in [model_section(survey.provenance)] if section.steps]
    groups = [count._asdict() for count in Groups(desires, survey.provenance.wording).merged()]
    return Overview(title, steps, {"totals": totals, "counts": groups, "at": time_text(desires.record.now)})


def _by_urgency(desire: Desire) -> tuple[object, ...]:
    return -desire.urgency, desire.deadline is None, desire.deadline, [text_of(thing) for thing in desire.things]


def _by_age(desire: Desire) -> float:
    return desire.frame.call.began if desire.frame and desire.frame.call else 0


class _Sections:
    """Builds the sections of the overview. `sections` gives their order."""

    def __init__(self, desires: Desires, limit: int) -> None:
        self._desires, self._limit = desires, limit
        self._record, self._beliefs = desires.record, desires.beliefs
        self.provenance = Provenance(desires)
        self._view, self._wording = WorldView(self.provenance), self.provenance.wording
        self._waiting = Waiting(self._view)
        # These have sections of their own, whatever their status.
        holders = desires.wait_index.holders
        self._held_back = list(map(desires.get, holders(RESUME))) if unsure_since(self._record) else []
        self._calling = list(map(desires.get, holders(CALLING)))  # no more than the actions have room for
        answered = sorted(row.desire for row in self._record.journal.desire_states.where(has_answer=True))
        marks = {iri: desires.wait_index.of(iri) for iri in answered}
        self._answered = [desires.get(iri) for iri in answered if TURN in marks[iri] and CALLING not in marks[iri]]

    def sections(self) -> Iterator[Step]:
        world, view = self._beliefs.world, self._view
        yield from source_sections(self.provenance, self._limit)
        yield self._held()
        yield from (self._with_status(each, heading) for each, heading in _NEED_A_PERSON.items())
        conflicts = self._beliefs.current.conflicts()
        yield self._section("conflicts", "Conflicts, to be mended in the data", conflicts, lambda c: view.conflict(*c))
        bad = self._waiting.bad_values
        yield self._section("bad-values", "Bad values, to be mended in the data", bad, view.bad_value)
        rows = self._record.journal.overtaken
        overtaken = (row for row in rows if tuple(sorted(world.objects(row.subject, row.predicate))) == row.standing)
        yield self._section("overtaken", "Effects that were overtaken", overtaken, self._overtaken)
        yield from Messages(self.provenance).sections(self._limit)
        yield self._next_run()
        oldest = self._first(self._calling, len(self._calling), _by_age)
        yield Step("under-way", "Calls under way:", oldest, facts={"total": len(self._calling)})
        yield from (self._with_status(each, heading) for each, heading in _WAIT.items())
        yield self._stale_reports()
        yield from controller_sections(self.provenance, self._limit)

    def _section(self, kind: str, heading: str, entries: Iterable[T], tell: Callable[[T], Step]) -> Step:
        return Step(kind, f"{heading}:", first_sorted(entries, self._limit, tell))

    def _with_status(self, wanted: Status, heading: str) -> Step:
        journal, others = self._record.journal, (*self._held_back, *self._answered, *self._calling)
        elsewhere = {desire.iri for desire in others if desire.status is wanted and not is_settled(desire)}
        total = count_ranked(journal, wanted) - len(elsewhere)
        found = map(self._desires.get, most_urgent(journal, wanted, self._limit + len(elsewhere), _TIES))
        steps = self._first((desire for desire in found if desire.iri not in elsewhere), total)
        return Step(str(wanted), f"{heading}:", steps, facts={"total": total})

    def _first(self, desires: Iterable[Desire], total: int, order: Callable[[Desire], Any] = _by_urgency) -> list[Step]:
        first = nsmallest(self._limit, desires, key=order)
        return [*map(self._desire, first), *[cut(f"and {total - len(first):,} more")] * (total > len(first))]

    def _held(self) -> Step:
        if not unsure_since(self._record):
            return Step("held", "")
        held = self._held_back
        advice = "Load today's data and run again. Name each thing that was dealt with already by --made THING:"
        steps = [
            Step("note", why_held(self._record)),
            *self._first(held, len(held)),
            Step("note", advice, [command("resume")]),
        ]
        return Step("held", "Held back:", steps, facts={"total": len(held)})

    def _desire(self, desire: Desire) -> Step:
        phrase, steps = self._waiting.of(desire)
        facts: Json = {
            "goal": desire.goal.iri,
            "things": desire.things,
            "status": str(desire.status),
            "since": time_text(self._record.journal.desires[desire.iri].since),
        }
        for command_step in (inner for step in steps for inner in step.walk() if inner.kind == "command"):
            facts |= command_step.facts
        return Step("desire", f"{self._wording.aim(desire.goal, desire.key)} {phrase}.", steps, desire.iri, facts)

    def _next_run(self) -> Step:
        section = self._section("next-run", "For the next run", self._answered, self._desire)
        due = TimerQueue(self._record, "desires").next
        if self._desires.goals and self._waiting.world_changed:
            section.steps.append(Step("news", "The world or the agent file has changed since the last run."))
        if due and (self._record.clock or due) < due <= self._record.now:
            section.steps.append(Step("news", f"Something fell due on {self._wording.time(due)}, after the last run."))
        return section

    def _stale_reports(self) -> Step:
        """Sum up stale reports in one line. Nobody need act: the agent's values hold until the sources catch up."""
        found = list(islice(self._beliefs.stale_reports.disagreements(), _MOST_COUNTED + 1))
        if not found:
            return Step("disagreements", "")
        sources = sorted({each.source for each in found})
        names = [*map(printable, sources[:3]), *[counted(len(sources) - 3, "other source")] * (len(sources) > 3)]
        count = (
            f"more than {_MOST_COUNTED:,} statements"
            if len(found) > _MOST_COUNTED
            else counted(len(found), "statement")
        )
        text = f"{listed(names)} had not yet seen the agent's own work, which holds in place of {count}."
        return Step("disagreements", "Stale reports:", [Step("note", text, facts={"sources": sources})])

    def _overtaken(self, row: OvertakenRow) -> Step:
        action, subject, predicate, value = row.action, row.subject, row.predicate, row.value
        doing = self.provenance.intention_name(self.provenance.intention_of(action))
        text = f"After its call, {doing} would have noted that {self._wording.statement((subject, predicate, value))}."
        standing = self.provenance.sources(self._view.cite(self._record.world.match(subject, predicate, None)))
        return Step(
            "overtaken",
            f"{text} That had changed meanwhile, and the change stands.",
            standing,
            action,
            {"statements": [[subject, predicate, value]]},
        )
