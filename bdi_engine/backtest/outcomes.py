"""What became of each thing in one store, and how two such outcomes differ."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from bdi_engine.backtest.inputs import Inputs
from bdi_engine.backtest.work import Act, Things, Work
from bdi_engine.beliefs.belief import NEVER
from bdi_engine.journal.node_names import number_of
from bdi_engine.journal.schema import DesireRow, IntentionRow
from bdi_engine.rdf.equality import normal_form
from bdi_engine.rdf.terms import Term, canonical, local_name
from bdi_engine.record.event_log import START
from bdi_engine.record.vocabulary import Status

NOT_WANTED = "not wanted"

Change: TypeAlias = tuple[str, Term | None, Term, Term | None]  # what is done with a statement, and that statement


class Standing(NamedTuple):
    """How the latest desire for one goal and some things stands."""

    row: DesireRow
    status: str
    plan: Term | None  # of its last intention, if that is a written one
    plan_label: str


@dataclass
class Outcome:
    """All that an agent did for some things."""

    goals: dict[Term, Standing] = field(default_factory=dict)
    subgoals: dict[Term, Standing] = field(default_factory=dict)
    calls: list[Act] = field(default_factory=list)
    arguments: Counter[object] = field(default_factory=Counter)  # of each call, after its action's name
    messages: Counter[Change] = field(default_factory=Counter)
    effects: Counter[Change] = field(default_factory=Counter)
    approvals: int = 0
    times: list[datetime] = field(default_factory=list)  # of the tasks with a call, a message or effects

    def status(self, goal: Term) -> str:
        return standing.status if (standing := self.goals.get(goal)) else NOT_WANTED


def outcomes(work: Work, until: datetime | None, renamed: dict[Term, Term]) -> dict[Things, Outcome]:
    """Return the outcomes up to a time. `renamed` has the IRIs by which the other version knows some goals."""
    found, journal, until = defaultdict[Things, Outcome](Outcome), work.journal, until or NEVER
    intentions = sorted((row for row in journal.intentions if row.start <= until), key=lambda row: number_of(row.iri))
    last_intention, earlier = {row.desire: row for row in intentions}, _statuses_at(work, until)
    subgoals = {row.desire for row in journal.desire_states if row.only_for_parents}
    for row in sorted(journal.desires, key=lambda row: (row.start, len(row.iri), row.iri)):
        if row.start <= until:
            outcome, status = found[work.things(row.iri)], row.status if row.since <= until else earlier[row.iri]
            standing = Standing(row, status, *_plan_of(work, row, last_intention.get(row.iri)))
            (outcome.subgoals if row.iri in subgoals else outcome.goals)[renamed.get(row.goal, row.goal)] = standing
    for answer in journal.answers:
        if answer.verb == "approve" and answer.at <= until:
            found[work.things(answer.desire)].approvals += 1
    messages = {row.cause: row for row in journal.sent}
    for action in sorted((row for row in journal.actions if row.start <= until), key=lambda row: number_of(row.iri)):
        effect, message = work.effects.get(action.iri), messages.get(action.iri)
        if not (action.called or effect or message):
            continue
        act = effect.act if effect else work.act(action)
        outcome = found[act.things]
        outcome.times.append(action.start)
        if action.called:
            outcome.calls.append(act)
            outcome.arguments[action.called, work.arguments(act)] += 1
        said = [("", *statement) for statement in effect.begun if statement[:2] not in effect.steps] if effect else []
        if effect and effect.state.at <= until:
            said += [("retract", *statement) for statement in effect.retracted]
            said += [("add to", *slot, step) for slot, step in effect.steps.items()]
            outcome.effects.update(_repeatable(work, act, said))
        if message:
            content = message.message.read().get("content", {})
            said = [
                (f"{part} {local_name(message.recipient)}", s, p, o) for part in content for s, p, o in content[part]
            ]
            outcome.messages.update(_repeatable(work, act, said))
    for outcome in found.values():
        outcome.goals = outcome.goals or outcome.subgoals
    return found


def differences(old: Outcome, new: Outcome, inputs: Inputs) -> list[str]:
    """Return the ways in which two outcomes differ, the weightiest first."""
    shared = [(old.goals[goal], new.goals[goal]) for goal in old.goals.keys() & new.goals.keys()]
    is_alike = len(old.times) == len(new.times)
    ways = {
        "status": any(differs_in_status(old, new, goal) for goal in {*old.goals, *new.goals}),
        "calls": old.arguments != new.arguments,
        "messages": old.messages != new.messages,
        "plan": any(differs_in_plan(*pair) for pair in shared),
        "approvals": old.approvals != new.approvals,
        "effects": old.effects != new.effects,
        "time": is_alike and not all(map(inputs.is_same_time, old.times, new.times)),
    }
    return [way for way, differs in ways.items() if differs]


def differs_in_status(old: Outcome, new: Outcome, goal: Term) -> bool:
    statuses = {old.status(goal), new.status(goal)}
    return len(statuses) > 1 and statuses != {Status.DROPPED, NOT_WANTED}


def differs_in_plan(old: Standing, new: Standing) -> bool:
    """A plan that has kept its IRI or its label is the same."""
    return bool(old.plan_label and new.plan_label) and old.plan != new.plan and old.plan_label != new.plan_label


def _plan_of(work: Work, desire: DesireRow, intention: IntentionRow | None) -> tuple[Term | None, str]:
    if not intention:
        return None, ""
    plan = work.mind.versions.plan(intention.version, desire.goal, intention.plan)
    return None if work.mind.record.owns(plan.iri) else plan.iri, plan.label


def _statuses_at(work: Work, time: datetime) -> dict[Term, str]:
    """Return the status that each desire had at a time. Before its first event it was pending."""
    statuses = defaultdict[Term, str](lambda: Status.PENDING)
    events = takewhile(lambda event: event.row.at <= time, work.mind.record.events.after(START) if time < NEVER else ())
    statuses.update((event.node, event.detail) for event in events if event.kind == "desire")
    return statuses


def _repeatable(work: Work, act: Act, said: list[tuple[str, Term, Term, Term]]) -> list[Change]:
    """Return statements without the values that came from a call, from the clock or by chance.

    A node that a template has made is named after its call's key, which two versions need not share.
    """
    results = act.row.results.read().values() if act.row.results else ()
    loose = work.accidental(act).union(map(canonical, results))

    def kept(term: Term) -> Term | None:
        is_made = term.startswith("<urn:uuid:") and term not in act.things
        return None if term in loose or is_made else normal_form(term)

    return [(how, kept(subject), predicate, kept(value)) for how, subject, predicate, value in said]
