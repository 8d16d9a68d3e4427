"""How many people, and which, must approve a proposal: `eng:approvals` and `eng:approver`.

A proposal lists its `quorums`, each with the values of its case, and the approvals `given` while those are not all
met. Who may approve is worked out from the world whenever it is asked, so a change of staff counts at once.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from bdi_engine.definition.model import APPROVER, Definition, Goal, Plan, Task
from bdi_engine.desires.desire import Desire, Json
from bdi_engine.desires.desires import Desires
from bdi_engine.rdf.patterns.pattern import Pattern, by_text
from bdi_engine.rdf.patterns.scope import Bindings
from bdi_engine.rdf.sparql.printer import sparql
from bdi_engine.rdf.terms import Term, is_blank, local_name

_NOBODY = "FILTER(false)"


class UnverifiedName(str):
    """The name of a client that has no personal token. It counts towards no quorum, or one could pass for two."""


def name_key(name: str) -> str:
    """Return what two spellings of one person's name have in common: case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Shortfall(NamedTuple):
    """A quorum that is not met."""

    missing: int  # approvals
    names: dict[str, str] | None  # of those who may approve, by `name_key`. None if anyone may.

    def admits(self, name: str) -> bool:
        return self.names is None or name_key(name) in self.names


def shortfalls(desires: Desires, proposal: Json) -> list[Shortfall]:
    """Return the quorums that the approvals given so far do not meet. Without any, a proposal needs one person."""
    given, found = set(map(name_key, approvers_so_far(desires, proposal))), []
    for quorum in proposal.get("quorums") or [{"count": 1}]:
        names = _names(desires, quorum["text"], quorum["values"]) if "text" in quorum else None
        if (missing := quorum["count"] - len(given if names is None else given & names.keys())) > 0:
            found.append(Shortfall(missing, names))
    return found


def approvers_so_far(desires: Desires, proposal: Json) -> list[str]:
    return [desires.record.journal.answers[word].decider for word in approvals_of(proposal)]


def others_among(names: dict[str, str], given: Iterable[str]) -> list[str]:
    """Return the names of a `Shortfall` without those who have approved."""
    keys = set(map(name_key, given))
    return [name for key, name in names.items() if key not in keys]


def approvals_of(proposal: Json) -> list[Term]:
    """Return the answers that have approved a proposal, in order. Its `word` is the one that completed them."""
    return [*proposal.get("given", ()), *filter(None, [proposal.get("word")])]


def with_approvals(desires: Desires, proposal: Json, words: list[Term]) -> Json:
    """Return a proposal with these approvals, the last of which is its `word` if they are enough."""
    proposal = {part: value for part, value in proposal.items() if part not in ("given", "word")}
    if words and not shortfalls(desires, proposal | {"given": words}):
        proposal["word"], words = words[-1], words[:-1]
    return proposal | {"given": words} if words else proposal


def quorums_of(owners: Iterable[Plan | Task], values: Bindings, expected: frozenset[str] = frozenset()) -> list[Json]:
    """Return the quorums of plans and tasks, as a proposal has them.

    A pattern admits nobody if it lacks a value for one of the `expected` variables, which would then match anything.
    """
    found = list[Json]()
    for count, pattern in filter(None, (owner.quorum for owner in owners)):
        found.append({"count": count})
        if pattern:
            given = {name: values[name] for name in sorted(pattern.variables - {APPROVER}) if name in values}
            is_whole = (pattern.variables & expected) - {APPROVER} <= given.keys()
            found[-1] |= {"text": sparql(pattern.tree) if is_whole else _NOBODY, "values": given}
    return found


def task_quorums(desires: Desires, desire: Desire, task: Task, values: Bindings, *, has_changed: bool) -> list[Json]:
    """Return what an intention's next task needs, so that no later approval is easier to get than an earlier one.

    If what was approved `has_changed`, that includes all that the plan and those above it have needed so far. A step
    that the author did not write needs all that the goal's written plans do.
    """
    assert desire.frame
    found = quorums_of([task], values)
    for member in (desire, *desires.ancestors(desire, only_open=True)) if has_changed else ():
        if frame := member.frame:
            plan, outer = desires.plan_of(member), frame.turn.bindings if frame.turn else {}
            known = outer | (values if member is desire else frame.bindings)
            found += quorums_of([plan, *plan.tasks[frame.step : frame.step + 1]], known)
            for done in frame.completed:
                found += quorums_of([plan.tasks[done.step]], done.bindings | known)
    if desires.record.owns(desire.frame.plan) or (task.uses and task.opens):
        for definition in filter(None, (desires.versions[desire.frame.version], desires.versions.current)):
            if goal := definition.goals.get(desire.goal.iri):
                used = (one for one in (goal.learning.tasks if goal.learning else ()) if one.iri == task.uses)
                found += [*quorums_of(used, values), *_written_quorums(desires, definition, goal, desire.bindings)]
    return [quorum for place, quorum in enumerate(found) if quorum not in found[:place]]


def _written_quorums(desires: Desires, definition: Definition, goal: Goal, key: Bindings) -> Iterator[Json]:
    """Yield the quorums of a goal's plans and subgoals, with the values that each context has, as far as it matches."""
    for plan in definition.plans_within(goal):
        if plan.quorums:
            stop = plan.context.stop(desires.evaluation, key)
            found = [stop.reached] if stop else by_text(plan.context.solve(desires.evaluation, key).solutions)
            own_key = definition.goals[plan.goal].for_each
            values = found[0].named if found and key.keys() >= set(own_key) else key
            patterns = [plan.context, *(one for task in plan.tasks for one in (task.wait_for, task.requires) if one)]
            expected = frozenset(own_key).union(*(pattern.binds for pattern in patterns))
            yield from quorums_of([plan, *plan.tasks], values, expected)


def _names(desires: Desires, text: str, values: Bindings) -> dict[str, str]:
    """Return the names that a pattern binds. One that rests on a value in conflict does not count."""
    solutions, beliefs = _compiled(text).solve(desires.evaluation, values).solutions, desires.beliefs.current
    terms = {found.bindings.get(APPROVER) for found in solutions if not beliefs.rests_on_conflict([found])}
    return {name_key(name): name for name in sorted(local_name(term) for term in terms if term and not is_blank(term))}


@lru_cache(maxsize=256)
def _compiled(text: str) -> Pattern:
    return Pattern(text, {})
