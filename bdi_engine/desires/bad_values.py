"""Stores the bad values that desires have met, for `status` and the run report."""

from collections.abc import Iterable, Iterator, Sequence

from bdi_engine.journal.schema import BadValueRow, StandingValueRow
from bdi_engine.rdf.patterns.pattern import BadValue
from bdi_engine.record.record import Record, digest


class BadValues:
    """The values that the last run met in passing, and those that are *standing*: part of some standing doubt."""

    def __init__(self, record: Record) -> None:
        self._record, self._journal = record, record.journal

    def __iter__(self) -> Iterator[BadValue]:
        yield from (
            BadValue(row.subject, row.predicate, row.value) for row in self._journal.bad_values.ordered("position")
        )
        yield from self.standing()

    def replace_met(self, values: Sequence[BadValue]) -> None:
        """Make these the values that the last run met."""
        table = self._journal.bad_values
        for position, value in enumerate(values):
            table.add(BadValueRow(position, *value))
        for position in list(table.all_keys()):
            if position >= len(values):
                table.delete(position)

    def standing(self) -> Iterator[BadValue]:
        """Yield the standing values, oldest first."""
        rows = self._journal.standing_values.ordered("number") if self.standing_count else ()
        return (BadValue(row.subject, row.predicate, row.value) for row in rows)

    @property
    def standing_count(self) -> int:
        return self._record.header["counts"].get("standing value", 0)

    def is_standing(self, value: BadValue) -> bool:
        return _name(value) in self._journal.standing_values

    def count_doubt(self, values: Iterable[BadValue], sign: int) -> None:
        """Note that these values are part of one more standing doubt or, with a `sign` of -1, of one less."""
        table, counts = self._journal.standing_values, self._record.header["counts"]
        for value in values:
            if (row := table.get(name := _name(value))) is None:
                table.put(StandingValueRow(name, self._record.count("doubted value"), 1, *value))
                counts["standing value"] = self.standing_count + 1
            elif row.doubts + sign:
                table.update(name, doubts=row.doubts + sign)
            else:
                table.delete(name)
                counts["standing value"] -= 1


def _name(value: BadValue) -> str:
    return digest(*(term or "" for term in value))
