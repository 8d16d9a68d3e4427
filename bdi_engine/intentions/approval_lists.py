"""Many approvals as one list, with what they add up to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.naming import find_thing
from bdi_engine.desires.conditions import Conditions
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.desires.ranks import NO_DEADLINE
from bdi_engine.errors import InputError, did_you_mean
from bdi_engine.intentions.approval import proposal_is_outdated
from bdi_engine.intentions.proposed_values import proposed_values
from bdi_engine.intentions.quorums import UnverifiedName, approvers_so_far, name_key, others_among, shortfalls
from bdi_engine.rdf.names import printable, shorten
from bdi_engine.rdf.shortening import first_few
from bdi_engine.rdf.terms import Term, local_name, text_of
from bdi_engine.record.vocabulary import Status

MOST_APPROVALS = 1000  # in a list, unless more are asked for, and in one request

_UNIT = re.compile(r"(^|_)(currency|ccy|unit)(_code)?$", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(^|_)(id|no|nr|number|code|account|year)$", re.IGNORECASE)


@dataclass(frozen=True)
class Total:
    """The sum of one numeric argument of one action, in one currency or unit."""

    action: str | None  # None for a value of a plan whose calls take no number
    name: str
    unit: str | None
    sum: Decimal

    def __str__(self) -> str:
        return " ".join(filter(None, [f"{self.name} = {self.sum:,f}", self.unit, self.action and f"({self.action})"]))


@dataclass(frozen=True)
class Approval:
    """A desire that waits for approval, or has just been given one."""

    desire: str
    fingerprint: str
    goal: str
    things: list[str]
    summary: str  # its calls and values
    totals: list[Total]
    needed: int  # how many more people must approve
    approved_by: list[str]
    approvers: list[str] | None  # those who still may. None if anyone may.

    def __str__(self) -> str:
        so_far = f" Approved by {', '.join(self.approved_by)}." * bool(self.approved_by)
        more = f" It needs {self.needed} more." * bool(self.needed and (self.needed > 1 or so_far))
        return printable(f"{', '.join(self.things) or self.goal}{self.summary}.{so_far}{more}")


@dataclass(frozen=True)
class Approvals:
    """What waits for approval. `Agent.approve_many` takes it, or any part of it."""

    approvals: list[Approval]
    has_more: bool  # than the limit let through

    @property
    def totals(self) -> list[Total]:
        return _added(total for approval in self for total in approval.totals)

    def __iter__(self) -> Iterator[Approval]:
        return iter(self.approvals)

    def __len__(self) -> int:
        return len(self.approvals)

    def __str__(self) -> str:
        more = " More are waiting beyond the limit." * self.has_more
        return "\n".join([*map(str, self), f"{len(self):,} to approve{_in_all(self.totals)}.{more}"])


@dataclass(frozen=True)
class Refused:
    thing: str  # as it was given
    error: str


@dataclass(frozen=True)
class Approved:
    """What came of many approvals."""

    approved: list[Approval] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)

    @property
    def totals(self) -> list[Total]:
        """Of those that were approved."""
        return _added(total for approval in self.approved for total in approval.totals)

    @property
    def message(self) -> str:
        text = f"{len(self.approved):,} approved{_in_all(self.totals)}."
        if waiting := sum(approval.needed > 0 for approval in self.approved):
            text += f" Somebody else must also approve {waiting:,} of them."
        return text + f" {len(self.refused):,} refused." * bool(self.refused)

    def __str__(self) -> str:
        refusals = (f"Refused: {refusal.error}" for refusal in self.refused)
        return "\n".join([*map(str, self.approved), *refusals, self.message])


def waiting_approvals(
    desires: Desires, conditions: Conditions, by: str | None, goal: str | None, limit: int
) -> Approvals:
    """List the proposals that can be answered now."""
    journal, prefixes, found = desires.record.journal, desires.record.prefixes(), list[Desire]()
    wanted = goal and _goal_called(desires, goal)
    for row in journal.ranks.ordered("rank deadline", status=str(Status.UNAPPROVED)):
        if wanted and journal.desires[row.desire].goal != wanted:
            continue
        desire = desires.get(row.desire)
        if not desire.proposal or "word" in desire.proposal or (by and not _can_approve(desires, desire.proposal, by)):
            continue
        if not proposal_is_outdated(desires, conditions, desire):
            found.append(desire)
        if len(found) > limit:
            break
    first = sorted(found[:limit], key=lambda one: (-one.urgency, one.deadline or NO_DEADLINE, one.things))
    return Approvals([approval_of(desires, desire, prefixes) for desire in first], len(found) > limit)


def approval_of(desires: Desires, desire: Desire, prefixes: Mapping[str, str]) -> Approval:
    proposal = desire.proposal
    assert proposal
    given, unmet = approvers_so_far(desires, proposal), shortfalls(desires, proposal)
    names = {key: name for one in unmet for key, name in (one.names or {}).items()}
    return Approval(
        desire=text_of(desire.iri),
        fingerprint=proposal["fingerprint"],
        goal=desire.goal.label,
        things=[shorten(thing, prefixes) for thing in desire.things],
        summary=summary_of(desires, proposal, prefixes),
        totals=_totals(desires, proposal),
        needed=max((one.missing for one in unmet), default=0),
        approved_by=given,
        approvers=None if any(one.names is None for one in unmet) else others_among(names, given),
    )


def summary_of(desires: Desires, proposal: Json, prefixes: Mapping[str, str]) -> str:
    """List a proposal's calls and values, to follow the name of its desire."""

    def listed(values: Mapping[str, Term | None]) -> str:
        known = [(name.lstrip("?"), term) for name, term in values.items() if term]
        return ", ".join(first_few(known, 20, lambda item: f"{item[0]} = {shorten(item[1], prefixes)}"))

    def change(old: list[Term]) -> str:
        thing, name, was = (shorten(term, prefixes) for term in old)
        values = sorted(value for _, _, value in desires.beliefs.world.match(old[0], old[1], None))
        now = ", ".join(first_few(values, 5, lambda value: shorten(value, prefixes)))
        return f"{name} of {thing} has changed from {was} to {now or 'nothing'}"

    calls = ", ".join(first_few(proposal["calls"], 20, lambda call: f"{call['name']}({listed(call['arguments'])})"))
    values, differences = proposed_values(desires, proposal)
    summary = f": {calls}" * bool(calls) + f", with {listed(values)}" * bool(values)
    summary += "".join(f", changing {shorten(name, prefixes)} by {step:+f}" for name, step in differences)
    changes = "; ".join(first_few(proposal.get("gone", []), 20, change))
    return summary + f". Since the plan read it, {changes}" * bool(changes)


