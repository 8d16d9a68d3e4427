"""Tells the agent's own changes to a number from those of others, while calls that will change it too are open.

When such a call returns, the number should be what it was when the call began, plus the *drift* since then. If it is
not, a source has reported it anew, and that report may already include the call. It is then weighed against the
*steps* since the call began, those that the report included as well, so that one fall does not pass for two payments.
"""

from collections.abc import Iterable
from datetime import UTC

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.beliefs.beliefs import Beliefs
from bdi_engine.intentions.effects import values_in
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DriftRow, OpenCall
from bdi_engine.rdf.patterns.values import operate, same_values
from bdi_engine.rdf.terms import Term, integer
from bdi_engine.record.record import digest

_ZERO = integer(0)
_DRIFT, _STEPS = "", " steps"  # after a slot, the names of its two totals


def drift_of(journal: Journal, places: Iterable[str]) -> dict[str, Term]:
    names = (place + total for place in places for total in (_DRIFT, _STEPS))
    return {name: row.total for name in names if (row := journal.drifts.get(digest(name)))}


def overtaken_values(beliefs: Beliefs, call: OpenCall, places: Iterable[str]) -> dict[str, list[Term]]:
    """Return a call's functional values that others have changed, as the agent's steps to `places` alone leave them."""
    totals = drift_of(beliefs.record.journal, places)

    def expected(place: str, total: str) -> list[Term]:
        name, values = place + total, call.before[place]
        if name in totals and amount(since := operate("-", totals[name], call.drift.get(name, _ZERO), UTC)):
            return [v if amount(v) is None else operate("+", v, since, UTC) for v in values]
        return values

    return {p: expected(p, _STEPS) for p in call.before if not same_values(expected(p, _DRIFT), values_in(beliefs, p))}


def note_change(journal: Journal, place: str, before: list[Term], after: list[Term]) -> None:
    if len(before) == len(after) == 1 and None not in map(amount, (*before, *after)):
        _add(journal, place + _DRIFT, operate("-", after[0], before[0], UTC))


def note_step(journal: Journal, place: str, step: Term) -> None:
    _add(journal, place + _STEPS, step)


def forget(journal: Journal, place: str) -> None:
    for total in (_DRIFT, _STEPS):
        journal.drifts.delete(digest(place + total))


def _add(journal: Journal, name: str, step: Term) -> None:
    row = journal.drifts.get(key := digest(name))
    journal.drifts.put(DriftRow(key, operate("+", row.total if row else _ZERO, step, UTC)))
