"""Tells the agent's own changes to a number from those of others, while calls that will change it too are open.

When such a call returns, the number should be what it was when the call began, plus the *drift* since then. If it is
not, a source has reported it anew, and that report may already include the call.
"""

from collections.abc import Iterable
from datetime import UTC

from bdi_engine.beliefs.amount_changes import amount
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DriftRow, OpenCall
from bdi_engine.rdf.patterns.values import operate
from bdi_engine.rdf.terms import Term, integer
from bdi_engine.record.record import digest

_ZERO = integer(0)


def drift_of(journal: Journal, places: Iterable[str]) -> dict[str, Term]:
    return {place: row.total for place in places if (row := journal.drifts.get(digest(place)))}


def expected_values(journal: Journal, call: OpenCall, places: Iterable[str]) -> dict[str, list[Term]]:
    """Return what a call's functional values would be now, had only the agent's differences changed those `places`."""
    expected = dict(call.before)
    for place, total in drift_of(journal, places).items():
        since = operate("-", total, call.drift.get(place, _ZERO), UTC)
        if place in expected and amount(since):
            expected[place] = [v if amount(v) is None else operate("+", v, since, UTC) for v in expected[place]]
    return expected


def note_change(journal: Journal, place: str, before: list[Term], after: list[Term]) -> None:
    if len(before) == len(after) == 1 and None not in map(amount, (*before, *after)):
        total = drift_of(journal, [place]).get(place, _ZERO)
        journal.drifts.put(DriftRow(digest(place), operate("+", total, operate("-", after[0], before[0], UTC), UTC)))


def forget(journal: Journal, place: str) -> None:
    journal.drifts.delete(digest(place))
