"""Keeps the desires that `bdi status` lists in order of urgency, so that it finds the first without reading the rest.

A desire that waits for a person's choice or approval ranks by its present urgency, and any other by that at its start.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from bdi_engine.desires.desire import Desire
from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import DesireRow, RankRow
from bdi_engine.rdf.terms import Term
from bdi_engine.record.vocabulary import Status

NO_DEADLINE = 4e11  # seconds from 1970, past the year 9999

_BY_PRESENT_URGENCY = (Status.UNAPPROVED, Status.UNDECIDED)
_UNLISTED = (Status.ACHIEVED, Status.DROPPED)
_UNSETTLED = "unsettled"  # in the header, the count of failed desires that have a rank


def is_settled(desire: Desire) -> bool:
    """Return whether a desire has failed and needs nobody's attention any more."""
    return desire.status is Status.FAILED and (desire.lapsed or desire.only_for_parents) and not desire.left_undone


def save_rank(journal: Journal, desire: Desire) -> None:
    """Rank a desire under its stored status, or take its rank away if it is not listed."""
    row, old = journal.desires[desire.iri], journal.ranks.get(desire.iri)
    status = None if row.status in _UNLISTED or is_settled(desire) else row.status
    before = old.status if old else None
    if status in _BY_PRESENT_URGENCY:
        journal.ranks.add(_rank(row, desire.urgency, desire.deadline))
    elif status == before:
        return
    elif status:
        evidence = row.evidence.read()
        journal.ranks.put(_rank(row, evidence["urgency"], evidence.get("deadline")))
    else:
        journal.ranks.delete(desire.iri)
    if change := (status == Status.FAILED) - (before == Status.FAILED):
        journal.header["counts"][_UNSETTLED] = count_ranked(journal, Status.FAILED) + change


def restore_urgency(journal: Journal, desire: Desire) -> None:
    """Give a desire that ranks by its present urgency the urgency and deadline that it was saved with."""
    if desire.status in _BY_PRESENT_URGENCY and (row := journal.ranks.get(desire.iri)):
        desire.urgency, desire.deadline = -row.rank, None if row.deadline == NO_DEADLINE else row.deadline


def count_ranked(journal: Journal, status: Status) -> int:
    """Return how many desires are listed under an open status, or as failed."""
    return int(journal.header["counts"].get(_UNSETTLED if status is Status.FAILED else status, 0))


def most_urgent(journal: Journal, status: Status, count: int, ties: int) -> Iterator[Term]:
    """Return the `count` most urgent desires of a status, and up to `ties` that are as urgent as the last of them."""
    rows = journal.ranks.ordered("rank deadline", status=str(status))
    if first := list(islice(rows, count)):
        last = first[-1].rank, first[-1].deadline
        first += takewhile(lambda row: (row.rank, row.deadline) == last, islice(rows, ties))
    return (row.desire for row in first)


def _rank(row: DesireRow, urgency: float, deadline: float | None) -> RankRow:
    return RankRow(row.iri, row.status, -urgency, NO_DEADLINE if deadline is None else deadline)