def _can_approve(desires: Desires, proposal: Json, name: str) -> bool:
    if isinstance(name, UnverifiedName):
        return "quorums" not in proposal
    is_new = name_key(name) not in map(name_key, approvers_so_far(desires, proposal))
    return is_new and any(one.admits(name) for one in shortfalls(desires, proposal))


def _goal_called(desires: Desires, name: str) -> Term:
    by_name = {called: goal.iri for goal in desires.goals.values() for called in (goal.label, goal.name)}
    if ":" in name and name not in by_name and (iri := find_thing(desires.record, name)) in desires.goals:
        return iri
    if name not in by_name:
        raise InputError(f"{printable(name)} is not a goal of this agent{did_you_mean(name, by_name)}.")
    return by_name[name]


def _totals(desires: Desires, proposal: Json) -> list[Total]:
    """Add up the numbers that a proposal's calls take or, if they take none, those among its values."""
    values = {name[1:]: term for name, term in proposed_values(desires, proposal)[0].items()}

    def numbers(action: str | None, given: Mapping[str, Term | None]) -> Iterator[Total]:
        units = (local_name(term) for name, term in (*given.items(), *values.items()) if term and _UNIT.search(name))
        unit = next(units, None)
        for name, term in given.items():
            if term and amount(term) is not None and not (_IDENTIFIER.search(name) or _UNIT.search(name)):
                yield Total(action, name, unit, Decimal(f"{Decimal(text_of(term)):f}"))

    of_calls = [total for call in proposal["calls"] for total in numbers(call["name"], call["arguments"])]
    return _added(of_calls or numbers(None, values))


def _added(totals: Iterable[Total]) -> list[Total]:
    sums = dict[tuple[str, str, str], Total]()
    for total in totals:
        earlier = sums.get(key := (total.action or "", total.name, total.unit or ""))
        sums[key] = replace(total, sum=earlier.sum + total.sum) if earlier else total
    return [sums[key] for key in sorted(sums)]


def _in_all(totals: list[Total]) -> str:
    return printable(f", in all {'; '.join(map(str, totals))}") * bool(totals)
