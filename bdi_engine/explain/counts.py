"""The desires counted by goal, status and kind of obstacle."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from bdi_engine.definition.model import Plan
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.reasons import RETRIED
from bdi_engine.explain.conditions import GeneralClauses
from bdi_engine.explain.cuts import left_out
from bdi_engine.explain.english import clipped, quoted
from bdi_engine.explain.steps import Step
from bdi_engine.explain.wording import Wording
from bdi_engine.journal.listing import GroupKey, count_desires
from bdi_engine.journal.schema import ReasonKind, ReasonRow
from bdi_engine.rdf.sparql.parser import parse_pattern
from bdi_engine.rdf.sparql.tokens import SparqlError
from bdi_engine.rdf.sparql.tree import Group
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

NEED_A_PERSON = (Status.IN_DOUBT, Status.UNAPPROVED, Status.UNDECIDED, Status.FAILED)
OPEN = tuple(str(status) for status in Status if not status.ended)
STATUSES = (*map(str, dict.fromkeys((*NEED_A_PERSON, Status.UNCONFIRMED, Status.ACTIVE, *Status))), RETRIED)

# `{}` is the plan or the step. The kinds that are missing are no obstacles.
_OBSTACLES: dict[ReasonKind, str] = {
    "turn": "the agent has yet to take it up",
    "context": "no plan applies",
    "rejected": "{} was rejected",
    "bad-data": "its data has a conflict, a bad value or an ambiguity",
    "held": "what it needs is held for other desires",
    "resume": "the store is yet to be resumed",
    "queued": "{} waits for its turn to call",
    "decision": "a choice is yet to be made",
    "approval": "{} needs approval",
    "call": "a call is under way",
    "doubt": "nobody knows whether a call took effect",
    "subgoal": "{} waits for a subgoal",
    "waiting": "{} waits for a change in the world",
    "confirmation": "its plan finished, but the goal is not met",
    "failure": "{} failed",
}


class Count(NamedTuple):
    """How many desires of a goal have the same status and obstacle. `obstacle` is empty if there is none."""

    goal: str  # its label
    status: str  # one of `STATUSES`
    obstacle: str
    desires: int
    goal_iri: Term


class Groups:
    """The groups of desires that share a goal, a status and a reason, with the words for each."""

    def __init__(self, desires: Desires, wording: Wording) -> None:
        self._desires, self._wording, self._journal = desires, wording, desires.record.journal
        self._clauses = GeneralClauses(desires.record, wording.zone)
        self._plans = {plan.iri: plan for goal in desires.watched_goals() for plan in goal.plans}
        self.unmet = cache(self._unmet)
        sizes = count_desires(self._journal)
        self.all: dict[GroupKey, Count] = {key: self._count(key, size) for key, size in sizes.items()}

    def merged(self, sizes: Mapping[GroupKey, int] | None = None) -> list[Count]:
        """Sum the groups that read the same, or these `sizes` of some. What needs a person comes first."""
        sums = Counter[Count]()
        for key, count in self.all.items():
            sums[count._replace(desires=0)] += count.desires if sizes is None else sizes.get(key, 0)
        counts = [count._replace(desires=size) for count, size in sums.items() if size]
        counts.sort(key=lambda count: (STATUSES.index(count.status), -count.desires, count))
        goals = list(dict.fromkeys(count.goal_iri for count in counts))
        return sorted(counts, key=lambda count: goals.index(count.goal_iri))

    def _count(self, key: GroupKey, size: int) -> Count:
        status, goal, node = key
        reason, known = self._journal.reasons[node], self._desires.goals.get(goal)
        label = self._wording.label_of(known) if known else self._wording.name(goal)
        return Count(label, RETRIED if reason.kind == RETRIED else status, self._obstacle(reason), size, goal)

    def _obstacle(self, reason: ReasonRow) -> str:
        if reason.condition:
            return self.unmet(reason.condition)
        return _OBSTACLES.get(reason.kind, "").format(self._place(self._plans.get(reason.plan or ""), reason))

    def _unmet(self, condition: str) -> str:
        """Say what is so where a part of a context fails."""
        try:
            parts = parse_pattern(condition, {}).elements
        except SparqlError:  # with every bracket written out, it can be past the limit on nesting
            return f"the part {quoted(clipped(condition))} fails"
        return self._clauses.unmet(parts[0] if len(parts) == 1 else Group(parts))

    def _place(self, plan: Plan | None, reason: ReasonRow) -> str:
        wording = self._wording
        if not plan:
            return f"the plan {quoted(wording.name(reason.plan))}" if reason.plan else "its plan"
        task = next((task for task in plan.tasks_and_undos if task.iri == reason.task), None)
        return (f"{wording.step(plan, task)} of " if task else "") + f"the plan {wording.title(plan)}"


def nested(counts: Iterable[Count]) -> list[dict[str, list[Count]]]:
    """Arrange counts by goal, and each goal's by status."""
    goals: dict[Term, dict[str, list[Count]]] = {}
    for count in counts:
        goals.setdefault(count.goal_iri, {}).setdefault(count.status, []).append(count)
    return list(goals.values())


def counts_section(counts: Iterable[Count], limit: int) -> Step:
    """Word counts, with at most `limit` obstacles for each goal and status."""
    section = Step("counts", "By goal:")
    for statuses in nested(counts):
        section.steps.append(goal := Step("count", f"{quoted(next(iter(statuses.values()))[0].goal)}:"))
        for status, parts in statuses.items():
            lead = f"{sum(part.desires for part in parts):,} {status}"
            if len(parts) == 1:
                goal.steps.append(Step("count", f"{lead}{f', because {parts[0].obstacle}' * bool(parts[0].obstacle)}."))
            else:
                inner = [Step("count", f"{part.desires:,} because {part.obstacle}.") for part in parts[:limit]]
                goal.steps.append(Step("count", f"{lead}:", inner + left_out(len(parts) - limit, "more obstacle")))
    return section
