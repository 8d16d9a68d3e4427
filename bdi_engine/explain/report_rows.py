"""A row for each desire, with who decided, who approved and what was called."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from bdi_engine.definition.model import Goal
from bdi_engine.desires.desire import Json, Key, bindings_for
from bdi_engine.desires.reasons import failing
from bdi_engine.explain.counts import Groups
from bdi_engine.explain.english import capitalised, sentence, words_of
from bdi_engine.explain.provenance import Provenance, contents
from bdi_engine.journal import columns
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import ActionRow, AnswerRow, ChoiceRow, DesireRow, IntentionRow, ReasonRow
from bdi_engine.journal.table import Table
from bdi_engine.rdf.graph import in_batches
from bdi_engine.rdf.names import printable
from bdi_engine.rdf.terms import Term, local_name, text_of
from bdi_engine.record.vocabulary import ENG, Status

R = TypeVar("R", bound=columns.Row)

_BATCH = 2000  # desires whose rows are read together
_GONE = "Its obstacle has gone since the agent last looked at it."


class ReportRow(NamedTuple):
    """One desire. `docs/reports.md` explains the columns."""

    thing: str
    goal: str
    status: str
    reason: str
    plan: str
    decided_by: str
    approvers: str
    calls: str
    version: str
    formed: datetime
    since: datetime
    ended: datetime | None
    deadline: datetime | None
    obstacle: str
    label: str
    desire: str


COLUMNS = ReportRow._fields


class _Work(NamedTuple):
    """What the record has of the work on a batch of desires. Lists are in the order of events."""

    intentions: Mapping[Term, list[IntentionRow]]  # by desire
    actions: Mapping[Term, list[ActionRow]]  # likewise
    answers: Mapping[Term, list[AnswerRow]]  # likewise
    choices: Mapping[Term, ChoiceRow]  # by process
    parents: Mapping[Term, list[Term]]  # by desire, the intentions that called on it
    deadlines: Mapping[Term, float]  # of open desires, which may have moved since they formed


class ReportRows:
    """Makes the rows of committed desires."""

    def __init__(self, provenance: Provenance, groups: Groups) -> None:
        self._provenance, self._desires, self._journal = provenance, provenance.desires, provenance.journal
        self._wording, self._groups = provenance.wording, groups
        self._local = cache(self._in_zone)
        self._plan_label = cache(self._label_of_plan)
        self._version_name = cache(local_name)
        self._words, self._name = cache(words_of), cache(self._wording.name)

    def of(self, desires: Iterable[Term]) -> Iterator[ReportRow]:
        for batch in in_batches(desires, _BATCH):
            rows, work = {row.iri: row for row in self._journal.desires.committed_among(batch)}, self._work(batch)
            yield from (self._row(rows[iri], work) for iri in batch)

    def _work(self, desires: Collection[Term]) -> _Work:
        journal = self._journal
        intentions = _by(journal.intentions, "desire", desires)
        owners = {row.iri: row for rows in intentions.values() for row in rows}
        actions, parents = defaultdict(list), defaultdict(list)
        executions = {row.iri: row.intention for row in journal.executions.committed_among(owners, "intention")}
        for action in sorted(journal.actions.committed_among(executions, "execution"), key=_age):
            actions[owners[executions[action.execution]].desire].append(action)
        for link in journal.subgoals.committed_among(desires):
            parents[link.desire].append(link.intention)
        processes = [rows[-1].process for rows in intentions.values()]
        choices = {row.process: row for row in journal.choices.committed_among(processes)}
        deadlines = {row.desire: row.deadline for row in journal.ranks.committed_among(desires)}
        return _Work(intentions, actions, _by(journal.answers, "desire", desires), choices, parents, deadlines)

    def _row(self, row: DesireRow, work: _Work) -> ReportRow:
        evidence, count = row.evidence.read(), self._groups.all[row.status, row.goal, row.status_reason or ""]
        reason, intentions = self._journal.reasons[row.status_reason], work.intentions.get(row.iri)
        last = intentions[-1] if intentions else None
        goal, key = self._desires.goals.get(row.goal), tuple(evidence["key"])
        things = key
        if goal and len(key) == len(goal.for_each) > 1:
            things = tuple(map(bindings_for(goal, key).__getitem__, goal.for_each))
        plan, version = (last.plan, last.version) if last else (None, row.version)
        if reason.kind in ("approval", "queued") and reason.plan and not (last and last.end is None):
            plan, version, last = reason.plan, self._journal.header["definition"], None
        deadline = work.deadlines.get(row.iri, evidence.get("deadline"))
        return ReportRow(
            ", ".join(map(identifier, things)),
            count.goal,
            count.status,
            self._reason(row, reason, count.obstacle, goal, key),
            self._plan_label(version, row.goal, plan) if plan else "",
            _decided_by(work.choices.get(last.process) if last else None, self._journal.answers),
            "; ".join(dict.fromkeys(self._approvers(row.iri, work))),
            "; ".join(_made(action) for action in work.actions.get(row.iri, ()) if action.called),
            self._version_name(version),
            self._local(row.start),
            self._local(row.since),
            row.end and self._local(row.end),
            None if deadline is None else self._local(deadline),
            count.obstacle,
            ", ".join(filter(None, map(self._wording.label, things))),
            row.iri[len(self._journal.namespace) + 1 : -1],
        )

    def _reason(self, row: DesireRow, reason: ReasonRow, obstacle: str, goal: Goal | None, key: Key) -> str:
        if row.outcome:
            state = self._journal.desire_states.get(row.iri) if row.status == Status.DROPPED else None
            because = contents(state.because) if state else None
            why = f": {self._provenance.obstacle(because, row.since)}" if because and "part" in because else ""
            return printable(sentence(capitalised(row.outcome + why)))
        if reason.condition and goal and len(key) == len(goal.for_each):
            return self._failing_condition(row, reason, goal, key)
        if reason.kind == "approval" and (proposal := self._desires.get(row.iri).proposal) and proposal["calls"]:
            obstacle += ", to call " + "; ".join(call_text(one["name"], one["arguments"]) for one in proposal["calls"])
        return sentence(capitalised(obstacle))

    def _failing_condition(self, row: DesireRow, reason: ReasonRow, goal: Goal, key: Key) -> str:
        """Name the condition that fails now, and its values. To word it for each case, as `why-not` does, is slow."""
        evaluation, given, wording = self._desires.evaluation, bindings_for(goal, key), self._wording
        if not (plan := next((plan for plan in goal.plans if plan.iri == reason.plan), None)):
            return _GONE
        if (found := plan.context.solve(evaluation, given)).depth == plan.context.length:
            return _GONE
        part = failing(plan, plan.context.failing_part(evaluation, given, found))
        (bindings, statements), is_same = found.furthest, part.condition == reason.condition
        values = {name: bindings[name] for name in part.variables if name in bindings and name not in given}
        as_given, used = self._desires.beliefs.current.as_given, values.values()
        forms = {each[2]: as_given(each)[2] for each in statements if isinstance(each, tuple) and each[2] in used}
        said = [f"{self._words(name[1:])} = {self._name(forms.get(term, term))}" for name, term in values.items()]
        said += [self._name(row.held_up_by)] if row.held_up_by and is_same and not values else []
        which = f", so the plan {wording.title(plan)} does not apply" if len(goal.plans) > 1 else ""
        return sentence(capitalised(self._groups.unmet(part.condition)) + f" ({', '.join(said)})" * bool(said) + which)

    def _approvers(self, desire: Term, work: _Work) -> Iterator[str]:
        """Yield those whose approval was acted on or still stands, also for a plan that this is a subgoal of."""
        if approvals := [row for row in work.answers.get(desire, ()) if row.verb == "approve"]:
            state = self._journal.desire_states.get(desire)
            documents = [
                *(row.evidence for row in (*work.intentions.get(desire, ()), *work.actions.get(desire, ()))),
                *((state.proposal, state.frame) if state else ()),
            ]
            used = {_shown(row) for row in approvals if any(row.iri in text for text in documents if text)}
            yield from (printable(row.decider) for row in approvals if _shown(row) in used)
        for intention in work.parents.get(desire, ()):
            row = self._journal.intentions[intention]
            yield from (printable(self._journal.answers[word].decider) for word in row.answers)

    def _label_of_plan(self, version: Term, goal: Term, plan: Term) -> str:
        plans = (each for one in self._desires.versions[version].goals.values() for each in one.plans)
        written = next((each for each in plans if each.iri == plan), None)
        return self._wording.label_of(written) if written else self._wording.name(plan)

    def _in_zone(self, time: datetime | float) -> Any:
        try:
            zone = self._wording.zone
            return time.astimezone(zone) if isinstance(time, datetime) else datetime.fromtimestamp(time, zone)
        except (OverflowError, ValueError, OSError):  # beyond the calendar, which is also how "no deadline" is kept
            return time if isinstance(time, datetime) else None


def _by(table: Table[R], field: str, values: Collection[Term]) -> dict[Term, list[R]]:
    found = defaultdict(list)
    for row in sorted(table.committed_among(values, field), key=_age):
        found[getattr(row, field)].append(row)
    return found


def _age(row: Any) -> float:
    return number_of(row.iri)


def _shown(answer: AnswerRow) -> object:
    return (contents(answer.evidence) or {}).get("fingerprint", answer.iri)


def identifier(term: Term | None) -> str:
    if term is None or term == ENG.erased:
        return "[erased]" if term else "?"
    return printable(unquote(local_name(term)) if term[0] == "<" else text_of(term))


def _decided_by(choice: ChoiceRow | None, answers: Table[AnswerRow]) -> str:
    if not choice:
        return ""
    name = choice.decider or (choice.answer and answers[choice.answer].decider)
    return printable(f"{choice.decided_by}: {name}") if name else choice.decided_by


def _values(values: Json | None) -> str:
    return ", ".join(f"{printable(name.lstrip('?'))}={identifier(term)}" for name, term in (values or {}).items())


def call_text(name: str, arguments: Json | None) -> str:
    return f"{printable(name)}({_values(arguments)})"


def _made(action: ActionRow) -> str:
    results, outcome = _values(contents(action.results)), action.outcome.replace("-", " ")
    call = call_text(action.called or "", contents(action.arguments))
    return call + f" -> {results}" * bool(results) + f" [{outcome}]" * (action.outcome != "done")
