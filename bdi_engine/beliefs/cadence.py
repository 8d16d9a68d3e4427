"""Learns how often each source is loaded, so that its silence can be noticed."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import takewhile

from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import CadenceRow

_REMEMBERED = timedelta(weeks=5).total_seconds()  # long enough to have nights and weekends in it
_MOST_PAUSES = 16
_SHORTEST_HABIT = timedelta(hours=1)
_SHORTEST_SILENCE = timedelta(minutes=15)


def note_load(journal: Journal, source: str, previous: datetime, now: datetime) -> None:
    """Note a pause between two loads. A source is regular once it has reported for three times its longest."""
    if now <= previous:
        return
    row, end, length = journal.cadences.get(source), now.timestamp(), (now - previous).total_seconds()
    earlier = [pause for pause in (row.pauses if row else ()) if pause[1] > length and end - pause[0] < _REMEMBERED]
    pauses, first = (*earlier[:_MOST_PAUSES], (end, length)), row.first if row else previous
    longest, quiet_from = timedelta(seconds=pauses[0][1]), None
    if now - first >= max(3 * longest, _SHORTEST_HABIT):
        with suppress(OverflowError):
            quiet_from = now + max(2 * longest, _SHORTEST_SILENCE)
    journal.cadences.put(CadenceRow(source, first, pauses, quiet_from, quiet_from is not None))


def quiet_sources(journal: Journal, now: datetime) -> Iterator[CadenceRow]:
    """Yield the regular sources that have been silent for over twice their longest pause."""
    rows = journal.cadences.ordered("quiet_from", is_regular=True)
    return takewhile(lambda row: row.quiet_from and row.quiet_from < now, rows)
