"""Searches the table `thresholds` by ranges of its levels."""

import math
from collections import defaultdict
from collections.abc import Iterator

from sortedcontainers import SortedList

from bdi_engine.journal.journal import Journal
from bdi_engine.journal.schema import ThresholdRow


class LevelIndex:
    """The rows of `thresholds` in the order of their levels. Reads see the uncommitted changes that it has made."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._revision = journal, journal.revision
        self._added = defaultdict[tuple[str, str], SortedList[tuple[float, str]]](SortedList)

    def add(self, row: ThresholdRow) -> None:
        table = self._journal.thresholds
        if not table.changed.get(table.key_of(row)):
            table.put(row)
            self._uncommitted(row.number, row.owner).add((row.level, row.entry))

    def remove(self, number: str, entry: str | None = None) -> None:
        """Delete the rows of one entry of a number, or of all its entries."""
        table = self._journal.thresholds
        for row in table.delete_where(number=number, entry=entry) if entry else table.delete_where(number=number):
            self._uncommitted(number, row.owner).discard((row.level, row.entry))

    def between(self, number: str, owner: str, low: float, high: float) -> Iterator[str]:
        """Yield the entries that have a level from `low` to `high`."""
        levels = self._uncommitted(number, owner).irange((low, ""), (math.nextafter(high, math.inf), ""))
        yield from (entry for _, entry in levels)
        sql = """SELECT number, entry, owner, level FROM thresholds INDEXED BY thresholds_by_number_owner_level
            WHERE number = ? AND owner = ? AND level BETWEEN ? AND ?"""
        changed = self._journal.thresholds.changed
        yield from (key[1] for key in self._journal.database.run(sql, (number, owner, low, high)) if key not in changed)

    def _uncommitted(self, number: str, owner: str) -> "SortedList[tuple[float, str]]":
        if self._revision != self._journal.revision:
            self._revision = self._journal.revision
            self._added.clear()
        return self._added[number, owner]
